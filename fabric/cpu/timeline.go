package cpu

import "github.com/rocelab/rocelab/fabric/unit"

// A Timeline says when one thread of the application runs. A poller wants its CPU whether or not there
// is traffic, so this depends on nothing but the host, the seed and the name.
type Timeline struct {
	scheduler *scheduler
	tick, irq spells

	// The scheduler gives the thread a CPU, or does not, up to decided.
	decided   unit.Time
	running   bool
	sliceEnds unit.Time
	lead      float64 // the time that it has run beyond its share

	from, to unit.Time // the latest stretch found in which nothing holds it up
}

// Timeline returns the host's timeline. The name picks its random streams.
func (h *Host) Timeline(seed uint64, name string) *Timeline {
	s, turns := newScheduler(h, seed, name), newDice(seed, name+"/turns")
	return &Timeline{
		scheduler: s, decided: s.now,
		sliceEnds: s.now + turns.below(h.Slice.V, 0), lead: float64(turns.below(h.Slice.V, 1) - h.Slice.V/2),
		tick: newSpells(h.Tick.Every.V, h.Tick.Takes.V, 0, newDice(seed, name+"/tick")),
		irq:  newSpells(h.IRQ.Every.V, h.IRQ.Takes.V, h.IRQ.Every.V-h.IRQ.Takes.V, newDice(seed, name+"/irq")),
	}
}

// Next returns the first instant, from now on, at which the thread runs. Now must never go back.
func (t *Timeline) Next(now unit.Time) unit.Time {
	if now >= t.to {
		t.seek(now)
	}
	return max(now, t.from)
}

func (t *Timeline) seek(at unit.Time) {
	for at <= unit.MaxTime {
		for t.decided <= at {
			t.decide()
		}
		ticking, tickChanges := t.tick.at(at)
		interrupted, irqChanges := t.irq.at(at)
		switch {
		case !t.running:
			at = t.decided
		case ticking:
			at = tickChanges
		case interrupted:
			at = irqChanges
		default:
			t.from, t.to = at, min(t.decided, tickChanges, irqChanges)
			return
		}
	}
	t.from, t.to = forever, forever
}

// decide settles the next stretch of time. On a contended CPU the thread gets the next slice if it is not
// ahead of its share, which is EEVDF's rule of eligibility (Stoica and Abdel-Wahab, 1995).
func (t *Timeline) decide() {
	s, start := t.scheduler, t.decided
	if start == s.until {
		s.step()
	}
	share := s.given[0] / float64(s.host.Threads.V)
	if share == 0 || share >= 1 {
		t.running, t.decided, t.sliceEnds = share > 0, s.until, s.until
		return
	}
	if start >= t.sliceEnds {
		t.running, t.sliceEnds = t.lead <= 0, start+s.host.Slice.V
	}
	t.decided = min(s.until, t.sliceEnds)
	span := float64(t.decided - start)
	if t.lead -= float64(share * span); t.running {
		t.lead += span
	}
}

// Interrupted returns the share of the application's time that ticks and IRQs take.
func (h *Host) Interrupted() unit.Fraction {
	left := 1.0
	for _, i := range []*Interrupts{&h.Tick, &h.IRQ} {
		if i.Every.V > 0 {
			left = float64(left * (1 - float64(i.Takes.V)/float64(i.Every.V)))
		}
	}
	return unit.Fraction(1 - left)
}
