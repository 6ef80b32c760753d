package capture

import (
	"regexp"
	"strings"

	"github.com/rocelab/rocelab/fabric/unit"
)

// FormatVersion is that of the captures that are written, and the newest that can be read.
const FormatVersion = 1

const (
	formatName   = "rocelab capture"
	manifestFile = "manifest.json"
	snapshotFile = "snapshot.json"
	commandFile  = "command.txt"
)

// A Manifest sums up a capture. Its size does not depend on the number of snapshots.
type Manifest struct {
	Format         string   `json:"format"`
	Version        int      `json:"version"`
	RocelabVersion string   `json:"rocelab_version"`
	Simulated      bool     `json:"simulated"` // true if any device is
	Snapshots      int      `json:"snapshots"`
	Devices        []Member `json:"devices"`
}

// A Member is one device's part in a whole capture.
type Member struct {
	Name       string `json:"name"`
	Kind       Kind   `json:"kind"`
	Pace       Pace   `json:"pace,omitzero"`
	Failures   int    `json:"failures"` // the snapshots in which it has an error
	FirstError string `json:"first_error,omitempty"`
	LastError  string `json:"last_error,omitempty"`
}

// A Pace is the simulated time that passes in one second of a capture's clock. A real device has none.
type Pace unit.Time

// MarshalText writes the pace with its unit.
func (p Pace) MarshalText() ([]byte, error) { return []byte(unit.Time(p).String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (p *Pace) UnmarshalText(text []byte) error { return (*unit.Time)(p).UnmarshalText(text) }

var noticePace = regexp.MustCompile(`^[\d.]+ ?\pL+`)

// Pace returns the pace that a SimulatedNotice in one of the replies gives, or zero.
func (d Device) Pace() (pace Pace) {
	for _, reply := range d.Replies {
		if _, rest, found := strings.Cut(reply.Text, noticeLead); found && pace.UnmarshalText([]byte(noticePace.FindString(rest))) == nil {
			return pace
		}
	}
	return 0
}

const clockLead = "Its clock reads "

// ClockNotice follows the SimulatedNotice of a device that may fall behind its pace, or stop. It gives
// the simulated time of the round's counters.
func ClockNotice(now unit.Time) string { return clockLead + now.String() + "." }

// Clock returns the time that a ClockNotice gives in one of the replies that came by a way.
func (d Device) Clock(via Via) (now unit.Time, known bool) {
	for _, reply := range d.Replies {
		if reply.Via != via {
			continue
		}
		if _, rest, found := strings.Cut(reply.Text, clockLead); found {
			err := now.UnmarshalText([]byte(noticePace.FindString(rest)))
			return now, err == nil
		}
	}
	return 0, false
}
