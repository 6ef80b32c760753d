package sim_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/sim"
	"github.com/rocelab/rocelab/sim/result"
)

func TestReusedSenderServesARead(t *testing.T) {
	// The READ's responder inherits the sender of a WRITE that got further than the READ will.
	run := simulate(t, pair, "topology.faults=[{link: [h0, s0], loss: 0.5%}]", "nic.transport={recovery: selective-repeat, nak_repeat: 20us}",
		"traffic.1={flow: {from: h0, to: h1, size: 5MB, verb: read, start: 500ms}}")
	above(t, "1.1 times the idle time", 1.1, run.Flows[1].Slowdown.V)
}

func TestShrinkingWindowStillAsksForAnAck(t *testing.T) {
	// Each echoed mark brings an ACK, and a cut that leaves the window behind what was sent.
	for _, window := range []string{"20KB", "50KB", "100KB", "200KB"} {
		for _, every := range []string{"4", "16", "64"} {
			run := simulate(t, twoToOne, "nic.transport={window_scales: true, window: "+window+", ack_every: "+every+"}",
				"switch.ecn={kmin: 1KB, kmax: 1KB}", "traffic.0.incast.size=1MB", "nic.dcqcn={notify: ack, min_time_between_cnps: 4}")
			equal(t, "timeouts with "+window+" and "+every, run.Totals.Timeouts, 0)
		}
	}
}

func TestStopFinishesOnlyTheMessagesUnderWay(t *testing.T) {
	for _, verb := range []string{"write", "read"} {
		// At 225 us the first message has left, and has not all arrived.
		run := simulate(t, pair, "traffic=[{flow: {from: h0, to: h1, message: 1000KiB, depth: 1, stop: 225us, verb: "+verb+"}}]")
		equal(t, verb+" delivered", run.Flows[0].Delivered, 1000*unit.KiB)
	}
}

func TestReadWithNoMessagesCannotBeStopped(t *testing.T) {
	_, err := scenarios.Parse(text.File{Text: strings.Replace(pair, "size: 10MB", "verb: read, stop: 1ms", 1)}, nil)
	contains(t, fmt.Sprint(err), "a READ cannot be stopped")
}

func TestReaderThatGaveUpTakesNoMore(t *testing.T) {
	run := simulate(t, pair, "traffic.0.flow.verb=read", "nic.transport={timeout: 100us, retries: 1}",
		"hosts.h1.nic.receive={stall_at: 0s, stall_for: 1ms}", "traffic.1={flow: {from: h1, to: h0, size: 1B, start: 10ms}}")
	contains(t, run.Flows[0].Unfinished, "gave up")
	equal(t, "delivered", run.Flows[0].Delivered, 0)
}

func TestFinishedReadIsAllowedNoRate(t *testing.T) {
	scenario := load(t, pair, "traffic.0.flow.verb=read", "traffic.1={flow: {from: h1, to: h0, size: 1B, start: 10ms}}")
	allowed := simulateWith(t, scenario, sim.Options{Series: true}).Series.Flows[0].Allowed
	equal(t, "at first", allowed[0], 40*unit.Gbps)
	equal(t, "at last", allowed[len(allowed)-1], 0)
}

func TestSelectiveRepeatSkipsRequestsAlreadyMet(t *testing.T) {
	// The sender is so slow that each packet makes the receiver name every hole again.
	run := simulate(t, `
topology:
  leaf_spine: {leaves: 2, spines: 2, hosts_per_leaf: 1, rate: 40Gbps}
  faults: [{link: [leaf0, spine0], fails_at: 1ms, reroute_after: 10ms}]
routes: [{at: leaf0, to: h1, via: spine0}, {at: leaf1, to: h0, via: spine1}]
nic: {transport: {recovery: selective-repeat, nak_repeat: 50us}}
traffic: [{flow: {from: h0, to: h1, size: 500KB, rate: 100Mbps}}]
`)
	equal(t, "end", run.EndReason, result.Finished)
	above(t, "twice the losses", 2*run.Totals.Drops, run.Totals.Retransmitted)
}

