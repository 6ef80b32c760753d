package diagnose

import (
	"fmt"
	"math"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios"
)

// designs are the remedies that change a switch's thresholds. Each is built once for all the causes that
// it fits, and is nil if it would change nothing.
var designs = []struct {
	fits  func(*Cause) bool
	build func(*scenarios.Scenario, []*Cause) *Remedy
}{
	{watchesProxy, lowerProxyDrain},
	{marksTooLate, steep.lowerThresholds},
	{voqLimitHidesRamp, raiseVOQLimit},
	{pausesTooSoon, pauseLater},
	{func(c *Cause) bool { return c.ID == ShortHeadroom && c.at != nil }, raiseHeadroom},
}

func watchesProxy(c *Cause) bool {
	return c.queue != nil && c.ID != ECNOff && c.queue.watches == device.WatchProxy
}

// lowerProxyDrain goes a twentieth below what the proxy drains now, which is more than preamble and
// gap take from a link, so that it fills whether it counts them or not.
func lowerProxyDrain(s *scenarios.Scenario, found []*Cause) *Remedy {
	q := found[0].queue
	now, rate := q.settings.Marker.Proxy.Drain, q.rate(q.at)
	drain := rate * 19 / 20
	if now.V > 0 && now.V <= drain {
		drain = now.V * 19 / 20
	}
	r := &Remedy{
		Purpose: "Drain the proxy queue at " + drain.Short(),
		Set:     onItsPlatform(s, q.at, assign(fmt.Sprintf("by_rate.%v.marker.proxy.drain", rate), drain)),
	}
	return r.typeInto(s, q.at, []source.Origin{now.Origin}, func(c *config) (finding.Change, bool) { return c.ChangeProxyDrain(rate, drain) })
}

// marksTooLate is false of a queue that does mark at thresholds that nobody read, as a guess might raise them.
func marksTooLate(c *Cause) bool {
	return c.queue != nil && !watchesProxy(c) && (c.ID != SlowFeedback || c.queue.knowsRamp())
}

// A ramp is a pair of marking thresholds, in bytes or in the unit of a config's bare numbers.
type ramp struct{ kmin, kmax unit.Bytes }

var highestRamp = ramp{math.MaxInt64, math.MaxInt64}

func (r ramp) atMost(other ramp) ramp { return ramp{min(r.kmin, other.kmin), min(r.kmax, other.kmax)} }

func (r ramp) in(one unit.Bytes) ramp { return ramp{r.kmin / one, r.kmax / one} }

// A slope places a ramp: Kmax as a multiple of the depth that the marker gets to see, and Kmin at a part of Kmax.
type slope struct {
	kmax float64
	part unit.Bytes
}

// A steep ramp gives the clearest signal. But every packet above Kmax is marked, which can cut the senders
// far below the link's rate; the gentle ones leave that stretch to PFC, and mark only now and then.
var (
	steep  = slope{0.25, 3}
	gentle = [...]slope{{1, 3}, {8, 64}}
)

func (shape slope) upTo(kmax unit.Bytes) ramp {
	return ramp{twoDigits(twoDigits(kmax) / shape.part), twoDigits(kmax)}
}

// seen returns the depth that the marker gets to see.
func (q *queue) seen(id ID) unit.Bytes {
	switch {
	case q.simulated != nil && q.history.MarkerMax.Known:
		return min(q.simulated.QueueAtFirstPause, q.history.MarkerMax.V, 2*q.kmax)
	case q.simulated != nil:
		return q.simulated.QueueAtFirstPause
	case id == ECNOff || !q.knowsRamp():
		return q.reach
	case id == SlowFeedback || id == ECNAbovePFC && q.knows(q.limit):
		return min(q.reach, 2*q.kmax)
	}
	return min(q.reach, q.kmin) // or it would have marked
}

