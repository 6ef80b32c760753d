package pcap

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"

	"github.com/rocelab/rocelab/collect/pcap/roce"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/unit"
)

// These frames are synthetic, and are laid out by hand so that they owe nothing to the layers under test.

// A packet goes from host 1 to host 2, or back.
type packet struct {
	back, v6, ce bool
	opcode       roce.Opcode
	qp, psn      uint32
	port         uint16
	body         []byte // after the BTH
}

func be16(n int) []byte    { return binary.BigEndian.AppendUint16(nil, uint16(n)) }
func be32(n uint32) []byte { return binary.BigEndian.AppendUint32(nil, n) }
func zeros(n int) []byte   { return make([]byte, n) }

func data(psn uint32) packet {
	return packet{opcode: roce.WriteMiddle, qp: 7, psn: psn, body: zeros(1024)}
}

func reply(psn uint32, syndrome byte) packet {
	return packet{back: true, opcode: roce.Acknowledge, qp: 9, psn: psn, body: []byte{syndrome, 0, 0, 0}}
}

func read(psn, length uint32) packet {
	return packet{opcode: roce.ReadRequest, qp: 7, psn: psn, body: append(zeros(12), be32(length)...)}
}

func response(opcode roce.Opcode, psn uint32) packet {
	p := packet{back: true, opcode: opcode, qp: 9, psn: psn, body: zeros(1028)}
	if opcode == roce.ResponseMiddle {
		p.body = zeros(1024)
	}
	return p
}

func cnp() packet { return packet{back: true, opcode: roce.Notification, qp: 9, body: zeros(16)} }

// ip returns the packet from its IP header on, with DSCP 26.
func (p packet) ip() []byte {
	from, to, class := byte(1), byte(2), byte(26<<2|2)
	if p.back {
		from, to = to, from
	}
	if p.ce {
		class |= 3
	}
	length := 8 + 12 + len(p.body) + 4
	// What may change on the way is ORed with vary, which is all ones for the ICRC.
	build := func(vary byte) []byte {
		header := slices.Concat([]byte{0x45, class | vary}, be16(20+length), []byte{0, 0, 0x40, 0, 64 | vary, 17, vary, vary, 10, 0, 0, from, 10, 0, 0, to})
		if p.v6 {
			header = slices.Concat([]byte{0x60 | (class|vary)>>4, class<<4 | vary, vary, vary}, be16(length), []byte{17, 64 | vary, 0xfd}, zeros(14), []byte{from, 0xfd}, zeros(14), []byte{to})
		}
		return slices.Concat(header, be16(int(p.port)), be16(4791), be16(length), []byte{vary, vary},
			[]byte{byte(p.opcode), 0, 0xff, 0xff, vary}, be32(p.qp)[1:], be32(p.psn&0xffffff), p.body)
	}
	return binary.LittleEndian.AppendUint32(build(0), crc32.ChecksumIEEE(append(bytes.Repeat([]byte{0xff}, 8), build(0xff)...)))
}

func (p packet) etherType() []byte {
	if p.v6 {
		return be16(0x86dd)
	}
	return be16(0x0800)
}

func (p packet) ethernet() []byte { return slices.Concat(zeros(12), p.etherType(), p.ip()) }

// tunnel wraps a payload in Ethernet and IPv4.
func tunnel(protocol byte, parts ...[]byte) []byte {
	inner := slices.Concat(parts...)
	return slices.Concat(zeros(12), be16(0x0800), []byte{0x45, 0}, be16(20+len(inner)), []byte{0, 0, 0, 0, 64, protocol, 0, 0, 192, 0, 2, 1, 192, 0, 2, 2}, inner)
}

func pfc(priority, quanta int) []byte {
	return slices.Concat(zeros(12), be16(0x8808), be16(0x0101), be16(1<<priority), zeros(2*priority), be16(quanta), zeros(40-2*priority))
}

// A recording is a capture in the making. Frames are a microsecond apart.
type recording struct {
	frames [][]byte
	times  []time.Duration
	now    time.Duration
	link   layers.LinkType
	snap   int
}

func record(packets ...packet) *recording {
	return (&recording{link: layers.LinkTypeEthernet, snap: 65535}).add(packets...)
}

func (r *recording) add(packets ...packet) *recording {
	for _, p := range packets {
		r.raw(p.ethernet())
	}
	return r
}

func (r *recording) raw(frame []byte) *recording {
	r.frames, r.times, r.now = append(r.frames, frame), append(r.times, r.now), r.now+time.Microsecond
	return r
}

func (r *recording) at(microseconds time.Duration) *recording {
	r.now = microseconds * time.Microsecond
	return r
}

func (r *recording) each(write func(gopacket.CaptureInfo, []byte) error) {
	for i, frame := range r.frames {
		kept := frame[:min(len(frame), r.snap)]
		must(write(gopacket.CaptureInfo{Timestamp: time.Unix(1.7e9, int64(r.times[i])), CaptureLength: len(kept), Length: len(frame)}, kept))
	}
}

func (r *recording) pcap() []byte {
	var file bytes.Buffer
	w := pcapgo.NewWriter(&file)
	must(w.WriteFileHeader(uint32(r.snap), r.link))
	r.each(w.WritePacket)
	return file.Bytes()
}

func (r *recording) pcapng() []byte {
	var file bytes.Buffer
	w, err := pcapgo.NewNgWriter(&file, r.link)
	must(err)
	r.each(w.WritePacket)
	must(w.Flush())
	return file.Bytes()
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func summarise(t testing.TB, file []byte, rate unit.Rate) *Summary {
	t.Helper()
	s, err := Options{LinkRate: rate}.Read(t.Context(), "test.pcap", bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func (r *recording) summary(t testing.TB) *Summary {
	t.Helper()
	return summarise(t, r.pcap(), 0)
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func count(n int64) counter.Count { return counter.Of(n) }
