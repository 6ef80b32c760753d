package sim

import "github.com/rocelab/rocelab/fabric/unit"

// A reader is the requester of an RDMA READ. It sends a request for each message, and the responses
// are its acknowledgements.
type reader struct {
	*receiver
	work      workQueue
	requested psn
	closed    bool
}

// readsInFlight is the depth of a READ flow that gives none: the usual max_rd_atomic (assumed).
const readsInFlight = 16

func (n *nic) startReader(now unit.Time, id target) {
	r := &reader{receiver: n.receiverOf(id)}
	r.reader, r.connection.attentive = r, true
	r.work.prepare(n, r, n.newSubject())
	r.work.open(now, id, readsInFlight)
}

func (r *reader) onData(now unit.Time, echo flags) {
	if echo != 0 {
		r.nic.answer(now, r.connection, kindCNP, 0, echo)
	}
	before, halfway := r.work.done, r.requested-farthestRequest/2
	// A request can name no more than 2^31 packets ahead, so a huge message is asked for in parts.
	if p := r.connection.expected; p > before && r.work.complete(now, p) && before < halfway && halfway <= p {
		r.onAllowance(now)
	}
}

const farthestRequest psn = 1 << 30

func (r *reader) onAllowance(now unit.Time) {
	w := &r.work
	for limit := min(w.allowance(now), w.done+farthestRequest); r.requested < limit; {
		if r.requested == w.done {
			w.startClock(now)
		}
		r.requested = min(w.afterMessages(w.messagesBefore(r.requested)+1), limit)
		r.request(now)
	}
}

func (r *reader) request(now unit.Time) {
	c, size := r.connection, r.nic.requestSize()
	r.nic.reply(now, c.ackPriority, c.ackRoute, packet{psn: uint32(r.requested), size: size, kind: kindReadRequest})
}

func (n *nic) requestSize() uint16 { return uint16(n.settings.DataFrame(n.settings.Frames.RETH.V)) }

func (r *reader) asked() psn { return r.requested }

// goBack repeats the request, which may have been lost, and names the packet to resume from.
func (r *reader) goBack(now unit.Time) {
	r.request(now)
	r.nic.answer(now, r.connection, kindNAK, r.work.done, 0)
}

// close leaves the responder to run dry.
func (r *reader) close() { r.closed = true }
