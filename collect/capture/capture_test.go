package capture

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestNoNameBecomesAPath(t *testing.T) {
	parent, at := t.TempDir(), time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	var written Snapshot
	for _, name := range []string{"../out", "Leaf", "leaf", "con", "snapshot.json", "", "fe80::1", strings.Repeat("x", 300)} {
		written.Devices = append(written.Devices, Device{Name: name, Kind: Linux, Error: "cut", Replies: []Reply{
			{Via: SSH, Command: "cat ../../x", At: at, Text: "first of " + name + "\n"},
			{Via: SNMP, Command: "cat ../../X", At: at, Text: "second\n"},
			{Via: SSH, Command: "ethtool", At: at, Unknown: "not installed"},
		}})
	}
	w, err := Create(filepath.Join(parent, "capture"), "v0")
	must(t, err)
	must(t, w.Add(written))
	r, err := Open(filepath.Join(parent, "capture"))
	must(t, err)
	read, err := ReadSnapshot(r.Folders[0])
	must(t, err)
	if diff := cmp.Diff(written.Devices, read.Devices, cmpopts.IgnoreFields(Reply{}, "File", "Bytes")); diff != "" {
		t.Error(diff)
	}
	if entries, _ := os.ReadDir(parent); len(entries) != 1 || r.Manifest.Snapshots != 1 || r.Manifest.Devices[0].Failures != 1 {
		t.Errorf("wrote %v, with the manifest %+v", entries, r.Manifest)
	}
	if _, err := Create(filepath.Join(parent, "capture"), "v0"); err == nil || !strings.Contains(err.Error(), "never overwrites") {
		t.Errorf("a second capture in the folder: %v", err)
	}
}

func TestAFailedWriteKeepsWhatWasFinished(t *testing.T) {
	dir, s := t.TempDir(), Snapshot{Devices: []Device{{Name: "a", Kind: NXOS, Replies: []Reply{{Command: "show version", Text: "x\n"}}}}}
	w, err := Create(dir, "v0")
	must(t, err)
	must(t, w.Add(s))
	must(t, os.WriteFile(filepath.Join(dir, FolderName(2)), nil, 0o600)) // so the rename fails
	if err := w.Add(s); err == nil || !strings.Contains(err.Error(), "cannot write snapshot 2") {
		t.Errorf("got %v", err)
	}
	r, err := Open(dir)
	must(t, err)
	if drafts, _ := filepath.Glob(filepath.Join(dir, unfinished+"*")); len(drafts) > 0 || len(r.Folders) != 1 || len(r.Notes) > 0 {
		t.Errorf("left %v and %+v", drafts, r)
	}
}

func TestLinksOutOfASnapshotAreNotFollowed(t *testing.T) {
	dir, outside := t.TempDir(), filepath.Join(t.TempDir(), "private")
	must(t, os.WriteFile(outside, []byte("private\n"), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, snapshotFile), []byte(`{"devices":[{"kind":"nxos","replies":[{"file":"link"}]}]}`), 0o600))
	if err := os.Symlink(outside, filepath.Join(dir, "link")); err != nil {
		t.Skip(err)
	}
	s, err := ReadSnapshot(dir)
	must(t, err)
	if reply := s.Devices[0].Replies[0]; reply.Text != "" || !strings.Contains(reply.Unknown, "inside the snapshot's folder") {
		t.Errorf("got %+v", reply)
	}
}
