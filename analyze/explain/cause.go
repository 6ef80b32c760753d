package explain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/profile"
)

// decidedBy says what to read on the real fabric to confirm each cause.
var decidedBy = map[CauseID]string{
	Healthy:          "Read `show interface priority-flow-control` before and after the real workload.",
	ECNAbovePFC:      "Lower the marking thresholds, and compare TxPPP and the NICs' np_ecn_marked_roce_packets over equal runs.",
	ECNOff:           "Look for the class's random-detect line in `show running-config`.",
	MarkerBlind:      "Compare ingress with egress buffer use under load, and the NICs' np_ecn_marked_roce_packets with TxPPP.",
	SlowFeedback:     "Sample TxPPP and the NICs' np_ecn_marked_roce_packets through one long run: pauses should cluster at its start.",
	SendersIgnoreCNP: "Compare np_cnp_sent on the receivers with rp_cnp_handled and rp_cnp_ignored on the senders.",
	SlowReceiver:     "Read tx_prio*_pause in `ethtool -S` on the receiving host, then check its PCIe link and NUMA placement.",
	ClassMismatch:    "Compare the packets in each group of `show queuing interface` with the NICs' per-priority counters.",
	ShortHeadroom:    "Read the ingress discards of the no-drop group in `show queuing interface`.",
	Deadlock:         "Look for ports whose RxPPP and TxPPP both rise while they carry no data.",
	LinkErrors:       "Read `show interface counters errors` at both ends of the link.",
	Unexplained:      "Read the pause, mark and drop counters of every port before and after one timed run.",
}

// causes joins what the suspects' simulations show with what the files show.
func (v *investigation) causes() (causes []Cause) {
	for i, s := range v.suspects {
		for j := range s.causes {
			cause := v.causeOf(i, &s.causes[j])
			if k := slices.IndexFunc(causes, func(c Cause) bool { return c.ID == cause.ID }); k >= 0 {
				causes[k].Evidence = appendNew(causes[k].Evidence, cause.Evidence...)
			} else {
				causes = append(causes, cause)
			}
		}
	}
	if len(v.suspects) == 0 {
		causes = append(causes, Cause{ID: Unexplained, Status: Possible, Summary: v.verdict().Text, Test: decidedBy[Unexplained], Evidence: []finding.Evidence{}})
	}
	for _, cause := range slices.Concat(v.unsimulatedCauses(), causesFromFindings(v.findings, nil)) {
		if !slices.ContainsFunc(causes, func(c Cause) bool { return c.ID == cause.ID }) {
			causes = append(causes, cause)
		}
	}
	return byStatus(causes)
}

func byStatus(causes []Cause) []Cause {
	order := []Status{Supported, Possible, RuledOut}
	slices.SortStableFunc(causes, func(a, b Cause) int {
		return cmp.Compare(slices.Index(order, a.Status), slices.Index(order, b.Status))
	})
	return causes
}

// isCertain reports whether the question is only about the scenario as written. With anything observed,
// or any doubt about the hardware, a simulation that fits is still not proof.
func (v *investigation) isCertain() bool {
	_, variants := v.tried()
	return len(v.base.Observed) == 0 && variants == 1 && len(v.base.Workloads) <= 1 && len(notUnderstood(v.configs)) == 0
}

func (v *investigation) causeOf(suspect int, d *diagnosis) Cause {
	s := v.suspects[suspect]
	under := "Simulated"
	if len(v.hypotheses) > 1 {
		under = fmt.Sprintf("Simulated under hypothesis %s (%s)", s.label, s.name)
	}
	cause := Cause{
		ID: d.id, Status: Possible, Summary: d.summary, Test: decidedBy[d.id],
		Evidence: append([]finding.Evidence{{Text: under + ": " + d.summary}}, d.evidence(s.best.outcome)...),
	}
	cause.Test = cmp.Or(d.test, cause.Test)
	confirmed := d.counted
	if e := v.cureFor(suspect, d); e != nil {
		confirmed, cause.Fix = true, e.change
		cause.Test = e.purpose + ", and compare the counters over equal runs."
		cause.Evidence = append(cause.Evidence, finding.Evidence{
			Text: fmt.Sprintf("%s: %s, then %s.", e.purpose, effect(s.best.run), effect(e.after[suspect].run)),
		})
	}
	if confirmed && v.isCertain() {
		cause.Status = Supported
	}
	return cause
}

