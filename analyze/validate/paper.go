package main

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/rocelab/rocelab/sim/result"
)

// The experiments of Zhu et al., SIGCOMM 2015. A reference is what its hardware did.
func paperChecks() []check {
	incast := func(fewest, most int, busy float64) check {
		return check{fmt.Sprintf("paper, K:1 incast, K %d-%d", fewest, most), false, func(ctx context.Context) ([]row, error) {
			return compareIncasts(ctx, fewest, most, busy)
		}}
	}
	return []check{
		{"paper, parking lot, PFC only", true, unfairParkingLot},
		{"paper, parking lot, DCQCN", false, fairParkingLot},
		{"paper, victim, PFC only", true, harmedVictim},
		{"paper, victim, DCQCN", false, sparedVictim},
		incast(1, 10, 0.97),
		incast(11, 19, 0.95),
		{"paper, 20:1 incast", false, compareQueueTail},
	}
}

// testbed is the paper's three tiers, with the hosts of both experiments.
const testbed = paperHardware + `
topology:
  rate: 40Gbps
  links:
    - {ends: ["t1:1", "l1:1"]}
    - {ends: ["t1:2", "l2:1"]}
    - {ends: ["t2:1", "l1:2"]}
    - {ends: ["t2:2", "l2:2"]}
    - {ends: ["t3:1", "l3:1"]}
    - {ends: ["t3:2", "l4:1"]}
    - {ends: ["t4:1", "l3:2"]}
    - {ends: ["t4:2", "l4:2"]}
    - {ends: ["l1:3", "s1:1"]}
    - {ends: ["l1:4", "s2:1"]}
    - {ends: ["l2:3", "s1:2"]}
    - {ends: ["l2:4", "s2:2"]}
    - {ends: ["l3:3", "s1:3"]}
    - {ends: ["l3:4", "s2:3"]}
    - {ends: ["l4:3", "s1:4"]}
    - {ends: ["l4:4", "s2:4"]}
    - {ends: [h1, "t1:3"]}
    - {ends: [h2, "t2:3"]}
    - {ends: [h3, "t3:3"]}
    - {ends: [h4, "t4:3"]}
    - {ends: [receiver, "t4:4"]}
    - {ends: [h11, "t1:4"]}
    - {ends: [h12, "t1:5"]}
    - {ends: [h13, "t1:6"]}
    - {ends: [h14, "t1:7"]}
    - {ends: [victim, "t1:8"]}
    - {ends: [bystander, "t2:4"]}
    - {ends: [h31, "t3:4"]}
    - {ends: [h32, "t3:5"]}
`

// PFC settles as soon as the buffers fill, while DCQCN's shares take many milliseconds to converge.
const (
	pfcOnly = "hosts: {all: {nic.cc: none}}\nwarmup: 10ms\nduration: 30ms\n"
	dcqcn   = "warmup: 100ms\nduration: 400ms\n"
)

// draws is how many seeds each experiment has. Each gives other ECMP paths.
const draws = 5

// wireRates returns each flow's rate on the wire, in Gb/s, for each draw.
func wireRates(ctx context.Context, experiment string) (rates [][]float64, err error) {
	const payload, overhead = 1024.0, 82
	scenario, err := parse(testbed + experiment)
	if err != nil {
		return nil, err
	}
	err = eachSeed(ctx, scenario, draws, func(run *result.Run) {
		var flows []float64
		for _, flow := range run.Flows {
			flows = append(flows, flow.Goodput.V.Gigabits()*(payload+overhead)/payload)
		}
		rates = append(rates, flows)
	})
	return rates, err
}

const parkingLot = "traffic: [{incast: {from: h1-h4, to: receiver, message: 4MB}}]"

// unfairParkingLot is Figure 3. PFC shares by port, so H4 gets a third of the link, or a half when the
// others arrive by one uplink: 1.5 or 3 times their mean.
func unfairParkingLot(ctx context.Context) ([]row, error) {
	rates, err := wireRates(ctx, pfcOnly+parkingLot)
	advantage, best := math.Inf(1), 0.0
	for _, flows := range rates {
		advantage, best = min(advantage, flows[3]/stat.Mean(flows[:3], nil)), max(best, flows[3])
	}
	return []row{
		{measure: "H4 over the others' mean, least", ours: advantage, reference: 1.5, spell: ratio, tolerance: atLeast(1.3, ratio)},
		{measure: "H4's rate, most", ours: best, reference: 20, spell: gigabits},
	}, err
}

