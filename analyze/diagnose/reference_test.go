package diagnose_test

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/analyze/diagnose"
	"github.com/rocelab/rocelab/analyze/twin"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/scenarios/hpcc"
)

// reference pairs the settings of an ns-3 case with the port counters that ns-3 gave, up to its last finish.
func reference(t *testing.T, name string, interval unit.Time) *twin.Twin {
	t.Helper()
	folder := filepath.Join("..", "..", "testdata", "hpcc", name)
	imported, err := hpcc.Read(folder)
	must(t, err)
	var yaml strings.Builder
	must(t, imported.WriteScenario(&yaml, ""))
	s, err := scenarios.Parse(text.File{Name: name, Text: yaml.String()}, nil)
	must(t, err)
	table, err := os.ReadFile(filepath.Join(folder, "ports.csv"))
	must(t, err)
	rows, err := csv.NewReader(strings.NewReader(string(table))).ReadAll()
	must(t, err)

	fabric := &twin.Twin{Scenario: s, KnowsTraffic: true, Sites: make([]twin.Site, s.Fabric.PortCount())}
	fabric.Ports, fabric.Interval = make([]seen.Counts, len(fabric.Sites)), seen.Fact[unit.Time]{V: interval, Known: true}
	for p := range s.Fabric.PortIDs() {
		i := slices.IndexFunc(rows, func(row []string) bool { return s.Fabric.PortName(p) == "s"+row[0]+":Ethernet1/"+row[1] })
		if i < 0 {
			continue
		}
		column := func(name string) uint64 {
			n, err := strconv.ParseUint(rows[i][slices.Index(rows[0], name)], 10, 64)
			must(t, err)
			return n
		}
		const frame = 1048
		fabric.Ports[p] = seen.Counts{
			{Measure: seen.TxPackets, Value: column("data_packets")}, {Measure: seen.TxBytes, Value: frame * column("data_packets")},
			{Measure: seen.ECNMarked, Value: column("marked")}, {Measure: seen.PauseTx, Value: column("pauses_sent")},
			{Measure: seen.IngressDrops}, {Measure: seen.EgressDrops}, // no case drops
		}
	}
	return fabric
}

func TestNS3PausesBeforeItMarks(t *testing.T) {
	fabric := reference(t, "pfc-before-ecn", 6644*unit.Microsecond)
	for _, fabric.KnowsTraffic = range []bool{true, false} {
		d := examine(fabric)
		if supports(t, d, diagnose.ECNAbovePFC); d.Roots[0].Name() != "s5:Ethernet1/5" || d.Roots[0].PauseFrames != 1777 {
			t.Errorf("%d pauses start at %s", d.Roots[0].PauseFrames, d.Roots[0].Name())
		}
	}
}

func TestNS3IsHealthyOnceFixed(t *testing.T) {
	fabric := reference(t, "pfc-before-ecn-fixed", 7482*unit.Microsecond)
	for _, fabric.KnowsTraffic = range []bool{true, false} {
		supports(t, examine(fabric), diagnose.Healthy)
	}
}

func TestNS3VictimIsFound(t *testing.T) {
	d := tested(t, reference(t, "victim", 9399*unit.Microsecond))
	if len(d.Roots) != 1 || d.Roots[0].Name() != "s14:Ethernet1/9" || d.Roots[0].PauseFrames != 35 || len(d.Roots[0].Victims) != 1 {
		t.Fatalf("%d roots, the first %+v", len(d.Roots), d.Roots[0])
	}
	if v := d.Roots[0].Victims[0]; v.From != "h2" || v.To != "h12" || v.PausedAt != "s13:Ethernet1/4" || v.Goodput.V >= v.Unhindered.V {
		t.Errorf("the victim is %+v", v)
	}
}
