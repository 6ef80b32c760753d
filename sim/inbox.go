package sim

import (
	"cmp"

	"github.com/rocelab/rocelab/fabric/traffic"
	"github.com/rocelab/rocelab/fabric/unit"
)

// An inbox holds the messages of one queue pair that have arrived and wait for the application. It posts
// a new receive for each that it handles, so a SEND that finds the inbox full has none to land in.
type inbox struct {
	*receiver
	stream           stream
	arrived, handled int64 // messages
	depth            int64
	limit            psn  // the first packet for which no receive is posted
	nextEnd          psn  // of the message that is arriving
	refusing         bool // since an RNR NAK, until its packet comes again
	alarm            alarm
	watch            *stopwatch // of a ping-pong, whose answers these are
}

// openInbox gives the flow one, unless it is a WRITE or READ that nothing here waits for.
func (n *nic) openInbox(id target) {
	flow := &n.traffic.flows[id]
	if flow.Verb != traffic.Send && flow.Signals == traffic.NoGate {
		return
	}
	b := &inbox{receiver: n.receiverOf(id), stream: n.traffic.stream(id), depth: allMessages}
	if flow.Verb == traffic.Send {
		b.depth = int64(cmp.Or(flow.ReceiveDepth, traffic.UsualReceiveDepth))
	}
	if flow.Role == traffic.Pong {
		b.watch = &stopwatch{due: flow.Start, every: flow.Every}
	}
	b.limit, b.nextEnd = b.stream.afterMessages(b.depth), b.stream.afterMessages(1)
	b.alarm = newAlarm(alarmInbox, int(id), b.onHandled)
	b.inbox, b.connection.attentive = b, true
}

// admits reports whether a new packet goes on to the transport. The one that begins a message with no
// receive gets an RNR NAK, and those behind it are dropped in silence.
func (b *inbox) admits(now unit.Time, p psn, echo flags) bool {
	c := b.connection
	switch {
	case p == c.expected && p >= b.limit:
		b.refusing = true
		b.nic.counts.NoReceiveBuffer++
		b.nic.answer(now, c, kindNotReady, p, echo)
	case p == c.expected || !b.refusing && (b.holes == nil || p < b.limit):
		b.refusing = false
		return true
	case echo != 0:
		b.nic.answer(now, c, kindCNP, 0, echo)
	}
	return false
}

func (b *inbox) onDelivery(now unit.Time) {
	if b.connection.expected < b.nextEnd {
		return
	}
	b.arrived = b.stream.messagesBefore(b.connection.expected)
	b.nextEnd = b.stream.afterMessages(b.arrived + 1)
	if b.watch != nil { // now, as the run may be over by the time that the last answer is handled
		b.watch.lap(b.nic.thread.handlesAt(now))
	}
	b.serve(now)
}

func (b *inbox) serve(now unit.Time) {
	for b.handled < b.arrived && !b.alarm.isSet() {
		if at := b.nic.thread.handlesAt(now); at > now {
			b.nic.alarms.set(&b.alarm, at)
		} else {
			b.handle(now)
		}
	}
}

func (b *inbox) onHandled(now unit.Time) {
	b.handle(now)
	b.serve(now)
}

func (b *inbox) handle(now unit.Time) {
	b.handled++
	b.limit = b.stream.afterMessages(b.handled + b.depth)
	if b.signal != nil {
		b.signal.onDelivery(now, b.stream.afterMessages(b.handled))
	}
}
