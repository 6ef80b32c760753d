package sim

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
)

// AuditBuffers counts the frames in every queue afresh, and reports each gauge, account or pool that
// disagrees with them or is out of bounds. So an empty fabric passes only with all its buffer returned.
func (s *Simulation) AuditBuffers() error {
	var faults []error
	expect := func(holds bool, p topology.PortID, what string) {
		if !holds {
			faults = append(faults, fmt.Errorf("at %v on %s: %s", s.now, s.Fabric.PortName(p), what))
		}
	}
	for id, sw := range s.switches {
		if sw != nil {
			sw.audit(s.buffers.Pools(topology.NodeID(id)), expect)
		}
	}
	for _, n := range s.nics {
		if n != nil && n.buffer != nil {
			b := n.buffer
			expect(b.held.level == bytesIn(&b.frames) && b.held.highest() <= b.size, n.port.id, "the receive buffer is miscounted")
			expect(!b.pausing || !b.frames.empty(), n.port.id, "an empty receive buffer pauses")
		}
	}
	return errors.Join(faults...)
}

type expectation func(holds bool, p topology.PortID, what string)

func (s *switchNode) audit(poolSizes []unit.Bytes, expect expectation) {
	held, used := s.auditQueues(expect), map[*pool]unit.Bytes{}
	for i := range s.ports {
		p := &s.ports[i]
		for _, a := range slices.DeleteFunc(slices.Clone(p.accounts[:]), func(a *account) bool { return a == nil }) {
			var total unit.Bytes
			for _, t := range a.lanes {
				l := &s.lanes[t]
				expect(l.held == held[t], p.id, "a lane is miscounted")
				if total += held[t]; !a.lossless {
					used[l.lossyPool()] += held[t]
				}
			}
			if a.lossless {
				used[a.pool] += max(total-a.headroom.level-a.reserve, 0)
			}
			expect(a.total.level == total, p.id, "an account is miscounted")
			expect(a.headroom.level <= total && a.headroom.highest() <= a.headroomSize, p.id, "headroom is out of bounds")
			expect(total > 0 || !a.pausing && a.fullVOQs == 0, p.id, "an empty account pauses")
		}
	}
	for i, size := range poolSizes {
		pool := &s.pools[i]
		expect(pool.free >= 0 && pool.free == size-used[pool], s.ports[0].id, "a pool is miscounted")
	}
}

// auditQueues returns the buffer that each lane's frames take.
func (s *switchNode) auditQueues(expect expectation) map[target]unit.Bytes {
	held, inVOQs := map[target]unit.Bytes{}, map[*queue]unit.Bytes{}
	count := func(frames *ring[frame], charged bool) (sum unit.Bytes) {
		for i := range frames.len() {
			cells := unit.Bytes(frames.at(i).size).RoundUp(s.settings.Cell.V)
			if sum += cells; charged {
				held[frames.at(i).target] += cells
			}
		}
		return sum
	}
	for i := range s.lanes {
		if l := &s.lanes[i]; l.voq != nil {
			inVOQs[l.queue] += count(&l.voq.frames, true)
		}
	}
	for i := range s.ports {
		p, backlog := &s.ports[i], unit.Bytes(0)
		for _, q := range p.queues {
			if q != nil {
				depth := count(&q.frames, q.fabric == nil)
				backlog += depth + inVOQs[q]
				expect(q.depth.level == depth && q.backlogGauge().level == depth+inVOQs[q], p.id, "a queue is miscounted")
				expect(depth <= q.limit || q.frames.len() == 1, p.id, "a queue is past its limit")
			}
		}
		expect(p.backlog.level == backlog, p.id, "the backlog is miscounted")
	}
	return held
}

// LastSent returns how many data packets a port has sent, and whether its latest frame bore a mark.
func (s *Simulation) LastSent(id topology.PortID) (packets int64, marked bool) {
	p := s.ports[id]
	written := p.out.frames[:cmp.Or(len(p.out.frames), int(p.out.lastFreed))] // it may have been read already
	return p.dataSent, p.dataSent > 0 && written[len(written)-1].flags&flagCE != 0
}
