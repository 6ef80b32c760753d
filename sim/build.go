package sim

import (
	"cmp"
	"slices"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/traffic"
	"github.com/rocelab/rocelab/fabric/unit"
)

func (s *Simulation) buildNodes() {
	f := s.Fabric
	s.ports, s.nics = make([]*port, f.PortCount()), make([]*nic, f.PortCount())
	s.switches = make([]*switchNode, len(f.Nodes))
	for id, node := range f.Nodes {
		if node.IsSwitch {
			s.switches[id] = s.newSwitch(topology.NodeID(id))
			continue
		}
		for _, p := range node.Ports {
			s.nics[p] = s.newNIC(p)
		}
	}
	s.lookahead = never / 4
	for _, p := range s.ports {
		s.connect(p)
	}
}

func (s *Simulation) newSwitch(id topology.NodeID) *switchNode {
	f, ids := s.Fabric, s.Fabric.Nodes[id].Ports
	sw := &switchNode{
		agenda: newAgenda(2 * max(len(ids), 1)), inbound: make([]*wire, len(ids)), ports: make([]switchPort, len(ids)),
		cell: newCellSize(f.Switches[id].Cell.V), warmup: s.Warmup, settings: f.Switches[id],
	}
	sw.node = s.newNode(sw)
	for _, size := range s.buffers.Pools(id) {
		sw.pools = append(sw.pools, pool{size, size})
	}
	for i, p := range ids {
		sw.ports[i].settings = f.Ports[p]
		s.place(&sw.ports[i].port, &sw.node, i, p, &f.Ports[p].Wire)
	}
	return sw
}

func (s *Simulation) newNIC(id topology.PortID) *nic {
	settings := s.Fabric.NICs[id]
	n := &nic{
		sendAt: never, ackSize: uint16(settings.Frames.ACK.V + settings.Tag()), connections: s.connections,
		nicSetup: &nicSetup{
			settings: settings, line: s.Fabric.LinkAt(id).Rate, lossless: settings.PFCPriorities(),
			traffic: &s.workload, firstCNP: never, firstCut: never, dice: s.newDice("timeout", id, 0),
		},
	}
	n.node = s.newNode(n)
	if settings.Transport.AcksPausable.V {
		n.pausable = n.lossless
	}
	n.memory, n.thread = newMemoryPath(settings), s.newThread(id)
	n.buffer = n.newReceiveBuffer(s.buffers.Headroom(id, settings.Receive.Headroom.V))
	s.place(&n.port, &n.node, 0, id, &settings.Wire)
	return n
}

func (s *Simulation) newNode(m model) node {
	return node{model: m, alarms: alarms{next: never}, colour: uncoloured, fabric: s.Fabric}
}

func (s *Simulation) place(p *port, owner *node, index int, id topology.PortID, wire *device.Wire) {
	*p = port{clock: newByteClock(s.Fabric.LinkAt(id).Rate, wire), owner: owner, index: int32(index), id: id}
	s.ports[id] = p
}

// connect joins p to its peer, and shortens the lookahead to what the link allows.
func (s *Simulation) connect(p *port) {
	f, peer, link := s.Fabric, p.id.Peer(), s.Fabric.LinkAt(p.id)
	p.peer = s.ports[peer]
	var latency unit.Time
	if n := s.nics[peer]; n != nil {
		latency, n.in = n.settings.ArrivalLatency(), &p.out
	} else {
		sw := s.switchAt(peer)
		latency, sw.inbound[p.peer.index] = sw.settings.Latency.V, &p.out
	}
	p.flight = link.Delay + latency
	if link.Loss > 0 || link.Failure != nil {
		p.fault = &fault{loss: link.Loss, failsAt: never, dice: s.newDice("loss", p.id, 0)}
		if link.Failure != nil {
			p.fault.failsAt = link.Failure.At
		}
	}
	const shortestFrame = 32 // the least that the settings allow
	s.lookahead = min(s.lookahead, p.clock.span(shortestFrame)+link.Delay+min(latency, f.PauseAt(peer).Reaction.V))
}

func (s *Simulation) switchAt(p topology.PortID) *switchNode { return s.switches[s.Fabric.End(p).Node] }

// queueOf returns the egress queue of p for group g.
func (s *Simulation) queueOf(sw *switchNode, p *switchPort, g device.Group) *queue {
	if p.queues[g] != nil {
		return p.queues[g]
	}
	settings, line := p.settings, s.Fabric.LinkAt(p.id).Rate
	class, subject := &settings.Classes[g], int(p.index)*device.Groups+int(g)
	q := &queue{
		limit: cmp.Or(class.QueueLimit.V, noLimit), group: 1 << g, priority: class.CoS.V, lossless: settings.Lossless(g),
		share: newShare(class), port: p, pool: &sw.pools[s.buffers.Slice(p.id)], dice: s.newDice("queue", p.id, g),
	}
	if sw.isVOQ() {
		q.limit, q.fabric = settings.VOQ.EgressQueue.V, &crossbar{paced: settings.VOQ.Speedup.V > 0}
		q.fabric.clock = newByteClock(unit.Rate(float64(line)*float64(settings.VOQ.Speedup.V)), &settings.Wire)
		q.fabric.alarm = newAlarm(alarmCrossbar, subject, func(now unit.Time) { sw.refill(now, q) })
	}
	if dog := &settings.Watchdog; dog.Enabled.V && q.lossless {
		q.watchdog = &watchdog{detect: dog.Detect.V, restore: dog.Restore.V}
		q.watchdog.alarm = newAlarm(alarmWatchdog, subject, func(now unit.Time) { sw.onWatchdog(now, q) })
	}
	q.seesAll = q.setUpMarker(settings, g, sw.settings.Cell.V, line) || q.fabric != nil && q.fabric.paced
	p.queues[g] = q
	return q
}

