package remote

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/rocelab/rocelab/fabric/unit"
)

// ReplyLimit is the most that one command may print. `show queuing` on 576 ports is about 7 MB.
const ReplyLimit = 32 * unit.MB

// TooLong is the error for a reply that passes ReplyLimit.
func TooLong(command string) error {
	return fmt.Errorf("the reply to `%s` is longer than %v, %w", command, ReplyLimit, ErrTooLong)
}

// ErrTooLong is wrapped by TooLong's error.
var ErrTooLong = errors.New("and may never end")

// A Result is what a command printed, and its exit status.
type Result struct {
	Stdout, Stderr Output
	Status         int
}

// NewResult returns a Result that calls stop when either output passes ReplyLimit.
func NewResult(stop func()) *Result {
	return &Result{Stdout: Output{stop: stop}, Stderr: Output{stop: stop}}
}

// Overflowed reports whether stop was called.
func (r *Result) Overflowed() bool { return r.Stdout.full || r.Stderr.full }

// An Output gathers one stream.
type Output struct {
	text strings.Builder
	full bool
	stop func()
}

func (o *Output) Write(p []byte) (int, error) {
	if unit.Bytes(o.text.Len()+len(p)) > ReplyLimit {
		o.full = true
		o.stop()
		return 0, io.ErrShortWrite
	}
	return o.text.Write(p)
}

func (o *Output) String() string { return o.text.String() }

// Excerpt returns the first line of a device's text, fit for a message.
func Excerpt(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return fmt.Sprintf("%.160q", strings.TrimSpace(line))
}
