package kube

import (
	"iter"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
)

// A node is a value in a YAML or JSON document. One that is not there has no yaml.Node.
type node struct {
	*yaml.Node
	start source.Position // of its document's text
}

func (n node) child(inner *yaml.Node) node {
	if inner.Kind == yaml.AliasNode {
		inner = inner.Alias
	}
	return node{inner, n.start}
}

func (n node) is(kind yaml.Kind) bool { return n.Node != nil && n.Kind == kind }

func (n node) at() source.Position {
	if n.Node == nil {
		return source.Position{}
	}
	return source.Position{File: n.start.File, Line: n.start.Line + n.Line - 1}
}

// pairs yields a map's keys and values, and then those that it merges with <<.
func (n node) pairs() iter.Seq2[node, node] {
	return func(yield func(node, node) bool) {
		for holder, depth := n, 0; holder.is(yaml.MappingNode) && depth < 4; depth++ {
			var merged node
			for pair := range slices.Chunk(holder.Content, 2) {
				if key, value := n.child(pair[0]), n.child(pair[1]); key.Value == "<<" {
					merged = value
				} else if !yield(key, value) {
					return
				}
			}
			holder = merged
		}
	}
}

// get follows keys, whose case counts, as it does for Kubernetes.
func (n node) get(keys ...string) node {
	if len(keys) == 0 {
		return n
	}
	for key, value := range n.pairs() {
		if key.Value == keys[0] {
			return value.get(keys[1:]...)
		}
	}
	return node{}
}

func (n node) items() (items []node) {
	if n.is(yaml.SequenceNode) {
		for _, item := range n.Content {
			items = append(items, n.child(item))
		}
	}
	return items
}

func (n node) fact() seen.Fact[string] {
	if !n.is(yaml.ScalarNode) || n.ShortTag() == "!!null" {
		return seen.Fact[string]{}
	}
	return seen.Shown(strings.TrimSpace(n.Value), n.at())
}

func (n node) text(keys ...string) string { return n.get(keys...).fact().V }

func (n node) number() seen.Fact[int] {
	value, err := strconv.Atoi(n.fact().V)
	return seen.Fact[int]{V: value, At: n.at(), Known: err == nil}
}

func (n node) table() seen.Fact[map[string]string] {
	table := map[string]string{}
	for key, value := range n.pairs() {
		table[key.Value] = value.fact().V
	}
	return seen.Fact[map[string]string]{V: table, At: n.at(), Known: n.is(yaml.MappingNode)}
}

var quantity = regexp.MustCompile(`^(\+?[\d.]+(?:[eE][+-]?\d+)?)(m|k|[MGTP]|[KMGTP]i)?$`)

// parseQuantity reads Kubernetes' notation for amounts, such as 500m or 2Gi.
func parseQuantity(text string) (value float64, ok bool) {
	m := quantity.FindStringSubmatch(text)
	if m == nil {
		return 0, false
	}
	value, err := strconv.ParseFloat(m[1], 64)
	switch suffix := m[2]; {
	case suffix == "m":
		value /= 1000
	case len(suffix) == 1:
		value *= math.Pow(1000, float64(strings.Index(" kMGTP", suffix)))
	case len(suffix) == 2:
		value *= math.Pow(1024, float64(strings.Index(" KMGTP", suffix[:1])))
	}
	return value, err == nil && value < 1<<60
}