func TestLoneFlowHasNoSlowdown(t *testing.T) {
	const path = `
topology: {links: [{ends: [h0, "s0:e1"], rate: 40G}, {ends: ["s0:e2", "s1:e2"], rate: 10G}, {ends: [h1, "s1:e1"], rate: 25G}], delay: 0s}
nic: {mtu: 4096}
`
	for _, size := range []int{1, 4096, 4097, 6000, 8192, 8193, 11000, 50000} {
		for _, more := range []string{"verb: write", "verb: send", "verb: read", "rate: 1G", "rate: 10G"} {
			run := simulate(t, path+fmt.Sprintf("traffic: [{flow: {from: h0, to: h1, size: %dB, %s}}]", size, more), "nic.transport.ack_every=100")
			// The last ACK may wait for the one before it.
			if slowdown := run.Flows[0].Slowdown.V; slowdown < 1 || slowdown > 1.01 {
				t.Errorf("%d bytes with %s: slowdown %v", size, more, slowdown)
			}
		}
	}
}

func TestLaterFailureLeavesAFinishedFlowAlone(t *testing.T) {
	run := simulate(t, triangle, "routes=[]", "topology.faults=[{link: [s0, s1], fails_at: 1ms}]",
		"traffic=[{flow: {from: h0, to: h1, size: 1KB}}, {flow: {from: h0, to: h2, size: 1KB, start: 2ms}}]")
	equal(t, "slowdown", run.Flows[0].Slowdown.V, 1)
}

func TestPausesFollowARootThatMoves(t *testing.T) {
	// The senders are held by the queue to h2 when h2 stops, and from then on by h2.
	for _, quanta := range []string{"65535", "forever"} {
		run := simulate(t, pfcOnly, "switch.pfc.xon=1KB", "hosts.h2.nic.receive={stall_at: 70us, xoff: 2KB, xon: 0B}", "switch.pause.quanta="+quanta)
		contains(t, run.Flows[0].Unfinished, "h2 has stopped taking packets")
		for _, root := range run.PauseRoots {
			if root.Node != "h2" {
				equal(t, "pauses blamed on the queue", root.PauseFrames, 2)
			}
		}
	}
}

func TestOnlyOversizedFlowsBlameTheMTU(t *testing.T) {
	run := simulate(t, pair, "duration=1ms", "switch.classes.3.mtu=1500", "hosts.h0.nic.mtu=4096", "traffic.1={flow: {from: h1, to: h0}}")
	contains(t, run.Flows[0].Unfinished, "MTU of 1500")
	equal(t, "what stops the flow whose ACKs go the same way", run.Flows[1].Unfinished, "")
}

func TestStallIsSeenWithNoEventToCome(t *testing.T) {
	for stall := 60 * unit.Microsecond; stall < 160*unit.Microsecond; stall += 25 * unit.Microsecond {
		run := simulate(t, pair, "nic={cc: none, pause.quanta: forever, transport.timeout: none}", "switch={pause.quanta: forever, pfc.xoff: 10KB}",
			"hosts.h1.nic.receive.stall_at="+stall.String())
		equal(t, "end", run.EndReason, result.Stalled)
		above(t, "a millisecond", unit.Millisecond, run.Totals.End)
	}
}

func TestPauseThatTheNextRefreshLiftsIsNoStall(t *testing.T) {
	// h0's frames for the stalled h1 stay in the switch. While a flood holds the pool they are above the
	// threshold, so one more packet pauses h0. The flood is gone by the first refresh.
	run := simulate(t, `
topology: {star: {hosts: 5, rate: 40Gbps}}
nic: {cc: none, transport.timeout: none}
switch: {buffer: 1MB, pfc.alpha: 1/2, classes.0.queue_alpha: 100}
hosts: {h1: {nic.receive: {stall_at: 0s, xoff: 1KB, xon: 0B}}}
traffic:
  - flow: {from: h0, to: h2, size: 1KB, start: 250us}
  - flow: {from: h0, to: h1, size: 200KB}
  - flow: {from: h0, to: h2, size: 1KB, start: 130us}
  - incast: {from: [h3, h4], to: h2, size: 700KB, dscp: 0}
`)
	above(t, "pauses of h0", port(t, run, "h0", "s0").PauseRx.V, 0)
	equal(t, "why the short flow did not finish", run.Flows[0].Unfinished, "")
}

