package mirror

import (
	"slices"

	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/collect/nxshow"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
)

func known[T any](v T) seen.Fact[T] { return seen.Fact[T]{V: v, Known: true} }

func (d *Device) configure() (err error) {
	m := d.mirror
	anyPauses := slices.ContainsFunc(d.ports, func(p topology.PortID) bool { return pausedPriorities(m.fabric.Ports[p]) != 0 })
	var ports []nxos.PortSettings
	for _, p := range d.ports {
		settings := m.fabric.Ports[p]
		// NX-OS makes a class no-drop on every port, and so can only exempt one by turning its PFC off.
		if anyPauses && pausedPriorities(settings) == 0 && settings.Pause.Enabled.V {
			settings = new(*settings)
			settings.Pause.Enabled.V = false
		}
		d.pfcOn = append(d.pfcOn, settings.Pause.Enabled.V)
		ports = append(ports, nxos.PortSettings{
			Name: m.portNames[p], Rate: m.fabric.LinkAt(p).Rate, Settings: settings,
			Headroom: func(h device.Headroom) unit.Bytes { return m.buffers.Headroom(p, h) },
		})
	}
	chassis := m.fabric.Switches[d.node]
	platform, _ := profile.FindPlatform(chassis.Platform)
	d.running, err = nxos.WriteRunning(d.Name, platform, chassis.Cell.V, ports)
	return err
}

func pausedPriorities(port *device.Port) (set device.PrioritySet) {
	for g := range device.Group(device.Groups) {
		if port.Lossless(g) {
			set |= port.Classes[g].CoS.V.Set()
		}
	}
	return set
}

// Switch returns what a switch shows.
func (v *View) Switch() *seen.Switch {
	chassis := v.mirror.fabric.Switches[v.node]
	sw := &seen.Switch{
		Name: known(v.Name), Model: known(nxshow.ModelOf(chassis.Platform)), Release: known(v.running.Release),
		Platform: known(chassis.Platform), Uptime: known(v.Uptime), Watchdog: known(false),
	}
	for i, p := range v.ports {
		port := v.switchPort(p, chassis.Platform)
		if port.PFCMode = known("off"); v.pfcOn[i] {
			port.PFCMode.V = "on"
		}
		sw.Ports, sw.Watchdog.V = append(sw.Ports, port), sw.Watchdog.V || port.Watchdog.V
	}
	if chassis.Platform == profile.Nexus5600 { // which shows no pools
		return sw
	}
	cells := func(size unit.Bytes) seen.Fact[uint64] { return known(uint64(max(size, 0) / chassis.Cell.V)) }
	for _, pool := range v.pools {
		sw.Pools = append(sw.Pools, &seen.Pool{Used: cells(pool.Used), Free: cells(pool.Size - pool.Used), Peak: cells(pool.Peak), Size: cells(pool.Size)})
	}
	return sw
}

func (v *View) switchPort(p topology.PortID, platform string) *seen.SwitchPort {
	m, registers, settings := v.mirror, v.registers[p], v.mirror.fabric.Ports[p]
	paused := pausedPriorities(settings)
	port := &seen.SwitchPort{
		Name: m.portNames[p], Up: known(!registers.Down), Rate: known(m.fabric.LinkAt(p).Rate), MAC: known(macOf(p)),
		Cleared: known("never"), ObeysLinkPause: known(false), SendsLinkPause: known(false),
		PFCActive: known(paused != 0 && !registers.Down), PFCPriorities: known(paused), Watchdog: known(settings.Watchdog.Enabled.V),
		Counts: v.switchCounts(p, platform),
	}
	if channel := m.channels[p]; channel != "" {
		port.Channel = known(channel)
	}
	if !registers.Down {
		port.Neighbours = []seen.Neighbour{m.neighbour(p.Peer())}
	}
	var depth unit.Bytes
	for g := range device.Group(device.Groups) {
		class := m.class(p, g, v.running.Uses(g))
		class.Depth = known(registers.Queues[g].Depth)
		if depth += class.Depth.V; v.running.Uses(g) {
			port.MTU = known(max(port.MTU.V, class.MTU.V))
		}
		if v.running.Uses(g) || platform != profile.Nexus5600 { // which has only the groups that its config makes
			port.Classes = append(port.Classes, class)
		}
	}
	if platform == profile.Nexus5600 {
		port.Samples = []seen.BufferSample{{Buffer: "egress unicast", Window: "1sec", Used: known(depth)}}
	}
	return port
}

