package sim_test

import (
	"context"
	"testing"

	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim"
	"github.com/rocelab/rocelab/sim/result"
)

func TestHopelessFlowsEndTheRunAndSayWhy(t *testing.T) {
	for _, c := range []struct{ set, reason string }{
		{"switch.classes.3.mtu=1000", "MTU of 1000"},
		{"switch.classes.3.mtu=1070", "MTU of 1070"}, // only the first packet, with its RETH, is too long
		{"topology.faults=[{link: [h1, s0], fails_at: 100us}]", "failed at 100 us"},
		{"topology.faults=[{link: [h1, s0], loss: 100%}]", "which lost"},
		{"hosts.h1.nic.receive.stall_at=100us", "h1 has stopped taking packets"},
	} {
		for _, variant := range []string{"nic.transport.timeout=67ms", "nic.transport.timeout=none", "traffic.0.flow.verb=read"} {
			if c.reason == "MTU of 1070" && variant == "traffic.0.flow.verb=read" {
				continue
			}
			run := simulate(t, pair, c.set, variant, "traffic.0.flow.size=1MB")
			equal(t, c.set+" "+variant, run.EndReason, result.Stalled)
			contains(t, run.Flows[0].Unfinished, c.reason)
			equal(t, "a mean completion time", run.Totals.FCTMean.Known, false)
		}
	}
}

func TestCollapseEndsTheRun(t *testing.T) {
	// A round trip holds 9,000 packets, and go-back-N sends them all again for each that is lost.
	run := simulate(t, pair, "traffic.0.flow.size=10GB", "topology.star.delay=500us", "nic.transport={retries: 1000, timeout: 4ms}",
		"topology.faults=[{link: [h0, s0], loss: 5%}]")
	equal(t, "end", run.EndReason, result.Stalled)
	contains(t, run.Flows[0].Unfinished, "retransmission has collapsed")
}

func TestRunMayFinishJustBeforeABarrier(t *testing.T) {
	for start := 90 * unit.Microsecond; start < 100*unit.Microsecond; start += unit.Microsecond {
		run := simulateWith(t, load(t, pair, "traffic.0.flow.size=1KB", "traffic.0.flow.start="+start.String()), sim.Options{Series: true})
		equal(t, "end", run.Totals.End, start+run.Flows[0].FCT.V)
	}
}

func TestStormThatEndsIsWaitedFor(t *testing.T) {
	run := simulate(t, pair, "hosts.h1.nic.receive={stall_at: 100us, stall_for: 30ms}", "nic.cc=none")
	equal(t, "end", run.EndReason, result.Finished)
	within(t, "time", run.Flows[0].FCT.V.Microseconds(), 30_000+80_000/goodput40, 0.002)
}

func TestDurationCutsAFlowShort(t *testing.T) {
	run := simulate(t, pair, "duration=1ms")
	equal(t, "end", run.EndReason, result.Duration)
	contains(t, run.Flows[0].Unfinished, "still sending")
}

const triangle = `
topology:
  links:
    - {ends: [h0, "s0:e1"], rate: 40Gbps}
    - {ends: [h1, "s1:e1"], rate: 40Gbps}
    - {ends: [h2, "s2:e1"], rate: 40Gbps}
    - {ends: ["s0:e2", "s1:e3"], rate: 40Gbps}
    - {ends: ["s1:e2", "s2:e3"], rate: 40Gbps}
    - {ends: ["s2:e2", "s0:e3"], rate: 40Gbps}
nic: {cc: none}
switch: {pfc: {xoff: 50KB, xon: 10KB}}
routes:
  - {at: s0, to: h2, via: s1}
  - {at: s1, to: h0, via: s2}
  - {at: s2, to: h1, via: s0}
traffic:
  - flow: {from: h0, to: h2, size: 20MB}
  - flow: {from: h1, to: h0, size: 20MB}
  - flow: {from: h2, to: h1, size: 20MB}
`

// squeezed lets the ring's own ingresses hold less than the hosts', so that the hosts crowd them out.
const squeezed = "switch.ports.e1.pfc={xoff: 500KB, xon: 400KB}"

