package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/sweep/store"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/scenarios"
)

// A plan is a sweep's runs in their one order: by point, the last axis changing fastest, and then by seed.
type plan struct {
	Request
	template *scenarios.Template
	points   []point
	sweep    store.Sweep

	// These come from a sample of the points that has every value in it.
	name    string
	inputs  []string
	notes   []source.Problem
	assumed []scenarios.Assumption
}

// A point is one combination of values. It is filled in when first needed, so that a shard builds only its own.
type point struct {
	once    sync.Once
	problem error // why it is impossible
	digest  scenarios.Digest
	seed    uint64
	// mayStall is true when the expectations speak of how the run ends.
	mayStall bool
}

func (p *plan) runs() int { return len(p.points) * p.Replicates }

// stride is how many points pass before an axis takes its next value.
func (p *plan) stride(axis int) int {
	points := 1
	for _, later := range p.Axes[axis+1:] {
		points *= len(later.Values)
	}
	return points
}

// varied returns the values of a point.
func (p *plan) varied(point int) []scenarios.Override {
	set := make([]scenarios.Override, len(p.Axes))
	for i, axis := range p.Axes {
		set[i] = scenarios.Override{Path: axis.Path, Value: axis.Values[point/p.stride(i)%len(axis.Values)]}
	}
	return set
}

// resolve fills in a point. The first caller also gets its scenario.
func (p *plan) resolve(i int) (at *point, scenario *scenarios.Scenario) {
	at = &p.points[i]
	at.once.Do(func() {
		if scenario, at.problem = p.build(i); at.problem == nil {
			at.digest, at.seed, at.mayStall = p.template.Digest(scenario), scenario.Seed, scenario.MayStall()
		}
	})
	return at, scenario
}

func (p *plan) build(point int) (*scenarios.Scenario, error) {
	return p.template.Build(slices.Concat(p.Set, p.varied(point)))
}

// newPlan finds the faults in the input without building every point.
func newPlan(ctx context.Context, request Request) (*plan, error) {
	points, err := countPoints(request)
	if err != nil {
		return nil, err
	}
	p := &plan{Request: request, points: make([]point, points)}
	if p.template, err = scenarios.Open(request.Scenario); err != nil {
		return nil, err
	}
	if err := p.tryEveryValue(ctx); err != nil {
		return nil, err
	}
	if p.sweep.Build, err = store.ThisBuild(); err != nil {
		return nil, fmt.Errorf("cannot tell which build of rocelab this is: %w", err)
	}
	for _, o := range p.Set {
		p.sweep.Options = append(p.sweep.Options, "--set", o.String())
	}
	for _, axis := range p.Axes {
		p.sweep.Options = append(p.sweep.Options, "--vary", axis.typed)
	}
	if p.Replicates > 1 {
		p.sweep.Options = append(p.sweep.Options, "--replicates", strconv.Itoa(p.Replicates))
	}
	return p, nil
}

func countPoints(request Request) (int, error) {
	if len(request.Axes) == 0 {
		return 0, source.Problemf(source.Position{}, "nothing to vary: add, for example, --vary switch.ecn.kmin=5KB,50KB,100KB")
	}
	points, factors := 1, []string{}
	for i, axis := range request.Axes {
		for _, earlier := range request.Axes[:i] {
			switch {
			case axis.holds(earlier) && earlier.holds(axis):
				return 0, source.Problemf(source.Position{}, "%s is varied twice: give all its values in one --vary", axis.Path)
			case axis.holds(earlier):
				return 0, source.Problemf(source.Position{}, "varying %s would undo %s, which is inside it: put --vary %[1]s first", axis.Path, earlier.Path)
			}
		}
		points = min(points*len(axis.Values), MostRuns+1)
		factors = append(factors, output.Plural(len(axis.Values), "value"))
	}
	if points*request.Replicates > MostRuns {
		return 0, source.Problemf(source.Position{}, "%s x %s is past the limit of %s runs: take fewer, or split the sweep",
			strings.Join(factors, " x "), output.Plural(request.Replicates, "seed"), output.Count(MostRuns))
	}
	return points, nil
}

// An inputSummary is what is kept of a scenario, which may be large.
type inputSummary struct {
	name    string
	inputs  []string
	notes   []source.Problem
	assumed []scenarios.Assumption
}

func (p *plan) add(s *inputSummary, seen map[any]bool) {
	const mostNotes = 10 // a key that overrides a config line earns one for each value
	p.name = cmp.Or(p.name, s.name)
	p.inputs, p.assumed = appendNew(p.inputs, s.inputs, seen), appendNew(p.assumed, s.assumed, seen)
	p.notes = appendNew(p.notes, s.notes, seen)
	p.notes = p.notes[:min(len(p.notes), mostNotes)]
}

func appendNew[T comparable](list, more []T, seen map[any]bool) []T {
	for _, item := range more {
		if !seen[item] {
			seen[item], list = true, append(list, item)
		}
	}
	return list
}

func problemsIn(err error) (problems []*source.Problem) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, inner := range joined.Unwrap() {
			problems = append(problems, problemsIn(inner)...)
		}
	} else if problem, ok := errors.AsType[*source.Problem](err); ok {
		problems = append(problems, problem)
	}
	return problems
}

// asVaried makes a point's problems name the flag that the user typed.
func (p *plan) asVaried(point int, err error) error {
	text := err.Error()
	for _, o := range p.varied(point) {
		flag := o.Place().File
		text = strings.ReplaceAll(text, flag, strings.Replace(flag, "--set", "--vary", 1))
	}
	return source.Problemf(source.Position{}, "%s", text)
}

// reason says why a point is impossible. The point's own values need no source.
func (p *plan) reason(point int, err error) string {
	var reasons []string
	for _, problem := range problemsIn(err) {
		reasons = append(reasons, problem.Message)
	}
	text := strings.Join(reasons, "; ")
	for _, o := range p.varied(point) {
		text = strings.ReplaceAll(text, " ("+o.Place().File+")", "")
	}
	return text
}
