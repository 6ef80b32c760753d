package expect

import (
	"errors"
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

// part returns an operand for a piece of the run, which find may lack for a reason.
func part[T any](node ast.Node, find func(scope) (found *T, lack string)) operand {
	s, text := shape{kind: record, fields: reflect.TypeFor[T](), optional: true}, node.String()
	return operand{shape: s, eval: func(in scope) (value, error) {
		found, lack := find(in)
		if found == nil {
			return value{}, &noData{text, lack}
		}
		return value{record: reflect.ValueOf(found).Elem()}, nil
	}}
}

// quoted returns the arguments if there are n of them and each is text in quotes.
func quoted(arguments []ast.Node, n int) (texts []string, ok bool) {
	for _, argument := range arguments {
		if text, ok := argument.(*ast.StringNode); ok {
			texts = append(texts, text.Value)
		}
	}
	return texts, len(arguments) == n && len(texts) == n
}

// bounds returns the arguments if each is a quantity of that dimension, or zero, and they rise.
func (c *compiler) bounds(arguments []ast.Node, d *dimension) (numbers []int64, ok bool) {
	for _, argument := range arguments {
		constants := compiler{text: c.text, at: c.at}
		o, err := constants.want(number, argument)
		if err != nil || len(constants.names) > 0 {
			return nil, false
		}
		v, err := o.eval(scope{})
		if err != nil || v.number < 0 || v.number > 1<<62 || o.dimension != d && v.number != 0 {
			return nil, false
		}
		numbers = append(numbers, int64(v.number))
	}
	return numbers, len(numbers) == 1 || len(numbers) == 2 && numbers[0] < numbers[1]
}

// method compiles during(...).port(...), the only function that belongs to a value.
func (c *compiler) method(call *ast.CallNode, callee *ast.MemberNode) (operand, error) {
	owner, err := c.compile(callee.Node)
	if err != nil {
		return owner, err
	}
	if name, _ := quoted([]ast.Node{callee.Property}, 1); owner.fields != reflect.TypeFor[result.Window]() || !slices.Contains(name, "port") {
		return c.problem(call, `%s is not a function: only a window has one, as in during(1ms, 2ms).port("h0")`, callee)
	}
	return c.port(call, owner, call.Arguments)
}

// port picks one of the ports of a run or a window.
func (c *compiler) port(node ast.Node, owner operand, arguments []ast.Node) (operand, error) {
	name, ok := quoted(arguments, 1)
	if !ok {
		return c.problem(node, `port takes one name in quotes: write port("s0:Ethernet1/1") or port("h0")`)
	}
	c.names = append(c.names, "ports")
	return part(node, func(in scope) (*counter.Port, string) {
		v, err := owner.eval(in)
		if err != nil {
			return nil, "has no data: " + err.Error()
		}
		ports := v.record.FieldByName("Ports").Interface().([]counter.Port)
		if port := findPort(ports, name[0]); port != nil {
			return port, ""
		}
		// Every port is some other port's peer, so the peers are all the names.
		known := make([]string, len(ports))
		for i := range known {
			known[i] = ports[i].Peer
		}
		return nil, "does not exist: " + source.Suggest(name[0], known)
	}), nil
}

// findPort takes s0:Ethernet1/5, h0/nic1, or h0 for a node's only port.
func findPort(ports []counter.Port, name string) (found *counter.Port) {
	for i := range ports {
		switch rest, ok := strings.CutPrefix(name, ports[i].Node); {
		case !ok:
		case rest == "" && found != nil:
			return nil
		case rest == "":
			found = &ports[i]
		case (rest[0] == ':' || rest[0] == '/') && strings.EqualFold(rest[1:], ports[i].Port):
			return &ports[i]
		}
	}
	return found
}

func (c *compiler) flow(node ast.Node, arguments []ast.Node) (operand, error) {
	ends, ok := quoted(arguments, 2)
	if !ok {
		return c.problem(node, `flow takes its two ends in quotes: write flow("h0", "h2")`)
	}
	c.names = append(c.names, "flows")
	isAt := func(nic, name string) bool { return nic == name || strings.HasPrefix(nic, name+"/") }
	return part(node, func(in scope) (found *result.Flow, lack string) {
		for i := range in.run.Flows {
			if flow := &in.run.Flows[i]; isAt(flow.From, ends[0]) && isAt(flow.To, ends[1]) {
				if found != nil {
					return nil, fmt.Sprintf("is several flows: test each, as in all(filter(flows, .from == %q and .to == %q), ...)", flow.From, flow.To)
				}
				found = flow
			}
		}
		return found, "does not exist"
	}), nil
}

func (c *compiler) sized(node ast.Node, arguments []ast.Node) (operand, error) {
	limits, ok := c.bounds(arguments, sizes)
	if !ok {
		return c.problem(node, "sized takes the largest size, or the two between which the flows lie: write sized(100KB) or sized(100KB, 1MB)")
	}
	if len(limits) == 1 {
		limits = []int64{0, limits[0]}
	}
	c.names = append(c.names, "flows")
	return part(node, func(in scope) (*result.Selection, string) {
		if some := in.run.Sized(unit.Bytes(limits[0]), unit.Bytes(limits[1])); some.Flows > 0 {
			return &some, ""
		}
		return nil, "holds no flow"
	}), nil
}

func (c *compiler) window(node ast.Node, name string, arguments []ast.Node) (operand, error) {
	edges, ok := c.bounds(arguments, times)
	if name == "after" {
		edges = append(edges, int64(unit.MaxTime))
	}
	if !ok || len(edges) != 2 {
		return c.problem(node, "a window is from one time to a later one, or to the end: write during(1ms, 5ms) or after(1ms)")
	}
	asked := result.Span{From: unit.Time(edges[0]), To: unit.Time(edges[1])}
	c.names, c.windows = append(c.names, "windows"), append(c.windows, asked)
	return part(node, func(in scope) (*result.Window, string) {
		i := slices.IndexFunc(in.run.Windows, func(w result.Window) bool { return w.Asked == asked })
		switch end := in.run.Totals.End; {
		case asked.From >= end, name == "during" && asked.To > end && in.run.EndReason != result.Finished:
			return nil, "lies past the end of the run, at " + end.Short()
		case i < 0:
			return nil, "was not recorded: name it in one of the scenario's expectations"
		}
		return &in.run.Windows[i], ""
	}), nil
}

// before holds when its first time came, and its second came later or never.
func (c *compiler) before(node ast.Node, arguments []ast.Node) (operand, error) {
	var events []operand
	for _, argument := range arguments {
		event, err := c.compile(argument)
		if err != nil {
			return event, err
		}
		events = append(events, event)
	}
	if len(events) != 2 || events[0].dimension != times || events[1].dimension != times {
		return c.problem(node, "before takes two times: write before(first_mark, first_pause)")
	}
	// An unfinished flow's time is unknown too, but only a first event's is unknown because it never came.
	mayNeverCome := len(c.names) > 0 && strings.HasPrefix(c.names[len(c.names)-1], "first_")
	return operand{kind: truth, eval: func(in scope) (value, error) {
		first, err := events[0].eval(in)
		if err != nil {
			return first, err
		}
		second, err := events[1].eval(in)
		if lack, absent := errors.AsType[*noData](err); absent && mayNeverCome && lack.node == events[1].text {
			return value{truth: true}, nil
		}
		return value{truth: first.number < second.number}, err
	}}, nil
}
