package check

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/analyze/audit"
	"github.com/rocelab/rocelab/fabric/pcie"
	"github.com/rocelab/rocelab/fabric/unit"
)

// verdicts is the benchmarks' part of a check's JSON.
type verdicts struct {
	Runs []struct {
		Test, Grade, Binds string
		Rows               int
		Measured           float64 `json:"measured_gbps"`
		Wire               float64 `json:"wire_limit_gbps"`
		Estimate           float64 `json:"pcie_estimate_gbps"`
		HardBound          float64 `json:"pcie_hard_bound_gbps"`
		Assumed            []string
		Ends               []struct{ Host string }
	}
	Comparisons []struct {
		Differs     bool
		Differences []string
	}
}

// writeBW is a client's run at so many Gb/s, with pairs of words to replace.
func writeBW(gigabits float64, edits ...string) string {
	return strings.NewReplacer(edits...).Replace("$ ib_write_bw -d mlx5_0 --tclass=106 192.0.2.9;RDMA_Write BW Test;Dual-port : OFF Device : mlx5_0;Number of qps : 4;" +
		"Connection type : RC;PCIe relax order: ON;TX depth : 128;Mtu : 4096[B];Link type : Ethernet;local address: LID 0000 QPN 0x01 PSN 0xa;remote address: LID 0000 QPN 0x02 PSN 0xb;" +
		fmt.Sprintf("#bytes #iterations BW peak[Gb/sec] BW average[Gb/sec] MsgRate[Mpps];65536 900000 0.00 %.2f 0.100000;", gigabits))
}

func server(gigabits float64, edits ...string) string {
	return writeBW(gigabits, append(edits, " 192.0.2.9", "", "0x01 PSN 0xa", "0x02 PSN 0xb", "0x02 PSN 0xb", "0x01 PSN 0xa")...)
}

func hardware(gigabits unit.Rate, link string) (request Request) {
	request.Speed = gigabits * unit.Gbps
	if link != "" && request.PCIe.UnmarshalText([]byte(link)) != nil {
		panic(link)
	}
	return request
}

