package iperf

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
)

type sum struct {
	Rate float64 `json:"bits_per_second"`
}

type document struct {
	Start struct {
		Connected []struct {
			Local  string `json:"local_host"`
			Remote string `json:"remote_host"`
		}
		Test struct {
			Protocol string
			Streams  int     `json:"num_streams"`
			Target   float64 `json:"target_bitrate"`
		} `json:"test_start"`
	}
	End struct {
		Datagrams    sum `json:"sum"`
		Sent         sum `json:"sum_sent"`
		Received     sum `json:"sum_received"`
		SentBack     sum `json:"sum_sent_bidir_reverse"`
		ReceivedBack sum `json:"sum_received_bidir_reverse"`
	}
	Error string
}

// readJSON takes each document that starts a line, as a server prints one for every client.
func readJSON(file text.File) (runs []*seen.Benchmark, err error) {
	at := source.Position{File: file.Name, Line: 1}
	for rest := file.Text; rest != ""; {
		line, _, _ := strings.Cut(rest, "\n")
		length := min(len(line)+1, len(rest))
		if strings.HasPrefix(strings.TrimSpace(line), "{") {
			var d document
			decoder := json.NewDecoder(strings.NewReader(rest))
			if decoder.Decode(&d) != nil {
				return nil, source.Problemf(at, "iperf3's JSON is cut off or damaged: save all that `iperf3 -J` prints")
			}
			if length = int(decoder.InputOffset()); d.Start.Test.Protocol != "" {
				runs = append(runs, d.run(at))
			}
		}
		at.Line, rest = at.Line+strings.Count(rest[:length], "\n"), rest[length:]
	}
	return runs, nil
}

func (d document) run(at source.Position) *seen.Benchmark {
	test, back := d.Start.Test, cmp.Or(d.End.ReceivedBack, d.End.SentBack).Rate
	b := &seen.Benchmark{
		At: at, Tool: "iperf", Test: "iperf3", Transport: test.Protocol, OverIP: true, Streams: seen.Shown(test.Streams, at),
		Paced: test.Protocol == "UDP" || test.Target > 0, BothWays: back > 0, Rows: []seen.BenchmarkRow{},
	}
	for _, c := range d.Start.Connected {
		b.Loopback = isLoopback(c.Local, c.Remote)
	}
	if rate := cmp.Or(d.End.Received, d.End.Sent, d.End.Datagrams).Rate; rate > 0 {
		b.Rows = rowOf(rate+back, at)
	}
	if d.Error != "" {
		b.Failure = seen.Shown(d.Error, at)
	}
	return b
}
