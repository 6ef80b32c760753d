package nxos

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

var nexusPlatforms = []string{profile.Nexus5600, "nexus-3100", "nexus-9300-fx2"}

// keys are settings by their scenario keys.
type keys map[string]string

func (k keys) put(value any, format string, args ...any) {
	k[fmt.Sprintf(format, args...)] = fmt.Sprint(value)
}

func portWith(t failer, platform *profile.Platform, name string, rate unit.Rate, all ...keys) PortSettings {
	port := platform.Port(rate)
	for _, k := range all {
		for key, value := range k {
			field, err := setting.Find(&port, strings.Split(key, "."))
			if err == nil {
				err = field.Set(value, source.Origin{Provenance: source.Configured})
			}
			if err != nil {
				t.Fatalf("%s=%s: %v", key, value, err)
			}
		}
	}
	return PortSettings{name, rate, &port, func(h device.Headroom) unit.Bytes {
		if h.Auto {
			return 50 * unit.KB
		}
		return h.Bytes
	}}
}

func drawPause(t *rapid.T, k keys, g int) {
	xon := rapid.IntRange(0, 100_000).Draw(t, "xon")
	k.put(unit.Bytes(xon), "classes.%d.pfc.xon", g)
	k.put(unit.Bytes(xon+rapid.IntRange(1, 100_000).Draw(t, "gap")), "classes.%d.pfc.xoff", g)
	k.put(unit.Bytes(rapid.IntRange(1, 500_000).Draw(t, "headroom")), "classes.%d.pfc.headroom", g)
}

func drawRamp(t *rapid.T, k keys, g int) {
	scale := rapid.SampledFrom([]unit.Bytes{1, 1000}).Draw(t, "scale")
	kmin := scale * unit.Bytes(rapid.IntRange(1, 3000).Draw(t, "kmin"))
	k.put(true, "classes.%d.ecn.enabled", g)
	k.put(kmin, "classes.%d.ecn.kmin", g)
	k.put(kmin+scale*unit.Bytes(rapid.IntRange(0, 3000).Draw(t, "span")), "classes.%d.ecn.kmax", g)
}

// drawSwitch draws settings that a dialect can express: those of every port, and each port's own.
func drawSwitch(t *rapid.T, d Dialect) (shared keys, own []keys) {
	groups := rapid.SliceOfNDistinct(rapid.IntRange(1, 7), 2, 4, rapid.ID).Draw(t, "groups")
	roce, shared := groups[0], keys{}
	shared.put(true, "classes.%d.pfc.enabled", roce)
	shared.put(rapid.IntRange(0, 7).Draw(t, "cos"), "classes.%d.cos", roce)
	if d == Nexus5000 {
		drawPause(t, shared, roce)
		drawRamp(t, shared, roce)
		shared.put(320*unit.Bytes(rapid.IntRange(4, 16384).Draw(t, "cells")), "voq.limit")
		shared.put(unit.Mbps*unit.Rate(rapid.IntRange(1, 40_000).Draw(t, "drain")), "marker.proxy.drain")
		shared.put(unit.Bytes(rapid.IntRange(1, 200_000).Draw(t, "reserve")), "classes.%d.pfc.reserve", roce)
	} else {
		interval := unit.Millisecond * unit.Time(rapid.IntRange(100, 1000).Draw(t, "interval"))
		shared.put(true, "watchdog.enabled")
		shared.put(interval*unit.Time(rapid.IntRange(1, 10).Draw(t, "shutdown")), "watchdog.detect")
		shared.put(interval*unit.Time(rapid.IntRange(1, 60).Draw(t, "restore")), "watchdog.restore")
		shared.put(rapid.Bool().Draw(t, "drops"), "classes.%d.ecn.drop_non_ect", roce)
	}
	mtu := func(k keys, groups ...int) {
		size := unit.Bytes(rapid.IntRange(1500, 9216).Draw(t, "mtu"))
		for _, g := range groups {
			k.put(size, "classes.%d.mtu", g)
		}
	}
	for _, g := range append(groups, 0) {
		if d != Nexus9000 {
			mtu(shared, g)
		}
	}
	for range rapid.IntRange(1, 3).Draw(t, "ports") {
		k := keys{}
		for i, dscp := range rapid.SliceOfNDistinct(rapid.IntRange(0, 63), len(groups), 40, rapid.ID).Draw(t, "dscps") {
			k.put(groups[i%len(groups)], "dscp.%d", dscp)
		}
		if rapid.Bool().Draw(t, "by cos") {
			k.put(groups[1], "cos.%d", groups[1])
		}
		k.put(1, "classes.%d.strict", groups[1])
		for _, g := range slices.Concat([]int{0, roce}, groups[2:]) {
			k.put(rapid.IntRange(0, 25).Draw(t, "weight"), "classes.%d.weight", g)
		}
		if d != Nexus5000 {
			drawPause(t, k, roce)
			drawRamp(t, k, roce)
			k.put(fmt.Sprint(rapid.IntRange(1, 100).Draw(t, "pmax"), "%"), "classes.%d.ecn.pmax", roce)
			k.put(rapid.IntRange(0, 15).Draw(t, "averaging"), "classes.%d.ecn.weight", roce)
			k.put(unit.Bytes(rapid.IntRange(1000, 9_000_000).Draw(t, "limit")), "classes.0.queue_limit")
		}
		if d == Nexus9000 {
			mtu(k, append(groups, 0)...)
		}
		own = append(own, k)
	}
	return shared, own
}

