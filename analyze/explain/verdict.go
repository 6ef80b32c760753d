package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/sim/result"
)

// verdict gives the answer in plain words, and claims no more than the simulations can show.
func (v *investigation) verdict() report.Verdict {
	verdict := report.Verdict{Tone: report.Warning}
	switch {
	case len(v.suspects) == 0:
		verdict.Text = fmt.Sprintf("No simulation of this scenario reproduces %s, so it is unexplained. "+
			"The settings, cabling or workload may differ from the real ones.", joinWords(v.requiredNames(), "together with"))
	case len(v.hypotheses) > 1:
		verdict.Text = v.amongHypotheses()
	default:
		verdict = v.ofOneModel()
	}
	verdict.Detail = joinSentences(v.whereThePausesAre(), v.doubtAboutConfig())
	return verdict
}

// requiredNames quotes the observations that a hypothesis must reproduce to stand.
func (v *investigation) requiredNames() (names []string) {
	for _, o := range v.observations {
		if o.Required {
			names = append(names, `"`+o.Name+`"`)
		}
	}
	return names
}

// inShort is each cause as a clause.
var inShort = map[CauseID]string{
	Healthy:          "nothing is wrong",
	ECNAbovePFC:      "PFC holds the queue below its marking threshold",
	ECNOff:           "ECN is off for the class",
	MarkerBlind:      "the marker watches a queue that is not the backlog",
	SlowFeedback:     "marks come first but the burst outruns them",
	SendersIgnoreCNP: "the senders ignore CNPs",
	SlowReceiver:     "a receiver is slow",
	ClassMismatch:    "the two ends of a link disagree on the class",
	ShortHeadroom:    "headroom is too small",
	Deadlock:         "pauses deadlock",
	LinkErrors:       "a link loses frames",
	Unexplained:      "frames are lost for another reason",
}

func (v *investigation) amongHypotheses() string {
	var ids []CauseID
	labels := map[CauseID][]string{}
	for _, s := range v.suspects {
		id := s.causes[0].id
		ids, labels[id] = appendNew(ids, id), append(labels[id], s.label)
	}
	var clauses []string
	for _, id := range ids {
		clauses = append(clauses, fmt.Sprintf("%s (%s)", inShort[id], strings.Join(labels[id], ", ")))
	}
	tried := len(slices.DeleteFunc(slices.Clone(v.hypotheses), func(h *hypothesis) bool { return h.isControl }))
	if len(v.requiredNames()) == 0 {
		return fmt.Sprintf("Nothing observed tells the %d hypotheses about this switch apart. In simulation, %s.", tried, joinWords(clauses, "or"))
	}
	return fmt.Sprintf("The cause is not settled, and a fit is not proof. Of %d hypotheses about this switch, %d reproduce %s: %s.",
		tried, len(v.suspects), joinWords(v.requiredNames(), "with"), joinWords(clauses, "or"))
}

func (v *investigation) ofOneModel() report.Verdict {
	first := &v.suspects[0].causes[0]
	verdict := report.Verdict{Tone: report.Bad, Text: "In simulation, " + inShort[first.id] + "."}
	switch {
	case len(v.observations) > 0:
		verdict.Tone = report.Warning
		verdict.Text += " That can account for what was observed, but a fit is not proof."
	case first.id == Healthy:
		verdict.Tone = report.Good
	}
	return verdict
}

// whereThePausesAre answers the worry that the congested link itself sent no pauses.
func (v *investigation) whereThePausesAre() string {
	rows := v.rowsOf("")
	if len(v.suspects) == 0 || !slices.ContainsFunc(rows, sentPauses) || !pausesOnlyHosts(v.base, rows) {
		return ""
	}
	best := v.suspects[0].best
	for _, root := range best.run.PauseRoots {
		port, f := portID(v.base, root.Node, root.Port), v.base.Fabric
		if f.NICs[port] != nil || f.NICs[port.Peer()] != nil {
			continue
		}
		text := fmt.Sprintf("Pauses on host ports only are what congestion on the link from %s to %s should produce: "+
			"a switch pauses the ports that feed a bottleneck.", root.Name(), f.PortName(port.Peer()))
		if id := v.suspects[0].causes[0].id; id == MarkerBlind || id == ECNAbovePFC {
			text += " The missing marks are the puzzle."
		}
		return text
	}
	return ""
}

func (v *investigation) doubtAboutConfig() string {
	if lines := notUnderstood(v.configs); len(lines) > 0 {
		return fmt.Sprintf("The simulations leave out %s that rocelab does not understand, so the real switch may differ.",
			output.Plural(len(lines), "config line"))
	}
	return ""
}

// effect sums up a run for a before and after.
func effect(run *result.Run) string {
	t := &run.Totals
	parts := []string{output.Plural(t.PauseFrames, "pause"), output.Plural(t.ECNMarked, "mark")}
	if t.Drops > 0 {
		parts = append(parts, output.Plural(t.Drops, "drop"))
	}
	if t.FCTMean.Known {
		return strings.Join(parts, ", ") + ", mean completion " + t.FCTMean.V.Short()
	}
	return strings.Join(parts, ", ") + ", " + t.Goodput.Short()
}
