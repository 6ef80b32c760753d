package twin

import (
	"cmp"
	"math"
	"slices"

	"github.com/rocelab/rocelab/fabric"
	"github.com/rocelab/rocelab/fabric/route"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/traffic"
	"github.com/rocelab/rocelab/fabric/unit"
)

// An Estimate is who sent how much to whom. Counters give only each link's total, so unless one NIC
// does all the sending or receiving, other answers fit them too: this one has few pairs.
type Estimate struct {
	Demands []Demand // largest first
	// Unplaced is the share of the data sent that no counted path leads to a receiver.
	Unplaced unit.Fraction
}

// A Demand is the data between two NICs over one path.
type Demand struct {
	From, To topology.PortID
	Bytes    unit.Bytes        // of frames, over the time that the counters cover
	Path     []topology.PortID // the ports that it leaves by, From first
}

// Estimate takes the bytes of each link apart into paths, widest first (the flow decomposition of
// Ahuja, Magnanti and Orlin, Network Flows, §3.5). Where the traffic is known it gives that.
func (t *Twin) Estimate() Estimate {
	if t.KnowsTraffic {
		return t.knownDemands()
	}
	d := decomposition{Twin: t, left: make([]float64, len(t.Ports)), ways: map[topology.NodeID][]topology.PortID{}}
	var senders []topology.PortID
	var total, most, placed float64
	for p, data := range t.Data() {
		switch port := topology.PortID(p); {
		case t.Fabric.NICs[port] != nil && data.V > 0:
			senders, total, most = append(senders, port), total+data.V, max(most, data.V)
		case !data.Known && t.Fabric.Ports[port] != nil && t.Fabric.Ports[port.Peer()] != nil:
			data.V = math.MaxFloat64 // between two switches that were not read
		}
		// What still waits at a port was sent to it too, and must not be taken for traffic to another.
		d.left[p] = data.V + t.Of(topology.PortID(p), Depth).V
	}
	var e Estimate
	const least = 0.01 // of the busiest sender's data
	turn := make([]int, len(t.Ports))
	for _, p := range senders {
		if t.feedsItsSwitch(p) { // or far senders would leave it none of that port's bytes
			turn[p] = 1
		}
	}
	for len(senders) > 0 {
		from := slices.MaxFunc(senders, func(a, b topology.PortID) int { return cmp.Or(turn[a]-turn[b], cmp.Compare(d.left[a], d.left[b])) })
		demand := d.widest(from)
		if float64(demand.Bytes) <= least*most {
			senders = slices.DeleteFunc(senders, func(p topology.PortID) bool { return p == from })
			continue
		}
		for _, p := range demand.Path {
			d.left[p] -= float64(demand.Bytes)
		}
		e.Demands, placed = append(e.Demands, demand), placed+float64(demand.Bytes)
	}
	if e.sort(); total > 0 {
		e.Unplaced = unit.Fraction(1 - placed/total)
	}
	return e
}

func (e *Estimate) sort() {
	slices.SortStableFunc(e.Demands, func(a, b Demand) int { return cmp.Compare(b.Bytes, a.Bytes) })
}

type decomposition struct {
	*Twin
	left []float64                             // by PortID, the bytes that no demand has yet
	ways map[topology.NodeID][]topology.PortID // see waysFrom
}

// waysFrom returns the switch ports that lie on a shortest path from a switch, nearest first.
func (d *decomposition) waysFrom(start topology.NodeID) []topology.PortID {
	if d.ways[start] != nil {
		return d.ways[start]
	}
	f, hops := d.Fabric, map[topology.NodeID]int{start: 0}
	for found := []topology.NodeID{start}; len(found) > 0; found = found[1:] {
		for _, p := range f.Nodes[found[0]].Ports {
			next := f.End(p.Peer()).Node
			if _, reached := hops[next]; !reached && f.Nodes[next].IsSwitch {
				hops[next], found = hops[found[0]]+1, append(found, next)
			}
			if !f.Nodes[next].IsSwitch || hops[next] > hops[found[0]] {
				d.ways[start] = append(d.ways[start], p)
			}
		}
	}
	return d.ways[start]
}

