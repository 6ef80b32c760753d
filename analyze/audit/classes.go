package audit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

const readNICMarking = "Read the hosts' settings with `mlnx_qos -i DEVICE` and `cma_roce_tos -d DEVICE`."

func roceLossy(v *view) []finding.Finding {
	label := v.nic.RoCELabel()
	g := v.port.Classify(label)
	if v.port.Classes[g].PFC.Enabled.V {
		return nil
	}
	assumed := isAssumed(v.nic.DSCP.Origin)
	f := finding.Finding{
		Rule:     "roce-lossy",
		Verdict:  finding.Fail,
		Summary:  fmt.Sprintf("RoCE with DSCP %d%s lands in qos-group %d, which drops under load.", label.DSCP, assumedIf(assumed), g),
		Detail:   "Each lost packet makes its sender go back and resend.",
		Evidence: append(v.quote(v.matchOf(label)), v.absent(fmt.Sprintf("no `pause` line for qos-group %d", g))),
		Next:     readNICMarking,
	}
	lossless := v.noDropLabels()
	switch {
	case lossless == "":
		f.Verdict = finding.Warn
		f.Detail += " No DSCP or CoS reaches a no-drop class here, which is right only for a fabric meant to be lossy."
	case assumed && v.options.knowsJobs: // the rules for links judge the DSCPs that are really sent
		return nil
	case assumed && v.NIC == nil:
		f.Verdict = finding.Unknown
	case assumed:
		f.Verdict = finding.Warn
	}
	if lossless != "" {
		f.Detail += " Only " + lossless + " reaches a no-drop class."
	}
	return v.unlessDoubted(f, Classification, Pausing)
}

// noDropLabels lists the DSCP and CoS values that a class claims for a no-drop group.
func (v *view) noDropLabels() string {
	var dscps, tags []string
	for dscp, match := range v.port.ByDSCP {
		if match.IsSet() && v.port.Classes[match.V].PFC.Enabled.V {
			dscps = append(dscps, fmt.Sprint(dscp))
		}
	}
	for cos, match := range v.port.ByCoS {
		if match.IsSet() && v.port.Classes[match.V].PFC.Enabled.V {
			tags = append(tags, fmt.Sprint(cos))
		}
	}
	var kinds []string
	if dscps != nil {
		kinds = append(kinds, "DSCP "+strings.Join(dscps, ", "))
	}
	if tags != nil {
		kinds = append(kinds, "CoS "+strings.Join(tags, ", ")+" in a VLAN tag")
	}
	if v.port.Classes[0].PFC.Enabled.V {
		kinds = append(kinds, "unclassified traffic")
	}
	return strings.Join(kinds, " or ")
}

func unmarkedIsStrict(v *view) []finding.Finding {
	match := v.port.ByDSCP[0]
	class := &v.port.Classes[match.V]
	if class.Strict.V == 0 {
		return nil
	}
	detail := fmt.Sprintf("DSCP 0 is all ordinary IP traffic, and RoCE sent with no traffic class. In qos-group %d it can starve the weighted classes", match.V)
	if !class.PFC.Enabled.V {
		detail += ", and it gets no PFC"
	}
	f := finding.Finding{
		Rule:     "dscp0-strict",
		Verdict:  finding.Warn,
		Summary:  "Unmarked traffic (DSCP 0) has strict priority, so it goes ahead of RoCE.",
		Detail:   detail + ".",
		Evidence: v.quote(match.Origin, class.Strict.Origin),
		Next:     "First check that no RoCE is sent with DSCP 0: see each qos-group's packets in `show queuing interface`.",
	}
	roce := v.nic.RoCELabel()
	if v.port.Classify(roce) == match.V {
		f.Summary = "Unmarked traffic (DSCP 0) has strict priority, in the same class as RoCE."
	}
	// Where RoCE or its CNPs are themselves unmarked, moving DSCP 0 would move them too.
	if roce.DSCP != 0 && v.nic.CNPLabel().DSCP != 0 {
		f.Change = v.suggest(func(e editor) (finding.Change, bool) { return e.ChangeToDefaultClass(v.name, 0) })
	}
	return v.unlessDoubted(f, Classification)
}

