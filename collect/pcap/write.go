package pcap

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"time"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"

	"github.com/rocelab/rocelab/collect/pcap/roce"
	"github.com/rocelab/rocelab/fabric"
	"github.com/rocelab/rocelab/fabric/route"
	"github.com/rocelab/rocelab/fabric/tap"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/traffic"
	"github.com/rocelab/rocelab/fabric/unit"
)

// simulatedLabel begins the comment of every file that a Writer makes. The link's speed ends it.
const simulatedLabel = "Simulated by rocelab, not captured on a real network. Link speed: "

// A Writer streams the frames of a simulated port as pcapng, which unlike pcap can say that they are
// simulated. Payloads are zeros.
type Writer struct {
	file      *pcapgo.NgWriter
	flows     []traffic.Flow
	tuples    []route.Tuple
	addresses []net.IP // by PortID
	buffer    gopacket.SerializeBuffer
	icrc      roce.ICRC
	err       error // the first
}

// NewWriter starts the capture of a port of f, which carries the given flows.
func NewWriter(w io.Writer, f *fabric.Fabric, flows []traffic.Flow, port topology.PortID) (*Writer, error) {
	const nanoseconds = 9
	file, err := pcapgo.NewNgWriterInterface(w,
		pcapgo.NgInterface{
			Name: f.PortName(port), Description: "simulated " + f.PortName(port) + " to " + f.PortName(port.Peer()),
			LinkType: layers.LinkTypeEthernet, TimestampResolution: nanoseconds,
		},
		pcapgo.NgWriterOptions{SectionInfo: pcapgo.NgSectionInfo{
			Application: "rocelab", Comment: simulatedLabel + f.LinkAt(port).Rate.String(),
		}})
	if err != nil {
		return nil, err
	}
	return &Writer{file: file, flows: flows, tuples: route.Tuples(flows), addresses: addresses(f), buffer: gopacket.NewSerializeBuffer()}, nil
}

// addresses gives NIC i of host n, both counted from zero, the address 10.0.0.1 + 256n + i.
func addresses(f *fabric.Fabric) []net.IP {
	all, first := make([]net.IP, f.PortCount()), uint32(10<<24+1)
	for _, node := range f.Nodes {
		if node.IsSwitch {
			continue
		}
		for i, port := range node.Ports {
			all[port] = binary.BigEndian.AppendUint32(nil, first+uint32(i))
		}
		first += 256
	}
	return all
}

// macOf returns a locally administered address.
func macOf(port topology.PortID) net.HardwareAddr {
	return binary.BigEndian.AppendUint32([]byte{2, 0}, uint32(port))
}

// Record writes a frame. Flush reports any error.
func (w *Writer) Record(f *tap.Frame) {
	if w.err != nil {
		return
	}
	if w.err = errors.Join(w.buffer.Clear(), w.serialize(f)); w.err == nil {
		data := w.buffer.Bytes()
		stamp := time.Unix(0, int64(f.At/unit.Nanosecond))
		w.err = w.file.WritePacket(gopacket.CaptureInfo{Timestamp: stamp, CaptureLength: len(data), Length: len(data)}, data)
	}
}

// Flush ends the capture.
func (w *Writer) Flush() error {
	if w.err != nil {
		return w.err
	}
	return w.file.Flush()
}

// prepend puts a header before what the buffer holds.
func (w *Writer) prepend(layer gopacket.SerializableLayer) error {
	// Like a NIC, it leaves the UDP checksum zero: the ICRC covers the packet.
	return layer.SerializeTo(w.buffer, gopacket.SerializeOptions{FixLengths: true, ComputeChecksums: layer.LayerType() == layers.LayerTypeIPv4})
}

func (w *Writer) serialize(f *tap.Frame) error {
	ethernet := &layers.Ethernet{SrcMAC: macOf(f.Sender), DstMAC: macOf(f.Sender.Peer()), EthernetType: layers.EthernetTypeIPv4}
	if f.Kind == tap.PFC || f.Kind == tap.LinkPause {
		control := &roce.MACControl{Opcode: roce.PFC, Priorities: f.Priorities, Quanta: f.Quanta}
		if f.Kind == tap.LinkPause {
			control.Opcode = roce.Pause
		}
		ethernet.DstMAC, ethernet.EthernetType = net.HardwareAddr{0x01, 0x80, 0xc2, 0, 0, 0x01}, roce.EthernetTypeMACControl
		return errors.Join(w.prepend(control), w.prepend(ethernet))
	}
	err := w.serializePacket(f)
	if f.Label.Tagged {
		ethernet.EthernetType = layers.EthernetTypeDot1Q
		err = errors.Join(err, w.prepend(&layers.Dot1Q{Priority: uint8(f.Label.CoS), VLANIdentifier: 1, Type: layers.EthernetTypeIPv4}))
	}
	return errors.Join(err, w.prepend(ethernet))
}

