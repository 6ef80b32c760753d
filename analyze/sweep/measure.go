package sweep

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/rocelab/rocelab/analyze/batch"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A measure is a total as people read it.
type measure struct {
	name, stem string // with and without the unit
	spell      func(float64) string
	place      int // in totalNames
}

func measureOf(name string) measure {
	switch stem, suffix, _ := strings.CutLast(name, "_"); suffix {
	case "us":
		return measure{name: name, stem: stem, spell: func(n float64) string { return unit.Time(math.Round(n * float64(unit.Microsecond))).Short() }}
	case "gbps":
		return measure{name: name, stem: stem, spell: func(n float64) string { return unit.Rate(math.Round(n * float64(unit.Gbps))).Short() }}
	case "bytes":
		return measure{name: name, stem: stem, spell: func(n float64) string { return unit.Bytes(math.Round(n)).Short() }}
	default:
		return measure{name: name, stem: name, spell: func(n float64) string {
			if n >= 100 {
				return humanize.Commaf(math.Round(n))
			}
			return humanize.Commaf(unit.Significant(n, 3))
		}}
	}
}

func (m measure) isCalled(typed string) bool {
	typed = strings.TrimPrefix(strings.ToLower(strings.TrimSpace(typed)), "totals.")
	return typed == m.name || typed == m.stem
}

func (m measure) label() string {
	return cmp.Or(map[string]string{
		"pause_frames": "Pauses", "ecn_marked": "Marks", "drops": "Drops", "goodput": "Goodput",
		"fct_mean": "Mean FCT", "fct_p99": "p99 FCT", "queue_max": "Queue max",
	}[m.stem], m.stem)
}

// withInterval leaves out an interval of nothing.
func (m measure) withInterval(e batch.Estimate) string {
	switch {
	case !e.Mean.Known:
		return output.Absent
	case e.CI95.V == 0:
		return m.spell(e.Mean.V)
	default:
		return m.spell(e.Mean.V) + " ± " + m.spell(unit.Significant(e.CI95.V, 2))
	}
}

// measures returns the totals for the table and for the maps. Unless the user chose, pauses stand
// beside what they cost or save.
func (r *results) measures() (tabled, mapped []measure) {
	named := func(names ...string) (measures []measure) {
		for _, name := range names {
			m := measureOf(name)
			m.place = slices.Index(r.totals, name)
			measures = append(measures, m)
		}
		return measures
	}
	if len(r.Show) > 0 {
		return named(r.Show...), named(r.Show...)
	}
	cost := named("fct_p99_us")[0]
	if !slices.ContainsFunc(r.ran, func(point *summary) bool { return point.estimate(cost.place).Mean.Known }) {
		cost = named("goodput_gbps")[0]
	}
	return named("pause_frames", "ecn_marked", "drops", cost.name), named("pause_frames", cost.name)
}
