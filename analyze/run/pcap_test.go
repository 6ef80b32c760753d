package run

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/collect/pcap"
	"github.com/rocelab/rocelab/fabric/unit"
)

// troubled marks, pauses and loses packets. Losses come before the marks, so every mark reaches h2.
func troubled(verb, nic string) string {
	return fmt.Sprintf(`
topology:
  star: {hosts: 3, rate: 100Gbps, delay: 1us}
  faults: [{link: [h0, s0], loss: 0.5%%}]
switch: {pfc: {xoff: 40KB}, ecn: {kmin: 5KB, kmax: 200KB, pmax: 20%%}}
nic: {%s}
traffic:
  - flow: {from: h0, to: h2, size: 600KB, message: 100001B, qps: 2, verb: %s}
  - flow: {from: h1, to: h2, size: 600KB, rate: 100Gbps}
`, nic, verb)
}

// tapped runs a scenario with a tap on each port, and returns the JSON and the files.
func tapped(t *testing.T, scenario string, threads int, ports ...string) (results []byte, files []string) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("s.yaml", []byte(scenario), 0o600); err != nil {
		t.Fatal(err)
	}
	request := Request{Scenarios: []string{"s.yaml"}, Format: output.JSON, Replicates: 1, Threads: threads}
	for i, port := range ports {
		file, _ := filepath.Abs(fmt.Sprint(i, ".pcapng"))
		request.Pcaps, files = append(request.Pcaps, Pcap{port, file}), append(files, file)
	}
	var out bytes.Buffer
	if err := Do(t.Context(), request, &out, io.Discard); err != nil {
		t.Fatal(err)
	}
	return out.Bytes(), files
}

