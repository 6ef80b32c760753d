package knob

import (
	"math"
	"slices"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios"
)

// hardware is what the fabrics allow, taken together.
type hardware struct {
	ports       []port     // one of each kind, slowest first
	step        unit.Bytes // thresholds are multiples of this
	frame       unit.Bytes // the longest that a NIC sends
	pool        unit.Bytes // the smallest shared pool
	fairShare   unit.Bytes // the most that every lossless port can hold at once
	lacksPmax   bool
	nic         *device.NIC // the first that runs DCQCN
	slowestHost unit.Rate
}

// A port is the RoCE class of a switch port.
type port struct {
	*device.Class
	rate       unit.Rate
	lossless   bool
	kmin, kmax unit.Bytes
}

func readHardware(all []*scenarios.Scenario) (*hardware, error) {
	h := &hardware{step: unit.Byte, pool: math.MaxInt64, fairShare: math.MaxInt64, slowestHost: math.MaxInt64}
	for _, s := range all {
		before := len(h.ports)
		h.readSwitches(s)
		if len(h.ports) == before {
			return nil, source.Problemf(source.Position{}, "%s has no switch, so there are no thresholds to tune: give it one", s.Name)
		}
		for p, nic := range s.Fabric.NICs {
			if nic == nil {
				continue
			}
			h.frame, h.slowestHost = max(h.frame, nic.LongestFrame()), min(h.slowestHost, s.Fabric.LinkAt(topology.PortID(p)).Rate)
			if h.nic == nil && nic.CC.V == device.UseDCQCN {
				h.nic = nic
			}
		}
	}
	if h.step == unit.Byte {
		h.step = unit.KB
	}
	slices.SortStableFunc(h.ports, func(a, b port) int { return int((a.rate - b.rate) / unit.Mbps) })
	return h, nil
}

func (h *hardware) readSwitches(s *scenarios.Scenario) {
	f, buffers := s.Fabric, s.Fabric.Buffers()
	seenSwitch, seenPort := map[*device.Switch]bool{}, map[*device.Port]bool{}
	for id, sw := range f.Switches {
		if sw == nil {
			continue
		}
		if !seenSwitch[sw] {
			seenSwitch[sw] = true
			h.readChassis(sw)
		}
		pools := buffers.Pools(topology.NodeID(id))
		sharing := make([]unit.Bytes, len(pools))
		for _, p := range f.Nodes[id].Ports {
			slice, settings, group := buffers.Slice(p), f.Ports[p], s.RoCEGroup(p)
			sharing[slice]++
			h.pool, h.fairShare = min(h.pool, pools[slice]), min(h.fairShare, pools[slice]/sharing[slice])
			if !seenPort[settings] {
				seenPort[settings] = true
				kmin, kmax := settings.Ramp(group, sw.Cell.V)
				h.ports = append(h.ports, port{&settings.Classes[group], f.LinkAt(p).Rate, settings.Lossless(group), kmin, kmax})
			}
		}
	}
}

func (h *hardware) readChassis(sw *device.Switch) {
	platform, _ := profile.FindPlatform(sw.Platform)
	h.lacksPmax = h.lacksPmax || platform.Lacks["ecn.pmax"] != ""
	// The generic switch is no real one, so its cell binds nobody.
	if sw.Platform != profile.Generic || sw.Cell.Origin.Provenance != source.Assumed {
		for one := h.step; h.step%sw.Cell.V != 0; {
			h.step += one
		}
	}
}

// threshold rounds a depth to two digits, as no finer difference shows, and then to whole cells.
func (h *hardware) threshold(depth float64, most unit.Bytes) unit.Bytes {
	steps := unit.Bytes(math.Round(unit.Significant(depth, 2) / float64(h.step)))
	return max(min(steps, most/h.step), 1) * h.step
}

// Retype returns what a setting comes to on a switch that reads a config's bare numbers in another
// unit than it was chosen for: the numbers stay, so the depths change.
func Retype(setting Setting, chosenFor, used *scenarios.Scenario) Setting {
	was, is := BareUnit(chosenFor), BareUnit(used)
	setting.Set = slices.Clone(setting.Set)
	for i, o := range setting.Set {
		var depth unit.Bytes
		if was != is && isDepthOfRamp(o.Path) && depth.UnmarshalText([]byte(o.Value)) == nil {
			setting.Set[i].Value = (depth / was * is).String()
		}
	}
	return setting
}

// BareUnit returns what 1 means in the marking thresholds of the scenario's Nexus 5600s.
func BareUnit(s *scenarios.Scenario) unit.Bytes {
	for p, port := range s.Fabric.Ports {
		if sw := s.Fabric.SwitchAt(topology.PortID(p)); port != nil && sw.Platform == profile.Nexus5600 {
			return device.Threshold{Bare: 1}.Depth(port.Marker.Unit.V, sw.Cell.V)
		}
	}
	return unit.Byte
}
