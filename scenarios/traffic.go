package scenarios

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/traffic"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios/document"
)

// entrySpec is one item of a traffic list. Exactly one of its patterns is given.
type entrySpec struct {
	Flow        *flowSpec        `key:"flow"`
	Incast      *incastSpec      `key:"incast"`
	Permutation *permutationSpec `key:"permutation"`
	Poisson     *poissonSpec     `key:"poisson"`
	Burst       *burstSpec       `key:"burst"`
	AllReduce   *allReduceSpec   `key:"allreduce"`
	AllToAll    *allToAllSpec    `key:"alltoall"`
	PingPong    *pingPongSpec    `key:"pingpong"`
	Background  *backgroundSpec  `key:"background"`
	CSV         *csvSpec         `key:"csv"`
}

// optionsSpec holds the keys that every pattern takes.
type optionsSpec struct {
	Start        setting.Value[unit.Time]    `key:"start" max:"3600s"`
	Stop         setting.Value[unit.Time]    `key:"stop" max:"3600s"`
	QueuePairs   setting.Value[int]          `key:"qps" min:"1" max:"65536"`
	Verb         setting.Value[traffic.Verb] `key:"verb" oneof:"write send read"`
	Message      setting.Value[unit.Bytes]   `key:"message" min:"1B" max:"2GiB"`
	Depth        setting.Value[int]          `key:"depth" min:"1" max:"1000000"`
	ReceiveDepth setting.Value[int]          `key:"receive_depth" min:"1" max:"1000000"`
	Rate         setting.Value[unit.Rate]    `key:"rate" min:"1Mbps" max:"10Tbps"`
	Window       setting.Value[unit.Bytes]   `key:"window" min:"1B" max:"1TB"`
	DSCP         setting.Value[device.DSCP]  `key:"dscp" min:"0" max:"63"`
	ECNCapable   setting.Value[bool]         `key:"ecn_capable"`
	UDPPort      setting.Value[uint16]       `key:"udp_port" min:"1"`
}

func (o *optionsSpec) options() *optionsSpec { return o }

// A pattern turns its keys into flows, with one queue pair between each two NICs.
type pattern interface {
	options() *optionsSpec
	flows(e *entry) []traffic.Flow
}

// A workload is a traffic list under construction.
type workload struct {
	*builder
	reach topology.Reach
	total float64 // flows so far
	gates traffic.Gate
	jobs  map[string]source.Position
}

// An entry is one pattern under construction.
type entry struct {
	*workload
	*optionsSpec
	index int
	name  string       // of the pattern
	like  traffic.Flow // what the options make of a flow
	qps   int
}

func (b *builder) buildTraffic(spec *fileSpec, isSound bool) {
	switch {
	case spec.Workloads != nil && len(spec.Traffic) > 0:
		b.fail(spec.Traffic[0].At, "traffic and workloads exclude each other: make this one of the workloads")
	case spec.Workloads != nil && len(spec.Workloads.Entries) > 0:
		b.buildWorkloads(spec.Workloads, spec.Workload)
	case spec.Workload.V != "":
		b.fail(spec.Workload.At, "there are no workloads to pick %.60q from: remove it", spec.Workload.V)
	case len(spec.Traffic) > 0:
		b.Flows = b.buildFlows(spec.Traffic)
	case isSound:
		b.fail(spec.At, "a scenario needs traffic: add, for example, traffic: [{flow: {from: h0, to: h1, size: 1MB}}]")
	}
}

func (b *builder) buildWorkloads(byName *document.Node, chosen document.Text) {
	var workloads []document.Entry
	for _, split := range byName.Entries {
		workloads = append(workloads, split.Rejoin(func(e document.Entry) bool { return e.Value.Kind == document.List })...)
	}
	for _, w := range workloads {
		b.Workloads = append(b.Workloads, w.Key)
		isChosen := strings.EqualFold(w.Key, cmp.Or(chosen.V, workloads[0].Key))
		if !isChosen && !b.thorough {
			continue
		}
		var entries []*document.Node
		if !document.Decode(b.decoder, w.Value, &entries, "workloads", w.Key) {
			entries = slices.DeleteFunc(entries, func(n *document.Node) bool { return n == nil })
		} else if len(entries) == 0 {
			b.fail(w.At, "workload %s is empty: list its traffic", w.Key)
		}
		if flows := b.buildFlows(entries); isChosen {
			b.Workload, b.Flows = w.Key, flows
		}
	}
	if b.Workload == "" {
		b.fail(chosen.At, "there is no workload %.60q: %s", chosen.V, source.Suggest(chosen.V, b.Workloads))
	}
}

