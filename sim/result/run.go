// Package result holds what a simulation reports. Its JSON names are a public format: add to them,
// never rename them. Start at Run.
package result

import (
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/unit"
)

// EndReason is why a run stopped.
type EndReason string

// The end reasons.
const (
	Finished    EndReason = "finished"    // every flow did
	Duration    EndReason = "duration"    // the scenario's time ran out
	Stalled     EndReason = "stalled"     // the flows that are left can never finish
	Deadlock    EndReason = "deadlock"    // stalled by a cycle of pauses
	Interrupted EndReason = "interrupted" // the results are partial
)

// Stuck reports whether the run ended with flows that can never finish.
func (r EndReason) Stuck() bool { return r == Stalled || r == Deadlock }

// A Run is the outcome of one simulation. Counts cover the whole run; means, percentiles, goodput
// and fairness leave out the warm-up.
type Run struct {
	EndReason EndReason `json:"end_reason"`
	Warmup    unit.Time `json:"warmup_us"`
	Totals    Totals    `json:"totals"`
	// Flows are in scenario order, each burst on its own.
	Flows []Flow `json:"flows,omitempty"`
	// Ports are in node order, NICs included.
	Ports []counter.Port `json:"ports"`
	Sizes []SizeClass    `json:"sizes"`
	Jobs  []Job          `json:"jobs,omitempty"`
	// Windows are those that expectations name, as far as the run reached them.
	Windows []Window `json:"windows,omitempty"`
	// Hosts are those with a model of their PCIe path or processors, and those that send to the latter, in node order.
	Hosts []Host `json:"hosts,omitempty"`
	// Latencies are those of the ping-pongs, in scenario order.
	Latencies []Latency `json:"latencies,omitempty"`
	// PauseRoots are sorted by pause frames, most first.
	PauseRoots []PauseRoot `json:"pause_roots"`
	Deadlocks  []Cycle     `json:"deadlocks,omitempty"`
	Series     *Series     `json:"series,omitempty"`
	// Readout is there on request, for a capture.
	Readout *counter.Readout `json:"-"`
}

// Totals sum up a run.
type Totals struct {
	Flows         int64 `json:"flows"`
	FlowsFinished int64 `json:"flows_finished"`
	// FlowsEndless were never meant to finish; any other unfinished flow was cut short or failed.
	FlowsEndless   int64 `json:"flows_endless"`
	DataPackets    int64 `json:"data_packets"`     // sent, retransmissions included
	DataPacketHops int64 `json:"data_packet_hops"` // one data packet crossing one link
	ECNMarked      int64 `json:"ecn_marked"`       // each packet once
	CNPs           int64 `json:"cnps"`
	RateCuts       int64 `json:"rate_cuts"`
	PauseFrames    int64 `json:"pause_frames"` // refreshes included, resumes not
	ResumeFrames   int64 `json:"resume_frames"`
	Drops          int64 `json:"drops"`
	Retransmitted  int64 `json:"retransmitted"`
	NAKs           int64 `json:"naks"`
	RNRNAKs        int64 `json:"rnr_naks"` // not among NAKs
	Timeouts       int64 `json:"timeouts"`
	// WatchdogShutdowns counts the times that a PFC watchdog shut a queue.
	WatchdogShutdowns int64 `json:"watchdog_shutdowns"`
	Deadlocks         int64 `json:"deadlocks"`

	// Frame bytes that NICs sent equal those received, dropped and still in the fabric.
	SentBytes     unit.Bytes `json:"sent_bytes"`
	ReceivedBytes unit.Bytes `json:"received_bytes"`
	DroppedBytes  unit.Bytes `json:"dropped_bytes"`
	InFlightBytes unit.Bytes `json:"in_flight_bytes"`

	Goodput unit.Rate `json:"goodput_gbps"` // payload delivered in order, by all flows
	// Fairness is Jain's index of the flows' goodputs: 1 when they are equal.
	Fairness counter.Reading[float64] `json:"fairness"`
	Completion
	Paused       unit.Time                  `json:"paused_us"`       // summed over ports and priorities
	QueueMax     unit.Bytes                 `json:"queue_max_bytes"` // of any switch port
	FirstMark    counter.Reading[unit.Time] `json:"first_mark_us"`
	FirstCNP     counter.Reading[unit.Time] `json:"first_cnp_us"`
	FirstRateCut counter.Reading[unit.Time] `json:"first_rate_cut_us"`
	FirstPause   counter.Reading[unit.Time] `json:"first_pause_us"`
	End          unit.Time                  `json:"end_us"`
}

