package report

import (
	"cmp"
	"slices"

	"github.com/rocelab/rocelab/fabric/topology"
)

// How many nodes a row of a Topology has room for.
const mostHostsShown, mostSwitchesShown = 32, 12

// A layout puts nodes in rows: hosts first, then switches by their hops from a host.
type layout struct {
	*topology.Graph
	rows   [][]topology.NodeID
	row    []int                       // by node, shown or not
	across map[topology.NodeID]float64 // of the nodes shown, from 0 to 1
}

// layOut shows the whole graph if it fits, and otherwise the ends of as many of the worst ports' links as do.
func layOut(g *topology.Graph, worstFirst []topology.PortID) layout {
	l := layout{Graph: g, row: tiers(g), across: map[topology.NodeID]float64{}}
	l.rows = make([][]topology.NodeID, slices.Max(l.row)+1)
	whole := true
	for node := range g.Nodes {
		whole = whole && l.show(topology.NodeID(node))
	}
	if !whole {
		clear(l.rows)
		clear(l.across)
		for _, p := range worstFirst {
			l.show(g.End(p).Node, g.End(p.Peer()).Node)
		}
	}
	l.arrange()
	return l
}

func tiers(g *topology.Graph) []int {
	tier := make([]int, len(g.Nodes))
	var reached []topology.NodeID
	for id, node := range g.Nodes {
		if node.IsSwitch {
			tier[id] = -1
		} else {
			reached = append(reached, topology.NodeID(id))
		}
	}
	for ; len(reached) > 0; reached = reached[1:] {
		for _, p := range g.Nodes[reached[0]].Ports {
			if far := g.End(p.Peer()).Node; tier[far] < 0 {
				tier[far], reached = tier[reached[0]]+1, append(reached, far)
			}
		}
	}
	for id := range tier {
		if tier[id] < 0 { // no host is known to reach it
			tier[id] = 1
		}
	}
	return tier
}

func (l layout) shows(node topology.NodeID) bool {
	_, shown := l.across[node]
	return shown
}

// show adds all the nodes, or none if one has no room.
func (l layout) show(nodes ...topology.NodeID) bool {
	nodes = slices.DeleteFunc(nodes, l.shows)
	if slices.ContainsFunc(nodes, func(node topology.NodeID) bool {
		return len(l.rows[l.row[node]]) >= mostHostsShown || l.row[node] > 0 && len(l.rows[l.row[node]]) >= mostSwitchesShown
	}) {
		return false
	}
	for _, node := range nodes {
		l.rows[l.row[node]], l.across[node] = append(l.rows[l.row[node]], node), 0
	}
	return true
}

// arrange groups hosts by their switch, and puts each switch above the middle of its neighbours in
// the row below (the barycentre rule of Sugiyama, Tagawa and Toda, 1981), or evenly if they would touch.
func (l layout) arrange() {
	for r, row := range l.rows {
		for _, node := range row {
			l.across[node] = l.wish(node)
		}
		slices.SortFunc(row, func(a, b topology.NodeID) int {
			return cmp.Or(cmp.Compare(l.across[a], l.across[b]), cmp.Compare(a, b))
		})
		crowded := r == 0
		for i := 1; i < len(row); i++ {
			crowded = crowded || l.across[row[i]]-l.across[row[i-1]] < 0.99/float64(max(len(row), mostSwitchesShown/2))
		}
		for i, node := range row {
			if even := (float64(i) + 0.5) / float64(len(row)); crowded || l.across[node] < 0.5/mostSwitchesShown || l.across[node] > 1-0.5/mostSwitchesShown {
				l.across[node] = even
			}
		}
	}
}

func (l layout) wish(node topology.NodeID) float64 {
	var sum, neighbours float64
	for _, p := range l.Nodes[node].Ports {
		switch far := l.End(p.Peer()).Node; {
		case l.row[node] == 0:
			return float64(far)
		case l.row[far] < l.row[node] && l.shows(far):
			sum, neighbours = sum+l.across[far], neighbours+1
		}
	}
	return sum / max(neighbours, 1)
}
