// Package sweep simulates a scenario at every combination of some settings' values. Start at Do.
//
// axis.go and range.go read --vary; trial.go checks it; plan.go puts the runs in order; simulate.go
// makes them, through package store; shards.go splits and merges them, by hand or through package slurm;
// summary.go sums up each point, for data.go (JSON, CSV), page.go and maps.go (text, HTML).
package sweep

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/analyze/sweep/store"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/scenarios"
)

const (
	// MostRuns bounds the points times the replicates.
	MostRuns = 100_000
	// SharedStore is the store of shards for which none is named.
	SharedStore = "rocelab-store"
	// DefaultShards is the size of a job array for which none is given.
	DefaultShards = 32
)

// A Request is what to vary, where to run it and how to show it.
type Request struct {
	Scenario   string // a path or a built-in name
	Set        []scenarios.Override
	Axes       []Axis
	Replicates int // how many seeds at each point, counting up from the scenario's; at least 1
	Threads    int // zero for every core

	// Store is a folder that keeps the results. Without one, they are kept in the user's cache until
	// the sweep is whole.
	Store string
	// At most one of Shard, Merge and Slurm is set.
	Shard  store.Shard // only store this part
	Merge  bool        // only take from the store
	Slurm  bool
	Shards int      // of the job array; zero for DefaultShards
	Sbatch []string // its options

	Show   []string // the JSON names of the totals in the table and the maps; none for the usual ones
	Format output.Format
	Out    string // a file; empty for standard output
	Quiet  bool

	report.Files
}

// Do carries out the request. It writes results only when every run is there.
func Do(ctx context.Context, request Request, stdout, stderr io.Writer) error {
	s, err := newStudy(ctx, request)
	if err != nil {
		return err
	}
	output.WriteNotes(stderr, s.notes)
	scratch := s.openStore()
	switch {
	case s.Shard.Of > 0:
		return s.runShard(ctx, stderr)
	case s.Merge:
		err = s.merge(ctx, 0, stderr)
	case s.Slurm:
		err = s.runOnSlurm(ctx, stderr)
	default:
		err = s.gather(ctx, whole, true, stderr)
		s.noteStore(stderr)
	}
	if err != nil {
		return err
	}
	results, err := s.sumUp()
	if err == nil {
		err = results.write(stdout, stderr)
	}
	if err != nil {
		return err
	}
	if scratch != "" {
		_ = os.RemoveAll(scratch) // what is left is only a cache
	}
	return results.judge()
}

func newStudy(ctx context.Context, request Request) (*study, error) {
	names := totalNames()
	var err error
	if request.Show, err = findTotals(request.Show, names); err != nil {
		return nil, err
	}
	if request.Store == "" && (request.Shard.Of > 0 || request.Merge || request.Slurm) {
		request.Store = SharedStore
	}
	if info, err := os.Stat(request.Store); err == nil && !info.IsDir() {
		return nil, source.Problemf(source.Position{File: request.Store}, "this is a file: name a folder for the store")
	}
	p, err := newPlan(ctx, request)
	if err != nil {
		return nil, err
	}
	return &study{plan: p, totals: names, samples: make([]sample, p.runs())}, p.CheckOutputs(p.inputs, p.Out)
}

// openStore returns the store's folder if it is only there for resuming.
func (s *study) openStore() (scratch string) {
	if s.Store != "" {
		s.store = store.Open(s.Store)
		return ""
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		s.unsaved.Store(&err)
		return ""
	}
	scratch = filepath.Join(cache, "rocelab", "sweep-"+s.sweep.ID())
	s.store = store.Open(scratch)
	return scratch
}

func note(stderr io.Writer, format string, args ...any) {
	output.WriteNotes(stderr, []source.Problem{{Message: fmt.Sprintf(format, args...)}})
}

func (s *study) noteStore(stderr io.Writer) {
	if n := s.reused.Load(); n > 0 && !s.Quiet {
		note(stderr, "took %s from the store", output.Plural(n, "run"))
	}
	if n := s.damaged.Load(); n > 0 {
		note(stderr, "did not use %s in the store", output.Plural(n, "damaged result"))
	}
	if err := s.unsaved.Load(); err != nil {
		note(stderr, "this sweep could not be resumed without --store DIR: %v", *err)
	}
}

func (r *results) write(stdout, stderr io.Writer) error {
	err := output.WriteTo(r.Out, stdout, func(w io.Writer) error {
		switch r.Format {
		case output.JSON:
			return output.WriteJSON(w, r.document())
		case output.CSV:
			return output.WriteCSV(w, r.rows())
		default:
			return r.page(false).WriteText(w)
		}
	})
	if r.WantsReport() {
		err = errors.Join(err, r.WriteReport(r.page(true), stderr))
	}
	return err
}

// findTotals takes names as expectations do: with or without their unit, and their "totals.".
func findTotals(typed, names []string) (found []string, err error) {
	for _, name := range typed {
		i := slices.IndexFunc(names, func(known string) bool { return measureOf(known).isCalled(name) })
		if i < 0 {
			return nil, source.Problemf(source.Position{File: "--show " + name}, "there is no such total: %s", source.Suggest(name, names))
		}
		found = append(found, names[i])
	}
	return found, nil
}
