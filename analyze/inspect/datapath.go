package inspect

import (
	"cmp"
	"fmt"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/fabric/pcie"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
)

func printed[T any](v T) string { return fmt.Sprint(v) }

func (v view) pciBlocks(h *seen.Host) []report.Block {
	if len(h.PCI) == 0 {
		return nil
	}
	cards := h.Cards()
	summary := fmt.Sprintf("%s, with %s.", output.Plural(len(h.PCI), "PCI device"), output.Plural(len(cards), "RDMA card"))
	if family := h.Family(); family.V != "" {
		summary += fmt.Sprintf(" The CPU's family is %s.", family.V)
	}
	table := report.Table{Header: []string{"PCIe link of", "Trained", "Can do", "Port above", "Payload", "Read request", "NUMA"}}
	for _, card := range cards {
		for i, hop := range h.PCI.Hops(card) {
			d := hop.Lower
			row := report.Row(cmp.Or(d.Label(), d.Port, "(no address)"), hop.Trained().Spell(pcie.Link.String), d.Capable.Spell(pcie.Link.String),
				hop.Upper.Capable.Spell(pcie.Link.String), d.Payload.Spell(inBytes), d.ReadRequest.Spell(inBytes), d.NUMANode.Spell(printed))
			if i > 0 {
				row[0].Text = "switch " + row[0].Text
			}
			if i == 0 || v.verbose {
				table.Rows = append(table.Rows, row)
			}
		}
	}
	return append([]report.Block{report.Paragraph(summary)}, v.table(table)...)
}

func (v view) benchmarkBlocks(h *seen.Host) (blocks []report.Block) {
	runs, rest := first(v, h.Benchmarks)
	for _, b := range runs {
		heading := fmt.Sprintf("%s at %s, %s", b.Test, b.At.Short(), output.Plural(len(b.Rows), "row"))
		settings := output.JoinKnown(", ", b.Server.Spell(either("server", "client")), b.Device.V, b.Transport, b.InfiniBand.Spell(either("InfiniBand", "Ethernet")),
			b.MTU.Spell(func(n unit.Bytes) string { return "MTU " + inBytes(n) }), b.Streams.Spell(func(n int) string { return fmt.Sprint(n, " in parallel") }),
			b.ToS.Spell(func(n int) string { return fmt.Sprint("ToS ", n) }), b.Ordering.Spell(func(o seen.Ordering) string { return "relaxed ordering " + string(o) }),
			either("both directions summed", "")(b.BothWays), either("loopback", "")(b.Loopback), either("GPU memory", "")(b.GPUMemory), b.Failure.V)
		table := report.Table{Header: []string{"Bytes", "Average", "Peak", "Latency", "99%", "Most"}}
		for _, row := range b.Rows {
			table.Rows = append(table.Rows, report.Row(cmp.Or(ifSet(row.Size, output.Count), output.Absent), ifSet(row.Rate, unit.Rate.Short), ifSet(row.Peak, unit.Rate.Short),
				ifSet(row.Latency, unit.Time.Short), ifSet(row.P99, unit.Time.Short), ifSet(row.Most, unit.Time.Short)))
		}
		if len(b.Rows) == 1 && b.Rows[0].Size == 0 {
			blocks = append(blocks, report.Paragraph(output.JoinKnown(": ", b.Test+" at "+b.At.Short(), output.JoinKnown(", ", table.Rows[0][1].Text, table.Rows[0][3].Text, settings))+"."))
			continue
		}
		const sweep = 23 // the rows of -a, of which the last matter most
		whole := view{v.Lab, v.verbose || len(b.Rows) <= sweep}
		blocks = append(append(blocks, report.Paragraph(output.JoinKnown(": ", heading, settings)+".")), whole.table(table)...)
	}
	return append(blocks, rest...)
}

func ifSet[T comparable](v T, how func(T) string) string {
	return seen.Fact[T]{V: v, Known: v != *new(T)}.Spell(how)
}
