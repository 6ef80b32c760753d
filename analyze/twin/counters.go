package twin

import (
	"cmp"
	"math"

	"github.com/rocelab/rocelab/fabric"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim/result"
)

// Counters are what a fabric's ports counted, whether devices or a simulation.
type Counters struct {
	Ports []seen.Counts // by PortID; empty where nothing was read
	seen.Timing
}

// Depth is the bytes in a queue at the last reading.
const Depth seen.Measure = "queue_depth_bytes"

// HasBacklog reports whether a port's queues held more than a frame or two at the last reading.
func (c *Counters) HasBacklog(p topology.PortID) bool {
	const twoFrames = 8000
	return c.Of(p, Depth).V >= twoFrames
}

// A Figure is a count and the line that shows it. The zero Figure is unknown.
type Figure struct {
	V     float64
	Known bool
	Label string
	At    source.Position
}

// IsZero reports whether the count is known to be zero.
func (f Figure) IsZero() bool { return f.Known && f.V == 0 }

// Plus adds two figures, of which one is enough. The sum is quoted by its larger part.
func (f Figure) Plus(other Figure) Figure {
	if !f.Known || other.V > f.V {
		f, other = other, f
	}
	f.V += other.V
	return f
}

func figure(c seen.Count, known bool) Figure { return Figure{float64(c.Value), known, c.Label, c.At} }

// Of returns a port's own count, or the sum over its classes if that is more.
func (c *Counters) Of(p topology.PortID, m seen.Measure) Figure {
	var whole Figure
	var groups, priorities [device.Groups]Figure
	for _, count := range c.Ports[p] {
		switch {
		case count.Measure != m:
		case count.Group.Known:
			groups[count.Group.V] = figure(count, true)
		case count.Priority.Known:
			priorities[count.Priority.V] = figure(count, true)
		default:
			whole = figure(count, true)
		}
	}
	for _, parts := range [][]Figure{groups[:], priorities[:]} {
		var sum Figure
		for _, part := range parts {
			sum = sum.Plus(part)
		}
		if !whole.Known || sum.V > whole.V {
			whole = sum
		}
	}
	return whole
}

// InGroup returns the count of one class of a switch port.
func (c *Counters) InGroup(p topology.PortID, m seen.Measure, g device.Group) Figure {
	return figure(c.Ports[p].OfGroup(m, g))
}

// InPriority returns the count of one priority of a port.
func (c *Counters) InPriority(p topology.PortID, m seen.Measure, priority device.Priority) Figure {
	return figure(c.Ports[p].OfPriority(m, priority))
}

// Sent returns what left a port, as it counted or else as its peer did. A switch is asked before a
// NIC, as its counters cover one span of time for all its ports.
func (t *Twin) Sent(p topology.PortID, leaving, arriving seen.Measure) Figure {
	if t.Fabric.NICs[p] != nil {
		return cmp.Or(t.Of(p.Peer(), arriving), t.Of(p, leaving))
	}
	return cmp.Or(t.Of(p, leaving), t.Of(p.Peer(), arriving))
}

// Pauses returns the PFC frames that a port sent.
func (t *Twin) Pauses(p topology.PortID) Figure { return t.Sent(p, seen.PauseTx, seen.PauseRx) }

// Held returns the microseconds for which a port obeyed its peer's pauses.
func (t *Twin) Held(p topology.PortID) Figure {
	return cmp.Or(t.Of(p, seen.PausedRx), t.Of(p.Peer(), seen.PausedTx))
}

// CountersOf puts a run's counters in the terms that devices use.
func CountersOf(f *fabric.Fabric, run *result.Run) Counters {
	c := Counters{Ports: make([]seen.Counts, f.PortCount()), Simulated: true, Interval: seen.Fact[unit.Time]{V: run.Totals.End, Known: true}}
	for p, port := range PortsOf(f, run) {
		c.add(topology.PortID(p), seen.Count{}, &port.Counters)
		for _, class := range port.Priorities {
			like := seen.Count{Group: class.Group}
			if !class.Group.Known {
				like.Priority = counter.Of(class.Priority)
			}
			c.add(topology.PortID(p), like, &class.Counters)
		}
		peer := &c.Ports[topology.PortID(p).Peer()]
		*peer = append(*peer, seen.Count{Measure: seen.CRCErrors, Value: uint64(port.DropsBy[counter.DropLink]), Label: "frames lost on the link"})
	}
	return c
}

// PortsOf returns a run's ports by PortID.
func PortsOf(f *fabric.Fabric, run *result.Run) []*counter.Port {
	ports, next := make([]*counter.Port, f.PortCount()), 0
	for _, node := range f.Nodes {
		for _, p := range node.Ports {
			ports[p], next = &run.Ports[next], next+1
		}
	}
	return ports
}

func (c *Counters) add(p topology.PortID, like seen.Count, from *counter.Counters) {
	add := func(m seen.Measure, value int64, known bool) {
		if like.Measure, like.Label, like.Value = m, string(m), uint64(value); known {
			c.Ports[p] = append(c.Ports[p], like)
		}
	}
	by := from.DropsBy
	add(seen.TxBytes, int64(from.TxBytes.V), true)
	add(seen.TxPackets, from.TxPackets.V, true)
	add(seen.PauseTx, from.PauseTx.V, true)
	add(seen.PauseRx, from.PauseRx.V, true)
	add(seen.PausedRx, int64(math.Ceil(from.Paused.V.Microseconds())), true)
	add(seen.ECNMarked, from.ECNMarked.V, from.ECNMarked.Known)
	add(seen.IngressDrops, by[counter.DropHeadroom]+by[counter.DropIngress], true)
	add(seen.EgressDrops, by[counter.DropEgress]+by[counter.DropWRED], true)
	add(seen.WatchdogDrops, by[counter.DropWatchdog], true)
	add(seen.WatchdogShutdowns, from.WatchdogShutdowns.V, from.WatchdogShutdowns.Known)
}