// cureFor returns the first experiment meant for the diagnosis that took its symptom away.
func (v *investigation) cureFor(suspect int, d *diagnosis) *experiment {
	for _, e := range v.experiments {
		if e.fits(d) && cures(d, v.suspects[suspect].best.outcome, e.after[suspect]) {
			return e
		}
	}
	return nil
}

// unsimulatedCauses are those that observed pauses leave open whatever the simulations show, as they
// lie in what the observations do not cover.
func (v *investigation) unsimulatedCauses() (causes []Cause) {
	if !slices.ContainsFunc(v.allRows(), sentPauses) {
		return nil
	}
	if v.mayMark() {
		causes = append(causes, Cause{ID: SlowFeedback, Status: Possible, Test: decidedBy[SlowFeedback], Evidence: []finding.Evidence{},
			Summary: "Marking may work and lose the race at the start of each burst: a PFC table does not count marks."})
	}
	return append(causes, Cause{ID: ClassMismatch, Status: Possible, Test: decidedBy[ClassMismatch], Evidence: []finding.Evidence{},
		Summary: "Some traffic may be in another class: no per-class counter was read."})
}

// mayMark is false when ECN is off under every hypothesis left standing.
func (v *investigation) mayMark() bool {
	return len(v.suspects) == 0 || slices.ContainsFunc(v.suspects, func(s *suspect) bool { return s.causes[0].id != ECNOff })
}

// causesFromFindings returns what the config and counters suggest or rule out by themselves. Platform
// is given when its open questions were not simulated.
func causesFromFindings(findings []finding.Finding, platform *profile.Platform) (causes []Cause) {
	implied := map[string]Cause{
		"no-drop-without-ecn":  {ID: ECNOff, Status: Possible},
		"roce-lossy":           {ID: ClassMismatch, Status: Possible},
		"pfc-auto-off":         {ID: ClassMismatch, Status: Possible},
		"pauses-received":      {ID: SlowReceiver, Status: Possible},
		"pauses-none-received": {ID: SlowReceiver, Status: RuledOut},
	}
	var paused []finding.Evidence
	for _, f := range findings {
		if cause, ok := implied[f.Rule]; ok && !slices.ContainsFunc(causes, func(c Cause) bool { return c.ID == cause.ID }) {
			cause.Summary, cause.Evidence, cause.Test = f.Summary, f.Evidence, decidedBy[cause.ID]
			causes = append(causes, cause)
		}
		if f.Rule == "pauses-sent" {
			paused = f.Evidence
		}
	}
	if paused != nil && platform != nil && len(platform.Unknowns) > 0 {
		doubt := "No source says %s on a " + platform.Name + "."
		causes = append(causes,
			Cause{ID: MarkerBlind, Status: Possible, Evidence: paused, Test: decidedBy[MarkerBlind],
				Summary: fmt.Sprintf(doubt, "which queue the marker watches")},
			Cause{ID: ECNAbovePFC, Status: Possible, Evidence: paused, Test: decidedBy[ECNAbovePFC],
				Summary: fmt.Sprintf(doubt, "what unit the marking thresholds have")})
	}
	return byStatus(causes)
}

// causesFromFaults adds those that only stand where no simulation has put the same question.
func causesFromFaults(causes []Cause, findings []finding.Finding) []Cause {
	implied := map[string]CauseID{
		"ecn-above-pfc": ECNAbovePFC, "headroom-small": ShortHeadroom, "nic-pauses": SlowReceiver,
		"pfc-disagrees": ClassMismatch, "trust-disagrees": ClassMismatch, "dscp-disagrees": ClassMismatch,
		"priority-disagrees": ClassMismatch, "job-lossy": ClassMismatch, "lossless-idle": ClassMismatch,
	}
	for _, f := range findings {
		if id, ok := implied[f.Rule]; ok && !slices.ContainsFunc(causes, func(c Cause) bool { return c.ID == id && c.Status != RuledOut }) {
			causes = slices.DeleteFunc(causes, func(c Cause) bool { return c.ID == id })
			causes = append(causes, Cause{ID: id, Status: Possible, Summary: f.Summary, Evidence: f.Evidence, Test: decidedBy[id]})
		}
	}
	return byStatus(causes)
}

func appendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
