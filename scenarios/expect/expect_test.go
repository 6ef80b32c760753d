package expect_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios/expect"
	"github.com/rocelab/rocelab/sim/result"
)

var at = source.Position{File: "s.yaml", Line: 7, Column: 5}

func sample() *result.Run {
	run := &result.Run{
		EndReason: result.Finished,
		Totals:    result.Totals{Flows: 2, DataPackets: 20_000, ECNMarked: 19, FirstPause: counter.Of(2300 * unit.Nanosecond)},
		Flows: []result.Flow{
			{From: "h0", To: "h2/nic1", Bytes: counter.Of(unit.MB), Goodput: counter.Of(19 * unit.Gbps), FCT: counter.Of(unit.Millisecond)},
			{From: "h1", Goodput: counter.Of(9500 * unit.Mbps)},
		},
		Ports: []counter.Port{
			{Node: "h0", Port: "nic0", Peer: "mod1:Ethernet1/11"},
			{Node: "h1", Port: "nic0", Peer: "mod1:Ethernet1/1"},
			{Node: "h1", Port: "nic1", Peer: "mod1:Ethernet1/2"},
			{Node: "mod1", Port: "Ethernet1/11", Peer: "h0", Priorities: []counter.Class{{Priority: 3}},
				EgressMean: counter.Of(50 * unit.KB), DropsBy: counter.DropCount{counter.DropHeadroom: 4}},
		},
		Jobs:       []result.Job{{Name: "2ms", JCT: counter.Of(4 * unit.Millisecond)}},
		PauseRoots: []result.PauseRoot{{Node: "s0"}},
	}
	run.Ports[0].PauseRx = counter.Of[int64](7)
	run.Ports[2].PauseRx = counter.Of[int64](9)
	run.Totals.FCTP99 = counter.Of(1500 * unit.Microsecond)
	run.Totals.End = 3 * unit.Millisecond
	run.Windows = []result.Window{{
		Asked: result.Span{From: unit.Millisecond, To: 2 * unit.Millisecond}, Drops: 3,
		Ports: []counter.Port{{Node: "h0", PauseRx: counter.Of[int64](2)}},
	}}
	return run
}

func check(t *testing.T, text string) expect.Outcome {
	t.Helper()
	e, err := expect.Compile(text, at)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return e.Check(sample())
}

func TestTrueClaimsPassAndTheirOppositesFail(t *testing.T) {
	for _, text := range []string{
		`totals.drops == 0`, `totals.fct_p99 < 2ms`, `totals.fct_p99 > 1.4 ms`, `totals.fct_p99 == 1500µs`,
		`totals.fct_p99_us < 2000`, `1499 < totals.fct_p99_us`, `totals.fct_p99_us == 1.5ms`, `totals.fct_p99 > 0`,
		`totals.fct_p99_us / 1000 == 1.5`, `totals.fct_p99_us - 500 == 1000`, `totals.first_pause_us == 2.3`,
		`totals.fct_p99 / flows[0].fct_us == 1.5`, `1ms < totals.fct_p99 < 2ms`, `2 * flows[0].fct == 2ms`,
		`totals.ecn_marked < totals.data_packets / 1000`, `totals.ecn_marked / totals.data_packets < 0.1%`,
		`totals.ecn_marked < 1% * totals.data_packets`, `totals.data_packets == 2e4 and totals.flows > 1 or false`,
		`flows[0].goodput > 18Gbps`, `flows[0].goodput == 19 Gb/s`, `flows[1].goodput_gbps == 9.5`, `flows[0].bytes == 1_000_000`,
		`end_reason == "finished"`, `end_reason in ['duration', 'finished']`, `end_reason not in ["stalled"]`,
		`port("mod1:Ethernet1/11").egress_mean > 25KB`, `port("h0").pause_rx == 7`, `port("h1/nic1").pause_rx == 9`,
		`port("mod1:Ethernet1/11").drops_by.headroom == 4`, `port("h0").drops_by.wred == 0`,
		`port("mod1:Ethernet1/11").priorities[0].priority == 3`,
		`all(flows, .goodput > 9Gbps)`, `any(flows, .goodput < 10G)`, `none(deadlocks, .found > 0)`,
		`count(ports, .node startsWith "h") == 3`, `sum(flows, .goodput) == 28.5Gbps`, `len(deadlocks) == 0`,
		`max(map(flows, .goodput)) / min(map(flows, .goodput)) == 2`, `mean(map(flows, .goodput_gbps)) == 14.25`,
		`abs(flows[1].goodput - flows[0].goodput) == 9.5Gbps`, `filter(flows, .from == "h1")[0].goodput < 10Gbps`,
		`sum(filter(ports, .pause_rx != nil), .pause_rx) == 16`, `pause_roots[0].node == "s0"`, `jobs[0].jct < 5ms`, `jobs[0].name == "2ms"`,
		`totals.first_mark == nil`, `nil != totals.first_pause`, `jobs[1] == nil`, `port("h9") == nil`,
		`fct_p99 < 2ms`, `drops == 0 and len(flows) == 2`, `flow("h0", "h2").fct == 1ms`, `sized(1MB).fct_max == 1ms`, `sized(1KB, 2MB).flows == 1`,
		`before(first_pause, first_mark)`, `before(first_pause, flows[0].fct)`, `during(1ms, 2ms).drops == 3`, `during(1ms, 2ms).port("h0").pause_rx == 2`,
		`totals.first_mark == nil or totals.first_mark < 1us`, `all(flows, .fct == nil or .fct < 2ms)`,
	} {
		if got := check(t, text); !got.Passed || got.Text != text {
			t.Errorf("%s: got %+v, want a pass", text, got)
		}
		if got := check(t, "not ("+text+")"); got.Passed || got.Reason != "" {
			t.Errorf("not (%s): got %+v, want a plain failure", text, got)
		}
	}
}

