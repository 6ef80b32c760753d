package report

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/counter"
)

// A Pareto chart shows a trade-off between two things. It appears only in HTML.
type Pareto struct {
	pictured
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

func (c Pareto) drawing() (drawing, error) {
	const height = 250
	p, legend := newPlot()
	p.X.Label.Text, p.Y.Label.Text = output.Clean(c.Across), output.Clean(c.Up)
	p.Y.Tick.Marker = roundTicks(8)
	front, err := plotter.NewLine(pointsOf(c.Front))
	if err != nil {
		return drawing{}, err
	}
	front.Color, front.Width = palette[0], 1.1
	p.Add(front)
	legend.Add("Pareto front", front)
	scatter := func(name string, dots []Dot, shape draw.GlyphDrawer, ink color.Color, radius vg.Length) {
		if s, err := plotter.NewScatter(pointsOf(dots)); err == nil && len(dots) > 0 {
			s.GlyphStyle = draw.GlyphStyle{Color: ink, Radius: radius, Shape: shape}
			p.Add(s)
			legend.Add(legendName(name), s)
		}
	}
	where := func(outside bool) []Dot {
		return slices.DeleteFunc(slices.Clone(c.Tried), func(d Dot) bool { return d.Outside != outside })
	}
	scatter("within the limits", where(false), draw.CircleGlyph{}, palette[4], 1.7)
	scatter("outside them", where(true), draw.RingGlyph{}, ruleInk, 1.7)
	shapes := []draw.GlyphDrawer{draw.BoxGlyph{}, draw.CrossGlyph{}, draw.PyramidGlyph{}}
	inks := []color.Color{palette[1], color.Black, palette[5]}
	for i, dot := range c.Named {
		scatter(dot.Name, []Dot{dot}, shapes[i%len(shapes)], inks[i%len(inks)], 4.5)
	}
	p.Y.Min = min(p.Y.Min, 0)
	if limit, err := plotter.NewLine(plotter.XYs{{X: c.Limit.V, Y: p.Y.Min}, {X: c.Limit.V, Y: p.Y.Max}}); err == nil && c.Limit.Known {
		limit.Color, limit.Width, limit.Dashes = ink, 0.8, limitDashes[0]
		p.Add(limit)
		legend.Add("limit", limit)
	}
	return drawing{"pareto-front", c.Title, c.Note, Simulated, height, beside(p, legend)}, nil
}

func pointsOf(dots []Dot) (points plotter.XYs) {
	for _, d := range dots {
		points = append(points, plotter.XY{X: d.Across, Y: d.Up})
	}
	return points
}
