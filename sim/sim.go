// Package sim simulates a RoCEv2 fabric frame by frame. Run is the way in.
//
// To follow a packet, read sender.go, port.go, switch.go and receiver.go in that order. Each other
// mechanism has a file of its own, and engine.go says how nodes take turns.
package sim

import (
	"cmp"
	"context"

	"github.com/rocelab/rocelab/fabric"
	"github.com/rocelab/rocelab/fabric/tap"
	"github.com/rocelab/rocelab/fabric/traffic"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim/result"
)

// An Experiment is all that decides a run's result. It must have passed the scenario checks.
type Experiment struct {
	Fabric   *fabric.Fabric
	Flows    []traffic.Flow
	Seed     uint64
	Duration unit.Time     // zero: until the flows finish or stall
	Warmup   unit.Time     // left out of means and percentiles
	Windows  []result.Span // each is summed up on its own
}

// Options choose how a run is carried out and what it records. None changes what happens in it.
type Options struct {
	Threads int   // zero picks the faster way
	Series  bool  // record result.Series
	Zoom    *Zoom // with Series, record only this
	Readout bool  // put the final Readout in the result
	// Taps are given their frames in batches, and all of them by the time that the run has ended.
	Taps []tap.Tap
	// Progress, when set, is called now and then with the simulated time and the share of the work done.
	Progress func(now unit.Time, done unit.Fraction)
}

// Run simulates e. When ctx ends first it returns the results so far, marked interrupted. The error
// is a *source.Problem: a flow with no route.
func Run(ctx context.Context, e *Experiment, options Options) (*result.Run, error) {
	s, err := New(e, options)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	s.Advance(ctx, unit.MaxTime)
	return s.Result(), nil
}

// A Simulation is a run that can be advanced step by step. The steps do not change its outcome.
type Simulation struct {
	*Experiment
	options Options
	engine
	workload
	buffers fabric.Buffers

	ports       []*port       // by PortID
	switches    []*switchNode // by NodeID
	connections []connection
	routes      []target
	reroutes    []reroute          // in order of time
	ideals      []unit.Time        // of each flow, on its first routes
	firstRoutes map[target]reroute // of the flows that have moved

	now         unit.Time // every event before it has happened
	stopAt      unit.Time
	ending      result.EndReason // why it stops then
	end         unit.Time        // the time that the results give
	nextCheck   unit.Time
	untilPoll   int
	warmPayload []psn // each flow's progress when the warm-up ended
	deadlocks   deadlocks
	livelock    livelock
	recorder    *recorder
	edges       []unit.Time // of Windows, still to come
	milestones  []milestone // at those that have passed
	linkTaps    []*linkTap
}

// New sets e up at time zero. The caller must Close it.
func New(e *Experiment, options Options) (*Simulation, error) {
	s := &Simulation{
		Experiment: e, options: options, flows: e.Flows, buffers: e.Fabric.Buffers(),
		connections: make([]connection, len(e.Flows)), nextCheck: checkInterval, edges: edgesOf(e.Windows),
	}
	s.stop(cmp.Or(e.Duration, unit.MaxTime), result.Duration)
	if len(e.Flows) == 0 {
		s.stop(0, result.Finished)
	}
	s.buildNodes()
	if err := s.buildRoutes(); err != nil {
		return nil, err
	}
	s.buildWorkload()
	s.buildTaps()
	s.enlistNodes()
	s.crew = newCrew(options.Threads)
	if options.Series {
		s.recorder = s.newRecorder()
	}
	s.atBarrier()
	return s, nil
}

// Close ends the simulation's threads.
func (s *Simulation) Close() { s.crew.dismiss() }

// Advance runs to the given time, or to the end of the run, and reports whether that has come.
func (s *Simulation) Advance(ctx context.Context, until unit.Time) (ended bool) {
	for s.now < min(until, s.stopAt) {
		barrier := min(until, s.nextBarrier())
		for s.nextEvent() < min(barrier, s.stopAt) {
			s.takeTurn(min(barrier, s.stopAt))
			s.afterTurn(ctx)
		}
		s.now = min(barrier, s.stopAt)
		s.atBarrier()
	}
	if ended = s.now >= s.stopAt; ended {
		s.drainTaps(never)
	}
	return ended
}

func (s *Simulation) stop(at unit.Time, why result.EndReason) {
	s.stopAt, s.end, s.ending = at, at, why
}

func (s *Simulation) afterTurn(ctx context.Context) {
	if s.settled == len(s.flows) && s.ending == result.Duration {
		// Some nodes are ahead by now. Stopping where all of them must still get to keeps the result
		// the same however the turns fell.
		s.stopAt, s.end, s.ending = min(s.stopAt, s.lastSettled+2*s.lookahead), s.lastSettled, result.Finished
	}
	const framesBetweenPolls = 500_000
	if s.untilPoll -= 1 + s.colours[s.turn].frames; s.untilPoll < 0 {
		s.untilPoll = framesBetweenPolls
		s.drainTaps(min(s.nextEvent(), s.nextBarrier()))
		if ctx.Err() != nil && s.ending == result.Duration && s.reached < s.stopAt {
			s.stop(max(s.reached, s.now), result.Interrupted)
		} else if s.options.Progress != nil {
			s.options.Progress(s.reached, s.shareDone())
		}
	}
}

// nextBarrier returns the next time at which all nodes must stand still, so that the fabric can be
// looked at or changed as a whole.
func (s *Simulation) nextBarrier() unit.Time {
	barrier := never
	consider := func(at unit.Time) {
		if at > s.now { // so that time always moves on
			barrier = min(barrier, at)
		}
	}
	consider(s.nextCheck)
	consider(s.Warmup)
	if len(s.reroutes) > 0 {
		consider(s.reroutes[0].at)
	}
	if len(s.edges) > 0 {
		consider(s.edges[0])
	}
	if s.recorder != nil {
		consider(s.recorder.next)
	}
	return barrier
}

func (s *Simulation) atBarrier() {
	if s.now == s.Warmup && s.now > 0 {
		s.warmPayload = make([]psn, len(s.connections))
		for i := range s.connections {
			s.warmPayload[i] = s.connections[i].expected
		}
	}
	if len(s.edges) > 0 && s.now == s.edges[0] && s.now < s.end {
		s.milestones, s.edges = append(s.milestones, s.milestone(true)), s.edges[1:]
	}
	for len(s.reroutes) > 0 && s.reroutes[0].at <= s.now {
		s.setRoutes(s.reroutes[0])
		s.reroutes = s.reroutes[1:]
	}
	if s.now == s.nextCheck {
		s.checkForStall()
	}
	if s.recorder != nil && s.now == s.recorder.next && s.now < s.end {
		s.recorder.sample(s.now)
	}
}

// shareDone estimates the work done, by payload delivered or by time, whichever is further on.
func (s *Simulation) shareDone() unit.Fraction {
	var delivered, total float64
	const sample = 2000 // flows, so that the estimate costs next to nothing
	for i := 0; i < len(s.connections); i += 1 + len(s.connections)/sample {
		stream := s.stream(target(i))
		delivered, total = delivered+float64(s.connections[i].expected), total+float64(stream.total)
	}
	return unit.Fraction(max(delivered/total, float64(s.reached)/float64(s.stopAt)))
}
