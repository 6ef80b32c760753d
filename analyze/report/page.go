// Package report lays out an answer, verdict first. Start at Page (page.go), which is written as one
// offline HTML file (html.go) or as text for a terminal (text.go). Files (files.go) is how commands
// write it. Every chart is a figure (figure.go), which canvas.go puts in the page or in a file.
package report

import (
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/scenarios"
)

// A Page is a whole report. All its strings are plain text.
type Page struct {
	Title    string
	Verdict  Verdict
	Sections []Section
	Footer   Footer
}

// A Verdict is the answer in a sentence or two.
type Verdict struct {
	Tone   Tone
	Text   string
	Detail string
}

// A Tone says whether something is good news. HTML shows it with a sign as well as a colour, and
// text not at all, so the words must say it too.
type Tone string

// The tones.
const (
	Neutral Tone = ""
	Good    Tone = "good"
	Warning Tone = "warning"
	Bad     Tone = "bad"
)

// A Section is a heading and what is under it.
type Section struct {
	Heading string
	Blocks  []Block
}

// A Footer holds what is needed to judge and repeat the result. The version is added to it.
type Footer struct {
	Inputs  []string
	Assumed []scenarios.Assumption
	Seed    string   // such as 1, or 1 to 10; empty when nothing was simulated
	Command []string // the arguments, from rocelab on
}

// InputsOf lists a scenario for a Footer: the files that it was read from, or its name if it is built in.
func InputsOf(name string, files []string) []string {
	if len(files) == 0 {
		return []string{name + " (built in)"}
	}
	return files
}

// A Block is a Paragraph, List, Table, Code, Findings, Change, Charts, Folded or a figure.
type Block interface {
	kind() string // as page.html knows it
	writeText(t *output.Terminal)
}

type (
	// A Paragraph is running text.
	Paragraph string
	// A List has a bullet for each item.
	List []string
	// Code is lines to be pasted; they are never wrapped.
	Code []string
	// Findings are shown with their evidence, next step and change.
	Findings []finding.Finding
	// A Change is a suggested edit, with how to verify and undo it.
	Change finding.Change
	// Charts appear only in HTML.
	Charts []Chart
)

// A Table aligns its columns of numbers right. Without a Header, its first column names the rows.
type Table struct {
	Header []string
	Rows   [][]Cell
}

// A Cell is one entry of a table.
type Cell struct {
	Text string
	Tone Tone
}

// Row returns neutral cells.
func Row(texts ...string) []Cell {
	cells := make([]Cell, len(texts))
	for i, text := range texts {
		cells[i].Text = text
	}
	return cells
}

// Folded is detail that HTML hides until it is asked for, and text leaves out.
type Folded struct {
	Summary string
	Blocks  []Block
}

func (t Table) texts() [][]string {
	rows := make([][]string, len(t.Rows))
	for i, row := range t.Rows {
		for _, cell := range row {
			rows[i] = append(rows[i], cell.Text)
		}
	}
	return rows
}