func (w *Writer) serializePacket(f *tap.Frame) error {
	const firstQP, defaultPartition, timeToLive, bthAt = 0x100, 0xffff, 64, 28
	flow := &w.flows[f.Flow]
	// Flow i joins queue pair firstQP+2i, at its From, to the next one.
	from, to, qp := flow.To, flow.From, firstQP+2*uint32(f.Flow)
	if f.Kind == tap.Data {
		from, to, qp = to, from, qp+1
	}
	bth := &roce.BTH{
		Opcode: opcodeOf(f, flow.Verb), Pad: uint8(-f.Payload & 3), PartitionKey: defaultPartition,
		BECN: f.Echo || f.Kind == tap.CNP, QP: qp, AckRequest: f.AckRequest, PSN: uint32(f.PSN),
	}
	body, err := w.buffer.AppendBytes(int(f.Payload) + int(bth.Pad) + roce.ICRCLength)
	clear(body)
	if extension := extensionOf(f, bth); extension != nil {
		err = errors.Join(err, w.prepend(extension))
	}
	ip := &layers.IPv4{
		Version: 4, TOS: uint8(f.Label.DSCP) << 2, Flags: layers.IPv4DontFragment, TTL: timeToLive,
		Protocol: layers.IPProtocolUDP, SrcIP: w.addresses[from], DstIP: w.addresses[to],
	}
	if f.CE {
		ip.TOS |= congested
	} else if f.ECT {
		ip.TOS |= ect0
	}
	udp := &layers.UDP{SrcPort: layers.UDPPort(w.tuples[f.Flow].FromPort), DstPort: roce.PortV2}
	if err = errors.Join(err, w.prepend(bth), w.prepend(udp), w.prepend(ip)); err == nil {
		w.icrc.Seal(w.buffer.Bytes(), bthAt)
	}
	return err
}

// dataOpcodes holds each verb's first, middle, last and only.
var dataOpcodes = map[traffic.Verb][4]roce.Opcode{
	"":            {roce.WriteFirst, roce.WriteMiddle, roce.WriteLast, roce.WriteOnly},
	traffic.Write: {roce.WriteFirst, roce.WriteMiddle, roce.WriteLast, roce.WriteOnly},
	traffic.Send:  {roce.SendFirst, roce.SendMiddle, roce.SendLast, roce.SendOnly},
	traffic.Read:  {roce.ResponseFirst, roce.ResponseMiddle, roce.ResponseLast, roce.ResponseOnly},
}

func opcodeOf(f *tap.Frame, verb traffic.Verb) roce.Opcode {
	switch {
	case f.Kind == tap.CNP:
		return roce.Notification
	case f.Kind == tap.ReadRequest:
		return roce.ReadRequest
	case f.Kind != tap.Data:
		return roce.Acknowledge
	case f.Opens && f.Ends:
		return dataOpcodes[verb][3]
	case f.Ends:
		return dataOpcodes[verb][2]
	case f.Opens:
		return dataOpcodes[verb][0]
	default:
		return dataOpcodes[verb][1]
	}
}

func extensionOf(f *tap.Frame, bth *roce.BTH) gopacket.SerializableLayer {
	switch bth.NextLayerType() {
	case roce.LayerTypeRETH:
		return &roce.RETH{Address: uint64(f.Offset), Key: 1, Length: uint32(min(f.Length, longestMessage))}
	case roce.LayerTypeAETH:
		if f.NotReadyFor > 0 {
			return &roce.AETH{Syndrome: roce.RNRNAK(f.NotReadyFor.Microseconds()), MSN: uint32(f.Messages)}
		}
		if f.Kind == tap.NAK {
			return &roce.AETH{Syndrome: roce.SequenceNAK, MSN: uint32(f.Messages)}
		}
		return &roce.AETH{Syndrome: roce.ACK, MSN: uint32(f.Messages)}
	case roce.LayerTypeCNP:
		return &roce.CNP{}
	default:
		return nil
	}
}
