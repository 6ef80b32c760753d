package check

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/source"
)

func TestWaivers(t *testing.T) {
	drops := queuing(0, 9, 77376, 100, 1) + strings.ReplaceAll(queuing(0, 9, 77376, 20, 1), "1/1", "1/2")
	shape := config(inRoCEQueue + "shape min 0 mbps max 9 mbps;hardware qos x")
	// The unread line could overturn the fault, until it is waived.
	doubted := config(pause(400000, 100000) + ramp(750000, 900000) + "congestion-control x")
	for _, test := range []struct {
		files              files
		waiver, want, says string
		unused             bool
	}{
		{files: withShown("", drops), waiver: "no-drop-drops: a known test"},
		{files: withShown("", drops), waiver: "NO-DROP-DROPS device=LEAF1 :a known test"},
		{files: withShown("", drops), waiver: "no-drop-drops device=leaf2: x", want: "fail no-drop-drops", says: "120 ingress drops on 2 ports", unused: true},
		{files: withShown("", drops), waiver: "no-drop-drops device=leaf1 port=e1/1: x", want: "fail no-drop-drops", says: " 20 ingress drops on 1 port"},
		{files: config(pause(100001, 100000)), waiver: "headroom-small port=Eth1/1: x", want: "fail headroom-small", says: "Ethernet1/2, Ethernet1/3, Ethernet1/4 and 44 more"},
		{files: cabledToHost("", qos("pcp", 0, 3)), waiver: "trust-disagrees device=gpu1 port=eth0: tagged"},
		{files: config(""), waiver: "ecn-above-pfc: it passes anyway", unused: true},
		{files: shape, waiver: "lines-not-understood line=35: x", want: "unknown lines-not-understood", says: "Line 36"},
		{files: shape, waiver: `lines-not-understood line="hardware  qos": see: this`, want: "unknown lines-not-understood", says: "Line 35"},
		{files: shape, waiver: `lines-not-understood line="hard": x`, want: "unknown lines-not-understood", says: "2 QoS lines", unused: true},
		{files: shape, waiver: "lines-not-understood file=leaf1.txt: x"},
		{files: shape, waiver: "lines-not-understood file=f1.txt line=35: x", want: "unknown lines-not-understood", unused: true},
		{files: doubted, waiver: "no-watchdog: x", want: "unknown ecn-above-pfc, unknown lines-not-understood", unused: true},
		{files: doubted, waiver: "lines-not-understood: x", want: "fail ecn-above-pfc"},
		{files: files{"leaf1.txt": leaf(""), "notes.txt": "Ours"}, waiver: "file-not-read file=notes.txt: prose"},
	} {
		t.Run(test.waiver, func(t *testing.T) {
			byFlag, byFile := onFX2(), onFX2()
			byFlag.Waivers = []string{test.waiver}
			plain := test.files.write(t)
			// A waiver file may lie among the configs, as Windows saved it.
			test.files["waivers.txt"] = "\ufeff# Ours\r;\r;" + test.waiver + "\r"
			beside := test.files.write(t)
			delete(test.files, "waivers.txt")
			byFile.WaiverFiles = []string{filepath.Join(beside, "waivers.txt")}
			for _, r := range []result{run(t, byFlag, plain), run(t, byFile, beside)} {
				if r.outline() != test.want || r.Passed != (test.want == "") || (len(r.Waivers[0].Findings) == 0) != test.unused ||
					strings.Contains(r.Summary, "1 unused waiver") != test.unused {
					t.Errorf("%s: %s, %+v", r.Summary, r.outline(), r.Waivers)
				}
				r.find(t, test.says)
			}
		})
	}
}

func TestBadWaivers(t *testing.T) {
	for line, want := range map[string]string{
		"no-watchdog":                    "gives no reason",
		"no-watchdog port=e1/1:  ":       "gives no reason",
		"no-watchdg: x":                  `did you mean "no-watchdog"`,
		"no-watchdog because":            "this is not a waiver",
		"no-watchdog switch=a: x":        "switch is unknown",
		"no-watchdog port=a port=b: x":   "repeated",
		`no-watchdog device="": x`:       "empty",
		`no-watchdog line="unclosed: x`:  "this is not a waiver",
		"no-watchdog device=: anywhere?": "this is not a waiver",
	} {
		_, err := readWaivers(nil, []string{line})
		if output.ExitCode(err) != output.ExitBadInput || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", line, err)
		}
	}
}

func FuzzWaiver(f *testing.F) {
	f.Add(`not-dcqcn device=gpu1 port=0000:4b:00.0 line="a: b": ZTR is meant`)
	f.Add("no-watchdog:")
	f.Fuzz(func(t *testing.T, line string) {
		if w, err := parseWaiver(line, source.Position{}); err == nil && (w.reason == "" || !strings.HasPrefix(line, w.target)) {
			t.Errorf("%+v", w)
		}
	})
}
