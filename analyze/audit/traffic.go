package audit

import (
	"fmt"
	"math/big"
	"regexp"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/seen"
)

// counted is the counters of a switch port or a NIC, and which of its classes are lossless.
type counted struct {
	Place
	counts           seen.Counts
	isNIC            bool
	groups           []device.Group
	priorities       device.PrioritySet
	classifiesNoDrop bool // the port is meant to carry a lossless class
}

func (d *Device) counted(port *seen.SwitchPort) counted {
	c := counted{Place: Place{d.Name, port.Name}, counts: port.Counts}
	if len(port.Counts) == 0 {
		return c
	}
	v := d.portView(port.Name)
	for g := range device.Group(device.Groups) {
		if class := &v.port.Classes[g]; class.PFC.Enabled.V {
			c.groups, c.priorities = append(c.groups, g), c.priorities|class.CoS.V.Set()
		}
	}
	c.classifiesNoDrop = len(v.noDropGroups()) > 0 || d.Config == nil && port.PFCActive.V
	return c
}

func (c counted) claims() []Claim {
	return slices.Concat(c.drops(), c.idleLossless(), c.linkPauses(), c.watchdogFired())
}

func (c counted) isLossless(n seen.Count) bool {
	if n.Group.Known {
		return slices.Contains(c.groups, n.Group.V)
	}
	return n.Priority.Known && c.priorities.Has(n.Priority.V)
}

func isWholePort(n seen.Count) bool { return !n.Group.Known && !n.Priority.Known }

// highest returns the largest of the counters that have one of the measures and pass the test.
func (c counted) highest(test func(seen.Count) bool, measures ...seen.Measure) (top seen.Count, found bool) {
	for _, n := range c.counts {
		if slices.Contains(measures, n.Measure) && test(n) && (!found || n.Value > top.Value) {
			top, found = n, true
		}
	}
	return top, found
}

func anyCount(seen.Count) bool { return true }

func (c counted) quote(counts ...seen.Count) (evidence []finding.Evidence) {
	for _, n := range counts {
		where := c.Port
		if n.Group.Known {
			where += fmt.Sprint(" qos-group ", n.Group.V)
		}
		evidence = append(evidence, finding.Evidence{At: n.At, Text: fmt.Sprintf("%s: %s %d", where, n.Label, n.Value)})
	}
	return evidence
}

// claim returns a finding whose summary is a format for the sum of the counters and the number of ports.
func (c counted) claim(f finding.Finding, counts ...seen.Count) []Claim {
	noun := "port"
	if c.isNIC {
		noun = "NIC"
	}
	f.Evidence = append(c.quote(counts...), f.Evidence...)
	return []Claim{{Finding: f, Places: []Place{c.Place}, tally: counts[0].Value, sum: func(merged *finding.Finding, claims []Claim) {
		total := new(big.Int)
		for _, each := range claims {
			total.Add(total, new(big.Int).SetUint64(each.tally))
		}
		merged.Summary = fmt.Sprintf(merged.Summary, humanize.BigComma(total), output.Plural(len(claims), noun))
	}}}
}

// fullBuffer tells a port's count of drops for want of buffer from one that has other causes too.
var fullBuffer = regexp.MustCompile(`(?i)overflow|mmu|buffer`)

