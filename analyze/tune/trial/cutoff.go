package trial

import (
	"context"
	"math"
	"slices"

	"github.com/rocelab/rocelab/analyze/tune/goal"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim"
	"github.com/rocelab/rocelab/sim/result"
)

// A Cutoff says when a run can no longer win. It rests only on counts that cannot fall again, and on
// runs made before, so it does not depend on timing.
type Cutoff struct {
	goal       *goal.Goal
	today      goal.Record
	mostPauses float64
}

// A run that is merely over its limit goes on, as it shows the trade-off. It stops when it is
// far over, or has far more pauses than today's runs and some to spare.
const farOver, farMorePauses, somePauses = 0.3, 4, 250

// NewCutoff takes today's runs on the seeds from zero on.
func NewCutoff(g *goal.Goal, today goal.Record) *Cutoff {
	c := &Cutoff{g, today, math.Inf(1)}
	// Pauses are summed over the workloads, and any number beats a today that breaks a limit.
	if g.CountsPauses() && g.Score(today, today).Excess == 0 {
		c.mostPauses = farMorePauses * (slices.Max(goal.Pauses().Values(today...)) + somePauses)
	}
	return c
}

// watch advances a run in steps. It returns a sample if it gave the run up, and nil if the run ended.
func (c *Cutoff) watch(ctx context.Context, s *sim.Simulation, key runKey) *goal.Sample {
	g, today := c.goal, c.today[key.workload][key.seed].Totals
	const looks = 6 // in the time that today's run takes
	for until := max(today.End/looks, unit.Microsecond); !s.Advance(ctx, until); until += max(today.End/looks, until/looks, unit.Microsecond) {
		run := s.Result()
		soonest := soonestCompletion(run, s.Warmup)
		drops := run.Totals.Drops > 0 && today.Drops == 0
		slow := today.FCTMean.Known && float64(soonest.FCTMean.V) > float64(today.FCTMean.V)*(1+float64(g.Mean)+farOver)
		if !g.NoLimits && (drops || slow) || float64(run.Totals.PauseFrames) > c.mostPauses {
			run.Totals.Completion = soonest
			sample := g.Sample(s.Fabric, run)
			sample.Stopped = true
			return sample
		}
	}
	return nil
}

// soonestCompletion returns the completion times if every flow that is left finished at once.
func soonestCompletion(run *result.Run, warmup unit.Time) result.Completion {
	var best result.Run
	for _, flow := range run.Flows {
		if !flow.FCT.Known {
			flow.FCT = counter.Of(max(run.Totals.End-flow.Start, 0))
		}
		best.Flows = append(best.Flows, flow)
	}
	best.SumUpFlows(warmup)
	return best.Totals.Completion
}
