package nxshow

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A field takes one value that the switch gave.
type field func(r *reader, value string)

// fields are named by their JSON keys, with _ for -. The few that only text has are named alike.
var fields = map[string]field{
	"port":          (*reader).selectPort,
	"qosgrp":        (*reader).selectGroup,
	"module_number": func(r *reader, v string) { r.module = clip(v) },
	"instance":      func(r *reader, v string) { r.slice = clip(v) },
	"cos": func(r *reader, v string) {
		n, ok := r.number(v, device.Priorities-1)
		r.priority = counter.Reading[device.Priority]{V: device.Priority(n), Known: ok}
	},

	"nxos_ver_str": func(r *reader, v string) { r.sw.Release = shown(r, clip(v)) },
	"model":        (*reader).setModel,
	"host_name":    (*reader).setName,

	"state":              func(r *reader, v string) { r.flag(&r.thePort().Up, v, "up", "down") },
	"desc":               func(r *reader, v string) { r.thePort().Description = shown(r, clip(v)) },
	"eth_clear_counters": func(r *reader, v string) { r.thePort().Cleared = shown(r, clip(v)) },
	"eth_in_flowctrl":    func(r *reader, v string) { r.flag(&r.thePort().ObeysLinkPause, v, "on", "off") },
	"eth_out_flowctrl":   func(r *reader, v string) { r.flag(&r.thePort().SendsLinkPause, v, "on", "off") },
	"eth_mtu":            func(r *reader, v string) { positive(r, &r.thePort().MTU, v, unit.Byte) },
	"eth_bw":             func(r *reader, v string) { positive(r, &r.thePort().Rate, v, 1000*unit.Bps) },
	"eth_inrate1_bits":   func(r *reader, v string) { amount(r, &r.thePort().RxLoad, v, unit.Bps) },
	"eth_outrate1_bits":  func(r *reader, v string) { amount(r, &r.thePort().TxLoad, v, unit.Bps) },
	"eth_bundle":         (*reader).setChannel,
	"eth_members":        (*reader).addMembers,
	"eth_hw_addr": func(r *reader, v string) {
		if mac := seen.MAC(v); mac != "" {
			r.thePort().MAC = shown(r, mac)
		}
	},
	"eth_inpkts":     ofPort(seen.RxPackets, "input packets"),
	"eth_inbytes":    ofPort(seen.RxBytes, "input bytes"),
	"eth_outpkts":    ofPort(seen.TxPackets, "output packets"),
	"eth_outbytes":   ofPort(seen.TxBytes, "output bytes"),
	"eth_crc":        ofPort(seen.CRCErrors, "CRC"),
	"eth_indiscard":  ofPort(seen.IngressDrops, "input discard"),
	"eth_outdiscard": ofPort(seen.EgressDrops, "output discard"),
	"eth_inpause":    ofPort(seen.LinkPauseRx, "Rx pause"),
	"eth_outpause":   ofPort(seen.LinkPauseTx, "Tx pause"),
	"eth_fcs_err":    ofPort(seen.CRCErrors, "FCS-Err"),
	"eth_indisc":     ofPort(seen.IngressDrops, "InDiscards"),
	"eth_outdisc":    ofPort(seen.EgressDrops, "OutDiscards"),

	"admin":          (*reader).setPFCMode,
	"oper":           (*reader).setPFCActive,
	"vl_bitmap":      (*reader).setPFCPriorities,
	"rx_ppp":         ofPort(seen.PauseRx, "RxPPP"),
	"tx_ppp":         ofPort(seen.PauseTx, "TxPPP"),
	"rx_pause_count": ofPriority(seen.PauseRx, "RxPPP"),
	"tx_pause_count": ofPriority(seen.PauseTx, "TxPPP"),
	"pfc_qosgrp":     (*reader).setGroupOfPriority,
	"glb_wd_status":  func(r *reader, v string) { r.flag(&r.sw.Watchdog, v, "enabled", "disabled") },
	"wd_status":      func(r *reader, v string) { r.flag(&r.thePort().Watchdog, v, "enabled", "disabled") },
	"pfc_configured": func(r *reader, v string) { r.flag(&r.class().NoDrop, v, "yes", "") }, // NO may only mean that the port has PFC off
	"pfc_cos": func(r *reader, v string) {
		if n, err := strconv.ParseUint(v, 10, 3); err == nil && r.class().NoDrop.V {
			r.class().Priority = shown(r, device.Priority(n))
		}
	},

	"bandwidth": func(r *reader, v string) {
		amount(r, &r.class().Weight, v, 1)
		r.class().Strict = shown(r, 0)
	},
	"priority":         func(r *reader, v string) { amount(r, &r.class().Strict, v, 1) },
	"class_mtu":        func(r *reader, v string) { positive(r, &r.class().MTU, v, unit.Byte) },
	"buffer_size":      func(r *reader, v string) { positive(r, &r.class().Buffer, v, unit.Byte) },
	"resume_threshold": func(r *reader, v string) { positive(r, &r.class().XON, v, unit.Byte) },
	"pause_threshold": func(r *reader, v string) {
		if positive(r, &r.class().XOFF, v, unit.Byte) {
			r.class().NoDrop = shown(r, true)
		}
	},

	"chassis_id":         ofNeighbour(func(n *neighbour) *string { return &n.Chassis }),
	"port_id":            ofNeighbour(func(n *neighbour) *string { return &n.Port }),
	"port_desc":          ofNeighbour(func(n *neighbour) *string { return &n.PortDescription }),
	"sys_name":           ofNeighbour(func(n *neighbour) *string { return &n.System }),
	"sys_desc":           ofNeighbour(func(n *neighbour) *string { return &n.software }),
	"enabled_capability": ofNeighbour(func(n *neighbour) *string { return &n.capabilities }),
}

