// Package fit estimates what a capture does not tell: who sends to whom, in what bursts, over how many
// queue pairs, and on what hardware. Start at Do.
//
// demand.go takes the pairs from the byte counters, and traffic.go gives them a shape in time, with
// the groups of turns.go. space.go lists what can be tried, bench.go runs it, and misfit.go scores it, with
// peak.go and peers.go. search.go finds good points, and profile.go and between.go all that fit, which
// values.go turns into ranges. page.go gives the answer.
package fit

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"

	"github.com/rocelab/rocelab/analyze/batch"
	"github.com/rocelab/rocelab/analyze/compare"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/scenarios"
)

// The budget of runs, unless another is given, and the least that can be.
const (
	UsualRuns  = 600
	FewestRuns = 80
)

// A Request is a comparison whose scenario is fitted first. Its Out is where that scenario goes.
type Request struct {
	compare.Request
	Budget int
}

// An answer is the fitted scenario beside the capture, and what is known of its values.
type answer struct {
	*bench
	comparison *compare.Comparison
	found      []Value
	isComplete bool
	file       text.File
	saved      string // its path, if it was saved
}

// Do carries out the request. A fit that does not match is no error.
func Do(ctx context.Context, request Request, stdout, stderr io.Writer) error {
	s, o, err := request.Read(ctx, stderr)
	if err != nil {
		return err
	}
	b, err := newBench(s, o, request)
	if err != nil {
		return err
	}
	b.peaks = peaksOf(ctx, s, o, request.Capture)
	progress := output.ProgressUnless(request.Quiet, stderr)
	b.meter = batch.NewMeter(progress, b.budget+request.Runs())
	a, err := b.answer(ctx, o, request)
	if progress.Close(); err != nil {
		return err
	}
	if a.saved = request.Out; a.saved != "" {
		if err := output.WriteTextFile(a.saved, a.file.Text); err != nil {
			return err
		}
	}
	request.Out = ""
	return compare.Write(request.Request, a.comparison, a.page(), a.document(), stdout, stderr)
}

func (r Request) path() string { return cmp.Or(r.Out, "fitted.yaml") }

func newBench(s *scenarios.Scenario, o *compare.Observation, request Request) (*bench, error) {
	if o.Interval == 0 {
		return nil, source.Problemf(source.Position{}, "--fit needs rates, and these counters cover no known interval: take two snapshots with rocelab collect, or compare without --fit")
	}
	d := demandOf(o.Twin(s))
	if d.focus == nil || d.load(d.meeting, d.focus) < 1e-5 {
		return nil, source.Problemf(source.Position{}, "--fit needs traffic, and the byte counters show none between the scenario's hosts: capture while it runs")
	}
	// Expectations and observations speak of the traffic that is being replaced.
	set := []scenarios.Override{{Path: "name", Value: strconv.Quote(s.Name + "-fitted")}}
	if len(s.Expect) > 0 {
		set = append(set, scenarios.Override{Path: "expect", Value: "null"})
	}
	if len(s.Observed) > 0 {
		set = append(set, scenarios.Override{Path: "observed", Value: "null"})
	}
	if routes := d.routes(); routes != "" {
		set = append(set, scenarios.Override{Path: "routes", Value: routes})
	}
	plain := &space{demand: d, sizes: d.sizes(), fanIns: []int{len(d.focus)}, groupings: [][]grouping{groupings(d.kinds(), len(d.focus))}, manners: []manner{inStep}}
	traffic, _ := plain.overrides(plain.plainest())
	base, err := s.Vary(scenarios.Variation{Set: append(set, traffic...)})
	if err != nil {
		return nil, err
	}
	if _, err := base.Rewrite(request.path(), nil); err != nil {
		return nil, err
	}
	return &bench{
		space: newSpace(base, d, o), yardstick: newYardstick(d), threads: request.Threads, budget: cmp.Or(request.Budget, UsualRuns), outcomes: map[point]outcome{},
	}, nil
}

// answer searches, and then compares the scenario as it will be written, under seeds that the search did not use.
func (b *bench) answer(ctx context.Context, o *compare.Observation, request Request) (a *answer, err error) {
	a = &answer{bench: b}
	if a.isComplete, err = b.search(ctx); err != nil {
		return nil, err
	}
	a.found = b.values(a.isComplete)
	if a.file, err = a.write(request.path(), "Fitted to a capture by rocelab compare --fit."); err != nil {
		return nil, err
	}
	const firstFreshSeed = 100
	fitted, err := scenarios.Parse(a.file, []scenarios.Override{{Path: "seed", Value: fmt.Sprint(b.base.Seed + firstFreshSeed)}})
	if err != nil {
		return nil, err
	}
	if a.comparison, err = compare.Compare(ctx, fitted, o, request.Request, b.meter); err != nil {
		return nil, err
	}
	if !a.comparison.IsClose() {
		for i := range a.found {
			a.found[i].Pinned = false
		}
		a.file, err = a.write(request.path(), "The nearest that rocelab compare --fit came to a capture. It does NOT reproduce it.")
	}
	return a, err
}

// write returns the best scenario, with a comment on each value that was fitted.
func (a *answer) write(path, description string) (text.File, error) {
	set, _ := a.overrides(a.best())
	comments := map[scenarios.Override]string{set[0]: "fitted: see the ranges above", {Path: "routes", Value: a.routes()}: "fitted: paths that give each link its bytes"}
	for _, o := range set[timingKeys+1:] {
		comments[o] = "fitted"
	}
	s, err := a.base.Vary(scenarios.Variation{Set: append(set, scenarios.Override{Path: "description", Value: strconv.Quote(description)})})
	if err != nil {
		return text.File{}, err
	}
	file, err := s.Rewrite(path, comments)
	header := "# Fitted values are estimates, not measurements. The counters allow:\n"
	for _, v := range a.found {
		header += "#   " + output.Clean(v.label+": "+v.Range+when(!v.Pinned, " (not pinned down)")) + "\n"
	}
	file.Text = header + file.Text
	return file, err
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
