package explain

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/traffic"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/sim/result"
)

// A diagnosis is what went wrong in one simulation, read from inside it.
type diagnosis struct {
	id      CauseID
	summary string
	// clause and test, when set, replace those of inShort and decidedBy.
	clause, test string
	// counted is true when the simulation counted the cause itself, so no experiment is needed.
	counted bool
	at      *bottleneck     // for the causes of pauses at a switch queue
	port    topology.PortID // for short headroom
}

// A bottleneck is the switch queue at the root of a run's pauses.
type bottleneck struct {
	result.PauseRoot
	fabric     *fabric.Fabric
	id         topology.PortID
	rate       unit.Rate
	cell       unit.Bytes
	settings   *device.Port
	group      device.Group
	counters   *counter.Class
	kmin, kmax unit.Bytes
}

func (b *bottleneck) class() *device.Class { return &b.settings.Classes[b.group] }

// diagnose returns the causes at work in a run, gravest first.
func diagnose(o outcome) (found []diagnosis) {
	if len(o.run.Deadlocks) > 0 { // a frozen fabric says nothing of its markers or senders
		var names []string
		for _, q := range o.run.Deadlocks[0].Queues {
			names = append(names, q.Name())
		}
		return []diagnosis{{id: Deadlock, counted: true,
			summary: "These queues pause one another in a cycle: " + strings.Join(names, ", ") + "."}}
	}
	found = diagnoseDrops(o)
	for _, root := range o.run.PauseRoots {
		if o.run.SendsIntoDeadLink(root) {
			continue
		}
		if o.run.Matters(root) || len(found) == 0 {
			found = addOnce(found, diagnosePauses(o, root))
		}
	}
	totals := &o.run.Totals
	unfinished := totals.Flows - totals.FlowsFinished - totals.FlowsEndless
	switch {
	case len(found) > 0:
		return found
	case o.run.EndReason == result.Stalled:
		return []diagnosis{{id: Unexplained, clause: "the run stalls", summary: "The run stalls with no pause or drop to explain it."}}
	case !slices.ContainsFunc(o.run.Flows, func(f result.Flow) bool { return f.Delivered > 0 }):
		return []diagnosis{{id: Unexplained, clause: "no traffic is delivered", test: "Nothing yet; first give the scenario a longer duration, or earlier traffic.",
			summary: "No traffic is delivered in the time simulated, so nothing can be judged."}}
	case unfinished > 0:
		return []diagnosis{{id: Healthy, clause: "nothing pauses or drops, but the run ends before its flows do",
			summary: fmt.Sprintf("Nothing pauses or drops in the time simulated, which leaves %s unfinished.", output.Plural(unfinished, "flow"))}}
	default:
		return []diagnosis{{id: Healthy, counted: true,
			summary: fmt.Sprintf("Nothing pauses or drops, with %s marked.", output.Plural(totals.ECNMarked, "packet"))}}
	}
}

func addOnce(found []diagnosis, d diagnosis) []diagnosis {
	if slices.ContainsFunc(found, func(other diagnosis) bool { return other.id == d.id }) {
		return found
	}
	return append(found, d)
}

// diagnoseDrops explains the port that dropped most for each reason.
func diagnoseDrops(o outcome) (found []diagnosis) {
	for _, cause := range []counter.DropCause{
		counter.DropHeadroom, counter.DropLink, counter.DropMTU, counter.DropIngress, counter.DropEgress, counter.DropWRED,
	} {
		worst := slices.MaxFunc(o.run.Ports, func(a, b counter.Port) int { return int(a.DropsBy[cause] - b.DropsBy[cause]) })
		if worst.DropsBy[cause] > 0 {
			found = addOnce(found, diagnoseDrop(o, &worst, cause))
		}
	}
	return found
}

