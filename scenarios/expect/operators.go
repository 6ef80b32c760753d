package expect

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

var (
	comparisons = map[string]func(a, b float64) bool{
		"==": func(a, b float64) bool { return a == b }, "!=": func(a, b float64) bool { return a != b },
		"<": func(a, b float64) bool { return a < b }, "<=": func(a, b float64) bool { return a <= b },
		">": func(a, b float64) bool { return a > b }, ">=": func(a, b float64) bool { return a >= b },
	}
	arithmetic = map[string]func(a, b float64) float64{
		"+": func(a, b float64) float64 { return a + b }, "-": func(a, b float64) float64 { return a - b },
		"*": func(a, b float64) float64 { return a * b }, "/": func(a, b float64) float64 { return a / b },
	}
	wordTests = map[string]func(a, b string) bool{
		"==": func(a, b string) bool { return a == b }, "!=": func(a, b string) bool { return a != b },
		"startsWith": strings.HasPrefix, "endsWith": strings.HasSuffix, "contains": strings.Contains,
	}
)

func (c *compiler) unary(n *ast.UnaryNode) (operand, error) {
	if n.Operator == "not" || n.Operator == "!" {
		o, err := c.want(truth, n.Node)
		return o.then(o.shape, func(v value) (value, error) { return value{truth: !v.truth}, nil }), err
	}
	o, err := c.want(number, n.Node)
	sign := arithmetic[n.Operator](0, 1)
	return o.then(o.shape, func(v value) (value, error) { return value{number: sign * v.number}, nil }), err
}

func (c *compiler) binary(n *ast.BinaryNode) (operand, error) {
	_, leftNil := n.Left.(*ast.NilNode)
	_, rightNil := n.Right.(*ast.NilNode)
	switch equality := n.Operator == "==" || n.Operator == "!="; {
	case slices.Contains([]string{"and", "&&", "or", "||"}, n.Operator):
		return c.logic(n)
	case n.Operator == "in":
		return c.oneOf(n)
	case equality && rightNil:
		return c.presence(n, n.Left)
	case equality && leftNil:
		return c.presence(n, n.Right)
	}
	left, err := c.compile(n.Left)
	if err != nil {
		return left, err
	}
	right, err := c.compile(n.Right)
	switch numbers := left.kind == number && right.kind == number; {
	case err != nil:
		return right, err
	case numbers && comparisons[n.Operator] != nil:
		return c.compare(n, left, right)
	case numbers && arithmetic[n.Operator] != nil:
		return c.calculate(n, left, right)
	case left.kind == word && right.kind == word && wordTests[n.Operator] != nil:
		return c.compareWords(n, left, right)
	case left.kind == list:
		return c.problem(n, "%[1]s is a list: use len(%[1]s) for how many it holds", left.text)
	default:
		return c.mismatch(n, left, right)
	}
}

func (c *compiler) mismatch(n *ast.BinaryNode, left, right operand) (operand, error) {
	return c.problem(n, "%s does not work on %s (%s) and %s (%s): compare like with like",
		n.Operator, left.noun(), left.text, right.noun(), right.text)
}

// logic reads its right side only when the left leaves the answer open, so the left can guard it.
func (c *compiler) logic(n *ast.BinaryNode) (operand, error) {
	left, err := c.want(truth, n.Left)
	if err != nil {
		return left, err
	}
	right, err := c.want(truth, n.Right)
	decisive := n.Operator == "or" || n.Operator == "||"
	return operand{kind: truth, eval: func(in scope) (value, error) {
		if v, err := left.eval(in); err != nil || v.truth == decisive {
			return v, err
		}
		return right.eval(in)
	}}, err
}

// oneOf reads x in [a, b] as x == a or x == b.
func (c *compiler) oneOf(n *ast.BinaryNode) (operand, error) {
	choices, ok := n.Right.(*ast.ArrayNode)
	if !ok || len(choices.Nodes) == 0 {
		return c.problem(n, `in needs choices in square brackets: write, for example, end_reason in ["stalled", "deadlock"]`)
	}
	var either ast.Node = &ast.BoolNode{}
	for _, choice := range choices.Nodes {
		equal := &ast.BinaryNode{Operator: "==", Left: n.Left, Right: choice}
		equal.SetLocation(choice.Location())
		either = &ast.BinaryNode{Operator: "or", Left: either, Right: equal}
	}
	return c.compile(either)
}

