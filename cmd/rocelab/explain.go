package main

import (
	"github.com/spf13/cobra"

	"github.com/rocelab/rocelab/analyze/explain"
	"github.com/rocelab/rocelab/analyze/output"
)

func explainCommand(line []string) *cobra.Command {
	request := explain.Request{Command: line}
	command := &cobra.Command{
		Use:   "explain PATH...",
		Short: "Say why a fabric pauses, marks or drops",
		Long: `Say why a fabric pauses, marks or drops. A PATH is a scenario, a built-in name, a capture from
collect, or pasted files (whatever inspect reads). It follows pauses to where they start, names the
likeliest causes and tries each fix in simulation. A cause is "supported" only when the evidence
singles it out; otherwise it says what to read next. Beside a scenario, a pasted config and PFC
table take the place of its own.

It exits 0 whatever it finds, and 2 on bad input.`,
		Example: `  rocelab explain n5624q --report report.html
  rocelab explain capture/
  rocelab explain running-config.txt show-pfc.txt --starter fabric.yaml
  rocelab explain fabric.yaml --format json`,
		Args:              needs(`a scenario, or pasted NX-OS files; try "rocelab explain n5624q"`),
		ValidArgsFunction: completeScenarios,
		RunE: func(command *cobra.Command, arguments []string) error {
			request.Paths = arguments
			return explain.Do(command.Context(), request, command.OutOrStdout(), command.ErrOrStderr())
		},
	}
	formatFlag(command, &request.Format, output.Text, output.JSON)
	overrideFlags(command, &request.Set)
	threadsFlag(command, &request.Threads)
	flags := command.Flags()
	outFlag(command, &request.Out, "answer")
	reportFlags(command, &request.Files)
	flags.StringVar(&request.Starter, "starter", "", "write a starter scenario for the pasted files to `FILE`")
	flags.BoolVarP(&request.Verbose, "verbose", "v", false, "give each finding's evidence and fix")
	quietFlag(command, &request.Quiet)
	return command
}
