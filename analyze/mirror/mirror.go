// Package mirror shows a simulated fabric as a collector would see a real one: switches as NX-OS, hosts as
// Linux with ConnectX NICs, and nothing that such devices would not tell. Start at New.
//
// names.go names devices and ports, switch.go, host.go and system.go say what each shows, view.go
// answers commands, and capture.go asks them all.
package mirror

import (
	"fmt"

	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/fabric"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/traffic"
)

// A Mirror holds what never changes about a fabric's devices. It is safe for concurrent use.
type Mirror struct {
	Devices []*Device // by NodeID

	fabric    *fabric.Fabric
	buffers   fabric.Buffers
	portNames []string // by PortID
	channels  map[topology.PortID]string
	ownClass  map[topology.PortID]bool // NICs on which some flow picks a DSCP of its own
}

// A Device is one switch or host.
type Device struct {
	Name string // the node's, with only the characters that a host name may have
	Kind capture.Kind

	mirror *Mirror
	node   topology.NodeID
	ports  []topology.PortID
	// Of a switch: its config, and whether that turns PFC on at each port.
	running *nxos.Running
	pfcOn   []bool
}

// New mirrors a fabric. Of the flows it uses only their DSCPs, to know if a NIC forces its own.
func New(f *fabric.Fabric, flows []traffic.Flow) (*Mirror, error) {
	m := &Mirror{
		fabric: f, buffers: f.Buffers(), portNames: make([]string, f.PortCount()),
		channels: map[topology.PortID]string{}, ownClass: map[topology.PortID]bool{},
	}
	for i := range flows {
		for _, end := range []topology.PortID{flows[i].From, flows[i].To} {
			if dscp := flows[i].DSCP; dscp.IsSet() && dscp.V != f.NICs[end].DSCP.V {
				m.ownClass[end] = true
			}
		}
	}
	m.nameDevices()
	for _, d := range m.Devices {
		if d.Kind == capture.NXOS {
			if err := d.configure(); err != nil {
				return nil, fmt.Errorf("cannot show %s as NX-OS: %w", d.Name, err)
			}
		}
	}
	return m, nil
}

// PortName returns what its device calls a port.
func (m *Mirror) PortName(p topology.PortID) string { return m.portNames[p] }

// Notes names the settings of switch ports that the mirror does not give back, each once.
func (m *Mirror) Notes() (notes []source.Problem) {
	const most = 5
	met := map[string]bool{}
	for _, d := range m.Devices {
		if d.running == nil {
			continue
		}
		for _, loss := range d.running.Losses {
			if !met[loss.Key] && len(met) < most {
				notes = append(notes, source.Problem{Message: fmt.Sprintf(
					"NX-OS does not show that %s is %s on %s, so a reader will take it to be %s", loss.Key, loss.Wanted, d.Name, loss.Got)})
			}
			met[loss.Key] = true
		}
	}
	if len(met) > most {
		notes = append(notes, source.Problem{Message: fmt.Sprintf("nor does it show %d more settings", len(met)-most)})
	}
	return notes
}
