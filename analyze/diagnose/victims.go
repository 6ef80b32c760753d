package diagnose

import (
	"slices"

	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/traffic"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim/result"
)

// A Victim is traffic that a root's pauses hold up although it does not go through the root. Its JSON
// names are a public format.
type Victim struct {
	From     string `json:"from"`
	To       string `json:"to"`
	PausedAt string `json:"paused_at"` // the port that it shares with the root's traffic
	// Estimated is true when the pair is our reading of the byte counts, which other pairs may fit too.
	Estimated bool `json:"estimated"`
	// Goodput is simulated, and Unhindered the same without the traffic that goes through the root.
	Goodput    counter.Reading[unit.Rate] `json:"goodput_gbps"`
	Unhindered counter.Reading[unit.Rate] `json:"unhindered_goodput_gbps"`
}

func (v Victim) losesNothing() bool {
	return v.Goodput.Known && v.Unhindered.Known && v.Goodput.V >= v.Unhindered.V
}

// inlet returns the port by which the root's traffic leaves its last switch.
func (r *Root) inlet() port {
	if r.IsNIC {
		return r.at.Peer()
	}
	return r.at
}

// victimsOf lists the largest first.
func (f *facts) victimsOf(r *Root) []Victim {
	const most = 20
	victims, paused := []Victim{}, map[port]bool{}
	for _, hop := range r.Paused {
		paused[hop.by.Peer()] = true
	}
	for _, demand := range f.Traffic.Demands {
		i := slices.IndexFunc(demand.Path, func(p port) bool { return paused[p] })
		if i < 0 || !r.Port.Known || slices.Contains(demand.Path, r.inlet()) || len(victims) == most {
			continue
		}
		// The paused port nearest to the root is where the two meet.
		for _, p := range demand.Path[i:] {
			if paused[p] {
				i = slices.Index(demand.Path, p)
			}
		}
		v := Victim{From: f.name(demand.From), To: f.name(demand.To), PausedAt: f.name(demand.Path[i]), Estimated: !f.KnowsTraffic}
		if !slices.ContainsFunc(victims, func(other Victim) bool { return other.From == v.From && other.To == v.To }) {
			victims = append(victims, v)
		}
	}
	return victims
}

// without returns the flows of the pairs that send nothing through the root. It returns none if they
// belong to a collective, which cannot go on without the others.
func (f *facts) without(r *Root, flows []traffic.Flow) []traffic.Flow {
	through := map[[2]port]bool{}
	for _, demand := range f.crossing[r.inlet()] {
		through[[2]port{demand.From, demand.To}] = true
	}
	if slices.ContainsFunc(flows, func(flow traffic.Flow) bool { return flow.Waits != traffic.NoGate }) {
		return nil
	}
	return keep(flows, func(flow traffic.Flow) bool { return !through[[2]port{flow.From, flow.To}] })
}

// goodputIn is a victim's payload over the time in which any of its flows was under way.
func (v Victim) goodputIn(run *result.Run) counter.Reading[unit.Rate] {
	var delivered unit.Bytes
	var span, until unit.Time
	flows := keep(run.Flows, func(flow result.Flow) bool { return flow.From == v.From && flow.To == v.To })
	slices.SortFunc(flows, func(a, b result.Flow) int { return int(a.Start - b.Start) })
	for _, flow := range flows {
		end := run.Totals.End
		if flow.FCT.Known {
			end = flow.Start + flow.FCT.V
		}
		delivered, span, until = delivered+flow.Delivered, span+max(end-max(flow.Start, until), 0), max(until, end)
	}
	if span == 0 {
		return counter.Reading[unit.Rate]{}
	}
	return counter.Of(delivered.Per(span))
}
