package sim

import (
	"cmp"
	"sort"

	"github.com/rocelab/rocelab/fabric/unit"
)

// holes are the packets that a selective-repeat receiver still lacks. It keeps whatever arrives and
// names each missing packet in a NAK of its own.
type holes struct {
	missing  ring[psn] // ascending
	seen     psn       // after the highest packet received
	askAgain unit.Time
}

func (r *receiver) takeAnyOrder(now unit.Time, p psn) {
	h, c := r.holes, r.connection
	h.seen = max(h.seen, c.expected)
	old := h.missing.len()
	if p > h.seen {
		r.nic.counts.OutOfSequence++
	}
	if p >= h.seen {
		for ; h.seen < p; h.seen++ {
			*h.missing.push() = h.seen
		}
		h.seen++
	} else if i, found := sort.Find(old, func(i int) int { return cmp.Compare(p, *h.missing.at(i)) }); found {
		for ; i > 0; i-- { // holes fill mostly from the front, so close the gap from that side
			*h.missing.at(i) = *h.missing.at(i - 1)
		}
		h.missing.pop()
		old--
	}
	if old == 0 || now >= h.askAgain { // a retransmission may have been lost too
		old, h.askAgain = 0, r.nic.nextNAK(now)
	}
	for i := old; i < h.missing.len(); i++ {
		r.nic.naks++
		r.nic.answer(now, c, kindResend, *h.missing.at(i), 0)
	}
	c.expected = h.seen
	if !h.missing.empty() {
		c.expected = *h.missing.front()
	}
	c.attentive = !h.missing.empty() || r.reader != nil || r.signal != nil || r.inbox != nil
}
