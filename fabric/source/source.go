// Package source says where things came from: a place in a user's file (Position), how far a value
// can be trusted (Origin), and what is wrong with an input (Problem).
package source

import (
	"fmt"
	"path/filepath"
)

// A Position is a place in a file. Line and Column count from 1; zero means unknown.
type Position struct {
	File         string
	Line, Column int
}

// String returns file:line:column, as far as it is known.
func (p Position) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.Column == 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	default:
		return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
	}
}

// Short leaves out the file's folder and the column.
func (p Position) Short() string { return Position{File: filepath.Base(p.File), Line: p.Line}.String() }

// MarshalText writes the position as String does.
func (p Position) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// Provenance is how a value is known.
type Provenance string

// The provenances, most trusted first.
const (
	Observed   Provenance = "observed"   // shown by the device
	Configured Provenance = "configured" // typed in a config, a scenario or a flag
	Documented Provenance = "documented" // from a source that was opened
	Assumed    Provenance = "assumed"    // recalled, inferred or chosen
)

// An Origin is where a value came from. The zero Origin belongs to a value that nothing has set.
type Origin struct {
	Provenance Provenance
	At         Position // for observed and configured values
	Basis      string   // the document, or the reason for the assumption
	InDevice   bool     // At is a line of a device's own config or output, not of a scenario
}
