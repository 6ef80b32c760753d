package iperf

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/collect/text"
)

func TestLayouts(t *testing.T) {
	const (
		three = "[  5] local 192.0.2.2 port 5 connected to 192.0.2.1 port 5201\n"
		two   = "[  3] local 192.0.2.2 port 5 connected with 192.0.2.1 port 5001\n"
		json  = `{"start": {"test_start": {"protocol": "TCP", "num_streams": 4}},` + "\n" +
			`"end": {"sum_sent": {"bits_per_second": 9.5e9}, "sum_received": {"bits_per_second": 9.4e9}}}` + "\n"
	)
	line := func(id, span, rate string) string {
		return fmt.Sprintf("[%s] %s sec  1.10 GBytes  %s\n", id, span, rate)
	}
	for _, test := range []struct{ name, output, want string }{
		{"the receiver's", three + line("5", "0.00-1.00", "5 Gbits/sec") + line("5", "0.00-10.00", "9.5 Gbits/sec 0 sender") + line("5", "0.00-10.04", "9.4 Gbits/sec receiver"), "iperf3 x1 9.4"},
		{"interrupted", three + line("5", "0.00-3.00", "9.5 Gbits/sec 0 sender") + line("5", "0.00-3.00", "0.00 bits/sec receiver"), "iperf3 x1 9.5"},
		{"intervals alone", three + line("5", "0.00-1.00", "1 Gbits/sec") + line("5", "1.00-2.00", "8 Gbits/sec") + line("5", "2.00-3.00", "9 Gbits/sec"), "iperf3 x1 8"},
		{"a sum", two + line("  3", "0.0-10.0", "985 Mbits/sec") + line("  4", "0.0-10.0", "985 Mbits/sec") + line("SUM", "0.0-10.0", "1970 Mbits/sec"), "iperf x2 1.97"},
		{"bytes are binary", two + line("  3", " 0.0- 10.0", "1024 MBytes/sec"), "iperf x1 8.589934592"},
		{"both directions", three + line("5][TX-C", "0.00-10.00", "4 Gbits/sec") + line("7][RX-C", "0.00-10.00", "5 Gbits/sec"), "iperf3 x2 9"},
		{"two runs", two + line("3", "0.0-10.0", "2 Gbits/sec") + two + line("3", "0.0-10.0", "3 Gbits/sec"), "iperf x1 2, iperf x1 3"},
		{"JSON after a prompt", "$ iperf3 -J -c b\n" + json + json, "iperf3 x4 9.4, iperf3 x4 9.4"},
		{"JSON cut off", json[:90], "f:1: iperf3's JSON is cut off or damaged: save all that `iperf3 -J` prints"},
	} {
		runs, err := Read(text.File{Name: "f", Text: test.output})
		var got []string
		for _, b := range runs {
			got = append(got, fmt.Sprintf("%s x%d %g", b.Test, b.Streams.V, b.Rows[0].Rate.Gigabits()))
		}
		if err != nil {
			got = append(got, err.Error())
		}
		if strings.Join(got, ", ") != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}