// widest returns the likeliest demand from a NIC among what is left.
func (d *decomposition) widest(from topology.PortID) Demand {
	type step struct {
		width float64
		by    topology.PortID
		hops  int
	}
	f, start := d.Fabric, d.Fabric.End(from.Peer()).Node
	steps := make([]step, len(f.Nodes))
	steps[start] = step{d.left[from], from, 1}
	best, bestScore := Demand{From: from}, 0.0
	for _, p := range d.waysFrom(start) {
		here, next := steps[f.End(p).Node], f.End(p.Peer()).Node
		width := min(here.width, d.left[p])
		if f.Nodes[next].IsSwitch {
			if width > steps[next].width {
				steps[next] = step{width, p, here.hops + 1}
			}
			continue
		}
		// Far receivers go first, or the uplinks' bytes would be left with no sender. A receiver that
		// took just what this NIC sent is likelier, and so is one that agrees with it on CNPs.
		score := width * float64(here.hops) * (1 + width/max(d.left[from], d.left[p], 1)/4)
		if d.disagreeOnCNPs(from, p.Peer()) {
			score /= 8
		} else if d.disagreeOnPauses(from, p) {
			score *= 0.7
		}
		if score > bestScore && next != f.End(from).Node {
			best.To, best.Bytes, bestScore = p.Peer(), unit.Bytes(width), score
		}
	}
	for p := best.To.Peer(); bestScore > 0; p = steps[f.End(p).Node].by {
		if best.Path = slices.Insert(best.Path, 0, p); p == from {
			break
		}
	}
	return best
}

func (d *decomposition) disagreeOnCNPs(from, to topology.PortID) bool {
	heard, told := d.Of(from, seen.CNPsHandled).Plus(d.Of(from, seen.CNPsIgnored)), d.Of(to, seen.CNPsSent)
	return heard.Known && told.Known && heard.IsZero() != told.IsZero()
}

// feedsItsSwitch is true of a paused NIC whose switch has a backlog for another host.
func (t *Twin) feedsItsSwitch(nic topology.PortID) bool {
	return t.Pauses(nic.Peer()).V > 0 && slices.ContainsFunc(t.Fabric.NodeAt(nic.Peer()).Ports, func(p topology.PortID) bool {
		return p != nic.Peer() && t.Fabric.NICs[p.Peer()] != nil && t.HasBacklog(p)
	})
}

// disagreeOnPauses is true of a NIC that was never paused and a port with a backlog, and of a paused NIC
// and a port of the same switch with none. It is only a hint, as a depth is that of one instant.
func (d *decomposition) disagreeOnPauses(from, out topology.PortID) bool {
	paused := d.Pauses(from.Peer())
	if d.HasBacklog(out) {
		return paused.IsZero()
	}
	return paused.V > 0 && d.Of(out, Depth).Known && d.Fabric.End(out).Node == d.Fabric.End(from.Peer()).Node
}

// knownDemands sums the scenario's flows by path. An endless flow weighs what its NIC can send.
func (t *Twin) knownDemands() (e Estimate) {
	router, index := routerOf(t.Fabric, t.Seed), map[[2]topology.PortID][]int{}
	reported := 0 // a run reports each burst as a flow
	for i, tuple := range route.Tuples(t.Flows) {
		flow := t.Flows[i]
		bytes := cmp.Or(flow.Size*unit.Bytes(max(flow.Bursts, 1)), t.Fabric.LinkAt(flow.From).Rate.Carries(t.Duration))
		if t.Run != nil {
			bytes = 0
			for range max(flow.Bursts, 1) {
				bytes, reported = bytes+t.Run.Flows[reported].Delivered, reported+1
			}
		}
		path, err := router.Path(nil, tuple)
		if err != nil {
			continue
		}
		pair := [2]topology.PortID{flow.From, flow.To}
		if j := slices.IndexFunc(index[pair], func(j int) bool { return slices.Equal(e.Demands[j].Path, path) }); j >= 0 {
			e.Demands[index[pair][j]].Bytes += bytes
		} else {
			index[pair], e.Demands = append(index[pair], len(e.Demands)), append(e.Demands, Demand{flow.From, flow.To, bytes, path})
		}
	}
	e.sort()
	return e
}

func routerOf(f *fabric.Fabric, seed uint64) *route.Router {
	return route.New(f, seed, func(topology.LinkID) bool { return false })
}

// FlowsOf turns demands into flows that all start at once, each scaled and split over so many queue
// pairs. Their UDP ports are chosen so that, under the twin's seed, each hashes onto its demand's path.
func (t *Twin) FlowsOf(demands []Demand, scale float64, qps int) []traffic.Flow {
	const mostTried = 1000
	var flows []traffic.Flow
	for _, d := range demands {
		size := max(unit.Bytes(float64(d.Bytes)*scale)/unit.Bytes(qps), 1)
		for range qps {
			flows = append(flows, traffic.Flow{From: d.From, To: d.To, Size: size, Style: &traffic.Style{}})
		}
	}
	router := routerOf(t.Fabric, t.Seed)
	var path []topology.PortID
	for i, tuple := range route.Tuples(flows) {
		for wanted, tried := demands[i/qps].Path, 0; wanted != nil && tried < mostTried; tried++ {
			if path, _ = router.Path(path[:0], tuple); slices.Equal(path, wanted) {
				flows[i].UDPPort = tuple.ToPort
				break
			}
			tuple.ToPort++
		}
	}
	return flows
}
