// Package nxshow reads what NX-OS show commands print, as text or JSON. Start at Read.
//
// log.go cuts a file at its prompts. Output is then known by its content, as the command may be
// missing: reader.go follows the text layouts (one file for each family of commands), and json.go
// the tables of `| json`. Both hand their values to fields.go under the switch's own JSON keys.
package nxshow

import (
	"errors"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
)

// Holds reports whether f holds a switch's output that Read takes, or refuses for a reason of its own.
func Holds(f text.File) bool {
	return readUntil(f, &seen.Switch{}, func(r *reader) bool { return r.found }).found
}

// Read adds what f shows to a switch; a later reading replaces an earlier one. Its errors are
// source.Problems, and what could be read is added in spite of them.
func Read(f text.File, into *seen.Switch) error {
	r := read(f, into)
	if !r.found && len(r.problems) == 0 {
		if r.skipped.Skipped != "" {
			return source.Problemf(r.skipped.At, "`%s` is not read: %s", r.skipped.Kind, r.skipped.Skipped)
		}
		return source.Problemf(source.Position{File: f.Name},
			"holds no NX-OS output that is read: save that of a command such as `show queuing interface`, as text or with `| json`")
	}
	return errors.Join(r.problems...)
}

// HoldsPFCTable reports whether f holds a port of `show interface priority-flow-control`.
func HoldsPFCTable(f text.File) bool { return read(f, &seen.Switch{}).foundPFC }

// ReadPFCTable returns the counters of the ports whose PFC mode f shows. Node is empty.
func ReadPFCTable(f text.File) ([]counter.Port, error) {
	var sw seen.Switch
	if err := errors.Join(read(f, &sw).problems...); err != nil {
		return nil, err
	}
	var ports []counter.Port
	for _, port := range sw.Ports {
		if port.PFCMode.Known {
			ports = append(ports, port.Counters())
		}
	}
	if ports == nil {
		return nil, source.Problemf(source.Position{File: f.Name},
			"holds no PFC table: save the output of `show interface priority-flow-control` in it")
	}
	return ports, nil
}
