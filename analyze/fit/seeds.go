package fit

import (
	"context"
	"slices"

	"github.com/rocelab/rocelab/analyze/batch"
)

const otherSeeds = 4

// reseed runs a point under other seeds, and makes its outcome the mean of them all.
func (b *bench) reseed(ctx context.Context, p point) ([]outcome, error) {
	runs, err := batch.Map(ctx, batch.Pool{Workers: b.threads}, otherSeeds, func(job *batch.Job) (outcome, error) { return b.run(ctx, p, uint64(job.Index)+1) })
	if b.runs += otherSeeds; err != nil || b.outcomes[p].reruns > 0 {
		return runs, err
	}
	runs = append(runs, b.outcomes[p])
	mean := runs[0]
	for i, o := range runs[1:] {
		mean = blend(mean, o, 1/float64(i+2))
	}
	mean.reruns = otherSeeds
	b.outcomes[p] = mean
	return runs, nil
}

// learnNoise reseeds the best point, and again if that has moved far, since the noise of other traffic
// says little of it.
func (b *bench) learnNoise(ctx context.Context) error {
	const mostTimes = 3
	p := b.best()
	isNear := func(q point) bool {
		return p[fanInLadder] == q[fanInLadder] && b.areClose(p, p.with(sizeLadder, int(q[sizeLadder])))
	}
	if slices.ContainsFunc(b.calibrated, isNear) || len(b.calibrated) == mostTimes || b.budget-b.runs < otherSeeds {
		return nil
	}
	runs, err := b.reseed(ctx, p)
	if b.calibrated = append(b.calibrated, p); err == nil {
		b.calibrate(runs)
	}
	return err
}

// unconfirmed returns a point on which a wide range rests, and which has had only one seed: the best, or
// one at an end. Among hundreds of runs, some fit by luck.
func (b *bench) unconfirmed() (p point, found bool) {
	const wide = 1.5
	fitting := b.fitting()
	bySize := func(p, q point) int { return int(p[sizeLadder] - q[sizeLadder]) }
	smallest, largest := slices.MinFunc(fitting, bySize), slices.MaxFunc(fitting, bySize)
	if b.sizes[largest[sizeLadder]] <= wide*b.sizes[smallest[sizeLadder]] || b.budget-b.runs < otherSeeds {
		return p, false
	}
	for _, p := range []point{fitting[0], smallest, largest} {
		if b.outcomes[p].reruns == 0 {
			return p, true
		}
	}
	return p, false
}
