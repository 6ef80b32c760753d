package report

import (
	"cmp"
	"image/color"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/rocelab/rocelab/fabric/topology"
)

// Sizes in points.
const (
	mapWidth                        = chartWidth - 96 // the rest is for the key
	rowGap, boxHeight, headRoom     = 62, 13, 22
	hostRadius, rootRadius, rootRow = 3, 5.5, 13
	lowestMap                       = 108 // as high as a full key
)

func (m mapping) height() vg.Length {
	return max(m.hostNameRoom()+vg.Length(rowGap*(len(m.rows)-1)+headRoom), lowestMap) + m.rootRoom()
}

func (m mapping) rootRoom() vg.Length { return vg.Length(rootRow*len(m.roots) + 4) }

func (m mapping) hostNameRoom() vg.Length {
	widest := vg.Length(0)
	for _, host := range m.rows[0] {
		widest = max(widest, lettering().Width(shorten(m.Nodes[host].Name)))
	}
	if widest+3 > mapWidth/vg.Length(len(m.rows[0])) { // the names must stand on end
		return max(widest+2*hostRadius+2, levelNames+1)
	}
	return levelNames
}

const levelNames = 16

func (m mapping) paint(c draw.Canvas) {
	floor := c.Min.Y + m.rootRoom() + m.hostNameRoom()
	at := func(node topology.NodeID) vg.Point {
		return vg.Point{X: c.Min.X + mapWidth*vg.Length(m.across[node]), Y: floor + vg.Length(rowGap*m.row[node])}
	}
	curves := m.curves(at)
	ports := slices.DeleteFunc(slices.Collect(m.PortIDs()), func(p topology.PortID) bool { return curves[p] == nil })
	slices.SortStableFunc(ports, func(a, b topology.PortID) int { return cmp.Compare(m.Values[a].V, m.Values[b].V) })
	for _, p := range ports {
		paintHalf(c, curves[p], m.styleOf(p), m.Values[p].V > 0)
	}
	for _, row := range m.rows {
		for _, node := range row {
			m.paintNode(c, node, at(node))
		}
	}
	for i, p := range m.roots {
		place := curves[p](0.3)
		if !m.Roots[i].Port.Known {
			place = curves[p](0).Add(vg.Point{Y: boxHeight})
		}
		paintRoot(c, i, place)
		line := vg.Point{X: c.Min.X + rootRadius + 1, Y: c.Min.Y + vg.Length(rootRow*(len(m.roots)-i)) - rootRow/2}
		paintRoot(c, i, line)
		c.FillText(aligned(text.XLeft), line.Add(vg.Point{X: rootRadius + 4}), m.describeRoot(i))
	}
	m.paintKey(draw.Crop(c, mapWidth+legendGap, 0, 0, 0), ports)
}

// A curve runs from a port, at 0, to its peer, at 1.
type curve func(along vg.Length) vg.Point

// curves bends links that would run through other nodes, and fans out parallel ones.
func (m mapping) curves(at func(topology.NodeID) vg.Point) map[topology.PortID]curve {
	bundles := map[[2]topology.NodeID][]topology.PortID{}
	for p := range m.PortIDs() {
		if near, far := m.End(p).Node, m.End(p.Peer()).Node; near < far && m.shows(near) && m.shows(far) {
			bundles[[2]topology.NodeID{near, far}] = append(bundles[[2]topology.NodeID{near, far}], p)
		}
	}
	curves := map[topology.PortID]curve{}
	for ends, ports := range bundles {
		from, to := at(ends[0]), at(ends[1])
		middle, side := from.Add(to).Scale(0.5), direction(from, to)
		if row := m.rows[m.row[ends[0]]]; from.Y == to.Y && math.Abs(float64(slices.Index(row, ends[0])-slices.Index(row, ends[1]))) > 1 {
			middle.Y += 2 * (headRoom - 4)
		}
		for i, p := range ports {
			apart := min(10, 36/vg.Length(len(ports))) * (vg.Length(i) - vg.Length(len(ports)-1)/2)
			control := middle.Add(vg.Point{X: -side.Y, Y: side.X}.Scale(apart))
			forward := func(t vg.Length) vg.Point {
				return from.Scale((1 - t) * (1 - t)).Add(control.Scale(2 * t * (1 - t))).Add(to.Scale(t * t))
			}
			curves[p], curves[p.Peer()] = forward, func(t vg.Length) vg.Point { return forward(1 - t) }
		}
	}
	return curves
}

