package main

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/sim"
	"github.com/rocelab/rocelab/sim/result"
)

// A sketch is a scenario in the making, with what a fault needs to know of it.
type sketch struct {
	keys map[string]string // by dotted path

	shape    shape
	platform string
	rate     unit.Rate
	duration unit.Time
	xoff     unit.Bytes // nominal, where the threshold is dynamic
	// Hosts are numbered as the shape numbers them.
	hosts, perSwitch int
	senders          []int
	receiver         int
	threads          int // of the receiver's application
	traffic          []string
}

func (s *sketch) clone() *sketch {
	other := *s
	other.keys, other.traffic = maps.Clone(s.keys), slices.Clone(s.traffic)
	return &other
}

func (s *sketch) yaml() string {
	var b strings.Builder
	for _, path := range slices.Sorted(maps.Keys(s.keys)) {
		fmt.Fprintf(&b, "%s: %s\n", path, s.keys[path])
	}
	return b.String() + "traffic:\n  - " + strings.Join(s.traffic, "\n  - ") + "\n"
}

// An outcome is a sketch's scenario and its run.
type outcome struct {
	*result.Run
	scenario *scenarios.Scenario
}

func (s *sketch) simulate(ctx context.Context) (outcome, error) {
	scenario, err := scenarios.Parse(text.File{Name: "drawn.yaml", Text: s.yaml()}, nil)
	if err != nil {
		return outcome{}, err
	}
	run, err := sim.Run(ctx, &scenario.Experiment, sim.Options{Threads: 1})
	return outcome{run, scenario}, err
}

func host(n int) string { return fmt.Sprint("h", n) }

func hostList(numbers []int) string {
	names := make([]string, len(numbers))
	for i, n := range numbers {
		names[i] = host(n)
	}
	return "[" + strings.Join(names, ", ") + "]"
}

// dice draw the parts of one case.
type dice struct{ *rand.Rand }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d dice) from(least, most int) int { return least + d.IntN(most-least+1) }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

// between is uniform in the logarithm.
func (d dice) between(least, most float64) float64 { return least * math.Pow(most/least, d.Float64()) }

// scaled returns a size between the two multiples of another, in whole KiB as NX-OS takes thresholds.
func (d dice) scaled(size unit.Bytes, least, most float64) unit.Bytes {
	return unit.Bytes(float64(size) * d.between(least, most)).RoundUp(unit.KiB)
}

func (d dice) shareOf(rate unit.Rate, least, most float64) unit.Rate {
	return unit.Rate(rate.Gigabits()*d.between(least, most)*10) * unit.Gbps / 10
}
