package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim/result"
)

const (
	mostPoints  = 250 // two pixels each
	worstQueues = 2
)

// RunCharts returns the charts of a run that recorded its Series: the worst queues against their ECN
// ramps, the worst ingress ports against XOFF, marks, pauses and drops, and sender rates. Within a
// Subject the worst comes first.
func RunCharts(run *result.Run) []Chart {
	if run.Series == nil || run.Series.Step <= 0 || run.Totals.End <= 0 {
		return nil
	}
	points := (run.Totals.End + run.Series.Step - 1) / run.Series.Step
	h := history{run, int((points + mostPoints - 1) / mostPoints)}
	var charts []Chart
	for _, q := range worst(run.Series.Queues, h.congestion) {
		charts = append(charts, h.depthCharts(q)...)
	}
	for _, q := range worst(run.Series.Queues, pressure) {
		charts = append(charts, h.ingressChart(q))
	}
	return slices.Concat(charts, h.eventCharts(), h.rateCharts())
}

// A history draws a run's series with every merged steps as one point.
type history struct {
	*result.Run
	merged int
}

func (h history) chart(subject Subject, title, unitName string) Chart {
	return Chart{Subject: subject, Title: title, Unit: unitName, Start: h.Series.Start, Step: h.step(), End: h.Totals.End}
}

func (h history) step() unit.Time { return h.Series.Step * unit.Time(h.merged) }

func merge[N ~int64](h history, values []N, combine func([]N) N, scale N) (merged []float64) {
	for group := range slices.Chunk(values, h.merged) {
		merged = append(merged, float64(combine(group))/float64(scale))
	}
	return merged
}

func peak[N ~int64](values []N) (most N) {
	for _, v := range values {
		most = max(most, v)
	}
	return most
}

func sum[N ~int64](values []N) (total N) {
	for _, v := range values {
		total += v
	}
	return total
}

// A score orders queues by its first number, then its second. A zero second number means no chart.
type score [2]int64

// congestion puts the roots of pauses before queues that only backed up behind them.
func (h history) congestion(q *result.QueueSeries) score {
	s := score{0, int64(peak(q.Backlog))}
	if i := slices.IndexFunc(h.PauseRoots[:min(len(h.PauseRoots), worstQueues)], func(root result.PauseRoot) bool {
		return root.Queue == q.Queue
	}); i >= 0 {
		s[0] = h.PauseRoots[i].PauseFrames
	}
	return s
}

func pressure(q *result.QueueSeries) score {
	if peak(q.XOFF) == 0 {
		return score{}
	}
	return score{sum(q.Pauses), int64(peak(q.Ingress))}
}

// worst leaves out queues that never held a tenth of what the worst one did and caused no pause.
func worst(queues []result.QueueSeries, rate func(*result.QueueSeries) score) (chosen []*result.QueueSeries) {
	type scored struct {
		queue *result.QueueSeries
		score score
	}
	var ranked []scored
	for i := range queues {
		if s := rate(&queues[i]); s[1] > 0 {
			ranked = append(ranked, scored{&queues[i], s})
		}
	}
	slices.SortStableFunc(ranked, func(a, b scored) int { return slices.Compare(b.score[:], a.score[:]) })
	for _, r := range ranked[:min(len(ranked), worstQueues)] {
		if r.score[0] > 0 || 10*r.score[1] >= ranked[0].score[1] {
			chosen = append(chosen, r.queue)
		}
	}
	return chosen
}

func sizeUnit(most unit.Bytes) (unit.Bytes, string) {
	if most >= 2*unit.MB {
		return unit.MB, "MB"
	}
	return unit.KB, "KB"
}

func (h history) peaksNote() string { return "The peak in each " + spellTime(h.step()) + "." }

type depthLine struct {
	name   string
	values []unit.Bytes
}

func depthLines(q *result.QueueSeries) []depthLine {
	lines := []depthLine{{"queue", q.Backlog}}
	if !slices.Equal(q.Egress, q.Backlog) {
		lines = []depthLine{{"backlog with VOQs", q.Backlog}, {"egress queue", q.Egress}}
	}
	if i := slices.IndexFunc(lines, func(l depthLine) bool { return slices.Equal(l.values, q.Watched) }); q.Kmax > 0 && i < 0 {
		lines = append(lines, depthLine{"what the marker sees", q.Watched})
	} else if q.Kmax > 0 && len(lines) > 1 {
		lines[i].name += " (marker)"
	}
	return lines
}

// depthCharts adds a close-up when the backlog dwarfs what the marker sees and its ramp.
func (h history) depthCharts(q *result.QueueSeries) []Chart {
	lines := depthLines(q)
	where := fmt.Sprintf("%s to %s, priority %d", q.Name(), q.Peer, q.Priority)
	whole, _ := h.depthChart("Queue at "+where, q, lines)
	charts := []Chart{whole}
	reach := offScale * max(peak(q.Watched), q.Kmax)
	if q.Kmax > 0 && peak(q.Backlog) > reach {
		for i := range lines {
			if peak(lines[i].values) > reach {
				lines[i].values = nil
			}
		}
		closeUp, _ := h.depthChart("Close-up of the marker at "+where, q, lines)
		charts = append(charts, closeUp)
	}
	return charts
}

