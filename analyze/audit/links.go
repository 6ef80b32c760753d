package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
)

// An end is how a switch port or a NIC treats RoCE, in terms that both have. What is unknown is not compared.
type end struct {
	who      string // as a summary names it
	view     *view  // nil for a NIC
	pfc      aspect[device.PrioritySet]
	trust    aspect[trust]
	mtu      aspect[unit.Bytes]
	lossless []device.DSCP // the DSCPs that a switch keeps lossless, or that a host's jobs send
	// priority returns the priority that pauses of a DSCP name.
	priority func(device.DSCP) aspect[device.Priority]
	citeDSCP func(device.DSCP) []finding.Evidence
}

// expectsPFC is false for a switch port that merely shares its switch's no-drop class.
func (e end) expectsPFC() bool {
	return e.pfc.v != 0 && (e.view == nil || e.view.Config == nil || len(e.view.noDropGroups()) > 0)
}

// kind is the same for switch ports that the rules cannot tell apart.
func (e end) kind() string {
	var kind strings.Builder
	fmt.Fprint(&kind, e.pfc.v, "/", e.trust.v, "/", e.mtu.v, e.lossless)
	for _, dscp := range e.lossless {
		fmt.Fprint(&kind, e.priority(dscp).v)
	}
	return kind.String()
}

// An aspect is a value and its evidence. With no evidence it is unknown.
type aspect[T any] struct {
	v        T
	evidence []finding.Evidence
}

func both[T any](a, b aspect[T]) (evidence []finding.Evidence, known bool) {
	return slices.Concat(a.evidence, b.evidence), len(a.evidence) > 0 && len(b.evidence) > 0
}

// trust is what a port classifies by. A switch port that reads both has none.
type trust string

const (
	byDSCP trust = "DSCP"
	byTag  trust = "the VLAN tag"
)

func (v *view) end(who string) end {
	e := end{who: who, view: v}
	e.citeDSCP = func(dscp device.DSCP) []finding.Evidence {
		if match := v.port.ByDSCP[dscp]; match.IsSet() {
			return v.quote(match.Origin)
		}
		return []finding.Evidence{v.absent(fmt.Sprintf("no class matches DSCP %d", dscp))}
	}
	e.priority = func(dscp device.DSCP) aspect[device.Priority] {
		if class := &v.port.Classes[v.port.ByDSCP[dscp].V]; class.PFC.Enabled.V && v.port.ByDSCP[dscp].IsSet() {
			return aspect[device.Priority]{class.CoS.V, v.quote(v.port.ByDSCP[dscp].Origin, class.CoS.Origin)}
		}
		return aspect[device.Priority]{}
	}
	e.pfc = v.pausedPriorities()
	if v.Config == nil {
		return e
	}
	var dscpLines, tagLines []finding.Evidence
	for dscp, match := range v.port.ByDSCP {
		if v.port.Classes[match.V].PFC.Enabled.V {
			e.lossless, dscpLines = append(e.lossless, device.DSCP(dscp)), v.quote(match.Origin)
		}
	}
	for _, match := range v.port.ByCoS {
		if match.IsSet() && v.port.Classes[match.V].PFC.Enabled.V {
			tagLines = v.quote(match.Origin)
		}
	}
	switch {
	case tagLines == nil:
		e.trust = aspect[trust]{byDSCP, dscpLines}
	case dscpLines == nil:
		e.trust = aspect[trust]{byTag, tagLines}
	}
	if groups := v.noDropGroups(); len(groups) > 0 {
		g := groups[0]
		if roce := v.port.Classify(v.nic.RoCELabel()); slices.Contains(groups, roce) {
			g = roce
		}
		if mtu := v.port.Classes[g].MTU; mtu.Origin.InDevice {
			e.mtu = aspect[unit.Bytes]{mtu.V, v.mtuEvidence(g)}
		}
	}
	if shown := v.live.MTU; shown.Known && shown.V < e.mtu.v && v.Platform.Switch().Architecture.V == device.OutputQueued {
		e.mtu = aspect[unit.Bytes]{shown.V, shows(shown, "%s has an MTU of %d", v.name, shown.V)}
	}
	return e
}