func (v *view) starvedGroups() []device.Group {
	served := func(g device.Group) bool { return v.port.Classes[g].Weight.V > 0 || v.port.Classes[g].Strict.V > 0 }
	if groups := v.groups(); slices.ContainsFunc(groups, served) {
		return slices.DeleteFunc(groups, served)
	}
	return nil
}

func (v *view) suggestShare(g device.Group) *finding.Change {
	return v.suggest(func(e editor) (finding.Change, bool) { return e.ChangeStarved(v.name, g) })
}

func starvedClasses(v *view) (found []finding.Finding) {
	for _, g := range v.starvedGroups() {
		if cnp, starves := v.starvedCNPGroup(); starves && g == cnp {
			continue
		}
		name, traffic := fmt.Sprintf("qos-group %d", g), "Its traffic"
		if g == 0 {
			name, traffic = "The default class", "Traffic that no class matches, non-IP frames included,"
		}
		found = append(found, v.unlessDoubted(finding.Finding{
			Rule:     "class-starves",
			Verdict:  finding.Warn,
			Summary:  name + " has 0% bandwidth, so it can starve on a busy port.",
			Detail:   traffic + " is assumed to be sent only when the other classes are idle.",
			Evidence: v.cite(v.port.Classes[g].Weight.Origin, fmt.Sprintf("qos-group %d has no bandwidth", g)),
			Next:     fmt.Sprintf("Look for discards in qos-group %d in `show queuing interface`.", g),
			Change:   v.suggestShare(g),
		}, Scheduling)...)
	}
	return found
}

// roceMTUs are the payload sizes that InfiniBand allows.
var roceMTUs = []unit.Bytes{256, 512, 1024, 2048, 4096}

// packetOf returns the largest IP packet of a RoCE MTU.
func (v *view) packetOf(payload unit.Bytes) unit.Bytes {
	return payload + v.nic.Frames.Headers.V + v.nic.Frames.RETH.V - device.EthernetFrame
}

// largestPayload returns the largest RoCE MTU that fits a group's mtu.
func (v *view) largestPayload(g device.Group) unit.Bytes {
	return v.payloadWithin(v.port.Classes[g].MTU.V)
}

func (v *view) payloadWithin(mtu unit.Bytes) unit.Bytes {
	largest := roceMTUs[0]
	for _, payload := range roceMTUs {
		if v.packetOf(payload) <= mtu {
			largest = payload
		}
	}
	return largest
}

func (v *view) outgrowsMTU(g device.Group) bool {
	return v.NIC != nil && g == v.port.Classify(v.nic.RoCELabel()) && v.packetOf(v.nic.MTU.V) > v.port.Classes[g].MTU.V
}

func mtuTooSmall(v *view) []finding.Finding {
	g := v.port.Classify(v.nic.RoCELabel())
	if !v.outgrowsMTU(g) {
		return nil
	}
	mtu := v.port.Classes[g].MTU
	f := finding.Finding{
		Rule:     "mtu-too-small",
		Verdict:  finding.Fail,
		Summary:  fmt.Sprintf("RoCE packets of %d B exceed qos-group %d's mtu of %d%s.", v.packetOf(v.nic.MTU.V), g, mtu.V, assumedIf(isAssumed(mtu.Origin))),
		Detail:   fmt.Sprintf("The NICs use a RoCE MTU of %d, so every full packet is at risk of being dropped.", v.nic.MTU.V),
		Evidence: v.mtuEvidence(g),
		Next:     "Compare the MTU in `show queuing interface` and `show interface` with active_mtu in `ibv_devinfo`.",
	}
	if isAssumed(mtu.Origin) {
		f.Verdict = finding.Warn
	}
	// Raising the class's mtu is no cure where an interface's is the lower one.
	const jumbo = 9216
	f.Change = v.suggest(func(e editor) (finding.Change, bool) {
		change, ok := e.ChangeMTU(g, jumbo)
		return change, ok && v.fitsAfter(e, change, g)
	})
	return v.unlessDoubted(f, Classification)
}

