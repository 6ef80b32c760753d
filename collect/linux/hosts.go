package linux

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"time"

	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/collect/remote"
)

// A shell runs lines on one host.
type shell interface {
	open(ctx context.Context) error
	run(ctx context.Context, line string) (*remote.Result, error)
	close()
}

// Over returns a Poller for a host that is reached over SSH. It has not yet connected.
func Over(dialer *remote.Dialer, options remote.Options, sudo bool) *Poller {
	return &Poller{shell: &remoteShell{dialer: dialer, options: options}, via: capture.SSH, sudo: sudo}
}

// Local returns a Poller for the host that the program runs on.
func Local(sudo bool) *Poller { return &Poller{shell: localShell{}, via: capture.Local, sudo: sudo} }

type remoteShell struct {
	dialer  *remote.Dialer
	options remote.Options
	conn    *remote.Conn
}

func (s *remoteShell) open(ctx context.Context) (err error) {
	if !s.conn.Alive() {
		s.conn, err = s.dialer.Dial(ctx, s.options)
	}
	return err
}

func (s *remoteShell) run(ctx context.Context, line string) (*remote.Result, error) {
	return s.conn.Run(ctx, line)
}

func (s *remoteShell) close() { s.conn.Close() }

type localShell struct{}

func (localShell) open(context.Context) error {
	if runtime.GOOS != "linux" {
		return fmt.Errorf("only a Linux host can be read, and this is %s", runtime.GOOS)
	}
	return nil
}

func (localShell) run(ctx context.Context, line string) (*remote.Result, error) {
	running, stop := context.WithCancel(ctx)
	defer stop()
	result := remote.NewResult(stop)
	// With exec, it is the tool that is killed when time runs out, and not just its shell.
	command := exec.CommandContext(running, "/bin/sh", "-c", "exec "+line)
	command.Stdout, command.Stderr, command.WaitDelay = &result.Stdout, &result.Stderr, time.Second
	// Wait outlasts any kill if the tool is stuck in a driver, or runs as root under sudo.
	ended := make(chan error, 1)
	go func() { ended <- command.Run() }()
	select {
	case <-ctx.Done():
	case err := <-ended:
		exit, exited := errors.AsType[*exec.ExitError](err)
		switch {
		case ctx.Err() != nil:
		case result.Overflowed():
			return nil, remote.TooLong(line)
		case exited:
			result.Status = exit.ExitCode()
			return result, nil
		case err != nil:
			return nil, fmt.Errorf("cannot run `%s`: %w", line, err)
		default:
			return result, nil
		}
	}
	return nil, remote.GaveUp(ctx, "the reply to `"+line+"`")
}

func (localShell) close() {}
