// Package snmp reads a switch's counters over SNMP. Start at mib.go, which lists the objects.
//
// Poller (poller.go) walks them on a live agent and stores the text that `snmpwalk -On` prints. Read
// (read.go) turns that text, or a user's own walk, into a seen.Switch. Serve (agent.go) and Write
// (render.go) do the reverse, for simulated switches.
package snmp

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/gosnmp/gosnmp"
)

// A column is a column of a table, or a scalar.
type column uint8

// The columns, in the order of their OIDs.
const (
	lldpLocPortID column = iota
	lldpRemChassisIDSubtype
	lldpRemChassisID
	lldpRemPortIDSubtype
	lldpRemPortID
	lldpRemPortDesc
	lldpRemSysName
	lldpRemSysDesc
	lldpRemSysCapEnabled
	sysDescr
	sysUpTime
	sysName
	ifDescr
	ifMtu
	ifPhysAddress
	ifOperStatus
	ifInDiscards
	ifOutDiscards
	dot3HCInPauseFrames
	dot3HCOutPauseFrames
	ifName
	ifHCInOctets
	ifHCInUcastPkts
	ifHCInMulticastPkts
	ifHCInBroadcastPkts
	ifHCOutOctets
	ifHCOutUcastPkts
	ifHCOutMulticastPkts
	ifHCOutBroadcastPkts
	ifHighSpeed
	ifAlias
	ifCounterDiscontinuityTime
	entPhysicalClass
	entPhysicalModelName
	csqGroupMTU
	csqGroupDropType
	csqGroupResumeThresh
	csqGroupPauseThresh
	csqGroupStatsValue
	csqPoolUsed
	csqPoolRemain
	csqPoolPeak
	csqPoolTotal
	cpfcIfRequests
	cpfcIfIndications
	cpfcIfPriorityRequests
	cpfcIfPriorityIndications
	cpfcWatchdogShutdowns
	cpfcWatchdogRestores
	cpfcWatchdogDrops
	ieeePFCRequests
	ieeePFCIndications
	columnCount
)

// A mib is a module.
type mib string

const (
	systemMIB    mib = "SNMPv2-MIB"
	interfaceMIB mib = "IF-MIB"
	pfcMIB       mib = "CISCO-PFC-EXT-MIB"
	qosMIB       mib = "CISCO-SWITCH-QOS-MIB"
	ieeeMIB      mib = "IEEE8021-PFC-MIB"
	etherMIB     mib = "EtherLike-MIB"
	lldpMIB      mib = "LLDP-MIB"
	entityMIB    mib = "ENTITY-MIB"
)

// A part is the counters or the settings of a MIB. Its columns are walked together, and stored as one reply.
type part struct {
	mib       mib
	isSetting bool
}

var (
	system = part{systemMIB, eachRound}
	naming = part{interfaceMIB, eachRound}
	// walked starts with the counters, so that they are read close together.
	walked = []part{
		naming, {pfcMIB, eachRound}, {qosMIB, eachRound}, {ieeeMIB, eachRound}, {etherMIB, eachRound},
		{qosMIB, withSettings}, {entityMIB, withSettings}, {interfaceMIB, withSettings}, {lldpMIB, withSettings},
	}
)

const (
	mib2      = ".1.3.6.1.2.1"
	ciscoMgmt = ".1.3.6.1.4.1.9.9"

	lldpLocal   = ".1.0.8802.1.1.2.1.3.7.1"  // by local port
	lldpRemote  = ".1.0.8802.1.1.2.1.4.1.1"  // by time mark, local port and neighbour
	ifEntry     = mib2 + ".2.2.1"            // by ifIndex
	ifXEntry    = mib2 + ".31.1.1.1"         // by ifIndex
	pauseEntry  = mib2 + ".10.7.10.1"        // by ifIndex
	entityEntry = mib2 + ".47.1.1.1.1"       // by entity
	groupInfo   = ciscoMgmt + ".580.1.4.8.1" // by ifIndex, direction and group
	groupStats  = ciscoMgmt + ".580.1.5.5.1" // by ifIndex, direction, group and statistic
	poolUsage   = ciscoMgmt + ".580.1.5.7.1" // by entity, instance and pool
	pfcPort     = ciscoMgmt + ".813.1.1.1"   // by ifIndex
	pfcPriority = ciscoMgmt + ".813.1.2.1"   // by ifIndex and priority
	pfcWatchdog = ciscoMgmt + ".813.1.3.1"   // by ifIndex and queue
	ieeeEntry   = ".1.3.111.2.802.1.1.21.1.1.1"
)

