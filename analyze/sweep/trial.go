package sweep

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"

	"github.com/rocelab/rocelab/analyze/batch"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/scenarios"
)

// mostMistakes is how many points must show a mistake before the rest are taken to have it too. One is
// not enough, as a switch that is unknown at one point may exist at another.
const mostMistakes = 200

// scattered returns 0, and then the other numbers below n in a fixed order that soon visits all of a grid.
func scattered(n int) []int {
	order := rand.New(rand.NewPCG(1, 1)).Perm(n)
	order[slices.Index(order, 0)], order[0] = order[0], 0
	return order
}

// mistakenThroughout is true of a large sweep with a fault that no value mends, such as a mistyped path.
func (p *plan) mistakenThroughout() bool {
	return len(p.points) > mostMistakes && !slices.ContainsFunc(scattered(len(p.points))[:mostMistakes], func(point int) bool {
		_, err := p.build(point)
		return !slices.ContainsFunc(problemsIn(err), func(problem *source.Problem) bool { return !problem.Conflict })
	})
}

// A trial is the search for a possible point that has one value.
type trial struct {
	axis, value int
	found       int   // the point, or -1
	mistake     error // what is wrong with the value itself, if no point was found
}

// tryEveryValue refuses a value that is wrong in itself, and a sweep with no possible point.
func (p *plan) tryEveryValue(ctx context.Context) error {
	if p.mistakenThroughout() {
		at, _ := p.resolve(0)
		return p.asVaried(0, at.problem)
	}
	var trials []trial
	for i, axis := range p.Axes {
		for j := range axis.Values {
			trials = append(trials, trial{axis: i, value: j})
		}
	}
	summaries := sync.Map{} // of *inputSummary, by point
	_, err := batch.Each(ctx, batch.Pool{Workers: p.Threads}, len(trials), func(job *batch.Job) error {
		t := &trials[job.Index]
		p.try(ctx, t, func(point int, s *scenarios.Scenario) {
			summaries.Store(point, &inputSummary{s.Name, s.Inputs, s.Notes, s.Assumed()})
		})
		return t.mistake
	})
	if ctx.Err() != nil {
		return errors.New("interrupted")
	} else if err != nil {
		return err
	}
	inputs, seen := sha256.New(), map[any]bool{}
	for _, t := range trials {
		if summary, ok := summaries.Load(t.found); ok {
			fmt.Fprintln(inputs, p.points[t.found].digest, p.points[t.found].seed)
			p.add(summary.(*inputSummary), seen)
		}
	}
	if p.name == "" {
		return errors.Join(source.Problemf(source.Position{}, "no point of this sweep can run; at the first:"), p.asVaried(0, p.points[0].problem))
	}
	p.sweep.Inputs = fmt.Sprintf("%x", inputs.Sum(nil))
	return nil
}

// try searches the points that have t's value, and passes on each scenario that it is the first to build.
func (p *plan) try(ctx context.Context, t *trial, built func(int, *scenarios.Scenario)) {
	axis, stride := p.Axes[t.axis], p.stride(t.axis)
	value := scenarios.Override{Path: axis.Path, Value: axis.Values[t.value]}
	t.found = -1
	mistakes := 0
	for _, n := range scattered(len(p.points) / len(axis.Values)) {
		if mistakes == mostMistakes || ctx.Err() != nil {
			return
		}
		i := (n/stride*len(axis.Values)+t.value)*stride + n%stride
		at, scenario := p.resolve(i)
		if at.problem == nil {
			if t.found, t.mistake = i, nil; scenario != nil {
				built(i, scenario)
			}
			return
		}
		if slices.ContainsFunc(problemsIn(at.problem), func(problem *source.Problem) bool {
			return !problem.Conflict && (problem.At == value.Place() || problem.At.File == filepath.Clean(value.Value))
		}) {
			if mistakes++; mistakes == 1 {
				t.mistake = p.asVaried(i, at.problem)
			}
		}
	}
}
