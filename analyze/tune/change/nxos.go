package change

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/catalog"
	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/scenarios"
)

// A switchKind is some switches that have the same ports, settings and config.
type switchKind struct {
	names    []string
	config   *nxos.Config // may be nil
	platform *profile.Platform
	chassis  *device.Switch
	was, is  []nxos.PortSettings
	groups   []device.Group // RoCE's, at each port
}

func switchKinds(today, tuned *scenarios.Scenario) (kinds []*switchKind) {
	f, bySignature := today.Fabric, map[string]*switchKind{}
	for i, chassis := range f.Switches {
		if chassis == nil {
			continue
		}
		id := topology.NodeID(i)
		var signature strings.Builder
		var groups []device.Group
		for _, p := range f.Nodes[id].Ports {
			fmt.Fprintf(&signature, "%s %p %v ", f.End(p).Port, f.Ports[p], f.LinkAt(p).Delay)
			groups = append(groups, today.RoCEGroup(p))
		}
		kind := bySignature[signature.String()]
		if kind == nil {
			platform, _ := profile.FindPlatform(chassis.Platform)
			kind = &switchKind{nil, today.Configs[id], platform, chassis, catalog.PortsOf(f, id), catalog.PortsOf(tuned.Fabric, id), groups}
			bySignature[signature.String()], kinds = kind, append(kinds, kind)
		}
		kind.names = append(kind.names, f.Nodes[id].Name)
	}
	return kinds
}

func (l *List) addSwitches(today, tuned *scenarios.Scenario) {
	for _, k := range switchKinds(today, tuned) {
		changes := false
		for i, g := range k.groups {
			was, is := k.was[i].Settings, k.is[i].Settings
			changes = changes || k.ramp(was, g) != k.ramp(is, g) || pauseOf(was, g) != pauseOf(is, g)
			if was.Classes[g].PFC.Alpha.V != is.Classes[g].PFC.Alpha.V {
				l.note("No NX-OS line sets pfc.alpha, and the result needs it. On SONiC it is 2 to the power of the buffer profile's dynamic_th.")
			}
		}
		if !changes {
			continue
		}
		kind, write := Edit, func() (finding.Change, error) { return k.edit(k.config) }
		if k.config == nil {
			kind, write = WholeConfig, func() (finding.Change, error) { return l.wholeConfig(k) }
		}
		if c, err := write(); err != nil {
			l.note(fmt.Sprintf("There are no NX-OS lines for %s, as %v. Set the values by hand.", nxos.ListPorts(k.names), err))
		} else if c.Lines != nil {
			l.add(kind, today.Name, k.names, c)
		}
	}
}

// wholeConfig writes all the QoS settings of a switch whose own names are unknown. Rolling back keeps
// its policies, and gives them today's thresholds.
func (l *List) wholeConfig(k *switchKind) (finding.Change, error) {
	was, err := nxos.Write(k.platform, k.was)
	if err != nil {
		return finding.Change{}, err
	}
	is, err := nxos.Write(k.platform, k.is)
	if err != nil {
		return finding.Change{}, err
	}
	config, err := nxos.ReadConfig(text.File{Name: "today's settings", Text: strings.Join(was.Lines, "\n")})
	if err != nil {
		return finding.Change{}, err
	}
	c, err := k.edit(config)
	if err != nil || !namesAlike(is.Lines, c.Lines) {
		c = finding.Change{Ports: "every port", Verify: "`show queuing interface` should show the new thresholds", Rollback: was.Lines}
	}
	c.Purpose, c.Lines = "Give a switch with no QoS config the tuned settings, in "+string(is.Dialect)+" syntax", is.Lines
	c.Interrupts = "attaching a policy may; use a maintenance window"
	l.note("The scenario names no config, so the NX-OS lines are a whole one. On a switch that has QoS policies, copy only the thresholds, " +
		"or tune again with --set switch.config=FILE for the few lines in its own names.")
	if is.Platform != k.platform.Name {
		l.note(fmt.Sprintf("The platform %s is no Nexus. The lines are for a %s, whose buffer may differ.", k.platform.Name, is.Platform))
	}
	for _, caution := range is.Cautions {
		l.note("Caution: " + caution + ".")
	}
	for _, loss := range is.Losses {
		if strings.Contains(loss.Key, ".ecn.") || strings.Contains(loss.Key, ".pfc.") {
			l.note(fmt.Sprintf("NX-OS cannot express %s: it is %s, but will be %s.", loss.Key, loss.Wanted, loss.Got))
		}
	}
	return c, nil
}

// namesAlike reports whether a whole config has every line of an edit, so that the edit's rollback suits it.
func namesAlike(whole, edit []string) bool {
	return !slices.ContainsFunc(edit, func(line string) bool { return !slices.Contains(whole, line) })
}
