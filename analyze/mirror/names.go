package mirror

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/fabric/topology"
)

var (
	notInAName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)
	nxosPort   = regexp.MustCompile(`^Ethernet\d+(/\d+)+$`)
)

// The longest names that NX-OS and Linux take for a host and for a network interface.
const longestHost, longestNetdev = 63, 15

// rename keeps each name that is legal, and gives the others the first of their options that is free.
func rename(names []string, legal func(string) bool, option func(name string, try int) string) []string {
	renamed, taken := make([]string, len(names)), map[string]bool{}
	claim := func(i int, name string) {
		if key := strings.ToLower(name); legal(name) && !taken[key] {
			renamed[i], taken[key] = name, true
		}
	}
	for i, name := range names {
		claim(i, name)
	}
	for i, name := range names {
		for try := 0; renamed[i] == ""; try++ {
			claim(i, option(name, try))
		}
	}
	return renamed
}

// plainNames makes names of letters, digits, - and _.
func plainNames(names []string, longest int, fallback string) []string {
	legal := func(name string) bool { return len(name) <= longest && !notInAName.MatchString(name) }
	return rename(names, legal, func(name string, try int) string {
		name, suffix := cmp.Or(strings.Trim(notInAName.ReplaceAllString(name, "-"), "-"), fallback), ""
		if try > 0 {
			suffix = fmt.Sprint("-", try+1)
		}
		return name[:min(len(name), longest-len(suffix))] + suffix
	})
}

// numbered first tries the number that ends a name: swp7 becomes Ethernet1/7, on the same slice of the buffer.
func numbered(stem string) func(string, int) string {
	return func(name string, try int) string {
		if number, ok := topology.TrailingNumber(name); ok && try == 0 && number < 4096 {
			return fmt.Sprint(stem, number)
		}
		return fmt.Sprint(stem, max(try, 1))
	}
}

func (m *Mirror) nameDevices() {
	var names []string
	for _, node := range m.fabric.Nodes {
		names = append(names, node.Name)
	}
	for id, name := range plainNames(names, longestHost, "node") {
		node := &m.fabric.Nodes[id]
		d := &Device{Name: name, Kind: capture.Linux, mirror: m, node: topology.NodeID(id), ports: node.Ports}
		var ports []string
		for _, p := range node.Ports {
			ports = append(ports, m.fabric.End(p).Port)
		}
		if node.IsSwitch {
			d.Kind = capture.NXOS
			for i := range ports {
				ports[i] = nxos.CanonicalPort(ports[i])
			}
			ports = rename(ports, nxosPort.MatchString, numbered("Ethernet1/"))
			m.nameChannels(node.Ports)
		} else {
			ports = plainNames(ports, longestNetdev, "nic")
		}
		for i, p := range node.Ports {
			m.portNames[p] = ports[i]
		}
		if node.IsSwitch {
			d.ports = slices.SortedFunc(slices.Values(d.ports), func(a, b topology.PortID) int { return nxos.ComparePorts(m.portNames[a], m.portNames[b]) })
		}
		m.Devices = append(m.Devices, d)
	}
}

// nameChannels gives a port-channel to the links of one name that go to one peer.
func (m *Mirror) nameChannels(ports []topology.PortID) {
	type bundle struct {
		name string
		peer topology.NodeID
	}
	var names []string
	index := map[bundle]int{}
	bundleOf := func(p topology.PortID) bundle { return bundle{m.fabric.LinkAt(p).Channel, m.fabric.End(p.Peer()).Node} }
	for _, p := range ports {
		if _, met := index[bundleOf(p)]; !met && bundleOf(p).name != "" {
			index[bundleOf(p)], names = len(names), append(names, bundleOf(p).name)
		}
	}
	names = rename(names, channelName.MatchString, numbered("port-channel"))
	for _, p := range ports {
		if i, ok := index[bundleOf(p)]; ok {
			m.channels[p] = names[i]
		}
	}
}

var channelName = regexp.MustCompile(`^port-channel[1-9]\d{0,3}$`)

// macOf returns a locally administered address, the same as in a packet capture.
func macOf(p topology.PortID) string {
	return net.HardwareAddr(binary.BigEndian.AppendUint32([]byte{2, 0}, uint32(p))).String()
}
