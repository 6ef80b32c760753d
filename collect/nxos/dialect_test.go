package nxos

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

func typed(t *testing.T, lines string) *Config {
	t.Helper()
	return mustRead(t, strings.ReplaceAll(lines, ";", "\n"))
}

const (
	ownClass = "class-map type network-qos N;match qos-group 3;policy-map type network-qos P;class N;mtu 2240;system qos;service-policy type network-qos P;"
	nq8      = "policy-map type network-qos P;class c-8q-nq3;mtu 2240;system qos;service-policy type network-qos P;"
	out8     = "system qos;service-policy type queuing output Q;policy-map type queuing Q;class c-out-8q-q3;"
)

func TestDialects(t *testing.T) {
	for lines, want := range map[string]Dialect{
		"version 7.3(8)N1(1);interface e1/1":                         Nexus5000,
		ownClass + "hardware unicast voq-limit":                      Nexus5000,
		"version 6.0(2)U6(10);interface e1/1":                        Nexus3000,
		"version 9.3(9) Bios:version 4.5;" + ownClass:                Nexus3000,
		ownClass + "congestion-control random-detect forward-nonecn": Nexus3000,
		"version 10.3(4a) Bios:version 01.09;interface e1/1":         Nexus9000,
		nq8:                                Nexus9000,
		ownClass:                           UnknownDialect,
		nq8 + "hardware unicast voq-limit": UnknownDialect,
		"version 9.3(9);policy-map type network-qos J;class class-default;mtu 9216": UnknownDialect,
		"version 9;interface e1/1": UnknownDialect,
	} {
		if got := typed(t, lines).Dialect(); got != want {
			t.Errorf("%s is %q, want %q", lines, got, want)
		}
	}
}

func TestSettingsByFamily(t *testing.T) {
	const (
		n5000    = "version 7.3(8)N1(1);"
		n3000    = "version 6.0(2)U6(10);"
		watchdog = "priority-flow-control watch-dog-interval on;priority-flow-control watch-dog interval 200;"
	)
	for _, test := range []struct{ lines, want string }{
		// Built-in policies.
		{nq8, "classes.7.strict=1 classes.3.strict= classes.3.weight=0 classes.0.weight=100"},
		{strings.Replace(nq8, "c-8q-nq3", "c-nq3", 1), "classes.3.strict=1 classes.7.strict= classes.0.weight=100"},
		{nq8 + "interface e1/1;service-policy type queuing output default-out-policy", "classes.3.strict=1 classes.7.strict="},
		{n5000 + ownClass, "classes.0.weight=100 classes.3.weight=0 classes.7.strict="},
		{
			n5000 + "system qos;service-policy type qos input fcoe-default-in-policy;service-policy type network-qos fcoe-default-nq-policy;" +
				"service-policy type queuing output fcoe-default-out-policy",
			"cos.3=1 classes.1.cos=3 classes.1.pfc.enabled=true classes.1.mtu=2.158KB classes.1.weight=50 classes.0.weight=50",
		},
		// Classes that a policy omits.
		{out8 + "bandwidth remaining percent 70", "classes.0.weight=30 classes.7.strict= classes.7.weight=0"},
		{out8 + "bandwidth remaining percent 70;class c-out-8q-q-default;bandwidth remaining percent 0", "classes.0.weight=0"},
		// MTU.
		{nq8 + "interface e1/1;mtu 9000", "classes.3.mtu=9KB classes.0.mtu=9KB"},
		{nq8 + "interface e1/1;no shutdown", "classes.3.mtu=1.5KB"},
		{nq8 + "interface e1/1;priority-flow-control mode on", "classes.3.mtu=9.216KB"}, // the platform's: the text does not say
		{n3000 + ownClass + "interface e1/1;mtu 9000", "classes.3.mtu=2.24KB classes.0.mtu=1.5KB"},
		{n5000 + ownClass + "interface e1/1;mtu 2000", "classes.3.mtu=2KB classes.0.mtu=1.5KB"},
		// Units. A 40G port carries 5000 bytes in a microsecond.
		{out8 + "random-detect minimum-threshold 10 us maximum-threshold 1 ms ecn", "classes.3.ecn.kmin=50KB classes.3.ecn.kmax=5MB"},
		{out8 + "random-detect minimum-threshold 10 packets maximum-threshold 20 packets ecn", "classes.3.ecn.kmin=15KB classes.3.ecn.kmax=30KB"},
		{out8 + "random-detect minimum-threshold 900 bytes maximum-threshold 2 mbytes ecn", "classes.3.ecn.kmin=900B classes.3.ecn.kmax=2MB"},
		{out8 + "random-detect minimum-threshold 1 kbytes maximum-threshold 90 kbytes", "classes.3.ecn.enabled=false classes.3.queue_limit=90KB"},
		{out8 + "random-detect ecn", "classes.3.ecn.enabled=true classes.3.ecn.kmax=200KB"},
		{out8 + "queue-limit 100 us", "classes.3.queue_limit=500KB"},
		{out8 + "queue-limit 100 packets", "classes.3.queue_limit=150KB"},
		{n3000 + "policy-map type queuing Q;class class-default;queue-limit dynamic 6;system qos;service-policy type queuing output Q", "classes.0.queue_alpha=0.5"},
		// PFC and its watchdog.
		{"priority-flow-control override-interface mode off;interface e1/1;priority-flow-control mode on", "pause.enabled=false"},
		{watchdog + "priority-flow-control watch-dog forced on", "watchdog.enabled=true watchdog.detect=200ms"},
		{watchdog + "interface e1/1;priority-flow-control watch-dog-interval on interface-multiplier 3", "watchdog.enabled=true watchdog.detect=600ms watchdog.restore=2s"},
		{watchdog + "interface e1/1;priority-flow-control watch-dog-interval on disable-action", "watchdog.enabled=false"},
	} {
		t.Run(test.lines, func(t *testing.T) { expect(t, values(typed(t, test.lines), "e1/1", forty), test.want) })
	}
}