// When a column is asked for.
const (
	eachRound    = false
	withSettings = true
)

type definition struct {
	mib       mib
	name, oid string
	syntax    gosnmp.Asn1BER
	arcs      int // in its index
	isSetting bool
}

var columns = [columnCount]definition{
	lldpLocPortID:           {lldpMIB, "lldpLocPortId", lldpLocal + ".3", gosnmp.OctetString, 1, withSettings},
	lldpRemChassisIDSubtype: {lldpMIB, "lldpRemChassisIdSubtype", lldpRemote + ".4", gosnmp.Integer, 3, withSettings},
	lldpRemChassisID:        {lldpMIB, "lldpRemChassisId", lldpRemote + ".5", gosnmp.OctetString, 3, withSettings},
	lldpRemPortIDSubtype:    {lldpMIB, "lldpRemPortIdSubtype", lldpRemote + ".6", gosnmp.Integer, 3, withSettings},
	lldpRemPortID:           {lldpMIB, "lldpRemPortId", lldpRemote + ".7", gosnmp.OctetString, 3, withSettings},
	lldpRemPortDesc:         {lldpMIB, "lldpRemPortDesc", lldpRemote + ".8", gosnmp.OctetString, 3, withSettings},
	lldpRemSysName:          {lldpMIB, "lldpRemSysName", lldpRemote + ".9", gosnmp.OctetString, 3, withSettings},
	lldpRemSysDesc:          {lldpMIB, "lldpRemSysDesc", lldpRemote + ".10", gosnmp.OctetString, 3, withSettings},
	lldpRemSysCapEnabled:    {lldpMIB, "lldpRemSysCapEnabled", lldpRemote + ".12", gosnmp.OctetString, 3, withSettings},

	sysDescr:  {systemMIB, "sysDescr", mib2 + ".1.1", gosnmp.OctetString, 1, eachRound},
	sysUpTime: {systemMIB, "sysUpTime", mib2 + ".1.3", gosnmp.TimeTicks, 1, eachRound},
	sysName:   {systemMIB, "sysName", mib2 + ".1.5", gosnmp.OctetString, 1, eachRound},

	ifDescr:       {interfaceMIB, "ifDescr", ifEntry + ".2", gosnmp.OctetString, 1, eachRound},
	ifMtu:         {interfaceMIB, "ifMtu", ifEntry + ".4", gosnmp.Integer, 1, withSettings},
	ifPhysAddress: {interfaceMIB, "ifPhysAddress", ifEntry + ".6", gosnmp.OctetString, 1, withSettings},
	ifOperStatus:  {interfaceMIB, "ifOperStatus", ifEntry + ".8", gosnmp.Integer, 1, eachRound},
	ifInDiscards:  {interfaceMIB, "ifInDiscards", ifEntry + ".13", gosnmp.Counter32, 1, eachRound},
	ifOutDiscards: {interfaceMIB, "ifOutDiscards", ifEntry + ".19", gosnmp.Counter32, 1, eachRound},

	dot3HCInPauseFrames:  {etherMIB, "dot3HCInPauseFrames", pauseEntry + ".5", gosnmp.Counter64, 1, eachRound},
	dot3HCOutPauseFrames: {etherMIB, "dot3HCOutPauseFrames", pauseEntry + ".6", gosnmp.Counter64, 1, eachRound},

	ifName:                     {interfaceMIB, "ifName", ifXEntry + ".1", gosnmp.OctetString, 1, withSettings},
	ifHCInOctets:               {interfaceMIB, "ifHCInOctets", ifXEntry + ".6", gosnmp.Counter64, 1, eachRound},
	ifHCInUcastPkts:            {interfaceMIB, "ifHCInUcastPkts", ifXEntry + ".7", gosnmp.Counter64, 1, eachRound},
	ifHCInMulticastPkts:        {interfaceMIB, "ifHCInMulticastPkts", ifXEntry + ".8", gosnmp.Counter64, 1, eachRound},
	ifHCInBroadcastPkts:        {interfaceMIB, "ifHCInBroadcastPkts", ifXEntry + ".9", gosnmp.Counter64, 1, eachRound},
	ifHCOutOctets:              {interfaceMIB, "ifHCOutOctets", ifXEntry + ".10", gosnmp.Counter64, 1, eachRound},
	ifHCOutUcastPkts:           {interfaceMIB, "ifHCOutUcastPkts", ifXEntry + ".11", gosnmp.Counter64, 1, eachRound},
	ifHCOutMulticastPkts:       {interfaceMIB, "ifHCOutMulticastPkts", ifXEntry + ".12", gosnmp.Counter64, 1, eachRound},
	ifHCOutBroadcastPkts:       {interfaceMIB, "ifHCOutBroadcastPkts", ifXEntry + ".13", gosnmp.Counter64, 1, eachRound},
	ifHighSpeed:                {interfaceMIB, "ifHighSpeed", ifXEntry + ".15", gosnmp.Gauge32, 1, eachRound},
	ifAlias:                    {interfaceMIB, "ifAlias", ifXEntry + ".18", gosnmp.OctetString, 1, withSettings},
	ifCounterDiscontinuityTime: {interfaceMIB, "ifCounterDiscontinuityTime", ifXEntry + ".19", gosnmp.TimeTicks, 1, eachRound},

	entPhysicalClass:     {entityMIB, "entPhysicalClass", entityEntry + ".5", gosnmp.Integer, 1, withSettings},
	entPhysicalModelName: {entityMIB, "entPhysicalModelName", entityEntry + ".13", gosnmp.OctetString, 1, withSettings},

	csqGroupMTU:          {qosMIB, "csqIfQosGroupInfoMTU", groupInfo + ".5", gosnmp.Gauge32, 3, withSettings},
	csqGroupDropType:     {qosMIB, "csqIfQosGroupInfoDropType", groupInfo + ".6", gosnmp.Integer, 3, withSettings},
	csqGroupResumeThresh: {qosMIB, "csqIfQosGroupInfoResumeThresh", groupInfo + ".7", gosnmp.Gauge32, 3, withSettings},
	csqGroupPauseThresh:  {qosMIB, "csqIfQosGroupInfoPauseThresh", groupInfo + ".8", gosnmp.Gauge32, 3, withSettings},
	csqGroupStatsValue:   {qosMIB, "csqIfQosGroupStatsValue", groupStats + ".4", gosnmp.Counter64, 4, eachRound},
	csqPoolUsed:          {qosMIB, "csqSharedPoolUsageUsed", poolUsage + ".3", gosnmp.Gauge32, 3, eachRound},
	csqPoolRemain:        {qosMIB, "csqSharedPoolUsageRemain", poolUsage + ".4", gosnmp.Gauge32, 3, eachRound},
	csqPoolPeak:          {qosMIB, "csqSharedPoolUsagePeak", poolUsage + ".5", gosnmp.Gauge32, 3, eachRound},
	csqPoolTotal:         {qosMIB, "csqSharedPoolUsageTotal", poolUsage + ".6", gosnmp.Gauge32, 3, eachRound},

	cpfcIfRequests:            {pfcMIB, "cpfcIfRequests", pfcPort + ".1", gosnmp.Counter64, 1, eachRound},
	cpfcIfIndications:         {pfcMIB, "cpfcIfIndications", pfcPort + ".2", gosnmp.Counter64, 1, eachRound},
	cpfcIfPriorityRequests:    {pfcMIB, "cpfcIfPriorityRequests", pfcPriority + ".2", gosnmp.Counter64, 2, eachRound},
	cpfcIfPriorityIndications: {pfcMIB, "cpfcIfPriorityIndications", pfcPriority + ".3", gosnmp.Counter64, 2, eachRound},
	cpfcWatchdogShutdowns:     {pfcMIB, "cpfcWatchdogIfQueueShutdowns", pfcWatchdog + ".3", gosnmp.Counter64, 2, eachRound},
	cpfcWatchdogRestores:      {pfcMIB, "cpfcWatchdogIfQueueRestores", pfcWatchdog + ".4", gosnmp.Counter64, 2, eachRound},
	cpfcWatchdogDrops:         {pfcMIB, "cpfcWatchdogIfQueueTotalDropPkts", pfcWatchdog + ".5", gosnmp.Counter64, 2, eachRound},

	ieeePFCRequests:    {ieeeMIB, "ieee8021PfcRequests", ieeeEntry + ".2", gosnmp.Counter32, 1, eachRound},
	ieeePFCIndications: {ieeeMIB, "ieee8021PfcIndications", ieeeEntry + ".3", gosnmp.Counter32, 1, eachRound},
}

