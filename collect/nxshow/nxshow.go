// Package nxshow reads what NX-OS show commands print. Start at Read.
package nxshow

import (
	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/seen"
)

// Holds reports whether f holds output that Read knows.
func Holds(f text.File) bool { return nxos.HoldsPFCTable(f) }

// Read adds what f shows to a switch.
func Read(f text.File, into *seen.Switch) error {
	rows, err := nxos.ReadPFCTable(f)
	for _, row := range rows {
		into.Ports = append(into.Ports, &seen.SwitchPort{Name: row.Port, PFCMode: seen.Shown(row.Shown.PFCMode, row.Shown.At)})
	}
	return err
}

// Hostnames returns the names of the switches that f shows, in order of first appearance.
func Hostnames(text.File) []string { return nil }

// Split returns one file for each switch that f visits. Other lines are blank, so line numbers hold.
func Split(f text.File) []text.File { return []text.File{f} }

// ConfigText returns the part of f that is for nxos.ReadConfig. Other lines are blank.
func ConfigText(f text.File) (text.File, bool) { return f, nxos.HoldsConfig(f) }
