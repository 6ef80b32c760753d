package sim

import (
	"cmp"
	"slices"

	"github.com/rocelab/rocelab/fabric/unit"
)

// holes are the packets that a selective-repeat receiver still lacks. It keeps whatever arrives and
// names each missing packet in a NAK of its own.
type holes struct {
	missing  []psn // ascending
	seen     psn   // after the highest packet received
	askAgain unit.Time
}

func (r *receiver) takeAnyOrder(now unit.Time, p psn) {
	h, c := r.holes, r.connection
	h.seen = max(h.seen, c.expected)
	old := len(h.missing)
	if p >= h.seen {
		for ; h.seen < p; h.seen++ {
			h.missing = append(h.missing, h.seen)
		}
		h.seen++
	} else if i, found := slices.BinarySearchFunc(h.missing, p, cmp.Compare[psn]); found {
		// Holes fill mostly from the front, so close the gap from that side.
		copy(h.missing[1:i+1], h.missing[:i])
		h.missing, old = h.missing[1:], old-1
	}
	if old == 0 || now >= h.askAgain { // a retransmission may have been lost too
		old, h.askAgain = 0, r.nic.nextNAK(now)
	}
	for _, lost := range h.missing[old:] {
		r.nic.naks++
		r.nic.answer(now, c, kindResend, lost, 0)
	}
	c.expected = h.seen
	if len(h.missing) > 0 {
		c.expected = h.missing[0]
	}
	c.attentive = len(h.missing) > 0 || r.reader != nil || r.signal != nil
}
