package topology

// A Star is hosts on one switch, s0.
type Star struct{ Hosts int }

// Size implements Shape.
func (s Star) Size() Size { return Size{Hosts: s.Hosts, Links: s.Hosts, Ports: s.Hosts} }

// Build implements Shape.
func (s Star) Build(toHost, _ Cable) *Graph {
	g := newGraph(s.Size())
	hub := g.addTier("s", 1, true)
	for host := range NodeID(s.Hosts) {
		g.connect(host, hub, toHost, 1)
	}
	return g
}

// A Dumbbell is two switches, s0 and s1, joined by Parallel links. The first half of the hosts is on s0.
type Dumbbell struct{ HostsPerSide, Parallel int }

// Size implements Shape.
func (d Dumbbell) Size() Size {
	return Size{Hosts: 2 * d.HostsPerSide, Links: 2*d.HostsPerSide + d.Parallel, Ports: d.HostsPerSide + d.Parallel}
}

// Build implements Shape.
func (d Dumbbell) Build(toHost, uplink Cable) *Graph {
	g := newGraph(d.Size())
	left := g.addTier("s", 2, true)
	for host := range 2 * d.HostsPerSide {
		g.connect(NodeID(host), left+NodeID(host/d.HostsPerSide), toHost, 1)
	}
	g.connect(left, left+1, uplink, d.Parallel)
	return g
}

// A LeafSpine joins every leaf to every spine by Parallel links. It is rail-optimised: each run of Rails
// leaves serves HostsPerLeaf hosts, whose NIC r is on the run's leaf r. Rails must divide Leaves.
type LeafSpine struct{ Leaves, Spines, HostsPerLeaf, Rails, Parallel int }

// Size implements Shape.
func (l LeafSpine) Size() Size {
	leafPorts := l.HostsPerLeaf + l.Spines*l.Parallel
	spinePorts := min(l.Spines, 1) * l.Leaves * l.Parallel
	return Size{Hosts: l.Leaves / l.Rails * l.HostsPerLeaf, Links: l.Leaves * leafPorts, Ports: max(leafPorts, spinePorts)}
}

// Build implements Shape.
func (l LeafSpine) Build(toHost, uplink Cable) *Graph {
	size := l.Size()
	g := newGraph(size)
	leaves, spines := g.addTier("leaf", l.Leaves, true), g.addTier("spine", l.Spines, true)
	for host := range size.Hosts {
		for rail := range l.Rails {
			g.connect(NodeID(host), leaves+NodeID(host/l.HostsPerLeaf*l.Rails+rail), toHost, 1)
		}
	}
	for leaf := range NodeID(l.Leaves) {
		for spine := range NodeID(l.Spines) {
			g.connect(leaves+leaf, spines+spine, uplink, l.Parallel)
		}
	}
	return g
}

// A FatTree has K pods of K/2 edge and K/2 aggregation switches under K²/4 cores, all with K ports
// (Al-Fares et al., SIGCOMM 2008). K must be even.
type FatTree struct{ K int }

// Size implements Shape.
func (f FatTree) Size() Size {
	hosts := f.K * f.K * f.K / 4
	return Size{Hosts: hosts, Links: 3 * hosts, Ports: f.K}
}

// Build implements Shape.
func (f FatTree) Build(toHost, uplink Cable) *Graph {
	size, half := f.Size(), NodeID(f.K/2)
	g := newGraph(size)
	perTier := f.K * f.K / 2
	edges, aggs, cores := g.addTier("edge", perTier, true), g.addTier("agg", perTier, true), g.addTier("core", perTier/2, true)
	for host := range NodeID(size.Hosts) {
		g.connect(host, edges+host/half, toHost, 1)
	}
	for edge := range NodeID(perTier) {
		for i := range half {
			g.connect(edges+edge, aggs+edge/half*half+i, uplink, 1)
		}
	}
	for agg := range NodeID(perTier) {
		for i := range half {
			g.connect(aggs+agg, cores+agg%half*half+i, uplink, 1)
		}
	}
	return g
}
