package report

import (
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/rocelab/rocelab/analyze/output"
)

// Sizes in points.
const (
	rowHeight, tallestGrid, belowGrid = 18, 360, 34
	keyRoom, keyLine                  = 160, 13
)

func (m HeatMap) drawing() (drawing, error) {
	grid := vg.Length(min(len(m.Cells)*rowHeight, tallestGrid))
	height := max(grid+belowGrid, vg.Length(len(m.Key)*keyLine+keyLine))
	return drawing{"heat-map", m.Title, m.Note, Simulated, height, func(whole draw.Canvas) {
		m.paint(whole, draw.Crop(whole, 0, -keyRoom, height-grid-belowGrid, 0), grid)
	}}, nil
}

func (m HeatMap) paint(whole, area draw.Canvas, grid vg.Length) {
	p, legend := newPlot()
	heat := plotter.NewHeatMap(shadeGrid(m.Cells), shadePalette{})
	heat.Min, heat.Max = 0, float64(len(shades)-1)
	p.Add(heat)
	style := p.X.Tick.Label
	p.X.Label.Text, p.Y.Label.Text = output.Clean(m.Columns.Name), output.Clean(m.Rows.Name)
	if style.Width(p.Y.Label.Text) > grid+belowGrid/2 { // it would not fit on its side
		p.Y.Label.Text = ""
		p.X.Label.Text += " (across); " + output.Clean(m.Rows.Name) + " (down)"
	}
	p.Y.Tick.Marker = valueTicks(m.Rows.Values, grid/keyLine, func(row int) int { return len(m.Cells) - 1 - row })
	width := area.Max.X - p.DataCanvas(area).Min.X
	p.X.Tick.Marker = valueTicks(m.Columns.Values, width/(longest(style, m.Columns.Values)+6), func(column int) int { return column })
	if grid/vg.Length(len(m.Cells)) >= keyLine {
		p.Add(cellTexts{m.Cells, style})
	}
	p.Draw(area)
	for _, entry := range m.Key {
		legend.Add(output.Clean(entry.Meaning), entry.Shade)
	}
	legend.Draw(draw.Crop(whole, chartWidth-keyRoom+8, 0, 0, 0))
}

func longest(style text.Style, texts []string) (width vg.Length) {
	for _, s := range texts {
		width = max(width, style.Width(shorten(s)))
	}
	return width
}

// valueTicks names every value, or every so many when there is room for fewer.
func valueTicks(values []string, room vg.Length, place func(int) int) (ticks plot.ConstantTicks) {
	for i := 0; i < len(values); i += int(math.Ceil(float64(len(values)) / max(1, float64(room)))) {
		ticks = append(ticks, plot.Tick{Value: float64(place(i)), Label: shorten(values[i])})
	}
	return ticks
}

// A shadeGrid counts its rows upwards, as a plot does.
type shadeGrid [][]HeatCell

func (g shadeGrid) Dims() (columns, rows int) { return len(g[0]), len(g) }
func (g shadeGrid) Z(column, row int) float64 { return float64(g[len(g)-1-row][column].Shade) }
func (shadeGrid) X(column int) float64        { return float64(column) }
func (shadeGrid) Y(row int) float64           { return float64(row) }

type shadePalette struct{}

func (shadePalette) Colors() (colours []color.Color) {
	for _, shade := range shades {
		colours = append(colours, shade.colour)
	}
	return colours
}

// Thumbnail draws the shade in a legend.
func (s Shade) Thumbnail(c *draw.Canvas) {
	corners := []vg.Point{c.Min, {X: c.Min.X, Y: c.Max.Y}, c.Max, {X: c.Max.X, Y: c.Min.Y}, c.Min}
	c.FillPolygon(shades[s].colour, corners)
	c.StrokeLines(draw.LineStyle{Color: color.Gray{Y: 0x90}, Width: 0.4}, corners)
}

// cellTexts writes in each cell its text or, where that is too wide, the sign of its kind.
type cellTexts struct {
	cells [][]HeatCell
	style text.Style
}

func (t cellTexts) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	style, room := t.style, x(1)-x(0)-2
	style.XAlign, style.YAlign = text.XCenter, text.YCenter
	for i, row := range t.cells {
		for j, cell := range row {
			label := output.Clean(cell.Text)
			if style.Width(label) > room {
				if label = shades[cell.Shade].sign; cell.Shade >= Lowest || style.Width(label) > room {
					continue
				}
			}
			style.Color = color.Black
			if color.GrayModel.Convert(shades[cell.Shade].colour).(color.Gray).Y < 0x78 {
				style.Color = color.White
			}
			c.FillText(style, vg.Point{X: x(float64(j)), Y: y(float64(len(t.cells) - 1 - i))}, label)
		}
	}
}
