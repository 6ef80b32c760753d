package compare

import (
	"math"

	"github.com/rocelab/rocelab/fabric/seen"
)

// A Basis is what a run's count is scaled by, to stand beside an observed one.
type Basis string

// The bases, best first.
const (
	PerTime  Basis = "time"  // to the capture's interval
	PerBytes Basis = "bytes" // to the same traffic
	AsShare  Basis = "share" // to the same total on the device, so only the pattern is compared
)

// A scope is the counters that share a scale: those with an interval, or those of one device without,
// as devices are not cleared together.
type scope struct {
	device *seen.Timing // nil for all those with an interval
	*Quantity
}

// A scale is the sum over a scope of what its basis counts.
type scale struct {
	observed  float64
	simulated []float64 // by sample
}

func (c *Comparison) scopeOf(k Counter, q *Quantity) scope {
	if c.Intervals[k.Port] > 0 {
		return scope{nil, q}
	}
	return scope{c.devices[k.Port], q}
}

// sumScales sums bytes for each scope with no Quantity, and each quantity for its own.
func (c *Comparison) sumScales() {
	c.scales = map[scope]*scale{}
	for i, k := range c.counters {
		if k.class != wholePort || !k.Observed.Known {
			continue
		}
		key := c.scopeOf(k, k.Quantity)
		if k.Kind == Throughput {
			key.Quantity = nil
		}
		if c.scales[key] == nil {
			c.scales[key] = &scale{simulated: make([]float64, len(c.samples))}
		}
		c.scales[key].observed += k.Observed.V / c.stretch(k)
		for n, sample := range c.samples {
			c.scales[key].simulated[n] += sample.Tallies[i].Count
		}
	}
}

// stretch is a port's interval over the capture's.
func (c *Comparison) stretch(k Counter) float64 {
	if c.Intervals[k.Port] == 0 {
		return 1
	}
	return float64(c.Intervals[k.Port]) / float64(c.Interval)
}

func (c *Comparison) basisOf(k Counter) Basis {
	switch bytes := c.scales[c.scopeOf(k, nil)]; {
	case c.Intervals[k.Port] > 0 && !c.perBytes:
		return PerTime
	case bytes != nil && bytes.observed > 0:
		return PerBytes
	default:
		return AsShare
	}
}

// factor turns a count of one sample into what the device would have counted. Where one side has
// nothing to scale by, one run stands for the capture.
func (c *Comparison) factor(k Counter, sample int) float64 {
	var by *scale
	switch c.basisOf(k) {
	case PerTime:
		return float64(c.Intervals[k.Port]) / float64(c.samples[sample].Length)
	case PerBytes:
		by = c.scales[c.scopeOf(k, nil)]
	case AsShare:
		by = c.scales[c.scopeOf(k, k.Quantity)]
	}
	if by == nil || by.observed == 0 || by.simulated[sample] == 0 {
		return 1
	}
	return c.stretch(k) * by.observed / by.simulated[sample]
}

// findResumes decides, for switches and for NICs, whether their counts of pauses include resumes.
// Nothing that a device shows says so, and simulated devices leave them out.
func (c *Comparison) findResumes() {
	for _, on := range []side{switches, nics} {
		var observed, without, with float64
		for i, k := range c.counters {
			if k.Kind != Pauses || k.class != wholePort || !k.Observed.Known || sideOf(c.scenario.Fabric, k.Port) != on || c.basisOf(k) == AsShare {
				continue
			}
			observed += k.Observed.V
			for n := range c.Seeds {
				t, weight := c.samples[n].Tallies[i], c.factor(k, n)/float64(c.Seeds)
				without, with = without+weight*t.Count, with+weight*(t.Count+t.Resumes)
			}
		}
		if !c.Simulated && with > without && observed > math.Sqrt(with*without) && observed < 2*with {
			c.resumes |= on
		}
	}
}