func direction(from, to vg.Point) vg.Point {
	step := to.Sub(from)
	return step.Scale(1 / vg.Length(max(math.Hypot(float64(step.X), float64(step.Y)), 1e-9)))
}

// paintHalf ends in an arrow, which shows the way that the port's data flows.
func paintHalf(c draw.Canvas, along curve, style draw.LineStyle, arrow bool) {
	tip := along(0.5)
	points := []vg.Point{along(0), along(0.125), along(0.25), along(0.375), tip}
	if arrow {
		ahead, size := direction(points[3], tip), 1.3+style.Width
		base, wing := tip.Sub(ahead.Scale(1.7*size)), vg.Point{X: -ahead.Y, Y: ahead.X}.Scale(size*0.8)
		points[4] = base.Add(ahead.Scale(0.3))
		c.FillPolygon(style.Color, []vg.Point{tip, base.Add(wing), base.Sub(wing)})
	}
	c.StrokeLines(style, points)
}

func (m mapping) paintNode(c draw.Canvas, node topology.NodeID, at vg.Point) {
	style, name := aligned(text.XCenter), m.Nodes[node].Name
	if !m.Nodes[node].IsSwitch {
		c.DrawGlyphNoClip(draw.GlyphStyle{Color: softInk, Radius: hostRadius, Shape: draw.CircleGlyph{}}, at)
		if at.Y -= 2 * hostRadius; m.hostNameRoom() > levelNames {
			style.XAlign, style.Rotation = text.XRight, math.Pi/2
		} else {
			style.YAlign = text.YTop
		}
		c.FillText(style, at, shorten(name))
		return
	}
	const padding = 3
	room := mapWidth/vg.Length(max(len(m.rows[m.row[node]]), mostSwitchesShown/2)) - 2*padding - 1
	for style.Width(shorten(name)) > room && style.Font.Size > 6.5 {
		style.Font.Size -= 0.5
	}
	name = fit(style, name, room)
	half := vg.Point{X: max(style.Width(name)/2+padding, 11), Y: boxHeight / 2.0}
	box := vg.Rectangle{Min: at.Sub(half), Max: at.Add(half)}.Path()
	c.SetColor(color.Gray{Y: 0xf4})
	c.Fill(box)
	c.SetLineStyle(draw.LineStyle{Color: softInk, Width: 0.6})
	c.Stroke(box)
	c.FillText(style, at, name)
}

func paintRoot(c draw.Canvas, rank int, at vg.Point) {
	c.DrawGlyphNoClip(draw.GlyphStyle{Color: color.White, Radius: rootRadius + 1, Shape: draw.CircleGlyph{}}, at)
	c.DrawGlyphNoClip(draw.GlyphStyle{Color: palette[0], Radius: rootRadius, Shape: draw.CircleGlyph{}}, at)
	style := aligned(text.XCenter)
	style.Color = color.White
	c.FillText(style, at, strconv.Itoa(rank+1))
}

func (m mapping) paintKey(c draw.Canvas, shown []topology.PortID) {
	const line, sample = 12.5, 14
	at := vg.Point{X: c.Min.X, Y: c.Max.Y - line/2}
	c.FillText(aligned(text.XLeft), at, m.Measure)
	add := func(style draw.LineStyle, meaning string) {
		at.Y -= line
		c.StrokeLine2(style, at.X, at.Y, at.X+sample, at.Y)
		c.FillText(aligned(text.XLeft), at.Add(vg.Point{X: sample + 4}), meaning)
	}
	for level := min(int(math.Ceil(m.highest()/m.step)), len(busyLinks)); level > 0; level-- {
		add(busyLinks[level-1], "≤ "+m.Spell(float64(level)*m.step))
	}
	add(idleLink, "none")
	if slices.ContainsFunc(shown, func(p topology.PortID) bool { return !m.Values[p].Known }) {
		add(unknownLink, "unknown")
	}
}
