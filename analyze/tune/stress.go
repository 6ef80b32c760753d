package tune

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/rocelab/rocelab/analyze/tune/goal"
	"github.com/rocelab/rocelab/analyze/tune/knob"
	"github.com/rocelab/rocelab/analyze/tune/trial"
)

// stressed is how today's settings and the best did, on one fresh seed, under one stress.
type stressed struct {
	name        string
	today, best goal.Record // nil when the best does not fit that hardware
	fault       string      // empty when the gain holds
	doubt       string      // a limit that is passed, but by no more than seeds differ
}

func (s *Study) stress(ctx context.Context, stresses []*trial.Stress) error {
	for _, stress := range stresses {
		switch {
		case stress.Fits(s.bench.Workloads, knob.Setting{}) != nil: // no such fabric could run today's settings
		case stress.Fits(s.bench.Workloads, s.Best.Setting) != nil:
			s.stressed = append(s.stressed, stressed{name: stress.Name, fault: "the setting does not fit"})
		case s.triesLeft() < 2:
			s.untried = append(s.untried, stress.Name)
		default:
			records, err := s.bench.Try(ctx, trial.Plan{
				Settings: []knob.Setting{{}, s.Best.Setting}, Seeds: trial.Seeds(firstFreshSeed, 1), Stress: stress, Doing: "trying " + stress.Name,
			})
			if err != nil {
				return err
			}
			one := stressed{name: stress.Name, today: records[0], best: records[1]}
			one.fault, one.doubt = s.judgeStress(one.best, one.today)
			s.stressed = append(s.stressed, one)
		}
	}
	return nil
}

// judgeStress has a single seed, so what the fresh seeds show may be noise is only a doubt.
func (s *Study) judgeStress(best, today goal.Record) (fault, doubt string) {
	g := s.bench.Goal
	score, now := g.Score(best, today), g.Score(today, today)
	for _, breach := range score.Broken {
		if slices.Contains(now.Broken, breach) {
			return breach.Text + ", as today", ""
		} else if breach.Speed == "" || breach.Over > s.noise(breach) {
			return breach.Text, ""
		}
		doubt = cmp.Or(doubt, "unsure: "+breach.Text+", which may be noise")
	}
	y := g.Objective()
	if score.Excess = 0; score.Gains(now) || g.CountsPauses() && score.Objective == 0 {
		return "", doubt
	} else if y.Shift(y.Values(best...), y.Values(today...)).Worse > 0 {
		return "worse than today", ""
	}
	return "no gain", ""
}

// noise is how far one seed may lie from the mean, on the yardstick of a breach.
func (s *Study) noise(breach goal.Breach) float64 {
	best, today := s.Best.fresh[breach.Workload], s.today.fresh[breach.Workload]
	speeds := s.bench.Goal.Speeds(today)
	i := slices.IndexFunc(speeds, func(y goal.Yardstick) bool { return y.Key == breach.Speed })
	if i < 0 {
		return 0
	}
	return speeds[i].Shift(speeds[i].Values(best), speeds[i].Values(today)).Margin * math.Sqrt(float64(len(best)))
}