// unknown is true of what a switch prints where it has no value.
func unknown(value string) bool {
	switch strings.ToLower(value) {
	case "", "-", "--", "n/a", "na", "null", "not advertised":
		return true
	}
	return false
}

func (r *reader) set(key, value string) {
	if value = strings.TrimSpace(value); !unknown(value) {
		fields[key](r, value)
	}
}

func shown[T any](r *reader, v T) seen.Fact[T] { return seen.Shown(v, r.at) }

// largestAmount is above any size or rate, and leaves room to scale it.
const largestAmount = 1e15

func (r *reader) number(value string, most uint64) (uint64, bool) {
	if unknown(value) {
		return 0, false
	}
	n, err := strconv.ParseUint(value, 10, 64)
	if err != nil || n > most {
		r.problem("%q is damaged: give it in plain digits, as the switch printed it", clip(value))
		return 0, false
	}
	return n, true
}

func amount[T ~int | ~int64](r *reader, fact *seen.Fact[T], value string, scale T) bool {
	n, ok := r.number(value, largestAmount/uint64(scale))
	if ok {
		*fact = shown(r, T(n)*scale)
	}
	return ok
}

// positive is for the amounts that a switch prints as 0 when there is none.
func positive[T ~int64](r *reader, fact *seen.Fact[T], value string, scale T) bool {
	return strings.Trim(value, "0") != "" && amount(r, fact, value, scale)
}

// flag leaves the fact as it is if the value is neither word.
func (r *reader) flag(fact *seen.Fact[bool], value, yes, no string) {
	if is := strings.EqualFold(value, yes); is || strings.EqualFold(value, no) {
		*fact = shown(r, is)
	}
}

var (
	frontPort    = regexp.MustCompile(`^Ethernet\d+(/\d+)+$`)
	channelPort  = regexp.MustCompile(`(?i)^po(?:rt-?channel)? ?(\d{1,4})$`)
	internalPort = regexp.MustCompile(`^ii\d{1,4}(/\d{1,4}){1,3}$`)
	anyPort      = regexp.MustCompile(`(?i)\b` + portPattern)
)

