package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/audit"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/fabric/finding"
)

// reasons counts what there is to attend to.
func (o *outcome) reasons() string {
	var parts []string
	for _, part := range []struct {
		n            int
		noun, suffix string
	}{
		{len(o.where(finding.Fail, true)), "fault", ""},
		{len(o.where(finding.Unknown, true)), "required rule", " not judged"},
		{len(o.where(finding.Warn, o.strict)), "warning", ""},
		{len(o.unused()), "unused waiver", ""},
	} {
		if part.n > 0 {
			parts = append(parts, output.Plural(part.n, part.noun)+part.suffix)
		}
	}
	return strings.Join(parts, ", ")
}

func (o *outcome) verdict() report.Verdict {
	verdict := report.Verdict{Tone: report.Good, Text: "Passed."}
	switch reasons := o.reasons(); {
	case !o.passed():
		verdict = report.Verdict{Tone: report.Bad, Text: "Failed: " + reasons + "."}
	case reasons != "":
		verdict = report.Verdict{Tone: report.Warning, Text: "Passed, with " + reasons + "."}
	}
	if o.unconfirmed() {
		verdict.Detail = "Some results rest on typed or assumed thresholds alone, and a switch may run with others. " +
			"`show queuing interface` gives the real ones."
	}
	return o.leadWithBenchmark(verdict)
}

func (o *outcome) unconfirmed() bool { return slices.ContainsFunc(o.findings, audit.Claim.Unconfirmed) }

func (o *outcome) page(full bool) *report.Page {
	basis := "read, not simulated"
	if o.lab.Simulated() {
		basis = "with simulated data"
	}
	page := &report.Page{Verdict: o.verdict(), Title: fmt.Sprintf("Check of %s (%s). Switches: %d, hosts: %d, links: %d",
		output.Plural(len(o.lab.Files), "file"), basis, len(o.lab.Switches), len(o.lab.Hosts), len(o.lab.Links))}
	add := func(heading string, claims []audit.Claim, full bool) {
		if len(claims) > 0 {
			page.Sections = append(page.Sections, report.Section{Heading: heading, Blocks: []report.Block{block(claims, full)}})
		}
	}
	var suffix string
	page.Sections, o, suffix = o.benchmarkSections(full)
	add("Faults"+suffix, o.where(finding.Fail, true), true)
	add("Required, but not judged", o.where(finding.Unknown, true), true)
	add("Warnings"+suffix, o.where(finding.Warn, o.strict), true)
	add("Not judged, and not required", o.where(finding.Unknown, false), full)
	add("Passed", o.where(finding.Pass, false), full)
	var waived, unused report.List
	for _, w := range o.waivers {
		for _, c := range w.waived {
			waived = append(waived, fmt.Sprintf("%s Waived by %s: %s", brief(c), w.at, w.reason))
		}
		if len(w.waived) == 0 {
			unused = append(unused, fmt.Sprintf("%s: %s", w.at, w.target))
		}
	}
	if waived != nil {
		page.Sections = append(page.Sections, report.Section{Heading: "Waived", Blocks: []report.Block{waived}})
	}
	if unused != nil {
		page.Sections = append(page.Sections, report.Section{Heading: "Waivers that match nothing: correct or remove them", Blocks: []report.Block{unused}})
	}
	return page
}

// block names each finding's rule, which a waiver needs.
func block(claims []audit.Claim, full bool) report.Block {
	var findings report.Findings
	var list report.List
	for _, c := range claims {
		item := brief(c)
		if c.Verdict == finding.Unknown {
			item += " " + c.Next
		}
		c.Summary += " [" + c.Rule + "]"
		findings, list = append(findings, c.Finding), append(list, item)
	}
	if full {
		return findings
	}
	return list
}

func brief(c audit.Claim) string {
	return fmt.Sprintf("%s [%s]", c.Summary, strings.TrimSuffix(c.Rule+": "+audit.Describe(c.Places), ": "))
}
