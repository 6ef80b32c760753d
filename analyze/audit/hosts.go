package audit

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/unit"
)

// An adapter is one Ethernet NIC of a host.
type adapter struct {
	Place
	*seen.NIC
	traces []seen.Trace
	// sole is true when no other NIC of the host shows its QoS, so that RoCE is taken to use this one.
	sole bool
}

// portOf is what claims call a NIC.
func portOf(n *seen.NIC) string {
	return cmp.Or(n.Netdev.V, n.RDMADevice.V, n.PCIAddress.V, n.ToolDevice.V, "NIC")
}

func showsQoS(n *seen.NIC) bool { return n.PFCPriorities.Known || n.TrustsDSCP.Known }

func adaptersOf(host *seen.Host, name string) (adapters []*adapter) {
	nics := slices.DeleteFunc(slices.Clone(host.NICs), func(n *seen.NIC) bool { return n.InfiniBand.V || isFalse(n.Up) })
	if len(host.NICs) == 0 && len(host.Jobs) > 0 {
		nics = []*seen.NIC{{RDMADevice: seen.Fact[string]{V: host.Jobs[0].Device}}}
	}
	shown := len(slices.DeleteFunc(slices.Clone(nics), func(n *seen.NIC) bool { return !showsQoS(n) }))
	for _, n := range nics {
		adapters = append(adapters, &adapter{Place{name, portOf(n)}, n, host.Trace(n), len(nics) == 1 || shown == 1 && showsQoS(n)})
	}
	return adapters
}

func (a *adapter) claims() (claims []Claim) {
	for _, rule := range []func(*adapter) []finding.Finding{nicPFCOff, jobLossy, notDCQCN, nicCNPPausable} {
		for _, f := range rule(a) {
			claims = append(claims, Claim{Finding: f, Places: []Place{a.Place}})
		}
	}
	c := counted{Place: a.Place, counts: a.Counts, isNIC: true, priorities: a.PFCPriorities.V, classifiesNoDrop: a.PFCPriorities.V != 0}
	return slices.Concat(claims, c.claims(), c.cnpsNotFromMarks(), c.nicPauses())
}

func (a *adapter) citePFC() []finding.Evidence {
	return shows(a.PFCPriorities, "%s has PFC on %s", a.Port, priorities(a.PFCPriorities.V))
}

func citeJob(job seen.JobClass) []finding.Evidence {
	return shows(job.ToS, "%s is %d, which is DSCP %d", job.SetBy, job.ToS.V, job.DSCP())
}

func priorities(set device.PrioritySet) string {
	switch size(set) {
	case 0:
		return "no priority"
	case 1:
		return "priority " + set.String()
	default:
		return "priorities " + set.String()
	}
}

func nicPFCOff(a *adapter) []finding.Finding {
	if !a.PFCPriorities.Known || a.PFCPriorities.V != 0 {
		return nil
	}
	return []finding.Finding{{
		Rule: "nic-pfc-off", Verdict: failIf(a.sole),
		Summary:  "The NIC has PFC on no priority, so it ignores pauses.",
		Detail:   "That is right only for a NIC with no RoCE, or a fabric meant to be lossy. A reboot, or link-level pause, can clear PFC.",
		Evidence: append(a.citePFC(), shows(a.LinkPause, "link-level pause is %s", onOrOff(a.LinkPause.V))...),
		Next:     "Turn on the RoCE priority with `mlnx_qos -i DEVICE --pfc`, and make it last over a reboot.",
	}}
}

func jobLossy(a *adapter) (found []finding.Finding) {
	if a.traces == nil && showsQoS(a.NIC) {
		return []finding.Finding{{
			Rule: "job-lossy", Verdict: finding.Unknown,
			Summary:  "No file shows which class the job uses, so it was not traced.",
			Detail:   "RoCE that is given no traffic class is sent with DSCP 0.",
			Evidence: a.citePFC(),
			Next:     "Add the output of `env | grep NCCL_IB` in the job, or of `cma_roce_tos -d DEVICE`.",
		}}
	}
	for _, t := range a.traces {
		f := finding.Finding{
			Rule: "job-lossy", Verdict: failIf(a.sole),
			Summary:  fmt.Sprintf("The job's DSCP %d goes to priority %d, which has no PFC on the NIC.", t.DSCP, t.Priority.V),
			Detail:   "A NIC obeys pauses by the priority that it gives the traffic.",
			Evidence: append(citeJob(t.Class), a.citePFC()...),
			Next:     "Compare the job's traffic class with `mlnx_qos -i DEVICE`.",
		}
		if t.Lossless.V {
			f.Verdict, f.Summary = finding.Pass, fmt.Sprintf("The job's DSCP %d goes to priority %d, which has PFC on the NIC.", t.DSCP, t.Priority.V)
		} else if !t.Lossless.Known {
			f.Verdict, f.Summary = finding.Unknown, fmt.Sprintf("The job's DSCP %d could not be traced to a lossless priority.", t.DSCP)
			f.Detail += " Here " + cmp.Or(t.Unknown, "the NIC's PFC priorities are not shown") + "."
		}
		found = append(found, f)
	}
	return found
}

