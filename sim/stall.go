package sim

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/traffic"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim/result"
)

// checkInterval spaces the searches for a stall or a deadlock.
const checkInterval = 100 * unit.Microsecond

func (s *Simulation) checkForStall() {
	s.findDeadlocks()
	if s.ending == result.Duration && (!s.canMove() || s.Duration == 0 && s.hasCollapsed()) {
		s.stop(s.now, result.Stalled)
	}
	// Idle time is skipped, checks and all.
	s.nextCheck = max(s.nextEvent(), s.now)/checkInterval*checkInterval + checkInterval
}

// A livelock watches for go-back-N's collapse, in which links stay full and almost nothing arrives in
// order (Guo et al., SIGCOMM 2016, §4.1). Such a run would end, but only after hours.
type livelock struct {
	retransmitted int64 // at the start of the spell being judged
	delivered     psn
	found         bool
}

const (
	livelockSpell = 10_000_000 // retransmitted packets
	livelockShare = 100        // of which fewer than one in this many brings a delivery
)

func (s *Simulation) hasCollapsed() bool {
	var retransmitted int64
	for _, n := range s.nics {
		if n != nil {
			retransmitted += n.retransmitted - n.resentByRNR // a slow application is no collapse
		}
	}
	spell := retransmitted - s.livelock.retransmitted
	if spell < livelockSpell {
		return false
	}
	var delivered psn
	for i := range s.connections {
		delivered += s.connections[i].expected
	}
	s.livelock = livelock{retransmitted, delivered, int64(delivered-s.livelock.delivered)*livelockShare < spell}
	return s.livelock.found
}

// canMove reports whether any frame will move again, or only pauses be kept up.
func (s *Simulation) canMove() bool {
	for i := range s.colours {
		for _, n := range s.colours[i].nodes {
			if n.model.moving() || n.alarms.promising() {
				return true
			}
		}
	}
	for _, p := range s.ports {
		for priority := range device.Priority(device.Priorities) {
			if p.paused.Has(priority) && (p.willFail() || !s.staysPaused(p, p.pfc.named(priority))) {
				return true
			}
		}
	}
	return false
}

func (p *port) willFail() bool { return p.fault != nil && p.fault.failsAt != never }

// staysPaused reports whether a pause will hold as long as no frame moves and the link stays up.
func (s *Simulation) staysPaused(p *port, priority device.Priority) bool {
	peer := p.peer.pfc
	for i := range peer.out.len() {
		if f := peer.out.at(i); f.priority == priority && f.span == 0 {
			return false
		}
	}
	if peer.history(priority).holders == 0 { // the resume was lost
		return !p.history(priority).expiry.isSet()
	}
	// A dynamic threshold may have risen since the pause, and the next refresh will see that.
	return s.nics[peer.id] != nil || peer.refresh == never ||
		slices.ContainsFunc(s.switchAt(peer.id).ports[peer.index].accounts[:], func(a *account) bool {
			return a != nil && a.pausing && a.priority == priority && !a.isDrained()
		})
}

// whyUnfinished explains a flow, or a burst, that began at start and has not completed.
func (s *Simulation) whyUnfinished(id target, start unit.Time) string {
	c, flow := &s.connections[id], &s.flows[id]
	obstacle, lasting := s.obstacle(id)
	switch {
	case c.refused:
		return "its queue pair gave up after transport.rnr_retries: " + s.Fabric.PortName(flow.To) + " had no receive posted"
	case c.outcome == gaveUp && obstacle == "":
		return "its queue pair gave up: no ACK came within transport.timeout"
	case c.outcome == gaveUp:
		return "its queue pair gave up after its retries: " + obstacle
	case start >= s.end:
		return "it starts after the run ended"
	case lasting:
		return obstacle
	case flow.Role != 0 && s.ending != result.Stalled:
		return "the run ended before its last iteration"
	case c.sender != nil && flow.Waits != traffic.NoGate && c.sender.work.done == c.sender.work.afterMessages(c.sender.work.posted):
		if flow.Role != 0 {
			return "it waits for the other half of its ping-pong"
		}
		return "it waits for an earlier step of its collective"
	case s.livelock.found:
		return strings.TrimSuffix("retransmission has collapsed, with under 1% of packets delivered in order: "+obstacle, ": ")
	case s.ending == result.Stalled && obstacle != "":
		return obstacle + ", and it has no timeout to send again"
	case s.ending == result.Stalled:
		return "it stalled"
	case flow.Size == traffic.Endless:
		return ""
	default:
		return "it was still sending when the run ended"
	}
}

