package run

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim/result"
)

// A column is one field of a result, as JSON names and spells it. An unknown value is empty.
type column struct{ name, text string }

// columns flattens a struct of numbers and text.
func columns[Record any](record Record) (flat []column) {
	whole := reflect.ValueOf(record)
	for _, field := range reflect.VisibleFields(whole.Type()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" {
			continue
		}
		value := whole.FieldByIndex(field.Index)
		text := value.String()
		if value.Kind() != reflect.String {
			number, _ := json.Marshal(value.Interface())
			text = strings.TrimPrefix(string(number), "null")
		}
		flat = append(flat, column{name, text})
	}
	return flat
}

// An estimate is what several seeds say of one total. It is unknown unless every seed has a value.
type estimate struct {
	Mean counter.Reading[float64] `json:"mean"`
	CI95 counter.Reading[float64] `json:"ci95"` // half the width of the 95% confidence interval
	Min  counter.Reading[float64] `json:"min"`
	Max  counter.Reading[float64] `json:"max"`
}

func estimateOf(values []float64) estimate {
	if len(values) == 0 {
		return estimate{}
	}
	// With weights gonum adds in order. Its vectorised sum rounds by the slice's place in memory.
	mean, deviation := stat.MeanStdDev(values, slices.Repeat([]float64{1}, len(values)))
	e := estimate{Mean: counter.Of(mean), Min: counter.Of(slices.Min(values)), Max: counter.Of(slices.Max(values))}
	switch n := float64(len(values)); {
	case n == 1:
	case e.Min == e.Max: // summing would leave rounding noise
		e.Mean, e.CI95 = e.Min, counter.Of(0.0)
	default:
		t := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975)
		e.CI95 = counter.Of(t * stat.StdErr(deviation, n))
	}
	return e
}

// estimates returns each total's by its JSON name, and the number of seeds behind them: those that
// were not interrupted.
func estimates(samples []sample) (map[string]estimate, int) {
	values, seeds := map[string][]float64{}, 0
	for _, sample := range samples {
		if sample.EndReason == result.Interrupted {
			continue
		}
		seeds++
		for _, c := range columns(sample.Totals) {
			if number, err := strconv.ParseFloat(c.text, 64); err == nil {
				values[c.name] = append(values[c.name], number)
			}
		}
	}
	byName := map[string]estimate{}
	for _, c := range columns(result.Totals{}) {
		if len(values[c.name]) < seeds {
			values[c.name] = nil
		}
		byName[c.name] = estimateOf(values[c.name])
	}
	return byName, seeds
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
