package explain

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/fabric/finding"
)

func section(heading string, blocks ...report.Block) report.Section {
	return report.Section{Heading: heading, Blocks: blocks}
}

func isAboutCounters(f finding.Finding) bool { return strings.HasPrefix(f.Rule, "pauses-") }

// findingSections lays out what the files show: a line for each finding, or with full all of it.
func findingSections(findings []finding.Finding, configs []*nxos.Config, full, withCounters bool) (sections []report.Section) {
	counters := slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool { return !isAboutCounters(f) })
	oddities := slices.DeleteFunc(slices.Clone(findings), isAboutCounters)
	if len(counters) > 0 && withCounters {
		sections = append(sections, section("What the PFC table shows", findingBlock(counters, full, nil)))
	}
	if len(oddities)+len(configs) == 0 {
		return sections
	}
	s := section("No oddities")
	if len(oddities) > 0 {
		s = section("Oddities in settings and counters", findingBlock(oddities, full, configs))
		if !full {
			s.Heading += " (--verbose gives evidence and fixes)"
		}
	}
	for _, config := range configs {
		name := ""
		if full || len(configs) > 1 {
			name = " in " + filepath.Base(config.Name)
		}
		s.Blocks = append(s.Blocks, accountFor(config, name, full)...)
	}
	return append(sections, s)
}

// faultSections name what is wrong in the settings beside a diagnosis, which has used the counters.
func faultSections(findings []finding.Finding) []report.Section {
	const most = 4
	var list report.List
	for _, f := range findings {
		if f.Verdict == finding.Fail && len(list) < most && !isAboutCounters(f) {
			list = append(list, f.Summary)
		}
	}
	if list == nil {
		return nil
	}
	return []report.Section{section("Faults that a check finds (--verbose gives all, with evidence and fixes)", list)}
}

// findingBlock starts each short finding with its first line in one of the configs.
func findingBlock(findings []finding.Finding, full bool, configs []*nxos.Config) report.Block {
	if full {
		return report.Findings(findings)
	}
	var list report.List
	for _, f := range findings {
		item := f.Summary
		switch i := slices.IndexFunc(f.Evidence, func(e finding.Evidence) bool {
			return slices.ContainsFunc(configs, func(c *nxos.Config) bool { return c.Name == e.At.File })
		}); {
		case i >= 0 && len(configs) == 1:
			item = fmt.Sprintf("line %d: %s", f.Evidence[i].At.Line, item)
		case i >= 0:
			item = fmt.Sprintf("%s: %s", f.Evidence[i].At, item)
		}
		list = append(list, item)
	}
	return list
}

// accountFor says what became of every QoS line of a config.
func accountFor(config *nxos.Config, name string, full bool) []report.Block {
	byStatus := map[nxos.Status][]finding.Evidence{}
	table := report.Table{Header: []string{"Line", "Text", "Status"}}
	for _, line := range config.Lines {
		byStatus[line.Status] = append(byStatus[line.Status], line.Evidence())
		status := strings.TrimSuffix(string(line.Status)+": "+line.Reason, ": ")
		table.Rows = append(table.Rows, report.Row(strconv.Itoa(line.At.Line), line.Text, status))
	}
	counts := []string{fmt.Sprint(len(byStatus[nxos.Modelled]), " modelled")}
	for _, status := range []nxos.Status{nxos.Ignored, nxos.NotUnderstood} {
		count := fmt.Sprint(len(byStatus[status]), " ", status)
		if len(byStatus[status]) > 0 {
			count += " (" + lineNumbers(byStatus[status]) + ")"
		}
		counts = append(counts, count)
	}
	if lines := byStatus[nxos.NotModelled]; len(lines) > 0 {
		counts = append(counts, fmt.Sprintf("%d of vPC or VXLAN %s (%s)", len(lines), nxos.NotModelled, lineNumbers(lines)))
	}
	summary := report.Paragraph(output.Plural(len(config.Lines), "QoS line") + name + ": " + strings.Join(counts, ", ") + ".")
	if full {
		return []report.Block{summary, table}
	}
	return []report.Block{summary}
}

func notUnderstood(configs []*nxos.Config) []nxos.Line {
	return slices.DeleteFunc(linesOf(configs), func(l nxos.Line) bool { return l.Status != nxos.NotUnderstood })
}

// lineNumbers spells the first few, as in "lines 4, 9 and 12".
func lineNumbers(evidence []finding.Evidence) string {
	const most = 8
	var numbers []string
	for _, e := range evidence[:min(len(evidence), most)] {
		numbers = append(numbers, strconv.Itoa(e.At.Line))
	}
	if len(evidence) > most {
		numbers = append(numbers, fmt.Sprint(len(evidence)-most, " more"))
	}
	if len(evidence) == 1 {
		return "line " + numbers[0]
	}
	return "lines " + joinWords(numbers, "and")
}

func joinWords(words []string, conjunction string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " " + conjunction + " " + words[len(words)-1]
}
