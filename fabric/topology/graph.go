// Package topology holds a fabric's nodes and links (graph.go) and builds the usual shapes.
package topology

import (
	"iter"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// MaxPorts is the most ports that one switch may have.
const MaxPorts = 2000

type (
	// NodeID indexes Graph.Nodes.
	NodeID int32
	// LinkID indexes Graph.Links.
	LinkID int32
	// PortID names one end of a link: link l has ports 2l and 2l+1. A host's port is a NIC.
	PortID int32
)

// Link returns the link that p ends.
func (p PortID) Link() LinkID { return LinkID(p / 2) }

// Peer returns the port at the other end of p's link.
func (p PortID) Peer() PortID { return p ^ 1 }

// A Graph is a fabric's cabling.
type Graph struct {
	Nodes  []Node
	Links  []Link
	Routes []StaticRoute
}

// A Node is a switch or a host. Hosts do not forward.
type Node struct {
	Name     string
	IsSwitch bool
	Ports    []PortID
}

// A Link is a full-duplex cable.
type Link struct {
	Ends  [2]End
	Rate  unit.Rate
	Delay unit.Time // one way
	At    source.Position
	// Channel names the port-channel. Its members between two switches count as one next hop.
	Channel string
	Loss    unit.Fraction // the chance that a frame is lost, in each direction
	Failure *Failure
}

// A Failure takes a link down for good.
type Failure struct {
	At      unit.Time
	Reroute unit.Time // how long traffic is still sent into it
}

// An End is where a link plugs in.
type End struct {
	Node NodeID
	Port string // Ethernet1/5 on a switch; nic0, nic1 on a host
}

// A StaticRoute overrides shortest-path routing at one switch.
type StaticRoute struct {
	Switch NodeID
	From   []PortID // source NICs; empty for all
	To     []PortID // destination NICs
	Via    []PortID // ports of Switch; several share the flows by hash
	At     source.Position
}

// PortCount returns the number of PortIDs.
func (g *Graph) PortCount() int { return 2 * len(g.Links) }

// PortIDs yields every port.
func (g *Graph) PortIDs() iter.Seq[PortID] {
	return func(yield func(PortID) bool) {
		for p := range PortID(g.PortCount()) {
			if !yield(p) {
				return
			}
		}
	}
}

// End returns the node and name of port p.
func (g *Graph) End(p PortID) End { return g.Links[p.Link()].Ends[p%2] }

// LinkAt returns the link that p ends.
func (g *Graph) LinkAt(p PortID) *Link { return &g.Links[p.Link()] }

// NodeAt returns the node that owns p.
func (g *Graph) NodeAt(p PortID) *Node { return &g.Nodes[g.End(p).Node] }

// PortName names p as scenarios do: s0:Ethernet1/5, h0, or h0/nic1 on a host with several NICs.
func (g *Graph) PortName(p PortID) string {
	switch node := g.NodeAt(p); {
	case node.IsSwitch:
		return node.Name + ":" + g.End(p).Port
	case len(node.Ports) > 1:
		return node.Name + "/" + g.End(p).Port
	default:
		return node.Name
	}
}

// TrailingNumber returns the number that ends a name, such as 5 in Ethernet1/5.
func TrailingNumber(name string) (int, bool) {
	number, err := strconv.Atoi(name[len(strings.TrimRight(name, "0123456789")):])
	return number, err == nil
}
