package nxshow

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
)

var manglings = map[string]func(string) string{
	"collapsed": func(s string) string { return strings.Join(strings.Fields(s), " ") },
	"spaced":    func(s string) string { return "\t" + strings.ReplaceAll(s, " ", "  ") + " \n" },
	"nbsp":      func(s string) string { return "\u200b" + strings.ReplaceAll(s, " ", "\u00a0") },
	"quoted":    func(s string) string { return "> " + s },
	"more":      func(s string) string { return "\x1b[7m--More--\x1b[m\x1b[K" + s },
	"erased":    func(s string) string { return " --More-- \b\b\b\b   \b\b\b\b" + s },
	"stamped":   func(s string) string { return "[2024-05-06 07:08:09.123] " + s },
}

func mangle(content string, how func(line string) string) string {
	lines := strings.Split(content, "\n")
	for i := range lines {
		lines[i] = how(lines[i])
	}
	return strings.Join(lines, "\n")
}

func sameHoweverPasted(t *testing.T, f text.File) {
	t.Helper()
	want := spell(mustRead(t, f))
	for name, how := range manglings {
		if diff := cmp.Diff(want, spell(mustRead(t, file("Output of the second try:\n"+mangle(f.Text, how))))); diff != "" {
			t.Errorf("%s, %s: %s", f.Name, name, diff)
		}
	}
}

func TestPastedOutput(t *testing.T) {
	for _, name := range fixtureNames() {
		f := load(t, "testdata", name)
		sameHoweverPasted(t, f)
		sw := mustRead(t, f)
		want := sorted(sw)
		if err := Read(f, sw); err != nil || !slices.Equal(want, sorted(sw)) {
			t.Errorf("%s read twice: %v %s", name, err, cmp.Diff(want, sorted(sw)))
		}
	}
}

func fixtureNames() []string {
	return append(slices.Sorted(maps.Keys(fixtures)), "cloudscale_json.txt")
}

