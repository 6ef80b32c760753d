package compare

import (
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A Document is a comparison as JSON.
type Document struct {
	output.Envelope
	Scenario         string                     `json:"scenario"`
	Verdict          Outcome                    `json:"verdict"`
	Summary          string                     `json:"summary"`
	CaptureSimulated bool                       `json:"capture_simulated"`
	Interval         counter.Reading[unit.Time] `json:"interval_us"`
	Seeds            int                        `json:"seeds"`
	Notes            []string                   `json:"notes"`
	Match            Match                      `json:"match"`
	Totals           []line                     `json:"totals"`
	Counters         []line                     `json:"counters"`
}

type number = counter.Reading[float64]

// A line is a Row as JSON and CSV give it. Counts are in the unit that ends the measure's name.
type line struct {
	Node     string               `json:"node"`
	Port     string               `json:"port"`
	Priority counter.Reading[int] `json:"priority"`
	Group    counter.Reading[int] `json:"qos_group"`
	Measure  seen.Measure         `json:"measure"`
	Basis    Basis                `json:"basis"`
	Status   Status               `json:"status"`
	// WithResumes is true when the simulated count of pauses includes resumes.
	WithResumes bool `json:"with_resumes"`

	Observed number `json:"observed"`
	Mean     number `json:"simulated_mean"`
	Min      number `json:"simulated_min"`
	Max      number `json:"simulated_max"`
	Ratio    number `json:"observed_over_simulated"`

	ObservedRate number `json:"observed_per_s"`
	MeanRate     number `json:"simulated_mean_per_s"`
	MinRate      number `json:"simulated_min_per_s"`
	MaxRate      number `json:"simulated_max_per_s"`
}

func (c *Comparison) line(r *Row) line {
	rounded := func(v float64, isKnown bool) number {
		if !isKnown {
			return number{}
		}
		return counter.Of(unit.Significant(v, 6))
	}
	timed, scaled, f := r.Interval > 0, r.Observed.Known || r.Basis != AsShare, c.scenario.Fabric
	l := line{
		Node: c.place(r), Measure: r.Measure, Basis: r.Basis, Status: r.Status, WithResumes: r.Kind == Pauses && c.resumes&r.on != 0,
		Observed: number{V: r.Observed.V, Known: r.Observed.Known}, Mean: rounded(r.Mean, scaled), Min: rounded(r.Min, scaled), Max: rounded(r.Max, scaled),
		Ratio:        rounded(r.Observed.V/r.Mean, r.Observed.Known && r.Mean > 0),
		ObservedRate: rounded(r.perSecond(r.Observed.V), timed && r.Observed.Known),
		MeanRate:     rounded(r.perSecond(r.Mean), timed), MinRate: rounded(r.perSecond(r.Min), timed), MaxRate: rounded(r.perSecond(r.Max), timed),
	}
	if !r.isTotal {
		l.Node, l.Port = f.NodeAt(r.Port).Name, f.End(r.Port).Port
	}
	switch {
	case r.class == wholePort:
	case r.isByGroup(f):
		l.Group, l.Priority = counter.Of(r.class), counter.Of(int(f.Ports[r.Port].Classes[r.class].CoS.V))
	default:
		l.Priority = counter.Of(r.class)
	}
	return l
}

// Document returns every counter, idle ones included.
func (c *Comparison) Document() Document {
	outcome, verdict := c.Verdict()
	d := Document{
		Envelope: output.NewEnvelope(true), Scenario: c.scenario.Name, Verdict: outcome, Summary: verdict.Text + " " + verdict.Detail,
		CaptureSimulated: c.Simulated, Interval: counter.Reading[unit.Time]{V: c.Interval, Known: c.Interval > 0}, Seeds: c.Seeds, Notes: c.notes(),
		Match: Match{
			c.Match.Ports, output.OrEmpty(c.Match.OnlyInCapture), output.OrEmpty(c.Match.OnlyInScenario), output.OrEmpty(c.Match.Settings), output.OrEmpty(c.Match.Remarks),
		},
		Totals: []line{}, Counters: []line{},
	}
	for _, r := range c.Totals {
		d.Totals = append(d.Totals, c.line(r))
	}
	for _, r := range c.Rows {
		d.Counters = append(d.Counters, c.line(r))
	}
	return d
}

func (c *Comparison) csv() [][]string {
	rows := make([][]string, 1+len(c.Rows))
	for _, column := range output.Columns(line{}) {
		rows[0] = append(rows[0], column.Name)
	}
	for i, r := range c.Rows {
		for _, column := range output.Columns(c.line(r)) {
			rows[1+i] = append(rows[1+i], column.Text)
		}
	}
	return rows
}
