// Package run simulates scenarios and tests their expectations. Start at Do (run.go); simulate.go
// runs the seeds, verdict.go judges them, gate.go adds what CI asks for, data.go writes JSON and CSV, page.go lays out the text
// and the report, pictures.go its charts, pcap.go writes packets, and capture.go what a collector would have seen.
package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/rocelab/rocelab/analyze/baseline"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/scenarios"
)

// MostReplicates bounds Request.Replicates.
const MostReplicates = 10_000

// A Request is what to simulate and how to show it.
type Request struct {
	Scenarios  []string // files, folders or built-in names
	Set        []scenarios.Override
	Replicates int // how many seeds, counting up from the scenario's; at least 1
	Threads    int // zero picks the faster way

	Strict     bool   // fail when a key masks a config line
	Baseline   string // the JSON of an earlier run, which this one may not be worse than
	Tolerances baseline.Tolerances

	Format  output.Format
	JUnit   string
	Out     string // a file; empty for standard output
	Pcaps   []Pcap
	Capture Capture
	Series  bool // put time series in the JSON
	Flows   bool // list flows however many there are
	Quiet   bool

	report.Files
}

// Do carries out the request. Results are written even when a run fails or ctx ends;
// output.ExitCode tells from the error which happened.
func Do(ctx context.Context, request Request, stdout, stderr io.Writer) error {
	loaded, err := load(request, stderr)
	if err != nil {
		return err
	}
	gate, err := newGate(request, loaded, stderr)
	if err != nil {
		return err
	}
	mirrored, err := request.Capture.prepare(loaded)
	if err != nil {
		return err
	}
	captures, err := startCaptures(loaded, request.Pcaps)
	if err != nil {
		return err
	}
	defer captures.discard()
	progress := output.ProgressUnless(request.Quiet, stderr)
	studies, err := simulateAll(ctx, loaded, request, gate, captures.taps(), progress)
	progress.Close()
	if err != nil {
		return err
	}
	err = output.WriteTo(request.Out, stdout, func(w io.Writer) error { return write(w, studies, request) })
	err = errors.Join(err, captures.finish(studies, stderr), request.Capture.write(mirrored, studies[0].first, stderr))
	if request.JUnit != "" {
		err = errors.Join(err, output.WriteFile(request.JUnit, func(w io.Writer) error { return output.WriteJUnit(w, testSuites(studies)) }))
	}
	if request.WantsReport() {
		err = errors.Join(err, writeReport(ctx, studies, request, stderr))
	}
	if err != nil {
		return err
	}
	return judge(studies)
}

// load finds every fault in the inputs and outputs before any time is spent.
func load(request Request, stderr io.Writer) (loaded []*scenarios.Scenario, err error) {
	names, notes, err := scenarios.Find(request.Scenarios)
	output.WriteNotes(stderr, notes)
	inputs := []string{request.Baseline}
	for _, name := range names {
		scenario, problem := scenarios.Load(name, request.Set)
		if err = errors.Join(err, problem); problem == nil {
			output.WriteNotes(stderr, scenario.Notes)
			loaded, inputs = append(loaded, scenario), append(inputs, scenario.Inputs...)
		}
	}
	outputs := []string{request.Out, request.JUnit}
	for _, p := range request.Pcaps {
		outputs = append(outputs, p.File)
	}
	return loaded, errors.Join(err, request.CheckOutputs(inputs, outputs...))
}

func writeReport(ctx context.Context, studies []*study, request Request, stderr io.Writer) error {
	page, err := reportPage(ctx, studies)
	if err != nil {
		return err
	}
	return request.WriteReport(page, stderr)
}

func write(w io.Writer, studies []*study, request Request) error {
	switch {
	case request.Format == output.JSON:
		return writeJSON(w, studies, request)
	case request.Format == output.CSV && request.Flows:
		return output.WriteCSV(w, flowRows(studies))
	case request.Format == output.CSV:
		return output.WriteCSV(w, totalRows(studies))
	}
	for i, s := range studies {
		if i > 0 {
			fmt.Fprint(w, "\n\n")
		}
		page := s.page(request.Flows)
		page.Sections = slices.Concat(page.Sections, s.assumedSection())
		if err := page.WriteText(w); err != nil {
			return err
		}
	}
	if len(studies) == 1 {
		return nil
	}
	fmt.Fprint(w, "\n\n")
	return overview(studies).WriteText(w)
}
