// Package document turns YAML into a small tree that remembers where everything was typed (Parse),
// changes it as --set does (Node.With), and decodes it strictly into tagged structs (Decoder).
//
// Keys ignore letter case, and a dotted key is short for nested maps. A tree never changes once built.
package document

import (
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/fabric/source"
)

// Kind is the form of a Node.
type Kind int

// The kinds.
const (
	Empty Kind = iota
	Scalar
	List
	Map
)

func (k Kind) String() string {
	return [...]string{"nothing", "a single value", "a list", "a set of keys"}[k]
}

// A Node is a value in a document.
type Node struct {
	Kind    Kind
	At      source.Position
	Text    string  // of a Scalar, as typed
	Entries []Entry // of a Map, or of a List, whose keys count from 0
}

// An Entry is a key and its value.
type Entry struct {
	Key   string
	At    source.Position
	Value *Node
}

// SplitPath cuts a key at its dots, but not at those of a range such as h0..h7.
func SplitPath(key string) []string {
	var steps []string
	start := 0
	for i := 1; i < len(key)-1; i++ {
		if key[i] == '.' && key[i-1] != '.' && key[i+1] != '.' {
			steps, start = append(steps, key[start:i]), i+1
		}
	}
	return append(steps, key[start:])
}

func (n *Node) find(key string) int {
	return slices.IndexFunc(n.Entries, func(e Entry) bool { return strings.EqualFold(e.Key, key) })
}

// With returns a copy of n that has value at path; a nil value removes what is there. The index just
// past the end of a list adds to it. New keys and errors are placed at at.
func (n *Node) With(path []string, value *Node, at source.Position) (*Node, error) {
	if len(path) == 0 {
		return value, nil
	}
	changed := &Node{Kind: Map, At: at}
	if n != nil && n.Kind >= List {
		changed = &Node{Kind: n.Kind, At: n.At, Entries: slices.Clone(n.Entries)}
	}
	i := changed.find(path[0])
	if i < 0 {
		i = len(changed.Entries)
		if value == nil {
			return nil, source.Problemf(at, "there is no %q to remove: check the path", path[0])
		}
		if changed.Kind == List && path[0] != strconv.Itoa(i) {
			return nil, source.Problemf(at, "%q is not a place in a list of %d: count from 0, or write %d to add to it", path[0], i, i)
		}
		changed.Entries = append(changed.Entries, Entry{Key: path[0], At: at})
	}
	inner, err := changed.Entries[i].Value.With(path[1:], value, at)
	if changed.Entries[i].Value = inner; inner == nil {
		changed.Entries = slices.Delete(changed.Entries, i, i+1)
		for ; changed.Kind == List && i < len(changed.Entries); i++ {
			changed.Entries[i].Key = strconv.Itoa(i)
		}
	}
	return changed, err
}

// A Leaf is a value that holds no keys, with the keys that lead to it.
type Leaf struct {
	Keys  []Entry
	Value *Node
}

// Path returns the names of the leaf's keys.
func (l Leaf) Path() []string {
	path := make([]string, len(l.Keys))
	for i, key := range l.Keys {
		path[i] = key.Key
	}
	return path
}

// Leaves returns the scalars, lists and empty values under e, in the order typed.
func (e Entry) Leaves() []Leaf {
	if e.Value.Kind != Map {
		return []Leaf{{[]Entry{e}, e.Value}}
	}
	var leaves []Leaf
	for _, inner := range e.Value.Entries {
		for _, leaf := range inner.Leaves() {
			leaves = append(leaves, Leaf{append([]Entry{e}, leaf.Keys...), leaf.Value})
		}
	}
	return leaves
}

// Rejoin undoes the splitting of a key that is a name with dots in it, such as 2.5G or sw1.lab. When it
// finds no name it returns e alone.
func (e Entry) Rejoin(isName func(Entry) bool) []Entry {
	if isName(e) || e.Value.Kind != Map || len(e.Value.Entries) == 0 {
		return []Entry{e}
	}
	var names []Entry
	for _, inner := range e.Value.Entries {
		inner.Key = e.Key + "." + inner.Key
		names = append(names, inner.Rejoin(isName)...)
	}
	if !slices.ContainsFunc(names, isName) {
		return []Entry{e}
	}
	return names
}

// String spells n on one line, so that ParseValue reads it back.
func (n *Node) String() string {
	if n.Kind == Scalar && !needsYAML(n.Text) {
		return n.Text
	}
	return n.flowStyle(strconv.Quote)
}

func (n *Node) flowStyle(spell func(string) string) string {
	parts := make([]string, len(n.Entries))
	for i, entry := range n.Entries {
		if parts[i] = entry.Value.flowStyle(spell); n.Kind == Map {
			parts[i] = spell(entry.Key) + ": " + parts[i]
		}
	}
	inside := strings.Join(parts, ", ")
	return [...]string{Empty: "null", Scalar: spell(n.Text), List: "[" + inside + "]", Map: "{" + inside + "}"}[n.Kind]
}
