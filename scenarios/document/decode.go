package document

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/source"
)

// Text is a scalar kept as typed.
type Text struct {
	V  string
	At source.Position
}

// A Decoder fills structs from a tree and reports all that does not fit.
//
// A field with a `key` tag may be a setting.Value, a Text, a *Node (a set of keys, left undecoded), a
// struct, a pointer to one, or a slice of any of them; a lone value is a list of one. Embedded structs
// lend their keys. `need` makes a key compulsory and gives an example, and a struct's `short` field takes
// a scalar that stands for the whole struct. A source.Position field learns where its struct was typed.
type Decoder struct {
	Report func(error)
	// Paths lists every key of the format, to find the home of one that is typed at the wrong level.
	Paths func() []string
}

// Decode fills target from node, which lies under the keys of path. It reports whether all went well.
func Decode[T any](d Decoder, node *Node, target *T, path ...string) bool {
	ok, report := true, d.Report
	d.Report = func(err error) { ok = false; report(err) }
	d.value(node, reflect.ValueOf(target).Elem(), "", path)
	return ok
}

func (d Decoder) fail(at source.Position, format string, args ...any) {
	d.Report(source.Problemf(at, format, args...))
}

func nameOf(path []string) string {
	if len(path) == 0 {
		return "a scenario"
	}
	return strings.Join(path, ".")
}

// Is reports whether node is of the wanted kind, and complains if not. Nothing counts as an empty map.
func (d Decoder) Is(node *Node, want Kind, path []string) bool {
	switch {
	case node.Kind == want && (want != Scalar || node.Text != ""), node.Kind == Empty && want == Map:
		return true
	case node.Kind == Empty || node.Kind == want:
		d.fail(node.At, "%s has no value: give it one, or remove it", nameOf(path))
	case want == Map:
		d.fail(node.At, "%s takes a set of keys, not %s: write {key: value, ...}", nameOf(path), node.Kind)
	default:
		d.fail(node.At, "%s takes %s, not %s: write just one, in quotes if it holds a colon or brackets", nameOf(path), want, node.Kind)
	}
	return false
}

// Set reads a scalar into a setting, and reports whether it could.
func (d Decoder) Set(field setting.Field, node *Node, path []string) bool {
	if !d.Is(node, Scalar, path) {
		return false
	}
	err := field.Set(node.Text, source.Origin{Provenance: source.Configured, At: node.At})
	if err != nil {
		d.fail(node.At, "%s: %v", path[len(path)-1], err)
	}
	return err == nil
}

func (d Decoder) value(node *Node, target reflect.Value, tag reflect.StructTag, path []string) {
	if field, isSetting := setting.FieldOf(target, tag); isSetting {
		d.Set(field, node, path)
		return
	}
	switch typed := target.Addr().Interface().(type) {
	case *Text:
		if d.Is(node, Scalar, path) {
			*typed = Text{node.Text, node.At}
		}
	case **Node:
		if d.Is(node, Map, path) {
			*typed = node
		}
	default:
		switch target.Kind() {
		case reflect.Pointer:
			target.Set(reflect.New(target.Type().Elem()))
			d.value(node, target.Elem(), tag, path)
		case reflect.Slice:
			items := node.Items()
			target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
			for i, item := range items {
				d.value(item.Value, target.Index(i), tag, path)
			}
		default:
			d.fields(node, target, path)
		}
	}
}

// Items returns n as a list. Keys that count from 0, as --set leaves them, are one too.
func (n *Node) Items() []Entry {
	isList := n.Kind != Scalar
	for i := 0; n.Kind == Map && isList && i < len(n.Entries); i++ {
		isList = n.Entries[i].Key == strconv.Itoa(i)
	}
	if isList {
		return n.Entries
	}
	return []Entry{{"0", n.At, n}}
}

// A layout is what reflection says of a struct.
type layout struct {
	keys   []string
	fields []reflect.StructField // by key
	short  string
	place  []int // the index of its source.Position
}

var layouts sync.Map // of *layout, by reflect.Type

