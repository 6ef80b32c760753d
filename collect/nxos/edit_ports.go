package nxos

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/fabric/unit"
)

// mostPortsNamed bounds what all of a file's interface ranges expand to.
const mostPortsNamed = 500_000

func (e *editor) openSystem() { e.stanzas, e.sawSystem = []*stanza{&e.system}, true }

// portsIn expands a list of ports, until the file has named too many.
func (e *editor) portsIn(list string) []string {
	if e.portsNamed > mostPortsNamed {
		return nil
	}
	names, err := expandPorts(list)
	if err != nil {
		e.problem("%v", err)
	}
	if e.portsNamed += len(names); e.portsNamed > mostPortsNamed {
		e.problem("the interface lines name more than %d ports in all: keep one switch's config in the file", mostPortsNamed)
	}
	return names
}

// stanzaFor returns a port's stanza, which it adds if need be.
func (e *editor) stanzaFor(port string) *stanza {
	if e.ports[port] == nil {
		e.ports[port] = &stanza{at: e.At}
	}
	return e.ports[port]
}

func (e *editor) openPorts() {
	e.stanzas, e.profile = nil, nil
	for _, name := range e.portsIn(e.args.get("ports")) {
		if e.negated {
			delete(e.ports, name)
		} else {
			e.stanzas = append(e.stanzas, e.stanzaFor(name))
		}
	}
}

func (e *editor) resetPorts() {
	for _, name := range e.portsIn(e.args.get("ports")) {
		*e.stanzaFor(name) = stanza{at: e.At}
	}
}

// breakoutMap matches the speed and the number of the parts, as in 25g-4x.
var breakoutMap = regexp.MustCompile(`(?i)^(\d{1,3})g-([1-8])x`)

// breakOut puts Ethernet1/5/1 and its fellows in place of Ethernet1/5.
func (e *editor) breakOut() {
	parts := breakoutMap.FindStringSubmatch(e.args.get("map"))
	if parts == nil {
		e.problem("%.40q is not a breakout map: write it as 25g-4x", e.args.get("map"))
		return
	}
	gigabits, _ := strconv.Atoi(parts[1])
	stem := ethernet + e.args.get("slot") + "/"
	for _, whole := range e.portsIn(stem + strings.ReplaceAll(e.args.get("list"), ",", ","+stem)) {
		for _, name := range e.portsIn(whole + "/1-" + parts[2]) {
			if e.negated {
				delete(e.ports, name)
				continue
			}
			delete(e.ports, whole)
			part := e.stanzaFor(name)
			part.speed = part.speed.or(say(e, unit.Rate(gigabits)*unit.Gbps))
		}
	}
}

func (e *editor) openProfile() {
	name := e.args.get("name")
	if e.negated {
		delete(e.profiles, name)
		return
	}
	if e.profile = e.profiles[name]; e.profile == nil {
		e.profile = &portProfile{}
		e.profiles[name] = e.profile
		e.newBlock(&e.profile.block, mapName{name: name}, "no port inherits this profile, or it lacks `state enabled`")
	}
	e.stanzas = []*stanza{&e.profile.stanza}
}

func (e *editor) enableProfile() {
	if e.profile != nil {
		e.profile.enabled = !e.negated
	}
}

func (e *editor) inheritProfile() {
	setOnPorts(e, e.args.get("name"), func(s *stanza) *stated[string] { return &s.profile })
}

// setOnPorts states v in each open stanza. The earlier line stays modelled, as other ports may share it.
func setOnPorts[T comparable](e *editor, v T, field func(*stanza) *stated[T]) {
	for _, s := range e.stanzas {
		*field(s) = say(e, v)
	}
}

func (e *editor) attach() {
	at, ok := e.slot()
	if !ok {
		return
	}
	name := e.args.get("name")
	for _, s := range e.stanzas {
		switch target := &s.policies[at]; {
		case e.negated && target.v != name:
		case s == &e.system:
			replace(e, target, name)
		default:
			*target = say(e, name)
		}
	}
}

func (e *editor) slot() (slot, bool) {
	switch k, way := e.kind(), e.args.get("way"); {
	case k == kindNetwork && e.mode == systemQoS:
		return network, true
	case k == kindNetwork:
		e.line.mark(NotUnderstood, "a network-qos policy is modelled only under system qos")
	case way == "":
		e.problem("the service-policy has no direction: write input or output before the policy's name")
	case k == kindQueuing && way == "input":
		return queuingIn, true
	case k == kindQueuing:
		return queuingOut, true
	case way == "input":
		return classifying, true
	default:
		e.line.mark(NotUnderstood, "a qos policy is modelled only on input")
	}
	return 0, false
}

func (e *editor) setPFCMode() {
	pfcMode := strings.ToLower(e.args.get("mode"))
	if !e.negated && !isPFCMode(pfcMode) {
		e.problem("%.40q is not a priority-flow-control mode: write on, off or auto", pfcMode)
	}
	setOnPorts(e, pfcMode, func(s *stanza) *stated[string] { return &s.pfcMode })
}

func isPFCMode(word string) bool { return word == "on" || word == "off" || word == "auto" }

func (e *editor) setPortWatchdog() {
	w := portWatchdog{e.args.get("state") == "on", e.args.get("idle") != "", int(e.number("times", "interface-multiplier", 1, 100))}
	setOnPorts(e, w, func(s *stanza) *stated[portWatchdog] { return &s.watchdog })
}

func (e *editor) setLinkPause() {
	on := e.args.get("state") != "off"
	if on && !e.negated {
		e.line.mark(NotUnderstood, "link-level pause (IEEE 802.3x), which stops every class, is not modelled")
	}
	setOnPorts(e, on, func(s *stanza) *stated[bool] {
		if e.args.get("way") == "send" {
			return &s.sendsPause
		}
		return &s.obeysPause
	})
}

// setSpeed takes anything but one number of Mb/s as auto.
func (e *editor) setSpeed() {
	megabits, _ := strconv.ParseUint(e.args.get("speed"), 10, 24)
	setOnPorts(e, unit.Rate(megabits)*unit.Mbps, func(s *stanza) *stated[unit.Rate] { return &s.speed })
}

func (e *editor) setDescription() {
	setOnPorts(e, clip(e.args.get("text")), func(s *stanza) *stated[string] { return &s.description })
}

func (e *editor) setShutdown() {
	for _, s := range e.stanzas {
		s.shutdown = stated[bool]{!e.negated, e.line}
	}
}

func (e *editor) setPortMTU() {
	setOnPorts(e, e.mtu(), func(s *stanza) *stated[unit.Bytes] { return &s.mtu })
}

func (e *editor) joinChannel() {
	name := fmt.Sprint(portChannel, e.number("number", "channel-group", 1, highestPortNumber))
	setOnPorts(e, name, func(s *stanza) *stated[string] { return &s.channel })
}

func (e *editor) setSwitchport() {
	if e.negated && e.args.get("mode") != "" {
		return
	}
	for _, s := range e.stanzas {
		s.routed = stated[bool]{e.negated, e.line}
	}
}

func (e *editor) setDefaultSwitchport() { e.system.routed = stated[bool]{e.negated, e.line} }
