package run

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim/result"
)

func totalsSection(run *result.Run) []report.Section {
	t := run.Totals
	traffic := fmt.Sprintf("%s, goodput %s", output.Plural(t.DataPackets, "data packet"), t.Goodput.Short())
	if t.Fairness.Known && t.Flows > 1 {
		traffic += ", fairness " + ratio(t.Fairness.V)
	}
	marks, pauses := "no marks", "no pauses"
	if t.ECNMarked > 0 {
		share := unit.Fraction(t.ECNMarked) / unit.Fraction(max(t.DataPackets, 1))
		marks = fmt.Sprintf("%s marked (%s), first at %s; %s, %s", output.Plural(t.ECNMarked, "packet"), share.Short(),
			known(t.FirstMark, unit.Time.Short), output.Plural(t.CNPs, "CNP"), output.Plural(t.RateCuts, "rate cut"))
	}
	if t.PauseFrames > 0 {
		pauses = fmt.Sprintf("%s, first at %s; paused for %s, summed over ports", output.Plural(t.PauseFrames, "pause frame"),
			known(t.FirstPause, unit.Time.Short), t.Paused.Short())
	}
	if t.WatchdogShutdowns > 0 {
		pauses += "; " + output.Plural(t.WatchdogShutdowns, "watchdog shutdown")
	}
	heading := "Totals"
	if run.Warmup > 0 {
		heading += fmt.Sprintf(" (goodput, fairness and completion times leave out the first %s)", run.Warmup.Short())
	}
	return tableSection(heading, report.Table{Rows: [][]report.Cell{
		report.Row("Traffic", traffic), report.Row("ECN", marks), report.Row("PFC", pauses), report.Row("Loss", losses(run)),
		report.Row("Queues", "the deepest held "+t.QueueMax.Short()),
	}})
}

func losses(run *result.Run) string {
	t, text := run.Totals, "no drops"
	if t.Drops > 0 {
		causes := counter.DropCount{}
		for i := range run.Ports {
			for cause, n := range run.Ports[i].DropsBy {
				causes[cause] += n
			}
		}
		text = fmt.Sprintf("%s (%s)", output.Plural(t.Drops, "drop"), dropCauses(causes))
	}
	if t.Retransmitted+t.NAKs+t.Timeouts > 0 {
		text += fmt.Sprintf("; %s sent again, %s, %s", output.Plural(t.Retransmitted, "packet"), output.Plural(t.NAKs, "NAK"),
			output.Plural(t.Timeouts, "timeout"))
	}
	if t.RNRNAKs > 0 {
		text += "; " + output.Plural(t.RNRNAKs, "RNR NAK")
	}
	return text
}

func dropCauses(drops counter.DropCount) string {
	var parts []string
	for _, cause := range slices.Sorted(maps.Keys(drops)) {
		parts = append(parts, output.Count(drops[cause])+" "+string(cause))
	}
	return cmp.Or(strings.Join(parts, ", "), "0")
}

// portSection takes the worst for drops, pauses and marks in turn, so that many ports of one kind do
// not hide the other kinds.
func portSection(run *result.Run) []report.Section {
	var ports []*counter.Port
	turn := map[*counter.Port]int{}
	for _, count := range []func(*counter.Port) int64{
		func(p *counter.Port) int64 { return p.Drops.V },
		func(p *counter.Port) int64 { return p.PauseTx.V },
		func(p *counter.Port) int64 { return p.ECNMarked.V },
	} {
		var active []*counter.Port
		for i := range run.Ports {
			if p := &run.Ports[i]; count(p) > 0 {
				active = append(active, p)
			}
		}
		slices.SortStableFunc(active, func(a, b *counter.Port) int { return cmp.Compare(count(b), count(a)) })
		for place, p := range active {
			if earlier, listed := turn[p]; listed {
				place = min(place, earlier)
			} else {
				ports = append(ports, p)
			}
			turn[p] = place
		}
	}
	return ranking[*counter.Port]{
		heading: "Ports that marked, paused or dropped", order: "worst", items: ports,
		header: []string{"Port", "Peer", "Marks", "Pause tx", "Pause rx", "Queue max", "Drops"},
		before: func(a, b *counter.Port) int { return cmp.Compare(turn[a], turn[b]) },
		row: func(p *counter.Port) []string {
			return []string{
				p.Node + ":" + p.Port, p.Peer, known(p.ECNMarked, output.Count), known(p.PauseTx, output.Count),
				known(p.PauseRx, output.Count), known(p.QueueMax, unit.Bytes.Short), dropCauses(p.DropsBy),
			}
		},
	}.section(screenRows + 1)
}

func rootSection(run *result.Run) []report.Section {
	return ranking[result.PauseRoot]{
		heading: "Queues at the root of the pauses", order: "worst", items: run.PauseRoots,
		header: []string{"Queue", "Priority", "Pauses", "From ports", "First at", "Depth then"},
		row: func(r result.PauseRoot) []string {
			return []string{
				r.Name(), fmt.Sprint(r.Priority), output.Count(r.PauseFrames), output.Count(len(r.Senders)),
				r.FirstPause.Short(), r.QueueAtFirstPause.Short(),
			}
		},
	}.section(screenRows - 2)
}

func deadlockSection(run *result.Run) []report.Section {
	return ranking[result.Cycle]{
		heading: "PFC deadlocks, in which each queue waits for the next", order: "first", items: run.Deadlocks,
		row: func(cycle result.Cycle) []string {
			var names []string
			for _, q := range cycle.Queues {
				names = append(names, fmt.Sprintf("%s (priority %d)", q.Name(), q.Priority))
			}
			return []string{"found at " + cycle.Found.Short(), strings.Join(append(names, "back to the first"), " -> ")}
		},
	}.section(screenRows - 2)
}
