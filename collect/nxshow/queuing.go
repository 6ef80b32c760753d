package nxshow

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
)

const (
	queuingKind = "show queuing interface"
	perSlice    = "slice"
)

// queuing is the layout of the Nexus 9000 and of the 3000 from release 7, Cloud Scale or Broadcom.
var queuing = &layout{kind: queuingKind, rules: []rule{
	{line: `egress queuing for {port}(?: |$)`, opens: true, enters: "egress heading", awaits: nothingMore},
	{in: "egress heading", line: `qos-group# bandwidth% priolevel`, enters: "egress"}, // a Nexus 7000 has other columns
	{line: `ingress queuing for {port}(?: |$)`, opens: true, enters: "ingress", awaits: nothingMore},
	{line: `\| ?qos group {qosgrp} ?\|`, opens: true, enters: "box", first: (*reader).findPortBelow, awaits: "the end of the group's box"},
	{line: `\| ?(?P<qosgrp>[a-z]+) qos group`, enters: "box"},
	{line: `\|.*`, then: (*reader).readBox},
	{line: `\+-+\+$`, then: func(r *reader, _ []string) {
		if r.part == "counts" {
			r.awaited = nothingMore
		}
	}},
	{in: "egress", line: `(?P<qosgrp>[0-7]) {bandwidth} {priority} \S+ \S+ \S+`},
	{in: "ingress", line: `(?P<qosgrp>[0-7]) {buffer_size} {pause_threshold} {resume_threshold}(?: |$)`},
	{line: `(?:per )?port ingress statistics`, opens: true, enters: "port", awaits: "PFC Statistics"},
	{line: `per slice ingress statistics`, enters: perSlice},
	{line: `port egress statistics`, enters: "port"},
	{line: `([a-z ]+ drop pkts)(.*)`, then: func(r *reader, match []string) { r.portStatistic(match[1], match[2]) }},
	{line: `txppp: ?{tx_ppp}, ?rxppp: ?{rx_ppp}$`, enters: "pfc", awaits: nothingMore},
	{in: "pfc", line: `(?P<cos>[0-7]) {pfc_qosgrp} (?:\S+ )?(?:in)?active {tx_pause_count} (?:in)?active {rx_pause_count}$`},
	{line: `[0-7](?: [\d-]+)*(?: (?:in)?active.*)?$`, then: func(r *reader, _ []string) {
		r.problem("the row is cut off or damaged: paste it as the switch printed it")
	}},
}}

var queuingHeading = regexp.MustCompile(`(?i)^(in|e)gress queuing for (` + portPattern + `)`)

// findPortBelow serves an excerpt that starts at a group's box: a port's ingress part follows its boxes.
func (r *reader) findPortBelow() {
	if r.port != nil {
		return
	}
	const reach = 200 // lines; ten boxes take fewer
	below := r.section.lines[r.index:]
	for _, line := range below[:min(reach, len(below))] {
		if match := queuingHeading.FindStringSubmatch(line.Text); match != nil {
			if strings.EqualFold(match[1], "in") {
				r.selectPort(match[2])
			}
			return
		}
	}
}

// statistics turns a list of labels into a table that is looked up with statisticKey.
func statistics(of func(seen.Measure, string) field, labels map[seen.Measure][]string) map[string]field {
	table := map[string]field{}
	for measure, names := range labels {
		for _, label := range names {
			table[statisticKey(label)] = of(measure, label)
		}
	}
	return table
}

func statisticKey(label string) string { return strings.ToLower(strings.ReplaceAll(label, " ", "")) }

var (
	groupStatistics = statistics(ofGroup, map[seen.Measure][]string{
		seen.TxPackets:    {"Tx Pkts", "Pkts sent to the port", "Ucast pkts sent over the port"},
		seen.TxBytes:      {"Tx Byts", "Ucast bytes sent over the port"},
		seen.RxPackets:    {"Pkts received over the port"},
		seen.ECNMarked:    {"ECN Pkts"},
		seen.IngressDrops: {"Pkts discarded on ingress"},
		seen.EgressDrops: {
			"WRED/AFD & Tail Drop Pkts", "WD & Tail Drop Pkts", "Tail Drop Pkts", "WRED Drop Pkts", "Dropped Pkts", "Ucast pkts dropped",
		},
		seen.WatchdogShutdowns: {"Shutdown"},
		seen.WatchdogRestores:  {"Restored"},
		seen.WatchdogDrops:     {"Total pkts drained + dropped", "Aggregate pkts dropped", "Aggregate Ingress pkts dropped"},
	})
	portStatistics = statistics(ofPort, map[seen.Measure][]string{
		seen.IngressDrops: {overflow, "Ingress MMU Drop Pkts", "Hi Priority Drop Pkts", "Low Priority Drop Pkts"},
		seen.EgressDrops:  {"WRED Drop Pkts", "WRED Non ECN Drop Pkts"},
	})
)

