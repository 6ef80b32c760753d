package scenarios

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios/document"
)

type hostSpec struct {
	NIC  *document.Node `key:"nic"`
	NICs *document.Node `key:"nics"`
	PCIe *document.Node `key:"pcie"`
	CPU  *document.Node `key:"cpu"`
}

type nicBlock struct {
	profile string
	keys    []key
}

func (b *builder) readNICLayer(layer deviceSpec, blocks *stack[topology.PortID, *nicBlock], cpus *stack[topology.NodeID, *cpuBlock]) {
	if layer.NIC != nil {
		blocks.addForAll(b.readNICBlock(layer.NIC))
	}
	b.named(layer.Hosts, hosts, func(entry document.Entry, ids []topology.NodeID) {
		add := func(block *nicBlock, nic document.Text) {
			var ports []topology.PortID
			for _, host := range ids {
				ports = append(ports, b.ports(host, nic)...)
			}
			blocks.addFor(ports, block)
		}
		var spec hostSpec
		document.Decode(b.decoder, entry.Value, &spec, "hosts")
		if spec.PCIe != nil {
			add(b.readPCIeBlock(spec.PCIe), document.Text{V: everyNIC})
		}
		if spec.CPU != nil {
			cpus.addFor(ids, b.readCPUBlock(spec.CPU))
		}
		if spec.NIC != nil {
			add(b.readNICBlock(spec.NIC), document.Text{V: everyNIC})
		}
		if spec.NICs != nil {
			for _, nic := range spec.NICs.Entries {
				add(b.readNICBlock(nic.Value), document.Text{V: nic.Key, At: nic.At})
			}
		}
	})
}

func (b *builder) readNICBlock(node *document.Node) *nicBlock {
	block := &nicBlock{}
	reader := keyReader[device.NIC]{b, new(device.NIC), []string{"nic"}, []string{"profile"}}
	if !b.decoder.Is(node, document.Map, reader.under) {
		return block
	}
	for _, entry := range node.Entries {
		if !strings.EqualFold(entry.Key, "profile") {
			block.keys = append(block.keys, reader.read(entry)...)
			continue
		}
		block.profile = b.word(entry, adapterNames()).V
	}
	return block
}

func adapterNames() (names []string) {
	for _, adapter := range profile.Adapters() {
		names = append(names, adapter.Name)
	}
	return names
}

// readPCIeBlock reads a host's pcie, which stands for nic.pcie.
func (b *builder) readPCIeBlock(node *document.Node) *nicBlock {
	block := &nicBlock{}
	reader := keyReader[device.NIC]{b, new(device.NIC), []string{"hosts", "pcie"}, nil}
	for _, entry := range node.Entries {
		block.keys = append(block.keys, reader.read(entry, "pcie")...)
	}
	return block
}

// setUpNICs gives every NIC its settings, and returns the fabric-wide NIC that switches are set up for.
func (b *builder) setUpNICs(blocks *stack[topology.PortID, *nicBlock]) *device.NIC {
	type kind struct {
		blocks string
		rate   unit.Rate
	}
	f, made := b.Fabric, map[kind]*device.NIC{}
	f.NICs = make([]*device.NIC, f.PortCount())
	for p := range topology.PortID(f.PortCount()) {
		if f.NodeAt(p).IsSwitch {
			continue
		}
		k := kind{blocks.signature(p), f.LinkAt(p).Rate}
		if made[k] == nil {
			own := blocks.with(blocks.only[p])
			made[k] = makeNIC(own, k.rate)
			b.unnamedNIC = b.unnamedNIC || !slices.ContainsFunc(own, func(block *nicBlock) bool { return block.profile != "" })
			b.checkNIC(made[k], p)
		}
		f.NICs[p] = made[k]
	}
	usual := makeNIC(blocks.with(nil), f.Links[0].Rate)
	b.roce = usual.RoCELabel()
	return usual
}

func makeNIC(blocks []*nicBlock, rate unit.Rate) *device.NIC {
	name := profile.Paper
	for _, block := range blocks {
		name = cmp.Or(block.profile, name)
	}
	adapter, _ := profile.FindAdapter(name)
	nic := adapter.NIC(rate)
	for _, block := range blocks {
		for _, k := range block.keys {
			apply(&nic, k)
		}
	}
	return &nic
}
