package explain

import (
	"fmt"
	"slices"
	"strconv"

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
		if len(v.hypotheses) == 1 {
			row[0].Text = "simulated"
		}
		for _, e := range v.experiments {
			cell := report.Cell{Text: effectCell(e.after[i].run)}
			if cell.Text == row[1].Text {
				cell.Text = "the same"
			} else if cures(&suspect.causes[0], suspect.best.outcome, e.after[i]) {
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
	title := fmt.Sprintf("%d. %s", i+1, e.purpose)
	if len(v.hypotheses) > 1 {
		title += ", for " + joinWords(labelsOf(e.tests), "and")
	}
	if slices.EqualFunc(v.suspects, e.after, func(s *suspect, after outcome) bool { return s.best.run.Totals == after.run.Totals }) {
		title += ". It changes nothing in simulation, so try it last"
	}
	switch {
	case e.change == nil:
		var flags report.Code
		for _, o := range e.set {
			flags = append(flags, "--set "+o.Path+"="+o.Value)
		}
		return []report.Block{report.Paragraph(title + ". In the scenario:"), flags}
	case full:
		return []report.Block{report.Paragraph(title + "."), report.Change(*e.change)}
	}
	// The rollback is given as comments, so that pasting the whole block does not undo it.
	lines := slices.Clone(report.Code(e.change.Lines))
	for _, line := range e.change.Rollback {
		lines = append(lines, "! roll back: "+line)
	}
	return append([]report.Block{report.Paragraph(title + ":"), lines}, v.precautions(i)...)
}

// precautions follow the last of a run of tests that share them.
func (v *investigation) precautions(i int) []report.Block {
	text := func(i int) string {
		if i < 0 || i >= len(v.experiments) || v.experiments[i].change == nil {
			return ""
		}
		c := v.experiments[i].change
		return fmt.Sprintf("%s. Interrupts traffic: %s. Verify: %s.", c.Ports, c.Interrupts, c.Verify)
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
