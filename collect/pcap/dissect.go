package pcap

import (
	"net"
	"net/netip"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"

	"github.com/rocelab/rocelab/collect/pcap/roce"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A step is the header to read next or, from isOther on, what the frame turned out to be.
type step uint8

const (
	atEthernet step = iota
	atCooked
	atCooked2
	atVLAN
	atIP
	atIPv4
	atIPv6
	atUDP
	atGRE
	atGRH
	atBTH
	atControl

	isOther
	isForeign // of a link type that is not read
	isUnreadable
	isRoCE
	isControl
)

// A point is where a frame was seen. One file may hold a frame several times, from several points.
type point struct {
	fileInterface int
	hostInterface uint32
	mirror        netip.Addr
	session, vlan uint16
	outgoing      bool
}

// A frame is what the tally needs of the headers outside the BTH.
type frame struct {
	point
	sender     [6]byte
	priority   counter.Reading[device.Priority]
	from, to   netip.Addr
	class      uint8 // DSCP and ECN
	sourcePort layers.UDPPort
	version    int
	packet     []byte // from the IP header or GRH on, as far as it was captured
	length     int    // of that, on the wire
	bthAt      int
}

// A dissector decodes one frame after another into the same layers. It chooses each next layer itself,
// as gopacket's parser would take a UDP source port for a protocol and knows only one kind of ERSPAN.
type dissector struct {
	frame
	bth     roce.BTH
	reth    roce.RETH
	aeth    roce.AETH
	control roce.MACControl

	ethernet layers.Ethernet
	cooked   layers.LinuxSLL
	cooked2  layers.LinuxSLL2
	tag      layers.Dot1Q
	ipv4     layers.IPv4
	ipv6     layers.IPv6
	udp      layers.UDP
	gre      layers.GRE
	grh      roce.GRH
	layers   [isOther]gopacket.DecodingLayer
}

func newDissector() *dissector {
	d := &dissector{}
	d.layers = [...]gopacket.DecodingLayer{
		atEthernet: &d.ethernet, atCooked: &d.cooked, atCooked2: &d.cooked2, atVLAN: &d.tag, atIPv4: &d.ipv4,
		atIPv6: &d.ipv6, atUDP: &d.udp, atGRE: &d.gre, atGRH: &d.grh, atBTH: &d.bth, atControl: &d.control,
	}
	return d
}

func (d *dissector) dissect(data []byte, link layers.LinkType, fileInterface int) step {
	d.frame = frame{fileInterface: fileInterface}
	at := firstStep(link)
	for at < isOther {
		if at == atIP {
			if at = atIPv4; len(data) > 0 && data[0]>>4 == 6 {
				at = atIPv6
			}
		}
		layer := d.layers[at]
		if layer.DecodeFromBytes(data, gopacket.NilDecodeFeedback) != nil {
			return isUnreadable
		}
		at, data = d.after(at, data, layer.LayerPayload())
	}
	return at
}

func firstStep(link layers.LinkType) step {
	switch link {
	case layers.LinkTypeEthernet:
		return atEthernet
	case layers.LinkTypeLinuxSLL:
		return atCooked
	case layers.LinkTypeLinuxSLL2:
		return atCooked2
	case layers.LinkTypeRaw, layers.LinkTypeIPv4, layers.LinkTypeIPv6:
		return atIP
	default:
		return isForeign
	}
}

// after notes what the layer just decoded from data says, and returns what comes next.
func (d *dissector) after(at step, data, rest []byte) (step, []byte) {
	switch at {
	case atEthernet:
		copy(d.sender[:], d.ethernet.SrcMAC)
		d.priority.Known = false // an outer tag is the tunnel's
		return byEtherType(d.ethernet.EthernetType), rest
	case atCooked:
		copy(d.sender[:], d.cooked.Addr)
		d.outgoing = d.cooked.PacketType == layers.LinuxSLLPacketTypeOutgoing
		return byEtherType(d.cooked.EthernetType), rest
	case atCooked2:
		copy(d.sender[:], d.cooked2.Addr)
		d.hostInterface, d.outgoing = d.cooked2.InterfaceIndex, d.cooked2.PacketType == layers.LinuxSLL2PacketTypeOutgoing
		return byEtherType(d.cooked2.ProtocolType), rest
	case atVLAN:
		if !d.priority.Known { // switches go by the outermost tag
			d.vlan, d.priority = d.tag.VLANIdentifier, counter.Of(device.Priority(d.tag.Priority))
		}
		return byEtherType(d.tag.Type), rest
	case atIPv4:
		if d.ipv4.FragOffset != 0 {
			return isOther, nil
		}
		d.network(data, d.ipv4.SrcIP, d.ipv4.DstIP, d.ipv4.TOS, len(d.ipv4.Contents), int(d.ipv4.Length))
		return byProtocol(d.ipv4.Protocol), rest
	case atIPv6:
		d.networkV6(data, &d.ipv6)
		return byProtocol(d.ipv6.NextHeader), rest
	case atGRH:
		d.networkV6(data, &d.grh.IPv6)
		d.version, d.sourcePort = 1, 0
		return atBTH, rest
	case atUDP:
		return d.afterUDP(rest)
	case atGRE:
		return d.afterGRE(rest)
	case atBTH:
		return isRoCE, nil
	default:
		return isControl, nil
	}
}

func byEtherType(t layers.EthernetType) step {
	const earlyQinQ = 0x9100
	switch t {
	case layers.EthernetTypeIPv4:
		return atIPv4
	case layers.EthernetTypeIPv6:
		return atIPv6
	case layers.EthernetTypeDot1Q, layers.EthernetTypeQinQ, earlyQinQ:
		return atVLAN
	case roce.EthernetTypeV1:
		return atGRH
	case roce.EthernetTypeMACControl:
		return atControl
	default:
		return isOther
	}
}

func byProtocol(p layers.IPProtocol) step {
	switch p {
	case layers.IPProtocolUDP:
		return atUDP
	case layers.IPProtocolGRE:
		return atGRE
	default:
		return isOther
	}
}

func (d *dissector) network(data []byte, from, to net.IP, class uint8, header, length int) {
	d.from, _ = netip.AddrFromSlice(from)
	d.to, _ = netip.AddrFromSlice(to)
	d.from, d.to = d.from.Unmap(), d.to.Unmap() // a queue pair may use RoCEv1 one way and RoCEv2 the other
	d.class, d.packet, d.length, d.bthAt = class, data[:min(length, len(data))], length, header
}

func (d *dissector) networkV6(data []byte, ip *layers.IPv6) {
	d.network(data, ip.SrcIP, ip.DstIP, ip.TrafficClass, len(ip.Contents), len(ip.Contents)+int(ip.Length))
}

func (d *dissector) afterUDP(rest []byte) (step, []byte) {
	const vxlanPort, vxlanHeader = 4789, 8
	switch d.udp.DstPort {
	case roce.PortV2:
		d.version, d.sourcePort, d.bthAt = 2, d.udp.SrcPort, d.bthAt+len(d.udp.Contents)
		return atBTH, rest
	case vxlanPort:
		return atEthernet, rest[min(vxlanHeader, len(rest)):]
	default:
		return isOther, nil
	}
}

// afterGRE unwraps a mirrored frame (draft-foschiano-erspan-03, §4).
func (d *dissector) afterGRE(rest []byte) (step, []byte) {
	const typeIII, headerII, headerIII, platformHeader, ipFrame = 0x22eb, 8, 12, 8, 2
	header, next := 0, atEthernet
	switch protocol := d.gre.Protocol; {
	case protocol == layers.EthernetTypeERSPAN && d.gre.SeqPresent:
		header = headerII
	case protocol == typeIII:
		if header = headerIII; len(rest) >= header {
			header += platformHeader * int(rest[11]&1)
			if rest[10]>>2&0x1f == ipFrame {
				next = atIP
			}
		}
	case protocol != layers.EthernetTypeERSPAN && protocol != layers.EthernetTypeTransparentEthernetBridging:
		return isOther, nil
	}
	if len(rest) < header {
		return isUnreadable, nil
	}
	if d.mirror = d.from; header > 0 {
		d.session = uint16(rest[2]&3)<<8 | uint16(rest[3])
	}
	return next, rest[header:]
}

// payload returns the bytes of user data that the packet had on the wire.
func (d *dissector) payload() unit.Bytes {
	return unit.Bytes(max(d.length-d.bthAt-d.bth.Opcode.Layout().Headers()-int(d.bth.Pad)-roce.ICRCLength, 0))
}

// extension decodes the header after the BTH, and reports whether it was captured.
func (d *dissector) extension(layer gopacket.DecodingLayer) bool {
	return layer.DecodeFromBytes(d.bth.Payload, gopacket.NilDecodeFeedback) == nil
}

// The ECN field (RFC 3168, §5).
const notECT, ect0, congested = 0, 2, 3

func (f *frame) ecn() uint8        { return f.class & 3 }
func (f *frame) dscp() device.DSCP { return device.DSCP(f.class >> 2) }
