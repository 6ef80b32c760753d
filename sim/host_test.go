package sim_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/fabric/pcie"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim"
	"github.com/rocelab/rocelab/sim/result"
)

const twoHosts = `
topology: {star: {hosts: 2, rate: 100G, cable: 3m}}
nic: {cc: none, mtu: 4096}
`

func TestPCIeLinkSetsTheGoodput(t *testing.T) {
	const yaml = twoHosts + "duration: 4ms\nwarmup: 1ms\ntraffic: [flow: {from: h0, to: h1}]"
	link := pcie.Path{Generation: 2, Lanes: 8}
	for _, c := range []struct {
		set    []string
		want   unit.Rate
		pauses bool
	}{
		{[]string{"hosts.h1.pcie.link=gen2 x8"}, link.Write(pcie.Bulk), true},
		{[]string{"hosts.h1.pcie.link=gen2 x8", "traffic.0.flow.message=256B"}, link.Write(256), true},
		{[]string{"hosts.h1.pcie.link=gen2 x8", "traffic.0.flow.verb=read", "traffic.0.flow.message=64KiB"}, link.Write(pcie.Bulk), true},
		{[]string{"hosts.h0.pcie.link=gen2 x8"}, link.Read(pcie.Bulk), false},
		{[]string{"hosts.h0.pcie.link=gen2 x8", "traffic.0.flow.qps=4"}, link.Read(pcie.Bulk), false},
		{[]string{"hosts.h0.pcie.limit=30G"}, 30 * unit.Gbps, false},
		{[]string{"hosts.h1.pcie={link: gen3 x16, numa: remote-epyc}"}, 49 * unit.Gbps, true},
		{[]string{"nic.pcie={link: gen3 x16, numa: remote, iommu: translating}"}, pcie.WireLimit(100*unit.Gbps, 4096), false},
	} {
		totals := simulate(t, yaml, c.set...).Totals
		within(t, fmt.Sprint(c.set), totals.Goodput.Gigabits(), c.want.Gigabits(), 0.005)
		if (totals.PauseFrames > 0) != c.pauses || totals.Drops+totals.RNRNAKs > 0 {
			t.Errorf("%v: %+v", c.set, totals)
		}
	}
	both := simulate(t, yaml, "hosts.h1.pcie.link=gen2 x8", "traffic=[flow: {from: h0, to: h1}, flow: {from: h1, to: h0}]")
	within(t, "received while sending", both.Flows[0].Goodput.V.Gigabits(), link.Both(pcie.Bulk).Gigabits(), 0.005)
}

// Each period of 10 ms, a limit of 500m stalls the application for 5 ms.
const throttled = twoHosts + `
duration: 30ms
warmup: 10ms
traffic: [flow: {from: h0, to: h1, message: 64KiB}]
`

const halfLimit = ".cpu={isolated: true, limit: 500m, period: 10ms}"

func TestStalledCPUSlowsOnlyWhatItPosts(t *testing.T) {
	const message, period = 64 * unit.KiB, 10 * unit.Millisecond
	line := pcie.WireLimit(100*unit.Gbps, 4096).Gigabits()
	covered := func(depth unit.Bytes) float64 { return line/2 + (depth * message).Per(period).Gigabits() }
	for _, c := range []struct {
		stalled, verb string
		want, slack   float64
		naks          bool
	}{
		{"h1", "write", line, 0.002, false},
		{"h0", "read", line, 0.002, false},
		{"h0", "write", covered(128), 0.005, false},
		{"h1", "read", covered(16), 0.005, false},
		{"h1", "send", covered(512) - line*0.032, 0.045, true}, // it loses up to a timer, 6.4% of the period, more
	} {
		run := simulate(t, throttled, "hosts."+c.stalled+halfLimit, "traffic.0.flow.verb="+c.verb)
		within(t, fmt.Sprint(c), run.Totals.Goodput.Gigabits(), c.want, c.slack)
		if s := run.Totals; (s.RNRNAKs > 0) != c.naks || s.PauseFrames+s.NAKs+s.Timeouts > 0 {
			t.Errorf("%v: %+v", c, s)
		}
	}
}

// The second SEND finds no receive for 1 ms.
const slowConsumer = twoHosts + `
hosts.h1.cpu: {isolated: true, per_message: 1ms}
traffic: [flow: {from: h0, to: h1, verb: send, size: 8KiB, message: 4KiB, receive_depth: 1}]
`

