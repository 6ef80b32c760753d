package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/unit"
)

// A plant is a fabric, and traffic that the fit is not told of.
type plant struct {
	summary string
	fabric  string // scenario keys
	seed    uint32

	receiver int
	senders  []int
	turns    int // groups of the senders, which burst one after another
	size     unit.Bytes
	every    unit.Time
	rounds   int
	qps      int

	switchesOnly bool
}

func (p plant) fanIn() int { return (len(p.senders) + p.turns - 1) / p.turns }

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// between is uniform in the logarithm.
func between(r *rand.Rand, least, most float64) float64 {
	return least * math.Pow(most/least, r.Float64())
}

func draw(r *rand.Rand) plant {
	rate := pick[unit.Rate](r, 25, 40, 100, 100, 200, 400) * unit.Gbps
	platform := pick(r, "generic", "nexus-9300-gx", "tomahawk3", "spectrum3")
	if rate <= 100*unit.Gbps {
		platform = pick(r, "generic", "nexus-9300-fx2", "trident3", "spectrum2")
	}
	hosts, shape := 6+2*r.IntN(6), pick(r, "star", "dumbbell", "leaf_spine")
	counts := map[string]string{
		"star": fmt.Sprint("hosts: ", hosts), "dumbbell": fmt.Sprint("hosts_per_side: ", hosts/2),
		"leaf_spine": fmt.Sprintf("leaves: 2, spines: %d, hosts_per_leaf: %d", 2+r.IntN(2), hosts/2),
	}
	kib := func(least, most float64) unit.Bytes { return unit.Bytes(between(r, least, most)) * unit.KiB }
	xoff, kmin := kib(60, 400), kib(20, 400)
	profile := pick(r, "connectx", "dcqcn-paper")
	p := plant{
		summary: fmt.Sprintf("%s, %s, %s, %s", shape, rate, platform, profile), seed: 1000 + r.Uint32N(1e9),
		fabric: fmt.Sprintf(`topology: {%s: {%s, rate: %s, cable: %s}}
switch:
  platform: %s
  classes.3.mtu: 9216
  pfc: {xoff: %s, xon: %s}
  ecn: {kmin: %s, kmax: %s, pmax: %s}
nic: {profile: %s, mtu: %d}
`, shape, counts[shape], rate, pick(r, "3m", "20m", "100m"), platform, xoff, (xoff * 7 / 8).RoundUp(unit.KiB),
			kmin, kmin+kib(100, 1000), pick(r, "5%", "10%", "20%", "100%"), profile, pick(r, 1024, 2048, 4096, 4096)),
		turns: pick(r, 1, 1, 2), size: unit.Bytes(between(r, 32e3, 1e6)), rounds: 6 + r.IntN(15), qps: pick(r, 1, 1, 2, 4), switchesOnly: r.IntN(4) == 0,
	}
	order := r.Perm(hosts)
	fanIn := 2 + r.IntN(min(hosts-1, 12)/p.turns-1)
	p.receiver, p.senders = order[0], order[1:1+fanIn*p.turns]
	load := between(r, 0.05, 0.6)
	p.every = unit.Time(float64(rate.Transmit(p.size*unit.Bytes(len(p.senders))))/load) / unit.Microsecond * unit.Microsecond
	return p
}

// scenario returns the planted scenario, with each burst scaled and the load the same.
func (p plant) scenario(scale float64) string {
	every := unit.Time(float64(p.every) * scale)
	text := fmt.Sprintf("%sseed: %d\nduration: %s\ntraffic:\n", p.fabric, p.seed, p.every*unit.Time(p.rounds))
	turn := 0
	for group := range slices.Chunk(p.senders, p.fanIn()) {
		var from []string
		for _, n := range group {
			from = append(from, fmt.Sprint("h", n))
		}
		text += fmt.Sprintf("  - burst: {from: [%s], to: h%d, size: %s, every: %s, start: %s, qps: %d}\n",
			strings.Join(from, ", "), p.receiver, unit.Bytes(float64(p.size)*scale), every, every*unit.Time(turn)/unit.Time(p.turns), p.qps)
		turn++
	}
	return text
}

// given is all that the fit is told: the fabric, with other traffic and the default seed.
func (p plant) given() string { return p.fabric + "duration: 5ms\ntraffic:\n  - permutation: {}\n" }
