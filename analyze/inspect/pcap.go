package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/collect/pcap"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/unit"
)

func pcapSections(s *pcap.Summary) []report.Section {
	heading := "Capture " + s.File
	if s.Simulated {
		heading += " (simulated)"
	}
	var overview []report.Block
	if s.Incomplete != "" {
		overview = append(overview, report.Paragraph(fmt.Sprintf("Incomplete: %s. What follows covers the frames before it.", s.Incomplete)))
	}
	if overview = append(overview, captureTotals(s)); len(s.Notes) > 0 {
		overview = append(overview, report.List(s.Notes))
	}
	sections := []report.Section{{Heading: heading, Blocks: overview}}
	add := func(heading string, table report.Table) {
		const most = 20
		if rows := len(table.Rows); rows > most {
			heading, table.Rows = fmt.Sprintf("%s (%d of %s; JSON has all)", heading, most, output.Count(rows)), table.Rows[:most]
		}
		if len(table.Rows) > 0 {
			sections = append(sections, report.Section{Heading: heading, Blocks: []report.Block{table}})
		}
	}
	qps := slices.Clone(s.QueuePairs)
	slices.SortStableFunc(qps, func(a, b *pcap.QP) int {
		return cmp.Or(cmp.Compare(trouble(b), trouble(a)), cmp.Compare(b.Payload, a.Payload))
	})
	add("Queue pairs, the most troubled first", trafficTable(qps))
	add("Congestion and loss, with the CNPs and NAKs that came back", troubleTable(qps))
	add("CNPs and NAKs that could not be matched to their data", strayTable(qps))
	add("Pauses", pauseTable(s))
	return sections
}

func captureTotals(s *pcap.Summary) report.Table {
	f, t := s.Frames, s.Totals
	some := func(n int64, what string) string {
		if n == 0 {
			return ""
		}
		return output.Count(n) + " " + what
	}
	kinds := output.JoinKnown(", ", some(f.RoCEv2, "RoCEv2"), some(f.RoCEv1, "RoCEv1"), some(f.PFC, "PFC"),
		some(f.LinkPause, "802.3x PAUSE"), some(f.Other, "other"), some(f.Unreadable, "unreadable"))
	rows := [][]report.Cell{report.Row("Frames", output.JoinKnown(": ", output.Count(f.All)+" in "+s.Duration.Short(), kinds))}
	if roce := f.RoCEv1 + f.RoCEv2; roce > 0 {
		var opcodes []string
		for _, o := range s.Opcodes {
			opcodes = append(opcodes, some(o.Frames, o.Name))
		}
		rows = append(rows,
			report.Row("Opcodes", strings.Join(opcodes, ", ")),
			report.Row("ICRC", output.JoinKnown(", ", some(roce-f.CutOff-f.BadICRC, "good"), some(f.BadICRC, "bad"), some(f.CutOff, "not captured"))),
			report.Row("ECN", output.Plural(t.Marked, "CE mark")+", "+output.Plural(t.CNPs, "CNP")),
			report.Row("Loss", fmt.Sprintf("PSN gaps %s, NAKs %s, retransmitted %s", captured(t.Gaps), captured(t.NAKs), captured(t.Retransmitted))))
	}
	return report.Table{Rows: rows}
}

func captured(n counter.Count) string {
	if !n.Known {
		return "unknown"
	}
	return output.Count(n.V)
}

// trouble ranks queue pairs, and is zero for one with nothing to report.
func trouble(q *pcap.QP) int64 {
	back := q.Received.V
	return q.Marked + q.Gaps.V + q.Retransmitted.V + back.CNPs + back.Echoes + back.NAKs.V
}

// qpName keeps to what tshark shows of a frame, so that it can be filtered for.
func qpName(q *pcap.QP) string {
	return copyName(fmt.Sprintf("%s 0x%x", q.To, q.Number), q.Copy)
}

func copyName(name string, copyNumber int) string {
	if copyNumber > 0 {
		name += fmt.Sprintf(" (copy %d)", copyNumber+1)
	}
	return name
}

