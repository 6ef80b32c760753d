// Package roce adds the layers of RoCE and of Ethernet flow control to gopacket, which has none.
// Start at BTH (transport.go); opcode.go says what follows it, icrc.go checks it, and pause.go has
// PFC and PAUSE. Layouts follow the InfiniBand Architecture Specification, volume 1, chapter 9 and
// annexes A16 and A17.
package roce

import (
	"encoding/binary"
	"errors"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
)

// How RoCE is recognised. Only the destination port counts: the source port is a hash.
const (
	PortV2         layers.UDPPort      = 4791
	EthernetTypeV1 layers.EthernetType = 0x8915
)

// The layer types, numbered in the range that gopacket leaves to applications.
var (
	LayerTypeGRH        = register[GRH](4791, "GRH")
	LayerTypeBTH        = register[BTH](4792, "BTH")
	LayerTypeRETH       = register[RETH](4793, "RETH")
	LayerTypeAETH       = register[AETH](4794, "AETH")
	LayerTypeCNP        = register[CNP](4795, "CNP")
	LayerTypeMACControl = register[MACControl](4796, "MACControl")
)

func register[T any](number int, name string) gopacket.LayerType {
	decode := func(data []byte, packet gopacket.PacketBuilder) error {
		layer := any(new(T)).(interface {
			gopacket.Layer
			gopacket.DecodingLayer
		})
		if err := layer.DecodeFromBytes(data, packet); err != nil {
			return err
		}
		packet.AddLayer(layer)
		return packet.NextDecoder(layer.NextLayerType())
	}
	return gopacket.RegisterLayerType(number, gopacket.LayerTypeMetadata{Name: name, Decoder: gopacket.DecodeFunc(decode)})
}

const bthLength, rethLength, aethLength, cnpLength = 12, 16, 4, 16

var errShort = errors.New("the frame ends inside a header")

// split cuts a header of n bytes off data.
func split(base *layers.BaseLayer, data []byte, n int, feedback gopacket.DecodeFeedback) error {
	if len(data) < n {
		feedback.SetTruncated()
		return errShort
	}
	base.Contents, base.Payload = data[:n], data[n:]
	return nil
}

// A GRH is the global route header of RoCEv1, which is laid out as an IPv6 header.
type GRH struct{ layers.IPv6 }

// LayerType implements gopacket.Layer.
func (*GRH) LayerType() gopacket.LayerType { return LayerTypeGRH }

// CanDecode implements gopacket.DecodingLayer.
func (*GRH) CanDecode() gopacket.LayerClass { return LayerTypeGRH }

// NextLayerType implements gopacket.DecodingLayer.
func (*GRH) NextLayerType() gopacket.LayerType { return LayerTypeBTH }

// Low24 masks a queue pair number, PSN or message sequence number.
const Low24 = 1<<24 - 1

// A BTH is the base transport header. It names no source queue pair.
type BTH struct {
	layers.BaseLayer
	Opcode       Opcode
	Pad          uint8 // bytes after the payload
	PartitionKey uint16
	BECN         bool
	QP           uint32 // the destination
	AckRequest   bool
	PSN          uint32
}

const becnBit, ackRequestBit = 0x40, 0x80

// LayerType implements gopacket.Layer.
func (*BTH) LayerType() gopacket.LayerType { return LayerTypeBTH }

// CanDecode implements gopacket.DecodingLayer.
func (*BTH) CanDecode() gopacket.LayerClass { return LayerTypeBTH }

// NextLayerType implements gopacket.DecodingLayer.
func (b *BTH) NextLayerType() gopacket.LayerType {
	switch layout := b.Opcode.Layout(); {
	case layout.RETH:
		return LayerTypeRETH
	case layout.AETH:
		return LayerTypeAETH
	case layout.Role == Notice:
		return LayerTypeCNP
	default:
		return gopacket.LayerTypePayload
	}
}

// DecodeFromBytes implements gopacket.DecodingLayer. It passes over a DETH or XRCETH.
func (b *BTH) DecodeFromBytes(data []byte, feedback gopacket.DecodeFeedback) error {
	if err := split(&b.BaseLayer, data, bthLength, feedback); err != nil {
		return err
	}
	b.Opcode, b.Pad, b.PartitionKey = Opcode(data[0]), data[1]>>4&3, binary.BigEndian.Uint16(data[2:])
	b.BECN, b.QP = data[4]&becnBit != 0, binary.BigEndian.Uint32(data[4:])&Low24
	b.AckRequest, b.PSN = data[8]&ackRequestBit != 0, binary.BigEndian.Uint32(data[8:])&Low24
	b.Payload = b.Payload[min(b.Opcode.Layout().before, len(b.Payload)):]
	return nil
}

// SerializeTo implements gopacket.SerializableLayer.
func (b *BTH) SerializeTo(buffer gopacket.SerializeBuffer, _ gopacket.SerializeOptions) error {
	data, err := buffer.PrependBytes(bthLength)
	if err != nil {
		return err
	}
	data[0], data[1] = byte(b.Opcode), b.Pad<<4
	binary.BigEndian.PutUint16(data[2:], b.PartitionKey)
	binary.BigEndian.PutUint32(data[4:], b.QP&Low24)
	binary.BigEndian.PutUint32(data[8:], b.PSN&Low24)
	if b.BECN {
		data[4] = becnBit
	}
	if b.AckRequest {
		data[8] = ackRequestBit
	}
	return nil
}

