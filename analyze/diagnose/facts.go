package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/twin"
	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
)

type port = topology.PortID

// margin is how far an assumed hardware value may be off without overturning a supported cause.
const margin = 0.3

// facts are a twin, and what every rule wants worked out from it.
type facts struct {
	*twin.Twin
	Traffic twin.Estimate

	data     []twin.Figure   // by port: the data bytes that it sent
	tiers    []int           // by node: hops to the nearest host
	runPorts []*counter.Port // by port; nil unless the counters are a run's
	// crossing holds, for each port, the demands that leave by it.
	crossing [][]*twin.Demand
}

func factsOf(t *twin.Twin) *facts {
	f := &facts{Twin: t, Traffic: t.Estimate(), data: t.Data(), crossing: make([][]*twin.Demand, len(t.Ports))}
	if t.Run != nil {
		f.runPorts = twin.PortsOf(t.Fabric, t.Run)
	}
	for i := range f.Traffic.Demands {
		for _, p := range f.Traffic.Demands[i].Path {
			f.crossing[p] = append(f.crossing[p], &f.Traffic.Demands[i])
		}
	}
	f.tiers = make([]int, len(t.Fabric.Nodes))
	for reached := f.where(f.isNIC); len(reached) > 0; reached = reached[1:] {
		if far := f.node(reached[0].Peer()); t.Fabric.Nodes[far].IsSwitch && f.tiers[far] == 0 {
			f.tiers[far], reached = f.tiers[f.node(reached[0])]+1, append(reached, t.Fabric.Nodes[far].Ports...)
		}
	}
	return f
}

func (f *facts) name(p port) string          { return f.Fabric.PortName(p) }
func (f *facts) node(p port) topology.NodeID { return f.Fabric.End(p).Node }
func (f *facts) rate(p port) unit.Rate       { return f.Fabric.LinkAt(p).Rate }
func (f *facts) isNIC(p port) bool           { return f.Fabric.NICs[p] != nil }
func (f *facts) onSwitch(p port) bool        { return !f.isNIC(p) }
func (f *facts) beside(p port) []port        { return f.Fabric.NodeAt(p).Ports }
func (f *facts) config(p port) *nxos.Config  { return f.Configs[f.node(p)] }

func (f *facts) where(holds func(port) bool) []port {
	return keep(slices.Collect(f.Fabric.PortIDs()), holds)
}

func keep[T any](list []T, holds func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return !holds(item) })
}

func every[T any](list []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(list, func(item T) bool { return !holds(item) })
}

// worstFirst returns the ports where a count is above zero, highest first.
func worstFirst(ports []port, count func(port) twin.Figure) []port {
	ports = keep(ports, func(p port) bool { return count(p).V > 0 })
	slices.SortStableFunc(ports, func(a, b port) int { return cmp.Compare(count(b).V, count(a).V) })
	return ports
}

func (f *facts) measure(measures ...seen.Measure) func(port) twin.Figure {
	return func(p port) (sum twin.Figure) {
		for _, m := range measures {
			sum = sum.Plus(f.Of(p, m))
		}
		return sum
	}
}

// total is known only if every port's count is.
func total(ports []port, count func(port) twin.Figure) (sum twin.Figure) {
	known := len(ports) > 0
	for _, p := range ports {
		figure := count(p)
		sum, known = sum.Plus(figure), known && figure.Known
	}
	sum.Known = known
	return sum
}

// busy returns how long a port took to send its data, in microseconds.
func (f *facts) busy(p port) float64 { return 8e6 * f.data[p].V / float64(f.rate(p)) }

func (f *facts) packets(p port) twin.Figure { return f.Sent(p, seen.TxPackets, seen.RxPackets) }

// use returns the share of the interval in which a port sent data, or zero if there is no interval.
func (f *facts) use(p port) float64 {
	if f.Interval.V == 0 {
		return 0
	}
	return f.busy(p) / f.Interval.V.Microseconds()
}

// full is the use from which a port counts as saturated; preamble, gaps and ACKs take the rest.
const full = 0.85

// knows reports whether a setting is a fact. In a scenario's own run every one is.
func (f *facts) knows(origins ...source.Origin) bool {
	return f.Run != nil || every(origins, func(o source.Origin) bool { return o.Provenance != source.Assumed && o.Provenance != "" })
}

