package explain

import (
	"cmp"
	"context"
	"slices"

	"github.com/rocelab/rocelab/analyze/audit"
	"github.com/rocelab/rocelab/analyze/diagnose"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/twin"
	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/scenarios"
)

// An investigation is all that was found out about a scenario.
type investigation struct {
	bench
	hypotheses  []*hypothesis // those standing first, then by score; the control last
	suspects    []*suspect
	experiments []*experiment
	causes      []*diagnose.Cause
	refused     []string // why some tests are not offered
	configs     []*nxos.Config
	findings    []finding.Finding
}

func investigate(ctx context.Context, s *scenarios.Scenario, threads int, progress *output.Progress) (*investigation, error) {
	v := &investigation{base: s, observations: observationsOf(s), threads: threads, progress: progress, hypotheses: hypothesesFor(s)}
	if err := v.tryAll(ctx, v.hypotheses); err != nil {
		return nil, err
	}
	slices.SortStableFunc(v.hypotheses, func(a, b *hypothesis) int { return cmp.Compare(b.rank(), a.rank()) })
	for _, h := range v.hypotheses {
		if h.best.stands && !h.isControl {
			h.label = string(rune('A' + len(v.suspects)))
			v.suspects = append(v.suspects, &suspect{h, diagnose.Examine(twin.OfRun(h.best.scenario, h.best.run), nil)})
		}
	}
	if err := v.test(ctx); err != nil {
		return nil, err
	}
	v.audit()
	v.causes = v.joinCauses()
	return v, nil
}

// test lets a lone hypothesis try its own remedies. Several share theirs, to be told apart.
func (v *investigation) test(ctx context.Context) error {
	if len(v.hypotheses) == 1 && len(v.suspects) == 1 {
		return v.suspects[0].Test(ctx, v.threads, v.progress)
	}
	v.experiments, v.refused = designExperiments(v.base, v.suspects)
	return v.runExperiments(ctx, v.experiments, len(v.suspects))
}

func (h *hypothesis) rank() int {
	switch {
	case h.isControl:
		return -1
	case h.best.stands:
		return len(h.best.matches) + 1 + h.best.score
	default:
		return h.best.score
	}
}

// audit checks each config once, with the speeds and counters of the switches that share it.
func (v *investigation) audit() {
	s, devices := v.base, []*audit.Device{}
	for id, node := range s.Fabric.Nodes {
		config, rows := s.Configs[topology.NodeID(id)], v.rowsOf(node.Name)
		if config == nil && rows == nil {
			continue
		}
		i := slices.IndexFunc(devices, func(d *audit.Device) bool { return d.Config == audit.NXOS(config) })
		if i < 0 {
			platform, _ := profile.FindPlatform(s.Fabric.Switches[id].Platform)
			i, devices = len(devices), append(devices, &audit.Device{Config: audit.NXOS(config), Platform: platform, NIC: aSender(s)})
			if config != nil {
				v.configs = append(v.configs, config)
			}
		}
		d := devices[i]
		d.Counters = append(d.Counters, rows...)
		for _, p := range node.Ports {
			if rate := s.Fabric.LinkAt(p).Rate; !slices.Contains(d.Rates, rate) {
				d.Rates = append(d.Rates, rate)
			}
		}
	}
	for _, d := range devices {
		v.findings = append(v.findings, audit.Findings(*d)...)
	}
}

// aSender returns the NIC of the first flow, or any NIC if random arrivals gave no flow.
func aSender(s *scenarios.Scenario) *device.NIC {
	if len(s.Flows) > 0 {
		return s.Fabric.NICs[s.Flows[0].From]
	}
	return cmp.Or(s.Fabric.NICs...)
}

// rowsOf returns what the counter tables show of one switch. A port outside the topology goes with the
// first of its table that is in it, since its pauses must not be overlooked.
func (v *investigation) rowsOf(node string) (rows []counter.Port) {
	for _, o := range v.observations {
		for _, row := range o.Counters {
			if cmp.Or(row.Node, o.rows[0].Node) == node {
				rows = append(rows, row)
			}
		}
	}
	return rows
}

// allRows returns every row of every counter table.
func (v *investigation) allRows() (rows []counter.Port) {
	for _, o := range v.base.Observed {
		rows = append(rows, o.Counters...)
	}
	return rows
}

