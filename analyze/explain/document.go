package explain

import (
	"github.com/rocelab/rocelab/analyze/diagnose"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/sim/result"
)

// A Document is an explanation as JSON. Its names are a public format: add to them, never rename them.
type Document struct {
	output.Envelope
	Name     string            `json:"name,omitempty"`
	Seed     *uint64           `json:"seed,omitempty"`
	Platform *string           `json:"platform"`
	Summary  string            `json:"summary"`
	Causes   []*diagnose.Cause `json:"causes"` // likeliest first
	Findings []finding.Finding `json:"findings"`
	// ConfigLines account for every QoS line of the configs.
	ConfigLines []nxos.Line `json:"config_lines"`

	// PauseRoots are where the pauses start, most first; with several hypotheses, under the first.
	PauseRoots []*diagnose.Root `json:"pause_roots"`
	// Traffic is estimated from a real fabric's counters.
	Traffic []Demand `json:"estimated_traffic,omitempty"`

	Hypotheses []Hypothesis `json:"hypotheses,omitempty"`
	// Unexplained are the observations that no hypothesis left standing reproduces.
	Unexplained []string               `json:"unexplained,omitempty"`
	Tests       []Test                 `json:"tests,omitempty"`
	Assumed     []scenarios.Assumption `json:"assumed,omitempty"`

	// Only for pasted files.
	Commands []Command `json:"next_commands,omitempty"`
	Starter  string    `json:"starter_scenario,omitempty"`
}

// A Hypothesis is one way that the hardware might work, given by its best variant.
type Hypothesis struct {
	Name    string `json:"name"`
	Label   string `json:"label,omitempty"`
	Control bool   `json:"control"`
	Variant
	Causes   []diagnose.ID `json:"causes,omitempty"`
	Variants []Variant     `json:"variants"`
}

// A Variant is one simulated switch under the workload that suits it best.
type Variant struct {
	Standing bool              `json:"standing"`
	Assumes  []string          `json:"assumes"`
	Set      map[string]string `json:"set"` // as --set takes them, so that run repeats it
	Workload string            `json:"workload,omitempty"`
	Matches  []Match           `json:"observations"`
}

// A Test is a change, simulated under each hypothesis left standing.
type Test struct {
	Purpose string            `json:"purpose"`
	For     []string          `json:"for"` // the labels of the hypotheses that it was chosen for
	Change  *finding.Change   `json:"change"`
	Set     map[string]string `json:"set,omitempty"` // where no config line holds the value
	Results []TestResult      `json:"results"`
}

// A TestResult is a test's effect under one hypothesis.
type TestResult struct {
	Hypothesis string        `json:"hypothesis"`
	Before     result.Totals `json:"before"`
	After      result.Totals `json:"after"`
}

// A Demand is the data that one NIC is estimated to have sent another over one path.
type Demand struct {
	From  string     `json:"from"`
	To    string     `json:"to"`
	Bytes unit.Bytes `json:"bytes"`
	Path  []string   `json:"path"`
}

// A Command is something to run for data that the pasted files lack.
type Command struct {
	On   string `json:"on"` // switch or hosts
	Line string `json:"command"`
	For  string `json:"for"`
}
