package output

import (
	"errors"
	"io"
	"strings"

	"github.com/rocelab/rocelab/fabric/source"
)

// ErrFailed is wrapped by the error of a command that did its work and found an expectation or a
// check to fail.
var ErrFailed = errors.New("failed")

// The exit codes of every command.
const (
	ExitDone       = 0
	ExitUnfinished = 1
	ExitBadInput   = 2
	ExitFailed     = 3
)

// ExitCode returns the code for a command that returned err.
func ExitCode(err error) int {
	switch _, badInput := errors.AsType[*source.Problem](err); {
	case err == nil:
		return ExitDone
	case badInput:
		return ExitBadInput
	case errors.Is(err, ErrFailed):
		return ExitFailed
	default:
		return ExitUnfinished
	}
}

// WriteError writes each joined error on a line of its own, unwrapped so that editors find file:line.
func WriteError(stderr io.Writer, err error) {
	t := NewTerminal(stderr)
	for line := range strings.Lines(err.Error()) {
		t.Line(line)
	}
	_ = t.Flush() // there is nowhere left to report to
}

// WriteNotes writes remarks on an input that did not stop it from being used.
func WriteNotes(stderr io.Writer, notes []source.Problem) {
	for _, note := range notes {
		WriteError(stderr, source.Problemf(note.At, "note: %s", note.Message))
	}
}
