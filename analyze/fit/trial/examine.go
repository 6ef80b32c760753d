package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/rocelab/rocelab/analyze/fit"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/run"
)

// An answer is what the fit said, read by the names of its JSON as any other program would.
type answer struct {
	Matches, Complete bool
	Runs              int
	Values            []value
}

type value struct {
	Name, Range string
	Pinned      bool
	Low, High   *float64 // nil for an open end
}

func (a answer) value(name string) value {
	for _, v := range a.Values {
		if v.Name == name {
			return v
		}
	}
	return value{}
}

func (v value) holds(truth float64) bool {
	return v.Name != "" && (v.Low == nil || *v.Low <= truth) && (v.High == nil || truth <= *v.High)
}

func (v value) isNarrow() bool { return v.Low != nil && v.High != nil && *v.High <= 2**v.Low }

// examine captures a plant as run --capture does, and gives the fit that folder and the wrong scenario.
func (p plant) examine(ctx context.Context, keep string) (a answer, err error) {
	folder, err := os.MkdirTemp("", "rocelab-fit-trial-")
	if err != nil {
		return a, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	planted, given, capture := filepath.Join(folder, "planted.yaml"), filepath.Join(folder, "given.yaml"), filepath.Join(folder, "capture")
	if err := errors.Join(os.WriteFile(planted, []byte(p.scenario(1)), 0o600), os.WriteFile(given, []byte(p.given()), 0o600)); err != nil {
		return a, err
	}
	if err := run.Do(ctx, run.Request{
		Scenarios: []string{planted}, Replicates: 1, Threads: 1, Quiet: true, Capture: run.Capture{Dir: capture, SwitchesOnly: p.switchesOnly},
	}, io.Discard, io.Discard); err != nil {
		return a, err
	}
	var text bytes.Buffer
	if err := fit.Do(ctx, fit.Request{Scenario: given, Capture: []string{capture}, Threads: 1, Format: output.JSON, Quiet: true}, &text, io.Discard); err != nil {
		return a, err
	}
	var document struct{ Fit answer }
	if err = json.Unmarshal(text.Bytes(), &document); err == nil && keep != "" {
		err = os.CopyFS(keep, os.DirFS(folder))
	}
	return document.Fit, err
}
