package batch

import (
	"strconv"

	"github.com/rocelab/rocelab/scenarios"
)

// Reseed returns the scenario under another seed. The seed also draws the traffic, so the scenario
// is built again. Replicate i has the seed scenario.Seed+i.
func Reseed(scenario *scenarios.Scenario, seed uint64) (*scenarios.Scenario, error) {
	if seed == scenario.Seed {
		return scenario, nil
	}
	return scenario.Vary(scenarios.Variation{Set: []scenarios.Override{{Path: "seed", Value: strconv.FormatUint(seed, 10)}}})
}
