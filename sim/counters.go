package sim

import (
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/unit"
)

// Counters returns every port's counters as they stand, in node order.
func (s *Simulation) Counters() []counter.Port {
	ports := make([]counter.Port, 0, len(s.ports))
	for id, node := range s.Fabric.Nodes {
		var sent map[*queue]tally
		if sw := s.switches[id]; sw != nil {
			sent = sw.sentByQueue()
		}
		for _, id := range node.Ports {
			p := s.ports[id]
			out := counter.Port{Node: node.Name, Port: s.Fabric.End(id).Port, Peer: s.Fabric.PortName(id.Peer())}
			if n := s.nics[id]; n != nil {
				s.readNIC(&out, n)
			} else {
				s.readSwitchPort(&out, s.switchAt(id), p.index, sent)
			}
			s.addIdlePriorities(&out, p)
			sumClasses(&out)
			if s.Warmup > 0 && s.elapsed() <= s.Warmup {
				forgetMeans(&out)
			}
			if p.fault != nil {
				addDrops(&out.Counters, counter.DropCount{counter.DropLink: p.fault.lost.frames})
			}
			ports = append(ports, out)
		}
	}
	return ports
}

func (s *switchNode) sentByQueue() map[*queue]tally {
	sent := make(map[*queue]tally, len(s.ports))
	for i := range s.lanes {
		if l := &s.lanes[i]; l.sent.frames > 0 {
			sent[l.queue] = tally{sent[l.queue].frames + l.sent.frames, sent[l.queue].bytes + l.sent.bytes}
		}
	}
	return sent
}

// zeroCounters returns the counters that every simulated port has; a switch port has the rest too.
func zeroCounters(onSwitch bool) counter.Counters {
	count, size := counter.Of[int64](0), counter.Of[unit.Bytes](0)
	c := counter.Counters{
		TxBytes: size, TxPackets: count, PauseTx: count, PauseRx: count, ResumeTx: count,
		Paused: counter.Of[unit.Time](0), Drops: count, IngressMax: size,
	}
	if onSwitch {
		c.ECNMarked, c.WatchdogShutdowns, c.HeadroomMax = count, count, size
		c.QueueMean, c.QueueMax, c.EgressMean, c.EgressMax = size, size, size, size
	}
	return c
}

func (s *Simulation) readNIC(out *counter.Port, n *nic) {
	out.Counters = zeroCounters(false)
	for _, q := range n.queues {
		if q != nil && q.sent.frames > 0 {
			class := counter.Class{Priority: q.priority, Counters: zeroCounters(false)}
			class.TxBytes.V, class.TxPackets.V = q.sent.bytes, q.sent.frames
			s.readPauses(&class, &n.port)
			out.Priorities = append(out.Priorities, class)
		}
	}
	addDrops(&out.Counters, n.dropped.byCause)
	if n.buffer != nil {
		out.IngressMax.V = n.buffer.held.highest()
	}
}

func (s *Simulation) readSwitchPort(out *counter.Port, sw *switchNode, index int32, sent map[*queue]tally) {
	p := &sw.ports[index]
	out.Counters = zeroCounters(true)
	out.QueueMax.V = p.backlog.highest()
	var reported device.PrioritySet // groups that share a priority share its pauses
	for g := range device.Group(device.Groups) {
		q, a := p.queues[g], p.accounts[g]
		if q == nil && a == nil {
			continue
		}
		class := counter.Class{Priority: p.settings.Classes[g].CoS.V, Group: counter.Of(g), Counters: zeroCounters(true)}
		if q != nil {
			class.TxBytes.V, class.TxPackets.V = sent[q].bytes, sent[q].frames
			s.readQueue(&class, sw, q)
		}
		if a != nil {
			class.IngressMax.V, class.HeadroomMax.V = a.total.highest(), a.headroom.highest()
			addDrops(&class.Counters, a.dropped.byCause)
		}
		if p.settings.Lossless(g) && !reported.Has(class.Priority) {
			reported |= class.Priority.Set()
			s.readPauses(&class, &p.port)
		}
		if class.TxPackets.V+class.Drops.V+class.PauseRx.V > 0 || class.IngressMax.V+class.QueueMax.V > 0 {
			out.Priorities = append(out.Priorities, class)
		}
	}
}

