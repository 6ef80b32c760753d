//go:build linux

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// BenchmarkCapture reads a simulated 1 GB capture. When tshark is installed, it extracts the same
// fields once. docs/pcap.md has the figures.
func BenchmarkCapture(b *testing.B) {
	program, folder := buildProgram(b), b.TempDir()
	measure(b, folder, program, "run", "incast", "--set", "traffic.0.incast.size=53MB", "--pcap", "h16=big.pcapng")
	file, err := os.Stat(filepath.Join(folder, "big.pcapng"))
	if err != nil {
		b.Fatal(err)
	}
	var ours cost
	for b.Loop() {
		ours.add(measure(b, folder, program, "inspect", "big.pcapng", "--format", "json"))
	}
	seconds := ours.cpu.Seconds() / float64(b.N)
	b.ReportMetric(float64(file.Size())/1e9, "GB")
	b.ReportMetric(seconds, "cpu-s")
	b.ReportMetric(ours.peakMiB, "MiB")
	if _, err := exec.LookPath("tshark"); err != nil {
		return
	}
	line := "exec tshark -n -r big.pcapng -T fields >/dev/null"
	for _, field := range []string{
		"frame.time_epoch", "eth.src", "ip.src", "ip.dst", "ip.len", "ip.dsfield", "udp.srcport", "infiniband.bth.opcode",
		"infiniband.bth.destqp", "infiniband.bth.psn", "infiniband.reth.dmalen", "infiniband.aeth.syndrome", "macc.cbfc.pause_time.c3",
	} {
		line += " -e " + field
	}
	theirs := measure(b, folder, "sh", "-c", line)
	b.ReportMetric(theirs.cpu.Seconds(), "tshark-cpu-s")
	b.ReportMetric(theirs.peakMiB, "tshark-MiB")
	b.ReportMetric(theirs.cpu.Seconds()/seconds, "x-tshark")
}
