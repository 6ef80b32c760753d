package sim_test

import (
	"flag"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/sim"
	"github.com/rocelab/rocelab/sim/result"
)

var fabrics = flag.Uint64("fabrics", 120, "how many random fabrics to try")

func TestRandomFabrics(t *testing.T) {
	for seed := range *fabrics {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			d := drawScenario(seed)
			defer func() {
				if t.Failed() {
					t.Logf("to replay, give this to rocelab run:\n%s", d.yaml())
				}
			}()
			scenario := d.load(t)
			run := simulateWith(t, scenario, sim.Options{Threads: 1, Series: true})
			d.checkLosses(t, run)
			d.checkFlows(t, scenario, run)
			checkCounters(t, run)
			checkSeries(t, run)
			if asJSON(t, d.stepThrough(t, scenario, sim.Options{Threads: 2, Series: true})) != asJSON(t, run) {
				t.Error("two threads, advanced in steps, give another result")
			}
			run.Series = nil
			if asJSON(t, simulateWith(t, scenario, sim.Options{Threads: 3})) != asJSON(t, run) {
				t.Error("three threads with no series give another result")
			}
		})
	}
}

// load gives the switches more buffer if the headroom does not fit in what was drawn.
func (d *draw) load(t *testing.T) *scenarios.Scenario {
	t.Helper()
	if _, err := scenarios.Parse(text.File{Text: d.yaml()}, nil); err != nil && strings.Contains(err.Error(), "raise buffer") {
		for i, line := range d.lines {
			if strings.HasPrefix(line, "  buffer:") {
				d.lines[i] = "  buffer: 20GB"
			}
		}
	}
	return load(t, d.yaml())
}

// stepThrough runs in random steps, and between them audits the buffers and reads the results.
func (d *draw) stepThrough(t *testing.T, scenario *scenarios.Scenario, options sim.Options) *result.Run {
	t.Helper()
	s, err := sim.New(&scenario.Experiment, options)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	for until, ended := unit.Time(0), false; !ended; {
		until += 1 + unit.Time(d.Int64N(int64(unit.Microsecond+until/2)))
		ended = s.Advance(t.Context(), until)
		if err := s.AuditBuffers(); err != nil {
			t.Fatal(err)
		}
		if d.oneIn(8) {
			s.Result()
		}
	}
	return s.Result()
}

func (d *draw) checkLosses(t *testing.T, run *result.Run) {
	t.Helper()
	for _, p := range run.Ports {
		if overrun := p.DropsBy[counter.DropHeadroom]; overrun > 0 && !d.leaky {
			t.Errorf("%s:%s overran its computed headroom by %d frames", p.Node, p.Port, overrun)
		}
	}
	totals := &run.Totals
	if totals.Deadlocks > 0 && totals.WatchdogShutdowns == 0 && !d.blocked && !d.pathsChange {
		equal(t, "finished in spite of a deadlock", run.EndReason == result.Finished, false)
	}
	if totals.Drops > 0 || totals.Deadlocks > 0 || d.blocked || d.pathsChange || strings.Contains(d.yaml(), "timeout: 200us") {
		return
	}
	equal(t, "repairs with nothing lost", totals.Retransmitted+totals.NAKs+totals.Timeouts, 0)
	if !d.timed {
		equal(t, "end with nothing lost", run.EndReason, result.Finished)
		equal(t, "frames other than late CNPs are left", totals.InFlightBytes > 0 && totals.CNPs == 0, false)
	}
}

func (d *draw) checkFlows(t *testing.T, scenario *scenarios.Scenario, run *result.Run) {
	t.Helper()
	equal(t, "ran out of time without a duration", run.EndReason == result.Duration && scenario.Duration == 0, false)
	stuck := 0
	for i, flow := range run.Flows {
		switch {
		case flow.Unfinished == "it stalled":
			t.Errorf("flow %d stalled for no known reason", i)
		case flow.Bytes.Known && flow.FCT.Known == (flow.Unfinished != ""):
			t.Errorf("flow %d has the time %v and the excuse %q", i, flow.FCT, flow.Unfinished)
		case flow.FCT.Known && flow.Delivered != flow.Bytes.V:
			t.Errorf("flow %d finished with %v of %v", i, flow.Delivered, flow.Bytes.V)
		case flow.FCT.Known && flow.Slowdown.V < 0.999 && !d.pathsChange: // a detour may be faster
			t.Errorf("flow %d has the slowdown %v", i, flow.Slowdown.V)
		case flow.Unfinished != "":
			stuck++
		}
	}
	if run.EndReason != result.Duration {
		equal(t, "some flow is unfinished in a run that "+string(run.EndReason), stuck > 0, run.EndReason != result.Finished)
	}
}

