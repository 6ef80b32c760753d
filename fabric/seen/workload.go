package seen

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/cpu"
	"github.com/rocelab/rocelab/fabric/source"
)

// A Workload is one thing that runs on a host: a container, another control group, or a process that is bound to
// isolated CPUs. It joins what the manifest, the runtime, the control group and the threads say. Any may be nil.
type Workload struct {
	Name      string
	At        source.Position
	Pod       *Pod
	Spec      *ContainerSpec
	Container *Container
	Group     *ControlGroup
	Tasks     []*Task

	// CPUs are those that it may use. Pinned is true when they are meant to be its alone.
	CPUs, Memory Fact[CPUSet]
	Pinned       bool
	// Limit is zero for none. Peak is the most that it can use, by its own word or its limit.
	Request, Limit, Peak Fact[cpu.Amount]
	Devices              []Fact[string] // the PCI addresses of its NICs or virtual functions
}

// Used returns the CPU that it used between two reads.
func (w *Workload) Used() Fact[cpu.Amount] {
	if w.Group != nil {
		if busy, known := w.Group.Used.V.Busy(); known {
			return Shown(cpu.Amount(busy*float64(cpu.One)+0.5), w.Group.Used.At)
		}
	}
	return Fact[cpu.Amount]{}
}

// MindsDelay reports whether it is pinned, uses RDMA, or asks for tuning.
func (w *Workload) MindsDelay() bool {
	return w.Pinned || w.UsesRDMA() || w.Pod != nil && w.Pod.AsksForTuning()
}

// IsContainer tells a container from another group or a process.
func (w *Workload) IsContainer() bool {
	return w.Pod != nil || w.Container != nil || w.Group != nil && containerID(w.Group) != ""
}

// Neighbours returns those among all that may run on its CPUs, the busiest first.
func (w *Workload) Neighbours(all []*Workload) []*Workload {
	others := slices.DeleteFunc(slices.Clone(all), func(other *Workload) bool {
		if w.CPUs.Known && other.CPUs.Known {
			return other == w || w.CPUs.V.And(other.CPUs.V).IsEmpty()
		}
		return other == w || w.Pinned && w.IsContainer() || other.Pinned && other.IsContainer()
	})
	slices.SortStableFunc(others, func(a, b *Workload) int { return cmp.Compare(b.Used().V, a.Used().V) })
	return others
}

var containerGroup = regexp.MustCompile(`^(?:crio-|cri-containerd-|docker-|libpod-)?([0-9a-f]{64})(?:\.scope)?$`)

func containerID(g *ControlGroup) string {
	if m := containerGroup.FindStringSubmatch(path.Base(g.Path)); m != nil {
		return m[1]
	}
	return ""
}

// SameContainer compares two IDs, of which either may be cut short.
func SameContainer(a, b string) bool {
	return a != "" && b != "" && (strings.HasPrefix(a, b) || strings.HasPrefix(b, a))
}

// Workloads returns what runs on a host. If it is the only one, pods that name no node are taken to run on it,
// unless it shows containers that may be theirs.
func (c *Cluster) Workloads(h *Host, isOnly bool) []*Workload {
	compute := cmp.Or(h.Compute, &Compute{})
	all := compute.groupWorkloads()
	for _, running := range compute.Containers {
		i := slices.IndexFunc(all, func(w *Workload) bool { return w.Group != nil && SameContainer(containerID(w.Group), running.ID) })
		if i < 0 {
			i, all = len(all), append(all, &Workload{})
		}
		all[i].Container = running
	}
	hasRoom := isOnly && !slices.ContainsFunc(all, func(w *Workload) bool { return w.IsContainer() && (w.Container == nil || w.Container.Pod == "") })
	for _, pod := range c.Pods {
		node := cmp.Or(pod.Node, c.Placements[pod.Name])
		isHere := sameHost(node, h.Name.V) || isOnly && !h.Name.Known && c.usesOneNode()
		if node != "" && !isHere && h.Name.Known {
			continue
		}
		for _, spec := range pod.Containers {
			i := slices.IndexFunc(all, func(w *Workload) bool { return w.Pod == nil && w.runs(pod, spec, isOnly) })
			if i < 0 && !spec.Init && (node != "" && isHere || node == "" && hasRoom) {
				i, all = len(all), append(all, &Workload{})
			}
			if i >= 0 {
				all[i].Pod, all[i].Spec = pod, spec
			}
		}
	}
	for _, w := range all {
		w.settle(compute)
	}
	return compute.addTasks(all)
}

func (c *Cluster) usesOneNode() bool {
	first := ""
	return !slices.ContainsFunc(c.Pods, func(p *Pod) bool {
		first = cmp.Or(first, p.Node)
		return p.Node != "" && p.Node != first
	})
}

// runs reports whether w is that container. One that shows only its CPUs is a pod's that asks for as many.
func (w *Workload) runs(pod *Pod, spec *ContainerSpec, mayGuess bool) bool {
	running := w.Container
	switch {
	case w.Group != nil && SameContainer(containerID(w.Group), spec.ID):
		return true
	case running == nil:
		return false
	case SameContainer(running.ID, spec.ID):
		return true
	case running.Pod == "":
		return mayGuess && running.CPUs.V.Size() > 0 && running.CPUs.V.Size() == pod.OwnCPUs(spec)
	}
	return running.Pod == pod.Name && running.Name == spec.Name && (running.Namespace == pod.Namespace || running.Namespace == "" || pod.Namespace == "")
}

// housekeeping matches the groups that systemd and the kubelet confine, though no one workload is theirs.
var housekeeping = regexp.MustCompile(`^/(?:[^/]+\.slice|init\.scope|system|user)$|^/kubepods|^/system\.slice/[^/]+\.service$|^/ovs\.slice`)

