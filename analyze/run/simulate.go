package run

import (
	"context"
	"errors"
	"slices"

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
	samples  []sample    // one for each seed that was started
	gated    []judgement // by --strict and --baseline
	partial  bool        // it was interrupted
}

// A sample is what is kept of every seed's run.
type sample struct {
	Seed      uint64           `json:"seed"`
	EndReason result.EndReason `json:"end_reason"`
	Totals    result.Totals    `json:"totals"`
	outcomes  []expect.Outcome
}

// simulateAll runs every seed of every scenario side by side. It gives each scenario a study, even
// after ctx ends, so that none goes missing unremarked.
func simulateAll(ctx context.Context, loaded []*scenarios.Scenario, request Request, g gate, taps []tap.Tap, progress *output.Progress) ([]*study, error) {
	studies, seeds := make([]*study, len(loaded)), request.Replicates
	for i, scenario := range loaded {
		studies[i] = &study{scenario: scenario, taps: taps}
	}
	pool := batch.Pool{Workers: request.Threads, Meter: batch.NewMeter(progress, len(loaded)*seeds)}
	samples, err := batch.Map(ctx, pool, len(loaded)*seeds, func(job *batch.Job) (sample, error) {
		s, replicate := studies[job.Index/seeds], job.Index%seeds
		options := job.Options(s.scenario.Name)
		if replicate == 0 {
			options.Series, options.Taps = request.Series || request.WantsReport(), s.taps
			options.Readout = request.Capture.Dir != ""
		}
		return s.replicate(ctx, replicate, options)
	})
	if err != nil && !errors.Is(err, ctx.Err()) {
		return nil, err
	}
	for _, s := range studies {
		started := min(seeds, len(samples))
		if s.samples, samples = samples[:started], samples[started:]; started == 0 {
			interrupted, err := s.replicate(ctx, 0, sim.Options{Threads: 1})
			if err != nil {
				return nil, err
			}
			s.samples = []sample{interrupted}
		}
		s.partial = len(s.samples) < seeds || slices.ContainsFunc(s.samples, func(r sample) bool { return r.EndReason == result.Interrupted })
		if !s.partial {
			s.gated = g.judge(s)
		}
	}
	return studies, nil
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
