// Package tap describes the frames that pass a simulated port, for whatever records them. Start at Frame.
package tap

import (
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A Tap watches both directions of one port's link.
type Tap struct {
	Port topology.PortID
	// Record is given the frames in order of time, by one goroutine. It must not keep the pointer.
	Record func(*Frame)
}

// Kind is what a frame is for.
type Kind uint8

// The kinds. Data goes from a flow's From to its To, and the next four go back.
const (
	Data Kind = iota
	ACK
	NAK
	CNP
	ReadRequest
	PFC
	LinkPause
)

// A Frame is one frame in the terms of the wire protocol.
type Frame struct {
	At     unit.Time       // when its first bit passes the tapped port
	Sender topology.PortID // that port, or its peer
	Kind   Kind

	// Of RoCE frames.
	Flow        int // its index in the experiment
	Label       device.Label
	ECT, CE     bool
	Echo        bool      // an ACK or NAK that stands in for a CNP
	NotReadyFor unit.Time // above zero on an RNR NAK: the wait that it asks for
	PSN         int64     // never wraps. An ACK names the last packet received, a NAK the first one missing
	AckRequest  bool
	Opens, Ends bool       // a message
	Payload     unit.Bytes // of Data
	Offset      unit.Bytes // in the flow, of the packet that PSN names
	Length      unit.Bytes // from there to the end of the message, or of what a ReadRequest asks for
	Messages    int64      // complete, up to the packet that PSN names

	// Of pauses. A LinkPause names priority 0.
	Priorities device.PrioritySet
	Quanta     [device.Priorities]uint16 // zero resumes
}
