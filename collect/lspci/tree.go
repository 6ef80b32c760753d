package lspci

import (
	"regexp"
	"strings"

	"github.com/rocelab/rocelab/fabric/seen"
)

// A tree is the buses that are open in the drawing of lspci -t, from left to right.
type tree []bus

type bus struct {
	column                 int
	domain, number, bridge string
}

var (
	drawing = regexp.MustCompile(`^([ |+\\-]*-)(?:\[[0-9a-f]{4,8}:[0-9a-f]{2}\]|[01][0-9a-f]\.[0-7])`)
	// A root bus, a bridge's range of buses, or a device.
	node = regexp.MustCompile(`\[([0-9a-f]{4,8}):([0-9a-f]{2})\]|\[(?:[0-9a-f]{4}:)?([0-9a-f]{2})(?:-[0-9a-f]{2})?\]|([01][0-9a-f])\.([0-7])`)
)

// branch reads a line of the drawing. A device is on the nearest bus to its left.
func (r *reader) branch(line string) bool {
	if trimmed := strings.TrimLeft(line, " "); trimmed == "" || !strings.ContainsAny(trimmed[:1], `|+\-`) {
		return false
	}
	start := drawing.FindStringSubmatch(line)
	if start == nil {
		return false
	}
	drawn, name, _ := strings.Cut(line[len(start[1]):], " ")
	var last *seen.PCIDevice
	for _, at := range node.FindAllStringSubmatchIndex(drawn, MostDevices) {
		group := func(n int) string { return drawn[max(at[2*n], 0):max(at[2*n+1], 0)] }
		column := len(start[1]) + at[0]
		for len(r.tree) > 0 && r.tree[len(r.tree)-1].column >= column {
			r.tree = r.tree[:len(r.tree)-1]
		}
		switch {
		case group(1) != "":
			r.tree = append(r.tree, bus{column: column, domain: group(1), number: group(2)})
		case len(r.tree) == 0: // grep has left out the bus
			return true
		case group(3) != "" && last != nil:
			last.Kind = seen.PCIBridge
			r.tree = append(r.tree, bus{column, r.tree[len(r.tree)-1].domain, group(3), last.Address})
		case group(4) != "":
			on := r.tree[len(r.tree)-1]
			last = r.open(seen.PCIDevice{Address: spell(on.domain, on.number, group(4), group(5)), Parent: on.bridge})
		}
	}
	if last != nil {
		describe(last, strings.TrimSpace(name))
	}
	r.device = nil
	return true
}
