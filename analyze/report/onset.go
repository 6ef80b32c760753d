package report

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim"
	"github.com/rocelab/rocelab/sim/result"
)

// An onset is how congestion began at the queue that caused most pauses or, with none, marked first.
type onset struct {
	queue                 result.Queue
	root                  *result.PauseRoot // nil without pauses
	atNIC                 bool
	mark, cnp, cut, pause counter.Reading[unit.Time]
}

func onsetOf(run *result.Run) (o onset, found bool) {
	o.cnp, o.cut = run.Totals.FirstCNP, run.Totals.FirstRateCut
	if len(run.PauseRoots) > 0 {
		o.root = &run.PauseRoots[0]
		class := run.ClassAt(*o.root)
		o.queue, o.mark, o.pause, o.atNIC = o.root.Queue, class.FirstMark, counter.Of(o.root.FirstPause), !class.Group.Known
		if o.atNIC {
			o.mark = run.Totals.FirstMark
		}
		return o, true
	}
	for _, port := range run.Ports {
		for _, class := range port.Priorities {
			if class.FirstMark.Known && class.FirstMark == run.Totals.FirstMark {
				o.queue, o.mark = result.Queue{Node: port.Node, Port: port.Port, Priority: class.Priority}, class.FirstMark
				return o, true
			}
		}
	}
	return o, false
}

// span surrounds the first pause, or else the first mark, and the other firsts that are near enough
// to share a scale with it. It begins early enough to show the queue filling.
func (o onset) span(g *topology.Graph, end unit.Time) result.Span {
	const near, leastMargin = 2 * unit.Millisecond, 20 * unit.Microsecond
	focus := cmp.Or(o.pause, o.mark).V
	first, last := focus, focus
	if o.root != nil {
		rate := g.LinkAt(Root{Node: o.root.Node, Port: counter.Of(o.root.Port)}.portIn(g)).Rate
		first -= unit.Time(8 * float64(o.root.QueueAtFirstPause) / float64(rate) * float64(unit.Second))
	}
	began := min(focus, cmp.Or(o.mark, o.pause).V) // an earlier CNP answers some other queue
	for _, at := range []counter.Reading[unit.Time]{o.mark, o.cnp, o.cut} {
		if at.Known && at.V >= began && focus-near < at.V && at.V < focus+near {
			first, last = min(first, at.V), max(last, at.V)
		}
	}
	margin := max((last-max(first, 0))/2, leastMargin)
	if first < 2*margin {
		first = 0
	}
	return result.Span{From: max(first-margin, 0), To: min(last+margin, end)}
}

// OnsetChart returns a close-up of the first mark, CNP, rate cut and pause of e's run, if it had any.
// Where the run's series are too coarse for that, it simulates e again as far as the onset.
func OnsetChart(ctx context.Context, e *sim.Experiment, run *result.Run) (Charts, error) {
	o, found := onsetOf(run)
	if !found {
		return nil, nil
	}
	span := o.span(e.Fabric.Graph, run.Totals.End)
	// A heavy run makes do with fewer points, as repeating it would be felt.
	const heavy, fewestPoints = 2_000_000, 16
	if run.Series != nil && run.Totals.DataPacketHops > heavy && span.To-span.From >= fewestPoints*run.Series.Step {
		return Charts{o.chart(history{excerpt(run, span), 1})}, nil
	}
	again, err := sim.New(e, sim.Options{Threads: 1, Series: true, Zoom: &sim.Zoom{Span: span, Node: o.queue.Node, Points: mostPoints}})
	if err != nil {
		return nil, err
	}
	defer again.Close()
	if again.Advance(ctx, span.To); ctx.Err() != nil {
		return nil, nil // an interrupted run still gets the rest of its report
	}
	return Charts{o.chart(history{again.Result(), 1})}, nil
}

// excerpt returns the steps of a run's queues that overlap span.
func excerpt(run *result.Run, span result.Span) *result.Run {
	step := run.Series.Step
	from, to := int(span.From/step), int((span.To+step-1)/step)
	part := &result.Series{Start: unit.Time(from) * step, Step: step}
	for _, q := range run.Series.Queues {
		q.Backlog, q.Egress, q.Watched, q.Ingress = q.Backlog[from:to], q.Egress[from:to], q.Watched[from:to], q.Ingress[from:to]
		q.XOFF, q.Marks, q.Pauses, q.Drops = q.XOFF[from:to], q.Marks[from:to], q.Pauses[from:to], q.Drops[from:to]
		part.Queues = append(part.Queues, q)
	}
	return &result.Run{Series: part, Totals: result.Totals{End: min(unit.Time(to)*step, run.Totals.End)}}
}

func (o onset) chart(h history) Chart {
	var lines []depthLine
	q := h.seriesOf(o.queue)
	if peak(q.Backlog) > 0 {
		lines = depthLines(q)
	}
	pausing := h.firstToPause(o)
	if pausing != nil {
		sender, _, _ := strings.Cut(pausing.Peer, ":")
		lines = append(lines, depthLine{"ingress from " + sender, pausing.Ingress})
	}
	chart, scale := h.depthChart(fmt.Sprintf("The onset at %s, priority %d", o.queue.Name(), o.queue.Priority), q, lines)
	chart.Subject = Onset
	chart.Note = "The mark and the pause are the first that this queue caused; the CNP and the rate cut are the first anywhere."
	chart.Moments = []Moment{{"ECN mark here", o.mark}, {"CNP", o.cnp}, {"rate cut", o.cut}, {"pause", o.pause}}
	if o.atNIC {
		chart.Note, chart.Moments[0].Name = "The pause is this NIC's first; the other events are the first anywhere.", "ECN mark"
	}
	if pausing != nil {
		chart.Limits = append(chart.Limits, h.xoffLimit(pausing, scale, len(lines)-1))
	}
	return chart
}

// seriesOf returns the deepest series of a queue, as two groups may share its priority.
func (h history) seriesOf(queue result.Queue) *result.QueueSeries {
	deepest := &result.QueueSeries{}
	for i := range h.Series.Queues {
		if q := &h.Series.Queues[i]; q.Queue == queue && peak(q.Backlog) >= peak(deepest.Backlog) {
			deepest = q
		}
	}
	return deepest
}

// firstToPause returns the ingress that sent the root's first pause.
func (h history) firstToPause(o onset) (first *result.QueueSeries) {
	if o.root == nil {
		return nil
	}
	from, earliest := int((o.pause.V-h.Series.Start)/h.Series.Step), math.MaxInt
	for i := range h.Series.Queues {
		q := &h.Series.Queues[i]
		step := slices.IndexFunc(q.Pauses[min(from, len(q.Pauses)):], func(pauses int64) bool { return pauses > 0 })
		if q.Node == o.queue.Node && step >= 0 && step < earliest && slices.ContainsFunc(o.root.Senders, func(s result.PauseSender) bool { return s.Queue == q.Queue }) {
			first, earliest = q, step
		}
	}
	return first
}
