//go:build linux

package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// These benchmarks time whole processes, as users run them. `make bench` runs them, and
// docs/performance.md says how to read them.

// A workload is a file of testdata/bench, or a reference case that is imported.
type workload struct {
	name     string
	set      []string
	imported string // the reference case that is the workload
	peers    string // the reference case that holds the peers' inputs for it
}

// generic swaps the peers' settings for those of a scenario that names none.
var generic = []string{"switch.platform=generic", "nic.profile=dcqcn-paper"}

func BenchmarkOneThread(b *testing.B) {
	program := buildProgram(b)
	for _, w := range []workload{
		{name: "dumbbell", peers: "speed-dumbbell"},
		{name: "leafspine-128", peers: "speed-leafspine-128"},
		{name: "fattree-1024", peers: "speed-fattree-1024"},
		{name: "dumbbell", set: generic}, {name: "leafspine-128", set: generic}, {name: "fattree-1024", set: generic},
		{name: "poisson-128", imported: "leafspine-128"}, {name: "poisson-320", imported: "fattree-320"},
		{name: "incast-pfc"}, {name: "voq"}, {name: "short-cables"}, {name: "400g"},
		{name: "small-messages"}, {name: "many-qps"}, {name: "million-flows"},
	} {
		name := w.name
		if w.set != nil {
			name += "-generic"
		}
		b.Run(name, func(b *testing.B) {
			line := w.commandLine(b, program)
			hops := countHops(b, line)
			var ours cost
			for b.Loop() {
				ours.add(measure(b, "", append(line, "--threads", "1")...))
			}
			rate := hops * float64(b.N) / ours.cpu.Seconds()
			b.ReportMetric(rate/1e6, "Mhops/cpu-s")
			b.ReportMetric(ours.peakMiB, "MiB")
			for variable, peer := range map[string]string{"HTSIM": "htsim", "HPCC_NS3": "ns3"} {
				if binary := os.Getenv(variable); binary != "" && w.peers != "" {
					b.ReportMetric(rate/peerRate(b, binary, peer, referenceCase(b, w.peers)), "x-"+peer)
				}
			}
		})
	}
}

func BenchmarkTwoThreads(b *testing.B) {
	program := buildProgram(b)
	for _, name := range []string{"dumbbell", "leafspine-128", "fattree-1024"} {
		b.Run(name, func(b *testing.B) {
			line := workload{name: name}.commandLine(b, program)
			var one, two, chosen cost
			for b.Loop() {
				one.add(measure(b, "", append(line, "--threads", "1")...))
				two.add(measure(b, "", append(line, "--threads", "2")...))
				chosen.add(measure(b, "", line...))
			}
			b.ReportMetric(one.wall.Seconds()/two.wall.Seconds(), "x-two-threads")
			b.ReportMetric(one.wall.Seconds()/chosen.wall.Seconds(), "x-default")
		})
	}
}

func BenchmarkScale(b *testing.B) {
	program := buildProgram(b)
	for _, c := range []struct {
		name, file string
		set        []string
	}{
		{"hosts-8192", "fattree-1024", []string{"topology.fat_tree.k=32"}},
		{"hosts-8192-setup", "fattree-1024", []string{"topology.fat_tree.k=32", "duration=1ns"}},
		{"hosts-65536", "fattree-1024", []string{"topology.fat_tree.k=64"}},
		{"idle-0s", "fattree-1024", []string{"traffic=[{flow: {from: h0, to: h999, size: 1KB}}]"}},
		{"idle-1s", "fattree-1024", []string{"traffic=[{flow: {from: h0, to: h999, size: 1KB, start: 1s}}]"}},
	} {
		b.Run(c.name, func(b *testing.B) {
			line := workload{name: c.file, set: c.set}.commandLine(b, program)
			hops := countHops(b, line)
			var ours cost
			for b.Loop() {
				ours.add(measure(b, "", append(line, "--threads", "1")...))
			}
			b.ReportMetric(hops*float64(b.N)/ours.cpu.Seconds()/1e6, "Mhops/cpu-s")
			b.ReportMetric(ours.cpu.Seconds()/float64(b.N), "cpu-s")
			b.ReportMetric(ours.peakMiB, "MiB")
		})
	}
}

