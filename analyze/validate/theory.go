package main

import (
	"context"
	"fmt"
	"math"

	"github.com/rocelab/rocelab/sim/result"
)

func theoryChecks() (checks []check) {
	for _, senders := range []int{2, 4, 16} {
		checks = append(checks, check{fmt.Sprintf("theory, %d:1 incast", senders), true, func(ctx context.Context) ([]row, error) {
			return compareFirstPause(ctx, senders)
		}})
	}
	for _, flows := range []int{2, 4, 8, 10} {
		checks = append(checks, check{fmt.Sprintf("fluid model, %d flows", flows), true, func(ctx context.Context) ([]row, error) {
			return compareFluid(ctx, flows)
		}})
	}
	return checks
}

// compareFirstPause holds the queue to the dynamic threshold's fixed point: N equal ingress ports
// each pause at their reserve plus alpha times what all of them leave of the pool.
func compareFirstPause(ctx context.Context, senders int) (rows []row, err error) {
	const buffer, headroom, reserve = 4 << 20, 37_500, 4096
	n := float64(senders)
	pool := buffer - (n+1)*(headroom+reserve)
	for _, alpha := range []float64{1.0 / 32, 1.0 / 8, 1, 4} {
		scenario, err := parse(fmt.Sprintf(`
duration: 1ms
topology: {star: {hosts: %d, rate: 100G}}
switch: {platform: hpcc, buffer: %dB, ecn.enabled: false, pfc: {alpha: %g, headroom: %dB, reserve: %dB}}
nic: {profile: hpcc}
traffic: [{incast: {to: h0}}]`, senders+1, buffer, alpha, headroom, reserve))
		if err != nil {
			return nil, err
		}
		ours, formula := math.NaN(), n*(pool*alpha/(1+n*alpha)+reserve)
		err = eachSeed(ctx, scenario, 1, func(run *result.Run) {
			if len(run.PauseRoots) == 1 {
				ours = float64(run.PauseRoots[0].QueueAtFirstPause)
			}
		})
		if err != nil {
			return nil, err
		}
		rows = append(rows, row{
			measure: fmt.Sprintf("queue at first pause, alpha %g", alpha),
			ours:    ours, reference: formula, spell: kilobytes, tolerance: within(0.02, formula),
		})
	}
	return rows, nil
}

func compareFluid(ctx context.Context, flows int) ([]row, error) {
	const mostBelowKmax = 4 // with more flows, bursts cross Kmax, where every packet is marked
	ours, err := runIncast(ctx, flows)
	fluid := solveFluid(paperRate, flows)
	queue := row{measure: "mean queue", ours: ours.meanQueue, reference: fluid.queue, spell: kilobytes, tolerance: withinFactor(2.5, fluid.queue)}
	marking := row{measure: "packets marked", ours: ours.marked, reference: fluid.marking, spell: percent}
	if flows <= mostBelowKmax {
		queue.tolerance, marking.tolerance = withinFactor(1.5, fluid.queue), withinFactor(1.5, fluid.marking)
	}
	return []row{queue, marking}, err
}
