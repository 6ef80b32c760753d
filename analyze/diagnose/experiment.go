package diagnose

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/rocelab/rocelab/analyze/batch"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/twin"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim"
	"github.com/rocelab/rocelab/sim/result"
)

// A Trial is a remedy, simulated. Its JSON names are a public format.
type Trial struct {
	*Remedy `json:"-"`
	Purpose string `json:"purpose"`
	// Workload is the traffic that was made up from the counters; it is empty for a scenario's own.
	Workload string        `json:"workload,omitempty"`
	Before   result.Totals `json:"before"`
	After    result.Totals `json:"after"`
	Cures    bool          `json:"cures"`
	Tail     *Tail         `json:"latency_p99,omitempty"`

	// Experiments are the two that were run, so that a report can draw them.
	Experiments [2]*sim.Experiment `json:"-"`
}

// Effect sums up a run for a before and after.
func Effect(t *result.Totals) string {
	text := output.Plural(t.PauseFrames, "pause") + ", " + output.Plural(t.ECNMarked, "mark") + when(t.Drops > 0, ", "+output.Plural(t.Drops, "drop")) +
		when(t.RNRNAKs > 0, ", "+output.Plural(t.RNRNAKs, "RNR NAK"))
	if t.FCTMean.Known {
		return text + ", mean completion " + t.FCTMean.V.Short()
	}
	return text + ", " + t.Goodput.Short()
}

// left returns the share of a cause's symptom that a remedy leaves.
func left(id ID, before, after *result.Totals) float64 {
	switch {
	case id == PathImbalance:
		const worthwhile = 1.15 // so much more throughput counts as a cure
		gain := float64(after.Goodput) / float64(max(before.Goodput, 1))
		if before.FCTMean.Known && after.FCTMean.Known {
			gain = float64(before.FCTMean.V) / float64(after.FCTMean.V)
		}
		return 1 - (1-cured)*(gain-1)/(worthwhile-1)
	case id == Deadlock:
		return float64(after.Deadlocks) / float64(max(before.Deadlocks, 1))
	case before.Drops > 0 && (isLoss(id) || before.PauseFrames == 0):
		return float64(after.Drops) / float64(before.Drops)
	case id == SendersIgnoreCNP && before.PauseFrames == 0: // the queue stands above Kmin
		return float64(after.ECNMarked) / float64(max(before.ECNMarked, 1))
	case before.PauseFrames == 0 || after.Drops > before.Drops && before.Drops == 0:
		return 1
	}
	return float64(after.PauseFrames) / float64(before.PauseFrames)
}

// The shares of a symptom that a cure, and a fix worth offering, may leave.
const cured, helped = 0.1, 0.5

// Cures reports whether a change took away nine tenths of a cause's symptom, or for a stall gained its hosts anything.
func Cures(c *Cause, before, after *result.Run) bool {
	if c.ID == HostStall {
		return c.isRelieved(before, after)
	}
	return left(c.ID, &before.Totals, &after.Totals) <= cured
}

// ErrInterrupted is returned when the context ends during a simulation.
var ErrInterrupted = errors.New("interrupted before there was an answer")

// Simulate runs an experiment, but stops once its ports have sent so many frames in all.
func Simulate(ctx context.Context, e *sim.Experiment, options sim.Options, mostFrames int64) (run *result.Run, cut bool, err error) {
	s, err := sim.New(e, options)
	if err != nil {
		return nil, false, err
	}
	defer s.Close()
	for until := 100 * unit.Microsecond; !cut && !s.Advance(ctx, until); until += until / 4 {
		var frames int64
		for _, p := range s.Counters() {
			frames += p.TxPackets.V
		}
		cut = frames > mostFrames
	}
	if ctx.Err() != nil {
		return nil, false, ErrInterrupted
	}
	return s.Result(), cut, nil
}

// An inquiry is the experiments on one cause.
type inquiry struct {
	*Diagnosis
	*Cause
	job     *batch.Job
	trials  []*Trial
	refused []string
	// base is the twin with the cause at work, and before its run.
	base     *sim.Experiment
	before   *result.Run
	workload string
}

// Test simulates the remedies of the likeliest causes, and what the victims of the first root lose. For
// a real fabric it first makes the twin show the symptom, under traffic that fits the counters.
func (d *Diagnosis) Test(ctx context.Context, workers int, progress *output.Progress) error {
	const mostTested = 3
	causes := keep(d.Causes, func(c *Cause) bool { return c.footing <= rival && c.at != nil || c.remedy != nil })
	causes = causes[:min(len(causes), mostTested)]
	for _, c := range causes {
		if c.remedy != nil {
			c.Fix = c.remedy.Change
		}
	}
	if len(d.Traffic.Demands) == 0 {
		return nil
	}
	causes = keep(causes, func(c *Cause) bool { return c.footing <= leading || d.Run == nil && c.footing == rival })
	pool := batch.Pool{Workers: workers, Meter: batch.NewMeter(progress, len(causes)+1)}
	inquiries, err := batch.Map(ctx, pool, len(causes)+1, func(job *batch.Job) (*inquiry, error) {
		if job.Index == len(causes) {
			return &inquiry{}, (&inquiry{Diagnosis: d, job: job}).weighVictims(ctx)
		}
		in := &inquiry{Diagnosis: d, Cause: causes[job.Index], job: job}
		return in, in.test(ctx)
	})
	if err != nil {
		return err
	}
	for _, in := range inquiries {
		d.Trials, d.Refused = append(d.Trials, in.trials...), append(d.Refused, in.refused...)
	}
	d.reconsider()
	d.reconsiderStall()
	d.settle()
	return nil
}

