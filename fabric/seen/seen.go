// Package seen holds what real devices show of themselves, in no vendor's terms. Readers fill it in,
// and checks and imports read it without knowing which reader did. Start at Switch (switch.go),
// Host (host.go) and Cluster (cluster.go). Everything may be missing, and whatever is there says
// where it was read.
package seen

import (
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A Fact is a value and the line that shows it. The zero Fact is unknown.
type Fact[T any] struct {
	V     T               `json:"value"`
	At    source.Position `json:"source"`
	Known bool            `json:"-"`
}

// Shown returns a known fact.
func Shown[T any](v T, at source.Position) Fact[T] { return Fact[T]{v, at, true} }

// Spell writes the value in some way, or nothing if it is unknown.
func (f Fact[T]) Spell(how func(T) string) string {
	if !f.Known {
		return ""
	}
	return how(f.V)
}

// IsZero lets a field tagged omitzero be left out of JSON when it is unknown.
func (f Fact[T]) IsZero() bool { return !f.Known }

// Take replaces f by a later reading, if that is known.
func (f *Fact[T]) Take(later Fact[T]) {
	if later.Known {
		*f = later
	}
}

// A Count is one counter of a port, or of one priority or group on it.
type Count struct {
	Measure  Measure                          `json:"measure"`
	Priority counter.Reading[device.Priority] `json:"priority"`
	Group    counter.Reading[device.Group]    `json:"qos_group"`
	Value    uint64                           `json:"value"`
	Label    string                           `json:"label"` // the device's own name for it
	At       source.Position                  `json:"source"`
	// Other is the value of a reading that this one replaced. Files do not say which was taken first.
	Other counter.Reading[uint64] `json:"-"`
	// Narrow is true of a counter of 32 bits, which starts again at zero when it is full.
	Narrow bool `json:"narrow,omitempty"`
	// Passing is true of one that starts again with each event, so that two readings tell no growth.
	Passing bool `json:"passing,omitempty"`
}

// A Subject is what a count counts, whatever its label.
type Subject struct {
	Measure  Measure
	Priority counter.Reading[device.Priority]
	Group    counter.Reading[device.Group]
}

// Subject returns what c counts.
func (c Count) Subject() Subject { return Subject{c.Measure, c.Priority, c.Group} }

// A Measure says what a counter counts.
type Measure string

// The measures of switch ports and NICs alike. Each side's own are beside its types.
const (
	TxBytes      Measure = "tx_bytes"
	RxBytes      Measure = "rx_bytes"
	TxPackets    Measure = "tx_packets"
	RxPackets    Measure = "rx_packets"
	PauseTx      Measure = "pause_tx" // PFC frames; a device may count resumes too
	PauseRx      Measure = "pause_rx"
	LinkPauseTx  Measure = "link_pause_tx" // IEEE 802.3x
	LinkPauseRx  Measure = "link_pause_rx"
	IngressDrops Measure = "ingress_drops"
	EgressDrops  Measure = "egress_drops"
	CRCErrors    Measure = "crc_errors"
)

// Counts are the counters of one port. Several commands may each show the same one.
type Counts []Count

// Of returns the last reading of a measure for the port as a whole.
func (counts Counts) Of(m Measure) (Count, bool) {
	return counts.last(Subject{Measure: m})
}

// OfPriority returns the last reading of a measure for one priority.
func (counts Counts) OfPriority(m Measure, p device.Priority) (Count, bool) {
	return counts.last(Subject{Measure: m, Priority: counter.Of(p)})
}

// OfGroup returns the last reading of a measure for one group.
func (counts Counts) OfGroup(m Measure, g device.Group) (Count, bool) {
	return counts.last(Subject{Measure: m, Group: counter.Of(g)})
}

// Has reports whether any of the counts is of that subject.
func (counts Counts) Has(s Subject) bool {
	_, found := counts.last(s)
	return found
}

func (counts Counts) last(like Subject) (Count, bool) {
	for i := len(counts) - 1; i >= 0; i-- {
		if c := &counts[i]; c.Priority == like.Priority && c.Group == like.Group && c.Measure == like.Measure {
			return *c, true
		}
	}
	return Count{}, false
}

// Timing says what time a device's counters cover.
type Timing struct {
	// Interval is known when they were read more than once. Each count is then its growth over that
	// time. Otherwise it is all that has added up since it was last cleared.
	Interval Fact[unit.Time] `json:"interval_us,omitzero"`
	// Simulated is true of a device that says it is not real. Its Interval is in simulated time.
	Simulated bool `json:"simulated,omitempty"`
}

// A Section is a part of a file and what was made of it.
type Section struct {
	At   source.Position `json:"source"`
	Kind string          `json:"kind"` // such as "show interface" or "ethtool -S (mlx5)"
	// Skipped is why it was not read; empty when it was.
	Skipped string `json:"skipped,omitempty"`
}
