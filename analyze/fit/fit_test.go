package fit

import (
	"bytes"
	"encoding/json"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rocelab/rocelab/analyze/compare"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/run"
	"github.com/rocelab/rocelab/fabric/unit"
)

const dumbbell = `
topology: {dumbbell: {hosts_per_side: 3, rate: 40G}}
switch: {pfc: {xoff: 40KB, xon: 36KB}, ecn: {kmin: 400KB, kmax: 800KB}}
nic: {mtu: 4096}
duration: 2ms
`

// planted captures a run of some traffic, and asks for a fit that is told of other traffic.
func planted(t *testing.T, traffic string) Request {
	folder := t.TempDir()
	truth, given, capture := filepath.Join(folder, "truth.yaml"), filepath.Join(folder, "given.yaml"), filepath.Join(folder, "capture")
	for path, yaml := range map[string]string{truth: "seed: 5\ntraffic: " + traffic, given: "traffic: [{permutation: {}}]"} {
		if err := os.WriteFile(path, []byte(dumbbell+yaml), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := run.Do(t.Context(), run.Request{Scenarios: []string{truth}, Replicates: 1, Threads: 1, Quiet: true, Capture: run.Capture{Dir: capture}}, io.Discard, io.Discard); err != nil {
		t.Fatal(err)
	}
	return Request{Scenario: given, Capture: []string{capture}, Threads: 1, Seeds: 2, Format: output.JSON, Quiet: true}
}

func TestDemandIsSplitAtTheMostSharedPort(t *testing.T) {
	request := planted(t, `[{burst: {from: [h0, h1], to: h3, size: 100KB, every: 500us}},
  {burst: {from: h4, to: h3, size: 50KB, every: 500us}}, {burst: {from: h5, to: h2, size: 200KB, every: 500us}}]`)
	s, o, err := request.Read(t.Context(), io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	d := demandOf(o.Twin(s))
	if to := d.Fabric.PortName(d.meeting.Peer()); to != "h3" || len(d.focus) != 3 || len(d.others) != 1 || d.isOnlyPairing() {
		t.Fatalf("%d pairs meet before %s, and %d do not", len(d.focus), to, len(d.others))
	}
	fourBursts := map[string]float64{"h0>h3": 400e3, "h1>h3": 400e3, "h4>h3": 200e3, "h5>h2": 800e3}
	for _, p := range d.pairs() {
		if name := d.Fabric.PortName(p.from) + ">" + d.Fabric.PortName(p.to); math.Abs(p.payload-fourBursts[name]) > 0.02*fourBursts[name] {
			t.Errorf("%s: %.0f bytes, want %.0f", name, p.payload, fourBursts[name])
		}
	}
	if kinds := d.kinds(); !slices.Equal(kinds, []int{0, 0, 1}) {
		t.Errorf("kinds %v: only the first two share an uplink", kinds)
	}
}

func TestGroupings(t *testing.T) {
	// Of four senders of one kind and four of another, a group of four has two of the first, none or one.
	kinds := []int{0, 0, 0, 0, 1, 1, 1, 1}
	var fewer []int
	for _, g := range groupings(kinds, 4) {
		var first, all [2]int
		for sender, turn := range g {
			all[turn], first[turn] = all[turn]+1, first[turn]+1-kinds[sender]
		}
		if fewer = append(fewer, min(first[0], first[1])); all != [2]int{4, 4} {
			t.Errorf("%v has groups of %v", g, all)
		}
	}
	if !slices.Equal(fewer, []int{2, 0, 1}) {
		t.Errorf("got %v, want the even one, then the least like it, then the last", fewer)
	}
	if all := groupings(kinds, 8); len(all) != 1 {
		t.Errorf("all at once: %v", all)
	}
}

// pausing is a yardstick of one count of pauses, and counted is a run's outcome on it.
func pausing(observed float64) *yardstick {
	return &yardstick{features: []feature{{Quantity: &compare.Quantity{Kind: compare.Pauses}}}, observed: []float64{observed}, variance: []float64{0}}
}

func counted(pauses float64) outcome {
	return outcome{tallies: []compare.Tally{{Count: pauses, Resumes: pauses}}, scale: 1}
}

func TestMisfit(t *testing.T) {
	twice := math.Ln2 * math.Ln2
	noisy, resuming, peaked, stale, shared := pausing(97), pausing(194), pausing(97), pausing(97), pausing(97)
	noisy.calibrate([]outcome{counted(97), counted(197)}) // a variance of half of twice
	resuming.mayResumes = true
	peaked.peaks, stale.peaks = []peak{{bytes: 370 * unit.KB, rose: true}}, []peak{{bytes: 370 * unit.KB}}
	shared.counters, shared.peers = make([]compare.Counter, 2), []peers{{counters: []int{0, 1}}}
	shared.counters[0].Observed.V, shared.counters[1].Observed.V = 97, 97
	shorter, shallow, uneven := counted(97), counted(97), counted(97)
	shorter.scale, shallow.peaks, uneven.portions = 1000, [][]unit.Bytes{{170 * unit.KB}}, []portion{{least: 47, mean: 97}}
	for _, c := range []struct {
		name      string
		got, want float64
	}{
		{"the same", pausing(97).misfit(counted(97)), 0},
		{"the same rate", pausing(97_000).misfit(shorter), 0},
		{"twice as many", pausing(97).misfit(counted(197)), twice / (0.08*0.08 + 1.0/200)},
		{"half as many", pausing(197).misfit(counted(97)), twice / (0.08*0.08 + 1.0/200)},
		{"noise on both sides", noisy.misfit(counted(197)), twice / (0.08*0.08 + twice)},
		{"resumes", resuming.misfit(counted(97)), 0},
		{"half the peak", peaked.misfit(shallow), 5 * math.Log(1+twice/(0.08*0.08)/4)},
		{"below an old peak", stale.misfit(shallow), 0},
		{"one sender paused half as much", shared.misfit(uneven), twice / (0.25*0.25 + 2.0/100)},
		{"a quarter of the way", pausing(125).misfit(blend(counted(100), counted(200), 0.25)), 0},
	} {
		if !(math.Abs(c.got-c.want) < 1e-9) {
			t.Errorf("%s: %v, want %v", c.name, c.got, c.want)
		}
	}
	if got := pausing(97).misfit(outcome{}); !math.IsInf(got, 1) {
		t.Errorf("a candidate that cannot be built: %v", got)
	}
}

// Each group has a sender on either side, so neither is a run of names.
func TestGroupsThatTakeTurnsAreRecovered(t *testing.T) {
	var text bytes.Buffer
	if err := Do(t.Context(), planted(t, `[{burst: {from: [h0, h3], to: h5, size: 150KB, every: 400us}},
  {burst: {from: [h1, h4], to: h5, size: 150KB, every: 400us, start: 200us}}]`), &text, io.Discard); err != nil {
		t.Fatal(err)
	}
	var answer struct {
		Fit struct {
			Values []struct {
				Low, High float64
				Pinned    bool
			}
		}
	}
	if err := json.Unmarshal(text.Bytes(), &answer); err != nil {
		t.Fatal(err)
	}
	for i, truth := range []float64{2, 150e3, 400} { // fan-in, burst and period
		if v := answer.Fit.Values[i]; !v.Pinned || truth < v.Low || v.High < truth {
			t.Errorf("planted %v, and fitted %+v", truth, v)
		}
	}
}
