package explain

import (
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/diagnose"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/scenarios"
)

// A hypothesis is one way that the hardware might work. Its variants differ only in sizes and details
// that are also unknown.
type hypothesis struct {
	name      string
	isControl bool
	variants  []*variant
	best      *variant
	label     string // A, B, ... for those left standing
}

// A variant answers every open question about the platform.
type variant struct {
	mechanism, details []string
	answers            []profile.Assignment
	set                []scenarios.Override
	trial
}

const asConfigured = "as configured"

// hypothesesFor returns every combination of answers to the platform's open questions, then a control.
// A platform with none gives one hypothesis: the scenario as it stands.
func hypothesesFor(s *scenarios.Scenario) (hypotheses []*hypothesis) {
	platform, switches := doubtfulPlatform(s)
	if platform == nil {
		return []*hypothesis{{name: asConfigured, variants: []*variant{{}}}}
	}
	for _, v := range combine(platform.Unknowns, settingsOf(s, switches)) {
		v.set = diagnose.Overrides(s, switches, v.answers)
		name := strings.Join(v.mechanism, " ")
		i := slices.IndexFunc(hypotheses, func(h *hypothesis) bool { return h.name == name })
		if i < 0 {
			i, hypotheses = len(hypotheses), append(hypotheses, &hypothesis{name: name})
		}
		hypotheses[i].variants = append(hypotheses[i].variants, v)
	}
	// The control keeps the thresholds, so that only the architecture differs.
	control := &variant{answers: []profile.Assignment{
		{Key: "architecture", Value: string(device.OutputQueued)},
		{Key: "marker.watches", Value: string(device.WatchEgress)},
		{Key: "marker.unit", Value: string(device.InBytes)},
	}}
	control.set = diagnose.Overrides(s, switches, control.answers)
	if canRun(s, control) {
		hypotheses = append(hypotheses, &hypothesis{name: "shared buffer (control)", isControl: true, variants: []*variant{control}})
	}
	return hypotheses
}

// canRun is false for a control when the scenario, or the `with` of an observation, sets VOQ keys.
func canRun(s *scenarios.Scenario, v *variant) bool {
	return !slices.ContainsFunc(append([]scenarios.Observation{{}}, s.Observed...), func(o scenarios.Observation) bool {
		_, err := s.Vary(scenarios.Variation{Set: slices.Concat(v.set, o.With)})
		return err != nil
	})
}

// settingsOf returns the distinct settings of the switches' ports.
func settingsOf(s *scenarios.Scenario, switches []topology.NodeID) (ports []*device.Port) {
	for _, id := range switches {
		for _, p := range s.Fabric.Nodes[id].Ports {
			ports = appendNew(ports, s.Fabric.Ports[p])
		}
	}
	return ports
}

// doubtfulPlatform returns the first platform in use that has open questions, and its switches.
func doubtfulPlatform(s *scenarios.Scenario) (platform *profile.Platform, switches []topology.NodeID) {
	doubtful := slices.DeleteFunc(profile.Platforms(), func(p *profile.Platform) bool { return len(p.Unknowns) == 0 })
	for id, sw := range s.Fabric.Switches {
		i := slices.IndexFunc(doubtful, func(p *profile.Platform) bool { return sw != nil && p.Name == sw.Platform })
		if i >= 0 {
			platform, doubtful = doubtful[i], doubtful[i:i+1]
			switches = append(switches, topology.NodeID(id))
		}
	}
	return platform, switches
}

func combine(unknowns []profile.Unknown, ports []*device.Port) (variants []*variant) {
	if len(unknowns) == 0 {
		return []*variant{{}}
	}
	question, rest := unknowns[0], unknowns[1:]
	for _, answer := range question.Answers {
		open, possible := stillOpen(answer, ports)
		if !possible {
			continue
		}
		for _, v := range combine(slices.Concat(answer.Then, rest), ports) {
			v.answers = slices.Concat(open, v.answers)
			if question.Mechanism {
				v.mechanism = slices.Insert(v.mechanism, 0, answer.Label)
			} else {
				v.details = slices.Insert(v.details, 0, answer.Label)
			}
			variants = append(variants, v)
		}
	}
	if variants == nil { // the user has given an answer of their own
		return combine(rest, ports)
	}
	return variants
}

// stillOpen returns the part of an answer that the user has not settled on every port, and whether it
// agrees with all that they did settle.
func stillOpen(answer profile.Answer, ports []*device.Port) (open []profile.Assignment, possible bool) {
	for _, assignment := range answer.Set {
		for _, port := range ports {
			field, err := setting.Find(new(*port), strings.Split(assignment.Key, "."))
			if err != nil {
				panic("explain: a profile's answer names no setting: " + assignment.Key)
			}
			given, provenance := field.Text(), field.Origin().Provenance
			if provenance == source.Assumed {
				open = appendNew(open, assignment)
			} else if field.Set(assignment.Value, source.Origin{}) != nil || field.Text() != given {
				return nil, false
			}
		}
	}
	return open, true
}
