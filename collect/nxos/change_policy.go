package nxos

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/unit"
)

const verifyQueuing = "`show queuing interface` should show "

// An action is a line to type in a policy's class, in place of an old one or of none.
type action struct {
	class string
	line  string
	old   *Line
}

// editPolicy adds actions to a change. The rollback undoes them last to first.
func editPolicy(change *finding.Change, p *policy, actions ...action) {
	open := []string{fmt.Sprintf("policy-map type %s %s", p.kind, p.name)}
	var lines, back []string
	for _, a := range actions {
		class := fmt.Sprintf("  class type %s %s", p.kind, a.class)
		lines = append(lines, class, "    "+a.line)
		back = append([]string{class, "    " + undo(a.old, a.line)}, back...)
	}
	change.Lines = slices.Concat(change.Lines, open, lines)
	change.Rollback = slices.Concat(open, back, change.Rollback)
}

// portsUsing says which ports have a policy that passes the test.
func (c *Config) portsUsing(test func(*policy) bool) string {
	uses := func(s stanza) bool {
		for at := range slots {
			if p := c.policyAt(&s, at); p != nil && test(p) {
				return true
			}
		}
		return false
	}
	bySystem := uses(c.system)
	differing := slices.DeleteFunc(slices.Clone(c.portOrder), func(name string) bool { return uses(c.stanzaOf(name)) == bySystem })
	switch {
	case !bySystem:
		return ListPorts(differing)
	case len(differing) == 0:
		return everyPort
	default:
		return everyPort + " but " + ListPorts(differing)
	}
}

func among(policies ...*policy) func(*policy) bool {
	return func(p *policy) bool { return slices.Contains(policies, p) }
}

// ChangePause sets a no-drop group's buffer and thresholds where the config sets them: in the input
// queuing policies that have them, and in network-qos for the ports that have no such policy.
func (c *Config) ChangePause(group device.Group, buffer, xoff, xon unit.Bytes) (finding.Change, bool) {
	system := c.policyAt(&c.system, network)
	noDrop := system.classOf(group)
	if noDrop == nil || system.readOnly() || !noDrop.pause.given() || xon < 0 || xon >= xoff || xoff >= buffer || buffer > largestSize {
		return finding.Change{}, false
	}
	change := finding.Change{
		Purpose:    fmt.Sprintf("Pause qos-group %d at %s and resume at %s", group, xoff.Short(), xon.Short()),
		Interrupts: undocumented,
		Verify:     verifyQueuing + "the new thresholds; " + verifyPauses,
	}
	sizes := spellPauseSizes(buffer, xoff, xon)
	var edited []*policy
	edit := func(p *policy, line string) {
		class := p.classOf(group)
		if old := class.pause.v; old != (pause{cos: old.cos, buffer: buffer, xoff: xoff, xon: xon}) {
			edited = append(edited, p)
			editPolicy(&change, p, action{class.name, line, class.pause.line})
		}
	}
	inputs := c.inputPoliciesPausing(group)
	for _, p := range inputs {
		edit(p, "pause "+sizes)
	}
	if !noDrop.builtIn && (inputs == nil || noDrop.pause.v.buffer > 0) {
		line := "pause no-drop " + sizes
		if cos := noDrop.pause.v.cos; cos != 0 {
			line += " pfc-cos " + cos.String()
		}
		edit(system, line)
	}
	if edited == nil {
		return finding.Change{}, false
	}
	change.Ports = c.portsUsing(among(edited...))
	return change, true
}

func (c *Config) inputPoliciesPausing(group device.Group) []*policy {
	var inputs []*policy
	for _, p := range c.policies {
		if class := p.classOf(group); p.slots[queuingIn] && class != nil && class.pause.given() {
			inputs = append(inputs, p)
		}
	}
	slices.SortFunc(inputs, func(a, b *policy) int { return strings.Compare(a.name, b.name) })
	return inputs
}

// ChangeMTU lets a group carry larger packets: in its network-qos class, or on a Nexus 9000's ports.
func (c *Config) ChangeMTU(group device.Group, mtu unit.Bytes) (finding.Change, bool) {
	if mtu < smallestMTU || mtu > largestMTU {
		return finding.Change{}, false
	}
	change := finding.Change{
		Purpose:    fmt.Sprintf("Let qos-group %d carry packets of %d bytes", group, mtu),
		Ports:      everyPort,
		Interrupts: undocumented,
		Verify:     verifyQueuing + "the new MTU",
	}
	p, line := c.policyAt(&c.system, network), fmt.Sprintf("mtu %d", mtu)
	if c.dialect == Nexus9000 && !c.raisePortMTUs(&change, group, mtu, line) {
		return finding.Change{}, false
	}
	if class := p.classOf(group); class != nil && !p.readOnly() && mtu != class.mtu.v && (c.dialect != Nexus9000 || mtu > class.mtu.v) {
		editPolicy(&change, p, action{class.name, line, class.mtu.line})
		change.Ports = everyPort
	}
	return change, change.Lines != nil
}