// fairParkingLot is Figure 8.
func fairParkingLot(ctx context.Context) ([]row, error) {
	const share = 10
	rates, err := wireRates(ctx, dcqcn+parkingLot)
	if err != nil {
		return nil, err
	}
	all := slices.Concat(rates...)
	return []row{
		{measure: "slowest sender", ours: slices.Min(all), reference: share, spell: gigabits, tolerance: within(0.1, share)},
		{measure: "fastest sender", ours: slices.Max(all), reference: share, spell: gigabits, tolerance: within(0.1, share)},
	}, nil
}

// victimRates returns the victim's median rate beside four senders, two of them on its uplink, and
// then with two more elsewhere.
func victimRates(ctx context.Context, control string) (medians [2]float64, err error) {
	for i, senders := range []string{"[h11-h14]", "[h11-h14, h31, h32]"} {
		rates, err := wireRates(ctx, control+`
routes:
  - {at: t1, from: [h11, h12, victim], to: [receiver, bystander], via: l1}
  - {at: t1, from: [h13, h14], to: receiver, via: l2}
traffic:
  - flow: {from: victim, to: bystander, message: 250MB}
  - incast: {from: `+senders+`, to: receiver, message: 250MB}`)
		if err != nil {
			return medians, err
		}
		slices.SortFunc(rates, slices.Compare)
		medians[i] = rates[draws/2][0]
	}
	return medians, nil
}

// victimDue is what two incast flows of 10 Gb/s leave of the uplink.
const victimDue = 20

// harmedVictim is Figure 4.
func harmedVictim(ctx context.Context) ([]row, error) {
	ours, err := victimRates(ctx, pfcOnly)
	harmed := atMost(0.6*victimDue, gigabits)
	return []row{
		{measure: "median rate, 4 senders", ours: ours[0], reference: 10, spell: gigabits, tolerance: harmed},
		{measure: "median rate, 6 senders", ours: ours[1], reference: 4.5, spell: gigabits, tolerance: harmed},
	}, err
}

// sparedVictim is Figure 9.
func sparedVictim(ctx context.Context) ([]row, error) {
	ours, err := victimRates(ctx, dcqcn)
	spared := atLeast(0.9*victimDue, gigabits)
	return []row{
		{measure: "median rate, 4 senders", ours: ours[0], reference: victimDue, spell: gigabits, tolerance: spared},
		{measure: "median rate, 6 senders", ours: ours[1], reference: victimDue, spell: gigabits, tolerance: spared},
	}, err
}

// compareIncasts is §6.1, where the total stayed above 39 Gb/s and the queue below 100 KB.
func compareIncasts(ctx context.Context, fewest, most int, leastBusy float64) ([]row, error) {
	busy, mean, peak := math.Inf(1), 0.0, 0.0
	for senders := fewest; senders <= most; senders++ {
		ours, err := runIncast(ctx, senders)
		if err != nil {
			return nil, err
		}
		busy, mean, peak = min(busy, ours.busy), max(mean, ours.meanQueue), slices.Max(append(ours.queuePeaks, peak))
	}
	return []row{
		{measure: "link busy, least", ours: busy, reference: 39.0 / 40, spell: percent, tolerance: atLeast(leastBusy, percent)},
		{measure: "mean queue, most", ours: mean, reference: 100e3, spell: kilobytes},
		{measure: "peak queue, most", ours: peak, reference: 100e3, spell: kilobytes},
	}, nil
}

// compareQueueTail is Figure 19.
func compareQueueTail(ctx context.Context) ([]row, error) {
	ours, err := runIncast(ctx, 20)
	if err != nil {
		return nil, err
	}
	tail := stat.Quantile(0.95, stat.Empirical, ours.queuePeaks, nil)
	return []row{{measure: "95th-percentile queue", ours: tail, reference: 76.6e3, spell: kilobytes}}, nil
}
