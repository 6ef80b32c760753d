package audit

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A queue is one class of a view's ports at one speed.
type queue struct {
	*view
	*device.Class
	group      device.Group
	rate       unit.Rate
	lossless   bool
	cell, pool unit.Bytes // the pool is a whole slice, so it errs on the large side
	kmin, kmax unit.Bytes
}

// perClass runs a rule on each class in use, at each speed.
func perClass(rule func(queue) []finding.Finding) func(*view) []finding.Finding {
	return func(v *view) (found []finding.Finding) {
		sw := v.Platform.Switch()
		for _, rate := range v.speeds {
			port := v.portAt(rate)
			for _, g := range v.groups() {
				q := queue{view: v, Class: &port.Classes[g], group: g, rate: rate, lossless: port.Lossless(g)}
				q.cell, q.pool = sw.Cell.V, sw.Buffer.V/unit.Bytes(sw.Slices.V)
				q.kmin, q.kmax = port.Ramp(g, q.cell)
				found = append(found, rule(q)...)
			}
		}
		return found
	}
}

func (q queue) reach(senders int) unit.Bytes { return q.PFC.Reach(senders, q.pool) }

// The least fan-in that congests a port, and one that no switch has.
const smallestIncast, noFanIn = 2, 2048

// fanIn returns the fewest senders that take the queue past a depth before any pause, or noFanIn.
func (q queue) fanIn(depth unit.Bytes) int {
	return sort.Search(noFanIn, func(senders int) bool { return q.reach(senders) > depth })
}

// pausePoint words the pause threshold, and says where it came from.
func (q queue) pausePoint() (words string, origin source.Origin) {
	if q.PFC.Dynamic() {
		return fmt.Sprintf("alpha %.3g", float64(q.PFC.Alpha.V)), q.PFC.Alpha.Origin
	}
	return rounded(q.PFC.XOFF.V), q.PFC.XOFF.Origin
}

// rounded spells a size as people quote it: 77 KB.
func rounded(n unit.Bytes) string {
	if n >= 10*unit.KB {
		n = (n + unit.KB/2) / unit.KB * unit.KB
	}
	return n.Short()
}

const (
	showThresholds = "Add the output of `show queuing interface`"
	unconfirmed    = ", and a switch may run with others."
)

// Unconfirmed reports whether the claim rests on thresholds that no switch showed.
func (c Claim) Unconfirmed() bool { return strings.Contains(c.Detail, unconfirmed) }

// caveat says how far a result can be trusted, given the pause setting that it rests on.
func (q queue) caveat(origin source.Origin) string {
	switch origin.Provenance {
	case source.Observed:
		return " The pause thresholds are those that the switch shows."
	case source.Configured:
		return " This rests on typed thresholds alone" + unconfirmed
	default:
		return " The config sets no pause threshold, so that of " + q.Platform.Name + " is assumed" + unconfirmed
	}
}

func (q queue) citePause() []finding.Evidence {
	words, origin := q.pausePoint()
	if !q.PFC.Dynamic() {
		words = fmt.Sprintf("%d B", q.PFC.XOFF.V)
	}
	return q.cite(origin, fmt.Sprintf("qos-group %d pauses at %s", q.group, words))
}

func (q queue) citeRamp() []finding.Evidence {
	return q.cite(q.ECN.Kmin.Origin, fmt.Sprintf("qos-group %d marks from %d B to %d B", q.group, q.kmin, q.kmax))
}

