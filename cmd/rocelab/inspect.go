package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/rocelab/rocelab/analyze/inspect"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/unit"
)

func inspectCommand() *cobra.Command {
	var request inspect.Request
	command := &cobra.Command{
		Use:   "inspect PATH...",
		Short: "Show what was understood from configs, show output, NIC tools and captures",
		Long: `Show what was understood from NX-OS configs and show output, NIC tools' output, cabling tables and
packet captures, or folders of them. JSON holds all of it, each value with its file and line.

It exits 0 whatever it finds, and 2 on bad input.`,
		Example: `  rocelab inspect leaf1.log node1/
  rocelab inspect roce.pcap --format json`,
		Args: needs("files or a folder"),
		RunE: func(command *cobra.Command, arguments []string) error {
			request.Paths = arguments
			return inspect.Do(command.Context(), request, command.OutOrStdout())
		},
	}
	formatFlag(command, &request.Format, output.Text, output.JSON)
	localFlag(command)
	outFlag(command, &request.Out, "results")
	command.Flags().Func("link-speed", "time the pauses in captures by a link of this `RATE`, such as 100Gbps", func(text string) error {
		rate := &request.Captures.LinkRate
		if err := rate.UnmarshalText([]byte(text)); err != nil || *rate >= unit.Mbps {
			return err
		}
		return errors.New("write at least 1Mbps")
	})
	command.Flags().BoolVarP(&request.Verbose, "verbose", "v", false, "list every QoS line, port, counter and skipped file")
	return command
}
