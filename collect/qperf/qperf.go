// Package qperf reads the output of qperf, as printed or as people list it in a post. Start at Read.
// The names and units are those of qperf.c.
package qperf

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/rocelab/rocelab/collect/sysroot"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// phrase matches a test's name (1), or a quantity (3, 4) and what it is of (2), which a post may leave out.
var phrase = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b((?:rds|sctp|sdp|tcp|udp|rc|uc|ud|xrc)_(?:bi_|rdma_read_|rdma_write_(?:poll_)?)?(?:bw|lat)):|` +
		`(?:(\w+)\s*[=:]\s*)?(\d[\d,]{0,18}(?:\.\d+)?)\s*((?:[KMGT][Bb]|bytes|bits)/s(?:ec)?|[KMG]i?B|bytes|[nuµm]s|sec)\b`)
})

// Read returns the tests in one host's file. A test that qperf -oo loops over message sizes is one, with a row for each.
func Read(file text.File) (runs []*seen.Benchmark) {
	if !strings.Contains(file.Text, "_bw:") && !strings.Contains(file.Text, "_lat:") {
		return nil
	}
	for _, block := range sysroot.Blocks(file) {
		r := reader{loopback: strings.Contains(block.Command, "localhost") || strings.Contains(block.Command, "127.0.0.1")}
		for at, line := range block.AllLines() {
			r.line(at, line)
		}
		r.finish()
		runs = append(runs, r.runs...)
	}
	return runs
}

type reader struct {
	runs     []*seen.Benchmark
	run      *seen.Benchmark // it has one row
	loopback bool
}

func (r *reader) line(at source.Position, line string) {
	if r.run == nil && !strings.Contains(line, "_") {
		return
	}
	matches := phrase().FindAllStringSubmatch(line, -1)
	if matches == nil && !strings.Contains(line, " = ") && strings.TrimSpace(line) != "" {
		r.finish()
	}
	for _, m := range matches {
		if m[1] != "" {
			r.finish()
			transport, _, _ := strings.Cut(m[1], "_")
			r.run = &seen.Benchmark{
				At: at, Tool: "qperf", Test: m[1], Transport: strings.ToUpper(transport), Loopback: r.loopback, Rows: make([]seen.BenchmarkRow, 1),
				OverIP: transport == "tcp" || transport == "udp" || transport == "sctp", BothWays: strings.Contains(m[1], "_bi_"),
			}
		} else if r.run != nil {
			r.quantity(at, m[2], m[3], m[4])
		}
	}
}

// scales turn qperf's units into bits a second, bytes and picoseconds. They go up by 1000, unless they say Ki.
var scales = map[string]float64{
	"bits/s": 1, "Kb/s": 1e3, "Mb/s": 1e6, "Gb/s": 1e9, "Tb/s": 1e12, "bytes/s": 8, "KB/s": 8e3, "MB/s": 8e6, "GB/s": 8e9, "TB/s": 8e12,
	"bytes": 1, "KB": 1e3, "MB": 1e6, "GB": 1e9, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30,
	"ns": 1e3, "us": 1e6, "µs": 1e6, "ms": 1e9, "sec": 1e12,
}

func (r *reader) quantity(at source.Position, name, digits, in string) {
	const most = 1e15
	number, _ := strconv.ParseFloat(strings.ReplaceAll(digits, ",", ""), 64)
	value, row := int64(min(number*scales[strings.Replace(in, "/sec", "/s", 1)], most)+0.5), &r.run.Rows[0]
	isRate, isOwn := strings.Contains(in, "/"), name == "" && at == r.run.At
	switch {
	case isRate && (isOwn || name == "bw" || name == "recv_bw" || name == "receive"): // what was sent but lost does not count
		row.Rate, row.At = unit.Rate(value), at
	case !isRate && strings.HasSuffix(r.run.Test, "_lat") && (isOwn || name == "latency"):
		row.Latency, row.At = unit.Time(value), at
	case name == "msg_size":
		row.Size = unit.Bytes(value)
	case name == "mtu_size" && value > 0:
		r.run.MTU = seen.Shown(unit.Bytes(value), at)
	}
}

func (r *reader) finish() {
	b := r.run
	if r.run = nil; b == nil || b.Rows[0].At.Line == 0 {
		return
	}
	if n := len(r.runs); n > 0 && r.runs[n-1].Test == b.Test {
		if last := r.runs[n-1]; b.Rows[0].Size > last.Rows[len(last.Rows)-1].Size {
			last.Rows = append(last.Rows, b.Rows[0])
			return
		}
	}
	r.runs = append(r.runs, b)
}
