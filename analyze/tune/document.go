package tune

import (
	"math"

	"github.com/rocelab/rocelab/analyze/batch"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/tune/change"
	"github.com/rocelab/rocelab/analyze/tune/goal"
	"github.com/rocelab/rocelab/analyze/tune/search"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/sim/result"
)

// A Document is a study as JSON. Its names are a public format: add to them, never rename them.
type Document struct {
	output.Envelope
	Outcome  Outcome  `json:"outcome"`
	Summary  string   `json:"summary"`
	Goal     string   `json:"goal"`
	TradeOff string   `json:"trade_off,omitempty"`
	Reasons  []Reason `json:"reasons"`

	Budget      int `json:"budget"`
	RunsMade    int `json:"runs_made"`
	RunsStopped int `json:"runs_stopped"`

	Baseline Entry `json:"baseline"`
	PFCOnly  Entry `json:"pfc_only"`
	// Best is the baseline again, with an empty set, unless the outcome is Improved.
	Best     Entry   `json:"best"`
	Pareto   []Entry `json:"pareto"`
	Rejected []Entry `json:"rejected"`

	Stresses        []StressResult         `json:"stresses"`
	UntriedStresses []string               `json:"untried_stresses"`
	Changes         []change.Change        `json:"changes"`
	Notes           []string               `json:"notes"`
	Assumed         []scenarios.Assumption `json:"assumed"`
}

// An Entry is one setting.
type Entry struct {
	Set map[string]string `json:"set"` // as --set takes them
	// Totals are those of the first workload on the scenario's own seed, so that run repeats them.
	Totals result.Totals `json:"totals"`
	// Breaks lists the limits that it does not keep: on the fresh seeds, if it ran on them.
	Breaks []string `json:"breaks"`
	Fault  string   `json:"rejected_because,omitempty"`
	Runs   []Run    `json:"runs"`
}

// A Run is one setting on one workload.
type Run struct {
	Workload string        `json:"workload"`
	Seed     uint64        `json:"seed"`
	Totals   result.Totals `json:"totals"`
	Fresh    *Fresh        `json:"fresh,omitempty"`
}

// Fresh sums up the runs on seeds that the search never saw.
type Fresh struct {
	Seeds  []uint64                  `json:"seeds"`
	Totals map[string]batch.Estimate `json:"totals"`
	// Compared holds what the goal looks at, by its JSON name.
	Compared map[string]Comparison `json:"compared"`
}

// A Comparison is an estimate beside today's, seed by seed. Shares are of today's mean, and above zero
// for a change for the worse.
type Comparison struct {
	batch.Estimate
	WorseBy     counter.Reading[float64] `json:"worse_by"`
	WorseByCI95 counter.Reading[float64] `json:"worse_by_ci95"`
	Limit       counter.Reading[float64] `json:"limit"`
}

// A StressResult is how the best did under other load or hardware. It has totals for each workload.
type StressResult struct {
	Name     string          `json:"name"`
	Holds    bool            `json:"holds"` // with neither a fault nor a doubt
	Fault    string          `json:"fault,omitempty"`
	Doubt    string          `json:"doubt,omitempty"`
	Baseline []result.Totals `json:"baseline"`
	Best     []result.Totals `json:"best"`
}

func (a *answer) document() *Document {
	verdict := a.verdict()
	d := &Document{
		Envelope: output.NewEnvelope(true), Outcome: a.outcome, Summary: output.JoinKnown(" ", verdict.Text, verdict.Detail),
		Goal: a.bench.Goal.Describe(a.today.Record), TradeOff: a.tradeOff, Reasons: output.OrEmpty(a.reasons),
		Budget: a.budget, RunsMade: a.bench.Runs, RunsStopped: a.bench.Stopped,
		Baseline: a.confirmedEntry(a.today), PFCOnly: a.confirmedEntry(a.pfcAlone), Best: a.confirmedEntry(a.chosen()),
		Pareto: []Entry{}, Rejected: []Entry{}, Stresses: []StressResult{}, UntriedStresses: output.OrEmpty(a.untried),
		Changes: output.OrEmpty(a.Changes), Notes: output.OrEmpty(a.Notes), Assumed: output.OrEmpty(a.assumed()),
	}
	for _, c := range a.front {
		d.Pareto = append(d.Pareto, a.entry(c, c.Score))
	}
	for _, c := range a.rejected {
		d.Rejected = append(d.Rejected, a.confirmedEntry(c))
	}
	for _, s := range a.stressed {
		d.Stresses = append(d.Stresses, StressResult{s.name, s.fault == "" && s.doubt == "", s.fault, s.doubt, totalsOf(s.today...), totalsOf(s.best...)})
	}
	return d
}

func totalsOf(workloads ...goal.Samples) (totals []result.Totals) {
	for _, samples := range workloads {
		for _, s := range samples {
			totals = append(totals, s.Totals)
		}
	}
	return totals
}

func (a *answer) entry(c *search.Candidate, score goal.Score) Entry {
	e := Entry{Set: map[string]string{}, Totals: c.Record[0][0].Totals, Breaks: []string{}}
	for _, o := range c.Set {
		e.Set[o.Path] = o.Value
	}
	for _, b := range score.Broken {
		e.Breaks = append(e.Breaks, b.Text+a.in(b.Workload))
	}
	for w, workload := range a.bench.Workloads {
		e.Runs = append(e.Runs, Run{Workload: workload.Name, Seed: workload.Seed, Totals: c.Record[w][0].Totals})
	}
	return e
}

func (a *answer) confirmedEntry(c *Contender) Entry {
	e := a.entry(c.Candidate, a.bench.Goal.Score(c.fresh, a.today.fresh))
	e.Fault = c.fault
	for w, samples := range c.fresh {
		fresh := &Fresh{Totals: batch.Estimates(totalsOf(samples)), Compared: map[string]Comparison{}}
		for i := range samples {
			fresh.Seeds = append(fresh.Seeds, e.Runs[w].Seed+firstFreshSeed+uint64(i))
		}
		for _, y := range a.yardsticks(w) {
			fresh.Compared[y.Key] = compare(y, samples, a.today.fresh[w])
		}
		e.Runs[w].Fresh = fresh
	}
	return e
}

func compare(y goal.Yardstick, tried, today goal.Samples) (c Comparison) {
	finite := func(v float64) counter.Reading[float64] {
		return counter.Reading[float64]{V: v, Known: !math.IsNaN(v) && !math.IsInf(v, 0)}
	}
	values := y.Values(tried)
	shift := y.Shift(values, y.Values(today))
	c.WorseBy, c.WorseByCI95 = finite(shift.Worse), finite(shift.Margin)
	c.Limit = counter.Reading[float64]{V: float64(y.Limit.V), Known: y.Limit.Known}
	if finite(y.Mean(tried)).Known {
		for i := range values {
			values[i] /= y.Scale
		}
		c.Estimate = batch.EstimateOf(values)
	}
	return c
}
