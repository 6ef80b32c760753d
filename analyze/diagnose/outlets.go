package diagnose

import (
	"cmp"
	"slices"

	"github.com/rocelab/rocelab/analyze/twin"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
)

func (f *facts) inferredRoots() (roots []*Root) {
	outlets, rootAt := map[port][]outlet{}, map[port]*Root{}
	for _, p := range f.where(func(p port) bool { return f.Pauses(p).V > 0 }) {
		if f.isNIC(p) {
			outlets[p] = []outlet{{port: p, share: 1, own: true, sure: true}}
		} else {
			outlets[p] = f.outletsOf(p)
		}
		for _, o := range keep(outlets[p], func(o outlet) bool { return o.own }) {
			if rootAt[o.port] == nil {
				rootAt[o.port] = &Root{at: o.port}
				roots = append(roots, rootAt[o.port])
			}
			rootAt[o.port].sure = rootAt[o.port].sure || o.sure
		}
	}
	for _, r := range roots {
		f.grow(r, func(p port, waits map[port]float64) (pauses float64) {
			for _, o := range outlets[p] {
				if o.own == (o.port == r.at) {
					pauses += f.Pauses(p).V * o.share * waits[o.port]
				}
			}
			return pauses
		})
	}
	return roots
}

// An outlet is an egress port at which the traffic of a pausing ingress may wait.
type outlet struct {
	port
	share float64 // of the ingress's pauses
	own   bool    // it is congested itself, and not merely paused
	sure  bool
}

// outletsOf shares out the pauses of one ingress among the egress ports of its switch. Those that are
// paused themselves pass the blame on. Of the rest, those that mark or hold a backlog are congested, and
// failing that the busiest that more than one port feeds.
func (f *facts) outletsOf(in port) (outlets []outlet) {
	// A switch that was not read and seems to lie above the spines is likelier a leaf, whose hosts no file shows.
	if node := f.node(in); !f.wasRead(node) && f.tiers[node] > 2 {
		return []outlet{{port: f.beside(in)[0], share: 1, own: true}}
	}
	ways := keep(f.beside(in), func(out port) bool { return f.canTurn(in, out) && !f.data[out].IsZero() })
	if ways == nil {
		return nil
	}
	held := keep(ways, f.isHeld)
	free := keep(ways, func(out port) bool { return !slices.Contains(held, out) || f.use(out) >= full })
	fed := keep(free, func(out port) bool { return f.overfeeds(in, out) })
	marking := keep(free, func(out port) bool { return f.marksAt(out).V > 0 })
	own, sure := f.busiest(fed), len(held) == 0
	switch backlogged := keep(free, f.HasBacklog); {
	case len(marking) > 0:
		// A queue with other settings may be as congested, and stay silent.
		silent := keep(own, func(out port) bool { return f.marksAt(out).V == 0 && f.marksLater(out, marking[0]) })
		own = append(f.busiest(orElse(keep(marking, func(out port) bool { return slices.Contains(fed, out) }), marking)), silent...)
	case len(held) > 0:
		own = keep(own, func(out port) bool { return f.use(out) >= full })
	case len(backlogged) > 0:
		own = f.busiest(backlogged)
	case len(own) == 0:
		own = f.busiest(ways)
	}
	// What holds an ingress back is where its bytes wait. A paused port sends little for that very reason,
	// so the time spent sending is the second best measure.
	weigh := f.busy
	if slices.ContainsFunc(held, f.HasBacklog) {
		weigh = func(out port) float64 { return f.Of(out, twin.Depth).V }
	}
	var sum float64
	for i, out := range slices.Concat(own, held) {
		if i < len(own) || !slices.Contains(own, out) {
			outlets = append(outlets, outlet{out, max(weigh(out), 1), i < len(own), sure || f.HasBacklog(out) && f.use(out) >= full})
			sum += max(weigh(out), 1)
		}
	}
	for i := range outlets {
		outlets[i].share /= sum
	}
	return outlets
}

// lookAlikes names the ports that a root was preferred to only on the strength of the estimated traffic.
func (f *facts) lookAlikes(r *Root) (names []string) {
	if f.KnowsTraffic || r.IsNIC || !r.Port.Known || f.marksAt(r.at).V > 0 || f.HasBacklog(r.at) {
		return nil
	}
	for _, p := range f.beside(r.at) {
		if p != r.at && f.busy(p) >= full*f.busy(r.at) && !f.isHeld(p) && every(r.feeders(), func(in port) bool { return f.canTurn(in, p) }) {
			names = append(names, f.Fabric.End(p).Port)
		}
	}
	return names
}

func orElse[T any](first, second []T) []T {
	if len(first) > 0 {
		return first
	}
	return second
}

// canTurn is false of a way back, and of a way up again, which no shortest path in a Clos takes.
func (f *facts) canTurn(in, out port) bool {
	from, here, to := f.node(in.Peer()), f.node(in), f.node(out.Peer())
	return from != to && (f.tiers[from] <= f.tiers[here] || f.tiers[to] <= f.tiers[here])
}

// overfeeds reports whether, in the estimated traffic, an ingress is among several that feed an egress
// faster than it can send.
func (f *facts) overfeeds(in, out port) bool {
	var inputs []port
	var offered unit.Rate
	for _, demand := range f.crossing[out] {
		if from := demand.Path[slices.Index(demand.Path, out)-1].Peer(); !slices.Contains(inputs, from) {
			inputs, offered = append(inputs, from), offered+f.rate(from)
		}
	}
	return offered > f.rate(out) && slices.Contains(inputs, in)
}

// busiest keeps the ports that were nearly as busy as any. With no byte counts, one that sent no pauses
// stands for all.
func (f *facts) busiest(ports []port) []port {
	var most float64
	for _, p := range ports {
		most = max(most, f.busy(p))
	}
	if most == 0 && len(ports) > 0 {
		return []port{slices.MinFunc(ports, func(a, b port) int { return cmp.Compare(f.Pauses(a).V, f.Pauses(b).V) })}
	}
	return keep(ports, func(p port) bool { return f.busy(p) >= 0.6*most })
}

// marksAt returns the marks that a switch port counted, or else those that reached the NIC on it.
func (f *facts) marksAt(p port) twin.Figure {
	return cmp.Or(f.Of(p, seen.ECNMarked), f.Of(p.Peer(), seen.MarksReceived))
}

func (f *facts) marksLater(p, than port) bool {
	kmin := func(p port) unit.Bytes {
		kmin, _ := f.Fabric.Ports[p].Ramp(f.group(p), f.Fabric.SwitchAt(p).Cell.V)
		return kmin
	}
	return !f.class(p).ECN.Enabled.V || kmin(p) > kmin(than)
}
