package search

import (
	"cmp"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/rocelab/rocelab/analyze/tune/knob"
	"github.com/rocelab/rocelab/analyze/tune/surface"
)

// tie is the least difference that counts, in the measure of a goal.Gauge's objective.
const tie = 0.03

// A forecast is what the surfaces say of many points.
type forecast struct {
	options []*option
	// luck is what the confirming seeds will add to each limit's surface: their mean, or for a claim their worst.
	luck []surface.Guess
	// floor is where the objective stops getting better, as pauses do at zero. There the cost decides.
	floor      float64
	today      float64 // its objective
	faster     float64 // the cost of the least gain in speed that counts
	todayKeeps bool    // the limits
}

type option struct {
	point           knob.Point
	effect          []float64
	objective, cost surface.Guess
	limits          []surface.Guess
}

// forecast fits the surfaces, and asks them about points all over, and then about more near the best.
func (s *Search) forecast() *forecast {
	const allOver, nearEach = 200, 35
	f := s.fit()
	points := s.spread(allOver)
	for _, r := range s.recent() {
		points = append(points, r.point)
	}
	f.options = append(f.options, s.optionsAt(points)...)
	for _, step := range []float64{0.12, 0.04} {
		points = nil
		for _, caution := range append([]float64{0}, cautions()...) {
			leader := slices.MinFunc(f.options, func(a, b *option) int { return cmp.Compare(f.promise(a, caution), f.promise(b, caution)) })
			for range nearEach {
				points = append(points, jitter(leader.point, step, s.Source))
			}
		}
		f.options = append(f.options, s.optionsAt(points)...)
	}
	return f
}

func jitter(p knob.Point, step float64, source rand.Source) knob.Point {
	near := make(knob.Point, len(p))
	for i, x := range p {
		near[i] = min(max(distuv.Normal{Mu: x, Sigma: step, Src: source}.Rand(), 0), 1)
	}
	return near
}

// recent bounds what is fitted, whose cost grows with the cube. It keeps the first tries, for the lie of the land.
func (s *Search) recent() []reading {
	const first, last = 60, 200
	if len(s.readings) <= first+last {
		return s.readings
	}
	return slices.Concat(s.readings[:first], s.readings[len(s.readings)-last:])
}

func (s *Search) fit() *forecast {
	limits, claims := len(s.readings[0].Limits), len(s.readings[0].Claims)
	seen := make([][]surface.Observation, 2+limits+claims)
	for _, r := range s.recent() {
		effect := s.Space.Effect(r.point)
		for i, value := range slices.Concat([]float64{r.Objective, r.Cost}, r.Limits, r.Claims) {
			if !math.IsNaN(value) {
				seen[i] = append(seen[i], surface.Observation{Point: effect, Seed: r.seed, Value: value})
			}
		}
	}
	f := &forecast{floor: floorOf(seen[0]), faster: s.Bench.Goal.CostOfLeastGain(), todayKeeps: s.Bench.Goal.Score(s.today, s.today).Excess == 0}
	for len(s.models) < len(seen) {
		s.models = append(s.models, &surface.Model{})
	}
	var fits errgroup.Group
	fits.SetLimit(cmp.Or(s.Bench.Pool.Workers, runtime.GOMAXPROCS(0)))
	for i, m := range s.models {
		fits.Go(func() error { m.Fit(seen[i]); return nil })
	}
	_ = fits.Wait() // none fails
	n := float64(s.ConfirmingSeeds)
	for i, m := range s.models[2:] {
		luck := surface.Guess{Deviation: m.Noise() / math.Sqrt(n)}
		if i >= limits {
			luck.Mean = m.Noise() * distuv.UnitNormal.Quantile((n-0.375)/(n+0.25)) // the expected greatest of n (Blom, 1958)
		}
		f.luck = append(f.luck, luck)
	}
	for seed := range s.Seeds {
		f.today += s.Bench.Goal.Gauge(s.todayOn(seed), s.todayOn(seed), s.today).Objective / float64(s.Seeds)
	}
	return f
}