func layoutOf(t reflect.Type) *layout {
	if known, ok := layouts.Load(t); ok {
		return known.(*layout)
	}
	l := &layout{}
	for _, field := range reflect.VisibleFields(t) {
		if key := field.Tag.Get("key"); key != "" {
			l.keys, l.fields = append(l.keys, key), append(l.fields, field)
			if field.Tag.Get("short") != "" {
				l.short = key
			}
		} else if field.Type == reflect.TypeFor[source.Position]() {
			l.place = field.Index
		}
	}
	layouts.Store(t, l)
	return l
}

func (d Decoder) fields(node *Node, target reflect.Value, path []string) {
	l := layoutOf(target.Type())
	if l.place != nil {
		target.FieldByIndex(l.place).Set(reflect.ValueOf(node.At))
	}
	if node.Kind == Scalar && l.short != "" {
		node = &Node{Kind: Map, At: node.At, Entries: []Entry{{l.short, node.At, node}}}
	}
	if !d.Is(node, Map, path) {
		return
	}
	allKnown := true
	for _, entry := range node.Entries {
		i := slices.IndexFunc(l.keys, func(key string) bool { return strings.EqualFold(key, entry.Key) })
		if i < 0 {
			d.Unknown(entry, path, l.keys)
			allKnown = false
			continue
		}
		d.value(entry.Value, target.FieldByIndex(l.fields[i].Index), l.fields[i].Tag, append(slices.Clip(path), l.keys[i]))
	}
	// An unknown key may well be the missing one.
	for i := 0; allKnown && i < len(l.keys); i++ {
		if example := l.fields[i].Tag.Get("need"); example != "" {
			if at := node.find(l.keys[i]); at < 0 || node.Entries[at].Value.isEmptyList(l.fields[i].Type) {
				d.fail(node.At, "%s needs %s: add, for example, %s: %s", nameOf(path), l.keys[i], l.keys[i], example)
			}
		}
	}
}

func (n *Node) isEmptyList(as reflect.Type) bool {
	return as.Kind() == reflect.Slice && len(n.Items()) == 0
}

// Unknown reports a key that is not among those known under path, with the likeliest fix.
func (d Decoder) Unknown(entry Entry, path, known []string) {
	fix := source.Suggest(entry.Key, known)
	home, isBelow := d.homeOf(entry.Key, path)
	switch {
	case strings.ContainsAny(entry.Key, ":="):
		fix = "write key: value, with a space after the colon"
	case isBelow:
		fix = "it belongs under " + home
	case home != "" && !strings.HasSuffix(fix, "?"):
		fix = fmt.Sprintf("it belongs under %s; here, %s", home, fix)
	}
	d.fail(entry.At, "unknown key %.60q in %s: %s", entry.Key, nameOf(path), fix)
}

// homeOf returns the nearest place that has the key, and whether that lies below path.
func (d Decoder) homeOf(key string, path []string) (home string, isBelow bool) {
	mostShared, fewestSteps := -1, 0
	for _, candidate := range d.Paths() {
		steps := strings.Split(candidate, ".")
		at := slices.IndexFunc(steps, func(step string) bool { return strings.EqualFold(step, key) })
		shared := 0
		for shared < min(at, len(path)) && steps[shared] == path[shared] {
			shared++
		}
		isHere := shared == at && at == len(path)
		if at >= 0 && !isHere && (shared > mostShared || shared == mostShared && at < fewestSteps) {
			mostShared, fewestSteps = shared, at
			if home = strings.Join(steps[:at], "."); at == 0 {
				home = "the top level"
			}
		}
	}
	return home, mostShared == len(path)
}

// Paths lists the dotted keys of a struct, without list indices.
func Paths[T any]() []string { return pathsOf(reflect.TypeFor[T]()) }

func pathsOf(t reflect.Type) (paths []string) {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	l := layoutOf(t)
	for i, key := range l.keys {
		paths = append(paths, key)
		for _, inner := range pathsOf(l.fields[i].Type) {
			paths = append(paths, key+"."+inner)
		}
	}
	return paths
}
