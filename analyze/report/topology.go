package report

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg/draw"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/topology"
)

// A Topology is a map of a fabric in which each half of a link is coloured by a value of the port at
// that end. Of a large fabric it shows the worst part. layout.go places the nodes, and
// topology_plot.go paints them.
type Topology struct {
	pictured
	Name, Title, Note string // Name goes in its file's name
	Basis             Basis
	Graph             *topology.Graph
	Values            []counter.Reading[float64] // by PortID
	Measure           string                     // what they are
	Spell             func(float64) string       // one of them, with its unit
	Roots             []Root                     // most pauses first
}

// A Root is where a tree of pauses starts.
type Root struct {
	Node        string                  // a switch, a host or a NIC
	Port        counter.Reading[string] // unknown when counters do not tell which of the node's it is
	PauseFrames int64
}

const mostRootsShown = 3

// Links darken and widen together, so they need no colour vision.
var (
	unknownLink = draw.LineStyle{Color: ruleInk, Width: 0.5, Dashes: limitDashes[1]}
	idleLink    = draw.LineStyle{Color: color.Gray{Y: 0xcc}, Width: 0.5}
	busyLinks   = []draw.LineStyle{
		{Color: color.RGBA{0xf7, 0xc9, 0x6b, 0xff}, Width: 1}, {Color: color.RGBA{0xf0, 0x8a, 0x3c, 0xff}, Width: 1.4},
		{Color: color.RGBA{0xd1, 0x49, 0x5b, 0xff}, Width: 1.8}, {Color: color.RGBA{0x8c, 0x29, 0x81, 0xff}, Width: 2.2},
		{Color: color.RGBA{0x35, 0x12, 0x6b, 0xff}, Width: 2.6},
	}
)

func (m Topology) highest() (most float64) {
	for _, value := range m.Values {
		most = max(most, value.V)
	}
	return most
}

// A mapping is a Topology being drawn.
type mapping struct {
	Topology
	layout
	step  float64           // from one style of link to the next
	roots []topology.PortID // of the Roots shown
}

func (m Topology) drawing() (drawing, error) {
	d := mapping{Topology: m, step: roundStep(m.highest(), float64(len(busyLinks)))}
	if m.Spell(d.step) == m.Spell(0) { // counts have no fractions
		d.step = 1
	}
	for _, root := range m.Roots[:min(len(m.Roots), mostRootsShown)] {
		d.roots = append(d.roots, root.portIn(m.Graph))
	}
	worst := slices.DeleteFunc(slices.Collect(m.Graph.PortIDs()), func(p topology.PortID) bool { return m.Values[p].V == 0 })
	slices.SortStableFunc(worst, func(a, b topology.PortID) int { return cmp.Compare(m.Values[b].V, m.Values[a].V) })
	d.layout = layOut(m.Graph, slices.Concat(d.roots, worst))
	note := m.Note
	if len(worst) > 0 {
		note += fmt.Sprintf(" The highest is %s, at %s.", m.Spell(m.highest()), m.Graph.PortName(worst[0]))
	}
	if shown := len(d.across); shown < len(m.Graph.Nodes) {
		note += fmt.Sprintf(" Only the worst part is drawn: %d of %s.", shown, output.Plural(len(m.Graph.Nodes), "node"))
	}
	return drawing{"topology-" + m.Name, m.Title, note, m.Basis, d.height(), d.paint}, nil
}

// portIn returns the root's port, or any port of its node if that is unknown.
func (root Root) portIn(g *topology.Graph) topology.PortID {
	for p := range g.PortIDs() {
		node := g.NodeAt(p)
		if node.Name == root.Node && (!root.Port.Known || g.End(p).Port == root.Port.V) || !node.IsSwitch && g.PortName(p) == root.Node {
			return p
		}
	}
	panic("a root of pauses is not in its fabric: " + root.Node)
}

func (m mapping) styleOf(p topology.PortID) draw.LineStyle {
	switch value := m.Values[p]; {
	case !value.Known:
		return unknownLink
	case value.V == 0:
		return idleLink
	default:
		return busyLinks[min(int(math.Ceil(value.V/m.step)), len(busyLinks))-1]
	}
}

func (m mapping) describeRoot(i int) string {
	p, frames := m.roots[i], output.Plural(m.Roots[i].PauseFrames, "pause frame")
	switch name := shorten(m.PortName(p)); {
	case !m.Roots[i].Port.Known:
		return fmt.Sprintf("root of %s: a queue of %s", frames, shorten(m.Roots[i].Node))
	case m.NodeAt(p).IsSwitch:
		return fmt.Sprintf("root of %s: the queue at %s to %s", frames, name, shorten(m.PortName(p.Peer())))
	default:
		return fmt.Sprintf("root of %s: the NIC of %s", frames, name)
	}
}
