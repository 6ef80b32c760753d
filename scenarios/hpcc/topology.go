package hpcc

import (
	"strconv"

	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// Limits of a topology. Addresses have 16 bits for the node, and the links must fit a scenario file.
const (
	mostNodes = 1 << 16
	mostLinks = 100_000
	mostPorts = 256
)

type nodeID int32

type network struct {
	nodes  []node
	links  []*link // those that carry traffic
	byEnds map[[2]nodeID]*link
}

type node struct {
	isSwitch bool
	ports    int
	links    []*link
}

type link struct {
	at    source.Position
	ends  [2]nodeID
	ports [2]int // from 1, in the order of each node's links
	cable
	// spares are further links between the same nodes. They carry nothing, but take headroom.
	spares int
}

type cable struct {
	rate  unit.Rate
	delay unit.Time
	loss  unit.Fraction
}

func (l *link) beyond(from nodeID) nodeID { return l.ends[0] + l.ends[1] - from }

func unordered(ends [2]nodeID) [2]nodeID {
	return [2]nodeID{min(ends[0], ends[1]), max(ends[0], ends[1])}
}

// name keeps the node's id, which the ECMP hash is made from.
func (n *network) name(id nodeID) string {
	if n.nodes[id].isSwitch {
		return "s" + strconv.Itoa(int(id))
	}
	return "h" + strconv.Itoa(int(id))
}

func (n *network) readID(t *tokens, what string) nodeID {
	return nodeID(t.whole(what, 0, int64(len(n.nodes)-1)))
}

func (c *Case) readTopology(t *tokens) {
	nodes := t.whole("the node count", 2, mostNodes)
	switches, links := t.whole("the switch count", 0, nodes), t.whole("the link count", 1, mostLinks)
	counts := t.at
	n := &network{nodes: make([]node, nodes), byEnds: map[[2]nodeID]*link{}}
	for i := int64(0); i < switches && t.err == nil; i++ {
		id := n.readID(t, "a switch's id")
		if n.nodes[id].isSwitch {
			t.fail(t.at, "switch %d is listed twice: check the ids against the count of %d on line %d", id, switches, counts.Line)
		}
		n.nodes[id].isSwitch = true
	}
	// A wrong count would shift every later word, and be blamed on one of those.
	if t.moreOnLine() && t.nextLine > counts.Line {
		t.fail(counts, "this promises %d switches, and line %d does not end with the last of them: correct the count or the ids", switches, t.at.Line)
	}
	t.rows("links", links, counts, func() { n.readLink(t, c.config.loss) })
	c.network = n
}

func (n *network) readLink(t *tokens, usualLoss unit.Fraction) {
	l := &link{ends: [2]nodeID{n.readID(t, "a link's first node"), n.readID(t, "a link's second node")}}
	l.at = t.at
	l.rate, l.delay = quantity(t, "a link's rate", slowest, fastest), quantity(t, "a link's delay", unit.Nanosecond, unit.Second)
	if l.loss = unit.Fraction(t.decimal("a link's loss", 0, 1)); l.loss == 0 {
		l.loss = usualLoss
	}
	if l.ends[0] == l.ends[1] {
		t.fail(l.at, "this link joins node %d to itself: name another node", l.ends[0])
	}
	for side, id := range l.ends {
		n.nodes[id].ports++
		if l.ports[side] = n.nodes[id].ports; l.ports[side] > mostPorts {
			t.fail(l.at, "node %d has more than the simulator's %d ports: split it into several", id, mostPorts)
		}
	}
	if first := n.byEnds[unordered(l.ends)]; first != nil {
		if first.spares++; first.cable != l.cable {
			t.fail(l.at, "the simulator routes over only one link between two nodes, and this differs from that on line %d: keep one of the two", first.at.Line)
		}
		return
	}
	n.links, n.byEnds[unordered(l.ends)] = append(n.links, l), l
	for _, id := range l.ends {
		end := &n.nodes[id]
		if end.links = append(end.links, l); !end.isSwitch && len(end.links) > 1 {
			t.fail(l.at, "host %d already has the link on line %d, and how the simulator spreads flows over a host's NICs is not modelled: "+
				"keep one link, or list node %[1]d among the switches", id, end.links[0].at.Line)
		}
	}
}
