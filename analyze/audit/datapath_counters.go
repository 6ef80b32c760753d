package audit

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A symptom is a set of a NIC's counters that stay still on a healthy host.
type symptom struct {
	rule, what   string // what completes "counters of"
	measures     []seen.Measure
	command      string
	summary, why string
	fix          string
}

// The meanings are those of Linux's Documentation/networking/device_drivers/ethernet/mellanox/mlx5/counters.rst.
var symptoms = []symptom{
	{
		"pcie-stalls", "PCIe stalls", []seen.Measure{seen.PCIeStalls, seen.PCIeOverflows}, "ethtool -S DEVICE",
		"The NIC had to wait for PCIe.", "The link, or the memory behind it, is slower than the traffic.",
		"Check the NIC's link with `sudo lspci -nnvvv`, the job's NUMA node, and what else uses the memory's bandwidth.",
	},
	{
		"pcie-errors", "PCIe signal errors", []seen.Measure{seen.PCIeErrors}, "ethtool -S DEVICE",
		"The NIC's PCIe link has signal errors.", "Each makes the link recover or resend, and may make it train down.",
		"Reseat the card and its riser, try another slot, and update the BIOS and the NIC's firmware.",
	},
	{
		"nic-backlog", "a full receive buffer", []seen.Measure{seen.BufferNearlyFull, seen.PausedTx, seen.PauseWarnings, seen.PauseStorms}, "ethtool -S DEVICE",
		"The NIC's receive buffer fills: this host is a slow receiver.", "The path to memory is the limit, and no switch threshold cures that.",
		"Check the NIC's PCIe link and the job's NUMA node, and give large registered regions huge pages.",
	},
	{
		"receiver-not-ready", "missing receive buffers", []seen.Measure{seen.NoReceiveBuffer, seen.ReceiverNotReady}, "rdma statistic show",
		"Messages arrived before their receiver had posted a buffer.",
		"out_of_buffer counts at the receiver, and RNR NAKs at the sender, which then waits: 655 ms with librdmacm's default timer.",
		"At the receiver, post more buffers, set min_rnr_timer to 12 (0.64 ms), and give the polling thread a CPU of its own.",
	},
}

// growthOf returns how far a counter moved, in a capture or between two pasted readings.
func (h *pathHost) growthOf(c seen.Count) (growth uint64, isKnown bool) {
	if h.Interval.Known {
		return c.Value, true
	}
	return max(c.Value, c.Other.V) - min(c.Value, c.Other.V), c.Other.Known
}

// isSlight forgives pauses for a thousandth of the time, the limit in Collie's example (Kong et al., NSDI 2022).
func (h *pathHost) isSlight(c seen.Count, growth uint64) bool {
	const share = 1000
	return c.Measure == seen.PausedTx && growth <= uint64(max(h.Interval.V, unit.Second)/unit.Microsecond)/share
}

func (h *pathHost) countersGrow(n *seen.NIC, port string) (found []finding.Finding) {
	for _, s := range symptoms {
		var grown, totals, still []finding.Evidence
		for _, c := range n.Counts {
			if !slices.Contains(s.measures, c.Measure) {
				continue
			}
			quote := func(verb string, value uint64) finding.Evidence {
				return finding.Evidence{At: c.At, Text: fmt.Sprintf("%s: %s %s %s", port, c.Label, verb, humanize.Commaf(float64(value)))}
			}
			switch growth, isKnown := h.growthOf(c); {
			case isKnown && growth > 0 && !h.isSlight(c, growth):
				grown = append(grown, quote("grew by", growth))
			case isKnown:
				still = append(still, quote("grew by", growth))
			case c.Value > 0:
				totals = append(totals, quote("is", c.Value))
			}
		}
		f := finding.Finding{Rule: s.rule, Verdict: finding.Warn, Summary: s.summary, Detail: s.why, Evidence: grown, Next: s.fix}
		switch {
		case grown != nil:
		case totals != nil:
			f.Verdict, f.Summary, f.Evidence = finding.Unknown, fmt.Sprintf("One reading cannot show whether the counters of %s grow.", s.what), totals
			f.Detail, f.Next = "They are above zero, but have added up since the boot.", fmt.Sprintf("Save `%s` before and after a test, in one file.", s.command)
		case still != nil && len(h.cards)+len(h.Benchmarks) > 0:
			f.Verdict, f.Summary, f.Evidence = finding.Pass, fmt.Sprintf("The counters of %s stayed still.", s.what), still[:1]
			f.Detail, f.Next = "That holds for the time between the readings.", "Read them under load."
		default:
			continue
		}
		found = append(found, f)
	}
	return found
}
