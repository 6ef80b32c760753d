package compare

import (
	"github.com/rocelab/rocelab/analyze/twin"
	"github.com/rocelab/rocelab/fabric"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/topology"
)

// A Quantity is something that both devices and simulations count.
type Quantity struct {
	seen.Measure
	Name string // in prose
	Kind Kind

	on      side
	byGroup bool // on a switch; otherwise it is split by priority, if at all
	// of reads one class. RDMA counts have no classes, and are put in the first.
	of func(own, peer *counter.Registers, class int) int64
}

// A Kind is a family of quantities, which tell much the same.
type Kind string

// The kinds.
const (
	Throughput Kind = "throughput"
	Pauses     Kind = "pauses"
	PausedTime Kind = "paused time"
	Marks      Kind = "marks"
	CNPs       Kind = "CNPs"
	Drops      Kind = "drops"
)

type side int

const (
	switches side = 1 << iota
	nics
	both = switches | nics
)

func sideOf(f *fabric.Fabric, p topology.PortID) side {
	if f.NICs[p] != nil {
		return nics
	}
	return switches
}

type registers = *counter.Registers

func ofRDMA(read func(*counter.RDMA) int64) func(own, _ registers, class int) int64 {
	return func(own, _ registers, class int) int64 {
		if class > 0 {
			return 0
		}
		return read(&own.RDMA)
	}
}

var quantities = []*Quantity{
	{seen.TxBytes, "sent", Throughput, both, true, func(own, _ registers, c int) int64 { return int64(own.Queues[c].Sent.Bytes) }},
	{seen.RxBytes, "received", Throughput, both, true, func(_, peer registers, c int) int64 { return int64(peer.Queues[c].Sent.Bytes) }},
	{seen.PauseTx, "pauses sent", Pauses, both, false, func(own, _ registers, c int) int64 { return own.Pauses[c].Sent }},
	{seen.PauseRx, "pauses received", Pauses, both, false, func(own, _ registers, c int) int64 { return own.Pauses[c].Received }},
	{seen.PausedRx, "time paused", PausedTime, nics, false, func(own, _ registers, c int) int64 { return int64(own.Pauses[c].Obeyed.Microseconds()) }},
	{seen.ECNMarked, "marks made", Marks, switches, true, func(own, _ registers, c int) int64 { return own.Queues[c].Marked }},
	{seen.MarksReceived, "marks received", Marks, nics, false, ofRDMA(func(r *counter.RDMA) int64 { return r.MarksReceived })},
	{seen.CNPsSent, "CNPs sent", CNPs, nics, false, ofRDMA(func(r *counter.RDMA) int64 { return r.CNPsSent })},
	{seen.CNPsHandled, "CNPs handled", CNPs, nics, false, ofRDMA(func(r *counter.RDMA) int64 { return r.CNPsHandled })},
	{seen.IngressDrops, "ingress drops", Drops, both, true, func(own, _ registers, c int) int64 { return own.Queues[c].IngressDrops }},
	{seen.EgressDrops, "egress drops", Drops, switches, true, func(own, _ registers, c int) int64 {
		return own.Queues[c].EgressDrops + own.Queues[c].WatchdogDrops
	}},
}

// A Counter is one quantity at one port.
type Counter struct {
	*Quantity
	Port     topology.PortID
	Observed twin.Figure
	class    int // a group or a priority, or wholePort
}

const wholePort = -1

// Counters lists the counters of each port that was read, as a whole, whether or not it shows them.
// Bytes received are left out where the peer shows the same bytes as sent.
func Counters(f *fabric.Fabric, observed *twin.Counters) (list []Counter) {
	for _, node := range f.Nodes {
		for _, p := range node.Ports {
			for _, q := range quantities {
				isTold := q.Measure == seen.RxBytes && observed.Of(p.Peer(), seen.TxBytes).Known && observed.Interval.Known
				if len(observed.Ports[p]) > 0 && q.on&sideOf(f, p) != 0 && !isTold {
					list = append(list, Counter{q, p, observed.Of(p, q.Measure), wholePort})
				}
			}
		}
	}
	return list
}

// classes returns the parts of a port's counter that its device shows. What a port received is
// classed by its peer in a simulation, so it is not split.
func (c Counter) classes(f *fabric.Fabric, observed *twin.Counters) (parts []Counter) {
	for class := range device.Groups {
		part := Counter{c.Quantity, c.Port, observed.InPriority(c.Port, c.Measure, device.Priority(class)), class}
		if c.isByGroup(f) {
			part.Observed = observed.InGroup(c.Port, c.Measure, device.Group(class))
		}
		if part.Observed.Known && c.Measure != seen.RxBytes {
			parts = append(parts, part)
		}
	}
	return parts
}

func (c Counter) isByGroup(f *fabric.Fabric) bool { return c.byGroup && sideOf(f, c.Port) == switches }

// A Tally is what a simulation counted. Resumes are what a device might add to a count of pauses.
type Tally struct{ Count, Resumes float64 }

func (c Counter) read(r *counter.Readout) (t Tally) {
	own, peer := &r.Ports[c.Port], &r.Ports[c.Port.Peer()]
	for class := range device.Groups {
		if c.class != wholePort && class != c.class {
			continue
		}
		t.Count += float64(c.of(own, peer, class))
		switch c.Measure {
		case seen.PauseTx:
			t.Resumes += float64(own.Pauses[class].ResumesSent)
		case seen.PauseRx:
			t.Resumes += float64(peer.Pauses[class].ResumesSent)
		}
	}
	return t
}
