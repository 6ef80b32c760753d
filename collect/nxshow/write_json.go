package nxshow

import (
	"cmp"
	"encoding/json/jsontext"
	"slices"
	"strconv"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/seen"
)

// A jsonPage writes `| json`: tables of rows, in which every value is a string.
type jsonPage struct{ *page }

// key starts a member, after a comma unless it is its object's first.
func (j jsonPage) key(prefix, name string) {
	if j.out[len(j.out)-1] != '{' {
		j.out = append(j.out, ", "...)
	}
	j.out = append(append(append(append(j.out, '"'), prefix...), name...), `": `...)
}

// text takes keys and values by turns.
func (j jsonPage) text(pairs ...string) {
	for pair := range slices.Chunk(pairs, 2) {
		j.key("", pair[0])
		j.out, _ = jsontext.AppendQuote(j.out, pair[1]) // bad UTF-8 is replaced
	}
}

func (j jsonPage) number(key string, value uint64) {
	j.key("", key)
	j.out = append(strconv.AppendUint(append(j.out, '"'), value, 10), '"')
}

func (j jsonPage) object(members func()) {
	j.out = append(j.out, '{')
	members()
	j.out = append(j.out, '}')
}

// table writes a lone row as an object and several as an array, as the switch does. Rows that are
// about a port each start a line, so that evidence can point at them.
func (j jsonPage) table[Row any](name string, rows []Row, write func(Row)) {
	if len(rows) == 0 {
		return
	}
	_, ofPorts := any(rows).([]*seen.SwitchPort)
	j.key("TABLE_", name)
	j.object(func() {
		j.key("ROW_", name)
		j.out = append(j.out, either(len(rows) > 1, "[", "")...)
		for i, row := range rows {
			j.out = append(append(j.out, either(i > 0, ",", "")...), either(ofPorts, "\n", "")...)
			j.object(func() { write(row) })
		}
		j.out = append(j.out, either(len(rows) > 1, "]", "")...)
	})
}

func (p *page) document(members func(jsonPage)) {
	j := jsonPage{p}
	j.object(func() { members(j) })
	p.line("")
}

func (p *page) moduleDocument(members func(jsonPage)) {
	p.document(func(j jsonPage) {
		j.table("module", []string{"1"}, func(module string) {
			j.text("module_number", module)
			members(j)
		})
	})
}

func (p *page) versionJSON() {
	p.document(func(j jsonPage) {
		j.text("header_str", software, either(is5000(p.Switch), "sys_ver_str", "nxos_ver_str"), p.Release.V, "chassis_id", p.Model.V+" Chassis", "host_name", p.Name.V)
		days, hours, minutes, seconds := p.uptime()
		j.number("kern_uptm_days", uint64(days))
		j.number("kern_uptm_hrs", uint64(hours))
		j.number("kern_uptm_mins", uint64(minutes))
		j.number("kern_uptm_secs", uint64(seconds))
	})
}

var interfaceCounts = []struct {
	key     string
	measure seen.Measure
}{
	{"eth_inpkts", seen.RxPackets}, {"eth_inbytes", seen.RxBytes}, {"eth_crc", seen.CRCErrors},
	{"eth_indiscard", seen.IngressDrops}, {"eth_inpause", seen.LinkPauseRx},
	{"eth_outpkts", seen.TxPackets}, {"eth_outbytes", seen.TxBytes},
	{"eth_outdiscard", seen.EgressDrops}, {"eth_outpause", seen.LinkPauseTx},
}

func (p *page) interfacesJSON() {
	p.document(func(j jsonPage) {
		j.table("interface", p.Ports, func(port *seen.SwitchPort) {
			j.text("interface", port.Name, "state", either(port.Up.V, "up", "down"), "admin_state", "up", "eth_hw_addr", dotted(port.MAC.V))
			if port.Channel.Known {
				j.text("eth_bundle", short(port.Channel.V))
			}
			j.number("eth_mtu", uint64(port.MTU.V))
			j.number("eth_bw", uint64(port.Rate.V/1000))
			j.text("eth_in_flowctrl", either(port.ObeysLinkPause.V, "on", "off"), "eth_out_flowctrl", either(port.SendsLinkPause.V, "on", "off"),
				"eth_clear_counters", port.Cleared.V)
			for _, c := range interfaceCounts {
				j.number(c.key, own(port, c.measure))
			}
		})
	})
}

func (p *page) errorsJSON() {
	p.document(func(j jsonPage) {
		j.table("interface", p.Ports, func(port *seen.SwitchPort) {
			j.text("interface", port.Name)
			j.number("eth_fcs_err", own(port, seen.CRCErrors))
			j.number("eth_outdisc", own(port, seen.EgressDrops))
			j.number("eth_indisc", own(port, seen.IngressDrops))
		})
	})
}

