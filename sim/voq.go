package sim

import "github.com/rocelab/rocelab/fabric/unit"

// A voq holds a lane's frames at the ingress while their egress queue is full.
type voq struct {
	frames ring[frame]
	limit  unit.Bytes
	full   bool // it reached the limit and has not yet drained to the resume point
}

// A crossbar feeds one egress queue from its VOQs, a frame from each in turn.
type crossbar struct {
	turns  ring[target] // the lanes that have frames
	depth  gauge        // of all the VOQs
	total  gauge        // and the egress queue
	waited float64

	paced  bool
	clock  byteClock
	freeAt unit.Time
	alarm  alarm
}

// overfills reports whether a frame would take the lane's VOQ past its limit, which pauses the ingress.
func (l *lane) overfills(cells unit.Bytes) bool {
	over := l.held+cells > l.voq.limit
	if over && !l.voq.full && l.held > 0 {
		l.voq.full = true
		l.account.fullVOQs++
	}
	return over
}

func (l *lane) drained() {
	if l.voq.full && l.held <= max(l.voq.limit-l.account.resumeGap, 0) {
		l.voq.full = false
		l.account.fullVOQs--
	}
}

func (q *queue) hasRoom(cells unit.Bytes) bool {
	return q.depth.level+cells <= q.limit || q.frames.empty()
}

// arriveAtVOQ fills the egress queue first and backs up at the ingress only then (Cisco TAC note 200401).
func (s *switchNode) arriveAtVOQ(now unit.Time, l *lane, f *frame) {
	q, bar, cells := l.queue, l.queue.fabric, s.cell.round(f.size)
	direct := bar.turns.empty() && now >= bar.freeAt && q.hasRoom(cells)
	if q.marker.askEnteringVOQ && !s.mark(now, q, bar.depth.level, f) || !direct && !s.admit(now, l, cells, f.size) {
		return
	}
	l.egress.backlog.raise(cells)
	if direct {
		s.cross(now, q, cells, f)
	} else {
		if l.voq.frames.empty() {
			*bar.turns.push() = f.target
		}
		*l.voq.frames.push() = *f
		bar.depth.raise(cells)
		if now < bar.freeAt {
			s.alarms.set(&bar.alarm, bar.freeAt)
		}
	}
	bar.total.level = 0
	bar.total.raise(q.backlog())
}

// refill moves frames from the VOQs while the egress queue has room and the crossbar is free.
func (s *switchNode) refill(now unit.Time, q *queue) {
	bar := q.fabric
	for !bar.turns.empty() && q.hasRoom(s.cell.round(s.lanes[*bar.turns.front()].voq.frames.front().size)) {
		if now < bar.freeAt {
			s.alarms.set(&bar.alarm, bar.freeAt)
			break
		}
		f, cells := s.leaveVOQ(now, bar)
		s.cross(now, q, cells, f)
	}
	bar.total.level = q.backlog()
}

func (s *switchNode) leaveVOQ(now unit.Time, bar *crossbar) (*frame, unit.Bytes) {
	turn := *bar.turns.front()
	bar.turns.pop()
	l := &s.lanes[turn]
	f := l.voq.frames.front()
	if l.voq.frames.pop(); !l.voq.frames.empty() {
		*bar.turns.push() = turn
	}
	cells := s.cell.round(f.size)
	bar.depth.level -= cells
	bar.waited += s.stay(now, f, cells)
	s.free(now, l, cells)
	return f, cells
}

func (s *switchNode) cross(now unit.Time, q *queue, cells unit.Bytes, f *frame) {
	bar := q.fabric
	if bar.paced {
		bar.freeAt = now + bar.clock.span(f.size)
	}
	if q.marker.askLeavingVOQ && !s.mark(now, q, bar.depth.level, f) ||
		q.depth.level > q.askAtEnqueue && !s.mark(now, q, q.depth.level, f) {
		q.port.backlog.level -= cells
		return
	}
	f.at = now
	s.enqueue(now, q, cells, f)
}
