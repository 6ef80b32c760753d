package sim

import (
	"github.com/rocelab/rocelab/fabric/unit"
)

// The engine decides which nodes may run, and how far.
//
// No node can affect another in less than the lookahead. Nodes are coloured so that no link joins
// two of a colour, and the colours take turns: one may run until a lookahead past the earliest event
// of the others. With two colours, as in any Clos, they leapfrog by twice the lookahead. Only one end
// of a link runs in a turn, so threads share out a colour's nodes with no locks, and the result
// cannot depend on which thread ran which.
type engine struct {
	lookahead unit.Time
	colours   []colour
	isLarge   bool // its nodes do not fit in the cache together
	turn      int
	reached   unit.Time // no node has run past this
	crew      *crew
	due       []*node
	// stirred has a bit for each switch port whose wire has filled since the switch last ran. Word 0
	// takes those of NICs, which have only one wire to look at.
	stirred []uint64

	settled     int // flows that have finished or failed
	lastSettled unit.Time
}

type colour struct {
	nodes    []*node
	next     []unit.Time // the next event of each node; apart from them so that idle ones cost one load
	earliest unit.Time
	frames   int // received in its last turn
}

// A notice tells the engine that an empty wire has filled, as its reader may be asleep.
type notice struct {
	at unit.Time
	to address
}

// An address finds a port's node in the engine's own tables, without touching the node.
type address struct {
	colour, place int32
	bit           uint32 // in engine.stirred
}

// add takes in a node that has been coloured.
func (e *engine) add(n *node) {
	for int(n.colour) >= len(e.colours) {
		e.colours = append(e.colours, colour{earliest: never})
	}
	c := &e.colours[n.colour]
	n.place = int32(len(c.nodes))
	c.nodes, c.next = append(c.nodes, n), append(c.next, never)
	e.wake(n.colour, n.place, n.alarms.next)
}

func (e *engine) wake(colour, place int32, at unit.Time) {
	c := &e.colours[colour]
	c.next[place], c.earliest = min(c.next[place], at), min(c.earliest, at)
}

// nextEvent returns the time of the earliest event anywhere.
func (e *engine) nextEvent() unit.Time {
	next := never
	for i := range e.colours {
		next = min(next, e.colours[i].earliest)
	}
	return next
}

// takeTurn lets the next colour run as far as is safe, but not to the barrier or past it.
func (e *engine) takeTurn(barrier unit.Time) {
	if e.turn++; e.turn == len(e.colours) {
		e.turn = 0
	}
	c := &e.colours[e.turn]
	horizon := min(barrier, c.earliest+2*e.lookahead) // its own frames may be answered
	for i := range e.colours {
		if i != e.turn {
			horizon = min(horizon, e.colours[i].earliest+e.lookahead)
		}
	}
	if c.earliest >= horizon {
		return
	}
	e.reached = max(e.reached, horizon)
	e.due, c.earliest = e.due[:0], never
	for i, next := range c.next {
		if next < horizon {
			e.due = append(e.due, c.nodes[i])
		} else {
			c.earliest = min(c.earliest, next)
		}
	}
	workers := e.crew.run(shift{e.due, c.next, horizon, e.isLarge && c.frames > cachedFrames}, c.frames)
	c.frames = 0
	for _, w := range workers {
		e.gather(c, w)
	}
}

// gather takes in what a worker learnt during c's turn. No step depends on the order of workers.
func (e *engine) gather(c *colour, w *worker) {
	for _, n := range w.notices {
		e.stirred[n.to.bit/64] |= 1 << (n.to.bit % 64)
		e.wake(n.to.colour, n.to.place, n.at)
	}
	for _, p := range w.pausing {
		at := p.out.front().at
		p.peer.owner.alarms.set(&p.peer.flowControl().incoming, at)
		e.wake(p.reader.colour, p.reader.place, at)
	}
	c.earliest, c.frames = min(c.earliest, w.earliest), c.frames+w.frames
	e.settled, e.lastSettled = e.settled+w.settled, max(e.lastSettled, w.lastSettled)
	w.notices, w.pausing, w.frames, w.settled = w.notices[:0], w.pausing[:0], 0, 0
}
