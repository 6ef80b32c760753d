package qperf

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/collect/text"
)

func TestLayouts(t *testing.T) {
	for output, want := range map[string]string{
		"rc_bw:\n    bw  =  3.42 GB/sec\nrc_lat:\n    latency  =  5.2 us\n":                      "rc_bw 0:27.36/0 rc_lat 0:0/5.2",
		"> rc_bi_bw:\n>     bw  =  20.5 Gb/sec\n":                                                "rc_bi_bw 0:20.5/0",
		"ud_bw:\n    send_bw  =  676 MB/sec\n    recv_bw  =  660 MB/sec\n":                       "ud_bw 0:5.28/0",
		"tcp_bw:\n  bw = 1,250,000,000 bytes/sec\n  msg_size = 64 KiB (65,536)\n":                "tcp_bw 65536:10/0",
		"rc_lat:\n latency = 900 ns\n msg_size = 1 bytes\n time = 2 sec\n":                       "rc_lat 1:0/0.9",
		"rc_bw:\n bw = 1 GB/sec\n msg_size = 1 KiB\nrc_bw:\n bw = 2 GB/sec\n msg_size = 2 KiB\n": "rc_bw 1024:8/0 2048:16/0",
		"  • uc_rdma_write_bw: send: 3.44 , receive: 3.4 GB/s\nThen 9 GB/s\n":                    "uc_rdma_write_bw 0:27.2/0",
		"rc_bw:\nfailed to modify QP to RTR: Network is unreachable\n":                           "",
	} {
		var got []string
		for _, b := range Read(text.File{Name: "f", Text: output}) {
			got = append(got, b.Test)
			for _, row := range b.Rows {
				got = append(got, fmt.Sprintf("%d:%g/%g", row.Size, row.Rate.Gigabits(), row.Latency.Microseconds()))
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %q, want %q", output, got, want)
		}
	}
}
