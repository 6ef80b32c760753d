package diagnose

import (
	"cmp"
	"math"
	"slices"

	"github.com/rocelab/rocelab/analyze/twin"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim/result"
)

// A Root is where pauses start: a switch's egress queue, or a NIC that falls behind. Its JSON names
// are a public format.
type Root struct {
	Node string `json:"node"`
	// Port is null when the counters do not tell which of the switch's queues it is.
	Port        counter.Reading[string] `json:"port"`
	IsNIC       bool                    `json:"is_nic"`
	PauseFrames int64                   `json:"pause_frames"` // near and far
	// Few is true when they hold up too little traffic to be a fault.
	Few     bool     `json:"few"`
	Paused  []Hop    `json:"paused"` // nearest first
	Victims []Victim `json:"victims"`

	at port
	// sure is false when another queue of the switch could as well be the root.
	sure      bool
	simulated *result.PauseRoot
}

// Name names the port as scenarios do.
func (r *Root) Name() string {
	switch {
	case !r.Port.Known:
		return "a queue of " + r.Node
	case r.IsNIC:
		return r.Node
	}
	return r.Node + ":" + r.Port.V
}

// A Hop is one port that a root's pauses hold up.
type Hop struct {
	Port        string                     `json:"port"`
	By          string                     `json:"paused_by"` // its peer
	Depth       int                        `json:"hops_from_root"`
	PauseFrames int64                      `json:"pause_frames"` // its share of those that the peer sent
	Held        counter.Reading[unit.Time] `json:"paused_us"`    // for all roots together

	by port
}

// slight is the share of traffic or time below which a symptom is no fault.
const slight = 0.02

// isSlight reports whether the pauses that some ports sent held up little of the traffic that left by
// out. Each pause stands for one swing of the ingress account, from the resume point to the top of the
// overshoot. A switch is allowed more than a NIC, as senders start at the line rate and so the first
// moments of any incast may bring a few pauses.
func (f *facts) isSlight(senders []port, pauses float64, out port) bool {
	const atStart, allowed = 5, 0.05
	var swing, held float64
	for _, p := range senders {
		gap := f.overshoot(p)
		if nic := f.Fabric.NICs[p]; nic != nil {
			gap += nic.Receive.XOFF.V - nic.Receive.XON.V
		} else {
			gap += f.class(p).PFC.ResumeGap()
		}
		swing = max(swing, float64(gap))
		held = max(held, f.Held(p.Peer()).V*min(pauses/total(senders, f.Pauses).V, 1))
	}
	switch through, busy := f.data[out].V, f.busy(out); {
	case through == 0:
		return pauses == 0
	case slices.ContainsFunc(senders, f.isNIC):
		return pauses*swing < slight*through && held < slight*busy && !f.mayBeStalled(senders[0])
	case pauses < atStart*float64(len(senders)):
		return held < 2*allowed*busy
	default:
		return pauses*swing < allowed*through && held < allowed*busy
	}
}

// longestPause returns in microseconds how long one frame can hold a port.
func (f *facts) longestPause(p port) float64 {
	return f.rate(p).Transmit(math.MaxUint16 * device.PauseQuantum).Microseconds()
}

// mayBeStalled reports whether a NIC's pauses, whose length nobody counted, could have filled much of
// the time that its link was idle. A NIC that stops draining sends few, and repeats them as they expire.
func (f *facts) mayBeStalled(nic port) bool {
	in := nic.Peer()
	idle := f.Interval.V.Microseconds() - f.busy(in)
	return !f.Held(in).Known && f.Interval.V > 0 && f.Pauses(nic).V*f.longestPause(nic) >= max(idle/4, slight*f.busy(in))
}

// overshoot is what arrives at a port between its decision to pause and the last frame.
func (f *facts) overshoot(p port) unit.Bytes {
	return f.rate(p).Carries(2*f.Fabric.LinkAt(p).Delay + f.Fabric.PauseAt(p.Peer()).Reaction.V + unit.Microsecond)
}

// isHeld reports whether a port's peer pauses it enough to matter.
func (f *facts) isHeld(p port) bool {
	pauses := f.Pauses(p.Peer()).V
	return pauses > 0 && !f.isSlight([]port{p.Peer()}, pauses, p)
}

