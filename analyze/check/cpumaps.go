package check

import (
	"fmt"
	"slices"

	"github.com/rocelab/rocelab/analyze/audit"
	"github.com/rocelab/rocelab/analyze/audit/isolation"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/fabric/finding"
)

// cpuMaps draws the hosts that show their CPUs, those with a fault first.
func (o *outcome) cpuMaps() []report.Section {
	const mostDrawn = 8
	var faulty, others []report.Block
	for _, roles := range isolation.RolesOf(o.lab) {
		name := audit.HostName(roles.Host, slices.Index(o.lab.Hosts, roles.Host))
		figure := report.CPUMap{Name: name, Host: roles.Host, Isolated: roles.Isolated, Pinned: roles.Pinned}
		if slices.ContainsFunc(o.findings, func(c audit.Claim) bool {
			return c.Verdict == finding.Fail && slices.Contains(c.Places, audit.Place{Device: name})
		}) {
			faulty = append(faulty, figure)
		} else {
			others = append(others, figure)
		}
	}
	blocks := slices.Concat(faulty, others)
	if len(blocks) == 0 {
		return nil
	} else if len(blocks) > mostDrawn {
		blocks = append(blocks[:mostDrawn], report.Paragraph(fmt.Sprintf("%d more hosts are not drawn: check one alone to see it.", len(blocks)-mostDrawn)))
	}
	return []report.Section{{Heading: "CPU maps", Blocks: blocks}}
}
