package expect

import (
	"math"
	"reflect"
	"strconv"

	"github.com/dustin/go-humanize"

	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A kind is what sort of value a node has; its text is for messages.
type kind string

const (
	number kind = "a number"
	truth  kind = "true or false"
	word   kind = "text"
	record kind = "a group of results"
	list   kind = "a list"
)

// A dimension is a kind of quantity. Plain numbers have none.
type dimension struct {
	noun     string
	suffix   string  // ends its JSON names
	scale    float64 // base units in the unit of the suffix
	spelling string  // that unit, as a quantity spells it
	spell    func(base int64) string
}

var (
	times = &dimension{"a time", "us", float64(unit.Microsecond), "us", func(n int64) string { return unit.Time(n).String() }}
	sizes = &dimension{"a size", "bytes", 1, "B", func(n int64) string { return unit.Bytes(n).String() }}
	rates = &dimension{"a rate", "gbps", float64(unit.Gbps), "Gbps", func(n int64) string { return unit.Rate(n).String() }}
)

// A shape is what is known of a value before any run.
type shape struct {
	kind      kind
	dimension *dimension
	suffixed  bool // its name states its unit, so a bare number beside it is in that unit
	bare      bool // made of numbers written without a unit
	percent   bool
	count     bool
	optional  bool         // a run may lack it
	choices   []string     // the only words that it can be
	fields    reflect.Type // of a record
	item      *shape       // of a list
}

func (s shape) noun() string {
	switch {
	case s.dimension != nil:
		return s.dimension.noun
	case s.percent:
		return "a percentage"
	case s.count:
		return "a count"
	default:
		return string(s.kind)
	}
}

// An operand is a checked node. The only error from eval is a *noData.
type operand struct {
	shape
	text string
	eval func(scope) (value, error)
}

func constant(s shape, v value) operand {
	return operand{shape: s, eval: func(scope) (value, error) { return v, nil }}
}

// then returns an operand that works out its value from o's.
func (o operand) then(s shape, step func(value) (value, error)) operand {
	return operand{shape: s, eval: func(in scope) (value, error) {
		v, err := o.eval(in)
		if err != nil {
			return v, err
		}
		return step(v)
	}}
}

// with returns an operand that works out its value from o's and other's.
func (o operand) with(other operand, s shape, step func(a, b value) (value, error)) operand {
	return operand{shape: s, eval: func(in scope) (value, error) {
		a, err := o.eval(in)
		if err != nil {
			return a, err
		}
		b, err := other.eval(in)
		if err != nil {
			return b, err
		}
		return step(a, b)
	}}
}

// noData says that the run lacks the value of a node.
type noData struct{ node, why string }

func (n *noData) Error() string { return n.node + " " + n.why }

const unknown = "unknown"

// A term is a part of a claim whose value is shown beside the verdict.
type term struct {
	operand
	measure func(scope) Term
}

func termOf(o operand) term {
	return term{o, func(in scope) Term {
		t := Term{Name: o.text, Text: unknown}
		scale := 1.0
		if o.dimension != nil {
			t.Unit, scale = o.dimension.suffix, o.dimension.scale
		}
		switch v, err := o.eval(in); {
		case err != nil:
		case o.kind == number:
			t.Text, t.Value = o.spell(v.number), counter.Of(v.number/scale)
		default:
			t.Text = strconv.Quote(v.word)
		}
		return t
	}}
}

// spell keeps counts whole and five digits of the rest, to show which side of a bound a value is on.
func (s shape) spell(n float64) string {
	const digits = 5
	switch {
	case s.dimension != nil:
		return s.dimension.spell(int64(math.Round(unit.Significant(n, digits))))
	case n == math.Trunc(n):
		return humanize.Commaf(n)
	default:
		return humanize.Commaf(unit.Significant(n, digits))
	}
}
