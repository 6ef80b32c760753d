package audit

import (
	"fmt"
	"slices"

	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/pcie"
	"github.com/rocelab/rocelab/fabric/seen"
)

// The rules for the path from a NIC to its host's memory are in datapath_*.go.

// A pathHost is a host as those rules see it.
type pathHost struct {
	*seen.Host
	name    string
	cards   []*seen.PCIDevice
	ports   map[*seen.PCIDevice][]*seen.NIC
	family  seen.Fact[seen.CPUFamily]
	options Options
}

func dataPathClaims(host *seen.Host, name string, options Options) (claims []Claim) {
	h := &pathHost{Host: host, name: name, cards: host.Cards(), ports: host.PortsByCard(), family: host.Family(), options: options}
	for _, card := range h.cards {
		for _, rule := range []func(*seen.PCIDevice) []finding.Finding{h.downgraded, h.tooSlow, h.payloadSmall, h.readRequestSmall, h.acsRedirects, h.haswellPrefetch} {
			claims = append(claims, h.at(card.Label(), rule(card))...)
		}
	}
	for _, rule := range []func() []finding.Finding{h.linkNotShown, h.relaxedOrdering, h.strictOrdering, h.iommuTranslates} {
		claims = append(claims, h.at("", rule())...)
	}
	for _, n := range host.AllNICs() {
		port := portOf(n)
		claims = append(claims, h.at(port, slices.Concat(ipoibMode(n), h.countersGrow(n, port)))...)
	}
	return claims
}

func (h *pathHost) at(port string, found []finding.Finding) (claims []Claim) {
	for _, f := range found {
		claims = append(claims, Claim{Finding: f, Places: []Place{{h.name, port}}})
	}
	return claims
}

// drainRules are those whose fault slows what a NIC can hand to its host, with the likeliest first.
var drainRules = []string{"pcie-downgraded", "pcie-too-slow", "relaxed-ordering", "strict-ordering", "pcie-payload", "pcie-stalls", "pcie-errors"}

// DrainLimits returns the faults and warnings that would make one NIC of a host pause its switch, gravest first.
// For a nil NIC, or one whose card is unknown, it returns those of all the host's.
func DrainLimits(host *seen.Host, nic *seen.NIC) []Claim {
	var ports []string
	if nic != nil && host.CardOf(nic) != nil {
		ports = []string{"", "NIC", host.CardOf(nic).Label(), nic.Netdev.V, nic.RDMADevice.V, nic.PCIAddress.V, nic.ToolDevice.V}
	}
	return Merge(slices.DeleteFunc(dataPathClaims(host, host.Name.V, Options{}), func(c Claim) bool {
		return c.Verdict != finding.Fail && c.Verdict != finding.Warn || !slices.Contains(drainRules, c.Rule) ||
			ports != nil && !slices.Contains(ports, c.Places[0].Port)
	}))
}

// showsDataPath reports whether a lab's files give these rules something to judge.
func showsDataPath(h *seen.Host) bool {
	return len(h.Benchmarks)+len(h.SysfsNICs)+len(h.Cards()) > 0 || h.Family().V != ""
}

func (h *pathHost) citeBenchmark() []finding.Evidence {
	return []finding.Evidence{{At: h.Benchmarks[0].At, Text: h.Benchmarks[0].Test + " ran on this host"}}
}

func (h *pathHost) linkNotShown() []finding.Finding {
	if len(h.cards) > 0 || len(h.Benchmarks) == 0 || h.options.PCIe != (pcie.Link{}) {
		return nil
	}
	return []finding.Finding{unknownLink(h.citeBenchmark())}
}

func (h *pathHost) iommuTranslates() []finding.Finding {
	if !h.Translates.Known || len(h.cards)+len(h.Benchmarks) == 0 {
		return nil
	}
	f := finding.Finding{
		Rule: "iommu-translates", Verdict: finding.Warn,
		Summary: "The IOMMU is on without passthrough, so it translates all that the NIC moves.",
		Detail: "This is a risk, not proof of a fault: such a host has reached 96.6 Gb/s on 100G. " +
			"Passthrough gives up the protection of the host's memory from its own devices.",
		Evidence: shows(h.Translates, "the kernel's arguments turn the IOMMU on, and lack iommu=pt"),
		Next:     "If large transfers fall short, add iommu=pt to the kernel's arguments, reboot and measure again.",
	}
	if !h.Translates.V {
		f.Verdict, f.Summary, f.Next = finding.Pass, "The IOMMU is off, or passes the NIC's traffic through.", "Keep that argument."
		f.Detail, f.Evidence = "No transfer waits for a translation.", shows(h.Translates, "the kernel's arguments")
	}
	return []finding.Finding{f}
}

func ipoibMode(n *seen.NIC) []finding.Finding {
	const largest = 65520
	if !n.Connected.Known || isFalse(n.Up) {
		return nil
	}
	f := finding.Finding{
		Rule: "ipoib-mode", Verdict: finding.Warn, Summary: "IP over InfiniBand is in datagram mode, which keeps its packets small.",
		Detail:   "That costs CPU time in TCP tests such as iperf. RDMA does not use this interface, and is no slower for it.",
		Evidence: append(shows(n.Connected, "%s has connected mode %s", n.Netdev.V, onOrOff(n.Connected.V)), shows(n.MTU, "its MTU is %d", n.MTU.V)...),
		Next:     fmt.Sprintf("For TCP, write connected to /sys/class/net/NETDEV/mode and %d to its mtu, on every host.", largest),
	}
	switch {
	case !n.Connected.V && n.Driver.V == "mlx5_core":
		f.Verdict, f.Summary = finding.Pass, "IP over InfiniBand is in datagram mode, as mlx5's offloads need."
		f.Detail, f.Next = "Its enhanced IPoIB has no connected mode.", "Leave it."
	case n.Connected.V && n.MTU.Known && n.MTU.V < largest:
		f.Summary = fmt.Sprintf("IP over InfiniBand is in connected mode, but with an MTU of %d.", n.MTU.V)
	case n.Connected.V:
		f.Verdict, f.Summary = finding.Pass, "IP over InfiniBand is in connected mode."
		f.Detail, f.Next = "This matters to TCP alone.", "Keep the mode and the MTU the same on every host."
	}
	return []finding.Finding{f}
}
