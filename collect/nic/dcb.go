package nic

import (
	"math/bits"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/fabric/device"
)

// dcbQuery is iproute2's tool, which hosts with the in-kernel driver have in place of mlnx_qos. See dcb-pfc(8) and dcb-app(8).
const dcbQuery kind = "dcb"

var dcbLayouts = []layout{
	line(dcbQuery, opens, `(?:pfc-cap .* )?prio-pfc((?: [0-7]:(?:on|off)){8})(?: delay \d+)?`, func(r *reader, m []string) {
		var enabled device.PrioritySet
		for entry := range strings.FieldsSeq(m[1]) {
			if strings.HasSuffix(entry, ":on") {
				enabled |= 1 << priority(entry)
			}
		}
		r.nic().PFCPriorities = here(r, enabled)
	}),
	line(dcbQuery, opens, `dscp-prio((?: \w+:[0-7])+)`, readDSCPRules),
}

// readDSCPRules takes the table of rules, any one of which makes a NIC trust DSCP. What becomes of a
// DSCP with no rule depends on the driver and on earlier rules, so only a whole table gives the map.
func readDSCPRules(r *reader, m []string) {
	var priorityOf [device.DSCPs]device.Priority
	var listed uint64
	rules, usual := strings.Fields(m[1]), true
	for _, rule := range rules {
		name, digit, _ := strings.Cut(rule, ":")
		dscp, err := strconv.ParseUint(name, 10, 6)
		if err != nil {
			r.note(r.at, dcbQuery, "it gives DSCPs by name: dcb -N prints their numbers")
			return
		}
		priorityOf[dscp], listed = priority(digit), listed|1<<dscp
		usual = usual && priorityOf[dscp] == device.Priority(dscp/8)
	}
	switch {
	case len(rules) == device.DSCPs && bits.OnesCount64(listed) == device.DSCPs:
		r.nic().PriorityOf = here(r, priorityOf)
	case !usual:
		r.note(r.at, dcbQuery, "its rules give the priority of some DSCPs only: mlnx_qos shows them all")
		return
	}
	r.nic().TrustsDSCP = here(r, true)
}