func TestMissingDataFailsEitherWay(t *testing.T) {
	for text, reason := range map[string]string{
		`totals.first_mark < totals.first_pause`:      "totals.first_mark is unknown",
		`totals.first_mark < 1s or true`:              "totals.first_mark is unknown",
		`before(first_mark, first_pause)`:             "first_mark is unknown",
		`before(first_pause, flows[1].fct)`:           "flows[1].fct is unknown",
		`before(first_pause, port("h7").first_mark)`:  "does not exist",
		`sized(1MB, 2MB).fct_max < 1s`:                "holds no flow",
		`flow("h2", "h0").fct < 1s`:                   "does not exist",
		`after(3ms).drops == 0`:                       "past the end of the run, at 3 ms",
		`flows[2].goodput > 0`:                        "flows[2] does not exist: flows has 2",
		`flows[2].fct == nil`:                         "flows[2] does not exist",
		`port("mod1:Ethernet1/111").drops == 0`:       `did you mean "mod1:Ethernet1/11"?`,
		`port("h7").first_pause == nil`:               `port("h7") does not exist`,
		`port("h1").pause_rx > 0`:                     `port("h1") does not exist`,
		`any(flows, .fct < 1s)`:                       "in flows[1], .fct is unknown",
		`all(deadlocks, .found > 0)`:                  "deadlocks is empty",
		`max(map(deadlocks, .found)) < 1s`:            "is empty",
		`totals.ecn_marked / totals.pause_frames > 1`: "divides by zero",
	} {
		for _, form := range []string{text, "not (" + text + ")"} {
			if got := check(t, form); got.Passed || !strings.Contains(got.Reason, reason) {
				t.Errorf("%s: got %+v, want a failure because %s", form, got, reason)
			}
		}
	}
}

func TestFaultsAreRefusedWithPlaceAndFix(t *testing.T) {
	for text, want := range map[string]string{
		`totals.drop == 0`:                            `s.yaml:7:12: totals has no "drop": did you mean "drops"?`,
		`totals.fct_p99_ms < 2`:                       `did you mean "fct_p99_us"?`,
		`totals.fct_p98 < 2ms`:                        `did you mean "fct_p99"?`,
		`drop == 0`:                                   `did you mean "drops"?`,
		`during(2ms, 1ms).drops == 0`:                 "to a later one",
		`during(1ms).drops == 0`:                      "to a later one",
		`during(1, 2).drops == 0`:                     "to a later one",
		`after(totals.end).drops == 0`:                "to a later one",
		`after(1ms).flow("h0", "h1").fct > 0`:         "only a window has one",
		`sized(1ms).fct_p99 < 1ms`:                    "write sized(100KB)",
		`flow("h0").fct < 1ms`:                        "two ends",
		`before(first_mark, drops)`:                   "two times",
		`1ms < 2ms and total.drops == 0`:              `s.yaml:7:19: a run has no "total": did you mean "totals"?`,
		`all(flows, .godput > 1G)`:                    `did you mean "goodput"?`,
		`totals.drops`:                                "is a count, not a claim",
		`1 < 2`:                                       "measures nothing",
		`totals.fct_p99 < 2000`:                       "s.yaml:7:22: 2000 has no unit, and totals.fct_p99 is a time: add one, as in 2000us",
		`totals.fct_p99_us + 1ms < 2000`:              "2000 has no unit",
		`totals.fct_p99 < 2KB`:                        "a time (totals.fct_p99) and a size (2KB)",
		`totals.fct_p99_us < totals.drops`:            "like with like",
		`totals.fct_p99_us < 5%`:                      "like with like",
		`totals.drops < 2ms`:                          "like with like",
		`totals.end * totals.end > 0`:                 "like with like",
		`1 / totals.end > 0`:                          "like with like",
		`totals.drops < 1%`:                           "1% * totals.data_packets",
		`totals.queue_max < 2Mb`:                      `"2Mb" is not a time, size or rate`,
		`totals.drops = 0`:                            "s.yaml:7:18: cannot read",
		`totals.end < 1ms 2ms`:                        "unexpected 2ms",
		`not totals.drops == 0`:                       "brackets after not",
		`end_reason != "finshed"`:                     `did you mean "finished"?`,
		`end_reason in ["stalled", "stuck"]`:          `"stuck" is not a choice`,
		`totals.drops != nil`:                         "never nil",
		`totals.first_mark == null`:                   "write nil",
		`flows.goodput > 1G`:                          "flows[0]",
		`deadlocks == 0`:                              "len(deadlocks)",
		`prot("h0").drops == 0`:                       "there is no function prot",
		`port(h0).drops == 0`:                         "in quotes",
		`port("h0").drops_by.hedroom == 0`:            `did you mean "headroom"?`,
		`series.step > 0`:                             `no "series"`,
		`max(flows) > 0`:                              "map",
		strings.Repeat(`any(flows, `, 4) + `true))))`: "nest more than 3",
		` `:                       "empty",
		strings.Repeat("(", 3000): "longer than",
	} {
		_, err := expect.Compile(text, at)
		if _, ok := errors.AsType[*source.Problem](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want a problem with %q", text, err, want)
		}
	}
}