func TestDeadlockIsSeenOnALinkThatWillFail(t *testing.T) {
	failing := []string{
		squeezed, `topology.links.6={ends: ["s0:e4", "s1:e4"], rate: 40Gbps}`, "routes.0={at: s0, to: [h1, h2], via: e2}",
		`topology.faults=[{link: ["s0:e2", s1], fails_at: 5ms}]`,
	}
	run := simulate(t, triangle, append(failing, "duration=4ms")...)
	equal(t, "deadlocks", run.Totals.Deadlocks, 1)

	// The failure ends the pauses on that link, and with them the deadlock.
	run = simulate(t, triangle, append(failing, "nic.transport.timeout=none")...)
	above(t, "end", run.Totals.End, 5*unit.Millisecond)
	equal(t, "blames the deadlock", strings.Contains(run.Flows[1].Unfinished, "deadlock"), false)
}

func TestReadingResultsChangesNothing(t *testing.T) {
	// The watchdog breaks most of these deadlocks between two searches.
	scenario := load(t, triangle, squeezed, "duration=3ms", "switch.watchdog={enabled: true, detect: 60us, restore: 10us}")
	s, err := sim.New(&scenario.Experiment, sim.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	for until := unit.Time(0); !s.Advance(t.Context(), until); until += 5 * unit.Microsecond {
		s.Result()
	}
	equal(t, "the same result", asJSON(t, s.Result()) == asJSON(t, simulateWith(t, scenario, sim.Options{})), true)
}

func TestOneFramePausesSeveralPriorities(t *testing.T) {
	run := simulate(t, threeClasses, "hosts.h3.nic.receive.stall_at=0s")
	classes := port(t, run, "s0", "h3").Priorities
	above(t, "time paused", classes[0].Paused.V, 0)
	equal(t, "time paused of the last priority", classes[2].Paused.V, classes[0].Paused.V)
}

func TestHeadroomAllowsForThePeersWire(t *testing.T) {
	// These NICs leave no gap and pad nothing, so more frames fit in a round trip.
	run := simulate(t, pair, "nic={profile: hpcc, cc: none}", "switch={cell: 416B, pfc.xoff: 5MB}", "topology.star.rate=400G",
		"traffic.0.flow={from: h0, to: h1, size: 50KB, message: 1B}", "hosts.h1.nic.receive={stall_at: 0s, stall_for: 100us, xoff: 1KB, xon: 0B}")
	above(t, "pauses", port(t, run, "s0", "h0").PauseTx.V, 0)
	equal(t, "drops", run.Totals.Drops, 0)
}

func TestStrictRivalsLeaveTheWeightsAlone(t *testing.T) {
	run := simulate(t, threeClasses, "topology.star.hosts=6", "switch.classes.1.weight=20", "switch.classes.2.weight=80",
		"switch.classes.3.strict=1", "switch.classes.4.strict=1", "traffic.2.flow.rate=10Gbps",
		"traffic.3={flow: {from: h4, to: h3, dscp: 32, rate: 10Gbps}}")
	within(t, "ratio", run.Flows[1].Goodput.V.Gigabits()/run.Flows[0].Goodput.V.Gigabits(), 4, 0.01)
}

func TestRunThatFinishesInItsWarmUpIsMeasuredWhole(t *testing.T) {
	run := simulate(t, pfcOnly, "warmup=1s")
	equal(t, "a mean queue", port(t, run, "s0", "h2").QueueMean.Known, false)
	whole := simulate(t, pfcOnly)
	equal(t, "the goodput", run.Totals.Goodput, whole.Totals.Goodput)
	equal(t, "a flow's goodput", run.Flows[0].Goodput, whole.Flows[0].Goodput)
	equal(t, "the completion times", run.Totals.Completion, whole.Totals.Completion)
}

func TestGroupsThatShareAPriorityCountItsPausesOnce(t *testing.T) {
	scenario := load(t, pfcOnly, "switch.classes.1={cos: 3, pfc: {enabled: true, xoff: 100KB}}", "traffic.1={flow: {from: h0, to: h2, size: 10KB, dscp: 8}}")
	checkSeries(t, simulateWith(t, scenario, sim.Options{Series: true}))
}
