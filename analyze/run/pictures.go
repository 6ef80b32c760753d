package run

import (
	"context"
	"slices"

	"github.com/rocelab/rocelab/analyze/report"
)

// pictures returns the charts of the first seed's run: those that say where and how trouble began,
// which go near the top of a report, and the rest.
func (s *study) pictures(ctx context.Context) (first, rest []report.Section, err error) {
	run, experiment, seed := s.first, &s.scenario.Experiment, ""
	if len(s.samples) > 1 {
		seed = " (first seed)"
	}
	section := func(heading string, blocks ...report.Block) []report.Section {
		if len(blocks) == 0 {
			return nil
		}
		return []report.Section{{Heading: heading + seed, Blocks: blocks}}
	}
	onset, err := report.OnsetChart(ctx, experiment, run)
	if first = section("Where", report.RunTopology(experiment, run)...); onset != nil {
		first = slices.Concat(first, section("What came first", onset))
	}
	if len(run.Sizes) > 1 {
		rest = section("By flow size", report.Slowdown{Sizes: run.Sizes})
	}
	if charts := report.RunCharts(run); len(charts) > 0 {
		rest = slices.Concat(rest, section("Over time", report.Charts(charts)))
	}
	return first, rest, err
}
