package pcie

import (
	"cmp"

	"github.com/rocelab/rocelab/fabric/unit"
)

// A Path is a link and the packet sizes that it is set to. Its throughput follows Neugebauer et al.,
// "Understanding PCIe performance for end host networking", SIGCOMM 2018, §3, with 64-bit addresses and
// no ECRC. A NIC writes to memory what it receives, and reads from memory what it sends.
type Path struct {
	Link
	MaxPayload     unit.Bytes // MPS; zero means UsualMaxPayload
	MaxReadRequest unit.Bytes // MRRS; zero means UsualMaxReadRequest
}

// The sizes to assume where a host has not shown its own.
const (
	UsualMaxPayload     = 256 * unit.Byte
	UsualMaxReadRequest = 512 * unit.Byte
)

// Bulk is a transfer so large that a larger one goes no faster.
const Bulk = 64 * unit.KiB

// The framing and headers of one transaction layer packet.
const (
	requestHeader    = 24 * unit.Byte
	completionHeader = 20 * unit.Byte
)

func (p Path) payload() unit.Bytes { return cmp.Or(p.MaxPayload, UsualMaxPayload) }

// Usable returns what is left of the raw rate after ACKs, credit updates and clock-skip sets.
func (p Path) Usable() unit.Rate {
	const linkPacket, skipShare = 8, 4.0 / 1538
	return unit.Rate(float64(p.Raw()) * (1 - 2*linkPacket/float64(p.ackInterval()) - skipShare))
}

// ackInterval is the PCIe Base Specification's ACK latency limit, in symbols. Credits are updated as often.
func (p Path) ackInterval() int {
	const overhead = 28
	var tenths int // the specification's AckFactor
	switch small := p.payload() <= 256; {
	case small && p.Lanes <= 4:
		tenths = 14
	case small && p.Lanes == 8:
		tenths = 25
	case small:
		tenths = 30
	case p.Lanes <= 8:
		tenths = 10
	default:
		tenths = 20
	}
	return (int(p.payload())+overhead)*tenths/(10*p.Lanes) + generations[p.Generation].ackDelay
}

func packets(size, each unit.Bytes) unit.Bytes { return (size + each - 1) / each }

// WriteBytes returns what a write of size bytes puts on the link towards memory.
func (p Path) WriteBytes(size unit.Bytes) unit.Bytes {
	return size + packets(size, p.payload())*requestHeader
}

// RequestBytes returns what a read of size bytes puts on the link towards memory.
func (p Path) RequestBytes(size unit.Bytes) unit.Bytes {
	return packets(size, cmp.Or(p.MaxReadRequest, UsualMaxReadRequest)) * requestHeader
}

// ReplyBytes returns what a read of size bytes puts on the link towards the NIC. No reply spans two requests.
func (p Path) ReplyBytes(size unit.Bytes) unit.Bytes {
	return size + packets(size, min(p.payload(), cmp.Or(p.MaxReadRequest, UsualMaxReadRequest)))*completionHeader
}

func scale(rate unit.Rate, part, whole unit.Bytes) unit.Rate {
	return unit.Rate(float64(rate) * float64(part) / float64(whole))
}

// Write returns the payload rate of a NIC that only receives, in transfers of a size above zero.
func (p Path) Write(size unit.Bytes) unit.Rate { return scale(p.Usable(), size, p.WriteBytes(size)) }

// Read returns the payload rate of a NIC that only sends.
func (p Path) Read(size unit.Bytes) unit.Rate {
	return scale(p.Usable(), size, max(p.ReplyBytes(size), p.RequestBytes(size)))
}

// Both returns the payload rate in each direction of a NIC that sends and receives alike.
func (p Path) Both(size unit.Bytes) unit.Rate {
	return scale(p.Usable(), size, max(p.WriteBytes(size)+p.RequestBytes(size), p.ReplyBytes(size)))
}

// Expected returns the payload rate of a bulk transfer between two such hosts. It is an estimate: a
// port that sends fewer ACKs than the specification suggests beats it by a few per cent.
func (p Path) Expected() unit.Rate { return min(p.Write(Bulk), p.Read(Bulk)) }

// HardBound returns the rate at which the link would carry full writes and nothing else. No receiver beats it.
func (p Path) HardBound() unit.Rate { return scale(p.Raw(), p.payload(), p.WriteBytes(p.payload())) }

// WireLimit returns the payload rate of an Ethernet link that carries full RoCEv2 packets, untagged and over IPv4.
func WireLimit(line unit.Rate, mtu unit.Bytes) unit.Rate { return Wire{Rate: line}.Limit(mtu, mtu) }

// Leeway is the share of a rate that an estimate must reach to cover it, as real links beat theirs by a few per cent.
const Leeway = 0.96

// Covers reports whether the path keeps up with a payload rate.
func (p Path) Covers(rate unit.Rate) bool { return float64(p.Expected()) >= Leeway*float64(rate) }

// Widened returns the nearest path that covers a payload rate: p, or one with more lanes, or else of a later generation.
func (p Path) Widened(rate unit.Rate) Path {
	for !p.Covers(rate) && p.Lanes < 16 {
		p.Lanes = min(2*p.Lanes, 16)
	}
	for !p.Covers(rate) && p.Generation < len(generations)-1 {
		p.Generation++
	}
	return p
}
