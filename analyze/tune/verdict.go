package tune

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/analyze/tune/change"
	"github.com/rocelab/rocelab/analyze/tune/goal"
	"github.com/rocelab/rocelab/analyze/tune/search"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios"
)

// An Outcome is how a search ended. Only Improved recommends a change.
type Outcome string

// The outcomes.
const (
	Improved      Outcome = "improved"
	NothingBetter Outcome = "nothing-better" // within the limits
	CannotHelp    Outcome = "cannot-help"    // the same, and no threshold takes the pauses away
	Unconfirmed   Outcome = "unconfirmed"    // the winners failed on fresh seeds
	GoalUnmet     Outcome = "goal-unmet"     // nothing keeps the limits, today's settings included
)

// An answer is what a study comes to.
type answer struct {
	*Study
	outcome  Outcome
	reasons  []Reason
	front    []*search.Candidate
	tradeOff string
	change.List
}

func (s *Study) answer() (*answer, error) {
	a := &answer{Study: s, reasons: s.reasons(), front: s.front()}
	a.tradeOff = a.findTradeOff()
	switch {
	case s.Best != nil:
		a.outcome = Improved
	case s.bench.Goal.Score(s.today.fresh, s.today.fresh).Excess > 0:
		a.outcome = GoalUnmet
	case a.explainsAll() && a.muchBetter() == nil:
		a.outcome = CannotHelp
	case len(s.rejected) > 0:
		a.outcome = Unconfirmed
	default:
		a.outcome = NothingBetter
	}
	if s.Best == nil {
		return a, nil
	}
	for _, w := range s.bench.Workloads {
		tuned, err := w.Vary(scenarios.Variation{Set: s.Best.Set})
		if err != nil {
			return nil, err
		}
		a.Between(w.Scenario, tuned)
	}
	return a, nil
}

// chosen is the setting to run with: the best, or else today's.
func (s *Study) chosen() *Contender {
	if s.Best != nil {
		return s.Best
	}
	return s.today
}

// explainsAll reports whether there are reasons, and one for each workload that pauses.
func (a *answer) explainsAll() bool {
	for w, workload := range a.bench.Workloads {
		explains := func(r Reason) bool { return slices.Contains(r.Workloads, workload.Name) }
		if a.today.Record[w][0].Totals.PauseFrames > 0 && !slices.ContainsFunc(a.reasons, explains) {
			return false
		}
	}
	return len(a.reasons) > 0
}

// muchBetter returns the far end of the front, if it beats the chosen setting by much on the objective.
func (a *answer) muchBetter() *search.Candidate {
	const much = 0.1 // of the chosen value
	chosen := a.chosen().Score.Objective
	if len(a.front) == 0 || a.front[0].Score.Objective >= chosen-much*math.Abs(chosen) {
		return nil
	}
	return a.front[0]
}

// findTradeOff names what the limits rule out.
func (a *answer) findTradeOff() string {
	far, y := a.muchBetter(), a.bench.Goal.Objective()
	if far == nil || far.Score.Excess == 0 {
		return ""
	}
	return fmt.Sprintf("Trade-off: with %s, %s would be %s, but %s.", far.Label, y.Name, y.Spell(y.Mean(far.Record...)), a.breaches(far.Score))
}

func (a *answer) breaches(score goal.Score) string {
	var texts []string
	for _, b := range score.Broken[:min(len(score.Broken), 2)] {
		texts = append(texts, b.Text+a.in(b.Workload))
	}
	return strings.Join(texts, " and ")
}

// in names a workload, where there are several.
func (a *answer) in(workload int) string {
	if len(a.bench.Workloads) == 1 {
		return ""
	}
	return " (" + a.bench.Workloads[workload].Name + ")"
}

func (a *answer) verdict() report.Verdict {
	v := report.Verdict{Tone: report.Warning}
	var detail []string
	switch a.outcome {
	case Improved:
		v.Tone, v.Text = report.Good, fmt.Sprintf("Recommended: %s. %s", a.Best.Label, a.gain())
		detail = a.cautions()
		if len(detail) > 0 {
			v.Tone = report.Warning
		}
		detail = append([]string{a.cost()}, detail...)
	case GoalUnmet:
		v.Tone, v.Text = report.Bad, "No setting of these knobs meets the goal, so none is recommended."
		detail = append(detail, "Today, "+a.breaches(a.bench.Goal.Score(a.today.fresh, a.today.fresh))+".")
	case Unconfirmed:
		v.Text = "Keep today's settings: what seemed better did not hold on fresh seeds."
	case CannotHelp:
		v.Text = "Keep today's settings: no ECN threshold can help"
		if a.space.MovesPFC {
			v.Text = "Keep today's settings: no threshold can help"
		}
		if slices.ContainsFunc(a.reasons, a.restsOnAssumedMarker) {
			v.Text += ", if the switch marks as assumed"
			detail = append(detail, "No source settles which queue its marker watches. rocelab explain says how to find out.")
		}
		v.Text += "."
	case NothingBetter:
		v.Tone, v.Text = report.Neutral, "Keep today's settings: nothing that was tried beats them within the limits."
		if a.bench.Goal.CountsPauses() && goal.Pauses().Mean(a.today.fresh...) == 0 {
			v.Tone, detail = report.Good, append(detail, "Nothing is paused today, and no setting that keeps it so is clearly faster.")
		}
	}
	if a.outcome != Improved {
		for _, c := range a.rejected {
			detail = append(detail, fmt.Sprintf("With %s, %s.", c.Label, c.fault))
		}
	}
	v.Detail = output.JoinKnown(" ", append(detail, a.againstPFCAlone(), a.tradeOff)...)
	return v
}

