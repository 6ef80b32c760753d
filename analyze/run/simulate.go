package run

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/tap"
	"github.com/rocelab/rocelab/fabric/unit"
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
	meter := &meter{progress: progress, runs: len(loaded) * request.Replicates}
	for i, scenario := range loaded {
		studies[i] = &study{scenario: scenario, taps: taps}
		if err := studies[i].simulate(ctx, request, meter); err != nil {
			return nil, err
		}
	}
	return studies, nil
}

func (s *study) simulate(ctx context.Context, request Request, meter *meter) error {
	threads := request.Threads
	if request.Replicates > 1 {
		threads = 1 // whole runs side by side beat threads within one
	}
	samples, failures := make([]sample, request.Replicates), make([]error, request.Replicates)
	var group errgroup.Group
	group.SetLimit(cmp.Or(request.Threads, runtime.GOMAXPROCS(0)))
	for i := range samples {
		if i > 0 && ctx.Err() != nil {
			samples, s.partial = samples[:i:i], true
			break
		}
		sample := &samples[i]
		group.Go(func() error {
			options := sim.Options{Threads: threads, Series: i == 0 && (request.Series || request.Report != "")}
			if i == 0 {
				options.Taps = s.taps
			}
			options.Progress = meter.track(s.scenario.Name)
			failures[i] = s.replicate(ctx, i, options, sample)
			return nil
		})
	}
	_ = group.Wait() // failures are kept by seed, so that the one reported does not depend on timing
	s.samples = samples
	for _, sample := range samples {
		s.partial = s.partial || sample.EndReason == result.Interrupted
	}
	return cmp.Or(failures...)
}

func (s *study) replicate(ctx context.Context, i int, options sim.Options, into *sample) (err error) {
	scenario := s.scenario
	if i > 0 {
		// The seed also draws the traffic, so the scenario is built again.
		if scenario, err = reseed(scenario, scenario.Seed+uint64(i)); err != nil {
			return err
		}
	}
	run, err := sim.Run(ctx, &scenario.Experiment, options)
	if err != nil {
		return err
	}
	if run.EndReason != result.Interrupted {
		options.Progress(run.Totals.End, 1)
	}
	if i == 0 {
		s.first = run
	}
	*into = sample{Seed: scenario.Seed, EndReason: run.EndReason, Totals: run.Totals}
	for _, expectation := range s.scenario.Expect {
		into.outcomes = append(into.outcomes, expectation.Check(run))
	}
	return nil
}

func reseed(scenario *scenarios.Scenario, seed uint64) (*scenarios.Scenario, error) {
	override, err := scenarios.ParseOverride(fmt.Sprint("seed=", seed))
	if err != nil {
		return nil, err
	}
	return scenario.Vary(scenarios.Variation{Set: []scenarios.Override{override}})
}

// A meter adds up the progress of runs that may go side by side.
type meter struct {
	progress *output.Progress
	runs     int
	mu       sync.Mutex
	done     unit.Fraction
}

func (m *meter) track(name string) func(unit.Time, unit.Fraction) {
	var counted unit.Fraction
	return func(now unit.Time, done unit.Fraction) {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.done, counted = m.done+(done-counted)/unit.Fraction(m.runs), done
		m.progress.Update(min(m.done, 1), fmt.Sprintf("%s at %s", name, now.Short()))
	}
}