// The values of the enumerations that matter here.
const (
	statusUp, statusDown, statusUnknown = 1, 2, 4 // ifOperStatus
	classChassis                        = 3       // entPhysicalClass
	inbound, outbound                   = 1, 2    // IfDirection
	dropClass, noDropClass              = 1, 2    // csqIfQosGroupInfoDropType
	chassisByMAC, portByMAC             = 4, 3    // LldpChassisIdSubtype and LldpPortIdSubtype
	portByName, namedLocally            = 5, 7

	bridgeBit, routerBit, stationBit = 0x20, 0x08, 0x01 // LldpSystemCapabilitiesMap
)

// The values of QosStatsType that are read. None counts ECN marks.
const (
	ucastSentPkts            = 1
	ucastSentBytes           = 2
	mcastSentPkts            = 3
	mcastSentBytes           = 4
	ucastDroppedPkts         = 5
	mcastDroppedPkts         = 7
	sentPkts                 = 9
	receivedPkts             = 10
	droppedIngressPkts       = 11
	ucastWatchdogDroppedPkts = 20
)

// statistics names each value of QosStatsType.
var statistics = [...]string{
	"", "ucastSentPkts", "ucastSentBytes", "mcastSentPkts", "mcastSentBytes", "ucastDroppedPkts", "ucastDroppedBytes",
	"mcastDroppedPkts", "mcastDroppedBytes", "sentPkts", "receivedPkts", "droppedIngressPkts", "ucastSentXbarPkts",
	"ucastRecvXbarPkts", "mcastSentXbarPkts", "mcastRecvXbarPkts", "ucastSentOobfcPkts", "ucastSentOobfcBytes",
	"ucastDroppedOobfcPkts", "ucastDroppedOobfcBytes", "ucastWatchdogDroppedPkts",
}

