package sim

import (
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/traffic"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A connection is what lasts of a flow's queue pair for the whole run. The rest exists only while it is
// needed, so that memory follows the live flows.
type connection struct {
	// The sending NIC's half.
	sender    *sender // nil before the start and after the end
	dataRoute hop

	// The receiving NIC's half.
	ackRoute    hop
	cnpAfter    unit.Time
	expected    psn
	receiver    *receiver // nil until a loss, a dependency or a deferred CNP needs one
	cnpRoute    hop
	ackPriority device.Priority
	attentive   bool // the receiver acts on every delivery

	// The half that posts the work: the sender, or the receiver of a READ.
	outcome outcome
	refused bool // it gave up after RNR NAKs
	ended   unit.Time
}

type outcome uint8

const (
	pending outcome = iota
	finished
	gaveUp
)

// A workload is the flows, and what the NICs record of them beside their connections.
type workload struct {
	flows []traffic.Flow
	nics  []*nic // by PortID
	gates map[traffic.Gate]*gate
	// burstEnds holds the completion time of each burst, for the flows that have them.
	burstEnds map[target][]unit.Time
	taps      []flowTap // of the first flows, when series are recorded
}

func (w *workload) stream(id target) stream {
	flow := &w.flows[id]
	return newStream(flow, w.nics[flow.From].settings.MTU.V)
}

// startNext starts the flows that are due.
func (n *nic) startNext(now unit.Time) {
	for ; len(n.starts) > 0; n.starts = n.starts[1:] {
		id := n.starts[0]
		n.prefetchNextStart()
		flow := &n.traffic.flows[id]
		switch {
		case flow.Start > now:
			n.alarms.set(&n.startAlarm, flow.Start)
			return
		case flow.From == n.port.id:
			n.startSender(now, id)
		default:
			n.startReader(now, id)
		}
	}
}
