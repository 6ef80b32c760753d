package result

import (
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A Span runs from one time up to another.
type Span struct {
	From unit.Time `json:"from_us"`
	To   unit.Time `json:"to_us"`
}

// A Window is what happened in one span of a run.
type Window struct {
	// Asked is the span that was asked for; Span is the part of it that the run lasted.
	Asked Span `json:"-"`
	Span
	DataPackets   int64      `json:"data_packets"`
	ECNMarked     int64      `json:"ecn_marked"`
	CNPs          int64      `json:"cnps"`
	PauseFrames   int64      `json:"pause_frames"`
	Drops         int64      `json:"drops"`
	Retransmitted int64      `json:"retransmitted"`
	Paused        unit.Time  `json:"paused_us"`
	QueueMax      unit.Bytes `json:"queue_max_bytes"`
	Goodput       unit.Rate  `json:"goodput_gbps"`
	// Selection is of the flows that started in the span.
	Selection
	// Ports have their counts and their queue's mean and peak, but no priorities.
	Ports []counter.Port `json:"ports"`
}

// A Selection sums up some of the flows that have a size.
type Selection struct {
	Flows int64 `json:"flows"`
	Completion
}

// Sized selects the flows of more than above and at most upTo, leaving out the warm-up as totals do.
func (r *Run) Sized(above, upTo unit.Bytes) Selection {
	return r.selectFlows(func(f *Flow) bool { return f.counts(r.Warmup) && above < f.Bytes.V && f.Bytes.V <= upTo })
}

// StartedIn selects the flows that started in the span.
func (r *Run) StartedIn(span Span) Selection {
	return r.selectFlows(func(f *Flow) bool { return f.Bytes.Known && span.From <= f.Start && f.Start < span.To })
}

func (r *Run) selectFlows(wanted func(*Flow) bool) Selection {
	var some completions
	for i := range r.Flows {
		if wanted(&r.Flows[i]) {
			some.add(&r.Flows[i])
		}
	}
	return Selection{some.flows, some.sumUp()}
}