func checkCounters(t *testing.T, run *result.Run) {
	t.Helper()
	var marks, drops, received, blamed int64
	for _, p := range run.Ports {
		marks, received = marks+p.ECNMarked.V, received+p.PauseRx.V
		for _, n := range p.DropsBy {
			drops += n
		}
		for _, class := range p.Priorities {
			if class.Paused.V > run.Totals.End || class.QueueMean.V > class.QueueMax.V {
				t.Errorf("%s:%s was paused for %v of %v, with a mean queue of %v and a peak of %v",
					p.Node, p.Port, class.Paused.V, run.Totals.End, class.QueueMean.V, class.QueueMax.V)
			}
		}
	}
	for _, root := range run.PauseRoots {
		blamed += root.PauseFrames
	}
	equal(t, "drops by cause", drops, run.Totals.Drops)
	equal(t, "pauses by root", blamed, run.Totals.PauseFrames)
	above(t, "pauses sent", run.Totals.PauseFrames, received-1)
	above(t, "marks by port", marks, run.Totals.ECNMarked-1)
}

func checkSeries(t *testing.T, run *result.Run) {
	t.Helper()
	type sums struct {
		marks, pauses, drops int64
		peak                 unit.Bytes
	}
	inSeries := map[string]sums{}
	for _, q := range run.Series.Queues {
		s := inSeries[q.Name()]
		for i := range q.Marks {
			s = sums{s.marks + q.Marks[i], s.pauses + q.Pauses[i], s.drops + q.Drops[i], max(s.peak, q.Egress[i])}
		}
		inSeries[q.Name()] = s
	}
	for _, p := range run.Ports {
		name := p.Node + ":" + p.Port
		equal(t, "the series of "+name, inSeries[name], sums{p.ECNMarked.V, p.PauseTx.V, p.Drops.V - p.DropsBy[counter.DropLink], p.EgressMax.V})
	}
}

func TestAllocationsDoNotGrowWithPackets(t *testing.T) {
	const busy = `
duration: 1s
topology: {dumbbell: {hosts_per_side: 2, rate: 40Gbps}}
switch: {pfc: {xoff: 30KB}, ecn: {kmin: 5KB, kmax: 100KB}}
traffic: [{incast: {from: [h0, h1, h3], to: h2, message: 64KiB, depth: 8}}]
`
	for _, set := range [][]string{
		nil,
		{"nic.cc=none", "hosts.h2.nic.receive.drain=30Gbps"},
		{"nic.profile=connectx", "switch.architecture=voq", "traffic.0.incast.verb=read"},
		{"topology.faults=[{link: [s0, s1], loss: 0.1%}]", "nic.transport={timeout: 1ms}"},
		{"topology.faults=[{link: [s0, s1], loss: 1%}]", "nic.transport={timeout: 1ms, recovery: selective-repeat}"},
	} {
		s, err := sim.New(&load(t, busy, set...).Experiment, sim.Options{Threads: 1})
		if err != nil {
			t.Fatal(err)
		}
		s.Advance(t.Context(), 10*unit.Millisecond)
		packets := s.Result().Totals.DataPackets
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		s.Advance(t.Context(), 60*unit.Millisecond)
		runtime.ReadMemStats(&after)
		above(t, "packets", s.Result().Totals.DataPackets-packets, 100_000)
		if n := after.Mallocs - before.Mallocs; n > 30 { // a ring may yet double
			t.Errorf("%v: %d allocations once warm", set, n)
		}
		s.Close()
	}
}
