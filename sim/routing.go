package sim

import (
	"errors"
	"iter"
	"slices"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/route"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A reroute gives a connection new routes once routing has got round a failed link.
type reroute struct {
	at             unit.Time
	id             target
	data, ack, cnp hop
}

// buildRoutes works out every flow's routes, as they are at the start and after each link failure.
// Unless a switch on it rehashes, a flow keeps its path while that works, as with resilient hashing.
func (s *Simulation) buildRoutes() error {
	tuples := route.Tuples(s.flows)
	s.routes, s.ideals = make([]target, 0, 12*len(s.flows)), make([]unit.Time, len(s.flows))
	s.firstRoutes = map[target]reroute{}
	moved := map[target]reroute{}
	for _, epoch := range s.routingEpochs() {
		isDown := func(l topology.LinkID) bool {
			failure := s.Fabric.Links[l].Failure
			return failure != nil && failure.At+failure.Reroute <= epoch
		}
		planner := routePlanner{Simulation: s, router: route.New(s.Fabric, s.Seed, isDown), isDown: isDown}
		for i, tuple := range tuples {
			r, hasMoved := moved[target(i)]
			if c := &s.connections[i]; !hasMoved {
				r = reroute{id: target(i), data: c.dataRoute, ack: c.ackRoute, cnp: c.cnpRoute}
			}
			r.at = epoch
			changed, err := planner.plan(&r, tuple, epoch < 0)
			switch {
			case errors.Is(err, route.ErrNoPath) && epoch < 0:
				return source.Problemf(s.flows[i].At, "%s cannot reach %s: link them through switches, as hosts do not forward",
					s.Fabric.PortName(tuple.From), s.Fabric.PortName(tuple.To))
			case err != nil && !errors.Is(err, route.ErrNoPath):
				return err
			case epoch < 0:
				s.setRoutes(r)
				s.ideals[i] = s.idealTime(&r) // now, while its lanes are in the cache
			case changed:
				s.reroutes, moved[r.id] = append(s.reroutes, r), r
			}
		}
	}
	return nil
}

// routingEpochs returns when routes change, after -1 for the start.
func (s *Simulation) routingEpochs() []unit.Time {
	epochs := []unit.Time{-1}
	for i := range s.Fabric.Links {
		if failure := s.Fabric.Links[i].Failure; failure != nil {
			epochs = append(epochs, failure.At+failure.Reroute)
		}
	}
	slices.Sort(epochs)
	return slices.Compact(epochs)
}

func (s *Simulation) setRoutes(r reroute) {
	c := &s.connections[r.id]
	if r.at >= 0 {
		if _, moved := s.firstRoutes[r.id]; !moved {
			s.firstRoutes[r.id] = reroute{data: c.dataRoute, ack: c.ackRoute}
		}
	}
	c.dataRoute, c.ackRoute, c.cnpRoute = r.data, r.ack, r.cnp
	if c.sender != nil {
		c.sender.route = r.data
	}
}

type routePlanner struct {
	*Simulation
	router *route.Router
	isDown func(topology.LinkID) bool
	path   []topology.PortID
}

// plan gives r new routes if it has none or they are stale. A flow with no way round a dead link
// keeps sending into it.
func (p *routePlanner) plan(r *reroute, tuple route.Tuple, isNew bool) (changed bool, err error) {
	flow := &p.flows[r.id]
	if isNew || p.isStale(tuple.From, r.data) {
		if p.path, err = p.router.Path(p.path[:0], tuple); err != nil {
			return false, err
		}
		r.data, changed = p.addRoute(r.id, p.nics[flow.From].label(flow)), true
	}
	if isNew || p.isStale(tuple.To, r.ack) {
		if p.path, err = p.router.Path(p.path[:0], tuple.Reverse()); err != nil {
			return changed, err
		}
		to := p.nics[flow.To]
		r.ack, changed = p.addRoute(r.id, to.label(flow)), true
		if to.sendsCNPs() {
			r.cnp = p.addRoute(r.id, to.settings.CNPLabel())
		}
	}
	return changed, nil
}

func (p *routePlanner) isStale(from topology.PortID, route hop) bool {
	for port, lane := range p.walk(from, route) {
		if p.isDown(port.id.Link()) || lane != nil && p.Fabric.SwitchAt(port.id).Rehashes.V {
			return true
		}
	}
	return false
}

// addRoute turns the path into lanes, classifying the frame afresh at each switch.
func (p *routePlanner) addRoute(id target, label device.Label) hop {
	start := hop(len(p.routes))
	for i, out := range p.path[1:] {
		sw := p.switchAt(out)
		ingress, egress := &sw.ports[p.ports[p.path[i].Peer()].index], &sw.ports[p.ports[out].index]
		g := ingress.settings.Classify(label)
		label.CoS = egress.settings.Classes[g].CoS.V
		p.routes = append(p.routes, p.laneOf(sw, ingress, egress, g))
	}
	p.routes = append(p.routes, id)
	return start
}

// walk yields each port that a route leaves by, with its lane; the first, the NIC, has none.
func (s *Simulation) walk(from topology.PortID, route hop) iter.Seq2[*port, *lane] {
	return func(yield func(*port, *lane) bool) {
		p := s.ports[from]
		for l := (*lane)(nil); yield(p, l); route++ {
			sw, isSwitch := p.peer.owner.model.(*switchNode)
			if !isSwitch {
				return
			}
			l = &sw.lanes[s.routes[route]]
			p = &l.egress.port
		}
	}
}
