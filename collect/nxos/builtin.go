package nxos

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// This file holds what a switch defines itself and leaves out of its running config.

const (
	defaultMTU = 1500 * unit.Byte

	fcoeClass = "class-fcoe"
	fcoeCoS   = 3
	fcoeGroup = 1

	shownDefault    = "the built-in policy, as `show policy-map` lists it on a Nexus 9000 with release 10"
	recalledDefault = "the recalled built-in policy"
)

// fixedClass names a Nexus 9000's class for a group, given the start of the name, such as c-out-8q-q.
func fixedClass(stem string, g device.Group) string {
	if g == 0 {
		return stem + "-default"
	}
	return fmt.Sprint(stem, g)
}

// topQueueFirst gives the highest queue priority, and the default one all that it leaves.
func topQueueFirst(stem string, top device.Group) []string {
	lines := []string{"class type queuing " + fixedClass(stem, top), "priority level 1"}
	for g := top - 1; g > 0; g-- {
		lines = append(lines, "class type queuing "+fixedClass(stem, g), "bandwidth remaining percent 0")
	}
	return append(lines, "class type queuing "+fixedClass(stem, 0), "bandwidth remaining percent 100")
}

// builtInPolicy returns the lines of one, and how they are known. Those with none change nothing.
func builtInPolicy(name mapName, d Dialect) (lines []string, basis string) {
	switch string(name.kind) + " " + name.name {
	case "queuing default-8q-out-policy":
		return topQueueFirst("c-out-8q-q", 7), shownDefault
	case "queuing default-out-policy":
		if d == Nexus9000 {
			return topQueueFirst("c-out-q", 3), shownDefault
		}
		return []string{"class class-default", "bandwidth percent 100"}, recalledDefault
	case "queuing fcoe-default-out-policy":
		return []string{"class class-fcoe", "bandwidth percent 50", "class class-default", "bandwidth percent 50"}, recalledDefault
	case "qos fcoe-default-in-policy":
		return []string{"class class-fcoe", "set qos-group 1"}, recalledDefault
	case "network-qos fcoe-default-nq-policy":
		return []string{"class class-fcoe", "pause no-drop", "set cos 3", "mtu 2158"}, recalledDefault
	case "network-qos default-nq-policy", "network-qos default-8q-nq-policy",
		"qos default-in-policy", "queuing default-in-policy", "queuing fcoe-default-in-policy":
		return nil, recalledDefault
	default:
		return nil, ""
	}
}

// addBuiltIn defines the policy that a line attaches, if it is a known built-in one.
func (e *editor) addBuiltIn(name mapName, attachment *Line) {
	lines, basis := builtInPolicy(name, e.dialect)
	if basis == "" {
		return
	}
	origin := &source.Origin{Provenance: source.Assumed, Basis: basis}
	if attachment.builtIn == nil {
		origin.At, origin.InDevice = attachment.At, true
	}
	if basis == shownDefault && origin.InDevice {
		origin.Provenance = source.Documented
	}
	lines = slices.Insert(lines, 0, fmt.Sprintf("policy-map type %s %s", name.kind, name.name))
	for _, s := range parse(text.File{Text: strings.Join(lines, "\n")}).statements {
		e.play(&s, &Line{Text: s.Text, builtIn: origin})
	}
}

// readOnly reports whether the policy is the switch's own, which cannot be edited.
func (p *policy) readOnly() bool { return systemPolicy.MatchString(p.name) }

// addDefaults fills in what the switch does where no line says otherwise.
func (e *editor) addDefaults() {
	if e.dialect == UnknownDialect {
		return
	}
	policy := "default-out-policy"
	if e.dialect == Nexus9000 && !e.hasFourQueues() {
		policy = "default-8q-out-policy"
	}
	output := &e.system.policies[queuingOut]
	*output = output.or(stated[string]{policy, &Line{builtIn: &source.Origin{}}})

	// Text that has only the QoS lines of its interfaces says nothing of their mtu.
	if e.dialect != Nexus9000 || !slices.ContainsFunc(e.portOrder, func(name string) bool { return e.ports[name].goesBeyondQoS() }) {
		return
	}
	unsaid := &Line{builtIn: &source.Origin{Provenance: source.Assumed, Basis: "the default of an interface that has no mtu line"}}
	for _, name := range e.portOrder {
		if s := e.ports[name]; e.ports[s.channel.v] == nil {
			s.mtu = s.mtu.or(stated[unit.Bytes]{defaultMTU, unsaid})
		}
	}
}

func (s *stanza) goesBeyondQoS() bool {
	return s.mtu.given() || s.routed.given() || s.shutdown.given() || s.description.given()
}

// hasFourQueues reports whether the system's network-qos policy is of the four-queue kind.
func (m *model) hasFourQueues() bool {
	isFourQueue := func(c *class) bool { return strings.HasPrefix(strings.ToLower(c.name), "c-nq") }
	p := m.policyAt(&m.system, network)
	return m.system.policies[network].v == "default-nq-policy" || p != nil && slices.ContainsFunc(p.classes, isFourQueue)
}
