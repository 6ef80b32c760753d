package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/traffic"
	"github.com/rocelab/rocelab/fabric/unit"
)

// congestion says why each congested queue was not held down by ECN. It follows the loop in order: is
// marking on, does the queue get deep enough, do the senders react, and do they in time.
func (d *Diagnosis) congestion() {
	var found []*Cause
	weight, all := map[ID]float64{}, 0.0
	// Pauses that spread from a cycle, or from where nobody looked, hold up queues that are not congested.
	spread := d.explains(Deadlock) || len(d.Roots) > 0 && !d.Roots[0].IsNIC && !d.wasRead(d.node(d.Roots[0].at))
	for _, r := range slices.Concat(d.Roots, d.overflows()) {
		if r.IsNIC || r.simulated != nil && d.Run.SendsIntoDeadLink(*r.simulated) {
			continue
		}
		q := d.queueAt(r)
		causes, pauses := q.causes(), float64(max(r.PauseFrames, 1))
		if c := q.crowdedOut(); c != nil {
			causes = append([]*Cause{c}, rivals(causes)...)
		}
		// Where some senders never slow down the others give way, and few pauses are needed.
		few := r.Few && (causes[0].ID != SendersIgnoreCNP || causes[0].footing > testable)
		for _, c := range causes {
			if few {
				c.footing = dormant
			} else if !r.sure || spread {
				c.footing = max(c.footing, leading)
			}
		}
		if few { // they still show a marker that is off or too late
			causes, pauses = keep(causes[:1], func(c *Cause) bool { return c.ID != SlowFeedback && c.ID != Unexplained }), 0
		}
		for _, c := range keep(causes, func(c *Cause) bool { return c.footing <= leading }) {
			weight[c.ID] += pauses
		}
		found, all = append(found, causes...), all+pauses
	}
	slices.SortStableFunc(found, func(a, b *Cause) int { return cmp.Compare(weight[b.ID], weight[a.ID]) })
	for _, c := range found {
		if 10*weight[c.ID] < all { // not what the user is asking about
			c.footing = max(c.footing, rival)
		}
	}
	d.unheardCNPs()
	if !slices.ContainsFunc(found, func(c *Cause) bool { return c.ID == SendersIgnoreCNP && c.footing <= leading }) {
		d.unheededMarks()
	}
	imbalance, slowLink := d.pathImbalance(), d.slowLink()
	if slowLink != nil && slowLink.footing == leading {
		d.add(slowLink)
	}
	for _, c := range found {
		// That marks came too late says least, as it is so of any queue that something else overloads.
		if c.ID == SlowFeedback && imbalance != nil && imbalance.footing <= leading {
			d.add(imbalance)
		}
		if c.ID == SlowFeedback && d.explains(ClassMismatch, LinkErrors, SlowReceiver, SendersIgnoreCNP, PathImbalance, Unexplained) {
			c.footing = max(c.footing, rival)
		} else if c.ID == SlowFeedback && d.explains(ShortHeadroom, ECNOff, ECNAbovePFC, MarkerBlind) || c.WatchesMarks() && slowLink != nil {
			c.footing = max(c.footing, leading)
		}
		c.Evidence = append(c.Evidence, d.found(c.ID)...)
		d.add(c)
	}
	for _, c := range []*Cause{imbalance, slowLink} {
		if c != nil && !slices.Contains(d.Causes, c) {
			d.add(c)
		}
	}
}

// causes returns the likeliest first.
func (q *queue) causes() []*Cause {
	ecn := &q.class().ECN
	knowsECN := q.knowsAbsent(q.at, cmp.Or(ecn.Enabled.Origin, ecn.Kmin.Origin), nxos.Marking)
	switch {
	case !q.wasRead(q.node(q.at)):
		return append([]*Cause{{ID: Unexplained, footing: leading, Clause: "the pauses start in a switch that was not read", Evidence: q.symptom(),
			Summary: "The pauses come from " + q.Node + ", and no file shows its counters.", Test: "Collect " + q.Node + " too."}}, rivals(q.unmeasured())...)
	case !ecn.Enabled.V && knowsECN && (!q.exact || q.marks.V == 0):
		c := q.cause(ECNOff, counted, "ECN is off for the class that backs up at %s, so only %s can slow its senders.", q.Name(), cmp.Or(when(q.Paused == nil, "loss"), "PFC"))
		if config := q.config(q.at); config != nil {
			c.Evidence = append(q.symptom(), finding.Evidence{At: position(config), Text: fmt.Sprintf("no line turns ECN on for qos-group %d of this port", q.group)})
		}
		return []*Cause{c}
	case q.marks.IsZero() && q.isNotECT():
		c := q.cause(ECNOff, countedIf(q.Run != nil), "The traffic that backs up at %s is not ECN-capable, so no threshold can mark it.", q.Name())
		return []*Cause{notECT(c)}
	case !q.marks.Known:
		return q.unmeasured()
	}
	deaf := q.deafSenders()
	switch {
	case deaf != nil && deaf.footing <= testable && (q.marksFirst() || q.marks.V > q.nearPauses()):
		return []*Cause{deaf}
	case !q.marksFirst():
		return q.silent(knowsECN && ecn.Enabled.V)
	}
	return q.marksWork(deaf)
}

