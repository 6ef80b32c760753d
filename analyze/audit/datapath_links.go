package audit

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/pcie"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
)

const wholeLspci = "Add the whole output of `sudo lspci -nnvvv`."

func unknownLink(evidence []finding.Evidence) finding.Finding {
	return finding.Finding{
		Rule: "pcie-downgraded", Verdict: finding.Unknown, Summary: "No file shows the NIC's PCIe link, so it was not judged.",
		Detail: "lspci prints links and packet sizes only with -vv, and only for root.", Evidence: evidence, Next: wholeLspci,
	}
}

func labelOf(d *seen.PCIDevice) string { return cmp.Or(d.Label(), d.Port, "the NIC") }

func citeDevice(d *seen.PCIDevice) []finding.Evidence {
	return []finding.Evidence{{At: d.At, Text: labelOf(d) + " is " + cmp.Or(d.Name, d.ID, "taken for a NIC")}}
}

func citeHop(hop seen.PCIHop) []finding.Evidence {
	return slices.Concat(
		shows(hop.Trained(), "%s has trained to %s", labelOf(hop.Lower), hop.Trained().V),
		shows(hop.Lower.Capable, "it can do %s", hop.Lower.Capable.V),
		shows(hop.Upper.Capable, "the port above it, %s, can do %s", hop.Upper.Label(), hop.Upper.Capable.V))
}

// demand is what a card's live ports can carry: all together, and the fastest alone. Both are zero if unknown.
func (h *pathHost) demand(card *seen.PCIDevice) (all, fastest unit.Rate, evidence []finding.Evidence) {
	// A port may be shown twice, under names that nothing joins.
	byRDMAName := slices.ContainsFunc(h.ports[card], func(n *seen.NIC) bool { return n.RDMADevice.Known && n.Rate.Known })
	for _, n := range h.ports[card] {
		if !n.Rate.Known || isFalse(n.Up) || byRDMAName && !n.RDMADevice.Known {
			continue
		}
		limit := pcie.Wire{Rate: n.Rate.V, InfiniBand: n.InfiniBand.V}.Limit(pcie.Bulk, pcie.LargestMTU)
		all, fastest = all+limit, max(fastest, limit)
		evidence = append(evidence, shows(n.Rate, "%s runs at %s", cmp.Or(n.Netdev.V, n.RDMADevice.V, "its port"), n.Rate.V.Short())...)
	}
	if all == 0 && h.options.Speed > 0 {
		all = pcie.Wire{Rate: h.options.Speed, InfiniBand: h.options.InfiniBand}.Limit(pcie.Bulk, pcie.LargestMTU)
		return all, all, []finding.Evidence{{Text: "--speed gives its port " + h.options.Speed.Short()}}
	}
	return all, fastest, evidence
}

// downgraded judges each link from the card up, and no other: idle GPUs and empty slots train down by design.
func (h *pathHost) downgraded(card *seen.PCIDevice) (found []finding.Finding) {
	hops := h.PCI.Hops(card)
	if !hops[0].Trained().Known || !card.Capable.Known && !card.Downgraded.V {
		return []finding.Finding{unknownLink(citeDevice(card))}
	}
	for _, hop := range hops {
		trained, possible := hop.Trained(), hop.Possible()
		isBelow := func(link seen.Fact[pcie.Link]) bool {
			return link.Known && (trained.V.Generation < link.V.Generation || trained.V.Lanes < link.V.Lanes)
		}
		// A switch's uplink that is as fast as its ends allow matters only if the card is faster.
		isShort := isBelow(possible) || isBelow(hop.Lower.Capable) && trained.V.Raw() < cmp.Or(card.Capable, trained).V.Raw()
		if trained.Known && (isShort || !possible.Known && hop.Lower.Downgraded.V) {
			found = append(found, h.shortHop(card, hop, isBelow(possible)))
		}
	}
	if found != nil {
		return found
	}
	return []finding.Finding{{
		Rule: "pcie-downgraded", Verdict: finding.Pass, Summary: fmt.Sprintf("The NIC's PCIe link has trained to %s, all that it can do.", hops[0].Trained().V),
		Detail: "So has each link above it that the files show.", Evidence: citeHop(hops[0]), Next: "Check again after work on the server.",
	}}
}

