package nxos

import (
	"iter"
	"regexp"
	"strings"
	"unicode"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/source"
)

// A pastedLine is a line without what terminals, browsers and mail add to it.
type pastedLine struct {
	at     source.Position
	text   string
	indent int
	prompt string // that stood before it, such as switch(config-if)#
}

var (
	terminalNoise = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]|(?i) -- ?more ?-- |-- ?more ?--|\x08+( +\x08+)?`)
	promptPattern = regexp.MustCompile(`^([\w.:/@-]+(\([\w./ -]+\))*|\(config[\w-]*\))#`)
)

// pastedLines yields the lines of f that are not blank.
func pastedLines(f text.File) iter.Seq[pastedLine] {
	return func(yield func(pastedLine) bool) {
		at := source.Position{File: f.Name}
		for raw := range strings.SplitSeq(f.Text, "\n") {
			at.Line++
			if line := clean(raw, at); line.text+line.prompt != "" && !yield(line) {
				return
			}
		}
	}
}

func clean(raw string, at source.Position) pastedLine {
	if strings.ContainsAny(raw, "\x1b\b") || strings.Contains(raw, "--") {
		raw = terminalNoise.ReplaceAllString(raw, "")
	}
	raw = strings.Map(plainRune, raw)
	rest := strings.TrimLeft(raw, " >") // mail and forums quote with >
	line := pastedLine{at: at, indent: len(raw) - len(rest)}
	if strings.Contains(rest, "#") {
		line.prompt = promptPattern.FindString(rest)
	}
	line.text = strings.TrimSpace(rest[len(line.prompt):])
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

// words splits a command, leaving out a remark after it.
func (l pastedLine) words() []string {
	words := strings.Fields(l.text)
	for i, word := range words {
		for _, mark := range [...]string{"!", "#", "//", "<-", "<=", "<<", "->", "-->", "=>", "←", "→"} {
			if strings.HasPrefix(word, mark) {
				return words[:i]
			}
		}
	}
	return words
}
