package diagnose

import (
	"cmp"
	"slices"

	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim/result"
)

// A Root is where pauses start: a switch's egress queue, or a NIC that falls behind. Its JSON names
// are a public format.
type Root struct {
	Node string `json:"node"`
	// Port is null when the counters do not tell which of the switch's queues it is.
	Port counter.Reading[string] `json:"port"`
	// OrPorts are other ports of the switch that the counters fit as well.
	OrPorts     []string `json:"or_ports,omitempty"`
	IsNIC       bool     `json:"is_nic"`
	PauseFrames int64    `json:"pause_frames"` // near and far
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
		r.Victims, r.OrPorts = f.victimsOf(r), f.lookAlikes(r)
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
