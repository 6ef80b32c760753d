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
	heading string
	note    string
	outcome
}

// report is the full answer, with every variant, and the runs that matter repeated to draw their history.
func (v *investigation) report(ctx context.Context) (*report.Page, error) {
	exhibits := v.exhibits()
	drawn := make([]report.Section, len(exhibits))
	v.progress = nil
	err := v.each("", len(exhibits), func(i int, options sim.Options) error {
		options.Series = true
		again, err := v.simulate(ctx, exhibits[i].scenario, scenarios.Variation{}, options)
		if err == nil {
			drawn[i] = section(exhibits[i].heading, report.Paragraph(exhibits[i].note), worstOfEach(report.RunCharts(again.run)))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	page := v.screen(true)
	page.Sections = slices.Concat(
		v.hypothesisSection(true), v.variantSection(), v.causeSection(true), v.testSection(true), drawn,
		findingSections(v.findings, v.configs, true, true),
	)
	page.Footer.Seed = strconv.FormatUint(v.base.Seed, 10)
	for _, a := range v.commonAssumptions() {
		page.Footer.Assumed = append(page.Footer.Assumed, report.Assumption(a))
	}
	return page, nil
}

// exhibits are each suspect, before and after the test that cures it, and the control. With no
// suspect they are the nearest miss and the control.
func (v *investigation) exhibits() (exhibits []exhibit) {
	describe := func(o outcome, workload string) string {
		return strings.TrimPrefix(workload+": "+effect(o.run)+".", ": ")
	}
	for i, h := range v.hypotheses {
		if h.label == "" && !h.isControl && i > 0 {
			continue
		}
		shown := exhibit{"Over time: " + h.title(), describe(h.best.outcome, h.best.workload), h.best.outcome}
		if h.label == "" {
			exhibits = append(exhibits, shown)
			continue
		}
		first := &v.suspects[i].causes[0]
		shown.note += " " + first.summary
		exhibits = append(exhibits, shown)
		if e := v.cureFor(i, first); e != nil {
			exhibits = append(exhibits, exhibit{shown.heading + ", after its test", e.purpose + ". " + describe(e.after[i], h.best.workload), e.after[i]})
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
		table := report.Table{Header: v.header("Assumes")}
		for _, each := range h.variants {
			table.Rows = append(table.Rows, v.row(strings.Join(each.details, ", "), each))
		}
		blocks = append(blocks, report.Folded{Summary: h.title(), Blocks: []report.Block{table}})
	}
	if blocks == nil {
		return nil
	}
	return []report.Section{section("Every variant", blocks...)}
}
