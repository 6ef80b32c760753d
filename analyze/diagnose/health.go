package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/twin"
	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/traffic"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim/result"
)

// health speaks when no rule has found a symptom. It takes counters that would have shown one, and
// traffic that could have caused one.
func (d *Diagnosis) health() {
	if d.explains() {
		return
	}
	if c := cmp.Or(d.unjudged(), d.untraced()); c != nil {
		c.ID, c.footing = Unexplained, leading
		d.add(c)
		return
	}
	pauses, marks := total(slices.Collect(d.Fabric.PortIDs()), d.Pauses), d.marks()
	c := &Cause{ID: Healthy, footing: countedIf(len(d.Causes) == 0), Summary: "Nothing pauses or drops"}
	if pauses.V > 0 {
		c.Clause, c.Summary = "the few pauses are no fault", fmt.Sprintf("Nothing drops, and the %s hold up too little traffic to be a fault", plural(pauses.V, "pause"))
	}
	if d.resends().V > 0 {
		c.footing, c.Clause, c.Summary = leading, "hardly a packet is lost", "The NICs resend under one packet in a million"
	} else if total(d.where(d.onSwitch), d.measure(seen.EgressDrops, seen.IngressDrops)).V > 0 {
		c.footing, c.Clause, c.Summary = leading, "only other traffic seems to be dropped", "Some frames are dropped, but no RoCE packet is known to be lost"
	}
	c.Summary += when(marks.Known, ", with "+plural(marks.V, "packet")+" marked") + "."
	if d.Run != nil {
		if t := &d.Run.Totals; t.Flows > t.FlowsFinished+t.FlowsEndless {
			c.footing, c.Clause = leading, c.Clause+when(c.Clause == "", about[Healthy].clause)+", but the run ends before its flows do"
			c.Summary += fmt.Sprintf(" The time simulated leaves %s unfinished.", plural(float64(t.Flows-t.FlowsFinished-t.FlowsEndless), "flow"))
		} else if starved := d.starved(); starved != nil {
			c.footing, c.Clause = leading, cmp.Or(c.Clause, about[Healthy].clause)+", but links are left idle"
			c.Summary += fmt.Sprintf(" But %s always has data for %s, and no link on the way is busy over %s of the time. Look at windows, rate caps, the hosts%s.",
				d.name(starved.From), d.name(starved.To), percent(d.useAlong(starved)), when(marks.V > 0, ", and how early marking starts"))
			c.Test = "Run it for longer, as senders are slow to recover from their first cuts."
		}
	} else {
		d.weighLoad(c, marks)
	}
	d.add(c)
}

// wellUsed is the least use of a congested link, which DCQCN leaves idle at times.
const wellUsed = 0.7

// starved returns traffic of a run that could fill a link from start to end, and fills none.
func (f *facts) starved() *twin.Demand {
	greedy := map[[2]port]bool{}
	for _, flow := range f.Flows {
		if flow.Size == traffic.Endless && flow.Rate == 0 && flow.Start == 0 && flow.Stop == 0 {
			greedy[[2]port{flow.From, flow.To}] = true
		}
	}
	for i := range f.Traffic.Demands {
		if demand := &f.Traffic.Demands[i]; greedy[[2]port{demand.From, demand.To}] && f.useAlong(demand) < wellUsed {
			return demand
		}
	}
	return nil
}

func (f *facts) useAlong(demand *twin.Demand) (most float64) {
	for _, p := range demand.Path {
		most = max(most, f.use(p))
	}
	return most
}

