package run

import (
	"io"

	"github.com/rocelab/rocelab/analyze/mirror"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/sim/result"
)

// A Capture asks for what a collector would have seen of the first seed's run.
type Capture struct {
	Dir          string // empty for none
	SwitchesOnly bool
}

// prepare finds any fault before time is spent. It returns nil if no capture is wanted.
func (c Capture) prepare(loaded []*scenarios.Scenario) (*mirror.Mirror, error) {
	switch {
	case c.Dir == "" && c.SwitchesOnly:
		return nil, source.Problemf(source.Position{}, "--capture-switches-only says what a capture holds: add --capture DIR")
	case c.Dir == "":
		return nil, nil
	case len(loaded) != 1:
		return nil, source.Problemf(source.Position{}, "a capture is of one fabric: run the scenarios one at a time")
	}
	if err := capture.CheckFree(c.Dir); err != nil {
		return nil, err
	}
	return mirror.New(loaded[0].Fabric, loaded[0].Flows)
}

func (c Capture) write(m *mirror.Mirror, run *result.Run, stderr io.Writer) error {
	if m == nil {
		return nil
	}
	if run == nil || run.EndReason == result.Interrupted {
		output.WriteNotes(stderr, []source.Problem{{At: source.Position{File: c.Dir}, Message: "not written, as the run was interrupted"}})
		return nil
	}
	scope := mirror.EveryDevice
	if c.SwitchesOnly {
		scope = mirror.SwitchesOnly
	}
	output.WriteNotes(stderr, m.Notes())
	return m.Write(c.Dir, run.Readout, scope)
}
