package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/rocelab/rocelab/analyze/check"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

func checkCommand(line []string) *cobra.Command {
	request, dscp := check.Request{Command: line}, -1
	command := &cobra.Command{
		Use:   "check PATH...",
		Short: "Find faults in configs, NIC settings and counters, without simulating",
		Long: `Find faults without simulating. A PATH is a running-config, the output of show commands, a NIC's
tools or a benchmark, a host's snapshot, a Kubernetes manifest, a cabling table, or a folder.

Given the output of perftest, qperf or iperf, it first says whether the number is good, and if not,
why. Add the output of ` + "`sudo lspci -nnvvv`" + ` and ibstat from both ends.

It exits 3 on a fault, on a QoS line that was not understood, and when a required rule could not be
judged, unless that is waived with a reason. It exits 2 on bad input.`,
		Example: `  rocelab check configs/ --platform nexus-9300-fx2 --waivers waivers.txt
  rocelab check leaf1.log host1.log --report report.html
  rocelab check ib_write_bw.txt --speed 100G --pcie 'gen4 x16'
  rocelab check leaf1.cfg --waive 'lines-not-understood line="shape": caps only CNPs'`,
		Args: needs("configs, saved command output, or a folder of them"),
		RunE: func(command *cobra.Command, arguments []string) error {
			request.Paths = arguments
			if dscp >= 0 {
				request.DSCP = setting.Value[device.DSCP]{V: device.DSCP(dscp), Origin: source.Origin{Provenance: source.Configured}}
			}
			return check.Do(command.Context(), request, command.OutOrStdout(), command.ErrOrStderr())
		},
	}
	formatFlag(command, &request.Format, output.Text, output.JSON, output.CSV)
	localFlag(command)
	platformFlag(command, &request.Platform)
	countFlag(command, &dscp, "dscp", 0, device.DSCPs-1, "require RoCE with DSCP `N` to be lossless")
	flags := command.Flags()
	hardwareFlags(command, &request.Options)
	flags.Func("cable", "the `LENGTH` of cables that no file describes (default: 3m)", within(&request.Cable, unit.Metre/10, 1_000_000*unit.Metre))
	flags.StringArrayVar(&request.Waivers, "waive", nil, "accept a finding, given a `WAIVER` such as 'RULE port=PORT: REASON'")
	flags.StringArrayVar(&request.WaiverFiles, "waivers", nil, "read waivers from `FILE`, one a line")
	flags.BoolVar(&request.Strict, "strict", false, "fail on warnings and unused waivers too")
	outFlag(command, &request.Out, "findings")
	reportFlags(command, &request.Files)
	flags.StringVar(&request.JUnit, "junit", "", "also write the findings as JUnit XML to `FILE`")
	flags.BoolVarP(&request.Verbose, "verbose", "v", false, "give the evidence for what passed too")
	return command
}

func platformFlag(command *cobra.Command, platform **profile.Platform) {
	var names []string
	for _, p := range profile.Platforms() {
		names = append(names, p.Name)
	}
	command.Flags().Func("platform", "take switches whose files give no model to be a `NAME`", func(name string) error {
		if *platform, _ = profile.FindPlatform(name); *platform == nil {
			return errors.New(source.Suggest(name, names))
		}
		return nil
	})
	_ = command.RegisterFlagCompletionFunc("platform", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp))
}

// within reads a quantity from least to most.
func within[Q interface {
	~int64
	String() string
}](quantity *Q, least, most Q) func(string) error {
	return func(text string) error {
		if err := setting.Parse(text, quantity); err != nil {
			return err
		}
		if *quantity < least || *quantity > most {
			return errors.New("write " + least.String() + " to " + most.String())
		}
		return nil
	}
}
