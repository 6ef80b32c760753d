package capture

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/rocelab/rocelab/fabric/source"
)

const (
	fileMode, folderMode = 0o666, 0o777 // less the umask
	// unfinished starts the name of whatever is still being written. Readers pass over it.
	unfinished = ".unfinished-"
)

// A Writer adds snapshots to a new capture. It holds nothing open, and the capture is whole after each Add.
type Writer struct {
	dir      string
	manifest Manifest
	index    map[string]int // in manifest.Devices, by name
}

// CheckFree refuses a place where Create would overwrite or mix with something.
func CheckFree(dir string) error {
	switch entries, err := os.ReadDir(dir); {
	case len(entries) > 0:
		return taken(dir)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return source.Problemf(source.Position{File: dir}, "cannot hold a capture (%v): name a new or empty folder", cause(err))
	}
	return nil
}

func taken(dir string) error {
	return source.Problemf(source.Position{File: dir}, "this folder is not empty, and a capture never overwrites: name a new one")
}

// Create starts a capture in dir, which must be new or empty.
func Create(dir, rocelabVersion string) (*Writer, error) {
	if err := CheckFree(dir); err != nil {
		return nil, err
	}
	w := &Writer{dir, Manifest{Format: formatName, Version: FormatVersion, RocelabVersion: rocelabVersion, Devices: []Member{}}, map[string]int{}}
	err := os.MkdirAll(dir, folderMode)
	if err == nil {
		// Of two writers that race for the folder, only one can create this.
		if err = createJSON(filepath.Join(dir, manifestFile), w.manifest); errors.Is(err, fs.ErrExist) {
			return nil, taken(dir)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write the capture %s: %w", dir, cause(err))
	}
	return w, nil
}

// Add writes a snapshot: wholly, or not at all.
func (w *Writer) Add(s Snapshot) error {
	name := FolderName(w.manifest.Snapshots + 1)
	err := w.place(name, func(draft string) error { return writeSnapshot(draft, s) })
	if err != nil {
		return fmt.Errorf("cannot write snapshot %d of %s: %w", w.manifest.Snapshots+1, w.dir, cause(err))
	}
	w.count(s)
	if err := w.place(manifestFile, func(draft string) error { return createJSON(draft, w.manifest) }); err != nil {
		return fmt.Errorf("cannot update %s: %w", filepath.Join(w.dir, manifestFile), cause(err))
	}
	return nil
}

// AddCommand keeps the log of a command that ran between two snapshots.
func (w *Writer) AddCommand(log string) error {
	if err := w.place(commandFile, func(draft string) error { return create(draft, log) }); err != nil {
		return fmt.Errorf("cannot write %s: %w", filepath.Join(w.dir, commandFile), cause(err))
	}
	return nil
}

// FolderName is that of the nth snapshot, counted from 1.
func FolderName(n int) string { return fmt.Sprintf("%06d", n) }

// Manifest returns what has been written so far.
func (w *Writer) Manifest() Manifest { return w.manifest }

// place has something written under another name, and renames it when it is whole.
func (w *Writer) place(name string, write func(draft string) error) error {
	draft := filepath.Join(w.dir, unfinished+name)
	err := write(draft)
	if err == nil {
		err = os.Rename(draft, filepath.Join(w.dir, name))
	}
	if err != nil {
		_ = os.RemoveAll(draft) // gives a full disk its room back
		return err
	}
	syncFolder(w.dir)
	return nil
}

func (w *Writer) count(s Snapshot) {
	m := &w.manifest
	m.Snapshots++
	for _, d := range s.Devices {
		if _, known := w.index[d.Name]; !known {
			w.index[d.Name], m.Devices = len(m.Devices), append(m.Devices, Member{Name: d.Name, Kind: d.Kind})
		}
		member := &m.Devices[w.index[d.Name]]
		member.Pace = cmp.Or(d.Pace(), member.Pace)
		m.Simulated = m.Simulated || member.Pace != 0
		if d.Error != "" {
			member.Failures, member.FirstError, member.LastError = member.Failures+1, cmp.Or(member.FirstError, d.Error), d.Error
		}
	}
}

func writeSnapshot(dir string, s Snapshot) error {
	const writers = 16 // as each mostly waits for its fsync
	if err := os.Mkdir(dir, folderMode); err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(writers)
	s = s.Filed()
	for _, d := range s.Devices {
		group.Go(func() error { return writeReplies(dir, d) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	defer syncFolder(dir)
	return createJSON(filepath.Join(dir, snapshotFile), s)
}

func writeReplies(dir string, d Device) error {
	var folder string
	for i := range d.Replies {
		reply := &d.Replies[i]
		if reply.File == "" {
			continue
		}
		path, content := filepath.Join(dir, reply.File), d.Content(*reply)
		if folder == "" {
			folder = filepath.Dir(path)
			if err := os.Mkdir(folder, folderMode); err != nil {
				return err
			}
			defer syncFolder(folder)
		}
		reply.At, reply.Bytes = reply.At.UTC(), len(content)
		if err := create(path, content); err != nil {
			return err
		}
	}
	return nil
}

// Filed returns a copy in which each reply that has text names the file that a Writer gives it.
func (s Snapshot) Filed() Snapshot {
	folders := namer{snapshotFile: true}
	s.Devices = append([]Device{}, s.Devices...)
	for i := range s.Devices {
		d := &s.Devices[i]
		folder, files := folders.name(d.Name), namer{}
		d.Replies = append([]Reply{}, d.Replies...)
		for j := range d.Replies {
			reply := &d.Replies[j]
			if reply.File, reply.Bytes = "", 0; reply.Text != "" {
				reply.File = folder + "/" + files.name(reply.Command) + ".txt"
			}
		}
	}
	return s
}

// A namer makes file names that are harmless, and distinct even where letter case is ignored.
type namer map[string]bool

var (
	notInAName = regexp.MustCompile(`[^A-Za-z0-9_.]+`)
	// reserved names mean a device to Windows, to which a capture may be copied.
	reserved = regexp.MustCompile(`(?i)^(con|prn|aux|nul|com\d|lpt\d)(\.|$)|^$`)
)

func (used namer) name(text string) string {
	const longest = 80
	base := notInAName.ReplaceAllString(text, "-")
	if base = strings.Trim(base[:min(len(base), longest)], ".-"); reserved.MatchString(base) {
		base = "_" + base
	}
	name := base
	for n := 2; used[strings.ToLower(name)]; n++ {
		name = fmt.Sprintf("%s-%d", base, n)
	}
	used[strings.ToLower(name)] = true
	return name
}

func createJSON[Document any](path string, document Document) error {
	data, err := json.MarshalIndent(document, "", "  ")
	if err != nil {
		return err
	}
	return create(path, string(data)+"\n")
}

// create writes a file that must not exist, through to the disk.
func create(path, content string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	if err = cmp.Or(err, file.Sync(), file.Close()); err != nil {
		_ = os.Remove(path) // the first error is the one that matters
	}
	return err
}

// syncFolder makes new names outlast a power cut, on the systems that can.
func syncFolder(dir string) {
	if folder, err := os.Open(dir); err == nil {
		_, _ = folder.Sync(), folder.Close()
	}
}

// cause drops the path from an error, as it may be that of a draft.
func cause(err error) error {
	if inPath, ok := errors.AsType[*fs.PathError](err); ok {
		return inPath.Err
	}
	return err
}
