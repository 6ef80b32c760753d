package run

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim/result"
)

func route(f *result.Flow) string { return f.From + " -> " + f.To }

func unfinishedSection(run *result.Run) []report.Section {
	const mostReasons, mostNamed = 10, 3
	type group struct {
		reason string
		flows  int
		routes []string
	}
	var groups []*group
	byReason := map[string]*group{}
	for i := range run.Flows {
		f := &run.Flows[i]
		if f.Unfinished == "" {
			continue
		}
		g := byReason[f.Unfinished]
		if g == nil {
			g = &group{reason: f.Unfinished}
			byReason[g.reason], groups = g, append(groups, g)
		}
		if g.flows++; len(g.routes) < mostNamed && !slices.Contains(g.routes, route(f)) {
			g.routes = append(g.routes, route(f))
		}
	}
	return ranking[*group]{
		heading: "Why flows did not finish", order: "commonest reasons", items: groups,
		before: func(a, b *group) int { return cmp.Compare(b.flows, a.flows) },
		row: func(g *group) []string {
			routes := strings.Join(g.routes, ", ")
			if g.flows > len(g.routes) {
				routes += ", ..."
			}
			return []string{output.Plural(g.flows, "flow"), fmt.Sprintf("%s (%s)", g.reason, routes)}
		},
	}.section(mostReasons)
}

func completionSection(run *result.Run) []report.Section {
	table := report.Table{Header: []string{"Size", "Flows", "Mean", "p50", "p99", "Max", "Slowdown p50", "p99"}}
	add := func(label string, flows int64, c result.Completion) {
		table.Rows = append(table.Rows, report.Row(label, output.Count(flows),
			known(c.FCTMean, unit.Time.Short), known(c.FCTP50, unit.Time.Short), known(c.FCTP99, unit.Time.Short),
			known(c.FCTMax, unit.Time.Short), known(c.SlowdownP50, ratio), known(c.SlowdownP99, ratio)))
	}
	var flows int64
	anyKnown := run.Totals.FCTMean.Known
	for _, class := range run.Sizes {
		flows, anyKnown = flows+class.Flows, anyKnown || class.FCTMean.Known
		if len(run.Sizes) > 1 {
			add("up to "+class.UpTo.Short(), class.Flows, class.Completion)
		}
	}
	// A few flows are all listed anyway.
	if !anyKnown || len(run.Flows) <= screenRows {
		return nil
	}
	add("all", flows, run.Totals.Completion)
	return tableSection("Completion times", table)
}

// orLongest ranks what never completed as the slowest.
func orLongest(t counter.Reading[unit.Time]) unit.Time {
	if !t.Known {
		return math.MaxInt64
	}
	return t.V
}

func jobSection(run *result.Run) []report.Section {
	return ranking[result.Job]{
		heading: "Jobs", order: "slowest", header: []string{"Job", "Completion time"}, items: run.Jobs,
		before: func(a, b result.Job) int { return cmp.Compare(orLongest(b.JCT), orLongest(a.JCT)) },
		row: func(j result.Job) []string {
			if !j.JCT.Known {
				return []string{j.Name, "unfinished"}
			}
			return []string{j.Name, j.JCT.V.Short()}
		},
	}.section(screenRows)
}

func flowSection(run *result.Run, rows int) []report.Section {
	places := make([]int, len(run.Flows))
	for i := range places {
		places[i] = i
	}
	return ranking[int]{
		heading: "Flows", order: "worst", items: places,
		header: []string{"#", "Flow", "Size", "Delivered", "Start", "Completion", "Slowdown", "Goodput"},
		before: func(a, b int) int { return worseFlow(&run.Flows[a], &run.Flows[b]) },
		row: func(i int) []string {
			f, size := &run.Flows[i], "endless"
			if f.Bytes.Known {
				size = f.Bytes.V.Short()
			}
			return []string{
				fmt.Sprint(i), route(f), size, f.Delivered.Short(), f.Start.Short(),
				known(f.FCT, unit.Time.Short), known(f.Slowdown, ratio), known(f.Goodput, unit.Rate.Short),
			}
		},
	}.section(rows)
}

// worseFlow puts unfinished flows first, then the most slowed, then endless flows by their goodput.
func worseFlow(a, b *result.Flow) int {
	return cmp.Or(
		cmp.Compare(min(len(b.Unfinished), 1), min(len(a.Unfinished), 1)),
		cmp.Compare(b.Slowdown.V, a.Slowdown.V), cmp.Compare(a.Goodput.V, b.Goodput.V))
}
