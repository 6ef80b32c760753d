package fit

import (
	"math"
	"slices"

	"github.com/rocelab/rocelab/fabric/unit"
)

// between returns untried sizes that the runs on either side suggest will fit. Pauses set in so steeply
// that a valley can be a step or two wide, with no low misfit near it: one side just has too few, and the
// other too many. It leaves out those that could neither widen a range nor improve on the best.
func (b *bench) between() (points []point) {
	fitting, limit := b.fitting(), b.limit()
	inOrder := slices.SortedFunc(slices.Values(b.tried), func(p, q point) int {
		return slices.Compare(append(p[fanInLadder:], p[sizeLadder]), append(q[fanInLadder:], q[sizeLadder]))
	})
	for i, above := range inOrder[1:] {
		below := inOrder[i]
		low, high := b.outcomes[below], b.outcomes[above]
		if sliceOf(below) != sliceOf(above) || low.tallies == nil || high.tallies == nil {
			continue
		}
		from, to := int(below[sizeLadder]), int(above[sizeLadder])
		// A guess must be better than both sides, or it only says what they do.
		likeliest, least := below, min(2*nearly*limit, b.misfit(low), b.misfit(high))
		for rung := from + 1; rung < to; rung++ {
			if guess := b.misfit(blend(low, high, float64(rung-from)/float64(to-from))); guess < least {
				likeliest, least = below.with(sizeLadder, rung), guess
			}
		}
		if likeliest != below && (least < b.misfitAt(fitting[0])-0.5 || b.wouldWiden(fitting, likeliest)) {
			points = append(points, likeliest)
		}
	}
	return points
}

// around returns sizes two and four times greater and smaller than the best of each shape that is not far
// from fitting, where nothing near has been tried. Another valley may lie beyond a ridge.
func (b *bench) around() (points []point) {
	best, limit := b.best(), b.limit()
	for _, p := range b.bestOfEach(func(p point) point { return sliceOf(p).with(groupLadder, 0) }) {
		if b.misfitAt(p) > 2*nearly*limit || !slices.Equal(p[firstHardware:], best[firstHardware:]) {
			continue
		}
		for _, factor := range []float64{0.25, 0.5, 2, 4} {
			next := b.resized(p, factor)
			isNear := func(q point) bool { return b.areWithin(math.Sqrt2, next, q) }
			if !slices.ContainsFunc(b.tried, isNear) && !slices.ContainsFunc(points, isNear) {
				points = append(points, next)
			}
		}
	}
	return points
}

// beside returns the next sizes to the best of each fan-in that fits. A better best narrows every range.
func (b *bench) beside() (points []point) {
	limit := b.limit()
	for _, p := range b.bestOfEachFanIn() {
		for _, step := range []int{-1, 1, -2, 2} {
			rung := int(p[sizeLadder]) + step
			if _, isTried := b.outcomes[p.with(sizeLadder, rung)]; !isTried && b.misfitAt(p) <= limit && rung >= 0 && rung < len(b.sizes)-1 {
				points = append(points, p.with(sizeLadder, rung))
			}
		}
	}
	return points
}

func (b *bench) wouldWiden(fitting []point, p point) bool {
	for ladder := range b.ladders() {
		isBelow := func(q point) bool { return q[ladder] <= p[ladder] }
		isAbove := func(q point) bool { return q[ladder] >= p[ladder] }
		if ladder != groupLadder && (!slices.ContainsFunc(fitting, isBelow) || !slices.ContainsFunc(fitting, isAbove)) {
			return true
		}
	}
	return false
}

// blend returns the outcome that lies a share of the way from one to another.
func blend(from, to outcome, share float64) outcome {
	mix := func(a, b float64) float64 { return a + share*(b-a) }
	count := func(a, b float64) float64 { return mix(a, b*to.scale/from.scale) }
	o := outcome{tallies: slices.Clone(from.tallies), portions: slices.Clone(from.portions), scale: from.scale}
	for i, t := range to.tallies {
		o.tallies[i].Count, o.tallies[i].Resumes = count(o.tallies[i].Count, t.Count), count(o.tallies[i].Resumes, t.Resumes)
	}
	for i, p := range to.portions {
		o.portions[i] = portion{count(o.portions[i].least, p.least), count(o.portions[i].mean, p.mean)}
	}
	for node, peaks := range from.peaks {
		o.peaks = append(o.peaks, make([]unit.Bytes, len(peaks)))
		for rank, bytes := range peaks {
			o.peaks[node][rank] = unit.Bytes(mix(float64(bytes), float64(to.peaks[node][rank])))
		}
	}
	return o
}
