package isolation

import (
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/seen"
)

func (s *site) covered() []finding.Finding {
	const rule = "cpus-covered"
	isolated, named := s.asked("isolated"), seen.CPUSet{}
	if !isolated.Known || !s.asked("reserved").Known {
		return nil
	}
	for _, name := range cpuSets {
		named = named.Or(s.asked(name).V)
	}
	say := func(verdict finding.Verdict, format string, args ...any) *draft {
		return found(rule, verdict, format, args...).because("The cluster does not check that a profile fits its nodes.").
			cite(isolated.At, "the profile's sets hold %s", cpus(named)).cite(s.Online.At, "the host has %s online", cpus(s.Online.V))
	}
	const fix = "Work the sets out again from `lscpu --extended`, so that each CPU is in one."
	if absent := named.Without(s.Online.V).Without(s.Offline).Without(s.asked("offlined").V); s.Online.Known && !absent.IsEmpty() {
		return say(finding.Fail, "The profile names %s, which the host lacks.", cpus(absent)).next(fix)
	}
	if left := s.Shown().Without(named); !left.IsEmpty() {
		return say(finding.Fail, "The profile leaves %s neither reserved nor isolated.", cpus(left)).because("Pods can be pinned there, beside the system's work.").next(fix)
	}
	if !s.Online.Known {
		return say(finding.Unknown, "No file shows all the host's CPUs, so the profile may not cover them.").next(addTopology)
	}
	return say(finding.Pass, "The profile covers all %d CPUs, and names no other.", s.Online.V.Size()).keep()
}

// cores sorts the cores of some CPUs into those that the set splits, and the CPUs whose siblings are unknown.
func (s *site) cores(set seen.CPUSet) (split []seen.Fact[seen.CPUSet], unknown seen.CPUSet) {
	var unseen []int
	for _, id := range set.List() {
		if core := s.CPU(id).Core; !core.Known && !s.Offline.Contains(id) && (!s.Online.Known || s.Online.V.Contains(id)) {
			unseen = append(unseen, id)
		} else if !core.V.Within(set) && core.V.And(set).List()[0] == id {
			split = append(split, core)
		}
	}
	return split, seen.CPUsOf(unseen...)
}

// coreNames writes each core as 5/45.
func coreNames(cores []seen.Fact[seen.CPUSet]) string {
	var names []string
	for _, core := range cores {
		names = append(names, strings.NewReplacer(",", "/", "-", "/").Replace(core.V.String()))
	}
	return some(names)
}

func (s *site) splitCores() []finding.Finding {
	findings := s.splitBy(s.isolated, s.Boot.Known)
	if asked := s.asked("isolated"); !asked.V.Is(s.isolated.V) {
		findings = append(findings, s.splitBy(asked, false)...)
	}
	return findings
}

func (s *site) splitBy(isolated seen.Fact[seen.CPUSet], isBooted bool) []finding.Finding {
	if isolated.V.IsEmpty() {
		return nil
	}
	who, set := "The kernel's isolated set", isolated.V
	if !isBooted {
		who, set = "The profile's isolated set", set.Or(s.asked("offlined").V)
	}
	say := func(verdict finding.Verdict, format string, args ...any) *draft {
		return found("core-split", verdict, format, args...).because("Siblings share a core's units and caches, so the system's work on one slows the other.").
			cite(isolated.At, "isolated: %s", cpus(isolated.V))
	}
	split, unknown := s.cores(set)
	split = slices.DeleteFunc(split, func(core seen.Fact[seen.CPUSet]) bool { return core.V.And(isolated.V).IsEmpty() })
	switch {
	case len(split) > 0:
		d, whole := say(finding.Fail, "%s splits %s: %s.", who, output.Plural(len(split), "core"), coreNames(split)), seen.CPUSet{}
		for _, core := range split {
			d.cite(core.At, "CPU %s is isolated, and its sibling %s is not", core.V.And(set), core.V.Without(set))
			whole = whole.Or(core.V)
		}
		return d.next("Move whole cores: take %s out of the isolated set, reserve them, and reboot.", whole.And(set))
	case unknown.Is(set):
		return say(finding.Unknown, "No file shows the isolated CPUs' siblings, so cores may be split.").next(addTopology)
	case !unknown.IsEmpty():
		return say(finding.Unknown, "%s splits no core that is shown, but %d of its CPUs are not.", who, unknown.Size()).next(addTopology)
	}
	return say(finding.Pass, "%s holds only whole cores.", who).keep()
}

