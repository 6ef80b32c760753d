// Package compare puts a capture's counters beside those of a scenario's runs. Start at Do, or at
// Observe and Compare.
//
// match.go and settings.go find the capture's ports in the scenario, counters.go says what is compared,
// window.go which part of a run stands for the capture, scale.go how it is scaled, and judge.go whether
// the two agree. verdict.go, page.go and data.go give the answer.
package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/rocelab/rocelab/analyze/batch"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/collect"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/sim/result"
)

// UsualSeeds is how many runs a comparison makes unless it is told otherwise.
const UsualSeeds = 8

// A Request is what to compare and how to show it.
type Request struct {
	Scenario string
	Capture  []string // a capture folder, or files and folders
	Set      []scenarios.Override
	Seeds    int
	PerBytes bool // even where rates could be compared
	Threads  int

	Format output.Format
	Out    string // empty for standard output
	Quiet  bool
	report.Files
}

// Do carries out the request. A difference is no error.
func Do(ctx context.Context, request Request, stdout, stderr io.Writer) error {
	s, o, err := request.Read(ctx, stderr)
	if err != nil {
		return err
	}
	progress := output.ProgressUnless(request.Quiet, stderr)
	c, err := Compare(ctx, s, o, request, batch.NewMeter(progress, request.Runs()))
	if progress.Close(); err != nil {
		return err
	}
	return Write(request, c, c.Page(), c.Document(), stdout, stderr)
}

// Runs returns the number of runs in a comparison.
func (r Request) Runs() int { return cmp.Or(r.Seeds, UsualSeeds) }

// Read loads both sides and matches them. It refuses outputs that would replace an input.
func (r Request) Read(ctx context.Context, stderr io.Writer) (*scenarios.Scenario, *Observation, error) {
	s, loadErr := scenarios.Load(r.Scenario, r.Set)
	lab, readErr := collect.Read(ctx, r.Capture)
	if err := errors.Join(loadErr, readErr); err != nil {
		return nil, nil, err
	}
	output.WriteNotes(stderr, slices.Concat(s.Notes, lab.Remarks()))
	o, err := Observe(s, lab)
	return s, o, errors.Join(err, r.CheckOutputs(slices.Concat(s.Inputs, lab.Files), r.Out))
}

// Write shows a comparison, or an answer that is built on one, as the request asks.
func Write[Document any](request Request, c *Comparison, page *report.Page, document Document, stdout, stderr io.Writer) error {
	err := output.WriteTo(request.Out, stdout, func(w io.Writer) error {
		switch request.Format {
		case output.JSON:
			return output.WriteJSON(w, document)
		case output.CSV:
			return output.WriteCSV(w, c.csv())
		default:
			return page.WriteText(w)
		}
	})
	if err != nil || !request.WantsReport() {
		return err
	}
	page.Footer = report.Footer{
		Inputs: append([]string{request.Scenario}, request.Capture...), Assumed: c.scenario.Assumed(),
		Seed: fmt.Sprintf("%d to %d", c.scenario.Seed, c.scenario.Seed+uint64(c.Seeds)-1),
	}
	return request.WriteReport(page, stderr)
}

// A Comparison is an observation beside a scenario's runs.
type Comparison struct {
	*Observation
	Seeds  int
	Rows   []*Row // by port
	Totals []*Row // over the switches, and over the NICs

	scenario *scenarios.Scenario
	window   window
	perBytes bool
	resumes  side // the devices that seem to count resumes as pauses
	stuck    int  // runs that stalled or deadlocked
	counters []Counter
	samples  []Sample // each seed's first span, and then the others
	scales   map[scope]*scale
}

// Compare runs the scenario under each seed, and judges each counter.
func Compare(ctx context.Context, s *scenarios.Scenario, o *Observation, request Request, meter *batch.Meter) (*Comparison, error) {
	c := &Comparison{Observation: o, Seeds: request.Runs(), scenario: s, window: windowOf(&s.Experiment, o)}
	c.perBytes = request.PerBytes || c.window.repeats
	for _, whole := range Counters(s.Fabric, &o.Counters) {
		c.counters = append(append(c.counters, whole), whole.classes(s.Fabric, &o.Counters)...)
	}
	ends := make([]result.EndReason, c.Seeds)
	runs, err := batch.Map(ctx, batch.Pool{Workers: request.Threads, Meter: meter}, c.Seeds, func(job *batch.Job) (samples []Sample, err error) {
		seeded, err := batch.Reseed(s, s.Seed+uint64(job.Index))
		if err == nil {
			samples, ends[job.Index], err = Measure(ctx, &seeded.Experiment, job.Options(s.Name), c.counters, c.window.spans)
		}
		return samples, err
	})
	if err != nil {
		return nil, err
	}
	for span := range c.window.spans {
		for _, samples := range runs {
			c.samples = append(c.samples, samples[span])
		}
	}
	c.stuck = len(slices.DeleteFunc(ends, func(r result.EndReason) bool { return !r.Stuck() }))
	c.sumScales()
	c.findResumes()
	c.makeRows()
	return c, nil
}
