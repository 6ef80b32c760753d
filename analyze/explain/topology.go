package explain

import (
	"github.com/rocelab/rocelab/analyze/report"
)

// topologySection maps what the fabric's own counters show, with the roots that they point to.
func (r *reading) topologySection() []report.Section {
	if r.Diagnosis == nil || len(r.lab.Links) == 0 && r.scenario == nil {
		return nil // the twin's cabling would be a guess
	}
	var roots []report.Root
	for _, root := range r.Roots {
		if r.countsTraffic() && 10*root.PauseFrames >= r.Roots[0].PauseFrames {
			roots = append(roots, report.Root{Node: root.Node, Port: root.Port, PauseFrames: root.PauseFrames})
		}
	}
	if maps := report.TwinTopology(r.Twin, roots); maps != nil {
		return []report.Section{section("Where", maps...)}
	}
	return nil
}
