package trial

import (
	"math"
	"slices"
	"testing"

	"github.com/rocelab/rocelab/analyze/tune/goal"
	"github.com/rocelab/rocelab/analyze/tune/knob"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/sim/result"
)

func newBench(t *testing.T, rest string) *Bench {
	t.Helper()
	s, err := scenarios.Parse(text.File{Name: "t.yaml", Text: "topology: {star: {hosts: 4, rate: 40G}}\n" + rest}, nil)
	if err != nil {
		t.Fatal(err)
	}
	g, _ := goal.New(goal.Usual())
	return &Bench{Workloads: []Workload{{"t", s}}, Goal: g}
}

func try(t *testing.T, b *Bench, plan Plan) goal.Record {
	t.Helper()
	plan.Seeds = Seeds(0, 1)
	records, err := b.Try(t.Context(), plan)
	if err != nil {
		t.Fatal(err)
	}
	return records[0]
}

func TestStopsOnlyHopelessRuns(t *testing.T) {
	b := newBench(t, "switch.ecn.enabled: false\ntraffic: [{incast: {to: h3, size: 1MB}}]")
	today := try(t, b, Plan{Settings: []knob.Setting{{}, {}}})
	cutoff := NewCutoff(b.Goal, today)
	harsh := []knob.Setting{knob.Ramp{Kmin: unit.KB, Kmax: unit.KB, Pmax: 1}.Exactly()}
	mild := []knob.Setting{knob.Ramp{Kmin: 5 * unit.MB, Kmax: 9 * unit.MB, Pmax: 0.01}.Exactly()}
	cut, whole := try(t, b, Plan{Settings: harsh, Cutoff: cutoff})[0][0], try(t, b, Plan{Settings: harsh})[0][0]
	if !cut.Stopped || whole.Stopped || cut.Totals.DataPackets >= whole.Totals.DataPackets || cut.Totals.FCTMean.V > whole.Totals.FCTMean.V {
		t.Errorf("cut short: %+v\nwhole: %+v", cut, whole)
	}
	if watched := try(t, b, Plan{Settings: mild, Cutoff: cutoff})[0][0]; watched.Totals != today[0][0].Totals {
		t.Errorf("being watched changed a run: %+v", watched)
	}
	if b.Runs != 4 || b.Stopped != 1 {
		t.Errorf("%d runs, %d stopped; want 4 and 1", b.Runs, b.Stopped)
	}
}

func TestPausesStopOnlyARunThatCannotWin(t *testing.T) {
	pausing := func(n int64) goal.Samples { return goal.Samples{{Totals: result.Totals{PauseFrames: n}}} }
	g, _ := goal.New(goal.Usual())
	dropping := goal.Samples{{Totals: result.Totals{Drops: 1}}}
	for want, today := range map[float64]goal.Record{1000: {pausing(0)}, 5000: {pausing(0), pausing(1000)}, math.Inf(1): {pausing(0), dropping}} {
		if got := NewCutoff(g, today).mostPauses; got != want {
			t.Errorf("stops at %v pauses; want %v", got, want)
		}
	}
}

func TestLoadStressesSendWhatTheySay(t *testing.T) {
	b := newBench(t, "traffic: [{allreduce: {size: 400KB}}, {flow: {from: h0, to: h1, size: 100KB}}]")
	plain := try(t, b, Plan{Settings: []knob.Setting{{}}})[0][0].Totals
	for i, want := range []struct {
		data  float64
		flows int64
	}{{1.25, plain.Flows}, {1, plain.Flows + 1}} {
		stress := Stresses(b.Workloads)[i]
		got := try(t, b, Plan{Settings: []knob.Setting{{}}, Stress: stress})[0][0].Totals
		if ratio := float64(got.DataPackets) / float64(plain.DataPackets) / want.data; ratio < 0.99 || ratio > 1.01 || got.FlowsFinished != want.flows {
			t.Errorf("%s: %d packets in %d flows, from %d in %d", stress.Name, got.DataPackets, got.FlowsFinished, plain.DataPackets, plain.Flows)
		}
	}
}

func TestStressesLeaveGivenValuesAlone(t *testing.T) {
	const traffic = "\ntraffic: [{flow: {from: h0, to: h1, size: 1KB}}]"
	for name, devices := range map[string][2]string{
		"ConnectX NICs":    {"", "nic.profile: dcqcn-paper"},
		"nexus-5600: VOQs": {"switch.platform: nexus-5600", "switch: {platform: nexus-5600, marker.watches: egress}"},
	} {
		for i, devices := range devices {
			if has := slices.ContainsFunc(Stresses(newBench(t, devices+traffic).Workloads), func(s *Stress) bool { return s.Name == name }); has != (i == 0) {
				t.Errorf("with %q, %s is tried: %v", devices, name, has)
			}
		}
	}
}
