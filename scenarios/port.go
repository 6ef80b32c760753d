package scenarios

import (
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/scenarios/document"
)

// Port finds one port by a name that was typed at the given place: s0:Ethernet1/5, h0/nic1, or a node
// that has only one.
func (s *Scenario) Port(name string, at source.Position) (topology.PortID, error) {
	b := newBuilder(s.recipe)
	b.names = newDirectory(s.Fabric.Graph)
	ports := b.portsOf(document.Text{V: name, At: at})
	switch err := b.err(); {
	case err != nil:
		return 0, err
	case len(ports) == 0:
		return 0, source.Problemf(at, "%s has no link: name another node", name)
	case len(ports) > 1:
		return 0, source.Problemf(at, "%s has %d ports: name one, such as %s, which faces %s",
			name, len(ports), s.Fabric.PortName(ports[0]), s.Fabric.PortName(ports[0].Peer()))
	}
	return ports[0], nil
}
