package expect

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"github.com/rocelab/rocelab/fabric/source"
)

// longestClaim keeps the parser's recursion shallow.
const longestClaim = 2000

// Strings and names are matched only so that digits inside them are passed over.
var tokenPattern = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`" + `|[\pL_$#][\pL\d_]*|` +
	`(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][+-]?\d+)?(?:[ \x{a0}]*(%|\pL+(?:/s\b)?))?`)

// parse returns the claim's tree, in which a quantity is an identifier that starts with a digit.
func (c *compiler) parse() (ast.Node, error) {
	if strings.TrimSpace(c.text) == "" {
		return nil, source.Problemf(c.at, "the expectation is empty: write a claim, such as totals.drops == 0")
	}
	if len(c.text) > longestClaim {
		return nil, source.Problemf(c.at, "the expectation is longer than %d characters: split it", longestClaim)
	}
	masked, quantities := maskQuantities(c.text)
	tree, err := parser.Parse(masked)
	if err != nil {
		offset, cause := 0, err.Error()
		if syntax, ok := errors.AsType[*file.Error](err); ok {
			offset, cause = syntax.From, syntax.Message
		}
		if quantity, ok := quantities[offset]; ok {
			cause = "unexpected " + quantity
		}
		return nil, source.Problemf(c.position(offset), "cannot read the expectation (%s): write comparisons such as "+
			"totals.drops == 0 or totals.fct_p99 < 2ms, joined by and, or, not", cause)
	}
	ast.Walk(&tree.Node, quantities)
	return tree.Node, nil
}

// quantitiesAt holds the text of each quantity by its offset in runes.
type quantitiesAt map[int]string

// maskQuantities hides 2ms and the like, which expr cannot lex, behind names of the same length, so
// that columns stay true.
func maskQuantities(text string) (string, quantitiesAt) {
	quantities, masked := quantitiesAt{}, []rune(text)
	for _, match := range tokenPattern.FindAllStringSubmatchIndex(text, -1) {
		if match[2] < 0 || slices.Contains([]string{"and", "or", "not", "in"}, text[match[2]:match[3]]) {
			continue
		}
		offset, quantity := utf8.RuneCountInString(text[:match[0]]), text[match[0]:match[1]]
		quantities[offset] = quantity
		copy(masked[offset:], []rune(strings.Repeat("_", utf8.RuneCountInString(quantity))))
	}
	return string(masked), quantities
}

// Visit puts a quantity's text back in the tree.
func (q quantitiesAt) Visit(node *ast.Node) {
	if name, ok := (*node).(*ast.IdentifierNode); ok && q[name.Location().From] != "" {
		name.Value = q[name.Location().From]
	}
}

func (c *compiler) position(offset int) source.Position {
	at := c.at
	if at.Column > 0 && !strings.Contains(strings.TrimSpace(c.text), "\n") {
		at.Column += offset
	}
	return at
}

func (c *compiler) problem(node ast.Node, format string, args ...any) (operand, error) {
	return operand{}, source.Problemf(c.position(node.Location().From), format, args...)
}
