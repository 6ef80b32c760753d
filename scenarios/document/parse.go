package document

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/rocelab/rocelab/fabric/source"
)

// ParseValue reads a value from a command line. Unless it opens with a bracket, a brace or a quote it
// is taken as typed.
func ParseValue(text string, at source.Position) (*Node, error) {
	if text = strings.TrimSpace(text); needsYAML(text) {
		return scenario.parse(text, func(int, int) source.Position { return at })
	}
	if err := checkPrintable(text, at); err != nil {
		return nil, err
	}
	return &Node{Kind: Scalar, At: at, Text: text}, nil
}

func needsYAML(text string) bool { return text == "null" || strings.IndexAny(text, `[{"'`) == 0 }

func checkPrintable(text string, at source.Position) error {
	if strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
		return source.Problemf(at, "%.60q holds a control character: remove it", text)
	}
	return nil
}

// A converter turns the library's syntax tree into Nodes.
type converter struct {
	format  Format
	place   func(line, column int) source.Position
	anchors map[string]anchor
	values  int // so far, with aliases written out
	deepest int // within the anchor that is being read
	faults  []error
}

type anchor struct {
	node           *Node
	values, height int
}

func (f Format) parse(text string, place func(line, column int) source.Position) (*Node, error) {
	c := &converter{format: f, place: place, anchors: map[string]anchor{}}
	if len(text) > maxFileSize {
		return nil, source.Problemf(place(0, 0), "%s %s may be %d MB at most: %s", f.Article, f.Noun, maxFileSize>>20, f.IfTooLarge)
	}
	if countMarks(text) > maxMarks {
		return nil, source.Problemf(place(0, 0), "%s %s may have %d lines and punctuation marks at most: %s", f.Article, f.Noun, maxMarks, f.IfTooLarge)
	}
	tokens := tokenize(text)
	if err := c.checkNesting(tokens); err != nil {
		return nil, err
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		return nil, c.syntaxProblem(err, text)
	}
	bodies := slices.DeleteFunc(file.Docs, func(doc *ast.DocumentNode) bool {
		return doc.Body == nil || doc.Body.Type() == ast.DirectiveType
	})
	switch {
	case len(bodies) == 0:
		return nil, source.Problemf(place(0, 0), "the file is empty: %s %s needs %s", f.Article, f.Noun, f.Needs)
	case len(bodies) > 1:
		return nil, source.Problemf(c.at(bodies[1].Body.GetToken()), "a second YAML document starts here: keep one %s in each file", f.Noun)
	}
	root := c.convert(bodies[0].Body, 0)
	return root, errors.Join(c.faults...)
}

func (c *converter) at(t *token.Token) source.Position {
	if t == nil {
		return c.place(0, 0)
	}
	return c.place(t.Position.Line, t.Position.Column)
}

func (c *converter) syntaxProblem(err error, text string) error {
	at, cause := c.place(0, 0), err.Error()
	if syntax, ok := errors.AsType[yaml.Error](err); ok {
		at, cause = c.at(syntax.GetToken()), syntax.GetMessage()
	}
	number := 0
	for line := range strings.Lines(text) {
		number++
		indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
		if tab := strings.IndexByte(indent, '\t'); tab >= 0 && strings.TrimSpace(line) != "" && number <= at.Line+1 {
			return source.Problemf(c.place(number, tab+1), "YAML cannot be indented with tabs: use spaces")
		}
	}
	cause = strconv.QuoteToGraphic(cause)
	return source.Problemf(at, "this is not valid YAML (%.200s): check the indentation, brackets and quotes here and on the line before",
		strings.ReplaceAll(cause[1:len(cause)-1], `\"`, `"`))
}

func (c *converter) fail(at source.Position, format string, args ...any) {
	c.faults = append(c.faults, source.Problemf(at, format, args...))
}

func (c *converter) convert(syntax ast.Node, depth int) *Node {
	if syntax == nil {
		return &Node{At: c.place(0, 0)}
	}
	node := &Node{At: c.at(syntax.GetToken())}
	c.values, c.deepest = c.values+1, max(c.deepest, depth)
	switch syntax := syntax.(type) {
	case *ast.NullNode:
	case *ast.MappingNode:
		if !syntax.IsFlowStyle && len(syntax.Values) > 0 {
			node.At = c.at(syntax.Values[0].Key.GetToken())
		}
		return c.mapping(node.At, syntax.Values, depth)
	case *ast.MappingValueNode:
		return c.mapping(c.at(syntax.Key.GetToken()), []*ast.MappingValueNode{syntax}, depth)
	case *ast.SequenceNode:
		node.Kind, node.Entries = List, make([]Entry, len(syntax.Values))
		for i, item := range syntax.Values {
			value := c.convert(item, depth+1)
			node.Entries[i] = Entry{strconv.Itoa(i), value.At, value}
		}
	case *ast.AnchorNode:
		return c.define(syntax, depth)
	case *ast.AliasNode:
		return c.follow(syntax.Value.GetToken().Value, node.At, depth)
	case *ast.TagNode:
		if !strings.HasPrefix(syntax.Start.Value, "!!") {
			c.fail(node.At, "YAML reads %.60q as a tag: put the value in quotes", syntax.Start.Value)
		}
		return c.convert(syntax.Value, depth)
	case *ast.MappingKeyNode:
		return c.convert(syntax.Value, depth)
	case *ast.LiteralNode:
		node.Kind, node.Text = Scalar, strings.TrimSpace(syntax.Value.Value)
	default:
		node.Kind, node.Text = Scalar, syntax.GetToken().Value
	}
	if err := checkPrintable(node.Text, node.At); err != nil {
		c.faults, node.Text = append(c.faults, err), ""
	}
	return node
}

