package main

import (
	"fmt"
	"slices"

	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A shape is a kind of topology, by its scenario key.
type shape string

const (
	star      shape = "star"
	dumbbell  shape = "dumbbell"
	leafSpine shape = "leaf_spine"
)

// drawFabric returns a fabric with thresholds such as a careful operator would set, and no traffic.
// The platform is drawn too when it is empty.
func drawFabric(d dice, kind shape, platform string) *sketch {
	s := &sketch{keys: map[string]string{"seed": fmt.Sprint(d.Uint32())}, shape: kind, platform: platform}
	s.rate = pick[unit.Rate](d, 25, 40, 50, 100, 100, 200, 400) * unit.Gbps
	if platform == "" {
		s.platform = pick(d, platformsFor(s.rate)...)
	} else {
		s.rate = 40 * unit.Gbps
	}
	s.duration = 12 * unit.Millisecond
	mtu := pick(d, "1024", "2048", "4096")
	if s.rate >= 100*unit.Gbps {
		s.duration, mtu = 8*unit.Millisecond, "4096"
	}
	s.keys["duration"], s.keys["nic.mtu"] = s.duration.String(), mtu
	s.keys["nic.profile"] = pick(d, profile.ConnectX, profile.ConnectX, profile.Paper)
	s.keys["switch.platform"], s.keys["switch.classes.3.mtu"] = s.platform, "9216"
	s.drawTopology(d)
	s.drawThresholds(d)
	return s
}

func platformsFor(rate unit.Rate) []string {
	switch {
	case rate == 40*unit.Gbps:
		return []string{profile.Generic, profile.Nexus5600, "nexus-3100", "nexus-9300-fx2", "trident2"}
	case rate <= 100*unit.Gbps:
		return []string{profile.Generic, "nexus-9300-fx2", "nexus-9300-fx3", "trident3", "tomahawk2", "spectrum2"}
	default:
		return []string{profile.Generic, "nexus-9300-gx", "nexus-9300-gx2", "tomahawk3", "spectrum3"}
	}
}

func (s *sketch) drawTopology(d dice) {
	uplink := s.rate
	if s.rate <= 100*unit.Gbps && s.rate != 40*unit.Gbps && d.oneIn(2) {
		uplink = pick(d, 100*unit.Gbps, 400*unit.Gbps)
	}
	switch s.shape {
	case star:
		s.hosts = d.from(3, 16)
		s.perSwitch = s.hosts
		s.setShape("hosts", fmt.Sprint(s.hosts))
	case dumbbell:
		s.perSwitch = d.from(2, 8)
		s.hosts = 2 * s.perSwitch
		s.setShape("hosts_per_side", fmt.Sprint(s.perSwitch))
	case leafSpine:
		leaves := d.from(2, 4)
		s.perSwitch = d.from(2, 6)
		s.hosts = leaves * s.perSwitch
		s.setShape("leaves", fmt.Sprint(leaves))
		s.setShape("spines", fmt.Sprint(d.from(2, 4)))
		s.setShape("hosts_per_leaf", fmt.Sprint(s.perSwitch))
	}
	s.setShape("rate", s.rate.String())
	s.setShape("cable", pick(d, "2m", "5m", "20m", "100m"))
	if s.shape != star {
		s.setShape("uplink_rate", uplink.String())
	}
}

func (s *sketch) setShape(key, value string) { s.keys["topology."+string(s.shape)+"."+key] = value }

func (s *sketch) drawThresholds(d dice) {
	s.xoff = d.scaled(100*unit.KB, 0.8, 5) * unit.Bytes(max(1, s.rate/(100*unit.Gbps)))
	if s.platform == profile.Nexus5600 {
		s.xoff = 88320 // its default
		s.keys["switch.marker.watches"] = "voq"
	} else if !s.hasDynamicThreshold() || d.oneIn(2) {
		s.setXOFF(s.xoff)
	}
	kmin := d.scaled(s.xoff, 0.1, 0.5)
	s.setRamp(d, kmin, kmin+d.scaled(s.xoff, 0.3, 1.5))
}

func (s *sketch) hasDynamicThreshold() bool {
	platform, _ := profile.FindPlatform(s.platform)
	return platform.Port(s.rate).Classes[0].PFC.Alpha.IsSet()
}

func (s *sketch) setXOFF(xoff unit.Bytes) {
	s.xoff = xoff
	s.keys["switch.pfc.xoff"], s.keys["switch.pfc.xon"] = xoff.String(), (xoff - max(xoff/8, 4*unit.KiB)).RoundUp(unit.KiB).String()
}

func (s *sketch) setRamp(d dice, kmin, kmax unit.Bytes) {
	s.keys["switch.ecn.kmin"], s.keys["switch.ecn.kmax"] = kmin.String(), kmax.String()
	if s.platform != profile.Nexus5600 {
		s.keys["switch.ecn.pmax"] = pick(d, "5%", "7%", "10%", "20%", "50%", "100%")
	}
}

// attachment returns the switch and the port to which a host is cabled.
func (s *sketch) attachment(host int) (node, port string) {
	node = fmt.Sprint("s", host/s.perSwitch)
	if s.shape == leafSpine {
		node = fmt.Sprint("leaf", host/s.perSwitch)
	}
	return node, fmt.Sprint("Ethernet1/", host%s.perSwitch+1)
}

// portKey returns the path of a key of the switch port that faces a host.
func (s *sketch) portKey(host int, key string) string {
	node, port := s.attachment(host)
	return "switches." + node + ".ports." + port + "." + key
}

func nicKey(number int, key string) string { return "hosts." + host(number) + ".nic." + key }

// drawIncast sends from some hosts to one without end. Two of the others may be bystanders.
func (s *sketch) drawIncast(d dice, leastSenders int) {
	order := d.Perm(s.hosts)
	count := d.from(leastSenders, min(s.hosts-1, 10))
	s.receiver, s.senders = order[0], slices.Sorted(slices.Values(order[1:1+count]))
	s.traffic = []string{fmt.Sprintf("incast: {from: %s, to: %s, qps: %d}", hostList(s.senders), host(s.receiver), pick(d, 1, 1, 2, 4))}
	if rest := order[1+count:]; len(rest) >= 2 && d.oneIn(2) {
		s.traffic = append(s.traffic, fmt.Sprintf("flow: {from: %s, to: %s}", host(rest[0]), host(rest[1])))
	}
}

// drawAnyTraffic is for faults that need no incast.
func (s *sketch) drawAnyTraffic(d dice) {
	s.drawIncast(d, 1)
	if s.hosts > 10 {
		return // all hosts at line rate take too long
	}
	switch d.IntN(6) {
	case 0:
		s.traffic = []string{"permutation: {qps: 2}"}
	case 1:
		s.traffic = []string{fmt.Sprintf("poisson: {sizes: %s, load: %d%%}", pick(d, "websearch", "storage", "hadoop"), d.from(20, 60))}
	case 2:
		s.traffic = []string{fmt.Sprintf("allreduce: {size: %s, iterations: 2}", s.rate.Carries(s.duration/5))}
	}
}

// misjudgeHardware puts each value that no device shows 30% above or below the profile's.
func (s *sketch) misjudgeHardware(d dice) {
	off := func(v float64) float64 { return v * pick(d, 0.7, 1.3) }
	size := func(v unit.Bytes) string { return unit.Bytes(off(float64(v))).String() }
	time := func(v unit.Time) string { return unit.Time(off(float64(v))).String() }
	platform, _ := profile.FindPlatform(s.platform)
	adapter, _ := profile.FindAdapter(s.keys["nic.profile"])
	chassis, port, nic := platform.Switch(), platform.Port(s.rate), adapter.NIC(s.rate)

	s.keys["switch.buffer"], s.keys["switch.cell"] = size(chassis.Buffer.V), size(max(chassis.Cell.V, 100))
	s.keys["switch.latency"], s.keys["nic.latency"] = time(chassis.Latency.V), time(nic.Latency.V)
	s.keys["switch.pause.reaction"], s.keys["nic.pause.reaction"] = time(port.Pause.Reaction.V), time(nic.Pause.Reaction.V)
	receive := off(1)
	s.keys["nic.receive.xoff"] = unit.Bytes(receive * float64(nic.Receive.XOFF.V)).String()
	s.keys["nic.receive.xon"] = unit.Bytes(receive * float64(nic.Receive.XON.V)).String()
	if _, isFixed := s.keys["switch.pfc.xoff"]; !isFixed && s.hasDynamicThreshold() {
		s.keys["switch.pfc.alpha"] = fmt.Sprintf("%.4f", off(float64(port.Classes[0].PFC.Alpha.V)))
	}
}
