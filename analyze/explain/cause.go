package explain

import (
	"fmt"
	"slices"

	"github.com/rocelab/rocelab/analyze/diagnose"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/sim"
)

// joinCauses joins what the suspects' simulations show with what the files show.
func (v *investigation) joinCauses() (causes []*diagnose.Cause) {
	find := func(id diagnose.ID) int {
		return slices.IndexFunc(causes, func(c *diagnose.Cause) bool { return c.ID == id })
	}
	for i, s := range v.suspects {
		for _, own := range s.Causes {
			if cause := v.causeOf(i, own); find(cause.ID) < 0 {
				causes = append(causes, cause)
			} else {
				causes[find(cause.ID)].Evidence = appendNew(causes[find(cause.ID)].Evidence, cause.Evidence...)
			}
		}
	}
	if len(v.suspects) == 0 {
		causes = append(causes, possible(diagnose.Unexplained, v.verdict().Text))
	}
	for _, cause := range slices.Concat(v.unsimulatedCauses(), diagnose.FromFindings(v.findings), v.receiverCauses()) {
		if find(cause.ID) < 0 {
			causes = append(causes, cause)
		}
	}
	slices.SortStableFunc(causes, func(a, b *diagnose.Cause) int { return diagnose.CompareStatus(a.Status, b.Status) })
	return causes
}

func possible(id diagnose.ID, summary string, evidence ...finding.Evidence) *diagnose.Cause {
	return &diagnose.Cause{ID: id, Status: diagnose.Possible, Summary: summary, Test: diagnose.DecidedBy(id), Evidence: append([]finding.Evidence{}, evidence...)}
}

// isCertain reports whether the question is only about the scenario as written. With anything observed,
// or any doubt about the hardware, a simulation that fits is still not proof.
func (v *investigation) isCertain() bool {
	_, variants := v.tried()
	return len(v.base.Observed) == 0 && variants == 1 && len(v.base.Workloads) <= 1 && len(notUnderstood(v.configs)) == 0
}

// causeOf says under which hypothesis a suspect's own cause holds, and how far that proves it.
func (v *investigation) causeOf(suspect int, own *diagnose.Cause) *diagnose.Cause {
	s, cause := v.suspects[suspect], new(*own)
	if len(v.hypotheses) > 1 {
		under := finding.Evidence{Text: fmt.Sprintf("Simulated under hypothesis %s (%s): %s", s.label, s.name, own.Summary)}
		cause.Evidence = append([]finding.Evidence{under}, own.Evidence...)
	}
	if e := v.cureFor(suspect, own); e != nil {
		cause.Status, cause.Fix, cause.Test = diagnose.Supported, e.Change, e.Purpose+", and compare the counters over equal runs."
		cause.Trial = &diagnose.Trial{Remedy: e.Remedy, Purpose: e.Purpose, Before: s.best.run.Totals, After: e.after[suspect].run.Totals, Cures: true,
			Experiments: [2]*sim.Experiment{&s.best.scenario.Experiment, &e.changed[suspect].Experiment}}
	}
	if !v.isCertain() {
		cause.Status = diagnose.Possible
	}
	return cause
}

// cureFor returns the first experiment meant for the cause that took its symptom away.
func (v *investigation) cureFor(suspect int, c *diagnose.Cause) *experiment {
	for _, e := range v.experiments {
		if e.isFor(c) && diagnose.Cures(c, v.suspects[suspect].best.run, e.after[suspect].run) {
			return e
		}
	}
	return nil
}

// unsimulatedCauses are those that observed pauses leave open whatever the simulations show, as they
// lie in what the observations do not cover.
func (v *investigation) unsimulatedCauses() (causes []*diagnose.Cause) {
	if !slices.ContainsFunc(v.allRows(), sentPauses) {
		return nil
	}
	if v.mayMark() {
		causes = append(causes, possible(diagnose.SlowFeedback, "Marking may work and lose the race at the start of each burst: a PFC table does not count marks."))
	}
	return append(causes, possible(diagnose.ClassMismatch, "Some traffic may be in another class: no per-class counter was read."))
}

// mayMark is false when ECN is off under every hypothesis left standing.
func (v *investigation) mayMark() bool {
	return len(v.suspects) == 0 || slices.ContainsFunc(v.suspects, func(s *suspect) bool { return s.Causes[0].ID != diagnose.ECNOff })
}

// receiverCauses say what the observed tables show of slow receivers, inside the topology or not.
func (v *investigation) receiverCauses() (causes []*diagnose.Cause) {
	for _, rule := range []string{"pauses-received", "pauses-none-received"} {
		if i := slices.IndexFunc(v.findings, func(f finding.Finding) bool { return f.Rule == rule }); i >= 0 {
			cause := possible(diagnose.SlowReceiver, v.findings[i].Summary, v.findings[i].Evidence...)
			if v.findings[i].Verdict == finding.Pass {
				cause.Status = diagnose.RuledOut
			}
			causes = append(causes, cause)
		}
	}
	return causes
}

func appendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

func every[T any](list []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(list, func(item T) bool { return !holds(item) })
}
