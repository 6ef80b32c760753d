package sim

import "github.com/rocelab/rocelab/fabric/unit"

// A wire holds the frames in flight one way along a link. They arrive in order, so they need no
// place in any event queue. Its two ends take turns: one appends a turn's frames, the other reads them.
type wire struct {
	frames    []frame
	head      int32
	lastFreed int32 // by the last rewind: a guess at the next turn's frames
}

func (w *wire) pending() []frame { return w.frames[w.head:] }

// next returns when the next frame arrives.
func (w *wire) next() unit.Time {
	if uint(w.head) < uint(len(w.frames)) {
		return w.frames[w.head].at
	}
	return never
}

// take returns the next frame, which stays valid until rewind.
func (w *wire) take() *frame {
	w.head++
	return &w.frames[w.head-1]
}

// rewind ends the reader's turn. Starting again from the front keeps reusing the same few cache
// lines, where a ring would walk through all of its own.
func (w *wire) rewind(reader *worker) {
	head := int(w.head)
	left := len(w.frames) - head
	if left >= head { // nothing was read, or the link is long and the copy not yet paid for
		return
	}
	for i := range left {
		w.frames[i] = w.frames[head+i]
	}
	w.frames, w.head, w.lastFreed = w.frames[:left], 0, w.head
	reader.frames += head
	if size := cap(w.frames); size > keptFrames && 8*head < size {
		reader.spares.resize(w, size/2)
	}
}