func (q *queue) cause(id ID, sure footing, format string, args ...any) *Cause {
	return &Cause{ID: id, footing: sure, queue: q, at: []port{q.at}, Summary: fmt.Sprintf(format, args...), Evidence: slices.Concat(q.symptom(), q.thresholds())}
}

func rivals(causes []*Cause) []*Cause {
	for _, c := range causes {
		c.footing = max(c.footing, rival)
	}
	return causes
}

func cannotBeMarked(flow traffic.Flow) bool { return flow.NotECT }
func isBackground(flow traffic.Flow) bool   { return flow.NotECT && flow.Rate > 0 }

// isNotECT goes by the flows where they are known, and otherwise by drops in a lossless class, which is
// what WRED does to a packet that it cannot mark.
func (q *queue) isNotECT() bool {
	if q.history != nil {
		return q.history.MarkerMax.V > q.kmax && slices.ContainsFunc(q.Flows, cannotBeMarked) || every(q.Flows, cannotBeMarked)
	}
	return q.Paused != nil && q.class().QueueLimit.V == 0 && q.Of(q.at, seen.WatchdogShutdowns).V == 0 && q.InGroup(q.at, seen.EgressDrops, q.group).V > 0 &&
		every(q.beside(q.at), func(in port) bool { return q.Fabric.Ports[in].Lossless(q.group) })
}

// marksFirst reports whether the queue marks before it pauses. A run knows. Counters cannot order the
// two, but a queue that marks only as pauses overshoot has far fewer marks than pauses, or a Kmin
// above its reach.
func (q *queue) marksFirst() bool {
	switch {
	case q.simulated != nil:
		return q.Run.MarksFirst(*q.simulated)
	case q.Paused != nil && q.knows(q.limit) && q.knowsRamp() && !q.isVOQ() && q.reach <= q.kmin:
		return false
	}
	return q.marks.V > q.nearPauses()/10
}

