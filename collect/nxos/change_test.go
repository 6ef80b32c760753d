package nxos

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/unit"
)

var suggestions = map[string]func(*Config) (finding.Change, bool){
	"drain":   func(c *Config) (finding.Change, bool) { return c.ChangeProxyDrain(forty, 38*unit.Gbps) },
	"marking": func(c *Config) (finding.Change, bool) { return c.ChangeMarking(3, forty, 50, 150) },
	"ramp": func(c *Config) (finding.Change, bool) {
		return c.ChangeRamp("e1/1", 4, 20*unit.KB, 60*unit.KB, 0.07, 2)
	},
	"mtu 4":     func(c *Config) (finding.Change, bool) { return c.ChangeMTU(4, 9216) },
	"starved 4": func(c *Config) (finding.Change, bool) { return c.ChangeStarved("e1/1", 4) },
	"voq":       func(c *Config) (finding.Change, bool) { return c.ChangeVOQLimit(0) },
	"pause 3":   func(c *Config) (finding.Change, bool) { return c.ChangePause(3, 9000, 5000, 3000) },
	"pause 4":   func(c *Config) (finding.Change, bool) { return c.ChangePause(4, 9000, 5000, 3000) },
	"mtu":       func(c *Config) (finding.Change, bool) { return c.ChangeMTU(3, 9216) },
	"starved":   func(c *Config) (finding.Change, bool) { return c.ChangeStarved("", 0) },
	"dscp":      func(c *Config) (finding.Change, bool) { return c.ChangeToDefaultClass("", 0) },
}

type failer interface {
	Fatalf(format string, args ...any)
}

// roundTrip returns the changed config, having checked that the rollback restores every value.
func roundTrip(t failer, c *Config, change finding.Change) *Config {
	changed, err := c.With(change.Lines)
	if err != nil {
		t.Fatalf("%q: %v", change.Lines, err)
	}
	restored, err := changed.With(change.Rollback)
	if err != nil {
		t.Fatalf("%q: %v", change.Rollback, err)
	}
	for _, rate := range hardwareSpeeds {
		if diff := cmp.Diff(values(c, "e1/1", rate), values(restored, "e1/1", rate)); diff != "" {
			t.Fatalf("%q does not undo %q: %s", change.Rollback, change.Lines, diff)
		}
	}
	if change.Purpose == "" || change.Ports == "" || change.Interrupts == "" || change.Verify == "" {
		t.Fatalf("incomplete: %+v", change)
	}
	return changed
}

func TestChangesUseTheConfigsOwnWords(t *testing.T) {
	const takeFive = "policy-map type queuing Share;class type queuing StorageQ;bandwidth percent 95;class type queuing class-default;bandwidth percent 5"
	for _, test := range []struct{ fixture, suggestion, lines, ports, after string }{
		{"nexus5600", "drain", "hardware pq-drain 10g 9800 40g 38000", "every 40G port", "marker.proxy.drain=38Gbps"},
		{"nexus5600", "marking", "hardware random-detect min-thresh 10g 50000 40g 50 max-thresh 10g 100000 40g 150 ecn qos-group 3", "every 40G port", "classes.3.ecn.kmin=50"},
		{"nexus5600", "voq", "no hardware unicast voq-limit", "every port", "voq.limit=none"},
		{"nexus5600", "pause 3", "policy-map type network-qos Carry;class type network-qos StorageN;pause no-drop buffer-size 9000 pause-threshold 5000 resume-threshold 3000", "every port", "classes.3.pfc.xoff=5KB"},
		{"nexus5600", "mtu", "policy-map type network-qos Carry;class type network-qos StorageN;mtu 9216", "every port", "classes.3.mtu=9.216KB"},
		{"nexus5600", "starved", takeFive, "every port", "classes.0.weight=5 classes.3.weight=95"},
		{"nexus5600", "dscp", takeFive + ";class-map type qos match-any Notify;no match dscp 0", "every port", "dscp.0= dscp.48=5 classes.0.weight=5"},
		{"nexus9000", "ramp", "policy-map type queuing Out;class type queuing c-out-8q-q4;random-detect minimum-threshold 20 kbytes maximum-threshold 60 kbytes drop-probability 7 weight 2 ecn", "every port", "classes.4.ecn.kmin=20KB classes.4.ecn.kmax=60KB classes.4.weight=60"},
		{"nexus9000", "pause 4", "policy-map type queuing In;class type queuing c-in-q4;pause buffer-size 9000 pause-threshold 5000 resume-threshold 3000", "Ethernet1/1, Ethernet1/2, Ethernet1/10, port-channel7", "classes.4.pfc.xoff=5KB classes.4.cos=3"},
	} {
		c := mustRead(t, fixture(t, test.fixture))
		change, _ := suggestions[test.suggestion](c)
		if got := mangle(strings.Join(change.Lines, "\n"), strings.TrimSpace); got != strings.ReplaceAll(test.lines, ";", "\n") || change.Ports != test.ports {
			t.Fatalf("%s: %q on %s", test.suggestion, change.Lines, change.Ports)
		}
		expect(t, values(roundTrip(t, c, change), "e1/1", forty), test.after)
	}
}

