package diagnose

import (
	"fmt"
	"slices"

	"github.com/rocelab/rocelab/analyze/twin"
	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim"
)

// harmless is a share of lost packets that is no fault. IEEE 802.3 allows a bit error rate of 1e-12,
// which spoils 3e-8 of 4 KB frames.
const harmless = 1e-7

// linkErrors finds frames that arrived damaged. A cut-through switch passes them on, so the first link
// of several is the one to look at.
func (d *Diagnosis) linkErrors() {
	if down := d.wentDown(); down != nil {
		d.add(&Cause{ID: LinkErrors, footing: leading, Clause: "a link went down", Test: "Look for the reason in `show logging` and `show interface`, and collect again once it is up.",
			Summary: fmt.Sprintf("%s carried traffic and then went down. What it counted is left out.", nxos.ListPorts(down))})
	}
	errors := d.measure(seen.CRCErrors)
	ports := worstFirst(slices.Collect(d.Fabric.PortIDs()), errors)
	if len(ports) == 0 {
		return
	}
	p := ports[0]
	loss := errors(p).V / max(d.packets(p.Peer()).V, errors(p).V)
	c := &Cause{ID: LinkErrors, footing: counted, at: []port{p.Peer(), p}, Evidence: d.quoteWorst(ports, errors),
		Summary: fmt.Sprintf("The link from %s to %s loses %s, %s of those sent.", d.name(p.Peer()), d.name(p), plural(errors(p).V, "frame"), percent(loss))}
	if resends := d.resends(); resends.V > 0 {
		c.Evidence = append(c.Evidence, reasoned("The NICs count %s out of sequence, NAKs or timeouts. Go-back-N resends all that followed each.", plural(resends.V, "packet"))...)
	}
	if loss < harmless {
		c.footing = dormant
	}
	if d.Run == nil {
		c.plant = func(e *sim.Experiment) { e.Fabric.LinkAt(p).Loss = unit.Fraction(loss) }
	}
	c.remedy = &Remedy{Purpose: "Clean or replace that link's cable and optics", replacesPlant: true, edit: func(e *sim.Experiment) {
		for _, p := range ports {
			e.Fabric.LinkAt(p).Loss, e.Fabric.LinkAt(p).Failure = 0, nil
		}
	}}
	if d.isNIC(p) {
		p = p.Peer()
	}
	if failure := d.Fabric.LinkAt(p).Failure; failure != nil && d.Run != nil && failure.At < d.Run.Totals.End {
		c.Clause, c.remedy.Purpose = "a link goes down", "Bring the link back up"
		c.Summary = fmt.Sprintf("The link between %s and %s goes down at %s, and loses the %s sent into it.", d.name(p.Peer()), d.name(p), failure.At.Short(),
			plural(errors(p).V+errors(p.Peer()).V, "frame"))
	} else if name := d.Fabric.End(p).Port; d.onSwitch(p) && len(d.parallel(p)) > 1 {
		c.remedy.Change = &finding.Change{
			Purpose: c.remedy.Purpose + ", and take it out of service until then",
			Lines:   []string{"interface " + name, "  shutdown"}, Rollback: []string{"interface " + name, "  no shutdown"},
			Ports: d.name(p), Interrupts: "yes: its flows move to the parallel links, which must have room for them",
			Verify: "`show interface counters errors` and the NICs' packet_seq_err should stop rising",
		}
	}
	d.add(c)
}

// wentDown names the switch ports that sent in the interval and were down at its end. The twin lacks them.
func (f *facts) wentDown() (names []string) {
	if f.Lab == nil {
		return nil
	}
	for _, s := range f.Lab.Switches {
		for _, p := range s.Ports {
			if sent, _ := p.Counts.Of(seen.TxBytes); p.Up.Known && !p.Up.V && sent.Value > 0 && s.Interval.V > 0 {
				names = append(names, s.Name.V+":"+p.Name)
			}
		}
	}
	return names
}

// overruns returns the frames that a switch port dropped on arrival although it sends pauses.
func (f *facts) overruns(p port) twin.Figure {
	switch {
	case f.isNIC(p) || f.Pauses(p).V == 0:
		return twin.Figure{}
	case f.Run != nil:
		return twin.Figure{V: float64(f.runPorts[p].DropsBy[counter.DropHeadroom]), Known: true}
	}
	if own := f.InGroup(p, seen.IngressDrops, f.group(p)); own.Known {
		return own
	}
	return f.Of(p, seen.IngressDrops)
}

