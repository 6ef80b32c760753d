package main

import (
	"github.com/spf13/cobra"

	"github.com/rocelab/rocelab/analyze/twin"
)

func importCommand() *cobra.Command {
	var request twin.Request
	command := &cobra.Command{
		Use:   "import PATH...",
		Short: "Make a scenario from a real lab's files, or from those of the HPCC simulator",
		Long: `Make a scenario from a real lab's files: NX-OS configs and show output, NIC tools' output and a
cabling CSV, or folders of them. Each guess has a comment that says so.

PATH may instead be a config of the HPCC ns-3 simulator, or the folder that holds its config.txt.
With --out, more than 100 flows then go in a CSV file beside the scenario.`,
		Example: `  rocelab import lab/ --out lab.yaml
  rocelab import mix/config.txt --out incast.yaml
  rocelab run incast.yaml`,
		Args: needs("a lab's files or folder, or an HPCC config"),
		RunE: func(command *cobra.Command, arguments []string) error {
			request.Paths = arguments
			return twin.Import(command.Context(), request, command.OutOrStdout(), command.ErrOrStderr())
		},
	}
	outFlag(command, &request.Out, "scenario")
	return command
}
