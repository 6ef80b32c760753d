package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rocelab/rocelab/analyze/twin"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/traffic"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim"
)

// parallel returns the switch ports among which hashing shares the traffic of p, itself included: a
// switch's ways up, the ways down into a switch, or the links between the same two.
func (f *facts) parallel(p port) []port {
	here, there := f.node(p), f.node(p.Peer())
	switch {
	case f.isNIC(p) || f.isNIC(p.Peer()):
		return []port{p}
	case f.tiers[there] > f.tiers[here]:
		return keep(f.beside(p), func(q port) bool { return f.tiers[f.node(q.Peer())] > f.tiers[here] })
	case f.tiers[there] < f.tiers[here]:
		return peersOf(keep(f.beside(p.Peer()), func(q port) bool { return f.tiers[f.node(q.Peer())] > f.tiers[there] }))
	}
	return keep(f.beside(p), func(q port) bool { return f.node(q.Peer()) == there })
}

// isCongested reports whether more was offered to a port than it could send: it is a root of pauses, or
// marks without being paused, or is full where marks are not counted.
func (d *Diagnosis) isCongested(p port) bool {
	if slices.ContainsFunc(d.Roots, func(r *Root) bool { return r.at == p && !r.Few }) {
		return true
	}
	if marks := d.Of(p, seen.ECNMarked); marks.Known {
		return marks.V > 0 && !d.isHeld(p)
	}
	return d.use(p) >= full && slices.ContainsFunc(d.beside(p), func(in port) bool { return d.overfeeds(in, p) })
}

// pathImbalance finds a congested link beside a parallel one with room to spare. That costs something
// only if the link is what limits its flows, and no host's own link does.
func (d *Diagnosis) pathImbalance() *Cause {
	const spare, steady, rare = 0.6, 0.4, 1e-4 // two DCQCN flows get 2 to 8 packets in 10,000 marked
	data := func(p port) twin.Figure { return d.data[p] }
	least := func(p port) port {
		return slices.MinFunc(d.parallel(p), func(a, b port) int { return cmp.Compare(d.busy(a), d.busy(b)) })
	}
	hot := d.where(func(p port) bool {
		return d.onSwitch(p) && d.busy(least(p)) < spare*d.busy(p) && total(d.parallel(p), data).Known && d.isCongested(p) && d.limitsItsFlows(p)
	})
	if len(hot) == 0 {
		return nil
	}
	p := slices.MaxFunc(hot, func(a, b port) int { return cmp.Compare(d.busy(a), d.busy(b)) })
	links := d.parallel(p)
	sum := total(links, data).V
	c := &Cause{ID: PathImbalance, footing: testable, at: hot, remedy: spreadFlows(),
		Summary: fmt.Sprintf("%s is congested with %s of the traffic of %d parallel links, while %s carries %s. A flow keeps to the one that its hash picks.",
			d.name(p), percent(d.data[p].V/sum), len(links), d.name(least(p)), percent(d.data[least(p)].V/sum))}
	for _, q := range []port{p, least(p)} {
		c.Evidence = append(c.Evidence, d.quote(q, d.Sent(q, seen.TxBytes, seen.RxBytes))...)
	}
	c.Evidence = append(c.Evidence, d.quote(p, d.Of(p, seen.ECNMarked))...)
	if d.Interval.V > 0 {
		c.Evidence = append(c.Evidence, reasoned("It is busy %s of the time. Shared evenly, each link would be busy %s.", percent(d.use(p)), percent(d.use(p)*sum/d.data[p].V/float64(len(links))))...)
	}
	// Short flows collide for moments and even out. But DCQCN can also leave a link that long flows
	// share mostly idle, and then the marks are nowhere else.
	// Over minutes the mean use says little, but chance no longer leaves links so unequal.
	const long = 50 * unit.Millisecond
	marks, pauses := d.measure(seen.ECNMarked), slices.ContainsFunc(d.Roots, func(r *Root) bool { return r.at == p && !r.Few })
	marksMost := total(hot, marks).V > full*total(d.where(d.onSwitch), marks).V
	switch {
	case d.use(p) >= steady || d.Interval.V == 0:
	case d.busy(least(p)) < d.busy(p)/4 && d.use(p) >= steady/3 && (marksMost || !marks(p).Known),
		d.busy(p) >= long.Microseconds() && (pauses || marksMost && marks(p).V >= rare*d.packets(p).V):
		c.footing = leading
	case pauses:
		c.footing = rival
	default:
		c.footing = dormant
	}
	return c
}

