package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/output"
)

// WriteText writes the page for a terminal, without its charts, folded detail and footer.
func (p *Page) WriteText(w io.Writer) error {
	t := output.NewTerminal(w)
	for _, line := range []string{p.Title, p.Verdict.Text, p.Verdict.Detail} {
		if line != "" {
			t.Hang("", line)
		}
	}
	for _, section := range p.Sections {
		if !slices.ContainsFunc(section.Blocks, appearsInText) {
			continue
		}
		t.Blank()
		if section.Heading != "" {
			t.Hang("", section.Heading)
		}
		for _, block := range section.Blocks {
			block.writeText(t)
		}
	}
	return t.Flush()
}

func appearsInText(block Block) bool {
	switch block.(type) {
	case Charts, Folded, interface{ onlyInHTML() }:
		return false
	default:
		return true
	}
}

func (Charts) writeText(*output.Terminal)        {}
func (Folded) writeText(*output.Terminal)        {}
func (p Paragraph) writeText(t *output.Terminal) { t.Hang(output.Indent, string(p)) }
func (t Table) writeText(to *output.Terminal)    { to.Table(t.Header, t.texts()) }

func (l List) writeText(t *output.Terminal) {
	for _, item := range l {
		t.Hang(output.Indent+"- ", item)
	}
}

func (c Code) writeText(t *output.Terminal) {
	for _, line := range c {
		t.Line(strings.Repeat(output.Indent, 3) + line)
	}
}

func (findings Findings) writeText(t *output.Terminal) {
	const deeper = output.Indent + output.Indent
	for _, f := range findings {
		t.Hang(fmt.Sprintf("%s%s: ", output.Indent, strings.ToUpper(string(f.Verdict))), f.Summary)
		if f.Detail != "" {
			t.Hang(deeper, f.Detail)
		}
		for _, evidence := range f.Evidence {
			t.Hang(deeper+"- ", strings.TrimPrefix(evidence.At.String()+": "+evidence.Text, ": "))
		}
		if f.Next != "" {
			t.Hang(deeper+"Next: ", f.Next)
		}
		if f.Change != nil {
			Change(*f.Change).writeText(t)
		}
	}
}

func (c Change) writeText(t *output.Terminal) {
	const deeper = output.Indent + output.Indent
	t.Hang(deeper+"Change: ", c.Purpose)
	Code(c.Lines).writeText(t)
	t.Hang(deeper+"Ports: ", c.Ports)
	t.Hang(deeper+"Interrupts traffic: ", c.Interrupts)
	t.Hang(deeper+"Verify: ", c.Verify)
	t.Line(deeper + "Roll back:")
	Code(c.Rollback).writeText(t)
}
