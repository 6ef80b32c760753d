package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/fabric/unit"
)

// screen lays out the answer. Unless full, it is cut down to about a screen.
func (v *investigation) screen(full bool) *report.Page {
	span := ""
	if v.base.Duration > 0 {
		span = " for " + v.base.Duration.Short()
	}
	return &report.Page{
		Title:   fmt.Sprintf("%s (simulated%s, seed %d)", v.base.Name, span, v.base.Seed),
		Verdict: v.verdict(),
		Sections: slices.Concat(
			v.hypothesisSection(full), v.diagnosisSections(full), v.testSection(full), findingSections(v.findings, v.configs, full, full),
		),
	}
}

func (h *hypothesis) title() string {
	if h.label == "" || h.name == asConfigured {
		return h.name
	}
	return h.label + ", " + h.name
}

func (v *investigation) hypothesisSection(full bool) []report.Section {
	if len(v.observations) == 0 && len(v.hypotheses) == 1 {
		return nil
	}
	var workloads []string
	for _, h := range v.hypotheses {
		workloads = appendNew(workloads, h.best.workload)
	}
	table, variants := report.Table{Header: v.header("The marker watches", len(workloads) > 1)}, 0
	for _, h := range v.hypotheses {
		table.Rows = append(table.Rows, v.row(cmp.Or(h.label, "-")+" "+h.name, h.best, len(workloads) > 1))
		variants += len(h.variants)
	}
	heading := fmt.Sprintf("Each at its best, of %d variants", variants)
	if len(v.observations) == 0 {
		heading = fmt.Sprintf("Each at its worst, of %d variants", variants)
	}
	if len(v.hypotheses) == 1 {
		heading, table.Header[0], table.Rows[0][0].Text = "The simulation beside what was observed", "", v.hypotheses[0].name
	}
	if len(v.base.Workloads) > 1 {
		tried := slices.Clone(v.base.Workloads)
		if len(workloads) == 1 {
			tried[slices.Index(tried, workloads[0])] += " (shown)"
		}
		heading += ". Workloads: " + strings.Join(tried, ", ")
	}
	s := section(heading, table)
	for _, text := range []string{output.JoinKnown(" ", v.leftUnexplained(), v.pausesTake(), v.weakEvidence(), v.notSimulated()), v.restingOn(full)} {
		if text != "" {
			s.Blocks = append(s.Blocks, report.Paragraph(text))
		}
	}
	return []report.Section{s}
}

// pausesTake sets a table's count beside the simulated rate of pauses, which its pattern alone does not.
func (v *investigation) pausesTake() string {
	i := slices.IndexFunc(v.observations, func(o observation) bool { return slices.ContainsFunc(o.rows, sentPauses) })
	if i < 0 || len(v.suspects) == 0 {
		return ""
	}
	table, run := &v.observations[i], v.suspects[0].best.run
	var shown float64
	for _, row := range table.rows {
		shown += float64(row.PauseTx.V)
	}
	simulated, _ := table.pausesIn(run)
	if simulated == 0 {
		return ""
	}
	span := float64(run.Totals.End) * shown / float64(simulated)
	take := func() string {
		return fmt.Sprintf("At the simulated rate the table's %s take %s", output.Plural(int64(shown), "pause"), unit.Time(span).Short())
	}
	switch interval := table.Interval; {
	case interval > 0 && span > 2*float64(interval):
		return fmt.Sprintf("The switch paused %.0f times as often as the simulation, whose workload may be too light.", span/float64(interval))
	case interval > 0:
		return take() + ", against the " + interval.Short() + " that it covers."
	case span < float64(unit.Second):
		return take() + ", which suggests a brief overload."
	}
	return ""
}

// weakEvidence warns that few marks can be normal, when the control shows it.
func (v *investigation) weakEvidence() string {
	control := v.hypotheses[len(v.hypotheses)-1]
	t := &control.best.run.Totals
	if !control.isControl || len(v.observations) == 0 || t.PauseFrames > 0 || t.Drops > 0 || t.ECNMarked == 0 || 100*t.ECNMarked > t.DataPackets {
		return ""
	}
	return fmt.Sprintf("Even the healthy control marks only %s of packets.",
		(unit.Fraction(t.ECNMarked) / unit.Fraction(t.DataPackets)).Short())
}

