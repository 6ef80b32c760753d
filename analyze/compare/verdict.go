package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/batch"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/fabric/unit"
)

// An Outcome is the verdict in a word.
type Outcome string

// The outcomes.
const (
	Agreement    Outcome = "agrees"
	Disagreement Outcome = "differs"
	Inconclusive Outcome = "inconclusive"
)

// active returns the rows in which either side counted something, and that have one of the statuses.
func active(rows []*Row, statuses ...Status) []*Row {
	return slices.DeleteFunc(slices.Clone(rows), func(r *Row) bool { return r.isIdle() || !slices.Contains(statuses, r.Status) })
}

func (c *Comparison) judged() []*Row { return active(c.Rows, Within, Near, Hashed, TooRare, Differs) }

func byGap(a, b *Row) int { return cmp.Compare(b.gap(), a.gap()) }

// IsClose reports whether every total agrees, and nine in ten of the ports' active counters.
func (c *Comparison) IsClose() bool {
	return len(active(c.Totals, Differs)) == 0 && 10*len(active(c.Rows, Differs)) <= len(c.judged())
}

// Verdict says whether the scenario reproduces the capture.
func (c *Comparison) Verdict() (Outcome, report.Verdict) {
	judged, differing, totals, rare := c.judged(), active(c.Rows, Differs), active(c.Totals, Differs), active(c.Rows, TooRare)
	unsure := func(text, detail string) (Outcome, report.Verdict) {
		return Inconclusive, report.Verdict{Tone: report.Warning, Text: text, Detail: detail}
	}
	tally := fmt.Sprintf("Of %s, %d lie within the spread of %s and %d near it.", output.Plural(len(judged), "active counter"),
		len(active(c.Rows, Within)), output.Plural(c.Seeds, "seed"), len(active(c.Rows, Near, Hashed)))
	switch {
	case !slices.ContainsFunc(c.Rows, func(r *Row) bool { return r.Observed.V > r.quiet }):
		return unsure("The capture is idle, so it cannot test the scenario.", "None of its counters shows traffic or congestion. Capture while the traffic runs.")
	case len(differing)+len(totals) > 0:
		if len(totals) == 0 {
			totals = differing
		}
		return Disagreement, report.Verdict{
			Tone: report.Bad, Text: "The scenario does not reproduce the capture: they differ in " + kindsOf(totals) + ".",
			Detail: c.describe(slices.MinFunc(totals, byGap)) + " " + tally,
		}
	case c.busyShare() > 1+throughputTolerance:
		return Disagreement, report.Verdict{Tone: report.Bad, Text: "The fabric carried more than the scenario does, even when that is repeated with no gap.", Detail: tally}
	case len(rare) > 0:
		return unsure("The scenario agrees with the capture as far as its runs can tell, but they are too short to show its rare "+kindsOf(rare)+".",
			c.describe(slices.MinFunc(rare, byGap))+" "+tally)
	case !slices.ContainsFunc(c.Rows, func(r *Row) bool { return r.Kind != Throughput && r.Observed.Known }):
		return unsure("Throughput agrees, but the capture has no counter of pauses, marks, CNPs or drops.", tally)
	case !slices.ContainsFunc(judged, func(r *Row) bool { return r.Basis != AsShare }):
		return unsure("The same ports are active in the same proportions, but these counters cannot tell how often.", tally)
	}
	verdict := report.Verdict{Tone: report.Good, Text: "The scenario agrees with the capture", Detail: tally}
	if !slices.ContainsFunc(judged, func(r *Row) bool { return r.Basis == PerTime }) {
		verdict.Text += " in its counts for each byte carried"
	}
	if c.resumes != 0 {
		verdict.Text += ", if the devices count resumes as pauses"
	}
	if verdict.Text += "."; len(c.Match.OnlyInCapture)+len(c.Match.OnlyInScenario) > 0 {
		verdict.Text += fmt.Sprintf(" That holds for the %s that both have.", output.Plural(c.Match.Ports, "port"))
	}
	if len(c.Match.Settings) > 0 {
		verdict.Tone, verdict.Text = report.Warning, verdict.Text+" Their settings differ all the same."
	}
	return Agreement, verdict
}

