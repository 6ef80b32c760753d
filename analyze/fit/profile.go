package fit

import (
	"context"
	"slices"
)

// goodMisfit is about what the true scenario has.
const goodMisfit = 3

// limit returns the greatest misfit that still fits. Four above the best is the usual 95% bound of a
// profile likelihood. It grows with a best fit that is itself poor.
func (b *bench) limit() float64 {
	const margin = 4
	best := b.misfitAt(b.best())
	return best + margin*max(1, best/goodMisfit)
}

// A point within so many times the limit may have a neighbour that fits.
const nearly = 2.5

// fitting returns the points that the counters do not rule out, best first.
func (b *bench) fitting() []point {
	limit := b.limit()
	return slices.DeleteFunc(b.ranked(), func(p point) bool { return b.misfitAt(p) > limit })
}

// profile moves each value until no burst size makes up for it. It reports whether it came to an end
// within the budget.
func (b *bench) profile(ctx context.Context) (isComplete bool, err error) {
	const runsEach, jobsInRound = 9, 6
	var searched []point
	isSettled := false // once, after which other seeds only refine the ranges
	regrouped := map[point]bool{}
	for {
		if err := b.learnNoise(ctx); err != nil {
			return false, err
		}
		jobs, each := trying(b.between()), 1
		if len(jobs) == 0 {
			jobs = trying(append(b.beside(), b.around()...))
		}
		if len(jobs) == 0 {
			jobs = b.regroupings(regrouped)
		}
		var starts []point
		if len(jobs) == 0 {
			starts = b.unsearched(searched)
			starts = starts[:min(len(starts), jobsInRound)]
			if edges := b.sizeEdges(); len(edges) > 0 && (len(starts) == 0 || b.budget-b.runs < 3*runsEach*jobsInRound) {
				starts, jobs = nil, trying(edges)
			}
		}
		if len(jobs)+len(starts) == 0 {
			p, found := b.unconfirmed()
			if !found {
				return true, nil
			}
			if _, err := b.reseed(ctx, p); err != nil {
				return false, err
			}
			isSettled = true
			continue
		}
		limit := b.limit()
		for _, start := range starts {
			jobs, each = append(jobs, func(j *probe) { j.bestSize(start, limit) }), runsEach
		}
		done, err := b.round(ctx, each, jobs)
		if err != nil || done == 0 {
			return isSettled, err
		}
		searched = append(searched, starts[:min(done, len(starts))]...)
	}
}

// trying makes a job of each point.
func trying(points []point) (jobs []func(*probe)) {
	for _, p := range points {
		jobs = append(jobs, func(j *probe) { j.at(p) })
	}
	return jobs
}

// unsearched returns a start in each slice that is next to one that fits. The values of the traffic
// move together. Those of the hardware move one at a time from the best point: to the ends of their
// ladders first, and inwards only where an end is ruled out.
func (b *bench) unsearched(searched []point) (starts []point) {
	fitting := b.fitting()
	add := func(p point) {
		isClose := func(q point) bool { return b.areClose(p, q) }
		if !slices.ContainsFunc(searched, isClose) && !slices.ContainsFunc(starts, isClose) {
			starts = append(starts, p)
		}
	}
	best, sizes := fitting[0], b.reachOf(fitting, sizeLadder)
	isVague := b.sizes[sizes.most] > 8*b.sizes[sizes.least] // and so not worth a fine search
	fits := func(ladder, rung int) bool {
		return slices.ContainsFunc(fitting, func(p point) bool { return int(p[ladder]) == rung })
	}
	limit := b.limit()
	for _, p := range b.bestOfEachFanIn() {
		if b.deservesRegrouping(p, limit) {
			for group := range min(len(b.groupings[p[fanInLadder]]), mainGroupings) {
				add(p.with(groupLadder, group))
			}
		}
	}
	followed := map[point]int{} // groupings, of points that are otherwise alike
	const leading = 8           // valleys, which are always followed: a range may be vague only because the best is yet to be found
	for rank, p := range b.valleys() {
		if b.misfitAt(p) > nearly*limit || !slices.Equal(p[firstHardware:], best[firstHardware:]) {
			continue
		}
		alike := sliceOf(p).with(groupLadder, 0)
		if followed[alike]++; followed[alike] > mainGroupings {
			continue
		}
		add(p)
		for ladder := fanInLadder; ladder < groupLadder; ladder++ {
			for rung := range b.rungs(ladder) {
				isNext := rung == int(p[ladder])-1 || rung == int(p[ladder])+1
				if p == best || isNext && (rank < leading || !fits(ladder, rung) || b.misfitAt(p) <= limit && !isVague) {
					add(b.normal(b.makingUpFor(p, ladder, rung)))
				}
			}
		}
	}
	for i, h := range b.hardware {
		ladder, last := firstHardware+i, len(h.values)-1
		for rung := range h.values {
			end := 0
			if rung > int(best[ladder]) {
				end = last
			}
			if !fits(ladder, rung) && (!h.isNumber || rung == end || b.hasTried(ladder, end) && !fits(ladder, end)) && (b.timesTried(searched, ladder, rung) < 2) {
				add(best.with(ladder, rung))
			}
		}
	}
	return starts
}

