package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/seen"
)

// A Place is a port or a NIC or, with no Port, a whole device.
type Place struct {
	Device string `json:"device"`
	Port   string `json:"port,omitempty"`
}

func (p Place) String() string { return strings.TrimSpace(p.Device + " " + p.Port) }

// A Claim is a finding and where it holds.
type Claim struct {
	finding.Finding
	Places []Place `json:"places"`
	// Peer is the other end, in a claim about a link.
	Peer Place `json:"-"`

	tally uint64
	// sum words a finding that counts what was merged into it.
	sum func(merged *finding.Finding, claims []Claim)
}

// Blocks reports whether the claim fails a check: it is a fault, or a required rule was not judged.
func (c Claim) Blocks() bool {
	return c.Verdict == finding.Fail || c.Verdict == finding.Unknown && Rules[ruleIndex[c.Rule]].Required
}

func (c Claim) onlyAccounts() bool {
	return Rules[ruleIndex[c.Rule]].accounts && (c.Verdict == finding.Pass || c.Verdict == finding.Unknown)
}

var gravity = []finding.Verdict{finding.Fail, finding.Warn, finding.Unknown, finding.Pass}

// Merge joins the claims that say the same of different places. It sorts them gravest first, and
// then in the order of Rules, with what a switch showed before what was typed.
func Merge(claims []Claim) (merged []Claim) {
	var alike [][]Claim
	index := map[string]int{}
	for _, c := range claims {
		key := fmt.Sprint(c.Rule, c.Verdict, c.Summary, c.Detail, c.Next, c.Change)
		i, found := index[key]
		if !found {
			i, index[key], alike = len(alike), len(alike), append(alike, nil)
		}
		alike[i] = append(alike[i], c)
	}
	for _, group := range alike {
		merged = append(merged, join(group))
	}
	slices.SortStableFunc(merged, func(a, b Claim) int {
		return cmp.Or(slices.Index(gravity, a.Verdict)-slices.Index(gravity, b.Verdict), ruleIndex[a.Rule]-ruleIndex[b.Rule],
			strings.Count(a.Detail, unconfirmed)-strings.Count(b.Detail, unconfirmed))
	})
	return merged
}

func join(claims []Claim) Claim {
	const mostQuoted = 8
	slices.SortStableFunc(claims, func(a, b Claim) int { return cmp.Compare(b.tally, a.tally) })
	joined := Claim{Finding: claims[0].Finding, Places: []Place{}}
	joined.Evidence = append([]finding.Evidence{}, joined.Evidence...)
	listed := map[Place]bool{}
	for _, c := range claims {
		for _, place := range c.Places {
			if !listed[place] {
				listed[place], joined.Places = true, append(joined.Places, place)
			}
		}
		for _, e := range c.Evidence {
			if len(joined.Evidence) < mostQuoted && !slices.Contains(joined.Evidence, e) {
				joined.Evidence = append(joined.Evidence, e)
			}
		}
	}
	joined.Places = slices.DeleteFunc(joined.Places, func(p Place) bool { return p.Port != "" && listed[Place{Device: p.Device}] })
	if sum := claims[0].sum; sum != nil {
		sum(&joined.Finding, claims)
	} else {
		slices.SortFunc(joined.Places, func(a, b Place) int {
			return cmp.Or(strings.Compare(a.Device, b.Device), len(a.Port)-len(b.Port), strings.Compare(a.Port, b.Port))
		})
	}
	if where := Describe(joined.Places); where != "" {
		joined.Detail += " This concerns " + where + "."
	}
	return joined
}

// Describe names a few of the places, and counts the rest.
func Describe(places []Place) string {
	var devices []string
	ports := map[string][]string{}
	for _, p := range places {
		if ports[p.Device] == nil {
			devices = append(devices, p.Device)
		}
		ports[p.Device] = append(ports[p.Device], p.Port)
	}
	for i, name := range devices {
		switch its := list(ports[name]); {
		case name == "":
			devices[i] = its
		case its != "":
			devices[i] += " (" + its + ")"
		}
	}
	return list(devices)
}

// shows quotes a fact, if it is known.
func shows[T any](fact seen.Fact[T], format string, args ...any) []finding.Evidence {
	if !fact.Known {
		return nil
	}
	return []finding.Evidence{{At: fact.At, Text: fmt.Sprintf(format, args...)}}
}

func failIf(sure bool) finding.Verdict {
	if sure {
		return finding.Fail
	}
	return finding.Warn
}
