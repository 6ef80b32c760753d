package collect

import (
	"bufio"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/rocelab/rocelab/collect/cabling"
	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/collect/kube"
	"github.com/rocelab/rocelab/collect/pcap"
	"github.com/rocelab/rocelab/collect/sysroot"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// The limits of one Read. Captures of packets and of counters stream, so their size is not counted.
const (
	MostEntries = 100_000 // files and folders
	MostDepth   = 16
	MostText    = unit.GB
)

// Written is on the first line of the files that rocelab writes, so that a folder's are passed over.
const Written = "Written by rocelab import"

// ErrUnknown is wrapped by the error for a file that no reader knows, or a folder of nothing else.
var ErrUnknown = errors.New("unknown input")

// A gathering is the files of one Read, before they are sorted into devices.
type gathering struct {
	captures pcap.Options
	lab      *Lab
	pieces   []*piece
	tallies  []*Tally // one for each capture folder
	cables   []cabling.Cable
	taken    map[string]bool // by absolute path, as a file may be named beside its folder
	entries  int
	size     unit.Bytes
}

// Read reads files, folders and capture folders, and then texts that the caller has in hand. A named file that nothing
// reads is an error, and one in a folder is skipped. The error joins a source.Problem for each fault.
func Read(ctx context.Context, paths []string, inHand ...text.File) (*Lab, error) {
	return ReadWith(ctx, pcap.Options{}, paths, inHand...)
}

// ReadWith is Read with what captures do not record.
func ReadWith(ctx context.Context, captures pcap.Options, paths []string, inHand ...text.File) (*Lab, error) {
	g := &gathering{lab: &Lab{}, captures: captures, taken: map[string]bool{}}
	var faults []error
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			faults = append(faults, g.addFolder(ctx, path))
		} else {
			faults = append(faults, g.addFile(ctx, path))
		}
	}
	for _, file := range inHand {
		faults = append(faults, g.addText(file))
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	if err := g.makeDevices(); err != nil {
		return nil, err
	}
	g.lab.shareJobs()
	g.lab.connect(g.cables)
	return g.lab, nil
}

// An unread error is for a file that a folder may well hold: it was not taken, and damages nothing.
type unread struct{ error }

func (u unread) Unwrap() error { return u.error }

func (g *gathering) addFolder(ctx context.Context, folder string) error {
	if sysroot.IsPart(folder) {
		return g.addSnapshotFolder(ctx, filepath.Join(folder, ".."))
	}
	var faults []error
	at, known := source.Position{File: folder}, false
	err := fs.WalkDir(os.DirFS(folder), ".", func(inner string, entry fs.DirEntry, err error) error {
		path := filepath.Join(folder, inner)
		isHidden := inner != "." && strings.HasPrefix(entry.Name(), ".")
		switch g.entries++; {
		case g.entries > MostEntries || g.size > MostText:
			return source.Problemf(at, "this passes the limit of %d files or %s of text: name a folder with only the lab's files", MostEntries, MostText.Short())
		case err != nil:
			g.skip(source.Problemf(source.Position{File: path}, "cannot be read: check its permissions"))
		case isHidden && entry.IsDir():
			return fs.SkipDir
		case entry.IsDir() && strings.Count(inner, "/") >= MostDepth:
			g.skip(source.Problemf(source.Position{File: path}, "lies more than %d folders deep: name it itself", MostDepth))
			return fs.SkipDir
		case entry.IsDir() && capture.Holds(path):
			faults, known = append(faults, g.addCapture(ctx, path)), true
			return fs.SkipDir
		case entry.IsDir() && sysroot.IsPart(path):
			return fs.SkipDir
		case entry.IsDir() && sysroot.HoldsFolder(path):
			if faults, known = append(faults, g.addSnapshotFolder(ctx, path)), true; sysroot.IsWhole(path) {
				return fs.SkipDir
			}
		case !isHidden && !entry.IsDir():
			err := g.addEntry(ctx, path)
			if _, isUnread := errors.AsType[unread](err); isUnread {
				g.skip(err)
			} else {
				faults, known = append(faults, err), true
			}
		}
		return ctx.Err()
	})
	if err == nil && !known {
		err = unknown{source.Problemf(at, "this folder holds nothing that rocelab reads: give it %s", supported())}
	}
	return errors.Join(append(faults, err)...)
}

func (g *gathering) skip(err error) {
	if problem, ok := errors.AsType[*source.Problem](err); ok {
		g.lab.Skipped = append(g.lab.Skipped, *problem)
	}
}

