// Package search finds good settings in few runs, by Bayesian optimisation. Start at Search: Explore
// spreads tries over the space, Refine tries where the surfaces fitted to them (forecast.go) promise
// most, and Conclude reads the best settings off them (ladder.go).
//
// A single run is too noisy to rank settings by: the best of many is mostly lucky, and breaks its
// limits on other seeds. The surfaces average that luck away.
package search

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/samplemv"

	"github.com/rocelab/rocelab/analyze/tune/goal"
	"github.com/rocelab/rocelab/analyze/tune/knob"
	"github.com/rocelab/rocelab/analyze/tune/surface"
	"github.com/rocelab/rocelab/analyze/tune/trial"
)

// A Search tries settings against today's. Its steps each take the most tries that they may make; a
// try is one run of each workload.
type Search struct {
	Bench *trial.Bench
	Space *knob.Space
	Seeds int // how many it uses, from the scenario's own on. Each costs a try of today's settings
	// ConfirmingSeeds is how many fresh seeds the finalists will have to keep their limits on.
	ConfirmingSeeds int
	Source          rand.Source

	// Shown holds each setting that ran on the scenario's own seed, once.
	Shown []*Candidate

	today    goal.Record // on each seed
	cutoff   *trial.Cutoff
	readings []reading
	// models are of the objective, the cost, each limit and each claim.
	models []*surface.Model
}

// A reading is one try.
type reading struct {
	point knob.Point
	seed  int
	goal.Gauge
}

func (s *Search) todayOn(seed int) (record goal.Record) {
	for _, samples := range s.today {
		record = append(record, samples[seed:seed+1])
	}
	return record
}

// try runs each point on one seed, and returns the candidates of those whose seed is the scenario's own.
func (s *Search) try(ctx context.Context, points []knob.Point, seedOf func(i int) int, cutoff *trial.Cutoff) ([]*Candidate, error) {
	plan := trial.Plan{Cutoff: cutoff, Doing: "searching"}
	for i, p := range points {
		plan.Settings, plan.SeedOfEach = append(plan.Settings, s.Space.At(p)), append(plan.SeedOfEach, uint64(seedOf(i)))
	}
	records, err := s.Bench.Try(ctx, plan)
	var candidates []*Candidate
	for i, record := range records {
		g, today := s.Bench.Goal, s.todayOn(seedOf(i))
		s.readings = append(s.readings, reading{points[i], seedOf(i), g.Gauge(record, today, s.today)})
		if seedOf(i) == 0 {
			c := &Candidate{plan.Settings[i], record, g.Score(record, today)}
			s.Shown = append(slices.DeleteFunc(s.Shown, func(old *Candidate) bool { return old.Key() == c.Key() }), c)
			candidates = append(candidates, c)
		}
	}
	return candidates, err
}

func ownSeed(int) int { return 0 }

// spread returns a Halton sequence, which leaves no large gaps. Today's other knobs are usually
// sensible, so half of its points move only the ramp.
func (s *Search) spread(n int) (points []knob.Point) {
	today, ramp := s.Space.Today(), s.Space.RampKnobs()
	all := mat.NewDense(n, len(today), nil)
	samplemv.Halton{Kind: samplemv.Owen, Q: distmv.NewUnitUniform(len(today), nil), Src: s.Source}.Sample(all)
	for i := range n {
		p := all.RawRowView(i)
		if points = append(points, p); ramp > 0 && i < n/2 {
			copy(p[ramp:], today[ramp:])
		}
	}
	return points
}

// Explore tries today's point, the published thresholds and a spread of others, all on one seed.
func (s *Search) Explore(ctx context.Context, tries int) error {
	records, err := s.Bench.Try(ctx, trial.Plan{Settings: []knob.Setting{{}}, Seeds: trial.Seeds(0, s.Seeds), Doing: "running today's settings"})
	if err != nil {
		return err
	}
	s.today, s.cutoff = records[0], trial.NewCutoff(s.Bench.Goal, records[0])
	points := []knob.Point{s.Space.Today()}
	if s.Space.RampKnobs() > 0 {
		for _, published := range knob.Published() {
			points = append(points, s.Space.Near(published))
		}
	}
	points = append(points, s.spread(tries)...)
	_, err = s.try(ctx, points[:tries], ownSeed, s.cutoff)
	return err
}

