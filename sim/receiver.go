package sim

import (
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/traffic"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A receiver is what a connection's receiving end needs once things stop being simple.
type receiver struct {
	nic        *nic
	connection *connection
	id         target

	cnp alarm

	nakFor   psn
	nakAfter unit.Time
	holes    *holes // selective repeat only

	reader *reader
	signal *signal
	inbox  *inbox // nil when the application takes each message at once
}

func (n *nic) receiverOf(id target) *receiver {
	c := &n.connections[id]
	if c.receiver == nil {
		r := &receiver{nic: n, connection: c, id: id, nakFor: -1}
		source := n.traffic.nics[n.traffic.flows[id].From]
		if n.settings.Transport.Recovery.V == device.SelectiveRepeat &&
			source.settings.Transport.Recovery.V == device.SelectiveRepeat {
			r.holes = &holes{}
		}
		c.receiver = r
	}
	return c.receiver
}

func (n *nic) onData(now unit.Time, c *connection, f *frame) {
	var echo flags
	if f.flags&flagCE != 0 {
		echo = n.onMark(now, f.target)
	}
	if f.psn != uint32(c.expected) || c.attentive {
		n.receiverOf(f.target).onData(now, f, echo)
		return
	}
	c.expected++
	if f.flags&flagAckRequest|echo != 0 {
		n.answer(now, c, kindACK, c.expected, echo)
	}
}

func (n *nic) answer(now unit.Time, c *connection, kind kind, p psn, echo flags) {
	n.reply(now, c.ackPriority, c.ackRoute, packet{psn: uint32(p), size: n.ackSize, kind: kind, flags: echo})
}

func (r *receiver) onData(now unit.Time, f *frame, echo flags) {
	c, before := r.connection, r.connection.expected
	switch p := widen(f.psn, before); {
	case r.reader != nil && r.reader.closed:
		return
	case p < before: // a duplicate, so the sender may have missed an ACK
		r.nic.counts.Duplicates++
	case r.inbox != nil && !r.inbox.admits(now, p, echo):
		return
	case r.holes != nil:
		r.takeAnyOrder(now, p)
	case p == before:
		c.expected++
	default:
		r.nic.counts.OutOfSequence++
		if !r.nak(now, echo) && echo != 0 {
			r.nic.answer(now, c, kindCNP, 0, echo)
		}
		return
	}
	switch {
	case r.reader != nil:
		r.reader.onData(now, echo)
	case f.flags&flagAckRequest|echo != 0:
		r.nic.answer(now, c, kindACK, c.expected, echo)
	}
	switch {
	case c.expected == before:
	case r.inbox != nil:
		r.inbox.onDelivery(now)
	case r.signal != nil:
		r.signal.onDelivery(now, c.expected)
	}
}

// nak asks the sender to go back, unless it was asked for the same packet a moment ago.
func (r *receiver) nak(now unit.Time, echo flags) bool {
	c, n := r.connection, r.nic
	if r.nakFor == c.expected && now < r.nakAfter {
		return false
	}
	r.nakFor, r.nakAfter = c.expected, n.nextNAK(now)
	n.naks++
	n.answer(now, c, kindNAK, c.expected, echo)
	return true
}

func (n *nic) nextNAK(now unit.Time) unit.Time {
	if repeat := n.settings.Transport.NAKRepeat.V; repeat > 0 {
		return now + repeat
	}
	return never
}

// label returns what the flow's frames carry when n sends them.
func (n *nic) label(flow *traffic.Flow) device.Label {
	if flow.DSCP.IsSet() {
		return n.settings.Label(flow.DSCP.V)
	}
	return n.settings.RoCELabel()
}
