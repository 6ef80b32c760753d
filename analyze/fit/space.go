package fit

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/analyze/compare"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/sim/result"
)

// A point picks a rung of each ladder: first those of the traffic, then the hardware's.
type point [firstHardware + mostHardware]int16

const (
	sizeLadder = iota
	fanInLadder
	qpLadder
	othersLadder
	groupLadder // whose rungs depend on the fan-in
	firstHardware

	mostHardware = 16
)

func (p point) with(ladder, rung int) point {
	p[ladder] = int16(rung)
	return p
}

// A space is all the scenarios that can be tried.
type space struct {
	*demand
	base      *scenarios.Scenario
	sizes     []float64
	fanIns    []int
	groupings [][]grouping // by rung of the fan-in
	manners   []manner
	hardware  []setting
}

var qpCounts = []int{1, 2, 4, 8, 16}

// A setting is a hardware value that nothing confirms, and what else it might be.
type setting struct {
	key      string
	values   []string
	own      int  // the scenario's
	isNumber bool // so that the values are in order
	// follower is a key that moves with it, with a value for each.
	follower  string
	following []string
}

func newSpace(base *scenarios.Scenario, d *demand, o *compare.Observation) *space {
	s := &space{demand: d, base: base, sizes: d.sizes(), manners: []manner{inStep}}
	for n := len(d.focus); n > 0; n = min(n-1, int(math.Round(float64(n)/1.26))) {
		s.fanIns = slices.Insert(s.fanIns, 0, n)
	}
	for _, n := range s.fanIns {
		s.groupings = append(s.groupings, groupings(d.kinds(), n))
	}
	if len(d.others) > 0 {
		s.manners = append(s.manners, evenly, flatOut)
	}
	for _, h := range append(s.drains(), assumedSettings(base, o.Shown)...) {
		if len(s.hardware) < mostHardware && s.takes(h) {
			s.hardware = append(s.hardware, h)
		}
	}
	return s
}

// What is fitted of the assumed values: these numbers, within a factor of two, and these choices.
var (
	fittedNumbers = []string{
		"pfc.xoff", "pfc.alpha", "pfc.resume_offset", "buffer", "ecn.kmin", "ecn.kmax", "ecn.pmax", "voq.egress_queue", "pause.reaction",
		"dcqcn.min_time_between_cnps", "dcqcn.rpg_ai_rate",
	}
	fittedChoices = map[string][]string{
		"marker.watches": {"egress", "voq", "proxy"}, "marker.at": {"enqueue", "dequeue"}, "marker.unit": {"bytes", "cells"},
		"profile": {"dcqcn-paper", "connectx"},
	}
	factors = []float64{0.5, 0.7, 1, 1.4, 2}
)

func assumedSettings(s *scenarios.Scenario, shown map[string]bool) (settings []setting) {
	assumed := s.Assumed()
	for _, a := range assumed {
		block, key, _ := strings.Cut(a.Key, ".")
		switch choices := fittedChoices[key]; {
		case block == "switch" && shown[key], block == "switch" && key == "pause.reaction": // the NIC's stands for both
		case strings.HasPrefix(key, "marker.") && s.Fabric.Switches[slices.IndexFunc(s.Fabric.Nodes, isSwitch)].Architecture.V != device.IngressVOQ:
		case slices.Contains(choices, a.Value):
			settings = append(settings, setting{key: a.Key, values: choices, own: slices.Index(choices, a.Value)})
		case slices.Contains(fittedNumbers, key):
			h := setting{key: a.Key, values: scaled(a.Value), own: slices.Index(factors, 1), isNumber: true}
			if i := slices.IndexFunc(assumed, func(a scenarios.Assumption) bool { return a.Key == "switch.pfc.xon" }); i >= 0 && key == "pfc.xoff" {
				h.follower, h.following = assumed[i].Key, scaled(assumed[i].Value)
			}
			settings = append(settings, h)
		}
	}
	return settings
}

func isSwitch(n topology.Node) bool { return n.IsSwitch }

