// Command contest holds tune, with its usual 200 runs, to the best of a 2,000-run grid (grid.go) and
// to published thresholds, on the scenarios in cases/. It is run by make tuning-page, and is no part
// of rocelab.
package main

import (
	"context"
	"embed"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/rocelab/rocelab/analyze/manual"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/tune"
	"github.com/rocelab/rocelab/analyze/tune/goal"
	"github.com/rocelab/rocelab/analyze/tune/knob"
	"github.com/rocelab/rocelab/analyze/tune/trial"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/scenarios"
)

//go:embed cases
var cases embed.FS

// Every setting is judged on these seeds, which neither the grid nor tune has seen.
const firstJudgingSeed, judgingSeeds = 5000, 20

type options struct {
	page, only, cache string
	seed, searches    int
}

func main() {
	var o options
	flag.StringVar(&o.page, "page", "", "also put the tables into this Markdown `file`")
	flag.StringVar(&o.only, "only", "*", "run only the cases whose file matches this `pattern`")
	flag.StringVar(&o.cache, "cache", "", "keep each grid's leaders in this `folder`; empty it when a case or the model changes")
	flag.IntVar(&o.seed, "seed", 7001, "the seed of the first search")
	flag.IntVar(&o.searches, "searches", 3, "how many searches to make of each case, each from another seed")
	flag.Parse()
	err := run(context.Background(), o)
	if err != nil {
		output.WriteError(os.Stderr, err)
	}
	os.Exit(output.ExitCode(err))
}

func run(ctx context.Context, o options) error {
	files, err := fs.Glob(cases, "cases/"+o.only)
	if err != nil || len(files) == 0 || o.searches < 1 {
		return fmt.Errorf("no case matches %q, or no search is asked for", o.only)
	}
	var all []*standings
	for _, file := range files {
		fmt.Fprintln(os.Stderr, file)
		one, err := hold(ctx, file, o)
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		all = append(all, one)
	}
	tables := markdown(all)
	if _, err := io.WriteString(os.Stdout, tables); err != nil || o.page == "" {
		return err
	}
	return manual.Update(o.page, "tuning-page", tables)
}

func newBench(file string, seed int) (*trial.Bench, error) {
	data, err := cases.ReadFile(file)
	if err != nil {
		return nil, err
	}
	s, err := scenarios.Parse(text.File{Name: file, Text: string(data)}, []scenarios.Override{{Path: "seed", Value: fmt.Sprint(seed)}})
	if err != nil {
		return nil, err
	}
	g, err := goal.New(goal.Usual())
	return &trial.Bench{Workloads: []trial.Workload{{Name: s.Name, Scenario: s}}, Goal: g}, err
}

// hold runs one case.
func hold(ctx context.Context, file string, o options) (*standings, error) {
	judge, err := newBench(file, 1)
	if err != nil {
		return nil, err
	}
	scenario, cache := judge.Workloads[0].Scenario, ""
	if o.cache != "" {
		cache = filepath.Join(o.cache, scenario.Name+".json")
	}
	space, err := knob.New(nil, []*scenarios.Scenario{scenario})
	if err != nil {
		return nil, err
	}
	alone := space.PFCAlone([]*scenarios.Scenario{scenario})
	gridBest, err := bestOfGrid(ctx, judge, space, alone, cache)
	if err != nil {
		return nil, err
	}
	s := &standings{name: scenario.Name, goal: judge.Goal, today: &entrant{name: "today"}, grid: &entrant{name: "best of the grid", Setting: gridBest}}
	s.others = []*entrant{{name: "PFC alone", Setting: alone}}
	for _, ramp := range knob.Published() {
		s.others = append(s.others, &entrant{name: ramp.Name, Setting: ramp.Exactly()})
	}
	for i := range o.searches {
		const apart = 100 // so that no two searches share a seed
		tuned, err := search(ctx, file, o.seed+apart*i)
		if err != nil {
			return nil, err
		}
		s.tuned = append(s.tuned, &entrant{name: "tune", Setting: tuned})
	}
	for _, e := range slices.Concat([]*entrant{s.today, s.grid}, s.others, s.tuned) {
		records, err := judge.Try(ctx, trial.Plan{Settings: []knob.Setting{e.Setting}, Seeds: trial.Seeds(firstJudgingSeed, judgingSeeds)})
		if err != nil {
			return nil, err
		}
		e.record = records[0]
	}
	return s, nil
}

// search returns what tune recommends, which may be no change.
func search(ctx context.Context, file string, seed int) (knob.Setting, error) {
	bench, err := newBench(file, seed)
	if err != nil {
		return knob.Setting{}, err
	}
	space, err := knob.New(nil, []*scenarios.Scenario{bench.Workloads[0].Scenario})
	if err != nil {
		return knob.Setting{}, err
	}
	study, err := tune.Search(ctx, bench, space, tune.UsualRuns)
	if err != nil || study.Best == nil {
		return knob.Setting{}, err
	}
	return study.Best.Setting, nil
}