func (v *view) pausedPriorities() aspect[device.PrioritySet] {
	shown := v.live.PFCPriorities
	set, origins := v.noDropPriorities()
	switch {
	case !v.port.Pause.Enabled.V:
		return aspect[device.PrioritySet]{0, v.cite(v.port.Pause.Enabled.Origin, v.name+" shows PFC off")}
	case shown.Known && (shown.V != device.EveryPriority || v.Config == nil): // a full bitmap has a rule of its own
		return aspect[device.PrioritySet]{shown.V, shows(shown, "%s has PFC on %s", v.name, priorities(shown.V))}
	case v.Config == nil:
		return aspect[device.PrioritySet]{}
	case set == 0:
		return aspect[device.PrioritySet]{0, []finding.Evidence{v.absent("no class has a `pause` line")}}
	}
	return aspect[device.PrioritySet]{set, v.quote(origins...)}
}

func (a *adapter) end() end {
	e := end{who: "the NIC", pfc: aspect[device.PrioritySet]{a.PFCPriorities.V, a.citePFC()}}
	e.mtu = aspect[unit.Bytes]{a.MTU.V, shows(a.MTU, "%s has an MTU of %d", a.Port, a.MTU.V)}
	if e.trust.v = byTag; a.TrustsDSCP.V {
		e.trust.v = byDSCP
	}
	e.trust.evidence = shows(a.TrustsDSCP, "%s trusts %s", a.Port, e.trust.v)
	for _, t := range a.traces {
		e.lossless = append(e.lossless, t.DSCP)
	}
	e.citeDSCP = func(dscp device.DSCP) []finding.Evidence {
		return citeJob(a.traces[slices.Index(e.lossless, dscp)].Class)
	}
	e.priority = func(dscp device.DSCP) aspect[device.Priority] {
		priority := seen.Fact[device.Priority]{V: a.PriorityOf.V[dscp], At: a.PriorityOf.At, Known: a.PriorityOf.Known && a.TrustsDSCP.V}
		if i := slices.Index(e.lossless, dscp); i >= 0 {
			priority = a.traces[i].Priority
		}
		return aspect[device.Priority]{priority.V, shows(priority, "%s gives DSCP %d priority %d", a.Port, dscp, priority.V)}
	}
	return e
}

// linkRules compare a switch port with its peer. Each finds one fault at most.
var linkRules = []func(port, peer end) *finding.Finding{pfcDisagrees, trustDisagrees, dscpDisagrees, priorityDisagrees, mtuDisagrees}

// compare runs a rule, and withdraws a verdict that either config's unread lines could overturn.
func compare(rule func(port, peer end) *finding.Finding, port, peer end) *finding.Finding {
	f := rule(port, peer)
	if f == nil {
		return nil
	}
	f.Summary = strings.ToUpper(f.Summary[:1]) + f.Summary[1:]
	for _, e := range []end{port, peer} {
		if e.view != nil && f.Verdict != finding.Unknown && f.Rule != "pfc-disagrees" {
			f = &e.view.unlessDoubted(*f, Classification)[0]
		}
	}
	return f
}

func pfcDisagrees(port, peer end) *finding.Finding {
	evidence, known := both(port.pfc, peer.pfc)
	if !known || port.pfc.v == peer.pfc.v {
		return nil
	}
	f := &finding.Finding{
		Rule: "pfc-disagrees", Verdict: failIf(port.pfc.v&peer.pfc.v == 0), Evidence: evidence,
		Summary: fmt.Sprintf("%s has PFC on %s, and %s on %s.", port.who, priorities(port.pfc.v), peer.who, priorities(peer.pfc.v)),
		Detail:  "A priority is lossless only if both ends pause it. Under DCBX, one extra priority can turn PFC off altogether.",
		Next:    "Make the two sets equal: see `show interface priority-flow-control` and `mlnx_qos -i DEVICE`.",
	}
	for _, dscp := range peer.lossless {
		if p := peer.priority(dscp); p.evidence != nil && (port.pfc.v ^ peer.pfc.v).Has(p.v) {
			f.Verdict = finding.Fail
		}
	}
	return f
}

func trustDisagrees(port, peer end) *finding.Finding {
	evidence, known := both(port.trust, peer.trust)
	if !known || port.trust.v == peer.trust.v {
		return nil
	}
	// A NIC that trusts DSCP writes that priority into its tag, so it suits a port that reads tags.
	_, routed := port.view.Config.Routed(port.view.name)
	return &finding.Finding{
		Rule: "trust-disagrees", Verdict: failIf(routed || peer.view == nil && peer.trust.v == byTag), Evidence: evidence,
		Summary: fmt.Sprintf("%s classifies by %s, and %s by %s.", port.who, port.trust.v, peer.who, peer.trust.v),
		Detail:  "Unless every RoCE frame carries both a matching DSCP and a matching tag, pauses stop the wrong priority.",
		Next:    "Classify by DSCP at both ends; on a host, with `mlnx_qos -i DEVICE --trust dscp`.",
	}
}

