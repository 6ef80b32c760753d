package main

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"slices"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/tune/goal"
	"github.com/rocelab/rocelab/analyze/tune/knob"
	"github.com/rocelab/rocelab/analyze/tune/trial"
)

// The grid has 2,000 points, spread evenly over the range that tune searches.
const kmins, kmaxes, pmaxes = 20, 20, 5

// One run may be lucky, so the grid's leaders get more seeds, on top of its 2,000 runs.
const leaders, leaderSeeds = 10, 6

// bestOfGrid returns the grid's best setting. With a cache file, it reuses the leaders of an earlier grid.
func bestOfGrid(ctx context.Context, bench *trial.Bench, space *knob.Space, pfcAlone knob.Setting, cache string) (knob.Setting, error) {
	var best []knob.Setting
	if saved, err := os.ReadFile(cache); err != nil || json.Unmarshal(saved, &best) != nil {
		settings, err := grid(ctx, bench, space, pfcAlone)
		if err != nil {
			return knob.Setting{}, err
		}
		if best, err = bestOf(ctx, bench, settings, 1, leaders); err != nil {
			return knob.Setting{}, err
		}
	}
	if cache != "" {
		if err := output.WriteFile(cache, func(w io.Writer) error { return output.WriteJSON(w, best) }); err != nil {
			return knob.Setting{}, err
		}
	}
	best, err := bestOf(ctx, bench, best, leaderSeeds, 1)
	if err != nil {
		return knob.Setting{}, err
	}
	return best[0], nil
}

func grid(ctx context.Context, bench *trial.Bench, space *knob.Space, pfcAlone knob.Setting) (settings []knob.Setting, err error) {
	alone, err := bench.Try(ctx, trial.Plan{Settings: []knob.Setting{pfcAlone}, Seeds: trial.Seeds(0, 1)})
	if err != nil {
		return nil, err
	}
	space.Narrow(alone[0][0][0].Totals.QueueMax)
	seen := map[string]bool{}
	for i := range kmins * kmaxes * pmaxes {
		step := func(n, of int) float64 { return float64(n%of) / float64(of-1) }
		setting := space.At(knob.Point{step(i, kmins), step(i/kmins, kmaxes), step(i/kmins/kmaxes, pmaxes)})
		if !seen[setting.Key()] {
			seen[setting.Key()], settings = true, append(settings, setting)
		}
	}
	return settings, nil
}

// bestOf returns the n best of some settings and today's, under the goal.
func bestOf(ctx context.Context, bench *trial.Bench, settings []knob.Setting, seeds, n int) ([]knob.Setting, error) {
	settings = append([]knob.Setting{{}}, settings...)
	records, err := bench.Try(ctx, trial.Plan{Settings: settings, Seeds: trial.Seeds(0, seeds)})
	if err != nil {
		return nil, err
	}
	scores := map[string]goal.Score{}
	for i, setting := range settings {
		scores[setting.Key()] = bench.Goal.Score(records[i], records[0])
	}
	slices.SortStableFunc(settings, func(a, b knob.Setting) int { return scores[a.Key()].Compare(scores[b.Key()]) })
	return settings[:n], nil
}
