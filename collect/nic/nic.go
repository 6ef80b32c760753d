// Package nic reads what a Linux server's tools say about its RoCE NICs and the class that its jobs use.
// Start at Read. A file is taken line by line (reader.go): a command (shell.go) or a line that some
// layout knows opens a block, and each finished block joins the host's NIC of the same name (join.go).
package nic

import (
	"slices"
	"strings"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
)

// Holds reports whether the file has anything that Read knows. Its name counts if it is a copy from sysfs.
func Holds(file text.File) bool {
	r := newReader(file, nil)
	r.run(func() bool { return r.found })
	return r.found
}

// Hostnames returns the hosts that the file has output of, as its prompts and NCCL's lines name them.
func Hostnames(file text.File) []string {
	r := newReader(file, nil)
	r.run(func() bool { return false })
	return slices.DeleteFunc(r.owners, func(name string) bool { return name == "" })
}

// Read adds what the file shows to a host, keeping what it could read even if it returns problems.
// Of a file about several hosts it reads the parts of the one that into names. Call Complete after a
// host's last file.
func Read(file text.File, into *seen.Host) error {
	names := Hostnames(file)
	if len(names) > 1 && !slices.Contains(names, into.Name.V) {
		return source.Problemf(source.Position{File: file.Name},
			"holds the output of several hosts (%s): save each host's in its own file", strings.Join(names[:2], ", "))
	}
	return ReadEach(file, func(name string) *seen.Host {
		if len(names) > 1 && name != into.Name.V {
			return new(seen.Host)
		}
		return into
	})
}

// ReadEach is Read in one pass for any number of hosts. It calls hostNamed once for each, and with ""
// if some output has no name.
func ReadEach(file text.File, hostNamed func(string) *seen.Host) error {
	r := newReader(file, hostNamed)
	r.run(func() bool { return len(r.problems) >= problemLimit })
	if !r.found {
		return source.Problemf(source.Position{File: file.Name, Line: 1},
			"holds no NIC output that rocelab knows: save that of ethtool -S, rdma statistic, mlnx_qos or mlxconfig, with its command")
	}
	return r.err()
}
