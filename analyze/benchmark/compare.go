package benchmark

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/rocelab/rocelab/analyze/audit"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/finding"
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

// A metric is something by which runs are compared.
type metric struct {
	// speed is zero for a run that lacks it, and kind is the same for the runs whose speeds compare.
	speed  func(*Run) float64
	kind   func(*Run) string
	figure func(*Run) string
}

var metrics = []metric{
	{
		// A bandwidth table's best row hides its collapse.
		speed:  func(r *Run) float64 { return pick(r.Collapse.Known && !r.Latency.Known, 0, float64(r.Measured.V)) },
		kind:   func(r *Run) string { return pick(r.shown.OverIP, strconv.Itoa(r.shown.Streams.V), "") }, // people try iperf with several
		figure: func(r *Run) string { return r.Measured.V.Short() },
	},
	{
		speed:  func(r *Run) float64 { return pick(r.Latency.Known, 1/float64(r.Latency.V), 0) },
		kind:   func(r *Run) string { return r.shown.Rows[0].Size.String() },
		figure: func(r *Run) string { return r.Latency.V.Short() },
	},
}

func (r *Run) figure() string {
	for _, m := range metrics {
		if m.speed(r) > 0 {
			return m.figure(r)
		}
	}
	return output.Absent
}

func (result *Result) compare(by metric) {
	runs := slices.DeleteFunc(slices.Clone(result.Runs), func(r *Run) bool { return by.speed(r) == 0 || r.shown.Paced || r.Grade == Failed })
	kindOf := func(r *Run) string {
		return fmt.Sprint(r.Test, r.shown.Transport, r.shown.BothWays, r.shown.Loopback, r.shown.DualPort, by.kind(r))
	}
	fastest := map[string]*Run{}
	for _, r := range runs {
		if best := fastest[kindOf(r)]; best == nil || by.speed(r) > by.speed(best) {
			fastest[kindOf(r)] = r
		}
	}
	for _, r := range runs {
		best := fastest[kindOf(r)]
		if best == r {
			continue
		}
		ratio := by.speed(r) / by.speed(best)
		c := &Comparison{r.Test, r.Name, best.Name, math.Round(ratio*1e4) / 1e4, ratio < 1-noise, "", differences(r, best), r, best}
		c.Summary = fmt.Sprintf("%s %s: %s against %s.", r.Test, pick(c.Differs, "is slower", "is no different"), by.figure(r), by.figure(best))
		if c.Differs && r.behind == nil {
			r.behind = c
		}
		result.Comparisons = append(result.Comparisons, c)
	}
}

func differences(r, other *Run) []string {
	found := []string{}
	for i := range min(len(r.Ends), len(other.Ends)) {
		for _, a := range aspects {
			if own, its := a.of(r.Ends[i]), a.of(other.Ends[i]); own != its && own != "" && its != "" {
				found = append(found, fmt.Sprintf("%s%s: %s against %s", a.name, pick(i > 0, " at the far end", ""), own, its))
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
		Evidence: []finding.Evidence{{At: c.run.row.At, Text: "the result of " + c.Run}, {At: c.fastest.row.At, Text: "the result of " + c.Fastest}},
		Next:     "Repeat both several times to see a smaller difference.",
	}
	if c.Differs {
		f.Verdict, f.Next = finding.Warn, "Change one difference at a time. If none shows, swap the cable, then the switch port, then the peer."
	}
	return audit.Claim{Finding: f, Places: []audit.Place{c.run.Ends[0].place()}}
}
