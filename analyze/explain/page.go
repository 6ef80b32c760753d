package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/sim/result"
)

// screen lays out the answer. Unless full, it is cut down to about a screen.
func (v *investigation) screen(full bool) *report.Page {
	return &report.Page{
		Title:   fmt.Sprintf("%s (simulated, seed %d)", v.base.Name, v.base.Seed),
		Verdict: v.verdict(),
		Sections: slices.Concat(
			v.hypothesisSection(full), v.causeSection(full), v.testSection(full), findingSections(v.findings, v.configs, full, full),
		),
	}
}

func (h *hypothesis) title() string { return strings.TrimSpace(h.label + " " + h.name) }

func (v *investigation) hypothesisSection(full bool) []report.Section {
	if len(v.observations) == 0 && len(v.hypotheses) == 1 {
		return nil
	}
	table, runs := report.Table{Header: v.header("The marker watches")}, 0
	for _, h := range v.hypotheses {
		title := h.title()
		if h.label == "" {
			title = "- " + title
		}
		table.Rows, runs = append(table.Rows, v.row(title, h.best)), runs+len(h.variants)
	}
	heading := fmt.Sprintf("Each hypothesis at its best, out of %d variants and %s; a fit is not proof",
		runs, output.Plural(max(len(v.base.Workloads), 1), "workload"))
	if len(v.hypotheses) == 1 {
		heading, table.Header[0], table.Rows[0][0].Text = "The simulation against what was observed", "", v.hypotheses[0].name
	}
	s := section(heading, table)
	for _, text := range []string{v.leftUnexplained(), v.restingOn(full)} {
		if text != "" {
			s.Blocks = append(s.Blocks, report.Paragraph(text))
		}
	}
	return []report.Section{s}
}

func (v *investigation) header(first string) []string {
	header := []string{first}
	if len(v.base.Workloads) > 1 {
		header = append(header, "Workload")
	}
	for _, o := range v.observations {
		header = append(header, o.Name)
	}
	if len(v.observations) == 0 {
		header = append(header, effectLegend)
	}
	return header
}

func (v *investigation) row(title string, each *variant) []report.Cell {
	row := report.Row(title)
	if len(v.base.Workloads) > 1 {
		row = append(row, report.Cell{Text: each.workload})
	}
	for _, m := range each.matches {
		switch {
		case m.Reproduced:
			row = append(row, report.Cell{Text: "yes " + m.Measured, Tone: report.Good})
		case m.Measured == "":
			row = append(row, report.Cell{Text: "never", Tone: report.Bad})
		default:
			row = append(row, report.Cell{Text: "no  " + m.Measured, Tone: report.Bad})
		}
	}
	if len(v.observations) == 0 {
		row = append(row, report.Cell{Text: effectCell(each.run)})
	}
	return row
}

func (v *investigation) leftUnexplained() string {
	if len(v.suspects) == 0 || len(v.observations) == 0 {
		return ""
	}
	var quoted []string
	for _, name := range v.unexplained() {
		quoted = append(quoted, `"`+name+`"`)
	}
	switch best := v.suspects[0].best; {
	case len(quoted) > 0:
		return "Nothing left standing explains " + joinWords(quoted, "or") + "."
	case best.score < len(v.observations):
		return fmt.Sprintf("Each observation has an explanation, but no hypothesis explains all %d at once.", len(v.observations))
	default:
		return "No observation is left unexplained."
	}
}

// restingOn names the assumed values behind the suspects: what each one's best variant chose, then
// the thresholds that they share.
func (v *investigation) restingOn(full bool) string {
	var choices, sentences []string
	labels := map[string][]string{}
	for _, s := range v.suspects {
		if choice := strings.Join(s.best.details, ", "); choice != "" {
			choices, labels[choice] = appendNew(choices, choice), append(labels[choice], s.label)
		}
	}
	for _, choice := range choices {
		sentences = append(sentences, strings.Join(labels[choice], ", ")+": "+choice+".")
	}
	assumed := v.commonAssumptions()
	var named []string
	for _, a := range assumed {
		if key, ok := strings.CutPrefix(a.Key, "switch."); ok && slices.Contains(decisiveKeys, key) {
			named = append(named, key+" "+a.Value)
		}
	}
	rest := fmt.Sprint(len(assumed)-len(named), " more in the report")
	if full {
		rest = fmt.Sprint(len(assumed)-len(named), " more")
	}
	return "Assumed. " + strings.Join(append(sentences, "All: "+joinWords(append(named, rest), "and")+"."), " ")
}

// decisiveKeys are the settings that most decide whether a mark or a pause comes first.
var decisiveKeys = []string{"pfc.xoff", "pfc.xon", "pfc.alpha", "ecn.kmin", "ecn.kmax", "ecn.pmax", "marker.proxy.drains_paused"}

func (v *investigation) causeSection(full bool) []report.Section {
	causes := v.causes()
	if !full && len(v.hypotheses) > 1 {
		return nil
	}
	var list report.List
	for _, c := range causes {
		item := fmt.Sprintf("%s, %s: %s", c.ID, strings.ReplaceAll(string(c.Status), "_", " "), c.Summary)
		if c.Status != RuledOut {
			item += " On the real fabric: " + c.Test
		}
		list = append(list, item)
	}
	s := section("Causes, likeliest first", list)
	if len(v.observations) == 0 && len(v.hypotheses) == 1 {
		s.Blocks = append(s.Blocks, report.Paragraph(v.restingOn(full)))
	}
	return []report.Section{s}
}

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
	if len(v.experiments) == 0 {
		return nil
	}
	s := section("Tests to make, one at a time")
	table := report.Table{Header: []string{effectLegend, "before"}}
	for i, e := range v.experiments {
		table.Header = append(table.Header, fmt.Sprint("after test ", i+1))
		s.Blocks = append(s.Blocks, v.testBlocks(i, e, full)...)
	}
	for i, suspect := range v.suspects {
		row := report.Row("if "+suspect.label, effectCell(suspect.best.run))
		if len(v.hypotheses) == 1 {
			row[0].Text = "simulated"
		}
		for _, e := range v.experiments {
			cell := report.Cell{Text: effectCell(e.after[i].run)}
			if cures(&suspect.causes[0], suspect.best.outcome, e.after[i]) {
				cell.Tone = report.Good
			}
			row = append(row, cell)
		}
		table.Rows = append(table.Rows, row)
	}
	s.Blocks = append(s.Blocks, table)
	return []report.Section{s}
}

func (v *investigation) testBlocks(i int, e *experiment, full bool) []report.Block {
	title := fmt.Sprintf("%d. %s", i+1, e.purpose)
	if len(v.hypotheses) > 1 {
		title += ", for " + joinWords(labelsOf(e.tests), "and")
	}
	switch c := e.change; {
	case c == nil:
		var flags report.Code
		for _, o := range e.set {
			flags = append(flags, "--set "+o.Path+"="+o.Value)
		}
		return []report.Block{report.Paragraph(title + ". In the scenario:"), flags}
	case full:
		return []report.Block{report.Paragraph(title + "."), report.Change(*c)}
	default:
		return []report.Block{
			report.Paragraph(fmt.Sprintf("%s. Ports: %s Interrupts traffic: %s Verify: %s", title, c.Ports, c.Interrupts, c.Verify)),
			report.Code(c.Lines), report.Paragraph("Roll back:"), report.Code(c.Rollback),
		}
	}
}
