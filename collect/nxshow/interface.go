package nxshow

import (
	"strings"

	"github.com/rocelab/rocelab/fabric/seen"
)

var interfaces = &layout{kind: "show interface", rules: []rule{
	{
		line: `(?P<port>[a-z][\w/.-]*\d) is (?:administratively )?(?P<state>up|down|trunking)\b`, opens: true, above: `hardware: `, enters: "head",
		then: func(r *reader, _ []string) {
			if r.awaited = nothingMore; r.port.Name != "" {
				r.awaited = "the Tx pause count of " + r.port.Name
			}
		},
	},
	{line: `belongs to {eth_bundle}$`},
	{line: `members in this channel:{eth_members...}`},
	{line: `hardware: .*address: {eth_hw_addr}(?: |$)`},
	{line: `description:{desc...}`},
	{line: `mtu {eth_mtu} bytes,? bw {eth_bw} kbit`},
	{line: `input flow-control is {eth_in_flowctrl}, output flow-control is {eth_out_flowctrl}$`},
	{line: `last clearing of .show interface. counters:?{eth_clear_counters...}`},
	{line: `load-interval #[23]`, enters: "longer means"},
	{in: "head", line: `\d+ (?:seconds?|minutes?) input rate {eth_inrate1_bits} bits/sec`},
	{in: "head", line: `\d+ (?:seconds?|minutes?) output rate {eth_outrate1_bits} bits/sec`},
	{line: `{eth_inpkts} input packets {eth_inbytes} bytes`},
	{line: `{eth_outpkts} output packets {eth_outbytes} bytes`},
	{line: `\S+ runts \S+ giants {eth_crc} crc`},
	{line: `(?:.* )?{eth_indiscard} input discard`},
	{line: `(?:.* )?{eth_outdiscard} output discard`},
	{line: `{eth_inpause} rx pause`},
	{line: `{eth_outpause} tx pause`, awaits: nothingMore},
	{line: `ucast:`}, // ends a VLAN's block, and is not to be taken for a config
}}

// errorColumns gives the fields of the columns that are read.
var errorColumns = map[string]string{"fcs-err": "eth_fcs_err", "outdiscards": "eth_outdisc", "indiscards": "eth_indisc"}

var errorCounters = &layout{kind: "show interface counters errors", rules: []rule{
	{line: `port ((?:align-err|single-col|giants|indiscards|stomped-crc)\b.*)`, opens: true, then: func(r *reader, match []string) {
		r.columns = strings.Fields(strings.ToLower(match[1]))
	}},
	{line: `port `, first: func(r *reader) { r.columns = nil }},
	{line: `(` + portPattern + `)((?: [\d-]\S*)*)$`, then: (*reader).readErrorRow},
}}

func (r *reader) readErrorRow(match []string) {
	cells := strings.Fields(match[2])
	if r.columns == nil {
		return
	}
	if len(cells) != len(r.columns) {
		r.problem("the row of %s has %d values for %d columns: paste it as the switch printed it", match[1], len(cells), len(r.columns))
		return
	}
	r.selectPort(match[1])
	for i, column := range r.columns {
		if key := errorColumns[column]; key != "" {
			r.set(key, cells[i])
		}
	}
}

var portChannels = &layout{kind: "show port-channel summary", rules: []rule{
	{line: `(?:\d+ )?(?P<port>po\d+)\((\w+)\) (?:eth|lacp|none|static)\b{eth_members...}`, opens: true, then: func(r *reader, match []string) {
		r.setChannelState(match[2])
	}},
	{line: `(?P<eth_members>e[a-z]*\d+/[\d/]+\(.*)`},
}}

// setChannelState reads flags such as SU, for switched and up.
func (r *reader) setChannelState(flags string) {
	if flags != "" {
		r.thePort().Up = shown(r, strings.Contains(flags, "U"))
	}
}

func (r *reader) addMembers(list string) {
	if channel := r.thePort().Name; channel != "" {
		for _, name := range anyPort.FindAllString(list, -1) {
			r.portNamed(name).Channel = seen.Shown(channel, r.at)
		}
	}
}

func (r *reader) setChannel(name string) {
	if strings.Trim(name, "0123456789") == "" { // some releases' JSON has only the number
		name = "Po" + name
	}
	if channel := channelPort.FindStringSubmatch(name); channel != nil {
		r.thePort().Channel = shown(r, "port-channel"+channel[1])
	}
}