// The values read back are compared with those drawn, so this does not rest on Write's own comparison.
func TestWrittenLinesReadBackTheSame(t *testing.T) {
	for _, name := range nexusPlatforms {
		platform, _ := profile.FindPlatform(name)
		_, dialect := dialectOf(platform)
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			shared, own := drawSwitch(t, dialect)
			var ports []PortSettings
			for i, k := range own {
				ports = append(ports, portWith(t, platform, fmt.Sprint("Eth1/", i+1), hardwareSpeeds[i%2], shared, k))
			}
			written, err := Write(platform, ports)
			if err != nil || written.Losses != nil {
				t.Fatalf("%v: %+v", err, written)
			}
			c, err := ReadConfig(file(strings.Join(written.Lines, "\n")))
			if err != nil || c.Dialect() != dialect || linesWith(c, NotUnderstood) != nil {
				t.Fatalf("%v: %q", err, written.Lines)
			}
			for i, p := range ports {
				back := platform.Port(p.Rate)
				c.ApplyPort(&back, p.Name, p.Rate)
				for field := range setting.All(&back) {
					got := field.Text()
					if dialect == Nexus5000 && strings.Contains(field.Path, "ecn.km") { // a bare number of bytes
						var size unit.Bytes
						if size.UnmarshalText([]byte(got+"B")) == nil {
							got = size.String()
						}
					}
					if want := shared[field.Path] + own[i][field.Path]; want != "" && got != want {
						t.Fatalf("%s of %s is %s, want %s", field.Path, p.Name, got, want)
					}
				}
			}
		}))
	}
}

func TestWhatCannotBeWrittenIsListed(t *testing.T) {
	roce := keys{"dscp.26": "3", "classes.3.pfc.enabled": "true", "classes.3.ecn.enabled": "true"}
	for _, test := range []struct {
		platform string
		second   keys // on the second port
		want     []Loss
	}{
		{"nexus-9300-fx2", keys{}, nil},
		{"nexus-9300-fx2", keys{"classes.3.ecn.pmax": "2.4%"}, []Loss{{Key: "classes.3.ecn.pmax", Wanted: "2.4%", Got: "2%"}}},
		{"nexus-9300-fx2", keys{"classes.3.mtu": "4200"}, []Loss{{Key: "classes.3.mtu", Wanted: "4.2KB", Got: "9.216KB"}}},
		{"nexus-9300-fx2", keys{"watchdog.enabled": "true", "watchdog.detect": "1ms"}, []Loss{{Key: "watchdog.detect", Wanted: "1ms", Got: "100ms"}}},
		{"nexus-9300-fx2", keys{"pause.quanta": "1000"}, []Loss{{Key: "pause.quanta", Wanted: "1000", Got: "65535"}}},
		{"nexus-9300-fx2", keys{"classes.5.ecn.enabled": "true"}, nil}, // no traffic reaches it
		{profile.Nexus5600, keys{"classes.3.ecn.kmin": "7KB"}, []Loss{{Key: "classes.3.ecn.kmin", Wanted: "7KB", Got: "5KB"}}},
	} {
		platform, _ := profile.FindPlatform(test.platform)
		written, err := Write(platform, []PortSettings{portWith(t, platform, "e1/1", forty, roce), portWith(t, platform, "e1/2", forty, roce, test.second)})
		if err != nil {
			t.Fatal(err)
		}
		for i := range test.want {
			test.want[i].Ports = []string{"Ethernet1/2"}
		}
		if diff := cmp.Diff(test.want, written.Losses); diff != "" {
			t.Errorf("%v: %s", test.second, diff)
		}
	}
}

func TestWriteRefusesOtherPortNames(t *testing.T) {
	platform, _ := profile.FindPlatform(profile.Generic)
	for _, name := range []string{"swp1", "Ethernet1/1\nreload", "po1"} {
		if _, err := Write(platform, []PortSettings{portWith(t, platform, name, forty)}); err == nil {
			t.Errorf("wrote lines for %q", name)
		}
	}
}