// trace finds the roots. A run recorded them; from counters they are inferred, switch by switch.
func (f *facts) trace() (roots []*Root) {
	if f.Run != nil {
		roots = f.recordedRoots()
	} else {
		roots = f.inferredRoots()
	}
	for _, r := range roots {
		r.Node, r.IsNIC = f.Fabric.NodeAt(r.at).Name, f.isNIC(r.at)
		inlet := r.at
		if r.IsNIC {
			r.Node, inlet = f.name(r.at), r.at.Peer()
		}
		r.Port = counter.Reading[string]{V: f.Fabric.End(r.at).Port, Known: f.data[inlet].Known && f.wasRead(f.node(inlet)) || r.IsNIC}
		for _, hop := range r.Paused {
			r.PauseFrames += hop.PauseFrames
		}
		r.Few = f.isSlight(r.feeders(), r.nearPauses(), inlet)
		r.Victims = f.victimsOf(r)
	}
	roots = keep(roots, func(r *Root) bool { return r.PauseFrames > 0 })
	slices.SortStableFunc(roots, func(a, b *Root) int { return cmp.Compare(b.PauseFrames, a.PauseFrames) })
	return roots
}

// feeders returns the ports that send the root's first pauses.
func (r *Root) feeders() (ports []port) {
	for _, hop := range r.Paused {
		if hop.Depth == 1 {
			ports = append(ports, hop.by)
		}
	}
	return ports
}

func (r *Root) nearPauses() (pauses float64) {
	for _, hop := range r.Paused[:len(r.feeders())] {
		pauses += float64(hop.PauseFrames)
	}
	return pauses
}

// grow follows a root's pauses upstream. Blame returns how many of a port's pauses are the root's,
// given the share in which each egress port of its switch waits for the root.
func (f *facts) grow(r *Root, blame func(p port, waits map[port]float64) float64) {
	waits, reached := map[port]float64{r.at: 1}, map[topology.NodeID]bool{f.node(r.at): true}
	ports := f.beside(r.at)
	if f.isNIC(r.at) {
		ports = []port{r.at}
	}
	for depth := 1; len(ports) > 0; depth++ {
		var next []port
		for _, p := range ports {
			pauses := blame(p, waits)
			if pauses < 0.5 {
				continue
			}
			held, far := f.Held(p.Peer()), f.node(p.Peer())
			r.Paused = append(r.Paused, Hop{f.name(p.Peer()), f.name(p), depth, whole(pauses),
				counter.Reading[unit.Time]{V: unit.Time(min(held.V, 1e12)) * unit.Microsecond, Known: held.Known}, p})
			if waits[p.Peer()] = pauses / f.Pauses(p).V; f.onSwitch(p.Peer()) && !reached[far] {
				reached[far], next = true, append(next, f.beside(p.Peer())...)
			}
		}
		ports = next
	}
}

func (f *facts) recordedRoots() (roots []*Root) {
	ids := map[[2]string]port{}
	for p, counters := range f.runPorts {
		ids[[2]string{counters.Node, counters.Port}] = port(p)
	}
	for i, recorded := range f.Run.PauseRoots {
		sent := map[port]float64{}
		for _, sender := range recorded.Senders {
			sent[ids[[2]string{sender.Node, sender.Port}]] += float64(sender.PauseFrames)
		}
		r := &Root{at: ids[[2]string{recorded.Node, recorded.Port}], sure: true, simulated: &f.Run.PauseRoots[i]}
		f.grow(r, func(p port, _ map[port]float64) float64 { return sent[p] })
		roots = append(roots, r)
	}
	return roots
}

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
// paused themselves pass the blame on. Of the rest, those that mark are congested, and failing that the
// busiest that more than one port feeds.
func (f *facts) outletsOf(in port) (outlets []outlet) {
	ways := keep(f.beside(in), func(out port) bool { return f.canTurn(in, out) && !f.data[out].IsZero() })
	if ways == nil {
		return nil
	}
	held := keep(ways, f.isHeld)
	free := keep(ways, func(out port) bool { return !slices.Contains(held, out) || f.use(out) >= full })
	fed := keep(free, func(out port) bool { return f.overfeeds(in, out) })
	marking := keep(free, func(out port) bool { return f.marksAt(out).V > 0 })
	own, sure := f.busiest(fed), len(held) == 0
	switch {
	case len(marking) > 0:
		// A queue with other settings may be as congested, and stay silent.
		silent := keep(own, func(out port) bool { return f.marksAt(out).V == 0 && f.marksLater(out, marking[0]) })
		own = append(f.busiest(orElse(keep(marking, func(out port) bool { return slices.Contains(fed, out) }), marking)), silent...)
	case len(held) > 0:
		own = keep(own, func(out port) bool { return f.use(out) >= full })
	case len(own) == 0:
		own = f.busiest(ways)
	}
	var sum float64
	for i, out := range slices.Concat(own, held) {
		if i < len(own) || !slices.Contains(own, out) {
			outlets = append(outlets, outlet{out, max(f.busy(out), 1), i < len(own), sure})
			sum += max(f.busy(out), 1)
		}
	}
	for i := range outlets {
		outlets[i].share /= sum
	}
	return outlets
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
