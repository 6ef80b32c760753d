// Package change writes the lines that take real devices from one scenario's settings to another's,
// and back. Start at Between. nxos.go does the switches and nic.go the NICs.
package change

import (
	"slices"

	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/scenarios"
)

// A Change is what to type on some devices.
type Change struct {
	Kind      Kind     `json:"kind"`
	Scenarios []string `json:"scenarios"` // whose devices these are
	Devices   []string `json:"devices"`
	finding.Change
}

// A Kind says where lines are typed.
type Kind string

// The kinds.
const (
	Edit        Kind = "nxos-edit"   // on top of the scenario's config, in its names
	WholeConfig Kind = "nxos-config" // for a switch that has no QoS config
	Shell       Kind = "nic"         // as root on the hosts
)

// A List holds changes, and notes on what they leave out.
type List struct {
	Changes []Change
	Notes   []string
}

// Between adds the changes from today to tuned, which must be a variation of it.
func (l *List) Between(today, tuned *scenarios.Scenario) {
	l.addSwitches(today, tuned)
	l.addNICs(today, tuned)
}

// add lets devices with the same lines share a change.
func (l *List) add(kind Kind, scenario string, devices []string, c finding.Change) {
	i := slices.IndexFunc(l.Changes, func(old Change) bool {
		return slices.Equal(old.Lines, c.Lines) && slices.Equal(old.Rollback, c.Rollback)
	})
	if i < 0 {
		l.Changes = append(l.Changes, Change{kind, []string{scenario}, devices, c})
		return
	}
	if !slices.Contains(l.Changes[i].Scenarios, scenario) {
		l.Changes[i].Scenarios = append(l.Changes[i].Scenarios, scenario)
	}
	known := map[string]bool{}
	for _, device := range l.Changes[i].Devices {
		known[device] = true
	}
	l.Changes[i].Devices = append(l.Changes[i].Devices, slices.DeleteFunc(devices, func(d string) bool { return known[d] })...)
}

func (l *List) note(text string) {
	if !slices.Contains(l.Notes, text) {
		l.Notes = append(l.Notes, text)
	}
}
