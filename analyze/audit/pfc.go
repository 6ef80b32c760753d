package audit

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/source"
)

func pfcOff(v *view) []finding.Finding {
	noDrop := v.noDropGroups()
	if v.port.Pause.Enabled.V || len(noDrop) == 0 || v.live.PFCMode.V == "auto" {
		return nil
	}
	return []finding.Finding{{
		Rule:     "pfc-off",
		Verdict:  finding.Warn,
		Summary:  fmt.Sprintf("PFC is turned off on some ports, so no-drop qos-group %d drops there.", noDrop[0]),
		Detail:   "A no-drop class loses nothing only on ports that send and obey pauses.",
		Evidence: append(v.cite(v.port.Pause.Enabled.Origin, v.name+" shows PFC off"), v.quote(v.port.Classes[noDrop[0]].PFC.Enabled.Origin)...),
		Next:     "If RoCE crosses these ports, set `priority-flow-control mode on` on them.",
	}}
}

func pfcLeftToPeer(v *view) []finding.Finding {
	noDrop := v.noDropGroups()
	if len(noDrop) == 0 || v.port.Pause.Enabled.Origin.InDevice || v.leftOver || v.ports == nil && len(v.Counters) > 0 {
		return nil
	}
	return []finding.Finding{{
		Rule:     "pfc-auto-off",
		Verdict:  finding.Unknown,
		Summary:  "No line turns PFC on, so it is assumed to have come up by DCBX.",
		Detail:   "In mode auto PFC stays off, silently, unless the peer agrees.",
		Evidence: append(v.quote(v.port.Classes[noDrop[0]].PFC.Enabled.Origin), v.absent("no `priority-flow-control mode on` line")),
		Next:     "Add the output of `show interface priority-flow-control`, or turn PFC on at both ends.",
	}}
}

func autoButOff(d *Device) (claims []Claim) {
	for _, row := range d.Counters {
		live := cmp.Or(d.shown[row.Port], &seen.SwitchPort{})
		if row.Shown == nil || row.Shown.PFCMode != "auto" || !pfcIsOff(row) || isFalse(live.Up) {
			continue
		}
		// Idle and unplugged ports show the same, so it is a fault only where the port is known to be in use.
		inUse := live.Up.V || live.Neighbours != nil
		c := Claim{Places: []Place{{d.Name, row.Port}}, sum: sumAutoOff,
			Rule:     "pfc-auto-off",
			Verdict:  failIf(inUse && d.Config != nil && len(d.portView(row.Port).noDropGroups()) > 0),
			Detail:   "Auto turns PFC on only when the peer agrees over DCBX. Ports that carry no RoCE need none.",
			Evidence: quoteRows([]counter.Port{row}),
			Next:     "On ports that carry RoCE, turn on DCBX at the peer, or set PFC on at both ends."}
		if sent(row) || received(row) {
			c.tally = 1
		}
		claims = append(claims, c)
	}
	return claims
}

// sumAutoOff offers the change only for ports that have used PFC, and only on one switch.
func sumAutoOff(f *finding.Finding, claims []Claim) {
	f.Summary = fmt.Sprintf("PFC is set to auto but is off on %s, so nothing is lossless there.", output.Plural(len(claims), "port"))
	var used []string
	for _, c := range claims {
		if c.Places[0].Device != claims[0].Places[0].Device {
			return
		}
		if c.tally > 0 {
			used = append(used, c.Places[0].Port)
		}
	}
	f.Change = offer(forcePFCOn(used))
}

func noWatchdog(v *view) []finding.Finding {
	noDrop := v.noDropGroups()
	// No command is known that gives a Nexus 5600 one.
	if len(noDrop) == 0 || !v.port.Pause.Enabled.V || v.leftOver && !v.port.Pause.Enabled.Origin.InDevice || v.Platform.Name == profile.Nexus5600 ||
		v.port.Watchdog.Enabled.V && !isFalse(v.Shown.Watchdog) {
		return nil
	}
	return []finding.Finding{{
		Rule:    "no-watchdog",
		Verdict: finding.Warn,
		Summary: "No PFC watchdog guards the no-drop class.",
		Detail:  "One stuck NIC, or a cycle of pauses, can then stop the class across the fabric until someone steps in.",
		Evidence: append(v.cite(v.port.Watchdog.Enabled.Origin, "the port's watchdog is off"),
			shows(v.Shown.Watchdog, "the switch's watchdog is %s", onOrOff(v.Shown.Watchdog.V))...),
		Next: "Set `priority-flow-control watch-dog-interval on`, both globally and on the ports.",
	}}
}

func onOrOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}

// bitmapDisagrees compares the priorities that each port shows with those that the config pauses.
func bitmapDisagrees(d *Device) (found []finding.Finding) {
	if d.Config == nil {
		return nil
	}
	type pair struct{ shown, configured device.PrioritySet }
	var pairs []pair
	rows, origins := map[pair][]counter.Port{}, map[pair][]source.Origin{}
	for _, p := range d.Counters {
		if p.Shown == nil || !p.Shown.PFCPriorities.Known {
			continue
		}
		configured, behind := d.view([]string{p.Port}).noDropPriorities()
		key := pair{p.Shown.PFCPriorities.V, configured}
		if size(key.shown) <= size(key.configured) {
			continue
		}
		if rows[key] == nil {
			pairs, origins[key] = append(pairs, key), behind
		}
		rows[key] = append(rows[key], p)
	}
	for _, key := range pairs {
		found = append(found, d.unlessDoubted(finding.Finding{
			Rule:    "pfc-bitmap-wide",
			Verdict: finding.Warn,
			Summary: fmt.Sprintf("PFC shows on %d priorities (VL bmap %x), but the config makes only %d no-drop.",
				size(key.shown), uint8(key.shown), size(key.configured)),
			Detail: "The bitmap has a bit for each CoS. If pauses really name the others, they also stop CNPs and ordinary traffic. " +
				"It may only reflect a class that matches DSCP and no CoS. This concerns " + list(names(rows[key])) + ".",
			Evidence: slices.Concat(d.quote(origins[key]...), quoteRows(rows[key])),
			Next:     "See which priorities are paused on a host: `ethtool -S DEVICE | grep 'prio._pause'`.",
		}, Pausing)...)
	}
	return found
}

// noDropPriorities returns the CoS values of the no-drop classes, and the settings behind them.
func (v *view) noDropPriorities() (set device.PrioritySet, origins []source.Origin) {
	for g := range v.port.Classes {
		if class := &v.port.Classes[g]; class.PFC.Enabled.V {
			set, origins = set|class.CoS.V.Set(), append(origins, class.CoS.Origin, class.PFC.Enabled.Origin)
		}
	}
	for cos, match := range v.port.ByCoS {
		if v.port.Classes[match.V].PFC.Enabled.V {
			set, origins = set|device.Priority(cos).Set(), append(origins, match.Origin)
		}
	}
	return set, origins
}

func size(set device.PrioritySet) int { return bits.OnesCount8(uint8(set)) }

// unusualPriority stands in for the comparison with NICs where no file shows one. A NIC that trusts
// DSCP takes the top three bits as the priority, until its map is changed.
func unusualPriority(v *view) (found []finding.Finding) {
	if !v.options.lacksHosts {
		return nil
	}
	for _, g := range v.noDropGroups() {
		class := &v.port.Classes[g]
		claims := func(match setting.Value[device.Group]) bool { return match.IsSet() && match.V == g }
		dscp := slices.IndexFunc(v.port.ByDSCP[:], claims)
		if dscp < 0 || slices.ContainsFunc(v.port.ByDSCP[int(class.CoS.V)<<3:][:8], claims) {
			continue
		}
		found = append(found, v.unlessDoubted(finding.Finding{
			Rule:     "priority-disagrees",
			Verdict:  finding.Warn,
			Summary:  fmt.Sprintf("DSCP %d is paused as priority %d, but NICs give it priority %d by default.", dscp, class.CoS.V, dscp>>3),
			Detail:   "Unless the NICs' maps were changed, these pauses do not stop that traffic, and it is dropped.",
			Evidence: v.quote(v.port.ByDSCP[dscp].Origin, class.CoS.Origin),
			Next:     "Add the output of `mlnx_qos -i DEVICE`.",
		}, Classification, Pausing)...)
	}
	return found
}
