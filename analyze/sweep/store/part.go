package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// A Shard is one of Of equal parts of a sweep, counting from 1.
type Shard struct {
	Number int `json:"number"`
	Of     int `json:"of"`
}

// MostShards bounds Shard.Of.
const MostShards = 10_000

// ParseShard reads I/N.
func ParseShard(text string) (Shard, error) {
	i, n, _ := strings.Cut(text, "/")
	number, numberErr := strconv.Atoi(strings.TrimSpace(i))
	of, ofErr := strconv.Atoi(strings.TrimSpace(n))
	if numberErr != nil || ofErr != nil || number < 1 || number > of || of > MostShards {
		return Shard{}, fmt.Errorf("write I/N, such as 2/8: I counts from 1 to N, and N is at most %d", MostShards)
	}
	return Shard{number, of}, nil
}

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Number, s.Of) }

// A Sweep tells one sweep from another, in pieces so that a message can say how they differ.
type Sweep struct {
	Build Build `json:"build"`
	// Options are the arguments that choose the runs, the scenario's name aside.
	Options []string `json:"options"`
	// Inputs is a digest of the scenario and the files that it names.
	Inputs string `json:"inputs"`
}

// ID is the same for equal sweeps, and short enough for a file name.
func (s Sweep) ID() string {
	return sum(fmt.Appendf(nil, "%q %q %q", s.Build, s.Options, s.Inputs))[:16]
}

// A Part records that a shard has started. It vouches for no run; it only lets a merge say what is
// wrong when runs are missing.
type Part struct {
	Sweep Sweep `json:"sweep"`
	Shard Shard `json:"shard"`
}

// PutPart records a part.
func (s *Store) PutPart(p Part) error {
	return write(filepath.Join(s.root, "parts", fmt.Sprintf("%s-%d-of-%d.json", p.Sweep.ID(), p.Shard.Number, p.Shard.Of)), p)
}

// Parts returns the sound parts of every sweep, in a fixed order.
func (s *Store) Parts() (parts []Part, err error) {
	files, err := os.ReadDir(filepath.Join(s.root, "parts"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, file := range files {
		if part, err := read[Part](filepath.Join(s.root, "parts", file.Name())); err == nil {
			parts = append(parts, part)
		}
	}
	return parts, err
}
