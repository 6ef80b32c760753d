package benchmark

import (
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/audit"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/pcie"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A Bearing says what a finding has to do with a slow run.
type Bearing string

// The bearings.
const (
	Explains   Bearing = "explains"    // arithmetic, or a known fault with this very symptom, accounts for it
	MayExplain Bearing = "may_explain" // it is known to slow such tests, by an amount that no file gives
	Hygiene    Bearing = "hygiene"
)

// A cause is a rule at a place. The zero place stands for anywhere.
type cause struct {
	rule  string
	place audit.Place
}

var (
	// hostSuspects can slow any test that their host takes part in.
	hostSuspects = []string{
		"relaxed-ordering", "strict-ordering", "iommu-translates", "pcie-stalls", "pcie-errors", "nic-backlog", "nic-pauses",
		"job-lossy", "nic-pfc-off", "hosts-disagree", "nic-numa", "noisy-neighbour", "cpu-frequency",
	}
	// fabricSuspects can slow any test that crosses the fabric.
	fabricSuspects = []string{
		"no-drop-drops", "roce-lossy", "pfc-disagrees", "trust-disagrees", "dscp-disagrees", "priority-disagrees", "mtu-disagrees",
		"link-pause", "watchdog-fired", "lossless-idle",
	}
)

func (r *Run) isShort() bool { return r.Grade == Slow || r.Grade == Unknown && r.behind != nil }

// suspect is the bearing of something whose cost is unknown. It matters only if the limits leave something unexplained.
func (r *Run) suspect() Bearing {
	if r.isShort() && r.hasResidue() {
		return MayExplain
	}
	return Hygiene
}

// holdsDown is the bearing of something that sets a limit: it explains a run that it would make slow, or that is up against it.
func (r *Run) holdsDown(limit unit.Rate) Bearing {
	if r.Grade == Slow && !r.Collapse.Known && (!reaches(limit, r.goal()) || exceeds(r.goal(), limit, notable) && reaches(r.Measured.V, limit)) {
		return Explains
	}
	return Hygiene
}

func (r *Run) blame(bearing Bearing, place audit.Place, rules ...string) {
	for _, rule := range rules {
		if key := (cause{rule, place}); bearing != Hygiene && r.causes[key] != Explains {
			r.causes[key] = bearing
		}
	}
}

func (r *Run) findCauses() {
	r.checkMTU()
	r.checkClass()
	if r.isShort() && r.Measured.Known {
		r.checkSize()
	}
	if r.suspect() == MayExplain && r.Measured.Known {
		r.checkLength()
		r.checkQueues()
		r.checkPages()
	}
	if !r.shown.Loopback {
		r.blame(r.suspect(), audit.Place{}, fabricSuspects...)
	}
	for _, e := range r.Ends {
		r.checkNUMA(e)
		r.blameHost(e)
	}
}

func (r *Run) blameHost(e *End) {
	suspects := slices.Clone(hostSuspects)
	for rule, applies := range map[string]bool{
		"acs-redirects": r.shown.GPUMemory, "ipoib-mode": r.shown.OverIP, "receiver-not-ready": strings.Contains(r.Test, "send") || r.shown.Tool == "qperf",
		"pcie-downgraded": e.card == nil, // one of its cards, but no file says which the test used
	} {
		if applies {
			suspects = append(suspects, rule)
		}
	}
	if r.shown.OverIP || e.Ordering.Known && e.Ordering.V != "on" {
		suspects = slices.DeleteFunc(suspects, func(rule string) bool { return rule == "relaxed-ordering" })
	} else if e.Ordering.Known && r.suspect() == MayExplain {
		r.blame(Explains, e.place(), "relaxed-ordering")
	}
	r.blame(r.suspect(), e.place(), suspects...)
	if e.card == nil || !e.Link.Known || !r.Measured.Known {
		return
	}
	card, path := audit.Place{Device: e.Host, Port: e.card.Label()}, e.pciePath()
	if e.guess != "" { // its cards are alike
		card.Port = ""
	}
	bearing := r.holdsDown(r.estimate(path, r.bestSize()))
	if e.path.Best.Known && e.Link.V.Raw() < e.path.Best.V.Raw() {
		r.blame(bearing, card, "pcie-downgraded")
	} else if e.Payload.Known && e.Payload.V < pcie.UsualMaxPayload {
		r.blame(bearing, card, "pcie-payload")
	}
}

// BearingOf says what a fault or a warning has to do with the slow runs. It is empty if none is slow.
func (result *Result) BearingOf(c audit.Claim) (bearing Bearing) {
	if result == nil || c.Verdict != finding.Fail && c.Verdict != finding.Warn || slices.Contains(VerdictRules, c.Rule) {
		return ""
	}
	for _, r := range result.Runs {
		if !r.isShort() {
			continue
		}
		own := []Bearing{r.causes[cause{rule: c.Rule}]}
		for _, place := range c.Places {
			own = append(own, r.causes[cause{c.Rule, place}], r.causes[cause{c.Rule, audit.Place{Device: place.Device}}])
		}
		switch {
		case slices.Contains(own, Explains):
			return Explains
		case slices.Contains(own, MayExplain) && !r.fasterHas(c):
			bearing = MayExplain
		case bearing == "":
			bearing = Hygiene
		}
	}
	return bearing
}

// fasterHas reports whether a host that ran the test well has the same finding, which then cannot be the cause.
func (r *Run) fasterHas(c audit.Claim) bool {
	if r.behind == nil || r.behind.fastest.isShort() {
		return false
	}
	other := r.behind.fastest.Ends[0].Host
	return other != r.Ends[0].Host && slices.ContainsFunc(c.Places, func(p audit.Place) bool { return p.Device == other })
}
