package compare

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/fabric/unit"
)

// Page lays out the comparison, verdict first.
func (c *Comparison) Page() *report.Page {
	_, verdict := c.Verdict()
	title := c.scenario.Name + ": observed beside simulated"
	if c.Simulated {
		title += " (the capture is simulated too)"
	}
	page := &report.Page{Title: title, Verdict: verdict}
	add := func(heading string, blocks ...report.Block) {
		page.Sections = append(page.Sections, report.Section{Heading: heading, Blocks: blocks})
	}
	if unmatched := c.unmatched(); len(unmatched) > 0 {
		add("What did not match", unmatched)
	}
	if len(c.Totals) > 0 {
		add("Totals", c.table(c.Totals))
	}
	if rows := slices.DeleteFunc(active(c.Rows, Differs, TooRare, Hashed, Near, Within, Unknown), (*Row).saysNothing); len(rows) > 0 {
		add("Ports", append(c.charts(), c.ports(rows)...)...)
	}
	add("How they were compared", report.List(c.notes()))
	return page
}

func (c *Comparison) unmatched() report.List {
	const most = 12
	list := report.List(slices.Clone(c.Match.Remarks))
	if names := c.Match.OnlyInCapture; len(names) > 0 {
		list = append(list, "In the capture but not the scenario, and left out: "+some(names)+".")
	}
	if names := c.Match.OnlyInScenario; len(names) > 0 {
		list = append(list, "In the scenario, with no counters in the capture: "+some(names)+".")
	}
	for _, d := range c.Match.Settings[:min(len(c.Match.Settings), most)] {
		list = append(list, fmt.Sprintf("%s is %s in the capture and %s in the scenario, at %s.", d.Key, d.Observed, d.Scenario, some(d.Ports)))
	}
	if more := len(c.Match.Settings) - most; more > 0 {
		list = append(list, fmt.Sprintf("%d more settings differ: --format json lists them.", more))
	}
	return list
}

// ports shows all the rows in port order if they are few, and else the worst.
func (c *Comparison) ports(rows []*Row) []report.Block {
	const few, mostFolded = 30, 2000
	if len(rows) <= few {
		return []report.Block{c.table(rows)}
	}
	var worst []*Row
	for _, status := range []Status{Differs, TooRare, Hashed, Near, Within, Unknown} {
		worst = append(worst, slices.SortedStableFunc(slices.Values(active(rows, status)), byGap)...)
	}
	return []report.Block{
		c.table(worst[:few/2]),
		report.Paragraph(fmt.Sprintf("These are the furthest apart of %s. --format csv gives them all.", output.Plural(len(rows), "counter"))),
		report.Folded{Summary: "More counters", Blocks: []report.Block{c.table(worst[few/2 : min(len(worst), mostFolded)])}},
	}
}

var tones = map[Status]report.Tone{Within: report.Good, Near: report.Good, Hashed: report.Warning, TooRare: report.Warning, Differs: report.Bad}

func (c *Comparison) table(rows []*Row) report.Table {
	table := report.Table{Header: []string{"Where", "Prio", "Counter", "Observed", "Simulated", "Over seeds", "Result"}}
	for _, r := range rows {
		priority, observed, spread := "all", "unknown", r.spell(r.Min)+" to "+r.spell(r.Max)
		if line := c.line(r); line.Priority.Known {
			priority = strconv.Itoa(line.Priority.V)
		}
		if r.Observed.Known {
			observed = r.spell(r.Observed.V)
		}
		if r.spell(r.Min) == r.spell(r.Max) {
			spread = "the same"
		}
		table.Rows = append(table.Rows, append(report.Row(strings.Replace(c.place(r), ":Ethernet", ":Eth", 1), priority, r.Name, observed, r.spell(r.Mean), spread),
			report.Cell{Text: strings.ReplaceAll(string(r.Status), "_", " "), Tone: tones[r.Status]}))
	}
	return table
}

func (c *Comparison) place(r *Row) string {
	switch {
	case !r.isTotal:
		return c.scenario.Fabric.PortName(r.Port)
	case r.on == nics:
		return "all NICs"
	default:
		return "all switches"
	}
}

func (r *Row) perSecond(count float64) float64 {
	return count * float64(unit.Second) / float64(r.Interval)
}

// spell gives a count as a rate where it has an interval.
func (r *Row) spell(count float64) string {
	short := func(v float64) string {
		if v = unit.Significant(v, 3); v < 1000 {
			return humanize.Commaf(v)
		}
		return strings.ReplaceAll(humanize.SIWithDigits(v*(1+1e-9), 2, ""), " ", "")
	}
	switch {
	case count == 0:
		return "0"
	case r.Kind == Throughput && r.Interval > 0:
		return unit.Rate(8 * r.perSecond(count) / 1e9 * float64(unit.Gbps)).Short()
	case r.Kind == Throughput:
		return short(count) + "B"
	case r.Kind == PausedTime && r.Interval > 0 && !r.isTotal:
		return unit.Fraction(count / r.Interval.Microseconds()).Short()
	case r.Kind == PausedTime && r.Interval > 0:
		return short(count/r.Interval.Microseconds()) + " s/s"
	case r.Kind == PausedTime:
		return short(count/1e6) + " s"
	case r.Interval > 0:
		return short(r.perSecond(count)) + "/s"
	default:
		return short(math.Round(count))
	}
}

func (c *Comparison) charts() (blocks []report.Block) {
	events := report.Agreement{Title: "Pauses, marks, CNPs and drops", Unit: "count"}
	bytes := report.Agreement{Title: "Traffic", Unit: "MB"}
	for _, r := range c.judged() {
		chart, per := &events, 1.0
		if r.Kind == Throughput {
			chart, per = &bytes, float64(unit.MB)
		}
		if r.Kind != PausedTime {
			chart.Pairs = append(chart.Pairs, report.Pair{
				Series: string(r.Kind), Observed: r.Observed.V / per, Simulated: r.Mean / per, Least: r.Min / per, Most: r.Max / per, Differs: r.Status == Differs,
			})
		}
	}
	for _, chart := range []report.Agreement{events, bytes} {
		if chart.Note = "A point for each counter, with its spread over seeds. Simulated counts are scaled to the capture."; len(chart.Pairs) > 0 {
			blocks = append(blocks, chart)
		}
	}
	return blocks
}