// silent tells a queue that stays under Kmin from one whose marker does not see it.
func (q *queue) silent(isOn bool) []*Cause {
	if q.history != nil {
		return []*Cause{q.silentInRun()}
	}
	marked := "marks nothing"
	if q.marks.V > 0 {
		marked = "marks only " + plural(q.marks.V, "packet")
	}
	above := q.cause(ECNAbovePFC, leading, "%s %s: before its senders fill it to the Kmin of %s, %s.", q.Name(), marked, q.kmin.Short(), q.stop())
	switch {
	case !q.knowsRamp():
		above.Summary, above.plant = fmt.Sprintf("%s %s. Its Kmin may be above the depth at which %s.", q.Name(), marked, q.stop()), q.raiseRamp()
	case q.reach > q.kmin && (!q.knows(q.limit) || q.isVOQ()):
		above.Summary = fmt.Sprintf("%s %s. It should reach about %s before %s, but if that comes sooner it may never get far past the Kmin of %s.",
			q.Name(), marked, q.reach.Short(), q.stop(), q.kmin.Short())
	case q.reach > q.kmin:
		above.Clause = "PFC holds the queue where it hardly marks"
		above.Summary = fmt.Sprintf("%s %s: it can pass Kmin, but at %s or less %s, where its ramp marks at most %s of packets.",
			q.Name(), marked, q.reach.Short(), q.stop(), percent(q.chanceAt(q.reach)))
	}
	above.Evidence = append(above.Evidence, q.reachSum()...)
	if q.hasOpenQuestions() {
		return q.undocumented(above)
	}
	blind := q.cause(MarkerBlind, rival, "%s %s. The backlog may wait where its marker does not look, such as in ingress VOQs.", q.Name(), marked)
	off := q.cause(ECNOff, rival, "%s %s, and no file shows that ECN is on for its class.", q.Name(), marked)
	knowsRamp, architecture := isOn && q.knowsRamp(), q.Fabric.SwitchAt(q.at).Architecture
	seesBacklog := q.knows(architecture.Origin) && !q.isVOQ()
	// Ports that pause at different times never fill the queue together.
	least := q.reach
	if !q.isSustained() && q.fanIn() > 2 {
		least = 2 * q.reach / unit.Bytes(q.fanIn())
	}
	const plenty = 20
	due := q.marksDue(unit.Bytes((1 - margin) * float64(least)))
	switch {
	case !isOn:
		return []*Cause{above, off, blind}
	case knowsRamp && q.knows(q.limit) && due >= plenty && q.marks.V < due/plenty:
		blind.Evidence = slices.Concat(blind.Evidence, q.reachSum(), reasoned("A marker that saw that backlog would have marked about %s.", plural(q.marksDue(least), "packet")))
		blind.footing, above.footing, blind.plant = leading, rival, q.hideBacklog()
		return []*Cause{blind, q.perhapsNotECT(marked), above}
	case knowsRamp && q.knows(q.limit) && q.reach <= q.kmin:
		above.footing = countedIf(q.marks.V <= q.nearPauses() || float64(q.reach) <= (1-margin)*float64(q.kmin))
	case knowsRamp && due >= plenty && q.marks.IsZero(): // the assumed pause point is far off, or the traffic cannot be marked
		const farOff = 10
		unmarkable := q.perhapsNotECT(marked)
		if q.marksDue(least/farOff) < plenty {
			return []*Cause{above, unmarkable, blind}
		}
		unmarkable.footing, unmarkable.Evidence, above.footing = leading, append(unmarkable.Evidence, q.reachSum()...), rival
		return []*Cause{unmarkable, blind, above}
	case knowsRamp && seesBacklog && q.marks.IsZero():
		above.footing = counted
		above.Evidence = append(above.Evidence, reasoned("ECN is on and this switch marks its whole backlog, so with no marks the queue never got far past Kmin.")...)
	case !seesBacklog:
		return []*Cause{above, blind}
	}
	if q.marks.V > 0 && above.footing != counted {
		return []*Cause{above, q.slowFeedback(rival)}
	}
	return []*Cause{above}
}

func (q *queue) perhapsNotECT(marked string) *Cause {
	return notECT(q.cause(ECNOff, rival, "%s %s although ECN is on and the queue should pass Kmin. The traffic may not be ECN-capable.", q.Name(), marked))
}

// notECT takes a cause's queue away, as no threshold is a remedy for it.
func notECT(c *Cause) *Cause {
	c.Clause, c.Test, c.queue = "the traffic is not ECN-capable", "Look at the ECN bits of the senders' packets in a capture.", nil
	return c
}

func (q *queue) silentInRun() *Cause {
	h, marker := q.history, q.history.MarkerMax.V
	watched := map[device.WatchedQueue]string{device.WatchEgress: "the egress queue", device.WatchVOQ: "the VOQs", device.WatchProxy: "the proxy queue"}[q.watches]
	if q.watches == device.WatchProxy || q.watches == device.WatchEgress && h.EgressMax.V < h.QueueMax.V {
		return q.cause(MarkerBlind, testable, "The backlog for %s reaches %s, but the marker watches %s, which peaks at %s against a Kmin of %s.",
			q.Name(), h.QueueMax.V.Short(), watched, marker.Short(), q.kmin.Short())
	}
	c := q.cause(ECNAbovePFC, counted, "PFC holds %s of %s to %s, below the Kmin of %s.", watched, q.Name(), marker.Short(), q.kmin.Short())
	if h.FirstMark.Known || marker > q.kmin {
		c = q.cause(ECNAbovePFC, testable, "PFC starts when %s holds %s, where a ramp from %s to %s has marked nothing yet.",
			q.Name(), q.simulated.QueueAtFirstPause.Short(), q.kmin.Short(), q.kmax.Short())
		c.Clause = "PFC starts before the first mark"
	}
	if !q.isVOQ() {
		c.Evidence = append(c.Evidence, q.reachSum()...)
	}
	return c
}

func (q *queue) hasOpenQuestions() bool {
	platform, _ := profile.FindPlatform(q.Fabric.SwitchAt(q.at).Platform)
	return q.Run == nil && len(platform.Unknowns) > 0
}

