package sim

import (
	"cmp"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim/result"
)

// A recorder samples the fabric on a grid. When the grid is full it merges neighbouring points and
// doubles the step, so memory does not grow with simulated time.
type recorder struct {
	*Simulation
	start, step, next unit.Time
	points, room      int
	classes           []classTap
}

// A sample reads every class of every port, so on a large fabric the grid is coarser.
const (
	mostPoints, fewestPoints = 512, 64
	mostPointsInAll          = 1 << 20
)

// A Zoom is a close look at one node's queues. The run should not be advanced beyond its span.
type Zoom struct {
	result.Span
	Node   string
	Points int // in the span
}

// A classTap follows one class of a port. Its points stay nil until something happens there.
type classTap struct {
	port     *port
	priority device.Priority
	queue    *queue
	account  *account
	buffer   *receiveBuffer
	pauses   device.PrioritySet // those whose pauses it counts
	before   classPoint         // the counts at the last sample
	points   []classPoint
}

type classPoint struct {
	backlog, egress, watched, ingress, xoff unit.Bytes
	marks, pauses, drops                    int64
}

// A flowTap follows one sender.
type flowTap struct {
	finalPayload unit.Bytes // left by the sender when it closes
	before       unit.Bytes
	points       []flowPoint
}

type flowPoint struct {
	sent    unit.Bytes
	allowed unit.Rate
}

func (s *Simulation) newRecorder() *recorder {
	r := &recorder{Simulation: s, step: unit.Microsecond, room: mostPoints}
	s.taps = make([]flowTap, min(len(s.flows), result.MostFlowSeries))
	zoom := s.options.Zoom
	for _, node := range s.Fabric.Nodes {
		if zoom != nil && node.Name != zoom.Node {
			continue
		}
		for _, id := range node.Ports {
			p := s.ports[id]
			if n := s.nics[id]; n != nil {
				if n.buffer != nil {
					r.classes = append(r.classes, classTap{port: p, priority: n.settings.RoCELabel().CoS, buffer: n.buffer, pauses: device.EveryPriority})
				}
				continue
			}
			sp := &s.switchAt(id).ports[p.index]
			var counted device.PrioritySet // groups that share a priority share its pauses
			for g := range device.Groups {
				if q, a := sp.queues[g], sp.accounts[g]; q != nil || a != nil {
					tap := classTap{port: p, priority: sp.settings.Classes[g].CoS.V, queue: q, account: a}
					if a != nil && a.lossless {
						tap.pauses = a.priority.Set() &^ counted
					}
					r.classes, counted = append(r.classes, tap), counted|tap.pauses
				}
			}
		}
	}
	for r.room > fewestPoints && r.room*len(r.classes) > mostPointsInAll {
		r.room, r.step = r.room/2, 2*r.step
	}
	if zoom != nil {
		r.start, r.step, r.room, s.taps = zoom.From, (zoom.To-zoom.From)/unit.Time(zoom.Points)+1, zoom.Points+2, nil
	}
	r.next = cmp.Or(r.start, r.step)
	return r
}

func (r *recorder) sample(now unit.Time) {
	if now == r.start { // what came before a zoom is no part of it
		for i := range r.classes {
			r.classes[i].read(true)
		}
		r.next += r.step
		return
	}
	for i := range r.classes {
		tap := &r.classes[i]
		point := tap.read(true)
		if tap.points == nil && point != (classPoint{xoff: point.xoff}) {
			tap.points = make([]classPoint, r.points, r.room)
			for j := range tap.points {
				tap.points[j].xoff = point.xoff
			}
		}
		if tap.points != nil {
			tap.points = append(tap.points, point)
		}
	}
	for i := range r.taps {
		point := r.readFlow(now, i)
		r.taps[i].points, r.taps[i].before = append(r.taps[i].points, point), r.taps[i].before+point.sent
	}
	if r.points++; r.points == r.room {
		r.coarsen()
	}
	r.next = now + r.step
}

// read returns what happened since the last sample, and with restart makes this the last.
func (t *classTap) read(restart bool) (p classPoint) {
	peak := func(g *gauge) unit.Bytes { return g.peak }
	gauges := make([]*gauge, 0, 5)
	if q := t.queue; q != nil {
		if gauges = append(gauges, &q.depth, &q.marker.derived); q.fabric != nil {
			gauges = append(gauges, &q.fabric.depth, &q.fabric.total)
		}
		p.backlog, p.egress = peak(q.backlogGauge()), peak(&q.depth)
		if q.marker.watched != nil {
			p.watched = peak(q.marker.watched)
		}
		p.marks, p.drops = q.marker.marked, q.dropped.frames
	}
	if a := t.account; a != nil {
		gauges, p.ingress, p.drops = append(gauges, &a.total), peak(&a.total), p.drops+a.dropped.frames
		if a.lossless {
			p.xoff = a.pausePoint()
		}
	}
	if b := t.buffer; b != nil {
		gauges, p.ingress, p.xoff = append(gauges, &b.held), peak(&b.held), b.xoff
		p.drops = t.port.owner.model.(*nic).dropped.frames
	}
	for priority := range device.Priority(device.Priorities) {
		if t.pauses.Has(priority) && t.port.history(priority) != nil {
			p.pauses += t.port.history(priority).pausesSent
		}
	}
	counts := p
	p.marks, p.pauses, p.drops = p.marks-t.before.marks, p.pauses-t.before.pauses, p.drops-t.before.drops
	if restart {
		t.before = counts
		for _, g := range gauges {
			g.restart()
		}
	}
	return p
}

