package seen

import (
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/cpu"
	"github.com/rocelab/rocelab/fabric/source"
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

// Node returns the record of a host, or nil.
func (c *Cluster) Node(name string) *Node {
	if i := slices.IndexFunc(c.Nodes, func(n *Node) bool { return sameHost(n.Name, name) }); i >= 0 {
		return c.Nodes[i]
	}
	return nil
}
