package report

import (
	"slices"
	"testing"

	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/sim"
	"github.com/rocelab/rocelab/sim/result"
)

func simulate(t *testing.T, name string, set ...string) (*sim.Experiment, *result.Run) {
	t.Helper()
	var overrides []scenarios.Override
	for _, text := range set {
		override, err := scenarios.ParseOverride(text)
		if overrides = append(overrides, override); err != nil {
			t.Fatal(err)
		}
	}
	scenario, err := scenarios.Load(name, overrides)
	if err != nil {
		t.Fatal(err)
	}
	run, err := sim.Run(t.Context(), &scenario.Experiment, sim.Options{Threads: 1, Series: true})
	if err != nil {
		t.Fatal(err)
	}
	return &scenario.Experiment, run
}

func onsetChart(t *testing.T, e *sim.Experiment, run *result.Run) Chart {
	t.Helper()
	charts, err := OnsetChart(t.Context(), e, run)
	if err != nil || len(charts) != 1 {
		t.Fatalf("%d charts: %v", len(charts), err)
	}
	return charts[0]
}

// checkPauseMeetsXOFF holds the lines, which are sampled, against the flag, which is not.
func checkPauseMeetsXOFF(t *testing.T, c Chart) {
	t.Helper()
	xoff := c.Limits[len(c.Limits)-1]
	crossing := slices.IndexFunc(c.Lines[xoff.On].Values, func(held float64) bool { return held > xoff.Values[0] })
	if at := c.Start + unit.Time(crossing)*c.Step; crossing < 0 || c.Moments[3].At.V < at || c.Moments[3].At.V > at+c.Step {
		t.Errorf("the ingress passes XOFF at %v, and the pause is flagged at %v", at, c.Moments[3].At.V)
	}
}

func TestALateOnsetIsShownFinely(t *testing.T) {
	// The first burst fills the same queue without a pause, and must leave no trace in the close-up.
	e, run := simulate(t, "pfc-before-ecn", "duration=1s",
		"traffic=[{incast: {from: [h0, h1], to: h4, size: 20KB}}, {incast: {from: [h0, h1, h2], to: h4, size: 500KB, start: 300ms}}]")
	c := onsetChart(t, e, run)
	if run.Series.Step < unit.Millisecond/2 || c.Step > unit.Microsecond || c.Start < 299*unit.Millisecond || c.Lines[0].Values[0] != 0 {
		t.Errorf("steps of %v from %v, starting at %v KB, for a run in steps of %v", c.Step, c.Start, c.Lines[0].Values[0], run.Series.Step)
	}
	checkPauseMeetsXOFF(t, c)
}

func TestAHeavyRunIsNotRepeated(t *testing.T) {
	e, run := simulate(t, "pfc-before-ecn", "traffic=[{incast: {from: [h0, h1], to: h4, size: 500KB, start: 200us}}]")
	run.Totals.DataPacketHops = 1e9
	c := onsetChart(t, e, run)
	if c.Step != run.Series.Step || c.Start == 0 {
		t.Errorf("steps of %v from %v", c.Step, c.Start)
	}
	checkPauseMeetsXOFF(t, c)
}

func TestTheFirstCutFollowsTheFirstCNPByItsWayBack(t *testing.T) {
	for profile, timer := range map[string]unit.Time{"dcqcn-paper": 0, "hpcc": 4 * unit.Microsecond} {
		e, run := simulate(t, "dumbbell", "duration=6ms", "warmup=0s", "nic.profile="+profile)
		moments := onsetChart(t, e, run).Moments
		// Three links of 1 us, and the switches' latency.
		if lag := moments[2].At.V - moments[1].At.V - timer; moments[0].At.V >= moments[1].At.V || lag < 3*unit.Microsecond || lag > 5*unit.Microsecond {
			t.Errorf("%s: %+v", profile, moments)
		}
	}
}
