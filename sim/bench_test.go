package sim_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/sim"
)

// BenchmarkRun times the simulator alone on one thread, for profiles. Allocations are those of
// set-up and results: per hop they come to almost none.
func BenchmarkRun(b *testing.B) {
	files, _ := filepath.Glob("../testdata/bench/*.yaml")
	for _, file := range files {
		b.Run(strings.TrimSuffix(filepath.Base(file), ".yaml"), func(b *testing.B) {
			scenario, err := scenarios.Load(file, nil)
			if err != nil {
				b.Fatal(err)
			}
			b.ReportAllocs()
			var hops int64
			for b.Loop() {
				hops += simulateWith(b, scenario, sim.Options{Threads: 1}).Totals.DataPacketHops
			}
			b.ReportMetric(float64(hops)/b.Elapsed().Seconds()/1e6, "Mhops/s")
		})
	}
}