// weighLoad withholds support from a fabric that was never stressed, as slow hosts look just the same.
func (d *Diagnosis) weighLoad(c *Cause, marks twin.Figure) {
	stressed := full
	if marks.V > 0 {
		stressed = wellUsed
	}
	p, switches := d.busiestPort(), d.where(d.onSwitch)
	if d.Interval.V > 0 {
		c.Evidence = reasoned("The busiest link, from %s to %s, carried data %s of the time.", d.name(p), d.name(p.Peer()), percent(min(d.use(p), 1)))
	}
	if d.use(p) < stressed && d.Interval.V > 0 {
		c.footing, c.Test = leading, "Collect again under a load that fills a link."
		c.Summary += " But no link stayed near its limit. If you expected more, look at the hosts" + when(marks.V > 0, ", or at marking that starts too early") + "."
	} else if unwatched := d.unwatchedReceivers(stressed); d.Interval.V > 0 && len(unwatched) > 0 {
		c.footing, c.Test = leading, "Read out_of_buffer in `rdma statistic show` on the receivers, before and after a run."
		c.Summary += fmt.Sprintf(" But %s %s less than the links allow, and no file counts RNR NAKs there.", d.list(unwatched), verb(unwatched, "take"))
	} else if marking := worstFirst(switches, d.marksAt); len(marking) > 0 && d.Interval.V > 0 {
		// Another link's load says nothing of this one. But marks that only a NIC counted may be a trunk's.
		q := marking[0]
		trunkIsBusy := slices.ContainsFunc(switches, func(p port) bool { return d.onSwitch(p.Peer()) && d.use(p) >= wellUsed })
		if d.marksAt(q).V >= plentyOfCNPs && d.use(q) < wellUsed && (d.Of(q, seen.ECNMarked).Known || !trunkIsBusy) {
			c.footing, c.Test = leading, "Collect again under a steady load on that link."
			c.Summary += fmt.Sprintf(" But %s, where most marks show, carried data only %s of the time. If its load was steady, marking starts too early.", d.name(q), percent(d.use(q)))
		}
	} else if marks.IsZero() && len(d.Roots) == 0 && slices.ContainsFunc(d.beside(p), func(in port) bool { return d.onSwitch(p) && d.overfeeds(in, p) }) {
		c.footing, c.Test = leading, "Collect again with more data in flight: more queue pairs, or a deeper send queue."
		c.Summary += fmt.Sprintf(" But the senders that share %s held back by themselves, as by a window or a rate cap, so neither ECN nor PFC was put to the test.", d.name(p))
	}
	for _, nic := range d.activeNICs() {
		if most := d.Fabric.NICs[nic].DCQCN.MaxRate; most.V > 0 && most.V < d.rate(nic) {
			c.footing = leading
			d.add(&Cause{ID: Unexplained, footing: dormant, Clause: "a NIC has a rate cap", Evidence: d.cite(nic, most.Origin, "rpg_max_rate "+most.V.Short()),
				Summary: fmt.Sprintf("%s is capped at %s on a link of %s.", d.name(nic), most.V.Short(), d.rate(nic).Short()), Test: "If that is not meant, set rpg_max_rate to 0."})
		}
	}
	if c.footing == counted {
		c.Evidence = append(c.Evidence, reasoned("No counter shows what a host wanted to send. If one is still slow, look at its window and message size.")...)
	}
}

// CountsTraffic reports whether any port's bytes were read.
func (f *facts) CountsTraffic() bool {
	return slices.ContainsFunc(f.data, func(f twin.Figure) bool { return f.Known })
}

// marks counts each marked packet once, where the NICs tell.
func (f *facts) marks() twin.Figure {
	if f.Run != nil {
		return twin.Figure{V: float64(f.Run.Totals.ECNMarked), Known: true}
	} else if received := total(f.activeNICs(), f.measure(seen.MarksReceived)); received.Known {
		return received
	}
	return total(f.where(func(p port) bool { return f.onSwitch(p) && f.data[p].V > 0 }), f.measure(seen.ECNMarked))
}

// Counted sums up the counters in a sentence.
func (f *facts) Counted() string {
	count := func(figure twin.Figure, noun string) string {
		if figure.Known = figure.Known && f.unread() == nil; figure.Known || figure.V > 0 {
			return when(!figure.Known, "at least ") + plural(figure.V, noun)
		}
		return "an unknown number of " + noun + "s"
	}
	ports := f.where(func(p port) bool { return f.data[p].V+f.data[p.Peer()].V > 0 })
	ports = orElse(ports, f.where(func(p port) bool { return len(f.Ports[p]) > 0 }))
	text := fmt.Sprintf("The counters show %s, %s and %s.", count(total(ports, f.Pauses), "pause"), count(f.marks(), "mark"),
		count(total(keep(ports, f.onSwitch), f.measure(seen.IngressDrops, seen.EgressDrops)), "drop"))
	return text + when(f.Interval.V == 0, " They were read once, and may be older than the settings, so nothing is proved: collect them before and after a run.")
}

func (f *facts) busiestPort() port {
	return slices.MaxFunc(slices.Collect(f.Fabric.PortIDs()), func(a, b port) int { return cmp.Compare(f.busy(a), f.busy(b)) })
}

// unread names the switches that are known only from their neighbours.
func (f *facts) unread() (names []string) {
	for id, node := range f.Fabric.Nodes {
		if node.IsSwitch && !f.wasRead(topology.NodeID(id)) {
			names = append(names, node.Name)
		}
	}
	return names
}

