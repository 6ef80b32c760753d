package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/diagnose"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios"
)

// causeSections give the first cause and every supported one in full, and the rest in a line each.
func causeSections(causes []*diagnose.Cause, full bool) (sections []report.Section) {
	var open report.List
	var excluded []string
	for i, c := range causes {
		switch {
		case c.Status == diagnose.RuledOut:
			excluded = append(excluded, fmt.Sprintf("%s (%s)", c.ID, strings.TrimSuffix(c.Summary, ".")))
		case i == 0 || full || c.Status == diagnose.Supported:
			sections = append(sections, causeSection(c, full))
		default:
			open = append(open, fmt.Sprintf("%s, possible: %s To decide: %s", c.ID, c.Summary, c.Test))
		}
	}
	others := section("Other causes")
	if open != nil {
		others.Blocks = append(others.Blocks, open)
	}
	if excluded != nil {
		others.Blocks = append(others.Blocks, report.Paragraph("Ruled out: "+strings.Join(excluded, "; ")+"."))
	}
	if others.Blocks != nil {
		sections = append(sections, others)
	}
	return sections
}

func causeSection(c *diagnose.Cause, full bool) report.Section {
	s := section(fmt.Sprintf("%s, %s", c.ID, c.Status), report.Paragraph(c.Summary))
	var evidence report.List
	for _, e := range c.Evidence {
		if e.At.File != "" {
			e.Text += " (" + e.At.Short() + ")"
		}
		evidence = append(evidence, e.Text)
	}
	if evidence != nil {
		s.Blocks = append(s.Blocks, evidence)
	}
	if c.Status == diagnose.Possible {
		s.Blocks = append(s.Blocks, report.Paragraph("To decide: "+c.Test))
	}
	s.Blocks = append(s.Blocks, fixBlocks(c, full)...)
	return s
}

func fixBlocks(c *diagnose.Cause, full bool) (blocks []report.Block) {
	word := "Fix"
	if c.Status != diagnose.Supported {
		word = "If so, the fix"
	}
	// Said before the lines, which a reader in a hurry will paste.
	costs := c.Trial != nil && c.Trial.Costs() && (c.Fix != nil || c.Trial.Helps())
	if costs {
		word += ", at a cost of " + c.Trial.Cost() + " of the simulated throughput"
	}
	switch t := c.Trial; {
	case c.Fix != nil && full:
		blocks = append(blocks, report.Change(*c.Fix))
	case c.Fix != nil:
		blocks = append(blocks, report.Paragraph(word+": "+c.Fix.Purpose+"."), withRollback(c.Fix), report.Paragraph("It touches "+precautionsOf(c.Fix)))
	case t != nil && t.Helps() && len(t.Set) > 0:
		blocks = append(blocks, report.Paragraph(word+": "+t.Purpose+". In a scenario:"), asFlags(t.Set))
	case t != nil && t.Helps():
		blocks = append(blocks, report.Paragraph(word+": "+t.Purpose+"."))
	case t != nil:
		blocks = append(blocks, report.Paragraph("Tried, and it does not cure it: "+t.Purpose+"."))
	}
	if t := c.Trial; t != nil {
		heading := "simulated"
		if t.Workload != "" {
			blocks = append(blocks, report.Paragraph("Simulated on a twin, under "+t.Workload+":"))
			heading = ""
		}
		blocks = append(blocks, trialTable(heading, t))
		if costs {
			blocks = append(blocks, report.Paragraph("That costs throughput, most of all in short transfers, as senders are slow to recover from a cut. "+
				"`rocelab tune` searches for settings that keep it."))
		}
	}
	return blocks
}

// trialTable has columns for RNR NAKs and latency only where there are any.
func trialTable(heading string, t *diagnose.Trial) report.Table {
	table := report.Table{
		Header: []string{heading, "pauses", "marks", "drops", "Gb/s", "mean completion"},
		Rows:   [][]report.Cell{totalsRow("before", &t.Before), totalsRow("after", &t.After)},
	}
	add := func(title, before, after string) {
		table.Header = append(table.Header, title)
		table.Rows[0], table.Rows[1] = append(table.Rows[0], report.Row(before)...), append(table.Rows[1], report.Row(after)...)
	}
	if t.Before.RNRNAKs+t.After.RNRNAKs > 0 {
		add("RNR NAKs", output.Count(t.Before.RNRNAKs), output.Count(t.After.RNRNAKs))
	}
	spell := func(p99 counter.Reading[unit.Time]) string {
		if !p99.Known {
			return "unfinished"
		}
		return p99.V.Short()
	}
	if t.Tail != nil {
		add("p99 latency", spell(t.Tail.Before), spell(t.Tail.After))
	}
	return table
}

