package sweep

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/analyze/sweep/store"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/sim"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const fabric = `
topology: {star: {hosts: 4, rate: 40Gbps, delay: 1us}}
duration: 200us
switch: {pfc: {xoff: 25KB, xon: 20KB}, ecn: {kmin: 5KB, kmax: 100KB, pmax: 20%}}
traffic: [{poisson: {sizes: sizes.txt, load: 90%}}, {incast: {to: h0, size: 100KB}}]
expect: [totals.drops == 0]
`

// example is a sweep of six points, one of them impossible, in a folder of its own.
func example(t *testing.T) Request {
	t.Helper()
	folder := t.TempDir()
	r := Request{Scenario: filepath.Join(folder, "fabric.yaml"), Store: filepath.Join(folder, "store"), Replicates: 3, Format: output.JSON}
	must(t, os.WriteFile(r.Scenario, []byte(fabric), 0o666))
	setSizes(t, r, "50000")
	return vary(t, r, "switch.ecn.kmin=5KB,50KB,90KB", "switch.ecn.kmax=60KB,200KB")
}

func setSizes(t *testing.T, r Request, largest string) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(filepath.Dir(r.Scenario), "sizes.txt"), []byte("1000 0\n"+largest+" 100\n"), 0o666))
}

func vary(t testing.TB, r Request, flags ...string) Request {
	t.Helper()
	r.Axes = nil
	for _, flag := range flags {
		axis, err := ParseAxis(flag)
		must(t, err)
		r.Axes = append(r.Axes, axis)
	}
	return r
}

// do returns standard output, and standard error with the error.
func do(t *testing.T, r Request, code int) (stdout, stderr string) {
	t.Helper()
	var out, said strings.Builder
	err := Do(t.Context(), r, &out, &said)
	if output.ExitCode(err) != code {
		t.Fatalf("got %v, want exit code %d", err, code)
	} else if err != nil {
		output.WriteError(&said, err)
	}
	return out.String(), said.String()
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("want %q in:\n%s", want, text)
		}
	}
}

func runShards(t *testing.T, r Request, of int, numbers ...int) {
	t.Helper()
	for _, number := range numbers {
		r.Shard = store.Shard{Number: number, Of: of}
		if printed, _ := do(t, r, 0); printed != "" {
			t.Errorf("a shard printed %s", printed)
		}
	}
}

func merging(r Request) Request {
	r.Merge = true
	return r
}

func TestEachPointIsTheRunOfItsSettings(t *testing.T) {
	r := example(t)
	r.Format = output.CSV
	printed, _ := do(t, r, 0)
	rows, err := csv.NewReader(strings.NewReader(printed)).ReadAll()
	must(t, err)
	if len(rows) != 1+6 {
		t.Fatalf("got %d rows", len(rows))
	}
	cell := func(row []string, name string) string { return row[slices.Index(rows[0], name)] }
	contains(t, cell(rows[5], "skipped"), "kmin 90KB is above kmax 60KB:")
	for _, row := range slices.Delete(rows[1:], 4, 5) {
		var sum, squares float64
		for _, seed := range []string{"1", "2", "3"} {
			s, err := scenarios.Load(r.Scenario, []scenarios.Override{{Path: rows[0][0], Value: row[0]}, {Path: rows[0][1], Value: row[1]}, {Path: "seed", Value: seed}})
			must(t, err)
			run, err := sim.Run(t.Context(), &s.Experiment, sim.Options{})
			must(t, err)
			hops := float64(run.Totals.DataPacketHops)
			sum, squares = sum+hops, squares+hops*hops
		}
		const student = 4.302653 // two degrees of freedom
		for name, want := range map[string]float64{"data_packet_hops": sum / 3, "data_packet_hops_ci95": student * math.Sqrt((squares-sum*sum/3)/2/3)} {
			if got, _ := strconv.ParseFloat(cell(row, name), 64); want == 0 || math.Abs(got/want-1) > 1e-6 {
				t.Errorf("%v: %s is %v, want %v", row[:2], name, got, want)
			}
		}
	}
}

