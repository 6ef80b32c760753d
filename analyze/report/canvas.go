package report

import (
	"fmt"
	"html/template"
	"image/color"
	"io"
	"strings"

	xfont "golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/rocelab/rocelab/analyze/output"
)

// A PlotFormat is a kind of picture file, and its extension.
type PlotFormat string

// The formats.
const (
	SVG PlotFormat = "svg"
	PNG PlotFormat = "png"
	PDF PlotFormat = "pdf"
)

func (f PlotFormat) canvas(width, height vg.Length) vg.CanvasWriterTo {
	const dotsPerInch = 192
	switch f {
	case PNG:
		return vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(dotsPerInch))}
	case PDF:
		return outlinedPDF{vgpdf.New(width, height)}
	default:
		return &portableSVG{Canvas: vgsvg.New(width, height)}
	}
}

// paintOn keeps back the room that the outermost labels overhang.
func (d drawing) paintOn(c draw.Canvas) { d.paint(draw.Crop(c, 0, 0, 2, -3)) }

// An inlineFigure is a figure as page.html shows it.
type inlineFigure struct {
	Title, Note string
	Basis       Basis
	SVG         template.HTML
}

func inline(f figure) (inlineFigure, error) {
	d, err := f.drawing()
	if err != nil {
		return inlineFigure{}, err
	}
	canvas := SVG.canvas(chartWidth, d.height)
	d.paintOn(draw.New(canvas))
	var document strings.Builder
	_, err = canvas.WriteTo(&document)
	// vgsvg escapes text and sets no ids, so its elements can share a page. Only the XML prologue must go.
	_, rest, _ := strings.Cut(document.String(), "<svg")
	return inlineFigure{d.title, d.note, d.basis, template.HTML("<svg" + rest)}, err
}

// writeAlone draws the caption too, and where the figure is from, since the file will travel without its page.
func (d drawing) writeAlone(w io.Writer, format PlotFormat, from string) error {
	const margin, leading = 10, 13
	title, small := lettering(), lettering()
	title.Font.Weight, title.Font.Size, small.Color = xfont.WeightBold, 10, softInk
	titles := wrap(title, d.title+" ("+string(d.basis)+")")
	notes, credits := wrap(small, d.note), wrap(small, from)
	above, below := vg.Length(leading*(len(titles)+len(notes))+2), vg.Length(leading*len(credits))

	canvas := format.canvas(chartWidth+2*margin, above+d.height+below+2*margin)
	sheet := draw.New(canvas)
	sheet.SetColor(color.White)
	sheet.Fill(sheet.Path())
	c := draw.Crop(sheet, margin, -margin, margin, -margin)
	write := func(style text.Style, lines []string, top vg.Length) {
		for i, line := range lines {
			c.FillText(style, vg.Point{X: c.Min.X, Y: top - vg.Length(leading*(i+1)-3)}, line)
		}
	}
	write(title, titles, c.Max.Y)
	write(small, notes, c.Max.Y-vg.Length(leading*len(titles)))
	write(small, credits, c.Min.Y+below-4)
	d.paintOn(draw.Crop(c, 0, 0, below, -above))
	_, err := canvas.WriteTo(w)
	return err
}

// wrap breaks prose into lines that fit the chart's width.
func wrap(style text.Style, prose string) (lines []string) {
	for word := range strings.FieldsSeq(output.Clean(prose)) {
		if last := len(lines) - 1; last >= 0 && style.Width(lines[last]+" "+word) <= chartWidth {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// A portableSVG keeps its layout for readers who lack the font that it was measured with: each text
// names fonts to fall back on, and its width.
type portableSVG struct {
	*vgsvg.Canvas
	widths []vg.Length
}

func (c *portableSVG) FillString(face font.Face, pen vg.Point, s string) {
	c.widths = append(c.widths, face.Width(s))
	c.Canvas.FillString(face, pen, s)
}

func (c *portableSVG) WriteTo(w io.Writer) (int64, error) {
	var plain strings.Builder
	if _, err := c.Canvas.WriteTo(&plain); err != nil {
		return 0, err
	}
	parts := strings.Split(plain.String(), "<text ") // which escaped text cannot hold
	for i, width := range c.widths {
		parts[i+1] = fmt.Sprintf(`textLength="%.1f" lengthAdjust="spacingAndGlyphs" `, width) +
			strings.Replace(parts[i+1], "Liberation Sans;", "Liberation Sans,Arial,Helvetica,sans-serif;", 1)
	}
	n, err := io.WriteString(w, strings.Join(parts, "<text "))
	return int64(n), err
}

// An outlinedPDF draws text as shapes. vgpdf takes UTF-8 for code page 1252, which garbles µs and →.
type outlinedPDF struct{ *vgpdf.Canvas }

func (c outlinedPDF) FillString(face font.Face, pen vg.Point, s string) {
	var buffer sfnt.Buffer
	var path vg.Path
	em := fixed.I(int(face.Face.UnitsPerEm()))
	scale := face.Font.Size / vg.Length(em)
	at := func(p fixed.Point26_6) vg.Point {
		return vg.Point{X: pen.X + vg.Length(p.X)*scale, Y: pen.Y - vg.Length(p.Y)*scale}
	}
	for _, r := range s {
		// A character that the font lacks becomes its empty box.
		glyph, _ := face.Face.GlyphIndex(&buffer, r)
		segments, _ := face.Face.LoadGlyph(&buffer, glyph, em, nil)
		for _, segment := range segments {
			switch first := at(segment.Args[0]); segment.Op {
			case sfnt.SegmentOpMoveTo:
				path.Move(first)
			case sfnt.SegmentOpLineTo:
				path.Line(first)
			default: // TrueType has only quadratic curves, and PDF only cubic ones
				from, to := path[len(path)-1].Pos, at(segment.Args[1])
				path.CubeTo(from.Add(first.Scale(2)).Scale(1.0/3), to.Add(first.Scale(2)).Scale(1.0/3), to)
			}
		}
		pen.X += face.Width(string(r))
	}
	if path != nil {
		c.Fill(path)
	}
}
