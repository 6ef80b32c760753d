package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rocelab/rocelab/analyze/audit"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/twin"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/traffic"
	"github.com/rocelab/rocelab/fabric/unit"
)

// hostStall finds applications that lose throughput or time for want of a CPU. A receiver of SENDs then
// runs out of receives, and a sender leaves gaps. Neither pauses, and a WRITE does not need its receiver.
// This file reads real counters; stall_model.go reads a run, and stall_remedy.go has the fix.
func (d *Diagnosis) hostStall() {
	if d.Run != nil {
		d.modelledStalls()
		return
	}
	for _, nic := range worstFirst(d.where(d.isNIC), d.refusals) {
		d.judgeRefusals(nic)
	}
	for _, nic := range d.activeNICs() {
		d.judgeGaps(nic)
	}
}

// refusals counts the SENDs for which a NIC had no receive: by its own word, or else by its senders'.
func (f *facts) refusals(nic port) twin.Figure {
	own := f.Of(nic, seen.NoReceiveBuffer)
	if own.Known {
		return own
	}
	var senders []port
	for _, demand := range f.crossing[nic.Peer()] {
		senders = append(senders, demand.From)
	}
	return total(slices.Compact(slices.Sorted(slices.Values(senders))), f.measure(seen.ReceiverNotReady))
}

// costly reports whether so many RNR NAKs, each a wait of one timer, took time that a NIC's link could have used.
func (f *facts) costly(nic port, naks float64, timer unit.Time) bool {
	const noRoom = 0.95
	return naks > 0 && naks*timer.Microseconds() >= slight*f.busy(nic.Peer()) && f.use(nic.Peer()) < noRoom
}

// A hold is what a host's files show of the stalls of its RDMA applications.
type hold struct {
	seen.Stall // of the worst
	app        *seen.Workload
	// all is true when each of them is stalled, and none when each is known not to be.
	all, none bool
	evidence  []finding.Evidence
}

func (f *facts) holdAt(nic port) (h hold) {
	host := f.Sites[nic].Host
	if host == nil {
		return h
	}
	workloads := f.Lab.Workloads(host)
	apps := seen.Applications(workloads)
	if len(apps) == 0 {
		return h
	}
	h.app = slices.MaxFunc(apps, func(a, b *seen.Workload) int { return cmp.Compare(a.Stall().Share, b.Stall().Share) })
	h.Stall = h.app.Stall()
	h.all = every(apps, func(w *seen.Workload) bool {
		s := w.Stall()
		return s.Share >= seen.HeldUp && (s.Known || s.Quota != nil)
	})
	h.none = every(apps, func(w *seen.Workload) bool { s := w.Stall(); return s.Known && s.Share < slight && s.Quota == nil })
	say := func(at source.Position, format string, args ...any) {
		if at.File != "" {
			h.evidence = append(h.evidence, finding.Evidence{At: at, Text: f.name(nic) + ": " + fmt.Sprintf(format, args...)})
		}
	}
	if g := h.Quota; g != nil {
		say(h.At, "%s, which uses RDMA, was throttled in %s of %s, for about %s each time", h.app.Name,
			output.Count(g.Throttled.V.Growth.V), output.Plural(g.Periods.V.Growth.V, "period"), h.Each.Short())
		say(g.Limit.At, "its limit is %s CPUs", g.Limit.V)
		return h
	}
	say(h.At, "%s, which uses RDMA, waited for a CPU %s of the time", h.app.Name, percent(float64(h.Share)))
	if others := h.app.Neighbours(workloads); h.Share >= seen.HeldUp && len(others) > 0 {
		say(others[0].Used().At, "its busiest neighbour, %s, used %.1f CPUs", others[0].Name, others[0].Used().V.CPUs())
	}
	// Pressure does not say how long each wait is. A thread that gets its share runs a slice at a time.
	h.Each = unit.Time(float64(profile.CPU(false).Slice.V) * max(1, float64(h.Share)/max(1-float64(h.Share), slight)))
	return h
}

func (h hold) how() string {
	return fmt.Sprintf("%s %s of the time", cmp.Or(when(h.Quota != nil, "a CPU limit stops its application"), "its application waits for a CPU"), percent(float64(h.Share)))
}

// accountsFor reports whether the stalls are at least half of the time in which a port sent nothing.
func (f *facts) accountsFor(h hold, p port) bool { return h.all && 2*float64(h.Share) >= 1-f.use(p) }

const readStalls = "On %s, read cpu.stat and cpu.pressure in the application's control group before and after a run, or let `rocelab collect` do it. " +
	"If it is neither throttled nor kept waiting, its receive queue is too shallow."