func TestOutputIsTheSameForAnyWorkersOrShards(t *testing.T) {
	r := example(t)
	want, _ := do(t, r, 0)
	check := func(how string, r Request) {
		if got, _ := do(t, r, 0); got != want {
			t.Errorf("%s:\n%s\nwant:\n%s", how, got, want)
		}
	}
	check("from the store", r)
	for _, r.Threads = range []int{1, 7} {
		r.Store = t.TempDir()
		check("with "+strconv.Itoa(r.Threads)+" workers", r)
	}
	for _, of := range []int{2, 5, 19} { // the last has an empty shard
		r.Store = t.TempDir()
		for number := of; number > 0; number-- {
			runShards(t, r, of, number)
		}
		check("in "+strconv.Itoa(of)+" shards", merging(r))
	}
}

func TestOnlyAnEqualRunIsReused(t *testing.T) {
	r := example(t)
	r.Replicates = 1
	before, _ := do(t, r, 0)
	reuses := func(r Request, runs string) string {
		t.Helper()
		printed, said := do(t, r, 0)
		if got := strings.TrimSuffix(strings.TrimPrefix(said, "note: took "), " from the store\n"); got != runs {
			t.Errorf("reused %q, want %q", got, runs)
		}
		return printed
	}
	reuses(vary(t, r, "switch.ecn.kmin=5KB,6KB", "switch.ecn.kmax=60KB"), "1 run")
	seeded := r
	seeded.Set = []scenarios.Override{{Path: "seed", Value: "2"}}
	reuses(seeded, "")
	seeded.Set, seeded.Replicates = nil, 3
	reuses(seeded, "10 runs")

	must(t, os.WriteFile(r.Scenario, []byte("# a remark"+fabric), 0o666))
	reuses(r, "5 runs")
	setSizes(t, r, "90000")
	if reuses(r, "") == before {
		t.Error("other sizes gave the same result")
	}
	must(t, os.WriteFile(r.Scenario, []byte(strings.Replace(fabric, "drops == 0", "drops < 5", 1)), 0o666))
	reuses(r, "")
}

func TestADamagedResultIsRunAgain(t *testing.T) {
	r := example(t)
	want, _ := do(t, r, 0)
	entries, _ := filepath.Glob(r.Store + "/v1/runs/*/*")
	must(t, os.Truncate(entries[0], 100))
	_, said := do(t, merging(r), output.ExitUnfinished)
	contains(t, said, "lacks 1 of 18 runs (1 damaged)")
	got, said := do(t, r, 0)
	if contains(t, said, "took 14 runs", "1 damaged result"); got != want {
		t.Error("the output changed")
	}
	do(t, merging(r), 0)
}

func TestMergeSaysWhichPartsAreMissingOrForeign(t *testing.T) {
	r := example(t)
	runShards(t, r, 4, 1, 3)
	printed, said := do(t, merging(r), output.ExitUnfinished)
	if contains(t, said, "shard 2,4 of 4: missing", "--replicates 3 --store="+r.Store+" --shard 2/4\n", "--shard 4/4\n"); printed != "" {
		t.Errorf("printed %s", printed)
	}

	runShards(t, vary(t, r, "nic.mtu=2048,4096"), 4, 2)
	setSizes(t, r, "90000")
	runShards(t, r, 4, 4)
	setSizes(t, r, "50000")
	_, said = do(t, merging(r), output.ExitBadInput)
	contains(t, said, "shard 2 of 4: foreign, made with --vary nic.mtu=2048,4096", "shard 4 of 4: foreign, made from another scenario")

	s, err := newStudy(t.Context(), r)
	must(t, err)
	s.sweep.Build, s.store = "v9.9.9", store.Open(r.Store)
	contains(t, s.merge(t.Context(), 0, io.Discard).Error(), "lacks 15 of 18 runs", "shard 1-4 of 4: foreign, made by rocelab ", "and this is v9.9.9")

	runShards(t, r, 4, 2, 4)
	do(t, merging(r), 0)
}

