package knob

import (
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios"
)

func scenario(t *testing.T, devices string) *scenarios.Scenario {
	t.Helper()
	s, err := scenarios.Parse(text.File{Name: "t.yaml", Text: devices + `
topology: {dumbbell: {hosts_per_side: 2, rate: 10G, uplink_rate: 40G}}
traffic: [{flow: {from: h0, to: h2, size: 1KB}}]`}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestEveryPointIsOneThatThePlatformTakes(t *testing.T) {
	var all []*scenarios.Scenario
	for _, platform := range profile.Platforms() {
		all = append(all, scenario(t, "switch.platform: "+platform.Name))
	}
	rapid.Check(t, func(t *rapid.T) {
		s := all[rapid.IntRange(0, len(all)-1).Draw(t, "platform")]
		space, err := New(Names(), []*scenarios.Scenario{s})
		if err != nil {
			t.Fatal(err)
		}
		n := len(space.Today())
		setting := space.At(rapid.SliceOfN(rapid.Float64Range(-0.2, 1.2), n, n).Draw(t, "point"))
		tuned, err := s.Vary(scenarios.Variation{Set: setting.Set}) // which refuses a Nexus 5600's pmax
		if err != nil {
			t.Fatal(err)
		}
		port := s.Fabric.Nodes[slices.IndexFunc(s.Fabric.Switches, isSwitch)].Ports[0]
		class, sw := tuned.Fabric.Ports[port].Classes[s.RoCEGroup(port)], s.Fabric.SwitchAt(port)
		for _, depth := range []unit.Bytes{class.ECN.Kmin.V.Size, class.ECN.Kmax.V.Size, class.PFC.XOFF.V, class.PFC.XON.V} {
			if depth > sw.Buffer.V || depth%sw.Cell.V != 0 && sw.Platform != profile.Generic {
				t.Fatalf("%s is no depth for %s: %s", depth, sw.Platform, setting.Key())
			}
		}
		percent, power := 100*float64(class.ECN.Pmax.V), math.Log2(float64(class.PFC.Alpha.V))
		if percent < 1 || math.Abs(percent-math.Round(percent)) > 1e-9 || power != math.Round(power) {
			t.Fatalf("pmax or alpha is between steps: %s", setting.Key())
		}
	})
}

func isSwitch[S any](settings *S) bool { return settings != nil }

func TestTodayAndFasterPortsKeepTheirValues(t *testing.T) {
	s := scenario(t, `
nic.profile: connectx
switch:
  pfc: {xoff: 100KB, xon: 80KB}
  ecn: {kmin: 50KB, kmax: 200KB, pmax: 5%}
  by_rate: {40G: {ecn: {kmin: 100KB, kmax: 400KB}}}`)
	space, err := New([]string{"PFC", "ecn", "dce_tcp_g"}, []*scenarios.Scenario{s})
	if err != nil {
		t.Fatal(err)
	}
	want := "switch.ecn.kmin=50KB switch.ecn.kmax=200KB switch.ecn.pmax=5% switch.by_rate.40Gbps.ecn.kmin=100KB " +
		"switch.by_rate.40Gbps.ecn.kmax=400KB switch.pfc.xoff=100KB switch.pfc.xon=80KB nic.dcqcn.dce_tcp_g=1019 "
	if got := space.At(space.Today()).Key(); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestBareNumbersStayWhenTheirUnitChanges(t *testing.T) {
	bytes, cells := scenario(t, "switch.platform: nexus-5600"), scenario(t, "switch: {platform: nexus-5600, marker.unit: cells}")
	got := Retype(Setting{Set: []scenarios.Override{{Path: "switch.ecn.kmin", Value: "1KB"}}}, bytes, cells)
	if got.Key() != "switch.ecn.kmin=320KB " {
		t.Errorf("got %s", got.Key())
	}
}

func TestKnobsThatWouldDoNothingAreRefused(t *testing.T) {
	for _, c := range []struct{ knob, devices, want string }{
		{"nic", "nic.cc: none", "no NIC runs DCQCN"},
		{"pfc", "switch.pfc.enabled: false", "PFC is off"},
		{"pfc", "switches.s0.pfc.xoff: 50KB", "some ports pause at a fixed xoff"},
		{"rpg_ai_rat", "", "rpg_ai_rate"},
	} {
		if _, err := New([]string{c.knob}, []*scenarios.Scenario{scenario(t, c.devices)}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %q: got %v, want %q", c.knob, c.devices, err, c.want)
		}
	}
}
