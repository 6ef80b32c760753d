package nxos

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/unit"
)

// mostPortsNamed bounds what all of a file's interface ranges expand to.
const mostPortsNamed = 500_000

func (e *editor) openSystem() { e.stanzas = []*stanza{&e.system} }

func (e *editor) openPorts() {
	e.stanzas = nil
	if e.portsNamed > mostPortsNamed {
		return
	}
	names, err := expandPorts(e.args.get("ports"))
	if err != nil {
		e.problem("%v", err)
	}
	if e.portsNamed += len(names); e.portsNamed > mostPortsNamed {
		e.problem("the interface lines name more than %d ports in all: keep one switch's config in the file", mostPortsNamed)
	}
	for _, name := range names {
		if e.negated {
			delete(e.ports, name)
			continue
		}
		if e.ports[name] == nil {
			e.ports[name] = &stanza{}
		}
		e.stanzas = append(e.stanzas, e.ports[name])
	}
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
	setOnPorts(e, e.args.get("state") == "on", func(s *stanza) *stated[bool] { return &s.watchdog })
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

func (e *editor) setHardwareRamp() {
	var ramps perSpeed[bareRamp]
	named := false
	for i, speed := range hardwareSpeedWords {
		minArg, maxArg := "min-"+speed, "max-"+speed
		r := bareRamp{
			e.number(minArg, "min-thresh "+speed, 1, int64(largestSize)),
			e.number(maxArg, "max-thresh "+speed, 1, int64(largestSize)),
		}
		hasMin, hasMax := e.args.get(minArg) != "", e.args.get(maxArg) != ""
		switch {
		case hasMin != hasMax:
			e.problem("%s has only one of its thresholds: give it after both min-thresh and max-thresh", speed)
		case r.kmin > r.kmax && r.kmax > 0:
			e.problem("min-thresh %s %d is above max-thresh %[1]s %[3]d: lower the first or raise the second", speed, r.kmin, r.kmax)
		}
		ramps[i], named = r, named || hasMin || hasMax
	}
	e.needSpeed(named)
	replace(e, &e.ramps[e.group()], ramps)
}

// fastestDrain is far above any rate that a Nexus 5600 takes.
const fastestDrain = 1000 * unit.Gbps

func (e *editor) setDrain() {
	var drain perSpeed[unit.Rate]
	for i, speed := range hardwareSpeedWords {
		drain[i] = unit.Mbps * unit.Rate(e.number(speed, "pq-drain "+speed+", in Mb/s,", 1, int64(fastestDrain/unit.Mbps)))
	}
	e.needSpeed(cmp.Or(e.args.get("10g"), e.args.get("40g")) != "")
	replace(e, &e.drain, drain)
}

func (e *editor) needSpeed(named bool) {
	if !named && !e.negated {
		e.problem("the line names no port speed: give its values as 10g N 40g N")
	}
}

func (e *editor) setVOQLimit() {
	replace(e, &e.voqCells, int(e.number("cells", "the voq-limit threshold, in cells,", 1, profile.Nexus5600MostVOQCells)))
}

func (e *editor) setForwardNonECN() { replace(e, &e.forwardNonECN, true) }

func (e *editor) setWatchdog() { replace(e, &e.watchdog.enabled, e.args.get("state") == "on") }

func (e *editor) setWatchdogInterval() {
	replace(e, &e.watchdog.interval, unit.Millisecond*unit.Time(e.number("ms", "the watch-dog interval, in ms,", 1, 1000)))
}

func (e *editor) setWatchdogShutdown() {
	replace(e, &e.watchdog.shutdown, int(e.number("times", "shutdown-multiplier", 1, 100)))
}

func (e *editor) setWatchdogRestore() {
	times := int(e.number("times", "the auto-restore multiplier", 0, 100))
	if times == 0 && !e.negated {
		e.line.mark(NotUnderstood, "a watchdog that never restores its queue is not modelled")
		return
	}
	replace(e, &e.watchdog.restore, times)
}
