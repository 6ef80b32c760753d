// Package manual puts measured tables into the pages of docs/, for the programs behind make targets.
// Start at Update. It is no part of rocelab.
package manual

import (
	"fmt"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/collect/text"
)

// Table returns Markdown, padded so that it also reads well in a terminal.
func Table(header []string, rows [][]string) string {
	cells := func(texts []string) (row table.Row) {
		for _, cell := range texts {
			row = append(row, output.Clean(cell))
		}
		return row
	}
	w := table.NewWriter()
	w.Style().Markdown.PadContent = true
	w.AppendHeader(cells(header))
	for _, row := range rows {
		w.AppendRow(cells(row))
	}
	return w.RenderMarkdown() + "\n"
}

// Update replaces what follows a make target's mark in a page, up to the next heading.
func Update(path, target, results string) error {
	page, err := text.Read(path)
	if err != nil {
		return err
	}
	mark := fmt.Sprintf("<!-- make %s writes what follows. -->\n", target)
	above, old, found := strings.Cut(page.Text, mark)
	if !found {
		return fmt.Errorf("%s lacks the line %s", path, mark)
	}
	below := ""
	if heading := strings.Index(old, "\n#"); heading >= 0 {
		below = old[heading:]
	}
	return output.WriteTextFile(path, above+mark+"\n"+results+below)
}
