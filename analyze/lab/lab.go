// Package lab serves a running simulation as switches and hosts that can be logged in to, on loopback.
// Start at Do, or at Start to have a lab inside another program.
//
// clock.go paces the simulation, servers.go and jump.go listen, session.go holds a login, nxos.go and
// linux.go answer its commands, and files.go writes what a collector needs.
package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"sync"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/rocelab/rocelab/analyze/beside"
	"github.com/rocelab/rocelab/analyze/mirror"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios"
)

// DefaultPace gives a small fabric several runs between two snapshots, for a few percent of a core.
const DefaultPace = 10 * unit.Millisecond

// mostDevices keeps within the sockets that a process may have.
const mostDevices = 8000

// Options say how a lab runs and can be reached.
type Options struct {
	Inventory string // the file to write

	Pace   unit.Time // the simulated time in a second; DefaultPace if zero
	Until  unit.Time // when the counters freeze; zero for never
	Once   bool      // they freeze when the scenario ends, instead of it starting again
	Frozen bool      // get there before listening; with no Until, this implies Once

	Only         capture.Via // SSH or SNMP; empty for both
	SwitchesOnly bool
	ReadOnly     bool // the account may not see the running-config
	Jump         bool
	Delay        time.Duration // before each reply
}

// A Request is what the command is asked for.
type Request struct {
	Scenario string
	Set      []scenarios.Override
	Options
	For     time.Duration // how long to serve; zero for until ctx ends
	Command []string      // run once the lab listens, which ends with it
	Quiet   bool
}

// Do serves a scenario until ctx ends, which is no error, or the request's time or command does.
func Do(ctx context.Context, request Request, stdout, stderr io.Writer) error {
	scenario, err := scenarios.Load(request.Scenario, request.Set)
	if err != nil {
		return err
	}
	if request.Command != nil {
		if err := beside.Check(request.Command); err != nil {
			return err
		}
	}
	output.WriteNotes(stderr, scenario.Notes)
	news := stderr
	if request.Quiet {
		news = io.Discard
	}
	l, err := Start(ctx, scenario, request.Options, news)
	if err != nil {
		return err
	}
	defer l.Close()
	if request.For > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, request.For)
		defer cancel()
	}
	if request.Command != nil {
		return runBeside(ctx, request.Command, stdout, stderr)
	}
	if !request.Quiet {
		if err := l.introduce(stdout, scenario.Name); err != nil {
			return err
		}
	}
	<-ctx.Done()
	return nil
}

func runBeside(ctx context.Context, line []string, stdout, stderr io.Writer) error {
	command := exec.CommandContext(context.WithoutCancel(ctx), line[0], line[1:]...)
	command.Stdout, command.Stderr = stdout, stderr
	if err := beside.Run(ctx, command); err != nil {
		return fmt.Errorf("%s: %w", line[0], err)
	}
	return nil
}

// A Lab is a simulation that is being served.
type Lab struct {
	options Options
	clock   *clock
	account account
	devices []*device
	jump    *device // nil without one
	files   files

	stop    context.CancelFunc
	running sync.WaitGroup
}

// Start returns once the devices listen and the inventory is written. The caller must Close the lab.
// News of the clock, such as that it has stopped, goes to news.
func Start(ctx context.Context, scenario *scenarios.Scenario, options Options, news io.Writer) (*Lab, error) {
	l := &Lab{options: options, files: filesOf(options.Inventory)}
	if options.Jump && options.Only == capture.SNMP {
		return nil, source.Problemf(source.Position{}, "SNMP cannot pass a jump host: leave out --jump or --only snmp")
	}
	if err := errors.Join(output.CheckFiles(scenario.Inputs, options.Inventory), l.files.checkOurs()); err != nil {
		return nil, err
	}
	m, err := mirror.New(scenario.Fabric, scenario.Flows)
	if err != nil {
		return nil, err
	}
	if err := l.choose(m); err != nil {
		return nil, err
	}
	l.files.remove() // so that no script takes an earlier lab's for this one's
	output.WriteNotes(news, m.Notes())
	if l.clock, err = newClock(&scenario.Experiment, options, news); err != nil {
		return nil, err
	}
	if options.Frozen {
		l.clock.hurry(ctx)
	}
	// An interruption leaves the devices up until Close, so that a collector can finish its round.
	var alive context.Context
	alive, l.stop = context.WithCancel(context.WithoutCancel(ctx))
	if err = ctx.Err(); err != nil {
		err = errors.New("interrupted before the lab was up")
	} else if err = l.listen(alive); err == nil {
		err = l.files.write(l)
	}
	if err != nil {
		l.Close()
		return nil, err
	}
	l.running.Go(func() { l.clock.run(alive) })
	return l, nil
}

func (l *Lab) choose(m *mirror.Mirror) error {
	for _, d := range m.Devices {
		if d.Kind == capture.NXOS || !l.options.SwitchesOnly && l.options.Only != capture.SNMP {
			l.devices = append(l.devices, &device{Device: d})
		}
	}
	switch {
	case len(l.devices) == 0:
		return source.Problemf(source.Position{}, "the scenario has no switch to serve: choose one that has")
	case len(l.devices) > mostDevices:
		return source.Problemf(source.Position{}, "a lab serves up to %d devices, not %d: add --switches-only, or make the fabric smaller", mostDevices, len(l.devices))
	}
	return nil
}

// Close stops the lab, and removes its files unless they have been changed.
func (l *Lab) Close() {
	l.files.removeIfUnchanged()
	l.stop()
	l.running.Wait()
	l.clock.close()
}

func (l *Lab) introduce(stdout io.Writer, name string) error {
	switches := 0
	for _, d := range l.devices {
		if d.Kind == capture.NXOS {
			switches++
		}
	}
	t := output.NewTerminal(stdout)
	t.Line(fmt.Sprintf("Serving %s, simulated, on %s. Switches: %d. Hosts: %d.", name, loopback, switches, len(l.devices)-switches))
	if !l.options.Frozen {
		t.Line(fmt.Sprintf("Each second stands for %v. Ctrl-C ends the lab.", l.clock.pace))
	}
	t.Line("  rocelab collect " + shellquote.Join(l.options.Inventory) + " --out capture")
	if l.options.Only != capture.SNMP {
		t.Line("  ssh -F " + shellquote.Join(l.files.path(configFile), l.firstSwitch().Name))
	}
	return t.Flush()
}

func (l *Lab) firstSwitch() *device {
	for _, d := range l.devices {
		if d.Kind == capture.NXOS {
			return d
		}
	}
	return l.devices[0]
}
