package snmp

import (
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
)

// The files in testdata are made up: one switch in each of net-snmp's spellings.
func TestEachSpellingGivesTheSameSwitch(t *testing.T) {
	group, priority := counter.Of[device.Group](3), counter.Of[device.Priority](3)
	want := &seen.Switch{
		Name: known("leaf1"), Release: known("9.3(10)"), Uptime: known(26*time.Hour + 3*time.Minute + 4050*time.Millisecond),
		Ports: []*seen.SwitchPort{{
			Name: "Ethernet1/5", Up: known(true), Rate: known(40 * unit.Gbps), MAC: known("00:00:5e:00:53:0a"),
			Classes: []*seen.Class{{Group: 3, NoDrop: known(true), XOFF: known[unit.Bytes](88320)}},
			Neighbours: []seen.Neighbour{{
				Protocol: known("lldp"), System: "spine1", Chassis: "41:42:43:44:45:46", Port: "Ethernet1/1", IsSwitch: known(true),
			}},
			Counts: seen.Counts{
				{Measure: seen.EgressDrops, Value: 12, Narrow: true},
				{Measure: seen.PauseTx, Value: 5000000000}, {Measure: seen.PauseRx, Value: 7, Narrow: true},
				{Measure: seen.PauseTx, Priority: priority, Value: 4999}, {Measure: seen.WatchdogShutdowns, Value: 2 + 3},
				{Measure: seen.TxPackets, Group: group, Value: 900 + 10},
			},
		}},
	}
	for _, name := range []string{"numeric", "symbolic", "quick"} {
		data, err := os.ReadFile(filepath.Join("testdata", name+".txt"))
		if err != nil {
			t.Fatal(err)
		}
		f, err := text.Decode(name, []byte(strings.ReplaceAll(string(data), "\n", "\r\n")))
		if err != nil || !Holds(f) || Refusal(f) != nil {
			t.Fatalf("%s is not taken: %v", name, err)
		}
		t.Run(name, func(t *testing.T) { expectSame(t, want, readAll(t, f.Text)) })
	}
}

const onePort = "ifDescr.7 = STRING: Ethernet1/1\n"

func TestBadWalksNameTheLineAndTheCause(t *testing.T) {
	for walk, says := range map[string]string{
		onePort + "cpfcIfRequests.7 = Counter64: 1,234":               "w:2: cpfcIfRequests is damaged",
		onePort + "cpfcIfRequests.7 = Counter64: 1 234":               "w:2: cpfcIfRequests is damaged",
		onePort + "cpfcIfRequests.7 = Counter64: 1.2E+10":             "w:2: cpfcIfRequests is damaged",
		onePort + "cpfcIfRequests.7 = Counter64: 12 k":                "w:2: cpfcIfRequests is damaged",
		onePort + "cpfcIfRequests.7 = Counter64:":                     "w:2: cpfcIfRequests is damaged",
		onePort + "ifInDiscards.7 = Counter32: 4294967296":            "w:2: ifInDiscards is damaged",
		onePort + "cpfcIfPriorityRequests.7 = Counter64: 1":           "w:2: cpfcIfPriorityRequests has an index of the wrong form",
		onePort + `ifAlias.7 = STRING: "to`:                           "w:2: ifAlias is cut off",
		"sysName.0 = STRING: a\n" + onePort + "sysName.0 = STRING: b": "w:3: sysName names a second switch, b",
		"sysName.0 = STRING: a\ncpfcIfRequests.7 = Counter64: 1":      "w:2: this gives ports only by ifIndex",
		onePort + "ifDescr.7 = STRING: Ethernet1/2":                   "w:2: ifIndex 7 is Ethernet1/2 here, but Ethernet1/1 at w:1",
	} {
		expectError(t, Read([]text.File{{Name: "w", Text: walk}}, &seen.Switch{}), says)
	}
	expectError(t, Refusal(text.File{Name: "w", Text: "ifDescr.1 = STRING: lo\nifDescr.2 = STRING: eth0\n"}), "w:1: no interface")
}

func TestPastedAndUntypedLines(t *testing.T) {
	port := readAll(t, "> ifDescr.7\u00a0=\u00a0Ethernet1/1\nifAlias.7 = GPU: \x1b[2Jnode1").Ports[0]
	if port.Description.V != "GPU:  [2Jnode1" {
		t.Errorf("got %q", port.Description.V)
	}
}

