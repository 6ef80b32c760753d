package seen

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/cpu"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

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