func (c *converter) define(syntax *ast.AnchorNode, depth int) *Node {
	values, deepest := c.values, c.deepest
	c.deepest = depth
	node := c.convert(syntax.Value, depth)
	c.anchors[syntax.Name.GetToken().Value] = anchor{node, c.values - values, c.deepest - depth}
	c.deepest = max(c.deepest, deepest)
	return node
}

func (c *converter) follow(name string, at source.Position, depth int) *Node {
	target, defined := c.anchors[name]
	switch {
	case !defined:
		c.fail(at, "no anchor %.60q is complete before this alias: mark an earlier value with & and that name", name)
	case c.values+target.values > maxValues || depth+target.height > maxDepth:
		c.fail(at, "aliases make the file longer than %d values or deeper than %d levels: nest fewer of them", maxValues, maxDepth)
	default:
		c.values, c.deepest = c.values+target.values, max(c.deepest, depth+target.height)
		return target.node
	}
	return &Node{At: at}
}

// A member is a key of a map before dotted keys are nested.
type member struct {
	path   []string
	at     source.Position
	value  *Node
	merged bool // it came through <<, and gives way to a key of the map's own
}

func membersOf(node *Node, merged bool) []member {
	members := make([]member, len(node.Entries))
	for i, entry := range node.Entries {
		members[i] = member{[]string{entry.Key}, entry.At, entry.Value, merged}
	}
	return members
}

func (c *converter) mapping(at source.Position, pairs []*ast.MappingValueNode, depth int) *Node {
	var members []member
	for _, pair := range pairs {
		if pair.Key.IsMergeKey() {
			members = append(members, c.merge(c.convert(pair.Value, depth))...)
			continue
		}
		key := c.convert(pair.Key, depth)
		path := SplitPath(key.Text)
		if c.format.WholeKeys {
			path = []string{key.Text}
		}
		if key.Kind != Scalar || depth+len(path) > maxDepth {
			c.fail(key.At, "this cannot be a key: write a word, or up to %d joined by dots", maxDepth)
			continue
		}
		value := c.convert(pair.Value, depth+len(path))
		members = append(members, member{path: path, at: key.At, value: value})
	}
	return c.nest(at, members)
}

func (c *converter) merge(from *Node) (members []member) {
	switch from.Kind {
	case Map:
		return membersOf(from, true)
	case List:
		for _, item := range from.Entries {
			members = append(members, c.merge(item.Value)...)
		}
	case Scalar:
		c.fail(from.At, "<< merges a set of keys: give it an alias of one")
	}
	return members
}

// nest gathers the members that begin with the same key.
func (c *converter) nest(at source.Position, members []member) *Node {
	node := &Node{Kind: Map, At: at}
	var groups [][]member
	index := map[string]int{}
	for _, m := range members {
		key := strings.ToLower(m.path[0])
		if _, seen := index[key]; !seen {
			index[key], groups = len(groups), append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], m)
	}
	for _, group := range groups {
		node.Entries = append(node.Entries, c.join(group))
	}
	return node
}

// join makes one entry of a key and the dotted keys under it.
func (c *converter) join(group []member) Entry {
	var whole *member
	var inner []member
	for i, m := range group {
		switch {
		case len(m.path) > 1:
			m.path = m.path[1:]
			inner = append(inner, m)
		case whole == nil || whole.merged && !m.merged:
			whole = &group[i]
		case !m.merged:
			c.fail(m.at, "%q is already given at line %d: keep one of the two", m.path[0], whole.at.Line)
		}
	}
	switch {
	case whole == nil:
	case len(inner) == 0:
		return Entry{whole.path[0], whole.at, whole.value}
	case whole.value.Kind == Map || whole.value.Kind == Empty:
		inner = append(membersOf(whole.value, whole.merged), inner...)
	default:
		c.fail(inner[0].at, "%q is already %s at line %d: keep one of the two", whole.path[0], whole.value.Kind, whole.at.Line)
	}
	return Entry{group[0].path[0], group[0].at, c.nest(group[0].at, inner)}
}
