package main

import (
	"github.com/spf13/cobra"

	"github.com/rocelab/rocelab/analyze/twin"
)

func importCommand() *cobra.Command {
	var request twin.Request
	command := &cobra.Command{
		Use:   "import PATH",
		Short: "Make a scenario from the input files of the HPCC ns-3 simulator",
		Long: `Make a scenario from the input files of the HPCC ns-3 simulator. PATH is its config, or the folder
that holds config.txt. With --out, more than 100 flows go in a CSV file beside the scenario.`,
		Example: `  rocelab import mix/config.txt --out incast.yaml
  rocelab run incast.yaml`,
		Args: cobra.MatchAll(needs("a config.txt, or its folder"), cobra.MaximumNArgs(1)),
		RunE: func(command *cobra.Command, arguments []string) error {
			request.Path = arguments[0]
			return twin.Import(request, command.OutOrStdout(), command.ErrOrStderr())
		},
	}
	command.Flags().StringVar(&request.Out, "out", "", "write the scenario to `FILE` instead of standard output")
	return command
}
