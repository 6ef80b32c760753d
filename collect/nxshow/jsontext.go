package nxshow

import (
	"encoding/json"
	"errors"
	"fmt"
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
		for j := 0; j < len(text) && !doc.closed; j++ {
			c := text[j]
			joined.WriteByte(c)
			switch {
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

// parse adds the decoder's next value to parent.
func (d *document) parse(decoder *json.Decoder, parent *node, key string, depth int) error {
	token, err := decoder.Token()
	if err != nil {
		return err
	}
	if depth > deepest {
		return errors.New("it is nested too deeply")
	}
	n := node{key: key, at: d.position(decoder.InputOffset())}
	bracket, nested := token.(json.Delim)
	n.isObject = bracket == '{'
	for nested && err == nil && decoder.More() {
		if !n.isObject {
			err = d.parse(decoder, parent, key, depth+1)
		} else if token, err = decoder.Token(); err == nil {
			err = d.parse(decoder, &n, strings.ReplaceAll(fmt.Sprint(token), "-", "_"), depth+1)
		}
	}
	if nested && err == nil {
		_, err = decoder.Token()
	} else if token != nil {
		n.value = strings.Join(strings.FieldsFunc(fmt.Sprint(token), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
	}
	if bracket != '[' {
		parent.members = append(parent.members, n)
	}
	return err
}
