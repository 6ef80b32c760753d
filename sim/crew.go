package sim

import (
	"runtime"
	"sync/atomic"
)

// A crew spreads a turn over threads. The caller's is the first.
//
// Each takes the same stretch of the nodes turn after turn, so that they stay in its core's cache,
// and then helps with the others' stretches. A thread that is slow to start is simply not waited for.
type crew struct {
	hands []*hand
	// worthSharing is the number of frames in a turn that repays one more thread; zero always shares.
	worthSharing int
	shift        shift
	sharing      int // hands in this shift
	tookPart     []*worker
}

// A hand is a worker with what it needs to meet the others.
type hand struct {
	worker
	state   atomic.Int32
	claimed atomic.Int64 // of its stretch
	asleep  atomic.Bool
	bell    chan struct{} // nil until its goroutine is started
	_       [cacheLine]byte
}

const (
	idle = iota
	offered
	working
	dismissed
)

// Turns are a fraction of a millisecond apart, and waking a sleeping thread can take as long, so a
// hand polls for a while before it sleeps.
const pollsBeforeSleep = 200_000

func newCrew(threads int) *crew {
	c := &crew{}
	if threads == 0 {
		threads, c.worthSharing = runtime.GOMAXPROCS(0), 1000
	}
	for range threads {
		c.hands = append(c.hands, &hand{})
	}
	return c
}

// run does the shift, whose size is guessed from the last one, and returns the workers that took part.
func (c *crew) run(s shift, frames int) []*worker {
	c.shift, c.sharing = s, min(len(c.hands), len(s.nodes))
	if c.worthSharing > 0 {
		c.sharing = min(c.sharing, 1+frames/c.worthSharing)
	}
	first := &c.hands[0].worker
	c.tookPart, first.earliest = append(c.tookPart[:0], first), never
	if c.sharing == 1 {
		first.run(&c.shift, s.nodes)
		return c.tookPart
	}
	for _, h := range c.hands[:c.sharing] {
		h.claimed.Store(0)
	}
	for i := 1; i < c.sharing; i++ {
		c.offer(i)
	}
	c.share(0)
	for _, h := range c.hands[1:c.sharing] {
		if h.state.CompareAndSwap(offered, idle) {
			continue
		}
		for polls := 0; h.state.Load() != idle; polls++ {
			if polls > pollsBeforeSleep { // it has lost its core
				runtime.Gosched()
			}
		}
		c.tookPart = append(c.tookPart, &h.worker)
	}
	return c.tookPart
}

func (c *crew) offer(i int) {
	h := c.hands[i]
	if h.bell == nil {
		h.bell = make(chan struct{}, 1)
		go c.serve(i)
	}
	h.tell(offered)
}

func (h *hand) tell(state int32) {
	if h.state.Store(state); h.asleep.Load() {
		select {
		case h.bell <- struct{}{}:
		default: // it has been rung already
		}
	}
}

func (c *crew) serve(i int) {
	h := c.hands[i]
	for polls := 0; h.state.Load() != dismissed; polls++ {
		if h.state.Load() == offered && h.state.CompareAndSwap(offered, working) {
			h.earliest, polls = never, 0
			c.share(i)
			h.state.Store(idle)
		} else if polls > pollsBeforeSleep {
			if h.asleep.Store(true); h.state.Load() == idle {
				<-h.bell
			}
			h.asleep.Store(false)
			polls = 0
		}
	}
}

// share runs batches of nodes until none is left, from hand i's own stretch first.
func (c *crew) share(i int) {
	nodes := c.shift.nodes
	batch := int64(min(1+len(nodes)/(16*c.sharing), prefetchBatch))
	for k := range c.sharing {
		owner := (i + k) % c.sharing
		stretch := nodes[owner*len(nodes)/c.sharing : (owner+1)*len(nodes)/c.sharing]
		for {
			end := c.hands[owner].claimed.Add(batch)
			if end-batch >= int64(len(stretch)) {
				break
			}
			c.hands[i].run(&c.shift, stretch[end-batch:min(end, int64(len(stretch)))])
		}
	}
}

func (c *crew) dismiss() {
	for _, h := range c.hands[1:] {
		h.tell(dismissed)
	}
}