// lastHeader is a layer that nothing but payload follows.
type lastHeader struct{ layers.BaseLayer }

// NextLayerType implements gopacket.DecodingLayer.
func (*lastHeader) NextLayerType() gopacket.LayerType { return gopacket.LayerTypePayload }

// A RETH is the RDMA extended transport header: the memory that a WRITE or READ names.
type RETH struct {
	lastHeader
	Address     uint64
	Key, Length uint32
}

// LayerType implements gopacket.Layer.
func (*RETH) LayerType() gopacket.LayerType { return LayerTypeRETH }

// CanDecode implements gopacket.DecodingLayer.
func (*RETH) CanDecode() gopacket.LayerClass { return LayerTypeRETH }

// DecodeFromBytes implements gopacket.DecodingLayer.
func (r *RETH) DecodeFromBytes(data []byte, feedback gopacket.DecodeFeedback) error {
	if err := split(&r.BaseLayer, data, rethLength, feedback); err != nil {
		return err
	}
	r.Address, r.Key, r.Length = binary.BigEndian.Uint64(data), binary.BigEndian.Uint32(data[8:]), binary.BigEndian.Uint32(data[12:])
	return nil
}

// SerializeTo implements gopacket.SerializableLayer.
func (r *RETH) SerializeTo(buffer gopacket.SerializeBuffer, _ gopacket.SerializeOptions) error {
	data, err := buffer.PrependBytes(rethLength)
	if err == nil {
		binary.BigEndian.PutUint64(data, r.Address)
		binary.BigEndian.PutUint32(data[8:], r.Key)
		binary.BigEndian.PutUint32(data[12:], r.Length)
	}
	return err
}

// A Syndrome is the verdict in an AETH.
type Syndrome uint8

// Two syndromes.
const (
	ACK         Syndrome = 0x1f // with no credit limit
	SequenceNAK Syndrome = 0x60
)

// RNRNAK returns the syndrome with the shortest timer that is no shorter than so many microseconds. Code 1
// is 10 us, codes 2 and 3 are 20 and 30, each pair after them is twice the last, and 0 follows 31.
func RNRNAK(microseconds float64) Syndrome {
	const kind, codes = 0x20, 32
	code := 1
	for timer := 10; code < codes && float64(timer) < microseconds; {
		code++
		timer = (10 + 5*(code%2)) << (code / 2)
	}
	return Syndrome(kind | code%codes)
}

// IsACK reports whether the request was accepted.
func (s Syndrome) IsACK() bool { return s>>5&3 == 0 }

// IsRNR reports whether the receiver was not ready: it had no buffer posted.
func (s Syndrome) IsRNR() bool { return s>>5&3 == 1 }

// An AETH is the ACK extended transport header.
type AETH struct {
	lastHeader
	Syndrome Syndrome
	MSN      uint32 // messages completed
}

// LayerType implements gopacket.Layer.
func (*AETH) LayerType() gopacket.LayerType { return LayerTypeAETH }

// CanDecode implements gopacket.DecodingLayer.
func (*AETH) CanDecode() gopacket.LayerClass { return LayerTypeAETH }

// DecodeFromBytes implements gopacket.DecodingLayer.
func (a *AETH) DecodeFromBytes(data []byte, feedback gopacket.DecodeFeedback) error {
	if err := split(&a.BaseLayer, data, aethLength, feedback); err != nil {
		return err
	}
	a.Syndrome, a.MSN = Syndrome(data[0]), binary.BigEndian.Uint32(data)&Low24
	return nil
}

// SerializeTo implements gopacket.SerializableLayer.
func (a *AETH) SerializeTo(buffer gopacket.SerializeBuffer, _ gopacket.SerializeOptions) error {
	data, err := buffer.PrependBytes(aethLength)
	if err == nil {
		binary.BigEndian.PutUint32(data, uint32(a.Syndrome)<<24|a.MSN&Low24)
	}
	return err
}

// A CNP is the body of a congestion notification, which is all reserved.
type CNP struct{ lastHeader }

// LayerType implements gopacket.Layer.
func (*CNP) LayerType() gopacket.LayerType { return LayerTypeCNP }

// CanDecode implements gopacket.DecodingLayer.
func (*CNP) CanDecode() gopacket.LayerClass { return LayerTypeCNP }

// DecodeFromBytes implements gopacket.DecodingLayer.
func (c *CNP) DecodeFromBytes(data []byte, feedback gopacket.DecodeFeedback) error {
	return split(&c.BaseLayer, data, cnpLength, feedback)
}

// SerializeTo implements gopacket.SerializableLayer.
func (*CNP) SerializeTo(buffer gopacket.SerializeBuffer, _ gopacket.SerializeOptions) error {
	data, err := buffer.PrependBytes(cnpLength)
	clear(data)
	return err
}
