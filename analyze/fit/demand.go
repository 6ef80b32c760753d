package fit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/analyze/compare"
	"github.com/rocelab/rocelab/analyze/twin"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A pair is the data from one NIC to another.
type pair struct {
	from, to topology.PortID
	payload  float64 // bytes, over the capture
	paths    [][]topology.PortID
}

// demand is who sends how much to whom, as the byte counters imply.
type demand struct {
	*twin.Twin
	// The focus is the pairs that meet at the port where most senders do. The rest are the others.
	meeting       topology.PortID
	focus, others []*pair
	unplaced      unit.Fraction
}

func demandOf(t *twin.Twin) *demand {
	const least = 0.02 // of the largest; less is what is left of ACKs
	estimate := t.Estimate()
	var pairs []*pair
	index := map[[2]topology.PortID]*pair{}
	for _, d := range estimate.Demands {
		if float64(d.Bytes) < least*float64(estimate.Demands[0].Bytes) {
			break
		}
		ends, nic := [2]topology.PortID{d.From, d.To}, t.Fabric.NICs[d.From]
		if index[ends] == nil {
			index[ends] = &pair{from: d.From, to: d.To}
			pairs = append(pairs, index[ends])
		}
		index[ends].payload += float64(d.Bytes) * float64(nic.MTU.V) / float64(nic.MTU.V+nic.Frames.Headers.V)
		index[ends].paths = append(index[ends].paths, d.Path)
	}
	slices.SortFunc(pairs, func(a, b *pair) int { return cmp.Or(cmp.Compare(a.to, b.to), cmp.Compare(a.from, b.from)) })
	d := &demand{Twin: t, unplaced: estimate.Unplaced}
	crossing := map[topology.PortID][]*pair{}
	for _, p := range pairs {
		for _, port := range p.ports() {
			crossing[port] = append(crossing[port], p)
		}
	}
	for _, port := range slices.Sorted(maps.Keys(crossing)) {
		here := crossing[port]
		if t.Fabric.NICs[port] == nil && (d.focus == nil || cmp.Or(cmp.Compare(len(here), len(d.focus)), cmp.Compare(d.load(port, here), d.load(d.meeting, d.focus))) > 0) {
			d.meeting, d.focus = port, here
		}
	}
	d.others = slices.DeleteFunc(pairs, func(p *pair) bool { return slices.Contains(d.focus, p) })
	return d
}

func (p *pair) ports() []topology.PortID {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.paths...))))
}

func payloadOf(pairs []*pair) (sum float64) {
	for _, p := range pairs {
		sum += p.payload
	}
	return sum
}

// load is the share of a port's rate that the pairs' payload takes.
func (d *demand) load(port topology.PortID, pairs []*pair) float64 {
	return payloadOf(pairs) * 8 / 1000 / d.Interval.V.Microseconds() / d.Fabric.LinkAt(port).Rate.Gigabits()
}

func (d *demand) pairs() []*pair { return slices.Concat(d.focus, d.others) }

// hops returns the data packet-hops of the whole capture.
func (d *demand) hops() (sum float64) {
	for _, p := range d.pairs() {
		sum += p.payload / float64(d.Fabric.NICs[p.from].MTU.V) * float64(len(p.paths[0]))
	}
	return sum
}

// isOnlyPairing reports whether no other pairs fit the same totals.
func (d *demand) isOnlyPairing() bool {
	pairs := d.pairs()
	return !slices.ContainsFunc(pairs, func(p *pair) bool { return p.to != pairs[0].to }) ||
		!slices.ContainsFunc(pairs, func(p *pair) bool { return p.from != pairs[0].from })
}

func (d *demand) name(nic topology.PortID) string { return strconv.Quote(d.Fabric.PortName(nic)) }

// routes keeps each pair on the links that carried its bytes, whatever the seed. It returns nothing
// where there is no choice, or the scenario has routes of its own.
func (d *demand) routes() string {
	f := d.Fabric
	if !compare.HasManyPaths(f.Graph) || len(f.Routes) > 0 {
		return ""
	}
	var entries []string
	for _, p := range d.pairs() {
		via := map[topology.NodeID][]string{}
		for _, port := range p.ports() {
			if f.NICs[port] == nil && f.NICs[port.Peer()] == nil {
				via[f.End(port).Node] = append(via[f.End(port).Node], strconv.Quote(f.End(port).Port))
			}
		}
		for _, node := range slices.Sorted(maps.Keys(via)) {
			entries = append(entries, fmt.Sprintf("{at: %q, from: %s, to: %s, via: [%s]}", f.Nodes[node].Name, d.name(p.from), d.name(p.to), strings.Join(via[node], ", ")))
		}
	}
	if entries == nil {
		return ""
	}
	return "[" + strings.Join(entries, ", ") + "]"
}
