package explain

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/sim"
)

// An exhibit is a run that the report draws.
type exhibit struct {
	title, note string
	folded      bool // only the likeliest hypothesis is open, to keep the page short
	outcome
}

// report is the full answer, with every variant, and the runs that matter repeated to draw their history.
func (v *investigation) report(ctx context.Context) (*report.Page, error) {
	exhibits := v.exhibits()
	drawn := make([][]report.Block, len(exhibits))
	v.progress = nil
	err := v.each("", len(exhibits), func(i int, options sim.Options) error {
		options.Series = true
		again, err := v.simulate(ctx, exhibits[i].scenario, scenarios.Variation{}, options)
		if err == nil {
			drawn[i] = []report.Block{report.Paragraph(exhibits[i].note), worstOfEach(report.RunCharts(again.run))}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	page := v.screen(true)
	page.Sections = slices.Concat(v.hypothesisSection(true), v.variantSection(), v.causeSection(true), v.testSection(true))
	others := section("Over time: the other hypotheses")
	for i, e := range exhibits {
		if e.folded {
			others.Blocks = append(others.Blocks, report.Folded{Summary: e.title, Blocks: drawn[i]})
		} else {
			page.Sections = append(page.Sections, section("Over time: "+e.title, drawn[i]...))
		}
	}
	if others.Blocks != nil {
		page.Sections = append(page.Sections, others)
	}
	page.Sections = append(page.Sections, findingSections(v.findings, v.configs, true, true)...)
	page.Footer.Seed = strconv.FormatUint(v.base.Seed, 10)
	for _, a := range v.commonAssumptions() {
		page.Footer.Assumed = append(page.Footer.Assumed, report.Assumption(a))
	}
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
		shown := exhibit{h.title(), effect(h.best.run) + under + ".", i > 0, h.best.outcome}
		if h.label == "" {
			exhibits = append(exhibits, shown)
			continue
		}
		first := &v.suspects[i].causes[0]
		shown.note = first.summary + " " + shown.note
		exhibits = append(exhibits, shown)
		if e := v.cureFor(i, first); e != nil {
			exhibits = append(exhibits, exhibit{shown.title + ", after its test", e.purpose + ": " + effect(e.after[i].run) + ".", i > 0, e.after[i]})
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
