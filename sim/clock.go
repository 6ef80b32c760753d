package sim

import (
	"math/bits"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A byteClock turns frame sizes into times by multiplication. Its sums are in fixed point.
type byteClock struct {
	perByte, perFrame uint64
	tick              unit.Time
}

const clockBits = 24

// newByteClock rounds times up to a picosecond, so that no link outruns its rate, or down to the
// wire's tick when it has one.
func newByteClock(rate unit.Rate, wire *device.Wire) byteClock {
	tick := max(wire.Tick.V, unit.Picosecond)
	hi, lo := bits.Mul64(8*uint64(unit.Second), 1<<clockBits)
	perByte, rest := bits.Div64(hi, lo, uint64(max(rate, unit.Mbps))*uint64(tick))
	var rounding uint64
	if wire.Tick.V == 0 {
		rounding = 1<<clockBits - 1
	} else if rest > 0 {
		perByte++
	}
	return byteClock{perByte, perByte*uint64(wire.Gap.V) + rounding, tick}
}

func (c *byteClock) span(size uint16) unit.Time {
	return unit.Time(max((uint64(size)*c.perByte+c.perFrame)>>clockBits, 1)) * c.tick
}