// shortHeadroom explains drops at a port that pauses. Either its peer stops too late for the headroom,
// or not at all. If the peer does not say, the loss for each pause tells: one that stops can have only a
// round trip's worth on the way.
func (d *Diagnosis) shortHeadroom() {
	ports := keep(worstFirst(slices.Collect(d.Fabric.PortIDs()), d.overruns), func(p port) bool { return d.obeys(p.Peer()) != no })
	if len(ports) == 0 {
		return
	}
	p, buffers := ports[0], d.Fabric.Buffers()
	drops, pauses, headroom := d.overruns(p), d.Pauses(p), d.class(p).PFC.Headroom
	has, needs := buffers.Headroom(p, headroom.V), buffers.HeadroomNeeded(p)
	each := unit.Bytes(drops.V / pauses.V * float64(max(d.Payload(), unit.KiB)))
	tooSmall := d.knows(headroom.Origin) && float64(has) < (1-margin)*float64(d.overshoot(p))
	inFlight := has+each <= d.overshoot(p)+d.rate(p).Carries(2*longestCable.Delay())
	c := &Cause{ID: ShortHeadroom, footing: countedIf(d.obeys(p.Peer()) == yes || tooSmall && each <= d.overshoot(p)), at: ports,
		Summary: fmt.Sprintf("%s drops %s while its pause takes hold; this link can need %s of headroom.", d.name(p), plural(drops.V, "frame"), needs.Short())}
	c.Evidence = slices.Concat(d.quote(p, drops, pauses), d.quote(p.Peer(), d.Held(p.Peer())), d.cite(p, headroom.Origin, "headroom "+has.Short()),
		reasoned("After a pause, %s keeps arriving for a round trip of %s%s and the peer's reaction: about %s, or up to %s in whole cells. The headroom is %s%s.",
			d.rate(p).Short(), (2*d.Fabric.LinkAt(p).Delay).Short(), when(!d.Sites[p].Measured, " (cable length assumed)"),
			d.overshoot(p).Short(), needs.Short(), has.Short(), d.assumed(headroom.Origin)))
	if !d.Sites[p].Measured && has+each > d.overshoot(p) {
		d.supposeLongCable(c, has+2*each)
	}
	other := &Cause{ID: ClassMismatch, footing: rival, at: ports, Evidence: d.quote(p, drops, pauses), Clause: "a sender does not obey pauses",
		Summary: fmt.Sprintf("%s drops about %s for each pause that it sends, so %s may not obey that priority.", d.name(p), each.Short(), d.name(p.Peer()))}
	switch {
	case d.measure(seen.CRCErrors)(p.Peer()).V > 0: // its pauses may be among the frames lost
		c.footing = rival
	case c.footing == counted:
	case !inFlight || has >= needs && !d.dropsEverywhere(p):
		c.footing, other.footing = rival, leading
		fallthrough
	default:
		d.add(other)
	}
	d.add(c)
}

// longestCable is the reach of most data-centre optics.
const longestCable = 500 * unit.Metre

// dropsEverywhere reports whether most of the ports that pause beside p also drop. They have the same
// headroom, so a lone one points to its peer.
func (f *facts) dropsEverywhere(p port) bool {
	pausing := keep(f.beside(p), func(q port) bool { return f.Pauses(q).V > 0 && f.isNIC(q.Peer()) == f.isNIC(p.Peer()) })
	return 2*len(worstFirst(pausing, f.overruns)) > len(pausing)
}

// supposeLongCable gives the twin the cable that would put so many bytes in flight.
func (d *Diagnosis) supposeLongCable(c *Cause, inFlight unit.Bytes) {
	p := c.at[0]
	delay := d.Fabric.LinkAt(p).Delay + d.rate(p).Transmit(min(inFlight-d.overshoot(p), unit.GB))/2
	c.Summary = fmt.Sprintf("%s drops %s while its pause takes hold.", d.name(p), plural(d.overruns(p).V, "frame"))
	c.Evidence = append(c.Evidence, reasoned("That loss would fit a cable of about %.0f m, or a peer that is slow to react.",
		unit.Significant(float64(delay)/float64(unit.Metre.Delay()), 1))...)
	c.plant = func(e *sim.Experiment) {
		for _, p := range c.at {
			e.Fabric.LinkAt(p).Delay = delay
		}
	}
}

