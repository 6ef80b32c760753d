package trial

import (
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/tune/knob"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/traffic"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/sim"
)

// A Stress is a way in which the real fabric may differ from its scenario.
type Stress struct {
	Name string
	// set gives other values to some that the scenario assumes.
	set func(*scenarios.Scenario) []scenarios.Override
	// load returns what is sent in place of a flow, or nothing if that stays as it is.
	load func(traffic.Flow) []traffic.Flow
}

// Stresses returns those that change one of the workloads, the likeliest to matter first.
func Stresses(workloads []Workload) []*Stress {
	all := []*Stress{
		{Name: "25% more data", load: scaleLoad(1.25)},
		{Name: "twice the queue pairs", load: splitFlow},
	}
	for _, platform := range profile.Platforms() {
		all = append(all, answers(platform.Name, nil, platform.Unknowns)...)
	}
	all = append(all,
		assuming("ConnectX NICs", func(string) string { return "connectx" }, "nic.profile"),
		assuming("pauses 25% sooner", scaleValue(0.75), "pfc.xoff", "pfc.xon", "pfc.alpha", "switch.buffer"),
		assuming("marking at the queue's other end", otherStage, "marker.at"),
		assuming("twice the latency of switches and NICs", scaleValue(2), "latency"),
		&Stress{Name: "25% less data", load: scaleLoad(0.75)},
	)
	var seen []string
	return slices.DeleteFunc(all, func(stress *Stress) bool {
		i := slices.IndexFunc(workloads, stress.changes)
		if i < 0 || stress.set == nil {
			return i < 0
		}
		key := knob.Setting{Set: stress.set(workloads[i].Scenario)}.Key()
		repeats := slices.Contains(seen, key)
		seen = append(seen, key)
		return repeats
	})
}

func (s *Stress) changes(w Workload) bool {
	if s.load != nil {
		return slices.ContainsFunc(w.Flows, func(f traffic.Flow) bool { return s.load(f) != nil })
	}
	return len(s.set(w.Scenario)) > 0
}

// Fits returns the reason why a setting cannot be made under the stress, if there is one.
func (s *Stress) Fits(workloads []Workload, setting knob.Setting) error {
	for _, w := range workloads {
		if _, err := s.apply(w.Scenario, setting); err != nil {
			return err
		}
	}
	return nil
}

// apply returns the experiment of a setting under s, which may be nil.
func (s *Stress) apply(base *scenarios.Scenario, setting knob.Setting) (*sim.Experiment, error) {
	if s != nil && s.set != nil {
		other, err := base.Vary(scenarios.Variation{Set: s.set(base)})
		if err != nil {
			return nil, err
		}
		base, setting = other, knob.Retype(setting, base, other)
	}
	scenario, err := base.Vary(scenarios.Variation{Set: setting.Set})
	if err != nil {
		return nil, err
	}
	experiment := scenario.Experiment
	if s != nil && s.load != nil {
		experiment.Flows = nil
		for _, flow := range scenario.Flows {
			instead := s.load(flow)
			if instead == nil {
				instead = []traffic.Flow{flow}
			}
			experiment.Flows = append(experiment.Flows, instead...)
		}
	}
	return &experiment, nil
}

// assuming changes the assumed values whose keys end so. Values that the user gave stay.
func assuming(name string, change func(value string) string, endings ...string) *Stress {
	return &Stress{Name: name, set: func(s *scenarios.Scenario) (set []scenarios.Override) {
		for _, a := range s.Assumed() {
			if slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(a.Key, ending) }) && change(a.Value) != a.Value {
				set = append(set, scenarios.Override{Path: a.Key, Value: change(a.Value)})
			}
		}
		return set
	}}
}

// answers returns a stress for each other answer to a platform's open questions, under those before.
func answers(platform string, before []profile.Answer, unknowns []profile.Unknown) (stresses []*Stress) {
	var later []*Stress
	for _, unknown := range unknowns {
		for i, answer := range unknown.Answers {
			chain := before
			if i > 0 {
				chain = append(slices.Clip(before), answer)
				stresses = append(stresses, answering(platform, chain))
			}
			later = append(later, answers(platform, chain, answer.Then)...)
		}
	}
	return append(stresses, later...)
}

func answering(platform string, chain []profile.Answer) *Stress {
	var labels []string
	var set []scenarios.Override
	for _, answer := range chain {
		labels = append(labels, answer.Label)
		for _, a := range answer.Set {
			set = append(set, scenarios.Override{Path: "switch." + a.Key, Value: a.Value})
		}
	}
	return &Stress{Name: platform + ": " + strings.Join(labels, ", "), set: func(s *scenarios.Scenario) []scenarios.Override {
		assumed := s.Assumed()
		isSettled := func(o scenarios.Override) bool {
			return !slices.ContainsFunc(assumed, func(a scenarios.Assumption) bool { return a.Key == o.Path })
		}
		isOther := func(sw *device.Switch) bool { return sw != nil && sw.Platform != platform }
		if slices.ContainsFunc(s.Fabric.Switches, isOther) || slices.ContainsFunc(set, isSettled) {
			return nil
		}
		return set
	}}
}

func otherStage(stage string) string {
	if device.Stage(stage) == device.AtEnqueue {
		return string(device.AtDequeue)
	}
	return string(device.AtEnqueue)
}

// scaleValue multiplies a factor, a size or a time.
func scaleValue(by float64) func(string) string {
	return func(value string) string {
		var (
			text   = []byte(value)
			factor unit.Factor
			size   unit.Bytes
			span   unit.Time
		)
		switch {
		case factor.UnmarshalText(text) == nil:
			return (factor * unit.Factor(by)).String()
		case size.UnmarshalText(text) == nil:
			return unit.Bytes(float64(size) * by).String()
		case span.UnmarshalText(text) == nil:
			return unit.Time(float64(span) * by).String()
		}
		return value
	}
}

// scaleLoad changes the size of flows and of their messages. A collective keeps its number of steps.
func scaleLoad(by float64) func(traffic.Flow) []traffic.Flow {
	scale := func(n unit.Bytes) unit.Bytes { return max(unit.Bytes(float64(n)*by), min(n, 1)) }
	return func(f traffic.Flow) []traffic.Flow {
		if f.Size == traffic.Endless {
			return nil
		}
		if f.Message == 0 {
			f.Size = scale(f.Size)
			return []traffic.Flow{f}
		}
		style := *f.Style
		style.Message = scale(f.Message)
		f.Size, f.Style = f.Size/f.Message*style.Message+scale(f.Size%f.Message), &style
		return []traffic.Flow{f}
	}
}

// splitFlow sends the same data on two queue pairs, unless the flow is a step of a collective or has a fixed rate.
func splitFlow(f traffic.Flow) []traffic.Flow {
	if f.Waits != traffic.NoGate || f.Signals != traffic.NoGate || f.Rate > 0 {
		return nil
	}
	f.Size = (f.Size + 1) / 2
	return []traffic.Flow{f, f}
}
