package explain_test

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/rocelab/rocelab/analyze/explain"
	"github.com/rocelab/rocelab/analyze/run"
)

// BenchmarkExplain times a scenario, and its capture, from the files to the text. The targets are 5 s for
// the dumbbell and 60 s for 128 hosts.
func BenchmarkExplain(b *testing.B) {
	const settings = "switch: {pfc: {xoff: 100KB}, ecn: {kmin: 2MB, kmax: 3MB}}\nnic: {profile: connectx}\n"
	for _, fabric := range []struct{ name, yaml string }{
		{"dumbbell", "duration: 20ms\ntopology: {dumbbell: {hosts_per_side: 2, rate: 100G}}\ntraffic: [{incast: {from: [h0, h1], to: h2}}]"},
		{"128-hosts", "duration: 3ms\ntopology: {leaf_spine: {leaves: 8, spines: 4, hosts_per_leaf: 16, rate: 100G, uplink_rate: 400G}}\n" +
			"traffic: [{incast: {from: h16-h23, to: h0}}, {poisson: {sizes: websearch, load: 30%}}]"},
	} {
		scenario := filepath.Join(b.TempDir(), "fabric.yaml")
		if err := os.WriteFile(scenario, []byte(settings+fabric.yaml), 0o600); err != nil {
			b.Fatal(err)
		}
		b.Run(fabric.name+"/scenario", func(b *testing.B) { explainRepeatedly(b, scenario) })
		b.Run(fabric.name+"/capture", func(b *testing.B) {
			capture := filepath.Join(b.TempDir(), "capture")
			request := run.Request{Scenarios: []string{scenario}, Replicates: 1, Quiet: true, Capture: run.Capture{Dir: capture}}
			if err := run.Do(b.Context(), request, io.Discard, io.Discard); err != nil {
				b.Fatal(err)
			}
			explainRepeatedly(b, capture)
		})
	}
}

func explainRepeatedly(b *testing.B, path string) {
	b.Helper()
	for b.Loop() {
		if err := explain.Do(b.Context(), explain.Request{Paths: []string{path}, Quiet: true}, io.Discard, io.Discard); err != nil {
			b.Fatal(err)
		}
	}
}
