package nxshow

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
)

// A rowType says how to read one sort of JSON object.
type rowType struct {
	row string // the object's key; empty for any
	// with lists keys of which the object must have one, as commands share the names of rows.
	with string
	kind string // empty for rows inside another
	// keys are read in this order. key=field gives one to a field of another name.
	keys  string
	first func(r *reader)
	then  func(r *reader, row *node)
}

var rowTypes = []rowType{
	{
		with: "nxos_ver_str sys_ver_str kickstart_ver_str", kind: version.kind,
		keys: "kickstart_ver_str=nxos_ver_str sys_ver_str=nxos_ver_str nxos_ver_str chassis_id=model host_name",
		then: func(r *reader, row *node) {
			r.setUptime(r.value(row, "kern_uptm_days"), r.value(row, "kern_uptm_hrs"), r.value(row, "kern_uptm_mins"), r.value(row, "kern_uptm_secs"))
		},
	},
	{row: "ROW_module", keys: "module_number", then: func(r *reader, row *node) { r.setFrom(row, "glb_wd_status") }},
	{with: "glb_wd_status", kind: pfcQueue.kind, keys: "glb_wd_status"},
	{
		row: "ROW_interface", with: "eth_mtu eth_inbytes eth_outbytes", kind: interfaces.kind,
		keys: `interface=port state desc eth_bundle eth_members eth_hw_addr eth_mtu eth_bw eth_in_flowctrl eth_out_flowctrl
			eth_clear_counters eth_inrate1_bits eth_outrate1_bits eth_inpkts eth_inbytes eth_crc eth_indiscard eth_inpause
			eth_outpkts eth_outbytes eth_outdiscard eth_outpause`,
	},
	{row: "ROW_interface", with: "eth_fcs_err eth_outdisc eth_indisc", kind: errorCounters.kind, keys: "interface=port eth_fcs_err eth_outdisc eth_indisc"},
	{row: "ROW_pfc_interface", kind: pfcTable.kind, keys: "if_name_str=port admin oper rx_stats=rx_ppp tx_stats=tx_ppp", then: (*reader).readPausesByPriority},

	{row: "ROW_queuing_interface", with: "dir", kind: queuingKind, keys: "if_name_str=port tx_ppp rx_ppp", first: func(r *reader) { r.part = "" }},
	{row: "ROW_qosgrp_cfg", keys: "qosgrp bandwidth priority buffer_size pause_threshold resume_threshold"},
	{row: "ROW_qosgrp_egress_stats", keys: "eq_qosgrp=qosgrp"},
	{row: "ROW_qosgrp_egress_stats_entry", then: func(r *reader, row *node) {
		r.groupStatistic(r.value(row, "eq_stat_type")+r.value(row, "eq_stat_units"),
			r.value(row, "eq_oobfc_uc_stat_value"), r.value(row, "eq_mc_stat_value"), r.value(row, "eq_uc_stat_value"))
	}},
	{row: "ROW_ingress_stats_entry", then: portStatisticUnder("ip")},
	{row: "ROW_egress_stats_entry", then: portStatisticUnder("ep")},
	{row: "ROW_pfc_stats", keys: "cos pfc_qosgrp tx_pause_count rx_pause_count"},

	{row: "ROW_queuing_interface", with: "wd_status", kind: pfcQueue.kind, keys: "if_name_str=port wd_status"},
	{row: "ROW_qosgrp_stats", keys: "eq_qosgrp=qosgrp pfc_configured pfc_cos"},
	{row: "ROW_qosgrp_stats_entry", then: func(r *reader, row *node) {
		r.groupStatistic("Shutdown", r.value(row, "q_shutdown"))
		r.groupStatistic("Restored", r.value(row, "q_restored"))
		r.groupStatistic("Total pkts drained + dropped", r.value(row, "q_pkt_drained"), r.value(row, "q_pkt_dropped"))
		r.groupStatistic("Aggregate pkts dropped", r.value(row, "q_aggr_pkt_dropped"))
		r.groupStatistic("Aggregate Ingress pkts dropped", r.value(row, "q_ing_aggr_pkt_dropped"))
	}},
	{row: "ROW_instance", with: "max_cell_usage_drop_pg max_cell_usage_1", kind: bufferPools.kind, keys: "instance", then: (*reader).readPools},

	{
		row: "ROW_nbor_detail", kind: lldp.kind, first: meet(lldpProtocol),
		keys: "l_port_id=port chassis_id port_id port_desc sys_name sys_desc enabled_capability",
	},
	{
		row: "ROW_nbor", with: "l_port_id", kind: lldp.kind, first: meet(lldpProtocol),
		keys: "l_port_id=port chassis_id=sys_name port_id capability=enabled_capability enabled_capability",
	},
	{row: "ROW_cdp_neighbor_detail_info", kind: cdp.kind, first: meet(cdpProtocol), keys: cdpKeys, then: (*reader).readCapabilities},
	{row: "ROW_cdp_neighbor_brief_info", kind: cdp.kind, first: meet(cdpProtocol), keys: cdpKeys, then: (*reader).readCapabilities},
	{row: "ROW_channel", with: "port_channel", kind: portChannels.kind, keys: "port_channel=port", then: func(r *reader, row *node) {
		r.setChannelState(r.value(row, "status"))
	}},
	{row: "ROW_member", with: "port_status", keys: "port=eth_members"},
}

