package diagnose

import (
	"slices"

	"github.com/rocelab/rocelab/analyze/twin"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim"
)

// A workload is traffic that fits the counters. They give each link's bytes, but not how those came in
// time or over how many queue pairs, so there are several.
type workload struct {
	name string
	edit edit
}

// budget is how many frames a simulation may send, counted at every hop. A remedy for a scenario gets
// what the scenario took.
func (f *facts) budget() int64 {
	if f.Run != nil {
		return max(2*f.Run.Totals.DataPacketHops, 1_000_000)
	}
	const least, perNIC, most = 1_000_000, 50_000, 8_000_000
	return min(least+perNIC*int64(len(f.activeNICs())), most)
}

// workloads returns them in the order to try. They keep the demands through the focus if not all fit
// the budget.
func (d *Diagnosis) workloads(focus []port) []workload {
	if d.KnowsTraffic {
		return []workload{{"the scenario's traffic", nil}}
	}
	const long, short = 4 * unit.Millisecond, 400 * unit.Microsecond
	demands := d.Traffic.Demands
	if _, fits := d.scaleFor(demands, long/2); !fits {
		demands = orElse(keep(demands, func(demand twin.Demand) bool {
			return slices.ContainsFunc(demand.Path, func(p port) bool { return slices.Contains(focus, p) || slices.Contains(focus, p.Peer()) })
		}), demands)
	}
	shape := func(name string, demands []twin.Demand, span unit.Time, qps int) workload {
		return workload{name, func(e *sim.Experiment) {
			scale, _ := d.scaleFor(demands, span)
			e.Flows, e.Duration, e.Warmup = d.FlowsOf(demands, scale, qps), 50*span, 0
		}}
	}
	all := []workload{
		shape("the estimated traffic, as long flows", demands, long, 1),
		shape("the estimated traffic, as one burst", demands, short, 1),
		shape("the estimated traffic, over 8 queue pairs each", demands, long/2, 8),
	}
	if len(d.Roots) > 0 {
		if incast := d.incastInto(d.Roots[0]); len(incast) > 1 {
			all = append(all, shape("a burst from every paused sender at once", incast, long/2, 1))
		}
	}
	return all
}

// scaleFor returns the share of the demands that keeps their busiest link busy for a span, or less if
// that would not fit the budget.
func (f *facts) scaleFor(demands []twin.Demand, span unit.Time) (scale float64, fits bool) {
	load, busiest, frames := map[port]float64{}, 0.0, 0.0
	for _, d := range demands {
		for _, p := range d.Path {
			load[p] += float64(d.Bytes)
			busiest = max(busiest, load[p]/float64(f.rate(p).Carries(span)))
		}
		frames += 2 * float64(len(d.Path)) * float64(d.Bytes) / float64(f.Fabric.NICs[d.From].MTU.V) // each packet has an ACK
	}
	wanted, allowed := min(1/busiest, 1), float64(f.budget())/frames
	return min(wanted, allowed), allowed >= wanted
}

// incastInto stands for traffic whose totals hide that many senders met at a root for a while.
func (f *facts) incastInto(r *Root) (demands []twin.Demand) {
	through := f.crossing[r.inlet()]
	if through == nil {
		return nil
	}
	to := through[0].To
	for _, hop := range r.Paused {
		if from := hop.by.Peer(); f.isNIC(from) && f.node(from) != f.node(to) {
			// The path is left to the hash. Its two ends are enough to size the burst.
			demands = append(demands, twin.Demand{From: from, To: to, Bytes: through[0].Bytes, Path: []port{from, to.Peer()}})
		}
	}
	return demands
}
