// Package diagnose names the causes of a fabric's pauses, marks and drops, from its settings and its
// counters. It is the same for a simulation and for a real lab; the first merely knows more. Start at
// Examine, and then Diagnosis.Test.
//
// pauses.go and outlets.go follow pauses to their roots, and slight.go says which matter. Each rule, listed
// in Examine, has a file that reads one kind of cause out of the counters and says how sure it is.
// experiment.go then simulates the remedies (remedy.go, thresholds.go), which settles the causes that the
// counters only point to.
//
// A new cause takes an ID and a row of about (cause.go), and a rule that adds it. To be tried on a twin,
// it also has the ports that it concerns, a remedy, and a plant if no setting shows it; receiver.go is
// a short example.
package diagnose

import (
	"cmp"
	"slices"

	"github.com/rocelab/rocelab/analyze/twin"
	"github.com/rocelab/rocelab/fabric/finding"
)

// A Diagnosis is what is wrong with a fabric.
type Diagnosis struct {
	Causes []*Cause // likeliest first
	Roots  []*Root  // most pauses first
	// Trials are the remedies that Test simulated, and Refused says why it left out others.
	Trials  []*Trial
	Refused []string

	*facts
	findings []finding.Finding
}

// Examine reads the causes out of a twin's counters and the findings on its files, without simulating.
func Examine(t *twin.Twin, findings []finding.Finding) *Diagnosis {
	d := &Diagnosis{facts: factsOf(t), findings: findings}
	d.Roots = d.trace()
	// Gravest first. A rule may look at what those before it found.
	rules := []func(){d.deadlock, d.linkErrors, d.classMismatch, d.shortHeadroom, d.slowReceiver, d.congestion, d.otherLoss, d.hostStall, d.health, d.latent, d.ruleOut}
	for _, rule := range rules {
		// A frozen fabric says nothing of its markers or senders.
		if rule(); slices.ContainsFunc(d.Causes, func(c *Cause) bool { return c.ID == Deadlock && c.footing == counted }) {
			break
		}
	}
	d.settle()
	return d
}

// add keeps one cause for each ID: the surest, and among those the first.
func (d *Diagnosis) add(c *Cause) {
	c.Test = cmp.Or(c.Test, DecidedBy(c.ID))
	c.Clause = cmp.Or(c.Clause, about[c.ID].clause)
	switch i := slices.IndexFunc(d.Causes, func(other *Cause) bool { return other.ID == c.ID }); {
	case i < 0:
		d.Causes = append(d.Causes, c)
	case c.footing < d.Causes[i].footing:
		d.Causes = append(slices.Delete(d.Causes, i, i+1), c)
	}
}

// explains reports whether one of these causes, or with none given any cause, accounts for a symptom.
func (d *Diagnosis) explains(ids ...ID) bool {
	return slices.ContainsFunc(d.Causes, func(c *Cause) bool { return c.footing <= leading && (ids == nil || slices.Contains(ids, c.ID)) })
}

// settle gives each cause its status and its place. Counters with no interval may be older than the
// settings, so they support nothing.
func (d *Diagnosis) settle() {
	for _, c := range d.Causes {
		switch {
		case c.footing == excluded:
			c.Status = RuledOut
		case (c.footing == counted || c.confirmed) && d.Interval.V > 0 && c.ID != Unexplained:
			c.Status = Supported
		default:
			c.Status = Possible
		}
		if c.Evidence == nil {
			c.Evidence = []finding.Evidence{}
		}
	}
	slices.SortStableFunc(d.Causes, func(a, b *Cause) int {
		return cmp.Or(CompareStatus(a.Status, b.Status), cmp.Compare(max(a.footing, leading), max(b.footing, leading)))
	})
}

// Leading returns the causes that account for what was seen, as against their rivals and what is
// merely not excluded.
func (d *Diagnosis) Leading() []*Cause {
	return slices.DeleteFunc(slices.Clone(d.Causes), func(c *Cause) bool { return c.footing > leading })
}
