package nxos

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "40"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	m.Run()
}

const forty = 40 * unit.Gbps

func fixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func file(content string) text.File { return text.File{Name: "c.txt", Text: content} }

func mustRead(t testing.TB, content string) *Config {
	t.Helper()
	c, err := ReadConfig(file(content))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func portOf(c *Config, name string, rate unit.Rate) *device.Port {
	platform, _ := profile.FindPlatform(profile.Generic)
	port := platform.Port(rate)
	c.ApplyPort(&port, name, rate)
	return &port
}

// values spells each setting of a port by its scenario key.
func values(c *Config, name string, rate unit.Rate) map[string]string {
	all := map[string]string{}
	for field := range setting.All(portOf(c, name, rate)) {
		if field.Origin().Provenance != "" {
			all[field.Path] = field.Text()
		}
	}
	return all
}

// expect checks settings given as "key=value key=value". An empty value means unset.
func expect(t *testing.T, got map[string]string, want string) {
	t.Helper()
	for pair := range strings.FieldsSeq(want) {
		if key, value, _ := strings.Cut(pair, "="); got[key] != value {
			t.Errorf("%s is %q, want %q", key, got[key], value)
		}
	}
}

func linesWith(c *Config, status Status) (texts []string) {
	for _, line := range c.Lines {
		if line.Status == status {
			texts = append(texts, line.Text)
		}
	}
	return texts
}

func TestNexus5600Settings(t *testing.T) {
	c := mustRead(t, fixture(t, "nexus5600"))
	expect(t, values(c, "", forty), `dscp.0=5 dscp.48=5 dscp.24=3 dscp.26=3 dscp.25= cos.3=
		classes.3.cos=3 classes.3.weight=100 classes.3.pfc.enabled=true classes.5.pfc.enabled=
		classes.5.cos=6 classes.5.strict=1 classes.0.weight=0 classes.2.weight=0
		classes.3.ecn.enabled=true classes.3.ecn.kmin=900 classes.3.ecn.kmax=4000 classes.5.ecn.enabled=
		voq.limit=327.68KB marker.proxy.drain=39.8Gbps marker.watches=egress`)
	expect(t, values(c, "", 10*unit.Gbps), "classes.3.ecn.kmin=50000 classes.3.ecn.kmax=100000 marker.proxy.drain=9.8Gbps")
	expect(t, values(c, "", 100*unit.Gbps), "classes.3.ecn.enabled= marker.proxy.drain=line voq.limit=327.68KB")

	want := source.Origin{Provenance: source.Configured, At: source.Position{File: "c.txt", Line: 32}, InDevice: true}
	if got := portOf(c, "", forty).Classes[3].PFC.Enabled.Origin; got != want {
		t.Errorf("no-drop comes from %+v", got)
	}
	if name, evidence, ok := c.Platform(); !ok || name != profile.Nexus5600 || len(evidence) != 3 {
		t.Errorf("platform %q from %v", name, evidence)
	}
	// Of 45 lines, one is a comment.
	if len(c.Lines) != 39 || c.OtherLines != 5 {
		t.Errorf("%d QoS lines and %d others", len(c.Lines), c.OtherLines)
	}
}

func TestNexus9000Settings(t *testing.T) {
	c := mustRead(t, fixture(t, "nexus9000"))
	expect(t, values(c, "e1/10", 100*unit.Gbps), `dscp.26=4 dscp.48=7 classes.4.cos=3 classes.4.pfc.enabled=true
		classes.4.pfc.xoff=100KB classes.4.pfc.xon=90KB classes.4.pfc.headroom=200KB classes.4.pfc.alpha=
		classes.4.mtu=9KB classes.0.mtu=9KB classes.7.strict=2 classes.4.weight=60 classes.0.weight=40
		classes.4.queue_alpha=3 classes.0.queue_limit=500KB classes.4.ecn.kmin=150KB classes.4.ecn.kmax=3MB
		classes.4.ecn.pmax=7% classes.4.ecn.weight=2
		watchdog.enabled=true watchdog.detect=200ms watchdog.restore=2s pause.enabled=true`)
	expect(t, values(c, "Ethernet1/3", forty), "pause.enabled=false dscp.26= watchdog.enabled=false classes.4.pfc.alpha=0.125")
	if portOf(c, "", forty).Classes[4].ECN.DropNonECT.V {
		t.Error("forward-nonecn has no effect")
	}
	for port, want := range map[string]bool{"Eth1/1": true, "po7": true, "e1/3": true, "Ethernet1/4": true, "Ethernet1/9": false, "": false} {
		if c.NamesPort(port) != want {
			t.Errorf("NamesPort(%q) is not %v", port, want)
		}
	}
	if diff := cmp.Diff([][]string{{"Ethernet1/1", "Ethernet1/2", "Ethernet1/10"}, {"Ethernet1/3"}}, c.PortGroups()); diff != "" {
		t.Error(diff)
	}
	if name, _, ok := c.Platform(); ok {
		t.Errorf("guessed %s", name)
	}
	if _, _, ok := mustRead(t, fixture(t, "nexus9000")+"hardware unicast voq-limit").Platform(); ok {
		t.Error("named a platform from mixed syntax")
	}
}

func TestTypedLinesEditTheConfig(t *testing.T) {
	const (
		sort  = "policy-map type qos Sort;"
		carry = "policy-map type network-qos Carry;class type network-qos StorageN;"
		share = "policy-map type queuing Share;class type queuing StorageQ;"
	)
	base := mustRead(t, fixture(t, "nexus5600"))
	before := values(base, "Ethernet1/1", forty)
	for typed, want := range map[string]string{
		"class-map type qos Notify;no match dscp 0":                                             "dscp.0= dscp.48=5",
		"class-map Notify;no match dscp":                                                        "dscp.0= dscp.48=",
		"class-map Notify;match dscp 26, 50 - 52 EF":                                            "dscp.26=3 dscp.46=5 dscp.50=5 dscp.52=5 dscp.53= dscp.0=5",
		"class-map Storage;match precedence flash-override":                                     "dscp.31= dscp.32=3 dscp.39=3 dscp.24=3",
		"class-map match-all Storage;match precedence 3;match dscp 8":                           "dscp.8= dscp.25= dscp.26=3",
		"class-map T;match cos 4;" + sort + "class T;set qos-group 2":                           "cos.4=2 classes.2.cos=4 dscp.32=",
		sort + "class Storage;no set qos-group":                                                 "dscp.26=0",
		sort + "no class Storage":                                                               "dscp.26= dscp.48=5",
		sort + "no class Storage;class Storage;set qos-group 2;class-map Storage;match dscp 48": "dscp.26=2 dscp.48=5",
		sort + "class class-default;set qos-group 1":                                            "dscp.7=1 dscp.26=3",
		carry + "no pause no-drop":                                                              "classes.3.pfc.enabled=",
		carry + "mtu 9216;queue-limit 200000 bytes;pause no-drop pfc-cos 4":                     "classes.3.mtu=9.216KB classes.3.pfc.reserve=200KB classes.3.cos=4",
		carry + "pause no-drop buffer-size 9000 pause-threshold 5000 resume-threshold 3000":     "classes.3.pfc.xoff=5KB classes.3.pfc.xon=3KB classes.3.pfc.headroom=4KB classes.3.pfc.alpha=",
		carry + "mtu 9216;interface e1/1;mtu 2000":                                              "classes.3.mtu=2KB",
		carry + "exit;class type network-qos NotifyN;congestion-control random-detect ecn":      "classes.5.ecn.enabled=true",
		share + "no bandwidth":                                                                  "classes.3.weight=0",
		"system qos;no service-policy type queuing output Share":                                "classes.0.weight=100 classes.3.weight=0 classes.5.strict=",
		"system qos;no service-policy type queuing output Other":                                "classes.3.weight=100",
		"policy-map P;class Notify;set qos-group 1;int e1/1;service-policy input P":             "dscp.48=1 dscp.26=",
		"hardware unicast voq-limit threshold 2000":                                             "voq.limit=640KB",
		"no hardware unicast voq-limit":                                                         "voq.limit=none",
		"no hardware pq-drain":                                                                  "marker.proxy.drain=line",
		"hardware random-detect min-thresh 10g 1 max-thresh 10g 2 ecn qos-group 3":              "classes.3.ecn.enabled=",
		"hardware random-detect min-thresh 40g 1 max-thresh 40g 2 ecn qos-group 0":              "classes.0.ecn.kmax=2 classes.3.ecn.kmax=4000",
		"interface e1/1;priority-flow-control watch-dog-interval on":                            "watchdog.enabled=false",
		"interface e1/1;priority-flow-control mode off;no priority-flow-control mode":           "pause.enabled=true",
	} {
		t.Run(typed, func(t *testing.T) {
			t.Parallel()
			c, err := base.With(strings.Split(typed, ";"))
			if err != nil {
				t.Fatal(err)
			}
			expect(t, values(c, "Ethernet1/1", forty), want)
			if diff := cmp.Diff(before, values(base, "Ethernet1/1", forty)); diff != "" || len(linesWith(base, Ignored)) != 1 {
				t.Errorf("the original changed: %s", diff)
			}
		})
	}
	if _, err := base.With([]string{"hardware pq-drian 40g 1"}); err == nil {
		t.Error("a line that is not understood was accepted")
	}
}

func TestEveryQoSLineIsAccountedFor(t *testing.T) {
	const share = "policy-map type queuing Share;class type queuing StorageQ;"
	for _, test := range []struct {
		typed   string
		status  Status
		lines   string
		holding string
	}{
		{typed: share + "shape min 0 gbps max 1 gbps;afd queue-desired 1 kbytes", status: NotUnderstood, lines: "shape min 0 gbps max 1 gbps;afd queue-desired 1 kbytes"},
		{typed: share + "bandwdth percent 5", status: NotUnderstood, lines: "bandwdth ...", holding: "classes.3.weight=100"},
		{typed: share + "clss type queuing NotifyQ;bandwidth percent 5", status: NotUnderstood, lines: "clss type queuing NotifyQ;bandwidth percent 5", holding: "classes.3.weight=100"},
		{typed: share + "policy-mop type queuing B;class type queuing StorageQ;priority", status: NotUnderstood, lines: "policy-mop type queuing B;class type queuing StorageQ;priority", holding: "classes.3.strict="},
		{typed: share + "random-detect minimum-threshold 1 kbytes maximum-threshold 2 kbytes", status: NotUnderstood, lines: "random-detect minimum-threshold 1 kbytes maximum-threshold 2 kbytes"},
		{typed: share + "queue-limit dynamic 4", status: NotUnderstood, lines: "queue-limit dynamic 4"},
		{typed: share + "pause buffer-size 3 pause-threshold 2 resume-threshold 1", status: NotUnderstood, lines: "pause buffer-size 3 pause-threshold 2 resume-threshold 1", holding: "classes.3.pfc.xoff="},
		{typed: "class-map Storage;match access-group name A", status: NotUnderstood, lines: "match access-group name A", holding: "dscp.26=3"},
		{typed: "class-map match-all Storage;match cos 3", status: NotUnderstood, lines: "match dscp 24,26;match cos 3", holding: "dscp.26= cos.3="},
		{typed: "class-map Storage;match cos 3", status: NotUnderstood, lines: "match cos 3", holding: "cos.3=3"},
		{typed: "interface Vlan7;priority-flow-control mode off", status: NotUnderstood, lines: "priority-flow-control mode off", holding: "pause.enabled=true"},
		{typed: "interface e1/1;flowcontrol receive on;servce-policy input X", status: NotUnderstood, lines: "flowcontrol receive on;servce-policy input X"},
		{typed: "end;set qos-group 3;hardware qos thing", status: NotUnderstood, lines: "set qos-group 3;hardware qos thing"},
		{typed: "system qos;service-policy type queuing input default-4q-8e-in-policy", status: NotUnderstood, lines: "service-policy type queuing input default-4q-8e-in-policy"},
		{typed: "policy-map Sort;class class-iscsi;set qos-group 1", status: NotUnderstood, lines: "class class-iscsi;set qos-group 1"},
		{typed: "route-map R permit 1;match ip address A;set metric 5;interface Vlan7;hsrp 1;priority 140", status: NotUnderstood},
		{typed: "banner motd ^;no hardware unicast voq-limit;^", status: NotUnderstood, holding: "voq.limit=327.68KB"},
		{typed: "class-map Idle;match cos 1;policy-map Spare;class Idle;police cir 1", status: Ignored, lines: "class-map Idle;match cos 1;policy-map Spare;class Idle;police cir 1"},
		{typed: "policy-map type control-plane C;class x;set cos 7;control-plane;service-policy input C", status: Ignored, lines: "policy-map type control-plane C;class x;set cos 7;control-plane;service-policy input C"},
		{typed: share + "bandwidth percent 7", status: Ignored, lines: "bandwidth percent 100", holding: "classes.3.weight=7"},
		{typed: "leaf1(config)# hardware pq-drain 40g 5;   ^;% Invalid command at '^' marker.", status: Ignored, lines: "hardware pq-drain 40g 5", holding: "marker.proxy.drain=39.8Gbps"},
	} {
		t.Run(test.typed, func(t *testing.T) {
			c := mustRead(t, fixture(t, "nexus5600")+strings.ReplaceAll(test.typed, ";", "\n"))
			got := slices.DeleteFunc(linesWith(c, test.status), func(s string) bool { return s == "no system default switchport" })
			if strings.Join(got, ";") != test.lines {
				t.Errorf("%s: %q", test.status, got)
			}
			expect(t, values(c, "Ethernet1/1", forty), test.holding)
		})
	}
}

func TestSecretsAreNotKept(t *testing.T) {
	for _, line := range []string{
		"username a password hunter2", "  snmp-server community hunter2", "some-new-service key hunter2",
		"description hunter2", "banner motd #hunter2#", "interface e1/1\nip ospf authentication-key hunter2",
	} {
		c := mustRead(t, fixture(t, "nexus5600")+"policy-map Sort\nclass Storage\n"+line+"\nset qos-group 3")
		if kept := fmt.Sprint(c.Lines, c.statements); strings.Contains(kept, "hunter2") {
			t.Errorf("%q was kept", line)
		}
	}
}

func TestMalformedValuesAreAllReported(t *testing.T) {
	const content = `class-map A
match dscp 99
match cos 5-2
match dscp 1,
policy-map P
class B
set qos-group 8
class type queuing A
policy-map type network-qos N
class type network-qos class-default
pause no-drop buffer-size 10 pause-threshold 20 resume-threshold 5
pause no-drop buffer-size 30 pause-threshold 20 resume-threshold 25
mtu 9k
policy-map type queuing Q
class type queuing c-out-q1
random-detect minimum-threshold 2 mbytes maximum-threshold 300 kbytes ecn
system qos
service-policy type qos input p
service-policy type queuing Q
hardware random-detect min-thresh 10g 9 40g 1 max-thresh 10g 5 40g 3 ecn qos-group 3
hardware random-detect min-thresh 10g 1 40g 1 max-thresh 10g 5 ecn qos-group 2
hardware unicast voq-limit threshold 16385
hardware pq-drain
interface e1/9-2
priority-flow-control mode yes
hostname a
hostname b
banner motd #`
	want := []string{
		`2: "99" is not a dscp value`, `3: "5-2"`, "4: the dscp list ends in a comma", "6: class-map type qos B is used but not defined",
		`7: qos-group cannot be "8"`, `8: a class of type "queuing"`, "11: pause-threshold 20 is above", "12: resume-threshold 25 is above",
		`13: mtu cannot be "9k"`, "16: minimum-threshold 2 MB is above", `18: policy-map type qos p is used but not defined: define it, or did you mean "P"?`,
		"19: the service-policy has no direction", "20: min-thresh 10g 9 is above max-thresh 10g 5", "21: 40g has only one",
		`22: the voq-limit threshold, in cells, cannot be "16385"`, "23: the line names no port speed", `24: "e1/9-2"`, `25: "yes"`,
		"27: a second switch", "28: the banner never ends",
	}
	_, err := ReadConfig(file(content))
	if _, ok := errors.AsType[*source.Problem](err); !ok {
		t.Fatalf("got %v", err)
	}
	got := strings.Split(err.Error(), "\n")
	if !slices.EqualFunc(got, want, func(got, want string) bool { return strings.HasPrefix(got, "c.txt:"+want) }) {
		t.Errorf("got\n%v", err)
	}
}

func TestLimits(t *testing.T) {
	for content, want := range map[string]string{
		"Dear all,\nthe class-map is attached.":                          "holds no NX-OS",
		"class-map A\n" + strings.Repeat("match cos 9\n", 150):           "has 50 more problems",
		"interface e1/1-9999":                                            "more than 4096 ports",
		strings.Repeat("interface e1/1-4000\n", 200):                     "more than 500000 ports",
		strings.Repeat("!Command: show running-config\nsystem qos\n", 2): "second copy",
	} {
		if _, err := ReadConfig(file(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %.200v, want %q", err, want)
		}
	}
}

func TestPortNames(t *testing.T) {
	for name, want := range map[string]string{
		"Eth1/5": "Ethernet1/5", "e1/5": "Ethernet1/5", "ethernet 1/5": "Ethernet1/5", "ETH01/05/2": "Ethernet1/5/2",
		"eth0": "eth0", "Po1": "Po1", "Eth1/5.7": "Eth1/5.7", "ens1/5": "ens1/5", "": "",
	} {
		if got := CanonicalPort(name); got != want {
			t.Errorf("%q became %q", name, got)
		}
	}
	if !SamePort("e1/5", "Ethernet 1/5") || !SamePort("Po1", "port-channel1") || SamePort("e1/5", "e1/50") {
		t.Error("SamePort is wrong")
	}
	got, err := expandPorts("e1/1 - 2,Eth2/7/3-4, eth3/1-eth3/2, po9")
	if want := "Ethernet1/1 Ethernet1/2 Ethernet2/7/3 Ethernet2/7/4 Ethernet3/1 Ethernet3/2 port-channel9"; strings.Join(got, " ") != want {
		t.Errorf("got %v, %v", got, err)
	}
}

func BenchmarkHundredThousandLines(b *testing.B) {
	var content strings.Builder
	for i := range 10_000 {
		fmt.Fprintf(&content, "class-map type qos match-any C%d\n  match dscp 1,2\npolicy-map type qos P%[1]d\n  class C%[1]d\n    set qos-group 3\n", i)
		fmt.Fprintf(&content, "interface Ethernet%d/%d\n  description x\n  no shutdown\n  priority-flow-control mode on\n  service-policy type qos input P%d\n", i/50, i%50, i)
	}
	for b.Loop() {
		mustRead(b, content.String())
	}
}

func BenchmarkHundredThousandShownLines(b *testing.B) {
	var content strings.Builder
	_, onePort, _ := strings.Cut(fixture(b, "shown9000"), "\nEthernet1/1\n")
	for i := range 100_000/strings.Count(onePort, "\n") + 1 {
		fmt.Fprintf(&content, "Ethernet%d/%d\n%s", i/50, i%50, onePort)
	}
	for b.Loop() {
		mustRead(b, content.String())
	}
}
