package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/rocelab/rocelab/analyze/batch"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/sweep/store"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/scenarios/expect"
	"github.com/rocelab/rocelab/sim"
	"github.com/rocelab/rocelab/sim/result"
)

// A sample is one run, in less memory than a store.Run. Its zero value is a run that is still to do.
type sample struct {
	done     bool
	refused  string // why there was no run
	seed     uint64
	end      result.EndReason
	order    store.Order
	totals   []counter.Reading[float64] // in the order of totalNames
	outcomes []expect.Outcome
}

// A study is a plan and as much of it as is done.
type study struct {
	*plan
	store   *store.Store // nil when nothing is kept
	totals  []string     // the JSON names
	samples []sample     // by run

	reused, damaged atomic.Int64
	// unsaved is the first failure to write to a store that the user did not ask for.
	unsaved atomic.Pointer[error]
}

func totalNames() (names []string) {
	for _, column := range output.Columns(result.Totals{}) {
		names = append(names, column.Name)
	}
	return names
}

// whole is the shard that has every run.
var whole = store.Shard{Number: 1, Of: 1}

// shardOf deals the runs out in turn, so that slow corners of the grid are shared.
func shardOf(run, shards int) int { return run%shards + 1 }

// gather takes what it can of a shard's runs from the store. With simulate, it makes the rest.
func (s *study) gather(ctx context.Context, shard store.Shard, simulate bool, stderr io.Writer) error {
	progress := output.ProgressUnless(s.Quiet, stderr)
	defer progress.Close()
	count := (s.runs() - shard.Number + shard.Of) / shard.Of
	pool := batch.Pool{Workers: s.Threads, Meter: batch.NewMeter(progress, count)}
	_, err := batch.Each(ctx, pool, count, func(job *batch.Job) error {
		run := shard.Number - 1 + job.Index*shard.Of
		point, kept := run/s.Replicates, &s.samples[run]
		if kept.done {
			return nil
		}
		at, scenario := s.resolve(point)
		if at.problem != nil {
			*kept = sample{done: true, refused: s.reason(point, at.problem)}
			return nil //nolint:nilerr // an impossible point is listed as skipped
		}
		seed := at.seed + uint64(run%s.Replicates)
		key := store.KeyOf(s.sweep.Build, at.digest, seed)
		stored, found := s.lookUp(key)
		if !found && simulate {
			var err error
			options := job.Options(fmt.Sprintf("run %d of %d", job.Index+1, count))
			if stored, err = s.simulate(ctx, point, scenario, seed, options); err != nil {
				return err
			}
			if err := s.save(key, stored); err != nil {
				return err
			}
		}
		if found || simulate {
			*kept = s.sampleOf(stored, seed)
		}
		return nil
	})
	if ctx.Err() != nil {
		return errors.New("interrupted: the same command carries on from the runs that are stored")
	}
	return err
}

func (s *study) lookUp(key store.Key) (store.Run, bool) {
	if s.store == nil {
		return store.Run{}, false
	}
	stored, err := s.store.Get(key)
	if err == nil {
		s.reused.Add(1)
	} else if errors.Is(err, store.ErrDamaged) {
		s.damaged.Add(1)
	}
	return stored, err == nil
}

func (s *study) save(key store.Key, run store.Run) error {
	if s.store == nil {
		return nil
	}
	err := s.store.Put(key, run)
	if err != nil && s.Store != "" {
		return fmt.Errorf("cannot store a result: %w", err)
	} else if err != nil {
		s.unsaved.CompareAndSwap(nil, &err)
	}
	return nil
}

// simulate makes one run. The scenario is the point's, or nil if it must be built again.
func (s *study) simulate(ctx context.Context, point int, scenario *scenarios.Scenario, seed uint64, options sim.Options) (_ store.Run, err error) {
	if scenario == nil {
		scenario, err = s.build(point)
	}
	if err == nil {
		scenario, err = batch.Reseed(scenario, seed)
	}
	var run *result.Run
	if err == nil {
		run, err = sim.Run(ctx, &scenario.Experiment, options)
	}
	if _, isImpossible := errors.AsType[*source.Problem](err); isImpossible {
		return store.Run{Refused: s.reason(point, err)}, nil
	} else if err != nil || run.EndReason == result.Interrupted {
		return store.Run{}, cmp.Or(err, ctx.Err())
	}
	kept := store.Run{EndReason: run.EndReason, Order: orderOf(run), Totals: map[string]counter.Reading[float64]{}}
	for _, column := range output.Columns(run.Totals) {
		number, err := strconv.ParseFloat(column.Text, 64)
		kept.Totals[column.Name] = counter.Reading[float64]{V: number, Known: err == nil}
	}
	for _, expectation := range scenario.Expect {
		kept.Expectations = append(kept.Expectations, expectation.Check(run))
	}
	return kept, nil
}

func (s *study) sampleOf(run store.Run, seed uint64) sample {
	kept := sample{done: true, refused: run.Refused, seed: seed, end: run.EndReason, order: run.Order, outcomes: run.Expectations}
	kept.totals = make([]counter.Reading[float64], len(s.totals))
	for i, name := range s.totals {
		kept.totals[i] = run.Totals[name]
	}
	return kept
}

// orderOf judges at the queues that caused the pauses, and at the same ones as explain does.
func orderOf(run *result.Run) store.Order {
	switch {
	case run.Totals.PauseFrames == 0 && run.Totals.ECNMarked == 0:
		return store.Neither
	case run.Totals.PauseFrames == 0:
		return store.ECNOnly
	case len(run.Deadlocks) > 0:
		return store.OtherPauses
	}
	order := store.OtherPauses
	for i, root := range slices.DeleteFunc(slices.Clone(run.PauseRoots), run.SendsIntoDeadLink) {
		if atSwitch := run.ClassAt(root).Group.Known; !atSwitch || i > 0 && !run.Matters(root) {
			continue
		}
		if !run.MarksFirst(root) {
			return store.PFCFirst
		}
		order = store.ECNFirst
	}
	return order
}
