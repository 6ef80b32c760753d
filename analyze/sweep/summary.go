package sweep

import (
	"errors"
	"fmt"
	"slices"

	"github.com/rocelab/rocelab/analyze/batch"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/sweep/store"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/scenarios"
)

// results are a whole study, point by point.
type results struct {
	*study
	all           []summary // by point
	ran, skipped  []*summary
	failed, stuck int // points
}

// A summary is one point over all its seeds.
type summary struct {
	set     []scenarios.Override
	skipped string // the reason; nothing below is then set
	seeds   []sample
	// order is the gravest of any seed, and inOrder how many seeds have it.
	order      store.Order
	inOrder    int
	judgements []batch.Judgement
	failures   int
	stuck      bool // a seed stalled or deadlocked
}

var gravestFirst = []store.Order{store.PFCFirst, store.ECNFirst, store.OtherPauses, store.ECNOnly, store.Neither}

func (s *study) sumUp() (*results, error) {
	r := &results{study: s, all: make([]summary, len(s.points))}
	for i := range r.all {
		point := &r.all[i]
		*point = sumUp(s.samples[i*s.Replicates : (i+1)*s.Replicates])
		if point.set = s.varied(i); point.skipped != "" {
			r.skipped = append(r.skipped, point)
			continue
		}
		r.ran = append(r.ran, point)
		if point.failures > 0 {
			r.failed++
		} else if point.stuck && !s.points[i].mayStall {
			r.stuck++
		}
	}
	if len(r.ran) == 0 {
		return nil, source.Problemf(source.Position{}, "no point of this sweep can run; at the first: %s", r.all[0].skipped)
	}
	return r, nil
}

func sumUp(seeds []sample) summary {
	if i := slices.IndexFunc(seeds, func(s sample) bool { return s.refused != "" }); i >= 0 {
		return summary{skipped: seeds[i].refused}
	}
	point := summary{seeds: seeds, judgements: make([]batch.Judgement, len(seeds[0].outcomes))}
	for _, order := range gravestFirst {
		if point.order, point.inOrder = order, point.count(order); point.inOrder > 0 {
			break
		}
	}
	point.stuck = slices.ContainsFunc(seeds, func(s sample) bool { return s.end.Stuck() })
	for i := range point.judgements {
		j := &point.judgements[i]
		for _, s := range seeds {
			j.Add(s.seed, s.outcomes[i])
		}
		if !j.Passed {
			point.failures++
		}
	}
	return point
}

func (s *summary) count(order store.Order) (seeds int) {
	for i := range s.seeds {
		if s.seeds[i].order == order {
			seeds++
		}
	}
	return seeds
}

// estimate takes a total by its place in totalNames. It is unknown unless every seed has the total.
func (s *summary) estimate(total int) batch.Estimate {
	values := make([]float64, len(s.seeds))
	for i := range s.seeds {
		reading := s.seeds[i].totals[total]
		if values[i] = reading.V; !reading.Known {
			return batch.Estimate{}
		}
	}
	return batch.EstimateOf(values)
}

// judge returns the error that decides the exit code, by the rules of run.
func (r *results) judge() (err error) {
	if r.failed > 0 {
		err = fmt.Errorf("%s: an expectation %w at %s", r.name, output.ErrFailed, r.share(r.failed))
	}
	if r.stuck > 0 {
		err = errors.Join(err, fmt.Errorf("%s: at %s some flows can never finish; if that is meant, add an expectation on end_reason", r.name, r.share(r.stuck)))
	}
	return err
}

func (r *results) share(points int) string {
	return output.Count(points) + " of " + output.Plural(len(r.ran), "point")
}
