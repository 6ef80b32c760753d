package traffic

import (
	"math"
	"slices"
	"testing"

	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
)

// hosts returns a fabric of 100G NICs, and those NICs.
func hosts(count, rails int) (*topology.Graph, []topology.PortID) {
	cable := topology.Cable{Rate: 100 * unit.Gbps}
	g := topology.LeafSpine{Leaves: rails, Spines: 1, HostsPerLeaf: count, Rails: rails, Parallel: 1}.Build(cable, cable)
	var nics []topology.PortID
	for _, host := range g.Nodes[:count] {
		nics = append(nics, host.Ports...)
	}
	return g, nics
}

func TestPermutation(t *testing.T) {
	for seed := range 300 {
		g, nics := hosts(2+seed%7, 1+seed%4)
		flows, err := Permutation(Flow{}, g, nics, Random(uint64(seed), 0))
		if err != nil {
			t.Fatal(err)
		}
		var receivers []topology.PortID
		for i, flow := range flows {
			if receivers = append(receivers, flow.To); flow.From != nics[i] || !apart(g, flow.From, flow.To) {
				t.Fatalf("seed %d: %s sends to %s", seed, g.PortName(flow.From), g.PortName(flow.To))
			}
		}
		if slices.Sort(receivers); !slices.Equal(receivers, nics) {
			t.Fatalf("seed %d: not every NIC receives once", seed)
		}
	}
	if g, nics := hosts(2, 2); !isRefused(Permutation(Flow{}, g, nics[:3], Random(1, 0))) {
		t.Error("two NICs of one host cannot both send to a third")
	}
}

func isRefused(_ []Flow, err error) bool { return err != nil }

func TestSplit(t *testing.T) {
	for size, want := range map[unit.Bytes][]unit.Bytes{10: {4, 3, 3}, 9: {3, 3, 3}, 2: {1, 1}, Endless: {Endless, Endless, Endless}} {
		var got []unit.Bytes
		for _, flow := range Split([]Flow{{Size: size}}, 3) {
			got = append(got, flow.Size)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%d bytes: got %d, want %d", size, got, want)
		}
	}
}

func TestRing(t *testing.T) {
	_, nics := hosts(4, 1)
	job := Collective{Ranks: nics, Iterations: 5, QueuePairs: 2, FirstGate: 7}
	flows := Split(job.Ring(Flow{Size: 8 * unit.MB, Style: &Style{}}), job.QueuePairs)
	if len(flows) != 8 {
		t.Fatalf("%d flows, want 8", len(flows))
	}
	for i, flow := range flows {
		rank, next := i/2, (i/2+1)%4
		// A rank sends 2(N-1)/N of the data in each iteration, half on each queue pair.
		if flow.Size != 5*6*unit.MB || flow.Message != unit.MB || flow.Lead != 1 {
			t.Errorf("flow %d sends %s in messages of %s", i, flow.Size, flow.Message)
		}
		if flow.From != nics[rank] || flow.To != nics[next] || flow.Waits != Gate(7+rank) || flow.Signals != Gate(7+next) {
			t.Errorf("flow %d is out of the ring: %+v", i, flow)
		}
	}
}

func TestAllToAllLeavesOutAHostsOwnNICs(t *testing.T) {
	g, nics := hosts(3, 2)
	pairs := map[[2]topology.PortID]bool{}
	for _, flow := range (Collective{Ranks: nics, Iterations: 2, QueuePairs: 1, FirstGate: 1}).AllToAll(Flow{Size: 1000, Style: &Style{}}, g) {
		pairs[[2]topology.PortID{flow.From, flow.To}] = true
		if flow.Size != 2000 || flow.Message != 1000 || nics[flow.Waits-1] != flow.From || nics[flow.Signals-1] != flow.To {
			t.Errorf("%+v", flow)
		}
	}
	if len(pairs) != 6*4 {
		t.Errorf("%d pairs, want 24", len(pairs))
	}
}

func TestCDF(t *testing.T) {
	cdf := CDF{{100, 20}, {300, 60}, {1000, 60}, {2000, 100}}
	if got, want := cdf.Mean(), 0.2*100+0.4*200+0.4*1500; got != want {
		t.Errorf("mean %v, want %v", got, want)
	}
	for share, want := range map[float64]unit.Bytes{0: 100, 0.2: 100, 0.4: 200, 0.8: 1500, 1: 2000} {
		if got := cdf.Quantile(share); got != want {
			t.Errorf("quantile %v is %d, want %d", share, got, want)
		}
	}
	for name, cdf := range Distributions() {
		sum, steps := 0.0, 100_000
		for i := range steps {
			sum += float64(cdf.Quantile((float64(i) + 0.5) / float64(steps)))
		}
		if mean := sum / float64(steps); math.Abs(mean/cdf.Mean()-1) > 0.001 || cdf.Quantile(0) == Endless {
			t.Errorf("%s: sizes average %.0f, but the mean is %.0f", name, mean, cdf.Mean())
		}
	}
}

func TestPoissonOffersItsLoad(t *testing.T) {
	g, nics := hosts(4, 1)
	g.LinkAt(nics[0]).Rate = 25 * unit.Gbps
	p := Poisson{Graph: g, NICs: nics, Sizes: Fixed(10 * unit.KB), Load: 0.4, From: unit.Millisecond, Until: 101 * unit.Millisecond}
	flows := p.Flows(&Style{}, Random(1, 0))
	sent, longGaps, before := map[topology.PortID]float64{}, 0.0, p.From
	for _, flow := range flows {
		if flow.Start < before || flow.Start >= p.Until || flow.From == flow.To {
			t.Fatalf("%+v comes after %s", flow, before)
		}
		if float64(flow.Start-before) > float64(p.Until-p.From)/p.Expected() {
			longGaps++
		}
		sent[flow.From]++
		before = flow.Start
	}
	// 40% of 100G for 0.1 s is 50,000 flows of 10 KB. The bound is four standard deviations.
	for i, want := range []float64{12_500, 50_000, 50_000, 50_000} {
		if got := sent[nics[i]]; math.Abs(got-want) > 4*math.Sqrt(want) {
			t.Errorf("h%d starts %v flows, want about %v", i, got, want)
		}
	}
	if share := longGaps / float64(len(flows)); math.Abs(share-1/math.E) > 0.005 {
		t.Errorf("%.3f of the gaps are above the mean, want 1/e", share)
	}
}
