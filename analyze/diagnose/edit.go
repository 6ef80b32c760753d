package diagnose

import (
	"slices"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/traffic"
	"github.com/rocelab/rocelab/sim"
)

// An edit changes an experiment. It may change the fabric's links and lists, but must replace, not
// change, the settings and flows that those point to.
type edit func(*sim.Experiment)

// on returns the edited copy of an experiment. A nil edit changes nothing.
func (change edit) on(e sim.Experiment) *sim.Experiment {
	if change != nil {
		f, graph := *e.Fabric, *e.Fabric.Graph
		graph.Links = slices.Clone(graph.Links)
		f.Graph, f.Switches, f.Ports, f.NICs = &graph, slices.Clone(f.Switches), slices.Clone(f.Ports), slices.Clone(f.NICs)
		e.Fabric = &f
		change(&e)
	}
	return &e
}

func inTurn(edits ...edit) edit {
	return func(e *sim.Experiment) {
		for _, change := range edits {
			if change != nil {
				change(e)
			}
		}
	}
}

func editNICs(nics []port, change func(port, *device.NIC)) edit {
	return func(e *sim.Experiment) {
		for _, p := range nics {
			e.Fabric.NICs[p] = new(*e.Fabric.NICs[p])
			change(p, e.Fabric.NICs[p])
		}
	}
}

// editPorts changes every switch port.
func editPorts(change func(port, *device.Port)) edit {
	return func(e *sim.Experiment) {
		for p, settings := range e.Fabric.Ports {
			if settings != nil {
				e.Fabric.Ports[p] = new(*settings)
				change(port(p), e.Fabric.Ports[p])
			}
		}
	}
}

func editSwitch(id topology.NodeID, change func(*device.Switch)) edit {
	return func(e *sim.Experiment) {
		e.Fabric.Switches[id] = new(*e.Fabric.Switches[id])
		change(e.Fabric.Switches[id])
	}
}

func editFlows(flows []traffic.Flow, change func(*traffic.Flow)) []traffic.Flow {
	flows = slices.Clone(flows)
	for i := range flows {
		flows[i].Style = new(*flows[i].Style)
		change(&flows[i])
	}
	return flows
}

// skew multiplies the assumed values that decide when a switch pauses and how much follows.
func skew(factor float64) edit {
	return func(e *sim.Experiment) {
		editPorts(func(_ port, p *device.Port) {
			scale(&p.Pause.Reaction, factor)
			scale(&p.VOQ.EgressQueue, factor)
			for g := range p.Classes {
				if pfc := &p.Classes[g].PFC; pfc.XON.Origin.Provenance == pfc.XOFF.Origin.Provenance {
					scale(&pfc.XOFF, factor)
					scale(&pfc.XON, factor)
				}
				scale(&p.Classes[g].PFC.Alpha, factor)
			}
		})(e)
		for p, nic := range e.Fabric.NICs {
			if nic != nil {
				editNICs([]port{port(p)}, func(_ port, nic *device.NIC) {
					scale(&nic.Pause.Reaction, factor)
					scale(&nic.Latency, factor)
				})(e)
			}
		}
	}
}

func scale[T ~int64 | ~float64](value *setting.Value[T], factor float64) {
	if value.Origin.Provenance == source.Assumed {
		value.V = T(float64(value.V) * factor)
	}
}