func isConfined(g *ControlGroup) bool {
	return g.Parent != nil && !g.CPUs.V.IsEmpty() && g.CPUs.V.Size() < g.Parent.CPUs.V.Size() && !housekeeping.MatchString(g.Path)
}

// groupWorkloads takes each container and each confined group whole, and of the others those with none below them.
func (c *Compute) groupWorkloads() (all []*Workload) {
	isParent, isTaken := map[*ControlGroup]bool{}, map[*ControlGroup]bool{}
	for _, g := range c.Groups {
		isParent[g.Parent] = true
	}
	for _, g := range c.Groups {
		if isTaken[g] = isTaken[g.Parent]; !isTaken[g] && (containerID(g) != "" || isConfined(g) || !isParent[g]) {
			all, isTaken[g] = append(all, &Workload{Group: g}), true
		}
	}
	return all
}

func firstKnown[T any](facts ...Fact[T]) Fact[T] {
	return facts[max(slices.IndexFunc(facts, func(f Fact[T]) bool { return f.Known }), 0)]
}

// settle prefers what the kernel enforces to what the runtime was told, and that to the manifest.
func (w *Workload) settle(host *Compute) {
	group, running := cmp.Or(w.Group, &ControlGroup{}), cmp.Or(w.Container, &Container{})
	pod, spec := cmp.Or(w.Pod, &Pod{Name: running.Pod, Namespace: running.Namespace}), cmp.Or(w.Spec, &ContainerSpec{})
	switch w.At = cmp.Or(spec.At, running.At, group.At); {
	case pod.Name != "":
		w.Name = pod.Title()
		if len(pod.Containers) != 1 {
			w.Name += "/" + cmp.Or(spec.Name, running.Name)
		}
	case w.Group != nil:
		w.Name = group.Name()
	default:
		w.Name = strings.TrimSpace(fmt.Sprintf("container %.13s", running.ID))
	}
	w.CPUs, w.Memory = firstKnown(group.CPUs, running.CPUs), firstKnown(group.Memory, running.Memory)
	if w.CPUs.Known && w.CPUs.V.IsEmpty() {
		w.CPUs = host.Online
	}
	w.Devices = slices.Concat(running.Devices, pod.Devices)
	w.Limit = cmp.Or(group.Limit, running.Limit, spec.Limit)
	if w.Request = spec.Request; !w.Request.Known && w.IsContainer() {
		if shares := cmp.Or(running.Shares, group.Shares); shares.V > 0 {
			w.Request = Shown(cpu.RequestOf(int64(shares.V)), shares.At)
		}
	}
	if w.Peak = pod.Peak; w.Limit.V > 0 && (!w.Peak.Known || w.Limit.V < w.Peak.V) {
		w.Peak = w.Limit
	}
	w.Pinned = w.isPinned(host, group, running)
}

func (w *Workload) isPinned(host *Compute, group *ControlGroup, running *Container) bool {
	size, parent := w.CPUs.V.Size(), group.Path+running.Parent
	own := cpu.Amount(size) * cpu.One
	switch {
	case size == 0 || host.Online.Known && size >= host.Online.V.Size():
		return false
	case w.Pod != nil:
		return w.Pod.OwnCPUs(w.Spec) == size
	case strings.Contains(parent, "burstable") || strings.Contains(parent, "besteffort"):
		return false
	case w.Group != nil && !strings.Contains(parent, "kubepods") && w.Container == nil:
		return isConfined(group)
	case w.Request.Known:
		return w.Request.V == own
	case group.Weight.Known:
		return slices.Contains([]int64{cpu.Linear.Weight(own), cpu.Quadratic.Weight(own)}, int64(group.Weight.V))
	}
	// The CPUs that pods share include the reserved ones, of which CPU 0 is one by custom.
	return w.IsContainer() && !w.CPUs.V.Contains(0)
}

// addTasks gives each thread to its workload, and makes one of each other process that is bound to isolated CPUs.
func (c *Compute) addTasks(all []*Workload) []*Workload {
	byGroup, byProcess, isolated := map[string]*Workload{}, map[int]*Workload{}, c.Boot.V.Isolated()
	pinned := slices.DeleteFunc(slices.Clone(all), func(w *Workload) bool { return !w.Pinned })
	for _, w := range all {
		if w.Group != nil {
			byGroup[w.Group.Path] = w
		}
		if w.Container != nil && w.Container.Process > 0 {
			byProcess[w.Container.Process] = w
		}
	}
	bound := map[int]*Workload{}
	for _, t := range c.Tasks {
		if t.Kernel {
			continue
		}
		owner := byProcess[t.Process]
		for group := t.Group; owner == nil && len(group) > 1; group = path.Dir(group) {
			owner = byGroup[group]
		}
		isWithin := func(cpus CPUSet) bool {
			return t.Allowed.Known && t.Allowed.V.Size() <= cpus.Size() && t.Allowed.V.Within(cpus)
		}
		if i := slices.IndexFunc(pinned, func(w *Workload) bool { return isWithin(w.CPUs.V) }); owner == nil && i >= 0 {
			owner = pinned[i]
		}
		if (owner == nil || !owner.Pinned && !owner.IsContainer()) && isWithin(isolated) {
			if bound[t.Process] == nil {
				bound[t.Process] = &Workload{Name: fmt.Sprintf("%s (process %d)", t.Name, t.Process), At: t.At, Pinned: true}
				all = append(all, bound[t.Process])
			}
			owner = bound[t.Process]
			owner.CPUs = Shown(owner.CPUs.V.Or(t.Allowed.V), t.Allowed.At)
		}
		if owner != nil {
			owner.Tasks = append(owner.Tasks, t)
		}
	}
	return all
}
