package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/rocelab/rocelab/analyze/batch"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/sim"
	"github.com/rocelab/rocelab/sim/result"
)

func parse(yaml string) (*scenarios.Scenario, error) {
	return scenarios.Parse(text.File{Name: "validation.yaml", Text: yaml}, nil)
}

// eachSeed simulates the scenario with seeds from 1.
func eachSeed(ctx context.Context, scenario *scenarios.Scenario, seeds int, take func(*result.Run)) error {
	for seed := 1; seed <= seeds; seed++ {
		seeded, err := batch.Reseed(scenario, uint64(seed))
		if err != nil {
			return err
		}
		run, err := sim.Run(ctx, &seeded.Experiment, sim.Options{Threads: 1})
		if err != nil {
			return err
		}
		take(run)
	}
	return nil
}

// paperHardware is the set-up of Zhu et al., SIGCOMM 2015, §4 and §5. Of the switch's 12 MB, headroom
// for 8 priorities on 32 ports leaves 6.27 MB, and its beta of 8 over 8 priorities is an alpha of 1.
const paperHardware = `
switch:
  buffer: 6.27MB
  pfc: {alpha: 1, resume_offset: 3KB}
  ecn: {kmin: 5KB, kmax: 200KB, pmax: 1%}
  marker.at: dequeue
nic: {profile: dcqcn-paper, mtu: 1024}
`

const paperRate = 40 * unit.Gbps

// A steadyIncast is what the receiver's switch port did from 50 to 150 ms.
type steadyIncast struct {
	busy, marked float64 // shares of the time and of the packets
	meanQueue    float64
	queuePeaks   []float64 // one for each step of the series, in ascending order
}

func runIncast(ctx context.Context, senders int) (steadyIncast, error) {
	const warmup, end = 50 * unit.Millisecond, 150 * unit.Millisecond
	scenario, err := parse(paperHardware + fmt.Sprintf(`
warmup: %s
duration: %s
topology: {star: {hosts: %d, rate: %s}}
traffic: [{incast: {to: h0}}]`, warmup, end, senders+1, paperRate))
	if err != nil {
		return steadyIncast{}, err
	}
	simulation, err := sim.New(&scenario.Experiment, sim.Options{Threads: 1, Series: true})
	if err != nil {
		return steadyIncast{}, err
	}
	defer simulation.Close()
	simulation.Advance(ctx, warmup)
	before := portTo("h0", simulation.Result())
	simulation.Advance(ctx, end)
	run := simulation.Result()
	after := portTo("h0", run)
	packets := after.TxPackets.V - before.TxPackets.V
	onWire := after.TxBytes.V - before.TxBytes.V + unit.Bytes(packets)*device.PreambleAndGap
	return steadyIncast{
		busy:      float64(onWire) / float64(paperRate.Carries(end-warmup)),
		marked:    float64(after.ECNMarked.V-before.ECNMarked.V) / float64(packets),
		meanQueue: float64(after.QueueMean.V), queuePeaks: peaksAfter(warmup, run.Series, after),
	}, nil
}

func portTo(host string, run *result.Run) counter.Port {
	return run.Ports[slices.IndexFunc(run.Ports, func(p counter.Port) bool { return p.Peer == host })]
}

func peaksAfter(warmup unit.Time, series *result.Series, port counter.Port) (peaks []float64) {
	for _, queue := range series.Queues {
		if queue.Node == port.Node && queue.Port == port.Port && queue.Kmax > 0 {
			for _, depth := range queue.Backlog[(warmup+series.Step-1)/series.Step:] {
				peaks = append(peaks, float64(depth))
			}
		}
	}
	slices.Sort(peaks)
	return peaks
}
