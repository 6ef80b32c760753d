package report

import (
	"fmt"
	"image/color"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/seen"
)

// A CPUMap shows a host's CPUs by NUMA node and core, with each one's role and its interrupts.
type CPUMap struct {
	pictured
	Name             string
	Host             *seen.Host // with a Compute
	Isolated, Pinned seen.CPUSet
}

// Sizes in points.
const (
	coresInRow                  = 24
	coreWidth, threadHeight     = vg.Length(15), vg.Length(22)
	tallestBar, betweenCoreRows = vg.Length(10), vg.Length(9)
)

// A swatch is a kind of cell.
type swatch struct {
	fill, edge color.Color
	edgeWidth  vg.Length
}

var (
	sharedCPU   = swatch{color.Gray{Y: 0xf0}, ruleInk, 0.4}
	isolatedCPU = swatch{color.RGBA{0xbf, 0xe2, 0xf7, 0xff}, ruleInk, 0.4}
	pinnedCPU   = swatch{color.RGBA{0xf7, 0xc8, 0x62, 0xff}, ink, 0.9}
	splitCore   = swatch{color.Transparent, palette[5], 2}
	irqBar      = swatch{softInk, softInk, 0}
)

// Thumbnail fills a canvas.
func (s swatch) Thumbnail(c *draw.Canvas) { s.paint(*c, c.Rectangle) }

func (s swatch) paint(c draw.Canvas, r vg.Rectangle) {
	corners := []vg.Point{r.Min, {X: r.Min.X, Y: r.Max.Y}, r.Max, {X: r.Max.X, Y: r.Min.Y}, r.Min}
	c.FillPolygon(s.fill, corners)
	c.StrokeLines(draw.LineStyle{Color: s.edge, Width: s.edgeWidth}, corners)
}

// A coreRow is some of one NUMA node's cores, each with its CPUs.
type coreRow struct {
	node, nics string // on a node's first row
	cores      [][]int
}

func (m CPUMap) rows() (rows []coreRow) {
	c := m.Host.Compute
	add := func(label string, cpus seen.CPUSet, nics []string) {
		var cores [][]int
		for _, id := range cpus.List() {
			if core := c.CPU(id).Core.V.Or(seen.CPUsOf(id)).And(cpus).List(); core[0] == id {
				cores = append(cores, core)
			}
		}
		for some := range slices.Chunk(cores, coresInRow) {
			rows, label, nics = append(rows, coreRow{label, strings.Join(nics, ", "), some}), "", nil
		}
	}
	nodes, unplaced := c.NodesOf(c.Shown())
	for _, node := range nodes.List() {
		var nics []string
		for _, card := range m.Host.Cards() {
			if card.NUMANode.Known && card.NUMANode.V == node {
				nics = append(nics, card.Label())
			}
		}
		add(fmt.Sprint("node ", node), c.OnNode(node), nics)
	}
	add("node ?", unplaced, nil)
	return rows
}

// load returns the interrupts of devices that fired on each CPU between two reads or else, as totals tell
// nothing of the present, how many IRQs are sent there. An IRQ with several CPUs is shared out.
func (m CPUMap) load() (load map[int]float64, most float64, what string) {
	table, load := m.Host.Compute.Interrupts, map[int]float64{}
	for _, q := range table.Rows {
		if table.Twice && q.IsOfDevice() {
			for cpu, growth := range q.Growth {
				load[cpu] += float64(growth)
			}
		} else if !table.Twice {
			for _, cpu := range q.Target().V.List() {
				load[cpu] += 1 / float64(q.Target().V.Size())
			}
		}
	}
	for _, own := range load {
		most = max(most, own)
	}
	if table.Twice {
		return load, most, "interrupts fired"
	}
	return load, most, "IRQs sent there"
}

func (m CPUMap) drawing() (drawing, error) {
	const nicLine, leastHeight = vg.Length(12), 72
	rows, threads := m.rows(), max(m.Host.Compute.ThreadsPerCore(), 1)
	load, most, what := m.load()
	rowRoom, height := vg.Length(threads)*threadHeight+betweenCoreRows, vg.Length(2)
	for _, row := range rows {
		if height += rowRoom; row.nics != "" {
			height += nicLine
		}
	}
	note := "Each column is a core, and each cell one of its CPUs."
	if !m.Host.Compute.Online.Known {
		note += " The files may show only some CPUs."
	}
	return drawing{"cpu-map", "CPUs, NUMA nodes and interrupts of " + output.Clean(m.Name), note, Observed, max(height, leastHeight), func(c draw.Canvas) {
		top := c.Max.Y - 2
		for _, row := range rows {
			if row.nics != "" {
				c.FillText(aligned(text.XLeft), vg.Point{X: c.Min.X + axisRoom, Y: top - nicLine/2 + 1}, shortenTo("RDMA NIC on this node: "+row.nics, 90))
				top -= nicLine
			}
			c.FillText(aligned(text.XRight), vg.Point{X: c.Min.X + axisRoom - 6, Y: top - vg.Length(threads)*threadHeight/2}, row.node)
			for i, core := range row.cores {
				m.paintCore(c, vg.Point{X: c.Min.X + axisRoom + vg.Length(i)*coreWidth, Y: top}, core, func(cpu int) float64 { return load[cpu] / max(most, 1) })
			}
			top -= rowRoom
		}
		_, legend := newPlot()
		legend.Add("not isolated", sharedCPU)
		legend.Add("isolated", isolatedCPU)
		legend.Add("pinned", pinnedCPU)
		legend.Add("core only partly isolated", splitCore)
		if most > 0 {
			legend.Add(fmt.Sprintf("%s, up to %.0f", what, most), irqBar)
		}
		legend.Draw(draw.Crop(c, chartWidth-legendRoom, 0, 0, -2))
	}}, nil
}

func (m CPUMap) paintCore(c draw.Canvas, topLeft vg.Point, core []int, share func(cpu int) float64) {
	number := aligned(text.XCenter)
	number.Font.Size = 6.5
	left, right := topLeft.X+1, topLeft.X+coreWidth-1
	for i, cpu := range core {
		kind, bottom := sharedCPU, topLeft.Y-vg.Length(i+1)*threadHeight
		if m.Pinned.Contains(cpu) {
			kind = pinnedCPU
		} else if m.Isolated.Contains(cpu) {
			kind = isolatedCPU
		}
		kind.paint(c, vg.Rectangle{Min: vg.Point{X: left, Y: bottom}, Max: vg.Point{X: right, Y: bottom + threadHeight}})
		c.FillText(number, vg.Point{X: (left + right) / 2, Y: bottom + threadHeight - 6}, strconv.Itoa(cpu))
		if bar := vg.Length(share(cpu)) * tallestBar; bar > 0 {
			irqBar.paint(c, vg.Rectangle{Min: vg.Point{X: left + 3, Y: bottom + 1}, Max: vg.Point{X: right - 3, Y: bottom + 1 + max(bar, 0.8)}})
		}
	}
	if isolated := seen.CPUsOf(core...).And(m.Isolated).Size(); isolated > 0 && isolated < len(core) {
		splitCore.paint(c, vg.Rectangle{Min: vg.Point{X: left, Y: topLeft.Y - vg.Length(len(core))*threadHeight}, Max: vg.Point{X: right, Y: topLeft.Y}})
	}
}
