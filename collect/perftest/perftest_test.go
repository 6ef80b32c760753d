package perftest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/collect/text"
)

const (
	header = `                    RDMA_Write BW Test
 Dual-port       : OFF		Device         : mlx5_1
 Number of qps   : 2		Transport type : IB
 Connection type : RC		Using SRQ      : OFF
 PCIe relax order: ON		Lock-free      : OFF
 Mtu             : 1024[B]
 Link type       : Ethernet
 local address: LID 0000 QPN 0x0001 PSN 0x1
 remote address: LID 0000 QPN 0x0002 PSN 0x2
`
	gigabits = " #bytes     #iterations    BW peak[Gb/sec]    BW average[Gb/sec]   MsgRate[Mpps]\n"
	row      = " 65536      5000             92.00              90.00  		   0.171661\n"
	rule     = "-----------------------------\n"
)

// outline spells each run as its test, rows, and last row.
func outline(file text.File) string {
	runs, err := Read(file)
	if err != nil {
		return err.Error()
	}
	var all []string
	for _, b := range runs {
		spelt := fmt.Sprint(b.Test, " ", len(b.Rows))
		if n := len(b.Rows); n > 0 && b.Rows[n-1].Latency > 0 {
			spelt += fmt.Sprintf(" %d:%.2fus", b.Rows[n-1].Size, b.Rows[n-1].Latency.Microseconds())
		} else if n > 0 {
			spelt += fmt.Sprintf(" %d:%.2f", b.Rows[n-1].Size, b.Rows[n-1].Rate.Gigabits())
		}
		if b.Failure.Known {
			spelt += " failed"
		}
		all = append(all, spelt)
	}
	return strings.Join(all, ", ")
}

