package sim

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/rocelab/rocelab/fabric/unit"
)

// A worker is one thread's share of a turn.
type worker struct {
	routes      []target
	notices     []notice
	frames      int
	earliest    unit.Time
	settled     int
	lastSettled unit.Time
	_           [64]byte // keeps workers off each other's cache lines
}

// A shift is the work of one turn.
type shift struct {
	nodes   []*node
	next    []unit.Time // by node.place
	horizon unit.Time
}

func (w *worker) run(s *shift, nodes []*node) {
	for _, n := range nodes {
		n.worker = w
		next := n.model.run(s.horizon)
		s.next[n.place], w.earliest = next, min(w.earliest, next)
	}
}

// A crew spreads a turn over threads. The caller's is the first.
type crew struct {
	workers []*worker
	// worthSharing is the number of frames in a turn that repays waking the others.
	worthSharing int
	start        []chan struct{}
	done         sync.WaitGroup
	shift        shift
	claimed      atomic.Int64
}

func newCrew(threads int, routes []target) *crew {
	c := &crew{}
	if threads == 0 {
		threads, c.worthSharing = runtime.GOMAXPROCS(0), 4000
	}
	for range threads {
		c.workers = append(c.workers, &worker{routes: routes})
	}
	return c
}

// run does the shift, whose size is guessed from the last one, and returns the workers that took part.
func (c *crew) run(s shift, frames int) []*worker {
	c.shift = s
	count := min(len(c.workers), len(s.nodes))
	if c.worthSharing > 0 {
		count = min(count, 1+frames/c.worthSharing)
	}
	if first := c.workers[0]; count == 1 {
		first.earliest = never
		first.run(&c.shift, s.nodes)
		return c.workers[:1]
	}
	for len(c.start) < count-1 {
		c.hire()
	}
	c.claimed.Store(0)
	c.done.Add(count - 1)
	for _, start := range c.start[:count-1] {
		start <- struct{}{}
	}
	c.share(c.workers[0])
	c.done.Wait()
	return c.workers[:count]
}

func (c *crew) hire() {
	start := make(chan struct{}, 1)
	c.start = append(c.start, start)
	w := c.workers[len(c.start)]
	go func() {
		for range start {
			c.share(w)
			c.done.Done()
		}
	}()
}

// share runs batches of nodes until none is left. Batches are small because nodes differ in work.
func (c *crew) share(w *worker) {
	nodes := c.shift.nodes
	batch := int64(1 + len(nodes)/(64*len(c.workers)))
	w.earliest = never
	for {
		end := c.claimed.Add(batch)
		if end-batch >= int64(len(nodes)) {
			return
		}
		w.run(&c.shift, nodes[end-batch:min(end, int64(len(nodes)))])
	}
}

func (c *crew) dismiss() {
	for _, start := range c.start {
		close(start)
	}
}
