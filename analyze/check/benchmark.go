package check

import (
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/audit"
	"github.com/rocelab/rocelab/analyze/benchmark"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
)

// leadWithBenchmark puts the answer to "is this number good?" before the check's own.
func (o *outcome) leadWithBenchmark(own report.Verdict) report.Verdict {
	if o.benchmarks == nil {
		return own
	}
	verdict := o.benchmarks.Verdict()
	verdict.Detail = output.JoinKnown(" ", verdict.Detail, "The check "+strings.ToLower(own.Text), own.Detail)
	return verdict
}

// benchmarkSections returns the runs and the findings that bear on a slow one, and the outcome with the rest.
func (o *outcome) benchmarkSections(full bool) (sections []report.Section, rest *outcome, suffix string) {
	if o.benchmarks == nil {
		return nil, o, ""
	}
	by := map[benchmark.Bearing][]audit.Claim{}
	for _, c := range o.findings {
		if bearing := o.benchmarks.BearingOf(c); !slices.Contains(benchmark.VerdictRules, c.Rule) {
			by[bearing] = append(by[bearing], c)
		}
	}
	sections = o.benchmarks.Sections(full)
	for _, part := range []struct {
		benchmark.Bearing
		heading string
	}{{benchmark.Explains, "Explains the shortfall"}, {benchmark.MayExplain, "May explain the shortfall"}} {
		if claims := by[part.Bearing]; claims != nil {
			sections = append(sections, report.Section{Heading: part.heading, Blocks: []report.Block{block(claims, true)}})
		}
	}
	others := *o
	if others.findings = slices.Concat(by[benchmark.Hygiene], by[""]); by[benchmark.Hygiene] != nil {
		suffix = " that do not explain the shortfall"
	}
	return sections, &others, suffix
}
