// Command rocelab simulates RoCEv2 fabrics and explains what real ones do. Each command has a file
// here that parses its flags and calls one function in analyze.
package main

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/source"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A later Ctrl-C ends the process at once. The wait is for timeout(1), which sends its signal twice.
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
	os.Exit(execute(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// execute runs one command line and returns its exit code.
func execute(ctx context.Context, arguments []string, stdout, stderr io.Writer) int {
	understood := false
	root := &cobra.Command{
		Use:   "rocelab",
		Short: "Simulate RoCEv2 fabrics (DCQCN, ECN, PFC, shared buffers) and explain what they do",
		Long: `Simulate RoCEv2 fabrics (DCQCN, ECN, PFC, shared buffers) and explain what they do.

Exit codes: 0 done, 1 could not finish, 2 bad input, 3 an expectation failed.`,
		Example: `  rocelab scenarios
  rocelab run dumbbell --report report.html`,
		Version:          output.Version(),
		SilenceErrors:    true,
		SilenceUsage:     true,
		PersistentPreRun: func(*cobra.Command, []string) { understood = true },
	}
	line := append([]string{root.Name()}, arguments...)
	root.AddCommand(checkCommand(line), collectCommand(), compareCommand(line), explainCommand(line), importCommand(), inspectCommand(),
		labCommand(), runCommand(line), scenariosCommand(), sweepCommand(line), tuneCommand(line))
	fitUsage(root)
	root.SetArgs(line[1:])
	root.SetOut(stdout)
	root.SetErr(stderr)
	addCompletion(root)
	command, err := root.ExecuteContextC(ctx)
	if err != nil && !understood {
		err = source.Problemf(source.Position{}, "%s\nSee %s --help.", strings.TrimSpace(err.Error()), command.CommandPath())
	}
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted before there was an answer")
	}
	if err != nil {
		output.WriteError(stderr, err)
	}
	return output.ExitCode(err)
}
