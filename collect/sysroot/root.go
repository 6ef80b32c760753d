// Package sysroot gives one view of a host's /proc and /sys, whatever they came in. Start at Root.
//
// ReadFolder (folder.go) takes a live host or an unpacked snapshot, ReadArchive (archive.go) a packed one, and
// FromText (listing.go) what grep or cat printed. Only the files in wanted.go are kept. No format is parsed here.
package sysroot

import (
	"cmp"
	"iter"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A Root is the files of one host. Paths are absolute, as on the host, and may pass through links.
type Root struct {
	Name   string // of the host; empty if nothing gives it
	Origin string // the folder, archive or text
	// Outputs are those of commands, such as lspci, that a sosreport or a must-gather saved beside the files.
	Outputs []text.File

	files   map[string]*File
	links   map[string]string
	entries map[string][]string // the names in each folder; set by Join
}

// A File is the latest read of one file.
type File struct {
	Path string // with its links resolved
	Text string
	At   source.Position // of its first line, in what the user gave
	// Earlier is the first read, if there were several since one boot.
	Earlier *File
	moment
}

// A moment is when a file was read, as far as the files read with it tell.
type moment struct {
	boot   string
	uptime time.Duration
}

const (
	bootFile     = "/proc/sys/kernel/random/boot_id"
	uptimeFile   = "/proc/uptime"
	hostnameFile = "/proc/sys/kernel/hostname"
)

func (m *moment) learn(f *File) {
	switch first, _, _ := strings.Cut(f.Value(), " "); f.Path {
	case bootFile:
		m.boot = first
	case uptimeFile:
		m.uptime, _ = time.ParseDuration(first + "s")
	}
}

// Value returns the text without the space around it. A nil File has none.
func (f *File) Value() string {
	if f == nil {
		return ""
	}
	return strings.TrimSpace(f.Text)
}

// Fact returns the value and its place. It is unknown for a nil File.
func (f *File) Fact() seen.Fact[string] {
	if f == nil {
		return seen.Fact[string]{}
	}
	return seen.Shown(f.Value(), f.At)
}

// Int returns the value of a file that holds one whole number, in decimal or after 0x.
func (f *File) Int() seen.Fact[int] {
	n, err := strconv.ParseInt(f.Value(), 0, 0)
	if err != nil {
		return seen.Fact[int]{}
	}
	return seen.Shown(int(n), f.At)
}

// Lines yields each line and its place.
func (f *File) Lines() iter.Seq2[source.Position, string] {
	return func(yield func(source.Position, string) bool) {
		if f == nil {
			return
		}
		at := f.At
		for line := range strings.Lines(f.Text) {
			if !yield(at, strings.TrimSuffix(line, "\n")) {
				return
			}
			at.Line++
		}
	}
}

// Interval returns the time since the Earlier read, or zero if it is unknown.
func (f *File) Interval() unit.Time {
	const longest = 100 * 24 * time.Hour // a unit.Time ends at 106 days
	if f == nil || f.Earlier == nil || f.Earlier.uptime <= 0 || f.uptime <= f.Earlier.uptime || f.uptime-f.Earlier.uptime > longest {
		return 0
	}
	return unit.Time(f.uptime-f.Earlier.uptime) * unit.Nanosecond
}

func newRoot(origin string) *Root {
	return &Root{Origin: origin, files: map[string]*File{}, links: map[string]string{}}
}

// IsEmpty reports whether the root has no file.
func (r *Root) IsEmpty() bool { return len(r.files) == 0 }

// SharesBoot reports whether both roots were read on one host, with no restart between.
func (r *Root) SharesBoot(other *Root) bool {
	boot := r.files[bootFile].Value()
	return strings.Trim(boot, "0-") != "" && boot == other.files[bootFile].Value()
}

// put keeps the first and the last read of a path. Uptimes decide which those are, and else the order of the calls.
func (r *Root) put(f File) {
	old := r.files[f.Path]
	r.files[f.Path] = &f
	if old == nil || old.boot != f.boot && old.boot != "" && f.boot != "" {
		return
	}
	reads := slices.DeleteFunc([]*File{old.Earlier, old, f.Earlier, &f}, func(read *File) bool { return read == nil })
	if !slices.ContainsFunc(reads, func(read *File) bool { return read.uptime == 0 }) {
		slices.SortStableFunc(reads, func(a, b *File) int { return cmp.Compare(a.uptime, b.uptime) })
	}
	first, last := *reads[0], *reads[len(reads)-1]
	// One read that is given twice would look like a host at rest.
	if first.Earlier, last.Earlier = nil, nil; first.uptime == 0 || first.uptime != last.uptime {
		last.Earlier = &first
	}
	r.files[f.Path] = &last
}

// link notes a symbolic link. Its target is a path on the host, so it cannot lead out of the root.
func (r *Root) link(name, target string) { r.links[name] = target }

// stamp gives the root's own boot and uptime to files that were read together.
func (r *Root) stamp() {
	var m moment
	for _, name := range []string{bootFile, uptimeFile} {
		if f := r.files[name]; f != nil {
			m.learn(f)
		}
	}
	for _, f := range r.files {
		f.moment = m
	}
}

// Join makes one Root of the reads of one host. Only a Root that it returns can be searched.
func Join(roots ...*Root) *Root {
	joined := newRoot("")
	for _, r := range roots {
		joined.Name, joined.Origin = cmp.Or(joined.Name, r.Name), cmp.Or(joined.Origin, r.Origin)
		joined.Outputs = append(joined.Outputs, r.Outputs...)
		for name := range r.files {
			if alias, home, _ := aliasOf(name); alias != "" && joined.links[alias] == "" {
				joined.link(alias, home)
			}
		}
		maps.Copy(joined.links, r.links)
	}
	links := map[string]string{}
	for name, target := range joined.links {
		links[path.Join(joined.Resolve(path.Dir(name)), path.Base(name))] = target
	}
	joined.links, joined.entries = links, map[string][]string{}
	for _, r := range roots {
		moved := map[string]*File{} // two paths of one read may lead to one file
		for name, f := range r.files {
			if resolved := joined.Resolve(name); moved[resolved] == nil || name < moved[resolved].Path {
				moved[resolved] = f
			}
		}
		for resolved, f := range moved {
			file := *f
			file.Path = resolved
			joined.put(file)
		}
	}
	joined.index()
	return joined
}

func (r *Root) index() {
	listed := map[string]bool{"/": true}
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(r.files)), maps.Keys(r.links)) {
		for ; !listed[name]; name = path.Dir(name) {
			listed[name], r.entries[path.Dir(name)] = true, append(r.entries[path.Dir(name)], path.Base(name))
		}
	}
	for _, names := range r.entries {
		slices.SortFunc(names, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	}
}

