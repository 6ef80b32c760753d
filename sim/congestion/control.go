// Package congestion holds the senders' rate control. An algorithm implements Control and gets a
// case in New; dcqcn.go is the example.
package congestion

import (
	"math"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/unit"
)

// Control sets the rate of one queue pair. It schedules nothing: the sender calls back when its
// Grant runs out, and timers that fell due in between are worked through then.
type Control interface {
	// OnCNP takes a congestion notification. The sender calls Advance before and after it.
	OnCNP(now unit.Time)
	// Advance moves on to now, with sent bytes gone since the last call.
	Advance(now unit.Time, sent unit.Bytes) Grant
	// RateAt returns the rate that Advance would give, and changes nothing.
	RateAt(now unit.Time) unit.Rate
}

// A Grant is a rate that holds until a time comes or some bytes have gone.
type Grant struct {
	Rate  unit.Rate
	Until unit.Time
	Bytes unit.Bytes
	Cuts  int64 // rate cuts since the last grant
}

const (
	never     = unit.Time(math.MaxInt64)
	unlimited = unit.Bytes(math.MaxInt64)
)

// Unbounded returns the grant of a sender that nothing has slowed.
func Unbounded(rate unit.Rate) Grant { return Grant{Rate: rate, Until: never, Bytes: unlimited} }

// New returns the control of a queue pair that has so far sent at the line rate, or nil when the NIC
// has none.
func New(nic *device.NIC, line unit.Rate) Control {
	if nic.CC.V == device.UseDCQCN {
		return newDCQCN(&nic.DCQCN, line)
	}
	return nil
}