// KeptPort returns a port's full name, and the list of sw that it belongs in. That is nil for others,
// such as mgmt0, a VLAN or a subinterface.
func KeptPort(sw *seen.Switch, name string) (string, *[]*seen.SwitchPort) {
	if channel := channelPort.FindStringSubmatch(name); channel != nil {
		return "port-channel" + channel[1], &sw.Ports
	}
	if internalPort.MatchString(name) {
		return name, &sw.Internal
	}
	if name = nxos.CanonicalPort(name); frontPort.MatchString(name) {
		return name, &sw.Ports
	}
	return name, nil
}

// portNamed finds or adds a port. What is shown of others goes to a port that is not kept.
func (r *reader) portNamed(name string) *seen.SwitchPort {
	name, list := KeptPort(r.sw, name)
	if list == nil {
		return &seen.SwitchPort{}
	}
	if r.ports[name] == nil {
		r.ports[name] = &seen.SwitchPort{Name: name}
		*list = append(*list, r.ports[name])
	}
	return r.ports[name]
}

func (r *reader) selectPort(name string) {
	name, _, _ = strings.Cut(name, " Interface") // pfc-queue's JSON leaves a heading's words after it
	r.port, r.group = r.portNamed(name), counter.Reading[device.Group]{}
}

var onePort = regexp.MustCompile(`(?i)(?:^| )(` + portPattern + `)(?: [a-z -]*)?$`)

// thePort returns the port that the output has named, or else the one that its command did.
func (r *reader) thePort() *seen.SwitchPort {
	if r.port != nil {
		return r.port
	}
	if command := r.section.command(); onePort.MatchString(command) && !strings.ContainsAny(command, ",;") {
		r.port = r.portNamed(onePort.FindStringSubmatch(command)[1])
	} else {
		r.problem("no port is named for these values: include the heading or the command above them")
		r.port = &seen.SwitchPort{}
	}
	return r.port
}

var groupNumber = regexp.MustCompile(`(?i)^(?:qos group )?([0-7])\b`)

// selectGroup leaves the group unknown for the control and SPAN queues.
func (r *reader) selectGroup(name string) {
	r.group = counter.Reading[device.Group]{}
	if match := groupNumber.FindStringSubmatch(name); match != nil {
		r.group = counter.Of(device.Group(match[1][0] - '0'))
	}
}

// class returns the group's settings, which are not kept if the group is unknown.
func (r *reader) class() *seen.Class {
	if !r.group.Known {
		return &seen.Class{}
	}
	return r.thePort().EnsureClass(r.group.V)
}

func ofPort(m seen.Measure, label string) field {
	return func(r *reader, v string) { r.count(seen.Count{Measure: m, Label: label}, v) }
}

func ofPriority(m seen.Measure, label string) field {
	return func(r *reader, v string) {
		if r.priority.Known {
			r.count(seen.Count{Measure: m, Priority: r.priority, Label: label}, v)
		}
	}
}

func ofGroup(m seen.Measure, label string) field {
	return func(r *reader, v string) {
		if r.group.Known {
			r.count(seen.Count{Measure: m, Group: r.group, Label: label}, v)
		}
	}
}

// count replaces the reading under the same label. Among labels for one measure the largest goes
// last, where Counts.Of looks, so that a counter that misses some drops hides none.
func (r *reader) count(c seen.Count, value string) {
	var ok bool
	if c.Value, ok = r.number(value, 1<<63-1); !ok {
		return
	}
	c.At, c.Passing = r.at, strings.HasPrefix(c.Label, "Total pkts drained")
	port := r.thePort()
	place := len(port.Counts)
	for i := place - 1; i >= 0; i-- { // by index, as copying each count is most of the work
		switch o := &port.Counts[i]; {
		case o.Measure != c.Measure || o.Priority != c.Priority || o.Group != c.Group:
		case o.Label == c.Label:
			port.Counts, place = slices.Delete(port.Counts, i, i+1), place-1
		case o.Value > c.Value:
			place = i
		}
	}
	port.Counts = slices.Insert(port.Counts, place, c)
}
