package scenarios

import (
	"cmp"

	"github.com/rocelab/rocelab/fabric"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios/document"
)

const defaultDelay = unit.Microsecond

type topologySpec struct {
	At        source.Position
	Dumbbell  *dumbbellSpec  `key:"dumbbell"`
	Star      *starSpec      `key:"star"`
	LeafSpine *leafSpineSpec `key:"leaf_spine"`
	FatTree   *fatTreeSpec   `key:"fat_tree"`
	Links     []linkSpec     `key:"links"`
	cableSpec                // for links that give none of their own
	Faults    []faultSpec    `key:"faults"`
}

type cableSpec struct {
	Rate  setting.Value[unit.Rate]   `key:"rate" min:"1Mbps" max:"10Tbps"`
	Delay setting.Value[unit.Time]   `key:"delay" max:"1s"`
	Cable setting.Value[unit.Length] `key:"cable" max:"200000km"`
}

// uplinkSpec is the cableSpec of the links between switches.
type uplinkSpec struct {
	UplinkRate  setting.Value[unit.Rate]   `key:"uplink_rate" min:"1Mbps" max:"10Tbps"`
	UplinkDelay setting.Value[unit.Time]   `key:"uplink_delay" max:"1s"`
	UplinkCable setting.Value[unit.Length] `key:"uplink_cable" max:"200000km"`
}

type starSpec struct {
	Hosts setting.Value[int] `key:"hosts" need:"9" min:"2" max:"2000"`
	cableSpec
}

type dumbbellSpec struct {
	HostsPerSide setting.Value[int] `key:"hosts_per_side" need:"2" min:"1" max:"2000"`
	Parallel     setting.Value[int] `key:"parallel" min:"1" max:"2000"`
	cableSpec
	uplinkSpec
}

type leafSpineSpec struct {
	Leaves       setting.Value[int] `key:"leaves" need:"8" min:"1" max:"2000"`
	Spines       setting.Value[int] `key:"spines" need:"4" min:"0" max:"2000"`
	HostsPerLeaf setting.Value[int] `key:"hosts_per_leaf" need:"16" min:"1" max:"2000"`
	NICsPerHost  setting.Value[int] `key:"nics_per_host" min:"1" max:"64"`
	Parallel     setting.Value[int] `key:"parallel" min:"1" max:"2000"`
	cableSpec
	uplinkSpec
}

type fatTreeSpec struct {
	K setting.Value[int] `key:"k" need:"8" min:"2" max:"160"`
	cableSpec
	uplinkSpec
}

// A plan is a generated topology, ready to build.
type plan struct {
	shape  topology.Shape
	at     source.Position // of the number that sizes it
	cable  cableSpec
	uplink uplinkSpec
}

func (b *builder) buildTopology(node *document.Node) {
	var spec topologySpec
	if !document.Decode(b.decoder, node, &spec, "topology") {
		return
	}
	before := b.count
	plans := b.plans(&spec)
	usual := b.cable(spec.cableSpec, topology.Cable{Delay: defaultDelay, At: spec.At})
	var names *directory
	switch shapes := len(plans) + min(len(spec.Links), 1); {
	case shapes != 1:
		if shapes > 1 {
			spec.At = node.Entries[len(node.Entries)-1].At
		}
		b.fail(spec.At, "topology has %d shapes: give exactly one of dumbbell, star, leaf_spine, fat_tree and links", shapes)
	case b.count > before:
	case len(plans) == 0:
		names = b.plugLinks(spec.Links, usual)
	default:
		names = b.generate(plans[0], usual)
	}
	if b.count > before {
		return
	}
	b.names, b.Fabric = names, &fabric.Fabric{Graph: names.Graph}
	for _, fault := range spec.Faults {
		b.addFault(fault)
	}
}

func (b *builder) plans(spec *topologySpec) (plans []plan) {
	if s := spec.Star; s != nil {
		plans = append(plans, plan{shape: topology.Star{Hosts: s.Hosts.V}, at: s.Hosts.Origin.At, cable: s.cableSpec})
	}
	if s := spec.Dumbbell; s != nil {
		shape := topology.Dumbbell{HostsPerSide: s.HostsPerSide.V, Parallel: cmp.Or(s.Parallel.V, 1)}
		plans = append(plans, plan{shape, s.HostsPerSide.Origin.At, s.cableSpec, s.uplinkSpec})
	}
	if s := spec.LeafSpine; s != nil {
		shape := topology.LeafSpine{
			Leaves: s.Leaves.V, Spines: s.Spines.V, HostsPerLeaf: s.HostsPerLeaf.V,
			Rails: cmp.Or(s.NICsPerHost.V, 1), Parallel: cmp.Or(s.Parallel.V, 1),
		}
		if shape.Leaves%shape.Rails != 0 {
			b.fail(s.Leaves.Origin.At, "each of a host's %d NICs goes to a leaf of its own: make leaves a multiple of %[1]d", shape.Rails)
		}
		plans = append(plans, plan{shape, s.Leaves.Origin.At, s.cableSpec, s.uplinkSpec})
	}
	if s := spec.FatTree; s != nil {
		if s.K.V%2 != 0 {
			b.fail(s.K.Origin.At, "a fat tree's k must be even: write %d or %d", s.K.V-1, s.K.V+1)
		}
		plans = append(plans, plan{topology.FatTree{K: s.K.V}, s.K.Origin.At, s.cableSpec, s.uplinkSpec})
	}
	return plans
}

func (b *builder) generate(p plan, usual topology.Cable) *directory {
	usual.At = p.at
	toHost := b.cable(p.cable, usual)
	uplink := b.cable(cableSpec{p.uplink.UplinkRate, p.uplink.UplinkDelay, p.uplink.UplinkCable}, toHost)
	size := p.shape.Size()
	for _, limit := range []struct {
		count, most int
		what        string
	}{
		{size.Ports, topology.MaxPorts, "ports on one switch"},
		{size.Hosts, topology.MaxHosts, "hosts"},
		{size.Links, topology.MaxLinks, "links"},
	} {
		if limit.count > limit.most {
			b.fail(p.at, "this makes %d %s, and the limit is %d: make the fabric smaller", limit.count, limit.what, limit.most)
			return nil
		}
	}
	if !b.hasRate(toHost) {
		return nil
	}
	return newDirectory(p.shape.Build(toHost, uplink))
}

// cable returns usual, changed by what spec gives.
func (b *builder) cable(spec cableSpec, usual topology.Cable) topology.Cable {
	usual.Rate = cmp.Or(spec.Rate.V, usual.Rate)
	switch {
	case spec.Delay.IsSet() && spec.Cable.IsSet():
		b.fail(spec.Cable.Origin.At, "a cable's length sets its delay, which %s gives too: keep one of the two", spec.Delay.Origin.At)
	case spec.Delay.IsSet():
		usual.Delay = spec.Delay.V
	case spec.Cable.IsSet():
		usual.Delay = spec.Cable.V.Delay()
	}
	return usual
}

func (b *builder) hasRate(cable topology.Cable) bool {
	if cable.Rate == 0 {
		b.fail(cable.At, "no rate is given: add, for example, rate: 100Gbps, here or once under topology")
	}
	return cable.Rate > 0
}
