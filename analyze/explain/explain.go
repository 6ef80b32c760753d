// Package explain says why a fabric pauses, marks or drops. Start at Do.
//
// Given a scenario, it lists the ways the hardware might work (hypothesis.go), simulates each against
// what was observed (trial.go, observation.go), reads the cause out of those left standing
// (diagnose.go) and tries changes that would tell them apart (experiment.go). Given only pasted
// files, it reports what they show and what to do next (pasted.go).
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

	Format               output.Format
	Out, Report, Starter string // files; empty for standard output, no report and no starter file
	Verbose              bool   // give findings in full in the text
	Quiet                bool
	Command              []string // for the report's footer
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
	if err := errors.Join(checkFlags(in, request), output.CheckFiles(in.files, request.Out, request.Report, request.Starter)); err != nil {
		return err
	}
	output.WriteNotes(stderr, in.notes)
	var found answer
	if in.scenario == nil {
		found, err = readPasted(in, request.Starter)
	} else {
		found, err = investigate(ctx, in.scenario, request, stderr)
	}
	if err != nil {
		return err
	}
	err = output.WriteTo(request.Out, stdout, func(w io.Writer) error {
		if request.Format == output.JSON {
			return output.WriteJSON(w, found.document())
		}
		return found.screen(request.Verbose).WriteText(w)
	})
	if err != nil || request.Report == "" {
		return err
	}
	page, err := found.report(ctx)
	if err != nil {
		return err
	}
	page.Footer.Inputs, page.Footer.Command = in.names(), request.Command
	return output.WriteFile(request.Report, page.WriteHTML)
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
