package scenarios

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
)

// clash reports values that do not fit together, at the one that the user is likeliest to have just
// typed, or else at the link of port p.
func (b *builder) clash(p topology.PortID, origins []source.Origin, format string, args ...any) {
	rank := func(o source.Origin) int {
		switch {
		case o.At.File == "":
			return 0
		case o.InDevice:
			return 1
		case o.At.File == b.scenario:
			return 2
		default:
			return 3 // a flag
		}
	}
	// After a refused key, a default may be standing in for what the user meant.
	if b.unreadKeys && slices.ContainsFunc(origins[:min(2, len(origins))], func(o source.Origin) bool { return rank(o) == 0 }) {
		return
	}
	at := slices.MaxFunc(origins, func(x, y source.Origin) int { return rank(x) - rank(y) }).At
	if at.File == "" {
		at = b.Fabric.LinkAt(p).At
	}
	for i, arg := range args {
		if cited, ok := arg.(string); ok {
			args[i] = strings.Replace(cited, " ("+at.String()+")", "", 1)
		}
	}
	b.conflict(at, format, args...)
}

// conflict records a fault that lies between values, each of which may be sound.
func (b *builder) conflict(at source.Position, format string, args ...any) {
	known := len(b.faults)
	if b.fail(at, format, args...); len(b.faults) > known {
		b.faults[known].Conflict = true
	}
}

// cite gives a value with where it came from.
func cite(value fmt.Stringer, origin source.Origin) string {
	if origin.At.File == "" {
		return fmt.Sprintf("%s (the default)", value)
	}
	return fmt.Sprintf("%s (%s)", value, origin.At)
}

func origins(list ...source.Origin) []source.Origin { return list }

func isKey(o source.Origin) bool { return o.Provenance == source.Configured && !o.InDevice }

// checkPort checks the settings that p shares with the ports like it.
func (b *builder) checkPort(port *device.Port, sw *device.Switch, p topology.PortID) {
	if watches := port.Marker.Watches; watches.V == device.WatchVOQ && sw.Architecture.V != device.IngressVOQ && isKey(watches.Origin) && !b.unreadPlatform {
		b.fail(watches.Origin.At, "this %s switch is output-queued and has no VOQs to watch: write egress or proxy, or set architecture: voq", sw.Platform)
	}
	for g := range device.Group(device.Groups) {
		ecn := &port.Classes[g].ECN
		if kmin, kmax := port.Ramp(g, sw.Cell.V); ecn.Enabled.V && kmin > kmax {
			b.clash(p, origins(ecn.Kmin.Origin, ecn.Kmax.Origin), "kmin %s is above kmax %s: lower kmin, or raise kmax to at least %s",
				cite(kmin, ecn.Kmin.Origin), cite(kmax, ecn.Kmax.Origin), kmin)
		}
		if port.Lossless(g) {
			b.checkPFC(&port.Classes[g].PFC, p)
		}
	}
}

func (b *builder) checkPFC(pfc *device.PFC, p topology.PortID) {
	xoff, xon := pfc.XOFF, pfc.XON
	switch {
	case pfc.Dynamic() && isKey(xon.Origin):
		b.clash(p, origins(xon.Origin, xoff.Origin), "xon goes with a fixed xoff, and this threshold is dynamic, with alpha %s: set xoff too, or use resume_offset",
			cite(pfc.Alpha.V, pfc.Alpha.Origin))
	case pfc.Dynamic():
	case !xoff.IsSet():
		b.clash(p, origins(pfc.Enabled.Origin), "PFC is on, but nothing says when to pause: set pfc.xoff or pfc.alpha")
	case xon.V > xoff.V:
		b.clash(p, origins(xon.Origin, xoff.Origin), "xon %s is above xoff %s: a port resumes below where it pauses, so lower xon or raise xoff",
			cite(xon.V, xon.Origin), cite(xoff.V, xoff.Origin))
	}
}

func (b *builder) checkNIC(nic *device.NIC, p topology.PortID) {
	if xoff, xon := nic.Receive.XOFF, nic.Receive.XON; xon.V > xoff.V {
		b.clash(p, origins(xon.Origin, xoff.Origin), "receive.xon %s is above receive.xoff %s: lower xon or raise xoff",
			cite(xon.V, xon.Origin), cite(xoff.V, xoff.Origin))
	}
	if stall := nic.Receive; stall.StallFor.V > 0 && !stall.StallAt.IsSet() {
		b.clash(p, origins(stall.StallFor.Origin, stall.StallAt.Origin), "stall_for counts from the start of a stall: add stall_at")
	}
	for _, size := range []source.Origin{nic.PCIe.MaxPayload.Origin, nic.PCIe.MaxReadRequest.Origin} {
		if link := nic.PCIe.Link; isKey(size) && !link.IsSet() {
			b.clash(p, origins(size, link.Origin), "this size is that of a PCIe link, and none is given: add, for example, link: gen4 x16")
		}
	}
	if nic.CC.V != device.UseDCQCN {
		return
	}
	least, most, line := nic.DCQCN.MinRate, nic.DCQCN.MaxRate, b.Fabric.LinkAt(p).Rate
	if least.V > line {
		b.clash(p, origins(least.Origin), "rpg_min_rate %s is above the %s line rate of %s: lower nic.dcqcn.rpg_min_rate",
			cite(least.V, least.Origin), line, b.Fabric.PortName(p))
	} else if most.V > 0 && least.V > most.V {
		b.clash(p, origins(least.Origin, most.Origin), "rpg_min_rate %s is above rpg_max_rate %s: lower the first or raise the second",
			cite(least.V, least.Origin), cite(most.V, most.Origin))
	}
}

// checkBuffers checks that each lossless class can have its headroom and reach its threshold.
func (b *builder) checkBuffers() {
	f, buffers := b.Fabric, b.Fabric.Buffers()
	for _, id := range b.names.all(switches) {
		pools := buffers.Pools(id)
		for _, p := range f.Nodes[id].Ports {
			for g := range device.Group(device.Groups) {
				if port := f.Ports[p]; port.Lossless(g) {
					b.checkPool(p, &port.Classes[g].PFC, pools[buffers.Slice(p)])
				}
			}
		}
	}
}

func (b *builder) checkPool(p topology.PortID, pfc *device.PFC, pool unit.Bytes) {
	shared := max(pfc.XOFF.V-pfc.Reserve.V, 0)
	if pool > 0 && pool >= shared {
		return
	}
	sw, node := b.Fabric.SwitchAt(p), b.Fabric.NodeAt(p)
	parts := unit.Bytes(sw.Slices.V)
	setAside := sw.Buffer.V/parts - pool
	buffer := "buffer, " + cite(sw.Buffer.V, sw.Buffer.Origin)
	if parts > 1 {
		buffer = fmt.Sprintf("slice, one of %d in a %s", parts, buffer)
	}
	if pool <= 0 {
		b.clash(p, origins(pfc.Headroom.Origin, sw.Buffer.Origin, pfc.Reserve.Origin),
			"headroom and reserve of the lossless ports of %s take %s, which does not fit in its %s: lower headroom, or raise buffer above %s",
			node.Name, setAside.Short(), buffer, (setAside * parts).RoundUp(unit.KB))
		return
	}
	b.clash(p, origins(pfc.XOFF.Origin, sw.Buffer.Origin),
		"xoff %s can never be reached on %s, where headroom and reserve leave %s of its %s: lower xoff, or raise buffer to at least %s",
		cite(pfc.XOFF.V, pfc.XOFF.Origin), node.Name, pool.Short(), buffer, ((setAside + shared) * parts).RoundUp(unit.KB))
}