func (s *Simulation) readQueue(class *counter.Class, sw *switchNode, q *queue) {
	inEgress, inVOQs := q.waited+sw.waiting(s.now, &q.frames), 0.0
	if bar := q.fabric; bar != nil {
		inVOQs = bar.waited
		for i := range bar.turns.len() {
			inVOQs += sw.waiting(s.now, &sw.lanes[*bar.turns.at(i)].voq.frames)
		}
	}
	if span := float64(s.elapsed() - s.Warmup); span > 0 {
		class.EgressMean.V, class.QueueMean.V = unit.Bytes(inEgress/span), unit.Bytes((inEgress+inVOQs)/span)
	}
	class.EgressMax.V, class.QueueMax.V = q.depth.highest(), q.backlogGauge().highest()
	class.ECNMarked.V, class.FirstMark = q.marker.marked, instant(q.marker.firstMark)
	if q.marker.watched != nil {
		class.MarkerMax = counter.Of(q.marker.watched.highest())
	}
	if q.watchdog != nil {
		class.WatchdogShutdowns.V = q.watchdog.shutdowns
	}
	addDrops(&class.Counters, q.dropped.byCause)
}

// waiting returns the byte-picoseconds that the frames still queued have spent so far.
func (s *switchNode) waiting(now unit.Time, frames *ring[frame]) (sum float64) {
	for i := range frames.len() {
		sum += s.stay(now, frames.at(i), s.cell.round(frames.at(i).size))
	}
	return sum
}

func (s *Simulation) readPauses(class *counter.Class, p *port) {
	if flow := p.history(class.Priority); flow != nil {
		class.PauseTx.V, class.ResumeTx.V, class.PauseRx.V = flow.pausesSent, flow.resumes, flow.pausesReceived
		class.Paused.V, class.FirstPause = p.pausedFor(s.elapsed(), class.Priority), instant(flow.firstPause)
	}
}

// addIdlePriorities lists the priorities that saw pauses but no traffic, as when two ends disagree.
func (s *Simulation) addIdlePriorities(out *counter.Port, p *port) {
	var listed device.PrioritySet
	for i := range out.Priorities {
		if class := &out.Priorities[i]; class.PauseTx.V+class.PauseRx.V > 0 {
			listed |= class.Priority.Set()
		}
	}
	for priority := range device.Priority(device.Priorities) {
		if p.history(priority) != nil && !listed.Has(priority) {
			class := counter.Class{Priority: priority, Counters: zeroCounters(s.nics[p.id] == nil)}
			s.readPauses(&class, p)
			out.Priorities = append(out.Priorities, class)
		}
	}
	if out.Priorities == nil {
		out.Priorities = []counter.Class{}
	}
}

func sumClasses(p *counter.Port) {
	for i := range p.Priorities {
		c := &p.Priorities[i]
		p.TxBytes.V += c.TxBytes.V
		p.TxPackets.V += c.TxPackets.V
		p.PauseTx.V += c.PauseTx.V
		p.PauseRx.V += c.PauseRx.V
		p.ResumeTx.V += c.ResumeTx.V
		p.Paused.V += c.Paused.V
		p.ECNMarked.V += c.ECNMarked.V
		p.WatchdogShutdowns.V += c.WatchdogShutdowns.V
		p.QueueMean.V += c.QueueMean.V
		p.EgressMean.V += c.EgressMean.V
		p.EgressMax.V = max(p.EgressMax.V, c.EgressMax.V)
		p.IngressMax.V = max(p.IngressMax.V, c.IngressMax.V)
		p.HeadroomMax.V = max(p.HeadroomMax.V, c.HeadroomMax.V)
		p.FirstMark, p.FirstPause = earlier(p.FirstMark, c.FirstMark), earlier(p.FirstPause, c.FirstPause)
		addDrops(&p.Counters, c.DropsBy)
	}
}

// forgetMeans is for a run that has not got past its warm-up, and so has measured none.
func forgetMeans(p *counter.Port) {
	p.QueueMean.Known, p.EgressMean.Known = false, false
	for i := range p.Priorities {
		p.Priorities[i].QueueMean.Known, p.Priorities[i].EgressMean.Known = false, false
	}
}

func addDrops(c *counter.Counters, drops counter.DropCount) {
	for cause, n := range drops {
		if n > 0 {
			if c.DropsBy == nil {
				c.DropsBy = counter.DropCount{}
			}
			c.DropsBy[cause] += n
			c.Drops.V += n
		}
	}
}

// instant is unknown for something that never happened.
func instant(t unit.Time) counter.Reading[unit.Time] {
	if t == never {
		return counter.Reading[unit.Time]{}
	}
	return counter.Of(t)
}

func earlier(a, b counter.Reading[unit.Time]) counter.Reading[unit.Time] {
	if !a.Known || b.Known && b.V < a.V {
		return b
	}
	return a
}
