package device

import (
	"github.com/rocelab/rocelab/fabric/pcie"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/unit"
)

// PCIe describes the path between a NIC and host memory.
type PCIe struct {
	Link           setting.Value[pcie.Link]  `key:"link" zero:"unlimited"`
	MaxPayload     setting.Value[unit.Bytes] `key:"max_payload" bare:"B" oneof:"128B 256B 512B 1024B 2048B 4096B"`
	MaxReadRequest setting.Value[unit.Bytes] `key:"max_read_request" bare:"B" oneof:"128B 256B 512B 1024B 2048B 4096B"`
	// These three name a pcie.Effect, or a choice that costs nothing.
	NUMA     setting.Value[string] `key:"numa" oneof:"local remote remote-epyc"`
	Ordering setting.Value[string] `key:"ordering" oneof:"suited relaxed-broadwell strict-epyc strict-emerald-rapids"`
	IOMMU    setting.Value[string] `key:"iommu" oneof:"passthrough translating thrashing"`
	// Limit is a ceiling on the payload in each direction, for an effect that the user has measured.
	Limit setting.Value[unit.Rate] `key:"limit" zero:"none" min:"1Mbps" max:"10Tbps"`
}

// Path returns the link and its sizes. Its link is not valid when none is modelled.
func (p *PCIe) Path() pcie.Path {
	return pcie.Path{Link: p.Link.V, MaxPayload: p.MaxPayload.V, MaxReadRequest: p.MaxReadRequest.V}
}

// Effects returns the chosen presets that cost something.
func (p *PCIe) Effects() (chosen []pcie.Effect) {
	for _, choice := range [...][2]string{{"numa", p.NUMA.V}, {"ordering", p.Ordering.V}, {"iommu", p.IOMMU.V}} {
		if choice[1] == "" {
			continue
		}
		if effect, costs := pcie.FindEffect(choice[0], choice[1]); costs {
			chosen = append(chosen, effect)
		}
	}
	return chosen
}

// IsModelled reports whether any key describes the path, even as healthy.
func (p *PCIe) IsModelled() bool {
	return p.Link.IsSet() || p.NUMA.IsSet() || p.Ordering.IsSet() || p.IOMMU.IsSet() || p.Limit.IsSet()
}

// Ceilings returns the most payload that n can write to memory and read from it, whatever its PCIe link
// allows. Zero means no ceiling.
func (n *NIC) Ceilings() (write, read unit.Rate) {
	write, read = Slower(n.Receive.Drain.V, n.PCIe.Limit.V), n.PCIe.Limit.V
	for _, effect := range n.PCIe.Effects() {
		write, read = Slower(write, effect.Write), Slower(read, effect.Read)
	}
	return write, read
}

// Slower returns the lower of two limits, of which zero means none.
func Slower(a, b unit.Rate) unit.Rate {
	if a == 0 || b == 0 {
		return a + b
	}
	return min(a, b)
}

// Buffers reports whether packets ever wait in n's receive buffer.
func (n *NIC) Buffers() bool {
	write, _ := n.Ceilings()
	return write > 0 || n.PCIe.Link.V.IsValid() || n.Receive.StallAt.IsSet()
}

// ArrivalLatency returns the time from a frame's last bit to its effect.
func (n *NIC) ArrivalLatency() unit.Time {
	latency := n.Latency.V
	for _, effect := range n.PCIe.Effects() {
		latency += effect.Latency
	}
	return latency
}
