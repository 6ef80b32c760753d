package sweep

import (
	"strconv"

	"github.com/rocelab/rocelab/analyze/batch"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/sweep/store"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/sim/result"
)

type document struct {
	output.Envelope
	Name    string                 `json:"name"`
	Vary    []axisData             `json:"vary"`
	Points  []pointData            `json:"points"`
	Skipped []skippedData          `json:"skipped"`
	Assumed []scenarios.Assumption `json:"assumed"`
}

type axisData struct {
	Path   string   `json:"path"`
	Values []string `json:"values"`
}

type totalsData map[string]counter.Reading[float64]

type pointData struct {
	Set           map[string]string `json:"set"`
	Seed          uint64            `json:"seed"`
	Order         store.Order       `json:"order"`
	PFCFirstSeeds int               `json:"pfc_first_seeds"`
	EndReason     result.EndReason  `json:"end_reason"`
	Totals        totalsData        `json:"totals"` // means
	Expectations  []batch.Judgement `json:"expectations"`
	Replicates    *replicatesData   `json:"replicates,omitempty"`
}

type replicatesData struct {
	Count  int                       `json:"count"`
	Totals map[string]batch.Estimate `json:"totals"`
	Runs   []runData                 `json:"runs"`
}

type runData struct {
	Seed      uint64           `json:"seed"`
	EndReason result.EndReason `json:"end_reason"`
	Order     store.Order      `json:"order"`
	Totals    totalsData       `json:"totals"`
}

type skippedData struct {
	Set    map[string]string `json:"set"`
	Reason string            `json:"reason"`
}

func (s *summary) byPath() map[string]string {
	values := map[string]string{}
	for _, o := range s.set {
		values[o.Path] = o.Value
	}
	return values
}

// ending is that of the first seed to get stuck, or else of the first seed.
func (s *summary) ending() result.EndReason {
	for _, seed := range s.seeds {
		if seed.end.Stuck() {
			return seed.end
		}
	}
	return s.seeds[0].end
}

func (r *results) document() document {
	d := document{Envelope: output.NewEnvelope(true), Name: r.name, Skipped: []skippedData{}, Assumed: output.OrEmpty(r.assumed)}
	for _, axis := range r.Axes {
		d.Vary = append(d.Vary, axisData{axis.Path, axis.Values})
	}
	for _, point := range r.ran {
		d.Points = append(d.Points, r.pointData(point))
	}
	for _, point := range r.skipped {
		d.Skipped = append(d.Skipped, skippedData{point.byPath(), point.skipped})
	}
	return d
}

func (r *results) pointData(point *summary) pointData {
	data := pointData{
		Set: point.byPath(), Seed: point.seeds[0].seed, Order: point.order, PFCFirstSeeds: point.count(store.PFCFirst),
		EndReason: point.ending(), Totals: totalsData{}, Expectations: point.judgements,
	}
	estimates := map[string]batch.Estimate{}
	for i, name := range r.totals {
		estimates[name] = point.estimate(i)
		data.Totals[name] = estimates[name].Mean
	}
	if r.Replicates == 1 {
		return data
	}
	data.Replicates = &replicatesData{Count: r.Replicates, Totals: estimates}
	for _, seed := range point.seeds {
		run := runData{seed.seed, seed.end, seed.order, totalsData{}}
		for i, name := range r.totals {
			run.Totals[name] = seed.totals[i]
		}
		data.Replicates.Runs = append(data.Replicates.Runs, run)
	}
	return data
}

// rows has one for each point, skipped or not.
func (r *results) rows() [][]string {
	var header []string
	for _, axis := range r.Axes {
		header = append(header, axis.Path)
	}
	header = append(header, "simulated", "skipped", "first_seed", "seeds", "order", "pfc_first_seeds", "end_reason", "expectations_failed")
	for _, name := range r.totals {
		if header = append(header, name); r.Replicates > 1 {
			header = append(header, name+"_ci95")
		}
	}
	rows := [][]string{header}
	for i := range r.all {
		rows = append(rows, r.row(&r.all[i], len(header)))
	}
	return rows
}

func (r *results) row(point *summary, width int) []string {
	row := append(append(make([]string, 0, width), point.values()...), "true", point.skipped)
	if point.skipped != "" {
		return row[:width]
	}
	row = append(row, strconv.FormatUint(point.seeds[0].seed, 10), strconv.Itoa(r.Replicates), string(point.order),
		strconv.Itoa(point.count(store.PFCFirst)), string(point.ending()), strconv.Itoa(point.failures))
	number := func(reading counter.Reading[float64]) string {
		if !reading.Known {
			return ""
		}
		return strconv.FormatFloat(reading.V, 'f', -1, 64)
	}
	for i := range r.totals {
		e := point.estimate(i)
		if row = append(row, number(e.Mean)); r.Replicates > 1 {
			row = append(row, number(e.CI95))
		}
	}
	return row
}

func (s *summary) values() []string {
	values := make([]string, len(s.set))
	for i, o := range s.set {
		values[i] = o.Value
	}
	return values
}
