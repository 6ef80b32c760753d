package goal

import (
	"math"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/rocelab/rocelab/analyze/batch"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A Yardstick is one thing by which settings are compared.
type Yardstick struct {
	Name         string
	Key          string  // its JSON name
	Unit         string  // of the user's objective
	Scale        float64 // base units in the unit of the JSON output
	HigherBetter bool
	Limit        counter.Reading[unit.Factor] // how much worse than today it may get
	Spell        func(float64) string
	of           func(*Sample) float64 // NaN when unknown
	// floor is the least that a change is measured against, where a share of nearly nothing would mislead.
	floor float64
}

func spellCount(n float64) string {
	if n >= 100 {
		return humanize.Commaf(math.Round(n))
	}
	return humanize.Commaf(math.Round(n*10) / 10)
}

func timeYardstick(name, key string, of func(*Sample) counter.Reading[unit.Time]) Yardstick {
	return Yardstick{
		Name: name, Key: key, Scale: float64(unit.Microsecond),
		Spell: func(t float64) string { return unit.Time(t).Short() },
		of: func(s *Sample) float64 {
			if t := of(s); t.Known {
				return float64(t.V)
			}
			return math.NaN()
		},
	}
}

// Pauses counts pause frames.
func Pauses() Yardstick {
	return Yardstick{Name: "pauses", Key: "pause_frames", Scale: 1, Spell: spellCount,
		of: func(s *Sample) float64 { return float64(s.Totals.PauseFrames) }}
}

// Drops counts dropped frames.
func Drops() Yardstick {
	return Yardstick{Name: "drops", Key: "drops", Scale: 1, Spell: spellCount,
		of: func(s *Sample) float64 { return float64(s.Totals.Drops) }}
}

// Objective is what the search makes least, or greatest.
func (g *Goal) Objective() Yardstick {
	if g.objective == nil {
		return Pauses()
	}
	unitName, scale := g.objective.Unit()
	return Yardstick{
		Name: g.objective.Text, Key: "objective", Unit: unitName, Scale: scale, HigherBetter: g.Maximize != "",
		Spell: g.objective.Spell, of: func(s *Sample) float64 { return s.objective },
	}
}

// Speeds returns the yardsticks of speed that suit workloads which run as these do today: completion
// times where there are any, and goodput and queueing delay where flows are endless or do not finish.
// The first breaks ties.
func (g *Goal) Speeds(today ...Samples) (speeds []Yardstick) {
	mean := timeYardstick("mean completion time", "fct_mean_us", func(s *Sample) counter.Reading[unit.Time] { return s.Totals.FCTMean })
	tail := timeYardstick("p99 completion time", "fct_p99_us", func(s *Sample) counter.Reading[unit.Time] { return s.Totals.FCTP99 })
	delay := timeYardstick("queueing delay", "queue_delay_us", func(s *Sample) counter.Reading[unit.Time] { return counter.Of(s.Delay) })
	delay.floor = float64(unit.Microsecond)
	goodput := Yardstick{
		Name: "goodput", Key: "goodput_gbps", Scale: float64(unit.Gbps), HigherBetter: true, floor: float64(unit.Mbps),
		Spell: func(r float64) string { return unit.Rate(r).Short() },
		of:    func(s *Sample) float64 { return float64(s.Totals.Goodput) },
	}
	if !g.NoLimits {
		mean.Limit, goodput.Limit = counter.Of(g.Mean), counter.Of(g.Mean)
		tail.Limit, delay.Limit = counter.Of(g.Tail), counter.Of(g.Tail)
	}
	timed := func(s Samples) bool { return !math.IsNaN(mean.Mean(s)) }
	if slices.ContainsFunc(today, timed) {
		speeds = append(speeds, mean, tail)
	}
	if slices.ContainsFunc(today, func(s Samples) bool { return !timed(s) || s[0].Totals.FlowsEndless > 0 }) {
		speeds = append(speeds, goodput, delay)
	}
	return speeds
}

// Values returns each seed's value, summed over the workloads given.
func (y Yardstick) Values(workloads ...Samples) []float64 {
	values := make([]float64, len(workloads[0]))
	for _, samples := range workloads {
		for i, s := range samples {
			values[i] += y.of(s)
		}
	}
	return values
}

// Mean returns the mean of Values, which is NaN if one is unknown.
func (y Yardstick) Mean(workloads ...Samples) (mean float64) {
	values := y.Values(workloads...)
	for _, v := range values {
		mean += v
	}
	return mean / float64(len(values))
}

// A Shift is how a yardstick differs from today's on the same seeds, as a share of today's mean.
type Shift struct {
	// Worse is above zero for a change for the worse. It is NaN when either side is unknown, and
	// infinite for a change from zero.
	Worse float64
	// Margin is half the width of its 95% confidence interval, from the differences seed by seed.
	// One seed gives zero.
	Margin float64
}

// Shift compares the values of a setting with today's.
func (y Yardstick) Shift(tried, today []float64) Shift {
	differences, base := make([]float64, len(tried)), 0.0
	for i := range tried {
		differences[i], base = tried[i]-today[i], base+today[i]/float64(len(tried))
	}
	e := batch.EstimateOf(differences)
	return Shift{y.worseBy(e.Mean.V, base), math.Abs(y.worseBy(e.CI95.V, base))}
}

// worseBy turns a rise into a share of today's value, which is above zero if that is for the worse.
func (y Yardstick) worseBy(rise, today float64) float64 {
	if rise == 0 {
		return 0
	} else if y.HigherBetter {
		rise = -rise
	}
	return rise / max(math.Abs(today), y.floor)
}
