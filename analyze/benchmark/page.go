package benchmark

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/unit"
)

var grades = map[Grade]struct {
	word string
	tone report.Tone
}{
	Impossible: {"An input is wrong", report.Bad}, Failed: {"Aborted", report.Bad}, Slow: {"Slow", report.Bad},
	Unknown: {"Not judged", report.Warning}, Good: {"Good", report.Good},
}

// Verdict returns the answer for the run that leads, and how the others compare.
func (result *Result) Verdict() report.Verdict {
	r := result.Lead()
	verdict := report.Verdict{Tone: grades[r.Grade].tone, Text: grades[r.Grade].word + ": " + r.Summary, Detail: r.Detail}
	if len(result.Runs) > 1 {
		verdict.Text = grades[r.Grade].word + " (" + r.Name + "): " + r.Summary
	}
	differing := slices.DeleteFunc(slices.Clone(result.Comparisons), func(c *Comparison) bool { return !c.Differs })
	switch {
	case r.behind != nil:
		verdict.Detail += fmt.Sprintf(" Beside %s, %s", r.behind.Fastest, r.behind.Summary)
	case len(differing) > 0:
		verdict.Detail += fmt.Sprintf(" In %s, %s", differing[0].Run, differing[0].Summary)
	case len(result.Comparisons) > 0:
		verdict.Detail += " The runs of each test are no different from one another."
	}
	return verdict
}

// Sections lays out the run that leads, or all if full, and then a table of the runs and their comparisons.
func (result *Result) Sections(full bool) (sections []report.Section) {
	const mostRows = 24
	lead := result.Lead()
	sections = append(sections, lead.section())
	if len(result.Runs) == 1 {
		return sections
	}
	runs := slices.Clone(result.Runs)
	if len(runs) > mostRows {
		slices.SortStableFunc(runs, func(a, b *Run) int { return cmp.Compare(a.Measured.V, b.Measured.V) })
	}
	table, blocks := report.Table{Header: []string{"Run", "Test", "Result", "Of its limit", "Binds", "Verdict"}}, []report.Block{}
	for i, r := range runs {
		if i == mostRows && !full {
			blocks = append(blocks, report.Paragraph(output.Count(len(runs)-i)+" faster ones are left out: --verbose lists them."))
			break
		}
		ofLimit := output.Absent
		if expected, _ := r.expected(); expected > 0 {
			ofLimit = share(r.Measured.V, expected)
		}
		row := report.Row(r.Name, r.Test, r.figure(), ofLimit, map[Bound]string{"": output.Absent, ByWire: "wire", ByPCIe: "PCIe"}[r.Binds.V])
		table.Rows = append(table.Rows, append(row, report.Cell{Text: strings.ToLower(grades[r.Grade].word), Tone: grades[r.Grade].tone}))
		if full && r != lead && r.Measured.Known && i < mostRows {
			sections = append(sections, r.section())
		}
	}
	sections = append(sections, report.Section{Heading: "All runs", Blocks: append([]report.Block{table}, blocks...)})
	var compared report.List
	for _, c := range result.Comparisons {
		if full || len(result.Comparisons) <= mostRows || c.Differs && len(compared) < mostRows {
			compared = append(compared, c.Summary+" "+c.detail())
		}
	}
	if compared != nil {
		sections = append(sections, report.Section{Heading: "Compared", Blocks: []report.Block{compared}})
	}
	return sections
}

func (r *Run) section() report.Section {
	var blocks []report.Block
	if r.wireBasis != "" {
		blocks = append(blocks, r.limitTable())
	}
	if len(r.Assumed) > 0 {
		blocks = append(blocks, report.Paragraph("Assumed: "+strings.Join(r.Assumed, "; ")+"."))
	}
	return report.Section{Heading: fmt.Sprintf("%s (%s), %s", r.Test, r.Name, output.Plural(r.Rows, "row")), Blocks: append(blocks, r.endTable())}
}

func (r *Run) limitTable() report.Table {
	from := r.row.At.Short()
	if r.Size.Known {
		from = sizeText(r.Size.V) + pick(r.row.Latency > 0, " in "+r.row.Latency.Short(), "") + " (" + from + ")"
	}
	table := report.Table{Header: []string{"Limit", "Rate", "Reached", "From"}, Rows: [][]report.Cell{report.Row("Measured", r.Measured.V.Short(), "", from)}}
	add := func(name string, limit counter.Reading[unit.Rate], binds bool, basis string) {
		row := report.Row(name+pick(binds, " (binds)", ""), "unknown", "", basis)
		if limit.Known {
			row[1].Text, row[2].Text = limit.V.Short(), share(r.Measured.V, limit.V)
		}
		table.Rows = append(table.Rows, row)
	}
	add("Wire limit", r.Wire, r.Binds.V == ByWire, r.wireBasis)
	add("PCIe estimate", r.Estimate, r.Binds.V == ByPCIe, r.pcieBasis)
	if r.HardBound.Known {
		add("PCIe hard bound", r.HardBound, false, "the same, with nothing but data on the link")
	}
	return table
}

func (r *Run) endTable() report.Table {
	const alwaysShown = 4
	table := report.Table{Header: []string{"Setting"}}
	for _, e := range r.Ends {
		table.Header = append(table.Header, output.JoinKnown(" ", e.Host, e.Device.V, e.shown.Server.Spell(func(is bool) string {
			return pick(is, "(server)", "(client)")
		})))
	}
	for i, a := range aspects {
		row, isShown := []string{a.name}, i < alwaysShown && r.shown.Tool == "perftest" && !r.shown.InfiniBand.V
		for _, e := range r.Ends {
			row, isShown = append(row, cmp.Or(a.of(e), "not shown")), isShown || a.of(e) != ""
		}
		if isShown {
			table.Rows = append(table.Rows, report.Row(row...))
		}
	}
	return table
}