func TestDeadlockIsNamed(t *testing.T) {
	run := simulate(t, triangle, squeezed)
	equal(t, "end", run.EndReason, result.Deadlock)
	equal(t, "cycles", len(run.Deadlocks), 1)
	var cycle string
	for _, q := range run.Deadlocks[0].Queues {
		cycle += q.Node + " "
	}
	equal(t, "cycle", cycle, "s0 s1 s2 ")
	contains(t, run.Flows[0].Unfinished, "deadlock")

	equal(t, "with shortest paths", simulate(t, triangle, squeezed, "routes=[]").EndReason, result.Finished)
}

func TestWatchdogBreaksADeadlock(t *testing.T) {
	run := simulate(t, triangle, squeezed, "switch.watchdog={enabled: true, detect: 1ms, restore: 100us}",
		"nic.transport={timeout: 4ms, retries: 100}")
	equal(t, "end", run.EndReason, result.Finished)
	above(t, "deadlocks", run.Totals.Deadlocks, 0)
	above(t, "shutdowns", run.Totals.WatchdogShutdowns, 0)
}

func TestFlowsGetRoundAFailedLink(t *testing.T) {
	run := simulate(t, `
topology:
  leaf_spine: {leaves: 2, spines: 2, hosts_per_leaf: 1, rate: 40Gbps}
  faults: [{link: [leaf0, spine0], fails_at: 200us, reroute_after: 50us}]
nic: {cc: none}
traffic: [{flow: {from: h0, to: h1, size: 8MB, qps: 16}}]
`)
	equal(t, "end", run.EndReason, result.Finished)
	equal(t, "timeouts", run.Totals.Timeouts, 0)
	above(t, "frames lost", port(t, run, "leaf0", "spine0").DropsBy[counter.DropLink], 0)
	above(t, "what 250 us can carry", unit.Gbps.Carries(40*250*unit.Microsecond), port(t, run, "leaf0", "spine0").TxBytes.V)
}

func TestRehashingMovesFlowsThatNeverCrossedTheFailedLink(t *testing.T) {
	const spines = `
topology:
  leaf_spine: {leaves: 2, spines: 4, hosts_per_leaf: 1, rate: 40Gbps}
traffic: [{flow: {from: h0, to: h1, size: 64KiB, qps: 64, start: 10us}}]
`
	const failure = "topology.faults=[{link: [leaf0, spine1], fails_at: 1us}]"
	afresh := simulate(t, spines, "routes=[{at: leaf0, to: h1, via: [spine0, spine2, spine3]}]")
	rehashed, resilient := simulate(t, spines, failure, "switch.ecmp_rehash=true"), simulate(t, spines, failure)
	// Static routes list their next hops in the opposite order, so the middle one is the one to compare.
	packets := func(run *result.Run) int64 { return port(t, run, "leaf0", "spine2").TxPackets.V }
	equal(t, "packets by spine2", packets(rehashed), packets(afresh))
	equal(t, "resilient hashing gives the same", packets(resilient) == packets(afresh), false)
}

func TestRoutingLoopIsRefused(t *testing.T) {
	scenario := load(t, triangle, "routes=[{at: s0, to: h2, via: s1}, {at: s1, to: h2, via: s0}]")
	_, err := sim.Run(t.Context(), &scenario.Experiment, sim.Options{})
	if err == nil {
		t.Fatal("the loop was accepted")
	}
	contains(t, err.Error(), "from h0 to h2 round a loop")
}

func TestInterruptedRunReportsWhatItHas(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	scenario := load(t, pair, "traffic.0.flow.size=1TB")
	run, err := sim.Run(ctx, &scenario.Experiment, sim.Options{Progress: func(now unit.Time, _ unit.Fraction) {
		if now > unit.Millisecond {
			cancel()
		}
	}})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "end", run.EndReason, result.Interrupted)
	within(t, "goodput so far", run.Totals.Goodput.Gigabits(), goodput40, 0.001)
}
