package report

import (
	"embed"
	"fmt"
	"html/template"
	"io"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/finding"
)

//go:embed page.html style.css
var markup embed.FS

func (Paragraph) kind() string { return "paragraph" }
func (List) kind() string      { return "list" }
func (Table) kind() string     { return "table" }
func (Code) kind() string      { return "code" }
func (Findings) kind() string  { return "findings" }
func (Change) kind() string    { return "change" }
func (Charts) kind() string    { return "charts" }
func (Folded) kind() string    { return "folded" }

var (
	signs = map[Tone]string{Good: "✓", Warning: "!", Bad: "✗"}
	tones = map[finding.Verdict]Tone{finding.Pass: Good, finding.Warn: Warning, finding.Fail: Bad}
)

// WriteHTML writes the page as one file that runs no script and fetches nothing.
func (p *Page) WriteHTML(w io.Writer) error {
	templates, err := template.New("page.html").Funcs(template.FuncMap{
		"kind":    Block.kind,
		"sign":    func(t Tone) string { return signs[t] },
		"tone":    func(v finding.Verdict) Tone { return tones[v] },
		"lines":   func(lines []string) string { return strings.Join(lines, "\n") },
		"command": func(arguments []string) string { return shellquote.Join(arguments...) },
		"prose":   prose,
		"heading": heading,
		"numbers": numberColumns,
		"inline":  inline,
		"version": output.Version,
	}).ParseFS(markup, "*")
	if err != nil {
		return err
	}
	var page strings.Builder
	if err := templates.Execute(&page, p); err != nil {
		return err
	}
	for line := range strings.SplitSeq(page.String(), "\n") {
		if _, err := fmt.Fprintln(w, output.Clean(line)); err != nil {
			return err
		}
	}
	return nil
}

// heading leaves out one that the caption of the section's only heat map would repeat.
func heading(s Section) string {
	if len(s.Blocks) == 1 {
		if m, ok := s.Blocks[0].(HeatMap); ok && m.Title == s.Heading {
			return ""
		}
	}
	return s.Heading
}

// prose sets what stands between backquotes as code.
func prose(text string) template.HTML {
	parts := strings.Split(template.HTMLEscapeString(text), "`")
	if len(parts)%2 == 0 {
		return template.HTML(strings.Join(parts, "`"))
	}
	for i := 1; i < len(parts); i += 2 {
		parts[i] = "<code>" + parts[i] + "</code>"
	}
	return template.HTML(strings.Join(parts, ""))
}

func numberColumns(t Table) map[int]bool {
	rows, numbers := t.texts(), map[int]bool{}
	for i := range t.Header {
		numbers[i] = output.HoldsNumbers(rows, i)
	}
	return numbers
}
