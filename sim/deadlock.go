package sim

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim/result"
)

// deadlocks are the cyclic buffer dependencies that have frozen (Hu et al., HotNets 2016).
type deadlocks struct {
	stuck map[*queue]bool // in a cycle or behind one, at the last search
	found []result.Cycle
	known map[cycleID]bool
}

// A cycleID tells a standing deadlock from one that formed again after a watchdog broke it.
type cycleID struct {
	first  *queue
	formed unit.Time
}

// findDeadlocks looks for paused queues that wait only for one another.
func (s *Simulation) findDeadlocks() {
	d := &s.deadlocks
	d.stuck = nil
	queues, waitsFor := s.longPausedQueues()
	if len(queues) < 2 {
		return
	}
	d.stuck = map[*queue]bool{}
	for _, q := range queues {
		d.stuck[q] = true
	}
	for freed := true; freed; {
		freed = false
		for _, q := range queues {
			if d.stuck[q] && slices.ContainsFunc(waitsFor[q], func(next *queue) bool { return !d.stuck[next] }) {
				delete(d.stuck, q)
				freed = true
			}
		}
	}
	queues = slices.DeleteFunc(queues, func(q *queue) bool { return !d.stuck[q] })
	for _, knot := range knots(queues, waitsFor) {
		s.recordCycle(cycleIn(knot, waitsFor))
	}
}

// longPausedQueues returns the switch queues that another switch holds paused, and for each the queues
// there that must drain before it is let go.
func (s *Simulation) longPausedQueues() (queues []*queue, waitsFor map[*queue][]*queue) {
	for _, p := range s.ports {
		if p.paused == 0 || s.nics[p.id] != nil || s.nics[p.peer.id] != nil {
			continue
		}
		next := s.switchAt(p.peer.id)
		for _, q := range s.switchAt(p.id).ports[p.index].queues {
			if q == nil || !q.paused() || q.frames.empty() || !s.staysPaused(p, q.priority) {
				continue
			}
			if holders := next.holding(p.peer, q.priority); len(holders) > 0 {
				if waitsFor == nil {
					waitsFor = map[*queue][]*queue{}
				}
				queues, waitsFor[q] = append(queues, q), holders
			}
		}
	}
	return queues, waitsFor
}

// holding returns the queues with frames that keep an ingress port pausing a priority, or none if
// one of them is free to drain.
func (s *switchNode) holding(ingress *port, priority device.Priority) (queues []*queue) {
	for _, a := range s.ports[ingress.index].accounts {
		if a == nil || !a.pausing || a.priority != priority {
			continue
		}
		for _, t := range a.lanes {
			if l := &s.lanes[t]; l.held > 0 {
				if !l.queue.paused() || l.egress.peer.owner.isNIC() {
					return nil
				}
				queues = append(queues, l.queue)
			}
		}
	}
	return queues
}

func (n *node) isNIC() bool {
	_, is := n.model.(*nic)
	return is
}

// knots returns the groups of queues that can all reach one another, in the order of queues.
func knots(queues []*queue, waitsFor map[*queue][]*queue) (groups [][]*queue) {
	dependencies, number := simple.NewDirectedGraph(), map[*queue]simple.Node{}
	for i, q := range queues {
		number[q] = simple.Node(i)
	}
	for _, q := range queues {
		for _, next := range waitsFor[q] {
			dependencies.SetEdge(simple.Edge{F: number[q], T: number[next]})
		}
	}
	for _, component := range topo.TarjanSCC(dependencies) {
		if len(component) > 1 {
			slices.SortFunc(component, func(a, b graph.Node) int { return cmp.Compare(a.ID(), b.ID()) })
			group := make([]*queue, len(component))
			for i, n := range component {
				group[i] = queues[n.ID()]
			}
			groups = append(groups, group)
		}
	}
	slices.SortFunc(groups, func(a, b []*queue) int { return cmp.Compare(number[a[0]], number[b[0]]) })
	return groups
}

// cycleIn follows waits inside a knot until one comes round.
func cycleIn(knot []*queue, waitsFor map[*queue][]*queue) []*queue {
	path := []*queue{knot[0]}
	for {
		waits := waitsFor[path[len(path)-1]]
		next := waits[slices.IndexFunc(waits, func(q *queue) bool { return slices.Contains(knot, q) })]
		if i := slices.Index(path, next); i >= 0 {
			return path[i:]
		}
		path = append(path, next)
	}
}

func (s *Simulation) recordCycle(queues []*queue) {
	d, cycle := &s.deadlocks, result.Cycle{}
	for _, q := range queues {
		cycle.Found = max(cycle.Found, q.port.history(q.priority).pausedSince)
		cycle.Queues = append(cycle.Queues, s.describe(queueID{q.port.id, q.priority}))
	}
	if id := (cycleID{queues[0], cycle.Found}); !d.known[id] {
		if d.known == nil {
			d.known = map[cycleID]bool{}
		}
		d.known[id], d.found = true, append(d.found, cycle)
	}
}
