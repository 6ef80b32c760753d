package fit

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/rocelab/rocelab/analyze/batch"
	"github.com/rocelab/rocelab/analyze/compare"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/sim"
	"github.com/rocelab/rocelab/sim/result"
)

// A bench runs candidates, and keeps what each gave.
type bench struct {
	*space
	*yardstick
	threads      int
	budget, runs int
	meter        *batch.Meter // which counts runs

	tried      []point // in a fixed order
	outcomes   map[point]outcome
	calibrated []point // where the noise was learnt
}

func (b *bench) run(ctx context.Context, p point, seed uint64) (outcome, error) {
	set, counted := b.overrides(p)
	s, err := b.base.Vary(scenarios.Variation{Set: set})
	if _, isImpossible := errors.AsType[*source.Problem](err); isImpossible {
		return outcome{}, nil
	} else if err != nil {
		return outcome{}, err
	}
	defer b.meter.Count("fitting")
	e := s.Experiment
	e.Seed += seed
	samples, _, err := compare.Measure(ctx, &e, sim.Options{Threads: 1}, b.counters, []result.Span{counted})
	if err != nil {
		return outcome{}, err
	}
	return b.outcomeOf(samples[0], float64(b.Interval.V)/float64(samples[0].Length)), nil
}

// A probe is one job's use of the bench. It sees only what earlier rounds and it itself have run, so
// the search takes the same course on any number of threads.
type probe struct {
	*bench
	ctx  context.Context
	left int
	own  map[point]outcome
	err  error
}

// at returns a point's misfit, which is infinite off the ladders and once the job's runs are spent.
func (j *probe) at(p point) float64 {
	p = j.normal(p)
	o, isKnown := j.outcomes[p]
	if !isKnown {
		o, isKnown = j.own[p]
	}
	if size := int(p[sizeLadder]); !isKnown && size >= 0 && size < len(j.sizes) && j.left > 0 && j.err == nil {
		o, j.err = j.run(j.ctx, p, 0)
		j.own[p], j.left = o, j.left-1
	}
	return j.misfit(o)
}

func (s *space) isEndless(p point) bool { return int(p[sizeLadder]) == len(s.sizes)-1 }

// normal gives endless flows the whole fan-in, as they cannot take turns.
func (s *space) normal(p point) point {
	if s.isEndless(p) {
		p[fanInLadder] = int16(len(s.fanIns) - 1)
	}
	if int(p[groupLadder]) >= len(s.groupings[p[fanInLadder]]) {
		p[groupLadder] = 0
	}
	return p
}

// round does as many of the jobs as the budget allows, each with so many runs at most. It returns how many.
func (b *bench) round(ctx context.Context, runsEach int, jobs []func(*probe)) (int, error) {
	jobs = jobs[:min(len(jobs), (b.budget-b.runs)/runsEach)]
	if len(jobs) == 0 {
		return 0, nil
	}
	found, err := batch.Map(ctx, batch.Pool{Workers: b.threads}, len(jobs), func(job *batch.Job) (map[point]outcome, error) {
		j := &probe{bench: b, ctx: ctx, left: runsEach, own: map[point]outcome{}}
		jobs[job.Index](j)
		return j.own, j.err
	})
	for _, own := range found {
		b.runs += len(own)
		for _, p := range slices.SortedFunc(maps.Keys(own), func(a, b point) int { return slices.Compare(a[:], b[:]) }) {
			if _, isKnown := b.outcomes[p]; !isKnown {
				b.outcomes[p], b.tried = own[p], append(b.tried, p)
			}
		}
	}
	return len(jobs), err
}
