package pcap

import (
	"net/netip"

	"github.com/rocelab/rocelab/collect/pcap/roce"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/unit"
)

// Limits that bound memory. Frames past them still count in the totals.
const (
	MostQueuePairs   = 16_000 // each direction is one
	MostPauseSenders = 4096
)

// A Summary is what a capture shows.
type Summary struct {
	File      string `json:"file"`
	Simulated bool   `json:"simulated"`
	// Incomplete says where and why reading stopped before the end. The rest covers the frames before it.
	Incomplete string                     `json:"incomplete,omitempty"`
	Duration   unit.Time                  `json:"duration_us"`
	LinkRate   counter.Reading[unit.Rate] `json:"link_gbps"`
	Frames     Frames                     `json:"frames"`
	Totals     Totals                     `json:"totals"`
	Opcodes    []OpcodeCount              `json:"opcodes"`
	QueuePairs []*QP                      `json:"qps"`    // in order of first appearance
	Pauses     []Pause                    `json:"pauses"` // likewise by sender, then by priority
	Notes      []string                   `json:"notes"`  // what to know before trusting the numbers
}

// Frames counts a capture's frames. The six kinds add up to All.
type Frames struct {
	All        int64 `json:"all"`
	RoCEv2     int64 `json:"roce_v2"`
	RoCEv1     int64 `json:"roce_v1"`
	PFC        int64 `json:"pfc"`
	LinkPause  int64 `json:"link_pause"`
	Other      int64 `json:"other"`
	Unreadable int64 `json:"unreadable"` // cut off or damaged before the kind, or the BTH, could be read

	Mirrored int64         `json:"mirrored"` // inside ERSPAN
	Dropped  counter.Count `json:"dropped"`  // by the capturing host, where the file says
	// Of the RoCE frames.
	CutOff    int64 `json:"cut_off"` // so that the ICRC could not be checked
	BadICRC   int64 `json:"bad_icrc"`
	Untracked int64 `json:"untracked"` // of queue pairs past MostQueuePairs
}

// Totals sum up all RoCE frames.
type Totals struct {
	Marked int64 `json:"ce_marked"`
	CNPs   int64 `json:"cnps"`
	// These are unknown when the frames that would show them are absent, cut off or not tracked.
	NAKs          counter.Count `json:"naks"`
	Gaps          counter.Count `json:"psn_gaps"`
	Retransmitted counter.Count `json:"retransmitted"`
}

// An OpcodeCount is the number of frames with one BTH opcode.
type OpcodeCount struct {
	Opcode roce.Opcode `json:"opcode"`
	Name   string      `json:"name"`
	Frames int64       `json:"frames"`
}

// A QP is one direction of a queue pair: the frames from one address to one queue pair number.
type QP struct {
	From   netip.Addr `json:"from"` // a GID in RoCEv1
	To     netip.Addr `json:"to"`
	Number uint32     `json:"qp"`
	// Source is the sender's own number, known once the two directions have been paired.
	Source counter.Reading[uint32] `json:"source_qp"`
	// Copy is above zero when the file holds the same direction from several interfaces or sessions.
	Copy    int   `json:"copy"`
	Version int   `json:"roce_version"`
	Frames  int64 `json:"frames"`
	// Feedback is how many of the frames are ACKs, NAKs and CNPs.
	Feedback int64                      `json:"feedback_frames"`
	Payload  unit.Bytes                 `json:"payload_bytes"` // retransmissions included
	Rate     counter.Reading[unit.Rate] `json:"rate_gbps"`     // of payload, from its first frame to its last
	DSCPs    []device.DSCP              `json:"dscp"`          // of all but CNPs
	CNPDSCPs []device.DSCP              `json:"cnp_dscp"`
	// Priorities are those of VLAN tags, on all but CNPs.
	Priorities []device.Priority `json:"vlan_priorities"`
	NotECT     int64             `json:"not_ect"` // frames with payload that no switch may mark
	Marked     int64             `json:"ce_marked"`

	// These are unknown with no requests or READ responses to follow.
	Gaps          counter.Count `json:"psn_gaps"`
	Missing       counter.Count `json:"psns_skipped"`
	Retransmitted counter.Count `json:"retransmitted"`
	Restarts      int64         `json:"psn_restarts"` // jumps too long to be loss

	Sent Feedback `json:"sent"` // in these frames, about the other direction
	// Received is the other direction's Sent.
	Received  counter.Reading[Feedback] `json:"received"`
	MarkToCNP counter.Reading[Delay]    `json:"mark_to_cnp"`
}

// Feedback is what a receiver tells a sender.
type Feedback struct {
	CNPs   int64 `json:"cnps"`
	Echoes int64 `json:"becn_echoes"` // other frames with the BECN bit
	// These are unknown when an ACK was cut off before its AETH.
	NAKs         counter.Count `json:"naks"` // of every kind
	SequenceNAKs counter.Count `json:"sequence_naks"`
	RNRNAKs      counter.Count `json:"rnr_naks"`
}

// A Delay sums up the times from the first mark of an episode to the next CNP.
type Delay struct {
	Episodes int64     `json:"episodes"`
	Min      unit.Time `json:"min_us"`
	Mean     unit.Time `json:"mean_us"`
	Max      unit.Time `json:"max_us"`
}

// A Pause is what one port asked of its peer for one priority.
type Pause struct {
	Sender    string                           `json:"sender"`   // a MAC address
	Copy      int                              `json:"copy"`     // as for a QP; a switch may also use one address on many ports
	Priority  counter.Reading[device.Priority] `json:"priority"` // none for an 802.3x PAUSE
	Pauses    int64                            `json:"pauses"`
	Resumes   int64                            `json:"resumes"`
	MaxQuanta uint16                           `json:"max_quanta"`
	// These are unknown without the link's speed.
	Paused  counter.Reading[unit.Time] `json:"paused_us"`
	Longest counter.Reading[unit.Time] `json:"longest_us"`
}
