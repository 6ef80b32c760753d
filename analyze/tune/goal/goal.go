// Package goal says what makes one setting better than another. Start at Goal. sample.go takes what
// it needs from a run, yardstick.go holds the limits on speed, and score.go ranks.
package goal

import (
	"errors"
	"fmt"
	"strings"

	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios/expect"
	"github.com/rocelab/rocelab/sim/result"
)

// The usual limits on how much slower than today a setting may be.
const (
	UsualMean unit.Factor = 0.10
	UsualTail unit.Factor = 0.15
)

// A Spec is a goal as the user states it.
type Spec struct {
	Minimize, Maximize string   // at most one, in the expectation language; neither means the fewest pauses
	Require            []string // claims that must hold in every run
	// Mean limits the mean completion time, or the goodput of endless flows. Tail limits the 99th
	// percentile, or their queueing delay.
	Mean, Tail unit.Factor
	NoLimits   bool // drop those two, and allow drops
}

// Usual returns the default goal.
func Usual() Spec { return Spec{Mean: UsualMean, Tail: UsualTail} }

// A Goal is a checked Spec. It is safe for concurrent use.
type Goal struct {
	Spec
	objective *expect.Measure // nil for pauses
	claims    []claim
}

type claim struct {
	*expect.Expectation
	gap func(*result.Run) float64
}

// New checks a spec.
func New(spec Spec) (*Goal, error) {
	g, problems := &Goal{Spec: spec}, []error{}
	var err error
	switch {
	case spec.Minimize != "" && spec.Maximize != "":
		err = source.Problemf(source.Position{}, "--minimize and --maximize are both given: keep one, and state the other with --require")
	case spec.Minimize != "":
		g.objective, err = expect.CompileMeasure(spec.Minimize, source.Position{File: "--minimize"})
	case spec.Maximize != "":
		g.objective, err = expect.CompileMeasure(spec.Maximize, source.Position{File: "--maximize"})
	}
	problems = append(problems, err)
	for _, text := range spec.Require {
		e, err := expect.Compile(text, source.Position{File: "--require"})
		if problems = append(problems, err); err == nil {
			g.claims = append(g.claims, claim{e, e.Gap()})
		}
	}
	return g, errors.Join(problems...)
}

// Windows returns the spans of time that a run must sum up for the goal.
func (g *Goal) Windows() (spans []result.Span) {
	if g.objective != nil {
		spans = append(spans, g.objective.Windows...)
	}
	for _, c := range g.claims {
		spans = append(spans, c.Windows...)
	}
	return spans
}

// CountsPauses reports whether the objective is the usual one.
func (g *Goal) CountsPauses() bool { return g.objective == nil }

// Describe puts the goal in words, with the limits that apply to workloads that run as today's do.
func (g *Goal) Describe(today Record) string {
	parts := []string{"the fewest pauses"}
	if g.Minimize != "" {
		parts[0] = "the lowest " + g.objective.Text
	} else if g.Maximize != "" {
		parts[0] = "the highest " + g.objective.Text
	}
	if !g.NoLimits {
		parts = append(parts, "no drops")
		for _, y := range g.Speeds(today...) {
			parts = append(parts, fmt.Sprintf("%s within %s of today's", y.Name, unit.Fraction(y.Limit.V)))
		}
	}
	for _, c := range g.claims {
		parts = append(parts, c.Text)
	}
	return strings.Join(parts, "; ")
}
