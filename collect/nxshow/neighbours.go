package nxshow

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/fabric/seen"
)

const (
	lldpProtocol   = "lldp"
	cdpProtocol    = "cdp"
	mostNeighbours = 256 // on one port
	// briefRow starts a row of either table. A long name runs into the port, or has the line above to itself.
	briefRow = `(?P<sys_name>.*?) ?(?P<port>(?-i:Eth)\d+(?:/\d+)+|mgmt ?\d) \d+ `
)

var lldp = &layout{kind: "show lldp neighbors", rules: []rule{
	{line: `device id local intf hold-time capability port id`, opens: true, enters: "brief"},
	{
		line: `chassis id:{chassis_id...}`, opens: true, above: `local port id:`,
		enters: "detail", awaits: "Enabled Capabilities", first: meet(lldpProtocol),
	},
	{line: `port id:{port_id...}`},
	{line: `local port id:(?P<port>.*)`},
	{line: `port description:{port_desc...}`},
	{line: `system name:{sys_name...}`},
	{line: `system description:{sys_desc...}`},
	{line: `enabled capabilities:{enabled_capability...}`, awaits: nothingMore},
	{line: `total entries`, enters: "end"},
	{in: "brief", line: briefRow + `(?:(?P<enabled_capability>(?-i:[RBTCWPSO]+)) )?{port_id...}`, first: meet(lldpProtocol), then: nameFromAbove},
}}

var cdp = &layout{kind: "show cdp neighbors", rules: []rule{
	{line: `device.id local intrfce hldtme capability platform port id`, opens: true, enters: "brief"},
	{
		line: `device id:{sys_name...}`, opens: true, above: `system name:|vtp management|interface address|platform:`,
		enters: "detail", awaits: "Port ID", first: meet(cdpProtocol),
	},
	{line: `system name:{sys_name...}`},
	{line: `platform:(?P<sys_desc>.*), capabilities:{enabled_capability...}`},
	{line: `interface: ?(?P<port>[^,]*), port id \(outgoing port\):{port_id...}`, awaits: nothingMore},
	{line: `total entries`, enters: "end"},
	{in: "brief", line: briefRow + `(?P<enabled_capability>(?:[a-z] )*)(?P<sys_desc>.*) (?P<port_id>\S+)$`, first: meet(cdpProtocol), then: nameFromAbove},
}}

// A neighbour is one that is still being read.
type neighbour struct {
	seen.Neighbour
	capabilities, software string
}

func meet(protocol string) func(*reader) {
	return func(r *reader) {
		r.addNeighbour()
		r.port, r.neighbour = nil, &neighbour{Protocol: shown(r, protocol)}
	}
}

func ofNeighbour(part func(*neighbour) *string) field {
	return func(r *reader, v string) {
		if r.neighbour != nil {
			*part(r.neighbour) = clip(v)
		}
	}
}

func nameFromAbove(r *reader, match []string) {
	if above := r.section.lines[r.index-1].Text; match[1] == "" && !strings.Contains(above, " ") {
		r.set("sys_name", above)
	}
}

// addNeighbour files the neighbour under its port, in place of an earlier sight of it.
func (r *reader) addNeighbour() {
	n := r.neighbour
	if r.neighbour = nil; n == nil || r.port == nil {
		return
	}
	if n.Protocol.V == cdpProtocol {
		n.System, _, _ = strings.Cut(n.System, "(") // the serial number follows
	}
	if seen.MAC(n.System) != "" { // the brief table shows the chassis of what has no name
		n.System, n.Chassis = "", n.System
	}
	n.MAC, n.Chassis = seen.MAC(n.Port), cmp.Or(seen.MAC(n.Chassis), n.Chassis)
	n.Port = cmp.Or(n.MAC, nxos.CanonicalPort(n.Port))
	n.IsSwitch = IsSwitch(n.Neighbour, n.capabilities, n.software)
	switch i := slices.IndexFunc(r.port.Neighbours, n.isSameAs); {
	case i < 0 && len(r.port.Neighbours) == mostNeighbours:
		r.problem("%s has more than %d neighbours: keep one switch in each file", r.port.Name, mostNeighbours)
	case i < 0:
		r.port.Neighbours = append(r.port.Neighbours, n.Neighbour)
	case n.Chassis != "" && n.PortDescription != "" || r.port.Neighbours[i].Chassis == "": // brief never replaces detail
		r.port.Neighbours[i] = n.Neighbour
	}
}

func (n *neighbour) isSameAs(o seen.Neighbour) bool {
	agree := func(a, b string) bool { return strings.HasPrefix(a, b) || strings.HasPrefix(b, a) } // tables cut names short
	return n.Protocol.V == o.Protocol.V && n.Port == o.Port && agree(n.Chassis, o.Chassis) && agree(n.System, o.System)
}

var (
	serverSoftware = regexp.MustCompile(`(?i)linux|vmware|windows`)
	switchSoftware = regexp.MustCompile(`(?i)cumulus|sonic|arista|srlinux`)
	forwards       = map[string]*regexp.Regexp{
		lldpProtocol: regexp.MustCompile(`[BR]`),
		cdpProtocol:  regexp.MustCompile(`\b(R|S|(?i:router|switch))\b`),
	}
)

// IsSwitch judges a neighbour by its capabilities, in NX-OS's letters, and its description of its software.
func IsSwitch(n seen.Neighbour, capabilities, software string) seen.Fact[bool] {
	if is, known := (&neighbour{n, capabilities, software}).isSwitch(); known {
		return seen.Shown(is, n.Protocol.At)
	}
	return seen.Fact[bool]{}
}

// isSwitch does not trust capabilities alone: a server with containers or guests calls itself a bridge.
func (n *neighbour) isSwitch() (is, known bool) {
	switch {
	case switchSoftware.MatchString(n.software):
		return true, true
	case n.capabilities == "":
		return false, false
	case !forwards[n.Protocol.V].MatchString(n.capabilities):
		return false, true
	default:
		plain := n.MAC == "" && !serverSoftware.MatchString(n.software)
		return plain, plain
	}
}
