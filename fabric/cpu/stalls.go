package cpu

import (
	"iter"

	"github.com/rocelab/rocelab/fabric/unit"
)

// Stalls yields the length of each stretch before a time in which a thread of the application does not run.
// The seed and name are as for Timeline.
func (h *Host) Stalls(seed uint64, name string, until unit.Time) iter.Seq[unit.Time] {
	return func(yield func(unit.Time) bool) {
		t := h.Timeline(seed, name)
		for now := unit.Time(0); now < until; now = t.to {
			if runs := min(t.Next(now), until); runs > now && !yield(runs-now) {
				return
			}
		}
	}
}
