package text

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/fabric/source"
)

func TestDecodeGivesOneTextForEveryEncoding(t *testing.T) {
	for name, data := range map[string]string{
		"plain":        "aé\nb\n",
		"CRLF":         "aé\r\nb\r\n",
		"CR":           "aé\rb\r",
		"terminal log": "aé\r\r\nb\r\r\n",
		"UTF-8 mark":   "\xef\xbb\xbfaé\nb\n",
		"UTF-16LE":     "\xff\xfea\x00\xe9\x00\r\x00\n\x00b\x00\n\x00",
		"UTF-16BE":     "\xfe\xff\x00a\x00\xe9\x00\n\x00b\x00\n",
	} {
		if got, err := Decode("f", []byte(data)); err != nil || got != (File{"f", "aé\nb\n"}) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	for _, data := range []string{"a\xa0b", "\xef\xbb\xbfa\xa0b"} {
		if got, _ := Decode("f", []byte(data)); got.Text != "a\uFFFDb" {
			t.Errorf("%q gave %q", data, got.Text)
		}
	}
}

func TestReadNamesTheCause(t *testing.T) {
	folder := t.TempDir()
	write := func(name, content string) string {
		path := filepath.Join(folder, name)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	const limit = 8
	if got, err := read(write("full", "1234567\n"), limit); err != nil || got.Text != "1234567\n" {
		t.Errorf("a file at the limit gave %q, %v", got.Text, err)
	}
	causes := map[string]string{
		filepath.Join(folder, "none"):         "no such file",
		filepath.Join(folder, "full", "deep"): "cannot be read",
		folder:                                "is a folder",
		write("long", "123456789"):            "limit of 8 B",
		write("binary", "PK\x03\x00"):         "binary",
	}
	if _, err := os.Stat("/dev/zero"); err == nil {
		causes["/dev/zero"] = "limit of 8 B"
	}
	for path, cause := range causes {
		_, err := read(path, limit)
		if p, ok := errors.AsType[*source.Problem](err); !ok || p.At.File != path || !strings.Contains(p.Message, cause) {
			t.Errorf("%s: got %v, want a Problem with %q", path, err, cause)
		}
	}
}
