package isolation

import (
	"slices"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/seen"
)

func (s *site) pinning() (findings []finding.Finding) {
	for _, w := range s.all {
		if s.wantsQuiet(w) {
			findings = slices.Concat(findings, s.withinIsolated(w), s.wholeCores(w), s.oneNode(w), s.oneCache(w))
		} else if s.host != nil && w.Pod != nil && w.Pod.OwnCPUs(w.Spec) > 0 && w.MindsDelay() && !w.Pinned {
			findings = append(findings, notPinned(w)...)
		}
	}
	return findings
}

func notPinned(w *seen.Workload) []finding.Finding {
	if !w.CPUs.Known {
		return found("pinned-isolated", finding.Unknown, "No file shows which CPUs the pod was given.").because("Its pinning was not judged.").
			cite(w.Request.At, "%s asks for %s CPUs", w.Name, w.Request.V).next(addPinning)
	}
	return found("pinned-isolated", finding.Fail, "A pod that should have CPUs of its own is not pinned to them.").because("Only the static CPU manager pins pods.").
		cite(w.Request.At, "%s asks for %s CPUs", w.Name, w.Request.V).cite(w.CPUs.At, "it may use %s", cpus(w.CPUs.V)).
		next("Apply a profile, or set the kubelet's cpuManagerPolicy to static, and start the pod again.")
}

func about(w *seen.Workload, rule string, verdict finding.Verdict, format string, args ...any) *draft {
	return found(rule, verdict, format, args...).cite(w.CPUs.At, "%s runs on %s", w.Name, cpus(w.CPUs.V))
}

func (s *site) withinIsolated(w *seen.Workload) []finding.Finding {
	const rule, why = "pinned-isolated", "The system's own work runs on the others."
	switch outside := w.CPUs.V.Without(s.isolated.V); {
	case !s.isolated.Known:
		return about(w, rule, finding.Unknown, "No file shows whether the pinned CPUs are isolated.").because(why).next(addCmdline)
	case s.isolated.V.IsEmpty():
		return about(w, rule, finding.Warn, "A workload is pinned, but the host isolates no CPU.").because("The system's own work may run on its CPUs.").
			cite(s.isolated.At, "there is no isolcpus or nohz_full").next("If it minds microseconds, isolate its CPUs with a profile or with isolcpus.")
	case !outside.IsEmpty():
		return about(w, rule, finding.Fail, "A workload is pinned outside the isolated set, to %s.", cpus(outside)).because(why).
			cite(s.isolated.At, "isolated: %s", cpus(s.isolated.V)).next("Reserve those CPUs or isolate them, and start it again.")
	}
	return about(w, rule, finding.Pass, "The pinned CPUs are all isolated.").because(why).cite(s.isolated.At, "isolated: %s", cpus(s.isolated.V)).keep()
}

// asFarAsShown words a rule that held for the CPUs that the files show.
func asFarAsShown(w *seen.Workload, rule string, unknown seen.CPUSet, holds, why string) []finding.Finding {
	if unknown.IsEmpty() {
		return about(w, rule, finding.Pass, "The pinned CPUs are %s.", holds).because("%s", why).keep()
	}
	d := about(w, rule, finding.Unknown, "No file shows whether the pinned CPUs are %s.", holds).because("%s", why)
	if shown := w.CPUs.V.Without(unknown); !shown.IsEmpty() {
		d.Summary = "Pinned " + cpus(shown) + " are " + holds + "; no file shows " + unknown.Short() + "."
	}
	return d.next(addTopology)
}

func (s *site) wholeCores(w *seen.Workload) []finding.Finding {
	const rule, why = "pinned-cores", "Whatever runs on a sibling takes a share of the core."
	split, unknown := s.cores(w.CPUs.V)
	if len(split) == 0 {
		return asFarAsShown(w, rule, unknown, "whole cores", why)
	}
	d := about(w, rule, finding.Warn, "A pinned workload has only a part of %s: %s.", output.Plural(len(split), "core"), coreNames(split)).because(why)
	for _, core := range split {
		d.cite(core.At, "it lacks sibling %s", core.V.Without(w.CPUs.V))
	}
	return d.next("Pin whole cores, or keep the siblings idle. The kubelet's option full-pcpus-only does so for pods.")
}

func (s *site) oneNode(w *seen.Workload) []finding.Finding {
	const rule, why = "pinned-numa", "Threads on different nodes reach some of their memory across the socket link."
	switch nodes, unknown := s.NodesOf(w.CPUs.V); nodes.Size() {
	case 0:
		return asFarAsShown(w, rule, unknown, "on one NUMA node", why)
	case 1:
		return asFarAsShown(w, rule, unknown, "on NUMA node "+nodes.String(), why)
	default:
		d := about(w, rule, finding.Warn, "A pinned workload spans NUMA %s.", numbered("node", nodes)).because(why)
		for _, node := range nodes.List() {
			own := s.OnNode(node).And(w.CPUs.V)
			d.cite(s.CPU(own.List()[0]).Node.At, "node %d has %s", node, cpus(own))
		}
		return d.next("Pin it to its NIC's node. For pods, set the topology policy single-numa-node.")
	}
}

// oneCache speaks only of CPUs on one node that would fit under one L3 cache, and are under several.
func (s *site) oneCache(w *seen.Workload) []finding.Finding {
	nodes, _ := s.NodesOf(w.CPUs.V)
	cache := s.CPU(w.CPUs.V.List()[0]).Cache
	others := s.Where(func(c *seen.CPU) bool { return c.Cache.Known && w.CPUs.V.Contains(c.ID) && !cache.V.Contains(c.ID) })
	if !cache.Known || nodes.Size() > 1 || others.IsEmpty() || w.CPUs.V.Size() > cache.V.Size() {
		return nil
	}
	return about(w, "pinned-cache", finding.Warn, "A pinned workload spans L3 caches, though one would hold it.").because("Its threads share data more slowly.").
		cite(cache.At, "one cache serves %s, and not %s", cpus(cache.V), others.Short()).
		next("Pin it under one cache. For pods, set the CPU manager's option prefer-align-cpus-by-uncorecache.")
}
