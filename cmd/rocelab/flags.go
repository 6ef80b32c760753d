package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rocelab/rocelab/analyze/catalog"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/collect/sysroot"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/scenarios"
)

// fitUsage wraps the lists of flags to the screen, and spares switches the "[=true|false]" that pflag adds.
func fitUsage(root *cobra.Command) {
	cobra.AddTemplateFunc("fitted", func(flags *pflag.FlagSet) string {
		const suffix = "[=true|false]"
		return strings.ReplaceAll(flags.FlagUsagesWrapped(output.Width), suffix, strings.Repeat(" ", len(suffix)))
	})
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), "Flags.FlagUsages ", "Flags | fitted "))
}

// addCompletion adds cobra's completion command, which takes the root's output as it is now, with examples.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	command, _, _ := root.Find([]string{"completion"})
	command.Short = "Print the script with which a shell completes commands, flags and built-in names"
	command.Example = `  source <(rocelab completion bash)
  rocelab completion fish > ~/.config/fish/completions/rocelab.fish`
}

// formatFlag adds --format. The first choice is the default.
func formatFlag(command *cobra.Command, format *output.Format, choices ...output.Format) {
	*format = choices[0]
	choiceFlag(command, format, "format", "print results as", choices...)
}

// reportFlags adds --report, --plots and --plot-format.
func reportFlags(command *cobra.Command, files *report.Files) {
	command.Flags().StringVar(&files.Report, "report", "", "also write an offline HTML report to `FILE`")
	command.Flags().StringVar(&files.Plots, "plots", "", "also write the report's charts to the folder `DIR`")
	_ = command.MarkFlagDirname("plots")
	choiceFlag(command, &files.PlotFormat, "plot-format", "write plots as", report.SVG, report.PNG, report.PDF)
}

// choiceFlag adds a flag that takes one of some words, in any case. Help calls the first the default.
func choiceFlag[Word ~string](command *cobra.Command, chosen *Word, name, usage string, choices ...Word) {
	var names []string
	for _, choice := range choices {
		names = append(names, string(choice))
	}
	command.Flags().Func(name, usage+" `"+strings.Join(names, "|")+"` (default "+names[0]+")", func(text string) error {
		if *chosen = Word(strings.ToLower(text)); !slices.Contains(choices, *chosen) {
			return errors.New(source.Suggest(text, names))
		}
		return nil
	})
	_ = command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp))
}

// countFlag adds a flag for a whole number from least to most.
func countFlag(command *cobra.Command, count *int, name string, least, most int, usage string) {
	command.Flags().Func(name, usage, func(text string) (err error) {
		if *count, err = strconv.Atoi(text); err != nil || *count < least || *count > most {
			return fmt.Errorf("write a whole number from %d to %d", least, most)
		}
		return nil
	})
}

func threadsFlag(command *cobra.Command, threads *int) {
	const most = 1024
	countFlag(command, threads, "threads", 0, most, "use `N` cores; the results are the same (default: the fastest way)")
}

// overrideFlags adds --set and --seed, which is short for --set seed=N. The later one wins.
func overrideFlags(command *cobra.Command, overrides *[]scenarios.Override) {
	set := func(text string) error {
		override, err := scenarios.ParseOverride(text)
		*overrides = append(*overrides, override)
		return err
	}
	command.Flags().Func("set", "override one key of the scenario, as `PATH=VALUE`; may be repeated", set)
	command.Flags().Func("seed", "draw random numbers from seed `N` instead of the scenario's", func(text string) error {
		if _, err := strconv.ParseUint(text, 10, 63); err != nil {
			return errors.New("write a whole number of zero or more, with at most 18 digits")
		}
		return set("seed=" + text)
	})
}

// needs refuses a command line that names no input.
func needs(what string) cobra.PositionalArgs {
	return func(_ *cobra.Command, arguments []string) error {
		if len(arguments) == 0 {
			return errors.New("nothing to work on: name " + what)
		}
		return nil
	}
}

// localFlag adds --local, which stands for this host's /proc and /sys among a command's paths.
func localFlag(command *cobra.Command) {
	local, args, run := command.Flags().Bool("local", false, "read this host's /proc and /sys, twice"), command.Args, command.RunE
	command.Args = func(command *cobra.Command, arguments []string) error {
		if *local {
			return nil
		}
		return args(command, arguments)
	}
	command.RunE = func(command *cobra.Command, arguments []string) error {
		if *local {
			root, err := sysroot.Local()
			if err != nil {
				return err
			}
			arguments = append(arguments, root)
		}
		return run(command, arguments)
	}
}

// completeScenarios offers the built-in names. The shell offers files when none matches.
func completeScenarios(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return startingWith(typed, catalog.ScenarioNames()), cobra.ShellCompDirectiveDefault
}

// completeOneScenario is for commands whose later arguments, if any, are no scenarios.
func completeOneScenario(command *cobra.Command, earlier []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(earlier) > 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	return completeScenarios(command, earlier, typed)
}

func startingWith(typed string, names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, typed) })
}

// splitAtDash parts a command's own arguments from the command line after --, which is nil without one.
func splitAtDash(command *cobra.Command, arguments []string) (own, line []string, err error) {
	switch dash := command.ArgsLenAtDash(); dash {
	case -1:
		return arguments, nil, nil
	case len(arguments):
		return arguments, nil, errors.New("name a command after --")
	default:
		return arguments[:dash], arguments[dash:], nil
	}
}

// outFlag adds --out, for a command that otherwise prints what it makes.
func outFlag(command *cobra.Command, path *string, what string) {
	command.Flags().StringVar(path, "out", "", "write the "+what+" to `FILE` instead of standard output")
}

func quietFlag(command *cobra.Command, quiet *bool) {
	command.Flags().BoolVarP(quiet, "quiet", "q", false, "show no progress")
}

// viaFlag adds a flag that takes ssh or snmp.
func viaFlag(command *cobra.Command, via *capture.Via, name, usage string) {
	command.Flags().Func(name, usage, func(text string) error {
		if *via = capture.Via(strings.ToLower(text)); *via != capture.SSH && *via != capture.SNMP {
			return errors.New("write ssh or snmp")
		}
		return nil
	})
	_ = command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions([]string{string(capture.SSH), string(capture.SNMP)}, cobra.ShellCompDirectiveNoFileComp))
}

// realTime reads a time on the wall clock.
func realTime(to *time.Duration) func(string) error {
	return func(text string) (err error) {
		if *to, err = time.ParseDuration(text); err != nil || *to <= 0 {
			return errors.New("write a time above zero with its unit, such as 500ms, 5s or 2m")
		}
		return nil
	}
}