// Completion sums up completion times. All are unknown when a flow that should have finished did
// not, since leaving it out would flatter them. Slowdown is relative to the same flow on an idle fabric.
type Completion struct {
	FCTMean      counter.Reading[unit.Time] `json:"fct_mean_us"`
	FCTP50       counter.Reading[unit.Time] `json:"fct_p50_us"`
	FCTP99       counter.Reading[unit.Time] `json:"fct_p99_us"`
	FCTMax       counter.Reading[unit.Time] `json:"fct_max_us"`
	SlowdownMean counter.Reading[float64]   `json:"slowdown_mean"`
	SlowdownP50  counter.Reading[float64]   `json:"slowdown_p50"`
	SlowdownP99  counter.Reading[float64]   `json:"slowdown_p99"`
}

// A Flow is one transfer. It completes when its last ACK returns; a READ, when its last byte arrives.
type Flow struct {
	From      string                      `json:"from"`
	To        string                      `json:"to"`
	Bytes     counter.Reading[unit.Bytes] `json:"bytes"` // unknown for an endless flow
	Delivered unit.Bytes                  `json:"delivered_bytes"`
	Start     unit.Time                   `json:"start_us"`
	FCT       counter.Reading[unit.Time]  `json:"fct_us"`
	Slowdown  counter.Reading[float64]    `json:"slowdown"`
	Goodput   counter.Reading[unit.Rate]  `json:"goodput_gbps"`
	// Unfinished says why the flow did not finish, or why an endless one stopped moving.
	Unfinished string `json:"unfinished,omitempty"`
	// PingPong marks half of one. It is measured under Latencies, and has no part in completion times.
	PingPong bool `json:"-"`
}

// A SizeClass holds the flows above the class before it, up to UpTo.
type SizeClass struct {
	UpTo  unit.Bytes `json:"up_to_bytes"`
	Flows int64      `json:"flows"`
	Completion
}

// A Job is a collective. It completes with its last flow.
type Job struct {
	Name string                     `json:"name"`
	JCT  counter.Reading[unit.Time] `json:"jct_us"`
}

// A Queue names one priority of one port.
type Queue struct {
	Node     string          `json:"node"`
	Port     string          `json:"port"`
	Priority device.Priority `json:"priority"`
}

// Name returns node:port.
func (q Queue) Name() string { return q.Node + ":" + q.Port }

// A PauseRoot is a congested queue, or a NIC's receive buffer, with the pauses that it caused near
// and far.
type PauseRoot struct {
	Queue
	PauseFrames int64     `json:"pause_frames"`
	FirstPause  unit.Time `json:"first_pause_us"`
	// QueueAtFirstPause is the root's depth when it first caused a pause.
	QueueAtFirstPause unit.Bytes `json:"queue_at_first_pause_bytes"`
	// Senders are the ports that sent those pauses.
	Senders []PauseSender `json:"senders"`
}

// A PauseSender is a port's share of the pauses of one root.
type PauseSender struct {
	Queue
	PauseFrames int64 `json:"pause_frames"`
}

// A Cycle is a PFC deadlock: each queue is paused until the next one drains.
type Cycle struct {
	Found  unit.Time `json:"found_us"`
	Queues []Queue   `json:"queues"`
}
