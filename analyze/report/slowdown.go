package report

import (
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/sim/result"
)

// Slowdown shows the median and the 99th percentile of slowdown in each class of flow size.
type Slowdown struct {
	pictured
	Sizes []result.SizeClass
}

func (s Slowdown) drawing() (drawing, error) {
	const height, widestBar = 150, 26
	p, legend := newPlot()
	width := min(widestBar, (chartWidth-legendRoom-axisRoom)/vg.Length(3*len(s.Sizes)))
	var ticks plot.ConstantTicks
	var medians, tails plotter.Values
	for i, class := range s.Sizes {
		flows := output.Plural(class.Flows, "flow")
		if !class.SlowdownP99.Known {
			flows = "unfinished"
		}
		ticks = append(ticks, plot.Tick{Value: float64(i), Label: "≤ " + class.UpTo.Short() + "\n" + flows})
		medians, tails = append(medians, class.SlowdownP50.V), append(tails, class.SlowdownP99.V)
	}
	for i, values := range []plotter.Values{medians, tails} {
		bars, err := plotter.NewBarChart(values, width)
		if err != nil {
			return drawing{}, err
		}
		bars.Color, bars.LineStyle.Width, bars.Offset = palette[i], 0, width*(vg.Length(i)-0.5)
		p.Add(bars, valuesAbove(bars))
		legend.Add([]string{"median", "99th percentile"}[i], bars)
	}
	p.X.Min, p.X.Max, p.X.Tick.Marker = -0.5, float64(len(s.Sizes))-0.5, ticks
	p.Y.Max = max(1.1*p.Y.Max, 1)
	p.X.Label.Text, p.Y.Label.Text = "flow size", "slowdown (times)"
	const note = "A flow's completion time over its time on an idle fabric."
	return drawing{"slowdown", "Slowdown by flow size", note, Simulated, height, beside(p, legend)}, nil
}

// valuesAbove labels the bars that have a height.
func valuesAbove(bars *plotter.BarChart) *plotter.Labels {
	labels, style := &plotter.Labels{Offset: vg.Point{X: bars.Offset, Y: 1}}, lettering()
	style.XAlign = text.XCenter
	for i, v := range bars.Values {
		if decimals := 1; v > 0 {
			if v >= 100 {
				decimals = 0
			}
			labels.XYs, labels.TextStyle = append(labels.XYs, plotter.XY{X: float64(i), Y: v}), append(labels.TextStyle, style)
			labels.Labels = append(labels.Labels, strconv.FormatFloat(v, 'f', decimals, 64))
		}
	}
	return labels
}