func (v *view) fitsAfter(e editor, change finding.Change, g device.Group) bool {
	changed := *v.Device
	var err error
	changed.Config, err = e.after(change.Lines)
	return err == nil && !changed.view(v.ports).outgrowsMTU(g)
}

func (v *view) mtuEvidence(g device.Group) []finding.Evidence {
	if class := &v.port.Classes[g]; !class.MTU.Origin.InDevice {
		return append(v.quote(class.PFC.Enabled.Origin), v.absent(fmt.Sprintf("no `mtu` line that applies to qos-group %d", g)))
	}
	mtu := v.port.Classes[g].MTU
	return v.cite(mtu.Origin, fmt.Sprintf("qos-group %d shows an MTU of %d", g, mtu.V))
}

func defaultMTU(v *view) (found []finding.Finding) {
	for _, g := range v.noDropGroups() {
		mtu, payload := v.port.Classes[g].MTU, v.largestPayload(g)
		if mtu.Origin.InDevice || payload == slices.Max(roceMTUs) || v.outgrowsMTU(g) {
			continue
		}
		found = append(found, finding.Finding{
			Rule:    "mtu-default",
			Verdict: finding.Warn,
			Summary: fmt.Sprintf("qos-group %d is given no mtu, so %d is assumed and the RoCE MTU is at most %d.", g, mtu.V, payload),
			Detail: fmt.Sprintf("Full frames are then about %d B. That works, but a host set to jumbo frames would have its packets dropped.",
				v.nic.DataFrame(payload)),
			Evidence: v.mtuEvidence(g),
			Next:     "Compare the MTU in `show queuing interface` with active_mtu in `ibv_devinfo`. A Nexus 9000 takes the interface's mtu, not the class's.",
		})
	}
	return found
}

func routedPorts(v *view) []finding.Finding {
	line, routed := v.Config.Routed(v.name)
	if !routed || v.NIC != nil && v.NIC.VLAN.V {
		return nil
	}
	var uses []source.Origin
	for _, g := range v.groups() {
		uses = append(uses, v.port.Classes[g].CoS.Origin)
	}
	evidence := v.quote(uses...)
	if len(evidence) == 0 {
		return nil
	}
	f := finding.Finding{
		Rule:    "routed-no-cos",
		Verdict: finding.Warn,
		Summary: "Routed ports send no VLAN tag to carry a CoS, so the NICs must trust DSCP.",
		Detail: "Unless a port is a trunk or has subinterfaces, `set cos` has no tag to write. " +
			"A NIC that trusts the tag then puts RoCE in priority 0, where pauses do not stop it.",
		Evidence: append([]finding.Evidence{line}, evidence...),
		Next:     "Check that `mlnx_qos -i DEVICE` shows the trust state dscp on each host.",
	}
	if anySet(v.port.ByCoS[:]) && !anySet(v.port.ByDSCP[:]) {
		f.Summary = "Routed ports classify by CoS alone, but their frames carry no VLAN tag."
		f.Detail = "Unless a port has subinterfaces, everything that arrives on it is assumed to land in the default class."
		f.Next = "Match the RoCE DSCP as well, if RoCE crosses these ports."
	}
	return []finding.Finding{f}
}

func groupIsNotCoS(v *view) (found []finding.Finding) {
	for _, g := range v.groups() {
		if cos := v.port.Classes[g].CoS; cos.Origin.InDevice && cos.V != device.Priority(g) {
			found = append(found, finding.Finding{
				Rule:     "group-not-cos",
				Verdict:  finding.Pass,
				Summary:  fmt.Sprintf("qos-group %d uses CoS %d, which is legal: the two numbers need not agree.", g, cos.V),
				Detail:   "The qos-group picks a queue inside this switch. Only the CoS is seen on the wire, in tags and pauses.",
				Evidence: v.quote(cos.Origin),
				Next:     fmt.Sprintf("Read this class as qos-group %d on the switch and as priority %d on the NICs.", g, cos.V),
			})
		}
	}
	return found
}
