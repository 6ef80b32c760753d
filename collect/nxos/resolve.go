package nxos

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/source"
)

const defaultClass = "class-default"

// Names that a switch defines itself, and that its running config leaves out.
var (
	// queueClass gives the group of a Nexus 9000's fixed classes, such as c-out-8q-q3 and c-nq-default.
	queueClass   = regexp.MustCompile(`(?i)^c-(?:(?:in|out)-(?:8q-)?q|(?:8q-)?nq)(?:([1-7])|-default)$`)
	systemClass  = regexp.MustCompile(`^(class-(all-flood|ip-multicast|iscsi|ndb-default)$|c-dflt-)`)
	systemPolicy = regexp.MustCompile(`^(fcoe-)?default-.*policy`)
)

// resolve links names to what they name, and settles the status of the lines in blocks.
func (e *editor) resolve() {
	e.portOrder = slices.SortedFunc(maps.Keys(e.ports), ComparePorts)
	for _, name := range e.portOrder {
		e.resolveProfiles(e.ports[name])
	}
	e.addDefaults()
	reported := map[mapName]bool{}
	e.resolveStanza(&e.system, reported)
	for _, name := range e.portOrder {
		e.resolveStanza(e.ports[name], reported)
	}
	for _, b := range e.blocks {
		if p := e.policies[b.mapName]; p != nil && &p.block == b {
			e.resolvePolicy(p)
		}
	}
	for _, b := range e.blocks {
		if b.inUse {
			continue
		}
		for _, line := range b.lines {
			line.mark(Ignored, b.unused)
		}
	}
	e.markPerhapsAttached()
}

// deepestProfile is how many port profiles NX-OS is recalled to let inherit from one another.
const deepestProfile = 4

// resolveProfiles fills a port's stanza in from the profiles that it inherits.
func (e *editor) resolveProfiles(s *stanza) {
	inherited := s.profile
	for level := 0; inherited.given() && level < deepestProfile; level++ {
		p := e.profiles[inherited.v]
		if p == nil {
			inherited.line.mark(NotUnderstood, "the port profile is not in the file: add `show running-config port-profile`")
			return
		}
		if !p.enabled {
			inherited.line.mark(Ignored, "the profile lacks `state enabled`")
			return
		}
		p.inUse, inherited = true, p.profile
		s.inherit(&p.stanza)
		s.shutdown = s.shutdown.or(p.shutdown)
	}
}

func (e *editor) resolveStanza(s *stanza, reported map[mapName]bool) {
	for at, attached := range s.policies {
		name := mapName{slotKinds[at], attached.v}
		if attached.given() && e.policies[name] == nil {
			e.addBuiltIn(name, attached.line)
		}
		switch p := e.policies[name]; {
		case !attached.given():
		case p != nil:
			p.inUse, p.slots[at] = true, true
		case systemPolicy.MatchString(name.name):
			attached.line.mark(NotUnderstood, "the running config omits this built-in policy; add it from `show policy-map`")
		case e.partial:
			attached.line.mark(NotUnderstood, "the policy is not in the file: add `show running-config ipqos`")
		case !reported[name]:
			reported[name] = true
			undefined(e, attached.line, "policy-map", name, e.policies)
		}
	}
}

func undefined[T any](e *editor, use *Line, what string, name mapName, defined map[mapName]T) {
	fix := "add the output of `show running-config ipqos`"
	var known []string
	if !e.problems.full() {
		for other := range defined {
			if other.kind == name.kind {
				known = append(known, clip(other.name))
			}
		}
	}
	if len(known) > 0 {
		slices.Sort(known)
		fix = "define it, or " + source.Suggest(name.name, known)
	}
	e.problems.add(use.At, "%s type %s %s is used but not defined: %s", what, name.kind, clip(name.name), fix)
}

func (e *editor) resolvePolicy(p *policy) {
	p.classes = slices.DeleteFunc(p.classes, func(c *class) bool { return p.byName[c.name] != c })
	for _, c := range p.classes {
		c.inUse = p.inUse
		e.resolveClass(c)
		if p.kind == kindQueuing {
			e.markLeftOut(p, c)
		}
		if e.dialect == Nexus9000 {
			c.mtu.line.mark(Ignored, "on a Nexus 9000 it only sizes buffers; the interface's mtu limits frames")
		}
	}
	if p.kind == kindQoS && p.inUse {
		markOrderLost(p)
	}
	if p.inUse {
		markExcessShares(p)
	}
}