// These are spelt without spaces and hyphens. From the ConnectX-6 Dx on, firmware may choose the algorithm.
var (
	programmable    = regexp.MustCompile(`connectx(6[dl]x|[7-9])|bluefield[2-9]`)
	firstGeneration = regexp.MustCompile(`connectx3`)
)

func (a *adapter) is(models *regexp.Regexp) bool {
	return models.MatchString(strings.NewReplacer(" ", "", "-", "").Replace(strings.ToLower(a.Model.V)))
}

func notDCQCN(a *adapter) []finding.Finding {
	f := finding.Finding{
		Rule: "not-dcqcn", Verdict: finding.Fail,
		Summary: "The NIC is not set to DCQCN.",
		Detail: "Congestion control is off, or the firmware may choose another algorithm, as from the ConnectX-6 Dx on. " +
			"The switch's ECN thresholds and the DCQCN parameters may then not govern it.",
		Evidence: append(shows(a.RunsDCQCN, "DCQCN is %s", onOrOff(a.RunsDCQCN.V)), shows(a.Model, "%s", a.Model.V)...),
		Next:     "Read ROCE_CC_LEGACY_DCQCN and ROCE_CC_PRIO_MASK in `mlxconfig -d DEVICE query`, and add that output.",
	}
	for p := range device.Priority(device.Priorities) {
		if controls := a.ControlsCongestion(p); a.PFCPriorities.V.Has(p) && isFalse(controls) {
			f.Summary = fmt.Sprintf("The NIC has congestion control off on lossless priority %d.", p)
			f.Detail, f.Evidence = "It then ignores CNPs or sends none, which leaves only PFC.", shows(controls, "priority %d is off", p)
			f.Next = "Check ecn/roce_rp/enable and ecn/roce_np/enable under /sys/class/net/DEVICE."
			return []finding.Finding{f}
		}
	}
	switch {
	case a.RunsDCQCN.V:
		f.Verdict, f.Summary, f.Detail = finding.Pass, "The NIC is set to DCQCN.", "A firmware setting takes effect at the next reset."
		f.Next = "Read it again after a firmware update."
	case a.RunsDCQCN.Known:
		f.Next = "If no other algorithm is meant, set ROCE_CC_LEGACY_DCQCN=1 with mlxconfig, and reset the NIC."
	case a.is(programmable):
		f.Verdict, f.Summary = finding.Unknown, "No file shows whether this NIC is set to DCQCN."
		f.Detail = "From the ConnectX-6 Dx on, the firmware may choose another algorithm."
	default:
		return nil
	}
	return []finding.Finding{f}
}

// settingOf returns one of a NIC's settings, by its key in a scenario.
func settingOf[T comparable](a *adapter, key string) (fact seen.Fact[T]) {
	text := a.Settings[key]
	fact.At, fact.Known = text.At, text.Known && setting.Parse(text.V, &fact.V) == nil
	return fact
}

func (a *adapter) cnpDSCP() seen.Fact[device.DSCP] {
	dscp := settingOf[device.DSCP](a, "dcqcn.cnp_dscp")
	dscp.Known = dscp.Known && dscp.V >= 0 && dscp.V < device.DSCPs
	return dscp
}

func nicCNPPausable(a *adapter) []finding.Finding {
	dscp := a.cnpDSCP()
	if !dscp.Known || !a.TrustsDSCP.V || !a.PriorityOf.Known || !a.PFCPriorities.V.Has(a.PriorityOf.V[dscp.V]) {
		return nil
	}
	return []finding.Finding{{
		Rule: "cnp-pausable", Verdict: finding.Warn,
		Summary:  fmt.Sprintf("The NIC maps its CNPs' DSCP %d to priority %d, which can be paused.", dscp.V, a.PriorityOf.V[dscp.V]),
		Detail:   "The packets that tell senders to slow down may then wait behind the congestion that they report.",
		Evidence: append(shows(dscp, "cnp_dscp is %d", dscp.V), a.citePFC()...),
		Next:     "Give CNPs a DSCP whose priority has no PFC.",
	}}
}

