package run

import (
	"fmt"
	"io"
	"slices"

	"github.com/rocelab/rocelab/analyze/baseline"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/scenarios/expect"
)

// A gate is what CI may ask of a run beyond its scenario's expectations.
type gate struct {
	strict     bool
	baseline   baseline.Baseline
	tolerances baseline.Tolerances
}

func newGate(request Request, loaded []*scenarios.Scenario, stderr io.Writer) (g gate, err error) {
	g = gate{strict: request.Strict, tolerances: request.Tolerances}
	if request.Baseline == "" {
		if request.Tolerances.IsSet() {
			err = source.Problemf(source.Position{}, "--tolerance needs something to compare with: add --baseline OLD.json")
		}
		return g, err
	}
	if g.baseline, err = baseline.Load(request.Baseline); err != nil {
		return g, err
	}
	at, compared := source.Position{File: request.Baseline}, map[string]bool{}
	var notes []source.Problem
	for _, s := range loaded {
		switch old := g.baseline[s.Name]; {
		case old == nil:
			notes = append(notes, source.Problem{At: at, Message: fmt.Sprintf("%s is not in the baseline, so only its expectations judge it", s.Name)})
		case compared[s.Name]:
			return g, source.Problemf(at, "two of the scenarios are called %s, so the baseline fits neither: give each its own name", s.Name)
		case old.Seed != s.Seed || old.Replicates.Count != request.Replicates:
			return g, source.Problemf(at, "other seeds would differ by chance alone: run %s with --seed %d --replicates %d, or renew the baseline",
				s.Name, old.Seed, old.Replicates.Count)
		default:
			compared[s.Name] = true
		}
	}
	if len(compared) == 0 {
		return g, source.Problemf(at, "none of these scenarios is in the baseline: they are matched by name")
	}
	output.WriteNotes(stderr, notes)
	return g, nil
}

// judge returns the gate's verdicts on a study that is whole.
func (g gate) judge(s *study) (judgements []judgement) {
	add := func(outcome expect.Outcome, at source.Position) {
		judgements = append(judgements, judgement{Outcome: outcome, Seed: s.scenario.Seed, at: at, overall: true})
	}
	if g.strict {
		for _, masked := range s.scenario.Masked {
			add(expect.Outcome{Text: "strict: no key masks a config line", Measured: []expect.Term{{Name: "masked", Text: masked.At.Short() + ": " + masked.Message}}}, masked.At)
		}
		if len(s.scenario.Masked) == 0 && len(s.scenario.Configs) > 0 {
			add(expect.Outcome{Text: "strict: no key masks a config line", Passed: true, Measured: []expect.Term{{Name: "masked lines", Text: "0"}}}, source.Position{})
		}
	}
	if old := g.baseline[s.scenario.Name]; old != nil {
		now, _ := estimates(s.samples)
		for _, outcome := range old.Compare(now, g.tolerances) {
			add(outcome, source.Position{})
		}
	}
	return judgements
}

// testSuites gives each scenario a case for its run, and one for each thing that it was judged by.
func testSuites(studies []*study) (suites []output.TestSuite) {
	for _, s := range studies {
		ran := output.TestCase{Name: "the simulation runs to its end", Detail: s.ending()}
		if s.partial || s.stuckByAccident() {
			ran.Outcome = output.TestBroken
		}
		suite := output.TestSuite{Name: s.scenario.Name, Cases: []output.TestCase{ran}}
		for _, j := range s.judgements() {
			c := output.TestCase{Name: j.Text, Detail: s.measured(j), File: j.at.File, Line: j.at.Line}
			if s.partial {
				c.Outcome = output.TestSkipped
			} else if !j.Passed {
				c.Outcome = output.TestFailed
			}
			// GitLab shows only the first case of a name.
			if slices.ContainsFunc(suite.Cases, func(other output.TestCase) bool { return other.Name == c.Name }) {
				c.Name = fmt.Sprintf("%s (%d)", c.Name, len(suite.Cases))
			}
			suite.Cases = append(suite.Cases, c)
		}
		suites = append(suites, suite)
	}
	return suites
}