// addEntry never opens a pipe or a device, and never follows a link to a folder, which may loop.
func (g *gathering) addEntry(ctx context.Context, path string) error {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return unread{source.Problemf(source.Position{File: path}, "is not a plain file: name it itself to have it read")}
	}
	return g.open(ctx, path, func(file text.File) error {
		first, _, _ := strings.Cut(file.Text, "\n")
		if strings.Contains(first, Written) {
			return unread{source.Problemf(source.Position{File: path}, "rocelab wrote it")}
		}
		return g.addText(file)
	})
}

func (g *gathering) addFile(ctx context.Context, path string) error {
	return g.open(ctx, path, g.addText)
}

// open reads a capture itself, and hands on a text. It opens the file once, as it may be a pipe.
func (g *gathering) open(ctx context.Context, path string, add func(text.File) error) error {
	if g.taken[absolute(path)] {
		return nil
	}
	opened, size, err := text.Open(path)
	if err != nil {
		return unread{err}
	}
	defer func() { _ = opened.Close() }() // nothing was written
	stream := bufio.NewReaderSize(opened, max(pcap.HeadLength, sysroot.HeadLength))
	head, _ := stream.Peek(stream.Size())
	if pcap.Holds(head) {
		summary, err := g.captures.Read(ctx, path, stream)
		if err != nil {
			return unread{err}
		}
		g.take(path)
		g.lab.Captures = append(g.lab.Captures, summary)
		return nil
	}
	if sysroot.IsArchive(head) {
		bundle, err := sysroot.ReadArchive(ctx, path, stream)
		if errors.Is(err, sysroot.ErrNoHost) {
			return unread{err}
		} else if err != nil {
			return err
		}
		return g.addBundle(path, bundle)
	}
	file, err := text.ReadFrom(path, stream, size)
	if err != nil {
		return unread{err}
	}
	return add(file)
}

func (g *gathering) take(path string) {
	g.taken[absolute(path)] = true
	g.lab.Files = append(g.lab.Files, path)
}

func absolute(path string) string {
	if whole, err := filepath.Abs(path); err == nil {
		return whole
	}
	return path
}

func (g *gathering) addText(file text.File) error {
	if g.taken[absolute(file.Name)] {
		return nil
	}
	found := readersOf(file)
	for _, r := range found {
		pieces, err := r.cut(file)
		if err != nil {
			return err
		}
		if r.refusal != nil && len(found) == 1 && len(pieces) == 1 {
			if err := r.refusal(pieces[0].file); err != nil {
				return unread{err}
			}
		}
		g.pieces = append(g.pieces, pieces...)
	}
	var err error
	if kube.Holds(file) {
		if err := g.addManifests(file, len(found) == 0); err != nil {
			return err
		}
	} else if len(found) == 0 {
		if !holdsCabling(file) {
			return unread{notKnown(file)}
		}
		var cables []cabling.Cable
		cables, err = cabling.Read(file)
		g.cables = append(g.cables, cables...)
	}
	g.take(file.Name)
	g.size += unit.Bytes(len(file.Text))
	return err
}

// Holds reports whether Read knows what a text holds.
func Holds(file text.File) bool {
	return len(readersOf(file)) > 0 || kube.Holds(file) || holdsCabling(file)
}

func holdsCabling(file text.File) bool { return !isScenario(file) && cabling.Holds(file) }

// A scenario quotes the names of settings, which a reader could take for a device's own.
func isScenario(file text.File) bool {
	return slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(file.Name)))
}

type unknown struct{ error }

func (u unknown) Unwrap() []error { return []error{u.error, ErrUnknown} }

// notKnown points at the first line but quotes none, as an unknown file may hold anything.
func notKnown(file text.File) error {
	at, rest := source.Position{File: file.Name, Line: 1}, strings.TrimLeftFunc(file.Text, unicode.IsSpace)
	if isScenario(file) && rest != "" {
		return unknown{source.Problemf(source.Position{File: file.Name}, "YAML with no Pod or PerformanceProfile in it is taken for a scenario, not for a device's output")}
	}
	if rest == "" {
		return unknown{source.Problemf(at, "the file is empty: save the output again")}
	}
	at.Line += strings.Count(strings.TrimSuffix(file.Text, rest), "\n")
	return unknown{source.Problemf(at, "nothing here is %s", supported())}
}
