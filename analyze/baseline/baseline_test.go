package baseline_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/analyze/baseline"
	"github.com/rocelab/rocelab/analyze/batch"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim/result"
)

func load(t *testing.T, content string) (baseline.Baseline, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "old.json")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return baseline.Load(path)
}

func TestOnlyWhatIsWorseThanItsToleranceFails(t *testing.T) {
	old, err := load(t, `{"version": 1, "name": "a", "totals": {"drops": 0, "pause_frames": 200, "fct_mean_us": null,
		"fct_p99_us": 1000, "goodput_gbps": 40, "queue_max_bytes": 1000}}`)
	if err != nil {
		t.Fatal(err)
	}
	p99 := func(us unit.Time) result.Completion {
		return result.Completion{FCTP99: counter.Of(us * unit.Microsecond)}
	}
	for _, c := range []struct {
		now             result.Totals
		tolerance, want string
	}{
		{result.Totals{PauseFrames: 220, Completion: p99(1050), Goodput: 38 * unit.Gbps, QueueMax: unit.MB}, "", ""},
		{result.Totals{Completion: p99(1), Goodput: 400 * unit.Gbps}, "", ""},
		{result.Totals{Drops: 1, PauseFrames: 221, Completion: p99(1051), Goodput: 37 * unit.Gbps}, "", "drops pause_frames fct_p99 goodput"},
		{result.Totals{Drops: 1, PauseFrames: 221, Completion: p99(1051), Goodput: 37 * unit.Gbps}, "20%", "drops"},
		{result.Totals{Drops: 2, Completion: p99(1100), Goodput: 39 * unit.Gbps}, "drops=2 fct_p99=0.1ms goodput=500Mbps", "goodput"},
		{result.Totals{Goodput: 40 * unit.Gbps, QueueMax: 2001}, "Totals.Queue_Max=1KB", "fct_p99 queue_max"},
		{result.Totals{Goodput: 40 * unit.Gbps}, "fct_p99_us=off", ""},
	} {
		var tolerances baseline.Tolerances
		for text := range strings.FieldsSeq(c.tolerance) {
			if err := tolerances.Set(text); err != nil {
				t.Fatal(err)
			}
		}
		var failed []string
		for _, outcome := range old["a"].Compare(batch.Estimates([]result.Totals{c.now}), tolerances) {
			if !outcome.Passed {
				failed = append(failed, outcome.Measured[0].Name)
			}
		}
		if !slices.Equal(failed, strings.Fields(c.want)) {
			t.Errorf("%+v with %q: %v failed, want %q", c.now, c.tolerance, failed, c.want)
		}
	}
}

func TestBadBaselinesAndTolerancesAreRefused(t *testing.T) {
	const run = `{"name": "a", "totals": {}}`
	for content, want := range map[string]string{
		"{\n\"version\": 1,\n\"name\":": "old.json:3: this is not whole JSON",
		`{"findings": []}`:              "not the results of a run",
		`[1]`:                           "not the results of a run",
		`{"runs": [null]}`:              "not the results of a run",
		`{"version": 2}`:                "upgrade",
		`{"name": "a", "totals": {}, "partial": true}`: "interrupted",
		`{"runs": [` + run + `,` + run + `]}`:          "its own name",
	} {
		if _, err := load(t, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", content, err, want)
		}
	}
	for _, text := range []string{"5", "fct_p98=1%", "fct_p99=5", "drops=-1", "drops=NaN", "drops=1ms", "goodput=-5%"} {
		if err := new(baseline.Tolerances).Set(text); err == nil {
			t.Errorf("%s was taken as a tolerance", text)
		}
	}
}
