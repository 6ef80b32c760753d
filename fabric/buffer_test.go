package fabric_test

import (
	"slices"
	"testing"

	"github.com/rocelab/rocelab/fabric"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
)

// star returns six hosts on one generic switch, by 40G links of 1 us.
func star() (*fabric.Fabric, topology.NodeID) {
	const rate, hub = 40 * unit.Gbps, 6
	g := topology.Star{Hosts: hub}.Build(topology.Cable{Rate: rate, Delay: unit.Microsecond}, topology.Cable{})
	platform, _ := profile.FindPlatform(profile.Generic)
	adapter, _ := profile.FindAdapter(profile.Paper)
	sw, port, nic := platform.Switch(), platform.Port(rate), adapter.NIC(rate)
	profile.SetUpRoCE(&port, &nic)
	f := &fabric.Fabric{
		Graph: g, Switches: make([]*device.Switch, hub+1),
		Ports: make([]*device.Port, g.PortCount()), NICs: make([]*device.NIC, g.PortCount()),
	}
	f.Switches[hub] = &sw
	for _, p := range g.Nodes[hub].Ports {
		f.Ports[p], f.NICs[p.Peer()] = &port, &nic
	}
	return f, hub
}

func TestHeadroomNeeded(t *testing.T) {
	f, hub := star()
	p := f.Nodes[hub].Ports[0]
	// 5 bytes a nanosecond for the round trip and the latency, 118 quanta to react, two of the longest
	// frames and two pause frames with their gaps.
	const onWire = 5*2500 + 118*64 + 2*(1102+20) + 2*(64+20)
	f.Switches[hub].Cell.V = 1
	if got := f.Buffers().HeadroomNeeded(p); got != 1102+onWire {
		t.Errorf("with no waste: %d, want %d", got, 1102+onWire)
	}
	// A 64-byte frame takes 84 on the wire and a whole cell of 420.
	f.Switches[hub].Cell.V = 420
	if got, want := f.Buffers().HeadroomNeeded(p), 3*420+unit.Bytes(5*onWire).RoundUp(420); got != want {
		t.Errorf("with large cells: %d, want %d", got, want)
	}
	if got := f.Buffers().Headroom(p, device.Headroom{Delays: 3}); got != 15_000 {
		t.Errorf("3 delays are %d bytes, want 15000", got)
	}
}

func TestPools(t *testing.T) {
	f, hub := star()
	sw, pfc := f.Switches[hub], &f.Ports[f.Nodes[hub].Ports[0]].Classes[3].PFC
	sw.Buffer.V, sw.Slices.V, sw.SlicePorts.V = 2*unit.MB, 2, 2
	pfc.Headroom.V, pfc.Reserve.V = device.Headroom{Bytes: 90 * unit.KB}, 10*unit.KB
	// Ports 1, 2, 5 and 6 share the first slice.
	if got, want := f.Buffers().Pools(hub), []unit.Bytes{600 * unit.KB, 800 * unit.KB}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	pfc.Enabled.V = false
	if got := f.Buffers().Pools(hub); got[0] != unit.MB {
		t.Errorf("a lossy class set buffer aside: %v", got)
	}
}

func TestHeadroomIsBounded(t *testing.T) {
	for _, text := range []string{"1e300 delays", "2000000TB"} {
		if new(device.Headroom).UnmarshalText([]byte(text)) == nil {
			t.Errorf("%s is accepted, and would overflow a pool", text)
		}
	}
}
