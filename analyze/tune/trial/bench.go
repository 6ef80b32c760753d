// Package trial runs settings on workloads, and counts the runs. Start at Bench. cutoff.go stops
// hopeless runs, and stress.go makes the workloads that differ from what was assumed.
package trial

import (
	"context"
	"slices"
	"strconv"

	"github.com/rocelab/rocelab/analyze/batch"
	"github.com/rocelab/rocelab/analyze/tune/goal"
	"github.com/rocelab/rocelab/analyze/tune/knob"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/sim"
)

// A Workload is a scenario with one choice of traffic.
type Workload struct {
	Name string
	*scenarios.Scenario
}

// A Bench gives every setting the same seeds (common random numbers), so that differences come from
// the settings. It makes no run twice.
type Bench struct {
	Workloads []Workload
	Goal      *goal.Goal
	Pool      batch.Pool
	// Runs counts those that were started, and Stopped those of them that were cut short.
	Runs, Stopped int

	made map[runKey]*goal.Sample
}

// A Plan is some runs to make: each setting on each seed and workload.
type Plan struct {
	Settings []knob.Setting
	Seeds    []uint64 // added to each scenario's own
	// SeedOfEach, in place of Seeds, gives each setting one seed of its own.
	SeedOfEach []uint64
	Cutoff     *Cutoff // nil lets every run finish
	Stress     *Stress // nil for the workloads as they are
	Doing      string  // for the progress bar
}

func (p Plan) seeds(setting int) []uint64 {
	if p.SeedOfEach != nil {
		return p.SeedOfEach[setting : setting+1]
	}
	return p.Seeds
}

// Seeds returns n seeds in a row.
func Seeds(first uint64, n int) []uint64 {
	seeds := make([]uint64, n)
	for i := range seeds {
		seeds[i] = first + uint64(i)
	}
	return seeds
}

type runKey struct {
	setting  string
	stress   *Stress
	workload int
	seed     uint64
}

// Try returns a record for each setting of the plan.
func (b *Bench) Try(ctx context.Context, plan Plan) ([]goal.Record, error) {
	var keys []runKey
	var settings []knob.Setting
	for i, setting := range plan.Settings {
		for w := range b.Workloads {
			for _, seed := range plan.seeds(i) {
				key := runKey{setting.Key(), plan.Stress, w, seed}
				if old := b.made[key]; (old == nil || old.Stopped && plan.Cutoff == nil) && !slices.Contains(keys, key) {
					keys, settings = append(keys, key), append(settings, setting)
				}
			}
		}
	}
	samples, err := batch.Map(ctx, b.Pool, len(keys), func(job *batch.Job) (*goal.Sample, error) {
		return b.run(ctx, keys[job.Index], settings[job.Index], plan.Cutoff, job.Options(plan.Doing))
	})
	if err != nil {
		return nil, err
	}
	b.keep(keys, samples)
	records := make([]goal.Record, len(plan.Settings))
	for i, setting := range plan.Settings {
		records[i] = make(goal.Record, len(b.Workloads))
		for w := range b.Workloads {
			for _, seed := range plan.seeds(i) {
				records[i][w] = append(records[i][w], b.made[runKey{setting.Key(), plan.Stress, w, seed}])
			}
		}
	}
	return records, nil
}

func (b *Bench) keep(keys []runKey, samples []*goal.Sample) {
	if b.made == nil {
		b.made = map[runKey]*goal.Sample{}
	}
	for i, sample := range samples {
		b.made[keys[i]] = sample
		if b.Runs++; sample.Stopped {
			b.Stopped++
		}
	}
}

func (b *Bench) run(ctx context.Context, key runKey, setting knob.Setting, cutoff *Cutoff, options sim.Options) (*goal.Sample, error) {
	base := b.Workloads[key.workload].Scenario
	setting.Set = append(slices.Clip(setting.Set), scenarios.Override{Path: "seed", Value: strconv.FormatUint(base.Seed+key.seed, 10)})
	experiment, err := key.stress.apply(base, setting)
	if err != nil {
		return nil, err
	}
	experiment.Windows = b.Goal.Windows()
	s, err := sim.New(experiment, options)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	if cutoff != nil {
		if sample := cutoff.watch(ctx, s, key); sample != nil {
			return sample, nil
		}
	}
	s.Advance(ctx, unit.MaxTime)
	return b.Goal.Sample(experiment.Fabric, s.Result()), nil
}
