// Package gather is the collect command: it polls an inventory's devices round by round, and stores
// and shows what they say. Start at Do.
//
// plan.go chooses the devices and fetches their secrets, gate.go guards their accounts, fleet.go holds
// their logins, poll.go makes one round, and command.go runs a benchmark between two. rates.go turns
// growth into rows, which table.go, data.go and metrics.go show.
package gather

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/collect"
	"github.com/rocelab/rocelab/collect/capture"
)

// The defaults.
const (
	DefaultInterval = 5 * time.Second
	DefaultTimeout  = time.Minute
	DefaultParallel = 128
)

// A Request is a collect command line. A zero value means the default.
type Request struct {
	Inventory   string
	Local, Sudo bool // this host too, and whether with sudo
	Via         capture.Via
	Out         string

	// Count is the number of snapshots. Without it there is one, or with Interval or Listen no end.
	Count    int
	Interval time.Duration
	Command  []string // run between two snapshots
	Timeout  time.Duration
	Parallel int

	Format        output.Format
	Listen        string
	DryRun, Quiet bool
}

// A session is one run of the command.
type session struct {
	Request
	stdout, stderr io.Writer
	fleet          *fleet
	writer         *capture.Writer // nil without Out
	tally          collect.Tally
	views          []view
	summary        summary
}

// A view shows the rounds as they come.
type view interface {
	show(r round) error
	end(s summary) error
}

// A summary is how a session went.
type summary struct {
	Capture   string `json:"capture,omitempty"`
	Simulated bool   `json:"simulated"`
	Taken     int    `json:"snapshots_taken"`
	// CommandStatus is the exit status of the command, or -1 if a signal ended it.
	CommandStatus *int `json:"command_status,omitempty"`
	devices       int
	replied       bool
}

// Do collects. A device that fails costs only its own data, and makes the error at the end.
func Do(ctx context.Context, request Request, stdout, stderr io.Writer) error {
	targets, err := request.targets(stderr)
	if err != nil {
		return err
	}
	if request.DryRun {
		return listRequests(targets, request.Format, stdout)
	}
	if err := request.check(); err != nil {
		return err
	}
	f, err := newFleet(ctx, targets, request, stderr)
	if err != nil {
		return err
	}
	defer f.close()
	return (&session{Request: request, stdout: stdout, stderr: stderr, fleet: f}).run(ctx)
}

func (s *session) run(ctx context.Context) (err error) {
	s.summary, s.views = summary{Capture: s.Out, devices: len(s.fleet.devices)}, []view{viewFor(s.Format, s.stdout)}
	if s.Listen != "" {
		server, err := serveMetrics(ctx, s.Listen)
		if err != nil {
			return err
		}
		defer server.close()
		s.views = append(s.views, server)
		s.say("Metrics are at http://%s/metrics", server.address)
	}
	if s.Out != "" {
		if s.writer, err = capture.Create(s.Out, output.Version()); err != nil {
			return err
		}
	}
	if s.Command != nil {
		s.Count = 2
		err = s.aroundCommand(ctx)
	} else {
		if s.Count == 0 && s.Interval == 0 && s.Listen == "" {
			s.Count = 1
		}
		err = s.repeat(ctx)
	}
	for _, v := range s.views {
		if failed := v.end(s.summary); err == nil {
			err = failed
		}
	}
	return errors.Join(s.fleet.failures(s.summary.Taken), err)
}

var errNoReply = errors.New("no device replied")

func (s *session) repeat(ctx context.Context) error {
	count, interval := s.Count, cmp.Or(s.Interval, DefaultInterval)
	if count == 0 {
		s.say("Taking a snapshot every %v, until Ctrl-C.", interval)
	}
	for hasWarned := false; ; {
		due := time.Now().Add(interval)
		err := s.keep(ctx, "", s.fleet.poll(ctx, max(interval/2, time.Second)))
		switch {
		case ctx.Err() != nil && count == 0 && s.summary.Taken > 0:
			return nil
		case ctx.Err() != nil && s.summary.Taken != count:
			return fmt.Errorf("stopped after %s", output.Plural(s.summary.Taken, "snapshot"))
		case err != nil || s.summary.Taken == count:
			return err
		case !hasWarned && s.summary.Taken > 1 && time.Now().After(due):
			hasWarned = true
			s.say("note: a round takes longer than %v, so each follows the last at once; rates use the true times", interval)
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Until(due)):
		}
	}
}

// keep stores and shows one snapshot. One that Ctrl-C has cut short is dropped.
func (s *session) keep(ctx context.Context, label string, snapshot capture.Snapshot) error {
	if ctx.Err() != nil {
		return errors.New("stopped before the snapshot was whole")
	}
	snapshot.Label = label
	stored := make(chan error, 1)
	go func() { // the disk works while the replies are read
		if s.writer == nil {
			stored <- nil
		} else {
			stored <- s.writer.Add(snapshot)
		}
	}()
	r := newRound(s.summary.Taken+1, snapshot, s.tally.Add(snapshot))
	if err := <-stored; err != nil {
		return err
	}
	s.summary.Taken++
	s.summary.Simulated = s.summary.Simulated || r.isSimulated()
	s.summary.replied = s.summary.replied || slices.ContainsFunc(snapshot.Devices, func(d capture.Device) bool {
		return slices.ContainsFunc(d.Replies, func(r capture.Reply) bool { return r.Text != "" })
	})
	for _, news := range s.fleet.record(snapshot) {
		if s.summary.replied && s.summary.Taken != s.Count { // otherwise the error that follows says it
			s.say("%s", news)
		}
	}
	for _, v := range s.views {
		if err := v.show(r); err != nil {
			return err
		}
	}
	if !s.summary.replied {
		return errNoReply
	}
	return nil
}

func (s *session) say(format string, args ...any) {
	if !s.Quiet {
		output.WriteError(s.stderr, fmt.Errorf(format, args...))
	}
}

// next returns the command to run next, or nothing.
func (s summary) next() string {
	if s.Capture == "" || !s.replied {
		return ""
	}
	return "rocelab explain " + shellquote.Join(s.Capture)
}
