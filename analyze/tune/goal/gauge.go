package goal

import (
	"math"
	"slices"
)

// A Gauge is one try as plain numbers, for a surface to be fitted to. In each, lower is better and
// NaN is unknown. Far values are squeezed with asinh, so that a disaster does not hide the small
// differences that decide.
type Gauge struct {
	Objective float64
	Cost      float64   // in the objective's measure, and small beside it, so that it only breaks ties
	Limits    []float64 // each must be zero or below in the mean over seeds
	Claims    []float64 // and each of these on every seed
}

// costWeight makes 1% of speed worth 2% of the pauses, which fall far faster than that on the way to a
// limit, and much less of a user's objective, which may be as stiff as speed itself.
func (g *Goal) costWeight() float64 {
	if g.CountsPauses() {
		return 2
	}
	return 0.2
}

// CostOfLeastGain is the Gauge's cost of the least gain in speed that is worth a change.
func (g *Goal) CostOfLeastGain() float64 { return -leastSpeedGain * g.costWeight() }

// Gauge measures a try of one seed against today's run on that seed. all holds today's runs on every seed.
func (g *Goal) Gauge(tried, today, all Record) (gauge Gauge) {
	const knee = 0.15 // shares beyond this are squeezed
	squeeze := func(share float64) float64 { return knee * math.Asinh(share/knee) }
	var hard Score
	stopped := false
	gauge.Claims = slices.Repeat([]float64{-1}, len(g.claims))
	for w := range tried {
		g.checkRuns(&hard, w, tried[w])
		for i, miss := range tried[w][0].misses {
			if tried[w][0].Stopped {
				miss = math.NaN()
			}
			gauge.Claims[i] = max(gauge.Claims[i], miss)
		}
		stopped = stopped || tried[w][0].Stopped
		for i, y := range g.Speeds(all[w]) {
			worse := y.worseBy(y.of(tried[w][0])-y.of(today[w][0]), y.Mean(all[w]))
			if math.IsNaN(worse) {
				worse = 1 + float64(y.Limit.V)
			}
			if tried[w][0].Stopped && worse <= float64(y.Limit.V) {
				worse = math.NaN() // a bound says nothing until it is past the limit
			}
			if i == 0 {
				gauge.Cost += g.costWeight() * squeeze(worse) / float64(len(tried))
			}
			if y.Limit.Known {
				gauge.Limits = append(gauge.Limits, squeeze(worse-float64(y.Limit.V)))
			}
		}
	}
	y := g.Objective()
	value, now := y.Mean(tried...), y.Mean(all...)
	switch {
	case g.CountsPauses():
		// Pauses count by their ratio, down to a hundredth of today's.
		gauge.Objective = math.Asinh(value / (now/100 + 0.5))
	case math.IsNaN(now) || now == 0:
		gauge.Objective = math.Asinh(y.worseBy(value, 1))
	default:
		gauge.Objective = math.Asinh(y.worseBy(value-now, now) / knee)
	}
	if math.IsNaN(value) {
		hard.Excess++
	}
	if stopped && (!g.CountsPauses() || value <= now) {
		gauge.Objective = math.NaN()
	}
	switch {
	case hard.Excess > 0:
		gauge.Limits = append(gauge.Limits, 1+math.Asinh(hard.Excess))
	case stopped:
		gauge.Limits = append(gauge.Limits, math.NaN())
	default:
		gauge.Limits = append(gauge.Limits, -1)
	}
	return gauge
}
