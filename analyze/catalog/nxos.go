package catalog

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/fabric"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios"
)

// ShowNXOS prints the settings of a scenario's switch as NX-OS lines, under comments that list what
// they leave out. A scenario with one switch needs no name for it.
func ShowNXOS(scenarioName, switchName string, stdout, stderr io.Writer) error {
	s, err := scenarios.Load(scenarioName, nil)
	if err != nil {
		return err
	}
	id, err := findSwitch(s.Fabric, switchName)
	if err != nil {
		return err
	}
	platform, _ := profile.FindPlatform(s.Fabric.Switches[id].Platform)
	written, err := nxos.Write(platform, PortsOf(s.Fabric, id))
	if err != nil {
		return err
	}
	output.WriteNotes(stderr, s.Notes)
	t := output.NewTerminal(stdout)
	t.Line(fmt.Sprintf("! The QoS settings of %s in %s, in %s syntax, for a switch that has none.", s.Fabric.Nodes[id].Name, s.Name, written.Dialect))
	t.Line("! These lines have not been tried on a switch. Attaching a policy may interrupt traffic.")
	if written.Platform != platform.Name {
		t.Line(fmt.Sprintf("! The platform %s is no Nexus. The lines are for a %s, whose buffer may differ.", platform.Name, written.Platform))
	}
	for _, caution := range written.Cautions {
		t.Line("! Caution: " + caution + ".")
	}
	writeLosses(t, written.Losses, len(s.Fabric.Nodes[id].Ports))
	for _, line := range written.Lines {
		t.Line(line)
	}
	return t.Flush()
}

func writeLosses(t *output.Terminal, losses []nxos.Loss, ports int) {
	if len(losses) > 0 {
		t.Line("! NX-OS cannot express these settings:")
	}
	for _, loss := range losses {
		where := ""
		if len(loss.Ports) < ports {
			where = " on " + nxos.ListPorts(loss.Ports)
		}
		t.Line(fmt.Sprintf("!   %s is %s, but will be %s%s", loss.Key, loss.Wanted, loss.Got, where))
	}
}

func findSwitch(f *fabric.Fabric, name string) (topology.NodeID, error) {
	var ids []topology.NodeID
	var names []string
	for id, node := range f.Nodes {
		if node.IsSwitch {
			ids, names = append(ids, topology.NodeID(id)), append(names, node.Name)
		}
	}
	var nowhere source.Position
	switch i := slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, name) }); {
	case i >= 0:
		return ids[i], nil
	case len(ids) == 0:
		return 0, source.Problemf(nowhere, "the scenario has no switch: choose one that has")
	case name != "":
		return 0, source.Problemf(nowhere, "the scenario has no switch %.60q: %s", name, source.Suggest(name, names))
	case len(ids) > 1:
		return 0, source.Problemf(nowhere, "the scenario has %d switches: name one after --nxos, such as %s", len(ids), names[0])
	default:
		return ids[0], nil
	}
}

// PortsOf returns the ports of a switch as nxos.Write takes them.
func PortsOf(f *fabric.Fabric, id topology.NodeID) (ports []nxos.PortSettings) {
	buffers := f.Buffers()
	for _, p := range f.Nodes[id].Ports {
		ports = append(ports, nxos.PortSettings{
			Name: f.End(p).Port, Rate: f.LinkAt(p).Rate, Settings: f.Ports[p],
			Headroom: func(h device.Headroom) unit.Bytes { return buffers.Headroom(p, h) },
		})
	}
	return ports
}
