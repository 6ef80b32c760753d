package fit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/compare"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/fabric/unit"
)

func (a *answer) verdict() report.Verdict {
	outcome, compared := a.comparison.Verdict()
	if !a.comparison.IsClose() {
		return report.Verdict{
			Tone: report.Bad, Text: "Even the best fit does not reproduce the capture, so do not rely on its values.",
			Detail: compared.Detail + " Either the traffic has a shape that the fit does not try, or the scenario's settings are not the fabric's.",
		}
	}
	if outcome == compare.Disagreement {
		compared = report.Verdict{Tone: report.Warning, Text: "Its totals agree with the capture, but a few ports do not."}
	}
	shape := a.shapeAt(a.best())
	what := fmt.Sprintf("%s sending %s", output.Plural(len(a.focus), "host"), flatOut)
	if !a.isEndless(a.best()) {
		every, _ := a.timing(shape)
		what = fmt.Sprintf("bursts of %s every %s, from %s at once,", unit.Bytes(shape.size).Short(), every.Short(), output.Plural(shape.atOnce, "sender"))
	}
	verdict := report.Verdict{Tone: compared.Tone, Text: fmt.Sprintf("The best fit is %s through %s. %s", what, a.Fabric.PortName(a.meeting),
		strings.Replace(compared.Text, "The scenario", "It", 1))}
	var loose []string
	if !a.isOnlyPairing() {
		loose = append(loose, "who sends to whom")
	}
	for _, v := range a.found {
		if !v.Pinned {
			loose = append(loose, strings.ToLower(v.label[:1])+v.label[1:])
		}
	}
	if len(loose) > 0 {
		verdict.Detail = "The counters cannot pin down: " + strings.Join(loose, "; ") + "."
	}
	if !a.isComplete {
		verdict.Tone, verdict.Detail = report.Warning, "The budget ran out before the ranges were all found, so they may be too narrow: raise --budget."
	}
	return verdict
}

func (a *answer) page() *report.Page {
	page := a.comparison.Page()
	page.Verdict = a.verdict()
	values := report.Table{Header: []string{"Value", "Fitted", "Range", "Pinned down"}}
	for _, v := range a.found {
		pinned := report.Cell{Text: "no", Tone: report.Warning}
		if v.Pinned {
			pinned = report.Cell{Text: "yes", Tone: report.Good}
		}
		values.Rows = append(values.Rows, append(report.Row(v.label, v.Best, v.Range), pinned))
	}
	saved := "Add --out FILE to write the fitted scenario."
	if a.saved != "" {
		saved = "The fitted scenario is in " + a.saved + "."
	}
	page.Sections = slices.Insert(page.Sections, 0,
		report.Section{Heading: "Fitted values", Blocks: []report.Block{values, report.List{
			fmt.Sprintf("The search took %s. Ranges hold if the traffic is regular bursts or endless flows, and the scenario's other settings are right.", output.Plural(a.runs, "run")), saved,
		}}},
		report.Section{Heading: "Who sends to whom", Blocks: a.pairing()})
	return page
}

func (a *answer) pairing() []report.Block {
	const most = 10
	table := report.Table{Header: []string{"To", "From", "Payload"}}
	for receiver := range a.Fabric.PortIDs() {
		var from []string
		var rate unit.Rate
		for _, p := range a.pairs() {
			if p.to == receiver {
				from, rate = append(from, a.Fabric.PortName(p.from)), rate+a.rateOf(p)
			}
		}
		if from != nil {
			table.Rows = append(table.Rows, report.Row(a.Fabric.PortName(receiver), output.Some(from, 6), rate.Short()))
		}
	}
	var notes report.List
	if len(table.Rows) > most {
		table.Rows, notes = table.Rows[:most], append(notes, fmt.Sprintf("The fitted scenario has all %d receivers.", len(table.Rows)))
	}
	if !a.isOnlyPairing() {
		notes = append(notes, "Counters give only each link's total, so other pairs may fit as well as these.")
	}
	if a.unplaced > 0.05 {
		notes = append(notes, fmt.Sprintf("No counted path leads %s of the data to a receiver, and it is left out.", a.unplaced.Short()))
	}
	if notes == nil {
		return []report.Block{table}
	}
	return []report.Block{table, notes}
}

func (d *demand) rateOf(p *pair) unit.Rate { return unit.Bytes(p.payload).Per(d.Interval.V) }

// A Document is the fitted scenario's comparison, and the fit.
type Document struct {
	compare.Document
	Fit struct {
		Matches  bool    `json:"matches"`
		Complete bool    `json:"complete"` // within the budget
		Runs     int     `json:"runs"`
		Port     string  `json:"port"` // where the senders meet
		Values   []Value `json:"values"`
		Pairs    []flow  `json:"pairs"`
		// PairsPinned is true when no other pairs give the same totals.
		PairsPinned bool   `json:"pairs_pinned"`
		Scenario    string `json:"scenario_yaml"`
	} `json:"fit"`
}

type flow struct {
	From    string    `json:"from"`
	To      string    `json:"to"`
	Payload unit.Rate `json:"payload_gbps"`
}

func (a *answer) document() Document {
	d, verdict := Document{Document: a.comparison.Document()}, a.verdict()
	d.Summary = strings.TrimSpace(verdict.Text + " " + verdict.Detail)
	fit := &d.Fit
	fit.Matches, fit.Complete, fit.Runs, fit.Port = a.comparison.IsClose(), a.isComplete, a.runs, a.Fabric.PortName(a.meeting)
	fit.Values, fit.PairsPinned, fit.Scenario = a.found, a.isOnlyPairing(), a.file.Text
	for _, p := range a.pairs() {
		fit.Pairs = append(fit.Pairs, flow{a.Fabric.PortName(p.from), a.Fabric.PortName(p.to), a.rateOf(p)})
	}
	return d
}
