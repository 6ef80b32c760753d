package main

import (
	"context"
	"math"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/sim"
)

// canTell is the trial's rule for "the counters can tell them", and makes no use of the fit. A rival has
// the same senders and load, bursts beyond a range of a factor of 2 around the planted ones, one turn or
// two, and 1 to 16 queue pairs. In some total that the capture holds, every rival must lie a quarter or
// more outside what the plant gives under three seeds.
func (p plant) canTell(ctx context.Context) (bool, error) {
	var own [][]float64
	for n := range uint32(3) {
		reseeded := p
		reseeded.seed += n
		totals, err := reseeded.totals(ctx, 1)
		if err != nil {
			return false, err
		}
		own = append(own, totals)
	}
	for _, scale := range []float64{math.Sqrt2, 1 / math.Sqrt2, 2, 0.5, 4} {
		for _, turns := range []int{p.turns, 3 - p.turns} {
			for _, qps := range []int{1, 2, 4, 16} {
				rival := p
				rival.turns, rival.qps = turns, qps
				if other, err := rival.totals(ctx, scale); err != nil || !standsApart(other, own) {
					return false, err
				}
			}
		}
	}
	return true, nil
}

func standsApart(rival []float64, own [][]float64) bool {
	const factor, fewest = 1.25, 30
	for i, total := range rival {
		least, most := math.Inf(1), 0.0
		for _, totals := range own {
			least, most = min(least, totals[i]), max(most, totals[i])
		}
		if total >= max(factor*most, fewest) || least >= max(factor*total, fewest) {
			return true
		}
	}
	return false
}

// totals returns a run's pauses, marks and CNPs for as many bytes as were planted, and its deepest queue
// in steps of 10 KB, which stands for the buffer's peak.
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
	totals := []float64{per * float64(run.Totals.PauseFrames), per * float64(run.Totals.ECNMarked), float64(run.Totals.QueueMax) / 1e4}
	if !p.switchesOnly {
		totals = append(totals, per*float64(run.Totals.CNPs))
	}
	return totals, nil
}
