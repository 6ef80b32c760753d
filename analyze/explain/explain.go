// Package explain says why a fabric pauses, marks or drops. Start at Do.
//
// The diagnosis itself is analyze/diagnose. For a real fabric's files, this package builds the twin and
// words the answer (lab.go, sections.go). For a scenario, it lists the ways the hardware might work
// (hypothesis.go), simulates each against what was observed (trial.go, observation.go), diagnoses those
// left standing and tries changes that would tell them apart (experiment.go).
package explain

import (
	"context"
	"errors"
	"io"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/scenarios"
)

// A Request is what to explain and how to show it.
type Request struct {
	// Paths hold at most one scenario, and any pasted files or folders of them. Beside a scenario,
	// a pasted config or counter table takes the place of its own.
	Paths   []string
	Set     []scenarios.Override
	Threads int

	Format       output.Format
	Out, Starter string // files; empty for standard output and no starter file
	Verbose      bool   // give findings in full in the text
	Quiet        bool

	report.Files
}

// An answer can be shown in each of the formats.
type answer interface {
	document() *Document
	screen(verbose bool) *report.Page
	report(ctx context.Context) (*report.Page, error)
}

// Do carries out the request. What it finds is never an error.
func Do(ctx context.Context, request Request, stdout, stderr io.Writer) error {
	in, err := readInputs(ctx, request.Paths, request.Set)
	if err != nil {
		return err
	}
	if err := errors.Join(checkFlags(in, request), request.CheckOutputs(in.files, request.Out, request.Starter)); err != nil {
		return err
	}
	output.WriteNotes(stderr, in.notes)
	found, err := in.answer(ctx, request, stderr)
	if err != nil {
		return err
	}
	err = output.WriteTo(request.Out, stdout, func(w io.Writer) error {
		if request.Format == output.JSON {
			return output.WriteJSON(w, found.document())
		}
		return found.screen(request.Verbose).WriteText(w)
	})
	if err != nil || !request.WantsReport() {
		return err
	}
	page, err := found.report(ctx)
	if err != nil {
		return err
	}
	page.Footer.Inputs = in.names()
	return request.WriteReport(page, stderr)
}

func (in *inputs) answer(ctx context.Context, request Request, stderr io.Writer) (answer, error) {
	var progress *output.Progress
	if !request.Quiet {
		progress = output.NewProgress(stderr)
		defer progress.Close()
	}
	if in.scenario == nil || in.isTimed() {
		return readLab(ctx, in, request, progress)
	}
	return investigate(ctx, in.scenario, request.Threads, progress)
}

func checkFlags(in *inputs, request Request) error {
	switch {
	case in.scenario == nil && len(request.Set) > 0:
		return source.Problemf(source.Position{}, "--set and --seed change a scenario, and none was given: write one with --starter FILE")
	case in.scenario != nil && request.Starter != "":
		return source.Problemf(source.Position{}, "--starter makes a scenario from pasted files, and one was given already: leave out one of them")
	}
	return nil
}
