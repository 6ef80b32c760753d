package sysroot

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"path"
	"strings"

	"github.com/mikelolasagasti/xz"

	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// HeadLength is how much of a file IsArchive needs.
const HeadLength = 262

const (
	gzipMagic  = "\x1f\x8b"
	xzMagic    = "\xfd7zXZ\x00"
	bzip2Magic = "BZh"
)

// IsArchive reports whether a file that starts so is a tar archive, or is compressed as one may be.
func IsArchive(head []byte) bool {
	start := string(head)
	return strings.HasPrefix(start, gzipMagic) || strings.HasPrefix(start, xzMagic) ||
		strings.HasPrefix(start, bzip2Magic) && strings.HasPrefix(start[min(4, len(start)):], "1AY&SY") ||
		len(head) >= HeadLength && bytes.HasPrefix(head[257:], []byte("ustar"))
}

// ErrNoHost is wrapped by the error for an archive that holds no host's files.
var ErrNoHost = errors.New("no host's files")

// ReadArchive reads an archive, and those in it, in one pass. It writes nothing.
func ReadArchive(ctx context.Context, name string, r io.Reader) (*Bundle, error) {
	b := newBundler(ctx, name)
	if err := b.unpack(name, b.counting(r), 1); err != nil {
		return nil, err
	}
	if b.finish(); len(b.Roots)+len(b.Manifests) == 0 {
		return nil, noHost{source.Problemf(source.Position{File: name},
			"this archive holds no /proc or /sys of a host, sosreport or must-gather: unpack it, and give the files in it")}
	}
	return &b.Bundle, nil
}

type noHost struct{ error }

func (n noHost) Unwrap() []error { return []error{n.error, ErrNoHost} }

// A meter tells of each read, and can end the stream.
type meter struct {
	io.Reader
	count func(unit.Bytes) error
}

func (m meter) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	if stop := m.count(unit.Bytes(n)); stop != nil {
		return 0, stop
	}
	return n, err
}

func (b *bundler) counting(r io.Reader) io.Reader {
	return meter{r, func(n unit.Bytes) error { b.read += n; return nil }}
}

func (b *bundler) countUnpacked(n unit.Bytes) error {
	if b.unpacked += n; b.unpacked > min(MostUnpacked, FreeUnpacked+MostExpansion*b.read) {
		return source.Problemf(source.Position{File: b.origin}, "unpacks to more than %s, or %d times its size: unpack it yourself, and give the folder",
			MostUnpacked.Short(), MostExpansion)
	}
	return b.ctx.Err()
}

func decompress(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(r, 1<<16)
	switch head, _ := buffered.Peek(len(xzMagic)); {
	case bytes.HasPrefix(head, []byte(gzipMagic)):
		return gzip.NewReader(buffered)
	case bytes.HasPrefix(head, []byte(xzMagic)):
		return xz.NewReader(buffered, xz.DefaultDictMax)
	case bytes.HasPrefix(head, []byte(bzip2Magic)):
		return bzip2.NewReader(buffered), nil
	}
	return buffered, nil
}

func (b *bundler) unpack(name string, r io.Reader, depth int) error {
	at := source.Position{File: name}
	if depth > MostNesting {
		return source.Problemf(at, "lies inside %d archives, which is the limit: unpack the outer ones", MostNesting)
	}
	entries := 0
	plain, err := decompress(r)
	if err == nil {
		plain = meter{plain, b.countUnpacked}
		entries, err = b.addEntries(name, tar.NewReader(plain), depth)
	}
	if err == nil {
		_, err = io.Copy(io.Discard, plain) // the checksum comes last
	}
	switch _, isProblem := errors.AsType[*source.Problem](err); {
	case err == nil || isProblem || b.ctx.Err() != nil:
		return err
	case entries == 0 && depth == 1:
		return noHost{source.Problemf(at, "is compressed, but is no tar archive or is damaged: unpack it, and give what it holds")}
	}
	return source.Problemf(at, "this archive is damaged or cut off (%v): copy it again", err)
}

func (b *bundler) addEntries(name string, archive *tar.Reader, depth int) (entries int, err error) {
	for ; err == nil; entries++ {
		header, nextErr := archive.Next()
		if errors.Is(nextErr, io.EOF) {
			return entries, nil
		} else if nextErr != nil && !errors.Is(nextErr, tar.ErrInsecurePath) { // no path is ever opened
			return entries, nextErr
		}
		inner := path.Clean("/" + header.Name)[1:]
		switch top, onHost := locate(inner); {
		case header.Typeflag == tar.TypeDir:
		case onHost == "" && header.Typeflag == tar.TypeReg && isSaved(inner):
			err = b.addSaved(name, inner, archive, depth)
		case onHost == "":
		case header.Typeflag == tar.TypeSymlink:
			b.rootAt(path.Join(name, top)).link(onHost, header.Linkname)
			err = b.spend(len(onHost) + len(header.Linkname))
		case header.Typeflag == tar.TypeLink:
			b.addCopy(name, inner, path.Clean("/" + header.Linkname)[1:])
			err = b.spend(len(inner))
		case header.FileInfo().Mode().IsRegular():
			err = b.addFile(b.rootAt(path.Join(name, top)), onHost, path.Join(name, inner), archive)
		}
	}
	return entries, err
}

// addCopy takes a hard link, by which an archive stores equal files once.
func (b *bundler) addCopy(archive, inner, original string) {
	top, onHost := locate(original)
	if f := b.rootAt(path.Join(archive, top)).files[onHost]; f != nil {
		top, onHost = locate(inner)
		b.rootAt(path.Join(archive, top)).files[onHost] = &File{Path: onHost, Text: f.Text, At: source.Position{File: path.Join(archive, inner), Line: 1}}
	}
}

// locate divides a wanted path in an archive into the folder that stands for the host's / and the rest.
func locate(inner string) (top, onHost string) {
	const longest = 4096 // as Linux
	whole := "/" + inner
	for i := 0; i < len(whole) && len(whole) <= longest; i++ {
		if rest := whole[i:]; (strings.HasPrefix(rest, "/proc/") || strings.HasPrefix(rest, "/sys/")) && isWanted(rest) {
			return whole[:i], rest
		}
	}
	return "", ""
}
