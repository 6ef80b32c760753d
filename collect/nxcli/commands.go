// Package nxcli asks an NX-OS switch for its counters and QoS settings over SSH. Start at New.
// commands.go has all that is ever typed, terminal.go types it, and poller.go decides what to keep.
package nxcli

import (
	"regexp"
	"slices"
)

// The commands that the poller treats in a way of their own.
const (
	// ShowVersion opens every round: it gives the platform, and the uptime that shows a reboot.
	ShowVersion = "show version"
	// ShowConfig's reply is cut down to its QoS lines.
	ShowConfig = "show running-config"
	// AsJSON ends the forms that ask for JSON.
	AsJSON = " | json"
)

// Setup is typed once after logging in. It lasts for that login alone.
var Setup = []string{"terminal length 0", "terminal width 511"}

// A Family is the switches that take the same commands.
type Family int

// The families.
const (
	Nexus9000 Family = 1 << iota // and 3000, and any model that is not known
	Nexus5000                    // and 6000

	everyFamily = Nexus9000 | Nexus5000
)

var nexus5000 = regexp.MustCompile(`(?im)^\s*cisco nexus ?[56]\d{3}`)

// FamilyOf reads the reply to ShowVersion.
func FamilyOf(version string) Family {
	if nexus5000.MatchString(version) {
		return Nexus5000
	}
	return Nexus9000
}

// A Need says in which rounds a query is made.
type Need int

// The needs.
const (
	Counters Need = iota // every round
	Settings             // rounds with settings
	StandIn              // those, if ShowConfig gave no config
)

// A Query is one thing to ask a switch.
type Query struct {
	// Forms are tried in turn until one is answered.
	Forms    []string
	Need     Need
	families Family
}

func jsonOrText(command string) []string { return []string{command + AsJSON, command} }

// queries ask for all ports at once, so no name from a reply is ever typed. JSON is asked for where
// nxshow reads as much from it as from text: the PFC table's JSON lacks the bitmap of priorities, and
// the keys of the Nexus 5000's queues are not known. Counters that are compared come first, and together.
var queries = []Query{
	{[]string{"show interface priority-flow-control"}, Counters, everyFamily},
	{append(jsonOrText("show queuing"), "show queuing interface"), Counters, Nexus9000},
	{[]string{"show queuing interface"}, Counters, Nexus5000},
	{jsonOrText("show interface"), Counters, everyFamily},
	{jsonOrText("show interface counters errors"), Counters, everyFamily},
	{jsonOrText("show queuing pfc-queue detail"), Counters, Nexus9000},
	{jsonOrText("show hardware internal buffer info pkt-stats"), Counters, Nexus9000},
	{[]string{"show hardware profile buffer monitor all", "show hardware profile buffer monitor"}, Counters, Nexus5000},

	{jsonOrText("show lldp neighbors detail"), Settings, everyFamily},
	{jsonOrText("show cdp neighbors detail"), Settings, everyFamily},
	{[]string{"show port-channel summary"}, Settings, everyFamily},
	{[]string{ShowConfig}, Settings, everyFamily},

	{[]string{"show class-map"}, StandIn, everyFamily},
	{[]string{"show policy-map"}, StandIn, everyFamily},
	{[]string{"show policy-map system"}, StandIn, everyFamily},
	{[]string{"show policy-map interface"}, StandIn, everyFamily},
}

// jsonKeys give a key that nxshow reads in each command's JSON. A release that lacks it is asked for text.
var jsonKeys = map[string]string{
	"show queuing":                                 "ROW_queuing_interface",
	"show interface":                               "eth_mtu",
	"show interface counters errors":               "eth_fcs_err",
	"show queuing pfc-queue detail":                "wd-status",
	"show hardware internal buffer info pkt-stats": "max_cell_usage",
	"show lldp neighbors detail":                   "ROW_nbor_detail",
	"show cdp neighbors detail":                    "ROW_cdp_neighbor_detail_info",
}

// Queries returns what follows ShowVersion on a family of switches, in order.
func Queries(family Family) []Query {
	return slices.DeleteFunc(slices.Clone(queries), func(q Query) bool { return q.families&family == 0 })
}

// Commands lists every line that may be typed on any switch.
func Commands() []string {
	all := append(slices.Clone(Setup), ShowVersion)
	for _, q := range queries {
		for _, form := range q.Forms {
			if !slices.Contains(all, form) {
				all = append(all, form)
			}
		}
	}
	return all
}
