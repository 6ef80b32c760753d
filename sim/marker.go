package sim

import (
	"cmp"

	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A marker is the WRED/ECN of one egress queue.
type marker struct {
	askEnteringVOQ, askLeavingVOQ bool
	// watched is the depth that it compares with the ramp. It is the queue's own gauge, or the VOQs',
	// unless it is an average or a proxy, which are kept in derived.
	watched    *gauge
	derived    gauge
	proxy      *proxyQueue
	gain       float64 // of the average; zero for none
	average    float64
	kmin, kmax unit.Bytes
	slope      float64
	dropNonECT bool

	marked    int64
	firstMark unit.Time
}

// setUpMarker wires q's marker to what it watches, and reports whether it must see every frame.
func (q *queue) setUpMarker(settings *device.Port, g device.Group, cell unit.Bytes, line unit.Rate) bool {
	m, ecn, how := &q.marker, &settings.Classes[g].ECN, &settings.Marker
	q.askAtEnqueue, q.askAtDequeue, m.firstMark = noLimit, noLimit, never
	if !ecn.Enabled.V {
		return false
	}
	m.kmin, m.kmax = settings.Ramp(g, cell)
	m.slope = float64(ecn.Pmax.V) / float64(max(m.kmax-m.kmin, 1))
	m.dropNonECT, m.watched = ecn.DropNonECT.V, &q.depth
	if ecn.Weight.V > 0 {
		m.gain = 1 / float64(int(1)<<ecn.Weight.V)
	}
	if how.Watches.V == device.WatchProxy {
		m.proxy = newProxyQueue(settings, line)
	}
	isDerived, askAbove := m.gain > 0 || m.proxy != nil, m.kmin
	if isDerived {
		askAbove = -1
	}
	switch atEnqueue := how.At.V == device.AtEnqueue; {
	case how.Watches.V == device.WatchVOQ && q.fabric != nil:
		m.askEnteringVOQ, m.askLeavingVOQ, m.watched = atEnqueue, !atEnqueue, &q.fabric.depth
	case atEnqueue:
		q.askAtEnqueue = askAbove
	default:
		q.askAtDequeue = askAbove
	}
	if isDerived {
		m.watched = &m.derived
	}
	return isDerived
}

// mark holds a frame against the ramp (Zhu et al., SIGCOMM 2015, §3.1); depth leaves the frame itself
// out. It reports false when the frame is dropped instead of marked.
func (s *switchNode) mark(now unit.Time, q *queue, depth unit.Bytes, f *frame) bool {
	m := &q.marker
	if m.watched == &m.derived {
		depth = m.derive(now, q, depth, f.size)
	}
	if depth <= m.kmin || f.kind != kindData || depth <= m.kmax && !q.dice.roll(m.slope*float64(depth-m.kmin)) {
		return true
	}
	if f.flags&flagECT == 0 {
		if m.dropNonECT {
			q.dropped.add(counter.DropWRED, f.size)
		}
		return !m.dropNonECT
	}
	if f.flags&flagCE == 0 {
		s.newlyMarked++
	}
	f.flags |= flagCE
	m.marked++
	m.firstMark = min(m.firstMark, now)
	return true
}

func (m *marker) derive(now unit.Time, q *queue, depth unit.Bytes, size uint16) unit.Bytes {
	if m.proxy != nil {
		depth = m.proxy.feed(now, q, size)
	}
	if m.gain > 0 { // Floyd and Jacobson, 1993, without their decay over idle time
		m.average += float64(m.gain * (float64(depth) - m.average))
		depth = unit.Bytes(m.average)
	}
	m.derived.level = 0
	m.derived.raise(depth)
	return depth
}

// A proxyQueue is a counter that traffic fills and that drains a little slower than the port, so
// that it can signal before a real queue builds (the phantom queue of Alizadeh et al., NSDI 2012).
type proxyQueue struct {
	level        float64
	drainedTo    unit.Time
	drain        float64 // bytes a picosecond
	gap          float64
	drainsPaused bool
}

func newProxyQueue(settings *device.Port, line unit.Rate) *proxyQueue {
	how := &settings.Marker.Proxy
	p := &proxyQueue{drain: float64(cmp.Or(how.Drain.V, line)) / 8 / float64(unit.Second), drainsPaused: how.DrainsPaused.V}
	if how.CountsGap.V {
		p.gap = float64(settings.Wire.Gap.V)
	}
	return p
}

// feed adds a frame and returns the level that it found.
func (p *proxyQueue) feed(now unit.Time, q *queue, size uint16) unit.Bytes {
	if !p.drainsPaused && q.lossless {
		now -= q.port.pausedFor(now, q.priority)
	}
	found := max(p.level-float64(p.drain*float64(now-p.drainedTo)), 0)
	p.level, p.drainedTo = found+float64(size)+p.gap, now
	return unit.Bytes(found)
}
