package diagnose

import (
	"fmt"
	"slices"

	"github.com/rocelab/rocelab/analyze/twin"
	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/seen"
)

// An answer may be unknown.
type answer int

const (
	unknown answer = iota
	yes
	no
)

// obeys says whether a port stops its RoCE traffic when the switch port that it faces pauses.
func (f *facts) obeys(p port) answer {
	const plenty = 10 // so many pauses add up to a microsecond at least
	in := p.Peer()
	priority, held := f.class(in).CoS, f.Of(p, seen.PausedRx)
	if nic := f.Fabric.NICs[p]; nic != nil {
		sends, counts := f.busiestPriority(p)
		switch {
		case !f.knows(priority.Origin) && f.config(in) == nil && !f.showsPausesOn(in, priority.V):
			if held.V > 0 && f.InPriority(p, seen.PausedRx, sends).V > 0 {
				return yes
			}
		case counts && sends != priority.V && f.InPriority(p, seen.TxBytes, priority.V).V < slight*f.data[p].V,
			f.knows(nic.Pause.Enabled.Origin) && !nic.Pause.Enabled.V, nic.FlowControl.V == device.LinkPause,
			f.knows(nic.Lossless.Origin) && !nic.PFCPriorities().Has(priority.V),
			held.IsZero() && f.Pauses(in).V >= plenty:
			return no
		case held.V > 0:
			return yes
		}
		return unknown
	}
	own := f.Fabric.Ports[p]
	switch g := f.group(p); {
	case !f.knowsAbsent(p, own.Classes[g].PFC.Enabled.Origin, nxos.Pausing):
		return unknown
	case own.Lossless(g) && own.Classes[g].CoS.V == priority.V:
		return yes
	}
	return no
}

func (f *facts) showsPausesOn(p port, priority device.Priority) bool {
	return f.InPriority(p, seen.PauseTx, priority).V > 0
}

func (f *facts) busiestPriority(nic port) (busiest device.Priority, known bool) {
	var most float64
	for priority := range device.Priority(device.Priorities) {
		if bytes := f.InPriority(nic, seen.TxBytes, priority).V; bytes > most {
			busiest, most = priority, bytes
		}
	}
	return busiest, most > 0
}

// classMismatch finds RoCE traffic that PFC does not protect, in a fabric that means it to be.
func (d *Diagnosis) classMismatch() {
	deaf := d.where(func(p port) bool { return d.onSwitch(p) && d.Pauses(p).V > 0 && d.obeys(p.Peer()) == no })
	if deaf = orElse(worstFirst(deaf, d.overruns), deaf); len(deaf) > 0 {
		p, peers := deaf[0], peersOf(deaf)
		c := &Cause{ID: ClassMismatch, footing: counted, at: deaf, remedy: d.alignClasses(deaf),
			Summary: fmt.Sprintf("%s drops %s because %s does not obey priority %d, which its pauses name.",
				d.name(p), plural(d.overruns(p).V, "frame"), d.name(p.Peer()), d.class(p).CoS.V)}
		if d.overruns(p).V == 0 {
			c.Summary = fmt.Sprintf("%s pauses priority %d, which %s does not obey. Only the headroom has kept it from dropping.", d.name(p), d.class(p).CoS.V, d.name(p.Peer()))
		}
		c.Evidence = slices.Concat(d.quote(p, d.overruns(p), d.Pauses(p)), d.quote(p.Peer(), d.Of(p.Peer(), seen.PausedRx)), d.found(ClassMismatch))
		if len(deaf) > 1 {
			c.Evidence = append(c.Evidence, reasoned("The same holds for %s.", d.list(peers[1:]))...)
		}
		d.add(c)
	}
	if !d.lossyByDesign() {
		d.unprotected()
		d.lossyTraffic()
	}
}

func peersOf(ports []port) (peers []port) {
	for _, p := range ports {
		peers = append(peers, p.Peer())
	}
	return peers
}

