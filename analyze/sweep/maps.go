package sweep

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/analyze/sweep/store"
)

var orders = map[store.Order]struct {
	word, meaning string
	shade         report.Shade
}{
	store.PFCFirst:    {"PFC", "PFC before ECN", report.Hot},
	store.ECNFirst:    {"ECN", "ECN first, then PFC", report.Cool},
	store.OtherPauses: {"other", "receiver, dead link or deadlock", report.Apart},
	store.ECNOnly:     {"ECN only", "ECN and no pause", report.Calm},
	store.Neither:     {"neither", "no mark or pause", report.Quiet},
}

// A painter says how a map shows points. All the slices of a sweep share one, and so one scale.
type painter struct {
	heading string
	cell    func(*summary) report.HeatCell
	key     []report.KeyEntry
}

var skippedCell = report.HeatCell{Text: "skipped", Shade: report.Blank}

func orderPainter() painter {
	p := painter{heading: "Which acts first at the congested queue", cell: func(point *summary) report.HeatCell {
		if point.order == store.PFCFirst && point.inOrder < len(point.seeds) {
			return report.HeatCell{Text: point.orderText(), Shade: report.Warm}
		}
		return report.HeatCell{Text: point.orderText(), Shade: orders[point.order].shade}
	}}
	for _, order := range gravestFirst {
		p.key = append(p.key, report.KeyEntry{Shade: orders[order].shade, Meaning: orders[order].meaning})
	}
	p.key = slices.Insert(p.key, 1, report.KeyEntry{Shade: report.Warm, Meaning: "PFC before ECN in some seeds"})
	return p
}

// measurePainter cuts the span of the means into equal levels. The key gives what each level holds.
func (r *results) measurePainter(m measure) painter {
	var means []float64
	for _, point := range r.ran {
		if mean := point.estimate(m.place).Mean; mean.Known {
			means = append(means, mean.V)
		}
	}
	slices.Sort(means)
	shade := func(mean float64) report.Shade {
		least, most := means[0], means[len(means)-1]
		if m.spell(least) == m.spell(most) { // a difference too small to print is not worth a colour
			return report.Lowest
		}
		share := (mean - least) / (most - least)
		if least == 0 { // a few pauses or drops must not look like none
			return report.Lowest + report.Shade(math.Ceil((report.Levels-1)*share))
		}
		return report.Lowest + report.Shade(min(report.Levels*share, report.Levels-1))
	}
	p := painter{heading: m.label(), cell: func(point *summary) report.HeatCell {
		if mean := point.estimate(m.place).Mean; mean.Known {
			return report.HeatCell{Text: m.spell(mean.V), Shade: shade(mean.V)}
		}
		return report.HeatCell{Text: output.Absent, Shade: report.Apart}
	}}
	for first, i := 0, 0; i < len(means); i++ {
		if i+1 == len(means) || shade(means[i+1]) != shade(means[i]) {
			ends := slices.Compact([]string{m.spell(means[first]), m.spell(means[i])})
			p.key, first = append(p.key, report.KeyEntry{Shade: shade(means[i]), Meaning: strings.Join(ends, " to ")}), i+1
		}
	}
	p.key = append(p.key, report.KeyEntry{Shade: report.Apart, Meaning: "unknown"})
	return p
}

// mapSections put the first axis that has several values down the side, and the second across. Each
// combination of the others gets maps of its own.
func (r *results) mapSections(measures []measure, html bool) (sections []report.Section) {
	var axes []int
	for i, axis := range r.Axes {
		if len(axis.Values) > 1 {
			axes = append(axes, i)
		}
	}
	if len(axes) == 0 {
		return nil
	}
	painters := []painter{orderPainter()}
	for _, m := range measures {
		painters = append(painters, r.measurePainter(m))
	}
	layers, most := r.stride(axes[min(1, len(axes)-1)]), 4
	if html {
		most = 24
	}
	for _, p := range painters {
		section := report.Section{Heading: p.heading}
		if layers > most {
			section.Heading += fmt.Sprintf(" (the first %d of %s maps; the table has every point)", most, output.Count(layers))
		}
		for layer := range min(layers, most) {
			m := r.heatMap(p, axes, layer)
			if html { // a figure is named for screen readers
				m.Title = cmp.Or(m.Title, p.heading)
			}
			section.Blocks = append(section.Blocks, m)
		}
		sections = append(sections, section)
	}
	return sections
}

func (r *results) heatMap(p painter, axes []int, layer int) report.HeatMap {
	axis := func(i int) report.Axis { return report.Axis{Name: r.Axes[i].Path, Values: r.Axes[i].Values} }
	across := axes[min(1, len(axes)-1)]
	m := report.HeatMap{Rows: report.Axis{Values: []string{""}}, Columns: axis(across)}
	if len(axes) > 1 {
		m.Rows = axis(axes[0])
	}
	var fixed []string
	for _, i := range axes[min(2, len(axes)):] {
		fixed = append(fixed, r.all[layer].set[i].String())
	}
	if len(fixed) > 0 {
		m.Title = "With " + strings.Join(fixed, ", ")
	}
	used := map[report.Shade]bool{}
	for row := range m.Rows.Values {
		cells := make([]report.HeatCell, len(m.Columns.Values))
		for column := range cells {
			cells[column] = skippedCell
			if point := &r.all[row*r.stride(axes[0])+column*r.stride(across)+layer]; point.skipped == "" {
				cells[column] = p.cell(point)
			}
			used[cells[column].Shade] = true
		}
		m.Cells = append(m.Cells, cells)
	}
	m.Key = slices.DeleteFunc(append(slices.Clone(p.key), report.KeyEntry{Shade: report.Blank, Meaning: "skipped"}),
		func(entry report.KeyEntry) bool { return !used[entry.Shade] })
	return m
}
