package sim

import "github.com/rocelab/rocelab/fabric/unit"

// A timeHeap orders items by time, then by rank. container/heap would box every entry.
type timeHeap[T any] []timed[T]

type timed[T any] struct {
	at   unit.Time
	rank int64
	item T
}

func (a *timed[T]) before(b *timed[T]) bool { return a.at < b.at || a.at == b.at && a.rank < b.rank }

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
	for i := len(heap) - 1; i > 0 && heap[i].before(&heap[(i-1)/2]); i = (i - 1) / 2 {
		heap[i], heap[(i-1)/2] = heap[(i-1)/2], heap[i]
	}
}

func (h *timeHeap[T]) pop() {
	last := len(*h) - 1
	(*h)[0] = (*h)[last]
	*h = (*h)[:last]
	h.sink()
}

// postpone gives the first item a later time.
func (h timeHeap[T]) postpone(at unit.Time) {
	h[0].at = at
	if len(h) > 1 {
		h.sink()
	}
}

func (h timeHeap[T]) sink() {
	for i, child := 0, 1; child < len(h); i, child = child, 2*child+1 {
		if child+1 < len(h) && h[child+1].before(&h[child]) {
			child++
		}
		if !h[child].before(&h[i]) {
			return
		}
		h[i], h[child] = h[child], h[i]
	}
}
