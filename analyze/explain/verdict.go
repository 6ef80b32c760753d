package explain

import (
	"fmt"
	"strings"

	"github.com/rocelab/rocelab/analyze/diagnose"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/sim/result"
)

// verdict gives the answer in plain words, and claims no more than the simulations can show.
func (v *investigation) verdict() report.Verdict {
	verdict := report.Verdict{Tone: report.Warning}
	switch tried, _ := v.tried(); {
	case len(v.suspects) == 0:
		verdict.Text = fmt.Sprintf("No simulation of this scenario reproduces %s, so it is unexplained. "+
			"The settings, cabling or workload may differ from the real ones.", joinWords(v.requiredNames(), "together with"))
	case tried > 1:
		verdict.Text = v.amongHypotheses()
	default:
		verdict = v.ofOneModel()
	}
	verdict.Detail = output.JoinKnown(" ", v.whichWorkload(), v.whereThePausesAre(), v.pausesOutside(), v.notJudged(), v.doubtAboutConfig(), v.cutShort())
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

func (v *investigation) amongHypotheses() string {
	var clauses []string
	labels := map[string][]string{}
	for _, s := range v.suspects {
		clause := s.Causes[0].Clause
		clauses, labels[clause] = appendNew(clauses, clause), append(labels[clause], s.label)
	}
	for i, clause := range clauses {
		clauses[i] = fmt.Sprintf("%s (%s)", clause, strings.Join(labels[clause], ", "))
	}
	tried, _ := v.tried()
	if len(v.requiredNames()) == 0 {
		return fmt.Sprintf("No PFC table or required observation rules out any of the %d hypotheses about this switch. In simulation, %s.",
			tried, joinWords(clauses, "or"))
	}
	verb := "reproduce"
	if len(v.suspects) == 1 {
		verb = "reproduces"
	}
	return fmt.Sprintf("The cause is not settled, and a fit is not proof. Of %d hypotheses about this switch, %d %s %s: %s.",
		tried, len(v.suspects), verb, joinWords(v.requiredNames(), "with"), joinWords(clauses, "or"))
}

func (v *investigation) ofOneModel() report.Verdict {
	only := v.suspects[0]
	var clauses []string
	first := only.Causes[0]
	for _, c := range only.Leading() {
		if c == first || c.Status == diagnose.Supported {
			clauses = append(clauses, c.Clause)
		}
	}
	verdict := report.Verdict{Tone: report.Warning, Text: "In simulation, " + strings.Join(clauses, "; also, ") + "." + unsettled(only.Leading(), first)}
	switch {
	case only.best.score < len(v.observations):
		verdict.Text += fmt.Sprintf(" That reproduces only %d of %s.", only.best.score, output.Plural(len(v.observations), "observation"))
	case len(v.observations) > 0:
		verdict.Text += " That can account for what was observed, but a fit is not proof."
	case first.ID != diagnose.Healthy:
		verdict.Tone = report.Bad
	case first.IsCounted() && len(v.base.Observed) == 0:
		verdict.Tone = report.Good
	}
	return verdict
}

// whichWorkload names the workload explained, where no table of hypotheses does.
func (v *investigation) whichWorkload() string {
	if len(v.base.Workloads) < 2 || len(v.observations) > 0 || len(v.hypotheses) > 1 {
		return ""
	}
	return fmt.Sprintf("That is under %q; none of the %d workloads fares worse.", v.hypotheses[0].best.workload, len(v.base.Workloads))
}

// whereThePausesAre answers the worry that the congested link itself sent no pauses.
func (v *investigation) whereThePausesAre() string {
	if len(v.suspects) == 0 || len(v.suspects[0].best.run.PauseRoots) == 0 || !pausesOnlyHosts(v.base, v.allRows()) {
		return ""
	}
	first, f := v.suspects[0], v.base.Fabric
	root := first.best.run.PauseRoots[0]
	port := portID(v.base, root.Node, root.Port)
	if f.NICs[port] != nil || f.NICs[port.Peer()] != nil {
		return ""
	}
	text := fmt.Sprintf("Pauses on host ports only are what congestion on the link from %s to %s should produce: "+
		"a switch pauses the ports that feed a bottleneck.", root.Name(), f.PortName(port.Peer()))
	if first.Causes[0].WatchesMarks() && first.best.run.Totals.ECNMarked == 0 && v.marksWereWatched(first) {
		text += " The missing marks are the puzzle."
	}
	return text
}

// marksWereWatched reports whether the user said something of marks that the suspect reproduces.
func (v *investigation) marksWereWatched(s *suspect) bool {
	for i, o := range v.observations {
		if o.Saw != nil && o.With == nil && o.When == nil && s.best.matches[i].Reproduced && strings.Contains(o.Saw.Text, "mark") {
			return true
		}
	}
	return false
}

func (v *investigation) pausesOutside() string {
	var ports []string
	for _, row := range v.allRows() {
		if pausedOutside(row) {
			ports = append(ports, row.Port)
		}
	}
	if ports == nil {
		return ""
	}
	return "This does not account for the pauses counted on " + nxos.ListPorts(ports) + ", which the topology lacks."
}

// notJudged gives the reason for each observation that no hypothesis has the data for, as after a misspelt port.
func (v *investigation) notJudged() string {
	var sentences []string
	for i, o := range v.observations {
		if every(v.hypotheses, func(h *hypothesis) bool { return h.best.matches[i].Reason != "" }) {
			sentences = append(sentences, fmt.Sprintf(`"%s" could not be judged: %s.`, o.Name, v.hypotheses[0].best.matches[i].Reason))
		}
	}
	return output.JoinKnown(" ", sentences...)
}

func (v *investigation) cutShort() string {
	if len(v.suspects) == 0 || !v.suspects[0].best.cut {
		return ""
	}
	return fmt.Sprintf("To bound the work, only the first %s are simulated; `rocelab run` does it all.", v.suspects[0].best.run.Totals.End.Short())
}

func (v *investigation) doubtAboutConfig() string {
	if lines := notUnderstood(v.configs); len(lines) > 0 {
		return fmt.Sprintf("The simulations leave out %s that rocelab does not understand, so the real switch may differ.",
			output.Plural(len(lines), "config line"))
	}
	return ""
}

func effect(run *result.Run) string { return diagnose.Effect(&run.Totals) }
