package explain

import (
	"context"
	"slices"

	"github.com/rocelab/rocelab/analyze/diagnose"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/sim"
)

// An experiment is a remedy that is simulated under every hypothesis left standing, since a test is
// worth making only if they answer it differently.
type experiment struct {
	*diagnose.Remedy
	tests   []*suspect
	changed []*scenarios.Scenario // for each suspect
	after   []outcome             // the same
}

// A suspect is a hypothesis left standing, and what goes wrong under it.
type suspect struct {
	*hypothesis
	*diagnose.Diagnosis
}

// designExperiments also returns why it left out those that the switches cannot take.
func designExperiments(s *scenarios.Scenario, suspects []*suspect) (experiments []*experiment, refused []string) {
	var causes []*diagnose.Cause
	for _, each := range suspects {
		causes = append(causes, each.Leading()...)
	}
	for _, remedy := range diagnose.Remedies(s, causes) {
		if e, err := newExperiment(remedy, suspects); err != nil {
			refused = append(refused, err.Error()+".")
		} else {
			experiments = append(experiments, e)
		}
	}
	return experiments, refused
}

func newExperiment(remedy *diagnose.Remedy, suspects []*suspect) (*experiment, error) {
	e := &experiment{Remedy: remedy, after: make([]outcome, len(suspects))}
	for _, s := range suspects {
		changed, err := remedy.Apply(s.best.scenario)
		if err != nil {
			return nil, err
		}
		if e.changed = append(e.changed, changed); slices.ContainsFunc(s.Causes, e.isFor) {
			e.tests = append(e.tests, s)
		}
	}
	return e, nil
}

func (e *experiment) isFor(c *diagnose.Cause) bool { return slices.Contains(e.For, c) }

func (b *bench) runExperiments(ctx context.Context, experiments []*experiment, suspects int) error {
	return b.each(ctx, "simulating tests", len(experiments)*suspects, func(job int, options sim.Options) (err error) {
		e, i := experiments[job/suspects], job%suspects
		e.after[i], err = b.simulate(ctx, e.changed[i], scenarios.Variation{}, options)
		return err
	})
}
