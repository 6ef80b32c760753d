package audit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/unit"
)

func noDropWithoutECN(v *view) (found []finding.Finding) {
	for _, g := range v.noDropGroups() {
		var unmarked []string
		for _, rate := range v.speeds {
			if !v.portAt(rate).Classes[g].ECN.Enabled.V {
				unmarked = append(unmarked, speedName(rate))
			}
		}
		if unmarked == nil {
			continue
		}
		where, missing := "", fmt.Sprintf("no `random-detect ... ecn` line for qos-group %d", g)
		if v.marksAtSomeSpeed(g) {
			where, missing = " at "+unmarked[0], missing+" at "+strings.Join(unmarked, " or ")
		}
		found = append(found, v.unlessDoubted(finding.Finding{
			Rule:    "no-drop-without-ecn",
			Verdict: finding.Warn,
			Summary: fmt.Sprintf("No-drop qos-group %d has no ECN%s, so only pauses slow its senders.", g, where),
			Detail: "DCQCN acts only on marks. A pause stops every flow of the class on a link, and spreads upstream. " +
				"A class that carries no RoCE, such as FCoE, needs no ECN.",
			Evidence: append(v.quote(v.port.Classes[g].PFC.Enabled.Origin), v.absent(missing)),
			Next:     "Add `random-detect ... ecn` for the class, with thresholds that are reached before it pauses.",
		}, Marking)...)
	}
	return found
}

func (v *view) marksAtSomeSpeed(g device.Group) bool {
	return slices.ContainsFunc(v.Config.Rates(), func(rate unit.Rate) bool { return v.portAt(rate).Classes[g].ECN.Enabled.V })
}

func thresholdBelowFrame(v *view) (found []finding.Finding) {
	cell := v.Platform.Switch().Cell.V
	for _, rate := range v.speeds {
		port := v.portAt(rate)
		for _, g := range v.groups() {
			ecn := &port.Classes[g].ECN
			payload := v.largestPayload(g)
			if v.NIC != nil {
				payload = v.NIC.MTU.V
			}
			frame := v.nic.DataFrame(payload)
			kmin, _ := port.Ramp(g, cell)
			if !ecn.Enabled.V || !ecn.Kmin.Origin.InDevice || kmin >= frame {
				continue
			}
			bare := ecn.Kmin.V.Bare > 0
			where, detail := "", "A single queued packet can then be marked, which slows senders that congest nothing."
			if bare {
				where = " at " + speedName(rate)
				detail += fmt.Sprintf(" The number is assumed to be in %s.", port.Marker.Unit.V)
			}
			if v.NIC == nil {
				detail += fmt.Sprintf(" A RoCE MTU of %d is assumed, the largest that fits the class's mtu.", payload)
			}
			found = append(found, finding.Finding{
				Rule:     "ecn-below-frame",
				Verdict:  finding.Warn,
				Summary:  fmt.Sprintf("Marking%s starts at %d B%s, less than one %d B frame.", where, kmin, assumedIf(bare), frame),
				Detail:   detail,
				Evidence: v.quote(ecn.Kmin.Origin),
				Next:     "Send one flow alone: np_ecn_marked_roce_packets on the receiving NIC should stay still.",
			})
		}
	}
	return found
}

// farApart is how many times smaller than expected a threshold must be to look like a slip.
const farApart = 4

// speedsDisagree expects a faster port's thresholds to lie between a slower one's and their
// multiple by the ratio of the speeds.
func speedsDisagree(v *view) (found []finding.Finding) {
	named := v.Config.Rates()
	for i := 1; i < len(named); i++ {
		slowRate, fastRate := named[i-1], named[i]
		slowPort, fastPort := v.portAt(slowRate), v.portAt(fastRate)
		if !slices.Contains(v.speeds, slowRate) && !slices.Contains(v.speeds, fastRate) {
			continue
		}
		for _, g := range v.groups() {
			slow, fast := slowPort.Classes[g].ECN.Kmax.V.Bare, fastPort.Classes[g].ECN.Kmax.V.Bare
			switch {
			case slow == 0 || fast == 0:
			case fast*farApart <= slow:
				found = append(found, v.farBelow(g, fastRate, slowRate))
			case slow*farApart*int64(fastRate/slowRate) <= fast:
				found = append(found, v.farBelow(g, slowRate, fastRate))
			}
		}
	}
	return found
}

func (v *view) farBelow(g device.Group, lowRate, highRate unit.Rate) finding.Finding {
	low, high := v.portAt(lowRate).Classes[g].ECN, v.portAt(highRate).Classes[g].ECN
	var detail strings.Builder
	detail.WriteString("Thresholds usually rise with speed, at most in proportion, so one pair may be a slip or a leftover from a test.")
	for _, rate := range []unit.Rate{lowRate, highRate} {
		if !slices.Contains(v.speeds, rate) {
			fmt.Fprintf(&detail, " No port runs at %s, so its values have no effect.", speedName(rate))
		}
	}
	return finding.Finding{
		Rule:    "ecn-speeds-disagree",
		Verdict: finding.Warn,
		Summary: fmt.Sprintf("The %s ECN thresholds (%s/%s) are far below the %s ones.",
			speedName(lowRate), low.Kmin.V, low.Kmax.V, speedName(highRate)),
		Detail:   fmt.Sprintf("At %s they are %s/%s. %s", speedName(highRate), high.Kmin.V, high.Kmax.V, detail.String()),
		Evidence: v.quote(low.Kmin.Origin),
		Next:     "Confirm that both pairs are meant.",
	}
}

func bareVOQLimit(d *Device) []finding.Finding {
	config, hasVOQs := d.Config.(interface {
		BareVOQLimit() (finding.Evidence, bool)
	})
	if !hasVOQs {
		return nil
	}
	line, bare := config.BareVOQLimit()
	if !bare {
		return nil
	}
	const limit = profile.Nexus5600DefaultVOQCells * profile.Nexus5600Cell
	return []finding.Finding{{
		Rule:    "voq-limit-bare",
		Verdict: finding.Warn,
		Summary: fmt.Sprintf("A bare voq-limit caps each VOQ at %s, where a no-drop class pauses.", limit.Short()),
		Detail: fmt.Sprintf("With no threshold the cap is %d cells, however much shared buffer is free. "+
			"Lifting it may delay pauses, but need not bring more marks.", profile.Nexus5600DefaultVOQCells),
		Evidence: []finding.Evidence{line},
		Next:     "Simulate a higher cap before trying one: changing it interrupts all ports for under a second.",
	}}
}
