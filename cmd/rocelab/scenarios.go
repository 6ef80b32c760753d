package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/rocelab/rocelab/analyze/catalog"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios"
)

func scenariosCommand() *cobra.Command {
	command := listCommand("scenarios", "List, show and validate scenarios, platforms and NIC profiles")
	command.Example = `  rocelab scenarios
  rocelab scenarios show dumbbell --out mine
  rocelab scenarios show nexus-5600 --rate 40G
  rocelab scenarios validate fabric.yaml
  rocelab scenarios schema --out scenario.schema.json`
	command.AddCommand(listCommand("list", "List the built-in scenarios, platforms and NIC profiles"), showCommand(), validateCommand(), schemaCommand())
	return command
}

func listCommand(name, summary string) *cobra.Command {
	var format output.Format
	command := &cobra.Command{
		Use: name, Short: summary, Args: cobra.NoArgs, Example: "  rocelab scenarios list --format json",
		RunE: func(command *cobra.Command, _ []string) error { return catalog.List(format, command.OutOrStdout()) },
	}
	formatFlag(command, &format, output.Text, output.JSON)
	return command
}

func showCommand() *cobra.Command {
	var request catalog.ShowRequest
	var asNXOS bool
	command := &cobra.Command{
		Use:   "show NAME [--nxos [SWITCH]]",
		Short: "Print a built-in scenario, or a platform's or NIC's values with their sources",
		Example: `  rocelab scenarios show dumbbell
  rocelab scenarios show n5624q --out case
  rocelab scenarios show connectx
  rocelab scenarios show fabric.yaml --nxos leaf0`,
		Args: cobra.MatchAll(needs(`one of the things that "rocelab scenarios" lists`), func(command *cobra.Command, arguments []string) error {
			if asNXOS {
				return cobra.MaximumNArgs(2)(command, arguments)
			}
			return cobra.MaximumNArgs(1)(command, arguments)
		}),
		ValidArgsFunction: func(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			return startingWith(typed, catalog.Names()), cobra.ShellCompDirectiveDefault // --nxos takes a file too
		},
		RunE: func(command *cobra.Command, arguments []string) error {
			if asNXOS {
				return catalog.ShowNXOS(arguments[0], strings.Join(arguments[1:], ""), command.OutOrStdout(), command.ErrOrStderr())
			}
			request.Name = arguments[0]
			return catalog.Show(request, command.OutOrStdout())
		},
	}
	formatFlag(command, &request.Format, output.Text, output.JSON)
	command.Flags().StringVar(&request.Folder, "out", "", "copy the scenario's files into `DIR`, replacing none")
	request.Rate = 100 * unit.Gbps
	command.Flags().Func("rate", "show hardware values for a port of this `SPEED` (default 100G)", func(text string) error {
		return request.Rate.UnmarshalText([]byte(text))
	})
	command.Flags().BoolVar(&asNXOS, "nxos", false, "print a switch of the scenario, built in or a file, as NX-OS lines")
	for _, other := range []string{"format", "out", "rate"} {
		command.MarkFlagsMutuallyExclusive("nxos", other)
	}
	return command
}

func validateCommand() *cobra.Command {
	var overrides []scenarios.Override
	command := &cobra.Command{
		Use:               "validate SCENARIO...",
		Short:             "Check scenarios without simulating them",
		Example:           "  rocelab scenarios validate fabrics/",
		Args:              needs("a scenario file"),
		ValidArgsFunction: completeScenarios,
		RunE: func(command *cobra.Command, arguments []string) error {
			return catalog.Validate(arguments, overrides, command.OutOrStdout(), command.ErrOrStderr())
		},
	}
	overrideFlags(command, &overrides)
	return command
}

func schemaCommand() *cobra.Command {
	var out string
	command := &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of scenario files, for editors",
		Example: "  rocelab scenarios schema --out scenario.schema.json",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return catalog.Schema(out, command.OutOrStdout()) },
	}
	outFlag(command, &out, "schema")
	return command
}
