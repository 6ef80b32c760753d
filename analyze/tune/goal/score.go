package goal

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/rocelab/rocelab/fabric/unit"
)

// Smaller gains than these are not worth a change to a live fabric.
const (
	leastGain      = 0.03 // in the objective
	leastSpeedGain = 0.01 // in speed, where the objective ties
)

// A Score places a setting against today's, on the same seeds.
type Score struct {
	// Excess says how far outside the limits it is. Zero is inside.
	Excess float64
	// Broken names those limits.
	Broken []Breach
	// Objective is summed over the workloads, and negated if more is better.
	Objective float64
	// Cost is how much slower it is, as the mean share over the workloads.
	Cost float64

	tiesToday bool
	rank      float64 // Objective, or today's when it ties with that
}

// A Breach is a limit that one workload does not keep.
type Breach struct {
	Workload int
	Text     string
	// Speed is the key of the yardstick and Over the share past its limit, for a limit on speed.
	Speed string
	Over  float64
}

// Compare puts the better score first: inside the limits, then by the objective, then by speed.
func (s Score) Compare(other Score) int {
	return cmp.Or(cmp.Compare(s.Excess, other.Excess), cmp.Compare(s.rank, other.rank), cmp.Compare(s.Cost, other.Cost))
}

// Score judges the means of a record.
func (g *Goal) Score(tried, today Record) (s Score) {
	for w := range tried {
		g.checkRuns(&s, w, tried[w])
		g.checkClaims(&s, w, tried[w])
		for i, y := range g.Speeds(today[w]) {
			shift := y.Shift(y.Values(tried[w]), y.Values(today[w]))
			text := fmt.Sprintf("%s is %s worse", y.Name, unit.Fraction(shift.Worse).Short())
			if math.IsNaN(shift.Worse) {
				shift, text = Shift{Worse: 1 + float64(y.Limit.V)}, "flows that finish today do not"
			}
			if i == 0 {
				s.Cost += shift.Worse / float64(len(tried))
			}
			if over := shift.Worse - float64(y.Limit.V); y.Limit.Known && over > 0 {
				s.breach(over, Breach{w, text, y.Key, over})
			}
		}
	}
	y := g.Objective()
	now := y.Mean(today...)
	if s.Objective = y.Mean(tried...); y.HigherBetter {
		s.Objective, now = -s.Objective, -now
	}
	if math.IsNaN(s.Objective) {
		s.Objective = math.Inf(1)
		s.breach(1, Breach{Text: y.Name + " has no value"})
	}
	s.rank = s.Objective
	if s.tiesToday = math.Abs(s.Objective-now) <= leastGain*math.Abs(now); s.tiesToday {
		s.rank = now
	}
	return s
}

func (s *Score) breach(excess float64, b Breach) {
	s.Excess += excess
	if !slices.ContainsFunc(s.Broken, func(old Breach) bool { return old.Workload == b.Workload && old.Text == b.Text }) {
		s.Broken = append(s.Broken, b)
	}
}

// checkRuns looks for the stalls and drops that no single run may have.
func (g *Goal) checkRuns(s *Score, workload int, samples Samples) {
	for _, sample := range samples {
		if sample.Stuck {
			s.breach(10, Breach{Workload: workload, Text: "traffic stalls or deadlocks"})
		}
		if drops := sample.Totals.Drops; drops > 0 && !g.NoLimits {
			s.breach(math.Log1p(float64(drops)), Breach{Workload: workload, Text: "packets are dropped"})
		}
	}
}

func (g *Goal) checkClaims(s *Score, workload int, samples Samples) {
	for _, sample := range samples {
		for i, miss := range sample.misses {
			if miss > 0 {
				s.breach(miss, Breach{Workload: workload, Text: g.claims[i].Text + " fails"})
			}
		}
	}
}

// Gains reports whether s is better than today's score by enough to matter.
func (s Score) Gains(today Score) bool {
	if s.Excess > 0 || today.Excess > 0 {
		return s.Excess == 0
	}
	return s.rank < today.rank || s.tiesToday && s.Cost <= -leastSpeedGain
}

// Beats reports whether a record keeps the limits and is better than today's by enough to matter, and
// by more than the noise between seeds. If it is not, the text says why.
func (g *Goal) Beats(tried, today Record) (ok bool, why string) {
	score, now, y := g.Score(tried, today), g.Score(today, today), g.Objective()
	shift := y.Shift(y.Values(tried...), y.Values(today...))
	switch {
	case score.Excess > 0:
		return false, score.Broken[0].Text
	case !score.Gains(now):
		return false, "it is no better than today"
	case now.Excess > 0, !score.tiesToday && shift.Worse+shift.Margin < 0, score.Cost <= -leastSpeedGain && g.surelyFaster(tried, today):
		return true, ""
	default:
		return false, "its gain is within the noise between seeds"
	}
}

func (g *Goal) surelyFaster(tried, today Record) bool {
	var bound float64
	for w := range tried {
		y := g.Speeds(today[w])[0]
		shift := y.Shift(y.Values(tried[w]), y.Values(today[w]))
		bound += shift.Worse + shift.Margin
	}
	return bound < 0
}
