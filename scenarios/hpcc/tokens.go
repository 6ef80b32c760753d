package hpcc

import (
	"encoding"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"unicode"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// tokens reads a file as the simulator does: words between white space, wherever the lines break.
// After its first fault it returns zeros.
type tokens struct {
	rest     string          // from the next word on
	nextLine int             // of that word
	at       source.Position // of the word last read
	err      error
}

func newTokens(file text.File) *tokens {
	t := &tokens{rest: file.Text, nextLine: 1, at: source.Position{File: file.Name, Line: 1}}
	t.skipSpace()
	return t
}

func (t *tokens) skipSpace() {
	trimmed := strings.TrimLeftFunc(t.rest, unicode.IsSpace)
	t.nextLine += strings.Count(t.rest[:len(t.rest)-len(trimmed)], "\n")
	t.rest = trimmed
}

// skipLine drops what is left of the line last read.
func (t *tokens) skipLine() {
	if t.nextLine == t.at.Line {
		_, t.rest, _ = strings.Cut(t.rest, "\n")
		t.nextLine++
		t.skipSpace()
	}
}

func (t *tokens) numberAhead() bool { return t.rest != "" && unicode.IsDigit(rune(t.rest[0])) }
func (t *tokens) moreOnLine() bool  { return t.rest != "" && t.nextLine == t.at.Line }

func (t *tokens) fail(at source.Position, format string, args ...any) {
	if t.err == nil {
		t.err = source.Problemf(at, format, args...)
	}
}

func (t *tokens) peek() string {
	if end := strings.IndexFunc(t.rest, unicode.IsSpace); end >= 0 {
		return t.rest[:end]
	}
	return t.rest
}

func (t *tokens) word(what string) string {
	if t.rest == "" {
		t.fail(t.at, "the file ends where %s should be: add it", what)
	}
	if t.err != nil {
		return ""
	}
	word := t.peek()
	t.rest, t.at.Line = t.rest[len(word):], t.nextLine
	t.skipSpace()
	return word
}

func (t *tokens) whole(what string, least, most int64) int64 {
	word := t.word(what)
	n, err := strconv.ParseInt(word, 10, 64)
	if err != nil || n < least || n > most {
		t.fail(t.at, "%s cannot be %.40q: write a whole number from %d to %d", what, word, least, most)
		return 0
	}
	return n
}

func (t *tokens) decimal(what string, least, most float64) float64 {
	word := t.word(what)
	x, err := strconv.ParseFloat(word, 64)
	if err != nil || math.IsNaN(x) || x < least || x > most {
		t.fail(t.at, "%s cannot be %.40q: write a number from %.10g to %.10g", what, word, least, most)
		return 0
	}
	return x
}

// seconds reads a time and cuts it down to nanoseconds as the simulator does, through 64 binary
// places: 2.001 becomes 2000999999 ns.
func (t *tokens) seconds(what string) unit.Time {
	whole, part := math.Modf(t.decimal(what, 0, float64(unit.MaxTime/unit.Second)))
	nanoseconds, _ := bits.Mul64(uint64(math.Ldexp(part, 64)), uint64(unit.Second/unit.Nanosecond))
	return unit.Time(whole)*unit.Second + unit.Time(nanoseconds)*unit.Nanosecond
}

// quantity reads a value with its unit.
func quantity[T unit.Rate | unit.Time, P interface {
	*T
	encoding.TextUnmarshaler
}](t *tokens, what string, least, most T) (value T) {
	if err := P(&value).UnmarshalText([]byte(t.word(what))); err != nil {
		t.fail(t.at, "%s: %.200v", what, err)
	} else if value < least || value > most {
		t.fail(t.at, "%s cannot be %v: write from %v to %v", what, value, least, most)
	}
	return value
}

// rows reads as many rows as a count promised. Like the simulator it passes over prose after them,
// but more numbers mean that the count is wrong.
func (t *tokens) rows(noun string, count int64, countAt source.Position, read func()) {
	for i := int64(0); i < count && t.err == nil; i++ {
		if !t.numberAhead() {
			t.fail(countAt, "this promises %d %s, and they stop after %d, on line %d: correct the count, or what follows them", count, noun, i, t.at.Line)
		}
		read()
	}
	if t.numberAhead() {
		t.fail(countAt, "this promises %d %s, and more follow on line %d: correct the count, or remove them", count, noun, t.nextLine)
	}
}
