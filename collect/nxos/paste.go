package nxos

import (
	"iter"
	"strings"

	"github.com/rocelab/rocelab/collect/paste"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/source"
)

// A pastedLine is a paste.Line that is read as a command.
type pastedLine struct {
	at     source.Position
	text   string
	indent int
	prompt string
}

func pastedLines(f text.File) iter.Seq[pastedLine] {
	return func(yield func(pastedLine) bool) {
		for line := range paste.Lines(f) {
			if !yield(pastedLine{line.At, line.Text, line.Indent, line.Prompt}) {
				return
			}
		}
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
