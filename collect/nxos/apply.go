package nxos

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/unit"
)

// ApplyPort sets what the config says of a port over its factory state, profile.Platform.Port(rate).
// The name "" stands for a port that the config does not mention.
func (c *Config) ApplyPort(port *device.Port, name string, rate unit.Rate) {
	s := c.stanzaOf(name)
	applyClassification(port, c.policyAt(&s, classifying))
	c.applyNetwork(port, c.policyAt(&s, network), rate)
	c.applyScheduling(port, c.policyAt(&s, queuingOut), rate)
	for g, class := range c.policyAt(&s, queuingIn).eachGroup {
		applyPauseSizes(&port.Classes[g].PFC, class.pause)
	}
	c.applyHardware(port, rate)
	c.applyPortMTU(port, s.mtu)
	c.watchdog.apply(&port.Watchdog, s.watchdog)
	// Under auto, DCBX decides; the platform's assumption stands.
	if s.pfcMode.given() && s.pfcMode.v != "auto" {
		port.Pause.Enabled = from(s.pfcMode.line, s.pfcMode.v == "on")
	}
	if c.pfcOff.given() {
		port.Pause.Enabled = from(c.pfcOff.line, false)
	}
}

// NamesPort reports whether ApplyPort may give this port other settings than it gives the name "".
func (c *Config) NamesPort(name string) bool { return c.stanzaOf(name).portQoS != c.system.portQoS }

// applyClassification lets the first class that matches a value claim it.
func applyClassification(port *device.Port, p *policy) {
	if p == nil {
		return
	}
	claim := func(table []setting.Value[device.Group], matches []*Line, g device.Group) {
		for value, line := range matches {
			if line != nil && !table[value].Origin.InDevice {
				table[value] = from(line, g)
			}
		}
	}
	for _, c := range p.classes {
		claim(port.ByDSCP[:], c.dscp, c.group.v)
		claim(port.ByCoS[:], c.cos, c.group.v)
	}
	// A group keeps the CoS that its frames arrive with, unless network-qos names another.
	var arriving [device.Groups]device.PrioritySet
	for cos, match := range port.ByCoS {
		if match.Origin.InDevice {
			arriving[match.V] |= device.Priority(cos).Set()
		}
	}
	for g, set := range arriving {
		if g != 0 && set != 0 {
			cos := chooseCoS(set, device.Group(g))
			port.Classes[g].CoS = setting.Value[device.Priority]{V: cos, Origin: port.ByCoS[cos].Origin}
		}
	}
	if rest := p.byName[defaultClass]; rest != nil && rest.group.v != 0 {
		table := port.ByDSCP[:]
		if p.matchesCoS() {
			table = port.ByCoS[:]
		}
		claim(table, slices.Repeat([]*Line{rest.group.line}, len(table)), rest.group.v)
	}
}

// chooseCoS picks the one CoS that a device.Class has: the group's own number, or else the lowest.
func chooseCoS(set device.PrioritySet, g device.Group) device.Priority {
	if own := device.Priority(g); set.Has(own) {
		return own
	}
	return device.Priority(bits.TrailingZeros8(uint8(set)))
}

func (m *model) applyNetwork(port *device.Port, p *policy, rate unit.Rate) {
	for g, c := range p.eachGroup {
		class := &port.Classes[g]
		c.setCoS.copyTo(&class.CoS)
		if m.dialect != Nexus9000 {
			c.mtu.copyTo(&class.MTU)
		}
		c.reserve.copyTo(&class.PFC.Reserve)
		applyRamp(class, c.ramp, rate)
		if c.pause.given() {
			class.PFC.Enabled = from(c.pause.line, true)
			applyPauseSizes(&class.PFC, c.pause)
		}
		if c.pause.v.cos != 0 {
			class.CoS = from(c.pause.line, chooseCoS(c.pause.v.cos, g))
		}
	}
}

func applyPauseSizes(pfc *device.PFC, p stated[pause]) {
	if p.v.dynamic {
		pfc.Headroom, pfc.ResumeOffset = from(p.line, device.Headroom{Bytes: p.v.headroom}), from(p.line, p.v.resumeOffset)
	}
	if p.v.alpha > 0 {
		pfc.Alpha, pfc.XOFF, pfc.XON = from(p.line, p.v.alpha), setting.Value[unit.Bytes]{}, setting.Value[unit.Bytes]{}
	}
	if p.v.buffer == 0 {
		return
	}
	pfc.XOFF, pfc.XON = from(p.line, p.v.xoff), from(p.line, p.v.xon)
	pfc.Headroom = from(p.line, device.Headroom{Bytes: p.v.buffer - p.v.xoff})
	pfc.Alpha = setting.Value[unit.Factor]{}
}

