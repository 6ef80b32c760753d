//go:build linux

package main

import "testing"

// BenchmarkTune times a whole search of 200 runs, which should take under 30 s on two cores.
func BenchmarkTune(b *testing.B) {
	program := buildProgram(b)
	var ours cost
	for b.Loop() {
		ours.add(measure(b, "", program, "tune", "pfc-before-ecn", "--threads", "2", "--quiet"))
	}
	b.ReportMetric(ours.cpu.Seconds()/float64(b.N), "cpu-s")
	b.ReportMetric(ours.peakMiB, "MiB")
}