const overflow = "Ingress Overflow Drop Pkts"

// portStatistic tells the two lines of overflow drops apart: the port's comes first, then its slice's.
func (r *reader) portStatistic(label, value string) {
	key := statisticKey(label)
	take := portStatistics[key]
	if key == statisticKey(overflow) {
		if r.part == perSlice {
			take = ofPort(seen.SliceIngressDrops, overflow+" (per slice)")
		}
		r.part = perSlice
	}
	if take != nil {
		take(r, strings.Trim(value, " :"))
	}
}

// groupStatistic adds up the columns, such as unicast and multicast.
func (r *reader) groupStatistic(label string, columns ...string) {
	key := statisticKey(label)
	take := groupStatistics[key]
	if key == "qdepthbyts" {
		take = func(r *reader, v string) { amount(r, &r.class().Depth, v, unit.Byte) }
	}
	if take == nil {
		return
	}
	var (
		sum   uint64
		known bool
	)
	for _, column := range columns {
		n, ok := r.number(column, 1<<62)
		sum, known = min(sum+n, 1<<62), known || ok
	}
	if known {
		take(r, strconv.FormatUint(sum, 10))
	}
}

// readBox reads a row of labels, each followed by its counts.
func (r *reader) readBox(match []string) {
	cells := strings.Split(match[0], "|")
	isLabel := func(cell string) bool { return len(cell) > 3 && cell[0] > '9' }
	for i := range cells {
		cells[i] = strings.TrimSpace(cells[i])
	}
	if last := len(cells) - 1; last > 1 && isLabel(cells[1]) && cells[last] != "" && !isLabel(cells[last]) {
		r.problem("the row is cut off before its last |: paste it as the switch printed it")
		return
	}
	for i := 0; i < len(cells); i++ {
		if label := i; isLabel(cells[label]) {
			for i+1 < len(cells) && !isLabel(cells[i+1]) {
				i++
			}
			if r.groupStatistic(cells[label], cells[label+1:i+1]...); label == 1 {
				r.part = "counts"
			}
		}
	}
}

// queuing5000 is the layout of the Nexus 5000 and 6000, and of the 3000 up to release 6.
var queuing5000 = &layout{kind: queuingKind, rules: []rule{
	{line: `(?:interface )?{port} (?:queuing information|tx queuing)`, opens: true},
	{line: `(?P<qosgrp>[0-7]) wrr {bandwidth}$`},
	{line: `(?P<qosgrp>[0-7]) priority\b`, then: func(r *reader, _ []string) { r.set("priority", "1") }},
	{line: `qos-group (?P<qosgrp>\d+):?$`, first: func(r *reader) { r.queueSizes = nil }},
	{line: `q-size: (\d+),(?: q-size-40g: (\d+),)? (?:hw )?mtu: (?:\d+ \()?(?P<class_mtu>\d+)`, awaits: "Per-priority-pause status",
		then: func(r *reader, match []string) { r.queueSizes = match[1:3] }},
	{line: `hw mtu: (?:\d+ \()?(?P<class_mtu>\d+)`},
	{line: `drop-type: (no-drop|drop), xon: (\d+), xoff: (\d+)`, then: (*reader).readDropType},
	{line: `per-priority-pause status`, awaits: nothingMore},
	{line: `((?:[um]cast )?(?:pkts|bytes) [a-z -]+):(.*)`, then: func(r *reader, match []string) {
		r.groupStatistic(match[1], strings.TrimSpace(match[2]))
	}},
}}

func (r *reader) readDropType(match []string) {
	r.flag(&r.class().NoDrop, match[1], "no-drop", "drop")
	// Early releases print cells, whose size they do not give. No threshold in bytes is below one frame.
	const leastInBytes = 1500
	if xoff, ok := r.number(match[3], largestAmount); !ok || xoff < leastInBytes || !r.class().NoDrop.V {
		return
	}
	r.set("resume_threshold", match[2])
	r.set("pause_threshold", match[3])
	if r.queueSizes == nil {
		return
	}
	switch size, at40G, rate := r.queueSizes[0], r.queueSizes[1], r.thePort().Rate; {
	case at40G == "" || at40G == size || rate.Known && rate.V < 40*unit.Gbps:
		r.set("buffer_size", size)
	case rate.V == 40*unit.Gbps:
		r.set("buffer_size", at40G)
	}
}
