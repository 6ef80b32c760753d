// Package output is how every command writes: text for a terminal (terminal.go), JSON and CSV
// (data.go), files (file.go), progress (progress.go), and errors with their exit codes (exit.go).
package output

import (
	"bufio"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
	"github.com/mitchellh/go-wordwrap"
)

// Width is the number of columns that text fits.
const Width = 100

// Indent starts the lines under a heading.
const Indent = "  "

// Clean makes text safe on one line of a terminal: tabs and line ends become spaces, and other
// control characters, with those that reorder text, are removed.
func Clean(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\t' || r == '\n' || r == '\u2028' || r == '\u2029':
			return ' '
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control):
			return -1
		default:
			return r
		}
	}, text)
}

// Count spells n with thousands separators.
func Count[N ~int | ~int64](n N) string { return humanize.Comma(int64(n)) }

// Plural spells n with a noun that takes an s: 1 flow, 2,000 flows.
func Plural[N ~int | ~int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Count(n) + " " + noun
}

// Some lists the first few names, and counts the rest. It never says "and 1 more", which is no shorter.
func Some(names []string, most int) string {
	if len(names) > most+1 {
		return fmt.Sprintf("%s and %s more", strings.Join(names[:most], ", "), Count(len(names)-most))
	}
	return strings.Join(names, ", ")
}

// JoinKnown joins the parts that are not empty.
func JoinKnown(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// A Terminal writes cleaned text that fits Width. Its write error is returned by Flush.
type Terminal struct{ w *bufio.Writer }

// NewTerminal returns a Terminal that writes to w.
func NewTerminal(w io.Writer) *Terminal { return &Terminal{bufio.NewWriter(w)} }

// Flush writes what is buffered.
func (t *Terminal) Flush() error { return t.w.Flush() }

// Line writes one line without wrapping it, so that it can be pasted or searched for.
func (t *Terminal) Line(line string) { fmt.Fprintln(t.w, strings.TrimRight(Clean(line), " ")) }

// Blank writes an empty line.
func (t *Terminal) Blank() { t.Line("") }

// Textf writes a wrapped paragraph.
func (t *Terminal) Textf(format string, args ...any) { t.Hang("", fmt.Sprintf(format, args...)) }

// Hang writes a paragraph after a prefix such as "  - ", and indents its later lines to match.
func (t *Terminal) Hang(prefix, paragraph string) {
	hanging := text.StringWidth(prefix)
	for line := range strings.SplitSeq(wrap(Clean(paragraph), max(Width-hanging, narrowest)), "\n") {
		t.Line(prefix + line)
		prefix = strings.Repeat(" ", hanging)
	}
}

// narrowest is the least width that text is wrapped to.
const narrowest = 11

func wrap(paragraph string, width int) string { return wordwrap.WrapString(paragraph, uint(width)) }

// Table writes indented, aligned columns. The header may be nil. Columns of numbers are aligned
// right, and the widest columns wrap when the table would not fit.
func (t *Terminal) Table(header []string, rows [][]string) {
	const gap = "  "
	lines := rows
	if len(header) > 0 {
		lines = slices.Concat([][]string{header}, rows)
	}
	writer := table.NewWriter()
	writer.SetStyle(table.Style{Box: table.BoxStyle{PaddingRight: gap}})
	var widths, floors, bodies []int
	for n, line := range lines {
		row := make(table.Row, len(line))
		for i, cell := range line {
			if i == len(widths) {
				widths, floors, bodies = append(widths, 0), append(floors, narrowest), append(bodies, 0)
			}
			cell = Clean(cell)
			row[i], widths[i] = cell, max(widths[i], text.StringWidth(cell))
			for word := range strings.FieldsSeq(cell) {
				floors[i] = max(floors[i], text.StringWidth(word))
			}
			if bodies[i] = max(bodies[i], floors[i]); n > 0 || len(header) == 0 {
				bodies[i] = max(bodies[i], text.StringWidth(cell))
			}
		}
		writer.AppendRow(row)
	}
	room := Width - len(Indent) - len(gap)*(len(widths)-1)
	shrink(widths, bodies, room) // wrapping a header costs a line once, and wrapping a column costs one a row
	shrink(widths, floors, room)
	columns := make([]table.ColumnConfig, len(widths))
	for i, width := range widths {
		columns[i] = table.ColumnConfig{Number: i + 1, Align: text.AlignLeft, WidthMax: width, WidthMaxEnforcer: wrap}
		if len(header) > 0 && HoldsNumbers(rows, i) {
			columns[i].Align = text.AlignRight
		}
	}
	writer.SetColumnConfigs(columns)
	for line := range strings.Lines(writer.Render()) {
		t.Line(Indent + line)
	}
}

// shrink narrows the widest columns until they fit the room or none can be narrowed.
func shrink(widths, floors []int, room int) {
	for _, width := range widths {
		room -= width
	}
	for ; room < 0; room++ {
		widest := -1
		for i, width := range widths {
			if width > floors[i] && (widest < 0 || width > widths[widest]) {
				widest = i
			}
		}
		if widest < 0 {
			return
		}
		widths[widest]--
	}
}

// Absent stands in a table for a value that does not exist.
const Absent = "-"

var numberPattern = regexp.MustCompile(`^(-|(± )?-?\d[\d,.]*(%| ?[A-Za-z]{1,4})?)?$`)

// HoldsNumbers reports whether every cell of a column is a number, a quantity or absent.
func HoldsNumbers(rows [][]string, column int) bool {
	return !slices.ContainsFunc(rows, func(row []string) bool {
		return column < len(row) && !numberPattern.MatchString(row[column])
	})
}
