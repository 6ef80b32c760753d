package batch

import (
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/sim/result"
)

// An Estimate is what several seeds say of one total. It is unknown unless every seed has a value.
type Estimate struct {
	Mean counter.Reading[float64] `json:"mean"`
	CI95 counter.Reading[float64] `json:"ci95"` // half the width of the 95% confidence interval
	Min  counter.Reading[float64] `json:"min"`
	Max  counter.Reading[float64] `json:"max"`
}

// EstimateOf takes one value from each seed. A single value has no interval.
func EstimateOf(values []float64) Estimate {
	if len(values) == 0 {
		return Estimate{}
	}
	// With weights gonum adds in order. Its vectorised sum rounds by the slice's place in memory.
	mean, deviation := stat.MeanStdDev(values, slices.Repeat([]float64{1}, len(values)))
	e := Estimate{Mean: counter.Of(mean), Min: counter.Of(slices.Min(values)), Max: counter.Of(slices.Max(values))}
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

// Estimates returns each total's estimate by its JSON name, in the unit that ends the name.
func Estimates(seeds []result.Totals) map[string]Estimate {
	values := map[string][]float64{}
	for _, totals := range seeds {
		for _, c := range output.Columns(totals) {
			if number, err := strconv.ParseFloat(c.Text, 64); err == nil {
				values[c.Name] = append(values[c.Name], number)
			}
		}
	}
	byName := map[string]Estimate{}
	for _, c := range output.Columns(result.Totals{}) {
		if len(values[c.Name]) < len(seeds) {
			values[c.Name] = nil
		}
		byName[c.Name] = EstimateOf(values[c.Name])
	}
	return byName
}
