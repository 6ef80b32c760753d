package sim

import (
	"github.com/rocelab/rocelab/fabric/unit"
)

// A fault makes one direction of a link lose frames, or shows them to taps.
type fault struct {
	loss    unit.Fraction
	failsAt unit.Time
	dice    dice
	lost    tally
	damaged tally // those of the lost that a link which is up spoiled
	logs    []*tapLog
}

// intercepts reports whether the packet is lost.
func (f *fault) intercepts(start, arrival unit.Time, next hop, body packet) bool {
	lost := f.loses(arrival)
	if f.logPacket(start, next, body, lost); lost {
		f.lost.add(body.size)
		if arrival < f.failsAt {
			f.damaged.add(body.size)
		}
	}
	return lost
}

func (f *fault) loses(arrival unit.Time) bool {
	return arrival >= f.failsAt || f.loss > 0 && f.dice.roll(float64(f.loss))
}
