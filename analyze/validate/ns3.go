package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/rocelab/rocelab/analyze/twin"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/scenarios/hpcc"
	"github.com/rocelab/rocelab/sim/result"
)

// ns3Checks returns a check for each case in the folders. A later folder's case replaces one of the
// same name; those of the first folder are quick.
func ns3Checks(folders []string) (checks []check, err error) {
	byName := map[string]check{}
	for i, folder := range folders {
		configs, err := fs.Glob(os.DirFS(folder), "*/"+hpcc.ConfigName)
		if err != nil || len(configs) == 0 {
			return nil, errors.Join(err, fmt.Errorf("there are no cases in %s", folder))
		}
		for _, config := range configs {
			name := filepath.Dir(config)
			byName[name] = check{"ns-3 " + name, i == 0, func(ctx context.Context) ([]row, error) {
				return compareCase(ctx, filepath.Join(folder, name))
			}}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		checks = append(checks, byName[name])
	}
	return checks, nil
}

// A metric is a figure's name in a case's files.
type metric string

const (
	finished metric = "flows_finished"
	meanFCT  metric = "fct_mean_ns"
	marks    metric = "ecn_marked_packets"
	pauses   metric = "pause_frames"
)

type spread struct{ Mean, Stdev, Min, Max float64 }

// A reference is what the HPCC simulator gave for one case.
type reference struct {
	unrandom bool
	figures  map[metric]spread
}

// readReference takes means from repeats of the same input, or else from those with jittered starts,
// or else from the one run. Ranges cover all three.
func readReference(folder string) (reference, error) {
	var summary struct {
		Unrandom bool `json:"independent_of_seed"`
		Metrics  map[metric]*float64
	}
	var repeats map[string]struct{ Metrics map[metric]spread }
	if err := readJSON(filepath.Join(folder, "summary.json"), &summary); err != nil {
		return reference{}, err
	}
	if err := readJSON(filepath.Join(folder, "spread.json"), &repeats); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return reference{}, err
	}
	r := reference{summary.Unrandom, map[metric]spread{}}
	for _, name := range []metric{finished, meanFCT, marks, pauses} {
		single := summary.Metrics[name]
		if single == nil {
			return r, fmt.Errorf("summary.json in %s has no %s", folder, name)
		}
		all := spread{*single, 0, *single, *single}
		for _, kind := range []string{"seed_and_jitter", "seed_only"} {
			if s, ok := repeats[kind].Metrics[name]; ok {
				all = spread{s.Mean, s.Stdev, min(all.Min, s.Min), max(all.Max, s.Max)}
			}
		}
		r.figures[name] = all
	}
	return r, nil
}

func readJSON[T any](path string, into *T) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// importCase goes the way that a user does: through the files that import writes.
func importCase(ctx context.Context, folder, scratch string) (*scenarios.Scenario, error) {
	out := filepath.Join(scratch, "case.yaml")
	if err := twin.Import(ctx, twin.Request{Paths: []string{folder}, Out: out}, io.Discard, io.Discard); err != nil {
		return nil, err
	}
	return scenarios.Load(out, nil)
}

func compareCase(ctx context.Context, folder string) (rows []row, err error) {
	const seeds = 10
	scratch, err := os.MkdirTemp("", "validate")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	peer, peerErr := readReference(folder)
	scenario, err := importCase(ctx, folder, scratch)
	if err = cmp.Or(peerErr, err); err != nil {
		return nil, err
	}
	ours := map[metric]float64{}
	err = eachSeed(ctx, scenario, seeds, func(run *result.Run) {
		var total unit.Time // of the flows that finished, which are all that the peer lists
		for _, flow := range run.Flows {
			total += flow.FCT.V
		}
		ours[meanFCT] += float64(total) / float64(unit.Nanosecond) / float64(run.Totals.FlowsFinished)
		ours[finished] += float64(run.Totals.FlowsFinished)
		ours[marks] += float64(run.Totals.ECNMarked)
		ours[pauses] += float64(run.Totals.PauseFrames)
	})
	compare := func(measure string, name metric, spell func(float64) string, allowed tolerance) {
		rows = append(rows, row{measure: measure, ours: ours[name] / seeds, reference: peer.figures[name].Mean, spell: spell, tolerance: allowed})
	}
	compare("mean FCT", meanFCT, microseconds, peer.timeTolerance(filepath.Base(folder)))
	compare("marks", marks, count, peer.figures[marks].countTolerance())
	compare("pauses", pauses, count, peer.figures[pauses].countTolerance())
	if all, theirs := float64(len(scenario.Flows)), peer.figures[finished]; ours[finished] < seeds*all || theirs.Min < all {
		compare("flows finished", finished, count, tolerance{theirs.words(), theirs.Min, theirs.Max})
	}
	return rows, err
}

func (r reference) timeTolerance(name string) tolerance {
	fct := r.figures[meanFCT]
	switch {
	case name == "clos-16-step": // it draws no random numbers, but a few nanoseconds move its mean by 5%
		return within(0.08, fct.Mean)
	case r.unrandom:
		return within(0.005, fct.Mean)
	default:
		return within(max(0.03, unit.Fraction(2*fct.Stdev/fct.Mean)), fct.Mean)
	}
}

func (s spread) words() string { return count(s.Min) + " to " + count(s.Max) }

func (s spread) countTolerance() tolerance {
	t := within(0.25, s.Mean)
	if s.Min < t.least || s.Max > t.most {
		t = tolerance{t.words + " or " + s.words(), min(t.least, s.Min), max(t.most, s.Max)}
	}
	return t
}
