package sysroot

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rocelab/rocelab/fabric/source"
)

// LiveWait is the time between the two reads of a running host.
const LiveWait = time.Second

func hasAny(folder string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Lstat(filepath.Join(folder, name))
		return err == nil
	})
}

func isRoot(folder string) bool {
	return hasAny(folder, "proc/cmdline", "proc/cpuinfo", "proc/interrupts", "proc/uptime", "proc/irq", "sys/devices/system", "sys/bus/pci", "sys/fs/cgroup", "sos_commands")
}

// HoldsFolder reports whether a folder stands for a host's /, or is a must-gather.
func HoldsFolder(folder string) bool {
	return isRoot(folder) || hasAny(folder, "cluster-scoped-resources") ||
		hasAny(folder, "timestamp", "event-filter.html") && globs(folder, "*/cluster-scoped-resources")
}

// IsWhole reports whether all else in a folder that HoldsFolder is the host's or the report's own too.
// Otherwise it may hold what the user saved beside /proc and /sys.
func IsWhole(folder string) bool {
	return !isRoot(folder) || hasAny(folder, "sos_commands", "usr", "var") || isLive(folder)
}

// IsPart reports whether a folder is one that ReadFolder reads with the one above it.
func IsPart(folder string) bool {
	return slices.Contains([]string{"proc", "sys"}, filepath.Base(folder)) && isRoot(filepath.Join(folder, ".."))
}

// Local returns the folder to read for the host that this runs on.
func Local() (string, error) {
	if !isLive("/") {
		return "", source.Problemf(source.Position{}, "--local needs a Linux host with /proc: give a snapshot of one")
	}
	return "/", nil
}

func globs(folder, pattern string) bool {
	found, _ := fs.Glob(os.DirFS(folder), pattern)
	return len(found) > 0
}

// isLive tells the kernel's own /proc, whose files have no size, from a copy.
func isLive(folder string) bool {
	name := filepath.Join(folder, uptimeFile)
	if info, err := os.Lstat(name); err != nil || info.Size() > 0 || !info.Mode().IsRegular() {
		return false
	}
	content, _ := os.ReadFile(name)
	return len(content) > 0
}

// ReadFolder reads a folder for which HoldsFolder is true. A running host's, such as /, is read twice.
func ReadFolder(ctx context.Context, folder string) (*Bundle, error) {
	bundle, err := readOnce(ctx, folder)
	if err != nil || !isLive(folder) {
		return bundle, err
	}
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(LiveWait):
	}
	second, err := readOnce(ctx, folder)
	if err != nil {
		return nil, err
	}
	return &Bundle{Roots: []*Root{Join(append(bundle.Roots, second.Roots...)...)}}, nil
}

func readOnce(ctx context.Context, folder string) (*Bundle, error) {
	b, outer := newBundler(ctx, folder), filepath.ToSlash(filepath.Clean(folder))
	err := fs.WalkDir(os.DirFS(folder), ".", func(inner string, entry fs.DirEntry, err error) error {
		name := filepath.Join(folder, inner)
		switch {
		case err != nil:
			return source.Problemf(source.Position{File: name}, "cannot be read: check its permissions")
		case entry.IsDir() && isRoot(name):
			if err := b.addRoot(path.Join(outer, inner)); err != nil {
				return err
			}
			return fs.SkipDir
		case entry.Type().IsRegular() && isSaved(inner):
			return b.openSaved(outer, inner)
		}
		return ctx.Err()
	})
	return b.finish(), err
}

func (b *bundler) openSaved(outer, inner string) error {
	file, err := os.Open(filepath.Join(outer, inner))
	if err != nil {
		return source.Problemf(source.Position{File: path.Join(outer, inner)}, "cannot be read: check its permissions")
	}
	defer func() { _ = file.Close() }() // nothing was written
	return b.addSaved(outer, inner, b.counting(file), 0)
}

// A tree is a folder that stands for a host's /. Its links are followed as that host would, so none leads out of it.
type tree struct {
	*Root
	isNoLink map[string]bool
}

func (t tree) resolved(onHost string) string {
	return resolve(onHost, func(name string) string {
		if t.links[name] == "" && !t.isNoLink[name] {
			if target, err := os.Readlink(filepath.Join(t.Origin, name)); err == nil {
				t.link(name, filepath.ToSlash(target))
			} else {
				t.isNoLink[name] = true
			}
		}
		return t.links[name]
	})
}

// is reports whether a path without links is a folder, for fs.ModeDir, or a plain file, for 0.
func (t tree) is(resolved string, kind fs.FileMode) bool {
	info, err := os.Lstat(filepath.Join(t.Origin, resolved))
	return err == nil && info.Mode().Type() == kind && t.links[resolved] == ""
}

func (t tree) list(folder string, onlyFolders bool) (names []string) {
	if folder = t.resolved(folder); !t.is(folder, fs.ModeDir) {
		return nil
	}
	entries, _ := os.ReadDir(filepath.Join(t.Origin, folder)) // processes end, and some folders are root's
	for _, entry := range entries {
		if !onlyFolders || entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names
}

func (t tree) glob(pattern string) (found []string) {
	expand("/", strings.Split(pattern, "/")[1:], t.list, func(string) bool { return true }, func(name string) { found = append(found, t.resolved(name)) })
	return found
}

func (b *bundler) addRoot(folder string) error {
	t := tree{b.rootAt(folder), map[string]bool{}}
	for _, w := range wanted {
		for _, home := range t.glob(w.folders) {
			for name := range strings.FieldsSeq(w.links) {
				t.resolved(path.Join(home, name))
			}
			for name := range strings.FieldsSeq(w.files) {
				if err := b.openFile(t, t.resolved(path.Join(home, name))); err != nil {
					return err
				}
			}
		}
	}
	for _, name := range t.glob("/sos_commands/**/*") {
		if savedOutput.MatchString(name[1:]) && t.is(name, 0) {
			if err := b.openSaved(folder, name[1:]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *bundler) openFile(t tree, onHost string) error {
	if t.files[onHost] != nil || !isWanted(onHost) || !t.is(onHost, 0) {
		return nil
	}
	file, err := os.Open(filepath.Join(t.Origin, onHost))
	if err != nil {
		return nil // its process has ended, or it is root's: it stays unknown
	}
	defer func() { _ = file.Close() }() // nothing was written
	return b.addFile(t.Root, onHost, path.Join(t.Origin, onHost), file)
}
