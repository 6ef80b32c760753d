package run

import (
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// BenchmarkReportOf1024Hosts gives what --report adds to a run, which should be under 3 s and 5 MB.
func BenchmarkReportOf1024Hosts(b *testing.B) {
	for _, name := range []string{"fattree-1024", "incast-1024"} {
		b.Run(name, func(b *testing.B) {
			timed := func(report string) time.Duration {
				request := Request{Scenarios: []string{"../../testdata/bench/" + name + ".yaml"}, Replicates: 1, Quiet: true, Report: report}
				start := time.Now()
				if err := Do(b.Context(), request, io.Discard, io.Discard); err != nil {
					b.Fatal(err)
				}
				return time.Since(start)
			}
			file := filepath.Join(b.TempDir(), "report.html")
			var added time.Duration
			for b.Loop() {
				added += timed(file) - timed("")
			}
			written, err := os.Stat(file)
			if err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(added.Seconds()/float64(b.N), "s-added")
			b.ReportMetric(float64(written.Size())/1e6, "MB")
		})
	}
}
