package run

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
)

// page lays out a study, with what went wrong first.
func (s *study) page(everyFlow bool, pictures ...report.Section) *report.Page {
	run, flowRows := s.first, screenRows
	if everyFlow {
		flowRows = len(run.Flows)
	}
	about := "seed " + s.seeds()
	if len(s.samples) > 1 {
		about = "seeds " + s.seeds()
	}
	if s.scenario.Workload != "" {
		about += fmt.Sprintf(", workload %q", s.scenario.Workload)
	}
	return &report.Page{
		Title:   fmt.Sprintf("%s (simulated, %s)", s.scenario.Name, about),
		Verdict: s.verdict(),
		Sections: slices.Concat(
			s.expectationSection(), s.estimateSection(), deadlockSection(run), unfinishedSection(run),
			totalsSection(run), pictures, completionSection(run), jobSection(run), latencySection(run),
			flowSection(run, flowRows), portSection(run), rootSection(run), hostSections(run),
		),
	}
}

func (s *study) seeds() string {
	if len(s.samples) == 1 {
		return strconv.FormatUint(s.scenario.Seed, 10)
	}
	return fmt.Sprintf("%d to %d", s.scenario.Seed, s.samples[len(s.samples)-1].Seed)
}

// assumedSection is the text's short form of what the report has in its footer.
func (s *study) assumedSection() []report.Section {
	const room = 2 * output.Width
	assumed := s.scenario.Assumed()
	if len(assumed) == 0 {
		return nil
	}
	var shown []string
	for length := 0; len(shown) < len(assumed) && length < room; {
		a := assumed[len(shown)]
		shown = append(shown, a.Key+"="+a.Value)
		length += len(a.Key) + len(a.Value) + len("=, ")
	}
	if rest := len(assumed) - len(shown); rest > 0 {
		shown = append(shown, fmt.Sprintf("and %d more", rest))
	}
	return []report.Section{{
		Heading: "Assumed, not measured or documented (--report and --format json give each with its basis)",
		Blocks:  []report.Block{report.Paragraph(strings.Join(shown, ", "))},
	}}
}

// overview gives the verdicts of several scenarios.
func overview(studies []*study) *report.Page {
	page := &report.Page{Title: output.Plural(len(studies), "scenario") + " (simulated)"}
	var table report.Table
	troubled := 0
	for _, s := range studies {
		verdict := s.verdict()
		table.Rows = append(table.Rows, []report.Cell{{Text: s.scenario.Name}, {Text: verdict.Text, Tone: verdict.Tone}})
		if verdict.Tone == report.Bad || verdict.Tone == report.Warning {
			troubled++
		}
	}
	page.Verdict = report.Verdict{Tone: report.Good, Text: "All ran, and no expectation failed."}
	if troubled > 0 {
		page.Verdict = report.Verdict{Tone: report.Bad, Text: fmt.Sprintf("%d of %d failed or did not finish.", troubled, len(studies))}
	}
	page.Sections = tableSection("", table)
	return page
}

func reportPage(ctx context.Context, studies []*study) (*report.Page, error) {
	page := overview(studies)
	var seeds []string
	var footer report.Footer
	for _, s := range studies {
		first, rest, err := s.pictures(ctx)
		if err != nil {
			return nil, err
		}
		own, prefix := s.page(false, first...), s.scenario.Name+": "
		own.Sections = append(own.Sections, rest...)
		if len(studies) == 1 {
			page, prefix = own, ""
		} else {
			page.Sections = append(page.Sections, report.Section{Heading: own.Title, Blocks: []report.Block{report.Paragraph(s.ending())}})
			for _, section := range own.Sections {
				section.Heading = prefix + section.Heading
				page.Sections = append(page.Sections, section)
			}
		}
		seeds = append(seeds, prefix+s.seeds())
		footer.Inputs = append(footer.Inputs, report.InputsOf(s.scenario.Name, s.scenario.Inputs)...)
		for _, a := range s.scenario.Assumed() {
			a.Key = prefix + a.Key
			footer.Assumed = append(footer.Assumed, a)
		}
	}
	footer.Seed = strings.Join(seeds, "; ")
	page.Footer = footer
	return page, nil
}
