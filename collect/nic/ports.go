package nic

import (
	"cmp"
	"net"
	"net/netip"
	"regexp"
	"strings"

	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
)

// The outputs that say which names belong together.
const (
	deviceMap kind = "ibdev2netdev"
	toolMap   kind = "mst status"
	gidTable  kind = "show_gids"
	ipLink    kind = "ip link"
	verbsInfo kind = "ibv_devinfo"
	portInfo  kind = "ibstat"

	linkAddress = `link/(\w+) (\S+)(?:.*? permaddr (\S+))?.*`
)

var portLayouts = []layout{
	line(deviceMap, opens, `(?:(`+pciName+`) )?([\w.-]+) (?:\(MT(\d+).*? fw (\S+) |.*? )?port (\d+) (?:\([\w ]+\) )?==> (\S+) \((Up|Down)\).*`,
		func(r *reader, m []string) {
			r.block.about = names{rdma: rdmaPort(m[2], m[5]), netdev: m[6], pci: deviceNamed(m[1]).pci}
			r.nic().Up = here(r, m[7] == "Up")
			r.setModel(m[3])
			if ipOverInfiniBand.MatchString(m[6]) {
				r.setLinkLayer("InfiniBand")
			}
			if m[4] != "" {
				r.nic().Firmware = here(r, m[4])
			}
		}),
	line(toolMap, opens, `(\w+)\(rev:\w+\) (\S+) (`+pciName+`) ([\w.-]+)(?: net-([\w.-]+))?(?: .*)?`, func(r *reader, m []string) {
		r.block.about = names{tool: deviceNamed(m[2]).tool, pci: deviceNamed(m[3]).pci, netdev: m[5]}
		if strings.Trim(m[4], "-0123456789") != "" && !strings.HasPrefix(m[4], "net-") {
			r.block.about.rdma = m[4]
		}
		r.nic().Model = here(r, m[1])
	}),
	line(gidTable, opens, `([\w.-]+) (\d+) (\d+) ((?:[0-9a-f]{4}:){7}[0-9a-f]{4})(?: [\d.]+)? v[12](?: (\S+))?`, readGID),

	line(ipLink, opens, `\d+: (\S+): <(\S*)> mtu (\d+)(?:.*? `+linkAddress+`|.*)`, func(r *reader, m []string) {
		r.readInterface(m[1], m[2], m[3])
		r.readAddress(m[4], m[5], m[6])
	}),
	line(ipLink, follows, linkAddress, func(r *reader, m []string) { r.readAddress(m[1], m[2], m[3]) }),
	line(ipLink, opens, `(\S+) (?:UP|DOWN|UNKNOWN) (`+macAddress+`) <(\S*)>`, func(r *reader, m []string) {
		r.readInterface(m[1], m[3], "")
		r.readAddress("ether", m[2], "")
	}),

	line(verbsInfo, opens, `hca_id: (\S+)`, titleRDMA),
	line(verbsInfo, follows, `fw_ver: (\S+)`, readFirmwareVersion),
	line(verbsInfo, follows, `vendor_part_id: (\d+)`, func(r *reader, m []string) { r.setModel(m[1]) }),
	line(verbsInfo, follows, `port: (\d+)`, nextPort),
	line(verbsInfo, follows, `state: PORT_(\w+).*`, readState),
	line(verbsInfo, follows, `active_mtu: (256|512|1024|2048|4096)\b.*`, func(r *reader, m []string) {
		put(&r.nic().Settings, "mtu", here(r, m[1]))
	}),
	// Its transport row says InfiniBand of RoCE too.
	line(verbsInfo, follows, `link_layer: (\w+)`, readLinkLayer),

	line(portInfo, opens, `CA:? '(\S+)'`, titleRDMA),
	line(portInfo, opens, `Infiniband device '(\S+)' port (\d+) status:`, func(r *reader, m []string) {
		r.block.about = names{rdma: rdmaPort(m[1], m[2])}
	}),
	line(portInfo, follows, `CA type: MT(\d+)`, func(r *reader, m []string) { r.setModel(m[1]) }),
	line(portInfo, follows, `Firmware version: (\S+)`, readFirmwareVersion),
	line(portInfo, follows, `Port (\d+):`, nextPort),
	line(portInfo, follows, `[Ss]tate: (?:\d: )?(\w+)`, readState),
	line(portInfo, follows, `[Rr]ate: ([\d.]+).*`, func(r *reader, m []string) { r.setRate(m[1], "Gbps") }),
	line(portInfo, follows, `(?:Link layer|link_layer): (\w+).*`, readLinkLayer),
}

