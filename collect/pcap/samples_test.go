package pcap

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/collect/pcap/roce"
	"github.com/rocelab/rocelab/fabric/device"
)

func sampleFolder(t *testing.T) string {
	shared := os.Getenv("ROCELAB_SHARED")
	if shared == "" {
		t.Skip("ROCELAB_SHARED is not set")
	}
	return filepath.Join(shared, "samples", "roce", "pcap")
}

func readSample(t *testing.T, name string) (*Summary, error) {
	file, err := os.ReadFile(filepath.Join(sampleFolder(t), name))
	if err != nil {
		t.Fatal(err)
	}
	return Options{}.Read(t.Context(), name, bytes.NewReader(file))
}

// The counts are those that came with the samples.
var samples = map[string]Frames{
	"cnp-connectx4lx.pcap":          {All: 1, RoCEv2: 1},
	"pause-802.3x.pcap":             {All: 2, LinkPause: 2},
	"roce1-roce2-mixed.pcap":        {All: 624, RoCEv1: 323, RoCEv2: 301},
	"roce2-cm-read.pcap":            {All: 16, RoCEv2: 13, Other: 3},
	"roce2-cm-write.pcap":           {All: 17, RoCEv2: 17},
	"roce2-ib-send-bw.pcap":         {All: 45, RoCEv2: 10, Other: 35},
	"roce2-multi-qp-send.pcap":      {All: 708, RoCEv2: 708},
	"roce2-rewritten-bad-icrc.pcap": {All: 21, RoCEv2: 21, BadICRC: 21},
	"roce2-vendor-opcodes.pcap":     {All: 19, RoCEv2: 19, BadICRC: 19},
}

func TestSamples(t *testing.T) {
	read := map[string]*Summary{}
	for name, want := range samples {
		s, err := readSample(t, name)
		if err != nil {
			t.Fatal(err)
		}
		equal(t, name, s.Frames, want)
		read[name] = s
	}
	notice := read["cnp-connectx4lx.pcap"].QueuePairs[0]
	equal(t, "the CNP's queue pair", notice.Number, 0x118)
	equal(t, "its DSCP", notice.CNPDSCPs, []device.DSCP{48})
	pause := read["pause-802.3x.pcap"].Pauses[0]
	equal(t, "PAUSE", pause, Pause{Sender: pause.Sender, Pauses: 1, Resumes: 1, MaxQuanta: 65535})
	for _, name := range []string{"roce2-cm-read.pcap", "roce2-cm-write.pcap", "roce2-ib-send-bw.pcap"} {
		equal(t, name, read[name].Totals, Totals{NAKs: count(0), Gaps: count(0), Retransmitted: count(0)})
		for _, q := range read[name].QueuePairs {
			equal(t, name+" is paired", q.Source.Known, q.Number != 1)
		}
	}
	// These two lost frames as they were captured. Their gaps were counted apart, from tshark's PSNs.
	for name, gaps := range map[string]int64{"roce1-roce2-mixed.pcap": 300, "roce2-multi-qp-send.pcap": 311} {
		equal(t, name, read[name].Totals, Totals{NAKs: count(0), Gaps: count(gaps), Retransmitted: count(0)})
		for _, q := range read[name].QueuePairs {
			equal(t, name+" is paired", q.Source.Known, true)
		}
	}
	equal(t, "a vendor's gaps are known", read["roce2-vendor-opcodes.pcap"].Totals.Gaps.Known, false)
	if _, err := readSample(t, "infiniband-erf.pcap"); err == nil || !strings.Contains(err.Error(), "native InfiniBand") {
		t.Errorf("native InfiniBand: %v", err)
	}
}

// agreeWithTshark compares the frames, the pauses, and the frames of each opcode and queue pair.
func agreeWithTshark(t *testing.T, path string, s *Summary) {
	if _, err := exec.LookPath("tshark"); err != nil {
		t.Skip("tshark is not installed")
	}
	out, err := exec.CommandContext(t.Context(), "tshark", "-n", "-r", path, "-T", "fields",
		"-e", "infiniband.bth.opcode", "-e", "infiniband.bth.destqp", "-e", "macc.opcode").Output()
	if err != nil {
		t.Fatal(err)
	}
	ours, theirs := map[string]int64{"frames": s.Frames.All, "pauses": s.Frames.PFC + s.Frames.LinkPause}, map[string]int64{"pauses": 0}
	for line := range strings.Lines(string(out)) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		theirs["frames"]++
		if opcode, err := strconv.Atoi(fields[0]); err == nil {
			qp, _ := strconv.ParseInt(fields[1], 0, 64)
			theirs[roce.Opcode(opcode).String()]++
			theirs["QP "+strconv.Itoa(int(qp))]++
		} else if fields[2] != "" {
			theirs["pauses"]++
		}
	}
	for _, o := range s.Opcodes {
		ours[o.Name] = o.Frames
	}
	for _, q := range s.QueuePairs {
		ours["QP "+strconv.Itoa(int(q.Number))] += q.Frames
	}
	equal(t, path, ours, theirs)
}

func TestSamplesAgreeWithTshark(t *testing.T) {
	for name := range samples {
		s, err := readSample(t, name)
		if err != nil {
			t.Fatal(err)
		}
		agreeWithTshark(t, filepath.Join(sampleFolder(t), name), s)
	}
}

// No real capture of these was found, so tshark is the check that they are laid out rightly.
func TestWrappingsAgreeWithTshark(t *testing.T) {
	var file []byte
	for name := range wrappings {
		file = append(file, wrapped(name, len(name)%2 == 0).pcapng()...) // a section each
	}
	file = append(file, record().raw(pfc(3, 1)).pcapng()...)
	path := filepath.Join(t.TempDir(), "wrappings.pcapng")
	must(os.WriteFile(path, file, 0o600))
	agreeWithTshark(t, path, summarise(t, file, 0))
}
