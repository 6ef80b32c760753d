package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/rocelab/rocelab/analyze/manual"
	"github.com/rocelab/rocelab/analyze/tune/goal"
	"github.com/rocelab/rocelab/analyze/tune/knob"
)

// An entrant is a setting and its runs on the judging seeds.
type entrant struct {
	name string
	knob.Setting
	record goal.Record
}

// standings are all the entrants of one case.
type standings struct {
	name        string
	goal        *goal.Goal
	today, grid *entrant
	others      []*entrant
	tuned       []*entrant // one for each search
}

// against says how e does beside the grid: on pauses and then on speed, where a difference counts if it
// is above both 3% and the grid's standard deviation between seeds.
func (s *standings) against(e *entrant) string {
	const near = 0.03
	if s.breaks(e) {
		return "breaks a limit"
	} else if s.breaks(s.grid) {
		return "keeps the limits"
	}
	for _, y := range []goal.Yardstick{goal.Pauses(), s.goal.Speeds(s.today.record...)[0]} {
		mean, deviation := stat.MeanStdDev(y.Values(s.grid.record...), nil)
		worse, room := y.Mean(e.record...)-mean, max(near*mean, deviation)
		if y.HigherBetter {
			worse = -worse
		}
		if worse > room {
			return "worse"
		} else if worse < -room {
			return "better"
		}
	}
	return "level"
}

func (s *standings) breaks(e *entrant) bool { return s.goal.Score(e.record, s.today.record).Excess > 0 }

func markdown(all []*standings) string {
	var summary, rows [][]string
	for _, s := range all {
		var pauses, verdicts []string
		for _, e := range s.tuned {
			pauses, verdicts = append(pauses, s.pauses(e)), append(verdicts, s.against(e))
		}
		grid := s.pauses(s.grid)
		if s.breaks(s.grid) {
			grid += " (breaks a limit)"
		}
		summary = append(summary, []string{s.name, s.pauses(s.today), grid, strings.Join(pauses, "; "), strings.Join(verdicts, "; ")})
		for _, e := range slices.Concat([]*entrant{s.today}, s.others, []*entrant{s.grid, s.tuned[0]}) {
			rows = append(rows, s.row(e))
		}
	}
	return manual.Table([]string{"Case", "Pauses today", "Grid", "Each search", "Against the grid"}, summary) + "\n" +
		manual.Table([]string{"Case", "Thresholds", "Values", "Pauses", "Mean time, or goodput", "p99, or queueing", "Limits"}, rows)
}

func (s *standings) pauses(e *entrant) string {
	y := goal.Pauses()
	return y.Spell(y.Mean(e.record...))
}

func (s *standings) row(e *entrant) []string {
	row := []string{s.name, e.name, cmp.Or(e.Label, "unchanged"), s.pauses(e)}
	for _, y := range s.goal.Speeds(s.today.record...) {
		text := y.Spell(y.Mean(e.record...))
		if e != s.today {
			text += fmt.Sprintf(" (%+.1f%%)", 100*(y.Mean(e.record...)/y.Mean(s.today.record...)-1))
		}
		row = append(row, text)
	}
	if s.breaks(e) {
		return append(row, "broken")
	}
	return append(row, "kept")
}
