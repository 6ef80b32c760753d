package isolation

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/cpu"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
)

func runtimeClass(p *seen.Profile) string { return "performance-" + p.Name }

// A tenant is a pod that has a NIC of its own or asks for tuning. No other is held to these rules.
type tenant struct {
	*seen.Pod
	// main are the containers that would get CPUs of their own or, if none would, all.
	main     []*seen.ContainerSpec
	sites    []*site         // where it runs or, if that is unknown, might
	profiles []*seen.Profile // of those
}

func judgePod(pod *seen.Pod, cluster *seen.Cluster, sites []*site) []finding.Finding {
	t := &tenant{Pod: pod, main: slices.DeleteFunc(slices.Clone(pod.Containers), func(c *seen.ContainerSpec) bool { return pod.OwnCPUs(c) == 0 })}
	if len(t.main) == 0 {
		t.main = pod.Containers
	}
	t.sites = slices.DeleteFunc(slices.Clone(sites), func(s *site) bool {
		return s.host == nil || !slices.ContainsFunc(s.all, func(w *seen.Workload) bool { return w.Pod == pod })
	})
	isPlaced := len(t.sites) > 0
	if !isPlaced && pod.Node == "" {
		t.sites = slices.DeleteFunc(slices.Clone(sites), func(s *site) bool {
			return s.host == nil || len(cluster.Profiles) > 0 && (s.profile == nil || runtimeClass(s.profile) != pod.RuntimeClass.V)
		})
	}
	t.profiles = slices.DeleteFunc(slices.Clone(cluster.Profiles), func(p *seen.Profile) bool {
		if node := cluster.Node(pod.Node); node != nil && len(node.Labels) > 0 {
			return !p.Selects(node)
		}
		return isPlaced && t.sites[0].profile != p && !t.sites[0].mayHaveProfile
	})
	findings := slices.Concat(t.qos(), t.size())
	if pod.AsksForTuning() || len(t.profiles) > 0 && pod.OwnCPUs(t.main[0]) > 0 {
		findings = slices.Concat(findings, t.runtimeClass(), t.annotations(), t.power())
	}
	return findings
}

func (t *tenant) qos() []finding.Finding {
	const rule = "pod-qos"
	if first := t.main[0]; t.OwnCPUs(first) > 0 {
		return found(rule, finding.Pass, "The pod is Guaranteed, with whole CPUs.").because("The static CPU manager gives it CPUs of its own.").
			cite(first.At, "%s asks for %s CPUs", first.Name, first.Request.V).keep()
	}
	d := found(rule, failIf(t.AsksForTuning()), "The pod is %s, so it gets no CPUs of its own.", t.QoS()).because("It shares CPUs with the node's other pods.")
	if t.QoS() == "Guaranteed" {
		d.Summary = "The pod asks for a fraction of a CPU, so it gets none of its own."
	}
	if t.AsksForTuning() {
		d.because("CRI-O then skips its tuning annotations, and says so only in its log.")
	}
	for _, c := range t.Containers {
		switch {
		case c.Limit.V == 0:
			d.cite(c.At, "%s has no CPU limit", c.Name)
		case c.Request.V != c.Limit.V:
			d.cite(c.Request.At, "%s requests %s CPUs, with a limit of %s", c.Name, c.Request.V, c.Limit.V)
		case !c.IsGuaranteed():
			d.cite(cmp.Or(c.MemoryRequest.At, c.At), "%s has no memory limit, or requests less", c.Name)
		case c.Request.V%cpu.One != 0 && t.QoS() == "Guaranteed":
			d.cite(c.Request.At, "%s requests %s CPUs", c.Name, c.Request.V)
		}
	}
	return d.next("Set requests equal to limits, for CPU and memory in every container, and ask for whole CPUs.")
}

func (t *tenant) ownProfile() *seen.Profile {
	if i := slices.IndexFunc(t.profiles, func(p *seen.Profile) bool { return runtimeClass(p) == t.RuntimeClass.V }); i >= 0 {
		return t.profiles[i]
	}
	return nil
}

func (t *tenant) runtimeClass() []finding.Finding {
	say := func(verdict finding.Verdict, summary string) *draft {
		return found("pod-runtime-class", verdict, "%s", summary).because("CRI-O obeys the tuning annotations only in a profile's runtime class.").
			cite(cmp.Or(t.RuntimeClass.At, t.At), "runtimeClassName is %s", cmp.Or(t.RuntimeClass.V, "not set"))
	}
	name := "performance-PROFILE"
	if len(t.profiles) == 1 {
		name = runtimeClass(t.profiles[0])
	}
	switch {
	case t.ownProfile() != nil:
		return say(finding.Pass, "The pod has its profile's runtime class.").keep()
	case t.RuntimeClass.V == "":
		return say(failIf(t.AsksForTuning()), "The pod has no runtime class.").next("Set spec.runtimeClassName to %s.", name)
	case len(t.profiles) == 0:
		return say(finding.Unknown, "No file holds the profile that the pod's runtime class should name.").next("Add the output of `oc get performanceprofile -o yaml`.")
	}
	return say(finding.Fail, "The pod's runtime class is not that of a profile for its node.").cite(t.profiles[0].At, "profile %s", t.profiles[0].Name).
		next("Set spec.runtimeClassName to %s.", name)
}

// lacking returns the annotations that some main container lacks, and cites them.
func (t *tenant) lacking(d *draft, accepts func(key, value string) bool, keys ...string) (missing []string) {
	for _, key := range keys {
		for _, c := range t.main {
			if typed := t.Annotation(key, c); !accepts(key, typed.V) {
				missing = append(missing, key)
				d.cite(cmp.Or(typed.At, t.At), "%s is %s", key, cmp.Or(typed.V, "not set"))
				break
			}
		}
	}
	return missing
}