// reconsider lets an imbalance give way if spreading the flows gains nothing.
func (d *Diagnosis) reconsider() {
	i := slices.IndexFunc(d.Causes, func(c *Cause) bool { return c.ID == PathImbalance && c.footing <= leading && !c.confirmed })
	if i < 0 || !slices.ContainsFunc(d.Trials, func(t *Trial) bool { return t.Remedy == d.Causes[i].remedy && !t.Cures }) {
		return
	}
	d.Causes[i].footing = dormant
	if j := slices.IndexFunc(d.Causes, func(c *Cause) bool { return c.footing == rival }); j >= 0 && !d.explains() {
		d.Causes[j].footing = leading
	}
	d.health()
}

func (in *inquiry) simulate(ctx context.Context, e *sim.Experiment, doing string) (*result.Run, error) {
	in.job.Report(unit.Fraction(len(in.trials)+1)/6, doing)
	run, _, err := Simulate(ctx, e, sim.Options{Threads: 1}, 3*in.budget())
	return run, err
}

func (in *inquiry) test(ctx context.Context) error {
	remedies := Remedies(in.Scenario, []*Cause{in.Cause})
	if in.remedy != nil && in.remedy.edit != nil {
		in.remedy.For, remedies = []*Cause{in.Cause}, append(remedies, in.remedy)
	}
	if remedies == nil {
		return nil
	}
	if shown, err := in.reproduce(ctx, nil); err != nil || !shown {
		in.Evidence = append(in.Evidence, reasoned("A twin of the fabric does not show this under any traffic that was tried, so the fix was not simulated.")...)
		if in.footing == counted {
			in.Fix = cmp.Or(in.Fix, remedies[0].Change)
		}
		return err
	}
	for _, r := range remedies {
		if err := in.try(ctx, r); err != nil {
			return err
		}
	}
	if in.trials == nil {
		return nil
	}
	clearest := slices.MinFunc(in.trials, in.byEffect)
	if err := in.soften(ctx); err != nil {
		return err
	}
	in.Trial, in.Fix = slices.MinFunc(orElse(keep(in.trials, (*Trial).isFree), in.trials), in.byEffect), nil
	if in.Trial.Helps() || in.footing == counted {
		in.Fix = in.Trial.Change
	}
	if clearest.Cures && in.footing == testable {
		return in.confirm(ctx, clearest.Remedy)
	}
	return nil
}

// byEffect puts first the trial that leaves least of the symptom and, among cures, that with most throughput.
func (in *inquiry) byEffect(a, b *Trial) int {
	leaves := func(t *Trial) float64 { return max(left(in.ID, &t.Before, &t.After), cured) }
	return cmp.Or(cmp.Compare(leaves(a), leaves(b)), cmp.Compare(b.After.Goodput, a.After.Goodput))
}

// soften tries gentler ramps while every remedy that helps costs throughput.
func (in *inquiry) soften(ctx context.Context) error {
	for _, shape := range gentle {
		if !marksTooLate(in.Cause) || !slices.ContainsFunc(in.trials, (*Trial).Helps) || slices.ContainsFunc(in.trials, (*Trial).isFree) {
			break
		}
		r := shape.lowerThresholds(in.Scenario, []*Cause{in.Cause})
		if r == nil || slices.ContainsFunc(in.trials, func(t *Trial) bool { return t.Purpose == r.Purpose }) {
			continue
		}
		r.For = []*Cause{in.Cause}
		if err := in.try(ctx, r); err != nil {
			return err
		}
	}
	return nil
}

// reproduce finds traffic under which the twin, with one more edit, gets the same diagnosis. Once it has
// found some it tries no other, which bounds the work.
func (in *inquiry) reproduce(ctx context.Context, more edit) (bool, error) {
	if in.Run != nil {
		in.base, in.before = &in.Experiment, in.Run
		return true, nil
	}
	for _, w := range orElse(in.traffic, in.workloads(in.at)) {
		if in.workload != "" && in.workload != w.name {
			continue
		}
		s := *in.Scenario
		s.Experiment = *inTurn(w.edit, more, in.plant).on(in.Experiment)
		run, err := in.simulate(ctx, &s.Experiment, "reproducing "+string(in.ID))
		if err != nil {
			return false, err
		}
		if (run.Totals.Drops > 0 || !in.loses()) && Examine(twin.OfRun(&s, run), nil).shows(in.ID, in.looksLike) {
			in.base, in.before, in.workload = &s.Experiment, run, w.name
			return true, nil
		}
	}
	return false, nil
}

