// Package fabric describes a RoCEv2 network: its cabling and the settings of every port. It does no
// I/O. Start at Fabric; the sub-packages hold its parts.
package fabric

import (
	"github.com/rocelab/rocelab/fabric/cpu"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/topology"
)

// A Fabric is a topology with every setting resolved. Devices that are set alike share one value,
// which must not be changed.
type Fabric struct {
	*topology.Graph
	Switches []*device.Switch              // by NodeID; nil for a host
	Ports    []*device.Port                // by PortID; nil for a NIC
	NICs     []*device.NIC                 // by PortID; nil for a switch port
	CPUs     map[topology.NodeID]*cpu.Host // of the hosts whose processors are modelled
}

// CPUAt returns the processors of the host that owns NIC p, or nil if its application never waits for one.
func (f *Fabric) CPUAt(p topology.PortID) *cpu.Host { return f.CPUs[f.End(p).Node] }

// SwitchAt returns the settings of the switch that owns port p, or nil for a NIC.
func (f *Fabric) SwitchAt(p topology.PortID) *device.Switch { return f.Switches[f.End(p).Node] }

func (f *Fabric) wireAt(p topology.PortID) *device.Wire {
	if nic := f.NICs[p]; nic != nil {
		return &nic.Wire
	}
	return &f.Ports[p].Wire
}

// PauseAt returns the PFC machinery of a switch port or NIC.
func (f *Fabric) PauseAt(p topology.PortID) *device.Pause {
	if nic := f.NICs[p]; nic != nil {
		return &nic.Pause
	}
	return &f.Ports[p].Pause
}
