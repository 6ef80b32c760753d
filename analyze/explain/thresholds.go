package explain

import (
	"fmt"
	"math"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios"
)

func marksTooLate(d *diagnosis) bool {
	return d.at != nil && d.id != SendersIgnoreCNP && !watchesProxy(d)
}

// A ramp is a pair of marking thresholds, in bytes or in the unit of a config's bare numbers.
type ramp struct{ kmin, kmax unit.Bytes }

var highestRamp = ramp{math.MaxInt64, math.MaxInt64}

func (r ramp) atMost(other ramp) ramp { return ramp{min(r.kmin, other.kmin), min(r.kmax, other.kmax)} }

func (r ramp) in(one unit.Bytes) ramp { return ramp{r.kmin / one, r.kmax / one} }

func rampUpTo(kmax unit.Bytes) ramp { return ramp{twoDigits(twoDigits(kmax) / 3), twoDigits(kmax)} }

// lowerThresholds puts Kmax at a quarter of the depth that the marker gets to see, under whichever
// suspect that is least, and Kmin at a third of that. It raises neither, on any port that it touches.
func lowerThresholds(s *scenarios.Scenario, found []*diagnosis) *experiment {
	sized, bare := highestRamp, highestRamp
	for _, d := range found {
		reach := d.at.QueueAtFirstPause
		if d.at.counters.MarkerMax.Known {
			reach = min(reach, d.at.counters.MarkerMax.V, 2*d.at.kmax)
		}
		lowered, now := max(reach/4, 3*d.at.cell), d.at.lowestRamp()
		one := device.Threshold{Bare: 1}.Depth(d.at.settings.Marker.Unit.V, d.at.cell)
		sized, bare = sized.atMost(rampUpTo(lowered)).atMost(now), bare.atMost(rampUpTo(lowered/one)).atMost(now.in(one))
	}
	if every(found, func(d *diagnosis) bool { return d.id != ECNOff && sized == ramp{d.at.kmin, d.at.kmax} }) {
		return nil
	}
	at := found[0].at
	ecn, key := &at.class().ECN, fmt.Sprintf("by_rate.%v.classes.%d.ecn.", at.rate, at.group)
	e := &experiment{
		purpose: fmt.Sprintf("Mark from %s to %s", sized.kmin.Short(), sized.kmax.Short()),
		set:     onItsPlatform(s, at.id, assign(key+"enabled", true), assign(key+"kmin", sized.kmin), assign(key+"kmax", sized.kmax)),
	}
	config := configOf(s, at.id)
	return e.typeInto(s, config, []source.Origin{ecn.Enabled.Origin, ecn.Kmin.Origin, ecn.Kmax.Origin}, func() (finding.Change, bool) {
		if s.Fabric.SwitchAt(at.id).Platform != profile.Nexus5600 {
			change, ok := config.ChangeRamp(s.Fabric.End(at.id).Port, at.group, sized.kmin, sized.kmax, ecn.Pmax.V, ecn.Weight.V)
			// The line must not replace the switch's own probability with one that is only assumed.
			return change, ok && (!ecn.Enabled.V || ecn.Pmax.Origin.Provenance != source.Assumed)
		}
		change, ok := config.ChangeMarking(at.group, at.rate, int64(bare.kmin), int64(bare.kmax))
		if ok && ecn.Enabled.V {
			e.purpose = fmt.Sprintf("Lower the marking thresholds to %d and %d", bare.kmin, bare.kmax)
		} else if ok {
			e.purpose = fmt.Sprintf("Turn marking on, from %d to %d", bare.kmin, bare.kmax)
		}
		return change, ok
	})
}

// lowestRamp returns the least thresholds in use or given on the ports that a change to b's would touch.
func (b *bottleneck) lowestRamp() ramp {
	f, lowest := b.fabric, highestRamp
	for i, port := range f.Ports {
		p := topology.PortID(i)
		if port == nil || f.LinkAt(p).Rate != b.rate || !isLike(f.SwitchAt(p), f.SwitchAt(b.id)) {
			continue
		}
		if ecn := &port.Classes[b.group].ECN; ecn.Enabled.V || ecn.Kmax.Origin.Provenance == source.Configured {
			kmin, kmax := port.Ramp(b.group, f.SwitchAt(p).Cell.V)
			lowest = lowest.atMost(ramp{kmin, kmax})
		}
	}
	return lowest
}

// twoDigits rounds down to a number that a person would type.
func twoDigits(n unit.Bytes) unit.Bytes {
	scale := unit.Bytes(1)
	for n/scale >= 100 {
		scale *= 10
	}
	return n / scale * scale
}