func (v *investigation) notSimulated() string {
	if len(v.unsimulatedCauses()) == 0 {
		return ""
	}
	const elsewhere = "traffic in another class or on another path (`show queuing interface`)."
	if !v.mayMark() {
		return "Also open: " + elsewhere
	}
	return "Also open: marks that went uncounted (read the NICs' np_ecn_marked_roce_packets), and " + elsewhere
}

func (v *investigation) header(first string, withWorkload bool) []string {
	header := []string{first}
	if withWorkload {
		header = append(header, "workload")
	}
	for _, o := range v.observations {
		header = append(header, o.Name)
	}
	if len(v.observations) == 0 {
		header = append(header, effectLegend)
	}
	return header
}

func (v *investigation) row(title string, each *variant, withWorkload bool) []report.Cell {
	row := report.Row(title)
	if withWorkload {
		row = append(row, report.Cell{Text: each.workload})
	}
	for _, m := range each.matches {
		switch {
		case m.Reproduced:
			row = append(row, report.Cell{Text: "yes " + m.Measured, Tone: report.Good})
		case m.Measured == "":
			row = append(row, report.Cell{Text: "never", Tone: report.Bad})
		default:
			row = append(row, report.Cell{Text: "no  " + m.Measured, Tone: report.Bad})
		}
	}
	if len(v.observations) == 0 {
		row = append(row, report.Cell{Text: effectCell(each.run)})
	}
	return row
}

func (v *investigation) leftUnexplained() string {
	if len(v.suspects) == 0 || len(v.observations) == 0 {
		return ""
	}
	var quoted []string
	for _, name := range v.unexplained() {
		quoted = append(quoted, `"`+name+`"`)
	}
	switch best := v.suspects[0].best; {
	case len(quoted) > 0:
		return "Nothing left standing explains " + joinWords(quoted, "or") + "."
	case best.score < len(v.observations):
		return fmt.Sprintf("No hypothesis explains all %d observations, though each has one that does.", len(v.observations))
	default:
		return "No observation is left unexplained."
	}
}

// restingOn names the assumed values behind the suspects: what each one's best variant chose, then
// the thresholds that they share.
func (v *investigation) restingOn(full bool) string {
	var choices, sentences []string
	labels := map[string][]string{}
	for _, s := range v.suspects {
		if choice := strings.Join(s.best.details, ", "); choice != "" {
			choices, labels[choice] = appendNew(choices, choice), append(labels[choice], s.label)
		}
	}
	for _, choice := range choices {
		sentences = append(sentences, strings.Join(labels[choice], ", ")+": "+choice+".")
	}
	assumed := v.commonAssumptions()
	var named []string
	for _, a := range assumed {
		if key := strings.TrimPrefix(a.Key, "switch."); slices.Contains(decisiveKeys, key) {
			named = append(named, key+" "+a.Value)
		}
	}
	rest := fmt.Sprint(len(assumed)-len(named), " more in the report")
	if full {
		rest = fmt.Sprint(len(assumed)-len(named), " more")
	}
	if sentences == nil {
		return "Assumed: " + joinWords(append(named, rest), "and") + "."
	}
	return "Assumed. " + strings.Join(append(sentences, "All: "+joinWords(append(named, rest), "and")+"."), " ")
}

// decisiveKeys are the settings that most decide whether a mark or a pause comes first.
var decisiveKeys = []string{"pfc.xoff", "pfc.xon", "pfc.alpha", "ecn.kmin", "ecn.kmax", "ecn.pmax", "nic.cc"}

// diagnosisSections are left out of a short answer with several hypotheses, whose table says more.
func (v *investigation) diagnosisSections(full bool) []report.Section {
	if tried, _ := v.tried(); !full && tried > 1 {
		return nil
	}
	sections := causeSections(v.causes, full)
	if len(v.suspects) > 0 {
		sections = slices.Concat(sections, refusals(v.suspects[0].Diagnosis), rootSections(v.suspects[0].Roots, full))
	}
	if len(v.observations) == 0 && len(v.hypotheses) == 1 {
		sections = append(sections, section("", report.Paragraph(v.restingOn(full))))
	}
	return sections
}
