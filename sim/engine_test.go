package sim_test

import (
	"testing"

	"github.com/rocelab/rocelab/sim"
)

// The random fabrics are too small to be read ahead, or to be shared out by default.
func TestLargeFabricIsTheSameOnAnyThreads(t *testing.T) {
	scenario := load(t, `
topology: {fat_tree: {k: 12, rate: 100Gbps}}
switch: {pfc: {xoff: 30KB}}
traffic:
  - permutation: {size: 100KB}
  - poisson: {sizes: 2KB, load: 10%, until: 10us}
`)
	alone := simulateWith(t, scenario, sim.Options{Threads: 1})
	equal(t, "finished", alone.Totals.FlowsFinished, alone.Totals.Flows)
	above(t, "pauses", alone.Totals.PauseFrames, 0)
	for _, threads := range []int{0, 2, 5} {
		if asJSON(t, simulateWith(t, scenario, sim.Options{Threads: threads})) != asJSON(t, alone) {
			t.Errorf("%d threads give another result", threads)
		}
	}
}
