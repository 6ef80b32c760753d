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
	applyNetwork(port, c.policyAt(&s, network))
	applyScheduling(port, c.policyAt(&s, queuingOut))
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
}

// NamesPort reports whether ApplyPort may give this port other settings than it gives the name "".
func (c *Config) NamesPort(name string) bool {
	s := c.stanzaOf(name)
	s.routed, s.channel = c.system.routed, c.system.channel
	return s != c.system
}

func from[T comparable](line *Line, v T) setting.Value[T] { return setting.FromConfig(v, line.At) }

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
			port.Classes[g].CoS = setting.FromConfig(cos, port.ByCoS[cos].Origin.At)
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

func applyNetwork(port *device.Port, p *policy) {
	for g, c := range p.eachGroup {
		class := &port.Classes[g]
		c.setCoS.copyTo(&class.CoS)
		c.mtu.copyTo(&class.MTU)
		c.queueLimit.copyTo(&class.PFC.Reserve)
		applyRamp(&class.ECN, c.ramp)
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
	if p.v.buffer == 0 {
		return
	}
	pfc.XOFF, pfc.XON = from(p.line, p.v.xoff), from(p.line, p.v.xon)
	pfc.Headroom = from(p.line, device.Headroom{Bytes: p.v.buffer - p.v.xoff})
	pfc.Alpha = setting.Value[unit.Factor]{}
}

func applyScheduling(port *device.Port, p *policy) {
	if p == nil {
		return
	}
	for g := range port.Classes {
		port.Classes[g].Weight = from(p.header, 0)
	}
	for g, c := range p.eachGroup {
		class := &port.Classes[g]
		class.Weight = from(cmp.Or(c.bandwidth.line, c.header), c.bandwidth.v.percent)
		c.strict.copyTo(&class.Strict)
		c.queueLimit.copyTo(&class.QueueLimit)
		applyRamp(&class.ECN, c.ramp)
		if c.queueAlpha.given() {
			class.QueueAlpha = setting.Assumed(c.queueAlpha.v, "recalled Cloud Scale meaning of "+c.queueAlpha.line.Text)
		}
	}
}

func applyRamp(ecn *device.ECN, r stated[ramp]) {
	if !r.given() {
		return
	}
	ecn.Enabled = from(r.line, true)
	r.v.kmin.copyTo(&ecn.Kmin)
	r.v.kmax.copyTo(&ecn.Kmax)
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

// applyPortMTU lets an interface's mtu lower a class's. It also stands in for a class's missing
// mtu, except on a Nexus 5600, where network-qos is assumed to bind every port.
func (m *model) applyPortMTU(port *device.Port, mtu stated[unit.Bytes]) {
	for g := range port.Classes {
		class := &port.Classes[g].MTU
		if mtu.v < class.V || !class.Origin.InDevice && m.signs[family5600] == nil {
			mtu.copyTo(class)
		}
	}
}

// Recalled defaults of the watchdog.
const (
	watchdogInterval         = 100 * unit.Millisecond
	watchdogRestoreIntervals = 10
)

// apply turns the watchdog on where both the global line and the port's do.
func (w *watchdog) apply(target *device.Watchdog, onPort stated[bool]) {
	if onPort.given() {
		target.Enabled = from(onPort.line, onPort.v && w.enabled.v)
	}
	interval := cmp.Or(w.interval.v, watchdogInterval)
	if line := cmp.Or(w.interval.line, w.shutdown.line); line != nil {
		target.Detect = from(line, interval*unit.Time(cmp.Or(w.shutdown.v, 1)))
	}
	if line := cmp.Or(w.restore.line, w.interval.line); line != nil {
		target.Restore = from(line, interval*unit.Time(cmp.Or(w.restore.v, watchdogRestoreIntervals)))
	}
}
