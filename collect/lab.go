// Package collect turns the files that people bring from a real fabric into a Lab. Start at Read.
//
// read.go finds the files, readers.go tells what each holds, sort.go tells whose it is, devices.go
// makes the switches (switch.go) and hosts, and links.go cables them. A capture folder's snapshots go through a
// Tally (tally.go), which turns counters into their growth (growth.go). Each format has its reader in a package below.
package collect

import (
	"fmt"
	"slices"

	"github.com/rocelab/rocelab/collect/pcap"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A Lab is all that a set of files says of a fabric. A device's name is unknown when neither its text
// nor its files' names give one.
type Lab struct {
	Switches []*Switch
	Hosts    []*seen.Host
	Cluster  seen.Cluster
	Captures []*pcap.Summary
	Links    []Link
	Files    []string         // those that were read
	Skipped  []source.Problem // the files in folders that nothing reads
	Notes    []source.Problem // what was read but could not be used

	hostnames map[string]string // the names in a capture of devices that call themselves something else, by seen.NameKey
}

// Remarks returns the notes and the first of the skipped files, for standard error.
func (l *Lab) Remarks() []source.Problem {
	const mostListed = 10
	remarks := slices.Clone(l.Notes)
	for i, skipped := range l.Skipped {
		if i == mostListed {
			return append(remarks, source.Problem{Message: fmt.Sprintf("%d more skipped: inspect --verbose lists them", len(l.Skipped)-i)})
		}
		remarks = append(remarks, source.Problem{At: skipped.At, Message: "skipped: " + skipped.Message})
	}
	return remarks
}

// Workloads returns what runs on a host's CPUs: each one's pinned CPUs, request, limit and control group.
func (l *Lab) Workloads(h *seen.Host) []*seen.Workload {
	isOnly := len(l.Cluster.Nodes) <= 1 && !slices.ContainsFunc(l.Hosts, func(other *seen.Host) bool { return other != h && other.Compute != nil })
	return l.Cluster.Workloads(h, isOnly && (h.Compute != nil || len(l.Hosts) == 1))
}

// Simulated reports whether some device or packet capture says that it is not real.
func (l *Lab) Simulated() bool {
	return slices.ContainsFunc(l.Switches, func(sw *Switch) bool { return sw.Simulated }) ||
		slices.ContainsFunc(l.Hosts, func(h *seen.Host) bool { return h.Simulated }) ||
		slices.ContainsFunc(l.Captures, func(c *pcap.Summary) bool { return c.Simulated })
}

// A Link is one cable.
type Link struct {
	Ends [2]End          `json:"ends"`
	At   source.Position `json:"source"`
	// Rate and Delay are zero when unknown.
	Rate    unit.Rate `json:"rate_gbps,omitzero"`
	Delay   unit.Time `json:"delay_us,omitzero"`
	Channel string    `json:"channel,omitempty"`
}

// An End is a switch's port or a host's NIC. The pointers are nil where no file describes the device.
type End struct {
	Device   string `json:"device"` // empty when nothing names it
	Port     string `json:"port,omitempty"`
	MAC      string `json:"mac,omitempty"`
	IsSwitch bool   `json:"is_switch"`

	Switch *Switch    `json:"-"`
	Host   *seen.Host `json:"-"`
	NIC    *seen.NIC  `json:"-"`
}
