package topology

import (
	"slices"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/fabric/unit"
)

var toHost, uplink = Cable{Rate: 100 * unit.Gbps}, Cable{Rate: 400 * unit.Gbps}

func TestShapesAreAsLargeAsTheySay(t *testing.T) {
	for _, shape := range []Shape{
		Star{9}, Dumbbell{2, 1}, Dumbbell{3, 2}, FatTree{2}, FatTree{6},
		LeafSpine{8, 4, 16, 1, 1}, LeafSpine{8, 2, 1, 4, 3},
	} {
		g := shape.Build(toHost, uplink)
		got, names, reach := Size{Links: len(g.Links)}, map[string]bool{}, g.Reach()
		for _, node := range g.Nodes {
			if node.IsSwitch {
				got.Ports = max(got.Ports, len(node.Ports))
			} else {
				got.Hosts++
			}
			for _, p := range node.Ports {
				names[g.PortName(p)] = true
				isUplink := node.IsSwitch && g.NodeAt(p.Peer()).IsSwitch
				if g.NodeAt(p).Name != node.Name || !reach.Joins(0, p) || isUplink != (g.LinkAt(p).Rate == uplink.Rate) {
					t.Fatalf("%#v: %s is miswired", shape, g.PortName(p))
				}
			}
		}
		if got != shape.Size() || len(names) != g.PortCount() {
			t.Errorf("%#v: built %+v with %d port names, but said %+v", shape, got, len(names), shape.Size())
		}
	}
}

func peers(g *Graph, name string) string {
	var names []string
	for _, p := range g.Nodes[slices.IndexFunc(g.Nodes, func(n Node) bool { return n.Name == name })].Ports {
		names = append(names, g.PortName(p.Peer()))
	}
	return strings.ReplaceAll(strings.Join(names, " "), "Ethernet1/", "")
}

func TestWiring(t *testing.T) {
	rails := LeafSpine{Leaves: 4, Spines: 1, HostsPerLeaf: 2, Rails: 2, Parallel: 2}
	for _, c := range []struct {
		shape      Shape
		node, want string
	}{
		{Dumbbell{2, 1}, "s1", "h2 h3 s0:3"},
		{rails, "h2", "leaf2:1 leaf3:1"},
		{rails, "leaf1", "h0/nic1 h1/nic1 spine0:3 spine0:4"},
		{FatTree{4}, "edge3", "h6 h7 agg2:2 agg3:2"},
		{FatTree{4}, "core2", "agg1:3 agg3:3 agg5:3 agg7:3"},
	} {
		if got := peers(c.shape.Build(toHost, uplink), c.node); got != c.want {
			t.Errorf("%s of %#v faces %s, want %s", c.node, c.shape, got, c.want)
		}
	}
}

func TestHostsDoNotForward(t *testing.T) {
	g := LeafSpine{Leaves: 2, HostsPerLeaf: 2, Rails: 2, Parallel: 1}.Build(toHost, uplink)
	h0, h1, reach := g.Nodes[0].Ports, g.Nodes[1].Ports, g.Reach()
	if !reach.Joins(h0[1], h1[1]) || reach.Joins(h0[0], h1[1]) || reach.Joins(h0[0], h0[1]) {
		t.Error("without spines, only the NICs of one rail reach each other")
	}
}
