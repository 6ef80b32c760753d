package scenarios

import (
	"slices"
	"strings"
	"sync"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios/document"
)

// switchOwnKeys are the keys under `switch` that are not settings of a device.
var switchOwnKeys = []string{"platform", "config", "by_rate", "ports"}

// chassisKeys are those that no single port can have.
var chassisKeys = sync.OnceValue(settingPaths[device.Switch])

// A switchBlock is what stands under `switch`, or under one name in `switches`.
type switchBlock struct {
	forAll           bool
	platform, config document.Text
	chassis          []key
	plain            portBlock
	byRate           map[unit.Rate][]portBlock
	ports            []*namedPort
}

// A portBlock is the keys for some ports, in two steps: the plain ones, then those under `classes`.
// In the first, the class of a key is a stand-in for the RoCE class.
type portBlock struct{ plain, classes []key }

type namedPort struct {
	name document.Text
	key  string // portKey of the name
	portBlock
	matched bool
}

func addressesRoCE(key string) bool {
	return strings.EqualFold(key, "pfc") || strings.EqualFold(key, "ecn")
}

func (b *builder) readSwitchLayer(layer deviceSpec, blocks *stack[topology.NodeID, *switchBlock]) {
	if layer.Switch != nil {
		block := b.readSwitchBlock(layer.Switch)
		block.forAll = true
		blocks.addForAll(block)
	}
	b.named(layer.Switches, switches, func(entry document.Entry, ids []topology.NodeID) {
		if b.decoder.Is(entry.Value, document.Map, []string{"switches", entry.Key}) {
			block := b.readSwitchBlock(entry.Value)
			if len(ids) > 0 {
				blocks.addFor(ids, block)
			}
		}
	})
}

func (b *builder) readSwitchBlock(node *document.Node) *switchBlock {
	block, under := &switchBlock{byRate: map[unit.Rate][]portBlock{}}, []string{"switch"}
	chassis := keyReader[device.Switch]{b, new(device.Switch), under, nil}
	port := keyReader[device.Port]{b, new(device.Port), under, slices.Concat(switchOwnKeys, chassisKeys(), []string{"pfc", "ecn"})}
	var portEntries []document.Entry
	for _, entry := range node.Entries {
		switch name := strings.ToLower(entry.Key); {
		case name == "platform":
			block.platform = b.word(entry, platformNames())
			b.unreadPlatform = b.unreadPlatform || block.platform.V == ""
		case name == "config":
			document.Decode(b.decoder, entry.Value, &block.config, "switch", name)
		case name == "by_rate":
			b.readByRate(port, entry, block)
		case name == "ports":
			for _, named := range b.refinements(entry, func(e document.Entry) bool { return hasPortKeys(e.Value) }) {
				name := document.Text{V: named.Key, At: named.At}
				block.ports = append(block.ports, &namedPort{name: name, key: portKey(name.V), portBlock: readRefinement(port, named)})
			}
		case slices.Contains(chassisKeys(), name):
			block.chassis = append(block.chassis, chassis.read(entry)...)
		default:
			portEntries = append(portEntries, entry)
		}
	}
	block.plain = readPortBlock(port, portEntries)
	return block
}

func platformNames() (names []string) {
	for _, platform := range profile.Platforms() {
		names = append(names, platform.Name)
	}
	return names
}

// hasPortKeys tells the settings under a port from the rest of a name such as Ethernet1/1.100.
func hasPortKeys(node *document.Node) bool {
	return len(node.Entries) == 0 || strings.Trim(node.Entries[0].Key, "0123456789") != ""
}

// refinements returns the entries under by_rate or ports.
func (b *builder) refinements(entry document.Entry, isName func(document.Entry) bool) (entries []document.Entry) {
	if b.decoder.Is(entry.Value, document.Map, []string{"switch", entry.Key}) {
		for _, split := range entry.Value.Entries {
			entries = append(entries, split.Rejoin(isName)...)
		}
	}
	return entries
}

func (b *builder) readByRate(r keyReader[device.Port], entry document.Entry, block *switchBlock) {
	isRate := func(e document.Entry) bool { return new(unit.Rate).UnmarshalText([]byte(e.Key)) == nil }
	for _, speed := range b.refinements(entry, isRate) {
		var rate unit.Rate
		if err := rate.UnmarshalText([]byte(speed.Key)); err != nil {
			b.fail(speed.At, "by_rate: %v", err)
			continue
		}
		block.byRate[rate] = append(block.byRate[rate], readRefinement(r, speed))
	}
}

func readRefinement(r keyReader[device.Port], entry document.Entry) portBlock {
	if !r.decoder.Is(entry.Value, document.Map, []string{entry.Key}) {
		return portBlock{}
	}
	r.others = []string{"pfc", "ecn"}
	return readPortBlock(r, slices.DeleteFunc(slices.Clone(entry.Value.Entries), func(e document.Entry) bool {
		name := strings.ToLower(e.Key)
		isMisplaced := slices.Contains(chassisKeys(), name) || slices.Contains(switchOwnKeys, name)
		if isMisplaced {
			r.fail(e.At, "%s belongs to a whole switch: move it up, out of %s", name, entry.Key)
		}
		return isMisplaced
	}))
}

func readPortBlock(r keyReader[device.Port], entries []document.Entry) (block portBlock) {
	for _, entry := range entries {
		switch {
		case addressesRoCE(entry.Key):
			block.plain = append(block.plain, r.read(entry, "classes", "0")...)
		case strings.EqualFold(entry.Key, "classes"):
			block.classes = append(block.classes, r.read(entry)...)
		default:
			block.plain = append(block.plain, r.read(entry)...)
		}
	}
	r.settleThresholds(block.plain)
	r.settleThresholds(block.classes)
	return block
}

// class splits the path of a port's key into its class, if it has one, and the rest.
func (k key) class() (group device.Group, name string, ok bool) {
	if k.path[0] != "classes" {
		return 0, strings.Join(k.path, "."), false
	}
	return device.Group(k.path[1][0] - '0'), strings.Join(k.path[2:], "."), true
}

// settleThresholds refuses PFC keys that contradict each other, and moves xon last so that it
// outlives what xoff clears.
func (b *builder) settleThresholds(keys []key) {
	var given [device.Groups]map[string]key
	for _, k := range keys {
		if group, name, ok := k.class(); ok {
			if given[group] == nil {
				given[group] = map[string]key{}
			}
			given[group][name] = k
		}
	}
	for _, class := range given {
		for _, pair := range [][2]string{{"alpha", "xoff"}, {"alpha", "xon"}, {"xon", "resume_offset"}} {
			first, hasFirst := class["pfc."+pair[0]]
			if second, hasSecond := class["pfc."+pair[1]]; hasFirst && hasSecond {
				b.fail(first.at, "%s and %s (%s) set the same threshold in two ways: keep one of the two", pair[0], pair[1], second.at)
			}
		}
	}
	lateness := func(k key) int { return slices.Index(k.path[len(k.path)-1:], "xon") }
	slices.SortStableFunc(keys, func(a, b key) int { return lateness(a) - lateness(b) })
}
