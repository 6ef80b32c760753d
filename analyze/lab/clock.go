package lab

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/rocelab/rocelab/analyze/mirror"
	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim"
)

const (
	tick = 100 * time.Millisecond // how often the counters move
	// longestStep is about how long a reply may have to wait for the simulation.
	longestStep = 20 * time.Millisecond
	// lateBy is how far behind its pace the simulation may fall before that is said.
	lateBy = 2 * time.Second
	// uptimeAtStart keeps a collector from taking the start for a reboot.
	uptimeAtStart = time.Hour
)

// A clock runs a scenario again and again, and keeps the sum of the counters. Every run is the same.
type clock struct {
	experiment  *sim.Experiment
	pace, until unit.Time
	once        bool
	news        io.Writer

	mu         sync.Mutex
	simulation *sim.Simulation
	now        unit.Time
	step       unit.Time        // the longest, in simulated time
	whole      *counter.Readout // of one run, once it has ended
	runs       int64            // those before the present one
	stopped    bool
	read       *counter.Readout // the latest, made at readAt
	readAt     time.Time
}

func newClock(e *sim.Experiment, o Options, news io.Writer) (c *clock, err error) {
	c = &clock{
		experiment: e, pace: cmp.Or(o.Pace, DefaultPace), until: cmp.Or(o.Until, unit.MaxTime),
		once: o.Once || o.Frozen && o.Until == 0, news: news, step: unit.Microsecond,
	}
	c.simulation, err = sim.New(e, sim.Options{Threads: 1}) // the other cores are for the servers
	return c, err
}

func (c *clock) close() { c.simulation.Close() }

// run keeps to the pace as nearly as it can. Time that is lost is not made up.
func (c *clock) run(ctx context.Context) {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	start, wasLate := time.Now(), false
	for last := start; !c.stopped; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		passed := min(time.Since(last), lateBy)
		last = time.Now()
		turn, end := context.WithTimeout(ctx, lateBy)
		c.advance(turn, c.now+unit.Time(min(passed.Seconds()*float64(c.pace), float64(c.until-c.now))))
		if end(); !wasLate && !c.stopped && ctx.Err() == nil && time.Since(start) > c.secondsFor(c.now)+2*lateBy {
			wasLate = true
			fmt.Fprintf(c.news, "The simulation cannot keep up with %v a second. The devices give the time that it has reached.\n", c.pace)
		}
	}
}

// hurry runs until the counters freeze.
func (c *clock) hurry(ctx context.Context) { c.advance(ctx, c.until) }

func (c *clock) secondsFor(t unit.Time) time.Duration {
	const longest = 1e18 // ns, so that nothing overflows
	return time.Duration(min(float64(t)/float64(c.pace)*float64(time.Second), longest))
}

func (c *clock) advance(ctx context.Context, to unit.Time) {
	for c.now < to && !c.stopped && ctx.Err() == nil {
		c.mu.Lock()
		why := c.takeStep(to)
		if why == "" && c.now >= c.until {
			why = "as asked"
		}
		c.stopped = why != ""
		c.mu.Unlock()
		if c.stopped {
			fmt.Fprintf(c.news, "The counters are frozen at %v, %s.\n", c.now, why)
		}
	}
}

// takeStep moves towards a time, and says why if it can go no further.
func (c *clock) takeStep(to unit.Time) (why string) {
	var start unit.Time // of the present run
	if c.whole != nil {
		if runs := int64(to / c.whole.At); runs > c.runs { // whole runs need not be simulated again
			c.runs, c.now = runs, unit.Time(runs)*c.whole.At
			c.restart()
		}
		start = unit.Time(c.runs) * c.whole.At
	}
	began, isFull := time.Now(), to-c.now >= c.step
	c.now += min(to-c.now, c.step)
	ended := c.simulation.Advance(context.Background(), c.now-start)
	if took := time.Since(began); took > longestStep {
		c.step = max(c.step/2, unit.Nanosecond)
	} else if took < longestStep/4 && isFull {
		c.step = min(2*c.step, unit.Second)
	}
	if !ended || c.whole != nil {
		return ""
	}
	whole := c.simulation.Readout()
	c.now = whole.At
	switch reason := c.simulation.Result().EndReason; {
	case reason.Stuck():
		return "where the run ends: " + string(reason)
	case c.once || whole.At == 0:
		return "where the scenario ends"
	}
	c.whole = whole
	return ""
}

func (c *clock) restart() {
	c.simulation.Close()
	var err error
	if c.simulation, err = sim.New(c.experiment, sim.Options{Threads: 1}); err != nil {
		panic("lab: a scenario that ran once cannot run again: " + err.Error())
	}
}

// moment returns the counters as they stood at most a tick ago, and the time that they are of.
func (c *clock) moment() mirror.Moment {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.read == nil || c.read.At != c.now && (c.stopped || time.Since(c.readAt) >= tick) {
		c.read, c.readAt = c.simulation.Readout(), time.Now()
		if c.read.At = c.now; c.runs > 0 {
			c.read.Add(c.whole, c.runs)
		}
	}
	return mirror.Moment{
		Readout: c.read, Uptime: uptimeAtStart + c.secondsFor(c.read.At),
		Notice: capture.SimulatedNotice(c.pace) + " " + capture.ClockNotice(c.read.At),
	}
}
