package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A fault is one way for a cause to come about.
type fault struct {
	cause, name string
	// sound draws a fabric that should be healthy, and plant changes one thing in a copy of it.
	sound func(dice) *sketch
	plant func(dice, *sketch)
	shows symptom
}

// The causes that are not planted.
const (
	healthy     = "healthy"
	unexplained = "unexplained"
)

var overflows = dropsBy(counter.DropHeadroom, counter.DropEgress, counter.DropIngress, counter.DropWRED)

var listedFaults = []fault{
	{"ecn-above-pfc", "Kmin is raised", incast, raiseRamp, pausesUnmarked},
	{"ecn-above-pfc", "XOFF is lowered", incastWithHighRamp, lowerXOFF, pausesUnmarked},
	{"ecn-off", "on every switch", incast, func(_ dice, s *sketch) { s.keys["switch.ecn.enabled"] = "false" }, pausesUnmarked},
	{"ecn-off", "on one port", incast, func(_ dice, s *sketch) { s.keys[s.portKey(s.receiver, "ecn.enabled")] = "false" }, pausesUnmarked},
	{"marker-blind", "it watches a proxy queue", incastOnVOQs, func(_ dice, s *sketch) { s.keys["switch.marker.watches"] = "proxy" }, pausesUnmarked},
	{"marker-blind", "it watches a small egress queue", incastOnVOQs, hideBacklog, pausesUnmarked},
	{"slow-feedback", "bursts on new queue pairs", incast, sendBursts, pausesDespiteCuts},
	{"senders-ignore-cnp", "all of them", incast, func(_ dice, s *sketch) { s.deafen(s.senders) }, pausesAfterMarks},
	{"senders-ignore-cnp", "some of them", incast, func(d dice, s *sketch) { s.deafen(s.senders[:d.from(2, len(s.senders))]) }, pausesAfterMarks},
	{"senders-ignore-cnp", "DCQCN is off on every NIC", incast, func(_ dice, s *sketch) { s.keys["nic.cc"] = "none" }, pausesAfterMarks},
	{"slow-receiver", "it drains slowly", anyTraffic, slowDrain, pauses},
	{"slow-receiver", "it stops draining", anyTraffic, stopDrain, pauses},
	{"slow-receiver", "its PCIe link has trained down", overPCIe, downgradeLink, pauses},
	{"host-stall", "a receiver has a CPU limit", sendsToPods, limitReceiver, refusesSends},
	{"host-stall", "a receiver has a noisy neighbour", sendsToPods, crowdReceiver, refusesSends},
	{"class-mismatch", "senders use a lossy class", incast, useLossyClass, overflows},
	{"class-mismatch", "a NIC obeys another priority", incast, obeyOtherPriority, overflows},
	{"class-mismatch", "a NIC uses link-level pause", incast, func(d dice, s *sketch) { s.keys[nicKey(pick(d, s.senders...), "flow_control")] = "link" }, overflows},
	{"short-headroom", "it is cut", incast, cutHeadroom, dropsBy(counter.DropHeadroom)},
	{"short-headroom", "the cables are long", incastWithFixedHeadroom, lengthenCables, dropsBy(counter.DropHeadroom)},
	{"deadlock", "two routes bounce off leaves", crossingGroups, bounceRoutes, deadlocks},
	{"path-imbalance", "routes share one uplink", pinnedPairs, func(_ dice, s *sketch) { s.pinRoutes(func(int) int { return 0 }) }, crowdsOnePath},
	{"path-imbalance", "hashes collide", pinnedPairs, func(_ dice, s *sketch) { delete(s.keys, "routes") }, crowdsOnePath},
	{"link-errors", "a link loses frames", anyTraffic, loseFrames, dropsBy(counter.DropLink)},
}

// unlistedFaults fit no cause.
var unlistedFaults = []fault{
	{unexplained, "senders have a rate cap", anyTraffic, capRate, losesThroughput},
	{unexplained, "senders have a small window", anyTraffic, func(_ dice, s *sketch) { s.keys["nic.transport.window"] = "8KiB" }, losesThroughput},
	{unexplained, "a port's MTU is too small", anyTraffic, shrinkMTU, dropsBy(counter.DropMTU)},
	{unexplained, "a lossless queue has a low limit", incast, limitQueue, dropsBy(counter.DropEgress)},
	{unexplained, "marking starts far too early", incast, markEarly, losesThroughput},
	{unexplained, "a receiver posts too few receives", sendsToPods, postFewReceives, refusesSends},
}

