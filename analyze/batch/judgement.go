package batch

import "github.com/rocelab/rocelab/scenarios/expect"

// A Judgement is an expectation's outcome over several seeds: that of the first seed to fail it, if any.
type Judgement struct {
	expect.Outcome
	Seed        uint64   `json:"seed"`
	FailedSeeds []uint64 `json:"failed_seeds,omitempty"`
}

// Add takes the next seed's outcome.
func (j *Judgement) Add(seed uint64, outcome expect.Outcome) {
	if !outcome.Passed {
		j.FailedSeeds = append(j.FailedSeeds, seed)
	}
	if isFirst := j.Text == ""; isFirst || j.Passed && !outcome.Passed {
		j.Outcome, j.Seed = outcome, seed
	}
}
