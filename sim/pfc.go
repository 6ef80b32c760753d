package sim

import (
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A pauseFrame is one priority's part of an IEEE 802.1Qbb frame. It has a ring of its own, as it skips the
// forwarding latency and so overtakes data.
type pauseFrame struct {
	at       unit.Time // when the peer obeys it
	span     unit.Time // zero resumes
	priority device.Priority
	root     queueID // real frames do not carry this
}

// linkPriority is where an IEEE 802.3x PAUSE, which names no priority, is counted.
const linkPriority device.Priority = 0

// A queueID names one priority of a port.
type queueID struct {
	port     topology.PortID
	priority device.Priority
}

// A pfcPort is a port's side of priority flow control.
type pfcPort struct {
	*port
	out       ring[pauseFrame]
	incoming  alarm
	linkLevel bool // it sends and obeys 802.3x PAUSE instead
	// Of the latest frame that it sent.
	lastEnds   unit.Time
	lastIsLost bool

	frameSize     uint16
	flight        unit.Time // the link's delay and the peer's reaction
	span, refresh unit.Time // of the pauses it sends
	priorities    [device.Priorities]*priorityFlow
}

// A priorityFlow is the pause state of one priority of a port, in both directions.
type priorityFlow struct {
	// Toward the peer.
	holders             int // buffers that want the peer paused
	blame               *blame
	refresh             alarm
	pausesSent, resumes int64
	firstPause          unit.Time
	heldSince           unit.Time
	heldBefore          unit.Time // the length of the holds that have ended

	// From the peer.
	pausesReceived         int64
	pausedBy               queueID
	pausedSince, resumedAt unit.Time
	pausedBefore           unit.Time // the length of the pauses that have ended
	expiry                 alarm
}

// A blame counts the pauses that one port sent on account of one root queue.
type blame struct {
	root, sender queueID
	pauses       int64
	first        unit.Time
	depth        unit.Bytes // of the queue that the sender waited for, at that first pause
}

func (p *port) flowControl() *pfcPort {
	if p.pfc == nil {
		f := p.owner.fabric
		pause, link := f.PauseAt(p.id), f.LinkAt(p.id)
		p.pfc = &pfcPort{
			port: p, frameSize: uint16(pause.Frame.V), span: never, refresh: never,
			flight: link.Delay + f.PauseAt(p.id.Peer()).Reaction.V,
		}
		p.pfc.linkLevel = f.NICs[p.id] != nil && f.NICs[p.id].FlowControl.V == device.LinkPause
		p.pfc.incoming = newAlarm(alarmPauseArrives, int(p.index), p.pfc.onFrame)
		if quanta := unit.Bytes(pause.Quanta.V); quanta > 0 {
			p.pfc.span = link.Rate.Transmit(quanta * device.PauseQuantum)
			// Refreshes for all eight priorities must leave room on the wire for data.
			least := 2 * device.Priorities * p.clock.span(p.pfc.frameSize)
			p.pfc.refresh = max(unit.Time(float64(p.pfc.span)*float64(pause.Refresh.V)), least)
		}
	}
	return p.pfc
}

func (p *pfcPort) flow(priority device.Priority) *priorityFlow {
	if p.priorities[priority] == nil {
		subject := int(p.index)*device.Priorities + int(priority)
		p.priorities[priority] = &priorityFlow{
			firstPause: never,
			refresh:    newAlarm(alarmPauseRefresh, subject, func(now unit.Time) { p.onRefresh(now, priority) }),
			expiry:     newAlarm(alarmPauseExpires, subject, func(now unit.Time) { p.onResume(now, priority) }),
		}
	}
	return p.priorities[priority]
}

// history returns the priority's pause state, or nil if it has never sent or received a pause.
func (p *port) history(priority device.Priority) *priorityFlow {
	if p.pfc == nil {
		return nil
	}
	return p.pfc.priorities[priority]
}

// hold pauses the peer until a matching release.
func (p *pfcPort) hold(now unit.Time, priority device.Priority, root queueID, depth unit.Bytes) {
	flow := p.flow(priority)
	if flow.holders++; flow.holders > 1 {
		return
	}
	p.blame(now, priority, root, depth)
	flow.firstPause, flow.heldSince = min(flow.firstPause, now), now
	p.sendPause(now, priority)
}

// blame puts the priority's next pauses down to root.
func (p *pfcPort) blame(now unit.Time, priority device.Priority, root queueID, depth unit.Bytes) {
	if flow := p.flow(priority); flow.blame == nil || flow.blame.root != root {
		flow.blame = p.owner.blameFor(blame{root: root, sender: queueID{p.id, priority}, first: now, depth: depth})
	}
}

func (p *pfcPort) release(now unit.Time, priority device.Priority) {
	flow := p.flow(priority)
	if flow.holders--; flow.holders == 0 {
		flow.refresh.cancel()
		flow.resumes++
		flow.heldBefore += now - flow.heldSince
		p.send(now, pauseFrame{priority: priority})
	}
}

func (p *pfcPort) onRefresh(now unit.Time, priority device.Priority) {
	p.owner.model.reviewPauses(now, p.port, priority)
	if p.flow(priority).holders > 0 {
		p.sendPause(now, priority)
	}
}

func (p *pfcPort) sendPause(now unit.Time, priority device.Priority) {
	flow := p.flow(priority)
	flow.pausesSent++
	flow.blame.pauses++
	p.owner.alarms.set(&flow.refresh, now+p.refresh)
	p.send(now, pauseFrame{span: p.span, priority: priority, root: flow.blame.root})
}

// send puts f on the wire as soon as the frame in progress ends. A real frame has a timer for every
// priority, so f joins one that has not yet begun, and pauses never wait behind one another.
func (p *pfcPort) send(now unit.Time, f pauseFrame) {
	span := p.clock.span(p.frameSize)
	if p.lastEnds-span < now {
		p.busyUntil = max(now, p.busyUntil) + span
		p.lastEnds, p.lastIsLost = p.busyUntil, p.fault != nil && p.fault.loses(p.busyUntil+p.flight)
	}
	if p.fault != nil {
		p.fault.logPause(p.lastEnds-span, f, p.lastIsLost)
	}
	if f.at = p.lastEnds + p.flight; p.lastIsLost {
		return
	}
	if worker := p.owner.worker; p.out.empty() {
		worker.pausing = append(worker.pausing, p)
	}
	*p.out.push() = f
}

func (p *pfcPort) onFrame(now unit.Time) {
	in := &p.peer.pfc.out
	f := *in.front()
	if in.pop(); !in.empty() {
		p.owner.alarms.set(&p.incoming, in.front().at)
	}
	if p.peer.pfc.linkLevel && !p.linkLevel { // another opcode, which is not even counted as PFC
		return
	}
	if f.span == 0 {
		p.onResume(now, f.priority)
		return
	}
	flow := p.flow(f.priority)
	flow.pausesReceived++
	if p.linkLevel != p.peer.pfc.linkLevel || !p.owner.model.obeys(p.port, f.priority) {
		return
	}
	until := now + f.span
	if p.fault != nil {
		until = min(until, p.fault.failsAt)
	}
	p.owner.alarms.set(&flow.expiry, until)
	flow.pausedBy = f.root
	if !p.paused.Has(f.priority) {
		p.paused |= p.stoppedBy(f.priority)
		flow.pausedSince = now
		p.owner.model.onPauseChange(now, p.port)
	}
}

func (p *pfcPort) stoppedBy(priority device.Priority) device.PrioritySet {
	if p.linkLevel {
		return device.EveryPriority
	}
	return priority.Set()
}

// named returns the priority that the port's pauses name in order to stop the given one.
func (p *pfcPort) named(priority device.Priority) device.Priority {
	if p.linkLevel {
		return linkPriority
	}
	return priority
}

func (p *pfcPort) onResume(now unit.Time, priority device.Priority) {
	if !p.paused.Has(priority) {
		return
	}
	flow := p.flow(priority)
	flow.expiry.cancel()
	flow.pausedBefore += now - flow.pausedSince
	flow.resumedAt = now
	p.paused &^= p.stoppedBy(priority)
	p.owner.model.onPauseChange(now, p.port)
}

// pausedFor returns how long in all the priority has been paused by now.
func (p *port) pausedFor(now unit.Time, priority device.Priority) unit.Time {
	flow := p.history(priority)
	switch {
	case flow == nil:
		return 0
	case p.paused.Has(priority):
		return flow.pausedBefore + max(now-flow.pausedSince, 0)
	default:
		return flow.pausedBefore
	}
}