// Resolve follows the links in a path. That of a PCI device then names the bridges above it.
func (r *Root) Resolve(name string) string {
	return resolve(name, func(name string) string { return r.links[name] })
}

func resolve(name string, targetOf func(string) string) string {
	const mostLinks = 40 // as Linux
	done, rest := "", name
	for followed := 0; rest != ""; {
		var part string
		switch part, rest, _ = strings.Cut(rest, "/"); part {
		case "", ".":
		case "..":
			done = done[:max(strings.LastIndex(done, "/"), 0)]
		default:
			if target := targetOf(done + "/" + part); target == "" || followed == mostLinks {
				done += "/" + part
			} else if followed, rest = followed+1, target+"/"+rest; path.IsAbs(target) {
				done = ""
			}
		}
	}
	return cmp.Or(done, "/")
}

// File returns the file at a path, which may come in parts, or nil.
func (r *Root) File(parts ...string) *File { return r.files[r.Resolve(path.Join(parts...))] }

// Link returns the last name in a link's target, such as a driver's, or "" if there is no such link.
func (r *Root) Link(folder, name string) string {
	if target := r.links[path.Join(r.Resolve(folder), name)]; target != "" {
		return path.Base(target)
	}
	return ""
}

// Glob returns the files, folders and links that match, with cpu2 before cpu10. A part ** is any number of folders.
func (r *Root) Glob(pattern string) (found []string) {
	expand("/", strings.Split(pattern, "/")[1:], func(folder string, _ bool) []string { return r.entries[r.Resolve(folder)] },
		func(name string) bool { return r.links[name] == "" && r.entries[name] != nil },
		func(name string) {
			if _, ok := r.links[name]; ok || r.File(name) != nil || r.entries[r.Resolve(name)] != nil {
				found = append(found, name)
			}
		})
	return found
}

// expand visits the paths that a pattern could name. It does not look whether parts without wildcards exist.
func expand(at string, parts []string, list func(folder string, onlyFolders bool) []string, isFolder func(string) bool, visit func(string)) {
	switch {
	case len(parts) == 0:
		visit(at)
	case parts[0] == "**":
		expand(at, parts[1:], list, isFolder, visit)
		for _, name := range list(at, true) {
			if below := path.Join(at, name); isFolder(below) {
				expand(below, parts, list, isFolder, visit)
			}
		}
	case !strings.ContainsAny(parts[0], "*["):
		expand(path.Join(at, parts[0]), parts[1:], list, isFolder, visit)
	default:
		for _, name := range list(at, false) {
			if ok, _ := path.Match(parts[0], name); ok {
				expand(path.Join(at, name), parts[1:], list, isFolder, visit)
			}
		}
	}
}