func (c counted) cnpsNotFromMarks() []Claim {
	handled, _ := c.counts.Of(seen.CNPsHandled)
	restarts, _ := c.counts.Of(seen.SlowRestartCNPs)
	sent, _ := c.counts.Of(seen.CNPsSent)
	marks, countsMarks := c.counts.Of(seen.MarksReceived)
	f := finding.Finding{
		Rule: "cnps-not-from-marks", Verdict: finding.Warn,
		Summary: "%s CNPs handled on %s came from slow restart, not from marks.",
		Detail:  "A NIC's slow restart makes CNPs of its own after a loss, so these are no sign that ECN works.",
		Next:    "Run an incast, and see whether np_ecn_marked_roce_packets rises on the receiver.",
	}
	switch {
	case handled.Value > 0 && restarts.Value > handled.Value/2:
		claims := c.claim(f, restarts, handled)
		claims[0].tally = min(restarts.Value, handled.Value)
		return claims
	case sent.Value > 0 && countsMarks && marks.Value == 0:
		f.Summary = "%s CNPs were sent by %s that had received no mark."
		return c.claim(f, sent, marks)
	}
	return nil
}

func (c counted) nicPauses() []Claim {
	sent, _ := c.highest(anyCount, seen.PauseTx)
	if sent.Value == 0 {
		return nil
	}
	return c.claim(finding.Finding{
		Rule: "nic-pauses", Verdict: finding.Warn,
		Summary: "%s pause frames were sent by %s, so a host fell behind.",
		Detail:  "A slow receiver is the host's doing, and no ECN threshold on a switch cures it. The count may include resumes.",
		Next:    "Check the NIC's PCIe width and speed (`lspci -vv`), and which NUMA node the job runs on.",
	}, sent)
}

// hostsDisagree finds NICs whose jobs share no DSCP with the most common one.
func hostsDisagree(adapters []*adapter) (claims []Claim) {
	var users [device.DSCPs][]*adapter
	common := 0
	for _, a := range adapters {
		for _, t := range a.traces {
			users[t.DSCP] = append(users[t.DSCP], a)
		}
	}
	for dscp := range users {
		if len(users[dscp]) >= len(users[common]) { // DSCP 0, which is what an unset class gives, loses a tie
			common = dscp
		}
	}
	usesCommon := func(t seen.Trace) bool { return int(t.DSCP) == common }
	for _, a := range adapters {
		if a.traces == nil || slices.ContainsFunc(a.traces, usesCommon) || a.Device == users[common][0].Device {
			continue
		}
		other := users[common][0]
		claims = append(claims, Claim{Places: []Place{a.Place},
			Rule: "hosts-disagree", Verdict: finding.Warn,
			Summary:  fmt.Sprintf("Some hosts send RoCE with DSCP %d, and others with DSCP %d.", a.traces[0].DSCP, common),
			Detail:   "The two directions of one connection may then travel in different classes.",
			Evidence: append(citeJob(a.traces[0].Class), citeJob(other.traces[slices.IndexFunc(other.traces, usesCommon)].Class)...),
			Next:     "Set one traffic class on every host, and see which priority counts packets in `ethtool -S DEVICE`."})
	}
	return claims
}

// cnpsUnpaced follows Bai et al., NSDI 2023, on NICs of mixed generations.
func cnpsUnpaced(adapters []*adapter) (claims []Claim) {
	i := slices.IndexFunc(adapters, func(a *adapter) bool { return a.is(firstGeneration) })
	for _, a := range adapters {
		if spacing := settingOf[unit.Time](a, "dcqcn.min_time_between_cnps"); i >= 0 && !a.is(firstGeneration) && spacing.Known && spacing.V == 0 {
			claims = append(claims, Claim{Places: []Place{a.Place},
				Rule: "cnps-unpaced", Verdict: finding.Warn,
				Summary:  "A NIC sends a CNP for every mark, and a ConnectX-3 slows down for each.",
				Detail:   "Later NICs cut their rate once in a period. The first generation is recalled to expect the receiver to pace CNPs.",
				Evidence: append(shows(spacing, "min_time_between_cnps is 0"), shows(adapters[i].Model, "%s", adapters[i].Model.V)...),
				Next:     "Raise min_time_between_cnps on the newer NICs; the DCQCN paper uses 50 us."})
		}
	}
	return claims
}
