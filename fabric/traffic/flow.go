// Package traffic describes what hosts send. Every pattern comes down to a list of Flows (flow.go).
package traffic

import (
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A Flow is one queue pair and the payload that crosses it.
type Flow struct {
	From, To topology.PortID // NICs. Payload always moves From -> To, so To is the one that issues a READ
	Size     unit.Bytes      // Endless, or the whole payload; with Style.Bursts, that of each burst
	Start    unit.Time
	*Style        // never nil; shared by the flows of one pattern
	Waits    Gate // a gate at From that holds this flow's messages back
	Signals  Gate // a gate at To that each delivered message helps to open
}

// Endless is the Size of a flow that sends until it is stopped.
const Endless unit.Bytes = 0

// A Gate orders the steps of a collective at one NIC. Its level is the least number of messages
// delivered by any flow that signals it. A flow that waits on it may send Style.Lead + level messages.
type Gate int32

// NoGate is the Gate of an independent flow. Real gates count from 1.
const NoGate Gate = 0

// Verb is an RDMA operation.
type Verb string

// The verbs.
const (
	Write Verb = "write"
	Send  Verb = "send"
	Read  Verb = "read"
)

// Style is how a flow sends. The zero Style is one WRITE, as fast as congestion control allows.
type Style struct {
	At   source.Position // the scenario entry
	Verb Verb            // empty means Write
	// Message cuts the payload into messages of this size, of which Depth may be unfinished at once.
	// Zero means one message, and no bound.
	Message unit.Bytes
	Depth   int
	// ReceiveDepth is how many receives the other end keeps posted for SENDs; zero means UsualReceiveDepth.
	ReceiveDepth int
	// Bursts, when above zero, repeats the payload on the same queue pair, once Every so long. Each
	// burst is one message and is reported as a flow of its own; Message must then be zero.
	Bursts int
	Every  unit.Time
	// Stop, when above zero, is when an endless flow posts no more.
	Stop unit.Time
	// Rate, when above zero, is a fixed rate on the wire that ignores CNPs.
	Rate unit.Rate
	// Window, when above zero, replaces the sending NIC's bound on unacknowledged payload.
	Window unit.Bytes
	// DSCP, when set, replaces the sending NIC's, which can put the flow in a lossy class.
	DSCP   setting.Value[device.DSCP]
	NotECT bool // its packets are not ECN-capable
	// UDPPort is the destination port that ECMP hashes; zero means RoCEv2's 4791.
	UDPPort uint16
	Job     string // the collective that the flow is part of; unique to it
	Lead    int    // see Gate
	// Role is the flow's part in a ping-pong. A Ping with Every above zero is posted no more often than that.
	Role Role
}

// The depths of perftest's queues, which hold where a host's processors are modelled and a flow gives none.
const (
	UsualSendDepth    = 128
	UsualReceiveDepth = 512
)
