package sim

import (
	"github.com/rocelab/rocelab/fabric/cpu"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/traffic"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A thread is the application as one NIC sees it. The NICs of a host each play the same timeline, and so
// share no state. A nil thread is always running.
type thread struct {
	timeline   *cpu.Timeline
	perMessage unit.Time
}

func (s *Simulation) newThread(p topology.PortID) *thread {
	host := s.Fabric.CPUAt(p)
	if host == nil {
		return nil
	}
	return &thread{host.Timeline(s.Seed, s.Fabric.NodeAt(p).Name), host.PerMessage.V}
}

// runsAt returns the first instant from now on at which it has a processor.
func (t *thread) runsAt(now unit.Time) unit.Time {
	if t == nil {
		return now
	}
	return t.timeline.Next(now)
}

// handlesAt returns when it is done with a message whose turn comes now.
func (t *thread) handlesAt(now unit.Time) unit.Time {
	if t == nil {
		return now
	}
	return t.timeline.Next(now) + t.perMessage
}

// A poster holds a work queue's messages back: until the application runs and posts them, until a ping is
// due, and while the queue pair waits out an RNR NAK.
type poster struct {
	work   *workQueue
	posted psn // the packet after those of the messages that the NIC has been given
	alarm  alarm

	waiting   bool // out an RNR NAK
	refusedAt psn
	refusals  int // in a row, of that packet
}

// addPoster may come at any time in the queue's life.
func (w *workQueue) addPoster() {
	w.poster = &poster{work: w}
	w.poster.alarm = newAlarm(alarmPoster, int(w.id), w.poster.onAlarm)
	if w.nic.thread != nil && w.depth == allMessages && w.flow.Depth == 0 {
		w.depth = traffic.UsualSendDepth
	}
}

// allow returns how much has been posted of what there is room for.
func (p *poster) allow(now unit.Time, room psn) psn {
	w := p.work
	if p.waiting {
		return w.done
	}
	if room > p.posted {
		at := w.nic.thread.runsAt(now)
		if w.flow.Role == traffic.Ping {
			at = max(at, w.flow.Start+w.flow.Every*unit.Time(w.messagesBefore(p.posted)))
		}
		if at == now {
			p.posted = room
		} else {
			w.nic.alarms.set(&p.alarm, at)
		}
	}
	return min(p.posted, room)
}

func (p *poster) onAlarm(now unit.Time) {
	if p.waiting {
		p.waiting = false
		p.work.startClock(now)
	}
	p.work.requester.onAllowance(now)
}

// onNotReady stops the queue pair for the time that the receiver asks, and then goes back to the refused
// message (InfiniBand Architecture Specification, vol. 1, §9.7.5.2.8). The ACK timeout rests meanwhile.
func (s *sender) onNotReady(now unit.Time, refused psn) {
	w, n := &s.work, s.work.nic
	n.counts.RNRNAKsReceived++
	if s.acknowledge(now, refused); !s.open || refused < w.done {
		return
	}
	if w.poster == nil {
		w.addPoster()
	}
	p := w.poster
	if p.waiting {
		return
	}
	if p.refusedAt != refused {
		p.refusedAt, p.refusals = refused, 0
	}
	p.refusals++
	if retries := n.settings.Transport.RNRRetries.V; retries != device.RetryForEver && p.refusals > retries {
		n.failedByRNR++
		n.connections[w.id].refused = true
		w.settle(now, gaveUp)
		return
	}
	p.waiting = true
	n.alarms.set(&p.alarm, now+n.traffic.nics[w.flow.To].settings.Transport.RNRTimer.V)
	w.timeout.cancel()
	w.retries = 0 // the receiver is there
	n.resentByRNR += int64(s.next - refused)
	s.next, s.limit, s.resend.head = refused, refused, s.resend.tail
}
