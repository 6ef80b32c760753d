package topology

import (
	"strconv"

	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// Limits on the size of a fabric. Check a Shape's Size against them before building it.
const (
	MaxHosts = 1 << 20
	MaxLinks = 1 << 22
)

// AddNode adds a switch or a host with no ports yet.
func (g *Graph) AddNode(name string, isSwitch bool) NodeID {
	g.Nodes = append(g.Nodes, Node{Name: name, IsSwitch: isSwitch})
	return NodeID(len(g.Nodes) - 1)
}

// AddLink plugs a link in. An end with no port name takes its node's next: nic0 or Ethernet1/1 at first.
func (g *Graph) AddLink(link Link) LinkID {
	id := LinkID(len(g.Links))
	for side := range link.Ends {
		end := &link.Ends[side]
		node := &g.Nodes[end.Node]
		switch {
		case end.Port != "":
		case node.IsSwitch:
			end.Port = "Ethernet1/" + strconv.Itoa(len(node.Ports)+1)
		default:
			end.Port = "nic" + strconv.Itoa(len(node.Ports))
		}
		node.Ports = append(node.Ports, PortID(2*int(id)+side))
	}
	g.Links = append(g.Links, link)
	return id
}

// A Cable is what the links of one tier have in common.
type Cable struct {
	Rate  unit.Rate
	Delay unit.Time
	At    source.Position
}

// A Shape is a topology that a few numbers describe. Its hosts are its first nodes, h0 onwards, and a
// switch's ports face the hosts before they face away from them.
type Shape interface {
	Size() Size
	Build(toHost, uplink Cable) *Graph
}

// Size is what a Shape will take.
type Size struct {
	Hosts, Links int
	Ports        int // of the largest switch
}

func newGraph(size Size) *Graph {
	g := &Graph{Links: make([]Link, 0, size.Links)}
	g.addTier("h", size.Hosts, false)
	return g
}

// addTier adds count numbered nodes and returns the first.
func (g *Graph) addTier(prefix string, count int, isSwitch bool) NodeID {
	first := NodeID(len(g.Nodes))
	for i := range count {
		g.AddNode(prefix+strconv.Itoa(i), isSwitch)
	}
	return first
}

func (g *Graph) connect(a, b NodeID, cable Cable, count int) {
	for range count {
		g.AddLink(Link{Ends: [2]End{{Node: a}, {Node: b}}, Rate: cable.Rate, Delay: cable.Delay, At: cable.At})
	}
}
