package pcap

import (
	"github.com/rocelab/rocelab/collect/pcap/roce"
	"github.com/rocelab/rocelab/fabric/unit"
)

// farthestJump is the most PSNs that loss is taken to explain. A longer jump is a new connection that
// has the number of an old one.
const farthestJump = 1 << 20

// ahead returns how far PSN a is past b, the shorter way round 24 bits.
func ahead(a, b uint32) int64 { return int64(int32((a-b)<<8) >> 8) }

// A sequence follows the PSNs of one direction's requests, or of its READ responses.
type sequence struct {
	started bool
	next    uint32 // after the highest PSN seen
	span    int64  // PSNs since the first

	gaps, missing, repeats, restarts int64
}

// take counts a packet and reports whether it is the highest yet. Up to slack PSNs may rightly lie
// unseen before it.
func (s *sequence) take(psn uint32, slack int64) bool {
	switch jump := ahead(psn, s.next); {
	case !s.started:
		s.started = true
	case jump < -farthestJump || jump-slack > farthestJump:
		s.restarts, s.span = s.restarts+1, 0
	case jump < 0:
		s.repeats++
		return false
	default:
		if s.span += jump; jump > slack {
			s.gaps, s.missing = s.gaps+1, s.missing+jump-slack
		}
	}
	s.next, s.span = psn+1, s.span+1
	return true
}

// requests are the packets that a direction numbers itself. A READ among them uses up a PSN for each
// packet of its response, which depends on an MTU that only a full packet gives away.
type requests struct {
	sequence
	reading unit.Bytes // what the latest request asked for, if it was a READ
}

// RoCE's least MTU and longest message.
const leastMTU, longestMessage = 256 * unit.Byte, 2 * unit.GiB

// unknownLength is the length of a READ whose RETH was cut off.
const unknownLength unit.Bytes = -1

// owed returns the least and most further PSNs that the latest request has used up.
func (r *requests) owed(mtu unit.Bytes) (least, most int64) {
	switch {
	case r.reading == 0:
		return 0, 0
	case r.reading == unknownLength:
		return 0, int64(longestMessage / leastMTU)
	case mtu == 0:
		return 0, int64((r.reading - 1) / leastMTU)
	default:
		n := int64((r.reading - 1) / mtu)
		return n, n
	}
}

func (r *requests) take(psn uint32, reading, mtu unit.Bytes) {
	least, most := r.owed(mtu)
	if least == most {
		r.next, r.span, r.reading = r.next+uint32(least), r.span+least, 0
	}
	if r.sequence.take(psn, most-least) {
		r.reading = reading
	}
}

// covers reports whether an answer that names psn could be to one of the requests.
func (r *requests) covers(psn uint32, mtu unit.Bytes) bool {
	_, most := r.owed(mtu)
	jump := ahead(psn, r.next)
	return r.started && jump < most && -jump <= min(r.span, farthestJump)
}

// responses are the packets that answer READs. They carry the requester's PSNs, so its other requests
// leave holes between them, and only a hole within a message is a gap.
type responses struct {
	sequence
	midway bool
}

func (r *responses) take(psn uint32, layout *roce.Layout) {
	var slack int64
	if layout.Opens && !r.midway {
		slack = roce.Low24
	}
	if r.sequence.take(psn, slack) {
		r.midway = !layout.Ends
	}
}

// onACK keeps up with the requester through a long spell without READs.
func (r *responses) onACK(psn uint32) {
	if !r.midway && ahead(psn, r.next) >= 0 {
		r.next = psn + 1
	}
}
