package scenarios

import (
	"maps"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/cpu"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/traffic"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios/document"
)

const neighboursKey = "neighbours"

type cpuBlock struct {
	keys       []key
	neighbours []neighbourBlock
}

type neighbourBlock struct {
	name document.Text
	keys []key
}

func (b *builder) readCPUBlock(node *document.Node) *cpuBlock {
	block := &cpuBlock{}
	reader := keyReader[cpu.Host]{b, new(cpu.Host), []string{"hosts", "cpu"}, []string{neighboursKey}}
	pods := keyReader[cpu.Neighbour]{b, new(cpu.Neighbour), []string{"hosts", "cpu", neighboursKey}, nil}
	for _, entry := range node.Entries {
		switch {
		case !strings.EqualFold(entry.Key, neighboursKey):
			block.keys = append(block.keys, reader.read(entry)...)
		case entry.Value.Kind == document.List || entry.Value.Kind == document.Scalar:
			b.fail(entry.Value.At, "neighbours go by name: write, for example, neighbours: {batch: {request: 1, demand: 8}}")
		default:
			for _, named := range entry.Value.Entries {
				if neighbour := (neighbourBlock{name: document.Text{V: named.Key, At: named.At}}); b.decoder.Is(named.Value, document.Map, []string{named.Key}) {
					for _, own := range named.Value.Entries {
						neighbour.keys = append(neighbour.keys, pods.read(own)...)
					}
					block.neighbours = append(block.neighbours, neighbour)
				}
			}
		}
	}
	return block
}

// setUpCPUs gives processors to the hosts that have a cpu block.
func (b *builder) setUpCPUs(blocks *stack[topology.NodeID, *cpuBlock]) {
	made := map[string]*cpu.Host{}
	b.Fabric.CPUs = make(map[topology.NodeID]*cpu.Host, len(blocks.only))
	for _, id := range slices.Sorted(maps.Keys(blocks.only)) {
		signature := blocks.signature(id)
		if made[signature] == nil {
			made[signature] = b.makeCPU(blocks.with(blocks.only[id]), b.Fabric.Nodes[id].Ports[0])
		}
		b.Fabric.CPUs[id] = made[signature]
	}
}

func (b *builder) makeCPU(blocks []*cpuBlock, p topology.PortID) *cpu.Host {
	over := func(host cpu.Host) *cpu.Host {
		for _, block := range blocks {
			for _, k := range block.keys {
				apply(&host, k)
			}
		}
		return &host
	}
	host := over(profile.CPU(over(cpu.Host{}).Isolated.V)) // the defaults depend on one of the keys
	var places []source.Position
	for _, block := range blocks {
		for _, neighbour := range block.neighbours {
			i := slices.IndexFunc(host.Neighbours, func(n cpu.Neighbour) bool { return strings.EqualFold(n.Name, neighbour.name.V) })
			if i < 0 {
				i, places = len(places), append(places, neighbour.name.At)
				host.Neighbours = append(host.Neighbours, cpu.Neighbour{Name: neighbour.name.V})
			}
			for _, k := range neighbour.keys {
				apply(&host.Neighbours[i], k)
			}
		}
	}
	if !b.unreadKeys {
		b.checkCPU(host, p)
		b.checkNeighbours(host, places, p)
		b.checkCycles(host)
	}
	return host
}

func (b *builder) checkCPU(host *cpu.Host, p topology.PortID) {
	b.checkRequest(host.Request, host.Limit, p)
	if cores, threads := host.Cores, host.Threads; host.Isolated.V && cores.IsSet() && threads.V > cores.V {
		b.clash(p, origins(threads.Origin, cores.Origin), "%d isolated threads need a core each, and there are %d: lower threads, or raise cores", threads.V, cores.V)
	}
	for _, i := range []*cpu.Interrupts{&host.Tick, &host.IRQ} {
		switch {
		case !i.Every.IsSet() && isKey(i.Takes.Origin):
			b.clash(p, origins(i.Takes.Origin), "takes is the length of an interrupt that never comes: add, for example, every: 1ms")
		case i.Every.V > 0 && 2*i.Takes.V > i.Every.V:
			b.clash(p, origins(i.Takes.Origin, i.Every.Origin), "interrupts of %s every %s take more than half of the CPU: lower takes, or raise every",
				cite(i.Takes.V, i.Takes.Origin), cite(i.Every.V, i.Every.Origin))
		}
	}
}

func (b *builder) checkRequest(request, limit setting.Value[cpu.Amount], p topology.PortID) {
	if limit.V > 0 && request.V > limit.V {
		b.clash(p, origins(limit.Origin, request.Origin), "request %s is above limit %s, which Kubernetes refuses: lower the request, or raise the limit",
			cite(request.V, request.Origin), cite(limit.V, limit.Origin))
	}
}

