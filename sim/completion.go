package sim

import (
	"cmp"

	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/traffic"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim/result"
)

// sumFlows reports every flow, and each burst as one.
func (s *Simulation) sumFlows(run *result.Run) {
	names, count := make([]string, len(s.ports)), 0
	for i := range s.flows {
		count += max(s.flows[i].Bursts, 1)
	}
	for id, n := range s.nics {
		if n != nil {
			names[id] = s.Fabric.PortName(n.port.id)
		}
	}
	run.Flows = make([]result.Flow, 0, count)
	var measured unit.Bytes
	for i := range s.flows {
		id, flow, stream := target(i), &s.flows[i], s.stream(target(i))
		delivered, early := stream.bytesBefore(s.connections[i].expected), unit.Bytes(0)
		if s.warmPayload != nil && run.Warmup > 0 {
			early = stream.bytesBefore(s.warmPayload[i])
		}
		measured += delivered - early
		ideal, size := s.ideals[i], cmp.Or(flow.Size, endlessSize)
		for burst := range max(flow.Bursts, 1) {
			offset := size * unit.Bytes(burst)
			out := result.Flow{
				From: names[flow.From], To: names[flow.To], Start: flow.Start + flow.Every*unit.Time(burst),
				Delivered: min(max(delivered-offset, 0), size),
			}
			s.finishFlow(&out, id, burst, ideal, min(max(early-offset, 0), size))
			run.Flows = append(run.Flows, out)
		}
	}
	if span := s.elapsed() - run.Warmup; span > 0 {
		run.Totals.Goodput = measured.Per(span)
	}
	run.SumUpFlows(run.Warmup)
	run.Jobs = s.jobs()
}

// leftOut is the warm-up, unless every flow finished within it and nothing would be left to measure.
func (s *Simulation) leftOut() unit.Time {
	if s.ending == result.Finished && s.end <= s.Warmup {
		return 0
	}
	return s.Warmup
}

// finishFlow fills in how a flow ended. Early is what it delivered during the warm-up.
func (s *Simulation) finishFlow(out *result.Flow, id target, burst int, ideal unit.Time, early unit.Bytes) {
	c, flow := &s.connections[id], &s.flows[id]
	ended, complete := c.ended, c.outcome == finished
	if flow.Bursts > 0 {
		ended = s.burstEnds[id][burst]
		complete = ended > 0
	}
	if !complete {
		ended, out.Unfinished = s.elapsed(), s.whyUnfinished(id, out.Start)
	}
	if flow.Size != traffic.Endless {
		out.Bytes = counter.Of(flow.Size)
		if complete {
			out.FCT = counter.Of(ended - out.Start)
		}
		if out.PingPong = flow.Role != 0; complete && !out.PingPong {
			out.Slowdown = counter.Of(float64(ended-out.Start) / float64(ideal))
		}
	}
	if span := ended - max(out.Start, s.leftOut()); span > 0 {
		out.Goodput = counter.Of((out.Delivered - early).Per(span))
	}
}

// jobs returns each collective's completion time, from its first start to its last finish.
func (s *Simulation) jobs() (jobs []result.Job) {
	index, starts, ends := map[string]int{}, []unit.Time{}, []unit.Time{}
	for i := range s.flows {
		flow, c := &s.flows[i], &s.connections[i]
		if flow.Job == "" {
			continue
		}
		j, seen := index[flow.Job]
		if !seen {
			j, index[flow.Job] = len(jobs), len(jobs)
			jobs, starts, ends = append(jobs, result.Job{Name: flow.Job}), append(starts, never), append(ends, 0)
		}
		starts[j], ends[j] = min(starts[j], flow.Start), max(ends[j], c.ended)
		if c.outcome != finished {
			ends[j] = never
		}
	}
	for j := range jobs {
		if ends[j] != never {
			jobs[j].JCT = counter.Of(ends[j] - starts[j])
		}
	}
	return jobs
}
