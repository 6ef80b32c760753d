// Package text turns a user's file into UTF-8 with \n line ends. Start at Read; table.go reads CSV.
package text

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// SizeLimit is the most that Read takes from a file, a pipe or a device.
const SizeLimit = 256 * unit.MB

// A File is text and the name that the user knows it by.
type File struct {
	Name string
	Text string // UTF-8, with \n line ends
}

// Read returns the text of the file at path. Its errors are source.Problems.
func Read(path string) (File, error) { return read(path, SizeLimit) }

func read(path string, limit unit.Bytes) (File, error) {
	file, size, err := Open(path)
	if err != nil {
		return File{}, err
	}
	defer func() { _ = file.Close() }() // nothing was written
	return readFrom(path, file, size, limit)
}

// Open opens a file, a pipe or a device. Only a file has a size.
func Open(path string) (file *os.File, size unit.Bytes, err error) {
	at := source.Position{File: path}
	info, err := os.Stat(path)
	if err != nil {
		return nil, 0, unreadable(at, err)
	}
	if info.IsDir() {
		return nil, 0, source.Problemf(at, "is a folder: name a file in it")
	}
	if file, err = os.Open(path); err != nil {
		return nil, 0, unreadable(at, err)
	}
	return file, unit.Bytes(info.Size()), nil
}

// ReadFrom is Read for what Open returned.
func ReadFrom(name string, r io.Reader, size unit.Bytes) (File, error) {
	return readFrom(name, r, size, SizeLimit)
}

func readFrom(name string, r io.Reader, size, limit unit.Bytes) (File, error) {
	at := source.Position{File: name}
	tooLarge := source.Problemf(at, "larger than the limit of %s: keep only the part that is needed", limit.Short())
	if size > limit {
		return File{}, tooLarge
	}
	// The start is tried alone, so that a disk image or a device is refused at once.
	const start = 64 * unit.KB
	var data bytes.Buffer
	for _, upTo := range []unit.Bytes{min(start, limit), limit} {
		if _, err := data.ReadFrom(io.LimitReader(r, int64(upTo)+1-int64(data.Len()))); err != nil {
			return File{}, unreadable(at, err)
		}
		if data.Len() > int(limit) {
			return File{}, tooLarge
		}
		if file, err := Decode(name, data.Bytes()); err != nil || data.Len() <= int(upTo) {
			return file, err
		}
		data.Grow(max(int(size)-data.Len(), 0) + bytes.MinRead)
	}
	return File{}, tooLarge
}

func unreadable(at source.Position, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return source.Problemf(at, "no such file: check the name and the folder")
	}
	if inPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = inPath.Err
	}
	return source.Problemf(at, "cannot be read (%v): check the path and its permissions", err)
}

// Terminal logs double the carriage return.
var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

// Decode reads UTF-8, or UTF-16 that starts with a byte order mark. Other bytes become U+FFFD.
func Decode(name string, data []byte) (File, error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	// BOMOverride passes the bytes after a UTF-8 mark through unchecked.
	content := strings.ToValidUTF8(string(decoded), "\uFFFD")
	if err != nil || strings.ContainsRune(content, 0) {
		return File{}, source.Problemf(source.Position{File: name},
			"holds binary data, or UTF-16 with no byte order mark: save it as plain text in UTF-8")
	}
	return File{Name: name, Text: lineEnds.Replace(content)}, nil
}
