package nxshow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A form is how one command's output is written. Without json, it is text only.
type form struct {
	command    string
	text, json func(*page)
	absent     func(*seen.Switch) bool
}

func is5000(sw *seen.Switch) bool    { return sw.Platform.V == profile.Nexus5600 }
func isNot5000(sw *seen.Switch) bool { return !is5000(sw) }

var forms = []form{
	{command: version.kind, text: (*page).version, json: (*page).versionJSON},
	{command: interfaces.kind, text: (*page).interfaces, json: (*page).interfacesJSON},
	{command: errorCounters.kind, text: (*page).errors, json: (*page).errorsJSON},
	{command: pfcTable.kind, text: (*page).pfcTable},
	{command: pfcDetail.kind, text: (*page).pfcDetail, absent: is5000},
	{command: "show queuing", text: (*page).queuing, json: (*page).queuingJSON, absent: is5000},
	{command: queuingKind, text: (*page).queuing, json: (*page).queuingJSON, absent: is5000},
	{command: queuingKind, text: (*page).queuing5000, absent: isNot5000},
	{command: pfcQueue.kind, text: (*page).pfcQueue, json: (*page).pfcQueueJSON, absent: is5000},
	{command: pfcQueue.kind + " detail", text: (*page).pfcQueue, json: (*page).pfcQueueJSON, absent: is5000},
	{command: bufferPools.kind, text: (*page).pools, json: (*page).poolsJSON, absent: is5000},
	{command: bufferMonitor.kind + " all", text: (*page).bufferMonitor, absent: isNot5000},
	{command: lldp.kind, text: (*page).lldpBrief},
	{command: lldp.kind + " detail", text: (*page).lldp, json: (*page).lldpJSON},
	{command: portChannels.kind, text: (*page).portChannels},
}

// Commands lists those that Write answers for a switch, each written out in full.
func Commands(sw *seen.Switch) (commands []string) {
	for _, f := range forms {
		if f.absent == nil || !f.absent(sw) {
			commands = append(commands, f.command)
		}
	}
	return commands
}

// Write returns what a switch would print for a command, which may end in " | json". Read gives it back.
// It is not known if the switch's family lacks it.
func Write(command string, sw *seen.Switch) (reply string, known bool) {
	command, asJSON := strings.CutSuffix(command, " | json")
	i := slices.IndexFunc(forms, func(f form) bool { return f.command == command && (f.absent == nil || !f.absent(sw)) })
	if i < 0 || asJSON && forms[i].json == nil {
		return "", false
	}
	p := sparePages.Get().(*page)
	defer sparePages.Put(p)
	p.Switch, p.out = sw, p.out[:0]
	if asJSON {
		forms[i].json(p)
	} else {
		forms[i].text(p)
	}
	return string(p.out), true
}

// A page is output that is being written.
type page struct {
	*seen.Switch
	out []byte
}

// sparePages save a lab from growing a buffer to half a megabyte for each reply.
var sparePages = sync.Pool{New: func() any { return &page{} }}

func (p *page) line(format string, args ...any) {
	p.out = append(fmt.Appendf(p.out, format, args...), '\n')
}

func (p *page) rule(mark string, width int) { p.line("%s", strings.Repeat(mark, width)) }

// own, grouped and prioritised return zero for a count that the port lacks.
func own(port *seen.SwitchPort, m seen.Measure) uint64 {
	count, _ := port.Counts.Of(m)
	return count.Value
}

func grouped(port *seen.SwitchPort, m seen.Measure, g device.Group) uint64 {
	count, _ := port.Counts.OfGroup(m, g)
	return count.Value
}

