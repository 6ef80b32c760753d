package explain

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/analyze/batch"
	"github.com/rocelab/rocelab/analyze/diagnose"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/sim"
)

// An exhibit is a run that the report draws.
type exhibit struct {
	title, note string
	folded      bool // only the likeliest hypothesis is open, to keep the page short
	*sim.Experiment
}

// draw repeats the runs, to record their history. The first may have its topology too.
func draw(ctx context.Context, threads int, withMap bool, exhibits []exhibit) (sections []report.Section, err error) {
	drawn, err := batch.Map(ctx, batch.Pool{Workers: threads}, len(exhibits), func(job *batch.Job) ([]report.Block, error) {
		options := job.Options("")
		options.Series = true
		run, _, err := diagnose.Simulate(ctx, exhibits[job.Index].Experiment, options, mostFrames)
		if err != nil {
			return nil, err
		}
		e := exhibits[job.Index]
		onset, err := report.OnsetChart(ctx, e.Experiment, run)
		blocks := []report.Block{report.Paragraph(e.note)}
		if job.Index == 0 && withMap {
			blocks = append(blocks, report.RunTopology(e.Experiment, run)...)
		}
		return append(blocks, onset, worstOfEach(report.RunCharts(run))), err
	})
	if err != nil {
		return nil, err
	}
	others := section("Over time: the other hypotheses")
	for i, e := range exhibits {
		if e.folded {
			others.Blocks = append(others.Blocks, report.Folded{Summary: e.title, Blocks: drawn[i]})
		} else {
			sections = append(sections, section("Over time: "+e.title, drawn[i]...))
		}
	}
	if others.Blocks != nil {
		sections = append(sections, others)
	}
	return sections, nil
}

func afterTest(title string, folded bool, t *diagnose.Trial) exhibit {
	return exhibit{title + ", after its test", t.Purpose + ": " + diagnose.Effect(&t.After) + ".", folded, t.Experiments[1]}
}

// report is the full answer, with every variant, and the history of the runs that matter.
func (v *investigation) report(ctx context.Context) (*report.Page, error) {
	history, err := draw(ctx, v.threads, true, v.exhibits())
	if err != nil {
		return nil, err
	}
	page := v.screen(true)
	page.Sections = slices.Concat(v.hypothesisSection(true), v.variantSection(), v.diagnosisSections(true), v.testSection(true), history)
	page.Sections = append(page.Sections, findingSections(v.findings, v.configs, true, true)...)
	page.Footer.Seed = strconv.FormatUint(v.base.Seed, 10)
	page.Footer.Assumed = v.commonAssumptions()
	return page, nil
}

// exhibits are each suspect, before and after the test that cures it, and the control. With no
// suspect they are the nearest miss and the control.
func (v *investigation) exhibits() (exhibits []exhibit) {
	for i, h := range v.hypotheses {
		if h.label == "" && !h.isControl && i > 0 {
			continue
		}
		under := ""
		if h.best.workload != "" {
			under = " under " + h.best.workload
		}
		shown := exhibit{h.title(), effect(h.best.run) + under + ".", i > 0, &h.best.scenario.Experiment}
		if h.label == "" {
			exhibits = append(exhibits, shown)
			continue
		}
		first := v.suspects[i].Causes[0]
		shown.note = first.Summary + " " + shown.note
		exhibits = append(exhibits, shown)
		if t := v.causeOf(i, first).Trial; t != nil && t.Helps() {
			exhibits = append(exhibits, afterTest(shown.title, i > 0, t))
		}
	}
	return exhibits
}

// worstOfEach keeps one chart of ingress buffers and one of rates, as there are many runs to draw.
func worstOfEach(charts []report.Chart) report.Charts {
	return slices.CompactFunc(charts, func(a, b report.Chart) bool {
		return a.Subject == b.Subject && (a.Subject == report.IngressOccupancy || a.Subject == report.SenderRates)
	})
}

func (v *investigation) variantSection() []report.Section {
	var blocks []report.Block
	for _, h := range v.hypotheses {
		if len(h.variants) < 2 {
			continue
		}
		table := report.Table{Header: v.header("Assumes", len(v.base.Workloads) > 1)}
		for _, each := range h.variants {
			table.Rows = append(table.Rows, v.row(strings.Join(each.details, ", "), each, len(v.base.Workloads) > 1))
		}
		blocks = append(blocks, report.Folded{Summary: h.title(), Blocks: []report.Block{table}})
	}
	if blocks == nil {
		return nil
	}
	return []report.Section{section("Every variant", blocks...)}
}