func TestAnInterruptedRunIsNotStored(t *testing.T) {
	r := vary(t, example(t), "duration=100s")
	r.Set = []scenarios.Override{{Path: "traffic", Value: "[{incast: {to: h0}}]"}}
	s, err := newStudy(t.Context(), r)
	must(t, err)
	s.openStore()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	contains(t, s.gather(ctx, whole, true, nil).Error(), "interrupted")
	if entries, _ := filepath.Glob(r.Store + "/v1/runs/*/*"); len(entries) > 0 {
		t.Errorf("stored %v", entries)
	}
}

func TestMistakesAreRefusedAndConflictsSkipped(t *testing.T) {
	r := example(t)
	r.Replicates = 1
	for flags, want := range map[string]string{
		"switch.ecn.kmni=5KB,6KB":                         `--vary switch.ecn.kmni=5KB: unknown key "kmni"`,
		"switch.ecn.kmin=5KB,6KV":                         `--vary switch.ecn.kmin=6KV: kmin: "KV" is not a unit`,
		"switch.ecn.kmin=900KB,5KB switch.ecn.pmax=1%,20": "--vary switch.ecn.pmax=20: ",
		"switch.platform=generic,genric":                  `did you mean "generic"`,
		"switches.s9.ecn.kmin=5KB":                        `no switch "s9"`,
		"traffic.0.poisson.sizes=websearch,./gone.txt":    "gone.txt",
		"switch.ecn.kmin=800KB,900KB":                     "no point of this sweep can run",
		"traffic.1.incast.to=h0 traffic[1].incast.to=h1":  "varied twice",
		"switch.ecn.kmin=5KB,6KB switch.ecn={kmin:1KB}":   "put --vary switch.ecn first",
		"nic.mtu=1024 NIC.mtu=2048":                       "varied twice",
		"seed=1..1000 nic.mtu=1000..2000":                 "1,000 values x 1,001 values x 1 seed is past the limit of 100,000 runs",
	} {
		_, said := do(t, vary(t, r, strings.Fields(flags)...), output.ExitBadInput)
		contains(t, said, want)
	}
	for flags, want := range map[string]string{
		"switch.ecn.kmin=5KB,900KB":                      "kmin 900KB is above kmax 100KB",
		"warmup=0s,1ms":                                  "leaves nothing of the duration",
		"topology.star.hosts=4,5 traffic.1.incast.to=h4": `there is no host "h4"`,
	} {
		printed, _ := do(t, vary(t, r, strings.Fields(flags)...), 0)
		var got struct {
			Points  []struct{}
			Skipped []skippedData
		}
		if must(t, json.Unmarshal([]byte(printed), &got)); len(got.Points) != 1 || len(got.Skipped) != 1 {
			t.Fatalf("%s gives %+v", flags, got)
		}
		contains(t, got.Skipped[0].Reason, want)
	}
	// The scenario need not be sound before it is varied.
	r.Set = []scenarios.Override{{Path: "switch.ecn.kmin", Value: "500KB"}}
	do(t, vary(t, r, "switch.ecn.kmax=600KB"), 0)
}

func TestAMistakeIsFoundWithoutBuildingEveryPoint(t *testing.T) {
	for last, want := range map[string]string{
		"switch.ecn.pmx=1%,2%": `--vary switch.ecn.pmx=1%: unknown key "pmx"`, "switch.ecn.pmax=1%,20": "--vary switch.ecn.pmax=20: ",
	} {
		r := vary(t, example(t), "switch.ecn.kmin=1KB..50KB:+1KB", "switch.ecn.kmax=51KB..100KB:+1KB", last)
		template, err := scenarios.Open(r.Scenario)
		must(t, err)
		p := &plan{Request: r, template: template, points: make([]point, 50*50*2)}
		contains(t, p.tryEveryValue(t.Context()).Error(), want)
		built := 0
		for i := range p.points {
			if p.points[i].problem != nil {
				built++
			}
		}
		if built > 2*mostMistakes {
			t.Errorf("%s: built %d faulty points", last, built)
		}
	}
}

