package document

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/fabric/source"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"a.b: 1\na: {c: 2}\nA.d.e: 3":                                   `{"a": {"c": "2", "b": "1", "d": {"e": "3"}}}`,
		"a:\u00a0{ends: [s0:Eth1/1, s:1/1:2, {k: v}], via: s0:e1, n:1}": `{"a": {"ends": ["s0:Eth1/1", "s:1/1:2", {"k": "v"}], "via": "s0:e1", "n": "1"}}`,
		"h0..h7.x: 010": `{"h0..h7": {"x": "010"}}`,
		"%YAML 1.2\n---\na: !!str 4.50\nb: |\n  text\nc:\n...\n":  `{"a": "4.50", "b": "text", "c": null}`,
		"a: &x {k: 1, m: {p: 1, q: 2}}\nb: {<<: *x, k: 2}":        `{"a": {"k": "1", "m": {"p": "1", "q": "2"}}, "b": {"k": "2", "m": {"p": "1", "q": "2"}}}`,
		"a: &x {m: {p: 1, q: 2}}\nb: {m.q: 3, <<: *x}":            `{"a": {"m": {"p": "1", "q": "2"}}, "b": {"m": {"p": "1", "q": "3"}}}`,
		"a: &x {m: {p: 1}}\nb: {<<: *x, m: {q: 2}}":               `{"a": {"m": {"p": "1"}}, "b": {"m": {"q": "2"}}}`,
		"a: &x {k: 1}\nb: &y {k: 2, j: 2}\nc: {<<: [*x, *y]}\n# ": `{"a": {"k": "1"}, "b": {"k": "2", "j": "2"}, "c": {"k": "1", "j": "2"}}`,
	} {
		node, err := Parse("f", text)
		if err != nil || node.String() != want {
			t.Fatalf("%q: got %v, %v; want %s", text, node, err, want)
		}
		if again, err := ParseValue(want, source.Position{}); err != nil || again.String() != want {
			t.Errorf("%s reads back as %v, %v", want, again, err)
		}
	}
}

func TestParseFaults(t *testing.T) {
	var laughs, chain, wide strings.Builder
	laughs.WriteString("a0: &a0 [x, x]\n")
	chain.WriteString("a0: &a0 x\n")
	for i := 1; i < 80; i++ {
		fmt.Fprintf(&laughs, "a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
		fmt.Fprintf(&chain, "a%d: &a%[1]d [*a%d]\n", i, i-1)
	}
	for i := range maxKeys + 1 {
		fmt.Fprintf(&wide, "k%d: 1\n", i)
	}
	for _, c := range [][2]string{
		{"", "f: the file is empty"},
		{"# only this\n", "f: the file is empty"},
		{"a: 1\n---\nb: 2", "f:3:2: a second YAML document"},
		{"a: 1\nb: 2\nA: 3", `f:3:1: "A" is already given at line 1`},
		{"a: {b: 1}\na.b: 2", `f:2:1: "b" is already given at line 1`},
		{"a: 1\na.b: 2", `f:2:1: "a" is already a single value`},
		{"a:\n\tb: 1\n", "f:2:1: YAML cannot be indented with tabs"},
		{"a: {b: 1\nc: 2\n", "not valid YAML"},
		{"a: *b", `f:1:4: no anchor "b"`},
		{"a: &b [*b]", `no anchor "b"`},
		{"a: !ok x", "put the value in quotes"},
		{`a: "\e[2J"`, "control character"},
		{"a: " + strings.Repeat("[", 10_000), "levels deep"},
		{strings.Repeat("- ", 10_000), "levels deep"},
		{strings.Repeat("a.", 100) + "a: 1", "cannot be a key"},
		{laughs.String(), "aliases make the file longer"},
		{chain.String(), "aliases make the file longer"},
		{wide.String(), "keys at most"},
	} {
		if _, err := Parse("f", c[0]); err == nil || !strings.Contains(err.Error(), c[1]) || strings.Contains(err.Error(), "\x1b") {
			t.Errorf("%.40q: got %.200v, want %q", c[0], err, c[1])
		}
	}
}

func TestWithLeavesTheOriginalAlone(t *testing.T) {
	const original = `{"list": ["a", {"k": "b"}]}`
	root, _ := Parse("f", original)
	x := &Node{Kind: Scalar, Text: "x"}
	for _, c := range []struct {
		path  string
		value *Node
		want  string
	}{
		{"LIST.1.k", x, `{"list": ["a", {"k": "x"}]}`},
		{"list.2", x, `{"list": ["a", {"k": "b"}, "x"]}`},
		{"new.k", x, `{"list": ["a", {"k": "b"}], "new": {"k": "x"}}`},
		{"list.0", nil, `{"list": [{"k": "b"}]}`},
		{"list.3", x, `"3" is not a place in a list of 2: count from 0, or write 2 to add to it`},
		{"lost", nil, `there is no "lost" to remove: check the path`},
	} {
		changed, err := root.With(SplitPath(c.path), c.value, source.Position{})
		if got := fmt.Sprint(err); got != c.want && (err != nil || changed.String() != c.want) || root.String() != original {
			t.Errorf("%s: got %v, %v; want %s", c.path, changed, err, c.want)
		}
	}
}