// BenchmarkTenTimesLonger sets a long run between ten short ones, so that both meet the same noise.
func BenchmarkTenTimesLonger(b *testing.B) {
	program := buildProgram(b)
	run := func(duration string) cost {
		endless := workload{name: "leafspine-128", set: []string{"traffic=[{permutation: {}}]", "duration=" + duration}}
		return measure(b, "", append(endless.commandLine(b, program), "--threads", "1")...)
	}
	var short, long cost
	for b.Loop() {
		for i := range 10 {
			if short.add(run("10ms")); i == 4 {
				long.add(run("100ms"))
			}
		}
	}
	b.ReportMetric(10*long.cpu.Seconds()/short.cpu.Seconds(), "x-cpu")
	b.ReportMetric(long.peakMiB/short.peakMiB, "x-memory")
}

func BenchmarkExplain(b *testing.B) {
	program := buildProgram(b)
	for b.Loop() {
		measure(b, b.TempDir(), program, "explain", "n5624q", "--report", "report.html")
	}
}

func buildProgram(b *testing.B) string {
	b.Helper()
	program := filepath.Join(b.TempDir(), "rocelab")
	measure(b, "", "go", "build", "-o", program, ".")
	return program
}

func referenceCase(b *testing.B, name string) string {
	b.Helper()
	shared := os.Getenv("ROCELAB_SHARED")
	if shared == "" {
		b.Skip("ROCELAB_SHARED is not set")
	}
	return filepath.Join(shared, "reference", "cases", name)
}

func (w workload) commandLine(b *testing.B, program string) []string {
	b.Helper()
	file := filepath.Join("..", "..", "testdata", "bench", w.name+".yaml")
	if w.imported != "" {
		file = filepath.Join(b.TempDir(), "imported.yaml")
		measure(b, "", program, "import", referenceCase(b, w.imported), "--out", file)
	}
	line := []string{program, "run", file}
	for _, set := range w.set {
		line = append(line, "--set", set)
	}
	return slices.Clip(line)
}

// countHops reads the work done from a run of its own, so that the timed ones print the default text.
func countHops(b *testing.B, line []string) float64 {
	b.Helper()
	table, err := exec.CommandContext(b.Context(), line[0], append(line[1:], "--format", "csv")...).Output()
	if err != nil {
		b.Fatalf("%v: %v", line, err)
	}
	rows, err := csv.NewReader(bytes.NewReader(table)).ReadAll()
	if err != nil {
		b.Fatal(err)
	}
	hops, err := strconv.ParseFloat(rows[1][slices.Index(rows[0], "data_packet_hops")], 64)
	if err != nil {
		b.Fatal(err)
	}
	return hops
}

// peerRate runs a peer on a copy of its inputs, and returns its data packet-hops per CPU second.
func peerRate(b *testing.B, binary, peer, folder string) float64 {
	b.Helper()
	scratch := b.TempDir()
	if err := os.CopyFS(scratch, os.DirFS(folder)); err != nil {
		b.Fatal(err)
	}
	read := func(name string) []byte {
		data, err := os.ReadFile(filepath.Join(folder, name))
		if err != nil {
			b.Fatal(err)
		}
		return data
	}
	arguments := []string{"config.txt"}
	if peer == "htsim" {
		_, after, _ := strings.Cut(string(read("htsim-command.txt")), "\nhtsim_roce ")
		first, _, _ := strings.Cut(after, "\n")
		arguments = strings.Fields(first)
	}
	var summary struct {
		Metrics struct {
			Hops float64 `json:"data_packet_hops"`
		}
	}
	if err := json.Unmarshal(read("summary.json"), &summary); err != nil {
		b.Fatal(err)
	}
	return summary.Metrics.Hops / measure(b, scratch, append([]string{binary}, arguments...)...).cpu.Seconds()
}

type cost struct {
	cpu, wall time.Duration
	peakMiB   float64
}

func (c *cost) add(other cost) {
	*c = cost{c.cpu + other.cpu, c.wall + other.wall, max(c.peakMiB, other.peakMiB)}
}

func measure(b *testing.B, folder string, line ...string) cost {
	b.Helper()
	command := exec.CommandContext(b.Context(), line[0], line[1:]...)
	command.Dir = folder
	start := time.Now()
	if printed, err := command.CombinedOutput(); err != nil {
		b.Fatalf("%v: %v\n%s", line, err, printed)
	}
	state := command.ProcessState
	return cost{state.UserTime() + state.SystemTime(), time.Since(start), float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024}
}