const cdpKeys = "intf_id=port device_id=sys_name sysname=sys_name port_id platform_id=sys_desc"

var (
	nxosJSON = regexp.MustCompile(`"(TABLE_\w+|\w+_ver_str|header_str|glb-wd-status)"`)
	gnmiJSON = regexp.MustCompile(`"updates?" *: *\[ *\{ *"(?i:path)"`)
)

// readJSON reports whether the document is a switch's.
func (r *reader) readJSON(doc *document) bool {
	isGNMI := gnmiJSON.MatchString(doc.text[:min(len(doc.text), longestLine)])
	if !isGNMI && !nxosJSON.MatchString(doc.text) {
		return false
	}
	r.close(false)
	for _, line := range doc.lines {
		r.used[line.At.Line] = "JSON"
	}
	switch root, offset, err := doc.parse(); {
	case isGNMI:
		r.refuse(doc, 0, "this is gNMI telemetry, which is not read: save `show interface` and `show queuing interface` from the switch instead")
	case !doc.closed && !r.section.last:
		r.skip(doc.position(0), r.section.command(), "its JSON stops early, so run it again after `terminal length 0`")
		r.understood[r.section] = true
	case !doc.closed:
		r.refuse(doc, int64(len(doc.text)), "the JSON is cut off here: save it again, after `terminal length 0`")
	case err != nil:
		r.refuse(doc, offset, fmt.Sprintf("the JSON is damaged (%v): save it again, as the switch printed it", err))
	default:
		r.readTree(doc, root)
	}
	return true
}

func (r *reader) refuse(doc *document, offset int64, why string) {
	r.found, r.understood[r.section], r.at = true, true, doc.position(offset)
	r.problem("%s", why)
}

func (r *reader) readTree(doc *document, root *node) {
	r.kind = ""
	r.visit(root, false)
	if r.close(false); r.kind != "" {
		return
	}
	kind := "JSON with " + clip(nxosJSON.FindStringSubmatch(doc.text)[1])
	if r.section.show != nil {
		kind = r.section.command()
	}
	r.understood[r.section] = true
	r.skip(doc.position(0), kind, "its JSON has none of the tables that are known; policy-maps and the buffer monitor are read as text only")
}

// visit reads an object's own values before the rows in it, whatever the order of its keys.
func (r *reader) visit(n *node, inKnownRow bool) {
	outer := r.subject
	if t := n.rowType(); t != nil && (t.kind != "" || inKnownRow || n.key == "ROW_module") {
		if r.at = n.at; t.kind != "" {
			r.begin(t.kind+" | json", n.at)
			inKnownRow = true
		}
		if t.first != nil {
			t.first(r)
		}
		for key := range strings.FieldsSeq(t.keys) {
			r.setFrom(n, key)
		}
		if t.then != nil {
			t.then(r, n)
		}
		r.addNeighbour()
	}
	for i := range n.members {
		if n.members[i].isObject {
			r.visit(&n.members[i], inKnownRow)
		}
	}
	r.subject = outer
}

func (n *node) rowType() *rowType {
	for i := range rowTypes {
		t := &rowTypes[i]
		if t.row != "" && t.row != n.key {
			continue
		}
		for key := range strings.SplitSeq(t.with, " ") {
			if key == "" || n.find(key) != nil {
				return t
			}
		}
	}
	return nil
}

// value returns what a row has under a key, and moves to its line.
func (r *reader) value(row *node, key string) string {
	member := row.find(key)
	if member == nil {
		return ""
	}
	r.at = member.at
	return member.value
}

func (r *reader) setFrom(row *node, key string) {
	key, name, _ := strings.Cut(key, "=")
	r.set(cmp.Or(name, key), r.value(row, key))
}

func portStatisticUnder(prefix string) func(*reader, *node) {
	return func(r *reader, row *node) {
		r.portStatistic(r.value(row, prefix+"_stat_type")+r.value(row, prefix+"_stat_units"), r.value(row, prefix+"_stat_value"))
	}
}

func (r *reader) readPausesByPriority(row *node) {
	for _, way := range []string{"rx", "tx"} {
		for priority := range device.Priority(device.Priorities) {
			r.priority = counter.Of(priority)
			r.set(way+"_pause_count", r.value(row, fmt.Sprintf("%s_ppp_cos_%d", way, priority)))
		}
	}
}

var (
	poolKey   = regexp.MustCompile(`^(total_instant_usage|rem_instant_usage|max_cell_usage|switch_cell_count)_(\w+)$`)
	poolNames = map[string]string{"drop_pg": "drop-pg", "no_drop_pg": "no-drop"}
)

func (r *reader) readPools(row *node) {
	for _, member := range row.members {
		if key := poolKey.FindStringSubmatch(member.key); key != nil {
			r.at = member.at
			r.setPool(cmp.Or(poolNames[key[2]], "pool "+key[2]), key[1], member.value)
		}
	}
}

func (r *reader) readCapabilities(row *node) {
	var all []string
	for _, member := range row.members {
		if member.key == "capability" {
			all = append(all, member.value)
		}
	}
	r.set("enabled_capability", strings.Join(all, " "))
}