func kindsOf(rows []*Row) string {
	var kinds []string
	for _, q := range quantities {
		if slices.ContainsFunc(rows, func(r *Row) bool { return r.Kind == q.Kind }) {
			kinds = append(kinds, string(q.Kind))
		}
	}
	kinds = slices.Compact(kinds)
	if last := len(kinds) - 1; last > 0 {
		return strings.Join(kinds[:last], ", ") + " and " + kinds[last]
	}
	return kinds[0]
}

func (c *Comparison) describe(r *Row) string {
	return fmt.Sprintf("The widest gap is at %s, %s: %s observed, %s simulated.", c.place(r), r.Name, r.spell(r.Observed.V), r.spell(r.Mean))
}

// busyShare returns the share of the interval that the runs would fill, if scaled to the same bytes.
// It is zero unless they are.
func (c *Comparison) busyShare() float64 {
	bytes := c.scales[scope{}]
	if !c.perBytes || bytes == nil || bytes.simulated[0] == 0 {
		return 0
	}
	return bytes.observed / bytes.simulated[0] * float64(c.samples[0].Length) / float64(c.Interval)
}

// notes say how the two sides were made comparable, and what that leaves open.
func (c *Comparison) notes() []string {
	notes := []string{c.window.why}
	add := func(when bool, format string, args ...any) {
		if when {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	untimed := func(basis Basis) bool {
		return slices.ContainsFunc(c.Rows, func(r *Row) bool { return r.Interval == 0 && r.Basis == basis && r.Observed.Known })
	}
	const noInterval = "Counters with no known interval support only ratios and patterns, and may hold traffic from long ago. "
	add(c.Interval > 0 && !c.perBytes, "Rates are over the capture's %s.", c.Interval.Short())
	add(c.busyShare() > 0, "Simulated counts are scaled to the bytes observed, so total throughput is not tested. The runs would fill %s of the capture's %s.",
		unit.Fraction(c.busyShare()).Short(), c.Interval.Short())
	add(untimed(PerBytes), noInterval+"Their simulated counts are scaled to the bytes of each device. Two snapshots would give rates.")
	add(untimed(AsShare), noInterval+"With no bytes either, simulated counts are scaled to each device's total, which tests only where they fall.")
	add(c.resumes != 0, "The pause counts fit better if the devices count resumes too, as some do, so the simulated ones include them. "+
		"If yours do not, the fabric pauses about twice as often as the scenario.")
	add(c.isUnsettled(), "The runs have not settled: their counts still move. Lengthen duration and warmup before you trust the verdict.")
	add(c.stuck > 0, "%d of the runs stalled or deadlocked, and count nothing after that.", c.stuck)
	add(len(active(c.Rows, Hashed)) > 0, "A hashed counter differs only as the links between switches do among themselves: ECMP may explain it.")
	add(!c.perBytes && !c.Simulated && slices.ContainsFunc(active(c.Totals, Differs), func(r *Row) bool { return r.Kind == Throughput && r.Observed.V < r.Mean }),
		"If the traffic ran for only part of the capture, compare with --per-bytes.")
	if unknown := slices.DeleteFunc(active(c.Rows, Unknown), (*Row).saysNothing); len(unknown) > 0 {
		add(true, "Some devices have no counter of the %s that the runs show there. Those are unknown, not zero.", kindsOf(unknown))
	}
	return notes
}

// isUnsettled reports whether some total is clearly different in the later half of the window.
func (c *Comparison) isUnsettled() bool {
	return !c.Simulated && len(c.window.spans) > 1 && slices.ContainsFunc(c.Totals, func(total *Row) bool {
		later := *total
		later.Observed.V = batch.EstimateOf(total.samples[c.Seeds:]).Mean.V
		later.samples, later.grain = total.samples[:c.Seeds], total.grain*float64(c.Seeds)
		later.judge(c.Seeds)
		return later.Status == Differs
	})
}
