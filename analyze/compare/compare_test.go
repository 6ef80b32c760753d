package compare_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/analyze/compare"
	"github.com/rocelab/rocelab/analyze/mirror"
	"github.com/rocelab/rocelab/collect"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/sim"
)

const star = `
topology: {star: {hosts: 4, rate: 40G}}
switch: {pfc: {xoff: 25KB, xon: 22KB}, ecn: {kmin: 300KB, kmax: 600KB}}
nic: {mtu: 4096}
`

const endless = star + "duration: 2ms\ntraffic: [{incast: {from: h0-h2, to: h3}}]"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func load(yaml string) *scenarios.Scenario {
	return must(scenarios.Parse(text.File{Name: "test.yaml", Text: yaml}, nil))
}

// asReal returns a run's capture as real devices would give it after so many such runs in an interval.
// An interval of zero leaves totals.
func asReal(t *testing.T, s *scenarios.Scenario, runs int64, interval unit.Time, edit func(*counter.Readout)) *collect.Lab {
	readout := must(sim.Run(t.Context(), &s.Experiment, sim.Options{Readout: true})).Readout
	if readout.Add(readout, runs-1); edit != nil {
		edit(readout)
	}
	lab := must(collect.ReadSnapshots(must(mirror.New(s.Fabric, s.Flows)).Snapshots(readout, mirror.EveryDevice)))
	timing := seen.Timing{Interval: seen.Fact[unit.Time]{V: interval, Known: interval > 0}}
	for _, sw := range lab.Switches {
		sw.Timing = timing
	}
	for _, h := range lab.Hosts {
		h.Timing = timing
	}
	return lab
}

func compared(t *testing.T, s *scenarios.Scenario, lab *collect.Lab) *compare.Comparison {
	return must(compare.Compare(t.Context(), s, must(compare.Observe(s, lab)), compare.Request{Seeds: 2}, nil))
}

func eachPause(change func(*counter.Pauses)) func(*counter.Readout) {
	return func(r *counter.Readout) {
		for p := range r.Ports {
			change(&r.Ports[p].Pauses[3])
		}
	}
}

func TestVerdicts(t *testing.T) {
	const runs, minute = 30_000, 60 * unit.Second
	finite := star + "traffic: [{incast: {from: h0-h2, to: h3, size: 1MB}}]"
	periodic := star + "duration: 2ms\ntraffic: [{burst: {from: h0-h2, to: h3, size: 100KB, every: 500us}}]"
	drops := func(n int64) func(*counter.Readout) {
		return func(r *counter.Readout) { r.Ports[1].Queues[3].IngressDrops = n }
	}
	for _, c := range []struct {
		name, scenario string
		runs           int64
		interval       unit.Time
		edit           func(*counter.Readout)
		want           compare.Outcome
		says           string
	}{
		{"a minute of endless flows", endless, runs, minute, nil, compare.Agreement, "agrees with the capture."},
		{"half the rate", endless, runs, 2 * minute, nil, compare.Disagreement, "throughput"},
		{"whole periods of bursts", periodic, runs, minute, nil, compare.Agreement, "agrees with the capture."},
		{"a finite job with gaps", finite, runs, minute, nil, compare.Agreement, "for each byte"},
		{"a finite job, faster than it can run", finite, runs, minute / 10, nil, compare.Disagreement, "carried more"},
		{"totals", endless, runs, 0, nil, compare.Agreement, "for each byte"},
		{"resumes", endless, runs, minute, eachPause(func(p *counter.Pauses) { p.Sent, p.Received = 2*p.Sent, 2*p.Received }), compare.Agreement, "count resumes"},
		{"five times the pauses", endless, runs, 0, eachPause(func(p *counter.Pauses) { p.Sent, p.Received = 5*p.Sent, 5*p.Received }), compare.Disagreement, "pauses"},
		{"no pauses", endless, runs, minute, eachPause(func(p *counter.Pauses) { *p = counter.Pauses{} }), compare.Disagreement, "pauses"},
		{"rare drops", endless, runs, minute, drops(100), compare.Inconclusive, "rare drops"},
		{"many drops", endless, runs, minute, drops(100 * runs), compare.Disagreement, "drops"},
		{"idle", endless, 1, minute, func(r *counter.Readout) { clear(r.Ports) }, compare.Inconclusive, "idle"},
	} {
		s := load(c.scenario)
		if got, verdict := compared(t, s, asReal(t, s, c.runs, c.interval, c.edit)).Verdict(); got != c.want || !strings.Contains(verdict.Text, c.says) {
			t.Errorf("%s: %s: %s %s", c.name, got, verdict.Text, verdict.Detail)
		}
	}
}

func TestThroughputIsTheLinksRate(t *testing.T) {
	s := load(endless)
	rows := compared(t, s, asReal(t, s, 500, unit.Second, nil)).Rows
	i := slices.IndexFunc(rows, func(r *compare.Row) bool {
		return s.Fabric.PortName(r.Port) == "s0:Ethernet1/4" && r.Measure == seen.TxBytes
	})
	if want := 40e9 / 8 * 4158 / 4178; math.Abs(rows[i].Mean/want-1) > 0.005 {
		t.Errorf("%v bytes in a second, want %v", rows[i].Mean, want)
	}
}

func TestMatching(t *testing.T) {
	s := load(endless)
	lab := asReal(t, s, 1, 2*unit.Millisecond, nil)
	lab.Switches[0].Name.V = "S0.example.net"
	lab.Hosts[0].Name.V = "renamed"            // found by its cable
	lab.Hosts = slices.Delete(lab.Hosts, 1, 2) // unknown, not zero
	c := compared(t, s, lab)
	if m := c.Match; m.Ports != 7 || !slices.Equal(m.OnlyInScenario, []string{"h1"}) || len(m.OnlyInCapture)+len(m.Settings) > 0 {
		t.Errorf("%+v", m)
	}
	if got, verdict := c.Verdict(); got != compare.Agreement || !strings.Contains(verdict.Text, "7 ports") {
		t.Errorf("%s: %s", got, verdict.Text)
	}
	lab = asReal(t, s, 1, 2*unit.Millisecond, nil)
	lab.Hosts[0].Name, lab.Hosts[3].Name = lab.Hosts[3].Name, lab.Hosts[0].Name
	if m := must(compare.Observe(s, lab)).Match; len(m.Settings) != 2 || m.Settings[0].Key != "peer" {
		t.Errorf("two hosts swapped: %+v", m.Settings)
	}
}
