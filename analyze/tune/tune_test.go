package tune

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/tune/goal"
	"github.com/rocelab/rocelab/analyze/tune/knob"
	"github.com/rocelab/rocelab/analyze/tune/search"
	"github.com/rocelab/rocelab/analyze/tune/trial"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/scenarios/hpcc"
	"github.com/rocelab/rocelab/sim"
	"github.com/rocelab/rocelab/sim/result"
)

// printed is the part of the JSON that the tests read, as a user's script would.
type printed struct {
	Outcome        Outcome
	TradeOff       string `json:"trade_off"`
	Reasons        []Reason
	RunsMade       int `json:"runs_made"`
	Baseline, Best entry
	Pareto         []entry
	Changes        []struct{ Lines, Rollback []string }
}

type entry struct {
	Set    map[string]string
	Totals map[string]float64
	Breaks []string
}

func file(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func tuneJSON(t *testing.T, request Request) (p printed, raw string) {
	t.Helper()
	var out bytes.Buffer
	request.Format, request.Quiet = output.JSON, true
	err := Do(t.Context(), request, &out, io.Discard)
	if unread := json.Unmarshal(out.Bytes(), &p); unread != nil || (p.Outcome == GoalUnmet) != errors.Is(err, output.ErrFailed) {
		t.Fatalf("%v, %v, with the outcome %q", err, unread, p.Outcome)
	}
	if p.RunsMade > request.Budget {
		t.Errorf("%d runs on a budget of %d", p.RunsMade, request.Budget)
	}
	return p, out.String()
}

func simulate(t *testing.T, name string, set map[string]string, seed string) result.Totals {
	t.Helper()
	overrides := []scenarios.Override{{Path: "seed", Value: seed}}
	for path, value := range set {
		overrides = append(overrides, scenarios.Override{Path: path, Value: value})
	}
	s, err := scenarios.Load(name, overrides)
	if err != nil {
		t.Fatal(err)
	}
	run, err := sim.Run(t.Context(), &s.Experiment, sim.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return run.Totals
}

func TestCuresPFCBeforeECN(t *testing.T) {
	const name = "pfc-before-ecn"
	p, _ := tuneJSON(t, Request{Scenarios: []string{name}, Goal: goal.Usual(), Budget: 60})
	if p.Outcome != Improved || float64(simulate(t, name, p.Best.Set, "1").PauseFrames) != p.Best.Totals["pause_frames"] {
		t.Fatalf("got %+v", p)
	}
	today := simulate(t, name, nil, "77")
	tuned := simulate(t, name, p.Best.Set, "77")
	if tuned.PauseFrames > today.PauseFrames/20 || tuned.Drops > 0 || tuned.Goodput < today.Goodput/10*9 {
		t.Errorf("tuned %+v\ntoday %+v", tuned, today)
	}

	files, _ := scenarios.BuiltInFiles(name)
	var bare strings.Builder // of the keys that would override a config
	for line := range strings.Lines(string(files[name+".yaml"])) {
		if !strings.HasPrefix(line, "  pfc:") && !strings.HasPrefix(line, "  ecn:") {
			bare.WriteString(line)
		}
	}
	lines := strings.Join(p.Changes[0].Lines, "\n")
	for config, want := range map[string]result.Totals{lines: tuned, lines + "\n" + strings.Join(p.Changes[0].Rollback, "\n"): today} {
		if got := simulate(t, file(t, "s.yaml", bare.String()), map[string]string{"switch.config": file(t, "c.txt", config)}, "77"); got != want {
			t.Errorf("read back:\n%s\ngot  %+v\nwant %+v", config, got, want)
		}
	}
}

func TestReportsTheTradeOffOfTheNS3Case(t *testing.T) {
	imported, err := hpcc.Read(filepath.Join("..", "..", "testdata", "hpcc", "pfc-before-ecn"))
	var yaml strings.Builder
	if err != nil || imported.WriteScenario(&yaml, "") != nil {
		t.Fatal(err)
	}
	p, _ := tuneJSON(t, Request{Scenarios: []string{file(t, "s.yaml", yaml.String())}, Goal: goal.Spec{Mean: 0.05, Tail: 0.05}, Budget: 40})
	if far := p.Pareto[0]; !strings.Contains(p.TradeOff, "pauses would be 0, but") || far.Totals["pause_frames"] > 0 || len(far.Breaks) == 0 {
		t.Errorf("trade-off %q, from %+v", p.TradeOff, far)
	}
	if len(p.Best.Breaks) > 0 || p.Best.Totals["pause_frames"] == 0 {
		t.Errorf("recommended %+v", p.Best)
	}
	for i, later := range p.Pareto[1:] {
		if before := p.Pareto[i].Totals; later.Totals["pause_frames"] <= before["pause_frames"] || later.Totals["fct_mean_us"] >= before["fct_mean_us"] {
			t.Errorf("%v and %v are not both on a front", p.Pareto[i].Set, later.Set)
		}
	}
}

const star = "topology: {star: {hosts: 5, rate: 40G}}\n"

func TestSameAnswerOnAnyThreads(t *testing.T) {
	request := Request{Goal: goal.Usual(), Knobs: []string{"ecn", "pfc", "nic"}, Budget: 120, Scenarios: []string{file(t, "s.yaml", star+`
switch.pfc.xoff: 20KB
workloads:
  burst: [{incast: {to: h4, size: 100KB}}]
  random: [{poisson: {sizes: 20KB, load: 50%, until: 100us}}]`)}}
	request.Threads = 1
	p, one := tuneJSON(t, request)
	request.Threads = 5
	if _, five := tuneJSON(t, request); one != five {
		t.Error(cmp.Diff(one, five))
	}
	if p.Outcome != Improved || p.Best.Totals["pause_frames"] > 0 { // the buffer can hold the whole burst
		t.Errorf("got %+v", p)
	}
}

func TestSaysWhyNothingHelps(t *testing.T) {
	const long, low = "duration: 500us\ntraffic: [{incast: {to: h4}}]\n", "switch.pfc.xoff: 20KB\n"
	for _, c := range []struct {
		rest    string
		outcome Outcome
		reason  string
	}{
		{"traffic: [{flow: {from: h0, to: h1, size: 100KB}}]", NothingBetter, ""},
		{long + low + "nic.cc: none", CannotHelp, "senders-ignore-cnp"},
		{long + "switch.platform: nexus-5600", CannotHelp, "marker-blind"},
		{"nic.cc: none\nhosts.h1.nic.receive.drain: 5G\ntraffic: [{flow: {from: h0, to: h1, size: 1MB}}]", CannotHelp, "slow-receiver"},
		{"switch.pfc.xoff: 5KB\ntraffic: [{incast: {to: h4, size: 15KB}}]", CannotHelp, "slow-feedback"},
		{long + low + "switch.pfc.headroom: 1KB", GoalUnmet, "short-headroom"},
	} {
		p, _ := tuneJSON(t, Request{Scenarios: []string{file(t, "s.yaml", star+c.rest)}, Goal: goal.Usual(), Budget: FewestRuns})
		if p.Outcome != c.outcome || append(p.Reasons, Reason{})[0].ID != c.reason || len(p.Best.Set)+len(p.Changes) > 0 {
			t.Errorf("%s\ngot %s, %+v, %v; want %s, %s", c.rest, p.Outcome, p.Reasons, p.Best.Set, c.outcome, c.reason)
		}
	}
}

func TestSaysThatNothingHelpsOnlyIfThatHoldsThroughout(t *testing.T) {
	// No threshold helps the burst. The long flows need another ECN ramp, which this knob cannot give.
	request := Request{Goal: goal.Usual(), Knobs: []string{"rpg_ai_rate"}, Budget: 2 * FewestRuns, Scenarios: []string{
		file(t, "burst.yaml", star+"switch.pfc.xoff: 5KB\ntraffic: [{incast: {to: h4, size: 15KB}}]"),
		file(t, "long.yaml", star+"switch: {pfc.xoff: 90KB, ecn: {kmin: 1MB, kmax: 2MB}}\nduration: 300us\ntraffic: [{incast: {to: h4}}]"),
	}}
	request.Goal.NoLimits = true
	if p, _ := tuneJSON(t, request); p.Outcome != NothingBetter || len(p.Reasons) != 1 {
		t.Errorf("got %s, %+v", p.Outcome, p.Reasons)
	}
}

// answerWith returns the answer that a search of an incast would give if its one finalist were the ramp.
func answerWith(t *testing.T, today string, spec goal.Spec, ramp knob.Ramp) *answer {
	t.Helper()
	s, err := scenarios.Load(file(t, "s.yaml", star+today+"\ntraffic: [{incast: {to: h4, size: 500KB}}]"), nil)
	if err != nil {
		t.Fatal(err)
	}
	g, _ := goal.New(spec)
	space, _ := knob.New(nil, []*scenarios.Scenario{s})
	study := &Study{bench: &trial.Bench{Workloads: []trial.Workload{{Name: "s", Scenario: s}}, Goal: g}, space: space, budget: FewestRuns}
	if err := study.runReferences(t.Context()); err != nil {
		t.Fatal(err)
	}
	if err := study.confirm(t.Context(), []*search.Candidate{{Setting: ramp.Exactly()}}, shares{freshSeeds: 3}); err != nil {
		t.Fatal(err)
	}
	a, err := study.answer()
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func TestAWinnerThatFailsOnFreshSeedsIsNotRecommended(t *testing.T) {
	a := answerWith(t, "switch: {pfc.xoff: 100KB, ecn.enabled: false}", goal.Usual(), knob.Ramp{Kmin: unit.KB, Kmax: unit.KB, Pmax: 1})
	if a.outcome != Unconfirmed || len(a.Changes) > 0 || !strings.Contains(a.verdict().Detail, "mean completion time is") {
		t.Errorf("got %+v", a.verdict())
	}
}

func TestSaysHowTheWinnerStandsToPFCAlone(t *testing.T) {
	for kmin, want := range map[unit.Bytes]string{5 * unit.MB: "It marks nothing", unit.MB: "PFC alone does better still"} {
		a := answerWith(t, "", goal.Spec{Minimize: "ecn_marked", NoLimits: true}, knob.Ramp{Kmin: kmin, Kmax: 2 * kmin, Pmax: 0.2})
		if v := a.verdict(); a.outcome != Improved || !strings.Contains(v.Detail, want) {
			t.Errorf("from %s: got %+v, want %q", kmin, v, want)
		}
	}
}

func TestALimitPassedUnderStressNeverJustHolds(t *testing.T) {
	runs := func(pauses int64, means ...unit.Time) goal.Record {
		var samples goal.Samples
		for _, mean := range means {
			samples = append(samples, &goal.Sample{Totals: result.Totals{PauseFrames: pauses, FCTMean: counter.Of(mean), FCTP99: counter.Of(unit.Second)}})
		}
		return goal.Record{samples}
	}
	g, _ := goal.New(goal.Usual())
	// The fresh seeds differ by 1%, so with t = 4.3 one seed may lie 4.3% past the limit of 10% by luck.
	s := &Study{bench: &trial.Bench{Goal: g}, today: &Contender{fresh: runs(9, 100, 100, 100)}, Best: &Contender{fresh: runs(0, 104, 105, 106)}}
	for mean, want := range map[unit.Time][2]bool{109: {false, false}, 114: {false, true}, 115: {true, false}} {
		if fault, doubt := s.judgeStress(runs(0, mean), runs(9, 100)); want != [2]bool{fault != "", doubt != ""} {
			t.Errorf("at %d: fault %q, doubt %q", mean, fault, doubt)
		}
	}
}

func TestEveryBudgetIsDividedWithin(t *testing.T) {
	for tries := FewestRuns; tries < 2000; tries++ {
		s := divide(tries, 20)
		if spent := 2 + s.searchSeeds + s.explore + s.refine + s.conclude + 3*s.freshSeeds + 2*s.stresses; spent > tries || s.explore < 8 || s.refine < 0 {
			t.Fatalf("%d tries: %+v", tries, s)
		}
	}
}

func TestAnInterruptedSearchRecommendsNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var out bytes.Buffer
	err := Do(ctx, Request{Scenarios: []string{"pfc-before-ecn"}, Goal: goal.Usual(), Quiet: true}, &out, io.Discard)
	if output.ExitCode(err) != output.ExitUnfinished || out.Len() > 0 {
		t.Errorf("got %v and %q", err, &out)
	}
}
