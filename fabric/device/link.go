// Package device describes one switch model (switch.go, class.go) and one NIC model (nic.go,
// dcqcn.go) as settings. A platform or NIC profile is a set of values for them, and the `key` tags
// are the names that scenario files use.
package device

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/unit"
)

// Three numberings that are often equal and must not be confused.
type (
	// DSCP is the code point in the IP header, 0 to 63.
	DSCP int8
	// Group is a switch's internal class (an NX-OS qos-group), 0 to 7. It picks the queue.
	Group int8
	// Priority is the 802.1p class of service, 0 to 7. PFC frames name it.
	Priority int8
)

// Sizes of the three numberings.
const (
	DSCPs      = 64
	Groups     = 8
	Priorities = 8
)

// Frame sizes that IEEE 802.3 and 802.1Q fix.
const (
	ShortestFrame  unit.Bytes = 64
	EthernetFrame  unit.Bytes = 18 // header and FCS, which an MTU leaves out
	VLANTag        unit.Bytes = 4
	PauseQuantum   unit.Bytes = 64 // 512 bit times
	PreambleAndGap unit.Bytes = 20
)

// Wire is how a port puts frames on its link.
type Wire struct {
	Gap setting.Value[unit.Bytes] `key:"gap" max:"64B"` // preamble and inter-frame gap
	// Tick, when set, cuts every frame time down to a multiple of itself.
	Tick setting.Value[unit.Time] `key:"tick" zero:"exact" max:"1ns"`
}

// Pause is a port's IEEE 802.1Qbb machinery, shared by all its priorities.
type Pause struct {
	Enabled setting.Value[bool] `key:"enabled"` // false: it neither sends nor obeys pauses
	// Quanta is the timer in the pauses it sends; with zero they hold until a resume.
	Quanta setting.Value[int] `key:"quanta" zero:"forever" min:"256" max:"65535"`
	// Refresh is the part of that timer after which a pause is repeated.
	Refresh setting.Value[unit.Fraction] `key:"refresh" min:"10%" max:"100%"`
	// Reaction runs from the end of a received PFC frame until the port obeys it.
	Reaction setting.Value[unit.Time]  `key:"reaction" max:"10ms"`
	Frame    setting.Value[unit.Bytes] `key:"frame" min:"32B" max:"128B"`
}

// A PrioritySet holds a bit for each priority, as a PFC frame does.
type PrioritySet uint8

// EveryPriority is the full set.
const EveryPriority = ^PrioritySet(0)

// Set returns the set that holds only p.
func (p Priority) Set() PrioritySet { return 1 << p }

// Has reports whether p is in the set.
func (s PrioritySet) Has(p Priority) bool { return s&p.Set() != 0 }

// String lists the priorities, as in 3,4.
func (s PrioritySet) String() string {
	var members []string
	for p := range Priority(Priorities) {
		if s.Has(p) {
			members = append(members, strconv.Itoa(int(p)))
		}
	}
	return strings.Join(members, ",")
}

// UnmarshalText reads a list such as 3,4.
func (s *PrioritySet) UnmarshalText(text []byte) error {
	*s = 0
	for member := range strings.SplitSeq(string(text), ",") {
		p, err := strconv.ParseUint(strings.TrimSpace(member), 10, 3)
		if err != nil {
			return fmt.Errorf("%q is not a list of priorities: write numbers from 0 to 7, such as 3,4", text)
		}
		*s |= Priority(p).Set()
	}
	return nil
}
