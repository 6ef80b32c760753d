package snmp

import (
	"math"
	"net"
	"slices"
	"strings"

	"github.com/gosnmp/gosnmp"

	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A Nexus 3000 numbers its Ethernet ports like this.
const (
	firstIfIndex = 0x1a000000
	ifIndexStep  = 0x1000
)

// Write returns what `snmpwalk -On` would print of a simulated switch, whose sysDescr ends in the
// notice. What the switch does not know is left out, and so are ECN marks, which no object counts.
func Write(sw *seen.Switch, notice string) string {
	var walk []byte
	for _, c := range render(sw, notice) {
		walk = c.appendLine(walk, columns[c.column].syntax)
	}
	return string(walk)
}

// A view gathers a switch's cells by column.
type view [columnCount][]cell

func (v *view) number(c column, row index, n uint64, known bool) {
	switch columns[c].syntax {
	case gosnmp.Counter32, gosnmp.TimeTicks:
		n &= math.MaxUint32
	case gosnmp.Gauge32:
		n = min(n, math.MaxUint32)
	}
	if known {
		v[c] = append(v[c], cell{column: c, index: row, number: n})
	}
}

func (v *view) text(c column, row index, text string) {
	v[c] = append(v[c], cell{column: c, index: row, text: text})
}

// render returns the cells in the order of their OIDs.
func render(sw *seen.Switch, notice string) []cell {
	var v view
	description := "NX-OS look-alike"
	if sw.Release.Known {
		description += ", Version " + sw.Release.V
	}
	v.text(sysDescr, index{}, description+", "+notice)
	v.text(sysName, index{}, sw.Name.V)
	v.number(sysUpTime, index{}, uint64(sw.Uptime.V/tick), sw.Uptime.Known)
	if sw.Model.Known {
		v.number(entPhysicalClass, index{1}, classChassis, true)
		v.text(entPhysicalModelName, index{1}, sw.Model.V)
	}
	for i, port := range slices.Concat(sw.Ports, sw.Internal) {
		ifIndex := uint32(firstIfIndex + i*ifIndexStep)
		v.addPort(index{ifIndex}, port)
		v.addCounts(ifIndex, port)
		v.addClasses(ifIndex, port)
		v.addNeighbours(ifIndex, port)
	}
	for i, pool := range sw.Pools {
		for c, cells := range poolFacts(pool) {
			v.number(csqPoolUsed+column(c), index{1, 1, uint32(i)}, cells.V, cells.Known)
		}
	}
	for _, cells := range v {
		slices.SortFunc(cells, cell.compare)
	}
	return slices.Concat(v[:]...)
}

func octetsOf(mac string) (string, bool) {
	octets, err := net.ParseMAC(mac)
	return string(octets), err == nil
}

func either(is bool, yes, no uint64) uint64 {
	if is {
		return yes
	}
	return no
}

func (v *view) addPort(row index, port *seen.SwitchPort) {
	v.text(ifDescr, row, port.Name)
	v.text(ifName, row, port.Name)
	v.text(ifAlias, row, port.Description.V)
	if octets, ok := octetsOf(port.MAC.V); ok {
		v.text(ifPhysAddress, row, octets)
	}
	v.number(ifMtu, row, uint64(port.MTU.V), port.MTU.Known)
	v.number(ifHighSpeed, row, uint64(port.Rate.V/unit.Mbps), port.Rate.Known)
	v.number(ifOperStatus, row, either(port.Up.V, statusUp, statusDown), port.Up.Known)
	v.number(ifCounterDiscontinuityTime, row, uint64(port.Discontinuity.V/tick), true)
}

func (v *view) addCounts(ifIndex uint32, port *seen.SwitchPort) {
	ofPort := func(t tally, row index) {
		count, known := port.Counts.Of(t.measure)
		if !known {
			total := port.Total(t.measure)
			count.Value, known = uint64(total.V), total.Known
		}
		for i, c := range t.parts {
			v.number(c, row, either(i == 0, count.Value, 0), known)
		}
	}
	for _, t := range portTallies {
		if columns[t.parts[0]].mib != ieeeMIB { // Cisco does not list it for the Nexus 9000
			ofPort(t, index{ifIndex})
		}
	}
	for _, t := range queueTallies {
		ofPort(t, index{ifIndex, 1})
	}
	done := make(map[seen.Subject]bool, len(port.Counts))
	for _, c := range slices.Backward(port.Counts) {
		if done[c.Subject()] {
			continue
		}
		done[c.Subject()] = true
		if i := slices.IndexFunc(priorityTallies, func(t tally) bool { return t.measure == c.Measure }); i >= 0 {
			v.number(priorityTallies[i].parts[0], index{ifIndex, uint32(c.Priority.V)}, c.Value, c.Priority.Known)
		} else if i := slices.IndexFunc(groupTallies, func(t groupTally) bool { return t.measure == c.Measure }); i >= 0 {
			t := groupTallies[i]
			v.number(csqGroupStatsValue, index{ifIndex, t.direction, uint32(c.Group.V), t.parts[0]}, c.Value, c.Group.Known)
		}
	}
}

func (v *view) addClasses(ifIndex uint32, port *seen.SwitchPort) {
	for _, class := range port.Classes {
		row, known := index{ifIndex, inbound, uint32(class.Group)}, class.NoDrop.Known
		v.number(csqGroupDropType, row, either(class.NoDrop.V, noDropClass, dropClass), known)
		v.number(csqGroupMTU, row, uint64(class.MTU.V), known) // zero is the MIB's "not applicable"
		v.number(csqGroupPauseThresh, row, uint64(class.XOFF.V), known)
		v.number(csqGroupResumeThresh, row, uint64(class.XON.V), known)
	}
}

func (v *view) addNeighbours(ifIndex uint32, port *seen.SwitchPort) {
	v.text(lldpLocPortID, index{ifIndex}, port.Name)
	for i, n := range port.Neighbours {
		if !strings.EqualFold(n.Protocol.V, lldpProtocol) {
			continue
		}
		row := index{0, ifIndex, uint32(i + 1)}
		identify := func(id, subtype column, name string, byMAC, byName uint64) {
			octets, isMAC := octetsOf(name)
			if isMAC {
				name = octets
			}
			v.text(id, row, name)
			v.number(subtype, row, either(isMAC, byMAC, byName), true)
		}
		identify(lldpRemChassisID, lldpRemChassisIDSubtype, n.Chassis, chassisByMAC, namedLocally)
		identify(lldpRemPortID, lldpRemPortIDSubtype, n.Port, portByMAC, portByName)
		v.text(lldpRemPortDesc, row, n.PortDescription)
		v.text(lldpRemSysName, row, n.System)
		if n.IsSwitch.Known {
			v.text(lldpRemSysCapEnabled, row, string([]byte{byte(either(n.IsSwitch.V, bridgeBit|routerBit, stationBit)), 0}))
		}
	}
}