func dscpDisagrees(port, peer end) *finding.Finding {
	for _, pair := range [][2]end{{peer, port}, {port, peer}} {
		from, to := pair[0], pair[1]
		if to.view == nil || to.view.Config == nil {
			continue
		}
		if from.expectsPFC() && len(to.view.noDropGroups()) == 0 {
			return &finding.Finding{
				Rule: "dscp-disagrees", Verdict: finding.Fail,
				Summary:  "One end of a link has a lossless class, and the other puts nothing in one.",
				Detail:   "Whatever arrives on that switch port can be dropped.",
				Evidence: append(slices.Clone(from.pfc.evidence), to.view.absent("nothing on "+cmp.Or(to.view.name, "the port")+" is classified as no-drop")),
				Next:     "Attach the qos policy that matches RoCE to the port.",
			}
		}
		if to.trust.v != byDSCP { // a port that matches tags may catch what its DSCP classes miss
			continue
		}
		for _, dscp := range from.lossless {
			if slices.Contains(to.lossless, dscp) {
				continue
			}
			f := &finding.Finding{
				Rule: "dscp-disagrees", Verdict: finding.Fail, Evidence: slices.Concat(from.citeDSCP(dscp), to.citeDSCP(dscp)),
				Summary: fmt.Sprintf("DSCP %d is lossless on one switch, and can be dropped on the other.", dscp),
				Detail:  "RoCE is lossless only if every hop puts it in a no-drop class.",
				Next:    "Use one DSCP for RoCE throughout. A traffic class is four times the DSCP, plus the ECN bits.",
			}
			if from.view == nil {
				f.Summary = fmt.Sprintf("The host sends RoCE with DSCP %d, which the switch puts in a class that drops.", dscp)
			}
			return f
		}
	}
	return nil
}

func priorityDisagrees(port, peer end) (f *finding.Finding) {
	// Where the job's DSCP is unknown, one that agrees may be the one in use.
	inUse := peer.lossless
	guessing := peer.view == nil && inUse == nil
	if guessing {
		inUse = port.lossless
	}
	for _, dscp := range inUse {
		here, there := port.priority(dscp), peer.priority(dscp)
		switch evidence, known := both(here, there); {
		case known && here.v == there.v && guessing:
			return nil
		case known && here.v != there.v && f == nil:
			f = &finding.Finding{
				Rule: "priority-disagrees", Verdict: finding.Fail, Evidence: evidence,
				Summary: fmt.Sprintf("%s pauses DSCP %d as priority %d, and %s as priority %d.", port.who, dscp, here.v, peer.who, there.v),
				Detail:  "A pause names a priority, so it stops other traffic and lets this run on into a full buffer.",
				Next:    "Map the DSCP to one priority at both ends; on a host, with `mlnx_qos -i DEVICE --dscp2prio`.",
			}
		}
	}
	return f
}

func mtuDisagrees(port, peer end) *finding.Finding {
	evidence, known := both(port.mtu, peer.mtu)
	// A host with the smaller MTU sends and accepts only what fits it.
	if !known || port.mtu.v == peer.mtu.v || peer.view == nil && peer.mtu.v < port.mtu.v {
		return nil
	}
	small, large := port.view.payloadWithin(min(port.mtu.v, peer.mtu.v)), port.view.payloadWithin(max(port.mtu.v, peer.mtu.v))
	f := &finding.Finding{
		Rule: "mtu-disagrees", Verdict: failIf(small != large), Evidence: evidence,
		Summary: fmt.Sprintf("%s has an MTU of %d, and %s one of %d.", port.who, port.mtu.v, peer.who, peer.mtu.v),
		Detail:  fmt.Sprintf("Both fit a RoCE MTU of %d, so only other large packets are at risk.", small),
		Next:    "Make the two equal, and check active_mtu in `ibv_devinfo`.",
	}
	if small != large {
		f.Detail = fmt.Sprintf("The larger allows a RoCE MTU of %d, whose full packets the smaller cannot carry.", large)
	}
	return f
}