var noFault = fault{cause: healthy, name: "none", sound: anyTraffic}

func anyShape(d dice) shape { return pick(d, star, dumbbell, leafSpine) }

func anyTraffic(d dice) *sketch {
	s := drawFabric(d, anyShape(d), "")
	s.drawAnyTraffic(d)
	return s
}

func incast(d dice) *sketch { return incastOn(d, "") }

func incastOn(d dice, platform string) *sketch {
	s := drawFabric(d, anyShape(d), platform)
	s.drawIncast(d, 2)
	return s
}

func incastOnVOQs(d dice) *sketch {
	s := incastOn(d, profile.Nexus5600)
	kmin := d.scaled(s.xoff, 1, 1.5)
	s.setRamp(d, kmin, kmin+d.scaled(kmin, 0.1, 0.5))
	s.keys["switch.voq.egress_queue"] = "80KB"
	return s
}

func hideBacklog(_ dice, s *sketch) { s.keys["switch.marker.watches"] = "egress" }

func raiseRamp(d dice, s *sketch) {
	kmin := d.scaled(unit.Bytes(len(s.senders))*(s.xoff+s.rate.Carries(4*unit.Microsecond)), 1.1, 4)
	s.setRamp(d, kmin, d.scaled(kmin, 1.3, 4))
}

func incastWithHighRamp(d dice) *sketch {
	s := incast(d)
	s.setXOFF(d.scaled(s.xoff, 2, 4))
	kmin := d.scaled(s.xoff, 0.4, 0.8)
	s.setRamp(d, kmin, d.scaled(kmin, 1.5, 3))
	return s
}

func lowerXOFF(d dice, s *sketch) {
	s.setXOFF(max(d.scaled(s.xoff/unit.Bytes(len(s.senders)), 0.05, 0.3), 10*unit.KiB))
}

// sendBursts replaces the steady incast with bursts of the same senders, each starting at line rate.
func sendBursts(d dice, s *sketch) {
	size := d.scaled(s.xoff, 1.5, 6)
	period := unit.Time(float64(s.rate.Transmit(size*unit.Bytes(len(s.senders)))) * d.between(1.2, 3))
	s.traffic = s.traffic[1:]
	for start := unit.Time(0); start < s.duration; start += period {
		s.traffic = append(s.traffic, fmt.Sprintf("incast: {from: %s, to: %s, size: %s, start: %s, qps: 4}", hostList(s.senders), host(s.receiver), size, start))
	}
}

func (s *sketch) deafen(senders []int) {
	for _, sender := range senders {
		s.keys[nicKey(sender, "cc")] = "none"
	}
}

func slowDrain(d dice, s *sketch) {
	s.keys[nicKey(s.receiver, "receive.drain")] = d.shareOf(s.rate, 0.1, 0.7).String()
}

func stopDrain(d dice, s *sketch) {
	s.keys[nicKey(s.receiver, "receive.stall_at")] = (s.duration / unit.Time(d.from(2, 8))).String()
	s.keys[nicKey(s.receiver, "receive.stall_for")] = pick(d, "forever", (s.duration / 4).String())
}

func useLossyClass(d dice, s *sketch) {
	dscp := pick(d, "0", "10", "34")
	for _, class := range []string{"0", "1", "4"} {
		s.keys["switch.classes."+class+".mtu"] = "9216"
	}
	for _, sender := range s.senders[:d.from(2, len(s.senders))] {
		s.keys[nicKey(sender, "dscp")], s.keys[nicKey(sender, "pfc_priorities")] = dscp, "[3]"
	}
}

func obeyOtherPriority(d dice, s *sketch) {
	for _, sender := range s.senders[:d.from(1, len(s.senders))] {
		s.keys[nicKey(sender, "pfc_priorities")] = "[4]"
	}
}

func cutHeadroom(d dice, s *sketch) {
	s.keys["switch.pfc.headroom"] = d.scaled(s.rate.Carries(2*unit.Microsecond), 0.1, 0.6).String()
}

func incastWithFixedHeadroom(d dice) *sketch {
	s := incast(d)
	s.keys["switch.pfc.headroom"] = d.scaled(s.rate.Carries(8*unit.Microsecond), 1, 2).String()
	return s
}

func lengthenCables(d dice, s *sketch) {
	key := "uplink_cable"
	if s.shape == star {
		key = "cable"
	}
	s.setShape(key, pick(d, "2km", "5km", "10km"))
}

