package check

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/analyze/audit"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/unit"
)

type ruleCase struct {
	name       string
	files      files
	platform   string // empty for nexus-9300-fx2
	gbps       unit.Rate
	metres     unit.Length
	want, says string
}

func testCases(t *testing.T, cases []ruleCase) {
	t.Helper()
	for _, test := range cases {
		t.Run(test.name, func(t *testing.T) {
			request := onFX2()
			if test.platform != "" {
				request.Platform, _ = profile.FindPlatform(test.platform)
			}
			request.Speed, request.Cable = test.gbps*unit.Gbps, test.metres*unit.Metre
			r := run(t, request, test.files.write(t))
			if got := r.outline(); got != test.want {
				t.Fatalf("got %q, want %q", got, test.want)
			}
			if fails := strings.Contains(test.want, "fail ") || strings.Contains(test.want, "unknown "); fails == r.Passed {
				t.Errorf("passed is %v", r.Passed)
			}
			r.find(t, test.says)
		})
	}
}

func config(more string) files { return files{"leaf1.txt": leaf(more)} }

func withHost(more, host string) files { return files{"leaf1.txt": leaf(more), "gpu1.txt": host} }

func withShown(more, shown string) files {
	return files{"leaf1.txt": leaf(more), "leaf1-show.txt": shown}
}

func cabledToHost(more, host string) files {
	return files{"leaf1.txt": leaf(more), "gpu1.txt": host, "cables.csv": toHost}
}

func twoSwitches(more string) files {
	return files{"leaf1.txt": leaf(""), "leaf2.txt": leaf2(more), "cables.csv": toSwitch}
}

