package report

import (
	"image/color"
	"math"
	"strings"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A figure is drawn in HTML and by --plots. To add a kind, give a type a drawing method and embed
// pictured in it; most start from newPlot and end with beside, as pareto.go does.
type figure interface{ drawing() (drawing, error) }

// Pages find their figures at run time, so the compiler is asked here to check each kind.
var _ = []figure{Chart{}, Topology{}, Slowdown{}, HeatMap{}, Pareto{}, Agreement{}, CPUMap{}}

// A drawing is a figure that is ready for any canvas chartWidth wide.
type drawing struct {
	name        string // of its file, such as queue-depth
	title, note string
	basis       Basis
	height      vg.Length
	paint       func(draw.Canvas)
}

// A Basis says where a figure's numbers come from.
type Basis string

// The bases.
const (
	Simulated            Basis = "simulated"
	Observed             Basis = "observed"
	ObservedAndSimulated Basis = "observed and simulated"
)

// pictured makes a figure a Block that text leaves out.
type pictured struct{}

func (pictured) kind() string               { return "figure" }
func (pictured) writeText(*output.Terminal) {}
func (pictured) onlyInHTML()                {}

// Okabe and Ito's palette, whose colours stay apart in the usual kinds of colour blindness.
var palette = []color.RGBA{
	{0x00, 0x72, 0xb2, 0xff}, {0xe6, 0x9f, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff},
	{0xcc, 0x79, 0xa7, 0xff}, {0x56, 0xb4, 0xe9, 0xff}, {0xd5, 0x5e, 0x00, 0xff},
}

var (
	ink, softInk, ruleInk, gridInk = color.Gray{Y: 0x20}, color.Gray{Y: 0x58}, color.Gray{Y: 0x90}, color.Gray{Y: 0xe8}

	limitDashes = [][]vg.Length{{5, 3}, {1.5, 2}, {7, 2, 1.5, 2}}
)

// Sizes in points. Every chart has the same margins, so that time lines up down the page.
const (
	chartWidth           = 564
	axisRoom, legendRoom = 50, 142
	legendGap, thumbnail = 8, 14
	textSize             = 8.5
	longestName          = 30 // characters
)

// lettering is the style of all text in figures.
func lettering() text.Style {
	return text.Style{Color: ink, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: textSize}, Handler: plot.DefaultTextHandler}
}

// aligned is lettering whose capitals are centred on a height.
func aligned(across text.XAlignment) text.Style {
	style := lettering()
	style.XAlign, style.YAlign = across, -0.44
	return style
}

// spellTime writes µs as axes do.
func spellTime(t unit.Time) string { return strings.Replace(t.Short(), "us", "µs", 1) }

// newPlot returns empty axes with a grid, and a legend to go beside them.
func newPlot() (*plot.Plot, *plot.Legend) {
	p, legend, grid := plot.New(), plot.NewLegend(), plotter.NewGrid()
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Tick.Label.Font = lettering().Font, lettering().Font
		axis.Color, axis.Tick.Color = ruleInk, ruleInk
		axis.Padding, axis.Tick.Length, axis.Label.Padding = 2, 3, 2
	}
	p.X.Tick.Marker, p.Y.Tick.Marker = roundTicks(8), roundTicks(5)
	grid.Vertical.Color, grid.Horizontal.Color = gridInk, gridInk
	p.Add(grid)
	legend.TextStyle.Font, legend.Top, legend.Left = lettering().Font, true, true
	legend.ThumbnailWidth, legend.Padding = thumbnail, 3
	return p, &legend
}

// beside paints a plot with its legend to the right, where it covers no data.
func beside(p *plot.Plot, legend *plot.Legend) func(draw.Canvas) {
	return func(c draw.Canvas) {
		area := draw.Crop(c, 0, -legendRoom, 0, 0)
		p.Draw(draw.Crop(area, max(0, axisRoom-p.DataCanvas(area).Min.X+area.Min.X), 0, 0, 0))
		legend.Draw(draw.Crop(c, chartWidth-legendRoom+legendGap, 0, 0, 0))
	}
}

// roundStep returns the least of 1, 2 or 5 times a power of ten that covers span in at most so many steps.
func roundStep(span, most float64) float64 {
	step := math.Pow(10, math.Floor(math.Log10(span/most)))
	for _, factor := range []float64{2, 2.5, 2} {
		if span/step > most {
			step *= factor
		}
	}
	return step
}

// roundTicks marks at most so many round steps.
func roundTicks(most float64) plot.TickerFunc {
	return func(least, top float64) (ticks []plot.Tick) {
		step := roundStep(top-least, most)
		first := math.Ceil(least / step)
		for i := range int(top/step-first+1e-9) + 1 {
			at := (first + float64(i)) * step
			ticks = append(ticks, plot.Tick{Value: at, Label: humanize.Commaf(math.Round(at*1e6)/1e6 + 0)})
		}
		return ticks
	}
}

// shorten makes a user's name fit an axis or a line of text.
func shorten(name string) string { return shortenTo(name, longestName) }

// fit shortens a name to a width.
func fit(style text.Style, name string, room vg.Length) string {
	most := 2 * longestName
	for most > 1 && style.Width(shortenTo(name, most)) > room {
		most--
	}
	return shortenTo(name, most)
}

// legendName fits a name to the legend that beside draws.
func legendName(name string) string { return fit(lettering(), name, legendRoom-legendGap-thumbnail-3) }

func shortenTo(name string, most int) string {
	runes := []rune(output.Clean(name))
	if len(runes) <= most {
		return string(runes)
	}
	return string(runes[:(most-1)/2]) + "…" + string(runes[len(runes)-most/2:])
}
