// Package search finds good settings in few runs. Start at Search: Explore spreads tries over the
// space, Refine follows the best of them (evolve.go), and Race gives the leaders more seeds (race.go).
package search

import (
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
	"github.com/rocelab/rocelab/analyze/tune/trial"
	"github.com/rocelab/rocelab/fabric/counter"
)

// A Candidate is a setting and how it did on the scenario's own seed.
type Candidate struct {
	knob.Setting
	Record goal.Record
	Score  goal.Score

	point knob.Point
}

// Stopped reports whether one of its runs was cut short.
func (c *Candidate) Stopped() bool {
	return slices.ContainsFunc(c.Record, func(s goal.Samples) bool { return s[0].Stopped })
}

// compare puts the better first. What a stopped run shows is too good, so it never wins a tie.
func compare(a, b *Candidate) int {
	if a.Stopped() != b.Stopped() && a.Score.Excess == b.Score.Excess {
		if a.Stopped() {
			return 1
		}
		return -1
	}
	return a.Score.Compare(b.Score)
}

// A Search tries settings against today's. Its steps each take the most tries that they may make; a
// try is one run of each workload.
type Search struct {
	Bench  *trial.Bench
	Space  *knob.Space
	Today  *Candidate
	Source rand.Source

	// Tried holds each setting once, best first.
	Tried []*Candidate
}

func (s *Search) tries() int { return s.Bench.Runs / len(s.Bench.Workloads) }

// try runs the settings at some points, and returns a candidate for each.
func (s *Search) try(ctx context.Context, points []knob.Point, cutoff *trial.Cutoff) ([]*Candidate, error) {
	plan := trial.Plan{Seeds: trial.Seeds(0, 1), Cutoff: cutoff, Doing: "searching"}
	for _, p := range points {
		plan.Settings = append(plan.Settings, s.Space.At(p))
	}
	records, err := s.Bench.Try(ctx, plan)
	candidates := make([]*Candidate, len(records))
	for i, record := range records {
		c := &Candidate{plan.Settings[i], record, s.Bench.Goal.Score(record, s.Today.Record), clamp(points[i])}
		if candidates[i] = c; !slices.ContainsFunc(s.Tried, func(old *Candidate) bool { return old.Key() == c.Key() }) {
			s.Tried = append(s.Tried, c)
		}
	}
	slices.SortStableFunc(s.Tried, compare)
	return candidates, err
}

func clamp(p knob.Point) knob.Point {
	inside := make(knob.Point, len(p))
	for i, x := range p {
		inside[i] = min(max(x, 0), 1)
	}
	return inside
}

// Explore tries the published thresholds, and then a Halton sequence, which leaves no large gaps.
// Today's other knobs are usually sensible, so half of its points move only the ramp.
func (s *Search) Explore(ctx context.Context, tries int) error {
	today, ramp := s.Space.Today(), s.Space.RampKnobs()
	var points []knob.Point
	for _, published := range knob.Published() {
		points = append(points, s.Space.Near(published))
	}
	spread := mat.NewDense(tries, len(today), nil)
	samplemv.Halton{Kind: samplemv.Owen, Q: distmv.NewUnitUniform(len(today), nil), Src: s.Source}.Sample(spread)
	for i := range tries {
		p := spread.RawRowView(i)
		if ramp > 0 && i < tries/2 {
			copy(p[ramp:], today[ramp:])
		}
		points = append(points, p)
	}
	_, err := s.try(ctx, points[:tries], &trial.Cutoff{Today: s.Today.Record})
	return err
}

// Refine starts short runs of CMA-ES from the best so far, each with smaller steps. The second starts
// from the best that lies well away, as the landscape has plateaus and several valleys.
func (s *Search) Refine(ctx context.Context, tries int) error {
	const apart = 0.3
	steps := []float64{0.15, 0.12, 0.08, 0.04}
	if !slices.ContainsFunc(s.Tried, func(c *Candidate) bool { return !alike(c, s.Tried[0]) }) {
		return nil // the knobs change nothing
	}
	end := s.tries() + tries
	for leg, idle := 0, 0; s.tries() < end && idle < len(steps); leg++ {
		from, before := s.Tried[0].point, s.tries()
		if leg%len(steps) == 1 {
			from = s.Tried[max(slices.IndexFunc(s.Tried, func(c *Candidate) bool { return floats.Distance(c.point, from, 2) > apart }), 0)].point
		}
		if err := s.follow(ctx, from, steps[leg%len(steps)], min(end, before+max(tries/len(steps), population))); err != nil {
			return err
		}
		if idle++; s.tries() > before {
			idle = 0
		}
	}
	return nil
}

func alike(a, b *Candidate) bool {
	return slices.EqualFunc(a.Record, b.Record, func(x, y goal.Samples) bool { return x[0].Totals == y[0].Totals })
}

// follow evolves points until so many tries have been made, or they bring no new setting.
func (s *Search) follow(ctx context.Context, from knob.Point, step float64, end int) (err error) {
	evolve(from, step, s.Source, func(points []knob.Point) (ranks []float64) {
		before := s.tries()
		var candidates []*Candidate
		candidates, err = s.try(ctx, points[:min(len(points), end-before)], s.cutoff())
		if err != nil || len(candidates) < len(points) || s.tries() >= end || s.tries() == before {
			return nil
		}
		return rank(candidates, points)
	})
	return err
}

// cutoff also stops runs that pause far more than the best so far does.
func (s *Search) cutoff() *trial.Cutoff {
	const times, plus = 3, 50
	cutoff := &trial.Cutoff{Today: s.Today.Record}
	if best := s.Tried[0]; s.Bench.Goal.CountsPauses() && best.Score.Excess == 0 && !best.Stopped() {
		cutoff.Pauses = counter.Of(times*int64(best.Score.Objective) + plus)
	}
	return cutoff
}

// rank gives each candidate the number that beat it. The goal is an order and no sum, and an order is
// all that CMA-ES uses. Of equal settings, the point that is nearer the cube goes first.
func rank(candidates []*Candidate, points []knob.Point) []float64 {
	ranks := make([]float64, len(candidates))
	for i, c := range candidates {
		ranks[i] = math.Tanh(floats.Distance(c.point, points[i], 2))
		for _, other := range candidates {
			if compare(other, c) < 0 {
				ranks[i]++
			}
		}
	}
	return ranks
}
