package audit

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/collect/nxshow"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// healthy is a config in which no rule finds anything. A semicolon ends a line.
const healthy = `class-map Data;match dscp 26;class-map Notify;match dscp 48
policy-map Sort;class Data;set qos-group 2;class Notify;set qos-group 4
class-map type queuing Data;match qos-group 2;class-map type queuing Notify;match qos-group 4
policy-map type queuing Share;class Data;bandwidth percent 80;class Notify;priority;class class-default;bandwidth percent 20
class-map type network-qos Data;match qos-group 2;class-map type network-qos Notify;match qos-group 4
policy-map type network-qos Carry;class Data;pause no-drop;mtu 4200;set cos 2
system qos;service-policy type qos input Sort;service-policy type queuing output Share;service-policy type network-qos Carry
hardware random-detect min-thresh 10g 10000 40g 20000 max-thresh 10g 30000 40g 60000 ecn qos-group 2
hardware unicast voq-limit threshold 1024
`

const (
	inCarry = "policy-map type network-qos Carry;class Data;"
	inShare = "policy-map type queuing Share;"
)

func ramp(min10, min40, max10, max40 int) string {
	return fmt.Sprintf("hardware random-detect min-thresh 10g %d 40g %d max-thresh 10g %d 40g %d ecn qos-group 2", min10, min40, max10, max40)
}

func read(t *testing.T, f text.File) (d Device) {
	t.Helper()
	var err error
	if nxos.HoldsConfig(f) {
		config, err := nxos.ReadConfig(f)
		if err != nil {
			t.Fatal(err)
		}
		d.Config = NXOS(config)
	}
	if nxshow.HoldsPFCTable(f) {
		if d.Counters, err = nxshow.ReadPFCTable(f); err != nil {
			t.Fatal(err)
		}
	}
	return d
}

func healthyWith(t *testing.T, lines string) Device {
	t.Helper()
	return read(t, text.File{Name: "sw.txt", Text: strings.ReplaceAll(healthy+lines, ";", "\n")})
}