func (m *model) applyScheduling(port *device.Port, p *policy, rate unit.Rate) {
	// A default never displaces the policy of a config that was applied before this one.
	if p == nil || !from(p.header, 0).Origin.InDevice && port.Classes[1].Weight.Origin.InDevice {
		return
	}
	for g := range port.Classes {
		port.Classes[g].Weight, port.Classes[g].Strict = from(p.header, 0), setting.Value[int]{}
	}
	for g, c := range p.eachGroup {
		class := &port.Classes[g]
		class.Weight = from(cmp.Or(c.bandwidth.line, c.header), c.bandwidth.v.percent)
		c.strict.copyTo(&class.Strict)
		if limit := c.queueLimit; limit.given() {
			class.QueueLimit = depthFrom(limit.line, limit.v, limit.v.bytesAt(rate))
		}
		applyRamp(class, c.ramp, rate)
		if alphas := m.dialect.alphas(c.name); c.queueAlpha.given() && alphas != nil {
			class.QueueAlpha = assumedFrom(c.queueAlpha.line, alphas[c.queueAlpha.v], "recalled meaning of "+c.queueAlpha.line.Text)
		}
	}
	if left := p.leftForDefault(); left > 0 {
		port.Classes[0].Weight = assumedFrom(p.header, left, "the default class keeps the bandwidth that no other class takes")
	}
}

// leftForDefault returns the share of a default class that the policy gives neither share nor priority.
func (p *policy) leftForDefault() int {
	if c := p.classOf(0); c != nil && (c.bandwidth.given() || c.strict.given()) {
		return 0
	}
	left := 100
	for _, c := range p.classes {
		left -= c.bandwidth.v.percent
	}
	return max(left, 0)
}

func applyRamp(class *device.Class, r stated[ramp], rate unit.Rate) {
	if !r.given() {
		return
	}
	ecn, kmin, kmax := &class.ECN, r.v.kmin.bytesAt(rate), r.v.kmax.bytesAt(rate)
	ecn.Enabled = from(r.line, !r.v.drops)
	if r.v.drops {
		if class.QueueLimit.V == 0 || kmax < class.QueueLimit.V {
			class.QueueLimit = depthFrom(r.line, r.v.kmax, kmax)
		}
		return
	}
	if kmax > 0 {
		ecn.Kmin = depthFrom(r.line, r.v.kmin, device.Threshold{Size: kmin})
		ecn.Kmax = depthFrom(r.line, r.v.kmax, device.Threshold{Size: kmax})
	}
	r.v.pmax.copyTo(&ecn.Pmax)
	r.v.weight.copyTo(&ecn.Weight)
}

func (m *model) applyHardware(port *device.Port, rate unit.Rate) {
	if m.voqCells.given() {
		port.VOQ.Limit = from(m.voqCells.line, unit.Bytes(m.voqLimit())*profile.Nexus5600Cell)
	}
	if m.forwardNonECN.given() {
		for g := range port.Classes {
			port.Classes[g].ECN.DropNonECT = from(m.forwardNonECN.line, false)
		}
	}
	speed := slices.Index(hardwareSpeeds[:], rate)
	if speed < 0 {
		return
	}
	if drain := m.drain.v[speed]; drain > 0 {
		port.Marker.Proxy.Drain = from(m.drain.line, drain)
	}
	for g, ramps := range m.ramps {
		if r, ecn := ramps.v[speed], &port.Classes[g].ECN; r.kmax > 0 {
			ecn.Enabled = from(ramps.line, true)
			ecn.Kmin = from(ramps.line, device.Threshold{Bare: r.kmin})
			ecn.Kmax = from(ramps.line, device.Threshold{Bare: r.kmax})
		}
	}
}

// voqLimit returns the cap in cells, or zero.
func (m *model) voqLimit() int {
	if !m.voqCells.given() {
		return 0
	}
	return cmp.Or(m.voqCells.v, profile.Nexus5600DefaultVOQCells)
}

// applyPortMTU sets the limit of a Nexus 9000, which is the interface's. On a 5000 or 3000 network-qos
// binds every port, and a routed interface can only lower that. With no dialect, either line counts.
func (m *model) applyPortMTU(port *device.Port, mtu stated[unit.Bytes]) {
	perClass := m.dialect == Nexus5000 || m.dialect == Nexus3000
	for g := range port.Classes {
		class := &port.Classes[g].MTU
		if perClass && !class.Origin.InDevice {
			*class = setting.Assumed(defaultMTU, "recalled default of a network-qos class")
		}
		switch {
		case !mtu.given(), mtu.line.builtIn != nil && class.Origin.InDevice:
		case m.dialect == Nexus9000, mtu.v < class.V, !class.Origin.InDevice && !perClass:
			mtu.copyTo(class)
		}
	}
}

// Recalled defaults of the watchdog.
const (
	watchdogInterval         = 100 * unit.Millisecond
	watchdogRestoreIntervals = 10
)

// apply turns the watchdog on where the global line does, and either the port's or `forced on`.
func (w *watchdog) apply(target *device.Watchdog, onPort stated[portWatchdog]) {
	if line := cmp.Or(onPort.line, w.forced.line); line != nil {
		target.Enabled = from(line, w.enabled.v && (onPort.v.on || w.forced.v) && !onPort.v.onlyLogs)
	}
	interval, shutdown := cmp.Or(w.interval.v, watchdogInterval), w.shutdown
	if onPort.v.shutdown > 0 {
		shutdown = stated[int]{onPort.v.shutdown, onPort.line}
	}
	if line := cmp.Or(shutdown.line, w.interval.line); line != nil {
		target.Detect = from(line, interval*unit.Time(cmp.Or(shutdown.v, 1)))
	}
	if line := cmp.Or(w.restore.line, w.interval.line); line != nil {
		target.Restore = from(line, interval*unit.Time(cmp.Or(w.restore.v, watchdogRestoreIntervals)))
	}
}
