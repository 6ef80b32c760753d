package expect

import (
	"math"
	"testing"

	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim/result"
)

func TestMeasureAndGap(t *testing.T) {
	run := &result.Run{Totals: result.Totals{FCTP99: counter.Of(3 * unit.Millisecond)}}
	m, err := CompileMeasure("2 * totals.fct_p99 + 1ms", source.Position{})
	if err != nil {
		t.Fatal(err)
	}
	if v, err := m.Of(run); err != nil || m.Spell(v) != "7ms" {
		t.Errorf("got %v, %v", v, err)
	}
	if _, err := m.Of(&result.Run{}); err == nil {
		t.Error("an unknown time has a value")
	}
	for _, text := range []string{"totals.drops == 0", "end_reason", "5"} {
		if _, err := CompileMeasure(text, source.Position{}); err == nil {
			t.Errorf("%s is taken for a measure", text)
		}
	}
	for text, want := range map[string]float64{"totals.fct_p99_us < 1000": 0.5, "totals.fct_mean < 1ms": 1, `end_reason == "finished"`: 1} {
		e, err := Compile(text, source.Position{})
		if err != nil {
			t.Fatal(err)
		}
		if got := e.Gap()(run); math.Abs(got-want) > 1e-6 {
			t.Errorf("%s: the gap is %v, want %v", text, got, want)
		}
	}
}