func TestThresholds(t *testing.T) {
	testCases(t, []ruleCase{
		{name: "good", files: config(""), says: "Marking at 150 KB comes before the pause at 77 KB (assumed)"},
		// k senders reach k times XOFF.
		{name: "two senders just mark", files: config(pause(400000, 100000) + ramp(199999, 900000)), says: "typed thresholds alone"},
		{name: "two just do not", files: config(pause(400000, 100000) + ramp(200000, 900000)), want: "fail ecn-above-pfc", says: "under 3 senders"},
		{name: "static", files: config(pause(400000, 100000) + ramp(750000, 900000)), want: "fail ecn-above-pfc", says: "under 8 senders"},
		{name: "assumed pause", files: config(ramp(400000, 900000)), want: "warn ecn-above-pfc", says: "77 KB (assumed) comes before marking at 400 KB with under 6"},
		{
			name: "a ramp that marks nothing", want: "fail ecn-above-pfc", says: "marking at 900 KB with under 10 senders",
			files: config(pause(400000, 100000) + strings.Replace(ramp(150000, 900000), "probability 7", "probability 0", 1)),
		},
		{name: "a low pause", files: config(pause(400000, 20000)), want: "fail ecn-above-pfc", says: "20 KB comes before marking at 150 KB with under 8"},
		// With P = 32 MB and α = 1/8, k senders reach 32k/(8+k) MB: 6.4 for 2, 16 for 8 and 16.9 for 9.
		{name: "dynamic, reached", platform: "generic", files: config(ramp(6300000, 20000000)), says: "before the pause at alpha 0.125"},
		{name: "dynamic", platform: "generic", files: config(ramp(16500000, 20000000)), want: "warn ecn-above-pfc", says: "under 9 senders"},
		{name: "past the pool", platform: "generic", files: config(ramp(33000000, 34000000)), want: "warn ecn-above-pfc", says: "at any fan-in"},
		{name: "shown wins", files: withShown(pause(400000, 100000), queuing(0, 9, 40000, 0, 0)), want: "fail ecn-above-pfc, warn shown-differs", says: "a pause at 40000 B, not 100000"},
		{name: "shown rounded to cells", files: withShown(pause(400000, 100000), queuing(0, 9, 100256, 0, 0)), says: "runs with the pause thresholds that were typed"},

		{name: "drop before mark", files: config(pause(400000, 100000) + inRoCEQueue + "queue-limit 120000 bytes"), want: "fail drop-before-pause, fail thresholds-reversed", says: "drops at 120 KB, before it marks at 150 KB"},
		{name: "drop before pause at a large fan-in", files: config(pause(400000, 100000) + inRoCEQueue + "queue-limit 950000 bytes"), want: "warn drop-before-pause", says: "from 10 senders up"},

		// At 100G, 3 m holds 375 B both ways; three frames of 1102 B, two gaps and two pauses make 3889 B.
		{name: "surely short", gbps: 100, files: config(pause(103888, 100000)), want: "fail headroom-small", says: "100G over 3 m (assumed)"},
		{name: "perhaps short", gbps: 100, files: config(pause(103889, 100000)), want: "warn headroom-small", says: "full frames may need 51 KB"},
		{name: "enough", gbps: 100, files: config(pause(160000, 100000)), says: "holds full frames"},
		{name: "long cable", gbps: 100, metres: 500, files: config(pause(160000, 100000)), want: "fail headroom-small", says: "less than the 66 KB"},
		{name: "long cable, unknown speed", metres: 500, files: config(pause(160000, 100000)), want: "warn headroom-small", says: "100G (assumed) over 500 m,"},
		{name: "typed speed", files: config(pause(160000, 100000) + onPort1 + "speed 400000"), want: "warn headroom-small", says: "At 400G over"},

		{name: "CNPs pausable", files: config("policy-map type qos SORT;class CNP;set qos-group 3"), want: "warn cnp-pausable", says: "DSCP 48 (assumed)"},
		{name: "CNPs starved", files: config("policy-map type qos SORT;class CNP;set qos-group 5"), want: "warn cnp-starves", says: "qos-group 5, which has 0%"},
		{
			name: "the NIC's own CNPs", want: "fail cnp-pausable, warn cnp-pausable", says: "CNPs with DSCP 26 land",
			files: withHost("", goodQoS()+shell("gpu1", "cat /sys/class/net/eth0/ecn/roce_np/cnp_dscp", "26")),
		},
		{name: "pauses that a usual NIC would not apply", files: config(pauseCoS4), want: "warn priority-disagrees", says: "DSCP 26 is paused as priority 4, but NICs give it priority 3"},
		{name: "the same, and a NIC that does", files: withHost(pauseCoS4, qos("dscp", 4, 4)), says: "The two ends agree"},
		{name: "no watchdog", files: config("no priority-flow-control watch-dog-interval on"), want: "warn no-watchdog", says: "and 45 more"},
	})
}