func (m *Mirror) class(p topology.PortID, g device.Group, inUse bool) *seen.Class {
	const largestMTU = 9216
	port := m.fabric.Ports[p]
	settings := &port.Classes[g]
	class := &seen.Class{Group: g, NoDrop: known(inUse && port.Lossless(g)), MTU: known(min(settings.MTU.V, largestMTU)), Strict: known(0), Weight: known(0)}
	if inUse {
		class.Strict.V, class.Weight.V = settings.Strict.V, settings.Weight.V
	}
	if class.NoDrop.V {
		class.Priority = known(settings.CoS.V)
	}
	if pfc := &settings.PFC; class.NoDrop.V && !pfc.Dynamic() {
		class.XOFF, class.XON = known(pfc.XOFF.V), known(max(pfc.XOFF.V-pfc.ResumeGap(), 0))
		class.Buffer = known(pfc.XOFF.V + m.buffers.Headroom(p, pfc.Headroom.V))
	}
	return class
}

// neighbour returns what a port says of itself over LLDP. A host's lldpd names its port by its address.
func (m *Mirror) neighbour(p topology.PortID) seen.Neighbour {
	d := m.Devices[m.fabric.End(p).Node]
	n := seen.Neighbour{
		Protocol: known("lldp"), System: d.Name, Chassis: macOf(d.ports[0]),
		Port: m.portNames[p], PortDescription: m.portNames[p], IsSwitch: known(d.Kind == capture.NXOS),
	}
	if !n.IsSwitch.V {
		n.Port, n.MAC = macOf(p), macOf(p)
	}
	return n
}

// sent sums a port's queues.
func sent(r *counter.Registers) (total counter.Traffic) {
	for i := range r.Queues {
		total = total.Plus(r.Queues[i].Sent)
	}
	return total
}

// received is what the peer has put on a link that was up. Frames still on their way are in it.
func (v *View) received(p topology.PortID) counter.Traffic {
	peer := v.registers[p.Peer()]
	return sent(peer).Plus(counter.Traffic{Packets: -peer.Lost.Packets, Bytes: -peer.Lost.Bytes})
}

func (v *View) switchCounts(p topology.PortID, platform string) seen.Counts {
	r := v.registers[p]
	counts := make(seen.Counts, 0, 64) // as many as a port with one no-drop class has
	var whole struct{ ingressDrops, egressDrops, pauseTx, pauseRx, linkPauseRx int64 }
	for g := range device.Group(device.Groups) {
		q := &r.Queues[g]
		add := func(m seen.Measure, value int64) {
			counts = append(counts, seen.Count{Measure: m, Group: counter.Of(g), Value: uint64(value)})
		}
		whole.ingressDrops += q.IngressDrops
		whole.egressDrops += q.EgressDrops + q.WatchdogDrops
		if add(seen.TxPackets, q.Sent.Packets); platform == profile.Nexus5600 {
			add(seen.IngressDrops, q.IngressDrops)
			continue
		}
		add(seen.TxBytes, int64(q.Sent.Bytes))
		add(seen.EgressDrops, q.EgressDrops+q.WatchdogDrops)
		if nxshow.CountsMarks(platform) {
			add(seen.ECNMarked, q.Marked)
		}
		if v.mirror.fabric.Ports[p].Lossless(g) {
			add(seen.WatchdogShutdowns, q.Shutdowns)
			add(seen.WatchdogRestores, q.Restores)
			add(seen.WatchdogDrops, q.WatchdogDrops)
		}
	}
	peer := v.mirror.fabric.NICs[p.Peer()]
	for priority := range device.Priority(device.Priorities) {
		pauses := &r.Pauses[priority]
		whole.pauseTx, whole.pauseRx = whole.pauseTx+pauses.Sent, whole.pauseRx+pauses.Received
		if peer != nil && peer.FlowControl.V == device.LinkPause {
			whole.linkPauseRx += v.registers[p.Peer()].Pauses[priority].Sent
		}
		if platform != profile.Nexus5600 {
			counts = append(counts,
				seen.Count{Measure: seen.PauseTx, Priority: counter.Of(priority), Value: uint64(pauses.Sent)},
				seen.Count{Measure: seen.PauseRx, Priority: counter.Of(priority), Value: uint64(pauses.Received)})
		}
	}
	tx, rx := sent(r), v.received(p)
	for _, c := range []struct {
		measure seen.Measure
		value   int64
	}{
		{seen.TxPackets, tx.Packets}, {seen.TxBytes, int64(tx.Bytes)}, {seen.RxPackets, rx.Packets}, {seen.RxBytes, int64(rx.Bytes)},
		{seen.CRCErrors, r.Damaged.Packets}, {seen.IngressDrops, whole.ingressDrops}, {seen.EgressDrops, whole.egressDrops},
		{seen.PauseTx, whole.pauseTx}, {seen.PauseRx, whole.pauseRx}, {seen.LinkPauseTx, 0}, {seen.LinkPauseRx, whole.linkPauseRx},
	} {
		counts = append(counts, seen.Count{Measure: c.measure, Value: uint64(c.value)})
	}
	return counts
}