// lowerThresholds places the ramp for whichever cause lets the marker see least. Kmin stays above the
// frame or two that any busy queue holds. It raises neither, on any port that it touches.
func (shape slope) lowerThresholds(s *scenarios.Scenario, found []*Cause) *Remedy {
	sized, bare := highestRamp, highestRamp
	for _, c := range found {
		q := c.queue
		lowered, now := max(unit.Bytes(shape.kmax*float64(q.seen(c.ID))), shape.part*2*max(q.Payload(), unit.KiB)), q.lowestRamp()
		one := device.Threshold{Bare: 1}.Depth(q.settings.Marker.Unit.V, q.cell)
		now.kmin = min(now.kmin, q.highestKmin())
		sized, bare = sized.atMost(shape.upTo(lowered)).atMost(now), bare.atMost(shape.upTo(lowered/one)).atMost(now.in(one))
	}
	if every(found, func(c *Cause) bool { return c.ID != ECNOff && sized == ramp{c.queue.kmin, c.queue.kmax} }) {
		return nil
	}
	q := found[0].queue
	ecn, key := &q.class().ECN, fmt.Sprintf("by_rate.%v.classes.%d.ecn.", q.rate(q.at), q.group)
	r := &Remedy{
		Purpose: fmt.Sprintf("Mark from %s to %s", sized.kmin.Short(), sized.kmax.Short()),
		Set:     onItsPlatform(s, q.at, assign(key+"enabled", true), assign(key+"kmin", sized.kmin), assign(key+"kmax", sized.kmax)),

		replacesPlant: found[0].ID == ECNAbovePFC && !q.hasOpenQuestions(),
	}
	return r.typeInto(s, q.at, []source.Origin{ecn.Enabled.Origin, ecn.Kmin.Origin, ecn.Kmax.Origin}, func(c *config) (finding.Change, bool) {
		if s.Fabric.SwitchAt(q.at).Platform != profile.Nexus5600 {
			change, ok := c.ChangeRamp(s.Fabric.End(q.at).Port, q.group, sized.kmin, sized.kmax, ecn.Pmax.V, ecn.Weight.V)
			// The line must not replace the switch's own probability with one that is only assumed.
			return change, ok && (!ecn.Enabled.V || ecn.Pmax.Origin.Provenance != source.Assumed)
		}
		change, ok := c.ChangeMarking(q.group, q.rate(q.at), int64(bare.kmin), int64(bare.kmax))
		if ok && ecn.Enabled.V {
			r.Purpose = fmt.Sprintf("Lower the marking thresholds to %d and %d", bare.kmin, bare.kmax)
		} else if ok {
			r.Purpose = fmt.Sprintf("Turn marking on, from %d to %d", bare.kmin, bare.kmax)
		}
		return change, ok
	})
}

// usualRamp is longer than that of Li et al. (HPCC, SIGCOMM 2019), which ends at 128 us of the link.
const usualRamp = 200 * unit.Microsecond

// highestKmin keeps a fix good for other traffic too: one port alone must get past Kmin before it is
// paused, and the queue that stands at Kmin must stay short.
func (q *queue) highestKmin() unit.Bytes {
	most := q.rate(q.at).Carries(usualRamp)
	if q.Paused != nil && !q.isVOQ() && !q.pfc().Dynamic() {
		most = min(most, unit.Bytes((1-margin)*float64(q.pfc().XOFF.V)))
	}
	return twoDigits(most)
}