func TestLinks(t *testing.T) {
	const moveRoCE = "class-map type qos match-all ROCE;no match dscp 26;"
	testCases(t, []ruleCase{
		{name: "agree, no cabling", files: withHost("", goodQoS()+job("gpu1", 106)+mtu(1500)), says: "The two ends agree"},
		{name: "agree", files: cabledToHost("", goodQoS()+job("gpu1", 106)), says: "The two ends agree"},
		{name: "PFC", files: withHost("", qos("dscp", 3, 4)), want: "fail pfc-disagrees", says: "PFC on priority 3, and the NIC on priority 4"},
		{name: "priority", files: withHost("", qos("dscp", 4, 3)), want: "fail priority-disagrees", says: "as priority 3, and the NIC as priority 4"},
		{name: "DSCP", files: withHost("", goodQoS()+job("gpu1", 96)), want: "fail dscp-disagrees", says: "sends RoCE with DSCP 24"},
		{name: "MTU", files: cabledToHost(onPort1+"mtu 1500", goodQoS()+mtu(9000)), want: "fail mtu-disagrees", says: "MTU of 1500, and the NIC one of 9000"},
		{name: "MTU that RoCE fits", files: cabledToHost(onPort1+"mtu 4200", goodQoS()+mtu(9000)), want: "warn mtu-disagrees", says: "Both fit a RoCE MTU of 4096"},
		{name: "another port's MTU", files: withHost(onPort1+"mtu 1500", goodQoS()+mtu(9000)), says: "a port that it agrees with"},
		{name: "no policy on the port", files: cabledToHost(onPort1+"no service-policy type qos input SORT", goodQoS()), want: "fail dscp-disagrees, warn roce-lossy", says: "puts nothing in one"},

		{name: "switches agree", files: twoSwitches(""), says: "The two ends agree"},
		{name: "switches' DSCP", files: twoSwitches(moveRoCE + "match dscp 24"), want: "fail dscp-disagrees", says: "lossless on one switch"},
		{name: "switches' trust", files: twoSwitches(moveRoCE + "match cos 3;class-map type qos match-all CNP;no match dscp 48;match cos 6"), want: "warn trust-disagrees", says: "by DSCP, and the other by the VLAN tag"},
		{name: "switches' MTU", files: twoSwitches(onPort1 + "mtu 1500"), want: "fail mtu-disagrees", says: "9216, and the other one of 1500"},
		{name: "switches' PFC", files: twoSwitches(onPort1 + "priority-flow-control mode off"), want: "fail pfc-disagrees, warn pfc-off", says: "the other on no priority"},
		{
			name: "switches' priority", want: "fail pfc-disagrees, fail priority-disagrees, warn priority-disagrees", says: "as priority 3, and the other as priority 4",
			files: twoSwitches(pauseCoS4),
		},
	})
}

