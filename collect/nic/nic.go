// Package nic reads what a Linux server's tools say about its RoCE NICs and the class that its jobs use.
// Start at Read. A file is taken line by line (reader.go): a command (shell.go) or a line that some
// layout knows opens a block, and each finished block joins the host's NIC of the same name (join.go).
package nic

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
)

// splitLimit bounds hosts times lines, since each host's part keeps every line's place.
const splitLimit = 1 << 26

// Holds reports whether the file has anything that Read knows. Its name counts if it is a copy from sysfs.
func Holds(file text.File) bool {
	r := newReader(file, nil)
	r.run(func() bool { return r.found })
	return r.found
}

// Hostnames returns the hosts that the file has output of, as its prompts and NCCL's lines name them.
func Hostnames(file text.File) []string {
	r, most := newReader(file, nil), possibleHosts(file)
	r.run(func() bool { return most == 0 || most == 1 && len(r.hostnames()) == 1 })
	return r.hostnames()
}

// possibleHosts counts, up to two, the hosts that the file could have output of. It reads only the lines that can name one.
func possibleHosts(file text.File) int {
	r, first := &reader{targets: map[string]*target{}}, ""
	for raw := range strings.Lines(file.Text) {
		if !strings.ContainsAny(raw, "#$%❯") && !strings.Contains(raw, "ssh") && !strings.Contains(raw, "NCCL") {
			continue
		}
		if line := tidy(raw); r.readNCCL(line) || r.readCommand(line) {
			for _, name := range []string{r.shell.host, r.owner, r.writer} {
				if first = cmp.Or(first, name); name != "" && name != first {
					return 2
				}
			}
		}
	}
	return min(len(first), 1)
}

// ListsParameters reports whether a command lists DCQCN's parameters, which neither count anything nor link a NIC's names.
func ListsParameters(command string) bool {
	return strings.HasPrefix(command, "grep ") && strings.HasSuffix(command, "/ecn")
}

// Split returns a file for each host of a log that has several, with the other lines blank. It returns
// any other file as it is, and one that is too large to split, which Read refuses.
func Split(file text.File) []text.File {
	if possibleHosts(file) < 2 {
		return []text.File{file}
	}
	r := newReader(file, nil)
	var ownerOf []string // from line 0, which does not exist
	r.run(func() bool {
		ownerOf = append(ownerOf, cmp.Or(r.writer, r.owner))
		return false
	})
	ownerOf = append(ownerOf, cmp.Or(r.writer, r.owner))
	if !r.found || len(r.hostnames()) < 2 || len(r.owners)*len(ownerOf) > splitLimit {
		return []text.File{file}
	}
	var parts []text.File
	lines := slices.Collect(strings.Lines(file.Text))
	for _, owner := range r.owners {
		var part strings.Builder
		for i, line := range lines {
			if ownerOf[i+1] != owner {
				line = "\n"
			}
			part.WriteString(line)
		}
		if f := (text.File{Name: file.Name, Text: part.String()}); Holds(f) {
			parts = append(parts, f)
		}
	}
	return parts
}

// Read adds what a file about one host shows, and keeps what it could read even if it returns problems.
// Call Complete after a host's last file.
func Read(file text.File, into *seen.Host) error {
	if possibleHosts(file) > 1 {
		if names := Hostnames(file); len(names) > 1 {
			return source.Problemf(source.Position{File: file.Name},
				"holds the output of %d hosts, such as %s and %s: save each host's in its own file", len(names), names[0], names[1])
		}
	}
	r := newReader(file, into)
	r.run(func() bool { return len(r.problems) >= problemLimit })
	if !r.found {
		return source.Problemf(source.Position{File: file.Name, Line: 1},
			"holds no NIC output that rocelab knows: save that of ethtool -S, rdma statistic, mlnx_qos or mlxconfig, with its command")
	}
	return errors.Join(r.problems...)
}
