package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/audit"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/pcie"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A brake is something between a NIC and its host's memory that can make it a slow receiver. A host's
// CPUs are none: an application that does not run never makes its NIC pause.
type brake struct {
	what     string // as a clause
	evidence []finding.Evidence
	// accounts is true when its arithmetic gives the rate that was seen.
	accounts bool

	purpose, interrupts string
	lines               []string
}

const newJob = "the job must be started again"

// brakesOf returns a NIC's, by its host's files or else its model. Where one accounts for the rate, those
// that only might are left out.
func (f *facts) brakesOf(nic port) []brake {
	brakes := f.slowLink(nic)
	for _, e := range f.Fabric.NICs[nic].PCIe.Effects() {
		if e.Write > 0 && e.Write < f.payloadRate(nic) {
			b := f.preset(nic, e.Key, e.Name == "relaxed-broadwell")
			b.accounts, b.evidence = f.Run != nil, reasoned("%s has pcie.%s: %s, which caps it at %s. That is one case: %s.", f.name(nic), e.Key, e.Name, e.Write.Short(), e.Basis)
			brakes = append(brakes, b)
		}
	}
	brakes = append(brakes, f.shownBrakes(nic, brakes != nil)...)
	return orElse(keep(brakes, func(b brake) bool { return b.accounts }), brakes)
}

func (f *facts) payloadRate(nic port) unit.Rate {
	return pcie.WireLimit(f.rate(nic), f.Fabric.NICs[nic].MTU.V)
}

// siteOf returns the host and card behind a NIC, as far as the files tie them to its switch port.
func (f *facts) siteOf(nic port) (*seen.Host, *seen.PCIDevice) {
	site := f.Sites[nic]
	if site.Host == nil || site.Guessed {
		return nil, nil
	}
	return site.Host, site.Host.CardOf(cmp.Or(site.NIC, &seen.NIC{}))
}

// roomyPath returns the nearest link that keeps up with a NIC's port, even while it sends as much.
func (f *facts) roomyPath(nic port, path pcie.Path) pcie.Path {
	mtu := f.Fabric.NICs[nic].MTU.V
	return path.Widened(unit.Rate(float64(f.payloadRate(nic)) * float64(path.Expected()) / float64(f.linkLimit(nic, path, mtu)) / pcie.Leeway))
}

func (f *facts) sendsAsMuch(nic port) bool { return 2*f.data[nic].V > f.data[nic.Peer()].V }

func (f *facts) linkLimit(nic port, path pcie.Path, mtu unit.Bytes) unit.Rate {
	if f.sendsAsMuch(nic) {
		return path.Both(mtu)
	}
	return path.Write(mtu)
}

func (f *facts) slowLink(nic port) []brake {
	settings := f.Fabric.NICs[nic]
	var shown seen.Attachment
	path := settings.PCIe.Path()
	if host, card := f.siteOf(nic); card != nil {
		if shown = host.PCI.Attachment(card); shown.Link.Known {
			path = shown.Path()
		}
	}
	if !path.IsValid() {
		return nil
	}
	limit, mean, most := f.linkLimit(nic, path, settings.MTU.V), float64(f.meanInto(nic)), float64(f.drainOf(nic))
	const low, high = 0.85, 1.15 // the estimate is of payload, and real links beat it a little
	if limit >= f.payloadRate(nic) || f.Run == nil && (float64(limit) >= pcie.Leeway*float64(f.payloadRate(nic)) || mean > high*float64(path.HardBound())) {
		return nil
	}
	b := brake{
		what: "its PCIe link is too slow for its port", accounts: f.Run != nil || most >= low*float64(limit) && 2*mean >= float64(limit),
		purpose:    fmt.Sprintf("Give the NIC a PCIe link of %s, in a slot and with a card that can do that", f.roomyPath(nic, path).Link),
		interrupts: "yes, the host must be shut down", lines: []string{f.linkCommand(nic)},
	}
	if shown.Link.Known {
		b.evidence = []finding.Evidence{{At: shown.Link.At, Text: fmt.Sprintf("%s: its PCIe link runs at %s", f.name(nic), path.Link)}}
	}
	if best := shown.Best; best.Known && best.V.Raw() > path.Raw() {
		b.what, b.evidence[0].Text = "its PCIe link has trained down", b.evidence[0].Text+", and can do "+best.V.String()
		b.purpose = fmt.Sprintf("Get the NIC's PCIe link back to %s: reseat the card and its riser, check the slot in the BIOS, or move the card", best.V)
	}
	b.evidence = append(b.evidence, reasoned("PCIe %s with a payload size of %d B%s carries about %s%s, and the port brings %s.", path.Link, cmp.Or(path.MaxPayload, pcie.UsualMaxPayload),
		when(f.Run == nil && !shown.Payload.Known, " (assumed)"), limit.Short(), when(f.sendsAsMuch(nic), " each way"), f.payloadRate(nic).Short())...)
	return []brake{b}
}

