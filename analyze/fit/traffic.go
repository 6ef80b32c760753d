package fit

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim/result"
)

// A manner is how the pairs outside the focus send.
type manner string

const (
	inStep  manner = "as the rest"
	evenly  manner = "evenly"
	flatOut manner = "without end"
)

// A shape is how the demand comes in time, which no counter shows.
type shape struct {
	size   float64 // of the mean burst in the focus; infinite for flows without end
	atOnce int     // senders of the focus; groups of so many take turns
	groups grouping
	qps    int
	others manner
}

// How much is simulated for one candidate, in data packet-hops.
const (
	usualHops = 400_000
	mostHops  = 4_000_000
	// A run has at least so many rounds of bursts, and so much time, of which the first half is start-up.
	fewestRounds = 4
	shortestRun  = 4 * unit.Millisecond
)

// isReplayed reports whether a run covers the whole capture. A simulated one includes its start-up,
// which only a run of the same length repeats.
func (d *demand) isReplayed() bool { return d.Simulated && d.hops() <= mostHops }

func (d *demand) meanPayload() float64 { return payloadOf(d.focus) / float64(len(d.focus)) }

// sizes returns the bursts that can be tried, in steps of a twelfth of an octave, and then endless flows.
func (d *demand) sizes() (sizes []float64) {
	whole := d.meanPayload()
	largest := whole
	if !d.isReplayed() {
		largest *= min(1.0/fewestRounds, mostHops/d.hops()/fewestRounds)
	}
	for size := float64(smallestBurst); size < largest*math.Exp2(1.0/stepsInOctave); size *= math.Exp2(1.0 / stepsInOctave) {
		rung := unit.Significant(size, 3)
		if d.isReplayed() { // it holds a whole number of rounds
			rung = whole / max(math.Round(whole/size), 1)
		}
		sizes = append(sizes, rung)
	}
	return append(slices.Compact(sizes), math.Inf(1))
}

const (
	smallestBurst = 8 * unit.KB
	stepsInOctave = 12
)

// timing returns the period of bursts that carry the demand, and the part of a run that is counted.
func (d *demand) timing(s shape) (every unit.Time, counted result.Span) {
	const longestRun, tick = unit.Second, 10 * unit.Nanosecond
	interval := d.Interval.V
	length := max(unit.Time(min(float64(interval)*usualHops/d.hops(), float64(longestRun))), shortestRun)
	if math.IsInf(s.size, 1) {
		every = length / fewestRounds
	} else {
		every = unit.Time(float64(interval) * s.size / d.meanPayload())
	}
	if rounds, turns := math.Round(d.meanPayload()/s.size), float64(d.turns(s)); d.isReplayed() && rounds > 1 && len(d.others) == 0 {
		// A run ends with its last burst, not with the quiet after it.
		last := min(1.2*d.load(d.meeting, d.focus), 1) / rounds / turns
		every = unit.Time(float64(interval) * (1 - last) / (rounds - 1/turns))
	}
	every = (every/tick + 1) * tick
	if d.isReplayed() {
		return every, result.Span{To: interval}
	}
	half := max(length/every, fewestRounds) / 2 * every
	return every, result.Span{From: half, To: 2 * half}
}

func (d *demand) turns(s shape) int { return (len(d.focus) + s.atOnce - 1) / s.atOnce }

// traffic spells the scenario's traffic for a shape. Senders that send alike share an entry.
func (d *demand) traffic(s shape) string {
	every, _ := d.timing(s)
	type entry struct {
		pattern, options string
		size             float64
		from             []*pair
	}
	var entries []*entry
	add := func(p *pair, share float64, every, start unit.Time) {
		e := &entry{pattern: "incast", from: []*pair{p}}
		if every > 0 {
			e.pattern, e.options, e.size = "burst", fmt.Sprint(", every: ", every), p.payload*share
		}
		if start > 0 {
			e.options += fmt.Sprint(", start: ", start)
		}
		if n := len(entries) - 1; n >= 0 && entries[n].options == e.options && entries[n].from[0].to == p.to && math.Abs(entries[n].size-e.size) <= 0.02*e.size {
			entries[n].from = append(entries[n].from, p)
		} else {
			entries = append(entries, e)
		}
	}
	if math.IsInf(s.size, 1) {
		every = 0
	}
	share := s.size / d.meanPayload()
	for turn := range d.turns(s) {
		for i, p := range d.focus {
			if s.groups[i] == turn {
				add(p, share, every, every*unit.Time(turn)/unit.Time(d.turns(s))/unit.Nanosecond*unit.Nanosecond)
			}
		}
	}
	for _, p := range d.others {
		switch s.others {
		case inStep:
			add(p, share, every, 0)
		case evenly:
			little := min(float64(2*smallestBurst)/p.payload, 1)
			add(p, little, unit.Time(float64(d.Interval.V)*little)/unit.Nanosecond*unit.Nanosecond+unit.Nanosecond, 0)
		case flatOut:
			add(p, 0, 0, 0)
		}
	}
	var texts []string
	for _, e := range entries {
		var from []string
		for _, p := range e.from {
			from = append(from, d.name(p.from))
		}
		if e.size > 0 {
			e.options = fmt.Sprint(", size: ", unit.Bytes(max(unit.Significant(e.size, 3), 1)), e.options)
		}
		if s.qps > 1 {
			e.options += fmt.Sprint(", qps: ", s.qps)
		}
		texts = append(texts, fmt.Sprintf("{%s: {from: [%s], to: %s%s}}", e.pattern, strings.Join(from, ", "), d.name(e.from[0].to), e.options))
	}
	return "[" + strings.Join(texts, ", ") + "]"
}