func TestOutputWithNoCommands(t *testing.T) {
	for _, name := range []string{"cloudscale.txt", "cloudscale_json.txt"} {
		f := load(t, "testdata", name)
		bare := mangle(f.Text, func(line string) string {
			if strings.HasPrefix(line, "leaf1#") {
				return ""
			}
			return line
		})
		if diff := cmp.Diff(spell(mustRead(t, f)), spell(mustRead(t, file(bare)))); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestWhatALogSkipsIsListed(t *testing.T) {
	sw := mustRead(t, file(`leaf1# show queing
              ^
% Invalid command at '^' marker.
leaf1# sh clock
12:00:00.000 UTC
leaf1# sh queuing | i Drop|Ingress
Ingress Queuing for Ethernet1/1
Ingress Overflow Drop Pkts 9
leaf1# sh int prio | i 1/2
Ethernet1/2 On On (8) 1 2
leaf1# sh int
Ethernet1/3 is up
  Hardware: Ethernet, address: 0200.0000.0001
--More--
leaf1# sh policy-map int | json
{"TABLE_pmap": {"ROW_pmap": {}}}
leaf1# sh int | json
{"TABLE_interface": {"ROW_in
leaf1(config)# do sh int e1/2 prio
Ethernet1/2 On Off 3 4
leaf1# sh queuing int ethernet 1/6 | begin "Per Port"
Per Port Ingress Statistics
Ingress Overflow Drop Pkts 5
TxPPP: 0, RxPPP: 0`))
	var got []string
	for _, s := range sw.Sections {
		got = append(got, strings.TrimSpace(fmt.Sprintf("%d %s: %.18s", s.At.Line, s.Kind, s.Skipped)))
	}
	if diff := cmp.Diff([]string{
		"1 show queing: the switch refused", "4 show clock: its output has non", "6 show queuing: a filter may have",
		"10 show interface priority-flow-control:", "12 show interface:", "13 the rest of show interface: it stops before th",
		"16 show policy-map int: its JSON has none", "18 show int: its JSON stops ear", "20 show interface priority-flow-control:",
		"22 show queuing interface:",
	}, got); diff != "" {
		t.Error(diff)
	}
	expect(t, sw, "!Ethernet1/1\nEthernet1/2 pause_tx=4\n!Ethernet1/2 PFCMode=on PFCActive=false PFCP\nEthernet1/6 ingress_drops=5")
}

func TestBadOutputIsRefused(t *testing.T) {
	log := load(t, "testdata/cloudscale.txt").Text
	upTo := func(end string) string { return log[:strings.Index(log, end)+len(end)] }
	for content, want := range map[string]string{
		"":                                           "c.txt: holds no NX-OS output",
		`{"ifname": "eth0"}`:                         "c.txt: holds no NX-OS output",
		"a# sh ip route\n0.0.0.0/0":                  "c.txt:1: `show ip route` is not read",
		`{"TABLE_vlan": {}}`:                         "c.txt:1: `JSON with TABLE_vlan` is not read",
		`[{"updates": [{"path": "/"}]}]`:             "c.txt:1: this is gNMI",
		"{\"TABLE_a\": {\n\"b\": 1,":                 "c.txt:2: the JSON is cut off",
		"{\"TABLE_a\": {\n\"b\" 1}\n}":               "c.txt:2: the JSON is damaged",
		"| QOS GROUP 3 |\n| Tx Pkts | 1| 2|":         "c.txt:2: no port is named",
		"Port InDiscards\nEth1/1 1,204":              `c.txt:2: "1,204" is damaged`,
		"Eth1/1 On Off 0 0\nEth1/2 Au":               "c.txt:2: `show interface priority-flow-control` is cut off",
		"a# sh ver\nb# sh ver":                       "c.txt:2: a second switch, b,",
		upTo("NXOS: version 10."):                    "c.txt:5: `show version` is cut off",
		upTo("900 input packets"):                    "c.txt:24: `show interface` is cut off before the Tx pause count of Ethernet1/1",
		upTo("|0            |2"):                     "c.txt:48: the row has 4 counts",
		upTo("716"):                                  "c.txt:63: the row is cut off",
		upTo("208000       104"):                     "c.txt:77: the row is cut off",
		upTo("Drop Pkts                          3"): "c.txt:80: `show queuing interface` is cut off",
		upTo("Eth1/1                0          4"):   "c.txt:104: the row of Eth1/1 has 2 values for 6 columns",
		upTo("System Name: gp"):                      "c.txt:118: `show lldp neighbors` is cut off",
		"NXOS: version 9\nDevice name: a\nNXOS: version 9\nDevice name: b": "c.txt:4: a second switch, b,",
	} {
		if err := Read(file(content), &seen.Switch{}); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("want %s, got %v", want, err)
		}
	}
}

func TestAnExcerptIsReadAndSaidToBeOne(t *testing.T) {
	sw := mustRead(t, file("Ingress Queuing for Ethernet1/1\nPer Port Ingress Statistics\nIngress Overflow Drop Pkts 5\n"))
	expect(t, sw, "Ethernet1/1 ingress_drops=5")
	if last := sw.Sections[len(sw.Sections)-1]; last.At.Line != 3 || last.Skipped != "it stops before PFC Statistics" {
		t.Errorf("%+v", last)
	}
}

func TestOtherColumnsAreNotMisread(t *testing.T) {
	expect(t, mustRead(t, file(`Egress Queuing for Ethernet1/1 [System]
Que# Group Bandwidth% PrioLevel Shape% CoSMap
0 0 - High - 5-7
Global watch-dog interval [Disabled]
|   7 6 5 4 3 2 1 0
Ethernet1/2 Enabled ( 8 ) - - - - N - - -`)), "!Ethernet1/1 group\nswitch Watchdog=false\nEthernet1/2 Watchdog=true")
}

func TestSplit(t *testing.T) {
	f := file(`Title
switch(config)# hostname a
a# sh int prio
Eth1/1 On On (8) 0 1
a# ssh b
root@jump:/tmp# ls
b# sh int prio
Eth1/1 On On (8) 0 2
a# sh int prio
Eth1/1 On On (8) 0 3`)
	parts := Split(f)
	if names := Hostnames(f); !slices.Equal(names, []string{"a", "b"}) || len(parts) != 2 {
		t.Fatalf("%q in %d parts", names, len(parts))
	}
	for i, want := range []string{"a 3 c.txt:10", "b 2 c.txt:8"} {
		sw := mustRead(t, parts[i])
		if sent, _ := sw.Ports[0].Counts.Of(seen.PauseTx); fmt.Sprint(sw.Name.V, " ", sent.Value, " ", sent.At) != want {
			t.Errorf("%s: %+v", sw.Name.V, sent)
		}
	}
	for content, want := range map[string]string{"hostname c\n": "c", "NXOS: version 9\nDevice name: d": "d", "QoS-Group# Pause": ""} {
		if got := strings.Join(Hostnames(file(content)), ","); got != want || len(Split(file(content))) != 1 {
			t.Errorf("%q names %q", content, got)
		}
	}
}

func TestConfigText(t *testing.T) {
	const one, two, policy = "interface Ethernet1/1\n", "interface Ethernet1/2\n", "policy-map type qos P\n"
	const attached = "Ethernet1/3\nService-policy (queuing) output: P\n"
	for content, want := range map[string][]int{
		"a# sh policy-map int\n" + attached:                             {2},
		"a# sh policy-map sys\n" + policy:                               {2},
		"a# sh run\n" + one + "a# sh policy-map int\n" + attached:       {2},
		"system qos\n" + one + attached:                                 {2},
		one + "Eth1/1 On Off 0 0\n" + two:                               {1, 3},
		"a# sh int prio\nEth1/1 On Off 0 0\n" + two:                     {3},
		"a# sh run\n" + one + "a# sh run\n" + two:                       {4},
		"a(config)# " + one + "a# sh run\n" + two + "a(config)# " + one: {3, 4},
		"a# sh run\n" + one + "a# sh run\n% Permission denied":          {2},
		"a# sh run | i Eth\n" + one + "a# sh accounting log\n" + two:    nil,
		"a# sh start\n" + one + "a# sh run int\n" + two:                 {4},
		"a# sh policy-map\n" + policy + "a# sh run int\n" + two:         {2, 4},
		"a# sh run\n" + one + "a# sh policy-map\n" + policy:             {2},
		"`show running-config`\n" + one + "`show checkpoint`\n" + two:   {2},
		// With no prompts these may be two switches, which is for the config's reader to refuse.
		"!Command: show running-config\n" + one + "!Command: show running-config\n" + two: {2, 4},
	} {
		config, ok := ConfigText(file(content))
		var got []int
		for i, line := range strings.Split(config.Text, "\n") {
			if strings.Contains(line, "Eth") && !strings.Contains(line, "# sh") || strings.HasPrefix(line, "policy-map") {
				got = append(got, i+1)
			}
		}
		if !slices.Equal(got, want) || ok != (want != nil) {
			t.Errorf("%q keeps lines %v", content, got)
		}
	}
}

func checkInvariants(t *testing.T, content string) {
	t.Helper()
	f, sw := file(strings.ToValidUTF8(content, "?")), &seen.Switch{}
	err := Read(f, sw)
	if _, isProblem := errors.AsType[*source.Problem](err); err != nil && !isProblem || err == nil && !Holds(f) {
		t.Errorf("%v, and Holds is %v", err, Holds(f))
	}
	all := fmt.Sprint(spell(sw), sw.Sections, Hostnames(f), err)
	if strings.ContainsFunc(all, func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) {
		t.Errorf("%q holds a control character", all)
	}
	for _, port := range sw.Ports {
		if c := port.Counters(); c.Drops.V < 0 || c.TxBytes.V < 0 || port.Rate.V < 0 {
			t.Errorf("%+v", c)
		}
	}
	config, _ := ConfigText(f)
	lines := strings.Split(f.Text, "\n")
	for _, part := range append(Split(f), config) {
		for i, line := range strings.Split(part.Text, "\n") {
			if line != "" && line != lines[i] {
				t.Errorf("line %d moved", i+1)
			}
		}
	}
}

// Lines out of place or cut short reach states that byte mutations rarely do.
func TestShuffledLinesKeepTheInvariants(t *testing.T) {
	var lines []string
	for _, name := range fixtureNames() {
		lines = append(lines, strings.Split(load(t, "testdata", name).Text, "\n")...)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 600 {
		var picked []string
		for range 6 {
			from := random.IntN(len(lines))
			picked = append(picked, lines[from:min(len(lines), from+random.IntN(8))]...)
			picked = append(picked, lines[from][:random.IntN(len(lines[from])+1)])
		}
		checkInvariants(t, strings.Join(picked, "\n"))
	}
}

func FuzzRead(f *testing.F) {
	for _, name := range fixtureNames() {
		f.Add(load(f, "testdata", name).Text)
	}
	f.Add("po1 on on (ff) 0 1 \x1b[2J\a note")
	f.Add(`{"nxos_ver_str": "\u001b[2J", "host_name": [["\u0007"]]}`)
	f.Fuzz(checkInvariants)
}
