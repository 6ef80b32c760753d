package run

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim/result"
)

const star = "topology:\n  star: {hosts: 4, rate: 100Gbps, delay: 1us}\n"

type parsed struct {
	Partial      bool
	EndReason    string `json:"end_reason"`
	Totals       map[string]float64
	Flows        []struct{}
	Expectations []struct {
		Passed      bool
		Seed        uint64
		FailedSeeds []uint64 `json:"failed_seeds"`
	}
	Replicates struct {
		Totals map[string]map[string]float64
		Runs   []struct {
			Seed   uint64
			Totals map[string]float64
		}
	}
}

func runJSON(ctx context.Context, t *testing.T, scenario string, request Request) (got parsed, exitCode int) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "s.yaml")
	if err := os.WriteFile(path, []byte(scenario), 0o600); err != nil {
		t.Fatal(err)
	}
	request.Scenarios, request.Format, request.Replicates = []string{path}, output.JSON, max(request.Replicates, 1)
	var stdout, stderr strings.Builder
	err := Do(ctx, request, &stdout, &stderr)
	if bad := json.Unmarshal([]byte(stdout.String()), &got); bad != nil {
		t.Fatal(bad, err)
	}
	return got, output.ExitCode(err)
}

func TestAnInterruptedRunIsPartialAndPassesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, replicates := range []int{1, 3} {
		scenario := star + "duration: 100s\ntraffic: [flow: {from: h0, to: h1}]\nexpect: [totals.drops == 0]\n"
		got, code := runJSON(ctx, t, scenario, Request{Replicates: replicates, Report: filepath.Join(t.TempDir(), "r.html")})
		if code != 1 || !got.Partial || got.EndReason != "interrupted" || got.Expectations[0].Passed {
			t.Errorf("%d replicates: exit %d with %+v", replicates, code, got)
		}
	}
}

func TestReplicatesRedrawTrafficAndMustAllHold(t *testing.T) {
	// 100 us at half of four 100G links is 2.5 MB: 25 flows on average.
	const scenario = star + "seed: 5\ntraffic: [poisson: {sizes: 100KB, load: 50%, until: 100us}]\nexpect: [totals.flows < 25]\n"
	got, code := runJSON(t.Context(), t, scenario, Request{Replicates: 12})
	var failing []uint64
	var flows float64
	for i, run := range got.Replicates.Runs {
		if run.Seed != uint64(5+i) {
			t.Errorf("replicate %d has seed %d", i, run.Seed)
		}
		if flows += run.Totals["flows"]; run.Totals["flows"] >= 25 {
			failing = append(failing, run.Seed)
		}
	}
	if len(failing) == 0 || len(failing) == 12 {
		t.Fatalf("the seeds do not differ: %v fail", failing)
	}
	if e := got.Expectations[0]; code != 3 || e.Passed || e.Seed != failing[0] || !slices.Equal(e.FailedSeeds, failing) {
		t.Errorf("exit %d with %+v, want seeds %v to fail", code, e, failing)
	}
	if mean := got.Replicates.Totals["flows"]["mean"]; mean != flows/12 {
		t.Errorf("mean %v, want %v", mean, flows/12)
	}
	alone, _ := runJSON(t.Context(), t, strings.Replace(scenario, "seed: 5", "seed: 7", 1), Request{})
	if got, want := got.Replicates.Runs[2].Totals["end_us"], alone.Totals["end_us"]; got != want {
		t.Errorf("seed 7 ends at %v as a replicate and %v alone", got, want)
	}
}

func TestManyFlowsAreListedOnlyOnRequest(t *testing.T) {
	const scenario = star + "traffic: [burst: {from: h0, to: h1, size: 64B, every: 100ns, count: 10001}]\n"
	for asked, want := range map[bool]int{false: 0, true: 10_001} {
		if got, _ := runJSON(t.Context(), t, scenario, Request{Flows: asked}); len(got.Flows) != want || got.Totals["flows"] != 10_001 {
			t.Errorf("asked %v: %d of %v flows listed", asked, len(got.Flows), got.Totals["flows"])
		}
	}
}

func TestConfidenceIntervalMatchesTheTTable(t *testing.T) {
	samples := make([]sample, 6)
	for i := range samples {
		samples[i].Totals.Drops = int64(i + 1)
		samples[i].Totals.FirstPause = counter.Reading[unit.Time]{V: 1, Known: i > 0}
	}
	samples[5].EndReason = result.Interrupted
	byName, seeds := estimates(samples)
	// For 1 to 5 the standard error is the root of 1/2, and t is 2.776 at 4 degrees of freedom.
	if e := byName["drops"]; seeds != 5 || e.Mean.V != 3 || e.Max.V != 5 || math.Abs(e.CI95.V-2.776*math.Sqrt(0.5)) > 0.001 {
		t.Errorf("got %+v from %d seeds", e, seeds)
	}
	if e := byName["first_pause_us"]; e.Mean.Known {
		t.Errorf("a total that one seed lacks has the mean %v", e.Mean.V)
	}
}

func TestTopIsTheStartOfAStableSort(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := ranking[int]{items: rapid.SliceOf(rapid.IntRange(0, 99)).Draw(t, "items")}
		r.before = func(a, b int) int { return cmp.Compare(a/10, b/10) }
		n := rapid.IntRange(1, 9).Draw(t, "n")
		want := slices.SortedStableFunc(slices.Values(r.items), r.before)
		if got := r.top(n); !slices.Equal(got, want[:min(n, len(want))]) {
			t.Fatalf("got %v of %v", got, want)
		}
	})
}

func printed(t *testing.T, sections []report.Section) string {
	t.Helper()
	var text strings.Builder
	if err := (&report.Page{Sections: sections}).WriteText(&text); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestManyPausingPortsHideNeitherDropsNorMarks(t *testing.T) {
	run := &result.Run{Ports: slices.Repeat([]counter.Port{{PauseTx: counter.Of[int64](900)}}, 50)}
	run.Ports = append(run.Ports, counter.Port{Node: "marker", ECNMarked: counter.Of[int64](1)},
		counter.Port{Drops: counter.Of[int64](3), DropsBy: counter.DropCount{"wred": 1, "headroom": 2}})
	got := printed(t, portSection(run))
	for _, want := range []string{"worst of 52", "marker:", "2 headroom, 1 wred", "900"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from\n%s", want, got)
		}
	}
}

func TestADeadlockNamesItsCycle(t *testing.T) {
	cycle := result.Cycle{Found: unit.Millisecond, Queues: []result.Queue{{Node: "a", Port: "e1", Priority: 3}, {Node: "b", Port: "e2", Priority: 3}}}
	const want = "found at 1 ms  a:e1 (priority 3) -> b:e2 (priority 3) -> back to the first"
	if got := printed(t, deadlockSection(&result.Run{Deadlocks: []result.Cycle{cycle}})); !strings.Contains(got, want) {
		t.Errorf("got\n%s", got)
	}
}
