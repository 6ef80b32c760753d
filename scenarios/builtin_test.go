package scenarios_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/sim"
	"github.com/rocelab/rocelab/sim/result"
)

// runBuiltIn returns the run and the expectations that it failed.
func runBuiltIn(t *testing.T, name string, set ...string) (run *result.Run, failed []string) {
	t.Helper()
	var overrides []scenarios.Override
	for _, flag := range set {
		path, value, _ := strings.Cut(flag, "=")
		overrides = append(overrides, scenarios.Override{Path: path, Value: value})
	}
	s, err := scenarios.Load(name, overrides)
	if err != nil {
		t.Fatal(err)
	}
	if run, err = sim.Run(t.Context(), &s.Experiment, sim.Options{}); err != nil {
		t.Fatal(err)
	}
	for _, claim := range s.Expect {
		if outcome := claim.Check(run); !outcome.Passed {
			failed = append(failed, outcome.Summary())
		}
	}
	return run, failed
}

func TestBuiltInsMeetTheirExpectations(t *testing.T) {
	for _, builtIn := range scenarios.BuiltIns() {
		for seed := 1; seed <= 4; seed++ {
			if _, failed := runBuiltIn(t, builtIn.Name, "seed="+strconv.Itoa(seed)); len(failed) > 0 {
				t.Errorf("%s with seed %d: %q", builtIn.Name, seed, failed)
			}
		}
	}
}

func TestBuiltInsFailWithoutTheirCause(t *testing.T) {
	for _, c := range []struct {
		name, set string
		instead   func(*result.Run) bool
	}{
		{"dumbbell", "nic.cc=none", func(r *result.Run) bool { return r.Totals.PauseFrames > 0 }},
		{"pfc-before-ecn", "switch.ecn.kmin=5KB", func(r *result.Run) bool { return r.Totals.ECNMarked > 0 }},
		{"pfc-before-ecn-fixed", "switch.pfc.xoff=25KB", func(r *result.Run) bool { return r.Totals.PauseFrames > 0 }},
		{"incast", "traffic.0.incast.from=h0-h1", func(r *result.Run) bool { return r.Totals.PauseFrames == 0 }},
		{"parking-lot", "nic.cc=dcqcn", func(r *result.Run) bool { return r.Totals.Fairness.V > 0.95 }},
		{"victim-flow", "nic.cc=dcqcn", func(r *result.Run) bool { return r.Flows[0].Goodput.V.Gigabits() > 18.5 }},
		{"slow-receiver", "hosts.h1.nic.receive.drain=unlimited", func(r *result.Run) bool { return r.Totals.PauseFrames == 0 }},
		{"pause-storm", "switches.s1.watchdog.enabled=false", func(r *result.Run) bool { return r.Flows[1].Goodput.V == 0 }},
		{"deadlock", "routes=[]", func(r *result.Run) bool { return r.EndReason == result.Finished }},
		{"short-headroom", "switch.pfc.headroom=auto", func(r *result.Run) bool { return r.Totals.Drops == 0 }},
		{"lossy-roce", "switch.pfc.enabled=true", func(r *result.Run) bool { return r.Totals.Drops == 0 }},
		{"pcie-downgraded", "hosts.h1.pcie.link=gen3 x16", func(r *result.Run) bool { return r.Totals.PauseFrames == 0 }},
		{"cross-numa", "hosts.h5.pcie.numa=local", func(r *result.Run) bool { return r.Totals.Fairness.V > 0.999 }},
		{"relaxed-ordering", "hosts.all.pcie.ordering=suited", func(r *result.Run) bool { return r.Latencies[1].P50 == r.Latencies[0].P50 }},
		{"cpu-isolation", "hosts.h2.cpu.isolated=false", func(r *result.Run) bool { return r.Latencies[0].P99.V.Microseconds() > 1000 }},
		{"noisy-neighbour", "hosts.h2.cpu.neighbours.batch.count=0", func(r *result.Run) bool { return r.Totals.RNRNAKs == 0 }},
		{"noisy-neighbour-limited", "hosts.h2.cpu.neighbours.batch.limit=none", func(r *result.Run) bool { return r.Flows[0].Goodput.V.Gigabits() < 6.5 }},
		{"correlated-bursts", "hosts.h3.cpu.neighbours.service.burst.correlated=false", func(r *result.Run) bool { return r.Latencies[1].P99.V.Microseconds() < 10 }},
		{"allreduce", "topology.links.7.rate=100G", func(r *result.Run) bool { return r.Jobs[0].JCT.V.Microseconds() < 10_000 }},
	} {
		if run, failed := runBuiltIn(t, c.name, c.set); len(failed) == 0 || !c.instead(run) {
			t.Errorf("%s with %s failed %q, and gave %+v", c.name, c.set, failed, run.Totals)
		}
	}
}