// unjudged says why the counters could not have shown a fault.
func (d *Diagnosis) unjudged() *Cause {
	if d.Run != nil {
		switch {
		case d.Run.EndReason == result.Stalled:
			return &Cause{Clause: "the run stalls", Summary: "The run stalls with no pause or drop to explain it."}
		case !slices.ContainsFunc(d.Run.Flows, func(f result.Flow) bool { return f.Delivered > 0 }):
			return &Cause{Clause: "no traffic is delivered", Test: "Nothing yet; first give the scenario a longer duration, or earlier traffic.",
				Summary: "No traffic is delivered in the time simulated, so nothing can be judged."}
		}
		return nil
	}
	const idle, again = 0.01, "Collect while the workload runs: `rocelab collect INVENTORY --out DIR -- COMMAND`."
	unread := d.unread()
	inUse := d.where(func(p port) bool { return d.onSwitch(p) && d.data[p].V+d.data[p.Peer()].V > 0 })
	lacking := keep(inUse, func(p port) bool {
		return !d.Pauses(p).Known || !d.measure(seen.IngressDrops, seen.EgressDrops)(p).Known
	})
	switch p := d.busiestPort(); {
	case !d.CountsTraffic():
		return &Cause{Clause: "no counter shows the traffic", Test: again, Summary: "No counter shows the traffic, so these files cannot tell a healthy fabric from an idle one."}
	case d.data[p].V < float64(unit.MB) || d.Interval.V > 0 && d.use(p) < idle && d.marks().V == 0 && len(d.Roots) == 0:
		return &Cause{Clause: "the fabric was idle", Test: again,
			Summary: fmt.Sprintf("The fabric was all but idle: its busiest link carried %s of data. That says nothing of how it behaves under load.", unit.Bytes(d.data[p].V).Short())}
	case unread != nil:
		return &Cause{Clause: "a switch was not read", Test: "Collect " + nxos.ListPorts(unread) + " too.",
			Summary: "What was read shows no fault, but no file has the counters of " + strings.Join(unread[:min(len(unread), 3)], ", ") + when(len(unread) > 3, " and more") + "."}
	case len(lacking) > 0:
		return &Cause{Clause: "counters are missing", Test: "Add `show interface priority-flow-control` and `show queuing interface`.",
			Summary: "What was read shows no fault, but no file has both the pauses and the drops of " + d.list(lacking) + "."}
	}
	return nil
}

// untraced finds pauses that matter and that lead to no root.
func (d *Diagnosis) untraced() *Cause {
	ports := slices.Collect(d.Fabric.PortIDs())
	traced := 0.0
	for _, r := range d.Roots {
		traced += float64(r.PauseFrames)
	}
	held := worstFirst(peersOf(keep(ports, d.isHeld)), d.Pauses)
	if len(held) == 0 || 2*traced >= total(ports, d.Pauses).V {
		return nil
	}
	return &Cause{Clause: "the pauses lead to no congested queue", Evidence: d.quoteWorst(held, d.Pauses),
		Summary: fmt.Sprintf("%s %s pauses, but no port that was read shows where that traffic waits.", d.list(held), verb(held, "send"))}
}

// latent adds what the static findings allow and no symptom shows. With no traffic counted, they are
// all there is to go by.
func (d *Diagnosis) latent() {
	blind := !d.CountsTraffic()
	for _, c := range FromFindings(d.findings) {
		if (c.ID == SlowReceiver || c.ID == HostStall) && !blind || !blind && !slices.ContainsFunc(d.findings, func(f finding.Finding) bool { return f.Summary == c.Summary && f.Verdict == finding.Fail }) {
			continue
		}
		if c.footing = dormant; blind {
			c.footing = rival
		}
		d.add(c)
	}
}

// FromFindings returns the causes that faults in settings point to, whatever the traffic.
func FromFindings(findings []finding.Finding) (causes []*Cause) {
	for _, f := range findings {
		for id, cause := range about {
			if slices.Contains(cause.rules, f.Rule) && (f.Verdict == finding.Fail || f.Verdict == finding.Warn) &&
				!slices.ContainsFunc(causes, func(c *Cause) bool { return c.ID == id }) {
				causes = append(causes, &Cause{ID: id, Status: Possible, Summary: f.Summary, Evidence: f.Evidence, Test: cause.test})
			}
		}
	}
	return causes
}

// ruleOut lists the causes that always move a counter, where it stood still on every port.
func (d *Diagnosis) ruleOut() {
	if d.Run != nil || d.unread() != nil {
		return
	}
	switches := d.where(func(p port) bool { return d.onSwitch(p) && (!d.Sites[p].Guessed || len(d.Ports[p]) > 0) })
	nics := keep(peersOf(switches), d.isNIC)
	for _, out := range []struct {
		id      ID
		count   twin.Figure
		summary string
	}{
		{SlowReceiver, total(nics, d.Pauses), "No host pauses its switch."},
		{ShortHeadroom, total(switches, d.measure(seen.IngressDrops)), "No switch port drops on arrival."},
		{LinkErrors, total(slices.Concat(switches, keep(nics, func(p port) bool { return !d.data[p.Peer()].IsZero() })), d.measure(seen.CRCErrors)), "No port counts a CRC error."},
		{Deadlock, total(keep(switches, func(p port) bool { return d.onSwitch(p.Peer()) }), d.Pauses), "No switch pauses another."},
	} {
		if out.count.IsZero() {
			d.add(&Cause{ID: out.id, footing: excluded, Summary: out.summary})
		}
	}
}

func position(config *nxos.Config) source.Position { return source.Position{File: config.Name} }
