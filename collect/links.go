package collect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/collect/cabling"
	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
)

// NICName returns the best name that a NIC has, or nothing.
func NICName(n *seen.NIC) string { return cmp.Or(namesOf(n)...) }

func namesOf(n *seen.NIC) []string {
	return []string{n.Netdev.V, n.RDMADevice.V, n.PCIAddress.V, n.ToolDevice.V, n.MAC.V}
}

// IsFrontPort tells a switch's data ports from port-channels, VLANs and management.
func IsFrontPort(name string) bool {
	return strings.HasPrefix(nxos.CanonicalPort(name), "Ethernet") && !strings.Contains(name, ".")
}

// String names the end as a scenario would, or by its MAC address if that is all there is.
func (e End) String() string {
	switch {
	case e.IsSwitch:
		return strings.TrimPrefix(e.Device+":"+e.Port, ":")
	case e.Device == "" || e.Port == "":
		return cmp.Or(e.Device, e.Port, e.MAC, "a host")
	default:
		return e.Device + "/" + e.Port
	}
}

// A patchPanel finds devices by the names and addresses that others know them by.
type patchPanel struct {
	*Lab
	switches map[string]*Switch
	hosts    map[string]*seen.Host
	byMAC    map[string]End
	plugged  map[socket]int // index into Links
}

// A socket is the same for every spelling of one port.
type socket struct {
	onSwitch     *Switch
	nic          *seen.NIC
	device, port string
}

func (e End) socket() socket {
	switch {
	case e.Switch != nil:
		return socket{onSwitch: e.Switch, port: e.Port}
	case e.NIC != nil:
		return socket{nic: e.NIC}
	default:
		return socket{device: seen.NameKey(e.Device), port: strings.ToLower(cmp.Or(e.Port, e.MAC))}
	}
}

// connect makes the links. A neighbour that gives its name wins over a cabling table, and that over
// a neighbour that gives only an unknown address.
func (l *Lab) connect(cables []cabling.Cable) {
	p := l.newPanel(cables)
	var exact, named, nameless []Link
	for _, s := range l.Switches {
		for _, port := range s.Ports {
			for _, n := range port.Neighbours {
				link := Link{Ends: [2]End{switchEnd(s, port.Name), p.neighbourEnd(n)}, At: n.Protocol.At}
				switch far := link.Ends[1]; {
				case !IsFrontPort(port.Name) || far.IsSwitch && strings.HasPrefix(strings.ToLower(far.Port), "mgmt"):
				case far.NIC != nil || far.Switch != nil:
					exact = append(exact, link)
				case far.Device != "":
					named = append(named, link)
				default:
					nameless = append(nameless, link)
				}
			}
		}
	}
	var listed []Link
	for _, c := range cables {
		ends := [2]End{p.cableEnd(c.Ends[0]), p.cableEnd(c.Ends[1])}
		listed = append(listed, Link{Ends: ends, At: c.At, Rate: c.Rate, Delay: c.Length.Delay(), Channel: c.Channel})
	}
	for _, link := range slices.Concat(exact, named, listed, nameless) {
		p.plug(link)
	}
	l.joinOnlyNICs()
	for i := range l.Links {
		l.Links[i].addShown()
	}
}

func (l *Lab) newPanel(cables []cabling.Cable) *patchPanel {
	p := &patchPanel{l, map[string]*Switch{}, map[string]*seen.Host{}, map[string]End{}, map[socket]int{}}
	for _, h := range l.Hosts {
		p.hosts[seen.NameKey(h.Name.V)] = h
		for _, n := range h.NICs {
			p.byMAC[n.MAC.V] = End{Device: h.Name.V, Port: NICName(n), MAC: n.MAC.V, Host: h, NIC: n}
		}
	}
	p.nameOnlySwitch(cables)
	for _, s := range l.Switches {
		p.switches[seen.NameKey(s.Name.V)] = s
	}
	for own, name := range l.hostnames {
		if p.switches[own] == nil && p.hosts[own] == nil {
			p.switches[own], p.hosts[own] = p.switches[seen.NameKey(name)], p.hosts[seen.NameKey(name)]
		}
	}
	delete(p.byMAC, "")
	delete(p.hosts, "")
	delete(p.switches, "")
	return p
}

// nameOnlySwitch takes the one switch of the files to be the one switch of the table.
func (p *patchPanel) nameOnlySwitch(cables []cabling.Cable) {
	if len(p.Switches) != 1 || p.Switches[0].Name.Known {
		return
	}
	var name seen.Fact[string]
	for _, c := range cables {
		for _, end := range c.Ends {
			switch {
			case !p.cableEnd(end).IsSwitch:
			case !name.Known:
				name = seen.Shown(end.Device, c.At)
			case seen.NameKey(name.V) != seen.NameKey(end.Device):
				return
			}
		}
	}
	p.Switches[0].Name = name
}

func switchEnd(s *Switch, port string) End {
	return End{Device: s.Name.V, Port: nxos.CanonicalPort(port), IsSwitch: true, Switch: s}
}