func hasNoDropClass(settings *device.Port) bool {
	return settings != nil && slices.ContainsFunc(settings.Classes[:], func(c device.Class) bool { return c.PFC.Enabled.V })
}

// lossyByDesign is true when no switch has a lossless class, and no NIC is known to expect one.
func (f *facts) lossyByDesign() bool {
	return !slices.ContainsFunc(f.Fabric.Ports, func(p *device.Port) bool { return hasNoDropClass(p) && p.Pause.Enabled.V }) &&
		!slices.ContainsFunc(f.Fabric.NICs, func(n *device.NIC) bool { return n != nil && n.PFCPriorities() != 0 && f.knows(n.Lossless.Origin) })
}

// labelOf returns what a NIC's RoCE data carries, and whether that is a fact.
func (f *facts) labelOf(nic port) (device.Label, bool) {
	settings := f.Fabric.NICs[nic]
	return settings.RoCELabel(), f.knows(settings.DSCP.Origin)
}

// unprotected follows each sender's class along its path, to the ports that would drop it.
func (d *Diagnosis) unprotected() {
	var ports []port
	groups, sure := map[port]device.Group{}, false
	for _, demand := range d.Traffic.Demands {
		label, known := d.labelOf(demand.From)
		for _, out := range demand.Path[:len(demand.Path)-1] {
			in := out.Peer()
			if _, met := groups[in]; met || d.isNIC(in) {
				continue
			}
			settings := d.Fabric.Ports[in]
			g := settings.Classify(label)
			off := !settings.Pause.Enabled.V && d.knows(settings.Pause.Enabled.Origin)
			if off || !settings.Lossless(g) && d.knowsAbsent(in, settings.ByDSCP[label.DSCP].Origin, nxos.Classification) && !d.contradicted(in, g) {
				ports, groups[in], sure = append(ports, in), g, sure || known || off
			}
		}
	}
	if ports == nil || d.KnowsTraffic && !d.sendsRoCE() {
		return
	}
	var drops twin.Figure
	var where port
	for _, in := range ports {
		for _, p := range d.beside(in) {
			if here := d.measure(seen.EgressDrops, seen.IngressDrops)(p); here.V > drops.V {
				drops, where, ports = here, p, append([]port{in}, slices.DeleteFunc(slices.Clone(ports), func(p port) bool { return p == in })...)
			}
		}
	}
	p := ports[0]
	c := &Cause{ID: ClassMismatch, footing: countedIf(sure), at: ports, Clause: "RoCE travels in a class that PFC does not protect", remedy: d.alignClasses(ports),
		Summary: fmt.Sprintf("%s puts the RoCE traffic from %s in qos-group %d, which is not lossless there.", d.name(p), d.name(p.Peer()), groups[p])}
	if c.Evidence = d.found(ClassMismatch); drops.V > 0 {
		c.Summary += fmt.Sprintf(" So a queue overflows, and %s drops %s.", d.name(where), plural(drops.V, "frame"))
		c.Evidence = append(d.quote(where, drops), c.Evidence...)
	} else if c.Summary += " Nothing has been dropped yet."; !d.Fabric.Ports[p].Pause.Enabled.V || d.Run != nil {
		c.footing = dormant
	}
	if len(ports) > 1 {
		c.Evidence = append(c.Evidence, reasoned("The same holds at %s.", d.list(ports[1:]))...)
	}
	d.add(c)
}

// contradicted reports whether a switch's counters show no data in the group that its settings predict.
func (f *facts) contradicted(in port, g device.Group) bool {
	carried := total(f.beside(in), func(p port) twin.Figure { return f.carried(p, g) })
	return carried.Known && carried.V < f.data[in.Peer()].V/10
}

// sendsRoCE is false when every flow is background traffic.
func (f *facts) sendsRoCE() bool { return !every(f.Flows, isBackground) }

// dropsRoCE reports whether RoCE flows may be among those that leave by a port.
func (f *facts) dropsRoCE(p port) bool {
	return f.InGroup(p, seen.EgressDrops, f.group(p)).V > 0
}