func TestOtherTextIsNoWalk(t *testing.T) {
	for _, other := range []string{
		"", "snmp-server view v .1.3.6.1.2.1.1.5.0 included", "$ snmpwalk leaf1 ifDescr.7", ".1.3.6.1.2.1.2.2.1.13.7 ifInDiscards",
		".1.3.6.1.2.1.1.55.0 = STRING: x", "sysName.0 is the name of the switch", "1.3.6.1.2.1.1.5.0 sysName",
		strings.Repeat("iso.", 1<<20) + "sysName.0 = STRING: x",
	} {
		if Holds(text.File{Text: other}) {
			t.Errorf("%.80q is taken for a walk", other)
		}
	}
}

func TestWhatIsUncertainStaysUnknown(t *testing.T) {
	sw := readAll(t, onePort+`ifHCOutUcastPkts.7 = Counter64: 5
ifHighSpeed.7 = Gauge32: 0
ifOperStatus.7 = INTEGER: unknown(4)
cpfcIfRequests.7 = No Such Instance currently exists at this OID
cpfcIfRequests.8 = Counter64: 5
csqIfQosGroupStatsValue.7.2.1.1 = Counter64: 5
csqIfQosGroupStatsValue.7.2.8.1 = Counter64: 5
lldpRemPortId.0.7.1 = STRING: "Ethernet1/9"
Timeout: No Response from leaf1
`)
	if port := sw.Ports[0]; len(port.Counts)+len(port.Neighbours) > 0 || port.Rate.Known || port.Up.Known {
		t.Errorf("got %+v", port)
	}
	if sections := fmt.Sprint(sw.Sections); !strings.Contains(sections, "numbered from 1") || !strings.Contains(sections, "stopped at Timeout") {
		t.Errorf("got %s", sections)
	}
}

func TestOIDsCompareAsNumbers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		arcs := rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 2, 9, 10, 11, 19, 100, 101}), 1, 4)
		a, b := arcs.Draw(t, "a"), arcs.Draw(t, "b")
		spell := strings.NewReplacer("[", ".", " ", ".", "]", "")
		if got := compareOIDs(spell.Replace(fmt.Sprint(a)), spell.Replace(fmt.Sprint(b))); got != slices.Compare(a, b) {
			t.Errorf("got %d", got)
		}
	})
}

func TestAnyStringSurvivesItsLine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := cell{column: ifAlias, index: index{7}}
		want.text = rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("\"\\ 0A=:\n")))).Draw(t, "text")
		line, count := string(want.appendLine(nil, columns[ifAlias].syntax)), 0
		for e := range entries(text.File{Text: line + line}) {
			if got, err := e.cell(); err == nil && got == want {
				count++
			}
		}
		if count != 2 {
			t.Errorf("%q does not read back", line)
		}
	})
}

// TestARealNexus3064 reads a walk that was published in snmpsim's format.
func TestARealNexus3064(t *testing.T) {
	shared := os.Getenv("ROCELAB_SHARED")
	if shared == "" {
		t.Skip("ROCELAB_SHARED is not set")
	}
	data, err := os.ReadFile(filepath.Join(shared, "samples/switch/snmp/n3064pq_7.0_system_iftable_lldp.snmprec"))
	if err != nil {
		t.Fatal(err)
	}
	var walk strings.Builder
	for line := range strings.Lines(string(data)) {
		switch record := strings.SplitN(strings.TrimSuffix(line, "\n"), "|", 3); record[1] {
		case "4":
			fmt.Fprintf(&walk, ".%s = STRING: %q\n", record[0], record[2])
		case "4x":
			octets, _ := hex.DecodeString(record[2])
			fmt.Fprintf(&walk, ".%s = Hex-STRING: % X\n", record[0], octets)
		default:
			fmt.Fprintf(&walk, ".%s = %s\n", record[0], record[2])
		}
	}
	sw := readAll(t, walk.String())
	if len(sw.Ports) != 53 || sw.Release.V != "7.0(3)I7(8)" || sw.Uptime.V != 262068862*tick {
		t.Fatalf("got %d ports of %s, up for %v", len(sw.Ports), sw.Release.V, sw.Uptime.V)
	}
	if uplink := sw.Ports[49]; uplink.Name != "Ethernet1/49" || uplink.Neighbours[0].Port != "Ethernet1/49" || uplink.Neighbours[0].Chassis != "02:00:00:00:00:01" {
		t.Errorf("got %+v", uplink)
	}
}

func BenchmarkRead(b *testing.B) {
	files := []text.File{{Text: Write(leaf(64), notice)}}
	b.SetBytes(int64(len(files[0].Text)))
	for b.Loop() {
		if err := Read(files, &seen.Switch{}); err != nil {
			b.Fatal(err)
		}
	}
}
