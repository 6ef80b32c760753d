package sim

import "math/bits"

// spares are a worker's unused frame buffers, by the logarithm of their size. A queue or wire gives
// back what a burst made it take, so memory follows the frames in the fabric at one time instead of
// the sum of every queue's peak.
type spares [32][][]frame

const (
	keptFrames = 32 // a buffer of this size is not worth giving back
	// mostSpareFrames bounds each size, as one worker may keep freeing what another takes.
	mostSpareFrames = 1 << 16
)

// exchange takes a buffer in return for one of the given size, a power of two.
func (s *spares) exchange(old []frame, size int) (buffer []frame) {
	if class := &s[bits.Len(uint(size))]; len(*class) > 0 {
		buffer, *class = (*class)[len(*class)-1], (*class)[:len(*class)-1]
	} else {
		buffer = make([]frame, size)
	}
	if class := &s[bits.Len(uint(cap(old)))]; cap(old) >= keptFrames && len(*class)*cap(old) < mostSpareFrames {
		*class = append(*class, old[:cap(old)])
	}
	return buffer
}

// push adds a frame to a queue.
func (s *spares) push(r *ring[frame], f *frame) {
	if r.full() {
		r.moveTo(s.exchange(r.items, r.nextSize()))
	}
	*r.place() = *f
}

// onEmpty takes an empty queue back to its first place, which is likelier to be in the cache. Its
// last frame stays valid until the next push or transmission.
func (s *spares) onEmpty(r *ring[frame]) {
	r.head, r.tail = 0, 0
	if len(r.items) > keptFrames {
		r.items = s.exchange(r.items, keptFrames)
	}
}

func (s *spares) resize(w *wire, size int) {
	w.frames = append(s.exchange(w.frames, size)[:0], w.frames...)
}
