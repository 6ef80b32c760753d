package expect

import (
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/rocelab/rocelab/sim/result"
)

func (c *compiler) host(node ast.Node, arguments []ast.Node) (operand, error) {
	names, ok := quoted(arguments, 1)
	if !ok {
		return c.problem(node, `host takes one name in quotes: write host("h0")`)
	}
	c.names = append(c.names, "hosts")
	return part(node, func(in scope) (*result.Host, string) {
		for i := range in.run.Hosts {
			if host := &in.run.Hosts[i]; strings.EqualFold(host.Name, names[0]) {
				return host, ""
			}
		}
		return nil, "does not exist: only a host with pcie or cpu keys has results, or one that sends to the latter"
	}), nil
}
