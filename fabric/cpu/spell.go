package cpu

import (
	"math/rand/v2"

	"github.com/twmb/murmur3"

	"github.com/rocelab/rocelab/fabric/unit"
)

// forever is later than any run, and safe to add to.
const forever = 2 * unit.MaxTime

// dice are one entity's random numbers. Any of them can be drawn without those before it.
type dice uint64

func newDice(seed uint64, entity string) dice { return dice(murmur3.SeedStringSum64(seed, entity)) }

// below returns the nth number, from 0 up to bound.
func (d dice) below(bound unit.Time, nth int64) unit.Time {
	const golden = 0x9e3779b97f4a7c15 // spreads neighbouring numbers over the generator's states
	source := rand.NewPCG(uint64(d), uint64(nth)*golden)
	return unit.Time(float64(source.Uint64()>>11) / (1 << 53) * float64(bound))
}

// spells are something that happens once in each window of time. The zero value never does.
type spells struct {
	every, lasts unit.Time
	leeway       unit.Time // how late in its window one may begin
	origin       unit.Time // of the first window, before any time that is asked about
	dice         dice
}

func newSpells(every, lasts, leeway unit.Time, d dice) spells {
	if every == 0 {
		return spells{}
	}
	return spells{every, lasts, leeway, -longestPeriod - d.below(every, -1), d}
}

// at reports whether one is under way at t, and until when that is sure to hold.
func (s *spells) at(t unit.Time) (active bool, until unit.Time) {
	if s.every == 0 {
		return false, forever
	}
	window := (t - s.origin) / s.every
	start := s.start(window)
	switch {
	case t < start:
		return false, start
	case t < start+s.lasts:
		return true, start + s.lasts
	default:
		return false, s.start(window + 1)
	}
}

func (s *spells) start(window unit.Time) unit.Time {
	return s.origin + window*s.every + s.dice.below(s.leeway, int64(window))
}