// knowsAbsent also trusts a config that leaves a setting out, unless it has lines that may bear on it
// and were not understood.
func (f *facts) knowsAbsent(p port, origin source.Origin, subject nxos.Subject) bool {
	return f.knows(origin) || f.config(p) != nil && len(f.config(p).Doubts(subject)) == 0
}

// wasRead is false of a switch that is known only from its neighbours.
func (f *facts) wasRead(node topology.NodeID) bool {
	return slices.ContainsFunc(f.Fabric.Nodes[node].Ports, func(p port) bool { return len(f.Ports[p]) > 0 })
}

// carried returns the data bytes that left a switch port in one class. ACKs are shorter than a tenth of
// any full packet, so a class of nothing else counts for none.
func (f *facts) carried(p port, g device.Group) twin.Figure {
	const longestAnswer = 100
	bytes, packets := f.InGroup(p, seen.TxBytes, g), f.InGroup(p, seen.TxPackets, g)
	if all := f.Of(p, seen.TxPackets).V; !bytes.Known && all > 0 {
		bytes, bytes.V = packets, f.data[p].V*packets.V/all
	} else if bytes.V <= longestAnswer*packets.V {
		bytes.V = 0
	}
	return bytes
}

// group returns the lossless class that carries most at a switch port, or else the one meant for RoCE.
func (f *facts) group(p port) device.Group {
	best, most := f.RoCEGroup(p), 0.0
	for g := range device.Group(device.Groups) {
		if bytes := f.carried(p, g).V; bytes > most && f.Fabric.Ports[p].Classes[g].PFC.Enabled.V {
			best, most = g, bytes
		}
	}
	return best
}

func (f *facts) class(p port) *device.Class { return &f.Fabric.Ports[p].Classes[f.group(p)] }

// resends counts the signs that RoCE packets were lost, on the NICs that carry traffic.
func (f *facts) resends() twin.Figure {
	return total(f.activeNICs(), f.measure(seen.OutOfSequence, seen.SequenceNAKs, seen.Timeouts))
}

func (f *facts) activeNICs() []port {
	return f.where(func(p port) bool { return f.isNIC(p) && f.data[p].V+f.data[p.Peer()].V > 0 })
}

// quote gives the counter behind a figure, if a file shows it.
func (f *facts) quote(p port, figures ...twin.Figure) (evidence []finding.Evidence) {
	for _, figure := range figures {
		if figure.At.File != "" {
			evidence = append(evidence, finding.Evidence{At: figure.At, Text: fmt.Sprintf("%s: %s %s", f.name(p), figure.Label, number(figure))})
		}
	}
	return evidence
}

// quoteWorst quotes a count at the first few ports.
func (f *facts) quoteWorst(ports []port, count func(port) twin.Figure) (evidence []finding.Evidence) {
	for _, p := range ports[:min(len(ports), 2)] {
		evidence = append(evidence, f.quote(p, count(p))...)
	}
	return evidence
}

// cite gives the line that a setting of port p came from: as typed, or else in the words given.
func (f *facts) cite(p port, origin source.Origin, words string) []finding.Evidence {
	if config := f.config(p); config != nil {
		if line, ok := config.Quote(origin); ok {
			return []finding.Evidence{line}
		}
	}
	if origin.InDevice && words != "" {
		return []finding.Evidence{{At: origin.At, Text: f.name(p) + ": " + words}}
	}
	return nil
}

func reasoned(format string, args ...any) []finding.Evidence {
	return []finding.Evidence{{Text: fmt.Sprintf(format, args...)}}
}

func number(f twin.Figure) string               { return output.Count(whole(f.V)) }
func plural(n float64, noun string) string      { return output.Plural(whole(n), noun) }
func whole(n float64) int64                     { return int64(min(n+0.5, 1<<62)) }
func percent(share float64) string              { return unit.Fraction(unit.Significant(share, 2)).Short() }
func (f *facts) assumed(o source.Origin) string { return when(!f.knows(o), " (assumed)") }

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// list names the first few ports.
func (f *facts) list(ports []port) string {
	const most = 3
	var names []string
	for _, p := range ports[:min(len(ports), most)] {
		names = append(names, f.name(p))
	}
	if len(ports) > most {
		names = append(names, fmt.Sprint(len(ports)-most, " more"))
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}

// verb agrees with a list of ports.
func verb(ports []port, stem string) string { return stem + when(len(ports) == 1, "s") }
