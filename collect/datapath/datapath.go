// Package datapath reads what a host's /proc and /sys say of the path from its NICs to its memory: PCIe links,
// ports, the CPU's model and the IOMMU. Start at Read. The files are those of Linux's Documentation/ABI.
package datapath

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/collect/sysroot"
	"github.com/rocelab/rocelab/fabric/pcie"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
)

// Read adds to what lspci and the NIC tools have shown of a host.
func Read(root *sysroot.Root, into *seen.Host) error {
	var devices []*seen.PCIDevice
	for _, folder := range root.Glob("/sys/bus/pci/devices/*") {
		if d := readDevice(root, folder); d != nil {
			devices = append(devices, d)
		}
	}
	into.PCI.Add(devices...)
	for _, folder := range root.Glob("/sys/class/infiniband/*") {
		readRDMA(root, folder, into)
	}
	for _, folder := range root.Glob("/sys/class/net/*") {
		readInterface(root, folder, into)
	}
	for at, line := range root.File("/proc/cpuinfo").Lines() {
		if key, model, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == "model name" {
			into.CPUModel = seen.Shown(strings.TrimSpace(model), at)
			break
		}
	}
	into.Translates = translates(root.File("/proc/cmdline").Fact())
	return nil
}

// translates follows Documentation/admin-guide/kernel-parameters.txt. The last of each argument wins.
func translates(cmdline seen.Fact[string]) seen.Fact[bool] {
	var on, passes seen.Fact[bool]
	for argument := range strings.FieldsSeq(cmdline.V) {
		name, value, _ := strings.Cut(argument, "=")
		for option := range strings.SplitSeq(value, ",") {
			switch name + "=" + option {
			case "intel_iommu=on", "amd_iommu=on", "amd_iommu=force_isolation":
				on = seen.Shown(true, cmdline.At)
			case "intel_iommu=off", "amd_iommu=off", "iommu=off":
				on = seen.Shown(false, cmdline.At)
			case "iommu=pt", "iommu.passthrough=1", "iommu=nopt", "iommu.passthrough=0":
				passes = seen.Shown(option == "pt" || option == "1", cmdline.At)
			}
		}
	}
	if passes.V {
		return seen.Shown(false, cmdline.At)
	}
	return on
}

var address = regexp.MustCompile(`^[0-9a-f]{4,8}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]$`)

// addressOf returns the last name in a path, if that is a PCI address.
func addressOf(folder string) string { return address.FindString(path.Base(folder)) }

// readDevice returns nil if the folder has nothing of use.
func readDevice(root *sysroot.Root, folder string) *seen.PCIDevice {
	home := root.Resolve(folder)
	d := &seen.PCIDevice{
		Address: addressOf(home), Parent: addressOf(path.Dir(home)), Driver: root.Link(folder, "driver"), Virtual: root.Link(folder, "physfn") != "",
		Trained: link(root, folder, "current"), Capable: link(root, folder, "max"),
	}
	vendor, device, class := root.File(folder, "vendor").Int(), root.File(folder, "device").Int(), root.File(folder, "class").Int()
	if vendor.Known {
		d.ID = fmt.Sprintf("%04x:", vendor.V)
	}
	if vendor.Known && device.Known {
		d.ID += fmt.Sprintf("%04x", device.V)
	}
	if class.Known {
		d.Kind = seen.KindOfClass(uint16(class.V >> 8))
	}
	node := root.File(folder, "numa_node").Int()
	if node.V >= 0 { // firmware that does not say leaves -1
		d.NUMANode = node
	}
	d.Virtual = d.Virtual || seen.IsVirtualID(d.ID) || root.File(folder, "current_link_width").Value() == "0" && d.DoesRDMA()
	if d.At = cmp.Or(device.At, vendor.At, d.Trained.At, node.At); d.At.File == "" {
		return nil
	}
	return d
}

// link reads speeds such as "8 GT/s" and "16.0 GT/s PCIe".
func link(root *sysroot.Root, folder, which string) seen.Fact[pcie.Link] {
	speed, width := root.File(folder, which+"_link_speed").Fact(), root.File(folder, which+"_link_width").Int()
	digits, _, _ := strings.Cut(speed.V, "GT/s")
	if link := pcie.LinkAt(digits, width.V); link.IsValid() {
		return seen.Shown(link, speed.At)
	}
	return seen.Fact[pcie.Link]{}
}

