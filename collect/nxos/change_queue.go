package nxos

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/unit"
)

// copiedPolicy names the policy that takes over from a built-in one.
const copiedPolicy = "ROCE-OUT"

// editOutput adds actions on an output queuing policy to a change. A built-in policy cannot be edited,
// so the system gets a copy of it.
func (c *Config) editOutput(change *finding.Change, p *policy, actions ...action) bool {
	if !p.readOnly() {
		editPolicy(change, p, actions...)
		return true
	}
	attached := c.system.policies[queuingOut]
	if attached.v != p.name || c.policies[mapName{kindQueuing, copiedPolicy}] != nil {
		return false
	}
	open, attach := "policy-map type queuing "+copiedPolicy, "service-policy type queuing output "+copiedPolicy
	change.Lines = append(change.Lines, open)
	// The default class goes first, to free the bandwidth that others take.
	for _, class := range slices.Backward(p.classes) {
		lines := slices.DeleteFunc([]*Line{class.strict.line, class.bandwidth.line}, func(l *Line) bool {
			return l == nil || slices.ContainsFunc(actions, func(a action) bool { return a.old == l })
		})
		change.Lines = append(change.Lines, "  class type queuing "+class.name)
		for _, line := range lines {
			change.Lines = append(change.Lines, "    "+line.Text)
		}
		for _, a := range actions {
			if a.class == class.name {
				change.Lines = append(change.Lines, "    "+a.line)
			}
		}
	}
	change.Lines = append(change.Lines, "system qos", "  "+attach)
	change.Rollback = append([]string{"system qos", "  " + undo(attached.line, attach), "no " + open}, change.Rollback...)
	return true
}

// ChangeRamp sets a group's WRED/ECN in a port's output queuing policy, as a Nexus 9000 or 3000 has it.
func (c *Config) ChangeRamp(port string, group device.Group, kmin, kmax unit.Bytes, pmax unit.Fraction, weight int) (finding.Change, bool) {
	s := c.stanzaOf(port)
	p := c.policyAt(&s, queuingOut)
	class := p.classOf(group)
	if c.dialect != Nexus9000 && c.dialect != Nexus3000 || class == nil || class.usesAFD() ||
		kmin < 1 || kmin > kmax || kmax > largestSize || pmax < 0 || pmax > 1 || weight < 0 || weight > 15 {
		return finding.Change{}, false
	}
	line := spellRamp(kmin, kmax, pmax, weight)
	change := finding.Change{
		Purpose:    fmt.Sprintf("Mark qos-group %d between %s and %s", group, kmin.Short(), kmax.Short()),
		Ports:      c.portsUsing(among(p)),
		Interrupts: undocumented,
		Verify:     verifyMarks,
	}
	if class.ramp.given() && class.ramp.line.Text == line || !c.editOutput(&change, p, action{class.name, line, class.ramp.line}) {
		return finding.Change{}, false
	}
	return change, true
}

// usesAFD reports whether the class has AFD, which excludes WRED.
func (c *class) usesAFD() bool {
	return slices.ContainsFunc(c.lines, func(l *Line) bool { return strings.HasPrefix(strings.ToLower(l.Text), "afd ") })
}

// smallShare keeps a class alive at little cost to the others, which get it back when it is idle.
const smallShare = 5

// ChangeStarved gives a small share to a group that has none in a port's output queuing policy.
func (c *Config) ChangeStarved(port string, group device.Group) (finding.Change, bool) {
	s := c.stanzaOf(port)
	p := c.policyAt(&s, queuingOut)
	actions := p.shareFor(group)
	if actions == nil {
		return finding.Change{}, false
	}
	change := finding.Change{
		Purpose:    fmt.Sprintf("Give qos-group %d a %d%% share of a busy port", group, smallShare),
		Ports:      c.portsUsing(among(p)),
		Interrupts: undocumented,
		Verify:     verifyQueuing + "the new shares",
	}
	if !c.editOutput(&change, p, actions...) {
		return finding.Change{}, false
	}
	return change, true
}

// starves reports whether a queuing policy gives a group neither bandwidth nor priority.
func (p *policy) starves(group device.Group) bool {
	class := p.classOf(group)
	return p != nil && (group != 0 || p.leftForDefault() == 0) && (class == nil || class.bandwidth.v.percent == 0 && !class.strict.given())
}

// shareFor returns the actions that give a starved group its share. The largest class gives up
// what is lacking first, so that the sum never passes 100.
func (p *policy) shareFor(group device.Group) []action {
	if !p.starves(group) || len(p.classes) == 0 {
		return nil
	}
	largest := slices.MaxFunc(p.classes, func(a, b *class) int { return a.bandwidth.v.percent - b.bandwidth.v.percent })
	command, lacking := "bandwidth percent", smallShare-100
	if largest.bandwidth.v.remaining {
		command = "bandwidth remaining percent"
	}
	for _, class := range p.classes {
		lacking += class.bandwidth.v.percent
	}
	give := action{class: defaultClass, line: fmt.Sprint(command, " ", smallShare)}
	if class := p.classOf(group); class != nil {
		give.class, give.old = class.name, class.bandwidth.line
	} else if group != 0 || largest.builtIn {
		return nil
	}
	switch left := largest.bandwidth.v.percent - lacking; {
	case lacking <= 0:
		return []action{give}
	case lacking > smallShare || left <= 0:
		return nil
	default:
		return []action{{largest.name, fmt.Sprint(command, " ", left), largest.bandwidth.line}, give}
	}
}