// Each case is a fault that someone reported from a real fabric, in files of our own.
func TestFieldReports(t *testing.T) {
	const (
		auto = onPort1 + "priority-flow-control mode auto"
		up   = "leaf1# show interface ethernet 1/1;Ethernet1/1 is up;admin state is up, Dedicated Interface;  Hardware: 100/1000 Ethernet, address: 0200.0000.0001 (bia 0200.0000.0001);  MTU 9216 bytes, BW 100000000 Kbit, DLY 10 usec;  RX;    0 Rx pause;  TX;    0 Tx pause;"
		fire = `leaf1# show queuing pfc-queue | json;{"glb-wd-status": "Enabled", "TABLE_queuing_interface": {"ROW_queuing_interface": {"if_name_str": "Ethernet1/1",
			"wd-status": "Enabled", "TABLE_qosgrp_stats": {"ROW_qosgrp_stats": {"eq-qosgrp": "3", "TABLE_qosgrp_stats_entry": {"ROW_qosgrp_stats_entry":
			{"q-shutdown": "4", "q-restored": "3"}}}}}}}`
	)
	rdma := func(counters string) string { return shell("gpu1", "rdma statistic show", "link mlx5_0/1 "+counters) }
	testCases(t, []ruleCase{
		{name: "DCBX never brings PFC up", files: withShown(auto, up+pfcTable("Ethernet1/1 Auto Off 0 0")), want: "fail pfc-auto-off", says: "off on 1 port"},
		{name: "the same on a port that may be unused", files: withShown(auto, pfcTable("Ethernet1/1 Auto Off 0 0")), want: "warn pfc-auto-off", says: "off on 1 port"},
		{name: "an extra no-drop class at one end", files: cabledToHost("", qos("dscp", 3, 3, 5)), want: "warn pfc-disagrees", says: "priorities 3,5"},
		{name: "QoS lost at a reboot", files: withHost("", qos("pcp", 0)), want: "fail pfc-disagrees, fail trust-disagrees, fail nic-pfc-off", says: "ignores pauses"},
		{name: "a launcher that sets no class", files: withHost("", goodQoS()+job("gpu1", 0)), want: "fail job-lossy, fail dscp-disagrees", says: "goes to priority 0"},
		{name: "every packet in the default class", files: withShown("", queuing(5000000, 12, 77376, 0, 0)), want: "warn lossless-idle", says: "5,000,000 default packets"},
		{name: "both classes busy", files: withShown("", queuing(5000000, 5000, 77376, 0, 0)), says: "no ground to blame loss"},
		{name: "every packet on priority 0", files: withHost("", goodQoS()+ethtool("tx_prio0_packets: 7000000;tx_prio3_packets: 0")), want: "warn lossless-idle", says: "on 1 NIC"},
		{name: "drops and no pauses", files: withShown("", queuing(0, 9, 77376, 6500000, 0)), want: "fail no-drop-drops", says: "No pause was sent"},
		{name: "drops despite pauses", files: withShown("", queuing(0, 9, 77376, 1234, 150)), want: "fail no-drop-drops", says: "the peer ignored them"},
		{
			name: "drops at egress", want: "fail no-drop-drops", says: "7 egress drops",
			files: withShown("", strings.Replace(queuing(0, 9, 77376, 0, 0), "| 9| 0|;", "| 9| 0|;| WRED/AFD & Tail Drop Pkts | 7| 0|;", 1)),
		},
		{
			name: "drops of the default class", says: "0 drops",
			files: withShown("", strings.Replace(queuing(8, 9, 77376, 0, 0), "| 8| 0|;", "| 8| 0|;| WRED/AFD & Tail Drop Pkts | 7| 0|;", 1)),
		},
		{name: "a NIC's host buffer", files: withHost("", goodQoS()+ethtool("rx_prio3_discards: 0;rx_prio3_buf_discard: 31")), want: "fail no-drop-drops", says: "31 drops on the way to the host"},
		{name: "a NIC's congested host", files: withHost("", goodQoS()+ethtool("rx_prio3_cong_discard: 32")), want: "fail no-drop-drops", says: "32 drops on the way to the host"},
		{name: "the same in a lossy class", files: withHost("", goodQoS()+ethtool("rx_prio3_discards: 0;rx_prio0_buf_discard: 31")), says: "0 drops"},
		{name: "link pause eats throughput", files: withHost("", goodQoS()+ethtool("rx_global_pause: 900")), want: "warn link-pause", says: "900 link-level pauses"},
		{name: "internal ports", files: withShown("", pfcTable("Ethernet1/1 On On (8) 0 0;ii1/1/1 On On (8) 77 0")), says: "no slow receiver"},
		{
			name: "WRED drops below the pause", want: "fail drop-before-pause, unknown lines-not-understood", says: "drops at 60 KB before it pauses",
			files: config(pause(400000, 100000) + inRoCEQueue + "random-detect minimum-threshold 50 kbytes maximum-threshold 60 kbytes drop-probability 7 weight 0"),
		},
		{name: "thresholds 1000 B apart", files: config(ramp(50000, 51000)), want: "warn ecn-ramp-narrow", says: "1000 B apart"},
		{name: "equal thresholds", files: config(ramp(50000, 50000)), says: "Marking at 50 KB"},
		{name: "no headroom", files: config(pause(100001, 100000)), want: "fail headroom-small", says: "has 1 B of headroom"},
		{name: "a NIC that trusts PCP", files: withHost("", qos("pcp", 0, 3)), want: "fail trust-disagrees", says: "the NIC by the VLAN tag"},
		{
			name: "a class in one direction only", want: "warn hosts-disagree, unknown pfc-disagrees", says: "DSCP 0, and others with DSCP 26",
			files: files{"gpu1.txt": goodQoS() + job("gpu1", 106), "gpu2.txt": job("gpu2", 0)},
		},
		{name: "a slow receiver, at the switch", files: withShown("", pfcTable("Ethernet1/1 On On (8) 50 0")), want: "warn pauses-received", says: "slow receiver"},
		{name: "a slow receiver, at the NIC", files: withHost("", goodQoS()+ethtool("tx_prio3_pause: 60")), want: "warn nic-pauses", says: "60 pause frames"},
		{name: "slow restart", files: withHost("", goodQoS()+rdma("rp_cnp_handled 144 roce_slow_restart_cnps 144")), want: "warn cnps-not-from-marks", says: "144 CNPs"},
		{name: "real CNPs", files: withHost("", goodQoS()+rdma("rp_cnp_handled 9000 roce_slow_restart_cnps 144"))},
		{name: "CNPs with no marks", files: withHost("", goodQoS()+rdma("np_cnp_sent 10 np_ecn_marked_roce_packets 0")), want: "warn cnps-not-from-marks", says: "had received no mark"},
		{name: "a watchdog that stays shut, or a cycle", files: withShown("", fire), want: "warn watchdog-fired", says: "4 times"},
		{name: "firmware picks the algorithm", files: withHost("", goodQoS()+firmware("gpu1", "ConnectX6DX", "ROCE_CC_LEGACY_DCQCN   False(0)")), want: "fail not-dcqcn", says: "ROCE_CC_LEGACY_DCQCN=1"},
		{name: "pinned to DCQCN", files: withHost("", goodQoS()+firmware("gpu1", "ConnectX6DX", "ROCE_CC_LEGACY_DCQCN   True(1)")), says: "is set to DCQCN"},
		{
			name: "mixed generations", want: "warn cnps-unpaced, unknown pfc-disagrees", says: "a CNP for every mark",
			files: files{"gpu1.txt": goodQoS() + firmware("gpu1", "ConnectX5", "MIN_TIME_BETWEEN_CNPS_P1   0"), "gpu2.txt": firmware("gpu2", "ConnectX3Pro", "SRIOV_EN   True(1)")},
		},
		{
			name: "a VOQ switch's marker", want: "warn ecn-below-frame, unknown ecn-above-pfc", says: "ingress VOQs",
			files: files{"old.txt": "class-map R;match dscp 26;policy-map S;class R;set qos-group 3;class-map type network-qos R;match qos-group 3;" +
				"class-map type queuing R;match qos-group 3;policy-map type queuing Q;class R;bandwidth percent 50;class class-default;bandwidth percent 50;" +
				"policy-map type network-qos N;class R;pause no-drop;mtu 9216;system qos;service-policy type qos input S;service-policy type network-qos N;" +
				"service-policy type queuing output Q;hardware random-detect min-thresh 10g 1000 max-thresh 10g 9000 ecn qos-group 3"},
		},
	})
}

