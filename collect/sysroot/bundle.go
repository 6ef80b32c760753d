package sysroot

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"path"
	"regexp"
	"slices"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// The limits of one folder or archive.
const (
	MostFile      = 64 * unit.MB // one wanted file; /proc/interrupts reaches 2.4 MB on 104 CPUs
	MostKept      = unit.GB
	MostUnpacked  = 32 * unit.GB
	MostExpansion = 500 // times the archive's size, once past FreeUnpacked
	FreeUnpacked  = 128 * unit.MB
	MostNesting   = 3
)

// A Bundle is what a folder or an archive holds.
type Bundle struct {
	Roots     []*Root
	Manifests []text.File // of a must-gather: profiles, pools, nodes and pods
}

type bundler struct {
	ctx context.Context
	Bundle
	byOrigin       map[string]*Root
	origin         string
	kept           unit.Bytes
	read, unpacked unit.Bytes // of the outermost archives, and of all that they hold
}

func newBundler(ctx context.Context, origin string) *bundler {
	return &bundler{ctx: ctx, origin: origin, byOrigin: map[string]*Root{}}
}

func (b *bundler) rootAt(origin string) *Root {
	if b.byOrigin[origin] == nil {
		b.byOrigin[origin] = newRoot(origin)
		b.Roots = append(b.Roots, b.byOrigin[origin])
	}
	return b.byOrigin[origin]
}

// spend counts what an entry takes in memory.
func (b *bundler) spend(size int) error {
	const overhead = 256
	if b.kept += unit.Bytes(size + overhead); b.kept > MostKept {
		return source.Problemf(source.Position{File: b.origin}, "its hosts' files pass the limit of %s: give fewer hosts at a time", MostKept.Short())
	}
	return b.ctx.Err()
}

// text reads one file. It is not ok if it is not text or, as many in /sys, cannot be read.
func (b *bundler) text(name string, r io.Reader) (file text.File, ok bool, err error) {
	data, readErr := io.ReadAll(io.LimitReader(r, int64(MostFile)+1))
	if len(data) > int(MostFile) {
		return file, false, source.Problemf(source.Position{File: name}, "is larger than the limit of %s, which no host's file is: take the snapshot again", MostFile.Short())
	}
	// tar pads a file of /sys to the page that it claims to fill.
	file, decodeErr := text.Decode(name, bytes.TrimRight(data, "\x00"))
	return file, readErr == nil && decodeErr == nil, b.spend(len(data) + len(name))
}

func (b *bundler) addFile(root *Root, onHost, name string, r io.Reader) error {
	file, ok, err := b.text(name, r)
	if ok {
		root.files[onHost] = &File{Path: onHost, Text: file.Text, At: source.Position{File: name, Line: 1}}
	}
	return err
}

// isSaved reports whether a path in a bundle is that of a wanted file that is not from /proc or /sys.
func isSaved(inner string) bool {
	return packed.MatchString(inner) || manifest.MatchString(inner) || savedOutput.MatchString(inner)
}

func (b *bundler) addSaved(outer, inner string, r io.Reader, depth int) error {
	name := path.Join(outer, inner)
	if packed.MatchString(inner) {
		if otherArchive.MatchString(inner) {
			return nil
		}
		return b.unpack(name, r, depth+1)
	}
	file, ok, err := b.text(name, r)
	if m := savedOutput.FindStringSubmatch(inner); ok && m != nil {
		root := b.rootAt(path.Join(outer, m[1]+m[2]))
		root.Outputs = append(root.Outputs, file)
	} else if ok {
		b.Manifests = append(b.Manifests, file)
	}
	return err
}

var (
	// otherArchive matches the archives that a report took from the host itself, and those of logs and databases.
	otherArchive = regexp.MustCompile(`(^|/)(var|etc|usr|sos_commands|sos_strings|namespaces|network_logs|etcd_info|audit_logs|static-pods)/`)
	namedFolder  = regexp.MustCompile(`(?:^|/)(?:nodes/([^/]+)(?:/[^/]+)?|sosreport-([^/]+?)(?:-\d+)?-\d{4}-\d\d-\d\d-[^/]*)$`)
)

func (b *bundler) finish() *Bundle {
	b.Roots = slices.DeleteFunc(b.Roots, func(r *Root) bool { return r.IsEmpty() && len(r.Outputs) == 0 })
	for _, r := range b.Roots {
		r.stamp()
		if m := namedFolder.FindStringSubmatch(r.Origin); m != nil {
			r.Name = m[1] + m[2]
		}
		r.Name = cmp.Or(r.Name, r.files[hostnameFile].Value())
	}
	return &b.Bundle
}
