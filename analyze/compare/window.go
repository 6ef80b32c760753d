package compare

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/traffic"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim"
	"github.com/rocelab/rocelab/sim/result"
)

// A window is the part of a run that stands for a capture.
type window struct {
	// The first span is the likeliest. The others only widen the spread.
	spans []result.Span
	// repeats is true of traffic that ends. A real fabric ran it an unknown number of times.
	repeats bool
	why     string
}

// toTheEnd ends a span wherever the run ends.
const toTheEnd = unit.MaxTime

func windowOf(e *sim.Experiment, o *Observation) window {
	whole := result.Span{To: toTheEnd}
	if o.Simulated && o.Interval > 0 {
		w := window{spans: []result.Span{whole}, why: "The capture is of a simulation, which includes its start-up, so the runs do too."}
		if o.Interval <= e.Duration {
			w.spans = []result.Span{{To: o.Interval}}
		}
		if o.Interval < e.Duration*3/4 { // a lab's can be of any part of the run
			w.spans = append(w.spans, whole, result.Span{From: e.Duration - o.Interval, To: e.Duration})
		}
		return w
	}
	period, end := sustained(e)
	if end == 0 {
		return window{spans: []result.Span{whole}, repeats: true, why: "The scenario's traffic ends, so whole runs stand for it, repeated."}
	}
	// Whole periods are counted, back from the end.
	back := func(length unit.Time) result.Span {
		return result.Span{From: max(end-max(length/period, 1)*period, 0), To: end}
	}
	settled := back(end / 2)
	if e.Warmup > 0 && e.Warmup < end {
		settled = back(end - e.Warmup)
	}
	return window{
		spans: []result.Span{settled, back((end - settled.From) / 2)},
		why:   fmt.Sprintf("Each run is counted from %s to %s, which leaves out its start-up.", settled.From.Short(), end.Short()),
	}
}

// sustained returns the longest period of the traffic that goes on and on, and when the first of it
// stops. The end is zero if there is none.
func sustained(e *sim.Experiment) (period, end unit.Time) {
	period = 1
	for _, flow := range e.Flows {
		var until unit.Time
		switch {
		case flow.Bursts > 1:
			period, until = max(period, flow.Every), flow.Start+unit.Time(flow.Bursts)*flow.Every
		case flow.Size == traffic.Endless && flow.Stop == 0:
			until = e.Duration
		default:
			continue
		}
		end = min(cmp.Or(end, until), until, cmp.Or(e.Duration, until))
	}
	return period, end
}

// A Sample is what one run counted in one span.
type Sample struct {
	Length  unit.Time
	Tallies []Tally        // in the order of the counters
	Peaks   [][]unit.Bytes // by NodeID, the most that each shared pool has held since the start, greatest first
}

// greatestFirst ranks the peaks of a switch's pools, as a device need not number them as the model does.
func greatestFirst(peaks []unit.Bytes) []unit.Bytes {
	slices.SortFunc(peaks, func(a, b unit.Bytes) int { return cmp.Compare(b, a) })
	return peaks
}

// Measure runs an experiment as far as the spans need, and returns a sample for each. A run that ends
// before a span does is idle for the rest of it.
func Measure(ctx context.Context, e *sim.Experiment, options sim.Options, counters []Counter, spans []result.Span) ([]Sample, result.EndReason, error) {
	run, err := sim.New(e, options)
	if err != nil {
		return nil, "", err
	}
	defer run.Close()
	readouts := map[unit.Time]*counter.Readout{}
	for _, span := range spans {
		readouts[span.From], readouts[span.To] = nil, nil
	}
	var reason result.EndReason
	for _, at := range slices.Sorted(maps.Keys(readouts)) {
		if run.Advance(ctx, at) && reason == "" {
			reason = run.Result().EndReason
		}
		if readouts[at] = run.Readout(); ctx.Err() != nil {
			return nil, "", ctx.Err()
		}
	}
	samples := make([]Sample, len(spans))
	for i, span := range spans {
		if samples[i].Length = span.To - span.From; span.To == toTheEnd {
			samples[i].Length = max(readouts[span.To].At, 1)
		}
		for _, pools := range readouts[span.To].Pools {
			var peaks []unit.Bytes
			for _, pool := range pools {
				peaks = append(peaks, pool.Peak)
			}
			samples[i].Peaks = append(samples[i].Peaks, greatestFirst(peaks))
		}
		for _, c := range counters {
			from, to := c.read(readouts[span.From]), c.read(readouts[span.To])
			samples[i].Tallies = append(samples[i].Tallies, Tally{to.Count - from.Count, to.Resumes - from.Resumes})
		}
	}
	return samples, reason, nil
}
