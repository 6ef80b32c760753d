package sim

import (
	"math/bits"
	"slices"

	"github.com/rocelab/rocelab/fabric/unit"
)

const (
	slotBits = 12 // two slots for each of topology.MaxPorts ports
	// never is later than any event, and still fits beside a slot number in one word.
	never = unit.Time(1<<(64-slotBits) - 1)
)

// An agenda holds one time for each of a switch's event sources and finds the earliest, the lowest
// slot winning a tie. It is a tournament tree over words that join time and slot, so an update is a
// fixed number of comparisons with no branch to mispredict.
type agenda []uint64

func newAgenda(slots int) agenda {
	return slices.Repeat(agenda{^uint64(0)}, 2<<bits.Len(uint(slots-1)))
}

func (a agenda) first() (at unit.Time, slot int) {
	return unit.Time(a[1] >> slotBits), int(a[1] & (1<<slotBits - 1))
}

func (a agenda) set(slot int, at unit.Time) {
	key := uint64(at)<<slotBits | uint64(slot)
	i := uint(len(a)/2 + slot)
	for ; i > 1; i >>= 1 {
		a[i] = key
		key = min(key, a[i^1])
	}
	a[1] = key
}