func TestRNRNAKsWaitForTheReceiversTimer(t *testing.T) {
	for timer, naks := range map[unit.Time]int64{640 * unit.Microsecond: 2, 120 * unit.Microsecond: 9, 655360 * unit.Microsecond: 1} {
		run := simulate(t, slowConsumer, "hosts.h1.nic.transport.rnr_timer="+timer.String())
		waited := run.Flows[0].FCT.V - unit.Time(naks)*timer
		if run.EndReason != result.Finished || waited < 0 || waited > unit.Time(naks+1)*4*unit.Microsecond || run.Totals.Timeouts > 0 ||
			run.Hosts[0].RNRNAKRetryErr != naks || run.Hosts[1].OutOfBuffer != naks {
			t.Errorf("%s: %s after %s with %+v", timer, run.EndReason, run.Flows[0].FCT.V, run.Hosts)
		}
	}
}

func TestSlowApplicationIsNoCollapse(t *testing.T) {
	// The second message is refused thousands of times, with a round trip of packets behind it.
	run := simulate(t, slowConsumer, "nic={mtu: 64, transport.rnr_timer: 10us}", "topology.star.cable=2km",
		"hosts.h1.cpu.per_message=160ms", "traffic.0.flow.size=1MiB", "traffic.0.flow.message=512KiB")
	if run.EndReason != result.Finished || run.Totals.Retransmitted < 10_100_000 {
		t.Errorf("%s with %+v", run.EndReason, run.Totals)
	}
}

func TestQueuePairFailsAfterItsRNRRetries(t *testing.T) {
	if run := simulate(t, slowConsumer, "nic.transport.rnr_retries=2"); run.EndReason != result.Finished {
		t.Errorf("two retries should do: %s", run.EndReason)
	}
	run := simulate(t, slowConsumer, "nic.transport.rnr_retries=1")
	if run.EndReason != result.Stalled || run.Hosts[0].RNRRetriesExceeded != 1 || !strings.Contains(run.Flows[0].Unfinished, "h1 had no receive posted") {
		t.Errorf("%s: %+v, %+v", run.EndReason, run.Flows, run.Hosts)
	}
}

func TestCPUTimeGoesByWeightsAndLimits(t *testing.T) {
	const yaml = twoHosts + `
duration: 1s
hosts.h1.cpu: {cores: 8, threads: 8, request: 1, tick.every: never, neighbours.batch: {request: 4, demand: 8}}
traffic: [pingpong: {from: h0, to: h1, every: 500ms}]
`
	for weights, ratio := range map[string]float64{"shares": 4, "linear": 157.0 / 39, "quadratic": 3.03} {
		host := simulate(t, yaml, "hosts.h1.cpu.weights="+weights).Hosts[1]
		within(t, weights, host.Neighbours[0].CPUs.V/host.CPUs.V, ratio, 1e-6)
		within(t, "the sum", host.Neighbours[0].CPUs.V+host.CPUs.V, 8, 1e-6)
		within(t, "overcommit", host.Overcommit.V, 2, 0)
	}
	host := simulate(t, yaml, "hosts.h1.cpu={threads: 1, neighbours.batch: {request: 1, limit: 2}}").Hosts[1]
	within(t, "the limited job", host.Neighbours[0].CPUs.V, 2, 1e-6)
	within(t, "its time throttled", host.Neighbours[0].Throttled.V.Microseconds(), 1e6*(1-2.0/7), 1e-6)
	within(t, "the application", host.CPUs.V, 1, 1e-6)
}

func TestPingPongIsHalfARoundTrip(t *testing.T) {
	const yaml = twoHosts + "traffic: [pingpong: {from: h0, to: h1, size: 4, iterations: 10}]"
	// The message waits for the ACK of the last, and each takes 86 B on the wire.
	const frame, cable, latency = 6880 * unit.Picosecond, 15 * unit.Nanosecond, 500 * unit.Nanosecond
	const oneWay = 3*frame + 2*cable + 2*latency
	for set, want := range map[string]unit.Time{
		"seed=1": oneWay, "nic.pcie.numa=remote": oneWay + 100*unit.Nanosecond,
		"hosts.all.cpu={isolated: true, per_message: 1us}": oneWay - frame + unit.Microsecond,
	} {
		run := simulate(t, yaml, set)
		if l := run.Latencies[0]; l.P50.V != want || l.Max.V != want || l.Iterations != 10 || run.Totals.SlowdownP99.Known {
			t.Errorf("%s: %+v, want %s", set, l, want)
		}
	}
	if l := simulate(t, yaml, "duration=10us").Latencies[0]; l.P50.Known || l.Iterations != 4 {
		t.Errorf("an unfinished ping-pong gave %+v", l)
	}
}

