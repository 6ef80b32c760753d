// Package linux asks a Linux host, over SSH or where rocelab runs, for its NICs' counters and
// settings. Start at Over or Local. commands.go has all that is ever run.
package linux

import "strings"

// The words in a query that stand for a name which the host gave.
const (
	EachInterface = "INTERFACE" // a network interface that carries RDMA
	EachConnectX  = "DEVICE"    // an RDMA device of the mlx5 driver
)

// Sudo stands before the queries that need root, if the inventory allows it. It never asks for a password.
const Sudo = "sudo -n "

// A Privilege is what a query needs of its account.
type Privilege int

// The privileges.
const (
	Anyone    Privilege = iota
	RootFirst           // with Sudo if that is allowed, and then without
	SudoOnly            // left out unless Sudo is allowed
)

// A Query is one thing to ask a host.
type Query struct {
	// Forms are tried in turn until one is answered. Each is run alone, as a line of shell.
	Forms     []string
	Setting   bool // it is left out of rounds without settings
	Privilege Privilege
}

// tool also looks in /usr/sbin, which Debian leaves out of an ordinary account's PATH.
func tool(command string) []string { return []string{command, "/usr/sbin/" + command} }

const grepFiles = "grep -rsH . "

// files prints each line of each file after the file's path. It takes one pattern, since zsh runs
// nothing if any of several has no match.
func files(pattern string) []string { return []string{grepFiles + pattern} }

// The queries that give the names for the others. They are made first, and again with each round of settings.
var (
	rdmaLinks = Query{Forms: append(tool("rdma link show"), "ibdev2netdev"), Setting: true}
	ipLinks   = Query{Forms: tool("ip link show"), Setting: true}
)

var portCounters = Query{Forms: tool("ethtool -S " + EachInterface)}

// queries are in the order of asking. To read something more, add a row.
var queries = []Query{
	{Forms: []string{"cat /proc/uptime"}},
	{Forms: files("/sys/class/infiniband/*/ports/*/hw_counters")},
	portCounters,

	{Forms: tool("ethtool " + EachInterface), Setting: true},
	{Forms: tool("ethtool -i " + EachInterface), Setting: true},
	{Forms: tool("ethtool -a " + EachInterface), Setting: true},
	{Forms: []string{"ibv_devinfo"}, Setting: true},
	{Forms: tool("dcb pfc show dev " + EachInterface), Setting: true},
	{Forms: tool("dcb -N app show dev " + EachInterface), Setting: true},
	{Forms: []string{"mlnx_qos -i " + EachInterface}, Setting: true, Privilege: RootFirst},
	{Forms: files("/sys/class/net/*/ecn"), Setting: true},
	{Forms: files("/sys/class/infiniband/*/tc/*/traffic_class"), Setting: true},
	// cma_roce_tos is not used: it makes and removes a folder here even to read.
	{Forms: files("/sys/kernel/config/rdma_cm/*/ports/*/default_roce_tos"), Setting: true},
	{Forms: files("/sys/kernel/config/irdma/*/roce_dcqcn_enable"), Setting: true},
	// The in-kernel driver's DCQCN parameters. Only root may list this folder, so no pattern can be used.
	{Forms: files("/sys/kernel/debug/mlx5 --include='[rn]p_*'"), Setting: true, Privilege: RootFirst},
	{Forms: []string{"mlxconfig -d " + EachConnectX + " -e query", "mstconfig -d " + EachConnectX + " -e query"}, Setting: true, Privilege: SudoOnly},
}

// Names are what a host calls its RDMA ports.
type Names struct{ Interfaces, ConnectX []string }

// Queries returns a round with settings on a host with these names, each form as it is run.
func Queries(names Names, sudo bool) []Query {
	return append([]Query{rdmaLinks, ipLinks}, expand(names, sudo)...)
}

func expand(names Names, sudo bool) (all []Query) {
	for _, q := range queries {
		var prefixes []string
		if sudo && q.Privilege != Anyone {
			prefixes = append(prefixes, Sudo)
		}
		if q.Privilege != SudoOnly {
			prefixes = append(prefixes, "")
		} else if !sudo {
			continue
		}
		word, values := "", []string{""}
		switch {
		case strings.Contains(q.Forms[0], EachInterface):
			word, values = EachInterface, names.Interfaces
		case strings.Contains(q.Forms[0], EachConnectX):
			word, values = EachConnectX, names.ConnectX
		}
		for _, value := range values {
			one := Query{Setting: q.Setting, Privilege: q.Privilege}
			for _, prefix := range prefixes {
				for _, form := range q.Forms {
					one.Forms = append(one.Forms, prefix+strings.Replace(form, word, value, 1))
				}
			}
			all = append(all, one)
		}
	}
	return all
}

// Commands lists every line that may be run, with EachInterface and EachConnectX for names.
func Commands(sudo bool) (all []string) {
	for _, q := range Queries(Names{[]string{EachInterface}, []string{EachConnectX}}, sudo) {
		all = append(all, q.Forms...)
	}
	return all
}
