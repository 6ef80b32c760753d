package tune

import (
	"fmt"
	"maps"
	"slices"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/tune/goal"
	"github.com/rocelab/rocelab/analyze/tune/search"
	"github.com/rocelab/rocelab/analyze/tune/trial"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/traffic"
)

// A Reason says why no threshold takes some pauses or drops away. Its ids are those of explain's causes.
type Reason struct {
	ID        string   `json:"id"`
	Workloads []string `json:"workloads"`
	Summary   string   `json:"summary"`
}

const markerBlind = "marker-blind"

// restsOnAssumedMarker reports whether a reason would not hold if the switch marks in another way than assumed.
func (s *Study) restsOnAssumedMarker(r Reason) bool {
	return r.ID == markerBlind && slices.ContainsFunc(s.bench.Workloads, func(w trial.Workload) bool {
		return watchesProxy(w) != nil && watchesProxy(w).Watches.Origin.Provenance == source.Assumed
	})
}

// reasons reads them from the run with the harshest marking, which is the most that ECN can do. A
// trouble that some setting is free of needs no reason.
func (s *Study) reasons() (reasons []Reason) {
	for w, workload := range s.bench.Workloads {
		today, harshest := s.today.Record[w][0], s.harshest.Record[w][0]
		always := func(trouble func(*goal.Sample) bool) bool {
			return trouble(today) && trouble(harshest) &&
				!slices.ContainsFunc(s.tried, func(c *search.Candidate) bool { return !c.Record[w][0].Stopped && !trouble(c.Record[w][0]) })
		}
		add := func(id, summary string) {
			i := slices.IndexFunc(reasons, func(r Reason) bool { return r.Summary == summary })
			if i < 0 {
				i, reasons = len(reasons), append(reasons, Reason{ID: id, Summary: summary})
			}
			reasons[i].Workloads = append(reasons[i].Workloads, workload.Name)
		}
		switch {
		case always(func(r *goal.Sample) bool { return r.Totals.Deadlocks > 0 }):
			add("deadlock", "The fabric deadlocks under every setting tried. Its routes form a cycle of paused queues, which no threshold breaks.")
			continue
		case always(func(r *goal.Sample) bool { return r.Totals.Drops > 0 }):
			add(whyItDrops(today))
		}
		if s.bench.Goal.CountsPauses() && always(func(r *goal.Sample) bool { return r.Totals.PauseFrames > 0 }) {
			add(s.whyItPauses(workload, today, harshest))
		}
	}
	return reasons
}

func whyItDrops(today *goal.Sample) (id, summary string) {
	causes := slices.Sorted(maps.Keys(today.DropsBy))
	const always = "Packets are dropped under every setting tried, "
	switch slices.MaxFunc(causes, func(a, b counter.DropCause) int { return int(today.DropsBy[a] - today.DropsBy[b]) }) {
	case counter.DropHeadroom:
		return "short-headroom", always + "because the headroom cannot hold what arrives after a pause. Raise pfc.headroom."
	case counter.DropLink:
		return "link-errors", always + "because a link loses them. Repair it, or tune with --no-limits."
	case counter.DropMTU:
		return "class-mismatch", always + "because they are larger than their class's MTU."
	case counter.DropWatchdog:
		return "host-stall", always + "by the PFC watchdog of a queue that stays paused."
	default:
		return "class-mismatch", always + "in a queue that PFC does not guard. Make it lossless, or accept drops with --no-limits."
	}
}

func (s *Study) whyItPauses(w trial.Workload, today, harshest *goal.Sample) (id, summary string) {
	t, root := harshest.Totals, harshest.Root.Name()
	left := "Even marking all that finds a queue leaves " + output.Plural(t.PauseFrames, "pause")
	switch {
	case today.AtNIC && harshest.AtNIC:
		return "slow-receiver", fmt.Sprintf("The pauses start in the receive buffer of %s, which takes data more slowly than it arrives. "+
			"A switch can mark only once that NIC has paused it, so the host needs the fix.", harshest.Root.Node)
	case t.ECNMarked == 0 && slices.ContainsFunc(w.Flows, func(f traffic.Flow) bool { return f.NotECT }):
		return "senders-ignore-cnp", left + ": the traffic is not ECN-capable, so nothing is marked."
	case t.ECNMarked <= t.DataPackets/1000 && watchesProxy(w) != nil:
		return markerBlind, "Even the lowest thresholds mark next to nothing: the marker watches a proxy queue, which does not see the backlog."
	case t.ECNMarked == 0:
		return "class-mismatch", fmt.Sprintf("Even the lowest thresholds mark nothing: the backlog at %s is not in the RoCE class, or is paused before it is a frame deep.", root)
	case t.RateCuts == 0:
		return "senders-ignore-cnp", fmt.Sprintf("ECN is not acted on: %s marked, and no sender slowed down. "+
			"Check that the NICs run DCQCN and that CNPs reach them.", output.Plural(t.ECNMarked, "packet"))
	case slices.ContainsFunc(w.Flows, func(f traffic.Flow) bool { return f.Rate > 0 || w.Fabric.NICs[f.From].CC.V == device.NoControl }):
		return "senders-ignore-cnp", left + ", and some senders do not act on marks: they have a fixed rate, or no DCQCN."
	case s.space.MovesPFC:
		return "slow-feedback", fmt.Sprintf("%s: the burst into %s outruns the feedback, and no pause threshold tried could hold it.", left, root)
	default:
		return "slow-feedback", fmt.Sprintf("%s: the burst into %s outruns the feedback. A higher pause threshold may hold it; try --knobs ecn,pfc.", left, root)
	}
}

// watchesProxy returns the first marker that does, or nil.
func watchesProxy(w trial.Workload) *device.Marker {
	for _, port := range w.Fabric.Ports {
		if port != nil && port.Marker.Watches.V == device.WatchProxy {
			return &port.Marker
		}
	}
	return nil
}