func TestVerdicts(t *testing.T) {
	full, narrow := inSlot("16x16", "16x16", "16x16")+ports(100), inSlot("16x16", "16x16", "16x4")+ports(100)
	one := func(content string) files { return files{"gpu1.txt": content} }
	on100G, none := hardware(100, "gen4 x16"), Request{}
	for _, test := range []struct {
		name             string
		files            files
		request          Request
		want, also, says string
	}{
		{"at the wire", one(writeBW(97.5)), on100G, "good wire", "", "99% of the wire limit"},
		{"the wire alone is enough to pass", one(writeBW(97.5)), hardware(100, ""), "good wire", "", "wire-bound"},
		{"a file wins over a flag", one(full + writeBW(97.5)), hardware(25, "gen1 x1"), "good wire", "", "wire-bound"},
		{"nothing known", one(writeBW(97.5)), none, "unknown ", "", "99% of what a 100 Gbps link"},
		{"a faster link cannot be ruled out", one(writeBW(97.5)), hardware(0, "gen4 x16"), "unknown ", "", "no file gives the link's rate"},
		{"slow on any link", one(writeBW(60)), hardware(0, "gen4 x16"), "slow ", "fail benchmark-rate", "the slowest usual one"},
		{"at PCIe", one(writeBW(52)), hardware(100, "gen3 x8"), "good pcie", "", "about 52.9 Gbps, and cannot pass 57.6 Gbps"},
		{"above PCIe", one(writeBW(59)), hardware(100, "gen3 x8"), "impossible ", "fail benchmark-rate", "give --max-payload"},
		{"above the wire", one(writeBW(97, "4096", "1024")), on100G, "impossible ", "fail benchmark-rate, warn benchmark-mtu", "above the wire limit of 92.6"},
		{"a good number at a small MTU", one(writeBW(92.5, "4096", "1024")), on100G, "good wire", "warn benchmark-mtu", "94% of what 4096"},
		{"a tiny MTU", one(writeBW(75, "4096", "256")), on100G, "slow wire", "fail benchmark-rate, warn benchmark-mtu explains", "at most 75.7 Gbps"},
		{"small messages", one(writeBW(10, "65536", "256")), on100G, "slow wire", "warn benchmark-rate, warn benchmark-size explains", "-s 65536"},
		{"a shallow queue", one(writeBW(60, ": 128", ": 1", ": 4;", ": 1;")), on100G, "slow wire", "fail benchmark-rate, warn benchmark-queues may_explain", "64 KiB in flight"},
		{"one queue pair", one(writeBW(250, ": 4;", ": 1;")), hardware(400, "gen5 x16"), "slow wire", "fail benchmark-rate, warn benchmark-queues may_explain", "-q 4"},
		{"a brief run", one(writeBW(60, "900000", "1000")), on100G, "slow wire", "fail benchmark-rate, warn benchmark-brief may_explain", "8.74 ms"},
		{"no class", one(writeBW(60, " --tclass=106", "")), on100G, "slow wire", "fail benchmark-rate, warn benchmark-class may_explain", "DSCP 0"},
		{"large buffers", one(writeBW(60, "65536 900000", "8388608 5000")), on100G, "slow wire", "fail benchmark-rate", "--use_hugepages"},
		{"a far node", one(pciCard("16x16", "16x16", "NUMA node: 1") + writeBW(50, "$ ", "$ numactl -N 0 ")), on100G, "slow wire", "fail benchmark-rate, warn benchmark-numa may_explain", "-N 1 -m 1"},
		{"both ways", one(writeBW(194, "Write BW", "Write Bidirectional BW")), on100G, "good wire", "", "at most 196 Gbps"},
		{"loopback", one(writeBW(195, "LID 0000", "LID 0x05")), on100G, "good pcie", "", "about 199 Gbps"},
		{"paced", one(writeBW(10, "-d", "--rate_limit=10 -d")), on100G, "unknown ", "", "a pace of its own"},
		{"aborted", one(writeBW(97.5) + "Completion with error at client"), on100G, "failed ", "fail benchmark-failed", "stopped after 1 row"},
		{"TCP", one("[ 5] 0.00-10.00 sec 30 GBytes 26 Gbits/sec"), on100G, "slow wire", "warn benchmark-rate, warn benchmark-queues may_explain", "bound by the CPU"},
		{"a downgraded link", one(narrow + writeBW(53) + "/proc/cmdline:ro intel_iommu=on"), none, "slow pcie",
			"fail benchmark-rate, fail pcie-downgraded explains, warn iommu-translates hygiene", "PCIe-bound on gpu1"},
		{"a downgrade that costs nothing", one(inSlot("16x16", "16x16", "16x8") + ports(100) + writeBW(40)), none, "slow wire",
			"fail benchmark-rate, warn pcie-downgraded hygiene", "Neither the wire nor the PCIe link"},
		{"a downgrade that is not the whole story", one(narrow + writeBW(20) + "/proc/cmdline:ro intel_iommu=on"), none, "slow pcie",
			"fail benchmark-rate, fail pcie-downgraded explains, warn iommu-translates may_explain", "only part of that"},
		{"the server's link", files{"gpu1.txt": full + writeBW(53), "gpu2.txt": narrow + server(53)}, none, "slow pcie",
			"fail benchmark-rate, fail pcie-downgraded explains", "PCIe-bound on gpu2"},
		{"a host that cannot be the peer", files{"gpu1.txt": full + writeBW(97.5), "gpu2.txt": narrow}, none, "good wire", "fail pcie-downgraded", "wire-bound"},
		{"the ends' classes differ", files{"gpu1.txt": writeBW(97.5), "gpu2.txt": server(97.5, "=106", "=0")}, on100G, "good wire",
			"warn hosts-disagree, warn benchmark-class", "DSCP 26, and the other with DSCP 0"},
		{"what the good node has too is no cause", files{
			"gpu1.txt": full + writeBW(40) + "/proc/cmdline:ro intel_iommu=on", "gpu2.txt": full + writeBW(97.5) + "/proc/cmdline:ro intel_iommu=on",
		}, none, "slow wire", "fail benchmark-rate, warn benchmark-differs, warn iommu-translates hygiene", "Nothing that both show differs"},
		{"a link that came up slower", files{"gpu1.txt": inSlot("16x16", "16x16", "16x16") + ports(50) + writeBW(48.9), "gpu2.txt": full + writeBW(97.5)}, none,
			"good wire", "warn benchmark-differs", "Link rate: 50 Gbps against 100 Gbps"},
		{"perftest's own warning", one(writeBW(1, "TX depth", "WARNING: CPU is not PCIe relaxed ordering compliant.;TX depth")), on100G, "slow wire",
			"fail benchmark-rate, fail relaxed-ordering explains", "--disable_pcie_relaxed"},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := run(t, test.request, test.files.write(t))
			if first := r.Benchmarks.Runs[0]; first.Grade+" "+first.Binds != test.want || r.remarks() != test.also {
				t.Errorf("got %s %s and %q, want %s and %q: %s", first.Grade, first.Binds, r.remarks(), test.want, test.also, r.Summary)
			}
			if r.find(t, test.says); r.Passed == strings.Contains(test.also, "fail ") {
				t.Errorf("passed is %v: %s", r.Passed, r.outline())
			}
		})
	}
}

