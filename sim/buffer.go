package sim

import (
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/unit"
)

// noLimit is a size that no buffer reaches, and that is safe to add to.
const noLimit = unit.Bytes(1) << 60

// A cellSize rounds frames up to whole cells without dividing.
type cellSize struct{ size, reciprocal uint64 }

func newCellSize(cell unit.Bytes) cellSize {
	return cellSize{uint64(cell), (1<<32)/uint64(cell) + 1}
}

func (c cellSize) round(frame uint16) unit.Bytes {
	return unit.Bytes((uint64(frame) + c.size - 1) * c.reciprocal >> 32 * c.size)
}

// A pool is the shared part of one slice of a buffer.
type pool struct{ free, leastFree unit.Bytes }

func (p *pool) take(cells unit.Bytes) {
	p.free -= cells
	p.leastFree = min(p.leastFree, p.free)
}

// An account is the buffer that one class of one ingress port holds. PFC is decided here, while ECN
// looks at an egress queue, which is why their thresholds cannot be compared directly.
type account struct {
	total    gauge // headroom included
	headroom gauge
	pool     *pool

	// The threshold is base + alpha * the free pool (Choudhury and Hahne, 1998).
	base         unit.Bytes
	alpha        float64
	reserve      unit.Bytes
	lossless     bool
	pausing      bool
	fullVOQs     int32
	headroomSize unit.Bytes
	resumeGap    unit.Bytes
	resumeFloor  unit.Bytes // at or below this it resumes whatever the threshold

	port     *switchPort
	priority device.Priority
	lanes    []target
	laneTo   []target // by egress port
	dropped  losses
}

func (a *account) threshold() unit.Bytes { return a.base + unit.Bytes(a.alpha*float64(a.pool.free)) }

// pooled returns how much of what the account holds below headroom comes from the pool.
func (a *account) pooled(held unit.Bytes) unit.Bytes { return max(held-a.reserve, 0) }

// admit charges a frame to its lane's account, pausing or dropping as need be.
func (s *switchNode) admit(now unit.Time, l *lane, cells unit.Bytes, size uint16) bool {
	a := l.account
	if !a.lossless {
		return l.admitLossy(cells, size)
	}
	held := a.total.level - a.headroom.level
	fromPool := a.pooled(held+cells) - a.pooled(held)
	voqFull := l.voq != nil && l.overfills(cells)
	switch {
	case held+cells <= a.threshold() && fromPool <= a.pool.free && !voqFull:
		a.pool.take(fromPool)
	case a.headroom.level+cells <= a.headroomSize:
		a.headroom.raise(cells)
		s.pause(now, l)
	default:
		a.dropped.add(counter.DropHeadroom, size)
		if a.total.level > 0 { // otherwise no departure would ever end the pause
			s.pause(now, l)
		}
		return false
	}
	a.total.raise(cells)
	l.held += cells
	return true
}

// lossyPool returns the pool that holds a lossy frame: it waits at the ingress of a VOQ switch, and
// at the egress of any other.
func (l *lane) lossyPool() *pool {
	if l.voq != nil {
		return l.account.pool
	}
	return l.queue.pool
}

func (l *lane) admitLossy(cells unit.Bytes, size uint16) bool {
	pool, a := l.lossyPool(), l.account
	allowed := unit.Bytes(a.alpha * float64(pool.free))
	switch {
	case l.voq == nil && (cells > pool.free || l.queue.overflows(cells, allowed)):
		l.queue.dropped.add(counter.DropEgress, size)
		return false
	case l.voq != nil && (cells > pool.free || a.total.level+cells > allowed || l.held+cells > l.voq.limit):
		a.dropped.add(counter.DropIngress, size)
		return false
	}
	pool.take(cells)
	a.total.raise(cells)
	l.held += cells
	return true
}

// overflows decides a tail drop. In a simulation equal senders stay in step, and one of them would win
// the last place every time (Floyd and Jacobson, "Traffic phase effects", 1992). Real jitter is stood
// in for by a chance of loss that rises over the last few frames below the limit.
func (q *queue) overflows(cells, limit unit.Bytes) bool {
	room, band := limit-q.depth.level-cells, min(8*cells, limit/8)
	return room < band && (room < 0 || !q.dice.roll(float64(room+1)/float64(band)))
}

// free undoes admit. Headroom is emptied first, so that it is whole when the next pause needs it.
func (s *switchNode) free(now unit.Time, l *lane, cells unit.Bytes) {
	a := l.account
	held := a.total.level - a.headroom.level
	l.held -= cells
	a.total.level -= cells
	if !a.lossless {
		l.lossyPool().free += cells
		return
	}
	a.headroom.level = max(a.headroom.level-cells, 0)
	a.pool.free += a.pooled(held) - a.pooled(a.total.level-a.headroom.level)
	if l.voq != nil {
		l.drained()
	}
	if a.pausing {
		a.resumeIfDrained(now)
	}
}

// isDrained follows SAI's saibuffer.h: headroom must be empty and the rest well below the threshold.
func (a *account) isDrained() bool {
	return a.headroom.level == 0 && a.fullVOQs == 0 && a.total.level <= max(a.threshold()-a.resumeGap, a.resumeFloor)
}

func (a *account) resumeIfDrained(now unit.Time) {
	if a.isDrained() {
		a.pausing = false
		a.port.pfc.release(now, a.priority)
	}
}

func (s *switchNode) reviewPauses(now unit.Time, p *port, priority device.Priority) {
	for _, a := range s.ports[p.index].accounts {
		if a != nil && a.pausing && a.priority == priority {
			if a.resumeIfDrained(now); a.pausing { // the root may have moved since the pause began
				q := s.fullestQueue(a, &s.lanes[a.lanes[0]])
				p.pfc.blame(now, a.priority, q.root(), q.backlog())
			}
		}
	}
}

// pause stops the peer of the lane's ingress port, and blames the queue that holds most of its frames.
func (s *switchNode) pause(now unit.Time, l *lane) {
	if a := l.account; !a.pausing {
		a.pausing = true
		q := s.fullestQueue(a, l)
		a.port.flowControl().hold(now, a.priority, q.root(), q.backlog())
	}
}

// fullestQueue returns where most of an account's frames wait; the given lane wins a tie.
func (s *switchNode) fullestQueue(a *account, fullest *lane) *queue {
	for _, t := range a.lanes {
		if s.lanes[t].held > fullest.held {
			fullest = &s.lanes[t]
		}
	}
	return fullest.queue
}

// root returns the queue at the bottom of q's backlog: q itself, unless a pause has held up the
// frames that are in it now.
func (q *queue) root() queueID {
	if flow := q.port.history(q.priority); flow != nil {
		if q.paused() || !q.frames.empty() && flow.resumedAt > q.frames.front().at {
			return flow.pausedBy
		}
	}
	return queueID{q.port.id, q.priority}
}

func (q *queue) backlogGauge() *gauge {
	if q.fabric != nil {
		return &q.fabric.total
	}
	return &q.depth
}

// backlog returns all that waits for q, VOQs included.
func (q *queue) backlog() unit.Bytes {
	if q.fabric != nil {
		return q.depth.level + q.fabric.depth.level
	}
	return q.depth.level
}