// floorOf takes a lowest value that keeps coming back for a floor. Without one it lies out of reach.
func floorOf(seen []surface.Observation) float64 {
	const often, outOfReach = 3, 100
	lowest, times := 0.0, 0
	for i, o := range seen {
		if i == 0 || o.Value < lowest {
			lowest, times = o.Value, 0
		}
		if o.Value == lowest {
			times++
		}
	}
	if times < often {
		return lowest - outOfReach
	}
	return lowest + tie
}

func (s *Search) optionsAt(points []knob.Point) (options []*option) {
	var effects [][]float64
	for _, p := range points {
		effects = append(effects, s.Space.Effect(p))
	}
	var guesses [][]surface.Guess
	for _, m := range s.models {
		guesses = append(guesses, m.Predict(effects))
	}
	for i, p := range points {
		o := &option{point: p, effect: effects[i], objective: guesses[0][i], cost: guesses[1][i]}
		for _, limit := range guesses[2:] {
			o.limits = append(o.limits, limit[i])
		}
		options = append(options, o)
	}
	return options
}

// below returns how far a guess is expected to fall below a level, counting zero where it does not.
func below(g surface.Guess, level float64) float64 {
	if g.Deviation == 0 {
		return max(level-g.Mean, 0)
	}
	z := (level - g.Mean) / g.Deviation
	return g.Deviation * (z*distuv.UnitNormal.CDF(z) + distuv.UnitNormal.Prob(z))
}

// value is the expected objective, held at its floor, with the cost added.
func (f *forecast) value(o *option) float64 {
	return o.objective.Mean + below(o.objective, f.floor) + o.cost.Mean
}

// cautions are the amounts of room under the limits for which the search looks for the best setting.
func cautions() []float64 { return []float64{0.4, 1.1, 2.2} }

// over returns how far an option is past its limits, if it must have so much room under each.
func (f *forecast) over(o *option, caution float64) (over float64) {
	for i, limit := range o.limits {
		over += max(limit.Mean+f.luck[i].Mean+caution*math.Hypot(limit.Deviation, f.luck[i].Deviation), 0)
	}
	return over
}

// promise is an option's value, with a steep charge for passing a limit.
func (f *forecast) promise(o *option, caution float64) float64 {
	const steep = 1000
	return f.value(o) + steep*f.over(o, caution)
}

// improvement is how far o's value is expected to fall below the best's.
func (f *forecast) improvement(o, best *option) float64 {
	return max(below(o.objective, f.value(best)-o.cost.Mean+o.cost.Deviation)-below(o.objective, f.floor), 0)
}

// chance is that of keeping every limit with room for so much of the noise.
func (f *forecast) chance(o *option, caution float64) float64 {
	chance := 1.0
	for i, limit := range o.limits {
		chance *= distuv.Normal{Mu: limit.Mean, Sigma: max(limit.Deviation, math.SmallestNonzeroFloat32)}.CDF(-f.luck[i].Mean - caution*f.luck[i].Deviation)
	}
	return chance
}

// best returns the option of the lowest value that has so much room under its limits, or nil.
func (f *forecast) best(caution float64) (best *option) {
	for _, o := range f.options {
		if f.room(o) >= caution && !f.losesToToday(o) && (best == nil || f.value(o) < f.value(best)) {
			best = o
		}
	}
	return best
}

func (f *forecast) losesToToday(o *option) bool {
	return f.todayKeeps && o.objective.Mean > max(f.today, f.floor)+tie
}

func (f *forecast) beatsToday(o *option) bool {
	return !f.todayKeeps || max(o.objective.Mean, f.floor) < f.today-tie || o.cost.Mean < f.faster
}

// front returns at most n points, spread along the Pareto front that the surfaces expect.
func (f *forecast) front(n int) (points []knob.Point) {
	front := Front(f.options, func(o *option) (float64, float64) { return max(o.objective.Mean, f.floor), o.cost.Mean })
	n = min(n, len(front))
	for i := range n {
		points = append(points, front[i*len(front)/n].point)
	}
	return points
}
