package scenarios

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios/document"
)

type linkSpec struct {
	At   source.Position
	Ends []document.Text `key:"ends" need:"[h0, \"s0:Ethernet1/1\"]"`
	cableSpec
	Channel document.Text      `key:"channel"`
	Count   setting.Value[int] `key:"count" min:"1" max:"2000"`
	damageSpec
}

type damageSpec struct {
	Loss         setting.Value[unit.Fraction] `key:"loss"`
	FailsAt      setting.Value[unit.Time]     `key:"fails_at" max:"3600s"`
	RerouteAfter setting.Value[unit.Time]     `key:"reroute_after" max:"3600s"`
}

type faultSpec struct {
	At   source.Position
	Link []document.Text `key:"link" need:"[leaf0, spine1]"`
	damageSpec
}

// A patchPanel plugs in the links that a file lists.
type patchPanel struct {
	*builder
	*directory
	used map[topology.End]source.Position // by portKey
}

func (b *builder) plugLinks(links []linkSpec, usual topology.Cable) *directory {
	panel := patchPanel{b, newDirectory(&topology.Graph{}), map[topology.End]source.Position{}}
	total := 0
	for _, spec := range links {
		if total += cmp.Or(spec.Count.V, 1); total > topology.MaxLinks {
			b.fail(spec.At, "this passes the limit of %d links: make the fabric smaller", topology.MaxLinks)
			return nil
		}
	}
	for _, spec := range links {
		usual.At = spec.At
		cable := b.cable(spec.cableSpec, usual)
		link := topology.Link{Rate: cable.Rate, Delay: cable.Delay, At: spec.At, Channel: spec.Channel.V}
		b.damage(&link, spec.damageSpec)
		if b.hasRate(cable) && b.hasTwoEnds(spec.Ends) && panel.findEnds(&link, spec) {
			panel.plug(link, spec)
		}
	}
	return panel.directory
}

func (b *builder) hasTwoEnds(ends []document.Text) bool {
	if len(ends) != 2 {
		b.fail(ends[0].At, "a link has two ends, not %d: write [A, B]", len(ends))
	}
	return len(ends) == 2 && ends[0].V != "" && ends[1].V != ""
}

var endPattern = regexp.MustCompile(`^([\pL\pN_][\pL\pN_.-]*)(?:\s*([:/])\s*([\pL\pN][\pL\pN_./: -]*))?$`)

// findEnds fills in the ends of link, and adds the nodes that are new.
func (p patchPanel) findEnds(link *topology.Link, spec linkSpec) bool {
	for side, end := range spec.Ends {
		parts := endPattern.FindStringSubmatch(end.V)
		if parts == nil || strings.EqualFold(parts[1], everyNode) {
			p.fail(end.At, "%.60q cannot be the end of a link: write a host such as h0, or a switch and port such as s0:Ethernet1/1", end.V)
			return false
		}
		name, isSwitch := parts[1], parts[2] == ":"
		node, exists := p.find(name)
		if !exists {
			node = p.add(name, isSwitch)
		}
		if p.Nodes[node].IsSwitch != isSwitch {
			p.fail(end.At, "%s is named both with a port, as a switch, and without, as a host: write %[1]s:PORT in every link, or in none", name)
			return false
		}
		if !isSwitch && link.Channel != "" {
			p.fail(spec.Channel.At, "a port-channel joins two switches, and %s is a host: remove channel", name)
		}
		link.Ends[side] = topology.End{Node: node, Port: parts[3]}
	}
	if link.Ends[0].Node == link.Ends[1].Node {
		p.fail(spec.Ends[1].At, "this link joins %s to itself: name another node", p.Nodes[link.Ends[0].Node].Name)
		return false
	}
	return true
}

// plug adds link as many times as spec says, counting its ports up.
func (p patchPanel) plug(link topology.Link, spec linkSpec) {
	for range cmp.Or(spec.Count.V, 1) {
		for side, end := range p.Links[p.AddLink(link)].Ends {
			at, node := spec.Ends[side].At, p.Nodes[end.Node]
			key := topology.End{Node: end.Node, Port: portKey(end.Port)}
			if first, taken := p.used[key]; taken {
				p.fail(at, "port %s of %s is already in the link at %s: use another port", end.Port, node.Name, first)
				return
			}
			if len(node.Ports) > topology.MaxPorts {
				p.fail(at, "%s has more than %d ports: split it into several", node.Name, topology.MaxPorts)
				return
			}
			p.used[key] = spec.At
			if number, numbered := topology.TrailingNumber(link.Ends[side].Port); numbered {
				link.Ends[side].Port = strings.TrimRight(end.Port, "0123456789") + strconv.Itoa(number+1)
			}
		}
	}
}

func (b *builder) damage(link *topology.Link, spec damageSpec) {
	if spec.Loss.IsSet() {
		link.Loss = spec.Loss.V
	}
	if spec.FailsAt.IsSet() {
		link.Failure = &topology.Failure{At: spec.FailsAt.V, Reroute: spec.RerouteAfter.V}
	} else if spec.RerouteAfter.IsSet() {
		b.fail(spec.RerouteAfter.Origin.At, "reroute_after counts from a failure: add fails_at")
	}
}

// addFault damages every link between the two ends, which are nodes or ports.
func (b *builder) addFault(spec faultSpec) {
	if !b.hasTwoEnds(spec.Link) {
		return
	}
	near, far := b.portsOf(spec.Link[0]), b.portsOf(spec.Link[1])
	if near == nil || far == nil {
		return
	}
	isFar, found := map[topology.PortID]bool{}, false
	for _, p := range far {
		isFar[p] = true
	}
	for _, p := range near {
		if isFar[p.Peer()] {
			b.damage(b.names.LinkAt(p), spec.damageSpec)
			found = true
		}
	}
	switch {
	case !found:
		b.fail(spec.Link[1].At, "no link joins %s and %s: %s", spec.Link[0].V, spec.Link[1].V,
			source.Suggest("", b.names.neighbours(near)))
	case !spec.Loss.IsSet() && !spec.FailsAt.IsSet():
		b.fail(spec.At, "this fault does nothing: add loss or fails_at")
	}
}
