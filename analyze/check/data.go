package check

import (
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/analyze/audit"
	"github.com/rocelab/rocelab/analyze/benchmark"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/source"
)

// A Document is a check's JSON.
type Document struct {
	output.Envelope
	Passed  bool     `json:"passed"`
	Summary string   `json:"summary"`
	Files   []string `json:"files"`
	// Benchmarks is null without any.
	Benchmarks *benchmark.Result `json:"benchmarks"`
	Findings   []Finding         `json:"findings"`
	Waivers    []Waiver          `json:"waivers"`
}

// A Finding is a claim and what it means for the check.
type Finding struct {
	audit.Claim
	FailsCheck bool `json:"fails_check"`
	// Unconfirmed is true when it rests on typed or assumed thresholds alone.
	Unconfirmed bool `json:"unconfirmed"`
	// Shortfall is set on faults and warnings when a benchmark is slow.
	Shortfall benchmark.Bearing `json:"shortfall,omitempty"`
}

// A Waiver holds the findings that it set aside, which are none if it matches nothing.
type Waiver struct {
	At       source.Position `json:"source"`
	Target   string          `json:"target"`
	Reason   string          `json:"reason"`
	Findings []Finding       `json:"findings"`
}

func (o *outcome) document() Document {
	verdict := o.verdict()
	d := Document{
		Envelope: output.NewEnvelope(o.lab.Simulated()), Passed: o.passed(), Summary: strings.TrimSpace(verdict.Text + " " + verdict.Detail),
		Files: o.lab.Files, Benchmarks: o.benchmarks, Findings: []Finding{}, Waivers: []Waiver{},
	}
	for _, c := range o.findings {
		d.Findings = append(d.Findings, Finding{c, o.fails(c), c.Unconfirmed(), o.benchmarks.BearingOf(c)})
	}
	for _, w := range o.waivers {
		listed := Waiver{w.at, w.target, w.reason, []Finding{}}
		for _, c := range w.waived {
			listed.Findings = append(listed.Findings, Finding{c, false, c.Unconfirmed(), o.benchmarks.BearingOf(c)})
		}
		d.Waivers = append(d.Waivers, listed)
	}
	return d
}

// rows gives a row to each finding, waived or not, and to each waiver that matches nothing.
func (o *outcome) rows() [][]string {
	rows := [][]string{{"rule", "verdict", "fails_check", "places", "source", "summary", "detail", "next", "waived_because"}}
	add := func(c audit.Claim, fails bool, reason string) {
		var places []string
		for _, p := range c.Places {
			places = append(places, p.String())
		}
		at := ""
		if len(c.Evidence) > 0 {
			at = c.Evidence[0].At.String()
		}
		rows = append(rows, []string{c.Rule, string(c.Verdict), strconv.FormatBool(fails), strings.Join(places, "; "), at, c.Summary, c.Detail, c.Next, reason})
	}
	for _, c := range o.findings {
		add(c, o.fails(c), "")
	}
	for _, w := range o.waivers {
		for _, c := range w.waived {
			add(c, false, w.reason)
		}
	}
	for _, w := range o.unused() {
		rows = append(rows, []string{w.rule, "", strconv.FormatBool(o.strict), "", w.at.String(), "This waiver matches nothing.", w.target, "Correct or remove it.", w.reason})
	}
	return rows
}

// testSuites gives a case to each finding. One that neither passed nor fails the check is skipped.
func (o *outcome) testSuites() []output.TestSuite {
	suite := output.TestSuite{Name: "rocelab check"}
	for _, c := range o.findings {
		test := output.TestCase{Name: c.Rule + ": " + c.Summary, Detail: output.JoinKnown(" ", string(c.Verdict)+":", c.Summary, c.Detail, c.Next)}
		if len(c.Evidence) > 0 {
			test.File, test.Line = c.Evidence[0].At.File, c.Evidence[0].At.Line
		}
		if o.fails(c) {
			test.Outcome = output.TestFailed
		} else if c.Verdict != finding.Pass {
			test.Outcome = output.TestSkipped
		}
		suite.Cases = append(suite.Cases, test)
	}
	for _, w := range o.waivers {
		test := output.TestCase{Name: "waiver: " + w.target, Detail: w.reason, Outcome: output.TestSkipped, File: w.at.File, Line: w.at.Line}
		if o.strict && len(w.waived) == 0 {
			test.Detail, test.Outcome = "it matches no finding", output.TestFailed
		}
		suite.Cases = append(suite.Cases, test)
	}
	return []output.TestSuite{suite}
}
