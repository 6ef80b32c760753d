package nxos

import (
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// model is a switch's QoS settings in NX-OS's own terms.
type model struct {
	classMaps map[mapName]*classMap
	policies  map[mapName]*policy
	system    stanza
	ports     map[string]*stanza
	portOrder []string // the keys of ports, once resolved
	profiles  map[string]*portProfile
	dialect   Dialect // known before the rest is resolved

	ramps         [device.Groups]stated[perSpeed[bareRamp]]
	drain         stated[perSpeed[unit.Rate]]
	voqCells      stated[int] // zero on a bare line
	forwardNonECN stated[bool]
	pfcOff        stated[bool] // on every port, whatever its mode
	watchdog      watchdog
	// signs holds the lines that only one family of switches accepts.
	signs map[family][]*Line
}

func newModel() model {
	return model{
		classMaps: map[mapName]*classMap{},
		policies:  map[mapName]*policy{},
		ports:     map[string]*stanza{},
		profiles:  map[string]*portProfile{},
		signs:     map[family][]*Line{},
	}
}

// A stated value is one that a line gave. Without a line it is absent.
type stated[T comparable] struct {
	v    T
	line *Line
}

func (s stated[T]) given() bool { return s.line != nil }

// or returns s, or the fallback where s is absent.
func (s stated[T]) or(fallback stated[T]) stated[T] {
	if s.given() {
		return s
	}
	return fallback
}

// copyTo sets target, if s is given.
func (s stated[T]) copyTo(target *setting.Value[T]) {
	if s.given() {
		*target = from(s.line, s.v)
	}
}

// from returns a value that a line gives.
func from[T comparable](line *Line, v T) setting.Value[T] {
	if line.builtIn != nil {
		return setting.Value[T]{V: v, Origin: *line.builtIn}
	}
	return setting.FromConfig(v, line.At)
}

// assumedFrom returns a value that a line gives only under an assumption.
func assumedFrom[T comparable](line *Line, v T, reason string) setting.Value[T] {
	value := from(line, v)
	value.Origin.Provenance, value.Origin.Basis = source.Assumed, reason
	return value
}

// A kind is the type of a class-map or policy-map. Each has its own set of names.
type kind string

const (
	kindQoS     kind = "qos"
	kindQueuing kind = "queuing"
	kindNetwork kind = "network-qos"
)

type mapName struct {
	kind kind
	name string
}

// A block is a class-map, a policy-map or a class in one. Its lines count only if it is in use.
type block struct {
	mapName
	header *Line
	lines  []*Line
	inUse  bool
	unused string // why its lines are ignored when it is not
}

type classMap struct {
	block
	matchAny bool
	// matches gives, by what is matched, the line that names each value.
	matches map[string][]*Line
	opaque  bool // it has a match line that is not understood
}

type policy struct {
	block
	classes []*class
	byName  map[string]*class
	slots   [slots]bool // where it is attached
}

// A class is one class of a policy-map, with its actions.
type class struct {
	block
	// What it covers, once resolved: DSCPs and CoS values in a qos policy, groups in the others.
	dscp, cos []*Line
	groups    []device.Group
	builtIn   bool // one of the Nexus 9000's fixed classes

	group      stated[device.Group] // that a qos class sets, or that `show policy-map` says a class matches
	bandwidth  stated[share]
	strict     stated[int]
	queueLimit stated[depth]
	queueAlpha stated[int] // the step of `queue-limit dynamic`
	reserve    stated[unit.Bytes]
	ramp       stated[ramp]
	pause      stated[pause]
	setCoS     stated[device.Priority]
	mtu        stated[unit.Bytes]
}

type share struct {
	percent   int
	remaining bool
}

type ramp struct {
	kmin, kmax depth // zero: the platform's
	drops      bool  // it lacks the keyword ecn
	pmax       stated[unit.Fraction]
	weight     stated[int]
}

// A depth is an amount of queue, in one of the three ways that a line may give it.
type depth struct {
	size    unit.Bytes
	packets int64
	time    unit.Time // at the port's speed
}

// assumedPacket is what a threshold in packets is counted in. No guide at hand gives the size.
const assumedPacket = 1500 * unit.Byte

func (d depth) bytesAt(rate unit.Rate) unit.Bytes {
	return d.size + unit.Bytes(d.packets)*assumedPacket + rate.Carries(d.time)
}

// depthFrom returns v, which is depth d as a setting.
func depthFrom[T comparable](line *Line, d depth, v T) setting.Value[T] {
	if d.packets > 0 {
		return assumedFrom(line, v, "the line counts packets, each taken as 1500 B")
	}
	return from(line, v)
}

type pause struct {
	cos               device.PrioritySet
	buffer, xoff, xon unit.Bytes // zero: the platform's
	// A threshold that follows the free pool has these instead. Its alpha is zero if the line gives none.
	dynamic                bool
	alpha                  unit.Factor
	headroom, resumeOffset unit.Bytes
}

// hardwareSpeeds are those that the Nexus 5600's `hardware` commands name.
var hardwareSpeeds = perSpeed[unit.Rate]{10 * unit.Gbps, 40 * unit.Gbps}

var hardwareSpeedWords = perSpeed[string]{"10g", "40g"}

// perSpeed holds a value for each of hardwareSpeeds, zero where the line gives none.
type perSpeed[T comparable] [2]T

// bareRamp holds thresholds whose unit the command does not state.
type bareRamp struct{ kmin, kmax int64 }

// A slot is a place where a service-policy attaches.
type slot int

const (
	classifying slot = iota
	queuingIn
	queuingOut
	network
	slots
)

var slotKinds = [slots]kind{kindQoS, kindQueuing, kindQueuing, kindNetwork}

// A stanza is `system qos`, or the lines under one interface or port profile.
type stanza struct {
	portQoS
	at                     source.Position // of the line that first names it
	routed                 stated[bool]
	channel                stated[string]    // the port-channel that it belongs to
	profile                stated[string]    // that it inherits
	speed                  stated[unit.Rate] // zero: auto
	shutdown               stated[bool]
	description            stated[string]
	obeysPause, sendsPause stated[bool] // IEEE 802.3x
}

// portQoS is the part of a stanza that ApplyPort reads.
type portQoS struct {
	policies [slots]stated[string]
	pfcMode  stated[string]
	watchdog stated[portWatchdog]
	mtu      stated[unit.Bytes]
}

type portWatchdog struct {
	on, onlyLogs bool
	shutdown     int // in intervals; zero for the switch's own number
}

// A portProfile lends its lines to the stanzas that inherit it.
type portProfile struct {
	block
	stanza
	enabled bool
}

type watchdog struct {
	enabled, forced   stated[bool]
	interval          stated[unit.Time]
	shutdown, restore stated[int] // in intervals
}

// stanzaOf returns what holds on a port: its own lines, then its port-channel's, then the system's.
func (m *model) stanzaOf(port string) stanza {
	own := m.ports[stanzaName(port)]
	if own == nil {
		return m.system
	}
	merged := *own
	if channel := m.ports[own.channel.v]; channel != nil {
		merged.inherit(channel)
		if channel.mtu.given() && channel.mtu.line.builtIn == nil {
			merged.mtu = channel.mtu // the switch copies it to every member
		}
		if channel.shutdown.v {
			merged.shutdown = channel.shutdown
		}
	}
	merged.inherit(&m.system)
	return merged
}

func (s *stanza) inherit(from *stanza) {
	for i := range s.policies {
		s.policies[i] = s.policies[i].or(from.policies[i])
	}
	s.pfcMode, s.watchdog = s.pfcMode.or(from.pfcMode), s.watchdog.or(from.watchdog)
	s.mtu, s.routed = s.mtu.or(from.mtu), s.routed.or(from.routed)
	s.speed = s.speed.or(from.speed)
	s.obeysPause, s.sendsPause = s.obeysPause.or(from.obeysPause), s.sendsPause.or(from.sendsPause)
}

// policyAt returns the policy in one of a stanza's slots, or nil.
func (m *model) policyAt(s *stanza, at slot) *policy {
	return m.policies[mapName{slotKinds[at], s.policies[at].v}]
}

// eachGroup yields the groups that a queuing or network-qos policy names, each with its first class.
func (p *policy) eachGroup(yield func(device.Group, *class) bool) {
	if p == nil {
		return
	}
	var seen [device.Groups]bool
	for _, c := range p.classes {
		for _, g := range c.groups {
			if !seen[g] && !yield(g, c) {
				return
			}
			seen[g] = true
		}
	}
}

// classOf returns the class that decides for a group, or nil.
func (p *policy) classOf(group device.Group) *class {
	for g, c := range p.eachGroup {
		if g == group {
			return c
		}
	}
	return nil
}