func TestWhatIsAssumedSaysSo(t *testing.T) {
	port := portOf(typed(t, out8+"random-detect minimum-threshold 1 packets maximum-threshold 2 packets ecn;interface e1/1;shutdown"), "e1/1", forty)
	for what, origin := range map[string]source.Origin{
		"packets": port.Classes[3].ECN.Kmax.Origin, "the default class's share": port.Classes[0].Weight.Origin, "mtu": port.Classes[3].MTU.Origin,
		"the policy that nobody attached": portOf(typed(t, nq8), "", forty).Classes[7].Strict.Origin,
	} {
		if origin.Provenance != source.Assumed || origin.Basis == "" {
			t.Errorf("%s: %+v", what, origin)
		}
	}
}

func TestDefaultsGiveWayToAnEarlierConfig(t *testing.T) {
	port := portOf(mustRead(t, fixture(t, "nexus9000")), "e1/1", forty)
	typed(t, nq8+"interface e1/1;no shutdown").ApplyPort(port, "e1/1", forty)
	if c := port.Classes; c[4].Weight.V != 60 || c[7].Strict.V != 2 || c[4].MTU.V != 9000 {
		t.Errorf("weight %d, strict %d, mtu %d", c[4].Weight.V, c[7].Strict.V, c[4].MTU.V)
	}
}

func TestThresholdsMustBeComparable(t *testing.T) {
	for _, thresholds := range []string{"1 ms maximum-threshold 9 mbytes", "2 ms maximum-threshold 900 us", "3 maximum-threshold 2 packets"} {
		if _, err := ReadConfig(file(strings.ReplaceAll(out8, ";", "\n") + "random-detect minimum-threshold " + thresholds + " ecn")); err == nil {
			t.Errorf("accepted %s", thresholds)
		}
	}
}

const portLines = `hostname leaf3
interface breakout module 1 port 5,7-8 map 25g-4x
no interface breakout module 1 port 7-8 map 25g-4x
port-profile type ethernet Base
  mtu 9216
  priority-flow-control mode on
  state enabled
port-profile type ethernet Hosts
  inherit port-profile Base
  speed 100000
  state enabled
port-profile type ethernet Draft
  mtu 2000
vpc domain 4
  peer-keepalive destination 192.0.2.1
vlan 10
  vn-segment 5010
interface nve1
  shutdown
interface port-channel3
  speed 40000
  shutdown
  vpc 3
interface Ethernet1/1
  description gpu1 #2 -> rail 0
  inherit port-profile Hosts
  no shutdown
interface Ethernet1/2
  inherit port-profile Draft
  speed auto
  flowcontrol receive on
interface Ethernet1/3
  channel-group 3 mode active
  no shutdown
interface Ethernet1/3.10
  description not a port
interface Ethernet1/4
  mtu 9000
default interface Ethernet1/4
interface Ethernet1/5/2
  speed 10000
`

