package check

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/analyze/audit"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/profile"
)

// files maps names to texts, in which a semicolon ends a line.
type files map[string]string

const (
	inRoCEQueue = "policy-map type queuing OUT;class type queuing c-out-8q-q3;"
	pauseCoS4   = "policy-map type network-qos CARRY;class type network-qos c-8q-nq3;pause pfc-cos 4"
	onPort1     = "interface Ethernet1/1;"
	toHost      = "device a,port a,device b,port b;leaf1,Ethernet1/1,gpu1,eth0"
	toSwitch    = "device a,port a,device b,port b;leaf1,Ethernet1/1,leaf2,Ethernet1/1"
)

// leaf is a good config of 32 lines, and then more.
func leaf(more string) string {
	good, err := os.ReadFile("testdata/leaf.txt")
	if err != nil {
		panic(err)
	}
	return string(good) + more
}

func leaf2(more string) string { return strings.Replace(leaf(more), "leaf1", "leaf2", 1) }

func ramp(kmin, kmax int) string {
	return inRoCEQueue + fmt.Sprintf("random-detect minimum-threshold %d bytes maximum-threshold %d bytes drop-probability 7 weight 0 ecn;", kmin, kmax)
}

func pause(buffer, xoff int) string {
	return fmt.Sprintf("policy-map type queuing IN;class type queuing c-in-q3;pause buffer-size %d pause-threshold %d resume-threshold %d;"+
		"interface Ethernet1/1-48;service-policy type queuing input IN;", buffer, xoff, xoff-2000)
}

// queuing is what a port shows: its packets in groups 0 and 3, its pause threshold, its drops and its pauses.
func queuing(inDefault, inRoCE, xoff, drops, pauses int) string {
	const rule = "+-----------------------------------------+;"
	box := func(group, packets int) string {
		return fmt.Sprintf("%s|   QOS GROUP %d   |;%[1]s|     |  Unicast  |Multicast  |;%[1]s|  Tx Pkts | %[3]d| 0|;%[1]s", rule, group, packets)
	}
	return "leaf1# show queuing interface ethernet 1/1;Egress Queuing for Ethernet1/1 [System];" + box(0, inDefault) + box(3, inRoCE) +
		fmt.Sprintf("Ingress Queuing for Ethernet1/1;QoS-Group#  Pause;  Buff Size  Pause Th  Resume Th;  3  400000  %d  %d;  0  -  -  -;"+
			"Per Port Ingress Statistics;Ingress Overflow Drop Pkts  %d;PFC Statistics;TxPPP:  %d,   RxPPP:  0;", xoff, xoff-2000, drops, pauses)
}

func pfcTable(rows string) string {
	return "leaf1# show interface priority-flow-control;Port  Mode Oper(VL bmap)  RxPPP  TxPPP;" + rows + ";"
}

func shell(host, command, reply string) string {
	return fmt.Sprintf("root@%s:~# %s;%s;", host, command, reply)
}

// qos is mlnx_qos on gpu1, with DSCP 24 to 31 in a given priority.
func qos(trust string, priority int, pfc ...int) string {
	reply := "DCBX mode: OS controlled;Priority trust state: " + trust + ";"
	if trust == "dscp" {
		reply += "dscp2prio mapping:;"
		for block := range 8 {
			own := map[bool]int{true: priority, false: block}[block == 3]
			reply += fmt.Sprintf("\tprio:%d dscp:", own)
			for i := range 8 {
				reply += fmt.Sprintf("%02d,", block*8+7-i)
			}
			reply += ";"
		}
	}
	reply += "Cable len: 7;PFC configuration:;\tpriority    0   1   2   3   4   5   6   7;\tenabled  "
	for p := range 8 {
		reply += map[bool]string{true: "   1", false: "   0"}[slices.Contains(pfc, p)]
	}
	return shell("gpu1", "mlnx_qos -i eth0", reply)
}

func goodQoS() string { return qos("dscp", 3, 3) }

func job(host string, tos int) string {
	return shell(host, "env | grep NCCL", fmt.Sprint("NCCL_IB_TC=", tos))
}

func ethtool(rows string) string {
	return shell("gpu1", "ethtool -S eth0", "NIC statistics:;     rx_vport_rdma_unicast_packets: 1;"+rows)
}

func mtu(bytes int) string {
	return shell("gpu1", "ip link show eth0", fmt.Sprintf("2: eth0: <BROADCAST,MULTICAST,UP,LOWER_UP> mtu %d qdisc mq state UP mode DEFAULT;"+
		"    link/ether 02:00:00:00:00:01 brd ff:ff:ff:ff:ff:ff", bytes))
}

func firmware(host, model, rows string) string {
	return shell(host, "mlxconfig -d 4b:00.0 query", "Device #1:;----------;;Device type:    "+model+";Device:         4b:00.0;;Configurations:     Next Boot;"+rows)
}

func (f files) write(t *testing.T) string {
	t.Helper()
	folder := t.TempDir()
	for name, content := range f {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(strings.ReplaceAll(content, ";", "\n")+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func onFX2() Request {
	platform, _ := profile.FindPlatform("nexus-9300-fx2")
	return Request{Platform: platform}
}

// A result is a check's JSON, as another program would read it.
type result struct {
	exit       int
	Passed     bool
	Summary    string
	Findings   []found
	Waivers    []struct{ Findings []found }
	Benchmarks verdicts
}

type found struct {
	Rule, Verdict, Summary, Detail, Next string
	Shortfall                            string
	Evidence                             []struct{ Source, Text string }
	Places                               []audit.Place
	Change                               *struct{ Lines, Rollback []string }
	FailsCheck                           bool `json:"fails_check"`
	Unconfirmed                          bool
}

func run(t *testing.T, request Request, paths ...string) (r result) {
	t.Helper()
	var out bytes.Buffer
	request.Paths, request.Format = paths, output.JSON
	err := Do(t.Context(), request, &out, io.Discard)
	if r.exit = output.ExitCode(err); r.exit != output.ExitDone && r.exit != output.ExitFailed {
		t.Fatal(err)
	}
	if err := json.Unmarshal(out.Bytes(), &r); err != nil || r.Passed != (r.exit == output.ExitDone) {
		t.Fatalf("exit %d, %v: %s", r.exit, err, &out)
	}
	for _, f := range r.Findings {
		listed := slices.ContainsFunc(audit.Rules, func(rule audit.Rule) bool { return rule.Name == f.Rule })
		if !listed || len(f.Summary) > 90 || !strings.HasSuffix(f.Summary, ".") || strings.Contains(f.Summary, "%!") || f.Detail == "" ||
			f.Next == "" || len(f.Evidence) == 0 && f.Rule != "links-compared" {
			t.Errorf("ill-formed: %+v", f)
		}
	}
	return r
}

// outline lists the findings that fail the check or warn, but for remarks on the pauses sent.
func (r result) outline() string {
	var pairs []string
	for _, f := range r.Findings {
		if (f.FailsCheck || f.Verdict == "warn") && f.Rule != "pauses-sent" {
			pairs = append(pairs, f.Verdict+" "+f.Rule)
		}
	}
	return strings.Join(pairs, ", ")
}

func (r result) find(t *testing.T, words string) found {
	t.Helper()
	for _, f := range r.Findings {
		if strings.Contains(f.Summary+" "+f.Detail+" "+f.Next, words) {
			return f
		}
	}
	t.Fatalf("no finding says %q: %+v", words, r.Findings)
	return found{}
}