func (d *Diagnosis) judgeRefusals(nic port) {
	const managerTimer = 655360 * unit.Microsecond // librdmacm leaves min_rnr_timer at 0, which means this
	in, refused, timer := nic.Peer(), d.refusals(nic), d.Fabric.NICs[nic].Transport.RNRTimer.V
	senders := keep(d.activeNICs(), func(p port) bool { return p != nic && d.data[p].V > 0 })
	heard := d.measure(seen.ReceiverNotReady)
	c := &Cause{ID: HostStall, footing: leading, at: []port{nic}, Test: fmt.Sprintf(readStalls, d.name(nic)),
		Summary:  fmt.Sprintf("%s had no receive posted for a SEND %s, and its senders wait after each RNR NAK.", d.name(nic), plural(refused.V, "time")),
		Evidence: slices.Concat(d.quote(nic, d.Of(nic, seen.NoReceiveBuffer)), d.quoteWorst(worstFirst(senders, heard), heard))}
	switch idle := d.Interval.V.Microseconds() - d.busy(in); {
	case d.costly(nic, refused.V, timer):
	case d.costly(nic, refused.V, managerTimer) && idle >= managerTimer.Microseconds():
		c.footing, c.Summary = dormant, c.Summary+fmt.Sprintf(" That costs little at an RNR timer of %s, and much at librdmacm's %s.", timer.Short(), managerTimer.Short())
	default:
		return
	}
	if d.Interval.V > 0 {
		c.Evidence = append(c.Evidence, reasoned("Its link carried data %s of the time.", percent(d.use(in)))...)
	}
	h, claims := d.holdAt(nic), d.stallClaims(nic)
	c.Evidence = append(c.Evidence, h.evidence...)
	switch {
	case h.none && len(claims) == 0:
		c.ID, c.at, c.Clause, c.Test = Unexplained, nil, shallowClause, shallowTest
		c.Summary += " Its application is neither throttled nor kept waiting, so it posts too few receives or handles them too slowly."
	case h.Share >= slight || h.Quota != nil:
		// Without RNR NAKs at the senders, what was refused may be datagrams.
		if c.footing == leading && d.accountsFor(h, in) && !total(senders, heard).IsZero() && d.Of(nic, seen.NoReceiveBuffer).Known {
			c.footing = counted
		} else {
			c.Test = "Give the application CPUs of its own, and see whether out_of_buffer stops rising. If not, its receive queue is too shallow."
		}
		c.Clause, c.Summary = d.name(nic)+" runs out of receives, as "+h.how(), c.Summary+" On that host, "+h.how()+". No switch setting can cure that."
		d.plantStall(c, h, true)
	default:
		c.Summary += " Either its application is kept from its CPU, or it posts too few."
		for _, claim := range claims[:min(len(claims), 2)] {
			c.Evidence = append(c.Evidence, quoteClaim(d.name(nic), claim)...)
		}
		c.Evidence = append(c.Evidence, d.coverOf(nic, reserve{true, traffic.UsualReceiveDepth, usualMessage}, 0)...)
		c.remedy = &Remedy{Change: d.ownCPUs(c.at)}
	}
	d.add(c)
}

// The words for a receiver that runs out of receives with no stall to blame.
const (
	shallowClause = "a receiver runs out of receives, although it has its CPU"
	shallowTest   = "Post more receives, as perftest does with --rx-depth, and see whether out_of_buffer stops rising."
)

// stallClaims returns what check finds that could stall a host's application. Where that is known, the
// throttling and waiting of others are left out.
func (f *facts) stallClaims(nic port) []audit.Claim {
	host := f.Sites[nic].Host
	if host == nil {
		return nil
	}
	isMeasured := f.holdAt(nic).Known
	return keep(audit.Stalls(f.Lab, host), func(c audit.Claim) bool {
		return !isMeasured || !slices.Contains([]string{"throttled", "noisy-neighbour", "overcommit", "pod-qos"}, c.Rule)
	})
}

// judgeGaps never supports a cause, as no counter shows that a sender had more to send.
func (d *Diagnosis) judgeGaps(nic port) {
	if d.use(nic) < slight || d.isHeld(nic) || d.meetsBottleneck(nic, full) {
		return
	}
	h := d.holdAt(nic)
	if h.Share < seen.HeldUp || d.use(nic) > 1-float64(h.Share)/2 {
		return
	}
	c := &Cause{ID: HostStall, footing: leading, at: []port{nic}, Clause: d.name(nic) + " sends with gaps, as " + h.how(), Evidence: h.evidence,
		Summary: fmt.Sprintf("%s sends only %s of the time, and nothing in the fabric holds it back. On that host, %s.", d.name(nic), percent(d.use(nic)), h.how()),
		Test:    "Give the application CPUs of its own, and see whether it sends more."}
	if d.explains() || !d.accountsFor(h, nic) {
		c.footing = dormant
	}
	d.plantStall(c, h, false)
	d.add(c)
}

// meetsBottleneck reports whether some traffic that leaves by a port also crosses a link that is so busy.
func (f *facts) meetsBottleneck(p port, use float64) bool {
	return slices.ContainsFunc(f.crossing[p], func(demand *twin.Demand) bool {
		return slices.ContainsFunc(demand.Path, func(hop port) bool { return f.use(hop) >= use })
	})
}

// unwatchedReceivers returns the NICs that take less than the fabric allows, and whose RNR NAKs nobody counted.
func (f *facts) unwatchedReceivers(stressed float64) []port {
	return keep(f.activeNICs(), func(nic port) bool {
		return f.crossing[nic.Peer()] != nil && !f.refusals(nic).Known && !f.meetsBottleneck(nic.Peer(), stressed)
	})
}

const usualMessage = 64 * unit.KiB

// coverOf is the arithmetic of a queue against a stall, which is zero if its length is unknown.
func (f *facts) coverOf(nic port, queue reserve, stall unit.Time) []finding.Evidence {
	rate := f.rate(nic)
	return reasoned("At %s, %s%s last %s.%s", rate.Short(), queue, when(f.Run == nil, " (assumed)"), rate.Transmit(queue.bytes()).Short(),
		when(stall > 0, fmt.Sprintf(" A stall of %s needs %s posted.", stall.Short(), rate.Carries(stall).Short())))
}
