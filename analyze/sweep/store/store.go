// Package store keeps the results of runs in a folder, each under a hash of all that decides it, so
// that a sweep can be resumed or split between machines. Start at Open. part.go records which shards
// have worked in a store, and build.go tells one build of the program from another.
//
// docs/sweep.md gives the format. Any number of processes may share a store, and two stores are
// joined by copying one over the other.
package store

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/scenarios/expect"
	"github.com/rocelab/rocelab/sim/result"
)

// formatVersion also names the folder that holds everything, so that formats can stand side by side.
const formatVersion = 1

// A Store is a folder of results. It is safe for concurrent use.
type Store struct{ root string }

// Open returns the store in a folder, which is made when something is first put there.
func Open(folder string) *Store {
	return &Store{filepath.Join(folder, fmt.Sprint("v", formatVersion))}
}

// Folder returns a place inside the store for a scheduler's files.
func (s *Store) Folder(name string) string { return filepath.Join(s.root, name) }

// A Key is a SHA-256 in hexadecimal.
type Key string

func sum(data []byte) string {
	hash := sha256.Sum256(data)
	return hex.EncodeToString(hash[:])
}

// KeyOf names one run of one build.
func KeyOf(build Build, scenario scenarios.Digest, seed uint64) Key {
	return Key(sum(fmt.Appendf(nil, "%s\n%x\n%d\n", build, scenario, seed)))
}

// A Run is what is kept of one simulation.
type Run struct {
	// Refused is why the simulator would not start; nothing else is then set.
	Refused   string           `json:"refused,omitzero"`
	EndReason result.EndReason `json:"end_reason"`
	Order     Order            `json:"order"`
	// Totals go by their JSON names, in the units that end those.
	Totals       map[string]counter.Reading[float64] `json:"totals"`
	Expectations []expect.Outcome                    `json:"expectations"`
}

// An Order says which of PFC and ECN acted first at the congested queues of a run.
type Order string

// The orders.
const (
	PFCFirst    Order = "pfc-first"    // a queue caused pauses before it had marked anything
	ECNFirst    Order = "ecn-first"    // the queues marked, and then caused pauses all the same
	OtherPauses Order = "other-pauses" // from a slow receiver, a dead link or a deadlock
	ECNOnly     Order = "ecn-only"
	Neither     Order = "neither"
)

func (s *Store) runPath(key Key) string {
	return filepath.Join(s.root, "runs", string(key[:2]), string(key)+".json")
}

// Put stores a run, replacing any other of that key.
func (s *Store) Put(key Key, run Run) error { return write(s.runPath(key), run) }

// Get returns a stored run. The error is fs.ErrNotExist if there is none, and ErrDamaged if it
// cannot be trusted.
func (s *Store) Get(key Key) (Run, error) { return read[Run](s.runPath(key)) }

// ErrDamaged is the error for a file that is not as it was written, or not under its own name.
var ErrDamaged = errors.New("damaged")

// An entry wraps every file's content.
type entry struct {
	Version int            `json:"version"`
	Name    string         `json:"name"`
	SHA256  string         `json:"sha256"` // of the bytes of Content
	Content jsontext.Value `json:"content"`
}

// write does not wait for the disk, which can take longer than a run. A power cut may then leave a
// file short, but read finds that out.
func write[T any](path string, content T) error {
	data, err := json.Marshal(content, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	if data, err = json.Marshal(entry{formatVersion, filepath.Base(path), sum(data), data}); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	beside := filepath.Join(filepath.Dir(path), ".new-"+rand.Text())
	if err = os.WriteFile(beside, append(data, '\n'), 0o666); err == nil {
		err = os.Rename(beside, path)
	}
	if err != nil {
		_ = os.Remove(beside) // it may not have been made
	}
	return err
}

func read[T any](path string) (content T, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return content, err
	}
	var e entry
	if err != nil || json.Unmarshal(data, &e) != nil || e.Version != formatVersion || e.Name != filepath.Base(path) || e.SHA256 != sum(e.Content) {
		return content, ErrDamaged
	}
	if json.Unmarshal(e.Content, &content, json.WithUnmarshalers(readings)) != nil {
		return content, ErrDamaged
	}
	return content, nil
}

var readings = json.UnmarshalFromFunc(func(decoder *jsontext.Decoder, reading *counter.Reading[float64]) error {
	reading.Known = decoder.PeekKind() != 'n'
	return json.UnmarshalDecode(decoder, &reading.V)
})