func (b *builder) checkNeighbours(host *cpu.Host, places []source.Position, p topology.PortID) {
	pods := 0
	for i, at := range places {
		n := &host.Neighbours[i]
		b.checkRequest(n.Request, n.Limit, p)
		burst, bursts := &n.Burst, n.Burst != cpu.Burst{}
		switch pods += n.Pods(); {
		case !host.Cores.IsSet():
			b.fail(at, "a neighbour needs CPUs to share: add, for example, cores: 8 beside neighbours")
		case pods > cpu.MostNeighbours:
			b.fail(at, "this brings the host to %d neighbours, and the limit is %d: join the steady ones into one", pods, cpu.MostNeighbours)
			return
		case !bursts && !n.Demand.IsSet():
			b.fail(at, "neighbour %.60q uses no CPU: give it a demand, such as demand: 2, or a burst", n.Name)
		case bursts && (!burst.Demand.IsSet() || !burst.Every.IsSet() || !burst.Lasts.IsSet()):
			b.fail(at, "the burst of %.60q needs demand, every and lasts: write, for example, burst: {demand: 8, every: 100ms, lasts: 20ms}", n.Name)
		case burst.Every.V > 0 && burst.Lasts.V > burst.Every.V:
			b.clash(p, origins(burst.Lasts.Origin, burst.Every.Origin), "a burst that lasts %s cannot come every %s: lower lasts, or raise every",
				cite(burst.Lasts.V, burst.Lasts.Origin), cite(burst.Every.V, burst.Every.Origin))
		}
	}
}

// checkCycles points out a run that sees only a part of a quota period or of a span between bursts.
func (b *builder) checkCycles(host *cpu.Host) {
	var longest unit.Time
	var at source.Position
	consider := func(cycle unit.Time, inPlay bool, origin source.Origin) {
		if inPlay && cycle > longest {
			longest, at = cycle, origin.At
		}
	}
	consider(host.Period.V, host.Limit.V > 0 && host.Limit.V < cpu.One*cpu.Amount(host.Threads.V), host.Limit.Origin)
	for i := range host.Neighbours {
		n := &host.Neighbours[i]
		consider(host.Period.V, n.Limit.V > 0 && n.Pods() > 0, n.Limit.Origin)
		consider(n.Burst.Every.V, n.Pods() > 0, n.Burst.Every.Origin)
	}
	if b.Duration > 0 && b.Duration < longest {
		b.note(at, "this acts once every %s and the run lasts %s, so the seed decides whether it shows: run for longer, or use --replicates", longest, b.Duration)
	}
}

// checkAgainstCPUs points out traffic that the hosts' processors cannot affect as the user may think.
func (e *entry) checkAgainstCPUs(flows []traffic.Flow) {
	f := e.Fabric
	if depth := e.ReceiveDepth; depth.IsSet() && e.like.Verb != traffic.Send {
		e.fail(depth.Origin.At, "only a SEND uses up receives: add verb: send, or remove receive_depth")
	} else if depth.IsSet() && len(flows) > 0 && !slices.ContainsFunc(flows, func(flow traffic.Flow) bool { return f.CPUAt(flow.To) != nil }) {
		e.note(depth.Origin.At, "receive_depth has no effect, as a receiver with no cpu under hosts posts its receives at once")
	}
	if len(f.CPUs) > 0 && slices.ContainsFunc(flows, func(flow traffic.Flow) bool {
		return flow.Message == 0 && flow.Bursts == 0 && flow.Size == traffic.Endless && (f.CPUAt(flow.From) != nil || f.CPUAt(flow.To) != nil)
	}) {
		e.note(e.like.At, "this traffic is one message, so a host's CPU can only delay its start: add, for example, message: 64KiB")
	}
}

// assumeCPUs lists the assumed values of the hosts' processors.
func (s *Scenario) assumeCPUs(list *assumptions) {
	seen := map[*cpu.Host]bool{}
	for _, id := range slices.Sorted(maps.Keys(s.Fabric.CPUs)) {
		host := s.Fabric.CPUs[id]
		if seen[host] {
			continue
		}
		seen[host] = true
		contends := !host.Isolated.V && cpu.One*cpu.Amount(host.Threads.V) > host.Capacity() || len(host.Neighbours) > 0
		rules := []rule{{"weights", len(host.Neighbours) > 0}, {"slice", contends}, {"tick.", host.Tick.Every.V > 0}, {"irq.", host.IRQ.Every.V > 0}}
		scope := "hosts." + s.Fabric.Nodes[id].Name + ".cpu"
		list.add(scope, assumedUse{scope: scope}, setting.All(host), func(path string) (string, bool) { return path, follow(rules, path) })
	}
}
