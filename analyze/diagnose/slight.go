package diagnose

import (
	"math"
	"slices"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
)

// slight is the share of traffic or time below which a symptom is no fault.
const slight = 0.02

// isSlight reports whether the pauses that some ports sent held up little of the traffic that left by
// out. It goes by the time that out was busy, never by the interval, so idle minutes dilute nothing.
// Where nobody timed the pauses, each stands for one swing of the ingress account, from the resume
// point to the top of the overshoot. A switch is allowed more than a NIC, as senders start at the line
// rate and so the first moments of any incast may bring a few pauses.
func (f *facts) isSlight(senders []port, pauses float64, out port) bool {
	const atStart, allowed = 5, 0.05
	var swing, held float64
	share := min(pauses/total(senders, f.Pauses).V, 1)
	for _, p := range senders {
		gap := f.overshoot(p)
		if nic := f.Fabric.NICs[p]; nic != nil {
			gap += nic.Receive.XOFF.V - nic.Receive.XON.V
		} else {
			gap += f.class(p).PFC.ResumeGap()
		}
		// A time is the better measure, as a count may include resumes.
		if timed := f.Held(p.Peer()).V; timed > 0 {
			held = max(held, timed*share)
		} else {
			swing = max(swing, float64(gap))
		}
	}
	switch through, busy := f.data[out].V, f.busy(out); {
	case through == 0:
		return pauses == 0
	case f.Of(out, seen.WatchdogShutdowns).V > 0:
		return false
	case slices.ContainsFunc(senders, f.isNIC):
		return pauses*swing < slight*through && held < slight*busy && !f.mayBeStalled(senders[0])
	case pauses < atStart*float64(len(senders)):
		return held < 2*allowed*busy
	default:
		return pauses*swing < allowed*through && held < allowed*busy
	}
}

// longestPause returns in microseconds how long one frame can hold a port.
func (f *facts) longestPause(p port) float64 {
	return f.rate(p).Transmit(math.MaxUint16 * device.PauseQuantum).Microseconds()
}

// mayBeStalled reports whether a NIC's pauses, whose length nobody counted, could have filled much of
// the time that its link was idle. A NIC that stops draining sends few, and repeats them as they expire.
func (f *facts) mayBeStalled(nic port) bool {
	in := nic.Peer()
	idle := f.Interval.V.Microseconds() - f.busy(in)
	return !f.Held(in).Known && f.Interval.V > 0 && f.Pauses(nic).V*f.longestPause(nic) >= max(idle/4, slight*f.busy(in))
}

// overshoot is what arrives at a port between its decision to pause and the last frame.
func (f *facts) overshoot(p port) unit.Bytes {
	return f.rate(p).Carries(2*f.Fabric.LinkAt(p).Delay + f.Fabric.PauseAt(p.Peer()).Reaction.V + unit.Microsecond)
}

// isHeld reports whether a port's peer pauses it enough to matter.
func (f *facts) isHeld(p port) bool {
	pauses := f.Pauses(p.Peer()).V
	return pauses > 0 && !f.isSlight([]port{p.Peer()}, pauses, p)
}
