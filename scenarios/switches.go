package scenarios

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios/document"
)

// A switchKind is the settings that switches with the same blocks share.
type switchKind struct {
	*builder
	blocks   []*switchBlock
	configs  []*nxos.Config // the fabric's, then the switch's own
	platform *profile.Platform
	chassis  device.Switch
	nic      *device.NIC
	named    map[string]bool // by portKey: the ports that a block refines
	ports    map[portKind]*device.Port
}

// A portKind tells apart the ports of a switchKind that may differ.
type portKind struct {
	rate unit.Rate
	name string // empty unless a config or a block names the port
}

func (b *builder) setUpSwitches(blocks *stack[topology.NodeID, *switchBlock], nic *device.NIC) {
	f, kinds := b.Fabric, map[string]*switchKind{}
	f.Switches, f.Ports = make([]*device.Switch, len(f.Nodes)), make([]*device.Port, f.PortCount())
	b.Configs = map[topology.NodeID]*nxos.Config{}
	configs := b.newConfigSet(blocks.blocks)
	for _, id := range b.names.all(switches) {
		signature := blocks.signature(id)
		if kinds[signature] == nil {
			own := blocks.with(blocks.only[id])
			kinds[signature] = b.newSwitchKind(own, configs.of(own), nic)
		}
		kind := kinds[signature]
		f.Switches[id] = &kind.chassis
		if len(kind.configs) > 0 {
			b.Configs[id] = kind.configs[len(kind.configs)-1]
		}
		for _, p := range f.Nodes[id].Ports {
			f.Ports[p] = kind.port(p)
		}
	}
	if len(b.recipe.configLines) > 0 && len(b.Configs) == 0 {
		b.fail(source.Position{File: b.scenario}, "no switch has a config to add lines to: set switch.config")
	}
	for _, block := range blocks.blocks {
		for _, port := range block.ports {
			if !port.matched {
				b.fail(port.name.At, "no link is plugged into a port %.60q here: use a name from the topology, such as Ethernet1/1", port.name.V)
			}
		}
	}
}

func (b *builder) newSwitchKind(blocks []*switchBlock, configs []*nxos.Config, nic *device.NIC) *switchKind {
	k := &switchKind{builder: b, blocks: blocks, configs: configs, nic: nic, named: map[string]bool{}, ports: map[portKind]*device.Port{}}
	var platform document.Text
	for _, block := range blocks {
		platform = cmp.Or(block.platform, platform)
		for _, port := range block.ports {
			k.named[port.key] = true
		}
	}
	k.platform = b.choosePlatform(platform, configs)
	k.chassis = k.platform.Switch()
	for _, block := range blocks {
		for _, key := range block.chassis {
			if k.isOnPlatform(key) {
				apply(&k.chassis, key)
			}
		}
	}
	return k
}

func (k *switchKind) port(p topology.PortID) *device.Port {
	name, kind := k.Fabric.End(p).Port, portKind{rate: k.Fabric.LinkAt(p).Rate}
	if len(k.named) > 0 && k.named[portKey(name)] || slices.ContainsFunc(k.configs, func(c *nxos.Config) bool { return c.NamesPort(name) }) {
		kind.name = portKey(name)
	}
	if k.ports[kind] == nil {
		k.ports[kind] = k.makePort(name, kind)
		k.checkPort(k.ports[kind], &k.chassis, p)
	}
	return k.ports[kind]
}

func (k *switchKind) makePort(name string, kind portKind) *device.Port {
	port := k.platform.Port(kind.rate)
	if len(k.configs) == 0 {
		profile.SetUpRoCE(&port, k.nic)
	}
	for _, config := range k.configs {
		config.ApplyPort(&port, name, kind.rate)
	}
	blocks := k.portBlocks(kind)
	// Classification comes first, as it decides which class is RoCE's.
	for _, block := range blocks {
		for _, key := range block.plain {
			if key.path[0] != "classes" {
				k.set(&port, key)
			}
		}
	}
	roce := strconv.Itoa(int(port.Classify(k.roce)))
	for _, block := range blocks {
		for _, key := range block.plain {
			if key.path[0] == "classes" {
				key.path = slices.Concat([]string{"classes", roce}, key.path[2:])
				k.set(&port, key)
			}
		}
		for _, key := range block.classes {
			k.set(&port, key)
		}
	}
	return &port
}

func (k *switchKind) portBlocks(kind portKind) (blocks []portBlock) {
	for _, block := range k.blocks {
		blocks = append(append(blocks, block.plain), block.byRate[kind.rate]...)
		for _, port := range block.ports {
			if port.key == kind.name {
				blocks, port.matched = append(blocks, port.portBlock), true
			}
		}
	}
	return blocks
}

func (k *switchKind) isOnPlatform(key key) bool {
	if k.unreadPlatform {
		return true
	}
	_, name, _ := key.class()
	if reason, lacks := k.platform.Lacks[name]; lacks {
		k.fail(key.at, "%s has no %s: %s", k.platform.Name, name, reason)
		return false
	}
	if strings.HasPrefix(name, "voq.") && k.chassis.Architecture.V != device.IngressVOQ {
		k.fail(key.at, "%s needs VOQs, and this %s switch is output-queued: remove it, or set architecture: voq", name, k.platform.Name)
		return false
	}
	return true
}

// set applies one key, clears the values that it displaces, and notes each config line that gives way.
func (k *switchKind) set(port *device.Port, key key) {
	if !k.isOnPlatform(key) {
		return
	}
	replaced := []source.Origin{apply(port, key)}
	group, name, _ := key.class()
	switch pfc := &port.Classes[group].PFC; name {
	case "pfc.alpha":
		replaced = append(replaced, unset(&pfc.XOFF), unset(&pfc.XON))
	case "pfc.xoff":
		if replaced = append(replaced, unset(&pfc.Alpha)); pfc.XON.V >= pfc.XOFF.V {
			replaced = append(replaced, unset(&pfc.XON))
		}
	case "pfc.resume_offset":
		replaced = append(replaced, unset(&pfc.XON))
	}
	for _, origin := range replaced {
		if origin.InDevice {
			if note, isNew := k.note(key.at, "%s overrides the config line at %s", name, origin.At); isNew {
				k.Masked = append(k.Masked, note)
			}
		}
	}
}

func unset[T comparable](value *setting.Value[T]) source.Origin {
	origin := value.Origin
	*value = setting.Value[T]{}
	return origin
}
