// Package benchmark answers "is this number good?" for perftest, qperf and iperf. Start at Judge.
//
// ends.go pairs a run's two ends and finds their hardware, limits.go works out what they allow, grade.go
// gives the verdict, settings.go looks at how the test was run, compare.go sets runs side by side,
// shortfall.go tells causes from hygiene, and page.go lays it out.
package benchmark

import (
	"cmp"
	"slices"

	"github.com/rocelab/rocelab/analyze/audit"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A Result is the verdict on all of a lab's benchmarks.
type Result struct {
	Runs        []*Run        `json:"runs"`
	Comparisons []*Comparison `json:"comparisons"`
}

// A Grade is the verdict on one run.
type Grade string

// The grades.
const (
	Impossible Grade = "impossible" // above a hard limit, so an input is wrong
	Failed     Grade = "failed"
	Slow       Grade = "slow"
	Unknown    Grade = "unknown"
	Good       Grade = "good"
)

// A Bound names a limit.
type Bound string

// The bounds.
const (
	ByWire Bound = "wire"
	ByPCIe Bound = "pcie"
)

// A Run is one test between two ends, and its verdict.
type Run struct {
	Name    string          `json:"name"`
	Test    string          `json:"test"`
	At      source.Position `json:"source"`
	Grade   Grade           `json:"grade"`
	Summary string          `json:"summary"`
	Detail  string          `json:"detail"`

	Rows     int                         `json:"rows"`
	Size     counter.Reading[unit.Bytes] `json:"message_bytes"`
	Measured counter.Reading[unit.Rate]  `json:"measured_gbps"`
	// Latency is that of the smallest message.
	Latency  counter.Reading[unit.Time]  `json:"latency_us"`
	Collapse counter.Reading[unit.Bytes] `json:"collapses_at_bytes"`
	Limits
	// Ends has the client first, where that is known.
	Ends    []*End   `json:"ends"`
	Assumed []string `json:"assumed"`

	shown  *seen.Benchmark // the end whose rows are judged
	row    seen.BenchmarkRow
	fall   [2]seen.BenchmarkRow // the rows before and at a collapse
	behind *Comparison          // with a faster run, if there is one
	claims []audit.Claim
	causes map[cause]Bearing
}

// Judge returns the verdict, or nil if the hosts show no benchmark.
func Judge(hosts []*seen.Host, options audit.Options) *Result {
	result := &Result{Runs: pairEnds(hosts), Comparisons: []*Comparison{}}
	if result.Runs == nil {
		return nil
	}
	for _, r := range result.Runs {
		r.measure()
		r.findLimits(options)
		r.grade()
	}
	for _, m := range metrics {
		result.compare(m)
	}
	for _, r := range result.Runs {
		r.findCauses()
	}
	return result
}

// Claims returns the verdicts and what is wrong with the tests themselves, as findings.
func (result *Result) Claims() (claims []audit.Claim) {
	if result == nil {
		return nil
	}
	for _, r := range result.Runs {
		claims = append(append(claims, r.verdict()), r.claims...)
	}
	for _, c := range result.Comparisons {
		claims = append(claims, c.claim())
	}
	return claims
}

// Lead returns the run that most needs attention: the gravest, and of good ones the fastest.
func (result *Result) Lead() *Run {
	order := []Grade{Impossible, Slow, Failed, Good, Unknown}
	rank := func(r *Run) int {
		if r.Grade == Unknown && r.Measured.Known && !r.shown.OverIP {
			return 2*slices.Index(order, Good) - 1
		}
		return 2 * slices.Index(order, r.Grade)
	}
	flag := func(b bool) int { return pick(b, 1, 0) }
	return slices.MinFunc(result.Runs, func(a, b *Run) int {
		byRate := cmp.Compare(b.Measured.V, a.Measured.V)
		if a.Grade == Slow {
			byRate = -byRate
		}
		return cmp.Or(rank(a)-rank(b), flag(a.shown.OverIP)-flag(b.shown.OverIP), flag(b.behind != nil)-flag(a.behind != nil), byRate)
	})
}

// longMessage is a size whose latency is nearly all transfer time, on a link of up to 800G.
const longMessage = 4 * unit.MiB

// measure picks the row to judge: the size with the best rate and, of its repeats, the median.
func (r *Run) measure() {
	bySize := map[unit.Bytes][]seen.BenchmarkRow{}
	for _, row := range r.shown.Rows {
		bySize[row.Size] = append(bySize[row.Size], row)
	}
	var typical []seen.BenchmarkRow
	for _, repeats := range bySize {
		slices.SortStableFunc(repeats, func(a, b seen.BenchmarkRow) int {
			return cmp.Or(cmp.Compare(a.Rate, b.Rate), cmp.Compare(a.Latency, b.Latency))
		})
		typical = append(typical, repeats[len(repeats)/2])
	}
	slices.SortFunc(typical, func(a, b seen.BenchmarkRow) int { return cmp.Compare(a.Size, b.Size) })
	if r.Rows = len(r.shown.Rows); r.Rows == 0 {
		return
	}
	if r.row = typical[0]; r.row.Latency > 0 {
		r.Latency = counter.Of(r.row.Latency)
	}
	for _, row := range typical {
		if rate := rateOf(row); (row.Latency == 0 || row.Size >= longMessage) && rate >= r.Measured.V {
			r.row, r.Measured = row, counter.Of(rate)
		}
	}
	r.Size = counter.Reading[unit.Bytes]{V: r.row.Size, Known: r.row.Size > 0}
	r.findCollapse(typical)
}

func rateOf(row seen.BenchmarkRow) unit.Rate {
	if row.Latency > 0 {
		const fastest = 1e15
		return unit.Rate(min(float64(row.Size)*8*1e6/row.Latency.Microseconds(), fastest))
	}
	return row.Rate
}

// findCollapse looks for a message that moves its bytes at under a third of the rate of a smaller one. On a
// healthy path the rate only rises with size, but for small steps such as the end of inline data.
func (r *Run) findCollapse(bySize []seen.BenchmarkRow) {
	const fall = 3
	best := bySize[0]
	for _, row := range bySize {
		switch rate := rateOf(row); {
		case rate >= rateOf(best):
			best = row
		case rate*fall < rateOf(best):
			r.Collapse, r.fall = counter.Of(row.Size), [2]seen.BenchmarkRow{best, row}
			return
		}
	}
}
