package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/collect"
	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/setting"
)

// A Trace follows a job's class through its NIC into a queue of the switch.
type Trace struct {
	Host string `json:"host"`
	NIC  string `json:"nic"`
	seen.Trace
	Switch string                  `json:"switch,omitempty"`
	Port   string                  `json:"port,omitempty"`
	Group  seen.Fact[device.Group] `json:"qos_group,omitzero"`
	NoDrop seen.Fact[bool]         `json:"no_drop,omitzero"`
	// SwitchUnknown says why the group is not known.
	SwitchUnknown string `json:"switch_unknown,omitempty"`
}

func traces(lab *collect.Lab) (all []Trace) {
	facing := map[*seen.NIC]collect.End{}
	for _, link := range lab.Links {
		if link.Ends[0].IsSwitch {
			facing[link.Ends[1].NIC] = link.Ends[0]
		}
	}
	for _, h := range lab.Hosts {
		nics := h.NICs
		if len(nics) == 0 {
			nics = []*seen.NIC{{}}
		}
		for _, n := range nics {
			for _, inNIC := range h.Trace(n) {
				t := Trace{Host: h.Name.V, NIC: collect.NICName(n), Trace: inNIC}
				if end, isCabled := facing[n]; isCabled {
					t.enter(end)
				} else {
					t.enterOnlySwitch(lab)
				}
				all = append(all, t)
			}
		}
	}
	return all
}

func (t *Trace) enter(end collect.End) {
	t.Switch, t.Port = end.Device, end.Port
	if end.Switch == nil || end.Switch.Config == nil {
		t.SwitchUnknown = "the switch's config is not given"
		return
	}
	generic, _ := profile.FindPlatform(profile.Generic)
	port := end.Switch.Settings(cmp.Or(end.Switch.Profile(), generic), end.Port)
	group := port.Classify(device.Label{DSCP: t.DSCP})
	tagged := port.Classify(device.Label{DSCP: t.DSCP, CoS: t.Priority.V, Tagged: true})
	byCoS := !port.ByDSCP[t.DSCP].IsSet() && slices.ContainsFunc(port.ByCoS[:], setting.Value[device.Group].IsSet)
	switch doubts := end.Switch.Config.Doubts(nxos.Classification); {
	case len(doubts) > 0:
		t.SwitchUnknown = doubts[0].At.Short() + " was not understood, and may classify it"
	case byCoS && (!t.Priority.Known || tagged != group):
		t.SwitchUnknown = "the port classifies by CoS, so the queue depends on the frames' VLAN tag"
	default:
		t.Group = seen.Shown(group, port.ByDSCP[t.DSCP].Origin.At)
		t.NoDrop = seen.Shown(port.Lossless(group), port.Classes[group].PFC.Enabled.Origin.At)
	}
}

// enterOnlySwitch needs no cabling where there is one switch, and its ports are all set up alike.
func (t *Trace) enterOnlySwitch(lab *collect.Lab) {
	t.SwitchUnknown = "no link leads from this NIC to a switch"
	if len(lab.Switches) != 1 || lab.Switches[0].Config == nil {
		return
	}
	end := collect.End{Device: lab.Switches[0].Name.V, Switch: lab.Switches[0]}
	groups := end.Switch.Config.PortGroups()
	if len(groups) > 1 {
		return
	}
	if len(groups) == 1 {
		end.Port = groups[0][0]
	}
	t.SwitchUnknown = ""
	t.enter(end)
	t.Port = ""
}

// traceBlocks gives one line to the NICs whose traffic fares alike.
func (v view) traceBlocks() []report.Block {
	var paths []string
	nics := map[string][]string{}
	for _, t := range traces(v.Lab) {
		path := t.path()
		if nics[path] == nil {
			paths = append(paths, path)
		}
		nics[path] = append(nics[path], cmp.Or(output.JoinKnown("/", t.Host, t.NIC), "The host"))
	}
	for i, path := range paths {
		paths[i] = nxos.ListPorts(nics[path]) + ": " + path
	}
	return v.list(paths)
}

func (t *Trace) path() string {
	steps := []string{fmt.Sprintf("%s sets ToS %d", t.Class.SetBy, t.Class.ToS.V), fmt.Sprint("DSCP ", t.DSCP)}
	if t.Priority.Known {
		steps = append(steps, output.JoinKnown(" ", fmt.Sprint("priority ", t.Priority.V), t.Lossless.Spell(either("(PFC on)", "(PFC off)"))))
	} else {
		steps = append(steps, "priority unknown ("+t.Unknown+")")
	}
	switch {
	case !t.Group.Known:
		steps = append(steps, "switch queue unknown ("+t.SwitchUnknown+")")
	case t.Port == "":
		steps = append(steps, fmt.Sprintf("qos-group %d (%s) if cabled to the one switch", t.Group.V, t.NoDrop.Spell(either("no-drop", "drops"))))
	default:
		steps = append(steps, fmt.Sprintf("qos-group %d (%s)", t.Group.V, t.NoDrop.Spell(either("no-drop", "drops"))))
	}
	var path strings.Builder
	path.WriteString(strings.Join(steps, " > "))
	for _, other := range t.Overrides {
		fmt.Fprintf(&path, "; ToS %d from %s is not used", other.ToS.V, other.SetBy)
	}
	return path.String()
}