func markAfterPause(q queue) []finding.Finding {
	if !q.lossless || !q.ECN.Enabled.V {
		return nil
	}
	pause, origin := q.pausePoint()
	assumed := !origin.InDevice || !q.ECN.Kmin.Origin.InDevice
	f := finding.Finding{Rule: "ecn-above-pfc", Verdict: finding.Unknown, Evidence: q.citeRamp()}
	switch {
	case q.port.Marker.Watches.V != device.WatchEgress || len(q.Platform.Unknowns) > 0:
		f.Summary = "On a " + q.Platform.Name + ", no file can tell whether marks come before pauses."
		f.Detail = "Its backlog waits in ingress VOQs, and no source says which queue its marker watches, or when."
		f.Next = "Simulate each answer with `rocelab explain`, or watch np_ecn_marked_roce_packets (`rdma statistic show`) in an incast; then waive this."
		return []finding.Finding{f}
	case assumed && !q.knowsPlatform:
		f.Summary = fmt.Sprintf("Whether qos-group %d marks before it pauses depends on the switch model.", q.group)
		f.Detail = "The config leaves a threshold to the switch, and does not tell the model."
		f.Next = showThresholds + " or `show version`, or give --platform."
		return []finding.Finding{f}
	}
	start := q.kmin
	if q.ECN.Pmax.V == 0 { // the ramp marks nothing
		start = q.kmax
	}
	senders, mark := q.fanIn(start), rounded(start)
	f.Verdict, f.Evidence = failIf(!assumed), append(f.Evidence, q.citePause()...)
	f.Summary = fmt.Sprintf("The pause at %s%s comes before marking at %s with under %d senders.", pause, assumedIf(assumed), mark, senders)
	f.Detail = fmt.Sprintf("PFC counts each ingress port, and ECN the egress queue. Two senders fill qos-group %d to %s before they are paused",
		q.group, rounded(q.reach(smallestIncast)))
	f.Next = fmt.Sprintf("Start marking well below %s, or pause later. Simulate the change first: `rocelab import`, then `rocelab run`.",
		rounded(q.reach(smallestIncast)))
	switch {
	case senders <= smallestIncast:
		f.Verdict = finding.Pass
		f.Summary = fmt.Sprintf("Marking at %s comes before the pause at %s%s a port, in any incast.", mark, pause, assumedIf(assumed))
		f.Detail += ". A burst can still outrun the CNPs."
		f.Next = "See how often it pauses with `rocelab import`, then `rocelab run`."
	case senders == noFanIn:
		f.Summary = fmt.Sprintf("The pause at %s%s comes before marking at %s at any fan-in.", pause, assumedIf(assumed), mark)
		f.Detail += fmt.Sprintf(", and no number of them passes the threshold in a pool assumed to be %s.", rounded(q.pool))
	default:
		f.Detail += fmt.Sprintf(", so at a fan-in below %d it is PFC, not DCQCN, that first slows them.", senders)
	}
	if q.PFC.Dynamic() {
		f.Detail += fmt.Sprintf(" A pool of %s that nothing else uses is assumed.", rounded(q.pool))
	}
	f.Detail += q.caveat(origin)
	if start > q.kmin {
		f.Detail += " With a probability of 0, marking starts only at the maximum threshold."
	}
	if q.ECN.Weight.V > 0 {
		f.Detail += fmt.Sprintf(" The marker's averaging (weight %d) makes marks later still.", q.ECN.Weight.V)
	}
	if !q.ECN.Kmin.Origin.InDevice {
		f.Detail += " The marking threshold is the platform's assumed default."
	}
	// Where another port shows its thresholds, the change that follows from those is the one to make.
	if f.Verdict == finding.Fail && (origin.Provenance == source.Observed || !q.showsThresholds) {
		f.Change = q.suggestRamp()
	}
	if origin.Provenance == source.Observed {
		return q.unlessDoubted(f, Marking)
	}
	return q.unlessDoubted(f, Marking, Pausing)
}

// suggestRamp starts marking where one sender alone would be paused, and leaves the rest of the ramp.
func (q queue) suggestRamp() *finding.Change {
	kmin := q.reach(1) / unit.KB * unit.KB
	if kmin < q.nic.DataFrame(q.largestPayload(q.group)) || !q.ECN.Pmax.Origin.InDevice {
		return nil
	}
	change := q.suggest(func(e editor) (finding.Change, bool) {
		return e.ChangeRamp(q.name, q.group, kmin, q.kmax, q.ECN.Pmax.V, q.ECN.Weight.V)
	})
	if change != nil {
		change.Purpose += ". This only puts marks first, and may cost throughput"
	}
	return change
}

