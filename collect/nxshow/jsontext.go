package nxshow

import (
	"encoding/json/jsontext"
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/rocelab/rocelab/collect/paste"
	"github.com/rocelab/rocelab/fabric/source"
)

// A document is one JSON value without its line breaks, which a terminal may have put anywhere.
type document struct {
	text   string
	lines  []paste.Line
	ends   []int // of each line in text
	closed bool
}

func startsJSON(line string) bool {
	rest := strings.TrimLeft(line, "[{ ")
	return rest != line && (rest == "" || rest[0] == '"')
}

// joinJSON takes lines until the brackets that the first one opens are closed.
func joinJSON(lines []paste.Line) *document {
	var (
		doc             document
		joined          strings.Builder
		depth           int
		quoted, escaped bool
	)
	for i, line := range lines {
		text := line.Whole // a space at a break may be part of a string
		if !quoted {
			text = text[line.Indent:]
		}
		j := 0
		for ; j < len(text) && !doc.closed; j++ {
			switch c := text[j]; {
			case escaped:
				escaped = false
			case c == '"':
				quoted = !quoted
			case quoted:
				escaped = c == '\\'
			case c == '{' || c == '[':
				depth++
			case c == '}' || c == ']':
				depth--
				doc.closed = depth == 0
			}
		}
		joined.WriteString(text[:j])
		if doc.lines, doc.ends = lines[:i+1], append(doc.ends, joined.Len()); doc.closed {
			break
		}
	}
	doc.text = joined.String()
	return &doc
}

func (d *document) position(offset int64) source.Position {
	i, _ := slices.BinarySearch(d.ends, int(offset))
	return d.lines[min(i, len(d.lines)-1)].At
}

// A node is a JSON value. The items of an array bear its key, so one row and many look alike.
type node struct {
	key      string // with _ for -
	at       source.Position
	value    string
	isObject bool
	members  []node
}

func (n *node) find(key string) *node {
	for i := range n.members {
		if m := &n.members[i]; m.key == key && !m.isObject {
			return m
		}
	}
	return nil
}

const deepest = 40

// A parser makes nodes. A switch of 64 ports gives 50,000 in each round, so it allocates little.
type parser struct {
	*jsontext.Decoder
	doc  *document
	open []node            // the members of the objects that have not ended
	keys map[string]string // by their spelling
}

// parse returns the document's tree or, if it is damaged, where and why.
func (d *document) parse() (root *node, offset int64, err error) {
	decoder := jsontext.NewDecoder(strings.NewReader(d.text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	p := parser{Decoder: decoder, doc: d, keys: map[string]string{}}
	err = p.value("", 0)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return nil, syntax.ByteOffset + 1, syntax.Err
	}
	return &node{members: p.open}, p.InputOffset(), err
}

// value adds the next one to the open object.
func (p *parser) value(key string, depth int) error {
	token, err := p.ReadToken()
	if err != nil {
		return err
	}
	if depth > deepest {
		return errors.New("it is nested too deeply")
	}
	n, kind, first := node{key: key, at: p.doc.position(p.InputOffset())}, token.Kind(), len(p.open)
	switch kind {
	case '{', '[':
		for err == nil && p.PeekKind() != '}' && p.PeekKind() != ']' {
			if kind == '{' {
				key, err = p.key()
			}
			if err == nil {
				err = p.value(key, depth+1)
			}
		}
		if err == nil {
			_, err = p.ReadToken()
		}
		if kind == '[' {
			return err
		}
		n.isObject, n.members, p.open = true, slices.Clone(p.open[first:]), p.open[:first]
	case 'n':
	default:
		n.value = tidy(token.String())
	}
	p.open = append(p.open, n)
	return err
}

func (p *parser) key() (string, error) {
	quoted, err := p.ReadValue()
	key, known := p.keys[string(quoted)]
	if err == nil && !known {
		name, _ := jsontext.AppendUnquote(nil, quoted) // which fails only on bad UTF-8, and replaces it
		key = strings.ReplaceAll(string(name), "-", "_")
		p.keys[string(quoted)] = key
	}
	return key, err
}

// tidy leaves printable words with one space between them.
func tidy(value string) string {
	unprintable := func(r rune) bool { return (r < ' ' || r > '~') && !unicode.IsPrint(r) }
	if value = strings.Trim(value, " "); !strings.ContainsFunc(value, unprintable) && !strings.Contains(value, "  ") {
		return value
	}
	return strings.Join(strings.FieldsFunc(value, func(r rune) bool { return r == ' ' || unprintable(r) }), " ")
}
