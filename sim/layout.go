package sim

import (
	"cmp"
	"slices"

	"github.com/rocelab/rocelab/fabric/topology"
)

const uncoloured = -1

// enlistNodes hands every node to the engine, and tells each port where to find its peer there.
func (s *Simulation) enlistNodes() {
	s.isLarge = len(s.ports) > cachedPorts
	s.colourNodes()
	for _, n := range s.nodesSideBySide() {
		n.routes = s.routes
		s.add(n)
	}
	firstWord, words := make([]int, len(s.switches)+1), 1
	for id, sw := range s.switches {
		if firstWord[id] = words; sw != nil {
			words += (len(sw.ports) + 63) / 64
		}
	}
	firstWord[len(s.switches)], s.stirred = words, make([]uint64, words)
	for _, p := range s.ports {
		p.peer.reader = address{colour: p.owner.colour, place: p.owner.place}
		if id := s.Fabric.End(p.id).Node; s.switches[id] != nil {
			s.switches[id].stirred = s.stirred[firstWord[id]:firstWord[id+1]]
			p.peer.reader.bit = uint32(64*firstWord[id]) + uint32(p.index)
		}
	}
}

// portsOf returns the ports of the node that owns p: a NIC has only itself.
func (s *Simulation) portsOf(p *port) []topology.PortID {
	if s.nics[p.id] != nil {
		return []topology.PortID{p.id}
	}
	return s.Fabric.NodeAt(p.id).Ports
}

// colourNodes gives each node the first colour that no neighbour has. Going breadth first needs only
// two colours wherever two are enough.
func (s *Simulation) colourNodes() {
	var taken []int32
	for _, first := range s.ports {
		for found := []*port{first}; len(found) > 0; found = found[1:] {
			at := found[0]
			if at.owner.colour != uncoloured {
				continue
			}
			taken = taken[:0]
			for _, p := range s.portsOf(at) {
				if peer := s.ports[p].peer; peer.owner.colour == uncoloured {
					found = append(found, peer)
				} else {
					taken = append(taken, peer.owner.colour)
				}
			}
			for at.owner.colour = 0; slices.Contains(taken, at.owner.colour); {
				at.owner.colour++
			}
		}
	}
}

// nodesSideBySide orders the nodes by how far along their tier they stand. In a Clos, a stretch of
// that order is a set of whole pods, so the thread that takes it exchanges few frames with the others.
func (s *Simulation) nodesSideBySide() []*node {
	type standing struct {
		*node
		along float64
	}
	var all []standing
	for _, tier := range s.tiers() {
		for i, n := range tier {
			all = append(all, standing{n, float64(i) / float64(len(tier))})
		}
	}
	slices.SortStableFunc(all, func(a, b standing) int { return cmp.Compare(a.along, b.along) })
	nodes := make([]*node, len(all))
	for i := range all {
		nodes[i] = all[i].node
	}
	return nodes
}

// tiers sorts the cabled nodes by their hops from a host, each tier in the fabric's own order.
// Switches that no host can reach join the NICs.
func (s *Simulation) tiers() (tiers [][]*node) {
	f := s.Fabric
	hops, found := make([]int, len(f.Nodes)), []topology.NodeID{}
	for id, sw := range s.switches {
		if sw == nil {
			found = append(found, topology.NodeID(id))
		}
	}
	for ; len(found) > 0; found = found[1:] {
		for _, p := range f.Nodes[found[0]].Ports {
			if next := f.End(p.Peer()).Node; s.switches[next] != nil && hops[next] == 0 {
				hops[next], found = hops[found[0]]+1, append(found, next)
			}
		}
	}
	tiers = make([][]*node, 1+slices.Max(hops))
	for id, node := range f.Nodes {
		for i, p := range node.Ports {
			if i == 0 || !node.IsSwitch {
				tiers[hops[id]] = append(tiers[hops[id]], s.ports[p].owner)
			}
		}
	}
	return tiers
}
