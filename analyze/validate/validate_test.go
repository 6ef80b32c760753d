package main

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/unit"
)

const smallCases = "../../testdata/hpcc"

func TestQuickRows(t *testing.T) {
	checks, err := allChecks(smallCases)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range checks {
		if !c.quick {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			rows, err := runAll(t.Context(), []check{c})
			if err != nil || judge(rows) != nil || tally(rows)[pass] == 0 {
				t.Errorf("%v\n%s", err, markdown(rows))
			}
		})
	}
}

// The expected values come from a separate solver of the same equations, to the digits given.
func TestFluidFixedPoint(t *testing.T) {
	for _, want := range []struct {
		link                    unit.Rate
		flows                   int
		marking, alpha, queueKB float64
	}{
		{40, 2, 0.00078, 0.101, 20.2}, {40, 4, 0.00189, 0.122, 41.8}, {40, 8, 0.00455, 0.145, 93.8},
		{40, 10, 0.00603, 0.153, 122.6}, {40, 16, 0.01087, 0.171, 200}, {40, 20, 0.01435, 0.180, 200},
		{100, 2, 0.00024, 0.079, 9.7}, {100, 8, 0.00142, 0.115, 32.7}, {100, 16, 0.00343, 0.137, 71.9},
	} {
		got := solveFluid(want.link*unit.Gbps, want.flows)
		if math.Abs(got.marking-want.marking) > 0.5e-5 || math.Abs(got.alpha-want.alpha) > 0.5e-3 || math.Abs(got.queue/1e3-want.queueKB) > 0.05 {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestVerdicts(t *testing.T) {
	noisy := reference{figures: map[metric]spread{meanFCT: {Mean: 100, Stdev: 3}}}
	steady := reference{figures: map[metric]spread{meanFCT: {Mean: 100, Stdev: 1}}}
	exact := reference{unrandom: true, figures: steady.figures}
	for _, c := range []struct {
		allowed         tolerance
		inside, outside float64
	}{
		{steady.timeTolerance("any"), 102.9, 103.1},
		{noisy.timeTolerance("any"), 94.1, 93.9},
		{exact.timeTolerance("any"), 100.4, 100.6},
		{exact.timeTolerance("clos-16-step"), 107.9, 108.1},
		{spread{Mean: 100, Min: 90, Max: 140}.countTolerance(), 76, 74},
		{spread{Mean: 100, Min: 90, Max: 140}.countTolerance(), 139, 141},
		{spread{}.countTolerance(), 0, 0.1},
		{withinFactor(2.5, 100), 41, 39},
		{atLeast(1, ratio), 1, math.NaN()},
	} {
		good, bad := row{ours: c.inside, tolerance: c.allowed}, row{ours: c.outside, tolerance: c.allowed}
		if good.verdict() != pass || !errors.Is(judge([]row{good, bad}), output.ErrFailed) {
			t.Errorf("%s gives %s for %v and %s for %v", c.allowed.words, good.verdict(), c.inside, bad.verdict(), c.outside)
		}
	}
}

func TestACaseThatWasNotSeenIsRunAndCanMiss(t *testing.T) {
	more := t.TempDir()
	folder := filepath.Join(more, "slower")
	err := errors.Join(os.CopyFS(folder, os.DirFS(filepath.Join(smallCases, "single-flow"))),
		os.WriteFile(filepath.Join(folder, "flow.txt"), []byte("1\n0 1 3 100 10100000 2"), 0o600))
	checks, listErr := ns3Checks([]string{smallCases, more})
	if err = errors.Join(err, listErr); err != nil {
		t.Fatal(err)
	}
	var rows []row
	for _, c := range checks {
		if strings.HasSuffix(c.name, "slower") {
			rows, err = c.run(t.Context())
		}
	}
	if err != nil || tally(rows)[miss] != 1 {
		t.Errorf("a flow 1%% longer gives %v\n%s", err, markdown(rows))
	}
}
