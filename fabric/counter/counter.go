// Package counter holds a snapshot of port counters. The simulator and the readers of real devices
// both produce it, so an analysis need not know which did. Start at Port; registers.go has what a
// simulated device could count.
package counter

import (
	"encoding/json"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A Reading is a value that may be unknown. Unknown is not zero: it is null in JSON.
type Reading[T any] struct {
	V     T
	Known bool
}

// Of returns a known reading.
func Of[T any](v T) Reading[T] { return Reading[T]{v, true} }

// MarshalJSON writes the value, or null.
func (r Reading[T]) MarshalJSON() ([]byte, error) {
	if !r.Known {
		return []byte("null"), nil
	}
	return json.Marshal(r.V)
}

// Count is a number of frames or events.
type Count = Reading[int64]

// Counters are kept for a port and for each of its classes. Marks and queues concern the egress
// side, pauses sent the ingress side. Depths are buffer occupancy, in whole cells.
type Counters struct {
	TxBytes   Reading[unit.Bytes] `json:"tx_bytes"`
	TxPackets Count               `json:"tx_packets"`
	PauseTx   Count               `json:"pause_tx"` // a simulation counts resumes apart; a device may not
	PauseRx   Count               `json:"pause_rx"`
	ResumeTx  Count               `json:"resume_tx"`
	Paused    Reading[unit.Time]  `json:"paused_us"` // how long its peer held it
	// ECNMarked includes packets that an earlier switch had marked too.
	ECNMarked Count     `json:"ecn_marked"`
	Drops     Count     `json:"drops"`
	DropsBy   DropCount `json:"drops_by,omitempty"`
	// The queue is all that waits for the port, VOQs included; the egress queue leaves them out.
	QueueMean  Reading[unit.Bytes] `json:"queue_mean_bytes"`
	QueueMax   Reading[unit.Bytes] `json:"queue_max_bytes"`
	EgressMean Reading[unit.Bytes] `json:"egress_mean_bytes"`
	EgressMax  Reading[unit.Bytes] `json:"egress_max_bytes"`
	// IngressMax is the most that PFC accounting held against the port, HeadroomMax the part in headroom.
	IngressMax        Reading[unit.Bytes] `json:"ingress_max_bytes"`
	HeadroomMax       Reading[unit.Bytes] `json:"headroom_max_bytes"`
	WatchdogShutdowns Count               `json:"watchdog_shutdowns"`
	FirstMark         Reading[unit.Time]  `json:"first_mark_us"`
	FirstPause        Reading[unit.Time]  `json:"first_pause_us"`
}

// A Port is one port of a switch or host.
type Port struct {
	Node string `json:"node"`
	Port string `json:"port"`
	Peer string `json:"peer"` // as topology.Graph.PortName gives it; empty when unknown
	Counters
	Priorities []Class `json:"priorities"` // those that carried traffic or pauses
	// Shown is what a device printed beside the counters; a simulation has none.
	Shown *Shown `json:"shown,omitempty"`
}

// A Class is one queue of a port.
type Class struct {
	Priority device.Priority       `json:"priority"`
	Group    Reading[device.Group] `json:"qos_group"` // NICs have none
	Counters
	// MarkerMax is the greatest depth that the marker compared with its thresholds.
	MarkerMax Reading[unit.Bytes] `json:"marker_max_bytes"`
}

// Shown is a device's own account of a port.
type Shown struct {
	At            source.Position             `json:"source"`
	PFCMode       string                      `json:"pfc_mode"` // on, off or auto
	PFCActive     Reading[bool]               `json:"pfc_active"`
	PFCPriorities Reading[device.PrioritySet] `json:"pfc_priorities"`
	Note          string                      `json:"note,omitempty"` // what the user typed after the row
}

// DropCause is why a frame was dropped.
type DropCause string

// The causes. The first three are counted at the ingress port, the rest at the egress port.
const (
	DropHeadroom DropCause = "headroom"       // a lossless class overran its headroom
	DropIngress  DropCause = "ingress_buffer" // a lossy class filled its VOQ, or a NIC's buffer
	DropMTU      DropCause = "mtu"
	DropEgress   DropCause = "egress_limit"
	DropWRED     DropCause = "wred"
	DropWatchdog DropCause = "watchdog"
	DropLink     DropCause = "link" // lost on a faulty or failed link
)

// DropCount splits a number of drops by cause.
type DropCount map[DropCause]int64