func (s *site) reservedPerNode() []finding.Finding {
	const rule, why = "reserved-per-node", "A node's own interrupts and kernel threads then run on a distant or an isolated CPU. This is advice: a profile may do so on purpose."
	reserved := s.asked("reserved")
	all, _ := s.NodesOf(s.Shown())
	served, unplaced := s.NodesOf(reserved.V)
	switch bare := all.Without(served); {
	case !reserved.Known || all.Size() == 1 && s.Online.Known:
		return nil
	case all.IsEmpty() || !bare.IsEmpty() && !unplaced.IsEmpty():
		return found(rule, finding.Unknown, "No file shows the NUMA nodes of all the reserved CPUs.").because("Each node should have a reserved core.").
			cite(reserved.At, "reserved: %s", cpus(reserved.V)).next(addTopology)
	case !bare.IsEmpty():
		return found(rule, finding.Warn, "The profile reserves no CPU on NUMA %s.", numbered("node", bare)).because(why).
			cite(reserved.At, "reserved: %s, on %s", cpus(reserved.V), numbered("node", served)).next("Reserve one whole core on each node.")
	}
	return found(rule, finding.Pass, "Each NUMA node that is shown has a reserved CPU.").because("Its own interrupts and kernel threads can stay on it.").
		cite(reserved.At, "reserved: %s, on %s", cpus(reserved.V), numbered("node", served)).keep()
}

func (s *site) frequency() []finding.Finding {
	const rule = "cpu-frequency"
	matter := s.Shown()
	if len(s.pinned) > 0 {
		matter = cpusOf(s.pinned)
	}
	shown := s.Where(func(c *seen.CPU) bool { return c.Governor.Known && matter.Contains(c.ID) })
	if shown.IsEmpty() {
		if !s.isSurveyed() {
			return nil
		}
		return found(rule, finding.Unknown, "No file shows the CPUs' frequency governors.").because("A host whose firmware sets the frequency, and a virtual machine, have none.").
			next("Add the output of `grep -rH . /sys/devices/system/cpu/cpufreq`.")
	}
	slow := s.Where(func(c *seen.CPU) bool { return shown.Contains(c.ID) && c.Governor.V != "performance" })
	// Turbo that is turned off lowers both figures, so only a real cap parts them.
	capped := s.Where(func(c *seen.CPU) bool {
		return shown.Contains(c.ID) && c.Allowed.Known && c.Allowed.V < c.Fastest.V*9/10
	})
	if slow.IsEmpty() && capped.IsEmpty() {
		first := s.CPU(shown.List()[0])
		return found(rule, finding.Pass, "The CPUs have the performance governor.").because("They need not speed up when work comes.").cite(first.Governor.At, "%s: performance", cpus(shown)).keep()
	}
	d := found(rule, finding.Warn, "%s may run below full speed.", cpus(slow.Or(capped))).because("A slow core posts work late, and takes time to speed up.")
	if !slow.IsEmpty() {
		first := s.CPU(slow.List()[0])
		d.cite(first.Governor.At, "CPU %d has the governor %s", first.ID, first.Governor.V)
	}
	if !capped.IsEmpty() {
		first := s.CPU(capped.List()[0])
		d.cite(first.Allowed.At, "CPU %d is held to %d of its %d MHz", first.ID, first.Allowed.V/1000, first.Fastest.V/1000)
	}
	return d.next("Run `cpupower frequency-set -g performance`, and lift any cap with -u. A pod sets cpu-freq-governor.crio.io.")
}

func (s *site) numaBalancing() []finding.Finding {
	const rule, why = "numa-balancing", "The kernel unmaps pages to learn who uses them, and the faults stall threads."
	nodes, _ := s.NodesOf(s.Shown())
	switch setting := s.NUMABalancing; {
	case nodes.Size() == 1 && s.Online.Known || !setting.Known && nodes.Size() < 2:
		return nil
	case !setting.Known:
		return found(rule, finding.Unknown, "No file shows whether automatic NUMA balancing is on.").because(why).next("Add the output of `grep -H . /proc/sys/kernel/numa_balancing`.")
	case setting.V != 0:
		return found(rule, finding.Warn, "Automatic NUMA balancing is on.").because(why).cite(setting.At, "numa_balancing is %d", setting.V).
			next("Run `sysctl -w kernel.numa_balancing=0`, and bind jobs to their NIC's node.")
	}
	return found(rule, finding.Pass, "Automatic NUMA balancing is off.").because("No page is unmapped to learn who uses it.").cite(s.NUMABalancing.At, "numa_balancing is 0").keep()
}
