package twin

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/collect/nic"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

func usualNIC(j *jack) *device.NIC {
	adapter, _ := profile.FindAdapter(profile.ConnectX)
	return new(adapter.NIC(j.wire.rate))
}

// nics returns the hosts' ends of the wires.
func (l *layout) nics() (nics []*jack) {
	for _, w := range l.wires {
		if !w.ends[0].isSwitch {
			nics = append(nics, w.ends[0])
		}
	}
	return nics
}

// nicBlocks writes once what the NICs agree on, and the rest for each NIC.
func (d *Draft) nicBlocks() {
	nics, own := d.nics(), map[*jack][]key{}
	var shown [][]key
	for _, j := range nics {
		if own[j] = j.nicKeys(); len(own[j]) > 0 {
			shown = append(shown, own[j])
		}
	}
	common := agreed(shown, len(nics))
	if find(common, "dscp") == nil {
		common = slices.DeleteFunc(common, func(k key) bool { return k.path == "priority" })
		common = append(common, classKeys(nics[0].peer)...)
	}
	if len(common) == 0 {
		d.add("nic: {profile: "+profile.ConnectX+"}", "guessed")
	} else {
		d.add("nic:")
		if find(common, "profile") == nil {
			common = slices.Insert(common, 0, guessed("profile", profile.ConnectX, "guessed"))
		}
		d.keys("  ", common)
	}
	for j, keys := range own {
		// The fabric's priority goes with the fabric's DSCP.
		if dscp := find(keys, "dscp"); dscp != nil && !slices.ContainsFunc(common, dscp.same) && find(keys, "priority") == nil && find(common, "priority") != nil {
			value, _ := strconv.Atoi(dscp.value)
			keys = append(keys, guessed("priority", value>>3, "guessed: the DSCP's top three bits"))
		}
		// A twin keeps each NIC's own line, to quote it.
		own[j] = slices.DeleteFunc(keys, func(k key) bool { return slices.ContainsFunc(common, k.same) && d.inMemory == nil })
	}
	d.hostBlocks(own)
	for _, j := range nics {
		if j.nic != nil && j.nic.Guess != "" {
			d.add("", fmt.Sprintf("guessed for %s: %s", j, j.nic.Guess))
		}
		if j.nic != nil && j.nic.RunsDCQCN.Known && !j.nic.RunsDCQCN.V && j.nic.Settings["cc"].V == "" {
			d.add("", fmt.Sprintf("guessed: %s runs DCQCN, though %s says that it may not", j, j.nic.RunsDCQCN.At.Short()))
		}
	}
}

// faults are keys that a NIC has only when it is unusual, so one that lacks them does not take them.
var faults = []string{"cc", "flow_control", "pause.enabled"}

// agreed returns the keys to which no NIC gives another value. It takes them to hold for all the NICs.
func agreed(shown [][]key, nics int) (common []key) {
	says, differs := map[string]int{}, map[string]bool{}
	for _, k := range slices.Concat(shown...) {
		if first := find(common, k.path); first == nil {
			common = append(common, k)
		} else if !first.same(k) {
			differs[k.path] = true
		}
		says[k.path]++
	}
	common = slices.DeleteFunc(common, func(k key) bool {
		return differs[k.path] || slices.Contains(faults, k.path) && says[k.path] < nics
	})
	for i, k := range common {
		if says[k.path] < nics && !strings.Contains(k.why, "guessed") {
			common[i] = guessed(k.path, k.value, k.why+"; guessed for the NICs that do not show it")
		}
	}
	return common
}

func find(keys []key, path string) *key {
	if i := slices.IndexFunc(keys, func(k key) bool { return k.path == path }); i >= 0 {
		return &keys[i]
	}
	return nil
}

func (k key) same(other key) bool { return k.path == other.path && k.value == other.value }

// hostBlocks writes what is each host's own. What one host shows of its PCIe or CPUs is never taken for another's.
func (d *Draft) hostBlocks(own map[*jack][]key) {
	d.section("hosts:", "", func() {
		for _, h := range d.hosts {
			d.section("  "+scalar(h.name)+":", "", func() { d.hostBlock(h, own) })
		}
	})
	for _, h := range d.hosts {
		if h.host != nil && h.host.Compute != nil && d.cpus[h] == nil && len(h.host.Compute.Groups) > 0 {
			d.add("", "left out: the CPUs of "+h.name+", as no file shows which of its workloads does RDMA")
		}
		if h.host != nil && len(h.host.Cards()) > 1 && h.jacks[0].card() == nil {
			d.add("", "left out: the PCIe link of "+h.name+", as no file shows which of its cards is in use")
		}
	}
}

func (d *Draft) hostBlock(h *node, own map[*jack][]key) {
	block := func(indent, name, comment string, keys []key) {
		d.section(indent+name+":", comment, func() { d.keys(indent+"  ", keys) })
	}
	if j := h.jacks[0]; len(h.jacks) == 1 {
		block("    ", "nic", "", own[j])
		block("    ", "pcie", "", d.pcieKeys(j))
	} else {
		d.section("    nics:", "", func() {
			for _, j := range h.jacks {
				d.section("      "+scalar(j.port)+":", "", func() {
					d.keys("        ", own[j])
					block("        ", "pcie", "", d.pcieKeys(j))
				})
			}
		})
	}
	if p := d.cpus[h]; p != nil {
		block("    ", "cpu", p.about, p.keys)
	}
}

