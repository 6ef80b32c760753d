package pcap

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"

	"github.com/rocelab/rocelab/collect/pcap/roce"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/source"
)

// episode has a mark and its CNP, and a loss and its repair.
func episode() []packet {
	marked := data(2)
	marked.ce = true
	return []packet{data(1), reply(1, 0x1f), marked, cnp(), data(4), reply(3, 0x60), data(3), data(4)}
}

func zipped(file []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := w.Write(file)
	must(errors.Join(err, w.Close()))
	return out.Bytes()
}

var wrappings = map[string]struct {
	link layers.LinkType
	wrap func(packet) []byte
}{
	"Ethernet": {1, packet.ethernet},
	"with FCS": {1, func(p packet) []byte { return append(p.ethernet(), 1, 2, 3, 4) }},
	"VLAN":     {1, func(p packet) []byte { return slices.Concat(zeros(12), be32(0x81006005), p.etherType(), p.ip()) }},
	"QinQ": {1, func(p packet) []byte {
		return slices.Concat(zeros(12), be32(0x88a86005), be32(0x81000009), p.etherType(), p.ip())
	}},
	"raw IP":    {101, packet.ip},
	"cooked":    {113, func(p packet) []byte { return slices.Concat(be32(1), be16(6), zeros(8), p.etherType(), p.ip()) }},
	"cooked v2": {276, func(p packet) []byte { return slices.Concat(p.etherType(), zeros(6), be32(0x10006), zeros(8), p.ip()) }},
	"ERSPAN I":  {1, func(p packet) []byte { return tunnel(47, be32(0x88be), p.ethernet()) }},
	"ERSPAN II": {1, func(p packet) []byte {
		return tunnel(47, be32(0x100088be), be32(p.psn), be32(0x10000001), zeros(4), p.ethernet())
	}},
	"ERSPAN III": {1, func(p packet) []byte {
		return tunnel(47, be32(0x100022eb), be32(p.psn), be32(0x20000001), zeros(8), p.ethernet())
	}},
	"ERSPAN III with a platform header": {1, func(p packet) []byte {
		return tunnel(47, be32(0x22eb), be32(0x20000001), zeros(4), be32(1), be32(0x0c000000), zeros(4), p.ethernet())
	}},
	"VXLAN": {1, func(p packet) []byte {
		return tunnel(17, be32(4789), be16(16+len(p.ethernet())), zeros(2), be32(0x08000000), be32(0x100), p.ethernet())
	}},
}

func wrapped(name string, v6 bool) *recording {
	r := record()
	r.link = wrappings[name].link
	for _, p := range episode() {
		p.v6 = v6
		r.raw(wrappings[name].wrap(p))
	}
	return r
}

func TestEveryWrappingAndFormatGivesTheSameAnswer(t *testing.T) {
	for name := range wrappings {
		for _, v6 := range []bool{false, true} {
			for _, snap := range []int{65535, 160} {
				r := wrapped(name, v6)
				r.snap = snap
				for _, file := range [][]byte{r.pcap(), r.pcapng(), zipped(r.pcap()), zipped(r.pcapng())} {
					s := summarise(t, file, 0)
					want := Frames{All: 8, RoCEv2: 8}
					if snap == 160 {
						want.CutOff = 5
					}
					if strings.HasPrefix(name, "ERSPAN") {
						want.Mirrored = 8
					}
					equal(t, name+" is held", Holds(file[:min(len(file), HeadLength)]), true)
					equal(t, name+" frames", s.Frames, want)
					equal(t, name+" totals", s.Totals, Totals{Marked: 1, CNPs: 1, NAKs: count(1), Gaps: count(1), Retransmitted: count(2)})
					equal(t, name+" payload", s.QueuePairs[0].Payload, 5*1024)
					equal(t, name+" DSCP", s.QueuePairs[0].DSCPs, []device.DSCP{26})
					equal(t, name+" end", s.Incomplete, "")
				}
			}
		}
	}
	equal(t, "the outer tag", wrapped("QinQ", false).summary(t).QueuePairs[0].Priorities, []device.Priority{3})
}

func TestLayersDecodeThroughGopacket(t *testing.T) {
	decoded := gopacket.NewPacket(read(5, 4096).ip()[28:], roce.LayerTypeBTH, gopacket.Default)
	equal(t, "PSN", decoded.Layer(roce.LayerTypeBTH).(*roce.BTH).PSN, 5)
	equal(t, "length", decoded.Layer(roce.LayerTypeRETH).(*roce.RETH).Length, 4096)
}

func TestOnlyTheDestinationPortMakesRoCE(t *testing.T) {
	fromTFTP, toOther := data(1), data(2).ethernet()
	fromTFTP.port = 69
	copy(toOther[34:], be32(4791<<16|53))
	equal(t, "frames", record(fromTFTP).raw(toOther).summary(t).Frames, Frames{All: 2, RoCEv2: 1, Other: 1})
}

