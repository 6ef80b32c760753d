package snmp

import (
	"cmp"
	"net"
	"regexp"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/collect/nxshow"
	"github.com/rocelab/rocelab/fabric/seen"
)

const (
	lldpProtocol = "lldp"
	macLength    = 6
)

var loneDigit = regexp.MustCompile(`\b[0-9a-fA-F]\b`)

// macIn reads six octets, or an address in text. With MIBs, net-snmp prints 0:1c:73:a:b:c.
func macIn(octets string) string {
	if len(octets) == macLength {
		return net.HardwareAddr(octets).String()
	}
	return seen.MAC(loneDigit.ReplaceAllString(octets, "0$0"))
}

// identifier reads a chassis's or a port's ID. Six octets are an address only if the subtype says so,
// or if they are no text: Eth1/1 has six too.
func (r *reader) identifier(id, subtype column, byMAC uint64, row index) (name, mac string) {
	octets, _ := r.get(id, row)
	kind, hasKind := r.get(subtype, row)
	name = plain(octets.text)
	if len(octets.text) != macLength || kind.number == byMAC || !hasKind && name != octets.text {
		mac = macIn(octets.text)
	}
	return cmp.Or(mac, name), mac
}

// localPort finds the port of an LLDP port number. NX-OS uses the ifIndex, but the MIB does not promise it.
func (r *reader) localPort(number uint32) *seen.SwitchPort {
	if id, ok := r.get(lldpLocPortID, index{number}); ok {
		if port := r.portNamed(id.text); port != nil {
			return port
		}
	}
	if number < firstIfIndex {
		return nil
	}
	return r.ports[number]
}

func (r *reader) readNeighbours() {
	shown := map[*seen.SwitchPort]bool{}
	for _, port := range r.sw.Ports {
		shown[port] = slices.ContainsFunc(port.Neighbours, func(n seen.Neighbour) bool { return n.Protocol.V == lldpProtocol })
	}
	type sight struct{ port, neighbour uint32 }
	met := map[sight]bool{}
	// A table that is filtered by time repeats a row under each time mark.
	for _, row := range r.table[lldpRemPortID] {
		port, key := r.localPort(row.index[1]), sight{row.index[1], row.index[2]}
		if port != nil && !shown[port] && !met[key] {
			met[key], port.Neighbours = true, append(port.Neighbours, r.neighbour(row))
		}
	}
}

func (r *reader) neighbour(row reading) seen.Neighbour {
	textOf := func(c column) string {
		value, _ := r.get(c, row.index)
		if text := plain(value.text); !slices.Contains([]string{"null", "not advertised"}, strings.ToLower(text)) {
			return text
		}
		return ""
	}
	n := seen.Neighbour{Protocol: fact(row, lldpProtocol), System: textOf(lldpRemSysName), PortDescription: textOf(lldpRemPortDesc)}
	n.Chassis, _ = r.identifier(lldpRemChassisID, lldpRemChassisIDSubtype, chassisByMAC, row.index)
	n.Port, n.MAC = r.identifier(lldpRemPortID, lldpRemPortIDSubtype, portByMAC, row.index)
	n.Port = nxos.CanonicalPort(n.Port)
	capabilities := ""
	if bits, _ := r.get(lldpRemSysCapEnabled, row.index); bits.text != "" && bits.text[0] != 0 {
		if capabilities = "S"; bits.text[0]&(bridgeBit|routerBit) != 0 {
			capabilities = "B"
		}
	}
	n.IsSwitch = nxshow.IsSwitch(n, capabilities, textOf(lldpRemSysDesc))
	return n
}
