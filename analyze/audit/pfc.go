package audit

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/source"
)

func pfcOff(v *view) []finding.Finding {
	noDrop := v.noDropGroups()
	if v.port.Pause.Enabled.V || len(noDrop) == 0 {
		return nil
	}
	return []finding.Finding{{
		Rule:     "pfc-off",
		Verdict:  finding.Warn,
		Summary:  fmt.Sprintf("PFC is turned off on some ports, so no-drop qos-group %d drops there.", noDrop[0]),
		Detail:   "A no-drop class loses nothing only on ports that send and obey pauses.",
		Evidence: v.quote(v.port.Pause.Enabled.Origin, v.port.Classes[noDrop[0]].PFC.Enabled.Origin),
		Next:     "If RoCE crosses these ports, set `priority-flow-control mode on` on them.",
	}}
}

func autoButOff(d *Device) []finding.Finding {
	off := rowsWhere(d.Counters, func(p counter.Port) bool { return p.Shown != nil && p.Shown.PFCMode == "auto" && pfcIsOff(p) })
	if len(off) == 0 {
		return nil
	}
	// Idle and unplugged ports show the same, so the change is only for those that have used PFC.
	used := rowsWhere(off, func(p counter.Port) bool { return sent(p) || received(p) })
	return []finding.Finding{{
		Rule:    "pfc-auto-off",
		Verdict: finding.Warn,
		Summary: fmt.Sprintf("PFC is set to auto but is off on %s, so nothing is lossless there.", count(len(off), "port")),
		Detail: "Auto turns PFC on only when the peer agrees over DCBX. Ports that carry no RoCE need none. " +
			"This concerns " + nxos.ListPorts(names(off)) + ".",
		Evidence: quoteRows(off),
		Next:     "On ports that carry RoCE, turn on DCBX at the peer, or set PFC on at both ends.",
		Change:   offer(nxos.ChangePFCOn(names(used))),
	}}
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
				"It may only reflect a class that matches DSCP and no CoS. This concerns " + nxos.ListPorts(names(rows[key])) + ".",
			Evidence: slices.Concat(d.quote(origins[key]...), quoteRows(rows[key])),
			Next:     "See which priorities are paused on a host: `ethtool -S DEVICE | grep 'prio._pause'`.",
		}, nxos.Pausing)...)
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