// obstacle returns what stands in a flow's way, and whether it is there to stay.
func (s *Simulation) obstacle(id target) (what string, lasting bool) {
	c, flow, stream := &s.connections[id], &s.flows[id], s.stream(id)
	from, unresumed := s.nics[flow.From], ""
	longest := uint16(from.settings.DataFrame(min(stream.message, stream.mtu) + from.firstHeaders(flow)))
	for _, way := range []struct {
		frames  string
		from    topology.PortID
		route   hop
		longest uint16
	}{{"data", flow.From, c.dataRoute, longest}, {"ACKs", flow.To, c.ackRoute, s.nics[flow.To].ackSize}} {
		for p, l := range s.walk(way.from, way.route) {
			priority, obeys := s.nics[way.from].label(flow).CoS, true
			if l != nil {
				priority, obeys = l.queue.priority, l.queue.lossless
			}
			if block := s.blockAt(p, l, way.longest); block != "" {
				return fmt.Sprintf("its %s cannot pass %s", way.frames, block), true
			}
			if obeys && p.paused.Has(priority) {
				held := fmt.Sprintf("its %s cannot pass %s, which is paused", way.frames, s.Fabric.PortName(p.id))
				if root := p.history(p.pfc.named(priority)).pausedBy.port; s.isStorming(root) {
					return fmt.Sprintf("%s because %s has stopped taking packets", held, s.Fabric.PortName(root)), true
				}
				unresumed = cmp.Or(unresumed, held+" and was never resumed")
			}
			if loss := s.lossAt(p, l); what == "" && loss != "" {
				what = fmt.Sprintf("its %s crossed %s", way.frames, loss)
			}
		}
	}
	if s.isStorming(flow.To) {
		return s.Fabric.PortName(flow.To) + " has stopped taking packets", true
	}
	if unresumed != "" && s.ending == result.Stalled && !s.livelock.found {
		return unresumed, true
	}
	return cmp.Or(what, s.lossBeforeMoving(id)), false
}

// lossBeforeMoving returns where a flow that was rerouted may have lost frames on its first routes.
func (s *Simulation) lossBeforeMoving(id target) string {
	first, moved := s.firstRoutes[id]
	if !moved {
		return ""
	}
	for _, way := range []iter.Seq2[*port, *lane]{s.walk(s.flows[id].From, first.data), s.walk(s.flows[id].To, first.ack)} {
		for p, l := range way {
			if loss := s.lossAt(p, l); loss != "" {
				return "before it was rerouted it crossed " + loss
			}
		}
	}
	return ""
}

func (s *Simulation) isStorming(p topology.PortID) bool {
	n := s.nics[p]
	return n != nil && n.buffer != nil && n.buffer.stallFrom <= s.now && s.now < n.buffer.stallTo
}

func (s *Simulation) blockAt(p *port, l *lane, longest uint16) string {
	name := s.Fabric.PortName
	switch {
	case p.fault != nil && p.fault.failsAt <= s.now:
		return fmt.Sprintf("the link from %s to %s, which failed at %s", name(p.id), name(p.peer.id), p.fault.failsAt.Short())
	case l != nil && longest > l.longest && l.account.dropped.byCause[counter.DropMTU] > 0:
		return fmt.Sprintf("%s, whose MTU of %d is too small for its packets",
			name(l.account.port.id), unit.Bytes(l.longest)-device.EthernetFrame-device.VLANTag)
	case l != nil && l.queue.shut:
		return name(p.id) + ", whose queue the PFC watchdog has shut"
	case l != nil && s.deadlocks.stuck[l.queue]:
		return name(p.id) + ", which is caught in a PFC deadlock"
	}
	return ""
}

func (s *Simulation) lossAt(p *port, l *lane) string {
	name := s.Fabric.PortName
	switch {
	case l != nil && l.account.dropped.frames > 0:
		return fmt.Sprintf("%s, which dropped %d frames on ingress", name(l.account.port.id), l.account.dropped.frames)
	case l != nil && l.queue.dropped.frames > 0:
		return fmt.Sprintf("%s, which dropped %d frames", name(p.id), l.queue.dropped.frames)
	case p.fault != nil && p.fault.lost.frames > 0:
		return fmt.Sprintf("the link from %s, which lost %d frames", name(p.id), p.fault.lost.frames)
	case s.nics[p.peer.id] != nil && s.nics[p.peer.id].dropped.frames > 0:
		return fmt.Sprintf("%s, whose receive buffer overflowed", name(p.peer.id))
	}
	return ""
}
