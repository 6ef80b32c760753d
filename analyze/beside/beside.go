// Package beside runs the command that a user gives after --, for collect and lab. Start at Run.
package beside

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"time"

	"github.com/rocelab/rocelab/fabric/source"
)

// Check refuses a command line whose program cannot be run. Call it before the work starts.
func Check(line []string) error {
	if _, err := exec.LookPath(line[0]); err != nil {
		return source.Problemf(source.Position{}, "%q cannot be run (%v): name a program after --; for a pipe, use sh -c", line[0], errors.Unwrap(err))
	}
	return nil
}

// grace is how long an interrupted command has to finish its files.
const grace = 10 * time.Second

// Run gives a command standard input, and waits for it. When ctx ends the command is interrupted, and
// killed if it outlasts the grace. The error is nil if it exits with 0.
func Run(ctx context.Context, command *exec.Cmd) error {
	const outputHeldOpen = 5 * time.Second // by something that it has left running
	command.Stdin, command.WaitDelay = os.Stdin, outputHeldOpen
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	if err := command.Start(); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() {
		signal.Stop(interrupts) // which waits for a signal that is being handed out
		// A terminal sends Ctrl-C to the command too, and mpirun takes a second one for a forced abort.
		// It gets ours only if it is still there later, as when the signal came from kill(1).
		var wait time.Duration
		if len(interrupts) > 0 && hasTerminal() {
			wait = grace
		}
		// Neither does anything to a process that has ended.
		time.AfterFunc(wait, func() { _ = command.Process.Signal(os.Interrupt) })
		time.AfterFunc(wait+grace, func() { _ = command.Process.Kill() })
	})()
	if err := command.Wait(); command.ProcessState == nil || !command.ProcessState.Success() {
		return err
	}
	return nil
}
