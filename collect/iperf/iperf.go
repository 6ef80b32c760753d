// Package iperf reads the output of iperf 2 and 3, and gives each run one rate: the receiver's, over all streams.
// Start at Read; json.go has iperf3 -J. The layouts are those of iperf_locale.c and Locale.c.
package iperf

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/collect/sysroot"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

var (
	report = regexp.MustCompile(`\[\s*\*?(\d+|SUM)(?:-\d+)?\](?:\[([TR]X)-[CS]\])?\s+([\d.]+)\s*-\s*([\d.]+)\s+sec\s+[\d.]+\s+\w?Bytes\s+` +
		`([\d.]+)\s+([KMGT]?)(bits|Bytes)/sec([^\[]*)`)
	connected = regexp.MustCompile(`local (\S+?)(?:%\S+)? port \d+ connected (to|with) (\S+) port`)
	failed    = regexp.MustCompile(`iperf3: (?:error|interrupt) - .*|connect failed: .*`)
	duplex    = regexp.MustCompile(`\biperf\b.*\s(-d|--dualtest|--full-duplex)\b`)
	paced     = regexp.MustCompile(`\biperf3?\b.*\s(-b|--bitrate|--bandwidth)[ =]?[1-9]`)
)

// An interval is one line of results.
type interval struct {
	at       source.Position
	from, to float64
	rate     float64
}

// A stream is a socket's lines or the sums, in one direction.
type stream struct{ id, direction string }

type reader struct {
	runs    []*seen.Benchmark
	command string
	run     *seen.Benchmark
	streams map[stream][]interval
}

// Read returns the runs in one host's file.
func Read(file text.File) ([]*seen.Benchmark, error) {
	if strings.Contains(file.Text, `"test_start"`) {
		return readJSON(file)
	}
	if !strings.Contains(file.Text, "Bytes ") || !strings.Contains(file.Text, "/sec") {
		return nil, nil
	}
	var r reader
	for _, block := range sysroot.Blocks(file) {
		r.command = block.Command
		for at, line := range block.AllLines() {
			r.line(at, line)
		}
		r.finish()
	}
	return r.runs, nil
}

func (r *reader) current(at source.Position) *seen.Benchmark {
	if r.run == nil {
		r.run = &seen.Benchmark{At: at, Tool: "iperf", Test: "iperf", Transport: "TCP", OverIP: true, BothWays: duplex.MatchString(r.command), Paced: paced.MatchString(r.command)}
		r.streams = map[stream][]interval{}
	}
	return r.run
}

func (r *reader) line(at source.Position, line string) {
	if strings.Contains(line, " connected ") {
		if m := connected.FindStringSubmatch(line); m != nil {
			if len(r.streams) > 0 {
				r.finish()
			}
			b := r.current(at)
			if b.Loopback = isLoopback(m[1], m[3]); m[2] == "to" {
				b.Test = "iperf3"
			}
		}
	}
	if r.run != nil && (strings.Contains(line, "iperf3: ") || strings.Contains(line, "failed: ")) && failed.MatchString(line) {
		r.run.Failure = seen.Shown(failed.FindString(line), at)
	}
	if strings.Contains(line, "Datagrams") || strings.Contains(line, " datagrams") {
		b := r.current(at)
		b.Transport, b.Paced = "UDP", true
	}
	if !strings.Contains(line, "/sec") {
		return
	}
	for _, m := range report.FindAllStringSubmatch(line, -1) {
		if strings.Contains(m[8], "(omitted)") {
			continue
		}
		b, key := r.current(at), stream{m[1], m[2]}
		b.BothWays = b.BothWays || m[2] != ""
		r.streams[key] = append(r.streams[key], interval{at, number(m[3]), number(m[4]), number(m[5]) * scale(m[6], m[7])})
	}
}

func isLoopback(local, remote string) bool {
	return local != "" && local == remote || strings.HasPrefix(remote, "127.")
}

func number(digits string) float64 {
	n, _ := strconv.ParseFloat(digits, 64)
	return n
}

// scale returns a unit in bits. iperf counts bits by 1000, and bytes by 1024.
func scale(prefix, of string) float64 {
	bits, step := 1.0, 1000.0
	if of == "Bytes" {
		bits, step = 8, 1024
	}
	for range strings.Index(" KMGT", cmp.Or(prefix, " ")) {
		bits *= step
	}
	return bits
}

func (r *reader) finish() {
	b, streams := r.run, r.streams
	if r.run, r.streams = nil, nil; len(streams) == 0 {
		return
	}
	total, sockets, at := 0.0, 0, b.At
	for _, key := range slices.SortedFunc(maps.Keys(streams), func(a, b stream) int { return strings.Compare(a.id+a.direction, b.id+b.direction) }) {
		if key.id != "SUM" {
			sockets++
		}
		if key.id == "SUM" || streams[stream{"SUM", key.direction}] == nil {
			whole := overall(streams[key])
			total, at = total+whole.rate, whole.at
		}
	}
	if sockets > 0 {
		b.Streams = seen.Shown(sockets, b.At)
	}
	b.Rows = rowOf(total, at)
	r.runs = append(r.runs, b)
}

func rowOf(bitsASecond float64, at source.Position) []seen.BenchmarkRow {
	const fastest = 1e15
	return []seen.BenchmarkRow{{At: at, Rate: unit.Rate(min(max(bitsASecond, 0), fastest) + 0.5)}}
}

// overall returns the last line that covers the whole run, or else the median one. iperf3 puts the receiver's
// last, and prints zero for the end that it has not heard from.
func overall(lines []interval) interval {
	end := slices.MaxFunc(lines, func(a, b interval) int { return cmp.Compare(a.to, b.to) }).to
	for _, line := range slices.Backward(lines) {
		if line.from == 0 && line.to > 0.9*end && line.rate > 0 {
			return line
		}
	}
	slices.SortFunc(lines, func(a, b interval) int { return cmp.Compare(a.rate, b.rate) })
	return lines[len(lines)/2]
}
