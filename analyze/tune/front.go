package tune

import (
	"fmt"
	"math"
	"slices"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/analyze/tune/search"
	"github.com/rocelab/rocelab/fabric/counter"
)

func (a *answer) frontBlocks() []report.Block {
	const mostRows = 10
	if len(a.front) == 0 {
		return nil
	}
	shown := a.front
	blocks := []report.Block{a.frontChart()}
	if len(shown) > mostRows {
		shown = nil
		for i := range mostRows {
			shown = append(shown, a.front[i*(len(a.front)-1)/(mostRows-1)])
		}
	}
	if blocks = append(blocks, a.frontTable(shown)); len(shown) < len(a.front) {
		blocks = append(blocks, report.Folded{Summary: fmt.Sprintf("All %d points", len(a.front)), Blocks: []report.Block{a.frontTable(a.front)}})
	}
	return append(blocks, report.Paragraph("These are single runs. One that kept the limits here may not keep them on other seeds."))
}

func (a *answer) frontTable(front []*search.Candidate) report.Table {
	y := a.bench.Goal.Objective()
	table := report.Table{Header: []string{"setting", y.Name, "speed", "limits"}}
	for _, c := range front {
		limits := "kept"
		if c.Score.Excess > 0 {
			limits = c.Score.Broken[0].Text + a.in(c.Score.Broken[0].Workload)
		}
		table.Rows = append(table.Rows, report.Row(c.Label, spell(y, y.Mean(c.Record...)), spellCost(c.Score.Cost), limits))
	}
	return table
}

func (a *answer) frontChart() report.Pareto {
	g := a.bench.Goal
	y, speed := g.Objective(), g.Speeds(a.today.Record...)[0]
	chart := report.Pareto{
		Title: y.Name + " against speed", Across: "loss of speed against today, by " + speed.Name + " (%)", Up: output.JoinKnown(" in ", y.Name, y.Unit),
		Note: "Each dot is a setting whose runs were not stopped early. Hollow ones break a limit.",
	}
	if speed.Limit.Known {
		chart.Limit = counter.Of(100 * float64(speed.Limit.V))
	}
	dots := func(name string, candidates ...*search.Candidate) (dots []report.Dot) {
		for _, c := range candidates {
			if up := y.Mean(c.Record...) / y.Scale; !c.Stopped() && !math.IsNaN(up) {
				dots = append(dots, report.Dot{Name: name, Across: 100 * c.Score.Cost, Up: up, Outside: c.Score.Excess > 0})
			}
		}
		return dots
	}
	chart.Tried, chart.Front = dots("", a.tried...), dots("", a.front...)
	chart.Named = slices.Concat(dots("today", a.today.Candidate), dots("PFC alone", a.pfcAlone.Candidate))
	if a.Best != nil {
		chart.Named = append(chart.Named, dots("tuned", a.Best.Candidate)...)
	}
	return chart
}