func (f *facts) linkCommand(nic port) string {
	return "sudo lspci -vv -s " + f.devices(nic).pci + " | grep -E 'LnkCap:|LnkSta:'"
}

func (f *facts) bindCommand(nic port) string {
	return fmt.Sprintf("numactl --cpunodebind=netdev:%s --membind=netdev:%[1]s JOB", f.devices(nic).net)
}

// preset words one of pcie.Effects, by its key.
func (f *facts) preset(nic port, key string, isRelaxed bool) brake {
	switch {
	case key == "numa":
		return brake{what: "its memory is on another NUMA node", purpose: "Run the job on its NIC's NUMA node", interrupts: newJob, lines: []string{f.bindCommand(nic)}}
	case key == "iommu":
		return brake{what: "its IOMMU thrashes", purpose: "Give the job huge pages, or boot with iommu=pt, which no longer shields memory from the host's devices",
			interrupts: "yes, the host must restart", lines: []string{"sudo grubby --update-kernel=ALL --args=iommu=pt"}}
	case isRelaxed:
		return brake{what: "its root port mishandles relaxed ordering", purpose: "Turn PCIe relaxed ordering off at both ends; perftest takes --disable_pcie_relaxed",
			interrupts: newJob, lines: []string{"export NCCL_IB_PCI_RELAXED_ORDERING=0 UCX_IB_PCI_RELAXED_ORDERING=off"}}
	}
	return brake{what: "its CPU needs relaxed ordering", purpose: "Turn PCIe relaxed ordering on, and measure both ways",
		interrupts: newJob, lines: []string{"export NCCL_IB_PCI_RELAXED_ORDERING=1 UCX_IB_PCI_RELAXED_ORDERING=on"}}
}

// shownBrakes are those in a host's files whose size nothing measures.
func (f *facts) shownBrakes(nic port, hasLink bool) (brakes []brake) {
	host, card := f.siteOf(nic)
	if host == nil {
		return nil
	}
	for _, claim := range audit.DrainLimits(host, f.Sites[nic].NIC) {
		var b brake
		switch claim.Rule {
		case "relaxed-ordering", "strict-ordering":
			b = f.preset(nic, "ordering", claim.Rule == "relaxed-ordering")
		case "pcie-errors":
			b = brake{what: "its PCIe link has signal errors"}
		case "pcie-downgraded", "pcie-too-slow":
			// The arithmetic has judged the NIC's own link, unless no file says which that is or two ports share it.
			if hasLink || card != nil && len(host.PortsByCard()[card]) < 2 {
				continue
			}
			b, hasLink = brake{what: "a PCIe link of its host is slow"}, true
		default:
			continue
		}
		if b.lines == nil {
			b.purpose, b.interrupts, b.lines = strings.TrimSuffix(claim.Next, "."), "yes, if the host must be shut down", []string{f.linkCommand(nic)}
		}
		b.evidence = quoteClaim(f.name(nic), claim)
		brakes = append(brakes, b)
	}
	for _, app := range append(seen.Applications(f.Lab.Workloads(host)), nil) {
		if far := host.IsFar(card, app); far.V {
			b := f.preset(nic, "numa", false)
			b.evidence = []finding.Evidence{
				{At: card.NUMANode.At, Text: fmt.Sprintf("%s is on NUMA node %d", f.name(nic), card.NUMANode.V)},
				{At: far.At, Text: "The job is bound to another, which has halved one host's rate and cost others nothing"},
			}
			return append(brakes, b)
		}
	}
	return brakes
}

