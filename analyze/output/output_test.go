package output

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

func printed(write func(*Terminal)) string {
	var text strings.Builder
	terminal := NewTerminal(&text)
	write(terminal)
	_ = terminal.Flush()
	return text.String()
}

func TestTableAlignsNumbersRight(t *testing.T) {
	got := printed(func(terminal *Terminal) {
		terminal.Table([]string{"Port", "Marks", "Why"}, [][]string{{"s0:Ethernet1/1", Count(1234567), "a"}, {"h0", Absent, "b\x1b[2J"}})
	})
	const want = "  Port                Marks  Why\n  s0:Ethernet1/1  1,234,567  a\n  h0                      -  b[2J\n"
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTextFitsAndLosesNoWord(t *testing.T) {
	words := rapid.SliceOfN(rapid.StringMatching(`[a-z]{1,20}`), 1, 60)
	rapid.Check(t, func(t *rapid.T) {
		a, b := words.Draw(t, "a"), words.Draw(t, "b")
		got := printed(func(terminal *Terminal) {
			terminal.Hang("  - ", strings.Join(a, " "))
			terminal.Table(nil, [][]string{{strings.Join(a, " "), strings.Join(b, " ")}})
		})
		for line := range strings.Lines(got) {
			if len(line) > Width+1 || !strings.HasPrefix(line, Indent) {
				t.Fatalf("badly wrapped: %q", line)
			}
		}
		if n := len(strings.Fields(got)); n != 1+2*len(a)+len(b) {
			t.Fatalf("%d words in %q", n, got)
		}
	})
}

func TestNoControlCharacterGetsThrough(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text") + "\x1b\x9b\u009b\u202e\r"
		got := printed(func(terminal *Terminal) {
			terminal.Textf("%s", text)
			terminal.Line(text)
			terminal.Table([]string{text}, [][]string{{text}})
		})
		if strings.ContainsFunc(got, func(r rune) bool { return r != '\n' && (unicode.IsControl(r) || r == '\u202e') }) {
			t.Fatalf("got %q", got)
		}
	})
}

func TestCSVHoldsNoFormula(t *testing.T) {
	var got strings.Builder
	err := WriteCSV(&got, [][]string{{"=cmd()", "\t@x", "-1.5", "-a", "a,b", ""}})
	if want := "'=cmd(),' @x,-1.5,'-a,\"a,b\",\n"; err != nil || got.String() != want {
		t.Errorf("got %q, %v; want %q", got.String(), err, want)
	}
}

func saying(text string, failure error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return errors.Join(err, failure)
	}
}

func TestCheckFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(WriteFile("in.yaml", saying("x", nil)), os.Symlink("in.yaml", "link")); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ first, second, want string }{
		{"./in.yaml", "", "replace the input"}, {"", "link", "replace the input"}, {"a", "./a", "two outputs"},
		{"missing/a", "", "no folder missing"}, {"in.yaml/a", "", "no folder"}, {".", "", "is a folder"},
	} {
		err := CheckFiles([]string{"in.yaml"}, c.first, c.second)
		if _, ok := errors.AsType[*source.Problem](err); !ok || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
	if err := CheckFiles([]string{"in.yaml", "built-in"}, "a", "", "b"); err != nil {
		t.Error(err)
	}
}

func TestWriteFileIsWholeOrNothingAndFollowsLinks(t *testing.T) {
	t.Chdir(t.TempDir())
	err := errors.Join(WriteFile("out", saying("old", nil)), os.Symlink("out", "link"), WriteFile("link", saying("new", nil)))
	if err != nil {
		t.Fatal(err)
	}
	if err := WriteFile("out", saying("half", io.ErrUnexpectedEOF)); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
	content, _ := os.ReadFile("out")
	left, _ := filepath.Glob("*")
	if string(content) != "new" || len(left) != 2 {
		t.Errorf("got %q among %v", content, left)
	}
}

func TestPlainProgressWaitsThenThins(t *testing.T) {
	var got strings.Builder
	progress := NewProgress(&got)
	for second := range 10 {
		progress.elapsed = func() time.Duration { return time.Duration(second) * time.Second }
		progress.Update(unit.Fraction(second)/16, "work")
	}
	progress.Close()
	const want = " 12% work, about 15s left\n 25% work, about 13s left\n 50% work, about 9s left\n"
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Error(diff)
	}
}
