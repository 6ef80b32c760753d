package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/sweep"
	"github.com/rocelab/rocelab/analyze/sweep/slurm"
	"github.com/rocelab/rocelab/analyze/sweep/store"
)

func sweepCommand(line []string) *cobra.Command {
	request := sweep.Request{Replicates: 1, Command: line}
	command := &cobra.Command{
		Use:   "sweep SCENARIO --vary PATH=A,B,C",
		Short: "Simulate every combination of some settings, and map where PFC fires before ECN",
		Long: fmt.Sprintf(`Simulate every combination of some settings, and map where PFC fires before ECN. --vary takes any
PATH that --set does, with values and ranges between commas:

  10KB..50KB:lin5    5 evenly spaced values        10KB..50KB:+20KB   in steps of 20KB
  1%%..100%%:log3      3 values at equal ratios      25G..400G:x2       doubling

A sweep may have %s runs. If it is stopped, the same command carries on where it was.

Exit codes: 0 done, 1 interrupted, stalled or a shard missing, 2 bad input, 3 an expectation failed.`, output.Count(sweep.MostRuns)),
		Example: `  rocelab sweep pfc-before-ecn --vary switch.ecn.kmin=5KB..320KB:x2 --vary switch.ecn.pmax=1%,20%
  rocelab sweep fabric.yaml --vary switch.pfc.alpha=1/16,1/8,1/4 --replicates 5 --report maps.html
  rocelab sweep fabric.yaml --vary nic.mtu=1024,2048,4096 --shard 1/2    # then 2/2, then --merge
  rocelab sweep fabric.yaml --vary nic.mtu=1024,2048,4096 --slurm --sbatch="--partition=cpu"`,
		Args: cobra.MatchAll(needs(`a scenario file, or a built-in that "rocelab scenarios" lists`), cobra.ExactArgs(1),
			func(*cobra.Command, []string) error { return checkSweepFlags(request) }),
		ValidArgsFunction: completeOneScenario,
		RunE: func(command *cobra.Command, arguments []string) error {
			request.Scenario = arguments[0]
			return sweep.Do(command.Context(), request, command.OutOrStdout(), command.ErrOrStderr())
		},
	}
	formatFlag(command, &request.Format, output.Text, output.JSON, output.CSV)
	overrideFlags(command, &request.Set)
	threadsFlag(command, &request.Threads)
	countFlag(command, &request.Replicates, "replicates", 1, sweep.MostRuns, "run the same `N` seeds at each point, for means with 95% intervals")
	countFlag(command, &request.Shards, "shards", 1, store.MostShards, fmt.Sprintf("make `N` tasks of the job array (default %d)", sweep.DefaultShards))
	flags := command.Flags()
	flags.Func("vary", "try each value of one key, as `PATH=A,B,C`; may be repeated", func(text string) error {
		axis, err := sweep.ParseAxis(text)
		request.Axes = append(request.Axes, axis)
		return err
	})
	flags.StringSliceVar(&request.Show, "show", nil, "put these `TOTALS` in the table and maps, such as drops,fct_mean")
	outFlag(command, &request.Out, "results")
	reportFlags(command, &request.Files)
	flags.StringVar(&request.Store, "store", "", "keep and reuse results in `DIR` (for shards: "+sweep.SharedStore+")")
	flags.Func("shard", "only run part `I/N`, into the store; I counts from 1", func(text string) (err error) {
		request.Shard, err = store.ParseShard(text)
		return err
	})
	flags.BoolVar(&request.Merge, "merge", false, "run nothing: give the results of the shards in the store")
	flags.BoolVar(&request.Slurm, "slurm", false, "run the shards as a Slurm job array, wait, and merge them")
	flags.Func("sbatch", "pass `OPTIONS` to sbatch; may be repeated", func(text string) error {
		options, err := slurm.ParseOptions(text)
		request.Sbatch = append(request.Sbatch, options...)
		return err
	})
	quietFlag(command, &request.Quiet)
	return command
}

func checkSweepFlags(r sweep.Request) error {
	switch sharded := r.Shard.Of > 0; {
	case sharded && r.Merge, sharded && r.Slurm, r.Merge && r.Slurm:
		return errors.New("--shard, --merge and --slurm exclude each other: give one")
	case sharded && (r.Out != "" || r.WantsReport()):
		return errors.New("a shard writes only to the store: give --out, --report and --plots with --merge")
	case !r.Slurm && (r.Shards > 0 || len(r.Sbatch) > 0):
		return errors.New("--shards and --sbatch go with --slurm: to run one part yourself, use --shard I/N")
	default:
		return nil
	}
}
