package tune

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/rocelab/rocelab/analyze/tune/goal"
	"github.com/rocelab/rocelab/analyze/tune/knob"
	"github.com/rocelab/rocelab/analyze/tune/search"
	"github.com/rocelab/rocelab/analyze/tune/trial"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios"
)

// Runs for each workload: those of a search with no budget, and the fewest that can confirm anything.
const (
	UsualRuns  = 200
	FewestRuns = 30
)

// firstFreshSeed, added to a scenario's own, is far from the seeds of the search.
const firstFreshSeed = 1000

// A Study is a finished search.
type Study struct {
	// Best is the setting that is recommended, or nil.
	Best *Contender

	bench           *trial.Bench
	space           *knob.Space
	budget          int
	today, pfcAlone *Contender
	harshest        *Contender          // the lowest thresholds there are
	tried           []*search.Candidate // on the scenario's own seed
	rejected        []*Contender        // seemed to beat today, until the fresh seeds
	stressed        []stressed
	untried         []string // stresses that the budget left out
}

// A Contender is a candidate with its runs on seeds that the search never saw.
type Contender struct {
	*search.Candidate
	fresh goal.Record
	fault string // why it is not recommended
}

// shares divides a budget, in tries of one run for each workload.
type shares struct{ searchSeeds, explore, refine, conclude, freshSeeds, stresses int }

func divide(tries, stresses int) shares {
	const references = 2 // PFC alone and the harshest marking, on the scenario's own seed
	s := shares{
		searchSeeds: min(max(tries/16, 2), 30), conclude: max(tries/25, search.Finalists),
		freshSeeds: min(max(tries/28, 3), 30), stresses: min(stresses, tries/25),
	}
	// Today's settings and PFC alone run on the fresh seeds too. A small budget confirms one finalist.
	confirmed := 2 + min(max(tries/50, 1), search.Finalists)
	left := tries - references - s.searchSeeds - s.conclude - confirmed*s.freshSeeds - 2*s.stresses
	s.explore = max(left*3/10, min(left, 12))
	s.refine = left - s.explore
	return s
}

// Search looks for the best setting in at most so many runs in all.
func Search(ctx context.Context, bench *trial.Bench, space *knob.Space, budget int) (*Study, error) {
	s, stresses := &Study{bench: bench, space: space, budget: budget}, trial.Stresses(bench.Workloads)
	share := divide(budget/len(bench.Workloads), len(stresses))
	if err := s.runReferences(ctx); err != nil {
		return nil, err
	}
	hunt := &search.Search{Bench: bench, Space: space, Seeds: share.searchSeeds, ConfirmingSeeds: share.freshSeeds, Source: rand.NewPCG(bench.Workloads[0].Seed, 0)}
	if err := hunt.Explore(ctx, share.explore); err != nil {
		return nil, err
	}
	if err := hunt.Refine(ctx, share.refine); err != nil {
		return nil, err
	}
	finalists, err := hunt.Conclude(ctx, share.conclude)
	if err != nil {
		return nil, err
	}
	s.tried = hunt.Shown
	if err := s.confirm(ctx, finalists, share); err != nil || s.Best == nil {
		return s, err
	}
	return s, s.stress(ctx, stresses)
}

func scenariosOf(workloads []trial.Workload) (all []*scenarios.Scenario) {
	for _, w := range workloads {
		all = append(all, w.Scenario)
	}
	return all
}

func (s *Study) runReferences(ctx context.Context) error {
	settings := []knob.Setting{{Label: "as today"}, s.space.PFCAlone(scenariosOf(s.bench.Workloads)), s.space.Harshest()}
	records, err := s.bench.Try(ctx, trial.Plan{Settings: settings, Seeds: trial.Seeds(0, 1), Doing: "running today's settings"})
	if err != nil {
		return err
	}
	contender := func(i int) *Contender {
		return &Contender{Candidate: &search.Candidate{Setting: settings[i], Record: records[i], Score: s.bench.Goal.Score(records[i], records[0])}}
	}
	s.today, s.pfcAlone, s.harshest = contender(0), contender(1), contender(2)
	var deepest unit.Bytes
	for w, workload := range s.bench.Workloads {
		deepest = max(deepest, records[0][w][0].Totals.QueueMax, records[1][w][0].Totals.QueueMax)
		if !slices.ContainsFunc(records, func(r goal.Record) bool { return r[w][0].Lacks == "" }) {
			return source.Problemf(source.Position{}, "the objective has no value in %s: %s", workload.Name, records[0][w][0].Lacks)
		}
	}
	s.space.Narrow(deepest)
	return nil
}

func (s *Study) triesLeft() int { return (s.budget - s.bench.Runs) / len(s.bench.Workloads) }

// confirm runs finalists on fresh seeds until one holds.
func (s *Study) confirm(ctx context.Context, finalists []*search.Candidate, share shares) error {
	runFresh := func(c *Contender) error {
		plan := trial.Plan{Settings: []knob.Setting{c.Setting}, Seeds: trial.Seeds(firstFreshSeed, share.freshSeeds), Doing: "confirming on fresh seeds"}
		records, err := s.bench.Try(ctx, plan)
		if err == nil {
			c.fresh = records[0]
		}
		return err
	}
	for _, reference := range []*Contender{s.today, s.pfcAlone} {
		if err := runFresh(reference); err != nil {
			return err
		}
	}
	for _, finalist := range finalists {
		if s.triesLeft() < share.freshSeeds+2*share.stresses {
			break
		}
		c := &Contender{Candidate: finalist}
		if err := runFresh(c); err != nil {
			return err
		}
		var holds bool
		if holds, c.fault = s.bench.Goal.Beats(c.fresh, s.today.fresh); holds {
			s.Best = c
			break
		}
		s.rejected = append(s.rejected, c)
	}
	return nil
}

// front returns the Pareto front of all that was run on the scenario's own seed. Settings that drop or
// stall are on it only if all do.
func (s *Study) front() []*search.Candidate {
	all := slices.DeleteFunc(slices.Concat([]*search.Candidate{s.today.Candidate, s.pfcAlone.Candidate, s.harshest.Candidate}, s.tried),
		func(c *search.Candidate) bool { return c.Stopped() || math.IsInf(c.Score.Objective, 0) })
	sound := slices.DeleteFunc(slices.Clone(all), func(c *search.Candidate) bool {
		return slices.ContainsFunc(c.Record, func(r goal.Samples) bool { return r[0].Stuck || r[0].Totals.Drops > 0 && !s.bench.Goal.NoLimits })
	})
	if len(sound) == 0 {
		sound = all
	}
	return search.Front(sound, func(c *search.Candidate) (float64, float64) { return c.Score.Objective, c.Score.Cost })
}