func TestNeverPassesForWantOfData(t *testing.T) {
	testCases(t, []ruleCase{
		{name: "no platform", platform: "none", files: config(""), want: "unknown ecn-above-pfc", says: "give --platform"},
		{name: "no platform, all typed", platform: "none", files: config(pause(400000, 100000)), says: "typed thresholds alone"},
		{name: "another DSCP is no fault", files: config("class-map type qos match-all ROCE;no match dscp 26;match dscp 24"), says: "Only DSCP 24"},
		{name: "a line not understood", files: config(inRoCEQueue + "shape min 0 mbps max 9 mbps"), want: "unknown lines-not-understood", says: "Line 35"},
		{name: "shares past 100%", files: config(inRoCEQueue + "bandwidth remaining percent 100"), want: "unknown lines-not-understood", says: "was not understood"},
		{name: "vPC and VXLAN are listed", files: config("vpc domain 10;interface nve1"), says: "2 vPC or VXLAN lines are not modelled: 33, 34."},
		{name: "an irrelevant config", files: files{"a.txt": "hostname a;interface Ethernet1/1;description x"}, want: "warn roce-lossy, unknown no-lossless-class", says: "show running-config ipqos"},
		{name: "a config cut short", files: files{"a.txt": strings.Split(leaf(""), "interface")[0]}, want: "warn roce-lossy, unknown no-lossless-class", says: "cut short"},
		{name: "an empty config among good ones", files: files{"leaf1.txt": leaf(""), "leaf2.txt": "", "README.md": "Ours"}, want: "unknown file-not-read", says: "empty"},
		{name: "a README among them", files: files{"leaf1.txt": leaf(""), "README.md": "Ours"}},
		{name: "counters alone", files: files{"a.txt": queuing(0, 9, 77376, 0, 0)}, want: "unknown config-missing", says: "show running-config"},
		{name: "cabling alone", files: files{"cables.csv": toHost}, want: "unknown nothing-to-judge", says: "mlnx_qos"},
		{name: "a host without its QoS", files: withHost("", job("gpu1", 106)), want: "unknown pfc-disagrees", says: "mlnx_qos"},
		{name: "a 6 Dx without its flag", files: withHost("", goodQoS()+firmware("gpu1", "ConnectX6DX", "ROCE_CC_PRIO_MASK_P1   255")), want: "unknown not-dcqcn", says: "mlxconfig"},
	})
}