// models are spelled as the firmware tools do, by PCI device ID.
var models = map[string]string{
	"4099": "ConnectX3", "4103": "ConnectX3Pro", "4115": "ConnectX4", "4117": "ConnectX4LX", "4119": "ConnectX5",
	"4121": "ConnectX5", "4123": "ConnectX6", "4125": "ConnectX6DX", "4127": "ConnectX6LX", "4129": "ConnectX7",
	"4131": "ConnectX8", "41686": "BlueField2", "41692": "BlueField3",
}

func ibstatCommand(r *reader, args []string) {
	args = append(operands(args), "", "")
	r.expect(portInfo, names{rdma: rdmaPort(word(args[0]), word(args[1]))})
}

func titleRDMA(r *reader, m []string)           { r.block.about = names{rdma: m[1]} }
func readFirmwareVersion(r *reader, m []string) { r.nic().Firmware = here(r, m[1]) }
func readState(r *reader, m []string)           { r.nic().Up = here(r, strings.EqualFold(m[1], "active")) }
func readLinkLayer(r *reader, m []string)       { r.setLinkLayer(m[1]) }

func nextPort(r *reader, m []string) {
	card := r.block
	if m[1] != "1" {
		r.open(card.kind, names{rdma: rdmaPort(card.about.rdma, m[1])})
		r.block.nic.Model, r.block.nic.Firmware = card.nic.Model, card.nic.Firmware
	}
}

// readGID takes a port's first two GIDs, which are made from its own MAC address. Later ones may be a VLAN's.
func readGID(r *reader, m []string) {
	r.nic()
	r.block.about = names{rdma: rdmaPort(m[1], m[2])}
	gid, err := netip.ParseAddr(m[4])
	if err != nil || m[3] != "0" && m[3] != "1" || !gid.IsLinkLocalUnicast() {
		return
	}
	r.block.about.netdev = m[5]
	if b := gid.As16(); b[11] == 0xff && b[12] == 0xfe { // modified EUI-64 (RFC 4291, appendix A)
		r.setMAC(net.HardwareAddr{b[8] ^ 2, b[9], b[10], b[13], b[14], b[15]}.String())
	}
}

var ipOverInfiniBand = regexp.MustCompile(`^ib[opsP]?\d`)

var virtualInterface = regexp.MustCompile(`@|^(?:lo$|docker|br[-\d]|virbr|veth|vnet|tun|tap|cni|flannel|vxlan|ovs-|kube-|dummy)`)

func (r *reader) readInterface(name, flags, mtu string) {
	if virtualInterface.MatchString(name) {
		return
	}
	r.block.about = names{netdev: name}
	r.nic().Up = here(r, strings.Contains(flags, "LOWER_UP"))
	if mtu != "" {
		r.setMTU(mtu)
	}
}

// readAddress prefers a port's own address to the one that a bond has given it.
func (r *reader) readAddress(linkType, address, permanent string) {
	switch {
	case !r.block.shown:
	case linkType == "ether":
		r.setMAC(cmp.Or(permanent, address))
	case linkType == "infiniband":
		r.setLinkLayer("InfiniBand")
	}
}

func (r *reader) setModel(id string) {
	if model := models[id]; model != "" {
		r.nic().Model = here(r, model)
	}
}

func (r *reader) setMAC(address string) {
	if mac := seen.MAC(address); mac != "" {
		r.nic().MAC = here(r, mac)
	}
}

func (r *reader) setMTU(digits string) {
	if mtu, ok := r.number("the MTU", digits, 32); ok {
		r.nic().MTU = here(r, unit.Bytes(mtu))
	}
}

// setRate leaves out the -1, 0 and 65535 that drivers show for an unknown speed.
func (r *reader) setRate(digits, in string) {
	var rate unit.Rate
	if err := rate.UnmarshalText([]byte(digits + in)); err == nil && rate > 0 && rate <= 10*unit.Tbps && digits != "65535" {
		r.nic().Rate = here(r, rate)
	}
}

func (r *reader) setLinkLayer(layer string) {
	if infiniBand := layer == "InfiniBand" || layer == "IB"; infiniBand || layer == "Ethernet" {
		r.nic().InfiniBand = here(r, infiniBand)
	}
}
