package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/rocelab/rocelab/analyze/compare"
	"github.com/rocelab/rocelab/analyze/output"
)

func compareCommand(line []string) *cobra.Command {
	request := compare.Request{Command: line}
	command := &cobra.Command{
		Use:   "compare SCENARIO CAPTURE...",
		Short: "Put a fabric's counters beside a scenario's, or fit the scenario to them",
		Long: `Put the pauses, marks, CNPs, drops and throughput of a capture beside those of SCENARIO, for each
port and priority, and say whether they lie within the spread over seeds. CAPTURE is a folder from
collect, or pasted files. Devices and ports are matched by name.

It exits 0 whether or not they agree.`,
		Example: `  rocelab run pfc-before-ecn --capture simulated
  rocelab compare pfc-before-ecn simulated --report comparison.html
  rocelab compare lab.yaml show-pfc.txt show-interface.txt --format csv`,
		Args: func(_ *cobra.Command, arguments []string) error {
			if len(arguments) < 2 {
				return errors.New("name a scenario, and then a capture folder or files of counters")
			}
			return nil
		},
		ValidArgsFunction: completeScenarios,
		RunE: func(command *cobra.Command, arguments []string) error {
			request.Scenario, request.Capture = arguments[0], arguments[1:]
			return compare.Do(command.Context(), request, command.OutOrStdout(), command.ErrOrStderr())
		},
	}
	flags := command.Flags()
	const mostSeeds = 1000
	countFlag(command, &request.Seeds, "replicates", 1, mostSeeds, "take the spread over `N` seeds (default 8)")
	flags.BoolVar(&request.PerBytes, "per-bytes", false, "compare counts for each byte carried, if traffic ran for part of the capture")
	formatFlag(command, &request.Format, output.Text, output.JSON, output.CSV)
	overrideFlags(command, &request.Set)
	threadsFlag(command, &request.Threads)
	flags.StringVar(&request.Out, "out", "", "write the answer to `FILE` instead of standard output")
	reportFlags(command, &request.Files)
	flags.BoolVarP(&request.Quiet, "quiet", "q", false, "show no progress")
	return command
}
