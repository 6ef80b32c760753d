package sim

// A fabric of a thousand hosts does not fit in a core's cache, and a node that fetched its state one
// miss at a time would spend most of its turn waiting. So just before a batch of nodes runs, these
// loops read a word from each cache line that they are likely to need. Within a stage no read depends
// on another, so the misses overlap. Go has no prefetch instruction, and the words are summed only so
// that the reads are kept. Nothing here can change a result.

type word = int64

const (
	prefetchStages = 4
	prefetchBatch  = 8
	// With no more ports than this, or frames in a turn, the state stays in the cache.
	cachedPorts, cachedFrames = 2000, 8000
	mostAhead                 = 48 // frames; the processor follows longer runs by itself
)

func (w *worker) prefetch(batch []*node) {
	for stage := range prefetchStages {
		for _, n := range batch {
			w.touched += n.model.prefetch(stage)
		}
	}
}

func touchFrames(frames []frame) (sum word) {
	for i := 0; i < len(frames); i += 2 {
		sum += word(frames[i].at)
	}
	return sum
}

// touchToRead reads the frames in flight.
func (w *wire) touchToRead() word {
	return touchFrames(w.frames[w.head:min(len(w.frames)+1, cap(w.frames), int(w.head)+mostAhead)])
}

// touchToWrite reads the places that a turn like the last would fill.
func (w *wire) touchToWrite() word {
	return touchFrames(w.frames[len(w.frames):min(len(w.frames)+int(w.lastFreed)+2, cap(w.frames))])
}

func touchRing(r *ring[frame], from, n int) (sum word) {
	for i := from; i < from+n; i += 2 {
		sum += word(r.at(i).at)
	}
	return sum
}

// prefetch reads, stage by stage: the ports; their wires and queues; the lanes and routes of the frames
// on those wires, and the queued frames; then the accounts, and the lanes of the queued frames.
func (s *switchNode) prefetch(stage int) (sum word) {
	if stage == 0 {
		for i := 0; i < len(s.agenda); i += cacheLine / 8 {
			sum += word(s.agenda[i])
		}
	}
	for i := range s.ports {
		p, in := &s.ports[i], s.inbound[i]
		switch stage {
		case 0:
			sum += word(p.out.head) + word(p.clock.tick) + word(p.waiting) + word(p.backlog.peak) + word(in.head)
		case 1:
			if sum += in.touchToRead() + p.out.touchToWrite(); p.recent != nil {
				sum += word(p.recent.frames.head) + word(p.recent.limit)
			}
		case 2:
			frames := in.pending()
			for j := range frames[:min(len(frames), mostAhead)] {
				sum += s.touchWayOn(&frames[j])
			}
			if p.recent != nil {
				q, n := &p.recent.frames, min(int(p.out.lastFreed)+2, mostAhead)
				sum += touchRing(q, 0, min(q.len(), n)) + touchRing(q, q.len(), min(q.len()+4, n))
			}
		default:
			if frames := in.pending(); len(frames) > 0 {
				a := s.lanes[frames[0].target].account
				sum += word(a.total.level) + word(a.reserve)
			}
			for j := 0; p.recent != nil && j < min(p.recent.frames.len(), 8); j++ {
				sum += s.touchWayOn(p.recent.frames.at(j))
			}
		}
	}
	return sum
}

func (s *switchNode) touchWayOn(f *frame) word {
	return s.lanes[f.target].sent.frames + word(s.routes[f.hop])
}

// prefetch reads the NIC; its wires and first senders; then the connections of some arriving frames.
func (n *nic) prefetch(stage int) (sum word) {
	switch stage {
	case 0:
		sum += word(n.alarms.next) + word(n.port.out.head) + word(n.port.clock.tick) + word(n.port.paused) + word(n.received) + word(n.in.head)
		for _, q := range n.dataQueues {
			sum += word(len(q.ready)) + q.sent.frames
		}
	case 1:
		sum += n.in.touchToRead() + n.port.out.touchToWrite()
		for _, q := range n.dataQueues {
			sum += touchFrames(q.replies.items[:min(len(q.replies.items), 4)])
			if len(q.ready) > 0 {
				s := q.ready[0].item
				sum += word(s.next) + word(s.pacer.readyAt) + word(s.pacer.Bytes) + word(s.work.done) + word(s.work.mtu) + word(s.sentPayload)
			}
		}
	case 2:
		if frames := n.in.pending(); len(frames) > 0 {
			for _, i := range [...]int{0, len(frames) / 2, len(frames) - 1} {
				sum += n.connections[frames[i].target].touch()
			}
		}
	}
	return sum
}

// touch reads only routes, which change at barriers: the connection's other end may be running now.
func (c *connection) touch() word { return word(c.dataRoute) + word(c.cnpRoute) }

// prefetchNextStart reads ahead in the flows, of which a NIC's own lie far apart.
func (n *nic) prefetchNextStart() {
	if len(n.starts) > 3 {
		n.worker.touched += word(n.traffic.flows[n.starts[3]].From) + word(n.traffic.flows[n.starts[3]].Signals) + n.connections[n.starts[3]].touch() +
			word(n.routes[n.connections[n.starts[2]].dataRoute])
	}
}