// nicWith returns a NIC with settings given as "key=value key=value".
func nicWith(t *testing.T, settings string) *device.NIC {
	t.Helper()
	adapter, _ := profile.FindAdapter(profile.ConnectX)
	nic := adapter.NIC(40 * unit.Gbps)
	for pair := range strings.FieldsSeq(settings) {
		key, value, _ := strings.Cut(pair, "=")
		field, err := setting.Find(&nic, strings.Split(key, "."))
		if err == nil {
			err = field.Set(value, source.Origin{Provenance: source.Configured, At: source.Position{File: "s.yaml"}})
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return &nic
}

// judge returns the findings and their "verdict rule" pairs, having checked what all must satisfy.
func judge(t *testing.T, d Device) (all []finding.Finding, outline string) {
	t.Helper()
	all = Findings(d)
	var pairs []string
	for _, f := range all {
		pairs = append(pairs, fmt.Sprint(f.Verdict, " ", f.Rule))
		if len(f.Summary) > 85 || !strings.HasSuffix(f.Summary, ".") || f.Detail == "" || f.Next == "" || len(f.Evidence) == 0 {
			t.Errorf("ill-formed: %+v", f)
		}
		if f.Change != nil && d.Config != nil {
			checkChange(t, d, f)
		}
	}
	if diff := cmp.Diff(all, Findings(d)); diff != "" {
		t.Errorf("a second run differs: %s", diff)
	}
	return all, strings.Join(pairs, ", ")
}

func rules(d Device) (rules []string) {
	for _, f := range Findings(d) {
		rules = append(rules, f.Rule)
	}
	return rules
}

// checkChange requires a change to cure its finding and bring no other, and its rollback to restore all.
func checkChange(t *testing.T, d Device, f finding.Finding) {
	t.Helper()
	before := rules(d)
	var err error
	if d.Config, err = d.Config.(editor).after(f.Change.Lines); err != nil {
		t.Fatal(err)
	}
	for _, rule := range rules(d) {
		if rule == f.Rule && rule != "pfc-auto-off" || !slices.Contains(before, rule) { // a config cannot alter a table
			t.Errorf("after %q there is %s", f.Change.Lines, rule)
		}
	}
	if d.Config, err = d.Config.(editor).after(f.Change.Rollback); err != nil || !slices.Equal(rules(d), before) {
		t.Errorf("after the rollback %q: %v, %v", f.Change.Rollback, rules(d), err)
	}
}

func TestRules(t *testing.T) {
	const quiet = "pass pauses-none-received, pass pauses-none-sent"
	for _, test := range []struct {
		lines, nic string
		gbps       unit.Rate
		want, says string
		change     bool
	}{
		{},
		{nic: "dscp=26 mtu=4096", gbps: 40},

		{nic: "dscp=24", want: "fail roce-lossy", says: "Only DSCP 26 reaches"},
		{lines: "class-map Data;no match dscp 26;match dscp 24", want: "unknown roce-lossy", says: "DSCP 26 (assumed) lands in qos-group 0"},
		{lines: inCarry + "no pause", want: "warn roce-lossy", says: "lands in qos-group 2"},
		{lines: "class-map Data;no match dscp;match cos 3", want: "unknown lines-not-understood"},
		{lines: "class-map Data;no match dscp;match access-group name R", nic: "dscp=26", want: "unknown roce-lossy, unknown lines-not-understood", says: "may overturn"},

		{lines: "class-map Data;match dscp 48", want: "warn cnp-pausable", says: "DSCP 48 (assumed)"},
		{lines: "class-map Data;match dscp 48", nic: "cc=none"},

		{lines: "class-map Notify;match dscp 0", want: "warn dscp0-strict", says: "ahead of RoCE", change: true},
		{lines: "class-map Notify;match dscp 0", nic: "dscp=0", want: "fail roce-lossy, warn dscp0-strict"},
		{lines: "class-map Data;match dscp 0"},
		{lines: "class-map Notify;match dscp 0;" + inShare + "class Data;bandwidth percent 100;no class class-default", want: "warn dscp0-strict, warn class-starves", change: true},
		{lines: inShare + "class class-default;bandwidth percent 0", want: "warn class-starves", says: "The default class", change: true},
		{lines: inShare + "class Notify;no priority", want: "warn cnp-starves", says: "qos-group 4, which has 0%", change: true},

		{nic: "mtu=4096", lines: inCarry + "mtu 4155", want: "fail mtu-too-small", says: "4156 B", change: true},
		{nic: "mtu=4096", lines: inCarry + "mtu 4156"},
		{nic: "mtu=4096", lines: "interface e1/1;priority-flow-control mode on;mtu 1500", want: "fail mtu-too-small", says: "concerns Ethernet1/1."},
		{nic: "mtu=4096", lines: inCarry + "no mtu", want: "warn mtu-too-small", says: "1500 (assumed)", change: true},
		{lines: inCarry + "no mtu", want: "warn mtu-default", says: "at most 1024"},

		{lines: "no " + ramp(1, 1, 1, 1), want: "warn no-drop-without-ecn", says: "has no ECN, so"},
		{gbps: 100, want: "warn no-drop-without-ecn", says: "no ECN at 100G"},
		{lines: ramp(10000, 4157, 30000, 60000), want: "warn ecn-below-frame", says: "at 40G starts at 4157 B (assumed), less than one 4158 B frame"},
		{lines: ramp(10000, 4158, 30000, 60000)},
		{lines: ramp(10000, 4157, 30000, 60000), gbps: 10},
		{lines: ramp(10000, 4157, 30000, 60000), nic: "mtu=1024"},
		{lines: ramp(10000, 5000, 30000, 7500), gbps: 40, want: "warn ecn-speeds-disagree", says: "No port runs at 10G"},
		{lines: ramp(10000, 5000, 30000, 7501)},
		{lines: ramp(10000, 20000, 30000, 67108863), want: "warn ecn-speeds-disagree", says: "The 10G ECN thresholds (10000/30000)"},
		{lines: "hardware unicast voq-limit", want: "warn voq-limit-bare", says: "328 KB"},

		{lines: "no system default switchport", want: "warn routed-no-cos", says: "trust DSCP"},
		{lines: "no system default switchport", nic: "vlan=true"},
		{lines: "system default switchport"},
		{lines: inCarry + "set cos 3", want: "pass group-not-cos", says: "qos-group 2 uses CoS 3"},
		{lines: "interface e1/1-9;priority-flow-control mode off", want: "warn pfc-off", says: "Ethernet1/3 and 6 more"},
		{lines: "interface e1/1-9;priority-flow-control mode on"},
		{lines: strings.Repeat("hardware qos x;", 6), want: "unknown lines-not-understood", says: "6 QoS lines were not understood: 36, 37, 38, 39 and more."},

		{lines: "Eth1/1 On On (4) 0 0", want: quiet},
		{lines: "Eth1/1 On On (c) 0 0", want: "warn pfc-bitmap-wide, " + quiet, says: "2 priorities (VL bmap c), but the config makes only 1"},
		{lines: "Eth1/1 Auto On (4) 0 0;Eth1/2 Off Off 0 0", want: quiet},
		{lines: "Eth1/1 Auto Off 0 0", want: "warn pfc-auto-off", says: "off on 1 port,"},
		{lines: "Eth1/1 Auto Off 5 0", want: "warn pfc-auto-off, warn pauses-received, unknown pauses-no-interval", change: true},
		{lines: "Eth1/1 On On (4) 0 5;Eth1/2 On On (4) 0 7", want: "warn pauses-sent, unknown pauses-no-interval, pass pauses-none-received", says: "2 of 2 ports, 12 in all"},
		{lines: "Eth1/1 On On (4) 0 5;Eth1/2 On On (4) 9 0", want: "warn pauses-received, warn pauses-sent, unknown pauses-no-interval, pass pauses-silent-ports", says: "1 port, 9 in all"},
	} {
		t.Run(test.lines+" "+test.nic, func(t *testing.T) {
			d := healthyWith(t, test.lines)
			if test.nic != "" {
				d.NIC = nicWith(t, test.nic)
			}
			if test.gbps > 0 {
				d.Rates = []unit.Rate{test.gbps * unit.Gbps}
			}
			all, got := judge(t, d)
			if got != test.want {
				t.Fatalf("got %q, want %q", got, test.want)
			}
			if all != nil && (!strings.Contains(all[0].Summary+all[0].Detail, test.says) || (all[0].Change != nil) != test.change) {
				t.Errorf("%+v", all[0])
			}
		})
	}
}

func TestUnknownIsNotZero(t *testing.T) {
	if _, got := judge(t, Device{Counters: []counter.Port{{Port: "p"}}}); got != "" {
		t.Errorf("found %s in unknown counters", got)
	}
	simulated := counter.Port{Port: "p", PauseTx: counter.Of[int64](3)}
	if _, got := judge(t, Device{Counters: []counter.Port{simulated}}); got != "warn pauses-sent" {
		t.Errorf("found %s", got)
	}
}

func sample(t *testing.T, name string) Device {
	t.Helper()
	shared := os.Getenv("ROCELAB_SHARED")
	if shared == "" {
		t.Skip("ROCELAB_SHARED is not set")
	}
	f, err := text.Read(filepath.Join(shared, "samples/switch/nxos", name))
	if err != nil {
		t.Fatal(err)
	}
	return read(t, f)
}

func TestRealNexus5624Q(t *testing.T) {
	d := sample(t, "n5624q_running_config_pasted.txt")
	d.Counters = sample(t, "n5624q_show_interface_pfc_pasted.txt").Counters
	all, _ := judge(t, d)
	want := []struct {
		rule, says string
		line       int
	}{
		{"dscp0-strict", "DSCP 0", 6}, {"class-starves", "default class has 0%", 24},
		{"ecn-below-frame", "1000 B (assumed), less than one 1086 B", 42}, {"ecn-speeds-disagree", "40G ECN thresholds (1000/3000)", 42},
		{"mtu-default", "1500 is assumed", 32}, {"routed-no-cos", "trust DSCP", 2}, {"pfc-bitmap-wide", "8 priorities (VL bmap ff)", 31},
		{"voq-limit-bare", "328 KB", 40}, {"pauses-sent", "4 of 6 ports, 776 in all", 9}, {"pauses-no-interval", "pattern", 5},
		{"group-not-cos", "qos-group 5 uses CoS 6", 34}, {"pauses-none-received", "no slow receiver", 5}, {"pauses-silent-ports", "feed a bottleneck", 7},
	}
	if len(all) != len(want) {
		t.Fatalf("got %v", rules(d))
	}
	for i, w := range want {
		if f := all[i]; f.Rule != w.rule || !strings.Contains(f.Summary, w.says) || f.Evidence[0].At.Line != w.line {
			t.Errorf("want %v, got %s %q at %s", w, f.Rule, f.Summary, f.Evidence[0].At)
		}
	}
}

func TestOtherRealSwitches(t *testing.T) {
	for name, want := range map[string]string{
		"n3132_6.0_running_config_rdma.txt": "warn no-drop-without-ecn, warn no-watchdog, unknown lines-not-understood",
		// Its vPC peer link has no qos policy, and its routed link matches only CoS.
		"n93180ycfx3_generated_config_rdma.txt": "warn roce-lossy, warn routed-no-cos, warn no-watchdog",
		"n9k_fx2_typed_config_roce.txt":         "fail ecn-above-pfc, warn headroom-small, unknown lines-not-understood",
		"n5500_show_interface_pfc.txt":          "warn pfc-auto-off, warn pauses-received, warn pauses-sent, unknown pauses-no-interval",
	} {
		if _, got := judge(t, sample(t, name)); got != want {
			t.Errorf("%s: %s", name, got)
		}
	}
}
