package twin

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/collect/nxshow"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/seen"
)

// claims are what counters say of the whole fabric. Each holds if any of its measures is above zero.
var claims = []struct {
	name, saw       string
	atSwitch, atNIC []seen.Measure
}{
	{"marks", "totals.ecn_marked > 0", []seen.Measure{seen.ECNMarked}, []seen.Measure{seen.MarksReceived}},
	{"drops", "totals.drops > 0", []seen.Measure{seen.IngressDrops, seen.EgressDrops, seen.WatchdogDrops}, nil},
	{"RNR NAKs", "totals.rnr_naks > 0", nil, []seen.Measure{seen.ReceiverNotReady}},
}

func (d *Draft) observed() {
	d.add("observed:")
	opened := len(d.Lines)
	for _, s := range d.switches {
		if path := d.pausePath(s); path != "" && len(d.switches) > 1 {
			d.add(fmt.Sprintf("  - {file: %s, device: %s}", path, scalar(s.name)))
		} else if path != "" {
			d.add("  - " + path)
		}
	}
	hasMarks := false
	for i, claim := range claims {
		if c, ok := d.largest(claim.atSwitch, claim.atNIC); ok {
			d.add(fmt.Sprintf("  - {name: %s, saw: %s}", claim.name, claim.saw), fmt.Sprintf("%s is %d at %s", c.Label, c.Value, c.At.Short()))
			hasMarks = hasMarks || i == 0
		}
	}
	switch {
	case len(d.Lines) == opened:
		d.Lines = d.Lines[:opened-1]
	case !hasMarks:
		d.add("  ", "- {name: few marks, saw: totals.ecn_marked < totals.data_packets / 1000, required: true}")
	}
}

// largest returns the highest count of the measures on the scenario's ports, if it is above zero.
func (d *Draft) largest(atSwitch, atNIC []seen.Measure) (most seen.Count, ok bool) {
	look := func(counts seen.Counts, measures []seen.Measure) {
		for _, c := range counts {
			if c.Value > most.Value && slices.Contains(measures, c.Measure) {
				most = c
			}
		}
	}
	for _, w := range d.wires {
		for _, j := range w.ends {
			if look(j.shown.Counts, atSwitch); j.nic != nil {
				look(j.nic.Counts, atNIC)
			}
		}
	}
	return most, most.Value > 0
}

// pausePath refers to a file of the user's if the loader will find in it all the pause counts of the
// switch's cabled ports, and otherwise writes them out.
func (d *Draft) pausePath(s *node) string {
	counted := slices.DeleteFunc(slices.Clone(s.jacks), func(j *jack) bool {
		c := j.shown.Counters()
		return !c.PauseTx.Known || !c.PauseRx.Known
	})
	if len(counted) == 0 {
		return ""
	}
	for _, shown := range s.files.Shown {
		if file, ok := reread(shown.Name); ok && file.Text == shown.Text && holdsPauses(file, counted) {
			return d.refer(file.Name)
		}
	}
	var table strings.Builder
	for _, j := range counted {
		if c := j.shown.Counters(); c.Shown != nil && c.Shown.PFCActive.Known {
			oper := "Off"
			if c.Shown.PFCActive.V {
				oper = "On" + when(c.Shown.PFCPriorities.Known, fmt.Sprintf(" (%x)", uint8(c.Shown.PFCPriorities.V)))
			}
			fmt.Fprintf(&table, "%-18s %-4s %-13s %-10d %d\n", j.port, c.Shown.PFCMode, oper, c.PauseRx.V, c.PauseTx.V)
		}
	}
	if table.Len() == 0 {
		return ""
	}
	return d.putBeside(s, "pfc", "Port               Mode Oper(VL bmap) RxPPP      TxPPP\n"+table.String())
}

func holdsPauses(file text.File, jacks []*jack) bool {
	rows, err := nxshow.ReadPFCTable(file)
	found := map[string][2]int64{}
	for _, row := range rows {
		if row.PauseTx.Known && row.PauseRx.Known {
			found[row.Port] = [2]int64{row.PauseTx.V, row.PauseRx.V}
		}
	}
	return err == nil && !slices.ContainsFunc(jacks, func(j *jack) bool {
		want := j.shown.Counters()
		got, ok := found[j.port]
		return !ok || got != [2]int64{want.PauseTx.V, want.PauseRx.V}
	})
}
