package report

import (
	"image/color"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/rocelab/rocelab/analyze/output"
)

// A HeatMap shows one simulated thing over a grid of two settings. Rows[0] is at the top.
type HeatMap struct {
	Title, Note   string
	Rows, Columns Axis
	Cells         [][]HeatCell // by row, then column
	Key           []KeyEntry
}

// An Axis is a setting and its values, with their units.
type Axis struct {
	Name   string
	Values []string
}

// A HeatCell has its Text shown where there is room.
type HeatCell struct {
	Text  string
	Shade Shade
}

// A KeyEntry says what a shade means in one map.
type KeyEntry struct {
	Shade   Shade
	Meaning string
}

// A Shade is a colour in HTML and a sign in text.
type Shade int

// The shades: kinds that have no order, and then Levels steps from Lowest up.
const (
	Blank Shade = iota
	Quiet
	Calm
	Cool
	Warm
	Hot
	Apart
	Lowest

	Levels = 5
)

// The kinds take Okabe and Ito's colours. The levels darken steadily, so they need no colour vision.
var shades = [Lowest + Levels]struct {
	sign   string
	colour color.RGBA
}{
	Blank: {"x", color.RGBA{0xff, 0xff, 0xff, 0xff}},
	Quiet: {".", color.RGBA{0xdd, 0xdd, 0xdd, 0xff}},
	Calm:  {"o", palette[0]}, Cool: {"+", palette[4]}, Warm: {"%", palette[1]}, Hot: {"#", palette[5]}, Apart: {"?", palette[3]},
	Lowest: {"·", color.RGBA{0xe8, 0xee, 0xf7, 0xff}},
	{"░", color.RGBA{0xb8, 0xc4, 0xe4, 0xff}},
	{"▒", color.RGBA{0x8e, 0x94, 0xcc, 0xff}},
	{"▓", color.RGBA{0x62, 0x56, 0xa5, 0xff}},
	{"█", color.RGBA{0x35, 0x1c, 0x6b, 0xff}},
}

func (HeatMap) kind() string { return "figure" }

func (m HeatMap) writeText(t *output.Terminal) {
	if m.Title != "" {
		t.Hang(output.Indent, m.Title)
	}
	if !m.writeWide(t) {
		m.writeNarrow(t)
	}
	var key []string
	for _, entry := range m.Key {
		// No line breaks between a sign and its meaning.
		key = append(key, shades[entry.Shade].sign+"\u00a0"+strings.ReplaceAll(entry.Meaning, " ", "\u00a0"))
	}
	t.Hang(mapIndent, strings.Join(key, "   "))
}

const mapIndent = output.Indent + output.Indent

func widest(texts []string) (width int) {
	for _, s := range texts {
		width = max(width, text.StringWidth(output.Clean(s)))
	}
	return width
}

// writeWide gives each cell its text beside its sign, if the lines then fit.
func (m HeatMap) writeWide(t *output.Terminal) bool {
	margin := widest(append(slices.Clip(m.Rows.Values), m.Rows.Name))
	lines := []string{text.Pad(output.Clean(m.Rows.Name), margin, ' ')}
	for _, value := range m.Rows.Values {
		lines = append(lines, text.AlignRight.Apply(output.Clean(value), margin))
	}
	for column, value := range m.Columns.Values {
		texts := []string{output.Clean(value)}
		for _, row := range m.Cells {
			texts = append(texts, shades[row[column].Shade].sign+" "+output.Clean(row[column].Text))
		}
		width := widest(texts)
		for i := range lines {
			lines[i] += "  " + text.Pad(texts[i], width, ' ')
		}
		if len(mapIndent)+text.StringWidth(lines[0]) > output.Width {
			return false
		}
	}
	t.Hang(mapIndent+strings.Repeat(" ", margin+2), m.Columns.Name)
	for _, line := range lines {
		t.Line(mapIndent + line)
	}
	return true
}

// writeNarrow gives each cell only its sign, in as many bands of columns as it takes.
func (m HeatMap) writeNarrow(t *output.Terminal) {
	margin := min(widest(m.Rows.Values), longestName)
	room, columns := output.Width-len(mapIndent)-margin-2, m.Columns.Values
	repeat := max(1, min(3, room/len(columns)))
	for first := 0; first < len(columns); first += room {
		last := min(first+room, len(columns))
		across := m.Columns.Name + " across, from " + columns[first] + " to " + columns[last-1] + " in " + output.Plural(last-first, "column")
		if m.Rows.Name != "" {
			across = m.Rows.Name + " down; " + across
		}
		t.Hang(mapIndent, across)
		for i, row := range m.Cells {
			var signs strings.Builder
			for _, cell := range row[first:last] {
				signs.WriteString(strings.Repeat(shades[cell.Shade].sign, repeat))
			}
			t.Line(mapIndent + text.AlignRight.Apply(shorten(output.Clean(m.Rows.Values[i])), margin) + "  " + signs.String())
		}
	}
}