// section writes a heading, unless nothing comes under it.
func (d *Draft) section(heading, comment string, fill func()) {
	d.add(heading, comment)
	opened := len(d.Lines)
	if fill(); len(d.Lines) == opened {
		d.Lines = d.Lines[:opened-1]
	}
}

// nicKeys returns what the files say of a NIC, as far as a scenario takes it.
func (j *jack) nicKeys() []key {
	if j.host == nil {
		return nil
	}
	n := j.nic
	if n == nil {
		n = &seen.NIC{} // the host's jobs still apply
	}
	keys := slices.Concat(shownKeys(n), jobKeys(j.host, n))
	if find(keys, "dscp") == nil && n.TrustsDSCP.V && n.PriorityOf.Known {
		dscp := int(usualNIC(j).DSCP.V)
		if guess := find(classKeys(j.peer), "dscp"); guess != nil {
			dscp, _ = strconv.Atoi(guess.value)
		}
		keys = append(keys, guessed("priority", n.PriorityOf.V[dscp], fmt.Sprintf("%s, for a guessed DSCP of %d", n.PriorityOf.At.Short(), dscp)))
	}
	var scratch device.NIC
	written := map[string]bool{}
	keys = slices.DeleteFunc(keys, func(k key) bool {
		field, err := setting.Find(&scratch, strings.Split(k.path, "."))
		isRepeat := written[k.path]
		written[k.path] = true
		return isRepeat || err != nil || field.Set(k.value, source.Origin{}) != nil
	})
	if name, simulated := strings.CutPrefix(n.Firmware.V, nic.SimulatedFirmware); simulated {
		if adapter, ok := profile.FindAdapter(name); ok {
			keys = slices.Insert(keys, 0, shownAt("profile", adapter.Name, "", n.Firmware.At))
		}
	}
	return keys
}

func shownKeys(n *seen.NIC) (keys []key) {
	for _, path := range slices.Sorted(maps.Keys(n.Settings)) {
		keys = append(keys, shownAt(path, n.Settings[path].V, "", n.Settings[path].At))
	}
	switch pfc := n.PFCPriorities; {
	case pfc.V != 0:
		keys = append(keys, shownAt("pfc_priorities", pfc.V, "", pfc.At))
	case n.LinkPause.V:
		keys = append(keys, shownAt("flow_control", device.LinkPause, "", n.LinkPause.At))
	case pfc.Known:
		keys = append(keys, shownAt("pause.enabled", false, "no priority has PFC at ", pfc.At))
	}
	if n.MTU.Known {
		keys = append(keys, guessed("mtu", int(roceMTU(n.MTU.V)), "guessed: the largest that fits the MTU at "+n.MTU.At.Short()))
	}
	return keys
}

// roceMTU follows iboe_get_mtu in Linux, which leaves room for the longest headers.
func roceMTU(ethernet unit.Bytes) unit.Bytes {
	const headers, least, most = 96, 256, 4096
	mtu := unit.Bytes(most)
	for mtu > least && mtu+headers > ethernet {
		mtu /= 2
	}
	return mtu
}

func jobKeys(h *seen.Host, n *seen.NIC) (keys []key) {
	traces := h.Trace(n)
	if len(traces) == 0 {
		return nil
	}
	t := traces[0]
	keys = []key{shownAt("dscp", t.DSCP, fmt.Sprintf("ToS %d from %s at ", t.Class.ToS.V, t.Class.SetBy), t.Class.ToS.At)}
	if slices.ContainsFunc(traces, func(other seen.Trace) bool { return other.DSCP != t.DSCP }) {
		keys[0] = guessed("dscp", t.DSCP, keys[0].why+"; guessed, as other jobs set another")
	}
	if t.Priority.Known {
		keys = append(keys, shownAt("priority", t.Priority.V, "", t.Priority.At))
		if controls := n.ControlsCongestion(t.Priority.V); controls.Known && !controls.V {
			keys = append(keys, shownAt("cc", device.NoControl, "off for this priority at ", controls.At))
		}
	}
	return keys
}

// classKeys guesses that hosts use the no-drop class of a switch port, where the usual NIC would miss it.
func classKeys(j *jack) []key {
	const why = "guessed: what the config makes no-drop"
	port, usual := j.typed(), usualNIC(j)
	noDrop := func(match setting.Value[device.Group]) bool {
		return match.IsSet() && port.Classes[match.V].PFC.Enabled.V
	}
	var keys []key
	group := port.Classify(usual.RoCELabel())
	switch dscp, cos := slices.IndexFunc(port.ByDSCP[:], noDrop), slices.IndexFunc(port.ByCoS[:], noDrop); {
	case port.Classes[group].PFC.Enabled.V:
	case dscp >= 0:
		group, usual.DSCP.V = port.ByDSCP[dscp].V, device.DSCP(dscp)
		keys = append(keys, guessed("dscp", dscp, why))
	case cos >= 0:
		return []key{guessed("vlan", true, why), guessed("priority", cos, why)}
	default:
		return nil
	}
	if cos := port.Classes[group].CoS.V; cos != usual.RoCELabel().CoS {
		keys = append(keys, guessed("priority", cos, why))
	}
	return keys
}
