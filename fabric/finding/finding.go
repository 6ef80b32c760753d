// Package finding holds what an analysis concludes: a Finding that a reader can check, and the
// Change that it suggests.
package finding

import "github.com/rocelab/rocelab/fabric/source"

// Verdict is the outcome of a rule.
type Verdict string

// The verdicts.
const (
	Pass    Verdict = "pass"
	Warn    Verdict = "warn"
	Fail    Verdict = "fail"
	Unknown Verdict = "unknown" // the data cannot tell
)

// A Finding is one claim about a switch, NIC or host.
type Finding struct {
	Rule     string     `json:"rule"`
	Verdict  Verdict    `json:"verdict"`
	Summary  string     `json:"summary"`          // one sentence that fits a line
	Detail   string     `json:"detail,omitempty"` // why it matters
	Evidence []Evidence `json:"evidence"`
	Next     string     `json:"next"` // what to read or run
	Change   *Change    `json:"change,omitempty"`
}

// Evidence is one fact behind a claim.
type Evidence struct {
	At   source.Position `json:"source"` // empty for arithmetic and simulation
	Text string          `json:"text"`
}

// A Change is a suggested edit to a device, with all that is needed to make it safely.
type Change struct {
	Purpose    string   `json:"purpose"`
	Lines      []string `json:"lines"` // in the user's own policy names
	Ports      string   `json:"ports"`
	Interrupts string   `json:"interrupts"` // whether it interrupts traffic, and how surely that is known
	Verify     string   `json:"verify"`
	Rollback   []string `json:"rollback"`
}
