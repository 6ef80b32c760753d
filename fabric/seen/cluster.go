package seen

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/cpu"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A Cluster is what Kubernetes manifests and listings say. It belongs to no one host.
type Cluster struct {
	Profiles []*Profile     `json:"profiles,omitempty"`
	Pools    []*MachinePool `json:"pools,omitempty"`
	Nodes    []*Node        `json:"nodes,omitempty"`
	Pods     []*Pod         `json:"pods,omitempty"`
	// Placements give the node of each pod that `get pods -o wide` lists, by its name.
	Placements map[string]string `json:"placements,omitempty"`
	// Slips are keys that Kubernetes would not know. Their values are left out, as it leaves them out.
	Slips []Fact[Slip] `json:"unknown_keys,omitempty"`
}

// A Slip is a key as typed, and the one that was likely meant.
type Slip struct {
	Object string `json:"object"`
	Key    string `json:"key"`
	Fix    string `json:"fix"`
}

// A Setting is a value as it was typed, which may be wrong.
type Setting = Fact[string]

// A Profile is an OpenShift PerformanceProfile.
type Profile struct {
	Name string          `json:"name"`
	At   source.Position `json:"source"`
	// Settings holds the spec's single values by their dotted keys, such as cpu.isolated.
	Settings map[string]Setting `json:"settings"`
	// Selectors holds nodeSelector, machineConfigLabel and machineConfigPoolSelector.
	Selectors  map[string]Fact[map[string]string] `json:"selectors,omitempty"`
	KernelArgs []Setting                          `json:"kernel_arguments,omitempty"`
	Pages      []Fact[map[string]string]          `json:"pages,omitempty"`
	Devices    []Fact[map[string]string]          `json:"devices,omitempty"`
}

// CPUs returns a set under cpu, such as isolated. It is unknown if it is missing, empty or wrong.
func (p *Profile) CPUs(name string) Fact[CPUSet] {
	typed := p.Settings["cpu."+name]
	if cpus, err := ParseCPUs(typed.V); err == nil && !cpus.IsEmpty() {
		return Shown(cpus, typed.At)
	}
	return Fact[CPUSet]{}
}

// Is reports whether a flag is typed with this value.
func (p *Profile) Is(key string, value bool) bool {
	words := map[bool][]string{true: {"true", "yes", "on"}, false: {"false", "no", "off"}} // kubectl reads YAML 1.1
	return slices.Contains(words[value], strings.ToLower(p.Settings[key].V))
}

// Selects reports whether the profile's nodeSelector matches a node.
func (p *Profile) Selects(n *Node) bool {
	selector := p.Selectors["nodeSelector"].V
	for key, value := range selector {
		if own, has := n.Labels[key]; !has || own != value {
			return false
		}
	}
	return len(selector) > 0
}

// A MachinePool is a MachineConfigPool's state.
type MachinePool struct {
	Name     string            `json:"name"`
	At       source.Position   `json:"source"`
	Labels   map[string]string `json:"labels,omitempty"`
	Updated  bool              `json:"updated"`
	Degraded bool              `json:"degraded"`
	Paused   bool              `json:"paused,omitempty"`
	Machines Fact[int]         `json:"machines,omitzero"`
	Done     Fact[int]         `json:"updated_machines,omitzero"`
	// Sources are the machine configs in the one that it has rolled out. Only a manifest gives them.
	Sources []string `json:"sources,omitempty"`
}

// A Node is the cluster's record of a host.
type Node struct {
	Name         string            `json:"name"`
	At           source.Position   `json:"source"`
	Labels       map[string]string `json:"labels,omitempty"`
	Architecture string            `json:"architecture,omitempty"`
	Capacity     Fact[cpu.Amount]  `json:"capacity_millicpus,omitzero"`
}

// A Pod is one that has not ended, or the template of one.
type Pod struct {
	Name         string          `json:"name"`
	Namespace    string          `json:"namespace,omitempty"`
	At           source.Position `json:"source"`
	Node         string          `json:"node,omitempty"`
	RuntimeClass Setting         `json:"runtime_class,omitzero"`
	// Annotations holds only those of CRI-O and of rocelab, as others may hold secrets.
	Annotations map[string]Setting `json:"annotations,omitempty"`
	Containers  []*ContainerSpec   `json:"containers"`
	Devices     []Fact[string]     `json:"pci_devices,omitempty"`
	// Peak is what each container can use at most, by the pod's own word. Pods of one PeaksWith peak together.
	Peak      Fact[cpu.Amount] `json:"peak_millicpus,omitzero"`
	PeaksWith string           `json:"peaks_with,omitempty"`
}

