// Package route finds the path of a flow: static routes first, then shortest paths with per-flow
// ECMP. Start at Router.Path.
package route

import (
	"cmp"
	"errors"
	"slices"

	"github.com/rocelab/rocelab/fabric"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/topology"
)

// ErrNoPath means that no working links join the two NICs.
var ErrNoPath = errors.New("no path")

// A Router routes over the links that are up. It is not safe for concurrent use.
type Router struct {
	fabric   *fabric.Fabric
	isDown   func(topology.LinkID) bool
	switches []switchTable
	index    []int32   // of each node in switches
	number   []uint32  // of each node, for the hash
	distance [][]int32 // hops to each switch, worked out when it is first a destination
	choices  []int
}

type switchTable struct {
	seed uint32
	// The next hops, by descending node number: the switch that each leads to, and its links, of
	// which a port-channel has several.
	neighbours []int32
	members    [][]topology.PortID
	static     []*topology.StaticRoute
}

// New returns a router whose hashes follow from seed.
func New(f *fabric.Fabric, seed uint64, isDown func(topology.LinkID) bool) *Router {
	r := &Router{fabric: f, isDown: isDown, index: make([]int32, len(f.Nodes)), number: make([]uint32, len(f.Nodes))}
	for id, node := range f.Nodes {
		r.number[id] = nodeNumber(node.Name, id)
		if node.IsSwitch {
			r.index[id] = int32(len(r.switches))
			r.switches = append(r.switches, switchTable{seed: hashSeed(f.Switches[id], node.Name, r.number[id], seed)})
		}
	}
	for id, node := range f.Nodes {
		if node.IsSwitch {
			r.findNextHops(&r.switches[r.index[id]], node.Ports)
		}
	}
	for i := range f.Routes {
		table := &r.switches[r.index[f.Routes[i].Switch]]
		table.static = append(table.static, &f.Routes[i])
	}
	r.distance = make([][]int32, len(r.switches))
	return r
}

func (r *Router) findNextHops(table *switchTable, ports []topology.PortID) {
	f := r.fabric
	peer := func(p topology.PortID) topology.NodeID { return f.End(p.Peer()).Node }
	ports = slices.DeleteFunc(slices.Clone(ports), func(p topology.PortID) bool {
		return !f.Nodes[peer(p)].IsSwitch || r.isDown(p.Link())
	})
	slices.SortStableFunc(ports, func(a, b topology.PortID) int {
		if x, y := peer(a), peer(b); x != y {
			return cmp.Or(cmp.Compare(r.number[y], r.number[x]), cmp.Compare(y, x))
		}
		return cmp.Compare(f.LinkAt(a).Channel, f.LinkAt(b).Channel)
	})
	for len(ports) > 0 {
		first, n := ports[0], 1
		for channel := f.LinkAt(first).Channel; channel != "" && n < len(ports) &&
			peer(ports[n]) == peer(first) && f.LinkAt(ports[n]).Channel == channel; {
			n++
		}
		table.neighbours = append(table.neighbours, r.index[peer(first)])
		table.members = append(table.members, ports[:n])
		ports = ports[n:]
	}
}

// Path appends to path the ports by which the flow's frames leave, its own NIC first. The error is
// ErrNoPath, or a *source.Problem when static routes form a loop.
func (r *Router) Path(path []topology.PortID, flow Tuple) ([]topology.PortID, error) {
	f, lastPort := r.fabric, flow.To.Peer()
	if r.isDown(flow.From.Link()) || r.isDown(flow.To.Link()) {
		return path, ErrNoPath
	}
	key := r.hashKey(flow)
	var lastStatic *topology.StaticRoute
	for port, hops := flow.From, 0; ; hops++ {
		path = append(path, port)
		if port == lastPort {
			return path, nil
		}
		here := f.End(port.Peer()).Node
		if !f.Nodes[here].IsSwitch || !f.NodeAt(lastPort).IsSwitch {
			return path, ErrNoPath
		}
		if hops > len(r.switches) {
			return path, source.Problemf(lastStatic.At, "this route sends traffic from %s to %s round a loop: "+
				"give each switch on the way a route that leads on", f.PortName(flow.From), f.PortName(flow.To))
		}
		table := &r.switches[r.index[here]]
		if static, via := r.staticRoute(table, flow); static != nil {
			lastStatic, port = static, via[key.pick(table.seed, len(via))]
		} else if here == f.End(lastPort).Node {
			port = lastPort
		} else if members := r.shortestHop(r.index[here], r.index[f.End(lastPort).Node], &key); members != nil {
			port = members[key.pick(^table.seed, len(members))]
		} else {
			return path, ErrNoPath
		}
	}
}

// staticRoute returns the first route that matches the flow and has a link up, with those links.
func (r *Router) staticRoute(table *switchTable, flow Tuple) (*topology.StaticRoute, []topology.PortID) {
	for _, route := range table.static {
		if slices.Contains(route.To, flow.To) && (len(route.From) == 0 || slices.Contains(route.From, flow.From)) {
			via := slices.DeleteFunc(slices.Clone(route.Via), func(p topology.PortID) bool { return r.isDown(p.Link()) })
			if len(via) > 0 {
				return route, via
			}
		}
	}
	return nil, nil
}

func (r *Router) shortestHop(here, destination int32, key *hashKey) []topology.PortID {
	table, distance := &r.switches[here], r.distancesTo(destination)
	if distance[here] == unreached {
		return nil
	}
	r.choices = r.choices[:0]
	for i, neighbour := range table.neighbours {
		if distance[neighbour] == distance[here]-1 {
			r.choices = append(r.choices, i)
		}
	}
	return table.members[r.choices[key.pick(table.seed, len(r.choices))]]
}

const unreached = -1

func (r *Router) distancesTo(destination int32) []int32 {
	if r.distance[destination] == nil {
		distance := slices.Repeat([]int32{unreached}, len(r.switches))
		distance[destination] = 0
		found := append(make([]int32, 0, len(r.switches)), destination)
		for i := 0; i < len(found) && len(found) < len(r.switches); i++ {
			for _, neighbour := range r.switches[found[i]].neighbours {
				if distance[neighbour] == unreached {
					distance[neighbour] = distance[found[i]] + 1
					found = append(found, neighbour)
				}
			}
		}
		r.distance[destination] = distance
	}
	return r.distance[destination]
}