func (h *pathHost) shortHop(card *seen.PCIDevice, hop seen.PCIHop, belowPossible bool) finding.Finding {
	trained, capable := hop.Trained().V, hop.Lower.Capable
	path := pcie.Path{Link: trained, MaxPayload: card.Payload.V, MaxReadRequest: card.ReadRequest.V}
	all, _, ports := h.demand(card)
	subject := "The NIC's PCIe link"
	if hop.Lower != card {
		subject = "A PCIe link above the NIC"
	}
	f := finding.Finding{
		Rule: "pcie-downgraded", Evidence: append(citeHop(hop), ports...),
		Summary: fmt.Sprintf("%s has trained to %s, and it can do %s.", subject, trained, capable.V),
		Detail:  fmt.Sprintf("That carries about %s.", path.Expected().Short()),
		Next:    "Reseat the card and its riser, check the slot's speed and bifurcation in the BIOS, or move the card to a full slot.",
	}
	isSure := belowPossible && (hop.Upper.Capable.Known || trained.Lanes < capable.V.Lanes)
	switch {
	case !capable.Known:
		f.Summary, f.Next = fmt.Sprintf("%s is downgraded to %s.", subject, trained), f.Next+" "+wholeLspci
	case !hop.Upper.Capable.Known:
		f.Detail += " No file shows the port above it, so the slot may be the limit."
	case belowPossible:
		f.Detail += " Both ends can do more, so the link did not train as it should."
	default:
		f.Detail, f.Next = f.Detail+" The slot can do no more.", fmt.Sprintf("Move the card to a slot that has %s.", capable.V)
	}
	switch suffices := all > 0 && path.Covers(all); {
	case suffices && !isSure:
		f.Verdict, f.Summary = finding.Pass, fmt.Sprintf("%s runs at only %s, which is enough for its ports.", subject, trained)
		f.Next = "Check again before another port is used."
	case suffices:
		f.Verdict, f.Detail = finding.Warn, f.Detail+" It is still enough for the ports in use."
	default:
		f.Verdict = failIf(isSure || all > 0)
	}
	return f
}

func (h *pathHost) tooSlow(card *seen.PCIDevice) []finding.Finding {
	a := h.PCI.Attachment(card)
	if !a.Link.Known {
		return nil
	}
	all, fastest, ports := h.demand(card)
	path := a.Path()
	f := finding.Finding{
		Rule: "pcie-too-slow", Verdict: finding.Warn,
		Summary: fmt.Sprintf("PCIe %s carries about %s, and the NIC's ports %s.", a.Link.V, path.Expected().Short(), all.Short()),
		Detail:  "A NIC that receives faster than it can write to memory pauses its switch.",
		Evidence: slices.Concat(shows(a.Link, "the slowest link above %s is %s", labelOf(card), a.Link.V),
			shows(a.Payload, "its payload size is %d B", a.Payload.V), ports),
		Next: "Use a wider or faster slot and card, or expect no more than the estimate.",
	}
	if !a.Payload.Known {
		f.Detail += fmt.Sprintf(" A payload size of %d B is assumed.", pcie.UsualMaxPayload)
	}
	switch {
	case all == 0:
		f.Verdict, f.Summary = finding.Unknown, fmt.Sprintf("PCIe %s carries about %s; no file gives its ports' rate.", a.Link.V, path.Expected().Short())
		f.Next = "Add the output of `ibdev2netdev -v` and `ibstat`, or give --speed."
	case path.Covers(all):
		f.Verdict, f.Next = finding.Pass, "Check again before another port is used."
	case path.Covers(fastest):
		f.Detail += " Each port alone has enough."
		f.Next = "Do not count on both ports at full rate at once, or use a card for each."
	case a.Link.V.Raw() < a.Best.V.Raw():
		return nil // the downgrade says so
	}
	return []finding.Finding{f}
}

func (h *pathHost) payloadSmall(card *seen.PCIDevice) []finding.Finding {
	chain, a := h.PCI.Chain(card), h.PCI.Attachment(card)
	if !a.Link.Known {
		return nil
	}
	f := finding.Finding{
		Rule: "pcie-payload", Verdict: finding.Unknown, Summary: "No file shows the NIC's PCIe payload size.", Evidence: citeDevice(card), Next: wholeLspci,
		Detail: "Each PCIe packet has 24 B of headers, so a small payload wastes the link.",
	}
	if !card.Payload.Known {
		return []finding.Finding{f}
	}
	allowed := card.MostPayload
	for _, d := range chain {
		if d.MostPayload.Known && (!allowed.Known || d.MostPayload.V < allowed.V) {
			allowed = d.MostPayload
		}
	}
	// Every recent root port takes 256 B, and only the root port can tell of more.
	if isWhole := len(chain)%2 == 0 && chain[len(chain)-1].MostPayload.Known; !isWhole {
		allowed.V = min(cmp.Or(allowed.V, pcie.UsualMaxPayload), pcie.UsualMaxPayload)
	}
	f.Evidence = append(shows(card.Payload, "%s has MaxPayload %d", labelOf(card), card.Payload.V), shows(allowed, "the path takes at least %d", allowed.V)...)
	f.Verdict, f.Summary = finding.Pass, fmt.Sprintf("The NIC's PCIe payload size is %d B.", card.Payload.V)
	f.Next = "Check again after a BIOS update."
	if card.Payload.V < allowed.V {
		larger := a.Path()
		larger.MaxPayload = allowed.V
		f.Verdict, f.Summary = finding.Warn, fmt.Sprintf("The NIC's PCIe payload size is %d B, where %d B should be possible.", card.Payload.V, allowed.V)
		f.Detail += fmt.Sprintf(" It carries about %s, and would carry %s.", a.Path().Expected().Short(), larger.Expected().Short())
		f.Next = "Raise the maximum payload size in the BIOS. Another device under the same root port may hold it down. Do not use setpci: both ends must agree."
	}
	return []finding.Finding{f}
}