func TestOrderIsJudgedAtTheQueueThatPauses(t *testing.T) {
	for set, want := range map[string]store.Order{
		"": store.PFCFirst,
		"switch.ecn.kmin=5KB switch.ecn.kmax=6KB":                     store.ECNFirst,
		"switch.ecn.kmin=5KB switch.ecn.kmax=6KB switch.pfc.xoff=1MB": store.ECNOnly,
		"traffic.0.incast.from=h0":                                    store.Neither,
		"traffic.0.incast.from=h0 hosts.h4.nic.receive.drain=1G":      store.OtherPauses,
		// Another queue marks long before the first pause, which the totals would take for ECN coming first.
		"topology.star.hosts=8 switches.s0.ports.Ethernet1/8.ecn.kmin=1KB switches.s0.ports.Ethernet1/8.ecn.kmax=2KB " +
			"traffic.0.incast.start=50us traffic.1.incast.from=h5-h6 traffic.1.incast.to=h7 traffic.1.incast.size=15KB": store.PFCFirst,
	} {
		var overrides []scenarios.Override
		for flag := range strings.FieldsSeq("duration=300us warmup=0s " + set) {
			o, err := scenarios.ParseOverride(flag)
			must(t, err)
			overrides = append(overrides, o)
		}
		s, err := scenarios.Load("pfc-before-ecn", overrides)
		must(t, err)
		run, err := sim.Run(t.Context(), &s.Experiment, sim.Options{})
		must(t, err)
		if got := orderOf(run); got != want {
			t.Errorf("%s: %s, want %s", set, got, want)
		}
		if mark := run.Totals.FirstMark; strings.Contains(set, "h7") && (!mark.Known || mark.V > run.Totals.FirstPause.V) {
			t.Errorf("the other queue did not mark first: %+v", run.Totals)
		}
	}
}

func TestEachCellOfAMapIsItsPoint(t *testing.T) {
	s, err := newStudy(t.Context(), vary(t, example(t), "name=only", "seed=1,2", "duration=1ns", "nic.mtu=1024,2048,4096", "switch.buffer=8MB,9MB"))
	must(t, err)
	must(t, s.gather(t.Context(), whole, true, nil))
	r, err := s.sumUp()
	must(t, err)
	m := r.heatMap(painter{cell: func(point *summary) report.HeatCell {
		return report.HeatCell{Text: strings.Join(point.values(), " ")}
	}}, []int{1, 3, 4}, 1)
	for row, seed := range m.Rows.Values {
		for column, mtu := range m.Columns.Values {
			if got, want := m.Cells[row][column].Text, "only "+seed+" 1ns "+mtu+" 9MB"; got != want || m.Title != "With switch.buffer=9MB" {
				t.Errorf("%s: %s is in the place of %s", m.Title, got, want)
			}
		}
	}
}

// BenchmarkOverhead is all that a run costs besides simulated time: building, setting up, storing and printing.
func BenchmarkOverhead(b *testing.B) {
	r := vary(b, Request{Scenario: "dumbbell", Replicates: 1, Threads: 1, Quiet: true}, "switch.ecn.kmin=1KB..40KB:+1KB", "switch.ecn.pmax=1%..25%:+1%")
	r.Set = []scenarios.Override{{Path: "duration", Value: "1ns"}, {Path: "warmup", Value: "0s"}, {Path: "expect", Value: "[totals.drops == 0]"}}
	b.ReportAllocs()
	for b.Loop() {
		r.Store = b.TempDir()
		must(b, Do(b.Context(), r, io.Discard, io.Discard))
	}
	b.ReportMetric(b.Elapsed().Seconds()*1e6/float64(1000*b.N), "us/run")
}
