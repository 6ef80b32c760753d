package nic_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/rocelab/rocelab/collect/nic"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func log(content string) text.File { return text.File{Name: "log.txt", Text: content} }

func read(t *testing.T, files ...text.File) *seen.Host {
	t.Helper()
	host := new(seen.Host)
	for _, file := range files {
		if err := nic.Read(file, host); err != nil || !nic.Holds(file) {
			t.Fatalf("%s is not read: %v", file.Name, err)
		}
	}
	return host
}

func session(t testing.TB) string {
	t.Helper()
	content, err := os.ReadFile("testdata/session.txt")
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// brief gives each NIC's names, counters and settings, then the classes, then what was skipped.
func brief(host *seen.Host) string {
	var parts []string
	for _, n := range host.NICs {
		words := []string{n.Netdev.V, n.RDMADevice.V, n.PCIAddress.V, n.ToolDevice.V, n.MAC.V}
		if n.InfiniBand.V {
			words = append(words, "IB")
		}
		for _, c := range n.Counts {
			words = append(words, fmt.Sprintf("%s=%d", c.Measure, c.Value))
		}
		for _, key := range slices.Sorted(maps.Keys(n.Settings)) {
			words = append(words, strings.TrimPrefix(key, "dcqcn.")+"="+n.Settings[key].V)
		}
		parts = append(parts, "["+strings.Join(strings.Fields(strings.Join(words, " ")), " ")+"]")
	}
	for _, job := range host.Jobs {
		parts = append(parts, fmt.Sprintf("%s@%s=%d", job.SetBy, job.Device, job.ToS.V))
	}
	for _, s := range host.Sections {
		if s.Skipped != "" {
			parts = append(parts, fmt.Sprintf("skipped:%d", s.At.Line))
		}
	}
	return strings.Join(parts, " ")
}

func TestSession(t *testing.T) {
	host := read(t, log(session(t)))
	equal(t, "host", host.Name.V, "gpu7")
	equal(t, "NICs", len(host.NICs), 3)
	a, b := host.NICs[0], host.NICs[1]
	equal(t, "names", fmt.Sprint(a.Netdev.V, " ", a.RDMADevice.V, " ", a.PCIAddress.V, " ", a.ToolDevice.V, " ", a.MAC.V),
		"ens1f0 mlx5_0 0000:4b:00.0 mt4125_pciconf0 02:00:00:aa:00:10")
	equal(t, "card", a.Driver.V+" "+a.Model.V+" "+a.Firmware.V, "mlx5_core ConnectX6DX 22.36.1010")
	equal(t, "rate", a.Rate.V, 100*unit.Gbps)
	equal(t, "rate of a port that is down", b.Rate.Known, false)
	equal(t, "MTU", a.MTU.V, 9000)
	equal(t, "RoCE MTU", a.Settings["mtu"].V, "4096")
	equal(t, "link pause", a.LinkPause.Known && !a.LinkPause.V, true)
	equal(t, "RoCE is not InfiniBand", a.InfiniBand.Known && !a.InfiniBand.V, true)
	equal(t, "PFC", a.PFCPriorities.V.String(), "3")
	equal(t, "buffer", a.BufferOf[3].V, 200000)
	equal(t, "running value", a.Settings["dcqcn.rpg_ai_rate"].V, "40Mbps")
	equal(t, "Current column", a.Stored["dcqcn.rpg_ai_rate"].V, "10Mbps")
	equal(t, "second port", b.Settings["dcqcn.rpg_ai_rate"].V, "20Mbps")
	equal(t, "DCQCN only", a.RunsDCQCN.Known && !a.RunsDCQCN.V, true)
	equal(t, "priority 3", a.ControlsCongestion(3).V, true)
	equal(t, "priority 4 is off, whatever the firmware says", a.ControlsCongestion(4).V, false)
	equal(t, "priority 5, by the firmware", a.ControlsCongestion(5).V, true)
	pauses, _ := a.Counts.OfPriority(seen.PauseRx, 3)
	equal(t, "pauses", pauses.Value, 80)
	equal(t, "their line", strings.Split(session(t), "\n")[pauses.At.Line-1], "     rx_prio3_pause: 80")
	bytes, _ := a.Counts.Of(seen.RxBytes)
	equal(t, "the port's bytes, not the kernel's", bytes.Value, 9000000)
	cnps, _ := a.Counts.Of(seen.CNPsHandled)
	equal(t, "CNPs", cnps.Value, 31)
	_, known := b.Counts.Of(seen.PauseStorms)
	equal(t, "a counter that is not shown", known, false)

	traces := host.Trace(a)
	equal(t, "traces", len(traces), 1)
	got := traces[0]
	equal(t, "trace", fmt.Sprint(got.Class.SetBy, got.DSCP, got.Priority.V, got.Queue.V, got.Lossless.V, len(got.Overrides)), "traffic_class26 3 2 true 2")
	equal(t, "the other port", host.Trace(b)[0].Class.SetBy, "NCCL_IB_TC")
}

const (
	counters = "/sys/class/infiniband/mlx5_2/ports/1/hw_counters"
	twoPorts = "Configurations: Next Boot\n RPG_GD_P1 11\n RPG_GD_P2 10\n"
	using    = "a:1:2 [0] NCCL INFO NET/IB : Using [0]mlx5_0:1/RoCE [1]mlx5_1:1/IB [RO]; OOB eth0:10.0.0.1<0>\n"
	connects = "a:1:2 [0] NCCL INFO Channel 00/0 : 1[0] -> 0[0] [send] via NET/IB/0\n"
)

var layouts = []struct{ name, text, want string }{
	{"grep in the folder", "$ cd " + counters + "\n$ grep . *\nlifespan:12\nnp_cnp_sent:4\n", "[mlx5_2 cnps_sent=4]"},
	{"folder in the prompt", "me@a:" + counters + "$ grep . *\nnp_cnp_sent:4\n", "[mlx5_2 cnps_sent=4]"},
	{"a prompt that has left the folder", "[me@a ~]$ cd " + counters + "\n[me@a x]$ grep . *\nnp_cnp_sent:4\n", "[cnps_sent=4]"},
	{"head", "==> " + counters + "/lifespan <==\n12\n\n==> " + counters + "/np_cnp_sent <==\n4\n", "[mlx5_2 cnps_sent=4]"},
	{"loop on one line", "# for f in " + counters + "/*; do echo $f $(cat $f); done\n" + counters + "/np_cnp_sent 4\n", "[mlx5_2 cnps_sent=4]"},
	{"loop on two lines", "$ for f in " + counters + "/*; do basename $f; cat $f; done\nlifespan\n12\nnp_cnp_sent\n4\n", "[mlx5_2 cnps_sent=4]"},
	{"cat", "$ cat " + counters + "/np_cnp_sent " + counters + "/rp_cnp_handled\n4\n5\n", "[mlx5_2 cnps_sent=4 cnps_handled=5]"},
	{"cat of a pattern", "$ cat " + counters + "/*\n4\n5\n", "skipped:1"},
	{"second port", "/sys/class/infiniband/rdma0/ports/2/hw_counters/cnpSent:4\n", "[rdma0/2 cnps_sent=4]"},
	{"later reading", "$ ethtool -S x0\nrx_prio3_pause: 1\n$ ethtool -S x0\nrx_prio3_pause: 2\n", "[x0 pause_rx=2]"},
	{"two with no names", "rx_prio3_pause: 1\nrx_prio3_pause: 2\n", "[pause_rx=1] [pause_rx=2]"},
	{"headings", "$ for i in gpu0 gpu1; do echo $i; ethtool -S $i; done\ngpu0\nrx_prio3_pause: 1\ngpu1\nrx_prio3_pause: 2\n", "[gpu0 pause_rx=1] [gpu1 pause_rx=2]"},
	{"an unknown heading", "== eth0 ==\nrx_prio3_pause: 1\n== other ==\nrx_prio3_pause: 2\n", "[eth0 pause_rx=1] [pause_rx=2]"},
	{"two devices on a line", "$ ethtool -S eth0; ethtool -S eth1\nrx_prio3_pause: 1\nrx_prio3_pause: 2\n", "[pause_rx=1] [pause_rx=2]"},
	{"colours", "\x1b[32mme@a\x1b[0m:~$ sudo /sbin/ethtool -S eth0 | grep pause\n rx_prio3_\x1b[01;31m\x1b[Kpause\x1b[m: 1\n", "[eth0 pause_rx=1]"},
	{"another driver", "NIC statistics:\n rx_bytes: 5\n", "skipped:1"},
	{"rdma on one line", "link mlx5_0/1 np_cnp_sent 1 other 2 \nlink mlx5_1/1 np_cnp_sent 3\n", "[mlx5_0 cnps_sent=1] [mlx5_1 cnps_sent=3]"},
	{"rdma by pairs", "link bnxt_re0/1\n    rx_bytes 7\n    tx_cnp_pkts 1\n", "[bnxt_re0 cnps_sent=1]"},
	{"rdma wrapped", "link mlx5_0/1 np_cnp_sent\n1 rp_cnp_handled 2\n", "[mlx5_0 cnps_sent=1 cnps_handled=2]"},
	{"rdma by queue pair", "link mlx5_0/1 cntn 4 np_cnp_sent 1\n rp_cnp_handled 2\n", "skipped:1"},
	{"rdma -j", `[{"ifname":"mlx5_0","port":1,"np_cnp_sent":18446744073709551615}]`, "[mlx5_0 cnps_sent=18446744073709551615]"},
	{"rdma -jp", "[ {\n \"ifname\": \"mlx5_0\",\n \"port\": 1,\n \"np_cnp_sent\": 1\n } ]\nmlx5_0 port 1 ==> eth2 (Up)\n", "[eth2 mlx5_0 cnps_sent=1]"},
	{"rdma -j link", `[{"ifindex":0,"ifname":"mlx5_0","port":1,"state":"ACTIVE","physical_state":"LINK_UP","netdev":"e0"}]`, "[e0 mlx5_0]"},
	{"ip -j", `[{"ifindex":2,"ifname":"e0","flags":["UP"],"mtu":1500,"link_type":"ether","address":"02:00:00:00:00:0A"}]`, "[e0 02:00:00:00:00:0a]"},
	{"bond", "2: e0: <SLAVE,UP> mtu 1500\n link/ether 02:00:00:00:00:01 brd ff:ff:ff:ff:ff:ff\n3: e1: <SLAVE,UP> mtu 1500\n link/ether 02:00:00:00:00:01 brd ff:ff:ff:ff:ff:ff permaddr 02:00:00:00:00:02\n" +
		"4: bond0: <MASTER,UP> mtu 1500\n link/ether 02:00:00:00:00:01 brd ff:ff:ff:ff:ff:ff\n", "[e0 02:00:00:00:00:01] [e1 02:00:00:00:00:02] [bond0 02:00:00:00:00:01]"},
	{"a late link between names", "$ ethtool -S e0\nrx_prio3_pause: 1\nlink mlx5_0/1 np_cnp_sent 2\nlink mlx5_0/1 state ACTIVE physical_state LINK_UP netdev e0\n", "[e0 mlx5_0 pause_rx=1 cnps_sent=2]"},
	{"ibstat", "CA 'mlx4_0'\n Port 1:\n State: Active\n Link layer: InfiniBand\n Port 2:\n Link layer: Ethernet\n", "[mlx4_0 IB] [mlx4_0/2] skipped:1"},
	{"IPoIB", "mlx5_0 port 1 ==> ibp3s0 (Up)\n", "[ibp3s0 mlx5_0 IB] skipped:1"},
	{"debugfs", "/sys/kernel/debug/mlx5/0000:4B:00.1/cc_params/rp_clamp_tgt_rate_ati:0\n/sys/kernel/debug/mlx5/0000:4B:00.1/cc_params/rp_time_reset:0x10\n",
		"[0000:4b:00.1 clamp_tgt_rate_after_time_inc=false rpg_time_reset=16us]"},
	{"a value that no scenario takes", "/sys/class/net/e0/ecn/roce_rp/rpg_gd:3\n", "[e0] skipped:1"},
	{"a write", "$ echo 9 > /sys/class/net/e0/ecn/roce_rp/rpg_ai_rate\n$ ls\n", "[e0 rpg_ai_rate=9Mbps]"},
	{"a write that fails", "$ echo 9 > /sys/class/net/e0/ecn/roce_rp/rpg_ai_rate\nbash: Permission denied\nrp_gd:11\n", "[rpg_gd=11]"},
	{"firmware by tool name", "$ mlxconfig -d /dev/mst/mt4119_pciconf0.1 q\n" + twoPorts, "[mt4119_pciconf0 rpg_gd=11] [mt4119_pciconf0.1 rpg_gd=10]"},
	{"firmware of an unknown port", "$ mstconfig -d mlx5_1 q\n" + twoPorts, "skipped:2"},
	{"firmware being set", "Configurations: Next Boot New\n RPG_GD_P1 11 10\n", "skipped:1"},
	{"environment", "export NCCL_IB_TC=\"106\" # NCCL_IB_TC=1\n#NCCL_IB_TC=2\nmpirun -x UCX_IB_TRAFFIC_CLASS=96 a\n", "NCCL_IB_TC@=106 UCX_IB_TRAFFIC_CLASS@=96"},
	{"manifest", "- name: NCCL_IB_TC\n  value: \"160\"\n", "NCCL_IB_TC@=160"},
	{"variable", "export NCCL_IB_TC=${TC}\n", "skipped:1"},
	{"NCCL's log", using + connects + "a:1:2 [0] NCCL INFO NCCL_IB_TC set by environment to 106.\n", "[mlx5_0] [mlx5_1 IB] NCCL_IB_TC@mlx5_0=106 skipped:1"},
	{"NCCL with no class", using + connects + "a:1:2 [0] NCCL INFO Connected all rings\n", "[mlx5_0] [mlx5_1 IB] NCCL's default@mlx5_0=0 skipped:1"},
	{"NCCL's log cut short", using + connects, "[mlx5_0] [mlx5_1 IB] skipped:1"},
	{"perftest", "$ ib_write_bw -d mlx5_0 --tclass=106 b\n$ ib_send_bw -R -T 96 b\n$ ib_read_bw -R b\n$ ib_read_lat -d mlx5_1\n",
		"perftest --tclass@mlx5_0=106 perftest --tos@=96 perftest's default@mlx5_1=0"},
	{"perftest's header", " Dual-port : OFF\tDevice : mlx5_3\n Data ex. method : rdma_cm \tTOS    : 104\n", "perftest --tos@mlx5_3=104"},
	{"class cleared", "$ cat /sys/class/infiniband/m0/tc/1/traffic_class\nGlobal tclass=106\n$ cat /sys/class/infiniband/m0/tc/1/traffic_class\n$\n", "[m0]"},
	{"classes with no names", "$ cat /sys/class/infiniband/*/tc/1/traffic_class\nGlobal tclass=106\nGlobal tclass=96\nGlobal tclass=96\n", "skipped:3 skipped:4"},
	{"class by address", "dst_ip=10.0.0.0/24,tclass=16\n", "skipped:1"},
}

func TestLayouts(t *testing.T) {
	for _, c := range layouts {
		t.Run(c.name, func(t *testing.T) { equal(t, c.text, brief(read(t, log(c.text))), c.want) })
	}
}

func TestFileNames(t *testing.T) {
	host := read(t,
		text.File{Name: "a/mlx5_0/ports/1/hw_counters/np_cnp_sent", Text: "4\n"},
		text.File{Name: "a/eth0/ecn/roce_rp/rpg_ai_rate", Text: "7\n"},
		text.File{Name: "a/hw_counters/np_cnp_sent", Text: "5\n"},
		text.File{Name: "a/hw_counters/rp_cnp_handled", Text: "6"},
		text.File{Name: "a/rdma_cm/mlx5_0/ports/1/default_roce_tos", Text: "96\n"},
		text.File{Name: "a/ethtool_eth0.txt", Text: "rx_prio3_pause: 1\n"})
	equal(t, "folder", brief(host), "[mlx5_0 cnps_sent=4] [eth0 pause_rx=1 rpg_ai_rate=7Mbps] [cnps_sent=5 cnps_handled=6] cma_roce_tos@mlx5_0=96")
}

func TestRunningValuesWinInEitherOrder(t *testing.T) {
	running := log("/sys/kernel/debug/mlx5/0000:01:00.0/cc_params/rp_gd:10\n")
	stored := text.File{Name: "firmware.txt", Text: "$ mstconfig -d 01:00.0 q\nRPG_GD_P1 11\nCNP_DSCP_P1 40\n"}
	for _, host := range []*seen.Host{read(t, running, stored), read(t, stored, running), read(t, running, stored, stored)} {
		equal(t, "settings", brief(host), "[0000:01:00.0 cnp_dscp=40 rpg_gd=10]")
	}
}

func TestComplete(t *testing.T) {
	const qos, cnps = "Priority trust state: dscp\n", "link mlx5_0/1 np_cnp_sent 2\n"
	for _, c := range []struct {
		text, want string
		guessed    bool
	}{
		{qos + cnps + "$ ethtool -S e0\nrx_prio3_pause: 1\n", "[e0 mlx5_0 cnps_sent=2 pause_rx=1]", true},
		{qos + cnps + "link mlx5_1/1 np_cnp_sent 3\n", "[] [mlx5_0 cnps_sent=2] [mlx5_1 cnps_sent=3]", false},
		{qos + qos + cnps, "[] [] [mlx5_0 cnps_sent=2]", false},
		{cnps + "$ mstconfig -d 01:00.0 q\nRPG_GD_P1 11\nRPG_GD_P2 11\n", "[mlx5_0 cnps_sent=2 rpg_gd=11]", true},
		{cnps + "$ mstconfig -d 01:00.0 q\n" + twoPorts, "[mlx5_0 cnps_sent=2] [0000:01:00.0 rpg_gd=11] [0000:01:00.1 rpg_gd=10]", false},
	} {
		host := read(t, log(c.text))
		nic.Complete(host)
		equal(t, c.text, brief(host), c.want)
		equal(t, "marked as a guess", host.NICs[0].Guess != "", c.guessed)
	}
}

func TestTrace(t *testing.T) {
	const manager, pcp = "$ cma_roce_tos -d m0\n96\n", "Priority trust state: pcp\n"
	for content, want := range map[string]string{
		manager:                                          "cma_roce_tos 24 false 0",
		manager + "$ export NCCL_IB_TC=26\n":             "NCCL_IB_TC 6 false 0",
		pcp + "NCCL_IB_TC=106\n":                         "NCCL_IB_TC 26 false 0",
		pcp + "NCCL_IB_SL=5\nNCCL_IB_TC=106\n":           "NCCL_IB_TC 26 true 5",
		pcp + "NCCL_IB_SL=5\nUCX_IB_TRAFFIC_CLASS=106\n": "UCX_IB_TRAFFIC_CLASS 26 false 0",
	} {
		host := read(t, log(content))
		got := host.Trace(host.NICs[0])[0]
		equal(t, content, fmt.Sprint(got.Class.SetBy+" ", got.DSCP, got.Priority.Known, got.Priority.V), want)
		equal(t, "a reason", got.Unknown == "", got.Priority.Known)
	}
}

func TestSplit(t *testing.T) {
	file := log("me@a:~$ ssh b\nme@b:~$ ethtool -S e0\nrx_prio3_pause: 1\nme@jump:~$ ssh -p 22 root@c.lab ethtool -S e0\nrx_prio3_pause: 2\n" +
		"d:1:2 [0] NCCL INFO NCCL_IB_TC set by environment to 8.\nb:1:2 [0] NCCL INFO NCCL_IB_TC set by environment to 4.")
	equal(t, "a host whose command failed", len(nic.Split(log(file.Text+"\nme@e:~$ mlnx_qos -i e0\nnot found\n"))), 3)
	equal(t, "hosts", fmt.Sprint(nic.Hostnames(file)), "[b c d]")
	equal(t, "refused whole", nic.Read(file, new(seen.Host)) != nil, true)
	var got []string
	for _, part := range nic.Split(file) {
		host := read(t, part)
		got = append(got, host.Name.V+" "+brief(host))
	}
	equal(t, "parts", strings.Join(got, "; "), "b [e0 pause_rx=1] NCCL_IB_TC@=4; c [e0 pause_rx=2]; d NCCL_IB_TC@=8")
}

func TestProblems(t *testing.T) {
	for content, want := range map[string]string{
		"hostname leaf\ninterface Ethernet1/1\n":                          "log.txt:1: holds no NIC output",
		"NIC statistics:\n rx_prio3_pause: 1\n rx_prio3_bytes:":           "log.txt:3: rx_prio3_bytes has no value",
		"rx_prio3_pause: 99999999999999999999\n":                          "log.txt:1: rx_prio3_pause is",
		"np_cnp_sent:1\nrp_cnp_handled:":                                  "log.txt:2: rp_cnp_handled has no value",
		"link mlx5_0/1 np_cnp_sent 1 rp_cnp":                              "log.txt:1: rp_cnp has no value",
		"link mlx5_0/1 np_cnp_sent 12\n34 rp_cnp_handled 1\n":             "log.txt:2: names and values are out of step",
		"\n[{\"ifname\":\"mlx5_0\",\"port\":1,\"np_cn":                    "log.txt:2: the JSON",
		"DCBX mode: OS controlled\ndscp2prio mapping:\nprio:0 dscp:07,06": "log.txt:3: the output of mlnx_qos ends",
		"PFC configuration:\nenabled 0 0 0 1":                             "log.txt:2: the row of PFC priorities has 4 values",
		"Configurations: Default Current Next Boot\nRPG_GD_P1 11":         "log.txt:2: RPG_GD has 1 values",
		"NCCL_IB_TC=256\n": "log.txt:1: NCCL_IB_TC is",
	} {
		err := nic.Read(log(content), new(seen.Host))
		if problem, ok := errors.AsType[*source.Problem](err); !ok || !strings.HasPrefix(problem.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}

func TestOtherTextIsNotHeld(t *testing.T) {
	for _, content := range []string{
		"", "7\n", "leaf1# show interface\nEthernet1/1 is up\n MTU 9216 bytes\n", "driver: local\n",
		"#!/bin/sh\nmlnx_qos -i eth0 --trust dscp\necho 106 > /sys/class/infiniband/mlx5_0/tc/1/traffic_class\n# export NCCL_IB_TC=106\n",
		`[{"interface":"Ethernet1/1"}]`,
	} {
		equal(t, content, nic.Holds(log(content)), false)
	}
}

var positions = regexp.MustCompile(`"source":"[^"]*"`)

func withoutPositions(t *testing.T, data []byte) string {
	t.Helper()
	file, err := text.Decode("log.txt", data)
	if err != nil {
		t.Fatal(err)
	}
	encoded, err := json.Marshal(read(t, file))
	if err != nil {
		t.Fatal(err)
	}
	return positions.ReplaceAllString(string(encoded), "")
}

func checkVariants(t *testing.T, clean string) {
	t.Helper()
	wide := []byte{0xff, 0xfe}
	for _, c := range utf16.Encode([]rune(clean)) {
		wide = append(wide, byte(c), byte(c>>8))
	}
	want := withoutPositions(t, []byte(clean))
	for name, variant := range map[string]string{
		"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "BOM": "\ufeff" + clean, "UTF-16": string(wide),
		"collapsed": regexp.MustCompile(`[ \t]+`).ReplaceAllString(clean, " "), "title": "Rack 4, before the change\n\n" + clean,
		"empty rows": strings.ReplaceAll(clean, "\n", "\n\n"),
	} {
		equal(t, name, withoutPositions(t, []byte(variant)), want)
	}
}

func TestVariants(t *testing.T) { checkVariants(t, session(t)) }

func TestOutputCutAnywhereIsReadOrNamesItsLine(t *testing.T) {
	const firmware = "Device type: ConnectX6DX\nDevice: 4b:00.0\n  ROCE_CC_PRIO_MASK_P1 "
	if err := nic.Read(log(firmware), new(seen.Host)); err == nil || !strings.Contains(err.Error(), ":3: ROCE_CC_PRIO_MASK has 0 values") {
		t.Errorf("got %v", err)
	}
	for _, c := range layouts {
		for end := range len(c.text) {
			err := nic.Read(log(c.text[:end]), new(seen.Host))
			if problem, ok := errors.AsType[*source.Problem](err); err != nil && (!ok || problem.At.Line == 0) {
				t.Errorf("%s, cut at byte %d: %v", c.name, end, err)
			}
		}
	}
}

func checkSettings(t *testing.T, host *seen.Host) {
	t.Helper()
	for _, n := range host.NICs {
		for key, value := range n.Settings {
			field, err := setting.Find(new(device.NIC), strings.Split(key, "."))
			if err != nil || field.Set(value.V, source.Origin{}) != nil {
				t.Errorf("a scenario refuses %s: %s", key, value.V)
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	for command := range strings.SplitSeq(session(f), "[root@gpu7 ~]") {
		f.Add("[root@gpu7 ~]" + command)
		f.Add(command[:len(command)/2])
	}
	for _, c := range layouts {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, content string) {
		for _, part := range nic.Split(log(content)) {
			host := new(seen.Host)
			err := nic.Read(part, host)
			if _, ok := errors.AsType[*source.Problem](err); !ok && (err != nil || !nic.Holds(part)) {
				t.Errorf("got %v, want a problem", err)
			}
			nic.Complete(host)
			checkSettings(t, host)
			for _, n := range host.NICs {
				host.Trace(n)
			}
		}
	})
}
