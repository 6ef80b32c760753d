package sim

import (
	"cmp"

	"github.com/rocelab/rocelab/fabric/traffic"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A stream is how a flow's payload is cut into messages and packets. Any packet can be worked out
// from its number, so retransmission stores nothing.
type stream struct {
	mtu, message, size unit.Bytes
	perMessage, total  psn
}

// endlessSize stands for the size of an endless flow; no run can send that much.
const endlessSize = unit.Bytes(1) << 58

func newStream(flow *traffic.Flow, mtu unit.Bytes) stream {
	s := stream{mtu: mtu, size: cmp.Or(flow.Size, endlessSize)}
	s.message = min(cmp.Or(flow.Message, s.size), s.size)
	if flow.Bursts > 0 {
		s.message, s.size = s.size, s.size*unit.Bytes(flow.Bursts)
	}
	s.perMessage = psn((s.message + mtu - 1) / mtu)
	if s.total = s.perMessage; s.size > s.message {
		s.total = s.covering(s.size)
	}
	return s
}

// covering returns how many packets the first n bytes take.
func (s *stream) covering(n unit.Bytes) psn {
	return psn(n/s.message)*s.perMessage + psn((n%s.message+s.mtu-1)/s.mtu)
}

// locate returns the message that holds p, and p's place in it. Most flows are one message, and for
// a short one dividing would cost as much as sending.
func (s *stream) locate(p psn) (message, place psn) {
	if p < s.perMessage {
		return 0, p
	}
	return p / s.perMessage, p % s.perMessage
}

// bytesBefore returns the payload of the packets before p.
func (s *stream) bytesBefore(p psn) unit.Bytes {
	message, place := s.locate(p)
	return min(unit.Bytes(message)*s.message+unit.Bytes(place)*s.mtu, s.size)
}

// messageAt returns the first and last packet of the message that holds p.
func (s *stream) messageAt(p psn) (first, last psn) {
	_, place := s.locate(p)
	first = p - place
	return first, min(first+s.perMessage, s.total) - 1
}

// messagesBefore returns how many messages lie wholly before p.
func (s *stream) messagesBefore(p psn) int64 {
	if p >= s.total {
		p = s.total + s.perMessage - 1
	}
	return int64(p / s.perMessage)
}

// afterMessages returns the packet that follows the first n messages.
func (s *stream) afterMessages(n int64) psn {
	if n >= s.messagesBefore(s.total) {
		return s.total
	}
	return psn(n) * s.perMessage
}

// endAt cuts an endless stream off after the packet next or, if it has messages, after the last that
// is under way. Something is always left to complete, as that is what ends the flow.
func (s *stream) endAt(next, done psn) {
	s.total = next + 1
	if s.message != endlessSize {
		s.total = (max(next-1, done)/s.perMessage + 1) * s.perMessage
	}
	s.size = s.bytesBefore(s.total)
}
