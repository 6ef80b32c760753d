package result

import "github.com/rocelab/rocelab/fabric/unit"

// Series hold a run's history on one time grid: point i covers the span from i*Step to (i+1)*Step,
// and the last point ends with the run. Long runs and large fabrics get a longer step, and keep their peaks.
type Series struct {
	Step unit.Time `json:"step_us"`
	// Start is zero unless the series are zoomed, when all their times count from it.
	Start unit.Time `json:"-"`
	// Queues are those that ever held a backlog, marked, paused or dropped.
	Queues []QueueSeries `json:"queues"`
	// Flows are the first MostFlowSeries queue pairs.
	Flows []FlowSeries `json:"flows"`
}

// MostFlowSeries bounds the queue pairs whose rates are recorded.
const MostFlowSeries = 64

// QueueSeries is the history of one class of a port. Depths are the peak in each step; counts are
// what happened during it.
type QueueSeries struct {
	Queue
	Peer string `json:"peer"`

	// The egress side, and the ramp that the marker holds Watched to. Kmax is zero with ECN off.
	Backlog []unit.Bytes `json:"queue_bytes"`  // VOQs included
	Egress  []unit.Bytes `json:"egress_bytes"` // the same as Backlog on an output-queued switch
	Watched []unit.Bytes `json:"marker_bytes"`
	Kmin    unit.Bytes   `json:"kmin_bytes"`
	Kmax    unit.Bytes   `json:"kmax_bytes"`
	Marks   []int64      `json:"ecn_marked"`

	// The ingress side, and its pause threshold at the end of each step; zero in a lossy class.
	Ingress []unit.Bytes `json:"ingress_bytes"`
	XOFF    []unit.Bytes `json:"xoff_bytes"`
	Pauses  []int64      `json:"pause_tx"`

	Drops []int64 `json:"drops"`
}

// FlowSeries is the history of one queue pair's sender.
type FlowSeries struct {
	From string      `json:"from"`
	To   string      `json:"to"`
	Sent []unit.Rate `json:"sent_gbps"` // payload put on the wire in each step
	// Allowed is congestion control's rate at the end of each step; zero while the flow is not running.
	Allowed []unit.Rate `json:"allowed_gbps"`
}
