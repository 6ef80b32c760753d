package profile

import (
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/unit"
)

// Nexus5600 names the Nexus 5600 and 6000 family.
const Nexus5600 = "nexus-5600"

// Figures of the Nexus 5600 that its config lines are read against (netmemo.github.io/post/n5600-buffering).
const (
	Nexus5600Cell            = 320 * unit.Byte
	Nexus5600DefaultVOQCells = 1024
	Nexus5600MostVOQCells    = 16384
)

func nexus5600() *Platform {
	const (
		tac      = "Cisco TAC note 200401"
		netmemo  = "netmemo.github.io/post/n5600-buffering"
		recalled = "recalled; not checked against Cisco's guide"
		asics    = 8 // of three 40G ports each, on a 5624Q
	)
	return &Platform{
		Name:    Nexus5600,
		Summary: "Nexus 5600 and 6000: ingress VOQs, a finite egress queue, and a marker that is not documented",
		Lacks: map[string]string{
			"ecn.pmax":   "its hardware random-detect takes no probability",
			"ecn.weight": "its hardware random-detect takes no weight",
			"pfc.alpha":  "its pause thresholds are fixed; set pfc.xoff",
		},
		Unknowns: nexus5600Unknowns(),
		chassis: func(sw *device.Switch) {
			sw.Architecture = setting.Documented(device.IngressVOQ, tac)
			sw.Cell = setting.Documented(Nexus5600Cell, netmemo)
			sw.Buffer = setting.Documented(asics*48840*Nexus5600Cell, netmemo)
			sw.Slices = setting.Documented(asics, tac)
			sw.SlicePorts = setting.Documented(3, tac)
			sw.Latency = setting.Assumed(unit.Microsecond, recalled)
		},
		port: func(port *device.Port, rate unit.Rate) {
			port.Marker.Watches = setting.Assumed(device.WatchProxy, recalled)
			port.Marker.Unit = setting.Assumed(device.InBytes, recalled)
			port.Marker.At = setting.Assumed(device.AtDequeue, "unknown")
			port.VOQ.Limit = setting.Documented(unit.Bytes(0), netmemo)
			port.VOQ.PauseAt = setting.Assumed(device.PauseAtIngress, "unknown")
			port.VOQ.EgressQueue = setting.Assumed(640*unit.KB, recalled)
			if rate < 40*unit.Gbps {
				port.VOQ.EgressQueue.V = 363 * unit.KB
			}
		},
		class: func(class *device.Class, _ unit.Rate) {
			const buffer, pause, resume = 165120, 88320, 62720
			class.MTU = setting.Assumed(1500*unit.Byte, recalled)
			class.QueueAlpha = setting.Documented(unit.Factor(1), netmemo)
			class.PFC.Reserve = setting.Documented(312*Nexus5600Cell, netmemo)
			class.PFC.Headroom = setting.Assumed(device.Headroom{Bytes: buffer - pause}, recalled)
			staticPFC(&class.PFC, pause, resume, recalled)
			class.ECN.Pmax = setting.Assumed(unit.Fraction(1), "the command takes no probability")
		},
	}
}

func nexus5600Unknowns() []Unknown {
	thresholdUnit := func(isMechanism bool) Unknown {
		return Unknown{Question: "the unit of the marking thresholds", Mechanism: isMechanism, Answers: []Answer{
			answer("in bytes", "marker.unit", "bytes"),
			answer("in cells", "marker.unit", "cells"),
		}}
	}
	feed := Unknown{Question: "what feeds the proxy queue", Mechanism: true, Answers: []Answer{
		answer("fed at transmit", "marker.at", "dequeue"),
		answer("fed at enqueue", "marker.at", "enqueue"),
		{Label: "fed at line rate", Set: []Assignment{{"marker.at", "enqueue"}, {"voq.speedup", "1"}}},
	}}
	overhead := Unknown{Question: "whether the proxy queue counts preamble and gap", Answers: []Answer{
		answer("gap not counted", "marker.proxy.counts_gap", "false"),
		answer("gap counted", "marker.proxy.counts_gap", "true"),
	}}
	return []Unknown{
		{Question: "which queue the marker watches", Mechanism: true, Answers: []Answer{
			answer("proxy queue", "marker.watches", "proxy", feed, overhead, thresholdUnit(false)),
			answer("egress queue", "marker.watches", "egress", thresholdUnit(true)),
			answer("VOQs", "marker.watches", "voq", thresholdUnit(true)),
		}},
		{Question: "how classes divide a port's egress buffer", Answers: []Answer{
			answer("640 KB egress", "voq.egress_queue", "640KB"),
			answer("80 KB egress", "voq.egress_queue", "80KB"), // an eighth for each of eight queues
		}},
		{Question: "where an ingress pauses", Answers: []Answer{
			answer("pause at xoff", "voq.pause_at", "ingress"),
			answer("pause at voq-limit", "voq.pause_at", "voq-limit"),
		}},
	}
}
