// Package profile holds hardware as data: switch platforms (platform.go and a file for each family)
// and NIC profiles (nic.go). Every value says whether it is documented or assumed.
package profile

import (
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A Platform is a set of values for the switch model.
type Platform struct {
	Name    string
	Summary string
	// Lacks gives, for each key that the platform does not have, the reason. Keys of a class are
	// given without classes.N, as in ecn.pmax.
	Lacks map[string]string
	// Unknowns are the open questions about the hardware, which explain tries in every combination.
	Unknowns []Unknown

	// These change the generic values, which are all assumed, into the platform's.
	chassis func(*device.Switch)
	port    func(*device.Port, unit.Rate)
	class   func(*device.Class, unit.Rate)
}

// Generic is the platform of a scenario that names none.
const Generic = "generic"

// Platforms returns every platform.
func Platforms() []*Platform {
	plain := &Platform{Name: Generic, Summary: "a plain output-queued switch with one shared buffer"}
	return slices.Concat([]*Platform{plain, nexus5600()}, cloudScale(), merchantSilicon(), []*Platform{hpccSwitch()})
}

// FindPlatform returns the platform of that name, in any letter case.
func FindPlatform(name string) (*Platform, bool) {
	for _, p := range Platforms() {
		if strings.EqualFold(p.Name, name) {
			return p, true
		}
	}
	return nil, false
}

const (
	typical   = "a typical value"
	paper     = "Zhu et al., SIGCOMM 2015"
	ieee8023  = "IEEE 802.3"
	allowance = "the IEEE 802.3 31B.3.7 allowance, as SONiC lists it; real ports may be quicker"
)

// Switch returns the platform's switch-wide values.
func (p *Platform) Switch() device.Switch {
	sw := device.Switch{
		Platform:     p.Name,
		Architecture: setting.Assumed(device.OutputQueued, typical),
		Buffer:       setting.Assumed(32*unit.MB, typical),
		Cell:         setting.Assumed(64*unit.Byte, "the shortest frame"),
		Slices:       setting.Assumed(1, "one pool"),
		SlicePorts:   setting.Assumed(1, "ports are dealt to slices in turn"),
		Latency:      setting.Assumed(500*unit.Nanosecond, typical),
		HashSeed:     setting.Assumed(device.SeedFromRun, "the real hash is not public"),
	}
	if p.chassis != nil {
		p.chassis(&sw)
	}
	return sw
}

// Port returns a port of the given speed as it leaves the factory: every frame in group 0, with PFC
// and ECN off. Either a device's config or SetUpRoCE goes on top.
func (p *Platform) Port(rate unit.Rate) device.Port {
	port := device.Port{
		Marker: device.Marker{
			Watches: setting.Assumed(device.WatchEgress, typical),
			At:      setting.Assumed(device.AtDequeue, "switches differ"),
			Unit:    setting.Assumed(device.InBytes, typical),
			Proxy: device.Proxy{
				Drain:        setting.Assumed(unit.Rate(0), "line rate until a config sets it"),
				CountsGap:    setting.Assumed(false, "queues count frames"),
				DrainsPaused: setting.Assumed(false, "a paused port carries nothing away"),
			},
		},
		VOQ: device.VOQ{
			Limit:       setting.Assumed(unit.Bytes(0), "none until a config sets it"),
			EgressQueue: setting.Assumed(100*unit.KB, typical),
			PauseAt:     setting.Assumed(device.PauseAtIngress, typical),
			Speedup:     setting.Assumed(unit.Factor(0), "the crossbar is never the bottleneck"),
		},
		Pause: standardPause(rate),
		Watchdog: device.Watchdog{
			Enabled: setting.Assumed(false, "off until configured"),
			Detect:  setting.Assumed(100*unit.Millisecond, "recalled NX-OS default"),
			Restore: setting.Assumed(unit.Second, "recalled NX-OS default"),
		},
		Wire: standardWire(),
	}
	for g := range port.Classes {
		port.Classes[g] = genericClass(device.Group(g))
		if p.class != nil {
			p.class(&port.Classes[g], rate)
		}
	}
	if p.port != nil {
		p.port(&port, rate)
	}
	return port
}

func genericClass(g device.Group) device.Class {
	return device.Class{
		CoS:        setting.Assumed(device.Priority(g), "the group's own number"),
		Weight:     setting.Assumed(1, "equal shares"),
		MTU:        setting.Assumed(9216*unit.Byte, "jumbo frames"),
		QueueAlpha: setting.Assumed(unit.Factor(1), "a lone queue may take half the pool"),
		PFC: device.PFC{
			Alpha:        setting.Assumed(unit.Factor(1.0/8), typical),
			ResumeOffset: setting.Assumed(3*unit.KB, "two MTUs, as in "+paper),
			Reserve:      setting.Assumed(unit.Bytes(0), "none"),
			Headroom:     setting.Assumed(device.Headroom{Auto: true}, "enough for the link"),
		},
		ECN: device.ECN{
			Kmin:       setting.Assumed(device.Threshold{Size: 5 * unit.KB}, "as in "+paper),
			Kmax:       setting.Assumed(device.Threshold{Size: 200 * unit.KB}, "as in "+paper),
			Pmax:       setting.Assumed(unit.Fraction(0.01), "as in "+paper),
			Weight:     setting.Assumed(0, "the instantaneous depth"),
			DropNonECT: setting.Assumed(true, "WRED drops what it cannot mark"),
		},
	}
}

// SetUpRoCE gives a port that has no config the usual setup for nic's traffic: DSCPs in groups by
// their top three bits, PFC and ECN for the RoCE class, and strict priority for CNPs.
func SetUpRoCE(port *device.Port, nic *device.NIC) {
	const usual = "the usual RoCE setup"
	for dscp := range port.ByDSCP {
		port.ByDSCP[dscp] = setting.Assumed(device.Group(nic.Label(device.DSCP(dscp)).CoS), usual)
	}
	roce, cnp := port.Classify(nic.RoCELabel()), port.Classify(nic.CNPLabel())
	port.Classes[roce].PFC.Enabled = setting.Assumed(true, usual)
	port.Classes[roce].ECN.Enabled = setting.Assumed(true, usual)
	if cnp != roce {
		port.Classes[cnp].Strict = setting.Assumed(1, usual)
	}
}

func standardWire() device.Wire {
	return device.Wire{Gap: setting.Documented(device.PreambleAndGap, ieee8023)}
}

func standardPause(rate unit.Rate) device.Pause {
	return device.Pause{
		Enabled:  setting.Assumed(true, "PFC is up at both ends"),
		Quanta:   setting.Assumed(65535, "the longest pause"),
		Refresh:  setting.Assumed(unit.Fraction(0.5), "recalled; vendors differ"),
		Reaction: setting.Assumed(rate.Transmit(responseQuanta(rate)*device.PauseQuantum), allowance),
		Frame:    setting.Documented(device.ShortestFrame, "IEEE 802.1Qbb"),
	}
}

// responseQuanta is how long a port may take to obey a pause, from sonic-swss's headroom script.
func responseQuanta(rate unit.Rate) unit.Bytes {
	for _, row := range []struct {
		upTo   unit.Rate
		quanta unit.Bytes
	}{{10, 67}, {25, 80}, {40, 118}, {50, 147}, {100, 394}, {200, 453}} {
		if rate <= row.upTo*unit.Gbps {
			return row.quanta
		}
	}
	return 905
}

// staticPFC replaces a class's dynamic threshold with recalled fixed ones.
func staticPFC(pfc *device.PFC, xoff, xon unit.Bytes, reason string) {
	pfc.Alpha = setting.Value[unit.Factor]{}
	pfc.XOFF = setting.Assumed(xoff, reason)
	pfc.XON = setting.Assumed(xon, reason)
}

func setRamp(ecn *device.ECN, kmin, kmax unit.Bytes, pmax unit.Fraction, reason string) {
	ecn.Kmin = setting.Assumed(device.Threshold{Size: kmin}, reason)
	ecn.Kmax = setting.Assumed(device.Threshold{Size: kmax}, reason)
	ecn.Pmax = setting.Assumed(pmax, reason)
}