// crossingGroups sends from the hosts of leaf0 to those of leaf2, and from those of leaf3 to those of leaf1.
func crossingGroups(d dice) *sketch {
	s := drawFabric(d, leafSpine, "")
	s.setShape("leaves", "4")
	s.setShape("spines", "2")
	s.setShape("uplink_rate", s.rate.String())
	s.perSwitch = 2
	s.setShape("hosts_per_leaf", "2")
	s.setXOFF(d.scaled(s.xoff, 0.2, 0.5))
	s.keys["switch.pfc.xon"] = d.scaled(s.xoff, 0.1, 0.4).String()
	s.setRamp(d, d.scaled(s.xoff, 0.5, 0.9), d.scaled(s.xoff, 4, 12))
	var routes []string
	for i := range s.perSwitch {
		for _, leaves := range [][2]int{{0, 2}, {3, 1}} {
			from, to := host(leaves[0]*s.perSwitch+i), host(leaves[1]*s.perSwitch+i)
			s.traffic = append(s.traffic, fmt.Sprintf("flow: {from: %s, to: %s, qps: %d}", from, to, d.from(4, 16)))
			routes = append(routes, fmt.Sprintf("{at: leaf%d, to: %s, via: spine%d}", leaves[0], to, i))
		}
	}
	s.keys["routes"] = "[" + strings.Join(routes, ", ") + "]"
	return s
}

// bounceRoutes makes the cycle of Hu et al., "Tagger", CoNEXT 2017.
func bounceRoutes(_ dice, s *sketch) {
	var routes []string
	for leaf, path := range [][]string{1: {"leaf3", "spine1", "leaf2", "spine0"}, 2: {"leaf0", "spine0", "leaf1", "spine1"}} {
		for i := 1; i < len(path); i++ {
			routes = append(routes, fmt.Sprintf("{at: %s, to: %s, from: %s, via: %s}", path[i-1], s.hostsOf(leaf), s.hostsOf(3*(2-leaf)), path[i]))
		}
	}
	s.keys["routes"] = "[" + strings.Join(routes, ", ") + "]"
}

func (s *sketch) hostsOf(leaf int) string {
	return host(leaf*s.perSwitch) + "-" + host((leaf+1)*s.perSwitch-1)
}

// pinnedPairs gives each host of leaf0 a partner on leaf1, and a spine of its own.
func pinnedPairs(d dice) *sketch {
	s := drawFabric(d, leafSpine, "")
	s.perSwitch = d.from(2, 4)
	s.setShape("hosts_per_leaf", fmt.Sprint(s.perSwitch))
	s.setShape("spines", fmt.Sprint(s.perSwitch))
	s.setShape("uplink_rate", s.rate.String())
	for i := range s.perSwitch {
		s.traffic = append(s.traffic, fmt.Sprintf("flow: {from: %s, to: %s}", host(i), host(s.perSwitch+i)))
	}
	s.pinRoutes(func(pair int) int { return pair })
	return s
}

func (s *sketch) pinRoutes(spineOf func(pair int) int) {
	routes := make([]string, s.perSwitch)
	for i := range routes {
		routes[i] = fmt.Sprintf("{at: leaf0, to: %s, via: spine%d}", host(s.perSwitch+i), spineOf(i))
	}
	s.keys["routes"] = "[" + strings.Join(routes, ", ") + "]"
}

func loseFrames(d dice, s *sketch) {
	near := pick(d, append(slices.Clone(s.senders), s.receiver)...)
	node, _ := s.attachment(near)
	far := host(near)
	switch {
	case s.shape == dumbbell && d.oneIn(2):
		node, far = "s0", "s1"
	case s.shape == leafSpine && d.oneIn(2):
		far = "spine0"
	}
	s.keys["topology.faults"] = fmt.Sprintf("[{link: [%s, %s], loss: %.5f}]", node, far, d.between(0.0005, 0.02))
}

func capRate(d dice, s *sketch) {
	s.keys["nic.dcqcn.rpg_max_rate"] = d.shareOf(s.rate/unit.Rate(len(s.senders)), 0.1, 0.6).String()
}

func shrinkMTU(_ dice, s *sketch) {
	s.keys["nic.mtu"], s.keys[s.portKey(s.receiver, "classes.3.mtu")] = "4096", "1500"
}

func limitQueue(d dice, s *sketch) {
	s.keys[s.portKey(s.receiver, "classes.3.queue_limit")] = d.scaled(s.xoff, 0.3, 0.8).String()
}

func markEarly(_ dice, s *sketch) {
	s.keys["switch.ecn.kmin"], s.keys["switch.ecn.kmax"] = "1KiB", "2KiB"
}
