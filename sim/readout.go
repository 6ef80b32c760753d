package sim

import (
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
)

// Readout returns what the fabric's hardware could tell of itself now.
func (s *Simulation) Readout() *counter.Readout {
	out := &counter.Readout{At: s.elapsed(), Ports: make([]counter.Registers, len(s.ports)), Pools: make([][]counter.Pool, len(s.switches))}
	out.CPUs = s.cpuTimes(out.At)
	for id, p := range s.ports {
		r := &out.Ports[id]
		r.Down = p.fault != nil && p.fault.failsAt <= out.At
		if p.fault != nil {
			r.Lost = counter.Traffic{Packets: p.fault.lost.frames - p.fault.damaged.frames, Bytes: p.fault.lost.bytes - p.fault.damaged.bytes}
			out.Ports[p.id.Peer()].Damaged = p.fault.damaged.traffic()
		}
		for priority := range device.Priority(device.Priorities) {
			if flow := p.history(priority); flow != nil {
				r.Pauses[priority] = counter.Pauses{
					Sent: flow.pausesSent, Received: flow.pausesReceived, ResumesSent: flow.resumes,
					Asked: flow.heldFor(out.At), Obeyed: p.pausedFor(out.At, priority),
				}
			}
		}
		if n := s.nics[id]; n != nil {
			n.readOut(r)
		}
	}
	for id, sw := range s.switches {
		if sw == nil {
			continue
		}
		sent := sw.sentByQueue()
		for i := range sw.ports {
			sw.ports[i].readOut(&out.Ports[sw.ports[i].id], sent)
		}
		for i, size := range s.buffers.Pools(topology.NodeID(id)) {
			out.Pools[id] = append(out.Pools[id], counter.Pool{Size: size, Used: size - sw.pools[i].free, Peak: size - sw.pools[i].leastFree})
		}
	}
	return out
}

func (t tally) traffic() counter.Traffic { return counter.Traffic{Packets: t.frames, Bytes: t.bytes} }

func (f *priorityFlow) heldFor(now unit.Time) unit.Time {
	if f.holders > 0 {
		return f.heldBefore + max(now-f.heldSince, 0)
	}
	return f.heldBefore
}

func (n *nic) readOut(r *counter.Registers) {
	for _, q := range n.queues {
		if q != nil {
			r.Queues[q.priority].Sent = q.sent.traffic()
		}
	}
	r.Queues[n.settings.RoCELabel().CoS].IngressDrops = n.dropped.frames
	r.RDMA = n.counts
	r.RDMA.CNPsSent, r.RDMA.Timeouts = n.cnps, n.timeouts
}

func (p *switchPort) readOut(r *counter.Registers, sent map[*queue]tally) {
	for g := range r.Queues {
		out := &r.Queues[g]
		if a := p.accounts[g]; a != nil {
			out.IngressDrops = a.dropped.frames
		}
		q := p.queues[g]
		if q == nil {
			continue
		}
		out.Sent, out.Marked, out.Depth = sent[q].traffic(), q.marker.marked, q.depth.level
		out.WatchdogDrops = q.dropped.byCause[counter.DropWatchdog]
		out.EgressDrops = q.dropped.frames - out.WatchdogDrops
		if q.watchdog != nil {
			out.Shutdowns, out.Restores = q.watchdog.shutdowns, q.watchdog.shutdowns
			if q.shut {
				out.Restores--
			}
		}
	}
}