func TestMeasuredTerms(t *testing.T) {
	got := check(t, `totals.fct_p99 < 1ms and totals.data_packets > 0 and totals.fct_p99 > totals.first_mark`).Measured
	want := []expect.Term{
		{Name: "totals.fct_p99", Text: "1.5ms", Value: counter.Of(1500.0), Unit: "us"},
		{Name: "totals.data_packets", Text: "20,000", Value: counter.Of(20_000.0)},
		{Name: "totals.first_mark", Text: "unknown", Unit: "us"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	const summary = "flows with .goodput > 10Gbps = 1 of 2, .goodput = 9.5Gbps to 19Gbps"
	if got := check(t, `all(flows, .goodput > 10Gbps)`).Summary(); got != summary {
		t.Errorf("got %q, want %q", got, summary)
	}
}

func TestNamesAreFieldsNotText(t *testing.T) {
	e, err := expect.Compile(`totals.flows_finished < 2 and jobs[0].name != "end_reason"`, at)
	if err != nil || !e.Names("flows_finished") || e.Names("end_reason") {
		t.Errorf("got %+v, %v", e, err)
	}
}

func TestEverySpellingOfABoundAgrees(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		bound := rapid.Int64Range(1, 1e12).Draw(t, "nanoseconds")
		run := &result.Run{}
		run.Totals.End = unit.Time(bound)*unit.Nanosecond + unit.Time(rapid.IntRange(-1, 1).Draw(t, "offset"))
		for _, text := range []string{
			fmt.Sprintf("totals.end < %dns", bound), fmt.Sprintf("totals.end_us < %dns", bound),
			fmt.Sprintf("totals.end_us < %d.%03d", bound/1000, bound%1000),
		} {
			e, err := expect.Compile(text, at)
			if err != nil || e.Check(run).Passed != (run.Totals.End < unit.Time(bound)*unit.Nanosecond) {
				t.Fatalf("%s is wrong at %v: %v", text, run.Totals.End, err)
			}
		}
	})
}

func TestAnyTextIsRefusedOrChecked(t *testing.T) {
	tokens := strings.Fields(`totals . drops fct_p99 end_us flows ports [0] [ ] ( ) , # .goodput .priorities "h0" port all( map( max(
		sum( len( abs( filter( count( == < + - * / % ?. ?? in not and or nil true 0 1.5 2ms 1% 3KB end_reason`)
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(tokens), 1, 9).Draw(t, "tokens"), " ")
		e, err := expect.Compile(text, at)
		if err == nil {
			if got := e.Check(sample()); got.Passed && got.Reason != "" {
				t.Fatalf("%s passed with no data", text)
			}
		} else if _, ok := errors.AsType[*source.Problem](err); !ok {
			t.Fatalf("%s: %v is not a problem", text, err)
		}
	})
}

func TestConcurrentChecks(t *testing.T) {
	e, err := expect.Compile(`all(flows, .goodput > totals.goodput)`, at)
	if err != nil {
		t.Fatal(err)
	}
	var group sync.WaitGroup
	for i := range 20 {
		group.Go(func() {
			run := sample()
			run.Totals.Goodput = unit.Rate(i) * unit.Gbps
			if got := e.Check(run).Passed; got != (i < 10) {
				t.Errorf("above %d Gb/s: got %v", i, got)
			}
		})
	}
	group.Wait()
}
