package nxshow

import (
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/seen"
)

// A statistic is one row of a group's box.
type statistic struct {
	kind, units string
	value       uint64
}

// statisticsOf has no row of marks for a switch that does not count them.
func statisticsOf(port *seen.SwitchPort, c *seen.Class) []statistic {
	drops := grouped(port, seen.EgressDrops, c.Group)
	rows := []statistic{
		{"Tx", "Pkts", grouped(port, seen.TxPackets, c.Group)},
		{"Tx", "Byts", grouped(port, seen.TxBytes, c.Group)},
		{"WRED/AFD & Tail Drop", "Pkts", drops - min(drops, grouped(port, seen.WatchdogDrops, c.Group))},
		{"Q Depth", "Byts", uint64(c.Depth.V)},
		{"WD & Tail Drop", "Pkts", drops},
	}
	if marks, counted := port.Counts.OfGroup(seen.ECNMarked, c.Group); counted {
		rows = append(rows, statistic{"ECN", "Pkts", marks.Value})
	}
	return rows
}

// schedule spells a class's bandwidth and priority level, of which it has one.
func schedule(c *seen.Class) (bandwidth, level string) {
	if c.Strict.V > 0 {
		return "-", orDash(c.Strict)
	}
	return orDash(c.Weight), "-"
}

// groupPausedBy returns group 0 for a priority without PFC, as the switch does.
func groupPausedBy(port *seen.SwitchPort, priority device.Priority) device.Group {
	for _, c := range port.Classes {
		if c.Priority.Known && c.Priority.V == priority {
			return c.Group
		}
	}
	return 0
}

func (p *page) queuing() {
	border := "+" + strings.Repeat("-", 61) + "+"
	p.line("slot  1\n=======")
	for _, port := range p.Ports {
		p.line("\nEgress Queuing for %s [Interface]", port.Name)
		p.line("QoS-Group# Bandwidth%% PrioLevel                Shape\n%38s %12s %12s", "Min", "Max", "Units")
		for _, c := range slices.Backward(port.Classes) {
			bandwidth, level := schedule(c)
			p.line("%7d %13s %9s %11s %12s %5s", c.Group, bandwidth, level, "-", "-", "-")
		}
		for _, c := range port.Classes {
			p.line("%s\n|%39s %d%20s|\n%[1]s\n|%27[4]s|  Unicast       |Multicast       |\n%[1]s", border, "QOS GROUP", c.Group, "")
			for _, s := range statisticsOf(port, c) {
				p.line("|%26s |%16d|%16d|", s.kind+" "+s.units, s.value, 0)
			}
		}
		p.line("%s\n\nIngress Queuing for %s", border, port.Name)
		p.line("QoS-Group#                 Pause\n           Buff Size       Pause Th      Resume Th")
		for _, c := range slices.Backward(port.Classes) {
			p.line("%7d %14s %12s %12s", c.Group, orDash(c.Buffer), orDash(c.XOFF), orDash(c.XON))
		}
		p.line("\nPer Port Ingress Statistics\n%s %27d\n", overflow, own(port, seen.IngressDrops))
		p.line("PFC Statistics\nTxPPP: %20d,   RxPPP: %20d", own(port, seen.PauseTx), own(port, seen.PauseRx))
		p.line("PFC_COS QOS_Group   TxPause             TxCount   RxPause             RxCount")
		for priority := range device.Priority(device.Priorities) {
			p.line("%7d %9d %9s %19d %9s %19d", priority, groupPausedBy(port, priority),
				"Inactive", prioritised(port, seen.PauseTx, priority), "Inactive", prioritised(port, seen.PauseRx, priority))
		}
	}
}

func (p *page) queuing5000() {
	for _, port := range p.Ports {
		p.line("%s queuing information:\n  TX Queuing\n    qos-group  sched-type  oper-bandwidth", port.Name)
		for _, c := range port.Classes {
			p.line("%9d %12s %13d", c.Group, either(c.Strict.V > 0, "priority", "WRR"), c.Weight.V)
		}
		p.line("\n  RX Queuing")
		for _, c := range port.Classes {
			p.line("    qos-group %d", c.Group)
			p.line("    q-size: %d, HW MTU: %d (%[2]d configured)", c.Buffer.V, c.MTU.V)
			p.line("    drop-type: %s, xon: %d, xoff: %d\n    Statistics:", either(c.NoDrop.V, "no-drop", "drop"), c.XON.V, c.XOFF.V)
			const row = "        %-40s: %v"
			p.line(row, "Pkts sent to the port", grouped(port, seen.TxPackets, c.Group))
			p.line(row, "Pkts discarded on ingress", grouped(port, seen.IngressDrops, c.Group))
			p.line(row+"\n", "Per-priority-pause status", "Rx (Inactive), Tx (Inactive)")
		}
	}
}

func enabled(on seen.Fact[bool]) string { return either(on.V, "Enabled", "Disabled") }

func watchdogState(port *seen.SwitchPort, g device.Group) string {
	return either(grouped(port, seen.WatchdogShutdowns, g) > grouped(port, seen.WatchdogRestores, g), "Shutdown", "Active")
}

func (p *page) pfcQueue() {
	border := "+" + strings.Repeat("-", 52) + "+"
	p.line("Global watch-dog interval [%s]", enabled(p.Watchdog))
	for _, port := range p.Ports {
		p.line("\n%s Interface PFC watchdog: [%s]", port.Name, enabled(port.Watchdog))
		for _, c := range port.Classes {
			if !c.NoDrop.V {
				continue
			}
			const row = "|%31s|%20d|"
			p.line("%s\n| QOS GROUP %d [%s] PFC [YES] PFC-COS [%d]\n%[1]s", border, c.Group, watchdogState(port, c.Group), c.Priority.V)
			p.line(row, "Shutdown", grouped(port, seen.WatchdogShutdowns, c.Group))
			p.line(row, "Restored", grouped(port, seen.WatchdogRestores, c.Group))
			p.line(row+"\n%s", "Aggregate pkts dropped", grouped(port, seen.WatchdogDrops, c.Group), border)
		}
	}
}
