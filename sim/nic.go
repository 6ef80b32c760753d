package sim

import (
	"math/bits"

	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A nic is one host port. It sends CNPs and ACKs first, highest priority first, and then the data of
// the queue pair that has waited longest.
type nic struct {
	node
	port   port
	in     *wire
	sendAt unit.Time

	replying   device.PrioritySet // queues that hold a reply
	pausable   device.PrioritySet // queues whose replies obey pauses
	dataQueues []*nicQueue
	queues     [device.Priorities]*nicQueue
	ackSize    uint16
	received   unit.Bytes
	buffer     *receiveBuffer // nil when packets reach memory at once
	fetchAt    unit.Time      // before which it has no payload to send
	memory     *memoryPath    // nil when that is no limit

	connections []connection // of the whole fabric; each end touches its own half
	*nicSetup
}

// nicSetup is the part of a nic that a packet seldom needs.
type nicSetup struct {
	settings *device.NIC
	line     unit.Rate
	lossless device.PrioritySet
	dice     dice
	traffic  *workload
	thread   *thread // nil when the application never waits for a processor

	starts     []target // the connections that it starts, in order of time
	startAlarm alarm
	spare      []*sender
	senders    int       // made so far
	cnpAfter   unit.Time // when CNPs are spaced for the whole port

	dropped                                       losses
	cnps, naks, rateCuts, timeouts, retransmitted int64
	counts                                        counter.RDMA // those that are not among the above
	failedByRNR                                   int64        // queue pairs
	resentByRNR                                   int64        // packets
	sendsToThread                                 bool         // it sends to a host whose processors are modelled
	firstCNP, firstCut                            unit.Time
}

// A nicQueue is one priority of a NIC.
type nicQueue struct {
	ready    timeHeap[*sender] // by when each may next send
	replies  ring[frame]
	sent     tally
	priority device.Priority
}

func (n *nic) run(horizon unit.Time) unit.Time {
	for {
		switch now := min(n.alarms.next, n.sendAt, n.in.next()); {
		case now >= horizon:
			n.in.rewind(n.worker)
			return now
		case now == n.alarms.next:
			n.alarms.step()
		case now == n.sendAt:
			n.send(now)
		default:
			n.arrive(now, n.in.take())
		}
	}
}

func (n *nic) moving() bool { return n.sendAt != never || n.in.next() != never }

func (n *nic) arrive(now unit.Time, f *frame) {
	if f.kind == kindData && n.buffer != nil {
		n.store(now, f)
		return
	}
	n.received += unit.Bytes(f.size)
	c := &n.connections[f.target]
	if f.kind == kindData {
		n.onData(now, c, f)
	} else if s := c.sender; s != nil { // otherwise the flow is over
		s.onReply(now, f)
	} else if f.flags&flagCE != 0 {
		n.countCNPReceived(n.settings.CC.V != device.NoControl)
	}
}

// plan sets the time of the next transmission.
func (n *nic) plan(now unit.Time) {
	at := never
	if n.replying&^(n.port.paused&n.pausable) != 0 {
		at = now
	} else {
		for _, q := range n.dataQueues {
			if !n.port.paused.Has(q.priority) {
				at = min(at, q.ready.earliest())
			}
		}
	}
	n.sendAt = max(at, now, n.port.busyUntil)
}

func (n *nic) send(now unit.Time) {
	switch replying := n.replying &^ (n.port.paused & n.pausable); {
	case now < n.port.busyUntil: // a reply or a pause took the wire
	case replying != 0:
		q := n.queues[(bits.Len8(uint8(replying))-1)%device.Priorities]
		f := q.replies.front()
		if q.replies.pop(); q.replies.empty() {
			n.replying &^= q.priority.Set()
			n.worker.spares.onEmpty(&q.replies)
		}
		n.transmit(now, q, f.hop, f.packet)
	case now < n.fetchAt: // here and not in plan, which would grow too large to inline
		n.sendAt = n.fetchAt
		return
	default:
		var best *nicQueue
		earliest := now + 1
		for _, q := range n.dataQueues {
			if at := q.ready.earliest(); at < earliest && !n.port.paused.Has(q.priority) {
				best, earliest = q, at
			}
		}
		if best != nil {
			best.ready[0].item.takeTurn(now)
		}
	}
	n.plan(now)
}

func (n *nic) transmit(now unit.Time, q *nicQueue, route hop, body packet) {
	q.sent.add(body.size)
	n.port.transmit(now, route, body)
}

// reply sends a frame that carries no payload, as soon as it may.
func (n *nic) reply(now unit.Time, priority device.Priority, route hop, body packet) {
	q := n.queues[priority%device.Priorities]
	if now >= n.port.busyUntil && (n.replying|n.port.paused&n.pausable)&priority.Set() == 0 {
		n.transmit(now, q, route, body)
		n.sendAt = max(n.sendAt, n.port.busyUntil)
		return
	}
	n.worker.spares.push(&q.replies, &frame{hop: route, packet: body})
	n.replying |= priority.Set()
	n.plan(now)
}

func (n *nic) obeys(_ *port, priority device.Priority) bool   { return n.lossless.Has(priority) }
func (n *nic) onPauseChange(now unit.Time, _ *port)           { n.plan(now) }
func (n *nic) reviewPauses(unit.Time, *port, device.Priority) {}
