package run

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/batch"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/sim/result"
)

// A judgement is an expectation's outcome over every seed.
type judgement struct {
	batch.Judgement
	at      source.Position
	overall bool // it is of all the seeds together
}

func (s *study) judgements() []judgement {
	judgements := make([]judgement, len(s.scenario.Expect))
	for i := range judgements {
		j := judgement{at: s.scenario.Expect[i].At}
		for n, sample := range s.samples {
			if n == 0 || !s.partial {
				j.Add(sample.Seed, sample.outcomes[i])
			}
		}
		if s.partial {
			j.Passed, j.Reason, j.FailedSeeds = false, "the run was interrupted", nil
		}
		judgements[i] = j
	}
	return append(judgements, s.gated...)
}

func (s *study) failures() int {
	return len(slices.DeleteFunc(s.judgements(), func(j judgement) bool { return j.Passed }))
}

func (s *study) stuckSeeds() (seeds []uint64) {
	for _, sample := range s.samples {
		if sample.EndReason.Stuck() {
			seeds = append(seeds, sample.Seed)
		}
	}
	return seeds
}

// stuckByAccident keeps a stalled run from passing on claims, such as no drops, that a dead fabric meets.
func (s *study) stuckByAccident() bool {
	return len(s.stuckSeeds()) > 0 && !s.scenario.MayStall()
}

// judge returns the error that decides the exit code.
func judge(studies []*study) (err error) {
	if slices.ContainsFunc(studies, func(s *study) bool { return s.partial }) {
		return errors.New("interrupted: the results are partial")
	}
	for _, s := range studies {
		if failed := s.failures(); failed > 0 {
			err = errors.Join(err, fmt.Errorf("%s: %s %w", s.scenario.Name, output.Plural(failed, "expectation"), output.ErrFailed))
		} else if s.stuckByAccident() {
			err = errors.Join(err, fmt.Errorf("%s: some flows can never finish; if that is meant, add an expectation on end_reason", s.scenario.Name))
		}
	}
	return err
}

func (s *study) verdict() report.Verdict {
	v := report.Verdict{Tone: report.Bad, Detail: s.ending()}
	switch claims, failed := len(s.judgements()), s.failures(); {
	case s.partial:
		v.Tone, v.Text = report.Warning, "PARTIAL: interrupted, so these are only the results so far."
	case failed > 0:
		v.Text = fmt.Sprintf("FAIL: %d of %s failed.", failed, output.Plural(claims, "expectation"))
	case s.stuckByAccident():
		v.Text = "UNFINISHED: some flows can never finish."
	case claims > 0:
		v.Tone, v.Text = report.Good, fmt.Sprintf("PASS: %d of %s held.", claims, output.Plural(claims, "expectation"))
	default:
		v = report.Verdict{Text: v.Detail}
	}
	return v
}

// ending says how and when the first seed's run ended, and how the others did if there are any.
func (s *study) ending() string {
	t := s.first.Totals
	how := map[result.EndReason]string{
		result.Finished: "Finished at", result.Duration: "Ran to its duration of", result.Stalled: "Stalled at",
		result.Deadlock: "Deadlocked at", result.Interrupted: "Interrupted at",
	}[s.first.EndReason]
	var flows []string
	if finite := t.Flows - t.FlowsEndless; finite > 0 || t.Flows == 0 {
		flows = append(flows, fmt.Sprintf("%s of %s completed", output.Count(t.FlowsFinished), output.Plural(finite, "flow")))
	}
	if t.FlowsEndless > 0 {
		flows = append(flows, output.Plural(t.FlowsEndless, "endless flow"))
	}
	text := fmt.Sprintf("%s %s: %s.", how, t.End.Short(), strings.Join(flows, ", and "))
	if len(s.samples) == 1 {
		return text
	}
	text = fmt.Sprintf("Seed %d: %s", s.scenario.Seed, strings.ToLower(text))
	if seeds := s.stuckSeeds(); len(seeds) > 0 {
		text += fmt.Sprintf(" %s stalled or deadlocked: see why with --seed %d.", s.share(seeds), seeds[0])
	}
	return text
}

func (s *study) share(seeds []uint64) string {
	return fmt.Sprintf("%s of %s seeds", output.Count(len(seeds)), output.Count(len(s.samples)))
}

func (s *study) expectationSection() []report.Section {
	var table report.Table
	for _, j := range s.judgements() {
		row := report.Row("pass", j.Text, s.measured(j))
		switch {
		case s.partial:
			row[0].Text = "not judged"
		case j.Passed:
			row[0].Tone = report.Good
		default:
			row[0] = report.Cell{Text: "FAIL", Tone: report.Bad}
		}
		table.Rows = append(table.Rows, row)
	}
	return tableSection("Expectations", table)
}

// measured gives the values behind a judgement, and the seed that they are from.
func (s *study) measured(j judgement) string {
	switch {
	case len(s.samples) == 1 || s.partial || j.overall:
		return j.Summary()
	case j.Passed:
		return fmt.Sprintf("seed %d: %s", j.Seed, j.Summary())
	default:
		return fmt.Sprintf("in %s; seed %d: %s", s.share(j.FailedSeeds), j.Seed, j.Summary())
	}
}