// deservesRegrouping is true of the best point of a fan-in, if other groups might make it fit.
func (b *bench) deservesRegrouping(p point, limit float64) bool {
	return b.misfitAt(p) <= 2*nearly*limit || int(p[fanInLadder]) == b.half()
}

// regroupings tries every grouping at the best point of each fan-in, once for each slice that is best.
func (b *bench) regroupings(done map[point]bool) (jobs []func(*probe)) {
	limit := b.limit()
	for _, p := range b.bestOfEachFanIn() {
		if key := p.with(groupLadder, 0).with(qpLadder, 0); !done[key] && b.deservesRegrouping(p, limit) {
			done[key] = true
			for group := range b.groupings[p[fanInLadder]] {
				jobs = append(jobs, func(j *probe) { j.at(p.with(groupLadder, group)) })
			}
		}
	}
	return jobs
}

func (b *bench) hasTried(ladder, rung int) bool {
	return slices.ContainsFunc(b.tried, func(p point) bool { return int(p[ladder]) == rung })
}

// timesTried counts the slices that were searched at a rung. It keeps a best point that wanders from
// trying all the hardware again at each step.
func (b *bench) timesTried(searched []point, ladder, rung int) (n int) {
	for _, p := range searched {
		if int(p[ladder]) == rung {
			n++
		}
	}
	return n
}

// makingUpFor moves a point to another rung. Fewer senders build the same queue with larger bursts.
func (b *bench) makingUpFor(p point, ladder, rung int) point {
	if int(p[ladder]) == rung {
		return p
	}
	if ladder == fanInLadder && !b.isEndless(p) {
		p = b.resized(p, float64(b.fanIns[p[ladder]])/float64(b.fanIns[rung]))
	}
	if ladder == fanInLadder {
		p[groupLadder] = 0
	}
	return p.with(ladder, rung)
}

// bestSize is a pattern search along the sizes. It stops early where no fine step could close the gap.
func (j *probe) bestSize(p point, limit float64) {
	misfit := j.at(p)
	if misfit <= limit && p != j.best() {
		return
	}
	for step := 4; step > 0 && (step > 1 || misfit < nearly*limit); {
		moved := false
		for _, way := range []int{-step, step} {
			next := p.with(sizeLadder, min(int(p[sizeLadder])+way, len(j.sizes)-1))
			if m := j.at(next); m < misfit {
				p, misfit, moved = next, m, true
				break
			}
		}
		if !moved {
			step /= 2
		}
	}
}

// sizeEdges returns untried points just beyond the least and the greatest size that fit, in each slice
// that fits near that end. Chance rules out a size now and then, so the outermost looks further too.
func (b *bench) sizeEdges() (edges []point) {
	fitting := b.fitting()
	r := b.reachOf(fitting, sizeLadder)
	stride := max((r.most-r.least)/6, 1)
	add := func(from point, rung int) {
		edge := b.normal(from.with(sizeLadder, min(max(rung, 0), len(b.sizes)-1)))
		if _, isTried := b.outcomes[edge]; !isTried && !slices.Contains(edges, edge) {
			edges = append(edges, edge)
		}
	}
	for _, end := range []struct{ rung, outward int }{{r.least, -stride}, {r.most, stride}} {
		for _, p := range fitting {
			own := int(p[sizeLadder])
			if next := end.rung + end.outward; own == end.rung {
				add(p, next)
				add(p, next+end.outward)
			} else if max(own-end.rung, end.rung-own) <= stepsInOctave/3 {
				add(p, next)
			}
		}
	}
	return edges
}