// loses reports whether the symptom is loss, which a twin must then show too.
func (in *inquiry) loses() bool {
	return isLoss(in.ID) && total(in.where(in.onSwitch), in.measure(seen.IngressDrops, seen.EgressDrops)).V > 0
}

func isLoss(id ID) bool { return id == ShortHeadroom || id == LinkErrors || id == ClassMismatch }

// shows is lenient with a cause that is only outranked, as the twin may have other faults too.
func (d *Diagnosis) shows(ids ...ID) bool {
	return slices.ContainsFunc(d.Causes, func(c *Cause) bool { return slices.Contains(ids, c.ID) && c.footing <= rival })
}

// after returns the base experiment with a remedy made, and one more edit.
func (in *inquiry) after(r *Remedy, more edit) (*sim.Experiment, error) {
	changed, err := r.Apply(in.Scenario)
	if err != nil {
		return nil, err
	}
	e, plant := *in.base, in.plant
	if e.Fabric = changed.Fabric; r.replacesPlant {
		plant = nil
	}
	return inTurn(more, plant, r.edit).on(e), nil
}

func (in *inquiry) try(ctx context.Context, r *Remedy) error {
	e, err := in.after(r, nil)
	if err != nil {
		in.refused = append(in.refused, err.Error()+".")
		return nil //nolint:nilerr // a remedy that the switch cannot take is part of the answer
	}
	run, err := in.simulate(ctx, e, "testing "+string(in.ID))
	if err == nil {
		in.trials = append(in.trials, &Trial{r, r.Purpose, in.workload, in.before.Totals, run.Totals, Cures(in.Cause, in.before, run), in.tailOf(in.before, run), [2]*sim.Experiment{in.base, e}})
	}
	return err
}

// confirm repeats a cure with the assumed hardware values off by the margin, either way.
func (in *inquiry) confirm(ctx context.Context, r *Remedy) error {
	for _, factor := range []float64{1 - margin, 1 + margin} {
		if in.Run != nil {
			break
		}
		if shown, err := in.reproduce(ctx, skew(factor)); err != nil || !shown {
			return err
		}
		e, err := in.after(r, skew(factor))
		if err != nil {
			return err
		}
		if run, err := in.simulate(ctx, e, "confirming "+string(in.ID)); err != nil || !Cures(in.Cause, in.before, run) {
			return err
		}
	}
	if in.confirmed = true; in.Run == nil {
		in.Evidence = append(in.Evidence, reasoned("The twin shows the same, and changing that one thing cures it, with the assumed hardware values %s lower or higher.", percent(margin))...)
	}
	return nil
}

// weighVictims simulates the first root's victims with its traffic and without.
func (in *inquiry) weighVictims(ctx context.Context) (err error) {
	if len(in.Roots) == 0 || len(in.Roots[0].Victims) == 0 {
		return nil
	}
	root, with, e := in.Roots[0], in.Run, in.Experiment
	if with == nil {
		var plant edit
		if first := in.Causes[0]; first.footing <= leading {
			plant = first.plant
		}
		focus := []port{root.inlet()}
		for _, hop := range root.Paused {
			focus = append(focus, hop.by.Peer())
		}
		e = *inTurn(in.workloads(focus)[0].edit, plant).on(e)
		if with, err = in.simulate(ctx, &e, "weighing victims"); err != nil || with.Totals.PauseFrames == 0 {
			return err
		}
	}
	if e.Flows = in.without(root, e.Flows); len(e.Flows) == 0 {
		return nil
	}
	without, err := in.simulate(ctx, &e, "weighing victims")
	for i := 0; err == nil && i < len(root.Victims); i++ {
		v := &root.Victims[i]
		v.Goodput, v.Unhindered = v.goodputIn(with), v.goodputIn(without)
	}
	root.Victims = slices.DeleteFunc(root.Victims, Victim.losesNothing)
	return err
}

// Helps reports whether the remedy cured the symptom, or halved it at little cost.
func (t *Trial) Helps() bool {
	return t.Cures || !t.Costs() && left(t.For[0].ID, &t.Before, &t.After) <= helped
}

func (t *Trial) isFree() bool { return t.Helps() && !t.Costs() }

// Cost words the share of the throughput that the remedy lost.
func (t *Trial) Cost() string {
	return percent(1 - float64(t.After.Goodput)/float64(max(t.Before.Goodput, 1)))
}

// Costs reports whether the remedy lost a tenth of the throughput or more.
func (t *Trial) Costs() bool { return 10*t.After.Goodput <= 9*t.Before.Goodput }
