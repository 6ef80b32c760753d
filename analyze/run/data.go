package run

import (
	"io"
	"slices"
	"strconv"

	"github.com/rocelab/rocelab/analyze/batch"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/scenarios/expect"
	"github.com/rocelab/rocelab/sim/result"
)

// mostFlowsUnasked is how many flows JSON lists without Request.Flows.
const mostFlowsUnasked = 10_000

// A document is one scenario's JSON.
type document struct {
	Name         string      `json:"name"`
	Seed         uint64      `json:"seed"`
	Partial      bool        `json:"partial"`
	Expectations []judgement `json:"expectations"`
	result.Run
	Replicates *replicates            `json:"replicates,omitempty"`
	Assumed    []scenarios.Assumption `json:"assumed"`
}

type replicates struct {
	Count  int                       `json:"count"` // of the seeds behind Totals
	Totals map[string]batch.Estimate `json:"totals"`
	Runs   []sample                  `json:"runs"`
}

func (s *study) document(request Request) document {
	d := document{
		Name: s.scenario.Name, Seed: s.scenario.Seed, Partial: s.partial, Expectations: s.judgements(), Run: *s.first,
		Assumed: append([]scenarios.Assumption{}, s.scenario.Assumed()...),
	}
	if !request.Series {
		d.Series = nil
	}
	if !request.Flows && len(d.Flows) > mostFlowsUnasked {
		d.Flows = nil
	}
	if request.Replicates > 1 {
		d.Replicates = &replicates{Runs: s.samples}
		d.Replicates.Totals, d.Replicates.Count = estimates(s.samples)
	}
	return d
}

func writeJSON(w io.Writer, studies []*study, request Request) error {
	documents := make([]document, len(studies))
	for i, s := range studies {
		documents[i] = s.document(request)
	}
	if len(documents) == 1 {
		return output.WriteJSON(w, struct {
			output.Envelope
			document
		}{output.NewEnvelope(true), documents[0]})
	}
	return output.WriteJSON(w, struct {
		output.Envelope
		Runs []document `json:"runs"`
	}{output.NewEnvelope(true), documents})
}

// A sheet gathers CSV rows under the names of the first.
type sheet [][]string

func (rows *sheet) add(s *study, sample sample, more ...output.Column) {
	row := slices.Concat([]output.Column{
		{Name: "name", Text: s.scenario.Name}, {Name: "seed", Text: strconv.FormatUint(sample.Seed, 10)},
		{Name: "simulated", Text: "true"}, {Name: "end_reason", Text: string(sample.EndReason)},
	}, more)
	texts := make([]string, len(row))
	if len(*rows) == 0 {
		for i, c := range row {
			texts[i] = c.Name
		}
		*rows = append(*rows, slices.Clone(texts))
	}
	for i, c := range row {
		texts[i] = c.Text
	}
	*rows = append(*rows, texts)
}

// totalRows has a row for each seed of each scenario.
func totalRows(studies []*study) (rows sheet) {
	for _, s := range studies {
		for _, sample := range s.samples {
			failed := output.Column{Name: "expectations_failed"}
			if sample.EndReason != result.Interrupted {
				failed.Text = strconv.Itoa(len(slices.DeleteFunc(slices.Clone(sample.outcomes), func(o expect.Outcome) bool { return o.Passed })))
			}
			rows.add(s, sample, append([]output.Column{failed}, output.Columns(sample.Totals)...)...)
		}
	}
	return rows
}

// flowRows has a row for each flow of each scenario's first seed.
func flowRows(studies []*study) (rows sheet) {
	for _, s := range studies {
		for _, flow := range s.first.Flows {
			rows.add(s, s.samples[0], output.Columns(flow)...)
		}
	}
	return rows
}
