package pcie

import "github.com/rocelab/rocelab/fabric/unit"

// A Wire is the network link that a PCIe link must keep up with.
type Wire struct {
	Rate       unit.Rate // as the port shows it
	InfiniBand bool
}

// LargestMTU is RDMA's.
const LargestMTU = 4096 * unit.Byte

// Data returns the rate after line coding. InfiniBand up to FDR goes by its rate before that.
func (w Wire) Data() unit.Rate {
	switch {
	case !w.InfiniBand || w.Rate == 25*unit.Gbps || w.Rate == 50*unit.Gbps || w.Rate >= 100*unit.Gbps:
		return w.Rate
	case w.Rate%(14*unit.Gbps) == 0:
		return w.Rate * 64 / 66
	}
	return w.Rate * 8 / 10
}

// Limit returns the payload rate of RDMA messages of a size above zero.
func (w Wire) Limit(size, mtu unit.Bytes) unit.Rate {
	const infiniBandHeaders, roceHeadersAndGap = 26, 82 // the first is LRH, BTH, ICRC and VCRC
	if w.InfiniBand {
		return scale(w.Data(), size, size+packets(size, mtu)*infiniBandHeaders)
	}
	return scale(w.Rate, size, size+packets(size, mtu)*roceHeadersAndGap)
}
