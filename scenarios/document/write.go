package document

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// YAML spells a set of keys as a file that Parse reads back. Comment gives one line, or nothing, to put
// beside a key whose value is a scalar or a list.
func (n *Node) YAML(comment func(*Node) string) string {
	var b strings.Builder
	n.writeBlock(&b, "", comment)
	return b.String()
}

func (n *Node) writeBlock(b *strings.Builder, indent string, comment func(*Node) string) {
	for _, entry := range n.Entries {
		value := entry.Value
		isBlock := value.Kind == Map && len(value.Entries) > 0 || slices.ContainsFunc(value.Entries, func(e Entry) bool { return e.Value.Kind == Map })
		b.WriteString(indent + plainOrQuoted(entry.Key) + ":")
		if !isBlock {
			b.WriteString(" " + value.flowStyle(plainOrQuoted))
		}
		if remark := comment(value); remark != "" && value.Kind != Map {
			b.WriteString(" # " + remark)
		}
		b.WriteString("\n")
		switch {
		case value.Kind == Map:
			value.writeBlock(b, indent+"  ", comment)
		case isBlock:
			for _, item := range value.Entries {
				b.WriteString(indent + "  - " + item.Value.flowStyle(plainOrQuoted) + "\n")
			}
		}
	}
}

func plainOrQuoted(text string) string {
	if plain().MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(text)
}

var plain = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\w[\w./%-]*$`) })