// cardOf returns the address of a port's card. A listing may show the card's files through the port's
// link and not say where that leads; the card is then known by the port's name.
func cardOf(root *sysroot.Root, folder string, into *seen.Host, isRDMA bool) string {
	folder = path.Join(folder, "device")
	if address := addressOf(root.Resolve(folder)); address != "" {
		return address
	}
	if d := readDevice(root, folder); d != nil && d.Trained.Known && (isRDMA || d.DoesRDMA() || len(into.PCI) == 0) {
		d.Port = path.Base(path.Dir(folder))
		into.PCI.Add(d)
	}
	return ""
}

// portFor returns the NIC that a tool or an earlier file has shown, or else a new one.
func portFor(into *seen.Host, isIt func(*seen.NIC) bool) *seen.NIC {
	all := into.AllNICs()
	if i := slices.IndexFunc(all, isIt); i >= 0 {
		return all[i]
	}
	n := new(seen.NIC)
	into.SysfsNICs = append(into.SysfsNICs, n)
	return n
}

func fill[T comparable](fact *seen.Fact[T], v T, from *sysroot.File) {
	if !fact.Known && from != nil {
		*fact = seen.Shown(v, from.At)
	}
}

func readRDMA(root *sysroot.Root, folder string, into *seen.Host) {
	card := cardOf(root, folder, into, true)
	for _, port := range root.Glob(folder + "/ports/*") {
		name := strings.TrimSuffix(path.Base(folder)+"/"+path.Base(port), "/1")
		rate, state, layer := root.File(port, "rate"), root.File(port, "state"), root.File(port, "link_layer")
		shown := cmp.Or(rate, state, layer)
		if shown == nil {
			continue
		}
		n := portFor(into, func(n *seen.NIC) bool {
			return n.RDMADevice.V == name || !n.RDMADevice.Known && card != "" && n.PCIAddress.V == card
		})
		fill(&n.RDMADevice, name, shown)
		fill(&n.Up, strings.Contains(state.Value(), "ACTIVE"), state)
		fill(&n.InfiniBand, layer.Value() == "InfiniBand", layer)
		if card != "" {
			fill(&n.PCIAddress, card, shown)
		}
		digits, _, _ := strings.Cut(rate.Value(), " ")
		if gigabits, err := strconv.ParseFloat(digits, 64); err == nil && gigabits >= 1 && gigabits <= 10_000 && (n.Up.V || !n.Up.Known) {
			fill(&n.Rate, unit.Rate(gigabits*float64(unit.Gbps)), rate)
		}
	}
}

func readInterface(root *sysroot.Root, folder string, into *seen.Host) {
	name, card := path.Base(folder), into.PCI.Find(cardOf(root, folder, into, false))
	mode, mtu, speed, state := root.File(folder, "mode"), root.File(folder, "mtu"), root.File(folder, "speed"), root.File(folder, "operstate")
	isIPoIB := mode.Value() == "connected" || mode.Value() == "datagram"
	isIt := func(n *seen.NIC) bool {
		return n.Netdev.V == name || !n.Netdev.Known && card != nil && n.PCIAddress.V == card.Address
	}
	shown := cmp.Or(mode, speed, mtu, state)
	if shown == nil || !isIPoIB && (card == nil || !card.DoesRDMA()) && !slices.ContainsFunc(into.NICs, isIt) {
		return
	}
	// A switchdev representor, or an IPoIB child, shares its card's address and is no port of its own.
	isExtra := card != nil && !slices.ContainsFunc(into.AllNICs(), isIt) &&
		slices.ContainsFunc(into.AllNICs(), func(n *seen.NIC) bool { return n.PCIAddress.V == card.Address })
	if isExtra {
		return
	}
	n := portFor(into, isIt)
	fill(&n.Netdev, name, shown)
	if card != nil {
		fill(&n.PCIAddress, card.Address, shown)
	}
	if card != nil && card.Driver != "" {
		fill(&n.Driver, card.Driver, shown)
	}
	if isIPoIB {
		fill(&n.Connected, mode.Value() == "connected", mode)
		fill(&n.InfiniBand, true, mode)
	}
	if state.Value() == "up" || state.Value() == "down" {
		fill(&n.Up, state.Value() == "up", state)
	}
	if size := mtu.Int().V; size > 0 {
		fill(&n.MTU, unit.Bytes(size), mtu)
	}
	if megabits := speed.Int().V; megabits > 0 && megabits <= 10_000_000 && megabits != 65535 { // drivers show -1 or 65535 for unknown
		fill(&n.Rate, unit.Rate(megabits)*unit.Mbps, speed)
	}
}
