package report

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/sim/result"
)

// madeUpRun has a VOQ backlog far above its marker's ramp, and eight senders.
func madeUpRun(name string, points int) *result.Run {
	q := result.QueueSeries{Node: name, Port: "Ethernet1/11", Priority: 3, Peer: name, Kmin: 64 * unit.KB, Kmax: 120 * unit.KB}
	flows := slices.Repeat([]result.FlowSeries{{From: name, To: "h9"}}, 8)
	for i := range points {
		wave := 1 + math.Sin(float64(i)/20)
		q.Backlog, q.Egress = append(q.Backlog, unit.Bytes(2e6*wave)), append(q.Egress, unit.Bytes(25e3*wave))
		q.Watched = append(q.Watched, unit.Bytes(i*70))
		q.Ingress, q.XOFF = append(q.Ingress, unit.Bytes(5e4*wave)), append(q.XOFF, 5*unit.MB)
		q.Marks, q.Pauses, q.Drops = append(q.Marks, 0), append(q.Pauses, int64(i%3)), append(q.Drops, 0)
		for f := range flows {
			flows[f].Sent = append(flows[f].Sent, unit.Rate(float64(f)*2e9*wave))
		}
	}
	return &result.Run{
		Totals: result.Totals{End: unit.Time(points) * 10 * unit.Microsecond},
		Series: &result.Series{Step: 10 * unit.Microsecond, Queues: []result.QueueSeries{q}, Flows: flows},
	}
}

// everyBlock returns a page with text in every place that can hold some.
func everyBlock(text string) *Page {
	change := finding.Change{Purpose: text, Lines: []string{text}, Ports: text, Interrupts: text, Verify: text, Rollback: []string{text}}
	table := Table{[]string{text, "Marks"}, [][]Cell{{{text, Good}, {"1,000", Bad}}, Row(text, "7")}}
	return &Page{
		Title: text, Verdict: Verdict{Bad, text, text},
		Sections: []Section{
			{text, []Block{Paragraph(text), List{text}, table, Code{text}, Change(change), Findings{{
				Verdict: finding.Warn, Summary: text, Detail: text, Next: text, Change: &change,
				Evidence: []finding.Evidence{{At: source.Position{File: text, Line: 4}, Text: text}, {Text: text}},
			}}}},
			{"Only in HTML", []Block{Folded{text, []Block{table}}, Charts(RunCharts(madeUpRun(text, 1000)))}},
		},
		Footer: Footer{[]string{text}, []scenarios.Assumption{{Key: text, Value: text, Basis: text}}, text, []string{"rocelab", "run", text}},
	}
}

func html(t interface{ Fatal(...any) }, page *Page) string {
	var document strings.Builder
	if err := page.WriteHTML(&document); err != nil {
		t.Fatal(err)
	}
	return document.String()
}

func TestUsersTextStaysText(t *testing.T) {
	got := html(t, everyBlock(`"><script>$x$`))
	for _, banned := range []string{"<script", " id=", "<?xml", "ZgotmplZ", "src=", "url(", "NaN"} {
		if strings.Contains(got, banned) {
			t.Errorf("the page holds %q", banned)
		}
	}
	for _, wanted := range []string{
		"&lt;script&gt;$x$ → h9</text>", `<td class="bad number"><span class="sign">✗</span>`,
		"rocelab run \\&#34;\\&gt;\\&lt;script", "XOFF 5 MB (off scale)", "<details>", "Roll back",
	} {
		if !strings.Contains(got, wanted) {
			t.Errorf("the page lacks %q", wanted)
		}
	}
	if charts, labels := strings.Count(got, "<svg"), strings.Count(got, "simulated time (ms)"); charts != 5 || labels != charts {
		t.Errorf("%d charts, of which %d are labelled simulated", charts, labels)
	}
	if len(got) > 150_000 {
		t.Errorf("the page has %d bytes", len(got))
	}
}

func TestTextLeavesOutWhatOnlyHTMLShows(t *testing.T) {
	var got strings.Builder
	if err := everyBlock("x\x1b").WriteText(&got); err != nil {
		t.Fatal(err)
	}
	const change = "    Change: x\n      x\n    Ports: x\n    Interrupts traffic: x\n    Verify: x\n    Roll back:\n      x\n"
	const want = "x\nx\nx\n\nx\n  x\n  - x\n  x  Marks\n  x  1,000\n  x      7\n      x\n" + change +
		"  WARN: x\n    x\n    - x:4: x\n    - x\n    Next: x\n" + change
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Error(diff)
	}
}

func TestThinningKeepsPeaksAndCounts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		points := rapid.IntRange(2, 2000).Draw(t, "points")
		run := madeUpRun("s0", points)
		q := &run.Series.Queues[0]
		q.Backlog[rapid.IntRange(0, points-1).Draw(t, "spike")] = 9 * unit.MB
		charts := RunCharts(run)
		if depth := charts[0].Lines[0].Values; slices.Max(depth) != 9 || len(depth) > mostPoints {
			t.Fatalf("peak %v MB in %d points", slices.Max(depth), len(depth))
		}
		pauses := charts[slices.IndexFunc(charts, func(c Chart) bool { return c.Unit == "pauses" })]
		if got := floats.Sum(pauses.Lines[0].Values); got != float64(sum(q.Pauses)) {
			t.Fatalf("%v pauses drawn of %d", got, sum(q.Pauses))
		}
	})
}

func TestACloseUpShowsAMarkerFarBelowBothQueues(t *testing.T) {
	run := madeUpRun("s0", 20)
	run.Series.Queues[0].Kmin, run.Series.Queues[0].Kmax = unit.KB, 3*unit.KB
	if top, peak := RunCharts(run)[1].scale(); peak != 19*0.070 || top > 4 {
		t.Errorf("the close-up reaches %v KB, with a peak of %v", top, peak)
	}
}

func TestScaleFollowsTheDataAndNearLimits(t *testing.T) {
	for _, c := range []struct {
		data, limit []float64
		top         float64
	}{
		{[]float64{10}, []float64{30}, 30}, {[]float64{10}, []float64{41}, 10}, {[]float64{10}, []float64{900, 9}, 40},
		{[]float64{0}, []float64{200}, 200}, {[]float64{10}, []float64{1}, 10},
	} {
		if top, _ := (Chart{Lines: []Line{{"", c.data}}, Limits: []Limit{{Line: Line{"", c.limit}}}}).scale(); top != 1.05*c.top {
			t.Errorf("%+v: got %v", c, top)
		}
	}
}

func TestRunsWithLittleToShow(t *testing.T) {
	zeros := []unit.Bytes{0, 0}
	idle := &result.Run{Totals: result.Totals{End: 2}, Series: &result.Series{
		Step: 1, Queues: []result.QueueSeries{{Backlog: zeros, Egress: zeros, XOFF: zeros}, {}}, Flows: []result.FlowSeries{{}},
	}}
	for i, c := range []struct {
		run    *result.Run
		charts int
	}{{&result.Run{}, 0}, {madeUpRun("s0", 0), 0}, {madeUpRun("s0", 1), 4}, {idle, 1}} {
		got := html(t, &Page{Sections: []Section{{Blocks: []Block{Charts(RunCharts(c.run)), Charts{{}}, Table{}}}}})
		if n := strings.Count(got, "<svg") - 1; n != c.charts || strings.Contains(got, "NaN") {
			t.Errorf("run %d: %d charts, want %d without NaN", i, n, c.charts)
		}
	}
}
