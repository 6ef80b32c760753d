package snmp

import (
	"cmp"
	"math"
	"slices"

	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A tally says which columns add up to a measure.
type tally struct {
	measure seen.Measure
	label   string // the first column's name, if empty
	parts   []column
}

// Of two tallies of one measure the first wins: Cisco's pause counters have 64 bits, and the IEEE's 32.
// A request is a pause that the switch sent, and an indication one that it received.
var (
	portTallies = []tally{
		{seen.RxBytes, "", []column{ifHCInOctets}},
		{seen.TxBytes, "", []column{ifHCOutOctets}},
		{seen.RxPackets, "ifHCIn*Pkts", []column{ifHCInUcastPkts, ifHCInMulticastPkts, ifHCInBroadcastPkts}},
		{seen.TxPackets, "ifHCOut*Pkts", []column{ifHCOutUcastPkts, ifHCOutMulticastPkts, ifHCOutBroadcastPkts}},
		{seen.IngressDrops, "", []column{ifInDiscards}},
		{seen.EgressDrops, "", []column{ifOutDiscards}},
		{seen.LinkPauseRx, "", []column{dot3HCInPauseFrames}},
		{seen.LinkPauseTx, "", []column{dot3HCOutPauseFrames}},
		{seen.PauseTx, "", []column{cpfcIfRequests}},
		{seen.PauseRx, "", []column{cpfcIfIndications}},
		{seen.PauseTx, "", []column{ieeePFCRequests}},
		{seen.PauseRx, "", []column{ieeePFCIndications}},
	}
	priorityTallies = []tally{
		{seen.PauseTx, "", []column{cpfcIfPriorityRequests}},
		{seen.PauseRx, "", []column{cpfcIfPriorityIndications}},
	}
	// The MIB does not say which group a queue number stands for, so a port's queues are added up.
	queueTallies = []tally{
		{seen.WatchdogShutdowns, "", []column{cpfcWatchdogShutdowns}},
		{seen.WatchdogRestores, "", []column{cpfcWatchdogRestores}},
		{seen.WatchdogDrops, "", []column{cpfcWatchdogDrops}},
	}
)

// A groupTally says which statistics of a group add up to a measure. Those after the first may be missing.
type groupTally struct {
	measure   seen.Measure
	direction uint32
	parts     []uint32
}

// The first tally of each measure is where a simulated switch shows it. A Nexus 5000 lists what a group
// sent with its ingress queue, so both directions are looked at.
var groupTallies = []groupTally{
	{seen.TxPackets, outbound, []uint32{ucastSentPkts, mcastSentPkts}},
	{seen.TxBytes, outbound, []uint32{ucastSentBytes, mcastSentBytes}},
	{seen.EgressDrops, outbound, []uint32{ucastDroppedPkts, mcastDroppedPkts}},
	{seen.WatchdogDrops, outbound, []uint32{ucastWatchdogDroppedPkts}},
	{seen.RxPackets, inbound, []uint32{receivedPkts}},
	{seen.IngressDrops, inbound, []uint32{droppedIngressPkts}},
	{seen.TxPackets, outbound, []uint32{sentPkts}},
	{seen.TxPackets, inbound, []uint32{sentPkts}},
	{seen.TxPackets, inbound, []uint32{ucastSentPkts, mcastSentPkts}},
	{seen.TxBytes, inbound, []uint32{ucastSentBytes, mcastSentBytes}},
	{seen.IngressDrops, inbound, []uint32{ucastDroppedPkts, mcastDroppedPkts}},
}

func (t tally) count(row reading) seen.Count {
	return seen.Count{Measure: t.measure, Label: cmp.Or(t.label, columns[t.parts[0]].name), Value: row.number, At: row.at, Narrow: row.is32Bit}
}

func sum(a, b uint64) uint64 { return a + min(b, math.MaxUint64-a) }

// add leaves a count alone that the port has already, from a show command or a better object.
func add(port *seen.SwitchPort, c seen.Count) {
	if !port.Counts.Has(c.Subject()) {
		port.Counts = append(port.Counts, c)
	}
}

func (r *reader) readCounters() {
	for _, t := range portTallies {
		for port, row := range r.ofPorts(t.parts[0]) {
			isWhole := true
			for _, c := range t.parts[1:] {
				part, ok := r.get(c, row.index)
				row.number, isWhole = sum(row.number, part.number), isWhole && ok
			}
			if isWhole {
				add(port, t.count(row))
			}
		}
	}
	for _, t := range priorityTallies {
		for port, row := range r.ofPorts(t.parts[0]) {
			if c := t.count(row); row.index[1] < device.Priorities {
				c.Priority = counter.Of(device.Priority(row.index[1]))
				add(port, c)
			}
		}
	}
	for _, t := range queueTallies {
		totals := map[*seen.SwitchPort]reading{}
		for port, row := range r.ofPorts(t.parts[0]) {
			row.number = sum(row.number, totals[port].number)
			totals[port] = row
		}
		for port, total := range totals {
			add(port, t.count(total))
		}
	}
}

func (r *reader) readGroups() {
	// Groups above 7 are the control and SPAN queues, unless the agent counts from 1.
	rows := slices.Concat(r.table[csqGroupStatsValue], r.table[csqGroupDropType])
	isOf := func(group uint32) func(reading) bool { return func(row reading) bool { return row.index[2] == group } }
	if slices.ContainsFunc(rows, isOf(device.Groups)) && slices.ContainsFunc(rows, isOf(1)) && !slices.ContainsFunc(rows, isOf(0)) {
		r.skip(rows[0].at, "the groups of "+qosMIB.command(), "they are numbered from 1, and the MIB does not say which qos-group each is")
		return
	}
	for port, row := range r.ofPorts(csqGroupStatsValue) {
		for _, t := range groupTallies {
			if row.index[1] == t.direction && row.index[2] < device.Groups && row.index[3] == t.parts[0] {
				r.addOfGroup(port, t, row)
			}
		}
	}
	for port, row := range r.ofPorts(csqGroupDropType) {
		if row.index[2] < device.Groups && (row.number == dropClass || row.number == noDropClass) {
			r.readClass(port.EnsureClass(device.Group(row.index[2])), row)
		}
	}
}

// addOfGroup keeps each statistic of a measure under its own label, with the largest last, as Counts expects.
func (r *reader) addOfGroup(port *seen.SwitchPort, t groupTally, row reading) {
	c := seen.Count{Measure: t.measure, Group: counter.Of(device.Group(row.index[2])), Value: row.number, At: row.at, Label: statistics[t.parts[0]]}
	if t.direction == inbound {
		c.Label += " (inbound)"
	}
	for _, statistic := range t.parts[1:] {
		row.index[3] = statistic
		part, _ := r.get(csqGroupStatsValue, row.index)
		c.Value = sum(c.Value, part.number)
	}
	place := slices.IndexFunc(port.Counts, func(o seen.Count) bool { return o.Subject() == c.Subject() && o.Value > c.Value })
	if place < 0 {
		place = len(port.Counts)
	}
	port.Counts = slices.Insert(port.Counts, place, c)
}

// readClass meets the inbound row first, and that is the one that holds the thresholds.
func (r *reader) readClass(class *seen.Class, dropType reading) {
	class.NoDrop = cmp.Or(class.NoDrop, fact(dropType, dropType.number == noDropClass))
	mtu, _ := r.get(csqGroupMTU, dropType.index)
	fill(&class.MTU, mtu, unit.Bytes(mtu.number))
	// The MIB says bytes, but early releases show cells. No threshold in bytes is below one frame.
	const leastInBytes = 1500
	if xoff, _ := r.get(csqGroupPauseThresh, dropType.index); xoff.number >= leastInBytes && class.NoDrop.V {
		xon, _ := r.get(csqGroupResumeThresh, dropType.index)
		fill(&class.XOFF, xoff, unit.Bytes(xoff.number))
		fill(&class.XON, xon, unit.Bytes(xon.number))
	}
}