func (b *builder) buildFlows(entries []*document.Node) []traffic.Flow {
	w := &workload{builder: b, jobs: map[string]source.Position{}}
	if b.names != nil {
		w.reach = b.names.Reach()
	}
	var parts [][]traffic.Flow
	for index, node := range entries {
		var spec entrySpec
		if node == nil || b.exhausted() || !document.Decode(b.decoder, node, &spec, "traffic") {
			continue
		}
		if len(node.Entries) != 1 {
			b.fail(node.At, "a traffic entry holds one pattern, not %d: start each with its own dash, as in - flow: {...}", len(node.Entries))
		} else if b.names != nil {
			parts = append(parts, w.expand(spec.pattern(), index, node.Entries[0]))
		}
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return slices.Concat(parts...)
}

func (s entrySpec) pattern() pattern {
	for _, field := range reflect.ValueOf(s).Fields() {
		if !field.IsNil() {
			return field.Interface().(pattern)
		}
	}
	return nil
}

func (w *workload) expand(p pattern, index int, typed document.Entry) []traffic.Flow {
	o, before := p.options(), w.count
	e := &entry{workload: w, optionsSpec: o, index: index, name: strings.ToLower(typed.Key), qps: cmp.Or(o.QueuePairs.V, 1)}
	e.like = traffic.Flow{Start: o.Start.V, Style: &traffic.Style{
		At: typed.At, Verb: o.Verb.V, Message: o.Message.V, Depth: o.Depth.V, Stop: o.Stop.V, Rate: o.Rate.V,
		DSCP: o.DSCP, NotECT: o.ECNCapable.IsSet() && !o.ECNCapable.V, UDPPort: o.UDPPort.V, Window: o.Window.V,
		ReceiveDepth: o.ReceiveDepth.V,
	}}
	if o.Depth.IsSet() && !o.Message.IsSet() {
		w.fail(o.Depth.Origin.At, "depth counts messages: add their size, such as message: 64KiB")
	}
	if o.Stop.IsSet() && o.Stop.V <= o.Start.V {
		w.fail(o.Stop.Origin.At, "stop, %s, is not after start, %s: both count from the start of the run", o.Stop.V, o.Start.V)
	}
	flows := p.flows(e)
	for i := 0; i < len(flows) && w.count == before; i++ {
		e.check(&flows[i])
	}
	if w.count > before {
		return nil
	}
	e.checkAgainstCPUs(flows)
	return traffic.Split(flows, e.qps)
}

func (e *entry) check(f *traffic.Flow) {
	e.joins(f.From, f.To, f.At)
	switch line := e.names.LinkAt(f.From).Rate; {
	case f.Rate > line:
		e.fail(e.Rate.Origin.At, "%s is above the %s line rate of %s: lower it", f.Rate, line, e.names.PortName(f.From))
	case f.Size == traffic.Endless && f.Stop == 0 && !e.timed:
		e.fail(f.At, "this traffic never ends: give it a size or a stop, or give the scenario a duration")
	case f.Window > 0 && f.Verb == traffic.Read:
		e.fail(e.Verb.Origin.At, "a window counts unacknowledged payload, and a READ has no ACKs: bound it with message and depth")
	case f.Size == traffic.Endless && f.Stop > 0 && f.Verb == traffic.Read && f.Message == 0:
		e.fail(e.Stop.Origin.At, "a READ cannot be stopped part-way: cut it into messages, such as message: 64KiB")
	case f.Size != traffic.Endless && f.Stop > 0:
		e.fail(e.Stop.Origin.At, "stop ends traffic that has no size: remove one of the two")
	}
}

// joins reports whether one NIC can send to another, and complains if not.
func (w *workload) joins(from, to topology.PortID, at source.Position) bool {
	name := w.names.PortName
	switch {
	case from == to:
		w.fail(at, "%s would send to itself: name another host", name(from))
	case !w.reach.Joins(from, to):
		w.fail(at, "%s is unreachable from %s: add a link between them or their switches (hosts do not forward, and only a name with a port, such as s0:Ethernet1/1, is a switch)",
			name(to), name(from))
	default:
		return true
	}
	return false
}

// fits claims room for flows between so many pairs, before any is made.
func (e *entry) fits(pairs float64) bool {
	if total := e.total + pairs*float64(e.qps); total > traffic.MaxFlows {
		e.fail(e.like.At, "this brings the traffic to %.0f flows, and the limit is %d: use fewer hosts, queue pairs or time", total, traffic.MaxFlows)
		return false
	}
	e.total += pairs * float64(e.qps)
	return true
}

// forbid refuses an option that the pattern cannot honour.
func (e *entry) forbid(origin source.Origin, option, reason string) {
	if origin.Provenance != "" {
		e.fail(origin.At, "%s takes no %s: %s", e.name, option, reason)
	}
}