func TestChangesThatCannotBeWritten(t *testing.T) {
	old, other := mustRead(t, fixture(t, "nexus5600")), mustRead(t, fixture(t, "nexus9000"))
	twice := mustRead(t, fixture(t, "nexus5600")+"class-map Storage\nmatch dscp 0")
	made := func(_ finding.Change, ok bool) bool { return ok }
	for why, ok := range map[string]bool{
		"another family's drain":   made(other.ChangeProxyDrain(forty, unit.Gbps)),
		"another family's marking": made(other.ChangeMarking(4, forty, 1, 2)),
		"another family's VOQs":    made(other.ChangeVOQLimit(5)),
		"another family's ramp":    made(old.ChangeRamp("", 3, 1000, 2000, 1, 0)),
		"the same ramp":            made(mustRead(t, fixture(t, "shown9000")).ChangeRamp("e1/1", 4, 150*unit.KB, 3*unit.MB, 0.07, 0)),
		"a ramp beside AFD":        made(mustRead(t, fixture(t, "nexus9000")+"policy-map type queuing Out\nclass c-out-8q-q4\nafd queue-desired 600 kbytes").ChangeRamp("", 4, 1000, 2000, 1, 0)),
		"another speed":            made(old.ChangeProxyDrain(25*unit.Gbps, unit.Gbps)),
		"the same drain":           made(old.ChangeProxyDrain(forty, 39800*unit.Mbps)),
		"the same cap":             made(old.ChangeVOQLimit(1024)),
		"too high a cap":           made(old.ChangeVOQLimit(16385)),
		"min above max":            made(old.ChangeMarking(3, forty, 2, 1)),
		"no such group":            made(old.ChangeMarking(8, forty, 1, 2)),
		"a lossy group":            made(old.ChangePause(5, 3, 2, 1)),
		"no headroom":              made(old.ChangePause(3, 2, 2, 1)),
		"a group with a share":     made(old.ChangeStarved("", 3)),
		"a DSCP in two classes":    made(twice.ChangeToDefaultClass("", 0)),
		"no ports":                 made(ChangePFCOn(nil)),
	} {
		if ok {
			t.Errorf("wrote a change for %s", why)
		}
	}
}

