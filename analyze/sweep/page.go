package sweep

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/analyze/sweep/store"
)

// page lays out the results for a terminal or, with more maps and long tables folded, for HTML.
func (r *results) page(html bool) *report.Page {
	tabled, mapped := r.measures()
	page := &report.Page{
		Title:   fmt.Sprintf("%s (simulated, %s, %s)", r.name, output.Plural(len(r.ran), "point"), r.seeds()),
		Verdict: r.verdict(), Sections: r.mapSections(mapped, html),
		Footer: report.Footer{Inputs: report.InputsOf(r.name, r.inputs), Assumed: r.assumed},
	}
	_, page.Footer.Seed, _ = strings.Cut(r.seeds(), " ")
	add := func(heading string, table report.Table) {
		const mostUnfolded = 50
		var block report.Block = table
		if html && len(table.Rows) > mostUnfolded {
			block = report.Folded{Summary: "All " + output.Count(len(table.Rows)), Blocks: []report.Block{table}}
		}
		if len(table.Rows) > 0 {
			page.Sections = append(page.Sections, report.Section{Heading: heading, Blocks: []report.Block{block}})
		}
	}
	claims, numbers := r.expectationTable()
	heading := "Points"
	if r.Replicates > 1 {
		heading += fmt.Sprintf(" (means of %d seeds ± 95%% confidence interval)", r.Replicates)
	}
	add(heading, r.pointTable(tabled, numbers))
	add("Expectations", claims)
	add("Skipped as impossible", r.skippedTable())
	if len(r.assumed) > 0 && !html {
		page.Sections = append(page.Sections, report.Section{Heading: "Assumed, not measured or documented", Blocks: []report.Block{
			report.Paragraph(output.Plural(len(r.assumed), "hardware value") + ": --report and --format json give each with its basis."),
		}})
	}
	return page
}

func (r *results) seeds() string {
	first := r.ran[0].seeds[0].seed
	switch {
	case slices.ContainsFunc(r.ran, func(point *summary) bool { return point.seeds[0].seed != first }):
		return "seeds as varied"
	case r.Replicates == 1:
		return fmt.Sprintf("seed %d", first)
	default:
		return fmt.Sprintf("seeds %d to %d", first, first+uint64(r.Replicates)-1)
	}
}

func (r *results) verdict() report.Verdict {
	points, dropping := map[store.Order]int{}, 0
	drops := slices.Index(r.totals, "drops")
	for _, point := range r.ran {
		if points[point.order]++; point.estimate(drops).Max.V > 0 {
			dropping++
		}
	}
	v := report.Verdict{Tone: report.Good, Text: "PFC fires before ECN at no point."}
	if n := points[store.PFCFirst]; n > 0 {
		v = report.Verdict{Tone: report.Warning, Text: "PFC fires before ECN at " + r.share(n) + "."}
	} else if points[store.ECNFirst]+points[store.OtherPauses]+dropping > 0 {
		v.Tone = report.Neutral
	}
	if r.failed+r.stuck > 0 {
		v.Tone = report.Bad
	}
	var details []string
	say := func(points int, format string) {
		if points > 0 {
			details = append(details, fmt.Sprintf(format, output.Plural(points, "point")))
		}
	}
	say(points[store.ECNFirst], "ECN marks first, but pauses follow, at %s.")
	say(points[store.OtherPauses], "A receiver, a dead link or a deadlock causes the pauses at %s.")
	say(points[store.ECNOnly], "ECN acts alone at %s.")
	say(points[store.Neither], "Nothing is marked or paused at %s.")
	say(dropping, "Packets are dropped at %s.")
	say(r.failed, "An expectation FAILS at %s.")
	say(r.stuck, "Some flows can never finish at %s.")
	say(len(r.skipped), "Skipped as impossible: %s.")
	v.Detail = strings.Join(details, " ")
	return v
}

// axisNames returns each path's last key, or as many as tell it from the others.
func (r *results) axisNames() (names []string) {
	for _, axis := range r.Axes {
		keys := strings.Split(axis.Path, ".")
		name := ""
		for i := range keys {
			name = strings.Join(keys[len(keys)-1-i:], ".")
			if !slices.ContainsFunc(r.Axes, func(other Axis) bool { return other.Path != axis.Path && strings.HasSuffix("."+other.Path, "."+name) }) {
				break
			}
		}
		names = append(names, name)
	}
	return names
}

// orderText adds the share of the seeds when they disagree.
func (s *summary) orderText() string {
	text := orders[s.order].word
	if s.inOrder < len(s.seeds) {
		text += fmt.Sprintf(" %d/%d", s.inOrder, len(s.seeds))
	}
	return text
}

func (r *results) pointTable(measures []measure, numbers map[string]int) report.Table {
	table := report.Table{Header: append(r.axisNames(), "First")}
	for _, m := range measures {
		table.Header = append(table.Header, m.label())
	}
	judged := len(numbers) > 0 || r.stuck > 0
	if judged {
		table.Header = append(table.Header, "Expected")
	}
	for _, point := range r.ran {
		row := append(report.Row(point.values()...), report.Cell{Text: point.orderText()})
		if point.order == store.PFCFirst {
			row[len(row)-1].Tone = report.Warning
		}
		for _, m := range measures {
			row = append(row, report.Cell{Text: m.withInterval(point.estimate(m.place))})
		}
		if judged {
			row = append(row, point.expectationCell(numbers))
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

func (s *summary) expectationCell(numbers map[string]int) report.Cell {
	var failed []string
	for _, j := range s.judgements {
		if !j.Passed {
			failed = append(failed, strconv.Itoa(numbers[j.Text]))
		}
	}
	ending := ""
	if s.stuck {
		ending = string(s.ending())
	}
	switch {
	case len(failed) > 0:
		return report.Cell{Text: output.JoinKnown("; ", "FAIL "+strings.Join(failed, ","), ending), Tone: report.Bad}
	case s.stuck:
		return report.Cell{Text: ending, Tone: report.Warning}
	case len(s.judgements) == 0:
		return report.Cell{Text: output.Absent}
	default:
		return report.Cell{Text: "pass", Tone: report.Good}
	}
}

// expectationTable numbers the claims by their text, as they too may be varied.
func (r *results) expectationTable() (table report.Table, numbers map[string]int) {
	type tally struct {
		text, example  string
		held, measured int
	}
	var tallies []tally
	numbers = map[string]int{}
	for _, point := range r.ran {
		for _, j := range point.judgements {
			if numbers[j.Text] == 0 {
				tallies = append(tallies, tally{text: j.Text})
				numbers[j.Text] = len(tallies)
			}
			t := &tallies[numbers[j.Text]-1]
			if t.measured++; j.Passed {
				t.held++
			} else if t.example == "" {
				t.example = strings.Join(point.values(), ", ") + ": " + j.Summary()
			}
		}
	}
	table.Header = []string{"", "Claim", "Holds at", "First failure"}
	for i, t := range tallies {
		table.Rows = append(table.Rows, report.Row(strconv.Itoa(i+1), t.text, output.Count(t.held)+" of "+output.Count(t.measured), t.example))
	}
	return table, numbers
}

func (r *results) skippedTable() report.Table {
	table := report.Table{Header: append(r.axisNames(), "Reason")}
	for _, point := range r.skipped {
		table.Rows = append(table.Rows, report.Row(append(point.values(), point.skipped)...))
	}
	return table
}
