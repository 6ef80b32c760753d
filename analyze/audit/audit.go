// Package audit finds what is wrong or odd in a switch's config and counters, without simulating.
// Start at Findings. The rules are in classes.go, marking.go, pfc.go and pauses.go.
package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A Device is what is known of one switch. Any field may be missing.
type Device struct {
	Config   *nxos.Config
	Platform *profile.Platform // nil: the one that the config gives away, or else the generic one
	Rates    []unit.Rate       // port speeds in use; empty: each speed that the config names
	NIC      *device.NIC       // the hosts' settings; nil: the usual ones are assumed
	Counters []counter.Port
}

// portRules judge each set of ports that share their settings, and deviceRules the whole switch.
// Among findings of one verdict, the order is theirs.
var (
	portRules = []func(*view) []finding.Finding{
		roceLossy, mtuTooSmall, pfcOff, cnpPausable, noDropWithoutECN, unmarkedIsStrict, starvedClasses,
		thresholdBelowFrame, speedsDisagree, defaultMTU, routedPorts, groupIsNotCoS,
	}
	deviceRules = []func(*Device) []finding.Finding{
		autoButOff, bitmapDisagrees, bareVOQLimit, linesNotUnderstood,
		pausesReceived, pausesSent, silentPorts, noInterval,
	}
)

var gravity = []finding.Verdict{finding.Fail, finding.Warn, finding.Unknown, finding.Pass}

// Findings returns what the rules find, gravest first.
func Findings(d Device) []finding.Finding {
	d.Platform = cmp.Or(d.Platform, inferPlatform(d.Config))
	all := judgePorts(&d)
	for _, rule := range deviceRules {
		all = append(all, rule(&d)...)
	}
	slices.SortStableFunc(all, func(a, b finding.Finding) int {
		return slices.Index(gravity, a.Verdict) - slices.Index(gravity, b.Verdict)
	})
	return all
}

func inferPlatform(config *nxos.Config) *profile.Platform {
	name := profile.Generic
	if config != nil {
		if inferred, _, ok := config.Platform(); ok {
			name = inferred
		}
	}
	platform, _ := profile.FindPlatform(name)
	return platform
}

// judgePorts runs the port rules, and merges what several views find alike.
func judgePorts(d *Device) []finding.Finding {
	type merged struct {
		finding.Finding
		rule      int
		ports     []string
		everyPort bool
	}
	var found []*merged
	byClaim := map[string]*merged{}
	for v := range d.views {
		for i, rule := range portRules {
			for _, f := range rule(v) {
				claim := fmt.Sprint(f.Verdict, f.Summary, f.Detail, f.Change)
				if byClaim[claim] == nil {
					byClaim[claim] = &merged{Finding: f, rule: i}
					found = append(found, byClaim[claim])
				}
				m := byClaim[claim]
				m.ports, m.everyPort = append(m.ports, v.ports...), m.everyPort || v.ports == nil
			}
		}
	}
	slices.SortStableFunc(found, func(a, b *merged) int { return a.rule - b.rule })
	var all []finding.Finding
	for _, m := range found {
		if !m.everyPort {
			m.Detail += " This concerns " + nxos.ListPorts(m.ports) + "."
		}
		all = append(all, m.Finding)
	}
	return all
}

func linesNotUnderstood(d *Device) []finding.Finding {
	if d.Config == nil {
		return nil
	}
	var evidence []finding.Evidence
	var numbers []string
	for _, line := range d.Config.Lines {
		if line.Status == nxos.NotUnderstood {
			evidence = append(evidence, finding.Evidence{At: line.At, Text: line.Text + " (" + line.Reason + ")"})
			numbers = append(numbers, strconv.Itoa(line.At.Line))
		}
	}
	const mostListed = 4
	summary := "Line " + strings.Join(numbers, "") + " of the config is about QoS but was not understood."
	switch n := len(numbers); {
	case n == 0:
		return nil
	case n > mostListed:
		summary = fmt.Sprintf("%d QoS lines were not understood: %s and more.", n, strings.Join(numbers[:mostListed], ", "))
	case n > 1:
		summary = fmt.Sprintf("%d QoS lines were not understood: %s.", n, strings.Join(numbers, ", "))
	}
	return []finding.Finding{{
		Rule:     "lines-not-understood",
		Verdict:  finding.Unknown,
		Summary:  summary,
		Detail:   "The switch may obey these lines, but the findings and any simulation leave out their effect.",
		Evidence: evidence,
		Next:     "Check each for a typing slip, and judge whether it touches the RoCE class.",
	}}
}

// offer returns a change that could be written, or nil.
func offer(change finding.Change, ok bool) *finding.Change {
	if !ok {
		return nil
	}
	return &change
}

// count writes "1 port" or "2 ports".
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