// Each change is made to a config that may lack the line, and that earlier changes have edited.
func TestChangesGiveTheirValuesAndRollBack(t *testing.T) {
	content := fixture(t, "nexus5600")
	starts := []*Config{
		mustRead(t, content),
		mustRead(t, regexp.MustCompile(`(?m)^hardware .*`).ReplaceAllString(content, "")),
		mustRead(t, strings.Replace(content, "pause no-drop", "pause no-drop pfc-cos 2", 1)),
	}
	rapid.Check(t, func(t *rapid.T) {
		c := rapid.SampledFrom(starts).Draw(t, "config")
		for range 2 {
			rate := rapid.SampledFrom(hardwareSpeeds[:]).Draw(t, "rate")
			low, gap := rapid.Int64Range(1, 16384).Draw(t, "low"), rapid.Int64Range(1, 1e6).Draw(t, "gap")
			group := device.Group(rapid.IntRange(0, 7).Draw(t, "group"))
			cos := portOf(c, "", rate).Classes[3].CoS.V
			step := func(change finding.Change, ok bool) *device.Port {
				if ok {
					c = roundTrip(t, c, change)
				}
				return portOf(c, "", rate)
			}
			var got, want [4]int64
			switch rapid.IntRange(0, 3).Draw(t, "change") {
			case 0:
				want[0] = gap * 1e6
				got[0] = int64(step(c.ChangeProxyDrain(rate, unit.Rate(want[0]))).Marker.Proxy.Drain.V)
			case 1:
				ecn := step(c.ChangeMarking(group, rate, low, low+gap)).Classes[group].ECN
				got, want = [4]int64{ecn.Kmin.V.Bare, ecn.Kmax.V.Bare}, [4]int64{low, low + gap}
			case 2:
				got[0], want[0] = int64(step(c.ChangeVOQLimit(int(low-1))).VOQ.Limit.V), (low-1)*320
			case 3:
				class := step(c.ChangePause(3, unit.Bytes(low+3*gap), unit.Bytes(low+gap), unit.Bytes(low))).Classes[3]
				got = [4]int64{int64(class.PFC.XON.V), int64(class.PFC.XOFF.V), int64(class.PFC.Headroom.V.Bytes), int64(class.CoS.V)}
				want = [4]int64{low, low + gap, 2 * gap, int64(cos)}
			}
			if got != want {
				t.Fatalf("got %v, want %v", got, want)
			}
		}
	})
}

func TestABuiltInPolicyIsCopiedToBeChanged(t *testing.T) {
	c := mustRead(t, fixture(t, "nexus9000")+"system qos\nno service-policy type queuing output Out")
	for name, want := range map[string]string{
		"ramp":      "classes.4.ecn.enabled=true classes.4.ecn.kmax=60KB classes.7.strict=1 classes.0.weight=100",
		"starved 4": "classes.4.weight=5 classes.0.weight=95 classes.7.strict=1",
	} {
		change, ok := suggestions[name](c)
		if !ok || strings.Contains(strings.Join(change.Lines, ";"), "default-8q-out-policy") {
			t.Fatalf("%s: %q", name, change.Lines)
		}
		expect(t, values(roundTrip(t, c, change), "e1/1", forty), want)
	}
}

func TestANexus9000GetsItsMTUOnTheInterface(t *testing.T) {
	c := mustRead(t, fixture(t, "nexus9000")+"interface e1/1-2,e1/10\nno mtu\ninterface e1/5\nservice-policy input Sort")
	change, _ := c.ChangeMTU(4, 9216)
	changed := roundTrip(t, c, change)
	for port, want := range map[string]string{"e1/1": "9.216KB", "e1/5": "9.216KB", "e1/4": "1.5KB"} {
		expect(t, values(changed, port, forty), "classes.4.mtu="+want)
	}
}

func TestMembersAreChangedThroughTheirPortChannel(t *testing.T) {
	c := mustRead(t, fixture(t, "nexus9000")+"interface po7\nmtu 9000")
	change, _ := c.ChangeMTU(4, 9216)
	if !slices.Equal(change.Lines[:2], []string{"interface port-channel7", "  mtu 9216"}) {
		t.Errorf("%q", change.Lines)
	}
	expect(t, values(roundTrip(t, c, change), "e1/1", forty), "classes.4.mtu=9.216KB")
}