func (p *page) queuingJSON() {
	var twice []*seen.SwitchPort // a row for each direction
	for _, port := range p.Ports {
		twice = append(twice, port, port)
	}
	p.moduleDocument(func(j jsonPage) {
		egress := false
		j.table("queuing_interface", twice, func(port *seen.SwitchPort) {
			egress = !egress
			if j.text("dir", either(egress, "Egress", "Ingress"), "if_name_str", port.Name); egress {
				j.egress(port)
			} else {
				j.ingress(port)
			}
		})
	})
}

func (j jsonPage) egress(port *seen.SwitchPort) {
	j.table("qosgrp_cfg", port.Classes, func(c *seen.Class) {
		bandwidth, level := schedule(c)
		j.number("qosgrp", uint64(c.Group))
		j.text("bandwidth", bandwidth, "priority", level)
	})
	j.table("qosgrp_egress_stats", port.Classes, func(c *seen.Class) {
		j.number("eq-qosgrp", uint64(c.Group))
		j.table("qosgrp_egress_stats_entry", statisticsOf(port, c), func(s statistic) {
			j.text("eq-stat-type", s.kind, "eq-stat-units", s.units)
			j.number("eq-uc-stat-value", s.value)
		})
	})
}

var everyPriority = []device.Priority{0, 1, 2, 3, 4, 5, 6, 7}

func (j jsonPage) ingress(port *seen.SwitchPort) {
	pausing := slices.DeleteFunc(slices.Clone(port.Classes), func(c *seen.Class) bool { return !c.XOFF.Known })
	j.table("qosgrp_cfg", pausing, func(c *seen.Class) {
		j.number("qosgrp", uint64(c.Group))
		j.text("buffer-size", orDash(c.Buffer), "pause-threshold", orDash(c.XOFF), "resume-threshold", orDash(c.XON))
	})
	j.table("ingress_stats_entry", []uint64{own(port, seen.IngressDrops)}, func(drops uint64) {
		j.text("ip-stat-type", "Ingress Overflow Drop", "ip-stat-units", "Pkts")
		j.number("ip-stat-value", drops)
	})
	j.number("tx-ppp", own(port, seen.PauseTx))
	j.number("rx-ppp", own(port, seen.PauseRx))
	j.table("pfc_stats", everyPriority, func(priority device.Priority) {
		j.number("cos", uint64(priority))
		j.number("pfc-qosgrp", uint64(groupPausedBy(port, priority)))
		j.number("tx-pause-count", prioritised(port, seen.PauseTx, priority))
		j.number("rx-pause-count", prioritised(port, seen.PauseRx, priority))
	})
}

func (p *page) pfcQueueJSON() {
	p.moduleDocument(func(j jsonPage) {
		j.text("glb-wd-status", enabled(p.Watchdog))
		j.table("queuing_interface", p.Ports, func(port *seen.SwitchPort) {
			j.text("if_name_str", port.Name, "wd-status", enabled(port.Watchdog))
			noDrop := slices.DeleteFunc(slices.Clone(port.Classes), func(c *seen.Class) bool { return !c.NoDrop.V })
			j.table("qosgrp_stats", noDrop, func(c *seen.Class) {
				j.text("eq-qosgrp", strconv.Itoa(int(c.Group))+" ["+watchdogState(port, c.Group)+"]", "pfc-configured", "YES")
				j.number("pfc-cos", uint64(c.Priority.V))
				j.table("qosgrp_stats_entry", []device.Group{c.Group}, func(g device.Group) {
					j.number("q-shutdown", grouped(port, seen.WatchdogShutdowns, g))
					j.number("q-restored", grouped(port, seen.WatchdogRestores, g))
					j.number("q-aggr-pkt-dropped", grouped(port, seen.WatchdogDrops, g))
				})
			})
		})
	})
}

func (p *page) poolsJSON() {
	p.moduleDocument(func(j jsonPage) {
		j.table("instance", p.Pools, func(pool *seen.Pool) {
			j.number("instance", uint64(slices.Index(p.Pools, pool)))
			j.number("total_instant_usage_1", pool.Used.V)
			j.number("rem_instant_usage_1", pool.Free.V)
			j.number("max_cell_usage_1", pool.Peak.V)
			j.number("switch_cell_count_1", pool.Size.V)
		})
	})
}

func (p *page) lldpJSON() {
	var ports []*seen.SwitchPort
	var neighbours []seen.Neighbour
	for port, n := range p.neighbours {
		ports, neighbours = append(ports, port), append(neighbours, n)
	}
	p.document(func(j jsonPage) {
		j.table("nbor_detail", ports, func(port *seen.SwitchPort) {
			n := neighbours[0]
			neighbours = neighbours[1:]
			description, capabilities := advertised(n)
			j.text("chassis_id", dotted(n.Chassis), "port_id", dotted(n.Port), "l_port_id", short(port.Name), "port_desc", cmp.Or(n.PortDescription, "null"),
				"sys_name", n.System, "sys_desc", description, "system_capability", capabilities, "enabled_capability", capabilities)
		})
		j.number("neigh_count", uint64(len(ports)))
	})
}