// markExcessShares leaves out each bandwidth line that takes the shares of its form past 100%.
func markExcessShares(p *policy) {
	taken := map[bool]int{}
	for _, c := range p.classes {
		own := c.bandwidth.v
		if total := taken[own.remaining] + own.percent; total > 100 {
			c.bandwidth.line.mark(NotUnderstood, fmt.Sprintf("it takes the policy's shares to %d%%, which NX-OS is recalled to refuse", total))
			c.bandwidth = stated[share]{}
		} else {
			taken[own.remaining] = total
		}
	}
}

func (e *editor) resolveClass(c *class) {
	m := e.classMaps[c.mapName]
	if m != nil && c.inUse {
		m.inUse = true
	}
	switch fixed := queueClass.FindStringSubmatch(c.name); {
	case c.name == defaultClass:
		c.groups = []device.Group{0}
	case fixed != nil && c.kind != kindQoS:
		c.builtIn, c.groups = true, []device.Group{device.Group((fixed[1] + "0")[0] - '0')}
	case c.name == fcoeClass && (m == nil || len(m.matches) == 0) && c.kind == kindQoS:
		c.cos = make([]*Line, device.Priorities)
		c.cos[fcoeCoS] = c.header
	case c.name == fcoeClass && c.kind != kindQoS:
		c.groups = []device.Group{fcoeGroup}
	case m == nil && c.kind == kindNetwork && c.group.given():
		c.groups = []device.Group{c.group.v}
	case (m == nil || len(m.matches) == 0) && systemClass.MatchString(c.name):
		markAll(c.lines, "what this built-in class matches is not in the config")
	case m == nil && e.partial:
		markAll(c.lines, "what its class matches is not in the file: add `show class-map`")
	case m == nil:
		undefined(e, c.header, "class-map", c.mapName, e.classMaps)
	case c.kind == kindQoS:
		c.dscp, c.cos = m.labels()
	default:
		for g, line := range m.matches["qos-group"] {
			if line != nil {
				c.groups = append(c.groups, device.Group(g))
			}
		}
		if c.groups == nil && m.opaque {
			markAll(c.lines, "what its class matches is not understood")
		}
	}
}

func markAll(lines []*Line, reason string) {
	for _, line := range lines {
		if line != nil && line.Status == Modelled && !strings.HasPrefix(strings.ToLower(line.Text), "no ") {
			line.mark(NotUnderstood, reason)
		}
	}
}

// labels returns the line that matches each DSCP and each CoS value.
func (m *classMap) labels() (dscp, cos []*Line) {
	byDSCP, byPrecedence, cos := m.matches["dscp"], m.matches["precedence"], m.matches["cos"]
	if !m.matchAny && (m.opaque || cos != nil && len(m.matches) > 1) {
		markAll(slices.Concat(byDSCP, byPrecedence, cos), "match-all joins it to a condition that is not modelled with it")
		return nil, nil
	}
	if byPrecedence == nil {
		return byDSCP, cos
	}
	dscp = make([]*Line, device.DSCPs)
	for value := range dscp {
		dscp[value] = byPrecedence[value>>3] // precedence is the top three bits
		if byDSCP != nil && m.matchAny == (dscp[value] == nil) {
			dscp[value] = byDSCP[value]
		}
	}
	return dscp, cos
}

// markLeftOut marks the actions of a queuing class that the policy's direction or the ASIC leaves out.
func (e *editor) markLeftOut(p *policy, c *class) {
	if e.dialect.alphas(c.name) == nil {
		c.queueAlpha.line.mark(NotUnderstood, "its meaning depends on the switch's ASIC")
	}
	if !p.slots[queuingIn] {
		c.pause.line.mark(NotUnderstood, "pause thresholds are modelled only in an input policy")
	}
	if !p.slots[queuingOut] {
		c.bandwidth.line.mark(Ignored, "only output queues are scheduled")
		c.strict.line.mark(Ignored, "only output queues are scheduled")
		markAll([]*Line{c.queueLimit.line, c.queueAlpha.line, c.ramp.line}, "it is modelled only in an output policy")
	}
}

// markOrderLost marks what device.Port.Classify cannot express, as it looks at the DSCP first.
func markOrderLost(p *policy) {
	var dscpBelow [device.Groups]bool
	for _, c := range slices.Backward(p.classes) {
		others := dscpBelow
		if others[c.group.v] = false; slices.Contains(others[:], true) {
			markAll(c.cos, "it is applied, but a frame that also matches a later class by DSCP goes to that class")
		}
		dscpBelow[c.group.v] = dscpBelow[c.group.v] || c.dscp != nil
	}
	if rest := p.byName[defaultClass]; rest != nil && rest.group.v != 0 && p.matchesCoS() {
		rest.group.line.mark(NotUnderstood, "beside classes that match CoS, it is applied only to tagged frames")
	}
}

func (p *policy) matchesCoS() bool {
	return slices.ContainsFunc(p.classes, func(c *class) bool { return c.cos != nil })
}
