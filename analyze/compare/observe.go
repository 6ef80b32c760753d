package compare

import (
	"cmp"
	"math"
	"slices"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/twin"
	"github.com/rocelab/rocelab/collect"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios"
)

// An Observation is a capture's counters on the ports of a scenario.
type Observation struct {
	Counters twin.Counters
	// Intervals holds, by PortID, the time that the port's counts cover, or zero if they are totals.
	// Interval is the median of those that are known.
	Intervals []unit.Time
	Interval  unit.Time
	Simulated bool
	Match     Match
	Shown     map[string]bool // the switch keys whose values the capture shows
	// Peaks holds the most that each shared pool of a switch has held since that was last cleared, greatest first.
	Peaks map[topology.NodeID][]unit.Bytes

	devices []*seen.Timing // by PortID; it tells the real devices apart
}

// Observe matches a lab's devices with a scenario's. It fails if no counter belongs to the scenario.
func Observe(s *scenarios.Scenario, lab *collect.Lab) (*Observation, error) {
	o := &Observation{Intervals: make([]unit.Time, s.Fabric.PortCount()), Shown: map[string]bool{}, Peaks: map[topology.NodeID][]unit.Bytes{}}
	o.Counters.Ports, o.devices = make([]seen.Counts, len(o.Intervals)), make([]*seen.Timing, len(o.Intervals))
	o.Simulated = slices.ContainsFunc(lab.Switches, func(sw *collect.Switch) bool { return sw.Simulated }) ||
		slices.ContainsFunc(lab.Hosts, func(h *seen.Host) bool { return h.Simulated })
	m := newMatcher(s, lab, o)
	for _, sw := range lab.Switches {
		m.matchSwitch(sw)
	}
	m.matchHosts()
	m.compareCabling()
	if m.listMissing(); o.Match.Ports == 0 {
		if len(o.Match.OnlyInCapture) == 0 {
			return nil, source.Problemf(source.Position{}, "these files hold no port counters: add the output of show interface, or capture it with rocelab collect")
		}
		return nil, source.Problemf(source.Position{}, "no counter belongs to a port of %s: the capture has %s, and the scenario %s. "+
			"Give the devices the same names, or make the scenario with rocelab import", s.Name, some(o.Match.OnlyInCapture), some(o.Match.OnlyInScenario))
	}
	if timed := slices.DeleteFunc(slices.Clone(o.Intervals), func(t unit.Time) bool { return t == 0 }); len(timed) > 0 {
		slices.Sort(timed)
		o.Interval = timed[len(timed)/2]
		o.Counters.Interval = seen.Fact[unit.Time]{V: o.Interval, Known: true}
	}
	if payload, nic := o.Twin(s).Payload(), cmp.Or(s.Fabric.NICs...); !slices.ContainsFunc(s.Fabric.NICs, func(n *device.NIC) bool { return n != nil && n.MTU.V >= payload }) {
		o.Match.differ("the NICs", "nic.mtu", payload.String()+", by the mean frame", nic.MTU.V.String())
	}
	return o, nil
}

// Twin returns the scenario beside the counts that have an interval, all scaled to the same one.
func (o *Observation) Twin(s *scenarios.Scenario) *twin.Twin {
	t := &twin.Twin{Scenario: s, Ports: make([]seen.Counts, len(o.Intervals)), Sites: make([]twin.Site, len(o.Intervals))}
	t.Timing = seen.Timing{Interval: seen.Fact[unit.Time]{V: o.Interval, Known: o.Interval > 0}, Simulated: o.Simulated}
	for p, own := range o.Intervals {
		if own == 0 {
			continue
		}
		for _, count := range o.Counters.Ports[p] {
			count.Value = uint64(math.Round(float64(count.Value) * float64(o.Interval) / float64(own)))
			t.Ports[p] = append(t.Ports[p], count)
		}
	}
	return t
}

func some(names []string) string { return output.Some(names, 6) }
