package benchmark

import (
	"fmt"
	"math"
	"strconv"

	"github.com/rocelab/rocelab/analyze/audit"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/pcie"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
)

// noise is the difference that two single runs cannot show. It is a choice.
const noise = 0.05

// A Comparison sets a run beside the fastest of its test.
type Comparison struct {
	Test    string `json:"test"`
	Run     string `json:"run"`
	Fastest string `json:"fastest"`
	// Share is the run's speed over the fastest's: of their rates, or the inverse of their latencies.
	Share   float64 `json:"share"`
	Differs bool    `json:"differs"`
	Summary string  `json:"summary"`
	// Differences are in what both show of their settings and hardware.
	Differences []string `json:"differences"`

	run, fastest *Run
}

// speed is comparable between runs of one kind.
func (r *Run) speed() float64 {
	if r.Measured.Known {
		return float64(r.Measured.V)
	}
	return 1 / float64(r.Latency.V)
}

func (r *Run) figure() string {
	if r.Measured.Known {
		return r.Measured.V.Short()
	}
	if r.Latency.Known {
		return r.Latency.V.Short()
	}
	return output.Absent
}

// kind is the same for runs that can be compared. People try iperf with several numbers of streams.
func (r *Run) kind() string {
	b := r.shown
	kind := fmt.Sprint(r.Test, b.Transport, b.BothWays, b.Loopback, b.DualPort, r.Measured.Known)
	if b.OverIP {
		kind += strconv.Itoa(b.Streams.V)
	}
	if !r.Measured.Known {
		kind += r.row.Size.String()
	}
	return kind
}

func (result *Result) compare() {
	isComparable := func(r *Run) bool {
		return (r.Measured.V > 0 || r.Latency.Known) && !r.shown.Paced && r.Grade != Failed && !r.Collapse.Known
	}
	fastest := map[string]*Run{}
	for _, r := range result.Runs {
		if best := fastest[r.kind()]; isComparable(r) && (best == nil || r.speed() > best.speed()) {
			fastest[r.kind()] = r
		}
	}
	for _, r := range result.Runs {
		best := fastest[r.kind()]
		if !isComparable(r) || best == r {
			continue
		}
		ratio := r.speed() / best.speed()
		c := &Comparison{r.Test, r.Name, best.Name, math.Round(ratio*1e4) / 1e4, ratio < 1-noise, "", differences(r, best), r, best}
		if c.Summary = fmt.Sprintf("%s is no different: %s against %s.", r.Test, r.figure(), best.figure()); c.Differs {
			c.Summary, r.faster = fmt.Sprintf("%s is %.0f%% slower: %s against %s.", r.Test, 100*(1-ratio), r.figure(), best.figure()), best
		}
		result.Comparisons = append(result.Comparisons, c)
	}
}

func spell[T any](f seen.Fact[T], how func(T) string) string {
	if !f.Known {
		return ""
	}
	return how(f.V)
}

func plain[T any](v T) string { return fmt.Sprint(v) }

func inBytes(n unit.Bytes) string { return fmt.Sprintf("%d B", n) }

// aspects are what to look at first, at each end. An unknown one is empty.
var aspects = []struct {
	name string
	of   func(*End) string
}{
	{"MTU", func(e *End) string { return spell(e.MTU, inBytes) }},
	{"Message size", func(e *End) string {
		if rows := e.shown.Rows; len(rows) > 0 && rows[0].Size != rows[len(rows)-1].Size {
			return sizeText(rows[0].Size) + " to " + sizeText(rows[len(rows)-1].Size)
		} else if len(rows) > 0 && rows[0].Size > 0 {
			return sizeText(rows[0].Size)
		}
		return ""
	}},
	{"Queue pairs or streams", func(e *End) string { return spell(e.Streams, plain) }},
	{"Traffic class", func(e *End) string {
		if e.shown.InfiniBand.V {
			return ""
		}
		return spell(e.ToS, func(tos int) string { return fmt.Sprintf("%d (DSCP %d)", tos, tos>>2) })
	}},
	{"Queue depth", func(e *End) string { return spell(e.shown.Depth, plain) }},
	{"Link rate", func(e *End) string { return spell(e.Rate, unit.Rate.Short) }},
	{"PCIe link", func(e *End) string { return spell(e.Link, pcie.Link.String) }},
	{"PCIe payload", func(e *End) string { return spell(e.Payload, inBytes) }},
	{"Relaxed ordering", func(e *End) string { return spell(e.Ordering, plain) }},
	{"NUMA node of the test", func(e *End) string { return spell(e.shown.NUMANode, plain) }},
	{"NUMA node of the NIC", func(e *End) string { return spell(e.path.NUMANode, plain) }},
	{"Memory", func(e *End) string {
		return map[bool]string{true: map[bool]string{false: "host", true: "GPU"}[e.shown.GPUMemory]}[e.shown.Tool == "perftest"]
	}},
	{"NIC firmware", func(e *End) string { return e.nic.Firmware.V }},
}

func differences(r, other *Run) []string {
	found := []string{}
	for i := range min(len(r.Ends), len(other.Ends)) {
		for _, a := range aspects {
			if own, its := a.of(r.Ends[i]), a.of(other.Ends[i]); own != its && own != "" && its != "" {
				found = append(found, fmt.Sprintf("%s%s: %s against %s", a.name, map[bool]string{true: " at the far end"}[i > 0], own, its))
			}
		}
	}
	return found
}

func (c *Comparison) detail() string {
	detail := fmt.Sprintf("That is %s against %s.", c.Run, c.Fastest)
	for _, difference := range c.Differences {
		detail += " " + difference + "."
	}
	if c.Differs && len(c.Differences) == 0 {
		detail += " Nothing that both show differs."
	}
	return detail
}

func (c *Comparison) claim() audit.Claim {
	f := finding.Finding{
		Rule: "benchmark-differs", Verdict: finding.Pass, Summary: c.Summary, Detail: c.detail(),
		Evidence: []finding.Evidence{{At: c.run.row.At, Text: c.run.figure()}, {At: c.fastest.row.At, Text: c.fastest.figure()}},
		Next:     "Repeat both several times to see a smaller difference.",
	}
	if c.Differs {
		f.Verdict, f.Next = finding.Warn, "Change one difference at a time. If none shows, swap the cable, then the switch port, then the peer."
	}
	return audit.Claim{Finding: f, Places: []audit.Place{c.run.Ends[0].place()}}
}