func (s *Simulation) accountOf(sw *switchNode, p *switchPort, g device.Group) *account {
	if p.accounts[g] != nil {
		return p.accounts[g]
	}
	class := &p.settings.Classes[g]
	pfc := &class.PFC
	a := &account{pool: &sw.pools[s.buffers.Slice(p.id)], lossless: p.settings.Lossless(g), port: p, priority: class.CoS.V}
	p.accounts[g] = a
	if !a.lossless {
		a.alpha = float64(class.QueueAlpha.V)
		return a
	}
	a.reserve, a.resumeGap, a.headroomSize = pfc.Reserve.V, pfc.ResumeGap(), s.buffers.Headroom(p.id, pfc.Headroom.V)
	switch {
	case sw.isVOQ() && p.settings.VOQ.PauseAt.V == device.PauseAtVOQLimit:
		a.base = noLimit
	case pfc.Dynamic():
		a.base, a.alpha, a.resumeFloor = a.reserve, float64(pfc.Alpha.V), a.reserve
	default:
		a.base = pfc.XOFF.V
	}
	return a
}

const noLane = ^target(0)

// laneOf returns the lane from port in to port out for group g.
func (s *Simulation) laneOf(sw *switchNode, in, out *switchPort, g device.Group) target {
	a := s.accountOf(sw, in, g)
	if a.laneTo == nil {
		a.laneTo = slices.Repeat([]target{noLane}, len(sw.ports))
	}
	if t := a.laneTo[out.index]; t != noLane {
		return t
	}
	mtu := min(in.settings.Classes[g].MTU.V, out.settings.Classes[g].MTU.V)
	l := lane{
		egress: out, queue: s.queueOf(sw, out, g), account: a, group: 1 << g,
		longest: uint16(mtu + device.EthernetFrame + device.VLANTag),
	}
	if !l.queue.seesAll {
		l.express = l.longest
	}
	if l.queue.fabric != nil {
		l.voq = &voq{limit: cmp.Or(in.settings.VOQ.Limit.V, noLimit)}
	}
	t := target(len(sw.lanes))
	sw.lanes, a.lanes, a.laneTo[out.index] = append(sw.lanes, l), append(a.lanes, t), t
	return t
}

func (n *nic) queueOf(priority device.Priority) *nicQueue {
	if n.queues[priority] == nil {
		n.queues[priority] = &nicQueue{priority: priority}
	}
	return n.queues[priority]
}

// buildWorkload hands each flow to its two NICs.
func (s *Simulation) buildWorkload() {
	s.gates, s.burstEnds = map[traffic.Gate]*gate{}, map[target][]unit.Time{}
	for i := range s.flows {
		id, flow := target(i), &s.flows[i]
		from, to := s.nics[flow.From], s.nics[flow.To]
		if q := from.queueOf(from.label(flow).CoS); !slices.Contains(from.dataQueues, q) {
			from.dataQueues = append(from.dataQueues, q)
		}
		s.connections[id].ackPriority = to.queueOf(to.label(flow).CoS).priority
		to.queueOf(to.settings.DCQCN.CNPPriority.V)
		from.starts = append(from.starts, id)
		if flow.Verb == traffic.Read {
			to.starts = append(to.starts, id)
		}
		if flow.Bursts > 0 {
			s.burstEnds[id] = make([]unit.Time, flow.Bursts)
		}
		if flow.Waits != traffic.NoGate {
			g := s.gateOf(flow.Waits, from)
			g.waiters = append(g.waiters, id)
		}
		if flow.Signals != traffic.NoGate {
			to.receiverOf(id).signal = s.gateOf(flow.Signals, to).addSignal(s.stream(id))
			s.connections[id].attentive = true
		}
		if to.thread != nil || flow.Role == traffic.Pong {
			from.sendsToThread = from.sendsToThread || to.thread != nil
			to.openInbox(id)
		}
	}
	inOrder := slices.IsSortedFunc(s.flows, func(a, b traffic.Flow) int { return cmp.Compare(a.Start, b.Start) })
	for _, n := range s.nics {
		if n != nil && len(n.starts) > 0 {
			if !inOrder { // sorting a NIC's flows misses the cache for each
				slices.SortStableFunc(n.starts, func(a, b target) int { return cmp.Compare(s.flows[a].Start, s.flows[b].Start) })
			}
			n.startAlarm = newAlarm(alarmStart, 0, n.startNext)
			n.alarms.set(&n.startAlarm, s.flows[n.starts[0]].Start)
		}
	}
}

func (s *Simulation) gateOf(id traffic.Gate, at *nic) *gate {
	if s.gates[id] == nil {
		s.gates[id] = &gate{nic: at}
	}
	if s.gates[id].nic != at {
		panic("sim: a gate spans two NICs")
	}
	return s.gates[id]
}
