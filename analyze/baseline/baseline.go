// Package baseline tells whether a run is worse than an earlier one. Start at Load (baseline.go),
// which reads the earlier run's JSON; tolerance.go says what is compared, and how much worse it may be.
package baseline

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/rocelab/rocelab/analyze/batch"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/scenarios/expect"
)

// A Baseline holds earlier runs by their scenario's name.
type Baseline map[string]*Run

// A Run is the part of `run --format json` that is compared.
type Run struct {
	Name    string `json:"name"`
	Seed    uint64 `json:"seed"`
	Partial bool   `json:"partial"`
	// Totals are by JSON name, and nil when unknown. With replicates, Load makes them the means.
	Totals     map[string]*float64 `json:"totals"`
	Replicates struct {
		Count  int `json:"count"`
		Totals map[string]struct {
			Mean *float64 `json:"mean"`
		} `json:"totals"`
	} `json:"replicates"`
}

// Load reads what `run --format json` wrote for one scenario or several.
func Load(path string) (Baseline, error) {
	file, err := text.Read(path)
	if err != nil {
		return nil, err
	}
	var document struct {
		Version int    `json:"version"`
		Runs    []*Run `json:"runs"`
		Run
	}
	const fix = "write a baseline with rocelab run --format json --out FILE"
	at := source.Position{File: path}
	if err := json.Unmarshal([]byte(file.Text), &document); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			at.Line = 1 + strings.Count(strings.TrimSpace(file.Text[:min(int(syntax.Offset), len(file.Text))]), "\n")
			return nil, source.Problemf(at, "this is not whole JSON (%v): %s", err, fix)
		}
		return nil, source.Problemf(at, "these are not the results of a run: %s", fix)
	}
	if newest := output.NewEnvelope(true).Version; document.Version > newest {
		return nil, source.Problemf(at, "these results are of format %d, and this rocelab reads up to %d: upgrade it", document.Version, newest)
	}
	if document.Runs == nil {
		document.Runs = []*Run{&document.Run}
	}
	b := Baseline{}
	for _, run := range document.Runs {
		switch {
		case run == nil || run.Name == "" || run.Totals == nil:
			return nil, source.Problemf(at, "these are not the results of a run: %s", fix)
		case run.Partial:
			return nil, source.Problemf(at, "the run of %s was interrupted, so it is no baseline: run it again", run.Name)
		case b[run.Name] != nil:
			return nil, source.Problemf(at, "two scenarios here are called %s: give each its own name", run.Name)
		}
		for name, estimate := range run.Replicates.Totals {
			run.Totals[name] = estimate.Mean
		}
		run.Replicates.Count, b[run.Name] = max(run.Replicates.Count, 1), run
	}
	return b, nil
}

// Compare tests each total that has a tolerance and was known in the earlier run.
func (r *Run) Compare(now map[string]batch.Estimate, tolerances Tolerances) (outcomes []expect.Outcome) {
	for _, t := range tolerances.inForce() {
		before, measured := r.Totals[t.name], now[t.name].Mean
		if before == nil {
			continue
		}
		limit, relation := t.limit(*before), "<="
		passed := measured.V <= limit
		if t.moreIsBetter {
			relation, passed = ">=", measured.V >= limit
		}
		outcome := expect.Outcome{
			Text:     fmt.Sprintf("baseline: %s %s %s", t.short(), relation, t.spell(limit)),
			Passed:   passed && measured.Known,
			Measured: []expect.Term{t.term(t.short(), measured), t.term("baseline", counter.Of(*before))},
		}
		if !measured.Known {
			outcome.Reason = fmt.Sprintf("%s is unknown, and was %s", t.short(), t.spell(*before))
		}
		outcomes = append(outcomes, outcome)
	}
	return outcomes
}
