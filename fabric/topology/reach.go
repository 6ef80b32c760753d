package topology

// Reach tells which NICs have a path between them while every link is up.
type Reach struct {
	island []int32 // by PortID; equal for ports that have such a path
}

// Reach finds the parts of g that switches hold together.
func (g *Graph) Reach() Reach {
	island := make([]int32, g.PortCount())
	visited := make([]bool, len(g.Nodes))
	var pending []PortID
	for first := range PortID(len(island)) {
		for pending = append(pending, first); len(pending) > 0; {
			p := pending[len(pending)-1]
			pending = pending[:len(pending)-1]
			if island[p] != 0 {
				continue
			}
			island[p] = int32(first) + 1
			pending = append(pending, p.Peer())
			if node := g.End(p).Node; g.Nodes[node].IsSwitch && !visited[node] {
				visited[node] = true
				pending = append(pending, g.Nodes[node].Ports...)
			}
		}
	}
	return Reach{island}
}

// Joins reports whether a frame can pass from one NIC to the other.
func (r Reach) Joins(from, to PortID) bool { return r.island[from] == r.island[to] }
