package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/scenarios/document"
)

// A stack holds blocks of settings in the order in which they apply, each to all devices or to some.
type stack[ID comparable, Block any] struct {
	blocks   []Block
	everyone []int
	only     map[ID][]int
}

func (s *stack[ID, Block]) addForAll(block Block) {
	s.everyone, s.blocks = append(s.everyone, len(s.blocks)), append(s.blocks, block)
}

func (s *stack[ID, Block]) addFor(ids []ID, block Block) {
	if s.only == nil {
		s.only = map[ID][]int{}
	}
	for _, id := range ids {
		s.only[id] = append(s.only[id], len(s.blocks))
	}
	s.blocks = append(s.blocks, block)
}

// signature is the same for devices that take the same blocks.
func (s *stack[ID, Block]) signature(id ID) string {
	if own := s.only[id]; own != nil {
		return fmt.Sprint(own)
	}
	return ""
}

// with returns, in order, the blocks for all and the given ones.
func (s *stack[ID, Block]) with(own []int) (blocks []Block) {
	for _, i := range slices.Sorted(slices.Values(slices.Concat(s.everyone, own))) {
		blocks = append(blocks, s.blocks[i])
	}
	return blocks
}

// A key is a checked value for one device setting.
type key struct {
	path  []string // as setting.Find takes it
	at    source.Position
	value *document.Node
	from  source.Origin // where a drafted key's value was read; unset for one that was typed
}

// apply sets the key and returns the origin of the value that it replaces.
func apply[S any](settings *S, k key) source.Origin {
	field, err := setting.Find(settings, k.path)
	replaced := field.Origin()
	if err != nil || field.Set(k.value.Text, cmp.Or(k.from, source.Origin{Provenance: source.Configured, At: k.value.At})) != nil {
		panic("scenarios: readKeys let a bad key through")
	}
	return replaced
}

// A keyReader checks keys against a struct of settings.
type keyReader[S any] struct {
	*builder
	scratch *S
	under   []string // where the block stands, for messages
	others  []string // the keys of the block that are not in S
}

// read returns the sound keys under entry. In S they lie under prefix.
func (r keyReader[S]) read(entry document.Entry, prefix ...string) (keys []key) {
	for _, leaf := range entry.Leaves() {
		path := slices.Concat(r.under, leaf.Path())
		field, err := setting.Find(r.scratch, slices.Concat(prefix, leaf.Path()))
		if wrong, isWrong := errors.AsType[*setting.PathError](err); isWrong {
			r.refuse(leaf, path, wrong.Step-len(prefix), wrong.Known)
		} else if value := joinList(leaf.Value); r.decoder.Set(field, value, path) {
			keys = append(keys, key{strings.Split(field.Path, "."), leaf.Keys[len(leaf.Keys)-1].At, value, r.recipe.library.originAt(value.At)})
		}
	}
	return keys
}

// refuse explains why a leaf is no setting, given the step of its path that went wrong.
func (r keyReader[S]) refuse(leaf document.Leaf, path []string, step int, known []string) {
	above := path[:len(r.under)+step]
	switch {
	case step == len(leaf.Keys) && leaf.Value.Kind == document.Empty && leaf.Value.At.Line > 0: // an empty group
	case step == len(leaf.Keys):
		r.fail(leaf.Value.At, "%s takes a set of keys: %s", strings.Join(path, "."), source.Suggest("", known))
	case len(known) == 0:
		r.decoder.Is(leaf.Keys[step-1].Value, document.Scalar, above)
	case step == 0:
		r.decoder.Unknown(leaf.Keys[0], above, slices.Concat(r.others, known))
	case known[0] == "0":
		r.fail(leaf.Keys[step].At, "%s takes the numbers 0 to %d as keys, not %.60q", strings.Join(above, "."), len(known)-1, leaf.Keys[step].Key)
	default:
		r.decoder.Unknown(leaf.Keys[step], above, known)
	}
}

// joinList lets [3, 4] stand for 3,4, which YAML would split inside braces.
func joinList(node *document.Node) *document.Node {
	if node.Kind != document.List {
		return node
	}
	words := make([]string, len(node.Entries))
	for i, item := range node.Entries {
		words[i] = item.Value.Text
	}
	return &document.Node{Kind: document.Scalar, At: node.At, Text: strings.Join(words, ",")}
}

// word reads a name from among the known ones, such as a platform's.
func (b *builder) word(entry document.Entry, known []string) (word document.Text) {
	if !document.Decode(b.decoder, entry.Value, &word, entry.Key) {
		return document.Text{}
	}
	if !slices.Contains(known, strings.ToLower(word.V)) {
		b.fail(word.At, "there is no %s %.60q: %s", strings.ToLower(entry.Key), word.V, source.Suggest(word.V, known))
		return document.Text{}
	}
	return word
}