// otherLoss names the losses that no rule before it accounts for.
func (d *Diagnosis) otherLoss() {
	unexplained := func(clause string, ports []port, count func(port) twin.Figure, why string) {
		if ports = worstFirst(ports, count); len(ports) > 0 {
			d.add(&Cause{ID: Unexplained, footing: leading, Clause: clause, Evidence: d.quoteWorst(ports, count),
				Summary: fmt.Sprintf("%s drops %s %s.", d.name(ports[0]), plural(count(ports[0]).V, "frame"), why)})
		}
	}
	switches, resends := d.where(d.onSwitch), d.resends()
	if d.Run != nil {
		unexplained("frames exceed an MTU", switches, d.droppedBy(counter.DropMTU), "that are longer than its MTU")
	}
	d.unmarkable()
	if d.explains(ClassMismatch, ShortHeadroom, ECNOff, Deadlock) || len(d.overflows()) > 0 {
		return
	}
	unexplained("a lossless queue drops", switches, func(p port) twin.Figure {
		if drops := d.InGroup(p, seen.EgressDrops, d.group(p)); d.class(p).PFC.Enabled.V && d.Of(p, seen.WatchdogShutdowns).V == 0 {
			return drops
		}
		return twin.Figure{}
	}, "in its no-drop class, at a queue limit or by WRED")
	if d.explains(LinkErrors, SlowReceiver) {
		return
	}
	unexplained("the watchdog shuts a queue", switches, d.measure(seen.WatchdogDrops), "as its PFC watchdog shuts a queue")
	// Minutes of real traffic bring the odd resend, and each loss is counted at both ends.
	if resends.V < 10*harmless*total(d.activeNICs(), d.packets).V {
		resends.V = 0
	}
	if d.Run == nil {
		// A few discards that no NIC misses are likely not RoCE's.
		const stray = 1e-4
		losing := keep(switches, func(p port) bool {
			return resends.V > 0 || d.otherDrops(p).V > stray*d.measure(seen.RxPackets, seen.TxPackets)(p).V
		})
		unexplained("a switch discards frames", losing, d.otherDrops, "for a reason that its counters do not give. Check its MTU, and the giants in `show interface`")
	}
	if resends.V > 0 && !d.explains(Unexplained) {
		const lost = "The NICs count %s out of sequence, NAKs or timeouts, and no port that was read shows the loss."
		d.add(&Cause{ID: Unexplained, footing: leading, Clause: "packets are lost or reordered", Summary: fmt.Sprintf(lost, plural(resends.V, "packet"))})
		if !total(switches, d.measure(seen.CRCErrors)).IsZero() {
			d.add(&Cause{ID: LinkErrors, footing: rival, Summary: "Not every port's CRC errors were read."})
		}
	}
}

// droppedBy counts a run's drops of one kind.
func (f *facts) droppedBy(cause counter.DropCause) func(port) twin.Figure {
	return func(p port) twin.Figure { return twin.Figure{V: float64(f.runPorts[p].DropsBy[cause])} }
}

// unmarkable finds WRED dropping RoCE packets that it cannot mark. No device counts those apart, but
// nothing else makes a lossless queue with ECN and no limit drop, and never mark.
func (d *Diagnosis) unmarkable() {
	drops := func(p port) twin.Figure {
		class := d.class(p)
		if d.Run != nil {
			return d.droppedBy(counter.DropWRED)(p)
		} else if class.PFC.Enabled.V && class.ECN.Enabled.V && d.knows(class.ECN.Kmin.Origin) && class.QueueLimit.V == 0 &&
			d.marksAt(p).IsZero() && d.Of(p, seen.WatchdogShutdowns).V == 0 {
			return d.InGroup(p, seen.EgressDrops, d.group(p))
		}
		return twin.Figure{}
	}
	ports := worstFirst(keep(d.where(d.onSwitch), d.dropsRoCE), drops)
	if len(ports) == 0 || d.explains(ECNOff, ClassMismatch) {
		return
	}
	c := &Cause{ID: ECNOff, footing: countedIf(d.Run != nil), Evidence: d.quoteWorst(ports, drops),
		Summary: fmt.Sprintf("%s drops %s in the RoCE class. That is what WRED does with packets that are not ECN-capable, as it cannot mark them.",
			d.name(ports[0]), plural(drops(ports[0]).V, "frame"))}
	d.add(notECT(c))
}

// otherDrops are all but those of a lossy class's egress queue.
func (f *facts) otherDrops(p port) twin.Figure {
	drops := f.measure(seen.IngressDrops, seen.EgressDrops)(p)
	for g := range device.Group(device.Groups) {
		if !f.Fabric.Ports[p].Lossless(g) {
			drops.V -= f.InGroup(p, seen.EgressDrops, g).V
		}
	}
	return drops
}