// dropBeforePause judges a fixed cap on the egress queue, which drops whatever PFC holds at ingress.
func dropBeforePause(q queue) []finding.Finding {
	limit := q.QueueLimit
	if !q.lossless || limit.V == 0 || q.Platform.Switch().Architecture.V != device.OutputQueued {
		return nil
	}
	senders := max(q.fanIn(limit.V), 1)
	if senders == noFanIn {
		return nil
	}
	_, origin := q.pausePoint()
	return q.unlessDoubted(finding.Finding{
		Rule:    "drop-before-pause",
		Verdict: failIf(senders <= smallestIncast && origin.InDevice),
		Summary: fmt.Sprintf("No-drop qos-group %d drops at %s before it pauses, from %s up.", q.group, rounded(limit.V), output.Plural(senders, "sender")),
		Detail: "The order must be mark, pause, drop. Each sender adds its own pause threshold to the queue, " +
			"and the queue's limit does not grow with them." + q.caveat(origin),
		Evidence: append(q.quote(limit.Origin), q.citePause()...),
		Next:     "Remove the limit, or raise it above the largest fan-in times the pause threshold and its headroom.",
	}, Pausing)
}

func reversedThresholds(q queue) (found []finding.Finding) {
	add := func(summary, detail string, evidence ...[]finding.Evidence) {
		found = append(found, finding.Finding{
			Rule: "thresholds-reversed", Verdict: finding.Fail, Summary: fmt.Sprintf("qos-group %d %s.", q.group, summary),
			Detail: detail, Evidence: slices.Concat(evidence...),
			Next: "Order them: start of marking, end of marking, queue limit; and resume below pause.",
		})
	}
	marks := q.ECN.Enabled.V && q.ECN.Kmin.Origin.InDevice
	if marks && q.kmin > q.kmax {
		add(fmt.Sprintf("starts marking at %s, above its maximum of %s", rounded(q.kmin), rounded(q.kmax)),
			"What a switch makes of such a ramp is not defined.", q.citeRamp())
	}
	if limit := q.QueueLimit; marks && limit.V > 0 && limit.V <= q.kmin {
		add(fmt.Sprintf("drops at %s, before it marks at %s", rounded(limit.V), rounded(q.kmin)),
			"The queue can never be deep enough to be marked. This rests on typed thresholds alone"+unconfirmed, q.quote(limit.Origin), q.citeRamp())
	}
	if xon := q.PFC.XON; q.lossless && xon.Origin.InDevice && xon.Origin.Provenance == q.PFC.XOFF.Origin.Provenance && xon.V > q.PFC.XOFF.V {
		add(fmt.Sprintf("resumes at %d B, above its pause at %d B", xon.V, q.PFC.XOFF.V),
			"A pause would be lifted as soon as it is sent."+q.caveat(xon.Origin), q.citePause())
	}
	return found
}

// narrowRamp finds two thresholds that are meant to differ, but lie within the hardware's grain.
func narrowRamp(q queue) []finding.Finding {
	frame := q.nic.DataFrame(q.nic.MTU.V).RoundUp(q.cell)
	if width := q.kmax - q.kmin; !q.ECN.Enabled.V || width <= 0 || width >= frame {
		return nil
	}
	return []finding.Finding{{
		Rule:    "ecn-ramp-narrow",
		Verdict: finding.Warn,
		Summary: fmt.Sprintf("qos-group %d's marking thresholds are %d B apart, so they act as one step.", q.group, q.kmax-q.kmin),
		Detail: fmt.Sprintf("A switch counts queues and thresholds in whole cells. With cells of %d B%s, one frame takes %d B.",
			q.cell, assumedIf(isAssumed(q.Platform.Switch().Cell.Origin)), frame),
		Evidence: q.citeRamp(),
		Next:     "Make them equal for a step, or set them many frames apart for a ramp.",
	}}
}
