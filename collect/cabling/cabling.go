// Package cabling reads a table with a row for each cable. Start at Read.
package cabling

import (
	"errors"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A Cable is one row. Rate and Length are zero when it gives none.
type Cable struct {
	Ends    [2]End
	At      source.Position
	Rate    unit.Rate
	Length  unit.Length
	Channel string
}

// An End is a device and its port. InSwitchColumn is true when the heading calls it a switch.
type End struct {
	Device, Port   string
	InSwitchColumn bool
}

// Holds reports whether f has a header that names two devices and a port.
func Holds(f text.File) bool {
	_, ok := text.OpenTable(f, isHeader)
	return ok
}

// Read returns the cables. The error joins a source.Problem for each of the first faults.
func Read(f text.File) ([]Cable, error) {
	const mostFaults = 20
	table, ok := text.OpenTable(f, isHeader)
	if !ok {
		return nil, source.Problemf(source.Position{File: f.Name, Line: 1}, "no header names the columns: start the table with device,port,peer,peer_port")
	}
	var (
		cables []Cable
		faults []error
	)
	columns, headerAt := readHeader(table.Header), table.At(0)
	for len(faults) < mostFaults {
		row, fault := table.Next()
		if fault != nil {
			faults = append(faults, fault)
		}
		if row == nil {
			break
		}
		if slices.Equal(row, table.Header) || strings.Trim(strings.Join(row, ""), "-:= `") == "" {
			continue // tables put end to end, or Markdown's rule or fence
		}
		if cable, err := columns.cable(table, row); err != nil {
			faults = append(faults, err)
		} else {
			cables = append(cables, cable)
		}
	}
	if len(cables)+len(faults) == 0 {
		return nil, source.Problemf(headerAt, "there is no cable under the header: add a row such as leaf1,Ethernet1/1,node1,eth0")
	}
	if len(faults) > 0 {
		return nil, errors.Join(faults...)
	}
	return cables, nil
}

func (l layout) cable(table *text.Table, row []string) (Cable, error) {
	cell := func(kind kind, side int) string {
		if side >= len(l[kind]) || l[kind][side].words == nil || l[kind][side].index >= len(row) {
			return ""
		}
		return strings.TrimSpace(row[l[kind][side].index])
	}
	cable := Cable{At: table.At(0), Channel: cell(channelColumn, 0)}
	cable.At.Column = 0
	if table.Overflows(row) {
		return cable, source.Problemf(table.At(len(table.Header)), "this row has more cells than the header: put quotes round a cell that holds the separator")
	}
	for side := range cable.Ends {
		cable.Ends[side] = End{cell(deviceColumn, side), cell(portColumn, side), l[deviceColumn][side].has("switch")}
	}
	a, b := cable.Ends[0], cable.Ends[1]
	if a.Device == "" || b.Device == "" || a.Port+b.Port == "" {
		return cable, source.Problemf(cable.At, "this row lacks a device or its port: fill them in, or remove the row")
	}
	for kind, parse := range []func([]byte) error{rateColumn: cable.Rate.UnmarshalText, lengthColumn: cable.Length.UnmarshalText} {
		if parse == nil || cell(kind, 0) == "" {
			continue
		}
		c := l[kind][0]
		value, fault := table.Quantity(row, c.index, c.bareUnit())
		if fault != nil {
			return cable, fault
		}
		if err := parse([]byte(value)); err != nil {
			return cable, source.Problemf(table.At(c.index), "%v", err)
		}
	}
	return cable, nil
}
