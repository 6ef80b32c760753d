package main

import (
	"fmt"
	"strings"

	"github.com/rocelab/rocelab/fabric/cpu"
	"github.com/rocelab/rocelab/fabric/pcie"
	"github.com/rocelab/rocelab/fabric/unit"
)

// fullLink is one that carries the port's rate in both directions at once.
func (s *sketch) fullLink() pcie.Link {
	return pcie.Path{Generation: 3, Lanes: 8}.Widened(s.rate * 11 / 10).Link
}

func overPCIe(d dice) *sketch {
	s := anyTraffic(d)
	s.keys["nic.pcie.link"], s.keys["nic.pcie.max_payload"] = s.fullLink().String(), pick(d, "256B", "256B", "512B")
	return s
}

func downgradeLink(d dice, s *sketch) {
	link := s.fullLink()
	if d.oneIn(3) {
		link.Generation -= 2
	} else {
		link.Lanes /= pick(d, 4, 8)
	}
	s.keys[nicKey(s.receiver, "pcie.link")] = link.String()
}

func (s *sketch) cpuKey(key string) string { return "hosts." + host(s.receiver) + ".cpu." + key }

// sendsToPods sends to a pod that has room beside a batch job, which is throttled as it is meant to be.
// Quota periods and slices are cut, so that a short run holds several.
func sendsToPods(d dice) *sketch {
	s := drawFabric(d, anyShape(d), "")
	s.drawIncast(d, 1)
	s.senders, s.threads = s.senders[:min(len(s.senders), 3)], d.from(2, 4)
	s.traffic[0] = fmt.Sprintf("incast: {from: %s, to: %s, verb: send, message: %s, receive_depth: %d}", hostList(s.senders), host(s.receiver), pick(d, "4KiB", "8KiB"), pick(d, 64, 128))
	for key, value := range map[string]string{
		"cores": "8", "threads": fmt.Sprint(s.threads), "request": "500m", "period": pick(d, "2ms", "4ms"), "slice": "500us",
		"neighbours.batch": "{request: 1, limit: 1, demand: 4}",
	} {
		s.keys[s.cpuKey(key)] = value
	}
	return s
}

func limitReceiver(d dice, s *sketch) {
	s.keys[s.cpuKey("limit")] = cpu.Amount(float64(cpu.One) * float64(s.threads) * d.between(0.25, 0.6)).String()
}

func crowdReceiver(d dice, s *sketch) {
	s.keys[s.cpuKey("neighbours.web")] = fmt.Sprintf("{request: %d, demand: 8}", d.from(2, 6))
}

func postFewReceives(d dice, s *sketch) {
	before, _, _ := strings.Cut(s.traffic[0], "receive_depth")
	s.traffic[0], s.keys[s.cpuKey("per_message")] = before+"receive_depth: 4}", (unit.Time(d.from(2, 10)) * unit.Microsecond).String()
}
