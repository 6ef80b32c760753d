// Package compute reads a host's CPUs and what runs on them into seen.Compute. Start at ReadRoot, for the files of
// /proc and /sys, and at Read (commands.go), for what lscpu and other commands print.
package compute

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/collect/sysroot"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
)

type reader struct {
	*seen.Compute
	root     *sysroot.Root
	sections []seen.Section
	faults   []error
	lists    map[string]seen.CPUSet // thousands of threads and IRQs share a few
}

// ReadRoot adds what a host's files show, and keeps what it could read even if it returns problems.
func ReadRoot(root *sysroot.Root, into *seen.Host) error {
	r := newReader(root, into)
	r.readInterrupts()
	r.readTopology()
	r.readKernel()
	r.readGroups()
	r.readTasks()
	return r.addTo(into)
}

func newReader(root *sysroot.Root, host *seen.Host) *reader {
	return &reader{Compute: cmp.Or(host.Compute, &seen.Compute{}), root: root, lists: map[string]seen.CPUSet{}}
}

// addTo leaves a host of which nothing was found without a Compute.
func (r *reader) addTo(into *seen.Host) error {
	if r.sections != nil {
		into.Compute, into.Sections = r.Compute, append(into.Sections, r.sections...)
	}
	return errors.Join(r.faults...)
}

// found notes the first file of each kind.
func (r *reader) found(kind string, at source.Position) {
	if !slices.ContainsFunc(r.sections, func(s seen.Section) bool { return s.Kind == kind }) {
		r.sections = append(r.sections, seen.Section{At: at, Kind: kind})
	}
}

func (r *reader) fail(at source.Position, format string, args ...any) {
	const mostReported = 10
	if len(r.faults) < mostReported {
		r.faults = append(r.faults, source.Problemf(at, format, args...))
	}
}

func (r *reader) list(text string, at source.Position) seen.Fact[seen.CPUSet] {
	set, parsed := r.lists[text]
	if !parsed {
		var err error
		if set, err = seen.ParseCPUs(text); err != nil {
			r.fail(at, "%v: copy the file again", err)
			return seen.Fact[seen.CPUSet]{}
		}
		r.lists[text] = set
	}
	return seen.Shown(set, at)
}

// listIn reads the first of the files that lists any CPUs.
func (r *reader) listIn(folder string, names ...string) seen.Fact[seen.CPUSet] {
	for _, name := range names {
		if f := r.root.File(folder, name); f.Value() != "" {
			first, _, _ := strings.Cut(f.Value(), "\n")
			return r.list(first, f.At)
		}
	}
	return seen.Fact[seen.CPUSet]{}
}

// numberOf returns the number that ends a path such as cpu12.
func numberOf(name string) (n int, ok bool) {
	n, err := strconv.Atoi(strings.TrimLeft(path.Base(name), "cpunode"))
	return n, err == nil && n >= 0
}

// field returns what follows a key at the start of a line, and any colon after it.
func field(f *sysroot.File, key string) seen.Fact[string] {
	for at, line := range f.Lines() {
		if rest, found := strings.CutPrefix(strings.TrimLeft(line, " \t"), key); found && strings.IndexAny(rest, " \t:") == 0 {
			return seen.Shown(strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(rest), ":")), at)
		}
	}
	return seen.Fact[string]{}
}

// tally reads a counter from both reads of a file. One that went back has started again, so its growth is unknown.
func tally(f *sysroot.File, find func(*sysroot.File) seen.Fact[string]) seen.Fact[seen.Tally] {
	shown := find(f)
	total, err := strconv.ParseInt(shown.V, 10, 64)
	if err != nil || total < 0 {
		return seen.Fact[seen.Tally]{}
	}
	t := seen.Tally{Total: total}
	if before, err := strconv.ParseInt(find(f.Earlier).V, 10, 64); err == nil && before >= 0 && before <= total {
		t.Growth, t.Interval = counter.Of(total-before), f.Interval()
	}
	return seen.Shown(t, shown.At)
}

func tallyOf(f *sysroot.File, key string) seen.Fact[seen.Tally] {
	return tally(f, func(read *sysroot.File) seen.Fact[string] { return field(read, key) })
}
