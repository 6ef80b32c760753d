package report

import (
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A Chart shows simulated values over time. Value i of a line holds for one Step from Start+i*Step,
// and the last until End.
type Chart struct {
	Subject          Subject
	Title, Note      string
	Unit             string // of the values
	Start, Step, End unit.Time
	Lines            []Line
	// Limits are drawn dashed. One far above the lines is named but not drawn, so that
	// it does not flatten them.
	Limits  []Limit
	Moments []Moment
}

// A Subject says what a chart is of, so that a page can choose among them. It names its file.
type Subject string

// The subjects.
const (
	Onset            Subject = "onset"
	QueueDepth       Subject = "queue-depth"
	IngressOccupancy Subject = "ingress-buffer"
	Marks            Subject = "marks"
	Pauses           Subject = "pauses"
	Drops            Subject = "drops"
	SenderRates      Subject = "sender-rates"
)

// A Line is one named series. With one value it is constant; with none it only takes up a colour.
type Line struct {
	Name   string
	Values []float64
}

// A Limit is a threshold, drawn in the colour of the line that it applies to.
type Limit struct {
	Line
	On int // indexes Chart.Lines
}

const (
	chartHeight, stripHeight = 128, 78 // points
	offScale                 = 4       // times the highest value
)

func (c Chart) countsEvents() bool {
	return c.Subject == Marks || c.Subject == Pauses || c.Subject == Drops
}

func (c Chart) drawing() (drawing, error) {
	p, legend, err := c.plot()
	height := vg.Length(chartHeight)
	if c.countsEvents() {
		height = stripHeight
	}
	flags := vg.Length(momentRow * len(c.Moments))
	return drawing{string(c.Subject), c.Title, c.Note, Simulated, height + 2*flags, func(whole draw.Canvas) {
		beside(p, legend)(draw.Crop(whole, 0, 0, 0, -flags))
	}}, err
}

func (c Chart) plot() (*plot.Plot, *plot.Legend, error) {
	p, legend := newPlot()
	timeUnit, timeName := unit.Microsecond, "µs"
	if c.End >= 2*unit.Millisecond {
		timeUnit, timeName = unit.Millisecond, "ms"
	}
	top, peak := c.scale()
	lines := slices.Clone(c.Lines)
	for _, limit := range c.Limits {
		lines = append(lines, limit.Line)
	}
	for i, line := range lines {
		if len(line.Values) == 0 {
			continue
		}
		drawn, err := plotter.NewLine(c.corners(line.Values, timeUnit))
		if err != nil {
			return nil, nil, err
		}
		name := legendName(line.Name)
		drawn.Color, drawn.Width = palette[i%len(palette)], 1.3
		if limit := i - len(c.Lines); limit >= 0 {
			drawn.Color, drawn.Width, drawn.Dashes = palette[c.Limits[limit].On%len(palette)], 0.8, limitDashes[limit%len(limitDashes)]
			if least, _ := bounds(line.Values); peak > 0 && least > offScale*peak {
				legend.Add(legendName(line.Name + " (off scale)"))
				continue
			}
		}
		p.Add(drawn)
		legend.Add(name, drawn)
	}
	p.Add(timeline{c, timeUnit})
	p.X.Min, p.X.Max = float64(c.Start)/float64(timeUnit), float64(max(c.End, c.Start+unit.Nanosecond))/float64(timeUnit)
	p.Y.Min, p.Y.Max = 0, top
	if c.countsEvents() {
		p.Y.Tick.Marker = roundTicks(min(top, 3)) // whole numbers
	}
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
		until := min(c.Start+unit.Time(i+1)*c.Step, c.End)
		if i == len(values)-1 {
			until = c.End
		}
		if i == 0 || v != values[i-1] {
			start := plotter.XY{X: float64(min(c.Start+unit.Time(i)*c.Step, c.End)) / float64(timeUnit), Y: v}
			points = append(points, start, start)
		}
		points[len(points)-1].X = float64(until) / float64(timeUnit)
	}
	return points
}
