package inspect

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
)

func (v view) hostBlocks(h *seen.Host) []report.Block {
	blocks := v.sectionBlocks(h.Sections, nil)
	nics, rest := first(v, h.AllNICs())
	for _, n := range nics {
		var table report.Table
		for _, row := range nicRows(n) {
			if row[1] != "" {
				table.Rows = append(table.Rows, report.Row(row[:]...))
			}
		}
		blocks = append(blocks, table)
	}
	return slices.Concat(blocks, rest, v.cpuBlocks(h), v.pciBlocks(h), v.benchmarkBlocks(h))
}

func nicRows(n *seen.NIC) [][2]string {
	var settings []string
	for _, key := range slices.Sorted(maps.Keys(n.Settings)) {
		settings = append(settings, strings.TrimPrefix(key, "dcqcn.")+"="+n.Settings[key].V)
	}
	counters := spellCounts(n.Counts)
	if counters == "" && len(n.Counts) > 0 {
		counters = fmt.Sprintf("all %d are zero", len(n.Counts))
	}
	return [][2]string{
		{"NIC", cmp.Or(output.JoinKnown(", ", n.Netdev.V, n.RDMADevice.V, n.PCIAddress.V, n.ToolDevice.V, n.MAC.V), noName)},
		{"Guessed", n.Guess},
		{"Hardware", output.JoinKnown(", ", n.Model.V, n.Driver.V, n.Firmware.V, n.InfiniBand.Spell(either("native InfiniBand", "")))},
		{"Link", output.JoinKnown(", ", n.Up.Spell(either("up", "down")), n.Rate.Spell(unit.Rate.Short), n.MTU.Spell(func(n unit.Bytes) string { return "MTU " + inBytes(n) }))},
		{"QoS", output.JoinKnown(", ",
			n.TrustsDSCP.Spell(either("trusts DSCP", "trusts PCP")),
			n.PFCPriorities.Spell(func(set device.PrioritySet) string { return "PFC on " + cmp.Or(set.String(), "no priority") }),
			n.LinkPause.Spell(either("link-level pause on", "link-level pause off")),
			n.FirmwareDCBX.Spell(either("DCBX in firmware", "")),
			n.RunsDCQCN.Spell(either("runs DCQCN", "may not run DCQCN")))},
		{"Settings", strings.Join(settings, " ")},
		{"Counters", counters},
	}
}