// pausePoint returns the occupancy at which the account pauses if one queue holds it all.
func (a *account) pausePoint() unit.Bytes {
	point := min(a.threshold(), a.total.level-a.headroom.level+a.pool.free+a.reserve)
	if limit := a.port.settings.VOQ.Limit.V; limit > 0 && a.port.owner.model.(*switchNode).isVOQ() {
		point = min(point, limit)
	}
	return point
}

func (r *recorder) readFlow(now unit.Time, i int) flowPoint {
	tap, s := &r.taps[i], r.connections[i].sender
	if s == nil {
		return flowPoint{sent: max(tap.finalPayload-tap.before, 0)}
	}
	point := flowPoint{sent: s.sentPayload - tap.before, allowed: s.pacer.Rate}
	if r.connections[i].outcome != pending { // a READ's responder outlives its flow
		point.allowed = 0
	} else if s.pacer.control != nil {
		point.allowed = s.pacer.control.RateAt(now)
	}
	return point
}

func (r *recorder) coarsen() {
	for i := range r.classes {
		r.classes[i].points = mergePairs(r.classes[i].points, func(a, b classPoint) classPoint {
			return classPoint{
				max(a.backlog, b.backlog), max(a.egress, b.egress), max(a.watched, b.watched), max(a.ingress, b.ingress),
				b.xoff, a.marks + b.marks, a.pauses + b.pauses, a.drops + b.drops,
			}
		})
	}
	for i := range r.taps {
		r.taps[i].points = mergePairs(r.taps[i].points, func(a, b flowPoint) flowPoint {
			return flowPoint{a.sent + b.sent, b.allowed}
		})
	}
	r.points, r.step = r.points/2, 2*r.step
}

func mergePairs[T any](points []T, merge func(a, b T) T) []T {
	for i := range len(points) / 2 {
		points[i] = merge(points[2*i], points[2*i+1])
	}
	return points[:len(points)/2]
}

// series returns the points so far, and a last one for the time since.
func (r *recorder) series(end unit.Time) *result.Series {
	out := &result.Series{Start: r.start, Step: r.step, Queues: []result.QueueSeries{}}
	for i := range r.classes {
		tap := &r.classes[i]
		points, last := tap.points, tap.read(false)
		if points == nil && last == (classPoint{xoff: last.xoff}) {
			continue
		}
		if points == nil {
			points = make([]classPoint, r.points)
		}
		out.Queues = append(out.Queues, r.queueSeries(tap, append(points, last)))
	}
	for i := range r.taps {
		series := result.FlowSeries{From: r.Fabric.PortName(r.flows[i].From), To: r.Fabric.PortName(r.flows[i].To)}
		for j, point := range append(r.taps[i].points, r.readFlow(r.now, i)) {
			span := max(min(r.step, end-unit.Time(j)*r.step), 1)
			// A step shorter than a packet can hold more than its share.
			series.Sent = append(series.Sent, min(point.sent.Per(span), r.nics[r.flows[i].From].line))
			series.Allowed = append(series.Allowed, point.allowed)
		}
		out.Flows = append(out.Flows, series)
	}
	return out
}

func (r *recorder) queueSeries(tap *classTap, points []classPoint) result.QueueSeries {
	s := result.QueueSeries{Queue: r.describe(queueID{tap.port.id, tap.priority}), Peer: r.Fabric.PortName(tap.port.peer.id)}
	if tap.queue != nil {
		s.Kmin, s.Kmax = tap.queue.marker.kmin, tap.queue.marker.kmax
	}
	for _, depths := range []*[]unit.Bytes{&s.Backlog, &s.Egress, &s.Watched, &s.Ingress, &s.XOFF} {
		*depths = make([]unit.Bytes, 0, len(points))
	}
	for _, counts := range []*[]int64{&s.Marks, &s.Pauses, &s.Drops} {
		*counts = make([]int64, 0, len(points))
	}
	for _, p := range points {
		s.Backlog, s.Egress, s.Watched = append(s.Backlog, p.backlog), append(s.Egress, p.egress), append(s.Watched, p.watched)
		s.Ingress, s.XOFF = append(s.Ingress, p.ingress), append(s.XOFF, p.xoff)
		s.Marks, s.Pauses, s.Drops = append(s.Marks, p.marks), append(s.Pauses, p.pauses), append(s.Drops, p.drops)
	}
	return s
}