// limitsItsFlows reports whether most of a port's data goes to and from NICs whose own links were less busy.
func (f *facts) limitsItsFlows(p port) bool {
	var limited, all unit.Bytes
	for _, demand := range f.crossing[p] {
		if all += demand.Bytes; max(f.busy(demand.From), f.busy(demand.To.Peer())) < full*f.busy(p) {
			limited += demand.Bytes
		}
	}
	return 2*limited > all
}

// spreadFlows gives each flow enough queue pairs for the hash to even out.
func spreadFlows() *Remedy {
	const qps = 8
	purpose := fmt.Sprintf("Spread each connection over %d queue pairs", qps)
	return &Remedy{Purpose: purpose, edit: func(e *sim.Experiment) {
		var flows []traffic.Flow
		for _, flow := range editFlows(e.Flows, func(flow *traffic.Flow) {
			split := func(size unit.Bytes) unit.Bytes { return (size + qps - 1) / qps }
			messages := flow.Size / max(flow.Message, 1)
			if flow.Size, flow.Message, flow.Rate = split(flow.Size), split(flow.Message), flow.Rate/qps; flow.Waits+flow.Signals != traffic.NoGate && flow.Message > 0 {
				flow.Size = messages * flow.Message
			}
		}) {
			flows = append(flows, slices.Repeat([]traffic.Flow{flow}, qps)...)
		}
		e.Flows, e.Fabric.Routes = flows, nil
	}, Change: &finding.Change{
		Purpose: purpose + ", here for NCCL; perftest takes -q",
		Lines:   []string{fmt.Sprint("export NCCL_IB_QPS_PER_CONNECTION=", qps), "export NCCL_IB_SPLIT_DATA_ON_QPS=1"},
		Ports:   "every host of the job", Interrupts: "the job must be started again",
		Verify:   "the parallel links should show like output rates in `show interface`",
		Rollback: []string{"unset NCCL_IB_QPS_PER_CONNECTION NCCL_IB_SPLIT_DATA_ON_QPS"},
	}}
}

// slowLink finds a busy link that is slower than most of its kind. It may have come up at the wrong
// speed, and then no threshold is to blame for what backs up behind it.
func (d *Diagnosis) slowLink() *Cause {
	if d.KnowsTraffic { // a scenario says what was meant
		return nil
	}
	kind := func(p port) [2]int {
		a, b := d.tiers[d.node(p)], d.tiers[d.node(p.Peer())]
		return [2]int{min(a, b), max(a, b)}
	}
	rates, most := map[[2]int][]unit.Rate{}, 0.0
	for p := range d.Fabric.PortIDs() {
		rates[kind(p)], most = append(rates[kind(p)], d.rate(p)), max(most, d.busy(p))
	}
	for _, list := range rates {
		slices.Sort(list)
	}
	usual := func(p port) unit.Rate { return rates[kind(p)][len(rates[kind(p)])/2] }
	slow := d.where(func(p port) bool { return d.rate(p) < usual(p) && most > 0 && d.busy(p) >= most/2 })
	if len(slow) == 0 {
		return nil
	}
	p := slices.MaxFunc(slow, func(a, b port) int { return cmp.Compare(d.busy(a), d.busy(b)) })
	c := &Cause{ID: Unexplained, footing: dormant, Clause: "a link is slower than the rest",
		Summary: fmt.Sprintf("The busy link from %s to %s runs at %s, and most like it at %s.", d.name(p), d.name(p.Peer()), d.rate(p).Short(), usual(p).Short()),
		Test:    "If that is not meant, check its optics and `show interface status`."}
	if slices.ContainsFunc(d.Roots, func(r *Root) bool { return slices.Contains(slow, r.at) && !r.Few }) {
		c.footing = leading
	}
	return c
}
