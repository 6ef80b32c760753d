package gather

import (
	"io"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/rocelab/rocelab/analyze/lab"
	"github.com/rocelab/rocelab/collect"
	"github.com/rocelab/rocelab/collect/capture"
)

// hundredSwitches have 64 ports each: 64 leaves with 28 hosts, and 36 spines.
const hundredSwitches = `
topology: {leaf_spine: {leaves: 64, spines: 36, hosts_per_leaf: 28, rate: 100G, delay: 1us}}
switch: {platform: nexus-9300-gx}
traffic: [{permutation: {size: 20KB}}]`

// started returns a session that has logged in and read the settings.
func started(b *testing.B, scenario string, o lab.Options) *session {
	_, path := serve(b, scenario, o)
	r := Request{Inventory: path, Out: b.TempDir()}
	s := &session{Request: r, stderr: io.Discard, views: []view{viewFor(r.Format, io.Discard)}, writer: must(capture.Create(r.Out, "bench"))}
	s.fleet = must(newFleet(b.Context(), must(r.targets(io.Discard)), r, io.Discard))
	b.Cleanup(s.fleet.close)
	rounds(b, s, 1)
	return s
}

func rounds(b *testing.B, s *session, n int) {
	for range n {
		if err := s.keep(b.Context(), "", s.fleet.poll(b.Context(), endless)); err != nil {
			b.Fatal(err)
		}
	}
	if err := s.fleet.failures(s.summary.Taken); err != nil {
		b.Fatal(err)
	}
}

// A round polls, stores and reads every switch. The lab runs on the same cores. The target is 5 s.
func BenchmarkRound(b *testing.B) {
	for _, via := range []capture.Via{capture.SSH, capture.SNMP} {
		b.Run(string(via), func(b *testing.B) {
			s := started(b, hundredSwitches, lab.Options{Only: via, SwitchesOnly: true, Delay: 50 * time.Millisecond})
			for b.Loop() {
				rounds(b, s, 1)
			}
		})
	}
}

func heldKB() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // empties the pools
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc+stats.StackInuse) / 1000
}

// This collects 1,000 rounds by both ways from a switch and three hosts, and reads them back.
func BenchmarkMemory(b *testing.B) {
	const mostGrowthKB = 1000
	for b.Loop() {
		s := started(b, incast, lab.Options{})
		rounds(b, s, 99)
		early := heldKB()
		rounds(b, s, 900)
		late, read, tally := heldKB(), [2]float64{}, new(collect.Tally)
		for n := 1; n <= 1000; n++ {
			tally.Add(must(capture.ReadSnapshot(filepath.Join(s.Out, capture.FolderName(n)))))
			if n == 100 || n == 1000 {
				read[n/1000] = heldKB()
			}
		}
		runtime.KeepAlive(tally)
		b.ReportMetric(early, "KB-at-100")
		b.ReportMetric(late, "KB-at-1000")
		b.ReportMetric(read[1]-read[0], "KB-grown-reading")
		if late-early > mostGrowthKB || read[1]-read[0] > mostGrowthKB {
			b.Errorf("memory grew from %.0f to %.0f KB, and in reading from %.0f to %.0f KB", early, late, read[0], read[1])
		}
	}
}
