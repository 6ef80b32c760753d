package scenarios

import (
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/scenarios/document"
)

type routeSpec struct {
	At     source.Position
	Switch document.Text   `key:"at" need:"s0"`
	To     []document.Text `key:"to" need:"h2"`
	From   []document.Text `key:"from"`
	Via    []document.Text `key:"via" need:"s1"`
}

func (b *builder) addRoutes(routes []routeSpec) {
	for _, spec := range routes {
		if spec.Switch.V == "" {
			continue
		}
		node, ok := b.node(spec.Switch, switches)
		if !ok {
			continue
		}
		route := topology.StaticRoute{Switch: node, At: spec.At, To: b.nics(spec.To, everyNIC), From: b.nics(spec.From, everyNIC)}
		for _, via := range spec.Via {
			route.Via = append(route.Via, b.nextHops(node, via)...)
		}
		slices.Sort(route.Via)
		route.Via = slices.Compact(route.Via)
		b.names.Routes = append(b.names.Routes, route)
	}
}

// nextHops returns the ports of a switch that have this name, or lead to the neighbour that has it.
func (b *builder) nextHops(node topology.NodeID, via document.Text) (hops []topology.PortID) {
	g, wanted := b.names, portKey(via.V)
	for _, p := range g.Nodes[node].Ports {
		isNamed := func(name string) bool { return strings.EqualFold(name, via.V) }
		if portKey(g.End(p).Port) == wanted || isNamed(g.NodeAt(p.Peer()).Name) || isNamed(g.PortName(p)) || isNamed(g.PortName(p.Peer())) {
			hops = append(hops, p)
		}
	}
	if hops == nil && via.V != "" {
		b.fail(via.At, "%q is neither a neighbour nor a port of %s: %s", via.V, g.Nodes[node].Name,
			source.Suggest("", g.neighbours(g.Nodes[node].Ports)))
	}
	return hops
}
