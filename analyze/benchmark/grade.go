package benchmark

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/rocelab/rocelab/analyze/audit"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/unit"
)

const (
	// enough is the share of a limit that counts as reaching it. It is a choice, and wider than the estimate's error.
	enough = 0.9
	// slack allows for rounding and for the clock by which a tool tells time.
	slack = 1.01
	// notable is the least cost of a setting that is worth a word.
	notable = 1.03
)

func reaches(rate, limit unit.Rate) bool             { return float64(rate) >= enough*float64(limit) }
func exceeds(rate, limit unit.Rate, by float64) bool { return float64(rate) > by*float64(limit) }

func share(rate, of unit.Rate) string {
	return fmt.Sprintf("%.0f%%", 100*float64(rate)/float64(max(of, 1)))
}

func sizeText(size unit.Bytes) string {
	return strings.Replace(humanize.IBytes(uint64(size)), ".0 ", " ", 1)
}

// expected is the lower of the limits that are known, for the test as it was run.
func (r *Run) expected() (unit.Rate, Bound) {
	if r.Wire.Known && (!r.Estimate.Known || r.Wire.V <= r.Estimate.V) {
		return r.Wire.V, ByWire
	}
	return r.Estimate.V, ByPCIe
}

// goal is the least that the hardware should give: without the link's rate, on the slowest that could carry the result.
func (r *Run) goal() unit.Rate {
	if r.Potential.Known || !r.Estimate.Known {
		return r.Potential.V
	}
	return min(r.best, r.bestWire())
}

var limitNames = map[Bound]string{ByWire: "the wire limit", ByPCIe: "the PCIe estimate"}

func (r *Run) say(grade Grade, summary string, details ...string) {
	r.Grade, r.Summary, r.Detail = grade, summary, output.JoinKnown(" ", details...)
}

func (r *Run) grade() {
	switch b := r.shown; {
	case r.Collapse.Known:
		before, at := r.fall[0], r.fall[1]
		figures := fmt.Sprintf("It gave %s there, after %s at %s.", at.Rate.Short(), before.Rate.Short(), sizeText(before.Size))
		if at.Latency > 0 {
			figures = fmt.Sprintf("It took %s there, after %s at %s: %.0f times as long for each byte.",
				at.Latency.Short(), before.Latency.Short(), sizeText(before.Size), float64(rateOf(before))/float64(max(rateOf(at), 1)))
		}
		r.say(Slow, fmt.Sprintf("%s collapses at %s.", r.Test, sizeText(at.Size)), figures)
	case r.failure().Known:
		r.say(Failed, fmt.Sprintf("%s stopped after %s.", r.Test, output.Plural(r.Rows, "row")), "It says: "+r.failure().V+".")
	case r.Rows == 0:
		r.say(Unknown, r.Test+" shows no result.", "The output ends before its table.")
	case !r.Measured.Known:
		r.say(Unknown, fmt.Sprintf("%s took %s, and no limit judges a latency.", r.Test, r.Latency.V.Short()),
			pick(r.row.Size > 0 && r.Rows > 1, "It does not collapse at any size.", ""), "Compare it with a run on a good node.")
	case b.Loopback && b.OverIP:
		r.say(Unknown, r.gave()+" within one host, which tests no NIC.", "Run it between two hosts.")
	case r.gradeImpossible():
	case b.Paced:
		r.say(Unknown, r.gave()+", at a pace of its own.", "A rate limit, UDP's target or an atomic operation sets that, not the link.")
	default:
		r.gradeRate()
	}
}

func (r *Run) gave() string {
	return r.Test + " gave " + r.Measured.V.Short() + pick(r.shown.BothWays, " in both directions", "")
}

func (r *Run) gradeImpossible() bool {
	switch {
	case r.Wire.Known && exceeds(r.Measured.V, r.Wire.V, slack):
		r.say(Impossible, fmt.Sprintf("%s, above the wire limit of %s.", r.gave(), r.Wire.V.Short()),
			"Nothing beats that, so an input is wrong. Check the link's rate and MTU, and that the files are of this test's port.")
	case r.HardBound.Known && exceeds(r.Measured.V, r.HardBound.V, slack):
		advice := "Check the PCIe link, and that the files are of this test's card."
		if !r.tightest.Payload.Known && r.Measured.V < r.tightest.Link.V.Raw()*r.ways() {
			advice = "The payload size is assumed, and a larger one would allow more: give --max-payload, or add `sudo lspci -nnvvv`."
		}
		r.say(Impossible, fmt.Sprintf("%s, above the PCIe hard bound of %s.", r.gave(), r.HardBound.V.Short()),
			"Nothing beats that, so an input is wrong.", advice)
	default:
		return false
	}
	return true
}

const askRate, askLink = "add `ibstat` or give --speed", "add `sudo lspci -nnvvv` or give --pcie"

