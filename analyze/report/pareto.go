package report

import (
	"html/template"
	"image/color"
	"math"
	"slices"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/counter"
)

// A Pareto chart shows a trade-off between two things. It appears only in HTML.
type Pareto struct {
	Title, Note  string
	Across, Up   string // the names of the axes
	Tried, Front []Dot  // Front is in order
	Named        []Dot
	Limit        counter.Reading[float64] // on the axis across
}

// A Dot is one setting.
type Dot struct {
	Name       string
	Across, Up float64
	Outside    bool // of some limit, so it is drawn hollow
}

func (Pareto) kind() string               { return "pareto" }
func (Pareto) writeText(*output.Terminal) {}

func (c Pareto) svg() (template.HTML, error) {
	const height = 250
	p, legend := newPlot()
	p.X.Label.Text, p.Y.Label.Text = output.Clean(c.Across), output.Clean(c.Up)
	p.X.Tick.Marker, p.Y.Tick.Marker = plot.TickerFunc(signedTicks), plot.TickerFunc(signedTicks)
	front, err := plotter.NewLine(pointsOf(c.Front))
	if err != nil {
		return "", err
	}
	front.Color, front.Width = palette[0], 1.1
	p.Add(front)
	legend.Add("Pareto front", front)
	scatter := func(name string, dots []Dot, shape draw.GlyphDrawer, ink color.Color, radius vg.Length) {
		if s, err := plotter.NewScatter(pointsOf(dots)); err == nil && len(dots) > 0 {
			s.GlyphStyle = draw.GlyphStyle{Color: ink, Radius: radius, Shape: shape}
			p.Add(s)
			legend.Add(shorten(output.Clean(name)), s)
		}
	}
	where := func(outside bool) []Dot {
		return slices.DeleteFunc(slices.Clone(c.Tried), func(d Dot) bool { return d.Outside != outside })
	}
	scatter("within the limits", where(false), draw.CircleGlyph{}, palette[4], 1.7)
	scatter("outside them", where(true), draw.RingGlyph{}, color.Gray{Y: 0x90}, 1.7)
	shapes := []draw.GlyphDrawer{draw.BoxGlyph{}, draw.CrossGlyph{}, draw.PyramidGlyph{}}
	inks := []color.Color{palette[1], color.Black, palette[5]}
	for i, dot := range c.Named {
		scatter(dot.Name, []Dot{dot}, shapes[i%len(shapes)], inks[i%len(inks)], 4.5)
	}
	p.Y.Min = min(p.Y.Min, 0)
	if limit, err := plotter.NewLine(plotter.XYs{{X: c.Limit.V, Y: p.Y.Min}, {X: c.Limit.V, Y: p.Y.Max}}); err == nil && c.Limit.Known {
		limit.Color, limit.Width, limit.Dashes = color.Gray{Y: 0x20}, 0.8, limitDashes[0]
		p.Add(limit)
		legend.Add("limit", limit)
	}
	canvas := vgsvg.New(chartWidth, height)
	whole := draw.Crop(draw.New(canvas), 0, 0, 2, -3)
	p.Draw(draw.Crop(whole, 0, -legendRoom, 0, 0))
	legend.Draw(draw.Crop(whole, chartWidth-legendRoom+8, 0, 0, 0))
	return element(canvas)
}

func pointsOf(dots []Dot) (points plotter.XYs) {
	for _, d := range dots {
		points = append(points, plotter.XY{X: d.Across, Y: d.Up})
	}
	return points
}

// signedTicks has the steps of roundTicks on an axis that need not start at zero.
func signedTicks(least, most float64) (ticks []plot.Tick) {
	step := roundTicks(8)(0, most-least)[1].Value
	for i := math.Ceil(least / step); i*step <= most; i++ {
		ticks = append(ticks, plot.Tick{Value: i * step, Label: humanize.Commaf(math.Round(i*step*1e6)/1e6 + 0)})
	}
	return ticks
}
