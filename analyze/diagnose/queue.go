package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rocelab/rocelab/analyze/twin"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A queue is a switch's egress queue that backs up until its ingress ports pause or, if the class is
// lossy, until it overflows.
type queue struct {
	*facts
	*Root
	group    device.Group
	settings *device.Port
	cell     unit.Bytes
	watches  device.WatchedQueue
	history  *counter.Class // nil unless the counters are a run's

	kmin, kmax unit.Bytes
	// marks are those of the queue itself if exact, and otherwise all that any NIC received.
	marks twin.Figure
	exact bool
	drops twin.Figure // only of a lossy queue

	inputs []port
	// reach is the backlog that they can build before a pause or a drop, given the setting from limit.
	reach unit.Bytes
	limit source.Origin
}

func (f *facts) queueAt(r *Root) *queue {
	p := r.at
	q := &queue{facts: f, Root: r, group: f.group(p), settings: f.Fabric.Ports[p], cell: f.Fabric.SwitchAt(p).Cell.V, inputs: r.feeders()}
	if r.simulated != nil {
		q.history = f.Run.ClassAt(*r.simulated)
		q.group = q.history.Group.V
	}
	q.watches = q.settings.Marker.Watches.V
	q.kmin, q.kmax = q.settings.Ramp(q.group, q.cell)
	q.marks = cmp.Or(f.InGroup(p, seen.ECNMarked, q.group), f.Of(p, seen.ECNMarked))
	if q.exact = q.marks.Known && r.Port.Known; !q.exact {
		receivers := keep(f.where(f.isNIC), func(nic port) bool { return !f.data[nic.Peer()].IsZero() })
		if f.isNIC(p.Peer()) && r.Port.Known {
			receivers = []port{p.Peer()}
		}
		q.marks = total(receivers, f.measure(seen.MarksReceived))
		q.marks.Known = q.marks.Known || q.marks.V > 0
	}
	// Ports that feed the queue and never pause still add to it.
	for _, in := range f.beside(p) {
		if !slices.Contains(q.inputs, in) && f.overfeeds(in, p) && r.Paused == nil {
			q.inputs = append(q.inputs, in)
		}
	}
	buffers := f.Fabric.Buffers()
	pool := buffers.Pools(f.node(p))[buffers.Slice(p)]
	if r.Paused == nil {
		alpha := float64(q.class().QueueAlpha.V)
		q.drops, q.limit = f.Of(p, seen.EgressDrops), q.class().QueueLimit.Origin
		q.reach = cmp.Or(q.class().QueueLimit.V, unit.Bytes(float64(pool)*alpha/(1+alpha)))
		return q
	}
	pfc := q.pfc()
	if q.reach, q.limit = pfc.Reach(q.fanIn(), pool), pfc.XOFF.Origin; pfc.Dynamic() {
		q.limit = source.Origin{} // it follows a pool that no file gives
	}
	return q
}

func (q *queue) class() *device.Class { return &q.settings.Classes[q.group] }
func (q *queue) pfc() *device.PFC     { return &q.Fabric.Ports[q.inputs[0]].Classes[q.group].PFC }
func (q *queue) isVOQ() bool          { return q.Fabric.SwitchAt(q.at).Architecture.V == device.IngressVOQ }
func (q *queue) knowsRamp() bool      { return q.knows(q.class().ECN.Kmin.Origin) }
func (q *queue) fanIn() int           { return max(len(q.inputs), 1) }

// stop is what ends the queue's growth.
func (q *queue) stop() string {
	if q.Paused == nil {
		return "it overflows"
	}
	return "PFC stops them"
}

// symptom quotes the pauses or drops, and the marks beside them.
func (q *queue) symptom() []finding.Evidence {
	marks := q.quote(q.at, q.marks)
	if !q.exact && q.marks.At.File != "" {
		marks[0].Text = fmt.Sprintf("the NICs behind it: %s %s", q.marks.Label, number(q.marks))
	}
	return slices.Concat(q.quoteWorst(worstFirst(q.inputs, q.Pauses)[:min(1, len(q.Paused))], q.Pauses), q.quote(q.at, q.drops), marks)
}