func (h *pathHost) readRequestSmall(card *seen.PCIDevice) []finding.Finding {
	const advised = 4096
	if !card.ReadRequest.Known || card.ReadRequest.V >= advised {
		return nil
	}
	return []finding.Finding{{
		Rule: "pcie-read-request", Verdict: finding.Warn,
		Summary:  fmt.Sprintf("The NIC asks for at most %d B in a PCIe read, and tuning guides advise %d.", card.ReadRequest.V, advised),
		Detail:   "It costs a few per cent at most when the NIC sends, and many hosts reach line rate with 512.",
		Evidence: shows(card.ReadRequest, "%s has MaxReadReq %d", labelOf(card), card.ReadRequest.V),
		Next:     "Try `sudo setpci -s ADDRESS CAP_EXP+8.w=5000:7000`, which changes only that field and is lost at a reboot.",
	}}
}

var computeGPU = regexp.MustCompile(`^(10de|1002|1da3):|NVIDIA|AMD/ATI|Habana`)

// acsRedirects looks where a GPU and the card share a PCIe switch. Elsewhere their traffic passes the root anyway.
func (h *pathHost) acsRedirects(card *seen.PCIDevice) []finding.Finding {
	f := finding.Finding{
		Rule: "acs-redirects", Verdict: finding.Pass, Summary: "ACS lets the NIC and the GPUs beside it talk directly.",
		Detail: "Only GPUDirect traffic is affected, not transfers to the host's memory.", Next: "Check again after a reboot, which can turn ACS back on.",
	}
	own := h.PCI.Chain(card)
	var between []*seen.PCIDevice
	for _, gpu := range h.PCI {
		if gpu.Kind != seen.PCIGPU || !computeGPU.MatchString(gpu.ID+gpu.Name) {
			continue
		}
		its := h.PCI.Chain(gpu)
		if i := slices.IndexFunc(its, func(d *seen.PCIDevice) bool { return slices.Contains(own[1:], d) }); i > 0 {
			between = slices.Concat(between, its[1:i], own[1:slices.Index(own, its[i])])
		}
	}
	if between == nil {
		return nil
	}
	redirecting := slices.DeleteFunc(slices.Clone(between), func(d *seen.PCIDevice) bool { return !d.Redirects.V })
	isGuest := slices.ContainsFunc(h.PCI, (*seen.PCIDevice).IsEmulated)
	switch f.Evidence = citeDevice(between[0]); {
	case isGuest:
		f.Verdict, f.Summary = finding.Unknown, "This is a virtual machine, so its host decides on ACS."
		f.Next = "Keep ACS on for a guest, and check that ATS is on in the NIC's firmware (`mlxconfig -d DEVICE query ATS_ENABLED`)."
	case len(redirecting) > 0:
		f.Verdict, f.Summary = finding.Warn, "ACS sends traffic between the NIC and its GPU up to the CPU."
		f.Evidence = shows(redirecting[0].Redirects, "%s has ReqRedir+ or CmpltRedir+", redirecting[0].Label())
		f.Next = "If no virtual machine uses these devices, turn ACS off in the BIOS, or on each such bridge with `sudo setpci -s ADDRESS ECAP_ACS+6.w=0000`."
	case slices.ContainsFunc(between, func(d *seen.PCIDevice) bool { return !d.Payload.Known }): // only lspci -vv shows either
		f.Verdict, f.Summary, f.Next = finding.Unknown, "No file shows ACS on the bridges between the NIC and its GPU.", wholeLspci
	}
	return []finding.Finding{f}
}

func (h *pathHost) haswellPrefetch(card *seen.PCIDevice) []finding.Finding {
	family := h.family
	if family.V != seen.Haswell || card.Trained.V.Lanes != 16 {
		return nil
	}
	return []finding.Finding{{
		Rule: "haswell-prefetch", Verdict: finding.Unknown, Summary: "An x16 NIC on Haswell needs I/O non-posted prefetching off, which no file shows.",
		Detail:   "NVIDIA's mlnx_tune gives this advice.",
		Evidence: append(shows(family, "the CPU is a Haswell"), shows(card.Trained, "%s has trained to %s", labelOf(card), card.Trained.V)...),
		Next:     "Look for I/O Non-Posted Prefetching in the BIOS, and disable it.",
	}}
}
