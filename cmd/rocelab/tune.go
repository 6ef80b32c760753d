package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/tune"
	"github.com/rocelab/rocelab/analyze/tune/goal"
	"github.com/rocelab/rocelab/analyze/tune/knob"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

func tuneCommand(line []string) *cobra.Command {
	request := tune.Request{Command: line, Goal: goal.Usual()}
	command := &cobra.Command{
		Use:   "tune SCENARIO...",
		Short: "Search for better ECN, PFC and DCQCN settings, and print the lines to paste",
		Long: `Search for one setting that suits every workload of every SCENARIO, confirm it on fresh seeds, and
print the lines to paste and to roll back. No device is touched.

The usual goal is no drops and the fewest pauses, with mean completion time within 10% of today's
and p99 within 15%. For endless flows those limits apply to goodput and queueing delay.

It exits 0 whether or not it recommends a change, and 3 if no setting keeps the goal's limits.`,
		Example: `  rocelab tune pfc-before-ecn --report tuning.html
  rocelab tune training.yaml storage.yaml --knobs ecn,pfc --within 5%
  rocelab tune incast --minimize totals.fct_p99 --require 'totals.pause_frames < 500'`,
		Args:              needs(`a scenario; try "rocelab tune pfc-before-ecn"`),
		ValidArgsFunction: completeScenarios,
		RunE: func(command *cobra.Command, arguments []string) error {
			if request.Goal.NoLimits && slices.ContainsFunc([]string{"within", "mean-within", "p99-within"}, command.Flags().Changed) {
				return source.Problemf(source.Position{}, "--no-limits drops the limit that is also given: keep one")
			}
			request.Scenarios = arguments
			return tune.Do(command.Context(), request, command.OutOrStdout(), command.ErrOrStderr())
		},
	}
	flags := command.Flags()
	flags.StringSliceVar(&request.Knobs, "knobs", nil, "search this `LIST` of ecn, pfc, nic and single DCQCN parameters (default ecn)")
	_ = command.RegisterFlagCompletionFunc("knobs", cobra.FixedCompletions(knob.Names(), cobra.ShellCompDirectiveNoFileComp))
	const mostRuns = 100_000
	countFlag(command, &request.Budget, "budget", 1, mostRuns, "make at most `N` runs in all (default 200 for each workload)")
	goalFlags(command, &request.Goal)
	formatFlag(command, &request.Format, output.Text, output.JSON)
	overrideFlags(command, &request.Set)
	threadsFlag(command, &request.Threads)
	outFlag(command, &request.Out, "answer")
	reportFlags(command, &request.Files)
	quietFlag(command, &request.Quiet)
	return command
}

func goalFlags(command *cobra.Command, spec *goal.Spec) {
	flags := command.Flags()
	flags.StringVar(&spec.Minimize, "minimize", "", "seek the lowest `NUMBER`, in the language of expectations, instead of pauses")
	flags.StringVar(&spec.Maximize, "maximize", "", "or seek the highest `NUMBER`")
	flags.StringArrayVar(&spec.Require, "require", nil, "accept only settings in whose every run `CLAIM` holds; may be repeated")
	flags.BoolVar(&spec.NoLimits, "no-limits", false, "allow drops, and any loss of speed")
	limitFlag := func(name, usage string, limits ...*unit.Factor) {
		flags.Func(name, usage, func(text string) error {
			// A bare 5 could be 5% or 500%.
			var share unit.Factor
			if !strings.HasSuffix(text, "%") || share.UnmarshalText([]byte(text)) != nil {
				return errors.New("write a percentage, such as 5%")
			}
			for _, limit := range limits {
				*limit = share
			}
			return nil
		})
	}
	limitFlag("mean-within", "let mean completion time, or goodput, get worse by `SHARE` (default 10%)", &spec.Mean)
	limitFlag("p99-within", "let p99 completion time, or queueing delay, get worse by `SHARE` (default 15%)", &spec.Tail)
	limitFlag("within", "set both of those limits to `SHARE`", &spec.Mean, &spec.Tail)
}