// againstPFCAlone speaks up when the baseline that no search can reach does better than the answer.
func (a *answer) againstPFCAlone() string {
	g := a.bench.Goal
	if beats, _ := g.Beats(a.pfcAlone.fresh, a.today.fresh); !beats {
		return ""
	} else if a.Best == nil {
		return "PFC alone does beat today's settings, as the table shows."
	} else if beats, _ := g.Beats(a.pfcAlone.fresh, a.Best.fresh); beats {
		return "PFC alone does better still, as the table shows."
	}
	return ""
}

func (a *answer) gain() string {
	y := a.bench.Goal.Objective()
	before, after := y.Mean(a.today.fresh...), y.Mean(a.Best.fresh...)
	text := fmt.Sprintf("It takes %s from %s to %s", y.Name, spell(y, before), spell(y, after))
	if before == after {
		text = fmt.Sprintf("It keeps %s at %s", y.Name, spell(y, after))
	} else if shift := spellShift(y, y.Shift(y.Values(a.Best.fresh...), y.Values(a.today.fresh...)).Worse); shift != output.Absent {
		text += " (" + shift + ")"
	}
	if now := a.bench.Goal.Score(a.today.fresh, a.today.fresh); now.Excess > 0 {
		text += ", and meets the goal, while today " + a.breaches(now)
	}
	return text + "."
}

// cost gives each yardstick of speed in the workload where it fares worst.
func (a *answer) cost() string {
	var parts []string
	for _, y := range a.bench.Goal.Speeds(a.today.fresh...) {
		worst, at := math.Inf(-1), -1
		for w, today := range a.today.fresh {
			applies := slices.ContainsFunc(a.bench.Goal.Speeds(today), func(own goal.Yardstick) bool { return own.Key == y.Key })
			if shift := y.Shift(y.Values(a.Best.fresh[w]), y.Values(today)); applies && (at < 0 || shift.Worse > worst) {
				worst, at = shift.Worse, w
			}
		}
		parts = append(parts, y.Name+" "+spellShift(y, worst)+a.in(at))
	}
	return "Its cost: " + strings.Join(parts, ", ") + "."
}

// cautions says where the recommendation is less sure than its means suggest.
func (a *answer) cautions() (cautions []string) {
	marks := func(s *goal.Sample) bool { return s.Totals.ECNMarked > 0 }
	if !slices.ContainsFunc(slices.Concat(a.Best.fresh...), marks) && slices.ContainsFunc(slices.Concat(a.today.fresh...), marks) {
		cautions = append(cautions, "It marks nothing in these runs, so it leaves this traffic to the buffers and PFC.")
	}
	for w, today := range a.today.fresh {
		for _, y := range a.bench.Goal.Speeds(today) {
			if shift := y.Shift(y.Values(a.Best.fresh[w]), y.Values(today)); y.Limit.Known && shift.Worse+shift.Margin > float64(y.Limit.V) {
				cautions = append(cautions, fmt.Sprintf("The confidence interval of %s%s reaches %s, which is past its limit.",
					y.Name, a.in(w), spellShift(y, shift.Worse+shift.Margin)))
			}
		}
	}
	failed := slices.DeleteFunc(slices.Clone(a.stressed), func(s stressed) bool { return s.fault == "" })
	if len(failed) > 0 {
		cautions = append(cautions, fmt.Sprintf("It does not hold under %d of %d changes to the load and the assumed hardware, such as %s (%s).",
			len(failed), len(a.stressed), failed[0].name, failed[0].fault))
	}
	return cautions
}

func spell(y goal.Yardstick, value float64) string {
	if math.IsNaN(value) {
		return "unknown"
	}
	return y.Spell(value)
}

// spellShift gives a change with the sign of the value, whichever way is better.
func spellShift(y goal.Yardstick, worse float64) string {
	if y.HigherBetter {
		worse = -worse
	}
	switch share := unit.Fraction(math.Round(worse*1000) / 1000); {
	case math.IsNaN(worse) || math.IsInf(worse, 0):
		return output.Absent
	case share == 0:
		return "0%"
	case share > 0:
		return "+" + share.String()
	default:
		return share.String()
	}
}
