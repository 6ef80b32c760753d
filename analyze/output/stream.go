package output

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// A Stream is a file that is written beside its place, and takes that
// place only when whole.
type Stream struct {
	*bufio.Writer
	path, target string
	file         *os.File
}

// NewStream starts the file at path. The caller must Discard it, even after Commit.
func NewStream(path string) (*Stream, error) {
	const bufferSize = 1 << 18
	target, inPlace := destination(path)
	name, flags := filepath.Join(filepath.Dir(target), ".rocelab-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL
	if inPlace {
		name, flags = target, os.O_WRONLY
	}
	mode := os.FileMode(everyone)
	if old, err := os.Stat(target); err == nil {
		mode = old.Mode().Perm()
	}
	file, err := os.OpenFile(name, flags, mode)
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, err)
	}
	return &Stream{bufio.NewWriterSize(file, bufferSize), path, target, file}, nil
}

// Commit puts the file in place, unless a write has failed.
func (s *Stream) Commit() error {
	err := s.Flush()
	if err == nil && s.file.Name() != s.target {
		if err = errors.Join(s.file.Sync(), s.file.Close()); err == nil {
			err = os.Rename(s.file.Name(), s.target)
		}
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", s.path, err)
	}
	return nil
}

// Discard removes whatever was not committed.
func (s *Stream) Discard() {
	_ = s.file.Close() // Commit has reported any error that matters
	if s.file.Name() != s.target {
		_ = os.Remove(s.file.Name())
	}
}
