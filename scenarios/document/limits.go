package document

import (
	"strings"

	"github.com/goccy/go-yaml/token"

	"github.com/rocelab/rocelab/fabric/source"
)

// The YAML library bounds nothing, and its time grows with the square of a file's depth and of the
// number of keys in one block.
const (
	maxFileSize = 16 << 20
	maxMarks    = 1_000_000 // each costs it some 600 bytes
	maxDepth    = 64
	maxKeys     = 20_000
	maxValues   = 5_000_000 // with aliases written out
)

// countMarks bounds the number of tokens without making any: at most two go with each mark.
func countMarks(text string) int {
	marks := strings.Count(text, "- ")
	for _, mark := range "\n,:[{}]&*!?\"'" {
		marks += strings.Count(text, string(mark))
	}
	return marks
}

// checkNesting refuses a file that is too deep or too wide, before the parser sees it.
func (c *converter) checkNesting(tokens token.Tokens) error {
	type block struct{ column, keys int }
	var open []block
	brackets := 0
	for _, t := range tokens {
		isKey := t.NextType() == token.MappingValueType || t.Type == token.MappingKeyType
		switch {
		case t.Type == token.SequenceStartType || t.Type == token.MappingStartType:
			brackets++
		case t.Type == token.SequenceEndType || t.Type == token.MappingEndType:
			brackets = max(brackets-1, 0)
		case brackets == 0 && (isKey || t.Type == token.SequenceEntryType):
			for len(open) > 0 && open[len(open)-1].column > t.Position.Column {
				open = open[:len(open)-1]
			}
			if len(open) == 0 || open[len(open)-1].column < t.Position.Column {
				open = append(open, block{column: t.Position.Column})
			}
			if inner := &open[len(open)-1]; isKey {
				if inner.keys++; inner.keys > maxKeys {
					return source.Problemf(c.at(t), "a block may have %d keys at most: use ranges such as h0-h99", maxKeys)
				}
			}
		}
		if brackets+len(open) > maxDepth {
			return source.Problemf(c.at(t), "this is nested more than %d levels deep: check for unclosed brackets", maxDepth)
		}
	}
	return nil
}