func contentOf(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func readBack(t *testing.T, path string) *pcap.Summary {
	t.Helper()
	s, err := pcap.Options{}.Read(t.Context(), path, bytes.NewReader(contentOf(t, path)))
	if err != nil {
		t.Fatal(err)
	}
	if f := s.Frames; !s.Simulated || s.Incomplete != "" || f.BadICRC+f.CutOff+f.Other+f.Unreadable > 0 || strings.Contains(fmt.Sprint(s.Notes), "stamped earlier") {
		t.Errorf("simulated %v, %+v, %s %q", s.Simulated, f, s.Incomplete, s.Notes)
	}
	return s
}

func TestCapturesGiveBackTheRun(t *testing.T) {
	for _, c := range [][2]string{{"write", ""}, {"send", "vlan: true"}, {"read", ""}, {"write", "transport: {recovery: selective-repeat}"}} {
		results, files := tapped(t, troubled(c[0], c[1]), 1, "s0:Ethernet1/1", "h0", "h1", "h2")
		var run parsed
		if err := json.Unmarshal(results, &run); err != nil {
			t.Fatal(err)
		}
		afterLoss, first, second, receiver := readBack(t, files[0]), readBack(t, files[1]), readBack(t, files[2]), readBack(t, files[3])
		got := map[string]float64{"ecn_marked": float64(receiver.Totals.Marked)}
		for _, q := range receiver.QueuePairs {
			if q.Payload > 0 {
				got["cnps"] += float64(q.Received.V.CNPs)
				got["naks"] += float64(q.Received.V.NAKs.V)
			}
			if delay := q.MarkToCNP; q.Marked > 0 && (!delay.Known || delay.V.Min < 500*unit.Nanosecond || delay.V.Min > 700*unit.Nanosecond) {
				t.Errorf("%v: mark to CNP is %+v, want the NIC's latency of 500 ns and a frame or two", c, delay)
			}
		}
		for _, q := range append(first.QueuePairs, second.QueuePairs...) {
			if q.Payload > 0 {
				got["retransmitted"] += float64(q.Retransmitted.V)
				got["data_packets"] += float64(q.Frames)
			}
		}
		for _, p := range append(afterLoss.Pauses, second.Pauses...) { // each as the switch sent it
			got["pause_frames"] += float64(p.Pauses)
			got["resume_frames"] += float64(p.Resumes)
		}
		for _, p := range append(first.Pauses, second.Pauses...) { // each as the NIC got it
			got["paused_us"] += p.Paused.V.Microseconds()
		}
		if c[0] == "read" {
			delete(got, "naks") // they go on the wire as requests
		}
		for _, key := range []string{"ecn_marked", "cnps", "naks", "retransmitted", "data_packets", "pause_frames", "resume_frames", "paused_us"} {
			tolerance := 0.0
			if key == "paused_us" {
				tolerance = 0.001 * got["pause_frames"] // stamps are whole nanoseconds
			}
			if want := run.Totals[key]; (want == 0 || math.Abs(got[key]-want) > tolerance) && (key != "naks" || c[0] != "read") {
				t.Errorf("%v: the captures give %s %v, the run %v", c, key, got[key], want)
			}
		}
		if first.Totals.Gaps.V != 0 && c[0] != "read" || afterLoss.Totals.Gaps.V == 0 {
			t.Errorf("%v: %d gaps before the lossy link and %d after", c, first.Totals.Gaps.V, afterLoss.Totals.Gaps.V)
		}
	}
}

func TestTapsAndThreadsChangeNothing(t *testing.T) {
	// It is long enough for the taps to be drained along the way.
	const scenario = `
topology: {star: {hosts: 40, rate: 100Gbps, delay: 1us}}
switch: {pfc: {xoff: 20KB}, ecn: {kmin: 5KB, kmax: 200KB}}
traffic: [{incast: {to: h0, size: 5MB}}]
`
	plain, _ := tapped(t, scenario, 1)
	one, first := tapped(t, scenario, 1, "h1", "s0:e1/2")
	two, second := tapped(t, scenario, 2, "h1")
	if !bytes.Equal(plain, one) || !bytes.Equal(plain, two) || !bytes.Equal(contentOf(t, first[0]), contentOf(t, second[0])) {
		t.Error("the results or the captures differ")
	}
	if near, far := readBack(t, first[0]), readBack(t, first[1]); near.Frames != far.Frames || near.Frames.PFC == 0 {
		t.Errorf("the two ends of a sound link saw %+v and %+v", near.Frames, far.Frames)
	}
}

func TestTsharkDecodesOurCaptures(t *testing.T) {
	if _, err := exec.LookPath("tshark"); err != nil {
		t.Skip("tshark is not installed")
	}
	for _, c := range [][2]string{{"write", ""}, {"send", "vlan: true"}, {"read", ""}, {"write", "flow_control: link, receive: {drain: 20Gbps}"}} {
		_, files := tapped(t, troubled(c[0], c[1])+"  - flow: {from: h2, to: h0, size: 200KB}\n  - flow: {from: h0, to: h1, size: 1B}\nduration: 200us\n", 1, "h0")
		out, err := exec.CommandContext(t.Context(), "tshark", "-n", "-r", files[0], "-o", "ip.check_checksum:TRUE", "-T", "fields",
			"-e", "infiniband.bth.opcode", "-e", "macc.opcode", "-e", "_ws.expert.message", "-e", "_ws.malformed").Output()
		if err != nil {
			t.Fatal(err)
		}
		s, theirs := readBack(t, files[0]), map[string]int64{"\t0x0101": 0, "\t0x0001": 0}
		for line := range strings.Lines(string(out)) {
			theirs[strings.TrimRight(line, "\t\n")]++ // any complaint makes a key of its own
		}
		ours := map[string]int64{"\t0x0101": s.Frames.PFC, "\t0x0001": s.Frames.LinkPause}
		for _, o := range s.Opcodes {
			ours[fmt.Sprint(int(o.Opcode))] = o.Frames
		}
		if diff := cmp.Diff(theirs, ours); diff != "" || s.Totals.CNPs == 0 || s.Frames.PFC == 0 || strings.Contains(c[1], "link") != (s.Frames.LinkPause > 0) {
			t.Errorf("%v: %v (-tshark +ours):\n%s", c, ours, diff)
		}
	}
}

func TestACaptureIsWholeOrAbsent(t *testing.T) {
	t.Chdir(t.TempDir())
	const scenario = star + "traffic: [{incast: {to: h0, size: 1GB}}]\n"
	for name, content := range map[string]string{"s.yaml": scenario, "old": "old"} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for want, pcaps := range map[string][]Pcap{
		"would replace the input": {{"h0", "s.yaml"}},
		"two outputs":             {{"h0", "new"}, {"h1", "new"}},
		"s0 has 4 ports":          {{"h0", "new"}, {"s0", "old"}},
		"s0 has no port":          {{"s0:e9/9", "old"}},
		"old: note: not written":  {{"h0", "old"}},
	} {
		var stderr strings.Builder
		err := Do(ended, Request{Scenarios: []string{"s.yaml"}, Replicates: 1, Pcaps: pcaps}, io.Discard, &stderr)
		if said := fmt.Sprint(stderr.String(), err); err == nil || !strings.Contains(said, want) {
			t.Errorf("got %q, want %q", said, want)
		}
		if entries, _ := os.ReadDir("."); len(entries) != 2 || string(contentOf(t, "old")) != "old" || string(contentOf(t, "s.yaml")) != scenario {
			t.Errorf("%s: the folder changed: %v", want, entries)
		}
	}
}