func prioritised(port *seen.SwitchPort, m seen.Measure, p device.Priority) uint64 {
	count, _ := port.Counts.OfPriority(m, p)
	return count.Value
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

// orDash spells a number, or the dash that stands where there is none.
func orDash[T ~int | ~int64](fact seen.Fact[T]) string {
	if !fact.Known {
		return "-"
	}
	return fmt.Sprint(int64(fact.V))
}

func short(port string) string {
	return strings.Replace(strings.Replace(port, "Ethernet", "Eth", 1), "port-channel", "Po", 1)
}

// dotted turns aa:bb:cc:dd:ee:ff into aabb.ccdd.eeff, and leaves anything else.
func dotted(mac string) string {
	if seen.MAC(mac) != mac || mac == "" {
		return mac
	}
	digits := strings.ReplaceAll(mac, ":", "")
	return digits[:4] + "." + digits[4:8] + "." + digits[8:]
}

const software = "Cisco Nexus Operating System (NX-OS) Software"

func (p *page) uptime() (days, hours, minutes, seconds int64) {
	s := int64(p.Uptime.V / time.Second)
	return s / 86400, s / 3600 % 24, s / 60 % 60, s % 60
}

func (p *page) version() {
	p.line("%s\n\nSoftware\n  %s version %s", software, either(is5000(p.Switch), "system:   ", "NXOS:"), p.Release.V)
	p.line("\nHardware\n  cisco %s Chassis\n\n  Device name: %s\n", p.Model.V, p.Name.V)
	days, hours, minutes, seconds := p.uptime()
	p.line("Kernel uptime is %d day(s), %d hour(s), %d minute(s), %d second(s)", days, hours, minutes, seconds)
}

func (p *page) interfaces() {
	for _, port := range p.Ports {
		p.line("%s is %s\nadmin state is up, Dedicated Interface", port.Name, either(port.Up.V, "up", "down (Link not connected)"))
		if port.Channel.Known {
			p.line("  Belongs to %s", short(port.Channel.V))
		}
		p.line("  Hardware: %d Ethernet, address: %s (bia %[2]s)", port.Rate.V/unit.Mbps, dotted(port.MAC.V))
		p.line("  MTU %d bytes, BW %d Kbit , DLY 10 usec", port.MTU.V, port.Rate.V/1000)
		p.line("  Input flow-control is %s, output flow-control is %s", either(port.ObeysLinkPause.V, "on", "off"), either(port.SendsLinkPause.V, "on", "off"))
		p.line("  Last clearing of \"show interface\" counters %s", port.Cleared.V)
		p.line("  RX\n    %d input packets  %d bytes", own(port, seen.RxPackets), own(port, seen.RxBytes))
		p.line("    0 runts  0 giants  %d CRC  0 no buffer", own(port, seen.CRCErrors))
		p.line("    0 input with dribble  %d input discard\n    %d Rx pause", own(port, seen.IngressDrops), own(port, seen.LinkPauseRx))
		p.line("  TX\n    %d output packets  %d bytes", own(port, seen.TxPackets), own(port, seen.TxBytes))
		p.line("    0 lost carrier  0 no carrier  0 babble  %d output discard\n    %d Tx pause\n", own(port, seen.EgressDrops), own(port, seen.LinkPauseTx))
	}
}

func (p *page) errors() {
	const row = "%-12s %10v %10v %10v %10v %10v %11v"
	p.rule("-", 80)
	p.line(row, "Port", "Align-Err", "FCS-Err", "Xmit-Err", "Rcv-Err", "UnderSize", "OutDiscards")
	p.rule("-", 80)
	for _, port := range p.Ports {
		damaged := own(port, seen.CRCErrors)
		p.line(row, short(port.Name), 0, damaged, 0, damaged, 0, own(port, seen.EgressDrops))
	}
	p.line("")
	p.rule("-", 80)
	p.line("%-12s %10s", "Port", "InDiscards")
	p.rule("-", 80)
	for _, port := range p.Ports {
		p.line("%-12s %10d", short(port.Name), own(port, seen.IngressDrops))
	}
}

func pfcMode(port *seen.SwitchPort) string {
	mode := cmp.Or(port.PFCMode.V, "auto")
	return strings.ToUpper(mode[:1]) + mode[1:]
}

func bitmap(port *seen.SwitchPort) string {
	return either(port.PFCActive.V, fmt.Sprintf("(%x)", uint8(port.PFCPriorities.V)), "")
}

func (p *page) pfcTable() {
	p.rule("=", 60)
	p.line("Port               Mode Oper(VL bmap)  RxPPP      TxPPP")
	p.rule("=", 60)
	p.line("")
	for _, port := range p.Ports {
		p.line("%-18s %-4s %-3s %-10s %-10d %d",
			port.Name, pfcMode(port), either(port.PFCActive.V, "On", "Off"), bitmap(port), own(port, seen.PauseRx), own(port, seen.PauseTx))
	}
}

func (p *page) pfcDetail() {
	for _, port := range p.Ports {
		p.line("%s\n    Admin Mode: %s\n    Oper Mode: %s\n    VL bitmap: %s", port.Name, pfcMode(port), either(port.PFCActive.V, "On", "Off"), bitmap(port))
		p.line("    Total Rx PFC Frames: %d\n    Total Tx PFC Frames: %d", own(port, seen.PauseRx), own(port, seen.PauseTx))
		var heading, rx, tx string
		for priority := range device.Priority(device.Priorities) {
			heading += fmt.Sprintf("|  Priority%d  ", priority)
			rx += fmt.Sprintf("|%-13d", prioritised(port, seen.PauseRx, priority))
			tx += fmt.Sprintf("|%-13d", prioritised(port, seen.PauseTx, priority))
		}
		p.line("        %s|\n    Rx  %s\n    Tx  %s", heading, strings.TrimSpace(rx), strings.TrimSpace(tx))
	}
}

// neighbours yields each port's.
func (p *page) neighbours(yield func(*seen.SwitchPort, seen.Neighbour) bool) {
	for _, port := range p.Ports {
		for _, n := range port.Neighbours {
			if !yield(port, n) {
				return
			}
		}
	}
}

// advertised returns what a neighbour says that it runs, and its capabilities.
func advertised(n seen.Neighbour) (description, capabilities string) {
	return either(n.IsSwitch.V, software, "Linux"), either(n.IsSwitch.V, "B, R", "S")
}

func (p *page) lldp() {
	total := 0
	for port, n := range p.neighbours {
		description, capabilities := advertised(n)
		p.line("Chassis id: %s\nPort id: %s\nLocal Port id: %s", dotted(n.Chassis), dotted(n.Port), short(port.Name))
		p.line("Port Description: %s\nSystem Name: %s\nSystem Description: %s", cmp.Or(n.PortDescription, "null"), n.System, description)
		p.line("System Capabilities: %s\nEnabled Capabilities: %[1]s\n", capabilities)
		total++
	}
	p.line("Total entries displayed: %d", total)
}

func (p *page) lldpBrief() {
	const row = "%-20s %-15s %-10v %-11s %s"
	p.line(row, "Device ID", "Local Intf", "Hold-time", "Capability", "Port ID")
	total := 0
	for port, n := range p.neighbours {
		p.line(row, n.System, short(port.Name), 120, either(n.IsSwitch.V, "BR", "S"), dotted(n.Port))
		total++
	}
	p.line("Total entries displayed: %d", total)
}

func (p *page) portChannels() {
	p.line("Group Port-       Type     Protocol  Member Ports\n      Channel")
	p.rule("-", 80)
	var channels []string
	members := map[string]string{}
	for _, port := range p.Ports {
		if name := short(port.Channel.V); name != "" {
			if members[name] == "" {
				channels = append(channels, name)
			}
			members[name] += fmt.Sprintf("  %s(%s)", short(port.Name), either(port.Up.V, "P", "D"))
		}
	}
	for _, name := range channels {
		p.line("%-5s %-11s Eth      LACP    %s", name[len("Po"):], name+either(strings.Contains(members[name], "(P)"), "(SU)", "(SD)"), members[name])
	}
}

func (p *page) pools() {
	p.line("slot  1\n=======")
	for slice, pool := range p.Pools {
		p.line("\nINSTANCE: %d\n============\n\n  Output Shared Service Pool Buffer Utilization (in cells)\n%38s", slice, "SP-0")
		p.line("%-26s %11d\n%-26s %11d", "Total Instant Usage", pool.Used.V, "Remaining Instant Usage", pool.Free.V)
		p.line("%-26s %11d\n%-26s %11d", "Peak/Max Cells Used", pool.Peak.V, "Switch Cell Count", pool.Size.V)
	}
}

func (p *page) bufferMonitor() {
	for _, port := range p.Ports {
		p.line("Interface : %s\nSampling Mode : Slow (1 second)", short(port.Name))
		for _, sample := range port.Samples {
			p.line("%s Buffer Utilization Detected(in KB)\n%10s|\n%10.3f|", strings.ToUpper(sample.Buffer[:1])+sample.Buffer[1:], sample.Window, float64(sample.Used.V)/1000)
		}
		p.line("")
	}
}
