package document

import (
	"strings"
	"unicode"

	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/token"
)

// tokenize mends the library's tokens. Inside braces it cuts a word at any colon, although YAML does so
// only before a space, which would break s0:Ethernet1/1.
func tokenize(text string) (mended token.Tokens) {
	tokens := lexer.Tokenize(strings.ReplaceAll(text, "\u00a0", " ")) // as pasted from a web page
	var open []token.Type
	for i := 0; i < len(tokens); i++ {
		t := tokens[i]
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			open = append(open, t.Type)
		case token.SequenceEndType, token.MappingEndType:
			open = open[:max(len(open)-1, 0)]
		case token.StringType:
			isValue := len(open) > 0 && (open[len(open)-1] == token.SequenceStartType || t.PreviousType() == token.MappingValueType)
			for ; isValue && i+2 < len(tokens) && tokens[i+1].Type == token.MappingValueType && continuesWord(tokens[i+2]); i += 2 {
				t.Value += ":" + tokens[i+2].Value
			}
		}
		mended.Add(t)
	}
	if len(mended) > 0 {
		mended[len(mended)-1].Next = nil
	}
	return mended
}

func continuesWord(t *token.Token) bool {
	return t.Indicator == token.NotIndicator && strings.IndexFunc(t.Origin, unicode.IsSpace) != 0
}