const (
	irqKey     = "irq-load-balancing.crio.io"
	cStatesKey = "cpu-c-states.crio.io"
)

func (t *tenant) annotations() []finding.Finding {
	const rule = "pod-annotations"
	d := found(rule, finding.Warn, "The pod does not turn off all of quota, load balancing and IRQs on its CPUs.").
		because("Each of them can interrupt a thread that polls.")
	isGlobal := t.ownProfile() != nil && t.ownProfile().Is("globallyDisableIrqLoadBalancing", true)
	missing := t.lacking(d, func(key, value string) bool {
		return value == "disable" || value == "true" || key == irqKey && (value == "housekeeping" || isGlobal) // CRI-O still takes the older "true"
	}, "cpu-quota.crio.io", "cpu-load-balancing.crio.io", irqKey)
	if missing != nil {
		return d.next("Set %s to disable in metadata.annotations.", strings.Join(missing, " and "))
	}
	return found(rule, finding.Pass, "The pod turns off quota, load balancing and IRQs on its CPUs.").because("Whether that took effect is judged from its host.").
		cite(t.Annotation("cpu-quota.crio.io", t.main[0]).At, "the annotations of CRI-O").keep()
}

func (t *tenant) power() []finding.Finding {
	const rule, hint = "pod-power", "workloadHints.perPodPowerManagement"
	profile := t.ownProfile()
	if profile == nil || !profile.Is(hint, true) {
		return nil
	}
	d := found(rule, finding.Warn, "The profile leaves power management to each pod, and this one does not set it.").
		because("Its CPUs may sleep deeply and slow down, and take time to wake.").cite(profile.Settings[hint].At, "perPodPowerManagement is true")
	accepts := func(key, value string) bool {
		return value != "" && (key != cStatesKey || value == "disable" || strings.HasPrefix(value, "max_latency:"))
	}
	if t.lacking(d, accepts, cStatesKey, "cpu-freq-governor.crio.io") != nil {
		return d.next("Annotate it with cpu-c-states.crio.io: disable (or max_latency:N) and cpu-freq-governor.crio.io: performance.")
	}
	return found(rule, finding.Pass, "The pod sets its CPUs' sleep states and governor.").because("The profile leaves both to it.").cite(t.Annotation(cStatesKey, t.main[0]).At, cStatesKey).keep()
}

func (t *tenant) size() (findings []finding.Finding) {
	const rule = "pod-size"
	for _, c := range t.main {
		if t.OwnCPUs(c) == 0 {
			return nil
		}
		for _, s := range t.sites {
			findings = append(findings, s.fits(c, t.OwnCPUs(c))...)
		}
	}
	if findings != nil {
		return findings
	}
	return found(rule, finding.Unknown, "No file shows all the CPUs of the pod's host, so it may not fit one NUMA node.").
		because("It should take whole cores, and CPUs and huge pages from one node.").cite(t.main[0].Request.At, "it asks for %s CPUs", t.main[0].Request.V).next(addTopology)
}

// fits returns nothing if the host's files cannot tell.
func (s *site) fits(c *seen.ContainerSpec, asked int) []finding.Finding {
	isStrict := s.profile != nil && s.profile.Settings["numa.topologyPolicy"].V == "single-numa-node"
	say := func(verdict finding.Verdict, format string, args ...any) *draft {
		d := found("pod-size", verdict, format, args...).cite(c.Request.At, "%s asks for %d CPUs", c.Name, asked)
		if verdict == finding.Fail {
			d.because("Under the policy single-numa-node, the kubelet refuses it.")
		}
		return d
	}
	if threads := s.ThreadsPerCore(); threads > 1 && asked%threads != 0 {
		return say(failIf(isStrict), "The pod's CPUs do not make whole cores of %d threads.", threads).because("It would share a core with others.").
			next("Ask for %d CPUs.", asked+threads-asked%threads)
	}
	nodes, unplaced := s.NodesOf(s.Online.V)
	if !s.Online.Known || !unplaced.IsEmpty() {
		return nil
	}
	most, lacksPages := 0, false
	for _, node := range nodes.List() {
		free := s.OnNode(node).Without(s.asked("reserved").V).Size()
		if most = max(most, free); free >= asked && s.hasPages(node, c) {
			return say(finding.Pass, "The pod takes whole cores, and fits one NUMA node.").because("What other pods have taken was not counted.").keep()
		}
		lacksPages = lacksPages || free >= asked
	}
	if lacksPages {
		d := say(failIf(isStrict), "No NUMA node with CPUs for the pod has all its huge pages.").because("Some would be remote, or missing.")
		for _, size := range slices.Sorted(maps.Keys(c.HugePages)) {
			d.cite(c.HugePages[size].At, "and for %d huge pages of %d MiB", c.HugePages[size].V/max(size, 1), size/unit.MiB)
		}
		return d.next("Set more aside on each node, or ask for fewer.")
	}
	return say(failIf(isStrict), "The pod asks for more CPUs than one NUMA node has to give.").because("Some would be far from its NIC and its memory.").
		cite(s.Online.At, "the largest node of %s has %d", s.name, most).next("Ask for at most %d, or split the work into a pod for each node.", most)
}

// hasPages takes a node whose pages are not shown to have enough.
func (s *site) hasPages(node int, c *seen.ContainerSpec) bool {
	return !slices.ContainsFunc(s.HugePages, func(pages seen.HugePages) bool {
		return pages.Node == node && c.HugePages[pages.Size].V > pages.Size*unit.Bytes(pages.Count.V)
	})
}
