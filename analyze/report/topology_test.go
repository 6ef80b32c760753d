package report

import (
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/topology"
)

func TestMapsShowTheRunsOwnCounters(t *testing.T) {
	e, run := simulate(t, "pfc-before-ecn", "duration=1ms", "warmup=0s")
	blocks := RunTopology(e, run)
	pauses, load := blocks[0].(Topology), blocks[len(blocks)-1].(Folded).Blocks[0].(Topology)
	root := pauses.Roots[0].portIn(e.Fabric.Graph)
	if name := e.Fabric.PortName(root.Peer()); name != "h4" || pauses.Values[root].V != 0 {
		t.Errorf("the root sends to %s, and was paused for %v us", name, pauses.Values[root].V)
	}
	// Four senders share one link, so each waits three quarters of the time, and that link is full.
	if waited := pauses.Values[e.Fabric.Nodes[0].Ports[0]].V; math.Abs(waited-750) > 30 || math.Abs(load.Values[root].V-0.97) > 0.03 {
		t.Errorf("h0 waited %v us, and the bottleneck's load is %v", waited, load.Values[root].V)
	}
}

func TestAMapOfAnyFabricShowsItsWorstPortAndItsRoot(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := func(most int) int { return rapid.IntRange(1, most).Draw(t, "size") }
		g := rapid.SampledFrom([]topology.Shape{
			topology.Dumbbell{HostsPerSide: size(20), Parallel: size(4)}, topology.FatTree{K: 2 * size(4)},
			topology.LeafSpine{Leaves: 2 * size(8), Spines: size(14), HostsPerLeaf: size(4), Rails: size(2), Parallel: size(2)},
		}).Draw(t, "shape").Build(topology.Cable{}, topology.Cable{})
		m := Topology{Graph: g, Values: make([]counter.Reading[float64], g.PortCount()), Spell: spellCount}
		for p := range m.Values {
			m.Values[p] = counter.Reading[float64]{V: float64(p % 3), Known: p%6 > 0}
		}
		worst, root := topology.PortID(size(g.PortCount())-1), g.End(topology.PortID(size(g.PortCount())-1))
		m.Values[worst], m.Roots = counter.Of(1000.0), []Root{{g.Nodes[root.Node].Name, counter.Of(root.Port), 7}}
		drawn, err := inline(m)
		for _, want := range []string{">" + g.NodeAt(worst).Name + "<", ">" + m.Roots[0].Node + "<", "root of 7 pause frames", "≤ 1,000"} {
			if err != nil || !strings.Contains(string(drawn.SVG), want) || strings.Contains(string(drawn.SVG), "NaN") {
				t.Fatalf("want %q and no NaN: %v", want, err)
			}
		}
	})
}