func TestDamageFailsTheICRC(t *testing.T) {
	frame := data(1).ethernet()
	frame[500]++
	equal(t, "bad", record().raw(frame).summary(t).Frames.BadICRC, 1)
}

func TestWhatWasCutOffIsUnknown(t *testing.T) {
	r := record(episode()...)
	r.snap = 54 // to the end of the BTH
	equal(t, "totals", r.summary(t).Totals, Totals{Marked: 1, CNPs: 1, NAKs: r.summary(t).QueuePairs[1].Sent.NAKs, Gaps: count(1), Retransmitted: count(2)})
	equal(t, "NAKs are known", r.summary(t).Totals.NAKs.Known, false)
	r.snap = 53
	equal(t, "frames", r.summary(t).Frames, Frames{All: 8, Unreadable: 8})
	equal(t, "gaps are known", r.summary(t).Totals.Gaps.Known, false)
}

func TestAFileCutAnywhereSaysSo(t *testing.T) {
	r := record(reply(1, 0), cnp(), reply(2, 0))
	// A file can end after its header or a frame; pcapng's header is two blocks.
	for wholeAt, file := range map[int][]byte{3: r.pcap(), 4: r.pcapng(), 0: zipped(r.pcapng())} {
		whole := 0
		for n := range file {
			s, err := Options{}.Read(t.Context(), "cut.pcap", bytes.NewReader(file[:n]))
			switch {
			case err != nil && strings.HasPrefix(err.Error(), "cut.pcap: ") && (n == 0 || strings.Contains(err.Error(), "cut off")):
			case err != nil:
				t.Errorf("cut at %d: %v", n, err)
			case s.Incomplete == "":
				whole++
			case !strings.Contains(s.Incomplete, "cut off"):
				t.Errorf("cut at %d: %s", n, s.Incomplete)
			}
		}
		equal(t, "lengths that pass for whole", whole, wholeAt)
	}
	file := r.pcap()
	s := summarise(t, file[:len(file)-1], 0)
	equal(t, "frames", s.Frames.All, 2)
	equal(t, "place", strings.HasPrefix(s.Incomplete, "at frame 3, the file is cut off"), true)
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestRefusals(t *testing.T) {
	infiniBand, huge := record(cnp()), record(cnp()).pcap()
	infiniBand.link = 247
	for _, offset := range []int{16, 32, 36} { // the snap length and both of the frame's
		binary.LittleEndian.PutUint32(huge[offset:], 1<<30)
	}
	for cause, r := range map[string]io.Reader{
		"is empty":           strings.NewReader(""),
		"neither pcap":       strings.NewReader("show interface\n"),
		"native InfiniBand":  bytes.NewReader(infiniBand.pcapng()),
		"longer than 16 MiB": io.MultiReader(bytes.NewReader(huge), endless{}),
	} {
		_, err := Options{}.Read(t.Context(), "x.pcap", r)
		if problem, ok := errors.AsType[*source.Problem](err); !ok || problem.At.File != "x.pcap" || !strings.Contains(problem.Message, cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
	equal(t, "text is held", Holds([]byte("hostname leaf1")) || Holds(zipped([]byte("hostname leaf1"))) || Holds(nil), false)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Options{}.Read(ctx, "x.pcap", bytes.NewReader(record(cnp()).pcap()))
	equal(t, "cancelled", errors.Is(err, context.Canceled), true)
}

func checkAnyInput(t *testing.T, file []byte) {
	s, err := Options{LinkRate: 1e11}.Read(t.Context(), "fuzz", bytes.NewReader(file))
	if err != nil {
		return
	}
	f := s.Frames
	equal(t, "the kinds' sum", f.RoCEv2+f.RoCEv1+f.PFC+f.LinkPause+f.Other+f.Unreadable, f.All)
	for _, p := range s.Pauses {
		if p.Paused.V < 0 || p.Paused.V > s.Duration {
			t.Errorf("paused for %v of %v", p.Paused.V, s.Duration)
		}
	}
	if _, err := json.Marshal(s); err != nil {
		t.Error(err)
	}
}

func seeds() (files [][]byte) {
	for _, name := range []string{"QinQ", "cooked", "cooked v2", "ERSPAN III", "VXLAN"} {
		r := wrapped(name, len(name)%2 == 0).raw(pfc(3, 100)).raw(pfc(3, 0)).raw(pfc(3, 9)).add(read(5, 9000), response(roce.ResponseFirst, 5))
		r.snap = 160
		files = append(files, r.pcap(), r.pcapng())
	}
	return append(files, zipped(files[0]))
}

func FuzzRead(f *testing.F) {
	for _, file := range seeds() {
		f.Add(file)
	}
	f.Fuzz(checkAnyInput)
}

func TestDamagedFiles(t *testing.T) {
	random, files := rand.New(rand.NewPCG(1, 2)), seeds()
	for i := range 3000 {
		file := slices.Clone(files[i%len(files)])
		for range 1 + random.IntN(20) {
			file[random.IntN(len(file))] = byte(random.Uint32())
		}
		checkAnyInput(t, file)
	}
}
