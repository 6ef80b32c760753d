package main

import (
	"errors"
	"math"

	"github.com/spf13/cobra"

	"github.com/rocelab/rocelab/analyze/gather"
	"github.com/rocelab/rocelab/analyze/output"
)

func collectCommand() *cobra.Command {
	var request gather.Request
	command := &cobra.Command{
		Use:   "collect INVENTORY --out DIR [-- COMMAND...]",
		Short: "Capture the counters and settings of switches and hosts, over SSH and SNMP",
		Long: `Capture the counters and QoS settings of NX-OS switches and Linux hosts, for explain, check and
import. It takes one snapshot, a series, or one before and one after COMMAND, and shows the pauses,
marks and drops between them. It only reads. An inventory is YAML, and never holds a secret:

  defaults:
    ssh: {username: monitor, password: prompt}   # or {env: NAME}, {file: PATH}, or your SSH keys
  targets:
    leaf1: {address: 192.0.2.1}
    node1: {kind: linux}

Exit codes: 0 done, 1 a device or COMMAND failed (the rest is kept), 2 bad input.`,
		Example: `  rocelab collect lab.yaml --dry-run
  rocelab collect lab.yaml --out capture --interval 5s --count 12
  rocelab collect lab.yaml --out capture -- ib_write_bw -D 10 node2
  rocelab collect --local --out capture
  rocelab collect lab.yaml --listen 127.0.0.1:9477`,
		Args: func(command *cobra.Command, arguments []string) error {
			var err error
			arguments, request.Command, err = splitAtDash(command, arguments)
			if len(arguments) == 1 {
				request.Inventory = arguments[0]
			}
			switch {
			case len(arguments) > 1:
				return errors.New("give one inventory, and put -- before a command to run")
			case request.Inventory == "" && !request.Local:
				return errors.New("nothing to work on: name an inventory, or add --local for this host")
			case err != nil:
				return err
			case request.Command != nil && (request.Count > 0 || request.Interval > 0):
				return errors.New("a command gets one snapshot before and one after: leave out --interval and --count")
			case request.Out == "" && request.Listen == "" && !request.DryRun:
				return errors.New("add --out DIR, a new folder for the capture")
			case request.Sudo && !request.Local:
				return errors.New("--sudo is for --local: for an inventory's hosts, write sudo: true under ssh")
			}
			return nil
		},
		RunE: func(command *cobra.Command, _ []string) error {
			return gather.Do(command.Context(), request, command.OutOrStdout(), command.ErrOrStderr())
		},
	}
	flags := command.Flags()
	flags.StringVar(&request.Out, "out", "", "write the capture to `DIR`, which must be new or empty")
	flags.Func("interval", "take a snapshot every `TIME`, until Ctrl-C or --count (default "+gather.DefaultInterval.String()+")", realTime(&request.Interval))
	countFlag(command, &request.Count, "count", 1, math.MaxInt32, "take `N` snapshots")
	flags.Func("timeout", "give each device this `TIME` in a round (default: the inventory's, or 1m)", realTime(&request.Timeout))
	countFlag(command, &request.Parallel, "parallel", 1, 4096, "poll at most `N` devices at once (default "+output.Count(gather.DefaultParallel)+")")
	viaFlag(command, &request.Via, "via", "use `ssh|snmp` alone (default: each way that the inventory gives)")
	flags.BoolVar(&request.Local, "local", false, "read this host's NICs too, or alone without an inventory")
	flags.BoolVar(&request.Sudo, "sudo", false, "let --local use sudo for the settings that need root")
	flags.BoolVar(&request.DryRun, "dry-run", false, "list every command and OID, and connect to nothing")
	flags.StringVar(&request.Listen, "listen", "", "serve Prometheus metrics at `ADDRESS`; a port alone means 127.0.0.1")
	flags.BoolVarP(&request.Quiet, "quiet", "q", false, "print no progress or notes")
	formatFlag(command, &request.Format, output.Text, output.CSV, output.JSON)
	return command
}
