package diagnose

import (
	"fmt"
	"slices"

	"github.com/rocelab/rocelab/analyze/twin"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/traffic"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim"
)

// plentyOfCNPs is how many marks or CNPs must go unanswered before that says anything.
const plentyOfCNPs = 20

// unheardCNPs follows the NICs' own counters round the loop: marks received, CNPs sent, CNPs handled.
// A break in it is a fault even where nothing pauses, as the other senders then give way.
func (d *Diagnosis) unheardCNPs() {
	marks, ignored := d.measure(seen.MarksReceived), d.measure(seen.CNPsIgnored)
	// Slow restart makes CNPs too, which answer no mark.
	sent := func(p port) twin.Figure {
		cnps := d.Of(p, seen.CNPsSent)
		if marks(p).Known {
			cnps.V = min(cnps.V, marks(p).V)
		}
		return cnps
	}
	handled := func(p port) twin.Figure {
		cnps := d.Of(p, seen.CNPsHandled)
		cnps.V = max(cnps.V-d.Of(p, seen.SlowRestartCNPs).V, 0)
		return cnps
	}
	nics := d.activeNICs()
	senders := keep(nics, func(p port) bool { return d.data[p].V > 0 })
	mute := keep(worstFirst(nics, marks), func(p port) bool { return marks(p).V >= plentyOfCNPs && sent(p).IsZero() })
	deaf := keep(worstFirst(nics, ignored), func(p port) bool { return ignored(p).V >= plentyOfCNPs && ignored(p).V > handled(p).V })
	told, heard := total(nics, sent), total(senders, handled)
	var c *Cause
	switch {
	case len(mute) > 0 && heard.V < 2*told.V+plentyOfCNPs: // else the count of CNPs sent is stuck, as on an Intel E810
		c = d.deafness(slices.Concat(mute, keep(senders, d.hasNoControl)), counted, "%s %s marked packets and %s no CNP, so no sender slows down.", d.list(mute), verb(mute, "receive"), verb(mute, "send"))
		c.Clause, c.Evidence = "a receiver sends no CNPs", d.quote(mute[0], marks(mute[0]), sent(mute[0]))
		if every(nics, d.hasNoControl) {
			c.Clause = "DCQCN is off, so nothing answers the marks"
		}
	case len(deaf) > 0:
		c = d.deafness(deaf, counted, "%s %s CNPs and %s them.", d.list(deaf), verb(deaf, "receive"), verb(deaf, "ignore"))
		c.Evidence = d.quote(deaf[0], ignored(deaf[0]), handled(deaf[0]))
	case told.V >= plentyOfCNPs && heard.Known && heard.V < told.V/10:
		c = d.deafness(keep(senders, func(p port) bool { return handled(p).V == 0 }), countedIf(!d.explains(LinkErrors, ClassMismatch)),
			"The receivers send %s, and the senders handle %s: they are ignored, or lost on the way.", plural(told.V, "CNP"), number(heard))
		c.Evidence = slices.Concat(d.quoteWorst(worstFirst(nics, sent), sent), d.quote(senders[0], handled(senders[0])))
	default:
		return
	}
	// Behind a slow receiver the marks are a consequence, and working senders would only be slow more quietly.
	if d.explains(SlowReceiver) && every(d.Roots, func(r *Root) bool { return r.IsNIC || r.Few }) {
		c.footing = rival
	}
	c.Evidence = append(c.Evidence, d.found(SendersIgnoreCNP)...)
	d.add(c)
}

// unheededMarks is unheardCNPs for a run, which has the NICs' settings in place of their counters.
func (d *Diagnosis) unheededMarks() {
	if d.Run == nil || d.explains(SlowReceiver) {
		return
	}
	marks := d.measure(seen.ECNMarked)
	for _, p := range worstFirst(d.where(d.onSwitch), marks) {
		var ends []port
		for _, demand := range d.crossing[p] {
			ends = append(ends, demand.From, demand.To)
		}
		if deaf := keep(slices.Compact(slices.Sorted(slices.Values(ends))), d.hasNoControl); len(deaf) > 0 && marks(p).V >= plentyOfCNPs {
			d.add(d.deafness(deaf, counted, "%s marks %s, but DCQCN is off in %s, so not every sender slows down.", d.name(p), plural(marks(p).V, "packet"), d.list(deaf)))
			return
		}
	}
}

func (f *facts) hasNoControl(nic port) bool { return f.Fabric.NICs[nic].CC.V == device.NoControl }

// deafSenders returns nil if the queue's senders are known to react.
func (q *queue) deafSenders() *Cause {
	var paused []port
	for _, hop := range q.Paused {
		if q.isNIC(hop.by.Peer()) {
			paused = append(paused, hop.by.Peer())
		}
	}
	var senders, receivers []port
	for _, demand := range q.crossing[q.at] {
		senders, receivers = append(senders, demand.From), append(receivers, demand.To)
	}
	senders, receivers = slices.Compact(slices.Sorted(slices.Values(senders))), slices.Compact(slices.Sorted(slices.Values(receivers)))
	marks := fmt.Sprintf("%s marks %s", q.Name(), plural(q.marks.V, "packet"))
	deaf := keep(senders, q.neverSlows())
	var c *Cause
	switch lead := total(keep(paused, func(p port) bool { return slices.Contains(deaf, p) }), q.pausesTo).V; {
	case len(deaf) > 0 && len(deaf) == len(senders):
		c = q.deafness(slices.Concat(deaf, keep(receivers, q.hasNoControl)), counted, "%s, but no sender cuts its rate.", marks)
	case len(deaf) > 0 && (2*lead > total(paused, q.pausesTo).V || paused == nil):
		c = q.deafness(deaf, testable, "%s first, but most of its pauses to hosts go to %s, which never cut their rate.", marks, q.list(deaf))
		c.Clause = "some senders ignore CNPs"
	case q.Run != nil || total(senders, q.measure(seen.CNPsHandled)).Known:
		return nil
	case q.carriesNoCNPs():
		c = q.deafness(slices.Concat(senders, receivers), leading, "%s, but no class of the switches carries a CNP back.", marks)
	case q.isSustained():
		c = q.deafness(senders, leading, "%s, yet it stays full and its senders stay paused, which working rate control would end.", marks)
	default:
		c = q.deafness(senders, rival, "%s, and no counter shows whether its senders react.", marks)
	}
	c.Evidence = q.symptom()
	return c
}

