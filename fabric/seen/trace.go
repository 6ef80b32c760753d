package seen

import (
	"cmp"

	"github.com/rocelab/rocelab/fabric/device"
)

// A Trace follows one class of a host's traffic through a NIC.
type Trace struct {
	Class JobClass `json:"class"`
	// Overrides are the classes that were set too, and that this one's traffic does not use.
	Overrides []JobClass            `json:"overrides,omitempty"`
	DSCP      device.DSCP           `json:"dscp"`
	Priority  Fact[device.Priority] `json:"priority,omitzero"`
	Queue     Fact[int]             `json:"queue,omitzero"`
	Lossless  Fact[bool]            `json:"lossless,omitzero"`
	// Unknown says why the priority is not known.
	Unknown string `json:"unknown,omitempty"`
}

// Trace returns the classes that the host's traffic really uses on n: the forced one if there is one, else
// each job's own, else RDMA-CM's default. It returns none if nothing shows a class.
func (h *Host) Trace(n *NIC) []Trace {
	byScope := map[Scope][]JobClass{}
	for _, job := range h.Jobs {
		if job.Device == "" || job.Device == n.RDMADevice.V {
			scope := cmp.Or(job.Scope, OneJob)
			byScope[scope] = append(byScope[scope], job)
		}
	}
	var traces []Trace
	for _, scope := range []Scope{Forced, OneJob, ManagerDefault} {
		if len(traces) == 0 {
			for _, job := range byScope[scope] {
				traces = append(traces, n.trace(job))
			}
			continue
		}
		for i := range traces {
			traces[i].Overrides = append(traces[i].Overrides, byScope[scope]...)
		}
	}
	return traces
}

func (n *NIC) trace(job JobClass) Trace {
	t := Trace{Class: job, DSCP: job.DSCP()}
	switch {
	case !n.TrustsDSCP.Known:
		t.Unknown = "the NIC's trust mode is not shown: add the output of mlnx_qos"
	case n.TrustsDSCP.V && !n.PriorityOf.Known:
		t.Unknown = "the NIC's DSCP map is not shown: add the whole output of mlnx_qos"
	case n.TrustsDSCP.V:
		t.Priority = Shown(n.PriorityOf.V[t.DSCP], n.PriorityOf.At)
	case job.Level.Known:
		t.Priority = job.Level
	default:
		t.Unknown = "the NIC trusts PCP, so the job's service level or VLAN sets the priority, not its DSCP"
	}
	if t.Priority.Known {
		t.Queue = n.QueueOf[t.Priority.V]
		t.Lossless = Fact[bool]{n.PFCPriorities.V.Has(t.Priority.V), n.PFCPriorities.At, n.PFCPriorities.Known}
	}
	return t
}
