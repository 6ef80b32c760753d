package expect

import (
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim/result"
)

// A compiler checks one claim, and gathers what it measures.
type compiler struct {
	text  string
	at    source.Position
	item  *shape // inside a function over a list
	depth int    // of such functions
	terms []term
	names []string
	// windows are the spans of time that the claim names.
	windows []result.Span
}

func (c *compiler) compile(node ast.Node) (operand, error) {
	o, err := c.dispatch(node)
	o.text = node.String()
	if err == nil && isMeasured(node) && (o.kind == number || o.kind == word) {
		c.addTerm(termOf(o))
	}
	return o, err
}

func (c *compiler) dispatch(node ast.Node) (operand, error) {
	switch n := node.(type) {
	case *ast.IntegerNode:
		return constant(shape{kind: number, bare: true}, value{number: float64(n.Value)}), nil
	case *ast.FloatNode:
		return constant(shape{kind: number, bare: true}, value{number: n.Value}), nil
	case *ast.StringNode:
		return constant(shape{kind: word}, value{word: n.Value}), nil
	case *ast.BoolNode:
		return constant(shape{kind: truth}, value{truth: n.Value}), nil
	case *ast.IdentifierNode:
		if isQuantity(n) {
			return c.quantity(n)
		}
		return c.topName(n)
	case *ast.PointerNode:
		if c.item != nil && n.Name == "" {
			return operand{shape: *c.item, eval: func(in scope) (value, error) { return in.item, nil }}, nil
		}
	case *ast.MemberNode:
		return c.member(n)
	case *ast.UnaryNode:
		return c.unary(n)
	case *ast.BinaryNode:
		return c.binary(n)
	case *ast.CallNode:
		if method, ok := n.Callee.(*ast.MemberNode); ok {
			return c.method(n, method)
		}
		return c.call(n, n.Callee.String(), n.Arguments)
	case *ast.BuiltinNode:
		return c.call(n, n.Name, n.Arguments)
	}
	return c.problem(node, "%s has no meaning in an expectation: use names, numbers, comparisons, and, or, not", node)
}

// want compiles a node that must be of the given kind.
func (c *compiler) want(k kind, node ast.Node) (operand, error) {
	o, err := c.compile(node)
	if err == nil && o.kind != k {
		fix := "name one that is"
		if k == truth {
			fix = "write a comparison, and put it in brackets after not, as in not (totals.drops > 0)"
		}
		return c.problem(node, "%s is %s, but this place needs what is %s: %s", o.text, o.noun(), k, fix)
	}
	return o, err
}

func isMeasured(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		return !isQuantity(n)
	case *ast.MemberNode, *ast.BuiltinNode:
		return true
	default:
		return false
	}
}

func (c *compiler) addTerm(t term) {
	if !slices.ContainsFunc(c.terms, func(other term) bool { return other.text == t.text }) {
		c.terms = append(c.terms, t)
	}
}

func isQuantity(n *ast.IdentifierNode) bool { return strings.IndexAny(n.Value, ".0123456789") == 0 }

func (c *compiler) quantity(n *ast.IdentifierNode) (operand, error) {
	var (
		text  = []byte(n.Value)
		share unit.Factor
		span  unit.Time
		size  unit.Bytes
		rate  unit.Rate
	)
	switch {
	case share.UnmarshalText(text) == nil:
		return constant(shape{kind: number, percent: true}, value{number: float64(share)}), nil
	case span.UnmarshalText(text) == nil:
		return constant(shape{kind: number, dimension: times}, value{number: float64(span)}), nil
	case size.UnmarshalText(text) == nil:
		return constant(shape{kind: number, dimension: sizes}, value{number: float64(size)}), nil
	case rate.UnmarshalText(text) == nil:
		return constant(shape{kind: number, dimension: rates}, value{number: float64(rate)}), nil
	}
	return c.problem(n, "%q is not a time, size or rate: write it like 2ms, 25KB, 18Gbps or 1%%", n.Value)
}
