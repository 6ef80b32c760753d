package report

import (
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/rocelab/rocelab/analyze/output"
)

// An Agreement chart plots simulated values against observed ones, which agree on its diagonal. It
// appears only in HTML.
type Agreement struct {
	pictured
	Title, Note, Unit string
	Pairs             []Pair
}

// A Pair is one observed value, and the mean and the spread of the simulated ones. None is negative.
type Pair struct {
	Series                           string
	Observed, Simulated, Least, Most float64
	Differs                          bool
}

// compress is a logarithm that has room for zero, which is where the sides differ most plainly.
func compress(v float64) float64 { return math.Log10(1 + v) }

func decadeTicks(_, top float64) []plot.Tick {
	ticks := []plot.Tick{{Label: "0"}}
	factors := []float64{1}
	if top < compress(100) { // too few decades to read by
		factors = []float64{1, 2, 5}
	}
	for decade := 1.0; compress(decade) <= top; decade *= 10 {
		for _, factor := range factors {
			if v := factor * decade; compress(v) <= top {
				ticks = append(ticks, plot.Tick{Value: compress(v), Label: strings.ReplaceAll(humanize.SI(v, ""), " ", "")})
			}
		}
	}
	return ticks
}

func (c Agreement) drawing() (drawing, error) {
	const height = 250
	p, legend := newPlot()
	p.X.Label.Text, p.Y.Label.Text = "observed ("+output.Clean(c.Unit)+")", "simulated ("+output.Clean(c.Unit)+")"
	p.X.Tick.Marker, p.Y.Tick.Marker = plot.TickerFunc(decadeTicks), plot.TickerFunc(decadeTicks)
	var (
		names     []string
		differing plotter.XYs
		spread    struct {
			plotter.XYs
			plotter.YErrors
		}
	)
	series, top := map[string]plotter.XYs{}, 1.0
	for _, pair := range c.Pairs {
		at := plotter.XY{X: compress(pair.Observed), Y: compress(pair.Simulated)}
		if !slices.Contains(names, pair.Series) {
			names = append(names, pair.Series)
		}
		if pair.Differs {
			differing = append(differing, at)
		}
		series[pair.Series], top = append(series[pair.Series], at), max(top, 1.05*at.X, 1.05*compress(pair.Most))
		spread.XYs = append(spread.XYs, at)
		spread.YErrors = append(spread.YErrors, struct{ Low, High float64 }{at.Y - compress(pair.Least), compress(pair.Most) - at.Y})
	}
	bars, err := plotter.NewYErrorBars(spread)
	if err != nil {
		return drawing{}, err
	}
	diagonal := plotter.NewFunction(func(x float64) float64 { return x })
	diagonal.Color, diagonal.Width, diagonal.Dashes, diagonal.Samples = ink, 0.8, limitDashes[0], 2
	bars.Color, bars.Width, bars.CapWidth = ruleInk, 0.6, 3
	p.Add(diagonal, bars)
	legend.Add("equal", diagonal)
	scatter := func(name string, points plotter.XYs, style draw.GlyphStyle) {
		if len(points) > 0 {
			drawn := &plotter.Scatter{XYs: points, GlyphStyle: style}
			p.Add(drawn)
			legend.Add(legendName(name), drawn)
		}
	}
	shapes := []draw.GlyphDrawer{draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.CrossGlyph{}}
	for i, name := range names {
		scatter(name, series[name], draw.GlyphStyle{Color: palette[i%len(palette)], Radius: 2.4, Shape: shapes[i%len(shapes)]})
	}
	scatter("differs", differing, draw.GlyphStyle{Color: palette[5], Radius: 5, Shape: draw.RingGlyph{}})
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = 0, top, 0, top
	return drawing{"agreement", c.Title, c.Note, ObservedAndSimulated, height, beside(p, legend)}, nil
}
