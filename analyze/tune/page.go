package tune

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/batch"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/analyze/tune/goal"
	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios"
)

func (s *Study) scenarioNames() (names []string) {
	for _, w := range s.bench.Workloads {
		names = append(names, w.Scenario.Name)
	}
	return slices.Compact(names)
}

func (a *answer) page() *report.Page {
	page := &report.Page{Title: "Tuning " + strings.Join(a.scenarioNames(), ", ") + " (simulated)", Verdict: a.verdict()}
	add := func(heading string, blocks ...report.Block) {
		if len(blocks) > 0 {
			page.Sections = append(page.Sections, report.Section{Heading: heading, Blocks: blocks})
		}
	}
	add("What thresholds cannot cure", a.reasonBlocks()...)
	add("Goal", report.Paragraph(fmt.Sprintf("Wanted: %s. Made %s of %s runs, and stopped %s early.",
		a.bench.Goal.Describe(a.today.Record), output.Count(a.bench.Runs), output.Count(a.budget), output.Count(a.bench.Stopped))))
	for w := range a.bench.Workloads {
		add(fmt.Sprintf("On %d fresh seeds, with 95%% confidence intervals%s", len(a.today.fresh[w]), a.in(w)), a.freshTable(w))
	}
	add("Pareto front, on the scenario's own seed", a.frontBlocks()...)
	add("Under other load and hardware, on one fresh seed", a.stressBlocks()...)
	add("To apply it", a.changeBlocks()...)
	return page
}

func (a *answer) reasonBlocks() (blocks []report.Block) {
	for _, r := range a.reasons {
		if len(r.Workloads) < len(a.bench.Workloads) {
			r.Summary = strings.Join(r.Workloads, "; ") + ": " + r.Summary
		}
		blocks = append(blocks, report.List{r.Summary})
	}
	return blocks
}

// yardsticks returns all that is shown of a workload.
func (s *Study) yardsticks(workload int) []goal.Yardstick {
	g := s.bench.Goal
	all := append([]goal.Yardstick{goal.Pauses(), goal.Drops()}, g.Speeds(s.today.fresh[workload])...)
	if !g.CountsPauses() {
		all = slices.Insert(all, 0, g.Objective())
	}
	return all
}

func (a *answer) freshTable(w int) report.Table {
	table := report.Table{Header: []string{"", "today", "PFC alone"}}
	other, name := a.Best, "tuned"
	if other == nil && len(a.rejected) > 0 {
		other, name = a.rejected[0], "rejected"
	}
	if other != nil {
		table.Header = append(table.Header, name, "change", "limit")
	}
	for _, y := range a.yardsticks(w) {
		today := y.Values(a.today.fresh[w])
		row := []string{y.Name, spellEstimate(y, today), spellEstimate(y, y.Values(a.pfcAlone.fresh[w]))}
		if other != nil {
			shift, limit := y.Shift(y.Values(other.fresh[w]), today), output.Absent
			if y.Limit.Known {
				limit = spellShift(y, float64(y.Limit.V))
			}
			row = append(row, spellEstimate(y, y.Values(other.fresh[w])), spellShift(y, shift.Worse)+spellMargin(shift.Margin), limit)
		}
		table.Rows = append(table.Rows, report.Row(row...))
	}
	return table
}

func spellEstimate(y goal.Yardstick, values []float64) string {
	e := batch.EstimateOf(values)
	return spell(y, e.Mean.V) + spellMargin(e.CI95.V/math.Abs(e.Mean.V))
}

// spellMargin leaves out a margin that would round to nothing.
func spellMargin(share float64) string {
	if rounded := math.Round(share*1000) / 1000; rounded > 0 && !math.IsInf(share, 0) {
		return " ±" + unit.Fraction(unit.Significant(rounded, 2)).String()
	}
	return ""
}

func (a *answer) stressBlocks() (blocks []report.Block) {
	y := a.bench.Goal.Objective()
	table := report.Table{Header: []string{"if there were", y.Name + " today", "tuned", "speed", "the gain"}}
	for _, s := range a.stressed {
		row := report.Row(s.name, output.Absent, output.Absent, output.Absent, cmp.Or(s.fault, s.doubt, "holds"))
		if s.best != nil {
			copy(row[1:], report.Row(spell(y, y.Mean(s.today...)), spell(y, y.Mean(s.best...)), spellCost(a.bench.Goal.Score(s.best, s.today).Cost)))
		}
		if s.fault != "" || s.doubt != "" {
			row[len(row)-1].Tone = report.Warning
		}
		table.Rows = append(table.Rows, row)
	}
	if len(table.Rows) > 0 {
		blocks = append(blocks, table)
	}
	if len(a.untried) > 0 {
		blocks = append(blocks, report.Paragraph("A larger --budget would also try: "+strings.Join(a.untried, "; ")+"."))
	}
	return blocks
}

func spellCost(cost float64) string {
	share := unit.Fraction(math.Round(math.Abs(cost)*1000) / 1000)
	switch {
	case share == 0:
		return "the same"
	case cost > 0:
		return share.String() + " slower"
	default:
		return share.String() + " faster"
	}
}

func (a *answer) changeBlocks() []report.Block {
	if a.Best == nil {
		return nil
	}
	var flags report.Code
	for _, o := range a.Best.Set {
		flags = append(flags, "--set "+o.String())
	}
	notes := append([]string{"All of this is simulated, and no device was touched. Try it on one first."}, a.Notes...)
	blocks := []report.Block{report.List(notes), report.Paragraph("In a simulation:"), flags}
	for _, c := range a.Changes {
		where := nxos.ListPorts(c.Devices)
		if len(c.Scenarios) < len(a.scenarioNames()) {
			where += " of " + strings.Join(c.Scenarios, ", ")
		}
		blocks = append(blocks, report.Paragraph("On "+where+":"), report.Change(c.Change))
	}
	return blocks
}

// assumed lists the values that the result rests on, each once.
func (s *Study) assumed() (all []scenarios.Assumption) {
	for _, w := range s.bench.Workloads {
		for _, a := range w.Assumed() {
			if !slices.Contains(all, a) {
				all = append(all, a)
			}
		}
	}
	return all
}

func (a *answer) footer() report.Footer {
	seed := a.bench.Workloads[0].Seed
	footer := report.Footer{
		Assumed: a.assumed(),
		Seed:    fmt.Sprintf("from %d for the search; %d to %d to confirm it", seed, seed+firstFreshSeed, seed+firstFreshSeed+uint64(len(a.today.fresh[0]))-1),
	}
	for _, w := range a.bench.Workloads {
		for _, input := range report.InputsOf(w.Scenario.Name, w.Inputs) {
			if !slices.Contains(footer.Inputs, input) {
				footer.Inputs = append(footer.Inputs, input)
			}
		}
	}
	return footer
}
