package diagnose

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/sim"
)

type config = nxos.Config

// A Remedy changes the one thing that a cause blames.
type Remedy struct {
	Purpose string
	// Change is the remedy as lines for a switch or a host, where they can be written.
	Change *finding.Change
	// Set is the remedy as scenario keys. It is empty when Change is typed into the switches' config
	// instead, and for a remedy that is not a threshold.
	Set []scenarios.Override
	For []*Cause

	isTyped bool
	edit    edit
	// replacesPlant is true when the remedy takes away what was planted in the twin.
	replacesPlant bool
}

// IsThreshold reports whether the remedy changes a switch's thresholds.
func (r *Remedy) IsThreshold() bool { return r.isTyped || r.Set != nil }

// Remedies returns the threshold changes that fit some causes of a scenario.
func Remedies(s *scenarios.Scenario, causes []*Cause) (remedies []*Remedy) {
	for _, design := range designs {
		if fitting := keep(causes, design.fits); len(fitting) > 0 {
			if r := design.build(s, fitting); r != nil {
				r.For, remedies = fitting, append(remedies, r)
			}
		}
	}
	return remedies
}

// Apply returns the scenario with a threshold remedy made. The error says why the switches cannot take it.
func (r *Remedy) Apply(s *scenarios.Scenario) (*scenarios.Scenario, error) {
	variation := scenarios.Variation{Set: r.Set}
	if r.isTyped {
		variation.ConfigLines = r.Change.Lines
	} else if r.Set == nil {
		return s, nil
	}
	changed, err := s.Vary(variation)
	if err != nil {
		return nil, fmt.Errorf("%q cannot be tried: %s", r.Purpose, firstCause(err))
	}
	return changed, nil
}

// firstCause leaves out a problem's place and fix, which speak of a flag that the user never typed.
func firstCause(err error) string {
	message := err.Error()
	if problem, ok := errors.AsType[*source.Problem](err); ok {
		message = problem.Message
	}
	if fix := strings.LastIndex(message, ": "); fix > 0 {
		return message[:fix]
	}
	return message
}

// typeInto gives the remedy as lines for the config of p's switch, unless a scenario key would mask
// them. The lines are also what is simulated, unless the switches have different configs, whose names
// they might not fit, or the switch showed values that win over typed ones.
func (r *Remedy) typeInto(s *scenarios.Scenario, p port, origins []source.Origin, write func(*config) (finding.Change, bool)) *Remedy {
	own := s.Configs[s.Fabric.End(p).Node]
	if own == nil || slices.ContainsFunc(origins, func(o source.Origin) bool { return o.Provenance == source.Configured && !o.InDevice }) {
		return r
	}
	change, ok := write(own)
	if !ok {
		return r
	}
	r.Change = &change
	for _, other := range s.Configs {
		if other != nil && other != own {
			change.Ports += " of " + s.Fabric.NodeAt(p).Name + "; the simulation makes the same change on every switch like it"
			return r
		}
	}
	if !slices.ContainsFunc(origins, func(o source.Origin) bool { return o.Provenance == source.Observed }) {
		r.isTyped, r.Set = true, nil
	}
	return r
}

func assign(key string, value any) profile.Assignment {
	return profile.Assignment{Key: key, Value: fmt.Sprint(value)}
}

// onItsPlatform addresses keys to the switches that are like the owner of p, as others may lack them.
func onItsPlatform(s *scenarios.Scenario, p port, keys ...profile.Assignment) []scenarios.Override {
	var alike []topology.NodeID
	for id, sw := range s.Fabric.Switches {
		if sw != nil && IsLike(sw, s.Fabric.SwitchAt(p)) {
			alike = append(alike, topology.NodeID(id))
		}
	}
	return Overrides(s, alike, keys)
}

// IsLike reports whether two switches take the same keys.
func IsLike(a, b *device.Switch) bool {
	return a.Platform == b.Platform && a.Architecture.V == b.Architecture.V
}

// Overrides addresses keys to the given switches, as --set would.
func Overrides(s *scenarios.Scenario, switches []topology.NodeID, keys []profile.Assignment) (set []scenarios.Override) {
	var prefixes []string
	for _, id := range switches {
		prefixes = append(prefixes, "switches."+s.Fabric.Nodes[id].Name+".")
	}
	if len(switches) == len(keep(s.Fabric.Switches, func(sw *device.Switch) bool { return sw != nil })) {
		prefixes = []string{"switch."}
	}
	for _, prefix := range prefixes {
		for _, key := range keys {
			set = append(set, scenarios.Override{Path: prefix + key.Key, Value: key.Value})
		}
	}
	return set
}

// devices are a NIC's names in a host's commands.
type devices struct{ net, rdma, pci string }

// devices gives a placeholder for a name that is unknown, or that a shell would not take as one word.
func (f *facts) devices(nic port) devices {
	n := cmp.Or(f.Sites[nic].NIC, &seen.NIC{})
	plain := func(name, placeholder string) string {
		if name == "" || strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789_.:-") != "" {
			return placeholder
		}
		return name
	}
	address := n.PCIAddress.V
	if _, card := f.siteOf(nic); card != nil {
		address = cmp.Or(card.Address, address)
	}
	return devices{plain(n.Netdev.V, "NETDEV"), plain(n.RDMADevice.V, "DEVICE"), plain(address, "ADDRESS")}
}

