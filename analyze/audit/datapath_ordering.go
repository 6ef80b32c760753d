package audit

import (
	"fmt"
	"slices"

	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/seen"
)

// benchmarksWith quotes the runs of perftest whose relaxed ordering is one of these.
func (h *pathHost) benchmarksWith(orderings ...seen.Ordering) (evidence []finding.Evidence) {
	for _, b := range h.Benchmarks {
		if slices.Contains(orderings, b.Ordering.V) && b.Test != "ib_write_lat" { // which always has it off
			evidence = append(evidence, shows(b.Ordering, "%s ran with relaxed ordering %s", b.Test, b.Ordering.V)...)
		}
	}
	return evidence[:min(len(evidence), 2)]
}

// quirkyRoots quotes the root ports that mishandle relaxed ordering: those above the NICs, where that is known.
func (h *pathHost) quirkyRoots() (evidence []finding.Evidence) {
	var above []*seen.PCIDevice
	for _, card := range h.cards {
		above = append(above, h.PCI.Chain(card)[1:]...)
	}
	for _, devices := range [][]*seen.PCIDevice{above, h.PCI} {
		for _, d := range devices {
			if family := d.QuirkyRoot(); family != "" {
				text := fmt.Sprintf("%s is a %s root port", d.Label(), family)
				if d.ID != "" {
					text += ", " + d.ID
				}
				evidence = append(evidence, finding.Evidence{At: d.At, Text: text})
			}
		}
		if evidence != nil {
			return slices.Compact(evidence)
		}
	}
	return shows(h.CPUModel, "the CPU is %s", h.CPUModel.V)
}

func (h *pathHost) relaxedOrdering() []finding.Finding {
	family, on := h.family, h.benchmarksWith(seen.RelaxedOn)
	f := finding.Finding{
		Rule: "relaxed-ordering", Verdict: finding.Warn,
		Summary: fmt.Sprintf("This host's %s root ports mishandle PCIe relaxed ordering.", family.V),
		Detail: "Large transfers have taken 250 times as long with it. Only software that asks for it is exposed, as perftest does by default, " +
			"unless the NIC's PCI_WR_ORDERING forces it on all.",
		Next: "At both ends, run perftest with --disable_pcie_relaxed, and set NCCL_IB_PCI_RELAXED_ORDERING=0 and UCX_IB_PCI_RELAXED_ORDERING=off.",
	}
	warned := slices.IndexFunc(h.Benchmarks, func(b *seen.Benchmark) bool { return b.NotCompliant.V })
	switch {
	case family.V.MishandlesRelaxed():
		f.Evidence = slices.Concat(on, h.quirkyRoots())
	case warned >= 0:
		f.Evidence = slices.Concat(on, shows(h.Benchmarks[warned].NotCompliant, "perftest warns that the CPU is not compliant"))
	case on != nil && !family.Known && len(h.PCI) <= len(h.cards)*2:
		f.Verdict, f.Evidence = finding.Unknown, on
		f.Summary, f.Next = "Relaxed ordering is on, and no file shows whether the CPU copes with it.", "Add the output of `lspci -nn`."
		f.Detail = "It is ruinous on Broadwell and Haswell Xeons, and perftest's own warning misses most Haswell ports."
		return []finding.Finding{f}
	default:
		return nil
	}
	if on != nil {
		f.Verdict, f.Summary = finding.Fail, "PCIe relaxed ordering is on, and this host's root ports mishandle it."
	}
	return []finding.Finding{f}
}

func (h *pathHost) strictOrdering() []finding.Finding {
	family, off := h.family, h.benchmarksWith(seen.RelaxedOff, seen.RelaxedUnsupported)
	for _, card := range h.cards {
		if isFalse(card.MayRelax) {
			off = append(off, shows(card.MayRelax, "%s has RlxdOrd-", labelOf(card))...)
		}
	}
	f := finding.Finding{
		Rule: "strict-ordering", Verdict: finding.Warn,
		Summary:  fmt.Sprintf("PCIe relaxed ordering is off, and an %s usually needs it.", family.V),
		Detail:   "One 200G link gave 150 Gb/s without it, though another site was faster so: measure both ways.",
		Evidence: append(off, shows(family, "the CPU is %s", h.CPUModel.V)...),
		Next: "Run a recent perftest without --disable_pcie_relaxed, set NCCL_IB_PCI_RELAXED_ORDERING=1 and UCX_IB_PCI_RELAXED_ORDERING=on, " +
			"and see that `sudo lspci -vv` shows RlxdOrd+ for the NIC.",
	}
	usesGPU := len(h.Benchmarks) == 0 || slices.ContainsFunc(h.Benchmarks, func(b *seen.Benchmark) bool { return b.GPUMemory })
	switch {
	case off == nil:
		return nil
	case family.V == seen.EmeraldRapids && usesGPU:
		f.Summary = "PCIe relaxed ordering is off, and GPU memory on Emerald Rapids needs it."
		f.Detail = "One site had 16 GB/s without it, and over 40 with it."
	case !family.Known:
		f.Verdict, f.Summary = finding.Unknown, "Relaxed ordering is off, and no file shows whether the CPU needs it."
		f.Detail, f.Next = "An EPYC usually does, and an Emerald Rapids for GPU memory.", "Add the output of `grep -H -m1 'model name' /proc/cpuinfo`."
	case family.V != seen.EPYC:
		return nil
	}
	return []finding.Finding{f}
}
