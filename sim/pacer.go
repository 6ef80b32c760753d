package sim

import (
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim/congestion"
)

// A pacer spaces a sender's packets at the rate that congestion control grants. No credit builds up.
type pacer struct {
	readyAt unit.Time
	spent   unit.Bytes // of the grant
	clock   byteClock
	congestion.Grant
	repaces bool
	fixed   bool               // the flow ignores CNPs
	control congestion.Control // nil until the first CNP
}

func (s *sender) startPacer(now unit.Time, fixed unit.Rate) {
	n := s.work.nic
	s.pacer = pacer{
		readyAt: now, clock: n.port.clock, Grant: congestion.Unbounded(n.line),
		repaces: n.settings.DCQCN.Repaces.V, fixed: fixed > 0,
	}
	s.ackEvery = n.settings.Transport.AckEvery.V
	if fixed > 0 {
		s.setRate(min(fixed, n.line))
	}
}

func (p *pacer) charge(now unit.Time, size uint16) {
	p.readyAt = now + p.clock.span(size)
	p.spent += unit.Bytes(size)
}

// isDue reports whether the grant has run out.
func (p *pacer) isDue(now unit.Time) bool { return now >= p.Until || p.spent >= p.Bytes }

// wakeAt returns when the sender must next be looked at. At 1 Mb/s a packet takes 9 ms, during
// which the rate may well have recovered.
func (p *pacer) wakeAt() unit.Time {
	if p.repaces {
		return min(p.readyAt, p.Until)
	}
	return p.readyAt
}

func (s *sender) onCNP(now unit.Time) {
	p, n := &s.pacer, s.work.nic
	if p.control == nil && !p.fixed {
		p.control = congestion.New(n.settings, n.line)
	}
	if n.countCNPReceived(p.control != nil); p.control != nil {
		s.review(now)
		p.control.OnCNP(now)
		s.review(now)
	}
}

// review renews the grant.
func (s *sender) review(now unit.Time) {
	p, before, due := &s.pacer, s.pacer.Rate, s.pacer.Until
	p.Grant, p.spent = p.control.Advance(now, p.spent), 0
	if n := s.work.nic; p.Cuts > 0 {
		// A cut that waited for a timer was made when that fell due.
		n.rateCuts, n.firstCut = n.rateCuts+p.Cuts, min(n.firstCut, now, due)
	}
	if p.Rate == before {
		return
	}
	if p.repaces && p.readyAt > now {
		p.readyAt = now + unit.Time(float64(p.readyAt-now)*float64(before)/float64(p.Rate))
	}
	s.setRate(p.Rate)
}

func (s *sender) setRate(rate unit.Rate) {
	settings := s.work.nic.settings
	s.pacer.Rate, s.pacer.clock = rate, newByteClock(rate, &settings.Wire)
	// A slow sender asks for ACKs more often, or it would time out waiting for one that it never requested.
	if timeout := settings.Transport.Timeout.V; timeout > 0 && settings.Transport.AckEvery.V > 1 {
		s.ackEvery = min(settings.Transport.AckEvery.V, int(timeout/4/s.pacer.clock.span(s.fullSize)))
		s.untilAck = min(s.untilAck, s.ackEvery)
	}
}
