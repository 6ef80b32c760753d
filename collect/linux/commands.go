// Package linux asks a Linux host, over SSH or where rocelab runs, for its NICs' counters and
// settings, and its CPUs' and PCIe files. Start at Over or Local. commands.go has all that is ever run.
package linux

import (
	"strings"

	"github.com/rocelab/rocelab/collect/sysroot"
)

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
	Forms   []string
	Setting bool // it is left out of rounds without settings
	// Large is true of counters that are asked for only in the 1st, 2nd, 4th, 8th... round, whose first and last give the growth.
	Large     bool
	Privilege Privilege
}

// tool also looks in /usr/sbin, which Debian leaves out of an ordinary account's PATH.
func tool(command string) []string { return []string{command, "/usr/sbin/" + command} }

const grepFiles = "grep -rsH . "

// files prints each line of each file after the file's path. It takes one pattern, since zsh runs
// nothing if any of several has no match.
func files(pattern string) []string { return []string{grepFiles + pattern} }

// named is files for only some names, in any folder below the paths.
func named(paths string, names ...string) []string {
	return files(paths + " --include=" + strings.Join(names, " --include="))
}

// clock stands before counters, so that each read says when it was made, and after which boot.
const clock = "/proc/sys/kernel/random/boot_id /proc/uptime"

const kernelArguments = "/proc/cmdline"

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

	// The rest is for collect/sysroot. No process's command line or environment is read: they may hold secrets.
	{Forms: files(clock + " /proc/interrupts /proc/softirqs /proc/pressure/cpu"), Large: true},
	{Forms: named(clock+" /sys/fs/cgroup", append([]string{"boot_id", "uptime"}, sysroot.Names("/sys/fs/cgroup")...)...), Large: true},
	{Forms: []string{"grep -sHE '^[0-9]|^[a-f0-9]+-|^(Name|PPid|Kthread|VmSize|Cpus_allowed_list|nonvoluntary_ctxt_switches):' " + clock + " /proc/[0-9]*/task/*/status"}, Large: true},
	{Forms: []string{"grep -sHE '^0::|:cpuset:' /proc/[0-9]*/cgroup"}, Setting: true},
	{Forms: files("-m 12 " + kernelArguments + " /proc/cpuinfo /proc/sys/kernel/numa_balancing"), Setting: true},
	{Forms: named("/proc/irq", sysroot.Names("/proc/irq")...), Setting: true},
	{Forms: named("/sys/devices/system/cpu /sys/devices/system/node", sysroot.Names("/sys/devices/system")...), Setting: true},
	// Only a device's own folder, not the link to it, names the bridges above it.
	{Forms: named("/sys/devices --exclude-dir=system --exclude-dir=virtual", sysroot.Names("/sys/bus/pci", "/sys/class")...), Setting: true},
	{Forms: []string{"find /sys/devices -type l '(' -name physfn -o -name driver -o -name device ')' -printf '%p -> %l\\n'"}, Setting: true},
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
			one := Query{Setting: q.Setting, Large: q.Large, Privilege: q.Privilege}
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
