package explain

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/rocelab/rocelab/analyze/diagnose"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/sim/result"
)

const effectLegend = "pauses / marks / Gb/s"

func effectCell(run *result.Run) string {
	t := &run.Totals
	cell := fmt.Sprintf("%s / %s / %.1f", output.Count(t.PauseFrames), output.Count(t.ECNMarked), t.Goodput.Gigabits())
	if t.Drops > 0 {
		cell += ", " + output.Plural(t.Drops, "drop")
	}
	return cell
}

func totalsRow(title string, t *result.Totals) []report.Cell {
	completion := "unfinished"
	if t.FCTMean.Known {
		completion = t.FCTMean.V.Short()
	} else if t.Flows == t.FlowsEndless+t.FlowsFinished {
		completion = output.Absent
	}
	return report.Row(title, output.Count(t.PauseFrames), output.Count(t.ECNMarked), output.Count(t.Drops), fmt.Sprintf("%.1f", t.Goodput.Gigabits()), completion)
}

func (v *investigation) testSection(full bool) []report.Section {
	s := section("Tests, one at a time")
	for i := range v.experiments {
		s.Blocks = append(s.Blocks, v.testBlocks(i, full)...)
	}
	if len(v.experiments) > 0 {
		s.Blocks = append(s.Blocks, v.effectTable())
	}
	for _, why := range v.refused {
		s.Blocks = append(s.Blocks, report.Paragraph(why))
	}
	if s.Blocks == nil {
		return nil
	}
	return []report.Section{s}
}

func (v *investigation) effectTable() report.Table {
	table := report.Table{Header: []string{effectLegend, "before"}}
	for i := range v.experiments {
		table.Header = append(table.Header, fmt.Sprint("after test ", i+1))
	}
	for i, suspect := range v.suspects {
		row := report.Row("simulated, if "+suspect.label, effectCell(suspect.best.run))
		for _, e := range v.experiments {
			cell := report.Cell{Text: effectCell(e.after[i].run)}
			if cell.Text == row[1].Text {
				cell.Text = "the same"
			} else if diagnose.Cures(suspect.Causes[0], suspect.best.run, e.after[i].run) {
				cell.Tone = report.Good
			}
			row = append(row, cell)
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

func (v *investigation) testBlocks(i int, full bool) []report.Block {
	e := v.experiments[i]
	title := fmt.Sprintf("%d. %s, for %s", i+1, e.Purpose, joinWords(labelsOf(e.tests), "and"))
	if slices.EqualFunc(v.suspects, e.after, func(s *suspect, after outcome) bool { return s.best.run.Totals == after.run.Totals }) {
		title += ". It changes nothing in simulation, so try it last"
	}
	switch {
	case e.Change == nil:
		return []report.Block{report.Paragraph(title + ". In the scenario:"), asFlags(e.Set)}
	case full:
		return []report.Block{report.Paragraph(title + "."), report.Change(*e.Change)}
	}
	return append([]report.Block{report.Paragraph(title + ":"), withRollback(e.Change)}, v.precautions(i)...)
}

// precautions follow the last of a run of tests that share them.
func (v *investigation) precautions(i int) []report.Block {
	text := func(i int) string {
		if i < 0 || i >= len(v.experiments) || v.experiments[i].Change == nil {
			return ""
		}
		return precautionsOf(v.experiments[i].Change)
	}
	if text(i+1) == text(i) {
		return nil
	}
	numbers := []string{strconv.Itoa(i + 1)}
	for first := i - 1; text(first) == text(i); first-- {
		numbers = slices.Insert(numbers, 0, strconv.Itoa(first+1))
	}
	subject := "Test " + numbers[0] + " touches "
	if len(numbers) > 1 {
		subject = "Tests " + joinWords(numbers, "and") + " touch "
	}
	return []report.Block{report.Paragraph(subject + text(i))}
}
