package change

import (
	"fmt"
	"slices"

	"github.com/rocelab/rocelab/analyze/tune/knob"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/scenarios"
)

func (l *List) addNICs(today, tuned *scenarios.Scenario) {
	type pair struct{ was, is *device.NIC }
	var kinds []pair
	names := map[pair][]string{}
	for p, was := range today.Fabric.NICs {
		if kind := (pair{was, tuned.Fabric.NICs[p]}); was != nil && was.CC.V == device.UseDCQCN {
			if names[kind] == nil {
				kinds = append(kinds, kind)
			}
			names[kind] = append(names[kind], today.Fabric.PortName(topology.PortID(p)))
		}
	}
	for _, kind := range kinds {
		if c := sysfsChange(&kind.was.DCQCN, &kind.is.DCQCN); c.Lines != nil {
			l.add(Shell, today.Name, names[kind], c)
			l.note("The NIC lines roll back to the scenario's values. If those are assumed, save the real ones first. " +
				"The paths are those of NVIDIA's driver, and do not outlast a reboot.")
		}
	}
}

func sysfsChange(was, is *device.DCQCN) finding.Change {
	c := finding.Change{
		Purpose:    "Set DCQCN's parameters, as root, with DEV set to the name of the RoCE interface",
		Ports:      "every RoCE interface",
		Interrupts: "not documented; use a maintenance window",
		Verify:     "`grep -r . /sys/class/net/$DEV/ecn`; run it before the change too",
	}
	for _, p := range knob.Parameters() {
		if write := "echo %.0f > /sys/class/net/$DEV/ecn/" + p.Folder + "/" + p.Name; p.Of(was) != p.Of(is) {
			c.Lines = append(c.Lines, fmt.Sprintf(write, p.Of(is)))
			c.Rollback = append(c.Rollback, fmt.Sprintf(write, p.Of(was)))
		}
	}
	slices.Reverse(c.Rollback)
	return c
}
