package explain

import (
	"context"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/batch"
	"github.com/rocelab/rocelab/analyze/diagnose"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/sim"
	"github.com/rocelab/rocelab/sim/result"
)

// A trial is a variant's best showing: the workload under which it reproduces the most.
type trial struct {
	workload string
	matches  []Match // one for each observation
	stands   bool    // it reproduces every required observation
	score    int     // how many it reproduces in all
	outcome
}

// An outcome is a scenario and its run.
type outcome struct {
	scenario *scenarios.Scenario
	run      *result.Run
	cut      bool // it was stopped early, to bound the work
}

// beats prefers a trial that stands, then the higher score. With nothing observed to tell them
// apart, the run that goes worst is the one worth explaining.
func (t *trial) beats(other *trial) bool {
	if t.stands != other.stands {
		return t.stands
	}
	if len(t.matches) == 0 {
		return slices.Compare(harm(t.run), harm(other.run)) > 0
	}
	return t.score > other.score
}

// harm measures what went wrong in a run, gravest first.
func harm(run *result.Run) []int64 {
	var stalls int64
	if run.EndReason == result.Stalled {
		stalls = 1
	}
	return []int64{int64(len(run.Deadlocks)), stalls, run.Totals.Drops, run.Totals.PauseFrames}
}

// A bench runs the simulations of one explanation.
type bench struct {
	base         *scenarios.Scenario
	observations []observation
	threads      int
	progress     *output.Progress
}

// mostFrames bounds one simulation, to about ten seconds. Frames are counted at every hop.
const mostFrames = 200_000_000

func (b *bench) simulate(ctx context.Context, from *scenarios.Scenario, v scenarios.Variation, options sim.Options) (o outcome, err error) {
	if o.scenario, err = from.Vary(v); err != nil {
		return o, err
	}
	if o.run, o.cut, err = diagnose.Simulate(ctx, &o.scenario.Experiment, options, mostFrames); o.cut {
		// Its tests must cover the same time.
		o.scenario, err = o.scenario.Vary(scenarios.Variation{Set: []scenarios.Override{{Path: "duration", Value: o.run.Totals.End.String()}, {Path: "warmup", Value: "null"}}})
	}
	return o, err
}

// each does the jobs side by side.
func (b *bench) each(ctx context.Context, doing string, jobs int, do func(job int, options sim.Options) error) error {
	pool := batch.Pool{Workers: b.threads, Meter: batch.NewMeter(b.progress, jobs)}
	_, err := batch.Each(ctx, pool, jobs, func(job *batch.Job) error { return do(job.Index, job.Options(doing)) })
	if ctx.Err() != nil {
		return diagnose.ErrInterrupted
	}
	return err
}

func (b *bench) tryAll(ctx context.Context, hypotheses []*hypothesis) error {
	var variants []*variant
	for _, h := range hypotheses {
		variants = append(variants, h.variants...)
	}
	err := b.each(ctx, "simulating hypotheses", len(variants), func(i int, options sim.Options) error {
		return b.try(ctx, variants[i], options)
	})
	if err != nil {
		return err
	}
	for _, h := range hypotheses {
		for _, v := range h.variants {
			if h.best == nil || v.beats(&h.best.trial) {
				h.best = v
			}
		}
	}
	return nil
}

// try runs a variant under every workload. Observations must hold together under one of them, except
// those with a condition, which must hold under every workload that meets it.
func (b *bench) try(ctx context.Context, v *variant, options sim.Options) error {
	workloads := b.base.Workloads
	if len(workloads) == 0 {
		workloads = []string{""}
	}
	runs := &runCache{bench: b, variant: v, options: options, done: map[runKey]outcome{}}
	conditional := make([]Match, len(b.observations))
	for i := range b.observations {
		if b.observations[i].When != nil {
			conditional[i] = runs.matchWherever(ctx, i, workloads)
		}
	}
	for n, workload := range workloads {
		t := trial{workload: workload, matches: slices.Clone(conditional), stands: true, outcome: runs.get(ctx, workload, asIs)}
		if runs.judge(ctx, &t, n == 0); runs.err != nil {
			return runs.err
		}
		if n == 0 || t.beats(&v.trial) {
			v.trial = t
		}
	}
	return nil
}

// A runCache makes each of a variant's runs at most once, and keeps the first error.
type runCache struct {
	*bench
	variant *variant
	options sim.Options
	done    map[runKey]outcome
	err     error
}

// A runKey is a workload, and the observation whose changed settings the run has.
type runKey struct {
	workload string
	with     int
}

const asIs = -1

func (c *runCache) get(ctx context.Context, workload string, observation int) outcome {
	variation := scenarios.Variation{Set: c.variant.set, Workload: workload}
	if observation != asIs && len(c.observations[observation].With) > 0 {
		variation.Set = slices.Concat(variation.Set, c.observations[observation].With)
		if slices.ContainsFunc(c.observations[observation].With, choosesTraffic) {
			variation.Workload = ""
		}
	} else {
		observation = asIs
	}
	key := runKey{variation.Workload, observation}
	if _, made := c.done[key]; !made && c.err == nil {
		c.done[key], c.err = c.simulate(ctx, c.base, variation, c.options)
	}
	return c.done[key]
}

// choosesTraffic is true of a change that says itself what was being sent.
func choosesTraffic(o scenarios.Override) bool {
	return strings.EqualFold(o.Path, "workload") || strings.EqualFold(o.Path, "traffic")
}

// judge fills in t's matches. Those that need a run of their own are skipped if t cannot become the best.
func (c *runCache) judge(ctx context.Context, t *trial, first bool) {
	t.score = len(t.matches)
	for _, needsRun := range []bool{false, true} {
		for i := range c.observations {
			o := &c.observations[i]
			if needsRun != (len(o.With) > 0 && o.When == nil) {
				continue
			}
			if c.err != nil || needsRun && !first && !t.beats(&c.variant.trial) {
				return
			}
			if o.When == nil {
				if run := c.get(ctx, t.workload, i).run; c.err == nil {
					t.matches[i] = o.match(run)
				}
			}
			if !t.matches[i].Reproduced {
				t.score, t.stands = t.score-1, t.stands && !o.Required
			}
		}
	}
}

func (c *runCache) matchWherever(ctx context.Context, observation int, workloads []string) Match {
	o := &c.observations[observation]
	match := Match{Observation: o.Name}
	for _, workload := range workloads {
		run := c.get(ctx, workload, observation).run
		if c.err != nil {
			break
		}
		if condition := o.When.Check(run); condition.Passed {
			match = o.match(run)
			if match.Workload = workload; !match.Reproduced {
				break
			}
		} else if !match.Reproduced {
			match.Reason = condition.Reason
		}
	}
	return match
}