// thresholds quotes the lines that the queue's behaviour rests on.
func (q *queue) thresholds() []finding.Evidence {
	evidence := q.cite(q.at, q.class().ECN.Kmin.Origin, fmt.Sprintf("marks from %s to %s", q.kmin.Short(), q.kmax.Short()))
	if q.Paused != nil {
		evidence = append(evidence, q.cite(q.inputs[0], q.limit, "pauses at "+q.pfc().XOFF.V.Short())...)
	}
	evidence = append(evidence, q.cite(q.at, q.settings.VOQ.Limit.Origin, "")...)
	if weight := q.class().ECN.Weight.V; weight > 0 {
		evidence = append(evidence, reasoned("With a weight of %d the marker sees an average, which lags the queue by about %s.", weight, plural(float64(int(1)<<weight), "frame"))...)
	}
	if q.watches == device.WatchProxy {
		evidence = append(evidence, q.cite(q.at, q.settings.Marker.Proxy.Drain.Origin, "")...)
	}
	return evidence
}

// reachSum is the arithmetic of the backlog that PFC allows, set against Kmin.
func (q *queue) reachSum() []finding.Evidence {
	sum := fmt.Sprintf("The queue overflows at about %s%s", q.reach.Short(), q.assumed(q.limit))
	switch {
	case q.Paused == nil:
	case q.pfc().Dynamic():
		sum = fmt.Sprintf("With k = %d ports feeding it and alpha = %.3g%s, PFC lets the queue take k x alpha / (1 + k x alpha) of the pool%s, or %s",
			q.fanIn(), float64(q.pfc().Alpha.V), q.assumed(q.pfc().Alpha.Origin), q.assumed(q.Fabric.SwitchAt(q.at).Buffer.Origin), q.reach.Short())
	default:
		sum = fmt.Sprintf("PFC lets the queue reach %s x %s%s = %s", plural(float64(q.fanIn()), "port"), q.pfc().XOFF.V.Short(), q.assumed(q.limit), q.reach.Short())
	}
	if !q.knowsRamp() {
		return reasoned("%s. No file shows where marking starts.", sum)
	}
	return reasoned("%s. Marking starts at %s.", sum, q.kmin.Short())
}

// chanceAt returns the share of packets that the ramp marks at a depth.
func (q *queue) chanceAt(depth unit.Bytes) float64 {
	switch {
	case depth <= q.kmin:
		return 0
	case depth < q.kmax:
		return float64(q.class().ECN.Pmax.V) * float64(depth-q.kmin) / float64(q.kmax-q.kmin)
	}
	return 1
}

// marksDue returns how many marks a backlog of this depth should have brought, over the packets that
// left while the ingress ports were pausing.
func (q *queue) marksDue(depth unit.Bytes) float64 {
	return q.chanceAt(depth) * min(q.nearPauses()*float64(q.overshoot(q.inputs[0])), q.data[q.at].V) / float64(max(q.Payload(), unit.KiB))
}

// isSustained reports whether the queue was full, and its senders paused, for most of the interval.
func (q *queue) isSustained() bool {
	if q.Paused == nil {
		return q.use(q.at) >= full
	}
	swing := float64(q.overshoot(q.inputs[0]) + q.pfc().ResumeGap())
	return (q.use(q.at) >= full || q.Interval.V == 0) && q.nearPauses()*swing >= q.data[q.at].V/5
}

// overflows returns the queues that drop in a fabric that is meant to be lossy.
func (f *facts) overflows() (roots []*Root) {
	if !f.lossyByDesign() {
		return nil
	}
	for _, p := range worstFirst(f.where(f.onSwitch), f.measure(seen.EgressDrops)) {
		if f.Run == nil || f.runPorts[p].DropsBy[counter.DropEgress] > 0 {
			roots = append(roots, &Root{Node: f.Fabric.NodeAt(p).Name, Port: counter.Of(f.Fabric.End(p).Port), at: p, sure: true})
		}
	}
	return roots
}
