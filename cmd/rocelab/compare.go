package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/rocelab/rocelab/analyze/compare"
	"github.com/rocelab/rocelab/analyze/fit"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/source"
)

func compareCommand(line []string) *cobra.Command {
	request, fits := fit.Request{Command: line}, false
	command := &cobra.Command{
		Use:   "compare SCENARIO CAPTURE...",
		Short: "Put a fabric's counters beside a scenario's, or fit the scenario to them",
		Long: `Put the pauses, marks, CNPs, drops and throughput of a capture beside those of SCENARIO, for each
port and priority, and say whether they lie within the spread over seeds. CAPTURE is a folder from
collect, or pasted files. Devices and ports are matched by name.

--fit replaces the scenario's traffic with what fits the counters: who sends to whom, fan-in, burst
size and queue pairs. It gives a range for each value, and says which the counters cannot pin down.

It exits 0 whether or not they agree.`,
		Example: `  rocelab run pfc-before-ecn --capture simulated
  rocelab compare pfc-before-ecn simulated --report comparison.html
  rocelab compare lab.yaml capture --fit --out fitted.yaml
  rocelab compare lab.yaml show-pfc.txt show-interface.txt --format csv`,
		Args: func(_ *cobra.Command, arguments []string) error {
			if len(arguments) < 2 {
				return errors.New("name a scenario, and then a capture folder or files of counters")
			}
			return nil
		},
		ValidArgsFunction: completeOneScenario,
		RunE: func(command *cobra.Command, arguments []string) error {
			request.Scenario, request.Capture = arguments[0], arguments[1:]
			if fits {
				return fit.Do(command.Context(), request, command.OutOrStdout(), command.ErrOrStderr())
			} else if request.Budget > 0 {
				return source.Problemf(source.Position{}, "--budget bounds a fit: add --fit")
			}
			return compare.Do(command.Context(), request.Request, command.OutOrStdout(), command.ErrOrStderr())
		},
	}
	flags := command.Flags()
	const mostSeeds, mostRuns = 1000, 100_000
	flags.BoolVar(&fits, "fit", false, "first fit the traffic and the assumed hardware values to the capture")
	countFlag(command, &request.Budget, "budget", fit.FewestRuns, mostRuns, "make at most `N` runs in the fit (default 600)")
	countFlag(command, &request.Seeds, "replicates", 1, mostSeeds, "take the spread over `N` seeds (default 8)")
	flags.BoolVar(&request.PerBytes, "per-bytes", false, "compare counts for each byte carried, if traffic ran for part of the capture")
	command.MarkFlagsMutuallyExclusive("fit", "per-bytes")
	formatFlag(command, &request.Format, output.Text, output.JSON, output.CSV)
	overrideFlags(command, &request.Set)
	threadsFlag(command, &request.Threads)
	flags.StringVar(&request.Out, "out", "", "write the answer to `FILE`; with --fit, write the fitted scenario there")
	reportFlags(command, &request.Files)
	quietFlag(command, &request.Quiet)
	return command
}
