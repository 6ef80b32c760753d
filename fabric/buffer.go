package fabric

import (
	"math"
	"slices"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
)

// Buffers works out how a fabric's packet memory is carved.
type Buffers struct {
	fabric *Fabric
	// The frames that NICs send lie between these.
	shortest, longest unit.Bytes
}

// Buffers returns the carving of f's packet memory.
func (f *Fabric) Buffers() Buffers {
	b := Buffers{fabric: f, shortest: device.ShortestFrame}
	for _, nic := range f.NICs {
		if nic != nil {
			b.longest = max(b.longest, nic.LongestFrame())
			b.shortest = min(b.shortest, nic.DataFrame(1), nic.Frames.ACK.V, nic.Frames.CNP.V)
		}
	}
	return b
}

// HeadroomNeeded returns the most buffer that can fill at port p between its decision to pause and
// the last frame's arrival (the delay model of IEEE 802.1Qbb, Annex N).
func (b Buffers) HeadroomNeeded(p topology.PortID) unit.Bytes {
	f, link := b.fabric, b.fabric.LinkAt(p)
	var latency unit.Time
	cell := unit.Byte
	if sw := f.SwitchAt(p); sw != nil {
		latency, cell = sw.Latency.V, sw.Cell.V
	} else {
		latency = f.NICs[p].ArrivalLatency()
	}
	// The pause waits for one frame and perhaps a resume, and the peer finishes the frame it has begun.
	onWire := link.Rate.Carries(2*link.Delay+f.PauseAt(p.Peer()).Reaction.V+latency) +
		2*(b.longest+device.PreambleAndGap) + 2*(f.PauseAt(p).Frame.V+device.PreambleAndGap)
	// Short frames waste the most of their cells, and ACKs can arrive back to back.
	waste, wire := 1.0, f.wireAt(p.Peer())
	gap := wire.Gap.V - link.Rate.Carries(wire.Tick.V) // a tick cuts each frame's time short
	for _, frame := range []unit.Bytes{b.shortest, b.shortest.RoundUp(cell) + 1} {
		waste = max(waste, float64(frame.RoundUp(cell))/float64(max(frame+gap, link.Rate.Carries(wire.Tick.V), 1)))
	}
	crossing := b.longest.RoundUp(cell) // the frame that passed the threshold
	return crossing + unit.Bytes(math.Ceil(float64(onWire)*waste)).RoundUp(cell)
}

// Headroom returns the size that a headroom setting has at port p.
func (b Buffers) Headroom(p topology.PortID, h device.Headroom) unit.Bytes {
	if h.Auto {
		return b.HeadroomNeeded(p)
	}
	link := b.fabric.LinkAt(p)
	return h.Bytes + unit.Bytes(float64(h.Delays)*float64(link.Rate.Carries(link.Delay)))
}

// Slice returns which slice of its switch's buffer port p uses.
func (b Buffers) Slice(p topology.PortID) int {
	sw := b.fabric.SwitchAt(p)
	if sw.Slices.V == 1 {
		return 0
	}
	number, numbered := topology.TrailingNumber(b.fabric.End(p).Port)
	if !numbered {
		number = 1 + slices.Index(b.fabric.NodeAt(p).Ports, p)
	}
	return max(number-1, 0) / sw.SlicePorts.V % sw.Slices.V
}

// Pools returns the shared pool of each slice of a switch: what the headroom and reserve of its
// cabled ports' lossless classes leave. A pool of zero or less means that they do not fit.
func (b Buffers) Pools(node topology.NodeID) []unit.Bytes {
	sw := b.fabric.Switches[node]
	pools := slices.Repeat([]unit.Bytes{sw.Buffer.V / unit.Bytes(sw.Slices.V)}, sw.Slices.V)
	for _, p := range b.fabric.Nodes[node].Ports {
		port := b.fabric.Ports[p]
		for g := range device.Group(device.Groups) {
			if pfc := &port.Classes[g].PFC; port.Lossless(g) {
				pools[b.Slice(p)] -= b.Headroom(p, pfc.Headroom.V) + pfc.Reserve.V
			}
		}
	}
	return pools
}