func (c counted) drops() []Claim {
	f := finding.Finding{
		Rule: "no-drop-drops", Verdict: finding.Fail,
		Summary: "A no-drop class lost packets: %s ingress drops on %s.",
		Detail:  "The counts run from the last clearing.",
		Next:    "Check PFC and the trust mode at the peer (`mlnx_qos -i DEVICE`), then the headroom against the cable's length.",
	}
	// A switch drops its lossy classes at egress, so an ingress that overflows is a lossless one.
	ingress, countsIngress := c.highest(func(n seen.Count) bool {
		return c.isLossless(n) || !c.isNIC && c.classifiesNoDrop && isWholePort(n) && fullBuffer.MatchString(n.Label)
	}, seen.IngressDrops)
	egress, _ := c.highest(c.isLossless, seen.EgressDrops, seen.WatchdogDrops)
	host, _ := c.highest(c.isLossless, seen.HostBufferDrops, seen.HostCongestionDrops)
	discards, _ := c.highest(isWholePort, seen.IngressDrops)
	pauses, countsPauses := c.highest(anyCount, seen.PauseTx)
	var claims []Claim
	switch {
	case ingress.Value > 0 && !countsPauses:
		claims = c.claim(f, ingress)
	case ingress.Value > 0 && pauses.Value > 0:
		f.Detail += " Pauses were sent, so the peer ignored them, or the headroom is too small."
		claims = c.claim(f, ingress, pauses)
	case ingress.Value > 0:
		f.Detail += " No pause was sent, so PFC was not working for this traffic."
		claims = c.claim(f, ingress, pauses)
	case discards.Value > 0 && c.classifiesNoDrop && !countsIngress:
		f.Verdict, f.Summary = finding.Warn, "%s packets were discarded on input, on %s with a no-drop class."
		f.Detail += " This counter has other causes too, and names no class."
		f.Next = "Read each class's drops in `show queuing interface`, or in `ethtool -S DEVICE` on a host."
		claims = c.claim(f, discards)
	case countsIngress && egress.Value == 0 && host.Value == 0:
		f.Verdict, f.Summary = finding.Pass, "No-drop classes show %s drops on %s."
		f.Detail += " These counters give no ground to blame loss for slow traffic."
		f.Next = "Read them again after a test under load."
		claims = c.claim(f, ingress)
	}
	if egress.Value > 0 {
		claims = append(claims, c.claim(finding.Finding{
			Rule: "no-drop-drops", Verdict: finding.Fail,
			Summary: "A no-drop class lost packets: %s egress drops on %s.",
			Detail:  "A queue limit, WRED or the watchdog dropped them, or they came in by a port with no PFC.",
			Next:    "Look for a queue limit, and for WRED that drops packets which are not ECN-capable; then see `show queuing pfc-queue`.",
		}, egress)...)
	}
	if host.Value > 0 {
		claims = append(claims, c.claim(finding.Finding{
			Rule: "no-drop-drops", Verdict: finding.Fail,
			Summary: "A no-drop class lost packets: %s drops on the way to the host, on %s.",
			Detail:  "The NIC received them, but its buffer for this host was full or congested. The counts run from the last clearing.",
			Next:    "Check the NIC's PCIe speed and width (`lspci -vv`), and whether several hosts share it.",
		}, host)...)
	}
	return claims
}

// Below busyPackets, the default class may hold only management traffic.
const busyPackets, idleShare = 1_000_000, 1000

func (c counted) idleLossless() []Claim {
	isDefault := func(n seen.Count) bool {
		return !isWholePort(n) && n.Group.V == 0 && n.Priority.V == 0 && !c.isLossless(n)
	}
	for _, direction := range []seen.Measure{seen.TxPackets, seen.RxPackets} { // a host may mark in one only
		lossless, known := c.highest(c.isLossless, direction)
		busy, _ := c.highest(isDefault, direction)
		if c.classifiesNoDrop && known && busy.Value >= busyPackets && lossless.Value < busy.Value/idleShare {
			return c.claim(finding.Finding{
				Rule: "lossless-idle", Verdict: finding.Warn,
				Summary: "The lossless class is idle beside %s default packets on %s.",
				Detail:  "If RoCE runs here, it is in the default class, with no PFC. A NIC's QoS settings are often lost at a reboot.",
				Next:    "Check the job's traffic class (NCCL_IB_TC, `cma_roce_tos -d DEVICE`) and `mlnx_qos -i DEVICE`.",
			}, busy, lossless)
		}
	}
	return nil
}

func (c counted) linkPauses() []Claim {
	top, _ := c.highest(anyCount, seen.LinkPauseTx, seen.LinkPauseRx)
	// Some devices count PFC frames among the link's pauses.
	pfc, _ := c.highest(anyCount, seen.PauseTx, seen.PauseRx)
	if top.Value == 0 || pfc.Value > 0 {
		return nil
	}
	return c.claim(finding.Finding{
		Rule: "link-pause", Verdict: finding.Warn,
		Summary: "%s link-level pauses, and no PFC ones, were counted on %s.",
		Detail:  "IEEE 802.3x stops the whole link, CNPs included, and costs throughput with no drops. A port that runs PFC ignores it.",
		Next:    "Check `ethtool -a DEVICE` on the host or hypervisor, and `show interface flowcontrol`.",
	}, top)
}

func (c counted) watchdogFired() []Claim {
	f := finding.Finding{
		Rule: "watchdog-fired", Verdict: finding.Warn,
		Summary: "The PFC watchdog shut a queue %s times on %s.",
		Detail:  "A peer paused without a break, or pauses formed a cycle. A shut queue drops its lossless traffic.",
		Next:    "See in `show queuing pfc-queue` whether it was restored, and read the peer's pause counters.",
	}
	if shutdowns, _ := c.highest(anyCount, seen.WatchdogShutdowns); shutdowns.Value > 0 {
		return c.claim(f, shutdowns)
	}
	return nil
}
