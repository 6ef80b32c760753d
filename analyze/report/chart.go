package report

import (
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A Chart shows simulated values over time. Value i of a line holds from i*Step to (i+1)*Step, and
// the last until End.
type Chart struct {
	Subject     Subject
	Title, Note string
	Unit        string // of the values
	Step, End   unit.Time
	Lines       []Line
	// Limits are thresholds, drawn dashed. One far above the lines is named but not drawn, so that
	// it does not flatten them.
	Limits []Line
}

// A Subject says what a chart is of, so that a page can choose among them. It names its file.
type Subject string

// The subjects.
const (
	QueueDepth       Subject = "queue-depth"
	IngressOccupancy Subject = "ingress-buffer"
	Events           Subject = "events"
	SenderRates      Subject = "sender-rates"
)

// A Line is one named series. With one value it is constant; with none it only takes up a colour.
type Line struct {
	Name   string
	Values []float64
}

const (
	chartHeight, stripHeight = 128, 78 // points
	offScale                 = 4       // times the highest value
)

func (c Chart) drawing() (drawing, error) {
	p, legend, err := c.plot()
	height := vg.Length(chartHeight)
	if c.Subject == Events {
		height = stripHeight
	}
	return drawing{string(c.Subject), c.Title, c.Note, Simulated, height, beside(p, legend)}, err
}

func (c Chart) plot() (*plot.Plot, *plot.Legend, error) {
	p, legend := newPlot()
	timeUnit, timeName := unit.Microsecond, "µs"
	if c.End >= 2*unit.Millisecond {
		timeUnit, timeName = unit.Millisecond, "ms"
	}
	top, peak := c.scale()
	for i, line := range slices.Concat(c.Lines, c.Limits) {
		if len(line.Values) == 0 {
			continue
		}
		drawn, err := plotter.NewLine(c.corners(line.Values, timeUnit))
		if err != nil {
			return nil, nil, err
		}
		name := shorten(line.Name)
		drawn.Color, drawn.Width = palette[i%len(palette)], 1.1
		if limit := i - len(c.Lines); limit >= 0 {
			drawn.Color, drawn.Width, drawn.Dashes = ink, 0.8, limitDashes[limit%len(limitDashes)]
			if least, _ := bounds(line.Values); peak > 0 && least > offScale*peak {
				legend.Add(name + " (off scale)")
				continue
			}
		}
		p.Add(drawn)
		legend.Add(name, drawn)
	}
	p.X.Min, p.X.Max = 0, float64(max(c.End, unit.Nanosecond))/float64(timeUnit)
	p.Y.Min, p.Y.Max = 0, top
	p.X.Label.Text, p.Y.Label.Text = "simulated time ("+timeName+")", output.Clean(c.Unit)
	return p, legend, nil
}

// scale returns the top of the value axis, and the highest value of the lines.
func (c Chart) scale() (top, peak float64) {
	for _, line := range c.Lines {
		_, most := bounds(line.Values)
		peak = max(peak, most)
	}
	top = peak
	for _, limit := range c.Limits {
		switch least, most := bounds(limit.Values); {
		case peak == 0 || most <= offScale*peak:
			top = max(top, most)
		case least <= offScale*peak:
			top = offScale * peak
		}
	}
	if top == 0 {
		return 1, 0
	}
	return 1.05 * top, peak
}

func bounds(values []float64) (least, most float64) {
	if len(values) == 0 {
		return 0, 0
	}
	return slices.Min(values), slices.Max(values)
}

// corners returns a staircase with one tread for each run of equal values.
func (c Chart) corners(values []float64, timeUnit unit.Time) (points plotter.XYs) {
	for i, v := range values {
		until := min(unit.Time(i+1)*c.Step, c.End)
		if i == len(values)-1 {
			until = c.End
		}
		if i == 0 || v != values[i-1] {
			start := plotter.XY{X: float64(min(unit.Time(i)*c.Step, c.End)) / float64(timeUnit), Y: v}
			points = append(points, start, start)
		}
		points[len(points)-1].X = float64(until) / float64(timeUnit)
	}
	return points
}
