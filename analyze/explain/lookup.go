package explain

import (
	"slices"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/scenarios/expect"
	"github.com/rocelab/rocelab/sim/result"
)

// portID finds a port that a run or a matched counter table has named.
func portID(s *scenarios.Scenario, node, port string) topology.PortID {
	nodes := s.Fabric.Nodes
	ports := nodes[slices.IndexFunc(nodes, func(n topology.Node) bool { return n.Name == node })].Ports
	return ports[slices.IndexFunc(ports, func(p topology.PortID) bool { return nxos.SamePort(s.Fabric.End(p).Port, port) })]
}

func portIn(run *result.Run, node, port string) *counter.Port {
	return &run.Ports[slices.IndexFunc(run.Ports, func(p counter.Port) bool { return p.Node == node && nxos.SamePort(p.Port, port) })]
}

func shortTerm(term expect.Term) string {
	switch value := term.Value.V; term.Unit {
	case "bytes":
		return unit.Bytes(value).Short()
	case "us":
		return unit.Time(value * float64(unit.Microsecond)).Short()
	case "gbps":
		return unit.Rate(value * float64(unit.Gbps)).Short()
	default:
		if value == float64(int64(value)) {
			return output.Count(int64(value))
		}
		return term.Text
	}
}
