package report

import (
	"html/template"
	"image/color"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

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

// A Subject says what a chart is of, so that a page can choose among them.
type Subject string

// The subjects.
const (
	QueueDepth       Subject = "queue depth"
	IngressOccupancy Subject = "ingress occupancy"
	Events           Subject = "marks, pauses and drops"
	SenderRates      Subject = "sender rates"
)

// A Line is one named series. With one value it is constant; with none it only takes up a colour.
type Line struct {
	Name   string
	Values []float64
}

// Okabe and Ito's palette, whose colours stay apart in the usual kinds of colour blindness.
var palette = []color.RGBA{
	{0x00, 0x72, 0xb2, 0xff}, {0xe6, 0x9f, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff},
	{0xcc, 0x79, 0xa7, 0xff}, {0x56, 0xb4, 0xe9, 0xff}, {0xd5, 0x5e, 0x00, 0xff},
}

var limitDashes = [][]vg.Length{{5, 3}, {1.5, 2}}

// Sizes in points. Every chart has the same margins, so that time lines up down the page.
const (
	chartWidth, chartHeight, stripHeight = 564, 128, 78
	axisRoom, legendRoom                 = 50, 142
	longestName                          = 30
	offScale                             = 4 // times the highest value
)

func (c Chart) svg() (template.HTML, error) {
	p, legend, err := c.plot()
	if err != nil {
		return "", err
	}
	height := vg.Length(chartHeight)
	if c.Subject == Events {
		height = stripHeight
	}
	canvas := vgsvg.New(chartWidth, height)
	whole := draw.Crop(draw.New(canvas), 0, 0, 2, -3)
	area := draw.Crop(whole, 0, -legendRoom, 0, 0)
	p.Draw(draw.Crop(area, max(0, axisRoom-p.DataCanvas(area).Min.X), 0, 0, 0))
	legend.Draw(draw.Crop(whole, chartWidth-legendRoom+8, 0, 0, 0))
	return element(canvas)
}

func element(canvas *vgsvg.Canvas) (template.HTML, error) {
	var document strings.Builder
	_, err := canvas.WriteTo(&document)
	// vgsvg escapes text and sets no ids, so its elements can share a page. Only the XML prologue must go.
	_, rest, _ := strings.Cut(document.String(), "<svg")
	return template.HTML("<svg" + rest), err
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
		name := shorten(output.Clean(line.Name))
		drawn.Color, drawn.Width = palette[i%len(palette)], 1.1
		if limit := i - len(c.Lines); limit >= 0 {
			drawn.Color, drawn.Width, drawn.Dashes = color.Gray{Y: 0x20}, 0.8, limitDashes[limit%len(limitDashes)]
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

func newPlot() (*plot.Plot, *plot.Legend) {
	face := font.Font{Typeface: "Liberation", Variant: "Sans", Size: 8.5}
	p, legend, grid := plot.New(), plot.NewLegend(), plotter.NewGrid()
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Tick.Label.Font = face, face
		axis.Color, axis.Tick.Color = color.Gray{Y: 0x90}, color.Gray{Y: 0x90}
		axis.Padding, axis.Tick.Length, axis.Label.Padding = 2, 3, 2
	}
	p.X.Tick.Marker, p.Y.Tick.Marker = roundTicks(8), roundTicks(5)
	grid.Vertical.Color, grid.Horizontal.Color = color.Gray{Y: 0xe8}, color.Gray{Y: 0xe8}
	p.Add(grid)
	legend.TextStyle.Font, legend.Top, legend.Left = face, true, true
	legend.ThumbnailWidth, legend.Padding = 14, 3
	return p, &legend
}

// roundTicks marks at most so many steps of 1, 2 or 5 times a power of ten, counting from zero.
func roundTicks(most float64) plot.TickerFunc {
	return func(_, top float64) (ticks []plot.Tick) {
		step := math.Pow(10, math.Floor(math.Log10(top/most)))
		for _, factor := range []float64{2, 2.5, 2} {
			if top/step > most {
				step *= factor
			}
		}
		for i := range int(top/step+1e-9) + 1 {
			at := float64(i) * step
			ticks = append(ticks, plot.Tick{Value: at, Label: humanize.Commaf(math.Round(at*1e6) / 1e6)})
		}
		return ticks
	}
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

func shorten(name string) string {
	if runes := []rune(name); len(runes) > longestName {
		return string(runes[:longestName/2]) + "…" + string(runes[len(runes)-longestName/2+1:])
	}
	return name
}
