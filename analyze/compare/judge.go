package compare

import (
	"cmp"
	"math"
	"slices"

	"github.com/rocelab/rocelab/analyze/batch"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A Status is how an observed count stands to the simulated ones.
type Status string

// The statuses.
const (
	Within  Status = "within"   // the spread over seeds
	Near    Status = "near"     // outside it by no more than the tolerance and chance
	Hashed  Status = "hashed"   // outside it, but like another link that ECMP could have picked
	TooRare Status = "too_rare" // observed, but too seldom to be expected in a run
	Differs Status = "differs"
	Unknown Status = "unknown" // the device does not show it
)

// The tolerances, as shares.
const (
	eventTolerance      = 0.25
	throughputTolerance = 0.1
	// Below this share of a link, or of a device's bytes, a port carries only control traffic.
	quietShare = 0.002
	// Paused time is counted in microseconds, and comes in spells of about this many.
	pauseSpell = 10
)

// A Row is an observed count beside the simulated ones, which are scaled to match it.
type Row struct {
	Counter
	Basis          Basis
	Interval       unit.Time // zero when unknown
	Mean, Min, Max float64
	Status         Status

	on      side
	isTotal bool
	samples []float64
	// grain is what one simulated event stands for, and quiet the count up to which a port is idle.
	grain, quiet float64
}

func (r *Row) isIdle() bool { return r.Observed.V <= r.quiet && r.Max <= r.quiet }

// saysNothing is true of a counter that the device does not show, and whose simulated count is of no use alone.
func (r *Row) saysNothing() bool {
	return r.Status == Unknown && (r.Kind == Throughput || r.Basis == AsShare)
}

func (c *Comparison) row(index int) *Row {
	k := c.counters[index]
	r := &Row{Counter: k, Basis: c.basisOf(k), Interval: c.Intervals[k.Port], on: sideOf(c.scenario.Fabric, k.Port), grain: c.factor(k, 0)}
	for n, sample := range c.samples {
		t := sample.Tallies[index]
		if c.resumes&r.on != 0 {
			t.Count += t.Resumes
		}
		r.samples = append(r.samples, t.Count*c.factor(k, n))
	}
	if bytes := c.scales[c.scopeOf(k, nil)]; k.Kind == Throughput && bytes != nil {
		if r.quiet = quietShare * bytes.observed; r.Interval > 0 {
			r.quiet = min(r.quiet, quietShare*c.scenario.Fabric.LinkAt(k.Port).Rate.Gigabits()*r.Interval.Microseconds()*1000/8)
		}
	}
	r.judge(c.Seeds)
	return r
}

// judge takes the mean from the first samples, one for each seed, and the spread from them all.
func (r *Row) judge(seeds int) {
	estimate := batch.EstimateOf(r.samples[:seeds])
	r.Mean, r.Min, r.Max = estimate.Mean.V, slices.Min(r.samples), slices.Max(r.samples)
	// A few seeds do not reach the ends of their distribution.
	unseen := (estimate.Max.V - estimate.Min.V) / 3
	rounding := 0.5 + r.Max/1000
	switch observed := r.Observed.V; {
	case !r.Observed.Known:
		r.Status = Unknown
	case r.isIdle() || observed >= r.Min-rounding && observed <= r.Max+rounding:
		r.Status = Within
	case r.Max == 0 && r.Kind != Throughput && r.grain > 2 && observed <= 3*r.event()*r.grain: // the rule of three
		r.Status = TooRare
	case r.isNear(r.Min-unseen, r.Max+unseen, seeds):
		r.Status = Near
	default:
		r.Status = Differs
	}
}

// event is the size of one event, in the counter's unit.
func (r *Row) event() float64 {
	if r.Kind == PausedTime {
		return pauseSpell
	}
	return 1
}

func (r *Row) isNear(least, most float64, seeds int) bool {
	tolerance, chance := throughputTolerance, r.quiet
	if r.Kind != Throughput {
		// Two standard deviations of Poisson counts, on the device and in the runs.
		tolerance, chance = eventTolerance, 2*math.Sqrt(max(r.Mean, r.Observed.V)*r.event()*(1+r.grain/float64(seeds)))
	}
	return r.Observed.V >= least/(1+tolerance)-chance && r.Observed.V <= most*(1+tolerance)+chance
}

// gap orders rows: how many times the observed count and the mean are apart, with small counts damped.
func (r *Row) gap() float64 {
	floor := max(r.quiet, r.grain*r.event(), 1)
	return math.Abs(math.Log((r.Observed.V + floor) / (r.Mean + floor)))
}

// makeRows gives each counter of a port by class where its classes account for it, and else as a whole.
func (c *Comparison) makeRows() {
	for i := 0; i < len(c.counters); {
		whole := c.row(i)
		c.addToTotal(whole)
		var parts []*Row
		var observed, simulated float64
		for i++; i < len(c.counters) && c.counters[i].class != wholePort; i++ {
			if part := c.row(i); !part.isIdle() {
				parts, observed, simulated = append(parts, part), observed+part.Observed.V, simulated+part.Mean
			}
		}
		if len(parts) == 0 || observed < 0.9*whole.Observed.V-whole.quiet || simulated < 0.9*whole.Mean-whole.quiet {
			c.Rows = append(c.Rows, whole)
		}
		c.Rows = append(c.Rows, parts...)
	}
	for _, total := range c.Totals {
		total.judge(c.Seeds)
	}
	slices.SortStableFunc(c.Totals, func(a, b *Row) int {
		return cmp.Or(cmp.Compare(a.on, b.on), slices.Index(quantities, a.Quantity)-slices.Index(quantities, b.Quantity))
	})
	c.allowForHashing()
}

// addToTotal sums over the ports that show a counter. Totals of unknown age are not added to rates.
func (c *Comparison) addToTotal(r *Row) {
	if !r.Observed.Known || r.Interval == 0 && c.Interval > 0 {
		return
	}
	i := slices.IndexFunc(c.Totals, func(t *Row) bool { return t.Quantity == r.Quantity && t.on == r.on })
	if i < 0 {
		i = len(c.Totals)
		c.Totals = append(c.Totals, &Row{Quantity: r.Quantity, class: wholePort, isTotal: true, Basis: r.Basis, Interval: c.Interval, on: r.on, samples: make([]float64, len(r.samples))})
	}
	total, stretch := c.Totals[i], c.stretch(r.Counter)
	total.Observed.Known, total.Observed.V = true, total.Observed.V+r.Observed.V/stretch
	total.grain, total.quiet = max(total.grain, r.grain), max(total.quiet, r.quiet)
	for n, v := range r.samples {
		total.samples[n] += v / stretch
	}
}

// allowForHashing spares a link between switches that differs only as such links do among themselves.
// The real hash is unknown, and a few seeds do not try every path.
func (c *Comparison) allowForHashing() {
	f := c.scenario.Fabric
	if !HasManyPaths(f.Graph) {
		return
	}
	between := slices.DeleteFunc(slices.Clone(c.Rows), func(r *Row) bool { return r.on == nics || sideOf(f, r.Port.Peer()) == nics })
	least, most := map[*Quantity]float64{}, map[*Quantity]float64{}
	for _, r := range between {
		if _, met := least[r.Quantity]; !met || r.Min < least[r.Quantity] {
			least[r.Quantity] = r.Min
		}
		most[r.Quantity] = max(most[r.Quantity], r.Max)
	}
	for _, r := range between {
		if r.Status == Differs && r.isNear(least[r.Quantity], most[r.Quantity], c.Seeds) {
			r.Status = Hashed
		}
	}
}

// HasManyPaths reports whether ECMP has anything to choose. A tree has fewer links than nodes.
func HasManyPaths(g *topology.Graph) bool { return len(g.Links) >= len(g.Nodes) }