// losslessLabel returns a DSCP that a switch port keeps lossless, and its priority. It prefers the
// DSCP that most NICs use.
func (f *facts) losslessLabel(in port) (device.Label, bool) {
	settings, users := f.Fabric.Ports[in], [device.DSCPs]int{}
	for _, nic := range f.where(f.isNIC) {
		users[f.Fabric.NICs[nic].DSCP.V]++
	}
	const usual = 26
	users[usual]++
	label, found := device.Label{}, false
	for dscp, match := range settings.ByDSCP {
		if class := &settings.Classes[match.V]; match.IsSet() && class.PFC.Enabled.V && (!found || users[dscp] > users[label.DSCP]) {
			label, found = device.Label{DSCP: device.DSCP(dscp), CoS: class.CoS.V}, true
		}
	}
	return label, found
}

// alignClasses makes both ends of each link treat RoCE as lossless. It changes the NIC if the switch
// port has a working lossless class that others use, and otherwise the switch.
func (f *facts) alignClasses(ports []port) *Remedy {
	in := ports[0]
	label, found := f.losslessLabel(in)
	if !found || !f.Fabric.Ports[in].Pause.Enabled.V || f.onSwitch(in.Peer()) {
		return f.makeLossless(ports)
	}
	nics := keep(peersOf(ports), f.isNIC)
	dev, was := f.devices(nics[0]), f.Fabric.NICs[nics[0]]
	lines := func(dscp device.DSCP, priority device.Priority, pfc device.PrioritySet) []string {
		const ect0 = 2
		flags := make([]string, device.Priorities)
		for p := range device.Priority(device.Priorities) {
			flags[p] = cmp.Or(when(pfc.Has(p), "1"), "0")
		}
		return []string{
			fmt.Sprintf("mlnx_qos -i %s --trust dscp --dscp2prio set,%d,%d --pfc %s", dev.net, dscp, priority, strings.Join(flags, ",")),
			fmt.Sprintf("echo %d > /sys/class/infiniband/%s/tc/1/traffic_class", int(dscp)<<2|ect0, dev.rdma),
		}
	}
	r := &Remedy{Purpose: fmt.Sprintf("Send RoCE with DSCP %d, on priority %d with PFC", label.DSCP, label.CoS), edit: editNICs(nics, func(_ port, nic *device.NIC) {
		nic.DSCP.V, nic.Priority, nic.Lossless.V = label.DSCP, setting.Assumed(label.CoS, "the remedy"), label.CoS.Set()
		nic.Pause.Enabled.V, nic.FlowControl.V = true, device.PriorityPause
	})}
	r.Change = &finding.Change{
		Purpose: r.Purpose, Lines: lines(label.DSCP, label.CoS, label.CoS.Set()), Ports: f.list(nics),
		Interrupts: "not documented; open connections keep their class, and the settings are lost at a reboot. Save the output of mlnx_qos first",
		Verify:     fmt.Sprintf("tx_prio%d_bytes in `ethtool -S %s` should count the traffic", label.CoS, dev.net),
		Rollback:   lines(was.DSCP.V, was.RoCELabel().CoS, was.PFCPriorities()),
	}
	return r
}

// makeLossless gives every switch port the usual RoCE setup, keeping its thresholds.
func (f *facts) makeLossless(ports []port) *Remedy {
	nic := f.Fabric.NICs[f.where(f.isNIC)[0]]
	r := &Remedy{Purpose: fmt.Sprintf("Make DSCP %d lossless, on priority %d, at both ends of every link", nic.DSCP.V, nic.RoCELabel().CoS)}
	r.edit = func(e *sim.Experiment) {
		editPorts(func(_ port, p *device.Port) {
			g := device.Group(nic.RoCELabel().CoS)
			if own := p.Classify(nic.RoCELabel()); p.Classes[own].PFC.Enabled.V {
				g = own
			}
			p.ByDSCP[nic.DSCP.V] = setting.Assumed(g, "the remedy")
			p.Pause.Enabled.V, p.Classes[g].PFC.Enabled.V, p.Classes[g].CoS.V = true, true, nic.RoCELabel().CoS
		})(e)
	}
	off := keep(slices.Concat(ports, peersOf(ports)), func(p port) bool { return hasNoDropClass(f.Fabric.Ports[p]) && !f.Fabric.Ports[p].Pause.Enabled.V })
	var names []string
	for _, p := range keep(off, func(p port) bool { return f.node(p) == f.node(off[0]) }) {
		names = append(names, f.Fabric.End(p).Port)
	}
	if change, ok := nxos.ChangePFCOn(names); ok {
		change.Ports += " of " + f.Fabric.NodeAt(off[0]).Name
		change.Rollback[len(change.Rollback)-1] += " ! or off, if that was typed"
		r.Change = &change
	}
	return r
}
