package isolation

import (
	"cmp"
	"slices"

	"github.com/rocelab/rocelab/collect"
	"github.com/rocelab/rocelab/fabric/cpu"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/seen"
)

// A site is a host, a node that only the cluster shows, or any host of a profile that selects none that is shown.
type site struct {
	name string
	host *seen.Host // nil unless it is a host
	*seen.Compute
	node    *seen.Node
	profile *seen.Profile
	// mayHaveProfile is true when there are profiles, and nothing tells whether one selects it.
	mayHaveProfile bool
	all, pinned    []*seen.Workload
	// isolated is as the host booted or, if that is not shown, as its profile asks.
	isolated seen.Fact[seen.CPUSet]
}

var siteRules = []func(*site) []finding.Finding{
	(*site).profileUnknown, (*site).covered, (*site).splitCores, (*site).reservedPerNode,
	(*site).conflicts, (*site).differsFromProfile, (*site).isolcpus, (*site).tickKept,
	(*site).pinning, (*site).nearNIC, (*site).irqAffinity, (*site).irqGrowth, (*site).tickRuns, (*site).foreignThreads, (*site).preempted,
	(*site).throttled, (*site).noisyNeighbour, (*site).overcommit, (*site).requests, (*site).frequency, (*site).numaBalancing,
}

func sitesOf(lab *collect.Lab, nameOf func(*seen.Host) string) (sites []*site) {
	cluster := &lab.Cluster
	for _, h := range lab.Hosts {
		if h.Compute != nil {
			sites = append(sites, &site{name: nameOf(h), host: h, Compute: h.Compute, node: cluster.Node(h.Name.V), all: lab.Workloads(h)})
		}
	}
	if len(sites) == 1 && len(cluster.Nodes) == 1 && !sites[0].host.Name.Known {
		sites[0].node = cluster.Nodes[0]
	}
	for _, s := range sites {
		s.findProfile(cluster, len(sites) == 1)
	}
	isOnly := len(sites) == 0 && len(cluster.Nodes) == 1
	for _, n := range cluster.Nodes {
		if !slices.ContainsFunc(sites, func(s *site) bool { return s.node == n }) {
			all := cluster.Workloads(&seen.Host{Name: seen.Shown(n.Name, n.At)}, isOnly)
			sites = append(sites, &site{name: n.Name, Compute: &seen.Compute{}, node: n, all: all})
		}
	}
	for _, p := range cluster.Profiles {
		if !slices.ContainsFunc(sites, func(s *site) bool { return s.profile == p }) {
			sites = append(sites, &site{name: p.Name, Compute: &seen.Compute{}, profile: p})
		}
	}
	for _, s := range sites {
		s.pinned = slices.DeleteFunc(slices.Clone(s.all), func(w *seen.Workload) bool { return !w.Pinned })
		if s.isolated = seen.Shown(s.Boot.V.Isolated(), s.Boot.At); !s.Boot.Known {
			s.isolated = s.asked("isolated")
		}
	}
	return sites
}

// findProfile goes by the node's labels. Without those it takes a pod's word, the kernel's, or the only profile of the only host.
func (s *site) findProfile(cluster *seen.Cluster, isOnly bool) {
	i := slices.IndexFunc(cluster.Profiles, func(p *seen.Profile) bool {
		if s.node != nil && len(s.node.Labels) > 0 {
			return p.Selects(s.node)
		}
		isolated := p.CPUs("isolated")
		return isOnly && len(cluster.Profiles) == 1 || isolated.Known && isolated.V.Is(s.Boot.V.Isolated()) ||
			slices.ContainsFunc(s.all, func(w *seen.Workload) bool { return w.Pod != nil && w.Pod.RuntimeClass.V == runtimeClass(p) })
	})
	if i >= 0 {
		s.profile = cluster.Profiles[i]
	}
	s.mayHaveProfile = i < 0 && len(cluster.Profiles) > 0 && (s.node == nil || len(s.node.Labels) == 0)
}

func (s *site) profileUnknown() []finding.Finding {
	if !s.mayHaveProfile {
		return nil
	}
	return found("profile-applied", finding.Unknown, "No file tells whether a profile selects this host, so none was held against it.").
		because("It was not booted with the isolated CPUs of any.").cite(s.Boot.At, "the kernel isolates %s", cpus(s.isolated.V)).
		next("Add the output of `oc get nodes -o yaml`.")
}

// asked returns one of the profile's sets, if the site has a profile.
func (s *site) asked(name string) seen.Fact[seen.CPUSet] {
	return cmp.Or(s.profile, &seen.Profile{}).CPUs(name)
}

// isSurveyed reports whether the files were meant to show the host's CPUs, so that what they lack is worth saying.
func (s *site) isSurveyed() bool { return s.host != nil && len(s.CPUs)+len(s.all) > 0 }

func (s *site) capacity() seen.Fact[cpu.Amount] {
	if s.Online.Known || s.node == nil {
		return seen.Fact[cpu.Amount]{V: cpu.Amount(s.Online.V.Size()) * cpu.One, At: s.Online.At, Known: s.Online.Known}
	}
	return s.node.Capacity
}

// wantsQuiet reports whether anything asks for a pinned workload's CPUs to be left alone. A batch job's are not.
func (s *site) wantsQuiet(w *seen.Workload) bool {
	if w.Pod != nil {
		return w.Pinned && (w.Pod.AsksForTuning() || w.Pod.UsesNIC())
	}
	return w.Pinned && (!w.CPUs.V.And(s.isolated.V).IsEmpty() || w.Container != nil && !s.isolated.Known)
}

func (s *site) quietWorkloads() []*seen.Workload {
	return slices.DeleteFunc(slices.Clone(s.pinned), func(w *seen.Workload) bool { return !s.wantsQuiet(w) })
}

func cpusOf(workloads []*seen.Workload) (set seen.CPUSet) {
	for _, w := range workloads {
		set = set.Or(w.CPUs.V)
	}
	return set
}

// quiet returns the CPUs that nothing should disturb: the pinned ones or, if none is shown, the isolated ones.
func (s *site) quiet() (set seen.CPUSet, kind string) {
	if set = cpusOf(s.quietWorkloads()); !set.IsEmpty() {
		return set, "pinned"
	}
	if s.host == nil {
		return set, ""
	}
	return s.isolated.V, "isolated"
}

// citeQuiet says who has some of these CPUs.
func (s *site) citeQuiet(d *draft, set seen.CPUSet) *draft {
	for _, w := range s.quietWorkloads() {
		if !w.CPUs.V.And(set).IsEmpty() {
			d.cite(w.CPUs.At, "%s is pinned to %s", w.Name, cpus(w.CPUs.V))
		}
	}
	if _, kind := s.quiet(); kind == "isolated" {
		d.cite(s.isolated.At, "isolated: %s", cpus(s.isolated.V))
	}
	return d
}

// Roles says what a host's CPUs are for, as the rules take it.
type Roles struct {
	Host             *seen.Host
	Isolated, Pinned seen.CPUSet
}

// RolesOf returns those of each host that shows its CPUs.
func RolesOf(lab *collect.Lab) (all []Roles) {
	for _, s := range sitesOf(lab, func(*seen.Host) string { return "" }) {
		if s.host != nil && len(s.CPUs) > 0 {
			all = append(all, Roles{s.host, s.isolated.V, cpusOf(s.pinned)})
		}
	}
	return all
}
