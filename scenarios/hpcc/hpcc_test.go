package hpcc_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/scenarios/hpcc"
	"github.com/rocelab/rocelab/sim"
	"github.com/rocelab/rocelab/sim/result"
)

// sample has hosts 0 and 1 on switch 3, host 2 on switch 4, and only the keys that are needed.
var sample = map[string]string{
	"config.txt": `TOPOLOGY_FILE topology.txt
FLOW_FILE flow.txt
RP_TIMER 300
RATE_AI 20Mb/s
RATE_HAI 200Mb/s
L2_ACK_INTERVAL 1
KMIN_MAP 2 25000000000 100 100000000000 400
KMAX_MAP 2 25000000000 400 100000000000 1600
PMAX_MAP 2 25000000000 0.2 100000000000 0.1
`,
	"topology.txt": `5 2 4
3 4
0 3 25Gbps 1000ns 0
1 3 25Gbps 1000ns 0
3 4 100Gbps 0.002ms 0
2 4 25Gbps 1000ns 0
`,
	"flow.txt": `2
0 1 3 100 50000 2.0
0 2 3 200 60000 2.001
`,
}

// An edit replaces the first match in whichever file of the sample has one. With no old text, it adds
// lines to the config.
type edit struct{ old, with string }

func add(lines string) edit { return edit{with: lines} }

