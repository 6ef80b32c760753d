package hpcc

import (
	"math"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/traffic"
	"github.com/rocelab/rocelab/fabric/unit"
)

type flow struct {
	at       source.Position
	from, to nodeID
	priority device.Priority
	port     uint16
	size     unit.Bytes
	start    unit.Time
	window   unit.Bytes // zero for none
}

func (c *Case) readFlows(t *tokens) {
	count := t.whole("the flow count", 1, traffic.MaxFlows)
	var latest unit.Time
	t.rows("flows", count, t.at, func() {
		f := flow{from: c.network.readHost(t, "a flow's source"), to: c.network.readHost(t, "a flow's destination")}
		f.at = t.at
		f.priority = device.Priority(t.whole("a flow's priority", 0, device.Priorities-1))
		f.port = uint16(t.whole("a flow's port", 1, math.MaxUint16))
		f.size = unit.Bytes(t.whole("a flow's size in bytes", 1, math.MaxUint32))
		f.start = t.seconds("a flow's start in seconds")
		switch {
		case f.from == f.to:
			t.fail(f.at, "host %d would send to itself: name another host", f.from)
		case f.priority == 0:
			t.fail(f.at, "priority 0 takes no buffer in the simulator, so its queues have no limit, which is not modelled: write 3")
		case f.start < latest:
			t.fail(f.at, "this flow starts before the one above it, and the simulator takes them in order: sort the flows by start")
		}
		c.flows, latest = append(c.flows, f), f.start
	})
}

func (n *network) readHost(t *tokens, what string) nodeID {
	id := n.readID(t, what)
	if n.nodes[id].isSwitch {
		t.fail(t.at, "%s, node %d, is a switch: name a host", what, id)
	}
	return id
}
