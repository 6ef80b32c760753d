package run

import (
	"context"
	"errors"

	"github.com/rocelab/rocelab/analyze/batch"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/tap"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/scenarios/expect"
	"github.com/rocelab/rocelab/sim"
	"github.com/rocelab/rocelab/sim/result"
)

// A study is one scenario's runs. Only the first seed's is kept whole.
type study struct {
	scenario *scenarios.Scenario
	taps     []tap.Tap // on the first seed's run
	first    *result.Run
	samples  []sample // one for each seed that was started
	partial  bool     // it was interrupted
}

// A sample is what is kept of every seed's run.
type sample struct {
	Seed      uint64           `json:"seed"`
	EndReason result.EndReason `json:"end_reason"`
	Totals    result.Totals    `json:"totals"`
	outcomes  []expect.Outcome
}

// simulateAll gives every scenario a study, even after ctx ends, so that none goes missing unremarked.
func simulateAll(ctx context.Context, loaded []*scenarios.Scenario, request Request, taps []tap.Tap, progress *output.Progress) ([]*study, error) {
	studies := make([]*study, len(loaded))
	pool := batch.Pool{Workers: request.Threads, Meter: batch.NewMeter(progress, len(loaded)*request.Replicates)}
	for i, scenario := range loaded {
		studies[i] = &study{scenario: scenario, taps: taps}
		if err := studies[i].simulate(ctx, request, pool); err != nil {
			return nil, err
		}
	}
	return studies, nil
}

func (s *study) simulate(ctx context.Context, request Request, pool batch.Pool) (err error) {
	s.samples, err = batch.Map(ctx, pool, request.Replicates, func(job *batch.Job) (sample, error) {
		options := job.Options(s.scenario.Name)
		if job.Index == 0 {
			options.Series, options.Taps = request.Series || request.Report != "", s.taps
		}
		return s.replicate(ctx, job.Index, options)
	})
	s.partial = len(s.samples) < request.Replicates
	for _, sample := range s.samples {
		s.partial = s.partial || sample.EndReason == result.Interrupted
	}
	if errors.Is(err, ctx.Err()) {
		return nil
	}
	return err
}

func (s *study) replicate(ctx context.Context, i int, options sim.Options) (sample, error) {
	scenario, err := batch.Reseed(s.scenario, s.scenario.Seed+uint64(i))
	if err != nil {
		return sample{}, err
	}
	run, err := sim.Run(ctx, &scenario.Experiment, options)
	if err != nil {
		return sample{}, err
	}
	if i == 0 {
		s.first = run
	}
	kept := sample{Seed: scenario.Seed, EndReason: run.EndReason, Totals: run.Totals}
	for _, expectation := range s.scenario.Expect {
		kept.outcomes = append(kept.outcomes, expectation.Check(run))
	}
	return kept, nil
}
