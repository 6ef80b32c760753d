package profile_test

import (
	"strings"
	"testing"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

var rates = []unit.Rate{10 * unit.Gbps, 25 * unit.Gbps, 40 * unit.Gbps, 100 * unit.Gbps, 400 * unit.Gbps, 800 * unit.Gbps}

// checkValues holds each value to its own range, and to reading back as it prints.
func checkValues[S comparable](t *testing.T, name string, settings S) {
	t.Helper()
	retyped := settings
	for field := range setting.All(&retyped) {
		origin := field.Origin()
		if origin.Provenance == "" {
			continue
		}
		if origin.Basis == "" || origin.Provenance != source.Documented && origin.Provenance != source.Assumed {
			t.Errorf("%s: %s has no stated basis", name, field.Path)
		}
		if err := field.Set(field.Text(), origin); err != nil || retyped != settings {
			t.Fatalf("%s: %s does not read back: %s, %v", name, field.Path, field.Text(), err)
		}
	}
}

func TestPlatforms(t *testing.T) {
	for _, platform := range profile.Platforms() {
		if found, ok := profile.FindPlatform(strings.ToUpper(platform.Name)); !ok || found.Summary != platform.Summary {
			t.Errorf("%s is not found by name", platform.Name)
		}
		sw := platform.Switch()
		checkValues(t, platform.Name, sw)
		for _, rate := range rates {
			port := platform.Port(rate)
			checkValues(t, platform.Name, port)
			pfc := port.Classes[3].PFC
			if kmin, kmax := port.Ramp(3, sw.Cell.V); kmin > kmax || pfc.Dynamic() == pfc.XOFF.IsSet() || pfc.XON.V > pfc.XOFF.V {
				t.Errorf("%s at %s: the thresholds do not fit together", platform.Name, rate)
			}
			if port.Lossless(3) || port.Classes[3].ECN.Enabled.V {
				t.Errorf("%s leaves the factory with PFC or ECN on", platform.Name)
			}
		}
		for key := range platform.Lacks {
			if _, err := setting.Find(new(device.Class), strings.Split(key, ".")); err != nil {
				t.Errorf("%s lacks %s, which is no key", platform.Name, key)
			}
		}
		checkUnknowns(t, platform.Unknowns)
	}
}

func checkUnknowns(t *testing.T, unknowns []profile.Unknown) {
	t.Helper()
	for _, unknown := range unknowns {
		for _, answer := range unknown.Answers {
			for _, set := range answer.Set {
				field, err := setting.Find(new(device.Port), strings.Split(set.Key, "."))
				if err != nil || field.Set(set.Value, source.Origin{}) != nil {
					t.Errorf("%s: %v is no setting of a port", answer.Label, set)
				}
			}
			checkUnknowns(t, answer.Then)
		}
	}
}

func TestAdapters(t *testing.T) {
	for _, adapter := range profile.Adapters() {
		for _, rate := range rates {
			checkValues(t, adapter.Name, adapter.NIC(rate))
		}
	}
}

func TestSetUpRoCE(t *testing.T) {
	platform, _ := profile.FindPlatform(profile.Generic)
	adapter, _ := profile.FindAdapter(profile.Paper)
	port, nic := platform.Port(rates[0]), adapter.NIC(rates[0])
	profile.SetUpRoCE(&port, &nic)
	if roce, cnp := port.Classify(nic.RoCELabel()), port.Classify(nic.CNPLabel()); roce != 3 || cnp != 6 {
		t.Fatalf("DSCP 26 and 48 are in groups %d and %d, want 3 and 6", roce, cnp)
	}
	for g, class := range port.Classes {
		if port.Lossless(device.Group(g)) != (g == 3) || class.ECN.Enabled.V != (g == 3) || (class.Strict.V > 0) != (g == 6) {
			t.Errorf("group %d is set up wrongly", g)
		}
	}
	// Ethernet 14, IPv4 20, UDP 8, BTH 12, ICRC 4 and FCS 4.
	if got := nic.DataFrame(1024); got != 1024+14+20+8+12+4+4 {
		t.Errorf("a full frame is %d bytes", got)
	}
}