// Refine makes rounds of tries. The seeds take turns, so that no one seed's luck shapes the surfaces.
func (s *Search) Refine(ctx context.Context, tries int) error {
	// A round's size does not follow the number of cores, so that every machine tries the same points.
	const leastInRound, mostRounds = 8, 30
	if !slices.ContainsFunc(s.Shown, func(c *Candidate) bool { return !c.ranAs(s.todayOn(0)) }) {
		return nil // the knobs change nothing
	}
	for made := 0; made < tries; {
		points := promising(s.forecast(), min(max(leastInRound, tries/mostRounds), tries-made))
		if _, err := s.try(ctx, points, func(i int) int { return 1 + (made+i)%(s.Seeds-1) }, s.cutoff); err != nil {
			return err
		}
		made += len(points)
	}
	return nil
}

// promising picks points by expected improvement times the chance of keeping the limits (Gardner et
// al., ICML 2014). Each pick makes its neighbours less attractive (González et al., AISTATS 2016).
// The picks take turns to serve each caution, and the first test the leaders themselves.
func promising(f *forecast, n int) (points []knob.Point) {
	const reach = 0.06
	var picks []*option
	for pick := range n {
		caution := cautions()[pick%Finalists]
		worth, best := make([]float64, len(f.options)), f.best(caution)
		if best != nil && pick < Finalists-1 {
			picks = append(picks, best)
			continue
		}
		for i, o := range f.options {
			// Squared, as a gain far past a limit would otherwise draw every try to the wrong side of it.
			if worth[i] = math.Pow(f.chance(o, caution), 2); best != nil {
				worth[i] *= f.improvement(o, best)
			}
			for _, picked := range picks {
				d := floats.Distance(o.effect, picked.effect, 2) / reach
				worth[i] *= -math.Expm1(-d * d / 2)
			}
		}
		picks = append(picks, f.options[floats.MaxIdx(worth)])
	}
	for _, o := range picks {
		points = append(points, o.point)
	}
	return points
}

// Finalists is the most that Conclude returns.
const Finalists = 3

// Conclude returns the settings that should beat today's, from the boldest to the one with most room
// under its limits. It spends its other tries along the Pareto front. Where the surfaces promise too few,
// as they do with few tries or a narrow ridge, the best single run takes the last place.
func (s *Search) Conclude(ctx context.Context, tries int) (finalists []*Candidate, err error) {
	f := s.forecast()
	var points []knob.Point
	for _, o := range f.ladder() {
		points = append(points, o.point)
	}
	candidates, err := s.try(ctx, append(slices.Clip(points), f.front(tries-len(points))...), ownSeed, nil)
	if err != nil {
		return nil, err
	}
	for _, c := range slices.Concat(candidates[:len(points)], s.bestShown()) {
		if len(finalists) < Finalists && !slices.ContainsFunc(finalists, func(f *Candidate) bool { return f.Key() == c.Key() }) {
			finalists = append(finalists, c)
		}
	}
	return finalists, nil
}

// bestShown returns the best candidate on the scenario's own seed, if it beats today's settings there.
func (s *Search) bestShown() []*Candidate {
	now := s.Bench.Goal.Score(s.todayOn(0), s.todayOn(0))
	gaining := slices.DeleteFunc(slices.Clone(s.Shown), func(c *Candidate) bool { return c.Stopped() || !c.Score.Gains(now) })
	slices.SortStableFunc(gaining, func(a, b *Candidate) int { return a.Score.Compare(b.Score) })
	return gaining[:min(len(gaining), 1)]
}

// A Candidate is a setting and how it did on the scenario's own seed.
type Candidate struct {
	knob.Setting
	Record goal.Record
	Score  goal.Score
}

// Stopped reports whether one of its runs was cut short.
func (c *Candidate) Stopped() bool {
	return slices.ContainsFunc(c.Record, func(s goal.Samples) bool { return s[0].Stopped })
}

func (c *Candidate) ranAs(other goal.Record) bool {
	return slices.EqualFunc(c.Record, other, func(x, y goal.Samples) bool { return x[0].Totals == y[0].Totals })
}

// Front returns the items that no other beats on both of two measures, from the best objective to the
// best cost. Of equals it keeps the first.
func Front[T any](items []T, measures func(T) (objective, cost float64)) (front []T) {
	least := math.Inf(1)
	for _, item := range slices.SortedStableFunc(slices.Values(items), func(a, b T) int {
		objectiveA, costA := measures(a)
		objectiveB, costB := measures(b)
		return cmp.Or(cmp.Compare(objectiveA, objectiveB), cmp.Compare(costA, costB))
	}) {
		if _, cost := measures(item); cost < least {
			front, least = append(front, item), cost
		}
	}
	return front
}
