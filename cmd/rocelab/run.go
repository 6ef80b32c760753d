package main

import (
	"github.com/spf13/cobra"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/run"
)

func runCommand(line []string) *cobra.Command {
	request := run.Request{Replicates: 1, Command: line}
	command := &cobra.Command{
		Use:   "run SCENARIO...",
		Short: "Simulate scenarios and test their expectations",
		Long: `Simulate scenarios and test their expectations. A SCENARIO is a file, a folder of them, or one of
the built-in names that "rocelab scenarios" lists. Several run side by side. Ctrl-C writes the
results so far, marked partial.

Exit codes: 0 done, 1 interrupted or stalled unexpectedly, 2 bad input, 3 an expectation failed.`,
		Example: `  rocelab run dumbbell --report report.html
  rocelab run fabric.yaml --set switch.ecn.kmin=50KB --set switch.ecn.kmax=400KB
  rocelab run fabric.yaml --replicates 10 --format json --out results.json
  rocelab run gates/ --strict --baseline main.json --tolerance fct_p99=10% --junit junit.xml`,
		Args:              needs(`a scenario file, or a built-in that "rocelab scenarios" lists`),
		ValidArgsFunction: completeScenarios,
		RunE: func(command *cobra.Command, arguments []string) error {
			request.Scenarios = arguments
			return run.Do(command.Context(), request, command.OutOrStdout(), command.ErrOrStderr())
		},
	}
	formatFlag(command, &request.Format, output.Text, output.JSON, output.CSV)
	overrideFlags(command, &request.Set)
	threadsFlag(command, &request.Threads)
	countFlag(command, &request.Replicates, "replicates", 1, run.MostReplicates, "run `N` seeds, for means with 95% intervals")
	flags := command.Flags()
	outFlag(command, &request.Out, "results")
	reportFlags(command, &request.Files)
	flags.Func("pcap", "capture a link, as `NODE:PORT=FILE`; repeatable", func(text string) error {
		pcap, err := run.ParsePcap(text)
		request.Pcaps = append(request.Pcaps, pcap)
		return err
	})
	flags.StringVar(&request.Capture.Dir, "capture", "", "also write a collector's view to a new `DIR`")
	flags.BoolVar(&request.Capture.SwitchesOnly, "capture-switches-only", false, "leave the hosts out of that capture")
	flags.StringVar(&request.JUnit, "junit", "", "also write the verdicts as JUnit XML to `FILE`")
	flags.BoolVar(&request.Strict, "strict", false, "also fail when a key or --set masks a config line")
	flags.StringVar(&request.Baseline, "baseline", "", "also fail on results worse than `OLD.json`")
	flags.Func("tolerance", "let a total get worse by `NAME=AMOUNT`: 10%, 50us or off", request.Tolerances.Set)
	flags.BoolVar(&request.Series, "series", false, "put time series in the JSON")
	flags.BoolVar(&request.Flows, "flows", false, "list every flow, however many there are")
	quietFlag(command, &request.Quiet)
	return command
}