// depthChart also returns the unit that it chose.
func (h history) depthChart(title string, q *result.QueueSeries, lines []depthLine) (Chart, unit.Bytes) {
	var most unit.Bytes
	for _, line := range lines {
		most = max(most, peak(line.values))
	}
	scale, name := sizeUnit(most)
	chart := h.chart(QueueDepth, title, "depth ("+name+")")
	chart.Note = h.peaksNote()
	for _, line := range lines {
		chart.Lines = append(chart.Lines, Line{line.name, merge(h, line.values, peak, scale)})
	}
	if q.Kmax == 0 {
		chart.Note += " ECN is off here."
		return chart, scale
	}
	chart.Note += fmt.Sprintf(" This queue marked %s.", output.Plural(sum(q.Marks), "packet"))
	watched := max(0, slices.IndexFunc(depthLines(q), func(l depthLine) bool { return slices.Equal(l.values, q.Watched) }))
	limit := func(name string, at unit.Bytes) Limit {
		return Limit{Line{name + " " + at.Short(), []float64{float64(at) / float64(scale)}}, watched}
	}
	chart.Limits = []Limit{limit("Kmax", q.Kmax), limit("Kmin", q.Kmin)}
	if q.Kmin == q.Kmax {
		chart.Limits = []Limit{limit("Kmin = Kmax", q.Kmax)}
	}
	return chart, scale
}

func (h history) ingressChart(q *result.QueueSeries) Chart {
	scale, name := sizeUnit(peak(q.Ingress))
	title := fmt.Sprintf("Ingress buffer of %s from %s, priority %d", q.Name(), q.Peer, q.Priority)
	chart := h.chart(IngressOccupancy, title, "held ("+name+")")
	chart.Note = fmt.Sprintf("%s This port sent %s.", h.peaksNote(), output.Plural(sum(q.Pauses), "pause frame"))
	chart.Lines = []Line{{"held for this port", merge(h, q.Ingress, peak, scale)}}
	if slices.Min(q.XOFF) < peak(q.XOFF) {
		chart.Note += " Its threshold is dynamic."
	}
	chart.Limits = []Limit{h.xoffLimit(q, scale, 0)}
	return chart
}

func (h history) xoffLimit(q *result.QueueSeries, scale unit.Bytes, on int) Limit {
	label := "XOFF "
	if slices.Min(q.XOFF) < peak(q.XOFF) {
		label += "≥ "
	}
	return Limit{Line{label + slices.Min(q.XOFF).Short(), merge(h, q.XOFF, slices.Min, scale)}, on}
}

// eventCharts are separate because marks can outnumber pauses a thousand to one.
func (h history) eventCharts() (charts []Chart) {
	for _, event := range []struct {
		subject     Subject
		title, noun string
		counts      func(*result.QueueSeries) []int64
	}{
		{Marks, "ECN marks", "mark", func(q *result.QueueSeries) []int64 { return q.Marks }},
		{Pauses, "Pause frames", "pause", func(q *result.QueueSeries) []int64 { return q.Pauses }},
		{Drops, "Drops", "drop", func(q *result.QueueSeries) []int64 { return q.Drops }},
	} {
		totals := make([]int64, 1)
		for i := range h.Series.Queues {
			for step, n := range event.counts(&h.Series.Queues[i]) {
				if step == len(totals) {
					totals = append(totals, 0)
				}
				totals[step] += n
			}
		}
		if sum(totals) > 0 {
			chart := h.chart(event.subject, fmt.Sprintf("%s in each %s, at all ports", event.title, spellTime(h.step())), event.noun+"s")
			chart.Lines = []Line{{output.Plural(sum(totals), event.noun) + " in all", merge(h, totals, sum, 1)}}
			charts = append(charts, chart)
		}
	}
	return charts
}

func (h history) rateCharts() []Chart {
	flows := slices.Clone(h.Series.Flows)
	if len(flows) == 0 {
		return nil
	}
	sent := h.chart(SenderRates, "Payload sent by each queue pair", "rate (Gb/s)")
	allowed := h.chart(SenderRates, "Rate that congestion control allowed each queue pair", "rate (Gb/s)")
	sent.Note = "The mean in each " + spellTime(h.step()) + "."
	if half := len(palette) / 2; len(flows) > len(palette) {
		sent.Note += fmt.Sprintf(" Of the %d recorded, the %d that sent most and the %[2]d that sent least.", len(flows), half)
		slices.SortStableFunc(flows, func(a, b result.FlowSeries) int { return cmp.Compare(sum(b.Sent), sum(a.Sent)) })
		flows = slices.Delete(flows, half, len(flows)-half)
	}
	mean := func(rates []unit.Rate) unit.Rate { return sum(rates) / unit.Rate(len(rates)) }
	for _, f := range flows {
		// A rate over the sliver of a step that ends the run would be a spike or a hole.
		if whole := int(h.Totals.End/h.step()) * h.merged; whole > 0 {
			f.Sent = f.Sent[:min(whole, len(f.Sent))]
		}
		sent.Lines = append(sent.Lines, Line{f.From + " → " + f.To, merge(h, f.Sent, mean, unit.Gbps)})
		allowed.Lines = append(allowed.Lines, Line{f.From + " → " + f.To, merge(h, f.Allowed, mean, unit.Gbps)})
	}
	if h.Totals.RateCuts == 0 {
		return []Chart{sent}
	}
	allowed.Note = "Zero while the flow is not running."
	return []Chart{sent, allowed}
}
