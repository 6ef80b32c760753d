package diagnose

import (
	"fmt"
	"slices"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
)

// slowReceiver finds NICs that pause their switch, or drop for want of buffer. Only the host can be
// the reason, so no switch threshold is ever offered; brakes.go looks for it there.
func (d *Diagnosis) slowReceiver() {
	drops := d.measure(seen.IngressDrops, seen.HostBufferDrops, seen.HostCongestionDrops)
	const plenty = 10 // fewer pauses of unknown length may all have been brief
	var nics []port
	var pauses int64
	for _, r := range d.Roots {
		if r.IsNIC && !r.Few {
			nics, pauses = append(nics, r.at), pauses+r.PauseFrames
		}
	}
	how := fmt.Sprintf("which causes %s", plural(float64(pauses), "pause"))
	if nics == nil {
		if nics = worstFirst(d.where(d.isNIC), drops); len(nics) == 0 {
			return
		}
		how = "and drops " + plural(drops(nics[0]).V, "frame")
	}
	p := nics[0]
	c := &Cause{ID: SlowReceiver, footing: countedIf(!d.Sites[p].Guessed && (!d.mayBeStalled(p) || d.Pauses(p).V >= plenty)), at: nics,
		Summary:  fmt.Sprintf("%s %s packets more slowly than they come, %s. No switch threshold can cure that.", d.list(nics), verb(nics, "take"), how),
		Evidence: slices.Concat(d.quote(p.Peer(), d.Of(p.Peer(), seen.PauseRx)), d.quote(p, d.Of(p, seen.PausedTx)), d.quoteWorst(worstFirst(nics, drops), drops))}
	if d.Sites[p].Guessed {
		c.Summary = fmt.Sprintf("%s receives pauses. If its peer is a host, that host is slow, and no switch threshold can cure it; if a switch, the trouble is further on.", d.name(p.Peer()))
	}
	if stall := d.Fabric.NICs[p].Receive.StallAt; stall.IsSet() {
		c.Clause = "a receiver stalls"
		c.Summary = fmt.Sprintf("%s stops taking packets at %s, %s. No switch threshold can cure that.", d.name(p), stall.V.Short(), how)
	}
	if n := total(d.where(d.onSwitch), d.measure(seen.WatchdogShutdowns)).V; n > 0 {
		c.Summary += " The PFC watchdog shuts a queue down " + plural(n, "time") + "."
	}
	if mean, most := d.meanInto(p), d.drainOf(p); mean > 0 {
		c.Evidence = append(c.Evidence, reasoned("On a link of %s, %s took %s on average%s.", d.rate(p).Short(), d.name(p), mean.Short(),
			when(most > mean, ", and at most "+most.Short()+" while it had data to take"))...)
	}
	if d.blameHosts(c); d.Run == nil {
		c.plant = editNICs(nics, func(p port, nic *device.NIC) { nic.Receive.Drain.V = max(d.drainOf(p), d.rate(p)/10) })
	}
	d.add(c)
}

// drainOf estimates how fast a NIC takes data: over the time that it received or paused, if that is
// known, which errs on the high side once senders slow down. Otherwise it is the mean.
func (f *facts) drainOf(nic port) unit.Rate {
	if in := nic.Peer(); f.Held(in).V > 0 {
		return f.rateInto(nic, f.busy(in)+f.Held(in).V)
	}
	return f.meanInto(nic)
}

// meanInto is the least that a NIC can take, or zero if there is no interval.
func (f *facts) meanInto(nic port) unit.Rate { return f.rateInto(nic, f.Interval.V.Microseconds()) }

func (f *facts) rateInto(nic port, microseconds float64) unit.Rate {
	if microseconds == 0 {
		return 0
	}
	return unit.Rate(unit.Significant(8e6*f.data[nic.Peer()].V/microseconds, 2))
}