func save(t testing.TB, edits ...edit) (folder string) {
	t.Helper()
	folder = t.TempDir()
	used := map[edit]bool{}
	for name, content := range sample {
		for _, e := range edits {
			if e.old == "" && name == hpcc.ConfigName {
				content, used[e] = content+e.with+"\n", true
			} else if e.old != "" && strings.Contains(content, e.old) {
				content, used[e] = strings.Replace(content, e.old, e.with, 1), true
			}
		}
		must(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	}
	if len(used) != len(edits) {
		t.Fatalf("not all of %q apply", edits)
	}
	return folder
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

// load imports a case and loads the result, with its flows in the named table or else listed.
func load(t testing.TB, path, table string) *scenarios.Scenario {
	t.Helper()
	imported, err := hpcc.Read(path)
	must(t, err)
	out := t.TempDir()
	write := func(name string, content func(io.Writer) error) {
		var text strings.Builder
		must(t, content(&text))
		must(t, os.WriteFile(filepath.Join(out, name), []byte(text.String()), 0o600))
	}
	write("case.yaml", func(w io.Writer) error { return imported.WriteScenario(w, table) })
	if table != "" {
		write(table, imported.WriteFlows)
	}
	scenario, err := scenarios.Load(filepath.Join(out, "case.yaml"), nil)
	must(t, err)
	equal(t, "notes on the scenario", len(scenario.Notes), 0)
	return scenario
}

func simulate(t testing.TB, scenario *scenarios.Scenario) *result.Run {
	t.Helper()
	run, err := sim.Run(t.Context(), &scenario.Experiment, sim.Options{})
	must(t, err)
	return run
}

func portNamed(t testing.TB, s *scenarios.Scenario, name string) topology.PortID {
	t.Helper()
	for p := range topology.PortID(s.Fabric.PortCount()) {
		if s.Fabric.PortName(p) == name {
			return p
		}
	}
	t.Fatalf("there is no port %s", name)
	return 0
}

func TestAbsentKeysTakeTheSimulatorsDefaults(t *testing.T) {
	s := load(t, save(t), "")
	nic, trunk := s.Fabric.NICs[portNamed(t, s, "h0")], portNamed(t, s, "s3:Ethernet1/3")
	equal(t, "duration", s.Duration, 1010*unit.Millisecond)
	equal(t, "buffer", s.Fabric.SwitchAt(trunk).Buffer.V, 16*unit.MiB)
	equal(t, "1-g", nic.DCQCN.AlphaKept.V, device.AlphaScale)
	equal(t, "alpha period", nic.DCQCN.AlphaPeriod.V, 55*unit.Microsecond)
	equal(t, "cut period", nic.DCQCN.CutPeriod.V, 4*unit.Microsecond)
	equal(t, "F", nic.DCQCN.FastRecoverySteps.V, 5)
	equal(t, "least rate", nic.DCQCN.MinRate.V, 100*unit.Mbps)
	equal(t, "ACKs pausable", nic.Transport.AcksPausable.V, true)
	// 2*(1+2+1) us of delay and 320+80+320 ns of sending, at 25 Gb/s.
	equal(t, "window", nic.Transport.Window.V, 27_250)
	equal(t, "window scales", nic.Transport.WindowScales.V, false)

	class := s.Fabric.Ports[trunk].Classes[3]
	equal(t, "alpha at four times the hosts' rate", class.PFC.Alpha.V, 0.5)
	equal(t, "ramp", [2]unit.Bytes{class.ECN.Kmin.V.Size, class.ECN.Kmax.V.Size}, [2]unit.Bytes{400_000, 1_600_000})
	equal(t, "pmax", class.ECN.Pmax.V, 0.1)
	equal(t, "trunk delay", s.Fabric.LinkAt(trunk).Delay, 2*unit.Microsecond)
	equal(t, "start of 2.001 s", s.Flows[1].Start, 999_999*unit.Nanosecond)
	equal(t, "UDP port", s.Flows[1].UDPPort, 200)
}

func TestKeysReachTheirSettings(t *testing.T) {
	s := load(t, save(t, edit{"0.002ms 0", "0.002ms 0.01"}, edit{"50000 2.0", "50000 1.5"}, add(`SIMULATOR_STOP_TIME 4
PACKET_PAYLOAD_SIZE 4096 BUFFER_SIZE 5 EWMA_GAIN 0.0625 ALPHA_RESUME_INTERVAL 2.9 RATE_DECREASE_INTERVAL 50
FAST_RECOVERY_TIMES 2 MIN_RATE 1Gb/s CLAMP_TARGET_RATE 1 VAR_WIN 1 ACK_HIGH_PRIO 1 ENABLE_QCN 0
ERROR_RATE_PER_LINK 0.0000001 LINK_DOWN 250 4 3 U_TARGET 0.95 DCTCP_RATE_AI 1000Mb/s PAUSE_TIME 5`)), "")
	host, trunk := portNamed(t, s, "h0"), portNamed(t, s, "s3:Ethernet1/3")
	nic, d := s.Fabric.NICs[host], s.Fabric.NICs[host].DCQCN
	equal(t, "duration from the first flow", s.Duration, 2500*unit.Millisecond)
	equal(t, "failure", s.Fabric.LinkAt(trunk).Failure.At, 500_250*unit.Microsecond)
	equal(t, "losses", [2]unit.Fraction{s.Fabric.LinkAt(trunk).Loss, s.Fabric.LinkAt(host).Loss}, [2]unit.Fraction{0.01, 1e-7})
	equal(t, "MTU", nic.MTU.V, 4096)
	equal(t, "buffer", s.Fabric.SwitchAt(trunk).Buffer.V, 5*unit.MiB)
	equal(t, "ECN", s.Fabric.Ports[trunk].Classes[3].ECN.Enabled.V, false)
	equal(t, "1-g", d.AlphaKept.V, 960)
	equal(t, "timers", [3]unit.Time{d.AlphaPeriod.V, d.CutPeriod.V, d.IncreasePeriod.V}, [3]unit.Time{2e6, 50e6, 300e6})
	equal(t, "rates", [3]unit.Rate{d.AdditiveStep.V, d.HyperStep.V, d.MinRate.V}, [3]unit.Rate{20e6, 200e6, 1e9})
	equal(t, "F", d.FastRecoverySteps.V, 2)
	equal(t, "flags", [3]bool{d.ClampTarget.V, nic.Transport.WindowScales.V, nic.Transport.AcksPausable.V}, [3]bool{true, true, false})

	s = load(t, save(t, add("RATE_BOUND 0 HAS_WIN 0 LINK_DOWN 0 0 0")), "")
	equal(t, "control", s.Fabric.NICs[host].CC.V, device.NoControl)
	equal(t, "window", s.Fabric.NICs[host].Transport.Window.V, 0)
	equal(t, "failure", s.Fabric.LinkAt(trunk).Failure, nil)
}

func TestEachPairCanHaveItsOwnWindow(t *testing.T) {
	folder := save(t, add("GLOBAL_T 0"), edit{"0 1 3 100", "1 0 3 100"})
	for _, table := range []string{"", "my flows.csv"} {
		s := load(t, folder, table)
		equal(t, "window across one switch", s.Flows[0].Window, 14_500) // 4 us and 640 ns at 25 Gb/s
		equal(t, "window across two", s.Flows[1].Window, 27_250)
	}
}

func TestPoolIsTheSimulatorsWithSeveralPrioritiesAndSpareLinks(t *testing.T) {
	folder := save(t, edit{"0 2 3 200", "0 2 6 200"}, edit{"5 2 4\n", "5 2 5\n"}, edit{"2 4 25G", "4 3 100Gbps 2us 0\n2 4 25G"})
	s := load(t, folder, "")
	trunk := portNamed(t, s, "s3:Ethernet1/3")
	equal(t, "pool", s.Fabric.Buffers().Pools(s.Fabric.End(trunk).Node)[0], 16*unit.MiB-2*(9375+4096)-2*(75_000+4096))
	equal(t, "links", len(s.Fabric.Links), 4)
	equal(t, "the link after the spare one", s.Fabric.PortName(portNamed(t, s, "h2").Peer()), "s4:Ethernet1/3")
	for i, g := range []device.Group{3, 6} {
		port := s.Fabric.Ports[trunk]
		class := port.Classes[g]
		equal(t, "class", port.Classify(s.Fabric.NICs[s.Flows[i].From].Label(s.Flows[i].DSCP.V)), g)
		equal(t, "lossless, marked and not strict", port.Lossless(g) && class.ECN.Enabled.V && class.Strict.V == 0, true)
		equal(t, "alpha", class.PFC.Alpha.V, 0.5)
		equal(t, "pmax", class.ECN.Pmax.V, 0.1)
	}
	equal(t, "priorities at the NIC", s.Fabric.NICs[s.Flows[0].From].PFCPriorities().String(), "3,6")
	equal(t, "end", simulate(t, s).EndReason, result.Finished)
	imported, err := hpcc.Read(folder)
	must(t, err)
	equal(t, "notes, on ACKs and on the spare link", len(imported.Notes), 2)
}

func TestFilesAsTheSimulatorsOwnAreKept(t *testing.T) {
	folder := save(t, edit{"60000 2.001\n", "60000 2.001\n\nThe first line is the count of 2\n"})
	config := strings.ReplaceAll(sample[hpcc.ConfigName], "_FILE ", "_FILE "+filepath.Base(folder)+"/")
	config = "\uFEFF" + strings.ReplaceAll(config, "\n", " \r\n\r\n")
	must(t, os.WriteFile(filepath.Join(folder, "other.txt"), []byte(config), 0o600))
	equal(t, "flows", len(load(t, filepath.Join(folder, "other.txt"), "").Flows), 2)
}

func TestFaultsNameTheirPlaceAndFix(t *testing.T) {
	for want, change := range map[string]edit{
		`config.txt:10: unknown key "BUFER_SIZE"|did you mean "BUFFER_SIZE"`: add("BUFER_SIZE 4"),
		`config.txt:10: unknown key "buffer_size"|"BUFFER_SIZE"`:             add("buffer_size 4"),
		`config.txt:10: BUFFER_SIZE cannot be "4.5"|whole number`:            add("BUFFER_SIZE 4.5"),
		`config.txt:10: BUFFER_SIZE has no value|add one`:                    add("BUFFER_SIZE\nHAS_WIN 0"),
		`config.txt:10: the file ends|BUFFER_SIZE`:                           add("BUFFER_SIZE"),
		`config.txt:10: CC_MODE 3 is not supported|CC_MODE 1`:                add("CC_MODE 3"),
		`config.txt:10: the simulator has no comments|remove it`:             add("# BUFFER_SIZE 4"),
		`config.txt:10: RP_TIMER is already set on line 3|keep one`:          add("RP_TIMER 55"),
		`config.txt:10: going back|L2_BACK_TO_ZERO 0`:                        add("L2_BACK_TO_ZERO 1"),
		`config.txt:10: PAUSE_TIME 0|pfc.enabled=false`:                      add("PAUSE_TIME 0"),
		`config.txt:10: EWMA_GAIN cannot be "NaN"|from 0 to 1`:               add("EWMA_GAIN NaN"),
		`config.txt:10: a DCQCN rate|VAR_WIN 0`:                              add("RATE_BOUND 0 VAR_WIN 1"),
		`config.txt:10: no link joins nodes 0 and 4|two ends`:                add("LINK_DOWN 5 0 4"),
		`config.txt:10: a time of 0|LINK_DOWN 0 0 0`:                         add("LINK_DOWN 0 3 4"),
		`config.txt:10: the run stops at 1s|later`:                           add("SIMULATOR_STOP_TIME 1"),
		`config.txt:10: the least rate, 40Gbps|lower`:                        add("MIN_RATE 40Gb/s"),
		`config.txt: RP_TIMER is missing|RP_TIMER 300`:                       {"RP_TIMER 300", ""},
		`config.txt:3: RP_TIMER cannot be "0.5"|from 1 to 1000000`:           {"RP_TIMER 300", "RP_TIMER 0.5"},
		`config.txt:4: RATE_AI: 20 has no unit|20Mbps`:                       {"20Mb/s", "20"},
		`config.txt:6: with L2_ACK_INTERVAL 0|write 1`:                       {"VAL 1", "VAL 0"},
		`config.txt:6: withholding ACKs|write 1`:                             {"VAL 1", "VAL 20000"},
		`config.txt:6: the flow at|flow.txt:2`:                               {"VAL 1", "VAL 30000"},
		`config.txt:7: KMIN_MAP has nothing for the 25Gbps|add 25000000000`:  {"2 25000000000 100 ", "1 "},
		`config.txt:7: this promises 3 rates|correct the count`:              {"KMIN_MAP 2", "KMIN_MAP 3"},
		`config.txt:7: this promises 1 rates|more follow`:                    {"KMIN_MAP 2", "KMIN_MAP 1"},
		`config.txt:7: Kmin 500KB is above Kmax 400KB|lower`:                 {"000 100 ", "000 500 "},
		`config.txt:2: there is no file "flows.txt"|correct FLOW_FILE`:       {"flow.txt", "flows.txt"},
		`config.txt: headroom and reserve|BUFFER_SIZE to 72 or more`:         {"0.002ms", "2ms"},
		`topology.txt:1: this promises 5 links|after 4`:                      {"5 2 4\n", "5 2 5\n"},
		`topology.txt:1: this promises 3 links|line 6`:                       {"5 2 4\n", "5 2 3\n"},
		`topology.txt:1: this promises 1 switches|line 2`:                    {"5 2 4\n", "5 1 4\n"},
		`topology.txt:1: this promises 3 switches|line 3`:                    {"5 2 4\n", "5 3 4\n"},
		`topology.txt:2: a switch's id cannot be "4"|from 0 to 3`:            {"5 2 4\n", "4 2 4\n"},
		`topology.txt:6: host 0 already has the link on line 3|keep one`:     {"2 4 25G", "0 4 25G"},
		`topology.txt:6: the simulator routes over only one|line 5`:          {"2 4 25G", "3 4 25G"},
		`topology.txt:6: this link joins node 4 to itself|another`:           {"2 4 25G", "4 4 25G"},
		`flow.txt:1: this promises 3 flows|after 2`:                          {"2\n0 1 3", "3\n0 1 3"},
		`flow.txt:1: this promises 1 flows|line 3`:                           {"2\n0 1 3", "1\n0 1 3"},
		`flow.txt:3: a flow's destination, node 4, is a switch|a host`:       {"0 2 3 200", "0 4 3 200"},
		`flow.txt:3: priority 0|write 3`:                                     {"0 2 3 200", "0 2 0 200"},
		`flow.txt:3: host 0 would send to itself|another`:                    {"0 2 3 200", "0 0 3 200"},
		`flow.txt:3: this flow starts before|sort`:                           {"2.001", "1.9"},
		`flow.txt:3: a flow's size in bytes cannot be|4294967295`:            {"60000", "5000000000"},
		`flow.txt:3: host 0 cannot reach host 2|link them`:                   {"2 4 25Gbps 1000ns", "3 4 100Gbps 2us"},
	} {
		t.Run(want, func(t *testing.T) {
			_, err := hpcc.Read(save(t, change))
			if _, isProblem := errors.AsType[*source.Problem](err); !isProblem {
				t.Fatalf("got %v, want a problem", err)
			}
			if cause, fix, _ := strings.Cut(want, "|"); !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), fix) {
				t.Errorf("got %v", err)
			}
		})
	}
}
