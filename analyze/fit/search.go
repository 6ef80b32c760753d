package fit

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/optimize"

	"github.com/rocelab/rocelab/scenarios"
)

// search scans the shapes coarsely, descends from the best of them, and then finds how far each value can move.
func (b *bench) search(ctx context.Context) (isComplete bool, err error) {
	if _, err := b.round(ctx, 1, b.scan()); err != nil {
		return false, err
	}
	if best := b.best(); math.IsInf(b.misfitAt(best), 1) {
		set, _ := b.overrides(best)
		_, err := b.base.Vary(scenarios.Variation{Set: set})
		return false, err
	}
	const descents, runsEach = 3, 16
	var jobs []func(*probe)
	for _, start := range b.bestOfEachSlice()[:min(descents, len(b.bestOfEachSlice()))] {
		jobs = append(jobs, func(j *probe) { j.descend(start) })
	}
	if _, err := b.round(ctx, runsEach, jobs); err != nil {
		return false, err
	}
	return b.profile(ctx)
}

// scan tries a size in each octave, or fewer if there are many octaves, from all senders at once and from half of them.
func (b *bench) scan() (jobs []func(*probe)) {
	const mostOctaves = 10
	all := b.plainest()
	half := all.with(fanInLadder, b.half())
	starts := []point{all, all.with(qpLadder, 2), half, half.with(qpLadder, 2)}
	if len(b.groupings[b.half()]) > 1 {
		starts = append(starts, half.with(groupLadder, 1))
	}
	for manner := 1; manner < len(b.manners); manner++ {
		starts = append(starts, all.with(othersLadder, manner))
	}
	for i, h := range b.hardware {
		if h.values[h.own] == "unlimited" { // nothing fits until the receiver can pause
			for n := range starts {
				starts[n][firstHardware+i] = 0
			}
		}
	}
	apart := max(2, math.Pow(b.sizes[max(len(b.sizes)-2, 0)]/b.sizes[0], 1.0/mostOctaves)) * 0.99
	for _, start := range starts {
		next := 0.0
		for rung, size := range b.sizes {
			if size >= next {
				next, jobs = size*apart, append(jobs, func(j *probe) { j.at(start.with(sizeLadder, rung)) })
			}
		}
	}
	return jobs
}

// half is the rung of the fan-in at which two groups take turns.
func (s *space) half() int {
	return slices.IndexFunc(s.fanIns, func(n int) bool { return 2*n >= len(s.focus) })
}

// descend moves size, fan-in and queue pairs together, by the simplex method of Nelder and Mead.
func (j *probe) descend(start point) {
	strides := []float64{sizeLadder: stepsInOctave / 2, fanInLadder: -1.4, qpLadder: 1}
	problem := optimize.Problem{Func: func(x []float64) float64 {
		p := start
		for ladder, stride := range strides {
			p = p.with(ladder, min(max(int(start[ladder])+int(math.Round(x[ladder]*stride)), 0), j.rungs(ladder)-1))
		}
		return min(j.at(p), math.MaxFloat32)
	}}
	// Only the runs that it makes are wanted, and it ends by its limit.
	_, _ = optimize.Minimize(problem, make([]float64, len(strides)), &optimize.Settings{FuncEvaluations: 3 * j.left}, &optimize.NelderMead{SimplexSize: 1})
}

func (b *bench) misfitAt(p point) float64 { return b.misfit(b.outcomes[p]) }

// score prefers the plainer of two points that fit alike, and leaves assumed hardware alone unless
// changing it clearly helps.
func (b *bench) score(p point) float64 {
	const forTraffic, forHardware = 0.3, 3
	score, plain := b.misfitAt(p), b.plainest()
	for ladder := range b.ladders() {
		if p[ladder] != plain[ladder] && ladder >= firstHardware {
			score += forHardware
		} else if p[ladder] != plain[ladder] && ladder != groupLadder {
			score += forTraffic
		}
	}
	return score
}

// ranked returns the points that were tried, best first.
func (b *bench) ranked() []point {
	scores := map[point]float64{}
	for _, p := range b.tried {
		scores[p] = b.score(p)
	}
	return slices.SortedStableFunc(slices.Values(b.tried), func(p, q point) int { return cmp.Compare(scores[p], scores[q]) })
}

func (b *bench) best() point { return b.ranked()[0] }

// sliceOf is the same for all points that differ only in size.
func sliceOf(p point) point { return p.with(sizeLadder, 0) }

// areClose is true of points of one slice whose sizes a search along it would not fail to join.
func (s *space) areClose(p, q point) bool { return s.areWithin(1.7, p, q) }

func (s *space) areWithin(factor float64, p, q point) bool {
	a, b := s.finiteSize(p), s.finiteSize(q)
	return sliceOf(p) == sliceOf(q) && max(a, b) <= factor*min(a, b)
}

// finiteSize takes endless flows as the largest burst, if there is one.
func (s *space) finiteSize(p point) float64 {
	return s.sizes[max(min(int(p[sizeLadder]), len(s.sizes)-2), 0)]
}

// resized scales a point's bursts, as far as the ladder goes.
func (s *space) resized(p point, factor float64) point {
	rung, _ := slices.BinarySearch(s.sizes, s.finiteSize(p)*factor)
	return p.with(sizeLadder, max(min(rung, len(s.sizes)-2), 0))
}

// valleys returns the points that are close to no better one, best first. A slice can have several.
func (b *bench) valleys() []point {
	better := map[point][]point{}
	return slices.DeleteFunc(b.ranked(), func(p point) bool {
		isSlope := slices.ContainsFunc(better[sliceOf(p)], func(q point) bool { return b.areClose(p, q) })
		better[sliceOf(p)] = append(better[sliceOf(p)], p)
		return isSlope
	})
}

func (b *bench) bestOfEachSlice() []point { return b.bestOfEach(sliceOf) }

func (b *bench) bestOfEachFanIn() []point {
	return b.bestOfEach(func(p point) point { return point{fanInLadder: p[fanInLadder]} })
}

func (b *bench) bestOfEach(key func(point) point) []point {
	met := map[point]bool{}
	return slices.DeleteFunc(b.ranked(), func(p point) bool {
		wasMet := met[key(p)]
		met[key(p)] = true
		return wasMet
	})
}
