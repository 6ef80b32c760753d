package main

import (
	"context"
	"slices"

	"github.com/rocelab/rocelab/analyze/batch"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/sim"
)

// canTell is the trial's rule for "the counters can tell them", and makes no use of the fit. With
// bursts of half the size, and again with twice the size, at the same load, some total that the capture
// holds must change by a factor of 1.5 or more for each byte carried, and be at least 30 on one side.
func (p plant) canTell(ctx context.Context) (bool, error) {
	const factor, fewest = 1.5, 30
	scales := []float64{1, 0.5, 2}
	totals, err := batch.Map(ctx, batch.Pool{Workers: 1}, len(scales), func(job *batch.Job) ([]float64, error) { return p.totals(ctx, scales[job.Index]) })
	if err != nil {
		return false, err
	}
	return !slices.ContainsFunc(totals[1:], func(other []float64) bool {
		for i, own := range totals[0] {
			if most := max(own, other[i]); most >= fewest && most >= factor*min(own, other[i]) {
				return false
			}
		}
		return true
	}), nil
}

// totals returns the pauses, marks and CNPs of a run, for as many bytes as were planted.
func (p plant) totals(ctx context.Context, scale float64) ([]float64, error) {
	s, err := scenarios.Parse(text.File{Name: "planted.yaml", Text: p.scenario(scale)}, nil)
	if err != nil {
		return nil, err
	}
	run, err := sim.Run(ctx, &s.Experiment, sim.Options{Threads: 1})
	if err != nil {
		return nil, err
	}
	per := float64(p.size) * float64(len(p.senders)*p.rounds) / float64(run.Totals.SentBytes)
	totals := []float64{per * float64(run.Totals.PauseFrames), per * float64(run.Totals.ECNMarked)}
	if !p.switchesOnly {
		totals = append(totals, per*float64(run.Totals.CNPs))
	}
	return totals, nil
}
