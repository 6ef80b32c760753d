package expect

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/rocelab/rocelab/fabric/source"
)

// deepestLists bounds the work, which multiplies with each level.
const deepestLists = 3

var functions = []string{"port", "host", "flow", "sized", "during", "after", "before", "abs", "len", "all", "any", "none", "count", "filter", "map", "sum", "min", "max", "mean"}

var summaries = map[string]func([]float64) float64{
	"sum": sum, "min": slices.Min[[]float64], "max": slices.Max[[]float64],
	"mean": func(numbers []float64) float64 { return sum(numbers) / float64(len(numbers)) },
}

// sum adds in order, so that it rounds alike on every machine.
func sum(numbers []float64) (total float64) {
	for _, n := range numbers {
		total += n
	}
	return total
}

func (c *compiler) call(node ast.Node, name string, arguments []ast.Node) (operand, error) {
	switch {
	case !slices.Contains(functions, name):
		return c.problem(node, "there is no function %s: %s", name, source.Suggest(name, functions))
	case name == "port":
		return c.port(node, wholeRun(), arguments)
	case name == "flow":
		return c.flow(node, arguments)
	case name == "sized":
		return c.sized(node, arguments)
	case name == "during" || name == "after":
		return c.window(node, name, arguments)
	case name == "before":
		return c.before(node, arguments)
	case name == "host":
		return c.host(node, arguments)
	case len(arguments) == 2 && isPredicate(arguments[1]):
		return c.overList(node, name, arguments[0], arguments[1].(*ast.PredicateNode).Node)
	case len(arguments) != 1 || name == "count":
		return c.problem(node, "%s cannot take these arguments: see how they go in len(flows), "+
			"count(flows, .fct > 1ms) and max(map(flows, .fct))", name)
	case name == "abs":
		o, err := c.want(number, arguments[0])
		o.optional = false
		return o.then(o.shape, func(v value) (value, error) { return value{number: math.Abs(v.number)}, nil }), err
	}
	items, err := c.want(list, arguments[0])
	switch {
	case err != nil:
		return items, err
	case name == "len":
		return length(items), nil
	default:
		return c.summarise(node, name, items)
	}
}

func isPredicate(node ast.Node) bool {
	_, ok := node.(*ast.PredicateNode)
	return ok
}

func length(items operand) operand {
	return items.then(shape{kind: number, count: true}, func(v value) (value, error) {
		return value{number: float64(v.length())}, nil
	})
}

func (c *compiler) summarise(node ast.Node, name string, items operand) (operand, error) {
	s := *items.item
	if s.kind != number {
		return c.problem(node, "%s needs a list of numbers: pick them with map, as in %[1]s(map(flows, .goodput))", name)
	}
	s.optional, s.bare = false, false
	return items.then(s, func(v value) (value, error) {
		if v.length() == 0 {
			return value{}, &noData{items.text, "is empty"}
		}
		numbers := make([]float64, v.length())
		for i := range numbers {
			numbers[i] = v.item(i).number
		}
		return value{number: summaries[name](numbers)}, nil
	}), nil
}

// overList compiles a function that works out a body for every item.
func (c *compiler) overList(node ast.Node, name string, listNode, bodyNode ast.Node) (operand, error) {
	items, err := c.want(list, listNode)
	if err != nil {
		return items, err
	}
	if c.depth == deepestLists {
		return c.problem(node, "functions over lists nest more than %d deep: split the expectation", deepestLists)
	}
	inner := compiler{text: c.text, at: c.at, item: items.item, depth: c.depth + 1}
	var body operand
	if name == "map" || name == "sum" {
		body, err = inner.compile(bodyNode)
	} else {
		body, err = inner.want(truth, bodyNode)
	}
	c.names, c.windows, body.bare = append(c.names, inner.names...), append(c.windows, inner.windows...), false
	mapped := fold(items, body, shape{kind: list, item: &body.shape}, func(soFar, _, answer value) value {
		return value{items: append(soFar.items, answer)}
	})
	counted := fold(items, body, shape{kind: number, count: true}, func(soFar, _, answer value) value {
		if answer.truth {
			soFar.number++
		}
		return soFar
	})
	switch {
	case err != nil || name == "map":
		return mapped, err
	case name == "sum":
		return c.summarise(node, name, mapped)
	case name == "count":
		return counted, nil
	case name == "filter":
		return fold(items, body, shape{kind: list, item: items.item}, func(soFar, item, answer value) value {
			if answer.truth {
				soFar.items = append(soFar.items, item)
			}
			return soFar
		}), nil
	}
	c.addQuantifierTerms(items, counted, body, inner.terms)
	return quantify(name, items, counted), nil
}

// fold passes step the result so far, each item, and body's value for it. It never stops early, so
// an unknown value fails the claim wherever in the list it is.
func fold(items, body operand, s shape, step func(soFar, item, answer value) value) operand {
	return operand{s, items.text, func(in scope) (soFar value, err error) {
		v, err := items.eval(in)
		for i := range v.length() {
			item := v.item(i)
			answer, err := body.eval(scope{in.run, item})
			if lack, absent := errors.AsType[*noData](err); absent {
				return value{}, &noData{fmt.Sprintf("in %s[%d], %s", items.text, i, lack.node), lack.why}
			}
			soFar = step(soFar, item, answer)
		}
		return soFar, err
	}}
}

// quantify answers all, any or none from the count of items that meet the test.
func quantify(name string, items, counted operand) operand {
	return items.with(counted, shape{kind: truth}, func(whole, met value) (value, error) {
		if name != "all" {
			return value{truth: (met.number > 0) == (name == "any")}, nil
		}
		if whole.length() == 0 {
			return value{}, &noData{items.text, "is empty"}
		}
		return value{truth: int(met.number) == whole.length()}, nil
	})
}

// addQuantifierTerms shows how many items meet the test, and the range of each number in it.
func (c *compiler) addQuantifierTerms(items, counted, body operand, inner []term) {
	tally := length(items).with(counted, shape{}, func(whole, met value) (value, error) {
		return value{word: counted.spell(met.number) + " of " + counted.spell(whole.number)}, nil
	})
	c.addTerm(wordTerm(items.text+" with "+body.text, tally))
	for _, t := range inner {
		if t.kind == number {
			c.addTerm(wordTerm(t.text, knownRange(items, t.operand)))
		}
	}
}

func knownRange(items, measured operand) operand {
	return operand{eval: func(in scope) (value, error) {
		v, err := items.eval(in)
		least, most := math.Inf(1), math.Inf(-1)
		for i := range v.length() {
			if answer, err := measured.eval(scope{in.run, v.item(i)}); err == nil {
				least, most = min(least, answer.number), max(most, answer.number)
			}
		}
		if least > most {
			return value{word: unknown}, err
		}
		ends := slices.Compact([]string{measured.spell(least), measured.spell(most)})
		return value{word: strings.Join(ends, " to ")}, nil
	}}
}

// wordTerm shows a description that o words.
func wordTerm(name string, o operand) term {
	o.text = name
	return term{o, func(in scope) Term {
		v, err := o.eval(in)
		if err != nil {
			v.word = unknown
		}
		return Term{Name: name, Text: v.word}
	}}
}
