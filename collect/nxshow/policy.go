package nxshow

import (
	"regexp"
	"strings"

	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
)

var policyMap = &layout{kind: "show policy-map interface", rules: []rule{
	{line: `{port}$`, opens: true, above: `service-policy \(`, enters: "other"},
	{line: `(?P<port>(?:vlan|mgmt|nve) ?\d+|\S+/\d+\.\d+)$`, enters: "other"},
	{line: `service-policy \(queuing\) output`, enters: "output"},
	{line: `service-policy \(queuing\) input`, enters: "input"},
	{line: `service-policy`, enters: "other"},
	{line: `class-map \(\w+\): ?(\S*)`, then: (*reader).selectClassMap},
	{line: `match: qos-group (?P<qosgrp>\d)$`},
	{in: "output", line: `bandwidth (?:remaining )?percent {bandwidth}$`, then: keepStrict},
	{in: "output", line: `priority(?: level (\d))?$`, then: func(r *reader, match []string) {
		r.level = max(match[1], "1")
		keepStrict(r, nil)
	}},
	{
		in:   "output",
		line: `random-detect minimum-threshold (\d+) (\w+) maximum-threshold (\d+) (\w+)(?: drop-probability (\d+))?(.*)`,
		then: (*reader).readWRED,
	},
	{in: "output", line: `queue dropped pkts ?: ?(\S*)`, then: counted(seen.EgressDrops)},
	{in: "input", line: `queue dropped pkts ?: ?(\S*)`, then: counted(seen.IngressDrops)},
	{in: "output", line: `queue depth in bytes ?: ?(\S*)`, then: func(r *reader, match []string) { r.groupStatistic("Q Depth Byts", match[1]) }},
	// These are matched so that they are not taken for a config. The pause thresholds here are the
	// typed ones; `show queuing interface` has those in force.
	{line: `(?:match:|set|bandwidth|priority|pause|shape|police|queue-limit|random-detect|afd|mtu)(?: |$)`},
}}

func counted(m seen.Measure) func(*reader, []string) {
	return func(r *reader, match []string) { ofGroup(m, "queue dropped pkts")(r, match[1]) }
}

// fixedClass gives the group of the classes that every switch has.
var fixedClass = regexp.MustCompile(`^(?:c-(?:in|out)-(?:8q-)?q([0-7])|c-(?:in|out)-(?:8q-)?q-default|class-default)$`)

func (r *reader) selectClassMap(match []string) {
	r.level = ""
	group := "none"
	if fixed := fixedClass.FindStringSubmatch(match[1]); fixed != nil {
		group = max(fixed[1], "0")
	}
	r.selectGroup(group)
}

// keepStrict holds a class's priority level against a bandwidth line that follows it.
func keepStrict(r *reader, _ []string) { r.set("priority", r.level) }

// sizeUnits leaves out packets, whose size the switch does not show.
var sizeUnits = map[string]unit.Bytes{"bytes": unit.Byte, "kbytes": unit.KB, "mbytes": unit.MB}

func (r *reader) readWRED(match []string) {
	class := r.class()
	class.ECN = shown(r, strings.Contains(strings.ToLower(match[6])+" ", " ecn "))
	if low, high := sizeUnits[strings.ToLower(match[2])], sizeUnits[strings.ToLower(match[4])]; low > 0 && high > 0 {
		amount(r, &class.Kmin, match[1], low)
		amount(r, &class.Kmax, match[3], high)
	}
	amount(r, &class.Pmax, match[5], 1)
}
