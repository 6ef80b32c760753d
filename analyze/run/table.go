package run

import (
	"fmt"
	"slices"
	"sort"
	"strconv"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/fabric/counter"
)

// Rows of a table: on the screen, and in the report's folded detail.
const screenRows, foldedRows = 5, 200

// tableSection returns no section for an empty table.
func tableSection(heading string, table report.Table) []report.Section {
	if len(table.Rows) == 0 {
		return nil
	}
	return []report.Section{{Heading: heading, Blocks: []report.Block{table}}}
}

// A ranking is a table of the items that matter most, however many there are.
type ranking[T any] struct {
	heading, order string // such as Flows, and slowest
	header         []string
	items          []T
	before         func(a, b T) int // nil when the items are in order
	row            func(T) []string
}

// section keeps the items' own order when all of them fit.
func (r ranking[T]) section(rows int) []report.Section {
	if len(r.items) <= rows {
		return tableSection(r.heading, r.table(r.items))
	}
	top := r.top(max(rows, foldedRows))
	summary := fmt.Sprintf("The %d %s", len(top), r.order)
	if len(top) == len(r.items) {
		summary = "All " + output.Count(len(top))
	}
	return []report.Section{{
		Heading: fmt.Sprintf("%s: the %d %s of %s", r.heading, rows, r.order, output.Count(len(r.items))),
		Blocks:  []report.Block{r.table(top[:rows]), report.Folded{Summary: summary, Blocks: []report.Block{r.table(top)}}},
	}}
}

// top sorts only the first n, as there may be a million.
func (r ranking[T]) top(n int) (top []T) {
	if r.before == nil {
		return r.items[:min(n, len(r.items))]
	}
	for _, item := range r.items {
		if len(top) < n || r.before(item, top[n-1]) < 0 {
			place := sort.Search(len(top), func(i int) bool { return r.before(item, top[i]) < 0 })
			top = slices.Insert(top[:min(len(top), n-1)], place, item)
		}
	}
	return top
}

func (r ranking[T]) table(items []T) report.Table {
	table := report.Table{Header: r.header}
	for _, item := range items {
		table.Rows = append(table.Rows, report.Row(r.row(item)...))
	}
	return table
}

func known[T any](reading counter.Reading[T], spell func(T) string) string {
	if !reading.Known {
		return output.Absent
	}
	return spell(reading.V)
}

func ratio(n float64) string { return strconv.FormatFloat(n, 'f', 2, 64) }