func TestPacedPingsShowAStallInTheirPercentiles(t *testing.T) {
	const yaml = twoHosts + "traffic: [pingpong: {from: h0, to: h1, every: 50us, iterations: 2000}]"
	for _, stalled := range []string{"h0", "h1"} {
		// Half the pings wait, evenly up to 5 ms, and half of that is reported.
		l := simulate(t, yaml, "hosts."+stalled+halfLimit).Latencies[0]
		within(t, "p99", l.P99.V.Microseconds(), 2450, 0.02)
		within(t, "the mean", l.Mean.V.Microseconds(), 625, 0.07)
	}
}

func randomHostScenario(random *rand.Rand) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	return fmt.Sprintf(`
seed: %d
topology.links: [{ends: [h0, "s0:1"], rate: 25G, loss: %s}, {ends: [h1, "s0:2"], rate: 25G}, {ends: [h2, "s0:3"], rate: 10G}]
switch.ecn: {kmin: 2KB, kmax: 20KB, pmax: 20%%}
nic.transport: {recovery: %s, ack_every: %s, window: %s, timeout: 300us, retries: 1000, rnr_timer: %s}
hosts:
  all:
    pcie.link: %s
    cpu:
      {cores: 2, slice: 100us, period: 2ms, limit: %s, per_message: %s, irq.every: 100us,
       neighbours.n: {request: 1, count: 2, burst: {demand: 2, every: 1ms, lasts: 300us, correlated: %s}}}
traffic:
  - incast: {to: h2, verb: send, size: 200KB, message: %s, receive_depth: %s, qps: 2}
  - flow: {from: h2, to: h0, verb: %s, message: 3KB, stop: 1ms}
  - burst: {from: h0, to: h1, verb: send, size: 5KB, every: 20us, count: 10, receive_depth: 2}
  - allreduce: {size: 30KB, iterations: 2, verb: %s}
  - pingpong: {from: h1, to: h0, size: 1500B, iterations: 20, every: %s}
`, random.Uint32(), pick("0", "2%"), pick("go-back-n", "selective-repeat"), pick("1", "8"), pick("none", "8KB"), pick("10us", "640us"),
		pick("unlimited", "gen1 x4"), pick("none", "500m"), pick("0", "3us"), pick("true", "false"),
		pick("500B", "5KB"), pick("1", "16"), pick("read", "write", "send"), pick("send", "write"), pick("1ns", "50us"))
}

func TestRandomHostsDeliverEverythingAlikeHoweverTheyAreRun(t *testing.T) {
	random, naks := rand.New(rand.NewPCG(9, 9)), int64(0)
	for range 40 {
		yaml := randomHostScenario(random)
		scenario := load(t, yaml)
		run := simulateWith(t, scenario, sim.Options{Threads: 1})
		for _, f := range run.Flows {
			if run.EndReason != result.Finished || f.Bytes.Known && f.Delivered != f.Bytes.V || !run.Latencies[0].Max.Known {
				t.Fatalf("%s\n%s with %+v", yaml, run.EndReason, f)
			}
		}
		naks += run.Totals.RNRNAKs
		stepped, err := sim.New(&scenario.Experiment, sim.Options{Threads: 3})
		if err != nil {
			t.Fatal(err)
		}
		for until := unit.Time(0); !stepped.Advance(t.Context(), until); until += 777 * unit.Microsecond {
			stepped.Result()
		}
		want, _ := json.Marshal(run)
		got, _ := json.Marshal(stepped.Result())
		if stepped.Close(); len(want) == 0 || string(got) != string(want) {
			t.Fatalf("%s\ngave\n%s\nand in steps\n%s", yaml, want, got)
		}
	}
	if naks == 0 {
		t.Error("no receiver was ever short of receives")
	}
}
