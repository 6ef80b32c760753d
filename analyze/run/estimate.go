package run

import (
	"fmt"
	"math"

	"github.com/dustin/go-humanize"

	"github.com/rocelab/rocelab/analyze/batch"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim/result"
)

// estimates returns each total's by its JSON name, and the number of seeds behind them: those that
// were not interrupted.
func estimates(samples []sample) (map[string]batch.Estimate, int) {
	var whole []result.Totals
	for _, sample := range samples {
		if sample.EndReason != result.Interrupted {
			whole = append(whole, sample.Totals)
		}
	}
	return batch.Estimates(whole), len(whole)
}

func (s *study) estimateSection() []report.Section {
	byName, seeds := estimates(s.samples)
	if len(s.samples) == 1 || seeds == 0 {
		return nil
	}
	count := func(n float64) string { return humanize.Commaf(math.Round(10*n) / 10) }
	span := func(n float64) string { return unit.Time(n * float64(unit.Microsecond)).Short() }
	table := report.Table{Header: []string{"", "Mean", "95% interval", "Least", "Most"}}
	for _, total := range []struct {
		label, name string
		spell       func(float64) string
	}{
		{"Goodput", "goodput_gbps", func(n float64) string { return unit.Rate(n * float64(unit.Gbps)).Short() }},
		{"Fairness", "fairness", ratio},
		{"Mean completion time", "fct_mean_us", span}, {"p99 completion time", "fct_p99_us", span},
		{"p99 slowdown", "slowdown_p99", ratio},
		{"ECN marks", "ecn_marked", count}, {"Pause frames", "pause_frames", count}, {"Drops", "drops", count},
		{"Deepest queue", "queue_max_bytes", func(n float64) string { return unit.Bytes(n).Short() }},
	} {
		e := byName[total.name]
		interval := known(e.CI95, func(n float64) string { return "± " + total.spell(n) })
		table.Rows = append(table.Rows,
			report.Row(total.label, known(e.Mean, total.spell), interval, known(e.Min, total.spell), known(e.Max, total.spell)))
	}
	return tableSection(fmt.Sprintf("Over %d seeds (the sections below are of seed %d)", seeds, s.scenario.Seed), table)
}
