package report

import (
	"cmp"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A Moment is the first time that something happened. It is unknown if it never did.
type Moment struct {
	Name string
	At   counter.Reading[unit.Time]
}

const momentRow = 12 // points

// A timeline flags a chart's moments above its plot. Each flag has a row, earliest at the top, so
// that no pole crosses a label.
type timeline struct {
	Chart
	timeUnit unit.Time
}

func (t timeline) Plot(c draw.Canvas, p *plot.Plot) {
	when := func(m Moment) unit.Time { return cmp.Or(m.At, counter.Of(unit.MaxTime)).V }
	moments := slices.SortedStableFunc(slices.Values(t.Moments), func(a, b Moment) int { return cmp.Compare(when(a), when(b)) })
	toX, _ := p.Transforms(&c)
	for row, m := range moments {
		style, label := aligned(text.XLeft), "first "+m.Name+": "+spellTime(m.At.V)
		flag := vg.Point{X: c.Max.X, Y: c.Max.Y + momentRow*vg.Length(len(moments)-row) - 3}
		style.Color = softInk
		switch {
		case !m.At.Known:
			label = "no " + m.Name + " in this run"
		case m.At.V < t.Start:
			flag.X, label = c.Min.X, "← "+label
		case m.At.V > t.End:
			label += " →"
		default:
			flag.X, style.Color = toX(float64(m.At.V)/float64(t.timeUnit)), ink
			c.StrokeLine2(draw.LineStyle{Color: softInk, Width: 0.5}, flag.X, c.Min.Y, flag.X, flag.Y)
			c.DrawGlyphNoClip(draw.GlyphStyle{Color: ink, Radius: 2, Shape: draw.CircleGlyph{}}, flag)
		}
		c.FillText(style, flag.Add(vg.Point{X: 5}), label)
	}
}