func diagnoseDrop(o outcome, port *counter.Port, cause counter.DropCause) diagnosis {
	f, id := o.scenario.Fabric, portID(o.scenario, port.Node, port.Port)
	lost := fmt.Sprintf("%s drops %s", f.PortName(id), output.Plural(port.DropsBy[cause], "frame"))
	peer := portIn(o.run, f.NodeAt(id.Peer()).Name, f.End(id.Peer()).Port)
	switch {
	case cause == counter.DropLink:
		return diagnosis{id: LinkErrors, counted: true, summary: lost + " on a faulty or failed link."}
	case cause == counter.DropHeadroom && port.PauseTx.V > 0 && peer.PauseRx.V > 0 && peer.Paused.V == 0:
		return diagnosis{id: ClassMismatch, counted: true,
			summary: fmt.Sprintf("%s because %s does not obey the priority that its pauses name.", lost, port.Peer)}
	case cause == counter.DropHeadroom:
		return diagnosis{id: ShortHeadroom, port: id, summary: fmt.Sprintf("%s while its pause takes hold; this link can need %s of headroom.",
			lost, f.Buffers().HeadroomNeeded(id).Short())}
	case cause == counter.DropMTU:
		return diagnosis{id: Unexplained, clause: "frames exceed an MTU", summary: lost + " that are longer than its MTU."}
	case cause == counter.DropWRED:
		return diagnosis{id: Unexplained, clause: "WRED drops what it cannot mark", summary: lost + " that WRED cannot mark, as they are not ECN-capable."}
	default:
		return diagnosis{id: Unexplained, clause: "a queue overflows that no pause protects", summary: lost + " at a queue limit that no pause protects."}
	}
}

func diagnosePauses(o outcome, root result.PauseRoot) diagnosis {
	f, id := o.scenario.Fabric, portID(o.scenario, root.Node, root.Port)
	if f.NICs[id] != nil {
		return diagnoseReceiver(o, root, id)
	}
	b := bottleneckOf(o, root, id)
	d, marker, firstMark := diagnosis{at: b}, b.counters.MarkerMax.V, b.counters.FirstMark
	marksFirst := o.run.MarksFirst(root)
	switch watches := b.settings.Marker.Watches.V; {
	case !b.class().ECN.Enabled.V:
		d.id, d.summary = ECNOff, fmt.Sprintf("ECN is off for the class that backs up at %s, so only PFC can slow its senders.", b.Name())
	case !firstMark.Known && (marker > b.kmax && slices.ContainsFunc(o.scenario.Flows, cannotBeMarked) || every(o.scenario.Flows, cannotBeMarked)):
		d = diagnosis{id: ECNOff, counted: true, clause: "the traffic is not ECN-capable", test: "Look at the ECN bits of the senders' packets in a capture.",
			summary: fmt.Sprintf("The traffic that backs up at %s is not ECN-capable, so no threshold can mark it.", b.Name())}
	case marksFirst && every(o.scenario.Flows, ignoresCNPs(f)):
		d.id, d.counted = SendersIgnoreCNP, true
		d.summary = fmt.Sprintf("%s marks %s, but no sender cuts its rate.", b.Name(), output.Plural(b.counters.ECNMarked.V, "packet"))
	case marksFirst && mostlyPausesTheDeaf(o.scenario, root):
		d.id, d.clause = SendersIgnoreCNP, "some senders ignore CNPs"
		d.summary = fmt.Sprintf("%s marks first, but most of its pauses to hosts go to those that never cut their rate.", b.Name())
	case marksFirst:
		d.id, d.summary = SlowFeedback, fmt.Sprintf("%s marks first, at %s, but its backlog reaches the pause point of %s at %s.",
			b.Name(), firstMark.V.Short(), root.QueueAtFirstPause.Short(), root.FirstPause.Short())
	case watches == device.WatchProxy || watches == device.WatchEgress && b.counters.EgressMax.V < b.counters.QueueMax.V:
		d.id, d.summary = MarkerBlind, fmt.Sprintf("The backlog for %s reaches %s, but the marker watches %s, which peaks at %s against a Kmin of %s.",
			b.Name(), b.counters.QueueMax.V.Short(), watchedName(watches), marker.Short(), b.kmin.Short())
	case firstMark.Known || marker > b.kmin:
		d.clause = "PFC starts before the first mark"
		d.id, d.summary = ECNAbovePFC, fmt.Sprintf("PFC starts when %s holds %s, where a ramp from %s to %s has marked nothing yet.",
			b.Name(), root.QueueAtFirstPause.Short(), b.kmin.Short(), b.kmax.Short())
	default:
		d.id, d.summary = ECNAbovePFC, fmt.Sprintf("PFC holds %s of %s to %s, below the Kmin of %s.",
			watchedName(watches), b.Name(), marker.Short(), b.kmin.Short())
	}
	return d
}

