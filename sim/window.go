package sim

import (
	"slices"

	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim/result"
)

// A milestone is the fabric's counts at one edge of a window.
type milestone struct {
	at        unit.Time
	totals    result.Totals
	delivered unit.Bytes
	ports     []counter.Port // whose QueueMax is the peak since the milestone before
}

// edgesOf returns, in order, the times at which a window opens or closes.
func edgesOf(windows []result.Span) (edges []unit.Time) {
	for _, w := range windows {
		edges = append(edges, w.From, w.To)
	}
	slices.Sort(edges)
	return slices.Compact(edges)
}

// milestone reads the counts as they stand. With restart, the queues' peaks begin anew.
func (s *Simulation) milestone(restart bool) milestone {
	m := milestone{at: s.elapsed(), ports: s.Counters()}
	sumPorts(&m.totals, m.ports)
	s.sumNodes(&m.totals)
	for i := range s.connections {
		stream := s.stream(target(i))
		m.delivered += stream.bytesBefore(s.connections[i].expected)
	}
	ports := m.ports
	for id, node := range s.Fabric.Nodes {
		for i, p := range node.Ports {
			if sw := s.switches[id]; sw != nil {
				backlog := &sw.ports[s.ports[p].index].backlog
				if ports[i].QueueMax.V = backlog.peak; restart {
					backlog.restart()
				}
			}
		}
		ports = ports[len(node.Ports):]
	}
	return m
}

// windows returns those that the run has reached.
func (s *Simulation) windows(run *result.Run) (windows []result.Window) {
	if len(s.Windows) == 0 {
		return nil
	}
	all := append(slices.Clip(s.milestones), s.milestone(false))
	for _, asked := range s.Windows {
		if asked.From >= s.elapsed() {
			continue
		}
		first := slices.IndexFunc(all, func(m milestone) bool { return m.at == asked.From })
		last := slices.IndexFunc(all, func(m milestone) bool { return m.at == asked.To })
		if last < 0 {
			last = len(all) - 1
		}
		w := s.between(all[first : last+1])
		w.Asked, w.Selection = asked, run.StartedIn(asked)
		windows = append(windows, w)
	}
	return windows
}

func (s *Simulation) between(milestones []milestone) result.Window {
	a, b := &milestones[0], &milestones[len(milestones)-1]
	w := result.Window{
		From: a.at, To: b.at, Goodput: (b.delivered - a.delivered).Per(b.at - a.at),
		DataPackets: b.totals.DataPackets - a.totals.DataPackets, Retransmitted: b.totals.Retransmitted - a.totals.Retransmitted,
		ECNMarked: b.totals.ECNMarked - a.totals.ECNMarked, CNPs: b.totals.CNPs - a.totals.CNPs,
		PauseFrames: b.totals.PauseFrames - a.totals.PauseFrames, Paused: b.totals.Paused - a.totals.Paused,
		Drops: b.totals.Drops - a.totals.Drops,
	}
	for i := range b.ports {
		from, to := &a.ports[i], &b.ports[i]
		p := counter.Port{
			Node: to.Node, Port: to.Port, Peer: to.Peer, Priorities: []counter.Class{},
			TxBytes: growth(from.TxBytes, to.TxBytes), TxPackets: growth(from.TxPackets, to.TxPackets),
			PauseTx: growth(from.PauseTx, to.PauseTx), PauseRx: growth(from.PauseRx, to.PauseRx),
			ResumeTx: growth(from.ResumeTx, to.ResumeTx), Paused: growth(from.Paused, to.Paused),
			ECNMarked: growth(from.ECNMarked, to.ECNMarked), Drops: growth(from.Drops, to.Drops),
			WatchdogShutdowns: growth(from.WatchdogShutdowns, to.WatchdogShutdowns),
		}
		for cause, n := range to.DropsBy {
			if p.DropsBy == nil {
				p.DropsBy = counter.DropCount{}
			}
			p.DropsBy[cause] = n - from.DropsBy[cause]
		}
		for _, m := range milestones[1:] {
			p.QueueMax = counter.Reading[unit.Bytes]{V: max(p.QueueMax.V, m.ports[i].QueueMax.V), Known: to.QueueMax.Known}
		}
		if to.QueueMean.Known && a.at >= s.Warmup { // no depth is summed during the warm-up
			sum := float64(float64(to.QueueMean.V)*float64(b.at-s.Warmup)) - float64(float64(from.QueueMean.V)*float64(a.at-s.Warmup))
			p.QueueMean = counter.Of(max(unit.Bytes(sum/float64(b.at-a.at)), 0))
		}
		w.Ports, w.QueueMax = append(w.Ports, p), max(w.QueueMax, p.QueueMax.V)
	}
	return w
}

func growth[T ~int64](from, to counter.Reading[T]) counter.Reading[T] {
	return counter.Reading[T]{V: to.V - from.V, Known: to.Known}
}
