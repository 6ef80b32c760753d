package roce

import (
	"encoding/binary"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"

	"github.com/rocelab/rocelab/fabric/device"
)

// EthernetTypeMACControl is the EtherType of PAUSE and PFC.
const EthernetTypeMACControl layers.EthernetType = 0x8808

// A ControlOpcode is the kind of a MAC control frame.
type ControlOpcode uint16

// The kinds that stop traffic.
const (
	Pause ControlOpcode = 0x0001 // IEEE 802.3 annex 31B
	PFC   ControlOpcode = 0x0101 // IEEE 802.1Qbb; 802.3 annex 31D
)

// A MACControl is a PAUSE or PFC frame. Timers are in quanta of 512 bit times, and zero resumes.
type MACControl struct {
	lastHeader
	Opcode     ControlOpcode
	Priorities device.PrioritySet        // whose timers a PFC frame sets
	Quanta     [device.Priorities]uint16 // a PAUSE has only the first
}

func (m *MACControl) length() int {
	if m.Opcode == PFC {
		return 4 + 2*device.Priorities
	}
	return 4
}

// LayerType implements gopacket.Layer.
func (*MACControl) LayerType() gopacket.LayerType { return LayerTypeMACControl }

// CanDecode implements gopacket.DecodingLayer.
func (*MACControl) CanDecode() gopacket.LayerClass { return LayerTypeMACControl }

// DecodeFromBytes implements gopacket.DecodingLayer.
func (m *MACControl) DecodeFromBytes(data []byte, feedback gopacket.DecodeFeedback) error {
	if *m = (MACControl{}); len(data) >= 2 {
		m.Opcode = ControlOpcode(binary.BigEndian.Uint16(data))
	}
	if err := split(&m.BaseLayer, data, m.length(), feedback); err != nil {
		return err
	}
	switch m.Opcode {
	case Pause:
		m.Quanta[0] = binary.BigEndian.Uint16(data[2:])
	case PFC:
		m.Priorities = device.PrioritySet(data[3])
		for i := range m.Quanta {
			m.Quanta[i] = binary.BigEndian.Uint16(data[4+2*i:])
		}
	}
	return nil
}

// SerializeTo implements gopacket.SerializableLayer.
func (m *MACControl) SerializeTo(buffer gopacket.SerializeBuffer, _ gopacket.SerializeOptions) error {
	data, err := buffer.PrependBytes(m.length())
	if err != nil {
		return err
	}
	binary.BigEndian.PutUint16(data, uint16(m.Opcode))
	if m.Opcode != PFC {
		binary.BigEndian.PutUint16(data[2:], m.Quanta[0])
		return nil
	}
	binary.BigEndian.PutUint16(data[2:], uint16(m.Priorities))
	for i, quanta := range m.Quanta {
		binary.BigEndian.PutUint16(data[4+2*i:], quanta)
	}
	return nil
}
