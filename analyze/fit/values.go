package fit

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A Value is one thing that was fitted.
type Value struct {
	Name string `json:"name"`
	Best string `json:"best"`
	// Range is what the counters do not rule out, in words.
	Range  string `json:"range"`
	Pinned bool   `json:"pinned"` // to within a factor of two, or to one choice
	// These are for the traffic, in the unit that ends the name. An open end is unknown.
	Number counter.Reading[float64] `json:"value"`
	Low    counter.Reading[float64] `json:"low"`
	High   counter.Reading[float64] `json:"high"`

	label string
}

// The names of the traffic's values. Those of the hardware are its keys.
const (
	FanIn      = "fan_in"
	BurstSize  = "burst_bytes"
	Period     = "period_us"
	QueuePairs = "qps"
	Others     = "other_traffic"
)

// A reach is the rungs of a ladder that fit, and beyond them the nearest that were ruled out. Those are
// off the ladder where none was.
type reach struct{ below, least, most, above int }

func (b *bench) reachOf(fitting []point, ladder int) reach {
	r := reach{-1, math.MaxInt, -1, b.rungs(ladder)}
	for _, p := range fitting {
		r.least, r.most = min(r.least, int(p[ladder])), max(r.most, int(p[ladder]))
	}
	for _, p := range b.tried {
		switch rung := int(p[ladder]); {
		case b.outcomes[p].tallies == nil:
		case rung < r.least:
			r.below = max(r.below, rung)
		case rung > r.most:
			r.above = min(r.above, rung)
		}
	}
	return r
}

func spanning(name, label string, best, low, high float64, spell func(float64) string) Value {
	v := Value{Name: name, label: label, Best: spell(best), Range: spell(low) + " to " + spell(high), Pinned: high <= 2*low && !math.IsInf(high, 1)}
	finite := func(x float64) counter.Reading[float64] {
		return counter.Reading[float64]{V: x, Known: x > 0 && !math.IsInf(x, 1)}
	}
	switch v.Number, v.Low, v.High = finite(best), finite(low), finite(high); {
	case low == high:
		v.Range = spell(low)
	case !v.Low.Known && !v.High.Known:
		v.Range = "any"
	case !v.Low.Known:
		v.Range = "up to " + spell(high)
	case !v.High.Known:
		v.Range = spell(low) + " or more"
	}
	return v
}

// counting is for a whole number, whose range stops just short of the rungs that were ruled out.
func counting(name, label string, ladder []int, best int16, r reach, top float64) Value {
	low, high := 1.0, top
	if r.below >= 0 {
		low = float64(ladder[r.below] + 1)
	}
	if r.above < len(ladder) {
		high = float64(ladder[r.above] - 1)
	}
	return spanning(name, label, float64(ladder[best]), low, high, func(n float64) string { return strconv.Itoa(int(n)) })
}

// values gives each value its range. A search that was cut short pins nothing down.
func (b *bench) values(isComplete bool) []Value {
	fitting := b.fitting()
	best, sizes := fitting[0], b.reachOf(fitting, sizeLadder)
	low, high := 0.0, math.Inf(1)
	// Each end lies halfway between the last size that fits and the first that does not.
	if sizes.below >= 0 {
		low = unit.Significant(math.Sqrt(b.sizes[sizes.below]*b.sizes[min(sizes.least, len(b.sizes)-2)]), 3)
	}
	if sizes.above < len(b.sizes)-1 {
		high = unit.Significant(math.Sqrt(b.sizes[sizes.above]*b.sizes[sizes.most]), 3)
	}
	every, _ := b.timing(b.shapeAt(best))
	size := b.sizes[best[sizeLadder]]
	if !b.isEndless(best) { // one seed and a rough landscape do not support a narrower range
		low, high = widened(low, size, high)
	}
	period := every.Microseconds() / size
	orEndless := func(spell func(float64) string) func(float64) string {
		return func(x float64) string {
			if math.IsInf(x, 1) {
				return string(flatOut)
			}
			return spell(x)
		}
	}
	values := []Value{
		counting(FanIn, "Senders at once", b.fanIns, best[fanInLadder], b.reachOf(fitting, fanInLadder), float64(len(b.focus))),
		spanning(BurstSize, "Burst from each", math.Round(size), low, high, orEndless(func(x float64) string { return unit.Bytes(x).Short() })),
	}
	if !b.isEndless(best) {
		values = append(values, spanning(Period, "Period", unit.Significant(size*period, 3), unit.Significant(low*period, 3), unit.Significant(high*period, 3),
			func(x float64) string { return unit.Time(x * float64(unit.Microsecond)).Short() }))
	}
	for i := range values { // groups that were not tried can imply other values
		values[i].Pinned = values[i].Pinned && len(b.groupings[best[fanInLadder]]) < mostGroupings
	}
	values = append(values, counting(QueuePairs, "Queue pairs of each", qpCounts, best[qpLadder], b.reachOf(fitting, qpLadder), math.Inf(1)))
	if len(b.manners) > 1 {
		var manners []string
		for _, m := range b.manners {
			manners = append(manners, string(m))
		}
		values = append(values, b.choosing(Others, "The other pairs send", manners, fitting, othersLadder))
	}
	for i, h := range b.hardware {
		values = append(values, b.hardwareValue(h, fitting, firstHardware+i))
	}
	for i := range values {
		values[i].Pinned = values[i].Pinned && isComplete
	}
	return values
}

// widened leaves a margin on either side of the best, and then grows a narrow range about its middle.
func widened(low, best, high float64) (float64, float64) {
	const aboutBest, aboutMiddle = 1.12, 1.25
	low, high = min(low, best/aboutBest), max(high, best*aboutBest)
	if middle := math.Sqrt(low * high); high < low*aboutMiddle*aboutMiddle {
		low, high = middle/aboutMiddle, middle*aboutMiddle
	}
	return unit.Significant(low, 3), unit.Significant(high, 3)
}

func (b *bench) choosing(name, label string, choices []string, fitting []point, ladder int) Value {
	var open []string
	for rung, choice := range choices {
		if !b.hasTried(ladder, rung) || slices.ContainsFunc(fitting, func(p point) bool { return int(p[ladder]) == rung }) {
			open = append(open, choice)
		}
	}
	return Value{Name: name, label: label, Best: choices[fitting[0][ladder]], Range: strings.Join(open, " or "), Pinned: len(open) == 1}
}

func (b *bench) hardwareValue(h setting, fitting []point, ladder int) Value {
	if !h.isNumber {
		return b.choosing(h.key, h.key, h.values, fitting, ladder)
	}
	r, last := b.reachOf(fitting, ladder), len(h.values)-1
	v := Value{Name: h.key, label: h.key, Best: h.values[fitting[0][ladder]]}
	switch hasLow, hasHigh := r.below >= 0, r.above <= last; {
	case hasLow && hasHigh:
		v.Range, v.Pinned = h.values[r.below]+" to "+h.values[r.above], r.above-r.below <= 2
	case hasLow:
		v.Range = "above " + h.values[r.below]
	case hasHigh:
		v.Range = "below " + h.values[r.above]
	default:
		v.Range = fmt.Sprintf("all tried, %s to %s", h.values[0], h.values[last])
	}
	return v
}