// lowestRamp returns the least thresholds in use or given on the ports that a change to q's would touch.
func (q *queue) lowestRamp() ramp {
	f, lowest := q.Fabric, highestRamp
	for _, p := range q.where(q.onSwitch) {
		if q.rate(p) != q.rate(q.at) || !IsLike(f.SwitchAt(p), f.SwitchAt(q.at)) {
			continue
		}
		if ecn := &f.Ports[p].Classes[q.group].ECN; ecn.Enabled.V && q.knows(ecn.Kmax.Origin) || ecn.Kmax.Origin.Provenance == source.Configured {
			cell := f.SwitchAt(p).Cell.V
			lowest = lowest.atMost(ramp{ecn.Kmin.V.Depth(q.settings.Marker.Unit.V, cell), ecn.Kmax.V.Depth(q.settings.Marker.Unit.V, cell)})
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

func voqLimitHidesRamp(c *Cause) bool {
	if !marksTooLate(c) || c.ID == ECNOff {
		return false
	}
	limit := c.queue.settings.VOQ.Limit.V
	return c.queue.watches == device.WatchVOQ && limit > 0 && limit < c.queue.kmax
}

// raiseVOQLimit lets one VOQ pass Kmax. It helps only if the limit is what pauses the ingress.
func raiseVOQLimit(s *scenarios.Scenario, found []*Cause) *Remedy {
	q := found[0].queue
	limit := q.settings.VOQ.Limit
	cells := max(1, limit.V/q.cell)
	for cells*q.cell <= q.kmax {
		cells *= 2
	}
	if s.Fabric.SwitchAt(q.at).Platform == profile.Nexus5600 {
		cells = min(cells, profile.Nexus5600MostVOQCells)
	}
	if cells*q.cell <= limit.V {
		return nil
	}
	r := &Remedy{Purpose: "Let each VOQ grow to " + (cells * q.cell).Short(), Set: onItsPlatform(s, q.at, assign("voq.limit", cells*q.cell))}
	return r.typeInto(s, q.at, []source.Origin{limit.Origin}, func(c *config) (finding.Change, bool) { return c.ChangeVOQLimit(int(cells)) })
}

// pausesTooSoon also holds below a ramp that is itself usual.
func pausesTooSoon(c *Cause) bool {
	q := c.queue
	return q != nil && q.Paused != nil && !q.isVOQ() && !q.pfc().Dynamic() &&
		(c.ID == SlowFeedback || c.ID == ECNAbovePFC && q.knowsRamp() && q.kmax <= q.rate(q.at).Carries(usualRamp))
}

// pauseLater gives a port four times the room, or enough to reach Kmax alone, as far as half the pool
// holds that for every feeder, and the whole pool for every port of the switch: a larger incast must not drop.
func pauseLater(s *scenarios.Scenario, found []*Cause) *Remedy {
	q, buffers := found[0].queue, s.Fabric.Buffers()
	pfc, in := q.pfc(), q.inputs[0]
	xoff := twoDigits(min(max(4*pfc.XOFF.V, q.kmax), buffers.Pools(q.node(in))[buffers.Slice(in)]/unit.Bytes(max(2*q.fanIn(), len(q.beside(in))))))
	if xoff <= pfc.XOFF.V {
		return nil
	}
	key, xon := fmt.Sprintf("classes.%d.pfc.", q.group), max(xoff-pfc.ResumeGap(), 0)
	r := &Remedy{Purpose: "Pause later, at " + xoff.Short() + " a port", Set: onItsPlatform(s, in, assign(key+"xoff", xoff), assign(key+"xon", xon))}
	return r.typeInto(s, in, []source.Origin{pfc.Headroom.Origin, pfc.XOFF.Origin, pfc.XON.Origin}, func(c *config) (finding.Change, bool) {
		return c.ChangePause(q.group, xoff+buffers.Headroom(in, pfc.Headroom.V), xoff, xon)
	})
}

func raiseHeadroom(s *scenarios.Scenario, found []*Cause) *Remedy {
	p, group := found[0].at[0], s.RoCEGroup(found[0].at[0])
	pfc, needed := &s.Fabric.Ports[p].Classes[group].PFC, unit.Bytes(0)
	for _, p := range found[0].at {
		needed = max(needed, found[0].plant.on(s.Experiment).Fabric.Buffers().HeadroomNeeded(p))
	}
	r := &Remedy{Purpose: "Give each port the headroom that its link needs", Set: onItsPlatform(s, p, assign("pfc.headroom", "auto"))}
	return r.typeInto(s, p, []source.Origin{pfc.Headroom.Origin, pfc.XOFF.Origin, pfc.XON.Origin}, func(c *config) (finding.Change, bool) {
		change, ok := c.ChangePause(group, pfc.XOFF.V+needed, pfc.XOFF.V, pfc.XOFF.V-pfc.ResumeGap())
		change.Purpose = fmt.Sprintf("Give qos-group %d %s of headroom", group, needed.Short())
		return change, ok && !pfc.Dynamic()
	})
}
