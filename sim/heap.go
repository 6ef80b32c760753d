package sim

import (
	"math/bits"

	"github.com/rocelab/rocelab/fabric/unit"
)

// A timeHeap orders items by time, then by rank. container/heap would box every entry.
type timeHeap[T any] []timed[T]

type timed[T any] struct {
	at   unit.Time
	rank int64
	item T
}

// precedes returns 1 if a goes before b and otherwise 0, with no branch to mispredict.
func (a *timed[T]) precedes(b *timed[T]) int {
	_, borrow := bits.Sub64(uint64(a.rank), uint64(b.rank), 0)
	_, borrow = bits.Sub64(uint64(a.at), uint64(b.at), borrow)
	return int(borrow)
}

// earliest returns the time of the first item, or never.
func (h timeHeap[T]) earliest() unit.Time {
	if len(h) == 0 {
		return never
	}
	return h[0].at
}

func (h *timeHeap[T]) push(entry timed[T]) {
	*h = append(*h, entry)
	heap := *h
	for i := len(heap) - 1; i > 0 && heap[i].precedes(&heap[(i-1)/2]) == 1; i = (i - 1) / 2 {
		heap[i], heap[(i-1)/2] = heap[(i-1)/2], heap[i]
	}
}

func (h *timeHeap[T]) pop() {
	last := len(*h) - 1
	(*h)[0] = (*h)[last]
	if *h = (*h)[:last]; last > 1 {
		h.sink()
	}
}

// postpone gives the first item a later time.
func (h timeHeap[T]) postpone(at unit.Time) {
	h[0].at = at
	if len(h) > 1 {
		h.sink()
	}
}

func (h timeHeap[T]) sink() {
	sinking, i := h[0], 0
	for child := 1; child < len(h); i, child = child, 2*child+1 {
		if child+1 < len(h) {
			child += h[child+1].precedes(&h[child])
		}
		if h[child].precedes(&sinking) == 0 {
			break
		}
		h[i] = h[child]
	}
	h[i] = sinking
}
