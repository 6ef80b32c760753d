package search

import (
	"cmp"
	"context"
	"slices"

	"github.com/rocelab/rocelab/analyze/tune/goal"
	"github.com/rocelab/rocelab/analyze/tune/knob"
	"github.com/rocelab/rocelab/analyze/tune/trial"
)

// A Finalist is a candidate with its score on all the seeds that it has run on.
type Finalist struct {
	*Candidate
	Raced goal.Score
}

// Race gives more seeds to ever fewer of the leaders (successive halving; Karnin et al., ICML 2013),
// and returns those that still beat today, best first.
func (s *Search) Race(ctx context.Context, tries int) ([]Finalist, error) {
	rounds := []int{2, 4, 6} // seeds in all
	g, had := s.Bench.Goal, 1
	field := s.leaders()
	var out []Finalist // of the race, but not beaten by today
	for _, seeds := range rounds {
		room := min(tries/len(rounds)/(seeds-had)-1, len(field)) // today runs too
		if room < 1 {
			break
		}
		plan := trial.Plan{Settings: []knob.Setting{{}}, Seeds: trial.Seeds(0, seeds), Doing: "racing the leaders"}
		// Only those that have run the seeds so far can go on at this price.
		out, field = append(slices.Clone(field[room:]), out...), field[:room]
		for _, f := range field {
			plan.Settings = append(plan.Settings, f.Setting)
		}
		records, err := s.Bench.Try(ctx, plan)
		if err != nil {
			return nil, err
		}
		var left []Finalist
		for i, f := range field {
			score := g.Score(records[i+1], records[0])
			if seeds == rounds[len(rounds)-1] {
				if !score.Gains(g.Score(records[0], records[0])) {
					continue
				}
				score = g.CautiousScore(records[i+1], records[0])
			}
			left = append(left, Finalist{f.Candidate, score})
		}
		slices.SortStableFunc(left, func(a, b Finalist) int { return a.Raced.Compare(b.Raced) })
		field, had = left, seeds
	}
	return append(field, slices.DeleteFunc(out, func(f Finalist) bool { return f.Raced.Excess > 0 })...), nil
}

// leaders returns the candidates that beat today. The very best may all sit on a limit, so they take
// turns with those of the Pareto front, which are ever further inside it.
func (s *Search) leaders() (field []Finalist) {
	best := slices.DeleteFunc(slices.Clone(s.Tried), func(c *Candidate) bool { return c.Stopped() || !c.Score.Gains(s.Today.Score) })
	for safer := Front(best); len(best) > 0; best, safer = safer, best {
		next := best[0]
		field = append(field, Finalist{next, next.Score})
		taken := func(c *Candidate) bool { return c == next }
		if best, safer = slices.DeleteFunc(best, taken), slices.DeleteFunc(safer, taken); len(safer) == 0 {
			best, safer = safer, best
		}
	}
	return field
}

// Front returns the candidates that no other beats on both the objective and speed, from the best
// objective to the best speed. Stopped runs are left out.
func Front(candidates []*Candidate) (front []*Candidate) {
	sorted := slices.DeleteFunc(slices.Clone(candidates), (*Candidate).Stopped)
	slices.SortStableFunc(sorted, func(a, b *Candidate) int {
		return cmp.Or(cmp.Compare(a.Score.Objective, b.Score.Objective), cmp.Compare(a.Score.Cost, b.Score.Cost))
	})
	for _, c := range sorted {
		if len(front) == 0 || c.Score.Cost < front[len(front)-1].Score.Cost {
			front = append(front, c)
		}
	}
	return front
}
