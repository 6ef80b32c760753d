package inspect

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/collect"
	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

func switchHeading(s *collect.Switch) string {
	platform := ""
	if p := s.Profile(); p != nil {
		platform = "platform " + p.Name
	}
	return output.JoinKnown(", ", "Switch "+cmp.Or(s.Name.V, noName), s.Model.V, s.Release.Spell(func(r string) string { return "release " + r }), platform)
}

func (v view) switchBlocks(s *collect.Switch) []report.Block {
	var places []source.Position
	for _, line := range cmp.Or(s.Config, &nxos.Config{}).Lines {
		places = append(places, line.At)
	}
	blocks := slices.Concat(v.sectionBlocks(s.Sections, places), v.configBlocks(s.Config), v.portBlocks(s), v.classBlocks(s), v.bufferBlocks(s))
	if v.verbose {
		var lines []string
		for _, port := range slices.Concat(s.Ports, s.Internal) {
			if counts := spellCounts(port.Counts); counts != "" {
				lines = append(lines, port.Name+": "+counts)
			}
		}
		blocks = append(blocks, v.list(lines)...)
	}
	return blocks
}

func (v view) configBlocks(config *nxos.Config) []report.Block {
	if config == nil {
		return nil
	}
	var items []string
	const few = 5
	tally := map[nxos.Status]int{}
	for _, line := range config.Lines {
		tally[line.Status]++
	}
	for _, status := range []nxos.Status{nxos.NotUnderstood, nxos.NotModelled, nxos.Ignored, nxos.Modelled} {
		for _, line := range config.Lines {
			if line.Status != status {
				continue
			}
			if v.verbose || status == nxos.NotUnderstood || status == nxos.NotModelled || status == nxos.Ignored && tally[status] <= few {
				items = append(items, output.JoinKnown(": ", fmt.Sprintf("%s, `%s`, is %s", line.At.Short(), line.Text, status), line.Reason))
			}
		}
	}
	unmodelled := ""
	if n := tally[nxos.NotModelled]; n > 0 {
		unmodelled = fmt.Sprint(n, " not modelled, ")
	}
	summary := fmt.Sprintf("%s: %d modelled, %d ignored, %s%d not understood.", output.Plural(len(config.Lines), "QoS line"),
		tally[nxos.Modelled], tally[nxos.Ignored], unmodelled, tally[nxos.NotUnderstood])
	return append([]report.Block{report.Paragraph(summary)}, v.list(items)...)
}

// portBlocks puts the ports with pauses, marks or drops first, and those that are down last.
func (v view) portBlocks(s *collect.Switch) []report.Block {
	table := report.Table{Header: []string{"Port", "Link", "MTU", "PFC", "Pauses sent", "Pauses received", "Marks", "Drops in", "Drops out", "CRC errors"}}
	var ranked [3][][]report.Cell
	for _, p := range slices.Concat(s.Ports, s.Internal) {
		c, rank := p.Counters(), 1
		cells := []string{p.Name, p.Rate.Spell(unit.Rate.Short), p.MTU.Spell(inBytes), spellPFC(p)}
		if p.Up.Known && !p.Up.V {
			cells[1], rank = "down", 2
		}
		cells[1] = output.JoinKnown(" in ", cells[1], p.Channel.V)
		for _, count := range []counter.Count{c.PauseTx, c.PauseRx, c.ECNMarked, p.Total(seen.IngressDrops), p.Total(seen.EgressDrops), p.Total(seen.CRCErrors)} {
			if cells = append(cells, seen.Fact[int64]{V: count.V, Known: count.Known}.Spell(output.Count[int64])); count.V > 0 {
				rank = 0
			}
		}
		if strings.Join(cells[1:], "") != "" {
			ranked[rank] = append(ranked[rank], report.Row(cells...))
		}
	}
	table.Rows = slices.Concat(ranked[:]...)
	return v.table(table)
}

func inBytes(n unit.Bytes) string { return fmt.Sprint(int64(n)) }

func spellPFC(p *seen.SwitchPort) string {
	state := p.PFCActive.Spell(either("on", "off"))
	if p.PFCActive.V && p.PFCPriorities.V != 0 {
		state += " " + p.PFCPriorities.V.String()
	}
	if p.PFCMode.V == "auto" {
		return output.JoinKnown(": ", "auto", state)
	}
	return cmp.Or(state, p.PFCMode.V)
}

// classBlocks gives one row to the ports that show the same thresholds for a group.
func (v view) classBlocks(s *collect.Switch) []report.Block {
	type row [8]string
	var order []row
	ports := map[row][]string{}
	for _, p := range s.Ports {
		for _, c := range p.Classes {
			share := c.Weight.Spell(func(w int) string { return fmt.Sprint(w, "%") })
			if c.Strict.V > 0 {
				share = "strict"
			}
			r := row{
				fmt.Sprint(c.Group), c.NoDrop.Spell(either("yes", "no")), share, c.MTU.Spell(inBytes),
				c.XOFF.Spell(unit.Bytes.Short), c.XON.Spell(unit.Bytes.Short), c.Buffer.Spell(unit.Bytes.Short),
				output.JoinKnown(" to ", c.Kmin.Spell(unit.Bytes.Short), c.Kmax.Spell(unit.Bytes.Short)),
			}
			if !v.verbose && !c.NoDrop.V && c.XOFF.V == 0 && !c.Kmin.Known {
				continue
			}
			if ports[r] == nil {
				order = append(order, r)
			}
			ports[r] = append(ports[r], p.Name)
		}
	}
	table := report.Table{Header: []string{"Shown for", "Group", "No-drop", "Share", "MTU", "Pause at", "Resume at", "Buffer", "WRED"}}
	for _, r := range order {
		table.Rows = append(table.Rows, report.Row(append([]string{nxos.ListPorts(ports[r])}, r[:]...)...))
	}
	return v.table(table)
}

func (v view) bufferBlocks(s *collect.Switch) []report.Block {
	pools := report.Table{Header: []string{"Pool, in cells", "Used", "Peak", "Free", "Size"}}
	for _, p := range s.Pools {
		pools.Rows = append(pools.Rows, report.Row(p.Name, p.Used.Spell(commas), p.Peak.Spell(commas), p.Free.Spell(commas), p.Size.Spell(commas)))
	}
	samples := report.Table{Header: []string{"Polled, so blind to microbursts", "Buffer", "Highest", "Over"}}
	for _, p := range s.Ports {
		if len(p.Samples) > 0 {
			most := slices.MaxFunc(p.Samples, func(a, b seen.BufferSample) int { return cmp.Compare(a.Used.V, b.Used.V) })
			samples.Rows = append(samples.Rows, report.Row(p.Name, most.Buffer, most.Used.Spell(unit.Bytes.Short), most.Window))
		}
	}
	return append(v.table(pools), v.table(samples)...)
}

func commas(n uint64) string { return output.Count(int64(min(n, math.MaxInt64))) }

// spellCounts lists the counters that are above zero.
func spellCounts(counts seen.Counts) string {
	var parts []string
	for _, c := range counts {
		if c.Value > 0 {
			part := seen.Fact[device.Group]{V: c.Group.V, Known: c.Group.Known}.Spell(func(g device.Group) string { return fmt.Sprintf("(group %d)", g) })
			parts = append(parts, output.JoinKnown(" ", c.Label, part, commas(c.Value)))
		}
	}
	return strings.Join(parts, "; ")
}
