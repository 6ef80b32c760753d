package output

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/fabric/source"
)

// CheckFiles refuses outputs that could not be written, or that would replace an input or each other.
// Call it before the work starts. Empty paths are passed over.
func CheckFiles(inputs []string, outputs ...string) error {
	var problems []error
	for i, path := range outputs {
		if path == "" {
			continue
		}
		if fault := fileFault(path, inputs, outputs[:i]); fault != "" {
			problems = append(problems, source.Problemf(source.Position{File: path}, "%s", fault))
		}
	}
	return errors.Join(problems...)
}

func fileFault(path string, inputs, earlier []string) string {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return "this is a folder: name a file to write"
	}
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return fmt.Sprintf("there is no folder %s: create it, or write somewhere else", filepath.Dir(path))
	}
	for _, input := range inputs {
		if sameFile(path, input) {
			return fmt.Sprintf("writing here would replace the input %s: choose another name", input)
		}
	}
	if fault := partFault(path, inputs); fault != "" {
		return fault
	}
	for _, other := range earlier {
		sameName := filepath.Base(path) == filepath.Base(other) && sameFile(filepath.Dir(path), filepath.Dir(other))
		if sameName || sameFile(path, other) {
			return "two outputs would be written here: give each its own name"
		}
	}
	return ""
}

// partFault guards the files of inputs that are folders: captures, and copies of a host's /proc and /sys.
// A report may be kept at the top of one.
func partFault(path string, inputs []string) string {
	existing, err := filepath.EvalSymlinks(path)
	if err == nil {
		existing, err = filepath.Abs(existing)
	}
	if err != nil {
		return ""
	}
	if capture.Owns(existing) {
		return "writing here would replace a part of a capture: choose another name"
	}
	for folder := filepath.Dir(existing); folder != filepath.Dir(folder); {
		folder = filepath.Dir(folder)
		if i := slices.IndexFunc(inputs, func(input string) bool { return sameFile(input, folder) }); i >= 0 {
			return fmt.Sprintf("writing here would replace a part of the input %s: choose another name", inputs[i])
		}
	}
	return ""
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// WriteFile replaces the file at path with what write produces: wholly, or not at all.
func WriteFile(path string, write func(io.Writer) error) error {
	stream, err := NewStream(path)
	if err != nil {
		return err
	}
	defer stream.Discard()
	if err := write(stream); err != nil {
		return err
	}
	return stream.Commit()
}

// WriteTextFile is WriteFile for content that is ready.
func WriteTextFile(path, content string) error {
	return WriteFile(path, func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	})
}

const everyone = 0o666 // less the umask

// destination looks ahead, as a rename would replace a pipe, a device or a link instead of writing through it.
func destination(path string) (target string, inPlace bool) {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	info, err := os.Lstat(path)
	return path, err == nil && !info.Mode().IsRegular()
}

// WriteTo writes to the file at path, or to stdout when path is empty.
func WriteTo(path string, stdout io.Writer, write func(io.Writer) error) error {
	if path == "" {
		return write(stdout)
	}
	return WriteFile(path, write)
}
