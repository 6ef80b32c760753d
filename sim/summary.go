package sim

import (
	"cmp"
	"maps"
	"slices"

	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim/result"
)

// Result sums up the run as it stands; before its end, as interrupted.
func (s *Simulation) Result() *result.Run {
	// This search is off the schedule, so the run must not remember it.
	defer func(before deadlocks) { s.deadlocks = before }(s.deadlocks)
	s.deadlocks.found, s.deadlocks.known = slices.Clone(s.deadlocks.found), maps.Clone(s.deadlocks.known)
	if s.ending != result.Finished || s.anyGaveUp() {
		s.findDeadlocks()
	}
	run := &result.Run{
		EndReason: s.endReason(), Warmup: s.leftOut(), Ports: s.Counters(), PauseRoots: s.pauseRoots(), Deadlocks: s.deadlocks.found,
	}
	t := &run.Totals
	t.End, t.Deadlocks = s.elapsed(), int64(len(run.Deadlocks))
	sumPorts(t, run.Ports)
	s.sumNodes(t)
	s.sumFlows(run)
	run.Hosts, run.Latencies = s.sumHosts(), s.sumPingPongs()
	run.Windows = s.windows(run)
	if s.options.Readout {
		run.Readout = s.Readout()
	}
	if s.recorder != nil {
		run.Series = s.recorder.series(t.End)
	}
	return run
}

func sumPorts(t *result.Totals, ports []counter.Port) {
	for i := range ports {
		p := &ports[i]
		t.PauseFrames += p.PauseTx.V
		t.ResumeFrames += p.ResumeTx.V
		t.Drops += p.Drops.V
		t.WatchdogShutdowns += p.WatchdogShutdowns.V
		t.Paused += p.Paused.V
		t.QueueMax = max(t.QueueMax, p.QueueMax.V)
		t.FirstMark, t.FirstPause = earlier(t.FirstMark, p.FirstMark), earlier(t.FirstPause, p.FirstPause)
	}
}

func (s *Simulation) elapsed() unit.Time { return min(s.now, s.end) }

func (s *Simulation) anyGaveUp() bool {
	return slices.ContainsFunc(s.connections, func(c connection) bool { return c.outcome == gaveUp })
}

func (s *Simulation) endReason() result.EndReason {
	stalled := s.ending == result.Stalled || s.ending == result.Finished && s.anyGaveUp()
	switch {
	case s.now < s.stopAt:
		return result.Interrupted
	case stalled && len(s.deadlocks.stuck) > 0:
		return result.Deadlock
	case stalled:
		return result.Stalled
	default:
		return s.ending
	}
}

// sumNodes counts bytes wherever they are, each place on its own, so that conservation is a real check.
func (s *Simulation) sumNodes(t *result.Totals) {
	for _, p := range s.ports {
		t.DataPacketHops += p.dataSent
		for _, f := range p.out.pending() {
			t.InFlightBytes += unit.Bytes(f.size)
		}
		if p.fault != nil {
			t.DroppedBytes += p.fault.lost.bytes
		}
		if n := s.nics[p.id]; n != nil {
			n.sum(t)
		}
	}
	for _, sw := range s.switches {
		if sw != nil {
			sw.sum(t)
		}
	}
}

func (n *nic) sum(t *result.Totals) {
	t.DataPackets += n.port.dataSent
	t.CNPs += n.cnps
	t.NAKs += n.naks
	t.RNRNAKs += n.counts.NoReceiveBuffer
	t.RateCuts += n.rateCuts
	t.Timeouts += n.timeouts
	t.Retransmitted += n.retransmitted
	t.ReceivedBytes += n.received
	t.DroppedBytes += n.dropped.bytes
	t.FirstCNP = earlier(t.FirstCNP, instant(n.firstCNP))
	t.FirstRateCut = earlier(t.FirstRateCut, instant(n.firstCut))
	for _, q := range n.queues {
		if q != nil {
			t.SentBytes += q.sent.bytes
		}
	}
}

func (s *switchNode) sum(t *result.Totals) {
	t.ECNMarked += s.newlyMarked
	for i := range s.lanes {
		if voq := s.lanes[i].voq; voq != nil {
			t.InFlightBytes += bytesIn(&voq.frames)
		}
	}
	for i := range s.ports {
		for g, q := range s.ports[i].queues {
			if q != nil {
				t.InFlightBytes += bytesIn(&q.frames)
				t.DroppedBytes += q.dropped.bytes
			}
			if a := s.ports[i].accounts[g]; a != nil {
				t.DroppedBytes += a.dropped.bytes
			}
		}
	}
}

func bytesIn(frames *ring[frame]) (sum unit.Bytes) {
	for i := range frames.len() {
		sum += unit.Bytes(frames.at(i).size)
	}
	return sum
}

func (s *Simulation) describe(q queueID) result.Queue {
	return result.Queue{Node: s.Fabric.NodeAt(q.port).Name, Port: s.Fabric.End(q.port).Port, Priority: q.priority}
}

func compareQueues(a, b queueID) int {
	return cmp.Or(cmp.Compare(a.port, b.port), cmp.Compare(a.priority, b.priority))
}

func (s *Simulation) pauseRoots() []result.PauseRoot {
	var blames []*blame
	for i := range s.colours {
		for _, n := range s.colours[i].nodes {
			blames = slices.AppendSeq(blames, maps.Values(n.blames))
		}
	}
	blames = slices.DeleteFunc(blames, func(b *blame) bool { return b.pauses == 0 })
	slices.SortFunc(blames, func(a, b *blame) int {
		return cmp.Or(compareQueues(a.root, b.root), cmp.Compare(a.first, b.first), compareQueues(a.sender, b.sender))
	})
	roots := []result.PauseRoot{}
	for i, b := range blames {
		// A root's first pause is sent by its own node, so that depth is the root's.
		if i == 0 || b.root != blames[i-1].root {
			roots = append(roots, result.PauseRoot{Queue: s.describe(b.root), FirstPause: b.first, QueueAtFirstPause: b.depth})
		}
		root := &roots[len(roots)-1]
		root.PauseFrames += b.pauses
		root.Senders = append(root.Senders, result.PauseSender{Queue: s.describe(b.sender), PauseFrames: b.pauses})
	}
	slices.SortStableFunc(roots, func(a, b result.PauseRoot) int { return cmp.Compare(b.PauseFrames, a.PauseFrames) })
	return roots
}
