package gather

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"github.com/kballard/go-shellquote"

	"github.com/rocelab/rocelab/analyze/beside"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/unit"
)

// mostKept is how much of a command's output goes into the capture.
const mostKept = 16 * unit.MB

// aroundCommand takes a snapshot, runs the command and takes another, however the command ends:
// Ctrl-C is how an endless benchmark is stopped.
func (s *session) aroundCommand(ctx context.Context) error {
	if err := s.keep(ctx, "before", s.fleet.pollFresh(ctx)); err != nil {
		return fmt.Errorf("%w, so the command was not run", err)
	}
	var kept transcript
	shown := s.stdout
	if s.Format == output.JSON || s.Format == output.CSV {
		shown = s.stderr
	}
	command := exec.CommandContext(context.WithoutCancel(ctx), s.Command[0], s.Command[1:]...)
	command.Stdout, command.Stderr = kept.tee(shown), kept.tee(s.stderr)
	command.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(s.fleet.variables, name) // mpirun would hand them to every host
	})
	fault := beside.Run(ctx, command)
	if state := command.ProcessState; state != nil {
		s.summary.CommandStatus = new(state.ExitCode())
	}
	ending := "exit status 0"
	if fault != nil {
		ending, fault = fault.Error(), fmt.Errorf("the command failed: %w", fault)
	}
	ctx = context.WithoutCancel(ctx)
	err := s.keep(ctx, "after", s.fleet.poll(ctx, endless))
	if s.writer != nil {
		log := fmt.Sprintf("$ %s\n%s\n%s\n", shellquote.Join(s.Command...), kept.text(), ending)
		err = errors.Join(err, s.writer.AddCommand(s.fleet.masker.Replace(log)))
	}
	return errors.Join(fault, err)
}

// A transcript keeps the start of both of a command's outputs, in the order that they come.
type transcript struct {
	mu    sync.Mutex
	kept  bytes.Buffer
	isCut bool
}

type writerFunc func([]byte) (int, error)

func (w writerFunc) Write(p []byte) (int, error) { return w(p) }

func (t *transcript) tee(shown io.Writer) io.Writer {
	return writerFunc(func(p []byte) (int, error) {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.isCut = t.isCut || t.kept.Len()+len(p) > int(mostKept); !t.isCut {
			t.kept.Write(p)
		}
		return shown.Write(p)
	})
}

func (t *transcript) text() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.isCut {
		return t.kept.String() + "\n(the rest, past " + mostKept.Short() + ", is left out)"
	}
	return strings.TrimSuffix(t.kept.String(), "\n")
}
