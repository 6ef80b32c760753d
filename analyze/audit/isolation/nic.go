package isolation

import (
	"slices"

	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/seen"
)

func (s *site) nearNIC() (findings []finding.Finding) {
	if nodes, _ := s.NodesOf(s.Shown()); s.host == nil || nodes.Size() == 1 && s.Online.Known {
		return nil
	}
	for _, w := range s.pinned {
		if s.wantsQuiet(w) || len(w.Devices) > 0 || !w.IsContainer() && len(s.host.Cards()) > 0 {
			findings = append(findings, s.nearOwnNIC(w)...)
		}
	}
	return findings
}

// nicsOf returns a workload's own devices or, if it shows none, the host's RDMA cards, of which it may use any.
func (s *site) nicsOf(w *seen.Workload, d *draft) (nics []*seen.PCIDevice) {
	for _, address := range w.Devices {
		function := s.host.PCI.Find(address.V)
		if function == nil {
			function = &seen.PCIDevice{Address: address.V}
		}
		if card := s.host.CardOf(&seen.NIC{PCIAddress: address}); card != nil && card.Card() != function.Card() || card != nil && function.Virtual {
			d.cite(address.At, "it has %s, a virtual function of %s", function.Label(), card.Label())
		} else {
			d.cite(address.At, "it has %s", function.Label())
		}
		nics = append(nics, function)
	}
	if nics == nil {
		return s.host.Cards()
	}
	return nics
}

func (s *site) nearOwnNIC(w *seen.Workload) []finding.Finding {
	d := about(w, "nic-numa", finding.Unknown, "No file shows the NUMA node of the pinned workload's NIC.").
		because("From another node, each doorbell, completion and byte crosses the socket link.")
	nics, isOwn := s.nicsOf(w, d), len(w.Devices) > 0
	var near []int
	for _, nic := range nics {
		if nic.NUMANode.Known && nic.NUMANode.V >= 0 {
			near = append(near, nic.NUMANode.V)
			d.cite(nic.NUMANode.At, "%s is on node %d", nic.Label(), nic.NUMANode.V)
		}
	}
	nicNodes := seen.CPUsOf(near...)
	nodes, unplaced := s.NodesOf(w.CPUs.V)
	far, memory := nodes.Without(nicNodes), w.Memory.V
	if !memory.IsEmpty() {
		d.cite(w.Memory.At, "its memory may be on %s", numbered("node", memory))
	}
	const fix = "Bind its CPUs and memory to the NIC's node, or give it a NIC on its own. For pods, set the topology policy single-numa-node."
	switch {
	case len(near) == 0 || len(near) < len(nics) && !far.IsEmpty():
		return d.next("Add the output of `grep -H . /sys/bus/pci/devices/*/numa_node`, and `crictl inspect CONTAINER` for a pod's own NIC. A node of -1 is unknown to the firmware.")
	case !far.IsEmpty() && (s.wantsQuiet(w) || isOwn || far.Is(nodes)):
		d.Verdict, d.Summary = failIf(isOwn), "A workload is pinned to NUMA "+numbered("node", far)+", and its NIC is on "+numbered("node", nicNodes)+"."
		if !isOwn {
			d.because("No file says which NIC it uses, so the host's RDMA cards were taken.")
		}
		return d.next(fix)
	case !far.IsEmpty():
		return nil // a job on several nodes, which nothing ties to a NIC
	case !memory.IsEmpty() && memory.And(nicNodes).IsEmpty():
		d.Verdict, d.Summary = failIf(isOwn), "A workload's memory is bound to NUMA "+numbered("node", memory)+", away from its NIC."
		return d.next(fix)
	case !unplaced.IsEmpty():
		d.Summary = "No file shows whether pinned " + cpus(unplaced) + " are on the NIC's NUMA node."
		return d.next(addTopology)
	case isOwn && !nicNodes.Within(nodes):
		d.Verdict, d.Summary = finding.Warn, "A workload has a NIC on NUMA "+numbered("node", nicNodes.Without(nodes))+", where it has no CPU."
		return d.next(fix)
	case !isOwn && slices.ContainsFunc(near, func(node int) bool { return !nodes.Contains(node) }):
		d.Summary = "A pinned workload is near some of the host's NICs, and no file shows which it uses."
		return d.next("Add the whole output of `crictl inspect CONTAINER` or of `oc get pod POD -o yaml`, which name a pod's devices.")
	}
	d.Verdict, d.Summary = finding.Pass, "The pinned CPUs are on the NIC's NUMA node."
	if memory.IsEmpty() || !memory.Within(nicNodes) {
		d.because("Memory is not shown to be bound there, but comes from the CPU's own node while that has room.")
	}
	return d.keep()
}