// raisePortMTUs edits the ports that classify traffic into a group. Members follow their port-channel.
func (c *Config) raisePortMTUs(change *finding.Change, group device.Group, mtu unit.Bytes, line string) bool {
	var ports []string
	back := &stanzaList{}
	for _, name := range c.portOrder {
		s := c.stanzaOf(name)
		p := c.policyAt(&s, classifying)
		carries := group == 0 || p != nil && slices.ContainsFunc(p.classes, func(c *class) bool { return c.group.v == group })
		if carries && s.mtu.given() && s.mtu.v < mtu && c.ports[s.channel.v] == nil {
			ports = append(ports, name)
			back.add(name, "  "+undo(s.mtu.line, line))
		}
	}
	edit := &stanzaList{}
	for _, name := range ports {
		edit.add(name, "  "+line)
	}
	change.Lines, change.Rollback, change.Ports = edit.lines(), back.lines(), ListPorts(ports)
	change.Verify = "`show interface` should show the new MTU"
	return ports != nil
}

// ChangeToDefaultClass stops the one class that lists a DSCP on a port from matching it. If the
// default class has no bandwidth wherever that class is used, it first gets some.
func (c *Config) ChangeToDefaultClass(port string, dscp device.DSCP) (finding.Change, bool) {
	s := c.stanzaOf(port)
	m := c.policyAt(&s, classifying).onlyMapListing(c.classMaps, dscp)
	if m == nil {
		return finding.Change{}, false
	}
	change := finding.Change{
		Purpose:    fmt.Sprintf("Move DSCP %d from class %s to the default class", dscp, m.name),
		Interrupts: undocumented,
		Verify:     fmt.Sprintf("`show class-map type qos %s`, then the packets of each qos-group in `show queuing interface`", m.name),
	}
	usesMap := func(p *policy) bool { return p != nil && p.kind == kindQoS && p.byName[m.name] != nil }
	var shared []*policy
	for _, name := range append(c.portNames(), "") {
		s := c.stanzaOf(name)
		if p := c.policyAt(&s, queuingOut); usesMap(c.policyAt(&s, classifying)) && p.starves(0) && !slices.Contains(shared, p) {
			actions := p.shareFor(0)
			if actions == nil {
				return finding.Change{}, false
			}
			shared = append(shared, p)
			editPolicy(&change, p, actions...)
		}
	}
	if shared != nil {
		change.Purpose += fmt.Sprintf(", and give that %d%% so it cannot starve", smallShare)
	}
	line := fmt.Sprintf("match dscp %d", dscp)
	change.Lines = append(change.Lines, m.header.Text, "  no "+line)
	change.Rollback = append([]string{m.header.Text, "  " + line}, change.Rollback...)
	change.Ports = c.portsUsing(func(p *policy) bool { return usesMap(p) || slices.Contains(shared, p) })
	return change, true
}

// onlyMapListing returns the class-map whose `match dscp` alone keeps a DSCP from group 0, or nil.
func (p *policy) onlyMapListing(all map[mapName]*classMap, dscp device.DSCP) *classMap {
	if p == nil || dscp < 0 || dscp >= device.DSCPs {
		return nil
	}
	var only *classMap
	for _, class := range p.classes {
		matches := class.dscp != nil && class.dscp[dscp] != nil
		if matches && only != nil || class.name == defaultClass && class.group.v != 0 {
			return nil
		}
		if matches {
			only = all[class.mapName]
		}
	}
	if only == nil || p.readOnly() || only.matches["precedence"] != nil {
		return nil
	}
	return only
}

// ChangePFCOn turns PFC on for ports that leave it to DCBX. It needs no config.
func ChangePFCOn(ports []string) (finding.Change, bool) {
	if len(ports) == 0 {
		return finding.Change{}, false
	}
	open := "interface " + strings.Join(ports, ", ")
	return finding.Change{
		Purpose:    "Turn PFC on without waiting for DCBX; turn it on at the other ends too",
		Lines:      []string{open, "  priority-flow-control mode on"},
		Ports:      ListPorts(ports),
		Interrupts: undocumented,
		Verify:     "`show interface priority-flow-control` should show Oper On",
		Rollback:   []string{open, "  priority-flow-control mode auto"},
	}, true
}
