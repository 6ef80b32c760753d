package audit

import (
	"cmp"
	"maps"
	"slices"

	"github.com/rocelab/rocelab/collect"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A view is the settings that a set of ports share.
type view struct {
	*Device
	ports []string         // nil: every port that has no lines of its own
	name  string           // of one of them
	live  *seen.SwitchPort // what the port shows, in a view of one port; never nil
	// port is at the first speed in use; only marking and reaction times differ between speeds.
	port       *device.Port
	speeds     []unit.Rate
	knowsSpeed bool
	leftOver   bool        // the ports with no lines of their own, where others have some
	nic        *device.NIC // Device.NIC, or the usual one
}

// anySpeed stands in where no speed is known.
const anySpeed = 100 * unit.Gbps

// findViews makes a view of the system's settings, of each group of ports, and of each port that shows
// its own. Where only some ports classify traffic, the rest are taken to carry no RoCE.
func (d *Device) findViews() {
	d.views, d.viewOf = nil, map[string]*view{}
	var groups [][]string
	if d.Config != nil {
		groups = d.Config.PortGroups()
	}
	system := d.view(nil)
	system.leftOver = len(groups) > 0
	everyPort := d.Config != nil && (len(groups) == 0 || system.classifies())
	if everyPort {
		d.views = append(d.views, system)
	}
	grouped := map[string]bool{}
	for _, ports := range groups {
		if v := d.view(ports); !v.classifies() && !v.port.Pause.Enabled.V {
			continue
		}
		for _, name := range ports {
			grouped[name] = true
		}
		bySpeed := map[unit.Rate][]string{}
		for _, name := range slices.DeleteFunc(slices.Clone(ports), d.standsAlone) {
			speed := d.Config.Speed(name)
			bySpeed[speed] = append(bySpeed[speed], name)
		}
		for _, speed := range slices.Sorted(maps.Keys(bySpeed)) {
			d.views = append(d.views, d.view(bySpeed[speed]))
		}
	}
	alone := slices.Sorted(maps.Keys(d.delays))
	for _, port := range d.Shown.Ports {
		if d.delays[port.Name] == 0 && d.standsAlone(port.Name) {
			alone = append(alone, port.Name)
		}
	}
	for _, name := range alone {
		v := d.portView(name)
		if grouped[name] || !isFalse(v.live.Up) && (everyPort || d.Config == nil) {
			d.views = append(d.views, v)
		}
	}
}

// standsAlone reports whether more is known of a port than its config.
func (d *Device) standsAlone(name string) bool {
	p := d.shown[name]
	return d.delays[name] > 0 || p != nil && (p.Classes != nil || p.Rate.V > 0 || p.PFCActive.Known || p.Watchdog.Known)
}

func isFalse(fact seen.Fact[bool]) bool { return fact.Known && !fact.V }

// portView returns how one port runs.
func (d *Device) portView(name string) *view {
	if d.viewOf[name] == nil {
		d.viewOf[name] = d.viewShowing([]string{name}, d.shown[name])
	}
	return d.viewOf[name]
}

// view returns what is typed for some ports.
func (d *Device) view(ports []string) *view { return d.viewShowing(ports, nil) }

func (d *Device) viewShowing(ports []string, live *seen.SwitchPort) *view {
	v := &view{Device: d, ports: ports, live: cmp.Or(live, &seen.SwitchPort{}), nic: d.NIC}
	if ports != nil {
		v.name = ports[0]
	}
	v.speeds = slices.Compact(slices.Sorted(slices.Values(d.Rates)))
	own := v.live.Rate.V
	if own == 0 && d.Config != nil && ports != nil {
		own = d.Config.Speed(v.name)
	}
	if own > 0 {
		v.speeds = []unit.Rate{own}
	}
	if v.knowsSpeed = len(v.speeds) > 0; !v.knowsSpeed && d.Config != nil {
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
		usual.DSCP = cmp.Or(d.options.DSCP, usual.DSCP)
		usual.DCQCN.CNPDSCP = cmp.Or(d.options.cnpDSCP, usual.DCQCN.CNPDSCP)
		v.nic = &usual
	}
	return v
}

func (v *view) typedAt(rate unit.Rate) *device.Port {
	port := v.Platform.Port(rate)
	if v.Config != nil {
		v.Config.ApplyPort(&port, v.name, rate)
	}
	return &port
}

func (v *view) portAt(rate unit.Rate) *device.Port {
	if v.port != nil && rate == v.speeds[0] {
		return v.port
	}
	port := v.typedAt(rate)
	collect.ApplyShown(port, v.live)
	return port
}

func (v *view) places() (places []Place) {
	if v.ports == nil {
		return []Place{{Device: v.Name}}
	}
	for _, port := range v.ports {
		places = append(places, Place{v.Name, port})
	}
	return places
}

func anySet(table []setting.Value[device.Group]) bool {
	return slices.ContainsFunc(table, setting.Value[device.Group].IsSet)
}

func (v *view) classifies() bool { return anySet(v.port.ByDSCP[:]) || anySet(v.port.ByCoS[:]) }

// groups returns the groups that traffic can be classified into.
func (v *view) groups() []device.Group {
	groups := []device.Group{0}
	if v.Config == nil {
		for _, class := range v.live.Classes {
			groups = append(groups, class.Group)
		}
	}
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
		if d.Config == nil {
			break
		}
		if line, ok := d.Config.Quote(origin); ok && !slices.Contains(evidence, line) {
			evidence = append(evidence, line)
		}
	}
	return evidence
}

// cite returns what a value rests on: a config line, a line of output, or the platform's profile.
func (d *Device) cite(origin source.Origin, what string) []finding.Evidence {
	if lines := d.quote(origin); len(lines) > 0 {
		return lines
	}
	if origin.Basis != "" {
		what += " (" + string(origin.Provenance) + ": " + origin.Basis + ")"
	}
	return []finding.Evidence{{At: origin.At, Text: what}}
}

// absent is the evidence for something that the config does not say.
func (d *Device) absent(what string) finding.Evidence {
	return finding.Evidence{At: source.Position{File: d.Config.File()}, Text: what}
}

// unlessDoubted withdraws the verdict and the change of a finding that a line which was not
// understood could overturn.
func (d *Device) unlessDoubted(f finding.Finding, subjects ...Subject) []finding.Finding {
	const mostQuoted = 5
	var doubts []finding.Evidence
	for _, subject := range subjects {
		lines := d.doubts(subject)
		for _, line := range lines[:min(len(lines), mostQuoted)] {
			if !slices.Contains(doubts, line) {
				doubts = append(doubts, line)
			}
		}
	}
	if len(doubts) > 0 {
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