func TestRunsInSeveralFoldersKeepTheirOwnHardware(t *testing.T) {
	slow, good := files{"lspci.txt": inSlot("16x16", "16x16", "16x4"), "bw.txt": writeBW(53)}.write(t), files{"bw.txt": writeBW(97.5)}.write(t)
	if runs := run(t, hardware(100, ""), slow, good).Benchmarks.Runs; runs[0].Grade != "slow" || runs[1].Grade != "good" {
		t.Errorf("%+v", runs)
	}
}

// judgeQDR expects the figures of pcie-bench's model for Gen2 x8 at 256 B.
func judgeQDR(t *testing.T, path string, comparisons int) {
	t.Helper()
	r := run(t, Request{Options: audit.Options{Speed: 40 * unit.Gbps, InfiniBand: true, PCIe: pcie.Link{Generation: 2, Lanes: 8}}}, path)
	read := r.Benchmarks.Runs[2]
	if read.Test != "rc_rdma_read_bw" || read.Measured != 27.36 || read.Grade != "good" || read.Binds != "pcie" || !r.Passed ||
		math.Abs(read.Estimate-26.22) > 0.01 || math.Abs(read.HardBound-29.26) > 0.01 || !strings.Contains(fmt.Sprint(read.Assumed), "payload size of 256") {
		t.Errorf("%+v", read)
	}
	if all := r.Benchmarks.Comparisons; len(all) != comparisons || strings.Contains(fmt.Sprint(all), "true") {
		t.Errorf("%+v", all)
	}
}

func TestQDRExample(t *testing.T) { judgeQDR(t, "../../docs/examples/qdr", 6) }

func TestQDRThread(t *testing.T) { judgeQDR(t, inShared(t, "background/003_*"), 7) }

func flagsBroadwell(t *testing.T, path, verdict string, rootPorts int) {
	t.Helper()
	r := run(t, Request{}, path)
	f := r.find(t, "--disable_pcie_relaxed, and set NCCL_IB_PCI_RELAXED_ORDERING=0 and UCX_IB_PCI_RELAXED_ORDERING=off")
	if quoted := fmt.Sprint(f.Evidence); f.Verdict != verdict || strings.Count(quoted, "Broadwell root port") != rootPorts || strings.Contains(quoted, "8086:6f00") {
		t.Errorf("%+v", f)
	}
	if runs := r.Benchmarks.Runs; len(runs) != 1 || runs[0].Rows != 23 {
		t.Errorf("%+v", runs)
	}
}

func TestBroadwellExample(t *testing.T) {
	const path = "../../docs/examples/relaxed-ordering/old1.txt"
	flagsBroadwell(t, path, "fail", 2)
	content, err := os.ReadFile(path)
	flat := filepath.Join(t.TempDir(), "flat.txt")
	if err != nil || os.WriteFile(flat, []byte(strings.Join(strings.Fields(string(content)), " ")), 0o600) != nil {
		t.Fatal(err)
	}
	flagsBroadwell(t, flat, "fail", 2)
}

func TestPerftestBugReport(t *testing.T) {
	path := inShared(t, "background/002_*")
	flagsBroadwell(t, path, "warn", 6)
	if healthy := run(t, hardware(100, ""), path).Benchmarks.Runs[0]; healthy.Grade != "good" || math.Abs(healthy.Measured-96.6) > 0.05 {
		t.Errorf("%+v", healthy)
	}
}

func TestLatencyTablesAreComparedAtBothEnds(t *testing.T) {
	table := func(small float64) string {
		return fmt.Sprintf("Send Latency Test;#bytes #iterations t_min[usec] t_max[usec] t_typical[usec];2 1000 1.00 9.00 %.2f;8388608 1000 1.00 900.00 %.2f", small, 690+small)
	}
	r := run(t, hardware(100, ""), files{"gpu1.txt": table(1.2), "gpu2.txt": table(6)}.write(t))
	if r.find(t, "is no different: 96.4 Gbps against 97.1 Gbps"); r.find(t, "is slower: 6 us against 1.2 us").Verdict != "warn" {
		t.Error(r.remarks())
	}
}
