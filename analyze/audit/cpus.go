package audit

import (
	"slices"

	"github.com/rocelab/rocelab/analyze/audit/isolation"
	"github.com/rocelab/rocelab/collect"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/seen"
)

func cpuRules() (rules []Rule) {
	for _, name := range isolation.Rules {
		rules = append(rules, Rule{Name: name})
	}
	return rules
}

func judgeCPUs(lab *collect.Lab) []isolation.Claim {
	return isolation.Judge(lab, func(h *seen.Host) string { return HostName(h, slices.Index(lab.Hosts, h)) })
}

func placed(judged []isolation.Claim) (claims []Claim) {
	for _, c := range judged {
		claim := Claim{Finding: c.Finding}
		if c.Subject != "" {
			claim.Places = []Place{{Device: c.Subject}}
		}
		claims = append(claims, claim)
	}
	return claims
}

// stallRules are those whose fault can keep a thread that posts work off its CPU, with the likeliest first.
var stallRules = []string{"throttled", "noisy-neighbour", "involuntary-switches", "irq-growth", "overcommit", "tick-runs", "irq-affinity", "pod-qos", "pinned-isolated"}

// CPUFindings returns the faults and warnings about one host's CPUs and the pods on it, gravest first.
func CPUFindings(lab *collect.Lab, host *seen.Host) []Claim {
	workloads := lab.Workloads(host)
	return Merge(placed(slices.DeleteFunc(judgeCPUs(lab), func(c isolation.Claim) bool {
		isHere := c.Host == host || c.Pod != nil && slices.ContainsFunc(workloads, func(w *seen.Workload) bool { return w.Pod == c.Pod })
		return !isHere || c.Verdict != finding.Fail && c.Verdict != finding.Warn
	})))
}

// Stalls returns those of CPUFindings that would delay a thread which posts work to a NIC, likeliest first.
func Stalls(lab *collect.Lab, host *seen.Host) []Claim {
	claims := slices.DeleteFunc(CPUFindings(lab, host), func(c Claim) bool { return !slices.Contains(stallRules, c.Rule) })
	slices.SortStableFunc(claims, func(a, b Claim) int { return slices.Index(stallRules, a.Rule) - slices.Index(stallRules, b.Rule) })
	return claims
}