// undocumented serves a platform on which no source says what the marker watches, or what unit its
// thresholds have. The backlog is the egress queue and then the VOQs.
func (q *queue) undocumented(above *Cause) []*Cause {
	platform := q.Fabric.SwitchAt(q.at).Platform
	blind := q.cause(MarkerBlind, leading, "%s backs up into the VOQs, and no source says which queue the marker watches on a %s.", q.Name(), platform)
	inCells := *q
	inCells.watches, inCells.settings = device.WatchVOQ, new(*q.settings)
	inCells.settings.Marker.Unit.V = device.InCells
	inCells.kmin, inCells.kmax = inCells.settings.Ramp(q.group, q.cell)
	above.queue, above.plant = &inCells, editPorts(func(_ port, p *device.Port) { p.Marker.Watches.V, p.Marker.Unit.V = device.WatchVOQ, device.InCells })
	if q.reach <= q.kmin {
		blind.footing = rival
		return []*Cause{above, blind}
	}
	above.footing = rival
	if inCells.kmin > q.kmin {
		above.Summary = fmt.Sprintf("No source says what unit the marking thresholds have on a %s. In cells, Kmin is %s, and PFC lets the VOQs reach %s.",
			platform, inCells.kmin.Short(), q.reach.Short())
	}
	blind.Evidence = append(blind.Evidence, q.reachSum()...)
	return []*Cause{blind, above}
}

// hideBacklog makes the queue's switch one whose marker sees only an egress queue too short to mark.
func (q *queue) hideBacklog() edit {
	return inTurn(editSwitch(q.node(q.at), func(sw *device.Switch) { sw.Architecture.V = device.IngressVOQ }),
		editPorts(func(_ port, p *device.Port) { p.VOQ.EgressQueue.V = max(q.kmin*3/4, 10*unit.KB) }))
}

// raiseRamp puts thresholds that no file shows out of the queue's reach.
func (q *queue) raiseRamp() edit {
	return editPorts(func(_ port, p *device.Port) {
		ecn := &p.Classes[q.group].ECN
		ecn.Kmin.V, ecn.Kmax.V = device.Threshold{Size: 4 * q.reach}, device.Threshold{Size: 8 * q.reach}
	})
}

// unmeasured orders the causes of a backlog whose marks nobody counted, as over SNMP. The arithmetic
// decides if the thresholds are known, and otherwise whether the pauses ever let up.
func (q *queue) unmeasured() []*Cause {
	const read = "Read np_ecn_marked_roce_packets and rp_cnp_handled in `rdma statistic show` on the hosts, before and after a run: "
	uncounted := func(id ID, guess, test string) *Cause {
		c := q.cause(id, rival, "%s backs up, and no counter shows whether it marks. %s", capital(q.Name(), q.Port.Known), guess)
		c.Test = read + test
		return c
	}
	above := uncounted(ECNAbovePFC, "PFC may hold it below Kmin.", "neither would rise.")
	late := uncounted(SlowFeedback, "It may, and lose the race at the start of each burst.", "both would rise.")
	deaf := uncounted(SendersIgnoreCNP, "It may, while the senders do not slow down.", "only the first would rise.")
	off := q.cause(ECNOff, rival, "%s backs up, and no file shows that ECN is on for its class.", capital(q.Name(), q.Port.Known))
	deaf.queue = nil
	knowsRamp := q.knowsRamp()
	if above.Evidence = append(above.Evidence, q.reachSum()...); !knowsRamp {
		above.plant = q.raiseRamp()
	}
	causes := []*Cause{late, above, deaf}
	switch tooHigh := knowsRamp && q.reach <= q.kmin; {
	case q.hasOpenQuestions():
		causes = append(q.undocumented(above), late, deaf)
	case tooHigh:
		causes, above.Summary = []*Cause{above, late, deaf}, fmt.Sprintf("Before its senders fill %s to the Kmin of %s, %s. No counter shows whether it marks.", q.Name(), q.kmin.Short(), q.stop())
	case q.isSustained() && knowsRamp && q.knows(q.limit):
		causes = []*Cause{deaf, late, above}
	case q.isSustained():
		causes = []*Cause{above, deaf, late}
	}
	if !knowsRamp {
		causes = slices.Insert(causes, 1, off)
	}
	causes[0].footing = leading
	return causes
}

func capital(name string, isPort bool) string {
	if isPort {
		return name
	}
	return "A" + name[1:]
}

