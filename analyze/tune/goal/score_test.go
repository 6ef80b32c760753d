package goal

import (
	"math"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/fabric"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim/result"
)

// A seed's run in brief. A time of zero is a flow that did not finish.
type brief struct {
	pauses, drops int64
	mean          unit.Time
}

func record(g *Goal, runs ...brief) Record {
	var samples Samples
	for _, b := range runs {
		time := counter.Reading[unit.Time]{V: b.mean, Known: b.mean > 0}
		totals := result.Totals{PauseFrames: b.pauses, Drops: b.drops, FCTMean: time, FCTP99: time}
		samples = append(samples, g.Sample(&fabric.Fabric{Graph: &topology.Graph{}}, &result.Run{Totals: totals}))
	}
	return Record{samples}
}

func mustGoal(t *testing.T, spec Spec) *Goal {
	t.Helper()
	g, err := New(spec)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func TestBeats(t *testing.T) {
	g := mustGoal(t, Usual())
	today := record(g, brief{100, 0, 1000}, brief{200, 0, 2000}, brief{300, 0, 3000})
	for name, c := range map[string]struct {
		runs []brief
		why  string
	}{
		"fewer pauses, at the limit": {[]brief{{50, 0, 1100}, {150, 0, 2200}, {250, 0, 3290}}, ""},
		"as many, but faster":        {[]brief{{100, 0, 900}, {200, 0, 1900}, {300, 0, 2900}}, ""},
		"past the limit":             {[]brief{{0, 0, 1110}, {0, 0, 2220}, {0, 0, 3330}}, "mean completion time is 11% worse"},
		"one drop":                   {[]brief{{0, 0, 1000}, {0, 1, 2000}, {0, 0, 3000}}, "packets are dropped"},
		"a flow left over":           {[]brief{{0, 0, 1000}, {0, 0, 0}, {0, 0, 3000}}, "flows that finish today do not"},
		"lucky once":                 {[]brief{{100, 0, 1000}, {210, 0, 2000}, {100, 0, 3000}}, "within the noise"},
		"2% fewer":                   {[]brief{{96, 0, 1000}, {196, 0, 2000}, {296, 0, 3000}}, "no better"},
		"faster, with more":          {[]brief{{200, 0, 500}, {300, 0, 1500}, {400, 0, 2500}}, "no better"},
	} {
		if ok, why := g.Beats(record(g, c.runs...), today); ok != (c.why == "") || !strings.Contains(why, c.why) {
			t.Errorf("%s: got %v, %q; want %q", name, ok, why, c.why)
		}
	}
}

func TestShiftPairsTheSeeds(t *testing.T) {
	// The differences are 10, 20 and 30: their mean is 20, its standard error 10/√3, and t is 4.303.
	got := Pauses().Shift([]float64{110, 220, 330}, []float64{100, 200, 300})
	if math.Abs(got.Worse-0.1) > 1e-12 || math.Abs(got.Margin-4.3027*10/math.Sqrt(3)/200) > 1e-5 {
		t.Errorf("got %+v", got)
	}
}

func TestOwnObjectiveAndClaims(t *testing.T) {
	g := mustGoal(t, Spec{Maximize: "totals.fct_mean", Require: []string{"totals.pause_frames < 10"}, NoLimits: true})
	today := record(g, brief{0, 0, 1000})
	var last Score
	for i, b := range []brief{{9, 5, 9000}, {0, 0, 2000}, {11, 0, 9000}, {500, 0, 9000}} { // best first
		score := g.Score(record(g, b), today)
		if i > 0 && last.Compare(score) >= 0 || (score.Excess == 0) != (b.pauses < 10) {
			t.Errorf("%+v scores %+v, after %+v", b, score, last)
		}
		last = score
	}
}

func TestAClaimHasASlopeOnBothSides(t *testing.T) {
	g := mustGoal(t, Spec{Minimize: "fct_mean", Require: []string{"pause_frames < 100", "drops == 0"}, NoLimits: true})
	today, last := record(g, brief{0, 0, 1000}), math.Inf(-1)
	for _, pauses := range []int64{0, 50, 99, 100, 101, 500} {
		claims := g.Gauge(record(g, brief{pauses, 0, 1000}), today, today).Claims
		if claims[0] <= last || claims[0] > 0 != (pauses >= 100) || claims[1] != -1 {
			t.Errorf("%d pauses give %v, after %v", pauses, claims, last)
		}
		last = claims[0]
	}
}