func TestChangesCureTheirFindings(t *testing.T) {
	request := onFX2()
	request.Speed = 100 * unit.Gbps
	for _, broken := range []string{pause(400000, 100000) + ramp(750000, 900000), pause(100001, 100000)} {
		before := run(t, request, config(broken).write(t))
		change := before.Findings[0].Change
		if change == nil {
			t.Fatalf("no change for %s", before.outline())
		}
		changed := broken + strings.Join(change.Lines, ";")
		if got := run(t, request, config(changed).write(t)).outline(); got != "" {
			t.Errorf("after %q: %s", change.Lines, got)
		}
		if got := run(t, request, config(changed+";"+strings.Join(change.Rollback, ";")).write(t)); got.Findings[0].Summary != before.Findings[0].Summary {
			t.Errorf("after %q: %s", change.Rollback, got.outline())
		}
	}
}

func TestRepeatsAreOneFinding(t *testing.T) {
	const fault = "no priority-flow-control watch-dog-interval on"
	r := run(t, onFX2(), files{"leaf1.txt": leaf(fault), "leaf2.txt": leaf2(fault)}.write(t))
	if places := r.Findings[0].Places; r.outline() != "warn no-watchdog" || len(places) != 96 || places[95] != (audit.Place{Device: "leaf2", Port: "Ethernet1/48"}) {
		t.Errorf("%s at %v", r.outline(), places)
	}
}

func TestRealNexus9300FX2(t *testing.T) {
	shared := os.Getenv("ROCELAB_SHARED")
	if shared == "" {
		t.Skip("ROCELAB_SHARED is not set")
	}
	paths, _ := filepath.Glob(filepath.Join(shared, "samples/switch/nxos/n9k_fx2_*"))
	for _, request := range []Request{{}, onFX2()} {
		r := run(t, request, paths...)
		if len(paths) != 3 || r.exit != output.ExitFailed {
			t.Fatalf("exit %d on %v", r.exit, paths)
		}
		for words, want := range map[string]string{
			"The pause at 77 KB comes before marking at 400 KB with under 6 senders.": "fail ecn-above-pfc",
			"a buffer of 348608 B, not 147456; a pause at 77376 B, not 114688":        "warn shown-differs",
			"19,490 ingress drops on 1 port":                                          "fail no-drop-drops",
		} {
			if f := r.find(t, words); f.Verdict+" "+f.Rule != want || f.Unconfirmed || len(f.Places) != 1 || f.Places[0].Port != "Ethernet1/51" {
				t.Errorf("%+v", f)
			}
		}
		if f := r.find(t, "pause at 115 KB"); !f.Unconfirmed || f.Change != nil {
			t.Errorf("the ports that show no thresholds: %+v", f)
		}
	}
}

func TestManualListsEveryRule(t *testing.T) {
	var manual []byte
	for _, page := range []string{"check", "benchmarks", "host-rules"} {
		text, err := os.ReadFile("../../docs/" + page + ".md")
		if err != nil {
			t.Fatal(err)
		}
		manual = append(manual, text...)
	}
	for _, rule := range audit.Rules {
		if want := map[bool]int{false: 0, true: 1}[rule.Required]; !strings.Contains(string(manual), "`"+rule.Name+"`") ||
			strings.Count(string(manual), "**`"+rule.Name+"`**") != want {
			t.Errorf("the manual lacks %s, or is wrong on whether it is required", rule.Name)
		}
	}
}
