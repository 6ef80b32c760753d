package sim_test

import (
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim"
)

const lateIncast = `
duration: 3ms
topology: {star: {hosts: 4, rate: 40Gbps, delay: 1us}}
traffic:
  - flow: {from: h0, to: h3}
  - incast: {from: [h1, h2], to: h3, size: 1MB, start: 1ms}
`

func TestWindowsSplitARunAndDoNotChangeIt(t *testing.T) {
	const claims = "expect: ['during(0, 1ms).drops == 0', 'after(1ms).drops == 0', 'during(0, 3ms).drops == 0', 'during(2ms, 4ms).drops == 0']"
	scenario := load(t, lateIncast+claims)
	run := simulateWith(t, scenario, sim.Options{Series: true})
	quiet, busy, whole := run.Windows[0], run.Windows[1], run.Windows[2]
	if quiet.ECNMarked != 0 || quiet.PauseFrames != 0 || quiet.Flows != 0 || quiet.QueueMax > 3*unit.KB {
		t.Errorf("one sender congested its port: %+v", quiet)
	}
	// A 1024-byte payload takes 1106 bytes of wire, and the first 2.4 us deliver nothing.
	if want := 40 * 1024.0 / 1106 * (1 - 0.0024); math.Abs(quiet.Goodput.Gigabits()/want-1) > 0.002 {
		t.Errorf("goodput alone is %s, want %.2f Gb/s", quiet.Goodput, want)
	}
	if total := run.Totals; busy.ECNMarked != total.ECNMarked || busy.PauseFrames != total.PauseFrames || busy.QueueMax != total.QueueMax ||
		total.ECNMarked == 0 || busy.Flows != 2 || busy.FCTMax != total.FCTMax || quiet.DataPackets+busy.DataPackets != total.DataPackets {
		t.Errorf("the second window has %+v of %+v", busy, total)
	}
	for i, p := range run.Ports {
		// Each mean is rounded down to a byte.
		split := (quiet.Ports[i].QueueMean.V + 2*busy.Ports[i].QueueMean.V) / 3
		if w := whole.Ports[i]; w.TxBytes != p.TxBytes || w.QueueMax != p.QueueMax || w.QueueMean != p.QueueMean || math.Abs(float64(split-p.QueueMean.V)) > 1 {
			t.Errorf("%s:%s over the whole run is %+v, want %+v", p.Node, p.Port, w.Counters, p.Counters)
		}
	}
	if late := scenario.Expect[3].Check(run); late.Passed || late.Reason == "" {
		t.Errorf("a window that outlasts the duration gave %+v", late)
	}
	run.Windows = nil
	if diff := cmp.Diff(simulateWith(t, load(t, lateIncast), sim.Options{Series: true}), run); diff != "" {
		t.Errorf("windows changed the run:\n%s", diff)
	}
}