func (r *Run) gradeRate() {
	measured := r.Measured.V
	expected, bound := r.expected()
	ofLimit := fmt.Sprintf("%s, %s of %s.", r.gave(), share(measured, expected), limitNames[bound])
	if r.Wire.Known && r.Estimate.Known || expected > 0 && reaches(measured, expected) && (r.Wire.Known || r.shown.Loopback || expected < r.bestWire()) {
		r.Binds = counter.Of(bound)
	}
	atUsual := fmt.Sprintf("It is %s of what a %s link carries, the slowest usual one that could.", share(measured, r.wireAt(r.size(), r.mtu)), r.wire.Rate.Short())
	switch {
	case expected == 0 && r.shown.Loopback:
		r.say(Unknown, r.gave()+" in loopback; its PCIe link is unknown.", "To judge it, "+askLink+".")
	case expected == 0:
		r.say(Unknown, r.gave()+"; no file gives its limits.", atUsual, "To judge it, "+askRate+", and "+askLink+".")
	case !reaches(measured, r.goal()):
		r.say(Slow, fmt.Sprintf("%s, %s of the %s that it should.", r.gave(), share(measured, r.goal()), r.goal().Short()), r.whySlow()...)
	case !r.Potential.Known && !reaches(measured, r.best):
		r.say(Unknown, r.gave()+"; no file gives the link's rate.", atUsual, "To judge it, "+askRate+".")
	case !r.Binds.Known:
		r.say(Good, ofLimit, "A faster link would gain little on this PCIe link.")
	case bound == ByPCIe:
		detail := fmt.Sprintf("It is PCIe-bound: %s should give about %s, and cannot pass %s.", r.tightest.Link.V, r.Estimate.V.Short(), r.HardBound.V.Short())
		if r.Wire.Known {
			detail += fmt.Sprintf(" The wire would carry %s.", r.Wire.V.Short())
		}
		r.say(Good, ofLimit, detail)
	default:
		r.say(Good, ofLimit, fmt.Sprintf("It is wire-bound: the link carries at most %s of payload.", r.Wire.V.Short()))
	}
}

func (r *Run) whySlow() (details []string) {
	expected, bound := r.expected()
	if !r.Potential.Known {
		details = append(details, fmt.Sprintf("That is on a %s link, the slowest usual one that could carry it; to be exact, %s.", r.wire.Rate.Short(), askRate))
	}
	switch {
	case r.Binds.Known && reaches(r.Measured.V, expected) && bound == ByPCIe:
		details = append(details, fmt.Sprintf("It is PCIe-bound on %s: as it was run, %s should give about %s.", r.tightest.Host, r.tightest.Link.V, expected.Short()))
	case r.Binds.Known && reaches(r.Measured.V, expected):
		details = append(details, fmt.Sprintf("It is wire-bound: with these packets, the link carries at most %s.", expected.Short()))
	case !r.Estimate.Known:
		details = append(details, "PCIe may be the limit: "+askLink+".")
	case !reaches(expected, r.goal()):
		details = append(details, fmt.Sprintf("As it was run, %s is %s, which accounts for only part of that.", limitNames[bound], expected.Short()))
	default:
		details = append(details, "Neither the wire nor the PCIe link accounts for that.")
	}
	if r.Estimate.Known && r.hasResidue() && !r.shown.Loopback && (len(r.Ends) < 2 || slices.ContainsFunc(r.Ends, func(e *End) bool { return !e.Link.Known })) {
		details = append(details, "The PCIe link of the other end is not shown.")
	}
	for _, note := range []struct {
		holds bool
		text  string
	}{
		{r.shown.OverIP, "A test through the kernel's sockets is often bound by the CPU; judge the NIC by ib_write_bw."},
		{r.shown.GPUMemory, "The GPU's own PCIe link and its path to the NIC limit it too."},
		{!reaches(r.row.Rate*5/4, r.row.Peak), fmt.Sprintf("Its peak was %s, so it ran unevenly, as with pauses, resends or a stalled CPU.", r.row.Peak.Short())},
		{r.shown.ClockVaries.V, "The CPU's frequency varied, and perftest tells time by it."},
	} {
		if note.holds {
			details = append(details, note.text)
		}
	}
	return details
}

// hasResidue reports whether the run is slower than even its own limits allow.
func (r *Run) hasResidue() bool {
	expected, _ := r.expected()
	if r.Collapse.Known || expected == 0 {
		return r.Collapse.Known || r.behind != nil
	}
	return !reaches(r.Measured.V, min(expected, r.goal()))
}

// VerdictRules are the rules whose findings only repeat what a Result's page says.
var VerdictRules = []string{"benchmark-rate", "benchmark-collapse", "benchmark-failed", "benchmark-differs"}

func (r *Run) verdict() audit.Claim {
	f := finding.Finding{
		Rule: "benchmark-rate", Verdict: finding.Fail, Summary: r.Summary, Detail: r.Detail,
		Evidence: []finding.Evidence{{At: cmp.Or(r.row.At, r.At), Text: "the result of " + r.Test}},
		Next:     "See the findings that explain it, and measure again after each change.",
	}
	switch {
	case r.Collapse.Known:
		f.Rule, f.Evidence = "benchmark-collapse", []finding.Evidence{{At: r.fall[1].At, Text: "the row of " + sizeText(r.Collapse.V)}}
	case r.Grade == Failed:
		f.Rule, f.Evidence = "benchmark-failed", []finding.Evidence{{At: r.failure().At, Text: r.failure().V}}
		f.Next = "Run both ends with the same options and version, and check the GID index, the MTU and the route between them."
	case r.Grade == Good:
		f.Verdict, f.Next = finding.Pass, "Keep this output, to compare later runs with."
	case r.Grade == Unknown:
		f.Verdict, f.Next = finding.Unknown, "Add both hosts' files, or a run on a good node."
	case r.Grade == Impossible:
		f.Next = "Correct the flags or the files."
	case r.shown.OverIP || r.size() < smallMessage || !r.Estimate.Known:
		f.Verdict = finding.Warn
	}
	return audit.Claim{Finding: f, Places: []audit.Place{r.Ends[0].place()}}
}
