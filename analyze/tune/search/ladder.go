package search

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// ladder returns the finalists: the boldest option that should keep its limits, and then those to fall
// back on if the fresh seeds reject it, chosen for the greatest expected gain.
func (f *forecast) ladder() []*option {
	boldest := f.best(cautions()[0])
	if boldest == nil || !f.beatsToday(boldest) {
		return nil
	}
	safer := Front(slices.DeleteFunc(slices.Clone(f.options), func(o *option) bool {
		return f.room(o) <= f.room(boldest) || !f.beatsToday(o) || f.losesToToday(o)
	}), func(o *option) (float64, float64) { return f.value(o), -f.room(o) })
	if len(safer) == 0 {
		return []*option{boldest}
	}
	otherwise := max(f.today, f.floor)
	if !f.todayKeeps {
		otherwise = f.value(safer[len(safer)-1]) + 1
	}
	// Finalists share their fresh seeds, so one helps only by the luck that it survives and the last did not.
	gain := func(o, last *option) float64 {
		// The best of many guesses is flattered, so luck is taken to be wider than the surfaces say.
		luck := distuv.Normal{Sigma: 1.5}
		return (luck.CDF(f.room(o)) - luck.CDF(f.room(last))) * (otherwise - f.value(o))
	}
	var rungs []*option
	most := math.Inf(-1)
	for i, second := range safer {
		for _, third := range safer[i:] {
			if expected := gain(second, boldest) + gain(third, second); expected > most {
				rungs, most = []*option{boldest, second, third}, expected
			}
		}
	}
	return rungs
}

// room is how far an option lies under its nearest limit, in standard deviations of what the fresh seeds will show.
func (f *forecast) room(o *option) float64 {
	room := math.Inf(1)
	for i, limit := range o.limits {
		room = min(room, -(limit.Mean+f.luck[i].Mean)/max(math.Hypot(limit.Deviation, f.luck[i].Deviation), math.SmallestNonzeroFloat32))
	}
	return room
}