func TestPorts(t *testing.T) {
	for _, content := range []string{portLines, mangle(portLines, strings.TrimSpace)} {
		c := mustRead(t, content)
		var got []string
		for _, p := range c.Ports() {
			got = append(got, fmt.Sprintf("%s %q %g %d %s%s shut=%v/%v pause=%v", p.Name, p.Description.V, p.Rate.V.Gigabits(), p.MTU.V,
				p.Channel.V, p.PFCMode.V, p.Shutdown.V, p.Shutdown.Known, p.ObeysPause.V))
		}
		const want = `Ethernet1/1 "gpu1 #2 -> rail 0" 100 9216 on shut=false/true pause=false
Ethernet1/2 "" 0 0  shut=false/false pause=true
Ethernet1/3 "" 40 0 port-channel3 shut=true/true pause=false
Ethernet1/4 "" 0 0  shut=false/false pause=false
Ethernet1/5/1 "" 25 0  shut=false/false pause=false
Ethernet1/5/2 "" 10 0  shut=false/false pause=false
Ethernet1/5/3 "" 25 0  shut=false/false pause=false
Ethernet1/5/4 "" 25 0  shut=false/false pause=false
port-channel3 "" 40 0  shut=true/true pause=false`
		if strings.Join(got, "\n") != want {
			t.Errorf("got\n%s", strings.Join(got, "\n"))
		}
		if p, ok := c.Port("e1/2"); !ok || p.Rate.Known || p.At.Line != 28 || c.Hostname().V != "leaf3" {
			t.Errorf("%+v on %+v", p, c.Hostname())
		}
		if p, _ := c.Port("e1/1"); p.Rate.V != 100*unit.Gbps || p.Rate.At.Line != 10 {
			t.Errorf("%+v", p.Rate)
		}
		for status, want := range map[Status]string{
			NotModelled:   "vpc domain 4;vn-segment 5010;interface nve1;vpc 3",
			NotUnderstood: "flowcontrol receive on",
			Ignored:       "port-profile type ethernet Draft;mtu 2000;inherit port-profile Draft",
		} {
			if got := strings.Join(linesWith(c, status), ";"); got != want {
				t.Errorf("%s: %s", status, got)
			}
		}
	}
}

func TestShowPolicyMapStandsInForAConfig(t *testing.T) {
	content := fixture(t, "shown9000")
	noCommands := strings.NewReplacer("leaf2# sh policy-map sys", "", "leaf2# show policy-map interface", "")
	for _, form := range []string{content, mangle(content, strings.TrimSpace), mangle(content, manglings["spaced"]), noCommands.Replace(content)} {
		c := mustRead(t, form)
		expect(t, values(c, "e1/1", forty), `dscp.24=4 dscp.26=4 classes.4.cos=3 classes.4.pfc.enabled=true classes.4.weight=60 classes.0.weight=40
			classes.4.ecn.kmin=150KB classes.7.strict=`)
		expect(t, values(c, "e1/2", forty), "dscp.24= classes.4.pfc.enabled=true classes.7.strict=1 classes.4.ecn.enabled=")
		if lines := linesWith(c, NotUnderstood); lines != nil || c.Dialect() != Nexus9000 {
			t.Errorf("%s; not understood: %q", c.Dialect(), lines)
		}
	}
	c := mustRead(t, content+"priority-flow-control watch-dog interval 300")
	expect(t, values(c, "e1/1", forty), "watchdog.detect=300ms")
	if line, _ := c.Quote(portOf(c, "e1/1", forty).ByDSCP[26].Origin); line.At.Line != 36 || line.Text != "match dscp 24,26" {
		t.Errorf("DSCP 26 comes from %+v", line)
	}
}

func TestShownPoliciesOfANexus5000(t *testing.T) {
	c := typed(t, "n5k# show policy-map system;Type network-qos policy-maps;====;policy-map type network-qos P;class type network-qos N;"+
		"match qos-group 3;pause no-drop;Service-policy (qos) input: C;policy statistics status: disabled;Class-map (qos): R (match-all);"+
		"Match: cos 3;set qos-group 3;Service-policy (queuing) output: Q;Class-map (queuing): RQ (match-any);Match: qos-group 3;"+
		"bandwidth percent 80;n5k# show policy-map interface control-plane;Control Plane;Service-policy input: copp;class-map copp-arp (match-any);"+
		"set cos 1;Vlan5;Service-policy (qos) input: V")
	expect(t, values(c, "", forty), "cos.3=3 classes.3.pfc.enabled=true classes.3.weight=80 classes.0.weight=20")
	if got := linesWith(c, NotUnderstood); len(got) != 1 || got[0] != "service-policy type qos input V" {
		t.Errorf("not understood: %q", got)
	}
}

func TestAListOfPoliciesIsNotTakenForUnusedOnes(t *testing.T) {
	c := typed(t, "Type qos policy-maps;policy-map type qos C;class R;set qos-group 3")
	if got := linesWith(c, NotUnderstood); len(got) != 1 || got[0] != "policy-map type qos C" {
		t.Errorf("not understood: %q", got)
	}
}

func TestQoSTextReadsBackTheSame(t *testing.T) {
	for _, content := range []string{fixture(t, "nexus5600"), fixture(t, "nexus9000"), fixture(t, "shown9000"), "version 10.3(4a)\n" + portLines} {
		c := mustRead(t, content)
		again := mustRead(t, c.QoSText())
		for _, port := range []string{"", "e1/1", "e1/2", "e1/3"} {
			if diff := cmp.Diff(values(c, port, forty), values(again, port, forty)); diff != "" {
				t.Errorf("%s: %s", port, diff)
			}
		}
	}
}
