package expect

import (
	"math"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/sim/result"
)

// A Measure is a number worked out from a run, such as totals.fct_p99. It is safe for concurrent use.
type Measure struct {
	Text string // as written
	// Windows are the spans that a run must sum up for it.
	Windows []result.Span
	number  operand
}

// CompileMeasure is Compile for text that gives a number.
func CompileMeasure(text string, at source.Position) (*Measure, error) {
	c := &compiler{text: text, at: at}
	tree, err := c.parse()
	if err != nil {
		return nil, err
	}
	o, err := c.compile(tree)
	switch {
	case err != nil:
		return nil, err
	case o.kind != number:
		return nil, source.Problemf(at, "%s is %s, not a number: name one, such as totals.fct_p99", o.text, o.noun())
	case len(c.names) == 0:
		return nil, source.Problemf(at, "%s measures nothing: name a result, such as totals.fct_p99", o.text)
	}
	return &Measure{strings.TrimSpace(text), c.windows, o}, nil
}

// Of returns the number in picoseconds, bytes or bits a second. The error says what the run lacks.
func (m *Measure) Of(run *result.Run) (float64, error) {
	v, err := m.number.eval(scope{run: run})
	return v.number, err
}

// Unit returns the unit of the JSON output (us, B, Gbps or none), and how many base units make it.
func (m *Measure) Unit() (name string, scale float64) {
	if d := m.number.dimension; d != nil {
		return d.spelling, d.scale
	}
	return "", 1
}

// Spell writes a value of the measure with its unit.
func (m *Measure) Spell(value float64) string { return m.number.spell(value) }

// Gap returns a function that says how far apart the two sides of a comparison are in a run, from 0
// to 1, so that a search can tell a near miss from a wide one. For any other claim that is always 1.
func (e *Expectation) Gap() func(*result.Run) float64 {
	wide := func(*result.Run) float64 { return 1 }
	c := &compiler{text: e.Text, at: e.At}
	tree, _ := c.parse() // it has been read once
	n, ok := tree.(*ast.BinaryNode)
	if !ok || comparisons[n.Operator] == nil {
		return wide
	}
	left, leftErr := c.want(number, n.Left)
	right, rightErr := c.want(number, n.Right)
	if leftErr != nil || rightErr != nil {
		return wide
	}
	left, right, _ = c.align(n, left, right)
	return func(run *result.Run) float64 {
		a, leftErr := left.eval(scope{run: run})
		b, rightErr := right.eval(scope{run: run})
		if leftErr != nil || rightErr != nil {
			return 1
		}
		// Adding one keeps a slope where the bound is zero.
		return math.Abs(a.number-b.number) / (math.Abs(a.number) + math.Abs(b.number) + 1)
	}
}
