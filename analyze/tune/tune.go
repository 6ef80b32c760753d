// Package tune searches for better ECN, PFC and DCQCN settings. Start at Do.
//
// study.go spends the budget of runs: on a search (search/, surface/), on fresh seeds for its winner, and on
// other hardware and load (stress.go). knob/ says what may be tried, goal/ what is better, and trial/
// makes the runs. verdict.go and reason.go put the outcome in words, and change/ in lines to paste.
package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/batch"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/analyze/tune/goal"
	"github.com/rocelab/rocelab/analyze/tune/knob"
	"github.com/rocelab/rocelab/analyze/tune/trial"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/scenarios"
)

// A Request is what to tune and how to show it.
type Request struct {
	Scenarios []string // paths or built-in names; one setting must suit them all
	Set       []scenarios.Override
	Knobs     []string // of knob.Names; none means ECN
	Goal      goal.Spec
	Budget    int // of runs in all; zero for UsualRuns for each workload
	Threads   int

	Format output.Format
	Out    string // a file; empty for standard output
	Quiet  bool

	report.Files
}

// Do carries out the request. The error wraps output.ErrFailed when neither today's settings nor any
// that were tried keep the goal's limits.
func Do(ctx context.Context, request Request, stdout, stderr io.Writer) error {
	workloads, loadErr := load(request, stderr)
	g, goalErr := goal.New(request.Goal)
	if err := errors.Join(loadErr, goalErr); err != nil {
		return err
	}
	space, err := knob.New(request.Knobs, scenariosOf(workloads))
	budget := cmp.Or(request.Budget, UsualRuns*len(workloads))
	if err := errors.Join(err, checkBudget(budget, len(workloads)), request.CheckOutputs(inputsOf(workloads), request.Out)); err != nil {
		return err
	}
	progress := output.ProgressUnless(request.Quiet, stderr)
	bench := &trial.Bench{Workloads: workloads, Goal: g, Pool: batch.Pool{Workers: request.Threads, Meter: batch.NewMeter(progress, budget)}}
	study, err := Search(ctx, bench, space, budget)
	if progress.Close(); err != nil {
		return err
	}
	a, err := study.answer()
	if err != nil {
		return err
	}
	return a.write(request, stdout, stderr)
}

// load returns every workload of every scenario, or the one that --set workload picks.
func load(request Request, stderr io.Writer) (workloads []trial.Workload, _ error) {
	picked := slices.ContainsFunc(request.Set, func(o scenarios.Override) bool { return strings.EqualFold(o.Path, "workload") })
	var problems []error
	for _, path := range request.Scenarios {
		s, err := scenarios.Load(path, request.Set)
		if problems = append(problems, err); err != nil {
			continue
		}
		output.WriteNotes(stderr, s.Notes)
		name := s.Name
		if slices.ContainsFunc(workloads, func(w trial.Workload) bool { return w.Scenario.Name == name }) {
			name = path
		}
		if picked || len(s.Workloads) == 0 {
			workloads = append(workloads, trial.Workload{Name: name, Scenario: s})
			continue
		}
		for _, workload := range s.Workloads {
			one, err := s.Vary(scenarios.Variation{Workload: workload})
			if problems = append(problems, err); err == nil {
				workloads = append(workloads, trial.Workload{Name: name + "/" + workload, Scenario: one})
			}
		}
	}
	return workloads, errors.Join(problems...)
}

func inputsOf(workloads []trial.Workload) (files []string) {
	for _, w := range workloads {
		files = append(files, w.Inputs...)
	}
	return files
}

func checkBudget(budget, workloads int) error {
	if budget < FewestRuns*workloads {
		return source.Problemf(source.Position{}, "--budget %d is too few runs to search %s and confirm the result: give %d or more",
			budget, output.Plural(workloads, "workload"), FewestRuns*workloads)
	}
	return nil
}

func (a *answer) write(request Request, stdout, stderr io.Writer) error {
	err := output.WriteTo(request.Out, stdout, func(w io.Writer) error {
		if request.Format == output.JSON {
			return output.WriteJSON(w, a.document())
		}
		return a.page().WriteText(w)
	})
	if err == nil && request.WantsReport() {
		page := a.page()
		page.Footer = a.footer()
		err = request.WriteReport(page, stderr)
	}
	if err == nil && a.outcome == GoalUnmet {
		return fmt.Errorf("the search %w: no setting keeps the goal's limits", output.ErrFailed)
	}
	return err
}
