package sim

import (
	"cmp"

	"github.com/rocelab/rocelab/fabric/traffic"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A sender is the transmitting end of a live queue pair. A NIC reuses them.
type sender struct {
	next, limit psn // it may send next while that is below limit
	highest     psn // after the last packet ever sent
	first, last psn // of the message that it is in
	untilAck    int // packets before it asks for the next ACK
	ackEvery    int
	fullSize    uint16
	flags       flags
	queued      bool // in its queue's heap
	open        bool
	windowed    bool
	route       hop
	queue       *nicQueue
	pacer       pacer
	resend      ring[psn] // selective repeat: what the receiver has asked for
	work        workQueue // for a READ, whose receiver posts the work, only its stream

	rank        int
	naksInARow  int
	sentPayload unit.Bytes
}

func (n *nic) startSender(now unit.Time, id target) {
	s, flow, c := n.spareSender(), &n.traffic.flows[id], &n.connections[id]
	c.sender = s
	s.next, s.limit, s.highest, s.first, s.last = 0, 0, 0, 0, -1
	s.untilAck, s.naksInARow, s.sentPayload, s.open = 1, 0, 0, true
	s.route, s.queue = c.dataRoute, n.queues[n.label(flow).CoS]
	s.fullSize, s.flags = uint16(n.settings.DataFrame(n.settings.MTU.V)), flagPayload|flagECT
	if flow.NotECT {
		s.flags = flagPayload
	}
	s.windowed = cmp.Or(flow.Window, n.settings.Transport.Window.V) > 0 && flow.Verb != traffic.Read
	s.resend.head = s.resend.tail
	s.startPacer(now, flow.Rate)
	if flow.Verb == traffic.Read {
		s.work.id, s.work.flow, s.work.stream, s.work.done = id, flow, n.traffic.stream(id), 0
	} else {
		s.work.open(now, id, allMessages)
	}
}

func (n *nic) spareSender() *sender {
	if last := len(n.spare) - 1; last >= 0 {
		s := n.spare[last]
		n.spare = n.spare[:last]
		return s
	}
	s := &sender{rank: n.newSubject()}
	s.work.prepare(n, s, s.rank)
	return s
}

// newSubject numbers the NIC's senders and receivers, for their alarms.
func (n *nic) newSubject() int {
	n.senders++
	return n.senders
}

func (s *sender) hasWork() bool { return s.next < s.limit || !s.resend.empty() }

// wake queues the sender if it has something to send.
func (s *sender) wake(now unit.Time) {
	if !s.queued && s.hasWork() {
		s.queued = true
		s.queue.ready.push(timed[*sender]{max(s.pacer.wakeAt(), now), int64(s.rank), s})
		s.work.nic.plan(now)
	}
}

// takeTurn sends a packet if the sender, which is first in its queue, still may.
func (s *sender) takeTurn(now unit.Time) {
	if s.hasWork() && s.pacer.isDue(now) {
		s.review(now)
	}
	if s.hasWork() && now >= s.pacer.readyAt {
		body := s.nextPacket(now)
		s.pacer.charge(now, body.size)
		s.work.nic.transmit(now, s.queue, s.route, body)
	}
	if s.hasWork() {
		s.queue.ready.postpone(s.pacer.wakeAt())
		return
	}
	s.queue.ready.pop()
	if s.queued = false; !s.open {
		s.work.nic.spare = append(s.work.nic.spare, s)
	}
}

func (s *sender) nextPacket(now unit.Time) packet {
	p, bits := s.next, s.flags
	if s.resend.empty() {
		s.next++
	} else {
		p, s.untilAck = *s.resend.front(), 0
		for s.resend.pop(); !s.resend.empty() && *s.resend.front() < s.work.done; {
			s.resend.pop() // asked for twice, and here by now
		}
	}
	if p < s.highest {
		s.work.nic.retransmitted++
	} else {
		if s.highest == s.work.done && s.work.flow.Verb != traffic.Read {
			s.work.startClock(now)
		}
		s.highest = p + 1
	}
	size, payload := s.fullSize, s.work.mtu
	if p <= s.first || p >= s.last {
		size, payload, bits = s.boundaryPacket(p)
	}
	s.sentPayload += payload
	if n := s.work.nic; n.memory != nil {
		n.fetch(now, payload)
	}
	if s.untilAck--; s.untilAck <= 0 || p == s.last || s.next >= s.limit {
		s.untilAck, bits = s.ackEvery, bits|flagAckRequest
	}
	return packet{psn: uint32(p), size: size, kind: kindData, flags: bits}
}

// boundaryPacket sizes a packet that may begin or end a message.
func (s *sender) boundaryPacket(p psn) (size uint16, payload unit.Bytes, bits flags) {
	w := &s.work
	s.first, s.last = w.messageAt(p)
	payload = w.bytesBefore(p+1) - w.bytesBefore(p)
	carried, bits := payload, s.flags
	if reth := w.nic.firstHeaders(w.flow); p == s.first && reth > 0 {
		carried, bits = carried+reth, bits|flagRETH
	}
	return uint16(w.nic.settings.DataFrame(carried)), payload, bits
}

// firstHeaders returns what a message's first packet carries beside its payload: a WRITE's RETH.
func (n *nic) firstHeaders(flow *traffic.Flow) unit.Bytes {
	if flow.Verb == traffic.Send || flow.Verb == traffic.Read {
		return 0
	}
	return n.settings.Frames.RETH.V
}

func (s *sender) onReply(now unit.Time, f *frame) {
	if f.flags&flagCE != 0 {
		s.onCNP(now)
	}
	switch p := widen(f.psn, s.next); f.kind {
	case kindACK:
		s.acknowledge(now, p)
	case kindNAK:
		s.work.nic.counts.NAKsReceived++
		s.onNAK(now, p)
	case kindNotReady:
		s.onNotReady(now, p)
	case kindResend:
		s.work.nic.counts.NAKsReceived++
		if p >= s.work.done && p < s.highest {
			*s.resend.push() = p
			s.wake(now)
		}
	case kindReadRequest:
		s.limit = max(s.limit, p)
		s.wake(now)
	}
}

func (s *sender) acknowledge(now unit.Time, p psn) {
	if p <= s.work.done {
		return
	}
	s.next, s.naksInARow = max(s.next, p), 0
	if s.work.complete(now, p) && s.windowed {
		s.onAllowance(now)
	}
}

// onNAK is go-back-N. A NAK also acknowledges all before the packet that it names.
func (s *sender) onNAK(now unit.Time, p psn) {
	if s.work.flow.Verb != traffic.Read {
		if s.acknowledge(now, p); !s.open || p < s.work.done {
			return
		}
		if s.naksInARow++; s.naksInARow > mostNAKsInARow {
			s.work.settle(now, gaveUp)
			return
		}
	}
	s.next = min(s.next, p)
	s.wake(now)
}

func (s *sender) onAllowance(now unit.Time) {
	w, before := &s.work, s.limit
	s.limit = w.allowance(now)
	if s.windowed {
		end := w.covering(w.bytesBefore(w.done) + s.window(now))
		if end <= s.next && s.next < before && w.nic.settings.Transport.AckEvery.V > 1 {
			end = s.next + 1 // the window has shrunk past packets that asked for no ACK, so one more must
		}
		s.limit = min(s.limit, end)
	}
	s.wake(now)
}

func (s *sender) window(now unit.Time) unit.Bytes {
	n := s.work.nic
	window := cmp.Or(s.work.flow.Window, n.settings.Transport.Window.V)
	if !n.settings.Transport.WindowScales.V {
		return window
	}
	if s.pacer.isDue(now) {
		s.review(now)
	}
	return max(unit.Bytes(float64(window)*float64(s.pacer.Rate)/float64(n.line)), 1)
}

func (s *sender) asked() psn { return s.highest }

func (s *sender) goBack(now unit.Time) {
	s.next = s.work.done
	s.wake(now)
}

// close gives the sender back to its NIC, at once or when it surfaces in its queue.
func (s *sender) close() {
	n := s.work.nic
	n.connections[s.work.id].sender = nil
	if taps := n.traffic.taps; int(s.work.id) < len(taps) {
		taps[s.work.id].finalPayload = s.sentPayload
	}
	s.open, s.limit, s.resend.head = false, 0, s.resend.tail
	if !s.queued {
		n.spare = append(n.spare, s)
	}
}