// A ContainerSpec is what a container asks for. A request that is not typed is the limit, as in Kubernetes.
type ContainerSpec struct {
	Name          string           `json:"name"`
	At            source.Position  `json:"source"`
	ID            string           `json:"id,omitempty"`
	Init          bool             `json:"init,omitempty"` // it ends before the others start
	Request       Fact[cpu.Amount] `json:"request_millicpus,omitzero"`
	Limit         Fact[cpu.Amount] `json:"limit_millicpus,omitzero"`
	MemoryRequest Fact[unit.Bytes] `json:"memory_request_bytes,omitzero"`
	MemoryLimit   Fact[unit.Bytes] `json:"memory_limit_bytes,omitzero"`
	// HugePages holds the bytes that it asks for, by page size.
	HugePages map[unit.Bytes]Fact[unit.Bytes] `json:"huge_pages_bytes,omitempty"`
	// Resources are the devices that it asks for, such as rdma/hca.
	Resources []string `json:"resources,omitempty"`
}

// IsGuaranteed reports whether it asks for CPU and memory, and no less than its limits.
func (c *ContainerSpec) IsGuaranteed() bool {
	return c.Limit.V > 0 && c.MemoryLimit.V > 0 && c.Request.V == c.Limit.V && c.MemoryRequest.V == c.MemoryLimit.V
}

// Title returns namespace/name.
func (p *Pod) Title() string { return strings.TrimPrefix(p.Namespace+"/"+p.Name, "/") }

// QoS returns Guaranteed, Burstable or BestEffort.
func (p *Pod) QoS() string {
	switch {
	case !slices.ContainsFunc(p.Containers, func(c *ContainerSpec) bool { return c.Request.V+c.Limit.V > 0 || c.MemoryRequest.V+c.MemoryLimit.V > 0 }):
		return "BestEffort"
	case slices.ContainsFunc(p.Containers, func(c *ContainerSpec) bool { return !c.IsGuaranteed() }):
		return "Burstable"
	}
	return "Guaranteed"
}

// OwnCPUs returns how many CPUs the static CPU manager gives a container for itself.
func (p *Pod) OwnCPUs(c *ContainerSpec) int {
	if p.QoS() != "Guaranteed" || c.Request.V%cpu.One != 0 || c.Init {
		return 0
	}
	return int(c.Request.V / cpu.One)
}

var networkResource = regexp.MustCompile(`(?i)rdma|roce|sriov|mlx|mlnx|hca|dpdk|hostdev|^openshift\.io/`)

// UsesNIC reports whether the pod has a NIC or a virtual function of its own.
func (p *Pod) UsesNIC() bool {
	return len(p.Devices) > 0 || slices.ContainsFunc(p.Containers, func(c *ContainerSpec) bool { return slices.ContainsFunc(c.Resources, networkResource.MatchString) })
}

// AsksForTuning reports whether the pod has a profile's runtime class, or an annotation that needs one.
func (p *Pod) AsksForTuning() bool {
	for key := range p.Annotations {
		if strings.HasPrefix(key, "cpu-") || strings.HasPrefix(key, "irq-") {
			return true
		}
	}
	return strings.HasPrefix(p.RuntimeClass.V, "performance-")
}

// Annotation returns the value of a CRI-O annotation for one container, whose own wins over the pod's.
func (p *Pod) Annotation(key string, c *ContainerSpec) Setting {
	if own := p.Annotations[key+"/"+c.Name]; own.Known {
		return own
	}
	return p.Annotations[key]
}

// Node returns the record of a host, or nil.
func (c *Cluster) Node(name string) *Node {
	if i := slices.IndexFunc(c.Nodes, func(n *Node) bool { return sameHost(n.Name, name) }); i >= 0 {
		return c.Nodes[i]
	}
	return nil
}
