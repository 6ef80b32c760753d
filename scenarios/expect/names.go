package expect

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim/result"
)

var dimensions = map[reflect.Type]*dimension{
	reflect.TypeFor[unit.Time](): times, reflect.TypeFor[unit.Bytes](): sizes, reflect.TypeFor[unit.Rate](): rates,
}

var endReasons = []string{
	string(result.Finished), string(result.Duration), string(result.Stalled), string(result.Deadlock),
	string(result.Interrupted),
}

func wholeRun() operand {
	return operand{shapeOf(reflect.TypeFor[result.Run]()), "a run", func(in scope) (value, error) {
		return value{record: reflect.ValueOf(in.run).Elem()}, nil
	}}
}

// isReading tells a counter.Reading, whose fields are the value and whether it is known.
func isReading(t reflect.Type) bool {
	return t.PkgPath() == reflect.TypeFor[counter.Count]().PkgPath() && strings.HasPrefix(t.Name(), "Reading[")
}

func shapeOf(t reflect.Type) shape {
	switch {
	case isReading(t):
		s := shapeOf(t.Field(0).Type)
		s.optional = true
		return s
	case t == reflect.TypeFor[result.EndReason]():
		return shape{kind: word, choices: endReasons}
	case t.Kind() == reflect.String:
		return shape{kind: word}
	case t.Kind() == reflect.Struct || t.Kind() == reflect.Map:
		return shape{kind: record, fields: t}
	case t.Kind() == reflect.Slice:
		return shape{kind: list, item: new(shapeOf(t.Elem()))}
	default:
		return shape{kind: number, dimension: dimensions[t], count: t == reflect.TypeFor[int64]()}
	}
}

func valueOf(v reflect.Value) value {
	switch {
	case v.CanInt():
		return value{number: float64(v.Int())}
	case v.CanUint():
		return value{number: float64(v.Uint())}
	case v.CanFloat():
		return value{number: v.Float()}
	case v.Kind() == reflect.String:
		return value{word: v.String()}
	default:
		return value{record: v}
	}
}

func (c *compiler) member(n *ast.MemberNode) (operand, error) {
	owner, err := c.compile(n.Node)
	if err != nil {
		return owner, err
	}
	name, isName := n.Property.(*ast.StringNode)
	index, isIndex := n.Property.(*ast.IntegerNode)
	switch {
	case owner.kind == record && isName && owner.fields.Kind() == reflect.Map:
		return c.dropCause(n.Property, owner, name.Value)
	case owner.kind == record && isName:
		return c.field(n, owner, name.Value)
	case owner.kind == list && isIndex:
		return itemAt(owner, index.Value, n.String()), nil
	case owner.kind == list:
		return c.problem(n, "%[1]s is a list: pick one by its place, as in %[1]s[0], or test each with all(%[1]s, ...)", owner.text)
	default:
		return c.problem(n, "%s is %s and has no part %s: remove that", owner.text, owner.noun(), n.Property)
	}
}

// topName finds a part of the run or, failing that, one of its totals.
func (c *compiler) topName(n *ast.IdentifierNode) (operand, error) {
	if n.Value == "null" {
		return c.problem(n, "null has no meaning in an expectation: write nil")
	}
	if o, err := c.field(n, wholeRun(), n.Value); err == nil {
		return o, nil
	}
	totals := operand{shapeOf(reflect.TypeFor[result.Totals]()), "a run", func(in scope) (value, error) {
		return value{record: reflect.ValueOf(&in.run.Totals).Elem()}, nil
	}}
	return c.field(n, totals, n.Value, "end_reason", "totals", "ports", "sizes", "jobs", "pause_roots")
}

// field finds a JSON name, with or without its unit. Parts that are recorded only on request, which
// are the pointers, cannot be named: a verdict must not depend on a flag.
func (c *compiler) field(node ast.Node, owner operand, name string, alsoKnown ...string) (operand, error) {
	var known []string
	for _, f := range reflect.VisibleFields(owner.fields) {
		key, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if key == "" || key == "-" || f.Type.Kind() == reflect.Pointer {
			continue
		}
		s, short := shapeOf(f.Type), key
		if s.dimension != nil {
			short, s.suffixed = strings.TrimSuffix(key, "_"+s.dimension.suffix), name == key
		}
		if name == key || name == short {
			c.names = append(c.names, key)
			return owner.then(s, fieldReader(f.Index, s.optional, node.String())), nil
		}
		if strings.HasPrefix(name, short+"_") || s.dimension != nil && strings.HasSuffix(name, "_"+s.dimension.suffix) {
			short = key
		}
		known = append(known, short)
	}
	if owner.text == "#" {
		owner.text = "an item of this list"
	}
	return c.problem(node, "%s has no %q: %s", owner.text, name, source.Suggest(name, slices.Concat(known, alsoKnown)))
}

func fieldReader(index []int, optional bool, text string) func(value) (value, error) {
	return func(owner value) (value, error) {
		v := owner.record.FieldByIndex(index)
		if optional {
			if !v.Field(1).Bool() {
				return value{}, &noData{text, "is unknown"}
			}
			v = v.Field(0)
		}
		return valueOf(v), nil
	}
}

func (c *compiler) dropCause(node ast.Node, owner operand, name string) (operand, error) {
	var known []string
	for _, cause := range []counter.DropCause{
		counter.DropHeadroom, counter.DropIngress, counter.DropMTU, counter.DropEgress, counter.DropWRED,
		counter.DropWatchdog, counter.DropLink,
	} {
		if name == string(cause) {
			return owner.then(shape{kind: number, count: true}, func(v value) (value, error) {
				return value{number: float64(v.record.Interface().(counter.DropCount)[cause])}, nil
			}), nil
		}
		known = append(known, string(cause))
	}
	return c.problem(node, "%q is not a cause of drops: %s", name, source.Suggest(name, known))
}

func itemAt(items operand, index int, text string) operand {
	s := *items.item
	s.optional = true
	return items.then(s, func(v value) (value, error) {
		if index >= v.length() {
			return value{}, &noData{text, fmt.Sprintf("does not exist: %s has %d", items.text, v.length())}
		}
		return v.item(index), nil
	})
}