// tried counts the hypotheses, without the control, and their variants.
func (v *investigation) tried() (hypotheses, variants int) {
	for _, h := range v.hypotheses {
		if !h.isControl {
			hypotheses, variants = hypotheses+1, variants+len(h.variants)
		}
	}
	return hypotheses, variants
}

// unexplained returns the observations that no variant left standing reproduces.
func (v *investigation) unexplained() (names []string) {
	for i, o := range v.observations {
		if !slices.ContainsFunc(v.suspects, func(s *suspect) bool {
			return slices.ContainsFunc(s.variants, func(each *variant) bool { return each.stands && each.matches[i].Reproduced })
		}) {
			names = append(names, o.Name)
		}
	}
	return names
}

func (v *investigation) document() *Document {
	d := &Document{
		Envelope: output.NewEnvelope(true), Name: v.base.Name, Seed: &v.base.Seed, Summary: v.verdict().Text,
		Causes: v.causes, PauseRoots: []*diagnose.Root{}, Findings: output.OrEmpty(v.findings), ConfigLines: linesOf(v.configs), Assumed: v.commonAssumptions(),
	}
	if len(v.suspects) > 0 {
		d.Unexplained, d.PauseRoots, d.Tests = v.unexplained(), output.OrEmpty(v.suspects[0].Roots), testsOf(v.suspects[0].Diagnosis, v.suspects[0].label)
	}
	var platforms []string
	for _, sw := range v.base.Fabric.Switches {
		if sw != nil {
			platforms = appendNew(platforms, sw.Platform)
		}
	}
	if len(platforms) == 1 {
		d.Platform = &platforms[0]
	}
	for i, h := range v.hypotheses {
		out := Hypothesis{Name: h.name, Label: h.label, Control: h.isControl, Variant: h.best.document()}
		for _, each := range h.variants {
			out.Variants = append(out.Variants, each.document())
		}
		if i < len(v.suspects) {
			for _, cause := range v.suspects[i].Leading() {
				out.Causes = append(out.Causes, cause.ID)
			}
		}
		d.Hypotheses = append(d.Hypotheses, out)
	}
	for _, e := range v.experiments {
		test := Test{Purpose: e.Purpose, For: labelsOf(e.tests), Change: e.Change, Set: asMap(e.Set)}
		for i, s := range v.suspects {
			test.Results = append(test.Results, TestResult{s.label, s.best.run.Totals, e.after[i].run.Totals})
		}
		d.Tests = append(d.Tests, test)
	}
	return d
}

// testsOf lists the changes to switch thresholds that a diagnosis tried.
func testsOf(d *diagnose.Diagnosis, label string) (tests []Test) {
	for _, t := range d.Trials {
		if t.IsThreshold() {
			tests = append(tests, Test{t.Purpose, []string{label}, t.Change, asMap(t.Set), []TestResult{{label, t.Before, t.After}}})
		}
	}
	return tests
}

func (v *variant) document() Variant {
	return Variant{Standing: v.stands, Assumes: output.OrEmpty(v.details), Set: asMap(v.set), Workload: v.workload, Matches: v.matches}
}

// commonAssumptions returns the assumed values that the hypotheses do not vary.
func (v *investigation) commonAssumptions() []scenarios.Assumption {
	varied := map[string]bool{}
	for _, h := range v.hypotheses {
		for _, each := range h.variants {
			for _, answer := range each.answers {
				varied["switch."+answer.Key] = !h.isControl || varied["switch."+answer.Key]
			}
		}
	}
	return slices.DeleteFunc(v.base.Assumed(), func(a scenarios.Assumption) bool { return varied[a.Key] })
}

func asMap(set []scenarios.Override) map[string]string {
	values := map[string]string{}
	for _, o := range set {
		values[o.Path] = o.Value
	}
	return values
}

func labelsOf(suspects []*suspect) (labels []string) {
	for _, s := range suspects {
		labels = append(labels, s.label)
	}
	return labels
}

func linesOf(configs []*nxos.Config) []nxos.Line {
	lines := []nxos.Line{}
	for _, c := range configs {
		lines = append(lines, c.Lines...)
	}
	return lines
}