func trafficTable(qps []*pcap.QP) report.Table {
	table := report.Table{Header: []string{"To QP", "From", "DSCP", "Frames", "Payload", "Rate"}}
	for _, q := range qps {
		if q.Feedback == q.Frames && q.Source.Known && trouble(q) == 0 {
			continue // it only answers another row
		}
		payload, rate := output.Absent, output.Absent
		if q.Payload > 0 {
			payload = q.Payload.Short()
		}
		if q.Rate.Known {
			rate = q.Rate.V.Short()
		}
		table.Rows = append(table.Rows, report.Row(qpName(q), q.From.String(), spellDSCPs(q), output.Count(q.Frames), payload, rate))
	}
	return table
}

func spellDSCPs(q *pcap.QP) string {
	list := func(dscps []device.DSCP) string {
		return strings.ReplaceAll(strings.Trim(fmt.Sprint(dscps), "[]"), " ", ",")
	}
	switch {
	case q.Version == 1:
		return "RoCEv1"
	case len(q.DSCPs) == 0:
		return list(q.CNPDSCPs)
	case q.NotECT > 0:
		return list(q.DSCPs) + " not ECT"
	default:
		return list(q.DSCPs)
	}
}

func troubleTable(qps []*pcap.QP) report.Table {
	table := report.Table{Header: []string{"To QP", "CE marks", "CNPs", "Mark to CNP", "PSN gaps", "NAKs", "Retransmitted"}}
	for _, q := range qps {
		if trouble(q) == 0 {
			continue
		}
		back, delay := q.Received.V, output.Absent
		if q.MarkToCNP.Known {
			delay = q.MarkToCNP.V.Mean.Short()
		}
		cnps := captured(counter.Count{V: back.CNPs, Known: q.Received.Known})
		if back.Echoes > 0 {
			cnps += fmt.Sprintf(" (+%s in ACKs)", output.Count(back.Echoes))
		}
		table.Rows = append(table.Rows, report.Row(qpName(q), output.Count(q.Marked), cnps, delay, captured(q.Gaps), spellNAKs(back), captured(q.Retransmitted)))
	}
	return table
}

func spellNAKs(f pcap.Feedback) string {
	if f.RNRNAKs.V > 0 {
		return fmt.Sprintf("%s (%s RNR)", captured(f.NAKs), captured(f.RNRNAKs))
	}
	return captured(f.NAKs)
}

func strayTable(qps []*pcap.QP) report.Table {
	table := report.Table{Header: []string{"To QP", "From", "CNPs", "NAKs"}}
	for _, q := range qps {
		if !q.Source.Known && q.Sent.CNPs+q.Sent.NAKs.V > 0 {
			table.Rows = append(table.Rows, report.Row(qpName(q), q.From.String(), output.Count(q.Sent.CNPs), spellNAKs(q.Sent)))
		}
	}
	return table
}

func pauseTable(s *pcap.Summary) report.Table {
	table := report.Table{Header: []string{"Sent by", "Priority", "Pauses", "Resumes", "Paused", "Of the time", "Longest"}}
	pauses := slices.Clone(s.Pauses)
	slices.SortStableFunc(pauses, func(a, b pcap.Pause) int { return cmp.Compare(b.Pauses, a.Pauses) })
	for _, p := range pauses {
		priority, paused, share, longest := "all", "unknown", output.Absent, output.Absent
		if p.Priority.Known {
			priority = fmt.Sprint(p.Priority.V)
		}
		if p.Paused.Known {
			paused, share, longest = p.Paused.V.Short(), (unit.Fraction(p.Paused.V) / unit.Fraction(s.Duration)).Short(), p.Longest.V.Short()
		}
		table.Rows = append(table.Rows, report.Row(copyName(p.Sender, p.Copy), priority, output.Count(p.Pauses), output.Count(p.Resumes), paused, share, longest))
	}
	return table
}