// rateFloor finds senders that react, but whose lowest rates together still overload the queue.
func (q *queue) rateFloor() *Cause {
	var senders []port
	qps := map[port]unit.Rate{}
	for _, demand := range q.crossing[q.at] {
		if !slices.Contains(senders, demand.From) {
			senders = append(senders, demand.From)
		}
	}
	// The floor is each queue pair's. Only at the last hop must all of them pass.
	for _, flow := range q.Flows {
		if q.KnowsTraffic && flow.Size == traffic.Endless && flow.To == q.at.Peer() {
			qps[flow.From]++
		}
	}
	var floor unit.Rate
	for _, nic := range senders {
		floor += max(qps[nic], 1) * q.Fabric.NICs[nic].DCQCN.MinRate.V
	}
	if floor <= q.rate(q.at) {
		return nil
	}
	return &Cause{ID: Unexplained, footing: leading, Clause: "the senders may not slow down far enough", Evidence: q.symptom(),
		Summary: fmt.Sprintf("The rpg_min_rate of %s adds up to %s over their queue pairs, and %s sends %s.", q.list(senders), floor.Short(), q.Name(), q.rate(q.at).Short()),
		Test:    "Lower rpg_min_rate on the senders, and compare TxPPP over equal runs."}
}

func (f *facts) pausesTo(nic port) twin.Figure { return f.Pauses(nic.Peer()) }

// neverSlows returns a test for a NIC none of whose flows can be slowed, by their settings.
func (f *facts) neverSlows() func(port) bool {
	heeds := map[port]bool{}
	if f.KnowsTraffic {
		for _, flow := range f.Flows {
			heeds[flow.From] = heeds[flow.From] || flow.Rate == 0 && !flow.NotECT && !f.hasNoControl(flow.To)
		}
	}
	return func(nic port) bool { return f.hasNoControl(nic) || f.KnowsTraffic && !heeds[nic] }
}

// carriesNoCNPs reports whether the switches count their classes, and every one but the queue's is empty.
func (q *queue) carriesNoCNPs() bool {
	others := total(keep(q.beside(q.at), func(p port) bool { return q.data[p.Peer()].V > 0 }), func(p port) (packets twin.Figure) {
		for g := range device.Group(device.Groups) {
			if g != q.group {
				packets = packets.Plus(q.InGroup(p, seen.TxPackets, g))
			}
		}
		return packets
	})
	nic := q.Fabric.NICs[q.where(q.isNIC)[0]]
	return q.marks.V >= plentyOfCNPs && others.IsZero() && q.settings.Classify(nic.CNPLabel()) != q.group
}

// deafness is the cause that some NICs take no part in DCQCN.
func (f *facts) deafness(nics []port, sure footing, format string, args ...any) *Cause {
	c := &Cause{ID: SendersIgnoreCNP, footing: sure, at: nics, Summary: fmt.Sprintf(format, args...)}
	if len(nics) == 0 {
		return c
	}
	control := func(cc device.CongestionControl) edit {
		return editNICs(nics, func(_ port, nic *device.NIC) { nic.CC.V = cc })
	}
	if f.Run == nil {
		c.plant = control(device.NoControl)
	}
	dev, priority := f.devices(nics[0]), f.Fabric.NICs[nics[0]].RoCELabel().CoS
	lines := func(on int) (lines []string) {
		for _, role := range []string{"roce_rp", "roce_np"} {
			lines = append(lines, fmt.Sprintf("echo %d > /sys/class/net/%s/ecn/%s/enable/%d", on, dev.net, role, priority))
		}
		return lines
	}
	c.remedy = &Remedy{Purpose: "Turn DCQCN on in " + f.list(nics), replacesPlant: true, edit: inTurn(control(device.UseDCQCN), func(e *sim.Experiment) {
		e.Flows = editFlows(e.Flows, func(flow *traffic.Flow) {
			if slices.Contains(nics, flow.From) && !isBackground(*flow) {
				flow.Rate = 0
			}
		})
	})}
	if f.Run != nil && !slices.ContainsFunc(nics, f.hasNoControl) {
		c.remedy.Purpose = "Take the fixed rate off the flows of " + f.list(nics)
		return c
	}
	c.remedy.Change = &finding.Change{
		Purpose: c.remedy.Purpose, Lines: lines(1), Rollback: lines(0), Ports: f.list(nics),
		Interrupts: "not documented; the setting is lost at a reboot",
		Verify:     "np_cnp_sent and rp_cnp_handled in `rdma statistic show` should rise under load",
	}
	return c
}