func (p *patchPanel) neighbourEnd(n seen.Neighbour) End {
	mac, port := cmp.Or(n.MAC, seen.MAC(n.Port)), n.Port
	if end, ok := p.byMAC[mac]; ok {
		return end
	}
	if seen.MAC(port) != "" { // lldpd then gives the netdev as the description
		if port = n.PortDescription; strings.ContainsAny(port, " ,") {
			port = ""
		}
	}
	// A server that runs containers says that it is a bridge, but it names its port by an address.
	end := p.end(n.System, port, n.IsSwitch.V && mac == "")
	if chassis, ok := p.byMAC[seen.MAC(n.Chassis)]; ok && end.Host == nil && !end.IsSwitch {
		end = hostEnd(chassis.Host, port) // the chassis address is that of any one of its NICs
	}
	if end.IsSwitch {
		end.Port = cmp.Or(end.Port, n.Port)
	}
	end.MAC = cmp.Or(end.MAC, mac)
	return end
}

func (p *patchPanel) cableEnd(e cabling.End) End {
	if end, ok := p.byMAC[seen.MAC(e.Port)]; ok {
		return end
	}
	return p.end(e.Device, e.Port, e.InSwitchColumn)
}

func (p *patchPanel) end(device, port string, saysSwitch bool) End {
	if s := p.switches[seen.NameKey(device)]; s != nil {
		return switchEnd(s, port)
	}
	if h := p.hosts[seen.NameKey(device)]; h != nil {
		return hostEnd(h, port)
	}
	if saysSwitch || IsFrontPort(port) && strings.Contains(port, "/") {
		return End{Device: seen.ShortName(device), Port: nxos.CanonicalPort(port), IsSwitch: true}
	}
	return End{Device: seen.ShortName(device), Port: port}
}

func hostEnd(h *seen.Host, port string) End {
	for _, n := range h.NICs {
		isIts := func(name string) bool { return strings.EqualFold(name, port) || strings.EqualFold(name, "0000:"+port) }
		if port != "" && slices.ContainsFunc(namesOf(n), isIts) {
			return End{Device: h.Name.V, Port: NICName(n), MAC: n.MAC.V, Host: h, NIC: n}
		}
	}
	return End{Device: h.Name.V, Port: port, Host: h}
}

// plug adds a link, unless one of its ports is taken.
func (p *patchPanel) plug(link Link) {
	if !link.Ends[0].IsSwitch {
		slices.Reverse(link.Ends[:])
	}
	for side, end := range link.Ends {
		if end.IsSwitch && end.Port == "" {
			p.note(link.At, "no port of the switch %s is given, so this link is left out", end.Device)
			return
		}
		isExact := end.NIC != nil || end.Port+end.MAC != ""
		if i, taken := p.plugged[end.socket()]; taken && isExact {
			p.reconcile(&p.Links[i], link, side)
			return
		}
	}
	for _, end := range link.Ends {
		p.plugged[end.socket()] = len(p.Links)
	}
	p.Links = append(p.Links, link)
}

// reconcile takes what a second account of a port adds, or notes that it disagrees.
func (p *patchPanel) reconcile(first *Link, second Link, side int) {
	far := &first.Ends[0]
	if far.socket() == second.Ends[side].socket() {
		far = &first.Ends[1]
	}
	other := second.Ends[1-side]
	samePort := far.socket() == other.socket() || !far.IsSwitch && (far.NIC == nil || other.NIC == nil)
	switch {
	case other.Device == "" && other.NIC == nil && !other.IsSwitch:
	case seen.NameKey(far.Device) != seen.NameKey(other.Device) || !samePort:
		p.note(second.At, "%s goes to %s here, but to %s at %s, which is used", second.Ends[side], other, far, first.At)
	default:
		first.Rate, first.Delay, first.Channel = cmp.Or(first.Rate, second.Rate), cmp.Or(first.Delay, second.Delay), cmp.Or(first.Channel, second.Channel)
		if _, taken := p.plugged[other.socket()]; !taken && far.NIC == nil && other.NIC != nil {
			p.plugged[other.socket()], *far = p.plugged[second.Ends[side].socket()], other
		}
	}
}

func (l *Lab) note(at source.Position, format string, args ...any) {
	l.Notes = append(l.Notes, source.Problem{At: at, Message: fmt.Sprintf(format, args...)})
}

// joinOnlyNICs gives a host with one link and one NIC that NIC, unless a name or an address says otherwise.
func (l *Lab) joinOnlyNICs() {
	ends := map[*seen.Host][]*End{}
	for i := range l.Links {
		for side := range l.Links[i].Ends {
			end := &l.Links[i].Ends[side]
			ends[end.Host] = append(ends[end.Host], end)
		}
	}
	for _, h := range l.Hosts {
		if len(h.NICs) != 1 || len(ends[h]) != 1 {
			continue
		}
		n, end := h.NICs[0], ends[h][0]
		if end.NIC == nil && (end.MAC == "" || !n.MAC.Known) && (end.Port == "" || !n.Netdev.Known) {
			end.NIC = n
		}
	}
}

// addShown lets the speed and the port-channel that a device's own files give win over a table's.
func (link *Link) addShown() {
	for _, end := range slices.Backward(link.Ends[:]) {
		if end.NIC != nil {
			link.Rate = cmp.Or(end.NIC.Rate.V, link.Rate)
		}
		if end.Switch != nil {
			port := end.Switch.Port(end.Port)
			link.Rate, link.Channel = cmp.Or(port.Rate.V, link.Rate), cmp.Or(port.Channel.V, link.Channel)
		}
	}
}
