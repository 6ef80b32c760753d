package scenarios

import (
	"iter"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/traffic"
	"github.com/rocelab/rocelab/fabric/unit"
)

// An Assumption is a value that no source backs.
type Assumption struct {
	Key   string `json:"key"` // as --set takes it
	Value string `json:"value"`
	Basis string `json:"basis"`
}

// Assumed returns the assumed values that the scenario's result can depend on: the switches', then
// their ports', then the NICs'. Where devices differ, each value is listed once, under a key for the
// port speed or for the first device that has it. A key that the platform lacks is listed too, as the
// model still needs a value for it, although --set refuses to change it.
func (s *Scenario) Assumed() []Assumption {
	f, list, use := s.Fabric, assumptions{uses: map[string][]assumedUse{}, partial: map[string]bool{}}, s.usage()
	seenSwitch, seenPort, seenNIC := map[*device.Switch]bool{}, map[*device.Port]bool{}, map[*device.NIC]bool{}
	for id, sw := range f.Switches {
		if sw != nil && !seenSwitch[sw] {
			seenSwitch[sw] = true
			list.add("switch", assumedUse{scope: "switches." + f.Nodes[id].Name}, setting.All(sw), use.switchKey(sw))
		}
	}
	for i, port := range f.Ports {
		if p := topology.PortID(i); port != nil && !seenPort[port] {
			seenPort[port] = true
			where := assumedUse{scope: "switches." + f.NodeAt(p).Name + ".ports." + f.End(p).Port, rate: f.LinkAt(p).Rate}
			list.add("switch", where, setting.All(port), use.portKey(port, f.SwitchAt(p), s.RoCEGroup(p)))
		}
	}
	if s.unnamedNIC {
		list.record("nic", assumedUse{Assumption: Assumption{"profile", profile.Paper, "the scenario names no NIC"}})
	}
	for i, nic := range f.NICs {
		if p := topology.PortID(i); nic != nil && !seenNIC[nic] {
			seenNIC[nic] = true
			where := assumedUse{scope: "hosts." + f.NodeAt(p).Name + ".nics." + f.End(p).Port}
			list.add("nic", where, setting.All(nic), use.nicKey(nic))
		}
	}
	s.assumeCPUs(&list)
	return list.merged()
}

// An assumedUse is one kind of device's assumed value for a key.
type assumedUse struct {
	Assumption           // with the key inside its block
	scope      string    // the block of the first such device
	rate       unit.Rate // of a switch port
}

type assumptions struct {
	keys []string // fabric-wide, in order of first use
	uses map[string][]assumedUse
	// partial holds the keys that some device has no use for, which must not be set fabric-wide.
	partial map[string]bool
}

// add records the assumed fields that inPlay gives a key for.
func (a *assumptions) add(block string, use assumedUse, fields iter.Seq[setting.Field], inPlay func(path string) (string, bool)) {
	for field := range fields {
		switch key, ok := inPlay(field.Path); {
		case !ok || field.Origin().Provenance == "":
			a.partial[block+"."+key] = true
		case field.Origin().Provenance == source.Assumed:
			use.Assumption = Assumption{key, field.Text(), field.Origin().Basis}
			a.record(block, use)
		}
	}
}

func (a *assumptions) record(block string, use assumedUse) {
	wide := block + "." + use.Key
	if a.uses[wide] == nil {
		a.keys = append(a.keys, wide)
	}
	a.uses[wide] = append(a.uses[wide], use)
}

func (a *assumptions) merged() (list []Assumption) {
	for _, wide := range a.keys {
		values, atRate, followsRate := map[string]bool{}, map[unit.Rate]string{}, !a.partial[wide]
		for _, use := range a.uses[wide] {
			other, seen := atRate[use.rate]
			followsRate = followsRate && (!seen || other == use.Value)
			values[use.Value], atRate[use.rate] = true, use.Value
		}
		listed := map[string]bool{}
		for _, use := range a.uses[wide] {
			group := use.Value
			switch {
			case len(values) == 1 && !a.partial[wide]:
				use.Key = wide
			case followsRate:
				use.Key = "switch.by_rate." + use.rate.String() + "." + use.Key
				group = use.Key
			default:
				use.Key = use.scope + "." + use.Key
			}
			if !listed[group] {
				listed[group], list = true, append(list, use.Assumption)
			}
		}
	}
	return list
}

// usage is what the traffic asks of the fabric.
type usage struct {
	data, cnps map[device.Label]bool
	notECT     bool
	multipath  bool
	notReady   bool // some SEND may find no receive posted
}

