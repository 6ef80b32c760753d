package capture

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// mostText bounds what one snapshot holds in memory.
const mostText = 4 * unit.GB

// A Reader reads a capture, one snapshot at a time.
type Reader struct {
	// Manifest is zero if it is missing or damaged. It may be one snapshot behind after a kill.
	Manifest Manifest
	Folders  []string // of the finished snapshots, in order
	Notes    []source.Problem
}

// Holds reports whether dir is a capture, or the folder of one snapshot.
func Holds(dir string) bool {
	if isFile(dir, snapshotFile) || isFile(dir, FolderName(1), snapshotFile) {
		return true
	}
	var head struct{ Format string }
	return readJSON(filepath.Join(dir, manifestFile), &head) == nil && head.Format == formatName
}

// Owns reports whether an absolute path is that of one of a capture's own files.
func Owns(path string) bool {
	dir, name := filepath.Dir(path), filepath.Base(path)
	isReply := filepath.Ext(name) == ".txt" && isFile(filepath.Dir(dir), snapshotFile)
	return isReply || slices.Contains([]string{manifestFile, snapshotFile, commandFile}, strings.ToLower(name)) && Holds(dir)
}

func isFile(path ...string) bool {
	info, err := os.Stat(filepath.Join(path...))
	return err == nil && info.Mode().IsRegular()
}

// Open finds the snapshots of a capture. The folder of one snapshot opens as a capture of that alone.
func Open(dir string) (*Reader, error) {
	r, home := &Reader{}, dir
	if isFile(dir, snapshotFile) {
		r.Folders, home = []string{dir}, filepath.Join(dir, "..")
	}
	at := source.Position{File: filepath.Join(home, manifestFile)}
	var head struct{ Version int } // read alone, as the rest may differ in a newer format
	if readJSON(at.File, &head) == nil && head.Version > FormatVersion {
		return nil, source.Problemf(at, "this capture has format version %d, and this rocelab reads up to %d: upgrade it", head.Version, FormatVersion)
	}
	if r.Folders != nil {
		return r, nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, source.Problemf(source.Position{File: dir}, "cannot be read (%v): check the path and its permissions", cause(err))
	}
	for _, entry := range entries {
		if _, err := strconv.ParseUint(entry.Name(), 10, 31); err == nil && entry.IsDir() {
			r.Folders = append(r.Folders, filepath.Join(dir, entry.Name()))
		}
	}
	slices.SortStableFunc(r.Folders, func(a, b string) int { return cmp.Compare(len(a), len(b)) }) // 1000000 follows 999999
	if len(r.Folders) == 0 {
		return nil, source.Problemf(source.Position{File: dir}, "this capture holds no finished snapshot: collect again, into a new folder")
	}
	if readJSON(at.File, &r.Manifest) != nil {
		r.Manifest, r.Notes = Manifest{}, []source.Problem{{At: at, Message: "the manifest is missing or damaged; the snapshots are read without it"}}
	} else if lost := r.Manifest.Snapshots - len(r.Folders); lost > 0 {
		r.Notes = []source.Problem{{At: at, Message: strconv.Itoa(lost) + " of the snapshots that it counts are missing; the others are read"}}
	}
	return r, nil
}

// ReadSnapshot reads one of a Reader's Folders. A reply whose file cannot be used is Unknown.
func ReadSnapshot(folder string) (Snapshot, error) {
	s, at := Snapshot{Folder: folder}, source.Position{File: filepath.Join(folder, snapshotFile)}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return s, source.Problemf(at, "cannot be read (%v)", cause(err))
	}
	defer func() { _ = root.Close() }() // nothing was written
	if err := readJSON(at.File, &s); err != nil {
		return s, source.Problemf(at, "this list of the snapshot's replies is missing or damaged")
	}
	var size unit.Bytes
	for _, d := range s.Devices {
		if d.Kind != NXOS && d.Kind != Linux {
			return s, source.Problemf(at, "%.60q is of the kind %.60q, which this rocelab does not read", d.Name, d.Kind)
		}
		for i := range d.Replies {
			if reply := &d.Replies[i]; reply.File != "" {
				reply.Text, reply.Unknown = readReply(root, d, *reply)
				size += unit.Bytes(len(reply.Text))
			}
			if size > mostText {
				return s, source.Problemf(at, "this snapshot passes the limit of %s of text", mostText.Short())
			}
		}
	}
	return s, nil
}

// readReply opens nothing outside the root, whether by a path or a link, and no pipe or device.
func readReply(root *os.Root, d Device, r Reply) (content, unknown string) {
	info, err := root.Stat(r.File)
	if errors.Is(err, fs.ErrNotExist) {
		return "", "its file is missing"
	} else if err != nil || !info.Mode().IsRegular() {
		return "", "its file is not a plain one inside the snapshot's folder"
	}
	opened, err := root.Open(r.File)
	if err != nil {
		return "", "its file cannot be read (" + cause(err).Error() + ")"
	}
	defer func() { _ = opened.Close() }() // nothing was written
	file, err := text.ReadFrom(r.File, opened, unit.Bytes(info.Size()))
	switch {
	case err != nil:
		return "", "its file is not text, or too large"
	case info.Size() < int64(r.Bytes) && !strings.HasSuffix(file.Text, "\n"): // one that was edited ends with a whole line
		return "", "its file is cut off"
	}
	return strings.TrimPrefix(file.Text, d.heading(r)), r.Unknown
}

func readJSON[Document any](path string, into *Document) error {
	if !isFile(path) {
		return fs.ErrNotExist
	}
	file, err := text.Read(path)
	if err != nil {
		return err
	}
	return json.Unmarshal([]byte(file.Text), into)
}