func (m mib) command() string { return "snmp " + string(m) }

func (p part) command() string {
	if p.isSetting {
		return p.mib.command() + " settings"
	}
	return p.mib.command()
}

func (p part) columns() (asked []column) {
	for c := range columnCount {
		if p == (part{columns[c].mib, columns[c].isSetting}) {
			asked = append(asked, c)
		}
	}
	return asked
}

// An index names a row. The arcs after its column's last are zero.
type index [4]uint32

func (i index) compare(o index) int { return slices.Compare(i[:], o[:]) }

// A cell is the value of one column in one row. It has a number or a text, as the column's syntax says.
type cell struct {
	column column
	index  index
	number uint64
	text   string
}

func (c cell) compare(o cell) int {
	if c.column != o.column {
		return cmp.Compare(c.column, o.column)
	}
	return c.index.compare(o.index)
}

func (c cell) appendOID(to []byte) []byte {
	to = append(to, columns[c.column].oid...)
	for _, arc := range c.index[:columns[c.column].arcs] {
		to = strconv.AppendUint(append(to, '.'), uint64(arc), 10)
	}
	return to
}

// below returns what follows the column's OID and its dot in an OID that starts with a dot.
func (c column) below(oid string) (suffix string, ok bool) {
	if suffix, ok = strings.CutPrefix(oid, columns[c].oid); ok {
		return strings.CutPrefix(suffix, ".")
	}
	return "", false
}

// parseIndex fails on an index of another shape than the column's.
func (c column) parseIndex(suffix string) (row index, ok bool) {
	count := 0
	for arc := range strings.SplitSeq(suffix, ".") {
		n, ok := numberOrLabel(arc, 32)
		if !ok || count == columns[c].arcs {
			return row, false
		}
		row[count] = uint32(n)
		count++
	}
	return row, count == columns[c].arcs
}

// compareOIDs orders numeric OIDs arc by arc. Without leading zeros, the longer arc is the larger.
func compareOIDs(a, b string) int {
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	restA, _, _ := strings.Cut(a[same:], ".")
	restB, _, _ := strings.Cut(b[same:], ".")
	return cmp.Or(cmp.Compare(len(restA), len(restB)), strings.Compare(restA, restB), cmp.Compare(len(a), len(b)))
}
