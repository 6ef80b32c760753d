package audit

import (
	"fmt"
	"slices"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/finding"
)

// assumesCNP reports whether the CNPs' DSCP is a factory default, not one that the user gave.
func (v *view) assumesCNP() bool { return v.nic.DCQCN.CNPDSCP.Origin.At.File == "" }

func cnpPausable(v *view) []finding.Finding {
	label := v.nic.CNPLabel()
	g := v.port.Classify(label)
	if !v.port.Lossless(g) || v.nic.CC.V == device.NoControl {
		return nil
	}
	assumed := v.assumesCNP()
	return v.unlessDoubted(finding.Finding{
		Rule:     "cnp-pausable",
		Verdict:  failIf(!assumed),
		Summary:  fmt.Sprintf("CNPs with DSCP %d%s land in no-drop qos-group %d, so pauses delay them.", label.DSCP, assumedIf(assumed), g),
		Detail:   "The packets that tell senders to slow down then wait behind the congestion that they report.",
		Evidence: v.quote(v.matchOf(label), v.port.Classes[g].PFC.Enabled.Origin),
		Next:     "Give the CNPs' DSCP a strict-priority class of its own, with no `pause` line.",
	}, Classification)
}

func (v *view) starvedCNPGroup() (g device.Group, starves bool) {
	g = v.port.Classify(v.nic.CNPLabel())
	return g, v.nic.CC.V != device.NoControl && len(v.noDropGroups()) > 0 && slices.Contains(v.starvedGroups(), g)
}

func cnpStarves(v *view) []finding.Finding {
	g, starves := v.starvedCNPGroup()
	if !starves {
		return nil
	}
	label, assumed := v.nic.CNPLabel(), v.assumesCNP()
	return v.unlessDoubted(finding.Finding{
		Rule:     "cnp-starves",
		Verdict:  failIf(!assumed),
		Summary:  fmt.Sprintf("CNPs with DSCP %d%s land in qos-group %d, which has 0%% bandwidth.", label.DSCP, assumedIf(assumed), g),
		Detail:   "On a busy port they are assumed to wait until the other classes are idle, like all else in that class, so senders slow down late.",
		Evidence: append(v.quote(v.matchOf(label)), v.cite(v.port.Classes[g].Weight.Origin, fmt.Sprintf("qos-group %d has no bandwidth", g))...),
		Next:     "Give the CNPs' DSCP a strict-priority class of its own.",
		Change:   v.suggestShare(g),
	}, Classification, Scheduling)
}