// withRollback gives the rollback as comments, so that pasting the whole block does not undo it.
func withRollback(change *finding.Change) report.Code {
	comment := "#" // the safe guess: a switch does not act on such a line, but a shell runs one that starts with !
	if first := strings.Fields(change.Lines[0])[0]; slices.Contains([]string{"policy-map", "class-map", "interface", "hardware", "system", "priority-flow-control", "no"}, first) {
		comment = "!"
	}
	lines := slices.Clone(report.Code(change.Lines))
	for _, line := range change.Rollback {
		lines = append(lines, comment+" roll back: "+line)
	}
	return lines
}

func precautionsOf(c *finding.Change) string {
	return fmt.Sprintf("%s. Interrupts traffic: %s. Verify: %s.", c.Ports, c.Interrupts, c.Verify)
}

func asFlags(set []scenarios.Override) (flags report.Code) {
	for _, o := range set {
		flags = append(flags, "--set "+o.Path+"="+o.Value)
	}
	return flags
}

// refusals says which remedies the switches cannot take.
func refusals(d *diagnose.Diagnosis) (sections []report.Section) {
	if len(d.Refused) > 0 {
		sections = append(sections, section("Not tried", report.List(d.Refused)))
	}
	return sections
}

// rootSections follow the pauses upstream from the roots that have most.
func rootSections(roots []*diagnose.Root, full bool) (sections []report.Section) {
	most := 1
	if full {
		most = 5
	}
	for _, r := range roots[:min(len(roots), most)] {
		if !r.Port.Known {
			continue
		}
		s := section(fmt.Sprintf("The pauses start at %s (%s)", r.Name(), output.Plural(r.PauseFrames, "frame")), treeOf(r, full))
		if r.OrPorts != nil {
			s.Blocks = append(s.Blocks, report.Paragraph("The counters fit "+nxos.ListPorts(r.OrPorts)+" as well: see which holds a backlog under load in `show queuing interface`."))
		}
		s.Blocks = append(s.Blocks, victimBlocks(r, full)...)
		sections = append(sections, s)
	}
	if len(sections) > 0 && len(roots) > most {
		last := &sections[len(sections)-1]
		last.Blocks = append(last.Blocks, report.Paragraph(fmt.Sprintf("Pauses also start at %s, the next being %s with %s. --format json lists all.",
			output.Plural(len(roots)-most, "other port"), roots[most].Name(), output.Count(roots[most].PauseFrames))))
	}
	return sections
}

// treeOf lists the paused ports, nearest first, and of each switch's only the worst unless full.
func treeOf(r *diagnose.Root, full bool) report.Table {
	const mostOfASwitch, most = 3, 12
	table := report.Table{Header: []string{"Hop", "This port", "pauses", "Frames", "Paused for"}}
	hops := slices.Clone(r.Paused)
	slices.SortStableFunc(hops, func(a, b diagnose.Hop) int {
		return cmp.Or(a.Depth-b.Depth, cmp.Compare(b.PauseFrames, a.PauseFrames))
	})
	listed := map[string]int{}
	for _, hop := range hops {
		node, _, _ := strings.Cut(hop.By, ":")
		if listed[node]++; !full && len(hops) > most/2 && (listed[node] > mostOfASwitch && !strings.Contains(hop.Port, ":") || len(table.Rows) == most) {
			continue
		}
		held := output.Absent
		if hop.Held.Known {
			held = hop.Held.V.Short()
		}
		table.Rows = append(table.Rows, report.Row(fmt.Sprint(hop.Depth), hop.By, hop.Port, output.Count(hop.PauseFrames), held))
	}
	if rest := len(hops) - len(table.Rows); rest > 0 {
		table.Rows = append(table.Rows, report.Row("", fmt.Sprintf("and %d more", rest), "", "", ""))
	}
	return table
}

func victimBlocks(r *diagnose.Root, full bool) []report.Block {
	const most = 3
	if len(r.Victims) == 0 {
		return nil
	}
	var list report.List
	for i, v := range r.Victims {
		if i == most && !full {
			list = append(list, fmt.Sprintf("and %d more", len(r.Victims)-most))
			break
		}
		item := fmt.Sprintf("%s to %s waits at %s", v.From, v.To, v.PausedAt)
		if v.Goodput.Known && v.Unhindered.Known {
			item += fmt.Sprintf(": it gets %s in simulation, and %s without the root's traffic", v.Goodput.V.Short(), v.Unhindered.V.Short())
		}
		list = append(list, item)
	}
	lead := "Victims, which do not go through the root:"
	if r.Victims[0].Estimated {
		lead = "Likely victims, which do not go through the root (the pairs are estimated from byte counts):"
	}
	return []report.Block{report.Paragraph(lead), list}
}