// presence answers x == nil. Only the last step may be absent: a misspelt port stays a failure.
func (c *compiler) presence(n *ast.BinaryNode, subject ast.Node) (operand, error) {
	o, err := c.compile(subject)
	if err != nil {
		return o, err
	}
	if !o.optional {
		return c.problem(n, "%s is never nil: compare it, or the len of a list, with a value", o.text)
	}
	return operand{kind: truth, eval: func(in scope) (value, error) {
		_, err := o.eval(in)
		if lack, absent := errors.AsType[*noData](err); absent && lack.node != o.text {
			return value{}, err
		}
		return value{truth: (err != nil) == (n.Operator == "==")}, nil
	}}, nil
}

func (c *compiler) compareWords(n *ast.BinaryNode, left, right operand) (operand, error) {
	choices := slices.Concat(left.choices, right.choices)
	for _, side := range []ast.Node{n.Left, n.Right} {
		literal, ok := side.(*ast.StringNode)
		if ok && len(choices) > 0 && comparisons[n.Operator] != nil && !slices.Contains(choices, literal.Value) {
			return c.problem(side, "%s is not a choice here: %s", side, source.Suggest(literal.Value, choices))
		}
	}
	test := wordTests[n.Operator]
	return left.with(right, shape{kind: truth}, func(a, b value) (value, error) {
		return value{truth: test(a.word, b.word)}, nil
	}), nil
}

func (c *compiler) compare(n *ast.BinaryNode, left, right operand) (operand, error) {
	left, right, err := c.align(n, left, right)
	test := comparisons[n.Operator]
	return left.with(right, shape{kind: truth}, func(a, b value) (value, error) {
		return value{truth: test(a.number, b.number)}, nil
	}), err
}

func (c *compiler) calculate(n *ast.BinaryNode, left, right operand) (operand, error) {
	s := shape{kind: number, bare: left.bare && right.bare}
	switch {
	case n.Operator == "+" || n.Operator == "-":
		var err error
		if left, right, err = c.align(n, left, right); err != nil {
			return left, err
		}
		s.dimension, s.suffixed = left.dimension, left.suffixed && right.suffixed
		s.count = (left.count || right.count) && (left.count || left.bare) && (right.count || right.bare)
	case right.dimension == nil:
		s.dimension, s.suffixed = left.dimension, left.suffixed
	case n.Operator == "*" && left.dimension == nil:
		s.dimension, s.suffixed = right.dimension, right.suffixed
	case n.Operator == "*" || left.dimension != right.dimension:
		return c.mismatch(n, left, right)
	}
	apply, text := arithmetic[n.Operator], n.String()
	return left.with(right, s, func(a, b value) (value, error) {
		answer := apply(a.number, b.number)
		if math.IsNaN(answer) || math.IsInf(answer, 0) {
			return value{}, &noData{text, "has no value: it divides by zero or overflows"}
		}
		return value{number: answer}, nil
	}), nil
}

// align brings two numbers to the same dimension, or refuses them.
func (c *compiler) align(n *ast.BinaryNode, left, right operand) (_, _ operand, err error) {
	switch {
	case left.count && right.percent || left.percent && right.count:
		_, err = c.problem(n, "a count and a percentage do not compare: say of what, as in totals.drops < 1%% * totals.data_packets")
	case left.dimension == right.dimension:
	case right.bare:
		right, err = c.giveUnit(n.Right, right, left)
	case left.bare:
		left, err = c.giveUnit(n.Left, left, right)
	default:
		_, err = c.mismatch(n, left, right)
	}
	return left, right, err
}

// giveUnit reads a bare number in the unit that ends the name beside it. Zero needs none.
func (c *compiler) giveUnit(node ast.Node, bare, beside operand) (operand, error) {
	v, err := bare.eval(scope{})
	if err != nil {
		return c.problem(node, "%v", err)
	}
	d := beside.dimension
	if v.number != 0 && !beside.suffixed {
		return c.problem(node, "%s has no unit, and %s is %s: add one, as in %v%s", bare.text, beside.text, d.noun, v.number, d.spelling)
	}
	// Rounding makes 2.3 us exactly 2,300,000 ps.
	scaled := value{number: unit.Significant(v.number*d.scale, 15)}
	return constant(shape{kind: number, dimension: d, suffixed: true}, scaled), nil
}