// quoteClaim gives a finding of check, and the first lines that it rests on.
func quoteClaim(where string, claim audit.Claim) []finding.Evidence {
	return slices.Concat(reasoned("%s: %s [%s]", where, claim.Summary, claim.Rule), claim.Evidence[:min(len(claim.Evidence), 2)])
}

// blameHosts adds to a slow receiver what its hosts show, and gives it their fix.
func (f *facts) blameHosts(c *Cause) {
	const mostNamed = 3
	var reasons []string
	alike, brakesFor := map[string][]port{}, map[string][]brake{}
	for _, nic := range c.at {
		brakes := f.brakesOf(nic)
		reason := reasonOf(brakes)
		if alike[reason] == nil {
			reasons, brakesFor[reason] = append(reasons, reason), brakes
		}
		alike[reason] = append(alike[reason], nic)
	}
	var all []brake
	for _, reason := range reasons[:min(len(reasons), mostNamed)] {
		nics, brakes := alike[reason], brakesFor[reason]
		if brakes == nil {
			all = append(all, brake{
				purpose:    "Let the host take data at the link's rate: see that its PCIe link runs at full speed and width, and run the job beside the NIC",
				interrupts: newJob, lines: []string{f.linkCommand(nics[0]), f.bindCommand(nics[0])},
			})
			continue
		}
		all, c.NamesHost = append(all, brakes...), true
		c.Summary += fmt.Sprintf(" For %s%s, the reason %s.", when(len(nics) > 1, "each of "), f.list(nics), reason)
		for _, b := range brakes {
			c.Evidence = append(c.Evidence, b.evidence...)
		}
	}
	if first := brakesFor[reasons[0]]; first != nil && first[0].accounts && c.Clause == "" {
		c.Clause = f.name(c.at[0]) + " is a slow receiver, as " + first[0].what
	}
	c.remedy = f.speedUp(c.at, all)
}

// reasonOf completes "the reason".
func reasonOf(brakes []brake) string {
	var clauses []string
	for _, b := range brakes {
		clauses = append(clauses, b.what)
	}
	switch {
	case brakes == nil:
		return ""
	case brakes[0].accounts:
		return "is that " + strings.Join(clauses, ", and ")
	}
	return "may be that " + strings.Join(clauses, ", or ") + "; no counter proves that"
}

// speedUp lifts every limit of the NICs, so its effect is the most that the fix can give.
func (f *facts) speedUp(nics []port, brakes []brake) *Remedy {
	r := &Remedy{Purpose: "Let the host take data at the link's rate", replacesPlant: true, edit: editNICs(nics, func(p port, nic *device.NIC) {
		nic.Receive.Drain.V, nic.Receive.StallAt = 0, setting.Value[unit.Time]{}
		path := nic.PCIe.Path()
		if nic.PCIe.Limit.V, nic.PCIe.NUMA.V, nic.PCIe.Ordering.V, nic.PCIe.IOMMU.V = 0, "", "", ""; path.IsValid() {
			nic.PCIe.Link.V = f.roomyPath(p, path).Link
		}
	})}
	r.Change = &finding.Change{Ports: f.list(nics), Verify: "tx_prio*_pause in `ethtool -S " + f.devices(nics[0]).net + "` should stop rising", Rollback: []string{}}
	for _, b := range brakes {
		if !strings.Contains(r.Change.Purpose, b.purpose) {
			r.Change.Purpose, r.Change.Lines = output.JoinKnown(". ", r.Change.Purpose, b.purpose), append(r.Change.Lines, b.lines...)
		}
		if r.Change.Interrupts == "" || r.Change.Interrupts == newJob {
			r.Change.Interrupts = b.interrupts
		}
	}
	return r
}
