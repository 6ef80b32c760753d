package sim

import (
	"math/bits"
	"slices"

	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A switchNode stores and forwards frames. A frame holds buffer from the end of the forwarding
// latency until its transmission starts, so one that finds its port free holds none.
type switchNode struct {
	node
	agenda  agenda   // a slot for each port's next departure, then one for each port's next arrival
	stirred []uint64 // its part of engine.stirred
	inbound []*wire
	lanes   []lane
	ports   []switchPort

	cell     cellSize
	warmup   unit.Time
	settings *device.Switch
	pools    []pool
	// newlyMarked counts packets that no earlier switch had marked.
	newlyMarked int64
}

// A switchPort is a port with its egress queues and ingress accounts, made as routes need them.
type switchPort struct {
	port
	waiting   groupSet // queues that hold a frame
	blocked   groupSet // queues that are paused or shut
	scheduled bool     // a departure is on the agenda
	recent    *queue   // the last to take a frame
	backlog   gauge
	queues    [device.Groups]*queue
	accounts  [device.Groups]*account
	settings  *device.Port
	rounds    [tiers]int64 // the scheduler's virtual times
}

// A groupSet holds a bit for each device.Group.
type groupSet uint8

// A lane is the traffic of one class from one ingress port to one egress port. Routes name lanes,
// so a frame is classified and routed by one lookup.
type lane struct {
	egress  *switchPort
	queue   *queue
	account *account
	sent    tally
	held    unit.Bytes // charged to the account
	voq     *voq       // nil on an output-queued switch
	group   groupSet
	longest uint16 // the MTU, as a frame size
	// express is the longest frame that may skip an idle queue; zero when the queue must see them all.
	express uint16
}

// A queue is one class of an egress port.
type queue struct {
	frames ring[frame]
	depth  gauge
	waited float64 // byte-picoseconds spent in it after the warm-up
	limit  unit.Bytes
	// The marker is asked only when the depth is above these, on the way in and out.
	askAtEnqueue, askAtDequeue unit.Bytes
	fabric                     *crossbar // nil on an output-queued switch

	group    groupSet
	priority device.Priority
	lossless bool
	shut     bool // by the watchdog
	seesAll  bool // no frame may skip it, even when it is idle
	share    share
	port     *switchPort
	pool     *pool
	marker   marker
	dice     dice
	watchdog *watchdog
	dropped  losses
}

func (s *switchNode) run(horizon unit.Time) unit.Time {
	ports := len(s.ports)
	for w, set := range s.stirred {
		for s.stirred[w] = 0; set != 0; set &= set - 1 {
			i := 64*w + bits.TrailingZeros64(set)
			s.agenda.set(ports+i, s.inbound[i].next())
		}
	}
	for {
		now, slot := s.agenda.first()
		switch next := min(now, s.alarms.next); {
		case next >= horizon:
			return next
		case next == s.alarms.next:
			s.alarms.step()
		case slot < ports:
			s.depart(now, &s.ports[slot])
		default:
			in := s.inbound[slot-ports]
			f, following := in.take(), in.next()
			s.agenda.set(slot, following)
			s.arrive(now, f)
			if following >= horizon {
				in.rewind(s.worker)
			}
		}
	}
}

func (s *switchNode) isVOQ() bool { return s.settings.Architecture.V == device.IngressVOQ }

func (s *switchNode) moving() bool {
	next, _ := s.agenda.first()
	return next != never || slices.Max(s.stirred) != 0
}

func (s *switchNode) arrive(now unit.Time, f *frame) {
	l := &s.lanes[f.target]
	// Departures go before arrivals, so a port that is free now has nothing else that it may send.
	if p := l.egress; now >= p.busyUntil && p.blocked&l.group == 0 && f.size <= l.express {
		l.sent.add(f.size)
		p.transmit(now, f.hop, f.packet)
		return
	}
	switch q := l.queue; {
	case f.size > l.longest:
		l.account.dropped.add(counter.DropMTU, f.size)
	case q.shut:
		q.dropped.add(counter.DropWatchdog, f.size)
	case l.voq != nil:
		s.arriveAtVOQ(now, l, f)
	case q.depth.level > q.askAtEnqueue && !s.mark(now, q, q.depth.level, f):
	default:
		cells := s.cell.round(f.size)
		if q.limit != noLimit && q.overflows(cells, q.limit) {
			q.dropped.add(counter.DropEgress, f.size)
		} else if s.admit(now, l, cells, f.size) {
			l.egress.backlog.raise(cells)
			s.enqueue(now, q, cells, f)
		}
	}
}

// enqueue adds a frame whose time is now to an egress queue.
func (s *switchNode) enqueue(now unit.Time, q *queue, cells unit.Bytes, f *frame) {
	s.worker.spares.push(&q.frames, f)
	q.depth.raise(cells)
	if q.port.waiting |= q.group; q.port.recent != q {
		q.port.recent = q
	}
	s.schedule(now, q.port)
}

// schedule puts p's next departure on the agenda, if it has something that it may send.
func (s *switchNode) schedule(now unit.Time, p *switchPort) {
	if !p.scheduled && p.waiting&^p.blocked != 0 {
		p.scheduled = true
		s.agenda.set(int(p.index), max(now, p.busyUntil))
	}
}

func (s *switchNode) depart(now unit.Time, p *switchPort) {
	// Since this was scheduled, a pause may have blocked the queue or taken the wire.
	if ready := p.waiting &^ p.blocked; ready != 0 && now >= p.busyUntil {
		q := p.pick(ready)
		f := s.dequeue(now, q)
		if q.depth.level <= q.askAtDequeue || s.mark(now, q, q.depth.level, f) {
			s.lanes[f.target].sent.add(f.size)
			p.transmit(now, f.hop, f.packet)
		}
		if q.fabric != nil {
			s.refill(now, q)
		}
	}
	next := never
	if p.scheduled = p.waiting&^p.blocked != 0; p.scheduled {
		next = max(now, p.busyUntil)
	}
	s.agenda.set(int(p.index), next)
}

// dequeue takes the first frame off an egress queue and frees its buffer.
func (s *switchNode) dequeue(now unit.Time, q *queue) *frame {
	f := q.frames.front()
	if q.frames.pop(); q.frames.empty() {
		q.port.waiting &^= q.group
		s.worker.spares.onEmpty(&q.frames)
	}
	cells := s.cell.round(f.size)
	q.depth.level -= cells
	q.port.backlog.level -= cells
	q.waited += s.stay(now, f, cells)
	if q.fabric == nil {
		s.free(now, &s.lanes[f.target], cells)
	}
	return f
}

// stay returns a frame's part in its queue's mean depth (Little's law), which spares every change of
// depth a look at the clock.
func (s *switchNode) stay(now unit.Time, f *frame, cells unit.Bytes) float64 {
	return float64(float64(cells) * float64(max(now-max(f.at, s.warmup), 0)))
}

func (s *switchNode) obeys(p *port, priority device.Priority) bool {
	settings := s.ports[p.index].settings
	for g := range device.Group(device.Groups) {
		if settings.Lossless(g) && settings.Classes[g].CoS.V == priority {
			return true
		}
	}
	return false
}

func (s *switchNode) onPauseChange(now unit.Time, changed *port) {
	p := &s.ports[changed.index]
	p.blocked = 0
	for _, q := range p.queues {
		if q == nil {
			continue
		}
		if q.paused() || q.shut {
			p.blocked |= q.group
		}
		if q.watchdog != nil {
			s.watch(now, q)
		}
	}
	s.schedule(now, p)
}

func (q *queue) paused() bool { return q.lossless && q.port.paused.Has(q.priority) }
