package seen

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A Switch is what one switch's show commands say.
type Switch struct {
	Name    Fact[string] `json:"name,omitzero"`
	Model   Fact[string] `json:"model,omitzero"`
	Release Fact[string] `json:"release,omitzero"`
	// Uptime is the time since the switch, or its SNMP agent, started. It tells of a reboot between readings.
	Uptime Fact[time.Duration] `json:"-"`
	// Platform is the profile that fits the model, if one does.
	Platform Fact[string]  `json:"platform,omitzero"`
	Watchdog Fact[bool]    `json:"watchdog,omitzero"`
	Ports    []*SwitchPort `json:"ports"` // in order of first appearance
	// Internal ports join the chips of one switch. They can pause, but no cable reaches them.
	Internal []*SwitchPort `json:"internal_ports,omitempty"`
	Pools    []*Pool       `json:"buffer_pools,omitempty"`
	Sections []Section     `json:"sections"`
	Timing
}

// A SwitchPort is a physical port or a port-channel.
type SwitchPort struct {
	Name        string           `json:"name"` // in full, as in Ethernet1/5
	Description Fact[string]     `json:"description,omitzero"`
	Up          Fact[bool]       `json:"up,omitzero"`
	Rate        Fact[unit.Rate]  `json:"rate_gbps,omitzero"`
	MTU         Fact[unit.Bytes] `json:"mtu_bytes,omitzero"`
	Channel     Fact[string]     `json:"channel,omitzero"` // the port-channel that it is a member of
	MAC         Fact[string]     `json:"mac,omitzero"`     // as aa:bb:cc:dd:ee:ff

	// RxLoad and TxLoad are means over the last 30 seconds or more.
	RxLoad  Fact[unit.Rate] `json:"rx_gbps,omitzero"`
	TxLoad  Fact[unit.Rate] `json:"tx_gbps,omitzero"`
	Cleared Fact[string]    `json:"counters_cleared,omitzero"` // how long ago, or never
	// Discontinuity is the Uptime at which the counters last jumped (ifCounterDiscontinuityTime, RFC 2863).
	Discontinuity Fact[time.Duration] `json:"-"`
	// ObeysLinkPause and SendsLinkPause concern IEEE 802.3x, not PFC.
	ObeysLinkPause Fact[bool] `json:"obeys_link_pause,omitzero"`
	SendsLinkPause Fact[bool] `json:"sends_link_pause,omitzero"`

	PFCMode       Fact[string]             `json:"pfc_mode,omitzero"` // on, off or auto
	PFCActive     Fact[bool]               `json:"pfc_active,omitzero"`
	PFCPriorities Fact[device.PrioritySet] `json:"pfc_priorities,omitzero"`
	Watchdog      Fact[bool]               `json:"watchdog,omitzero"`

	Classes    []*Class       `json:"classes,omitempty"`
	Neighbours []Neighbour    `json:"neighbours,omitempty"`
	Samples    []BufferSample `json:"buffer_samples,omitempty"`
	// Counts hold the latest value under each label. Where labels share a measure, the largest is last.
	Counts Counts `json:"counters,omitempty"`
	Note   string `json:"note,omitempty"` // what the user typed after its row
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
	// Priority is the one that the group pauses.
	Priority Fact[device.Priority] `json:"priority,omitzero"`

	// ECN is false when WRED drops instead of marking.
	ECN   Fact[bool]       `json:"ecn,omitzero"`
	Kmin  Fact[unit.Bytes] `json:"kmin_bytes,omitzero"`
	Kmax  Fact[unit.Bytes] `json:"kmax_bytes,omitzero"`
	Pmax  Fact[int]        `json:"pmax_percent,omitzero"`
	Depth Fact[unit.Bytes] `json:"depth_bytes,omitzero"` // at the instant of the command
}

// EnsureClass returns a group's settings, which it adds in their place if need be.
func (p *SwitchPort) EnsureClass(group device.Group) *Class {
	i, found := slices.BinarySearchFunc(p.Classes, group, func(c *Class, g device.Group) int { return cmp.Compare(c.Group, g) })
	if !found {
		p.Classes = slices.Insert(p.Classes, i, &Class{Group: group})
	}
	return p.Classes[i]
}

