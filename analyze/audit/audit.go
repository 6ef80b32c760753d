// Package audit finds what is wrong or odd in configs, NIC settings and counters, without simulating.
// Start at Findings for one switch and at Judge (lab.go) for a whole lab; rules.go lists the rules.
//
// Rules read device.Port and fabric/seen, and reach a vendor's config only through Config (config.go).
// Each makes a Claim about a few ports, and Merge (claim.go) joins those that say the same.
package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A Device is what is known of one switch. Any field may be missing.
type Device struct {
	Name     string
	Config   Config
	Shown    *seen.Switch
	Platform *profile.Platform // nil: the one that the config gives away, or else the generic one
	Rates    []unit.Rate       // speeds of the ports that show none; empty: each speed that the config names
	NIC      *device.NIC       // the hosts' settings; nil: the usual ones are assumed
	Counters []counter.Port

	options         Options
	knowsPlatform   bool
	showsThresholds bool // on some port
	shown           map[string]*seen.SwitchPort
	delays          map[string]unit.Time // of the cables whose length is known
	unread          map[Subject][]finding.Evidence
	views           []*view
	viewOf          map[string]*view
}

// Findings returns what is wrong or odd in one switch, gravest first. It leaves out the account of
// what passed and what could not be judged, which only a check needs.
func Findings(d Device) (all []finding.Finding) {
	d.prepare()
	for _, c := range Merge(slices.DeleteFunc(d.claims(), Claim.onlyAccounts)) {
		all = append(all, c.Finding)
	}
	return all
}

func (d *Device) prepare() {
	if d.Platform == nil && d.Config != nil {
		name, _, _ := d.Config.Platform()
		d.Platform, _ = profile.FindPlatform(name)
	}
	if d.knowsPlatform = d.Platform != nil; !d.knowsPlatform {
		d.Platform, _ = profile.FindPlatform(profile.Generic)
	}
	d.Shown = cmp.Or(d.Shown, &seen.Switch{})
	d.shown, d.unread = map[string]*seen.SwitchPort{}, map[Subject][]finding.Evidence{}
	for _, port := range d.Shown.Ports {
		d.shown[port.Name] = port
		d.showsThresholds = d.showsThresholds || slices.ContainsFunc(port.Classes, func(c *seen.Class) bool { return c.XOFF.V > 0 })
	}
	d.findViews()
}

func (d *Device) claims() (claims []Claim) {
	for _, v := range d.views {
		rules := thresholdRules
		if d.Config != nil {
			rules = slices.Concat(configRules, thresholdRules)
		}
		for _, rule := range rules {
			for _, f := range rule(v) {
				claims = append(claims, Claim{Finding: f, Places: v.places()})
			}
		}
	}
	for _, rule := range switchRules {
		for _, f := range rule(d) {
			claims = append(claims, Claim{Finding: f, Places: []Place{{Device: d.Name}}})
		}
	}
	for _, port := range d.Shown.Ports {
		claims = append(claims, d.counted(port).claims()...)
	}
	return slices.Concat(claims, autoButOff(d), linesNotUnderstood(d), linesNotModelled(d))
}

func linesNotUnderstood(d *Device) (claims []Claim) {
	if d.Config == nil {
		return nil
	}
	for _, line := range d.Config.NotUnderstood(Anything) {
		claims = append(claims, d.unreadLine(line))
	}
	return claims
}

func (d *Device) unreadLine(line finding.Evidence) Claim {
	sum := listLines("Line %s of the config is about QoS but was not understood.", "%d QoS lines%s were not understood")
	return Claim{Places: []Place{{Device: d.Name}}, sum: sum,
		Rule:     "lines-not-understood",
		Verdict:  finding.Unknown,
		Detail:   "The switch may obey these lines, but the findings and any simulation leave out their effect.",
		Evidence: []finding.Evidence{line},
		Next:     "Check each for a typing slip, and judge whether it touches the RoCE class."}
}

func linesNotModelled(d *Device) (claims []Claim) {
	if d.Config == nil {
		return nil
	}
	sum := listLines("Line %s of the config is about vPC or VXLAN, and is not modelled.", "%d vPC or VXLAN lines%s are not modelled")
	for _, line := range d.Config.NotModelled() {
		claims = append(claims, Claim{Places: []Place{{Device: d.Name}}, sum: sum,
			Rule:     "lines-not-modelled",
			Verdict:  finding.Unknown,
			Detail:   "These lines set no QoS value, but the real paths and frames differ from those that were judged.",
			Evidence: []finding.Evidence{line},
			Next:     "Check by hand that peer links and tunnels carry the RoCE class, its ECN bits and its MTU."})
	}
	return claims
}

// listLines words claims of one line each. The first format takes a line's number, and the second
// how many there are and in how many files.
func listLines(one, several string) func(*finding.Finding, []Claim) {
	return func(f *finding.Finding, claims []Claim) {
		const mostListed = 4
		var numbers []string
		files := map[string]bool{}
		f.Evidence = nil
		for _, c := range claims {
			line := c.Evidence[0]
			f.Evidence, numbers, files[line.At.File] = append(f.Evidence, line), append(numbers, strconv.Itoa(line.At.Line)), true
		}
		switch n := len(numbers); {
		case len(files) > 1:
			f.Summary = fmt.Sprintf(several, n, " in "+output.Plural(len(files), "file")) + "."
		case n > mostListed:
			f.Summary = fmt.Sprintf(several, n, "") + ": " + strings.Join(numbers[:mostListed], ", ") + " and more."
		case n > 1:
			f.Summary = fmt.Sprintf(several, n, "") + ": " + strings.Join(numbers, ", ") + "."
		default:
			f.Summary = fmt.Sprintf(one, numbers[0])
		}
	}
}

// doubts returns the lines that were not understood, may bear on a subject, and are not waived.
func (d *Device) doubts(about Subject) []finding.Evidence {
	lines, found := d.unread[about]
	if found || d.Config == nil {
		return lines
	}
	waived := map[source.Position]bool{}
	for _, c := range linesNotUnderstood(d) {
		waived[c.Evidence[0].At] = d.options.Waives != nil && d.options.Waives(c)
	}
	d.unread[about] = slices.DeleteFunc(d.Config.NotUnderstood(about), func(line finding.Evidence) bool { return waived[line.At] })
	return d.unread[about]
}
