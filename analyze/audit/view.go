package audit

import (
	"slices"

	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A view is the settings that a set of ports share.
type view struct {
	*Device
	ports []string // nil: every port that has no lines of its own
	name  string   // of one of them
	// port is at the first speed in use; only marking differs between speeds.
	port   *device.Port
	speeds []unit.Rate
	nic    *device.NIC // Device.NIC, or the usual one
}

// anySpeed stands in where no speed is known. No line names it, so it never reaches a finding.
const anySpeed = 100 * unit.Gbps

// views yields the system's settings and those of each group of ports. Where only some ports
// classify traffic, the rest are taken to carry no RoCE.
func (d *Device) views(yield func(*view) bool) {
	if d.Config == nil {
		return
	}
	groups := d.Config.PortGroups()
	if system := d.view(nil); (len(groups) == 0 || system.classifies()) && !yield(system) {
		return
	}
	for _, ports := range groups {
		if v := d.view(ports); (v.classifies() || v.port.Pause.Enabled.V) && !yield(v) {
			return
		}
	}
}

func (d *Device) view(ports []string) *view {
	v := &view{Device: d, ports: ports, nic: d.NIC, speeds: slices.Compact(slices.Sorted(slices.Values(d.Rates)))}
	if ports != nil {
		v.name = ports[0]
	}
	if len(v.speeds) == 0 {
		v.speeds = d.Config.Rates()
	}
	if len(v.speeds) == 0 {
		v.speeds = []unit.Rate{anySpeed}
	}
	v.port = v.portAt(v.speeds[0])
	if v.nic == nil {
		adapter, _ := profile.FindAdapter(profile.ConnectX)
		usual := adapter.NIC(v.speeds[0])
		// A config that classifies by CoS is meant for tagged frames.
		usual.VLAN.V = anySet(v.port.ByCoS[:])
		v.nic = &usual
	}
	return v
}

func (v *view) portAt(rate unit.Rate) *device.Port {
	port := v.Platform.Port(rate)
	v.Config.ApplyPort(&port, v.name, rate)
	return &port
}

func anySet(table []setting.Value[device.Group]) bool {
	return slices.ContainsFunc(table, setting.Value[device.Group].IsSet)
}

func (v *view) classifies() bool { return anySet(v.port.ByDSCP[:]) || anySet(v.port.ByCoS[:]) }

// groups returns the groups that traffic can be classified into.
func (v *view) groups() []device.Group {
	groups := []device.Group{0}
	for _, match := range slices.Concat(v.port.ByDSCP[:], v.port.ByCoS[:]) {
		groups = append(groups, match.V)
	}
	slices.Sort(groups)
	return slices.Compact(groups)
}

// noDropGroups returns those of groups that the config makes no-drop.
func (v *view) noDropGroups() []device.Group {
	return slices.DeleteFunc(v.groups(), func(g device.Group) bool { return !v.port.Classes[g].PFC.Enabled.V })
}

// matchOf returns where the classification of a label came from.
func (v *view) matchOf(label device.Label) source.Origin {
	if match := v.port.ByDSCP[label.DSCP]; match.IsSet() || !label.Tagged {
		return match.Origin
	}
	return v.port.ByCoS[label.CoS].Origin
}

// quote returns the config lines behind some settings.
func (d *Device) quote(origins ...source.Origin) []finding.Evidence {
	evidence := []finding.Evidence{}
	for _, origin := range origins {
		if line, ok := d.Config.Quote(origin); ok && !slices.Contains(evidence, line) {
			evidence = append(evidence, line)
		}
	}
	return evidence
}

// absent is the evidence for something that the config does not say.
func (d *Device) absent(what string) finding.Evidence {
	return finding.Evidence{At: source.Position{File: d.Config.Name}, Text: what}
}

// unlessDoubted withdraws the verdict and the change of a finding that a line which was not
// understood could overturn.
func (d *Device) unlessDoubted(f finding.Finding, subjects ...nxos.Subject) []finding.Finding {
	const mostQuoted = 5
	if doubts := d.Config.Doubts(subjects...); len(doubts) > 0 {
		f.Verdict, f.Change = finding.Unknown, nil
		f.Detail += " Lines that were not understood may overturn this."
		f.Evidence = append(f.Evidence, doubts[:min(len(doubts), mostQuoted)]...)
	}
	return []finding.Finding{f}
}

func isAssumed(origin source.Origin) bool { return origin.Provenance == source.Assumed }

// assumedIf is the word that follows a value which rests on an assumption.
func assumedIf(assumed bool) string {
	if assumed {
		return " (assumed)"
	}
	return ""
}
