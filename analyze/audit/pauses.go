package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/finding"
)

func rowsWhere(ports []counter.Port, keep func(counter.Port) bool) []counter.Port {
	return slices.DeleteFunc(slices.Clone(ports), func(p counter.Port) bool { return !keep(p) })
}

func names(ports []counter.Port) (names []string) {
	for _, p := range ports {
		names = append(names, p.Port)
	}
	return names
}

func pfcIsOff(p counter.Port) bool { return p.Shown != nil && p.Shown.PFCActive == counter.Of(false) }

func sent(p counter.Port) bool     { return p.PauseTx.V > 0 }
func received(p counter.Port) bool { return p.PauseRx.V > 0 }

// quoteRows gives each port's row of the table, leaving out what is unknown.
func quoteRows(ports []counter.Port) (evidence []finding.Evidence) {
	for _, p := range ports {
		var row finding.Evidence
		var cells []string
		shown := cmp.Or(p.Shown, &counter.Shown{})
		if pfcIsOff(p) {
			cells = append(cells, "PFC off in mode "+shown.PFCMode)
		}
		if shown.PFCPriorities.Known {
			cells = append(cells, fmt.Sprintf("VL bmap (%x)", uint8(shown.PFCPriorities.V)))
		}
		if p.PauseRx.Known {
			cells = append(cells, fmt.Sprint("RxPPP ", p.PauseRx.V))
		}
		if p.PauseTx.Known {
			cells = append(cells, fmt.Sprint("TxPPP ", p.PauseTx.V))
		}
		row.At, row.Text = shown.At, p.Port+": "+strings.Join(cells, ", ")
		if shown.Note != "" {
			row.Text += " (" + shown.Note + ")"
		}
		evidence = append(evidence, row)
	}
	return evidence
}

// tally sorts ports by a counter, highest first, and sums it. The sum may pass 64 bits.
func tally(ports []counter.Port, of func(counter.Port) int64) (total string) {
	slices.SortStableFunc(ports, func(a, b counter.Port) int { return cmp.Compare(of(b), of(a)) })
	var sum float64
	for _, p := range ports {
		sum += float64(of(p))
	}
	return fmt.Sprintf("%.15g", sum)
}

func pausesSent(d *Device) []finding.Finding {
	counted := rowsWhere(d.Counters, func(p counter.Port) bool { return p.PauseTx.Known })
	senders := rowsWhere(counted, sent)
	if len(senders) == 0 {
		active := rowsWhere(counted, func(p counter.Port) bool { return !pfcIsOff(p) })
		if len(active) == 0 {
			return nil
		}
		return []finding.Finding{{
			Rule:     "pauses-none-sent",
			Verdict:  finding.Pass,
			Summary:  "The switch has sent no pauses since its counters were cleared.",
			Detail:   "No port's backlog reached its pause threshold, or the traffic is not in a no-drop class.",
			Evidence: quoteRows(active),
			Next:     "Check in `show queuing interface` that the no-drop class carries packets.",
		}}
	}
	total := tally(senders, func(p counter.Port) int64 { return p.PauseTx.V })
	return []finding.Finding{{
		Rule:    "pauses-sent",
		Verdict: finding.Warn,
		Summary: fmt.Sprintf("The switch sent pauses on %d of %s, %s in all.", len(senders), output.Plural(len(counted), "port"), total),
		Detail: fmt.Sprintf("Traffic that entered by %s backed up in the switch. The most, %d, went out of %s.",
			list(names(senders)), senders[0].PauseTx.V, senders[0].Port),
		Evidence: quoteRows(senders),
		Next:     "Find the egress port that this traffic shares, and whether it marks: np_ecn_marked_roce_packets on the NICs.",
	}}
}

func silentPorts(d *Device) []finding.Finding {
	silent := rowsWhere(d.Counters, func(p counter.Port) bool { return p.PauseTx == counter.Of[int64](0) && !pfcIsOff(p) })
	if len(silent) == 0 || !slices.ContainsFunc(d.Counters, sent) {
		return nil
	}
	return []finding.Finding{{
		Rule:    "pauses-silent-ports",
		Verdict: finding.Pass,
		Summary: "Silent ports are no fault: a switch pauses the ports that feed a bottleneck.",
		Detail: "A pause leaves by the port where the backlog came in, not by the congested port. So " +
			list(names(silent)) + " may be congested and still send none.",
		Evidence: quoteRows(silent),
		Next:     "Look for the bottleneck in the output rates of `show interface`.",
	}}
}

func pausesReceived(d *Device) []finding.Finding {
	if paused := rowsWhere(d.Counters, received); len(paused) > 0 {
		total := tally(paused, func(p counter.Port) int64 { return p.PauseRx.V })
		return []finding.Finding{{
			Rule:    "pauses-received",
			Verdict: finding.Warn,
			Summary: fmt.Sprintf("The switch received pauses on %s, %s in all.", output.Plural(len(paused), "port"), total),
			Detail: "The peer of " + list(names(paused)) +
				" could not keep up: a host there is a slow receiver, and a switch there is congested further on.",
			Evidence: quoteRows(paused),
			Next:     "Read the pause counters of the peer of " + paused[0].Port + ", which sent the most.",
		}}
	}
	active := rowsWhere(d.Counters, func(p counter.Port) bool { return !pfcIsOff(p) })
	if len(active) == 0 || slices.ContainsFunc(active, func(p counter.Port) bool { return !p.PauseRx.Known }) {
		return nil
	}
	return []finding.Finding{{
		Rule:     "pauses-none-received",
		Verdict:  finding.Pass,
		Summary:  "RxPPP is 0 on every port shown, so no slow receiver is pausing the switch.",
		Detail:   "A host that cannot keep up sends pauses, provided that PFC is on in its NIC.",
		Evidence: quoteRows(active),
		Next:     "Confirm that PFC is on in the NICs with `mlnx_qos -i DEVICE`.",
	}}
}

func noInterval(d *Device) []finding.Finding {
	i := slices.IndexFunc(d.Counters, func(p counter.Port) bool { return p.Shown != nil && (sent(p) || received(p)) })
	if i < 0 || d.Shown.Interval.Known {
		return nil
	}
	return []finding.Finding{{
		Rule:     "pauses-no-interval",
		Verdict:  finding.Unknown,
		Summary:  "The table covers an unknown time, so only its pattern counts, not its numbers.",
		Detail:   "The counts run from the last clearing, and may include resumes. They could be one burst or a steady trickle.",
		Evidence: quoteRows(d.Counters[i : i+1]),
		Next:     "Run `show interface priority-flow-control` before and after a test of known length.",
	}}
}
