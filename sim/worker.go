package sim

import (
	"github.com/rocelab/rocelab/fabric/unit"
)

// A worker is one thread's share of a turn.
type worker struct {
	notices     []notice
	pausing     []*pfcPort // whose ring of pause frames has filled
	spares      spares
	frames      int  // received
	touched     word // see prefetch.go
	earliest    unit.Time
	settled     int
	lastSettled unit.Time
	_           [cacheLine]byte // keeps workers off each other's cache lines
}

const cacheLine = 64

// A shift is the work of one turn.
type shift struct {
	nodes   []*node
	next    []unit.Time // by node.place
	horizon unit.Time
	cold    bool // its nodes have left the cache since their last turn
}

func (w *worker) run(s *shift, nodes []*node) {
	for i, n := range nodes {
		if s.cold && i%prefetchBatch == 0 {
			w.prefetch(nodes[i:min(i+prefetchBatch, len(nodes))])
		}
		n.worker = w
		next := n.model.run(s.horizon)
		s.next[n.place], w.earliest = next, min(w.earliest, next)
	}
}