// A Pool is a part of the shared buffer, counted in cells.
type Pool struct {
	Name string       `json:"name"` // its module, slice and column
	Used Fact[uint64] `json:"used_cells,omitzero"`
	Free Fact[uint64] `json:"free_cells,omitzero"`
	Peak Fact[uint64] `json:"peak_cells,omitzero"`
	Size Fact[uint64] `json:"size_cells,omitzero"`
}

// A BufferSample sums up polls of a port's buffer, made 250 ms or more apart. They miss the
// microbursts that cause marks and pauses, so a low value rules out neither.
type BufferSample struct {
	Buffer string           `json:"buffer"` // ingress, egress unicast or egress multicast
	Window string           `json:"window"` // such as 5sec, then min, max or avg if the switch says which
	Used   Fact[unit.Bytes] `json:"used_bytes"`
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
	WatchdogRestores  Measure = "watchdog_restores"
	// SliceIngressDrops are those of all ports that share the port's slice: never add them up.
	SliceIngressDrops Measure = "slice_ingress_drops"
)

// Counters returns the port's counts in the form that a simulation gives. Node and Peer are empty.
func (p *SwitchPort) Counters() counter.Port {
	port := counter.Port{Port: p.Name, Counters: counters(p.Total)}
	if p.PFCMode.Known {
		port.Shown = &counter.Shown{
			At:            p.PFCMode.At,
			PFCMode:       p.PFCMode.V,
			PFCActive:     counter.Reading[bool]{V: p.PFCActive.V, Known: p.PFCActive.Known},
			PFCPriorities: counter.Reading[device.PrioritySet]{V: p.PFCPriorities.V, Known: p.PFCPriorities.Known},
			Note:          p.Note,
		}
	}
	for priority := range device.Priority(device.Priorities) {
		class := counter.Class{Priority: priority}
		for _, c := range p.Classes {
			if c.Priority.Known && c.Priority.V == priority {
				class.Group = counter.Of(c.Group)
			}
		}
		class.Counters = counters(func(m Measure) counter.Count {
			count, ok := p.Counts.OfPriority(m, priority)
			if !ok && class.Group.Known {
				count, ok = p.Counts.OfGroup(m, class.Group.V)
			}
			return reading(count.Value, ok)
		})
		if class.PauseTx.V > 0 || class.PauseRx.V > 0 || class.TxPackets.V > 0 {
			port.Priorities = append(port.Priorities, class)
		}
	}
	return port
}

// Total is the port's own count, or the sum over its groups if that is more: some switches leave
// their queues' drops out of the port's.
func (p *SwitchPort) Total(m Measure) counter.Count {
	own, known := p.Counts.Of(m)
	var sum uint64
	for group := range device.Group(device.Groups) {
		count, ok := p.Counts.OfGroup(m, group)
		sum, known = sum+count.Value, known || ok
	}
	return reading(max(own.Value, sum), known)
}

func reading(v uint64, known bool) counter.Count {
	return counter.Count{V: int64(min(v, math.MaxInt64)), Known: known}
}

func counters(of func(Measure) counter.Count) counter.Counters {
	bytes := of(TxBytes)
	c := counter.Counters{
		TxBytes:           counter.Reading[unit.Bytes]{V: unit.Bytes(bytes.V), Known: bytes.Known},
		TxPackets:         of(TxPackets),
		PauseTx:           of(PauseTx),
		PauseRx:           of(PauseRx),
		ECNMarked:         of(ECNMarked),
		WatchdogShutdowns: of(WatchdogShutdowns),
	}
	// No drops on one side say nothing of the other.
	in, out := of(IngressDrops), of(EgressDrops)
	drops := uint64(in.V) + uint64(max(out.V, of(WatchdogDrops).V))
	c.Drops = reading(drops, drops > 0 || in.Known && out.Known)
	return c
}
