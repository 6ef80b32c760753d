// Package capture is the stored form of what devices replied: raw text with secrets removed, and
// manifests. It fetches and parses nothing. Start at Snapshot; Create writes a capture and Open reads one.
package capture

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/rocelab/rocelab/fabric/unit"
)

// A Snapshot is one round of replies from every device.
type Snapshot struct {
	Label   string   `json:"label,omitempty"` // such as before or after
	Devices []Device `json:"devices"`
	// Folder is where it was read from; empty for one that is only in memory.
	Folder string `json:"-"`
}

// A Device is what one switch or host replied in one round.
type Device struct {
	Name    string  `json:"name"`
	Kind    Kind    `json:"kind"`
	Replies []Reply `json:"replies"`
	// Error is why the round is incomplete. The replies that came before it are kept.
	Error string `json:"error,omitempty"`
}

// A Kind says which readers understand a device.
type Kind string

// The kinds.
const (
	NXOS  Kind = "nxos"
	Linux Kind = "linux"
)

// Via is a way to reach a device.
type Via string

// The ways.
const (
	SSH   Via = "ssh"
	SNMP  Via = "snmp"
	Local Via = "local"
)

// A Reply is the answer to one command or one walk.
type Reply struct {
	Via     Via       `json:"via"`
	Command string    `json:"command"`
	At      time.Time `json:"at"` // when the device read its counters, as nearly as can be told
	// Unknown is why there is no text: the account may not run the command, or the device lacks it.
	Unknown string `json:"unknown,omitempty"`
	Text    string `json:"-"` // without the prompt and the command's echo
	// File and Bytes say where in its snapshot's folder the text is stored. The Writer sets them.
	File  string `json:"file,omitempty"`
	Bytes int    `json:"bytes,omitempty"`
}

// heading is the first line of a reply's file. It gives the command as a log would, so that the file
// reads the same when it is copied out of its capture. A walk needs none.
func (d Device) heading(r Reply) string {
	switch command := strings.ReplaceAll(r.Command, "\n", "; "); {
	case r.Via == SNMP:
		return ""
	case d.Kind == Linux:
		return "$ " + command + "\n"
	default:
		return "`" + command + "`\n" // as show tech-support does
	}
}

// Content returns what the file of one of the device's replies holds.
func (d Device) Content(r Reply) string {
	if strings.HasSuffix(r.Text, "\n") {
		return d.heading(r) + r.Text
	}
	return d.heading(r) + r.Text + "\n"
}

// A Poller reads one device, in one way, over one login.
type Poller interface {
	// Login does nothing if it has succeeded before and the connection still stands.
	Login(ctx context.Context) error
	// Poll returns one round of replies, and those that it got before an error. Settings are asked
	// for only when withSettings is true; counters always are.
	Poll(ctx context.Context, withSettings bool) ([]Reply, error)
	Close() error
}

// ErrRejected is wrapped by a Poller's error when the device refused the credentials. They must
// not be tried again, as that locks TACACS accounts.
var ErrRejected = errors.New("the credentials were rejected")

const noticeLead = "SIMULATED by rocelab, not a real device. Each second stands for "

// SimulatedNotice is the line by which a simulated device says so in one of its replies. Pace is
// the simulated time that passes in one second of the capture's clock.
func SimulatedNotice(pace unit.Time) string { return noticeLead + pace.String() + "." }
