// Package paste takes out of a switch's text what terminals, browsers and mail add to it. Start at Lines.
package paste

import (
	"iter"
	"regexp"
	"strings"
	"unicode"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/source"
)

// MostDevices bounds the cost of dividing one log among the devices that its prompts name, as each one's part
// keeps every line's place.
const MostDevices = 256

// A Line has no pager marks, escape sequences or control characters.
type Line struct {
	At     source.Position
	Text   string
	Indent int
	Prompt string // that stood before it, such as switch(config-if)#
	Whole  string // with its prompt and margins, for joining what a terminal wrapped
}

var (
	terminalNoise = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]|(?i) -- ?more ?-- |-- ?more ?--|\x08+( +\x08+)?`)
	// timeStamp is what a terminal's log may put before each line.
	timeStamp     = regexp.MustCompile(`^\[[\w /-]{0,16}\d\d:\d\d:\d\d[\d., ]{0,12}\] ?`)
	promptPattern = regexp.MustCompile(`^([\w.:/@-]+(\([\w./ -]+\))*|\(config[\w-]*\))#`)
)

// Lines yields the lines of f that are not blank.
func Lines(f text.File) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		at := source.Position{File: f.Name}
		for raw := range strings.SplitSeq(f.Text, "\n") {
			at.Line++
			if line := clean(raw, at); line.Text+line.Prompt != "" && !yield(line) {
				return
			}
		}
	}
}

func clean(raw string, at source.Position) Line {
	if strings.ContainsAny(raw, "\x1b\b") || strings.Contains(raw, "--") {
		raw = terminalNoise.ReplaceAllString(raw, "")
	}
	raw = strings.Map(plainRune, raw)
	if strings.HasPrefix(raw, "[") {
		raw = raw[len(timeStamp.FindString(raw)):]
	}
	rest := strings.TrimLeft(raw, " >") // mail and forums quote with >
	line := Line{At: at, Whole: raw, Indent: len(raw) - len(rest)}
	if strings.Contains(rest, "#") {
		line.Prompt = promptPattern.FindString(rest)
	}
	line.Text = strings.TrimSpace(rest[len(line.Prompt):])
	return line
}

func plainRune(r rune) rune {
	switch {
	case r >= ' ' && r <= '~':
		return r
	case unicode.IsSpace(r), r == unicode.ReplacementChar: // the latter is a Latin-1 non-breaking space
		return ' '
	case unicode.Is(unicode.Pd, r): // word processors turn hyphens into dashes
		return '-'
	case !unicode.IsGraphic(r):
		return -1
	default:
		return r
	}
}
