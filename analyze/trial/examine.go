package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/rocelab/rocelab/analyze/explain"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/run"
)

// examine draws a case, captures it as run --capture does, and gives explain nothing but that folder.
func (p plan) examine(ctx context.Context, c trialCase) (a answer, err error) {
	drawn, err := c.draw(ctx, p.seed, c.stream, c.misjudged)
	if err != nil {
		return a, err
	}
	folder, err := os.MkdirTemp("", "rocelab-trial-")
	if err != nil {
		return a, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	scenario, capture := filepath.Join(folder, "drawn.yaml"), filepath.Join(folder, "capture")
	if err := os.WriteFile(scenario, []byte(drawn.yaml()), 0o600); err != nil {
		return a, err
	}
	// A stalled run is an error to run, and one of the symptoms here. Explain fails if there is no capture.
	ran := run.Do(ctx, run.Request{
		Scenarios: []string{scenario}, Replicates: 1, Threads: 1, Quiet: true, Capture: run.Capture{Dir: capture, SwitchesOnly: c.noNICs},
	}, io.Discard, io.Discard)
	if a, err = ask(ctx, capture); err != nil {
		return a, fmt.Errorf("%s: %w", c.name, errors.Join(ran, err))
	}
	if a.fault = c.fault; !a.isRight() {
		fmt.Fprintf(os.Stderr, "%s (%s; %s, %s, %s): first %s, supported %v\n", c.name, c.fault.name, drawn.shape, drawn.platform, drawn.rate, a.first(), a.supported)
		if p.keep != "" {
			err = os.CopyFS(filepath.Join(p.keep, c.name), os.DirFS(folder))
		}
	}
	return a, err
}

// ask reads explain's answer by the names of its JSON, as any other program would.
func ask(ctx context.Context, capture string) (a answer, err error) {
	var text bytes.Buffer
	if err := explain.Do(ctx, explain.Request{Paths: []string{capture}, Threads: 1, Format: output.JSON, Quiet: true}, &text, io.Discard); err != nil {
		return a, err
	}
	var document struct{ Causes []struct{ ID, Status string } }
	err = json.Unmarshal(text.Bytes(), &document)
	for _, cause := range document.Causes {
		if cause.Status != "ruled_out" {
			a.standing = append(a.standing, cause.ID)
		}
		if cause.Status == "supported" {
			a.supported = append(a.supported, cause.ID)
		}
	}
	return a, err
}
