package seen

import (
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A Switch is what one switch's show commands say.
type Switch struct {
	Name    Fact[string] `json:"name,omitzero"`
	Model   Fact[string] `json:"model,omitzero"`
	Release Fact[string] `json:"release,omitzero"`
	// Platform is the profile that fits the model, if one does.
	Platform Fact[string]  `json:"platform,omitzero"`
	Watchdog Fact[bool]    `json:"watchdog,omitzero"`
	Ports    []*SwitchPort `json:"ports"` // in order of first appearance
	Sections []Section     `json:"sections"`
}

// A SwitchPort is a physical port or a port-channel.
type SwitchPort struct {
	Name        string           `json:"name"` // in full, as in Ethernet1/5
	Description Fact[string]     `json:"description,omitzero"`
	Up          Fact[bool]       `json:"up,omitzero"`
	Rate        Fact[unit.Rate]  `json:"rate_gbps,omitzero"`
	MTU         Fact[unit.Bytes] `json:"mtu_bytes,omitzero"`
	Channel     Fact[string]     `json:"channel,omitzero"` // the port-channel that it is a member of

	PFCMode       Fact[string]             `json:"pfc_mode,omitzero"` // on, off or auto
	PFCActive     Fact[bool]               `json:"pfc_active,omitzero"`
	PFCPriorities Fact[device.PrioritySet] `json:"pfc_priorities,omitzero"`
	Watchdog      Fact[bool]               `json:"watchdog,omitzero"`

	Classes    []*Class    `json:"classes,omitempty"`
	Neighbours []Neighbour `json:"neighbours,omitempty"`
	Counts     Counts      `json:"counters,omitempty"`
	Note       string      `json:"note,omitempty"` // what the user typed after its row
}

// A Class holds the settings that a port shows for one group. They win over those that were typed.
type Class struct {
	Group  device.Group     `json:"qos_group"`
	NoDrop Fact[bool]       `json:"no_drop,omitzero"`
	MTU    Fact[unit.Bytes] `json:"mtu_bytes,omitzero"`
	Strict Fact[int]        `json:"strict,omitzero"`
	Weight Fact[int]        `json:"weight,omitzero"`
	Buffer Fact[unit.Bytes] `json:"buffer_bytes,omitzero"` // XOFF and the headroom above it
	XOFF   Fact[unit.Bytes] `json:"xoff_bytes,omitzero"`
	XON    Fact[unit.Bytes] `json:"xon_bytes,omitzero"`
}

// A Neighbour is what LLDP or CDP says is at the other end. A NIC often gives only a MAC address.
type Neighbour struct {
	Protocol        Fact[string] `json:"protocol"`
	System          string       `json:"system,omitempty"`
	Chassis         string       `json:"chassis,omitempty"`
	Port            string       `json:"port,omitempty"`
	PortDescription string       `json:"port_description,omitempty"`
	MAC             string       `json:"mac,omitempty"` // of the port, as aa:bb:cc:dd:ee:ff
	IsSwitch        Fact[bool]   `json:"is_switch,omitzero"`
}

// The measures that only switches have.
const (
	ECNMarked         Measure = "ecn_marked"
	WatchdogDrops     Measure = "watchdog_drops"
	WatchdogShutdowns Measure = "watchdog_shutdowns"
)