func (s *Scenario) usage() usage {
	use := usage{data: map[device.Label]bool{}, cnps: map[device.Label]bool{}}
	for _, flow := range s.Flows {
		sender, receiver := s.Fabric.NICs[flow.From], s.Fabric.NICs[flow.To]
		dscp := sender.DSCP.V
		if flow.DSCP.IsSet() {
			dscp = flow.DSCP.V
		}
		use.data[sender.Label(dscp)], use.notECT = true, use.notECT || flow.NotECT
		use.notReady = use.notReady || flow.Verb == traffic.Send && s.Fabric.CPUAt(flow.To) != nil
		if receiver.CC.V == device.UseDCQCN && receiver.DCQCN.Notify.V == device.ByCNP {
			use.cnps[receiver.CNPLabel()] = true
		}
	}
	use.multipath = len(s.Fabric.Links) >= len(s.Fabric.Nodes) // a tree has fewer
	return use
}

// A rule says whether the keys that start with prefix are in play. The first rule that fits decides.
type rule struct {
	prefix string
	inPlay bool
}

func follow(rules []rule, path string) bool {
	i := slices.IndexFunc(rules, func(r rule) bool { return strings.HasPrefix(path, r.prefix) })
	return i < 0 || rules[i].inPlay
}

func (u usage) switchKey(sw *device.Switch) func(string) (string, bool) {
	rules := []rule{{"slice_ports", sw.Slices.V > 1}, {"ecmp_seed", u.multipath}}
	return func(path string) (string, bool) { return path, follow(rules, path) }
}

func (u usage) nicKey(nic *device.NIC) func(string) (string, bool) {
	rules := []rule{
		{"dcqcn.cnp_", nic.CC.V == device.UseDCQCN && nic.DCQCN.Notify.V == device.ByCNP},
		{"dcqcn.", nic.CC.V == device.UseDCQCN},
		{"receive.", nic.Buffers()},
		{"pcie.", nic.PCIe.Link.V.IsValid()},
		{"transport.rnr_", u.notReady},
		{"pause.enabled", true},
		{"pause.", nic.Pause.Enabled.V},
	}
	return func(path string) (string, bool) { return path, follow(rules, path) }
}

func groupsOf(port *device.Port, labels map[device.Label]bool) map[device.Group]bool {
	groups := map[device.Group]bool{}
	for label := range labels {
		groups[port.Classify(label)] = true
	}
	return groups
}

func (u usage) portKey(port *device.Port, sw *device.Switch, roce device.Group) func(string) (string, bool) {
	data, cnps := groupsOf(port, u.data), groupsOf(port, u.cnps)
	var pauses, marks, bareThresholds bool
	for g := range data {
		ecn := port.Classes[g].ECN
		pauses, marks = pauses || port.Lossless(g), marks || ecn.Enabled.V
		bareThresholds = bareThresholds || ecn.Kmin.V.Bare > 0 || ecn.Kmax.V.Bare > 0
	}
	rules := []rule{
		{"dscp.", false}, {"cos.", false},
		{"marker.proxy.", marks && port.Marker.Watches.V == device.WatchProxy},
		{"marker.unit", marks && bareThresholds},
		{"marker.", marks},
		{"voq.pause_at", sw.Architecture.V == device.IngressVOQ && pauses},
		{"voq.", sw.Architecture.V == device.IngressVOQ},
		{"pause.", pauses},
		{"watchdog.enabled", pauses},
		{"watchdog.", pauses && port.Watchdog.Enabled.V},
	}
	return func(path string) (string, bool) {
		g, name, inClass := key{path: strings.Split(path, ".")}.class()
		if !inClass {
			return path, follow(rules, path)
		}
		if top, _, _ := strings.Cut(name, "."); g == roce && addressesRoCE(top) {
			path = name
		}
		return path, data[g] && follow(u.classRules(port, g, len(data) > 1), name) || cnps[g] && name == "strict"
	}
}

func (u usage) classRules(port *device.Port, g device.Group, competes bool) []rule {
	class, lossless := &port.Classes[g], port.Lossless(g)
	return []rule{
		{"cos", lossless},
		{"weight", competes},
		{"queue_alpha", !lossless},
		{"pfc.resume_offset", lossless && (class.PFC.Dynamic() || !class.PFC.XON.IsSet())},
		{"pfc.", lossless},
		{"ecn.drop_non_ect", class.ECN.Enabled.V && u.notECT},
		{"ecn.", class.ECN.Enabled.V},
	}
}