// scaled multiplies a quantity, as a scenario spells it, by each factor.
func scaled(quantity string) (values []string) {
	digits := strings.TrimRightFunc(quantity, func(r rune) bool { return r < '0' || r > '9' })
	var number unit.Factor
	if number.UnmarshalText([]byte(digits)) != nil || number == 0 {
		return nil
	}
	for _, factor := range factors {
		values = append(values, strconv.FormatFloat(unit.Significant(float64(number)*factor, 3), 'f', -1, 64)+quantity[len(digits):])
	}
	values[slices.Index(factors, 1)] = quantity
	return values
}

// drains are for receivers that sent pauses, which a NIC does only when its host is too slow. Such
// a host takes at least what it was seen to.
func (s *space) drains() (settings []setting) {
	f := s.Fabric
	for nic := range f.PortIDs() {
		into := slices.DeleteFunc(s.pairs(), func(p *pair) bool { return p.to != nic })
		if len(into) == 0 || f.NICs[nic].Buffers() || s.Sent(nic, seen.PauseTx, seen.PauseRx).V == 0 {
			continue
		}
		h := setting{key: "hosts." + f.NodeAt(nic).Name + ".nics." + f.End(nic).Port + ".receive.drain", isNumber: true}
		line := f.LinkAt(nic).Rate.Gigabits()
		for rate := max(s.load(nic, into), 0.05) * line; rate < line; rate *= 1.25 {
			h.values = append(h.values, fmt.Sprint(unit.Significant(rate, 3), "Gbps"))
		}
		h.own, h.values = len(h.values), append(h.values, "unlimited")
		settings = append(settings, h)
	}
	return settings
}

func (h setting) at(rung int) []scenarios.Override {
	if rung == h.own {
		return nil
	}
	set := []scenarios.Override{{Path: h.key, Value: h.values[rung]}}
	if h.following != nil {
		set = append(set, scenarios.Override{Path: h.follower, Value: h.following[rung]})
	}
	return set
}

// takes reports whether a setting can be changed and written with no harm to what is configured.
func (s *space) takes(h setting) bool {
	for rung := range h.values {
		if varied, err := s.base.Vary(scenarios.Variation{Set: h.at(rung)}); rung != h.own && err == nil {
			_, err = varied.Rewrite("fitted.yaml", nil)
			return err == nil && len(varied.Masked) == len(s.base.Masked)
		}
	}
	return false
}

func (s *space) rungs(ladder int) int {
	if ladder >= firstHardware {
		return len(s.hardware[ladder-firstHardware].values)
	}
	return [...]int{len(s.sizes), len(s.fanIns), len(qpCounts), len(s.manners), 1}[ladder]
}

func (s *space) ladders() int { return firstHardware + len(s.hardware) }

// plainest is endless flows from all senders, on the hardware as it is assumed.
func (s *space) plainest() point {
	p := point{sizeLadder: int16(len(s.sizes) - 1), fanInLadder: int16(len(s.fanIns) - 1)}
	for i, h := range s.hardware {
		p[firstHardware+i] = int16(h.own)
	}
	return p
}

func (s *space) shapeAt(p point) shape {
	return shape{s.sizes[p[sizeLadder]], s.fanIns[p[fanInLadder]], s.groupings[p[fanInLadder]][p[groupLadder]], qpCounts[p[qpLadder]], s.manners[p[othersLadder]]}
}

// timingKeys is how many overrides stand between the traffic and the hardware.
const timingKeys = 2

// overrides returns what turns the base into a candidate, traffic first, and the span of it to count.
func (s *space) overrides(p point) ([]scenarios.Override, result.Span) {
	shape := s.shapeAt(p)
	_, counted := s.timing(shape)
	set := []scenarios.Override{{Path: "traffic", Value: s.traffic(shape)}, {Path: "duration", Value: counted.To.String()}, {Path: "warmup", Value: counted.From.String()}}
	for i, h := range s.hardware {
		set = append(set, h.at(int(p[firstHardware+i]))...)
	}
	return set, counted
}