// lossyTraffic goes by the counters of each class, for senders whose own class is not known. Data in a
// lossy class may be TCP, so it takes the NICs' word to call it RoCE.
func (d *Diagnosis) lossyTraffic() {
	var lossless, lossy, drops twin.Figure
	var busiest, dropper port
	var group device.Group
	for _, p := range d.where(d.onSwitch) {
		for g := range device.Group(device.Groups) {
			pfc, bytes := &d.Fabric.Ports[p].Classes[g].PFC.Enabled, d.carried(p, g)
			if pfc.V {
				lossless = lossless.Plus(bytes)
				continue
			}
			if bytes.V > d.carried(busiest, group).V || lossy.V == 0 {
				busiest, group = p, g
			}
			if here := d.InGroup(p, seen.EgressDrops, g); here.V > drops.V && bytes.V > 0 {
				drops, dropper = here, p
			}
			lossy = lossy.Plus(bytes)
		}
	}
	resends, isIdle := d.resends(), lossless.V < slight*lossy.V && len(d.Roots) == 0
	if d.Run != nil {
		resends = twin.Figure{V: float64(d.lossyRoCE()), Known: true}
		isIdle = isIdle && resends.V > 0
	}
	if lossy.V <= slight*lossless.V || !isIdle && resends.IsZero() {
		return
	}
	c := &Cause{ID: ClassMismatch, footing: dormant, Clause: "traffic travels in a class that PFC does not protect", Evidence: d.quote(busiest, d.carried(busiest, group)),
		Summary: fmt.Sprintf("%s of the data goes in lossy classes, mostly qos-group %d. If that is RoCE, nothing protects it.", percent(lossy.V/(lossy.V+lossless.V)), group)}
	if isIdle {
		c.footing = leading
	}
	if drops.V > 0 && !resends.IsZero() {
		c.footing, c.Evidence = countedIf(resends.V > 0 && !d.explains()), append(c.Evidence, d.quote(dropper, drops)...)
		c.Summary += fmt.Sprintf(" A queue overflows, and %s drops %s%s.", d.name(dropper), plural(drops.V, "frame"), when(resends.V > 0, ", which RoCE senders resend"))
	}
	c.Evidence = append(c.Evidence, d.found(ClassMismatch)...)
	d.add(c)
}

// crowdedOut finds a queue that backs up because its port is full of other classes. It may be served too
// seldom to mark, and no threshold gives it more of the link.
func (q *queue) crowdedOut() *Cause {
	const little = 0.1
	own, all := q.carried(q.at, q.group), q.data[q.at].V
	if !own.Known || q.use(q.at) < full || own.V >= little*all {
		return nil
	}
	return &Cause{ID: Unexplained, footing: leading, Clause: "other classes leave RoCE too little of a port", Evidence: append(q.symptom(), q.quote(q.at, own)...),
		Summary: fmt.Sprintf("%s is full, and qos-group %d, which backs up, gets %s of it.", q.Name(), q.group, percent(own.V/all)),
		Test:    "Look at the priority levels and bandwidth shares in `show queuing interface`."}
}

// lossyRoCE counts the flows, other than background, whose own DSCP their first switch does not protect.
func (f *facts) lossyRoCE() (flows int) {
	for _, flow := range f.Flows {
		if in := f.Fabric.Ports[flow.From.Peer()]; in != nil && flow.DSCP.IsSet() && !isBackground(flow) &&
			!in.Lossless(in.Classify(f.Fabric.NICs[flow.From].Label(flow.DSCP.V))) {
			flows++
		}
	}
	return flows
}

// found returns what the static findings say of a cause.
func (d *Diagnosis) found(id ID) (evidence []finding.Evidence) {
	const most = 2
	for _, f := range d.findings {
		if f.Verdict == finding.Fail && slices.Contains(about[id].rules, f.Rule) && len(evidence) < most {
			line := finding.Evidence{Text: f.Summary}
			if len(f.Evidence) > 0 {
				line.At = f.Evidence[0].At
			}
			evidence = append(evidence, line)
		}
	}
	return evidence
}