func diagnoseReceiver(o outcome, root result.PauseRoot, id topology.PortID) diagnosis {
	d, how := diagnosis{id: SlowReceiver, counted: true}, "takes packets more slowly than they come"
	if stall := o.scenario.Fabric.NICs[id].Receive.StallAt; stall.IsSet() && stall.V <= root.FirstPause {
		d.clause, how = "a receiver stalls", "stops taking packets at "+stall.V.Short()
	}
	d.summary = fmt.Sprintf("%s %s, which causes %s. No switch threshold can cure that.",
		o.scenario.Fabric.PortName(id), how, output.Plural(root.PauseFrames, "pause"))
	if n := o.run.Totals.WatchdogShutdowns; n > 0 {
		d.summary += " The PFC watchdog shuts a queue down " + output.Plural(n, "time") + "."
	}
	return d
}

func cannotBeMarked(flow traffic.Flow) bool { return flow.NotECT }

// ignoresCNPs tells flows that never cut their rate from those that ended before a CNP came.
func ignoresCNPs(f *fabric.Fabric) func(traffic.Flow) bool {
	return func(flow traffic.Flow) bool {
		return flow.Rate > 0 || flow.NotECT || f.NICs[flow.From].CC.V == device.NoControl || f.NICs[flow.To].CC.V == device.NoControl
	}
}

// mostlyPausesTheDeaf reports whether most of a root's pauses to NICs go to those with no flow that heeds CNPs.
func mostlyPausesTheDeaf(s *scenarios.Scenario, root result.PauseRoot) bool {
	heeds, ignores := map[topology.PortID]bool{}, ignoresCNPs(s.Fabric)
	for _, flow := range s.Flows {
		heeds[flow.From] = heeds[flow.From] || !ignores(flow)
	}
	if !slices.Contains(slices.Collect(maps.Values(heeds)), false) {
		return false
	}
	var lead int64
	for _, sender := range root.Senders {
		if heeded, sends := heeds[portID(s, sender.Node, sender.Port).Peer()]; heeded {
			lead -= sender.PauseFrames
		} else if sends {
			lead += sender.PauseFrames
		}
	}
	return lead > 0
}

func every[T any](list []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(list, func(item T) bool { return !holds(item) })
}

func bottleneckOf(o outcome, root result.PauseRoot, id topology.PortID) *bottleneck {
	f := o.scenario.Fabric
	b := &bottleneck{PauseRoot: root, fabric: f, id: id, rate: f.LinkAt(id).Rate, cell: f.SwitchAt(id).Cell.V, settings: f.Ports[id]}
	b.counters = o.run.ClassAt(root)
	b.group = b.counters.Group.V
	b.kmin, b.kmax = b.settings.Ramp(b.group, b.cell)
	return b
}

func watchedName(q device.WatchedQueue) string {
	return map[device.WatchedQueue]string{
		device.WatchEgress: "the egress queue", device.WatchVOQ: "the VOQs", device.WatchProxy: "the proxy queue",
	}[q]
}

// evidence quotes the config lines that the diagnosis rests on.
func (d *diagnosis) evidence(o outcome) (evidence []finding.Evidence) {
	if d.at == nil || configOf(o.scenario, d.at.id) == nil {
		return nil
	}
	class, settings := d.at.class(), d.at.settings
	origins := []source.Origin{class.ECN.Kmin.Origin, class.PFC.XOFF.Origin, settings.VOQ.Limit.Origin}
	if settings.Marker.Watches.V == device.WatchProxy {
		origins = append(origins, settings.Marker.Proxy.Drain.Origin)
	}
	for _, origin := range origins {
		if quote, ok := configOf(o.scenario, d.at.id).Quote(origin); ok {
			evidence = append(evidence, quote)
		}
	}
	return evidence
}