func TestLayouts(t *testing.T) {
	const (
		one       = "ib_write_bw 1 65536:90.00"
		mebibytes = " 65536 5000 11000.00 10728.84 0.171661\n" // 10728.84 x 2^20 x 8 is 90.00e9
		json      = `{"test_info": {"test": "RDMA_Write_BW_Test", "Mtu": 1024}, "results": {"MsgSize": 65536, "n_iterations": 5000, "BW_peak": 0.00, "BW_average": %s, "MsgRate": 0.171661}}`
	)
	latency := strings.Replace(header, "RDMA_Write BW", "Send Latency", 1)
	for _, test := range []struct{ name, output, want string }{
		{"gigabits", header + gigabits + row + rule, one},
		{"MB is 2^20", header + strings.ReplaceAll(gigabits, "Gb", "MB") + mebibytes, one},
		{"MiB", header + strings.ReplaceAll(gigabits, "Gb", "MiB") + mebibytes, one},
		{"before the message rate", "#bytes #iterations BW peak[MB/sec] BW average[MB/sec]\n65536 5000 11000.00 10728.84\n", "perftest 1 65536:90.00"},
		{"on one line", strings.Join(strings.Fields("ib_write_bw -a host "+rule+header+gigabits+row+row+rule), " "), "ib_write_bw 2 65536:90.00"},
		{"quoted in a mail", "> " + strings.ReplaceAll(header+gigabits+row, "\n", "\n> "), one},
		{"with CPU use", header + strings.Replace(gigabits, "\n", "    CPU_Util[%]\n", 1) + strings.Replace(row, "\n", "\t 3.13\n", 1), one},
		{"a warning between rows", header + gigabits + "Conflicting CPU frequency values detected: 800.000000 != 2601.239000. CPU Frequency is not max.\n" + row, one},
		{"two runs", header + gigabits + row + rule + header + gigabits + row, one + ", " + one},
		{"both directions, then each", header + gigabits + row + "Local results:\n" + gigabits + strings.Replace(row, "90.00", "45.00", 1), one},
		{"a row that grep picked", "$ ib_write_bw host | grep 65536\n" + row, one},
		{"interrupted", header + gigabits + row + "^C\n", one},
		{"cut off in a row", header + gigabits + row + " 131072 5000 92.00", one + " failed"},
		{"a row that lacks a column", header + gigabits + " 65536 5000 92.00 90.00\n" + rule, "f:11: this row of perftest has 4 of its 5 columns: save the output unchanged"},
		{"aborted", header + gigabits + " Completion with error at client\n Failed status 12: wr_id 0 syndrom 0x81\n", "ib_write_bw 0 failed"},
		{"never connected", "$ ib_read_bw host\nCouldn't connect to host:18515\n", "ib_read_bw 0 failed"},
		{"old latency", latency + "#bytes #iterations t_min[usec] t_max[usec] t_typical[usec]\n2 1000 1.10 9.00 1.25\n", "ib_send_lat 1 2:1.25us"},
		{"latency for a duration", latency + "#bytes #iterations t_avg[usec] tps average\n2 900000 1.30 384615.38\n", "ib_send_lat 1 2:1.30us"},
		{"JSON in gigabits", fmt.Sprintf(json, "90.00"), one},
		{"JSON in MiB", fmt.Sprintf(json, "10728.84"), one},
		{"JSON without quotes", strings.ReplaceAll(fmt.Sprintf(json, "90.00"), `"`, ""), one},
		{"JSON with sorted keys", `{"results": {"BW_average": 90, "MsgRate": 0.171661, "MsgSize": 65536, "n_iterations": 5}, "test_info": {"Mtu": 1024, "test": "RDMA_Write_BW_Test"}}`, one},
		{"two JSON documents", strings.Repeat(fmt.Sprintf(json, "90.00")+"\n", 2), one + ", " + one},
		{"prose", "We ran ib_write_bw -a on both, and ib_read_lat too.\n65536 of them\n", ""},
	} {
		if got := outline(text.File{Name: "f", Text: test.output}); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestCommands(t *testing.T) {
	for command, want := range map[string]string{
		"ib_write_bw -d mlx5_1 -F":                          "server ToS 0 node -",
		"ib_write_bw -s 65536 --report_gbits":               "server ToS 0 node -",
		"ib_write_bw -F gpu2 --tclass=106":                  "gpu2 ToS 106 node -",
		"ib_write_bw 192.0.2.1 -R -T 96":                    "192.0.2.1 ToS 96 node -",
		"ib_write_bw -R --report_gbits gpu2":                "gpu2 ToS - node -",
		"numactl -N 1 -m 1 ./ib_write_bw -q 2 gpu2 | tee x": "gpu2 ToS 0 node 1",
		"sudo ib_write_bw -x 3 gpu2 > out.txt 2>&1":         "gpu2 ToS 0 node -",
	} {
		runs, _ := Read(text.File{Name: "f", Text: "[me@gpu1 ~]$ " + command + "\n" + rule + header + gigabits + row})
		b := runs[0]
		number := func(n int, known bool) string { return map[bool]string{true: fmt.Sprint(n), false: "-"}[known] }
		got := fmt.Sprintf("%s%s ToS %s node %s", map[bool]string{true: "server"}[b.Server.V], b.Peer, number(b.ToS.V, b.ToS.Known), number(b.NUMANode.V, b.NUMANode.Known))
		if got != want || b.MTU.V != 1024 || b.Streams.V != 2 || b.Device.V != "mlx5_1" || b.Ordering.V != "on" || b.MTU.At.Line != 8 {
			t.Errorf("%s: got %q, want %q, in %+v", command, got, want, b)
		}
	}
}

func TestSamples(t *testing.T) {
	shared := os.Getenv("ROCELAB_SHARED")
	if shared == "" {
		t.Skip("ROCELAB_SHARED is not set")
	}
	for name, want := range map[string]string{
		"read_lat-all-five-columns-aborted.txt":      "ib_read_lat 12 4096:4.13us failed",
		"send_lat-all-roce-one-line.txt":             "ib_send_lat 23 8388608:694.66us",
		"send_lat-all-srd-tabs.txt":                  "ib_send_lat 13 8192:19.51us",
		"write_bw-all-bidirectional-gbits.txt":       "ib_write_bw 23 8388608:204.59",
		"write_bw-all-qdr-MB-no-peak.txt":            "ib_write_bw 23 8388608:30.72",
		"write_bw-all-server-client-interleaved.txt": "ib_write_bw 23 8388608:194.96",
		"write_bw-cuda-MiB-frequency-warning.txt":    "ib_write_bw 1 65536:125.40",
		"write_bw-out_json.json":                     "ib_write_bw 1 65536:18.70",
		"write_bw-run_infinitely-gbits.txt":          "ib_write_bw 5 65536:92.57",
	} {
		file, err := text.Read(filepath.Join(shared, "samples/host/perftest", name))
		if got := outline(file); err != nil || got != want {
			t.Errorf("%s: got %q, want %q, %v", name, got, want, err)
		}
	}
}
