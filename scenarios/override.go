package scenarios

import (
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/scenarios/document"
)

// An Override gives the key at a dotted path a value, as --set does. The value null removes the key.
type Override struct{ Path, Value string }

// ParseOverride reads PATH=VALUE.
func ParseOverride(flag string) (Override, error) {
	path, value, _ := strings.Cut(flag, "=")
	o := Override{strings.TrimSpace(path), strings.TrimSpace(value)}
	if o.Path == "" || o.Value == "" {
		return Override{}, source.Problemf(source.Position{}, "--set %.80q is not PATH=VALUE: write, for example, --set switch.ecn.kmin=100KB", flag)
	}
	return o, nil
}

func (o Override) String() string { return o.Path + "=" + o.Value }

// Place names the flag in messages.
func (o Override) Place() source.Position {
	const longest = 100
	flag := o.String()
	if len(flag) > longest {
		flag = strings.ToValidUTF8(flag[:longest], "") + "..."
	}
	if strings.ContainsFunc(flag, func(r rune) bool { return !strconv.IsPrint(r) }) {
		flag = strconv.Quote(flag)
	}
	return source.Position{File: "--set " + flag}
}

var bracketsToDots = strings.NewReplacer("[", ".", "]", "")

// override changes the recipe. Device settings form a new layer, so that they beat the file's however
// specific those are; anything else is replaced where it stands.
func (b *builder) override(set []Override) {
	var layer *document.Node
	for _, o := range set {
		path, value, ok := b.readOverride(o)
		if !ok {
			continue
		}
		tree, at := &b.recipe.root, value.At
		switch top := strings.ToLower(path[0]); {
		case slices.Contains([]string{"switch", "switches", "nic", "hosts"}, top):
			tree = &layer
		case value.Kind == document.Empty:
			value = nil
		case top == "traffic" && len(path) == 1:
			b.remove("workloads", "workload")
		}
		changed, err := (*tree).With(path, value, at)
		if b.report(err); err == nil {
			*tree = changed
		}
	}
	if layer != nil {
		b.recipe.layers = append(slices.Clip(b.recipe.layers), layer)
	}
}

// Keys returns the steps of the path, however it is spelled.
func (o Override) Keys() []string { return document.SplitPath(bracketsToDots.Replace(o.Path)) }

func (b *builder) readOverride(o Override) (path []string, value *document.Node, ok bool) {
	const mostSteps = 64
	path = o.Keys()
	if len(path) > mostSteps || strings.ContainsFunc(o.Path, func(r rune) bool { return !strconv.IsPrint(r) }) {
		b.fail(o.Place(), "this is not a path: write keys joined by dots, such as switch.ecn.kmin")
		return nil, nil, false
	}
	if value := b.recipe.typed[o]; value != nil {
		return path, value, true
	}
	value, err := document.ParseValue(o.Value, o.Place())
	b.report(err)
	return path, value, err == nil
}

func (b *builder) remove(keys ...string) {
	for _, key := range keys {
		if without, err := b.recipe.root.With([]string{key}, nil, source.Position{}); err == nil {
			b.recipe.root = without
		}
	}
}