// marksWork weighs senders that do not react against a reaction that comes too late.
func (q *queue) marksWork(deaf *Cause) []*Cause {
	if floor := q.rateFloor(); floor != nil {
		return []*Cause{floor, q.slowFeedback(rival)}
	}
	if late := q.stragglers(); late != nil && deaf == nil {
		return []*Cause{late, q.slowFeedback(rival)}
	}
	causes := []*Cause{q.slowFeedback(testable)}
	if deaf != nil {
		causes[0].footing = leading
		if causes = append(causes, deaf); deaf.footing == leading {
			causes = []*Cause{deaf, q.slowFeedback(rival)}
		}
	}
	if q.Run == nil && !q.exact { // the marks may be another queue's
		causes[0].footing = max(causes[0].footing, leading)
		causes = append(causes, rivals(q.silent(false)[:1])...)
	}
	return causes
}

// stragglers finds a queue that marks while many ports feed it, but whose pauses come from the few that
// go on at full rate. Those alone cannot fill it to Kmin, so nothing but PFC ever slows them.
func (q *queue) stragglers() *Cause {
	const most = 0.8
	hops := slices.Clone(q.Paused[:len(q.feeders())])
	slices.SortStableFunc(hops, func(a, b Hop) int { return cmp.Compare(b.PauseFrames, a.PauseFrames) })
	var few []port
	var pauses float64
	for ; pauses < most*q.nearPauses(); hops = hops[1:] {
		few, pauses = append(few, hops[0].by), pauses+float64(hops[0].PauseFrames)
	}
	if few == nil || 2*len(few) > q.fanIn() || q.isVOQ() || q.pfc().Dynamic() || !q.knowsRamp() || !q.knows(q.limit) ||
		unit.Bytes(len(few))*q.pfc().XOFF.V > q.kmin || q.marks.V >= pauses {
		return nil
	}
	c := q.cause(ECNAbovePFC, testable, "%s marks only %s. %s of its pauses come from %s, and once the other senders have slowed, PFC holds the queue below Kmin.",
		q.Name(), plural(q.marks.V, "packet"), percent(pauses/q.nearPauses()), q.list(few))
	if q.Run == nil { // which sender escapes its marks is chance, so a twin may well pause them all
		c.footing, c.looksLike = leading, SlowFeedback
	}
	alone := *q
	alone.inputs, alone.reach = few, unit.Bytes(len(few))*q.pfc().XOFF.V
	c.Evidence = append(c.Evidence, alone.reachSum()...)
	return c
}

// slowFeedback sets the queue's growth during the feedback delay against the room above Kmin.
func (q *queue) slowFeedback(sure footing) *Cause {
	c := q.cause(SlowFeedback, sure, "%s marks %s, but its backlog grows faster than the senders slow down, until %s.", q.Name(), plural(q.marks.V, "packet"), q.stop())
	if h := q.history; h != nil && q.simulated != nil {
		c.Summary = fmt.Sprintf("%s marks first, at %s, but its backlog reaches the pause point of %s at %s.",
			q.Name(), h.FirstMark.V.Short(), q.simulated.QueueAtFirstPause.Short(), q.simulated.FirstPause.Short())
	}
	offered, hops := unit.Rate(0), 2
	for _, in := range q.inputs {
		offered += q.rate(in)
	}
	var trip, spacing unit.Time
	if demands := q.crossing[q.at]; demands != nil {
		hops = len(demands[0].Path)
		for _, p := range demands[0].Path {
			trip += 2 * q.Fabric.LinkAt(p).Delay
		}
		dcqcn := &q.Fabric.NICs[demands[0].From].DCQCN
		spacing = max(dcqcn.CNPSpacing.V, dcqcn.CutPeriod.V)
	}
	// The marked packet must first wait its turn in the queue.
	trip, wait := trip+unit.Time(2*hops)*q.Fabric.SwitchAt(q.at).Latency.V, q.rate(q.at).Transmit(q.kmin)
	delay := wait + trip + spacing
	if excess := offered - q.rate(q.at); excess > 0 && q.reach > q.kmin && q.knowsRamp() {
		c.Evidence = slices.Concat(c.Evidence, q.reachSum(), reasoned("%s can come in and %s leave, so the queue can grow by %s in the %s or more that one rate cut takes "+
			"(%s behind Kmin, a round trip of %s, and %s between cuts). The room above Kmin is %s, and each cut at most halves a rate.",
			offered.Short(), q.rate(q.at).Short(), excess.Carries(delay).Short(), delay.Short(), wait.Short(), trip.Short(), spacing.Short(), (q.reach-q.kmin).Short()))
		if q.Run == nil && 4*excess.Carries(delay) < q.reach-q.kmin {
			c.Evidence = append(c.Evidence, reasoned("By that sum one cut comes in time. So look at what the files do not show: "+
				"many queue pairs, each of which needs its own mark, a long cable, or less buffer than assumed.")...)
		}
	}
	return c
}
