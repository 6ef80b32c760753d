package sim_test

import (
	"testing"

	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim/result"
)

const pair = `
topology: {star: {hosts: 2, rate: 40Gbps, delay: 1us}}
traffic: [{flow: {from: h0, to: h1, size: 10MB}}]
`

// roundTrip is four links and four latencies of 500 ns.
const roundTrip = 6 * unit.Microsecond

func at40G(wire unit.Bytes) unit.Time { return unit.Time(wire) * 200 }

func TestLoneFlowGetsTheWireGoodput(t *testing.T) {
	for _, c := range []struct {
		set  string
		gbps float64
	}{
		{"nic.mtu=1024", 37.03},
		{"nic.mtu=4096", 40.0 * 4096 / 4178},
		{"nic.vlan=true", 40.0 * 1024 / 1110},
		{"traffic.0.flow.verb=read", 37.03},
		{"nic.transport.ack_every=16", 37.03},
		{"switch.architecture=voq", 37.03},
	} {
		run := simulate(t, pair, "traffic.0.flow.size=100MB", c.set)
		within(t, c.set+": goodput", run.Flows[0].Goodput.V.Gigabits(), c.gbps, 0.001)
		within(t, c.set+": slowdown", run.Flows[0].Slowdown.V, 1, 0.0001)
		equal(t, c.set+": marks, pauses and drops", run.Totals.ECNMarked+run.Totals.PauseFrames+run.Totals.Drops, 0)
	}
}

func TestOnePacketTakesItsArithmeticTime(t *testing.T) {
	const ack, request = 66 + 20, 78 + 20
	for _, c := range []struct {
		verb, size string
		wire       unit.Bytes
	}{
		{"send", "1024B", wireBytes + ack},
		{"write", "1024B", wireBytes + 16 + ack},
		{"read", "1024B", wireBytes + request},
		{"send", "1B", 66 + 20 + ack}, // padded to four bytes
	} {
		run := simulate(t, pair, "traffic.0.flow.verb="+c.verb, "traffic.0.flow.size="+c.size)
		equal(t, c.verb+" of "+c.size, run.Flows[0].FCT.V, roundTrip+2*at40G(c.wire))
		equal(t, "hops", run.Totals.DataPacketHops, 2)
		equal(t, "end", run.Totals.End, run.Flows[0].FCT.V)
	}
}

func TestDepthAndWindowAllowOneLoadPerRoundTrip(t *testing.T) {
	trip := float64(roundTrip + 2*at40G(wireBytes+86))
	run := simulate(t, pair, "traffic.0.flow.verb=send", "traffic.0.flow.message=1024B", "traffic.0.flow.depth=4")
	within(t, "goodput at depth 4", run.Flows[0].Goodput.V.Gigabits(), 4*1024*8e3/trip, 0.002)
	run = simulate(t, pair, "nic.transport.window=8KiB")
	within(t, "goodput with a window", run.Flows[0].Goodput.V.Gigabits(), 8*1024*8e3/trip, 0.002)
	run = simulate(t, pair, "nic.transport.window=8KiB", "traffic.0.flow.window=4KiB")
	within(t, "goodput with the flow's own window", run.Flows[0].Goodput.V.Gigabits(), 4*1024*8e3/trip, 0.002)
}

func TestAckCoalescing(t *testing.T) {
	run := simulate(t, pair, "traffic.0.flow.size=1000KiB", "nic.transport.ack_every=10")
	equal(t, "ACKs", port(t, run, "h1", "s0").TxPackets.V, 101) // the first packet, each tenth after it, the last
}

func TestSlowSenderWithCoalescedAcksDoesNotTimeOut(t *testing.T) {
	run := simulate(t, pair, "traffic.0.flow.size=200KB", "traffic.0.flow.rate=2Mbps", "nic.transport.ack_every=64")
	equal(t, "timeouts", run.Totals.Timeouts, 0)
	equal(t, "end", run.EndReason, result.Finished)
}

func TestFixedRateAndQueuePairsShareANIC(t *testing.T) {
	run := simulate(t, `
duration: 5ms
topology: {star: {hosts: 2, rate: 40Gbps}}
traffic:
  - flow: {from: h0, to: h1, rate: 10Gbps}
`)
	within(t, "fixed rate", run.Totals.Goodput.Gigabits(), goodput40/4, 0.002)
	run = simulate(t, pair, "traffic.0.flow.qps=8")
	for _, flow := range run.Flows {
		within(t, "an eighth", flow.Goodput.V.Gigabits(), goodput40/8, 0.005)
	}
}

func TestBurstsAreReportedApart(t *testing.T) {
	run := simulate(t, pair, "traffic=[{burst: {from: h0, to: h1, size: 100KiB, every: 1ms, count: 3}}]")
	equal(t, "flows", run.Totals.FlowsFinished, 3)
	for i, flow := range run.Flows {
		equal(t, "start", flow.Start, unit.Time(i)*unit.Millisecond)
		equal(t, "time", flow.FCT.V, roundTrip+at40G(101*wireBytes+2*16+2*86))
	}
}

func TestStoppedFlowEndsTheRun(t *testing.T) {
	run := simulate(t, pair, "duration=10ms", "traffic=[{flow: {from: h0, to: h1, stop: 1ms}}]")
	within(t, "delivered", run.Flows[0].Delivered, goodput40*1e6/8, 0.001)
	within(t, "end", run.Totals.End, float64(unit.Millisecond+roundTrip), 0.001)
}

func TestRingAllReduceTakesItsStepsInTurn(t *testing.T) {
	run := simulate(t, `
topology: {star: {hosts: 4, rate: 40Gbps, delay: 1us}}
traffic: [{allreduce: {size: 4KiB, verb: send}}]
`)
	// Six steps of one packet, each sent behind the ACK of the one that it waited for.
	step := roundTrip/2 + 2*at40G(wireBytes)
	equal(t, "job time", run.Jobs[0].JCT.V, 6*step+5*at40G(86)+roundTrip/2+2*at40G(86))
}

const twoToOne = `
topology: {star: {hosts: 3, rate: 40Gbps, delay: 1us}}
traffic: [{incast: {from: [h0, h1], to: h2, size: 5MB}}]
`

func TestPaperFlowsShareEqually(t *testing.T) {
	run := simulate(t, `
duration: 400ms
warmup: 100ms
topology: {dumbbell: {hosts_per_side: 2, rate: 40Gbps, delay: 1us}}
nic: {profile: dcqcn-paper}
traffic:
  - flow: {from: h0, to: h2}
  - flow: {from: h1, to: h3, start: 10ms}
`)
	for _, flow := range run.Flows {
		within(t, "share", flow.Goodput.V.Gigabits(), goodput40/2, 0.1)
	}
	equal(t, "pauses", run.Totals.PauseFrames, 0)
}

func TestCNPsAreSpaced(t *testing.T) {
	// Senders that ignore CNPs keep every packet marked.
	const marked = `
duration: 5ms
topology: {star: {hosts: 3, rate: 40Gbps}}
switch: {ecn: {kmin: 1KB, kmax: 1KB}}
traffic: [{incast: {from: [h0, h1], to: h2, rate: 40Gbps}}]
`
	run := simulate(t, marked)
	within(t, "CNPs of two flows", run.Totals.CNPs, 2*5000/50, 0.01)
	equal(t, "cuts", run.Totals.RateCuts, 0)
	cnps := port(t, run, "s0", "h0").Priorities[1]
	equal(t, "their priority", cnps.Priority, 6)
	equal(t, "their size", cnps.TxBytes.V, 78*unit.Bytes(cnps.TxPackets.V))
	within(t, "CNPs of one port", simulate(t, marked, "nic.dcqcn.cnp_scope=port").Totals.CNPs, 5000/50, 0.01)
	equal(t, "CNPs with no control", simulate(t, marked, "nic.cc=none").Totals.CNPs, 0)
}

func TestLossIsRepaired(t *testing.T) {
	const lossy = "topology.faults=[{link: [h0, s0], loss: 0.5%}]"
	for _, verb := range []string{"write", "read"} {
		goBack := simulate(t, pair, lossy, "traffic.0.flow.verb="+verb)
		selective := simulate(t, pair, lossy, "traffic.0.flow.verb="+verb, "nic.transport.recovery=selective-repeat")
		for _, run := range []*result.Run{goBack, selective} {
			equal(t, verb+" delivered", run.Flows[0].Delivered, 10*unit.MB)
			equal(t, verb+" end", run.EndReason, result.Finished)
		}
		// A round trip holds 29 packets, all of which go-back-N sends again.
		above(t, "go-back-N's repeats", goBack.Totals.Retransmitted, 25*goBack.Totals.NAKs)
		above(t, "twice the losses", 2*selective.Totals.Drops, selective.Totals.Retransmitted)
	}
}

func TestRunWithoutPFCFinishes(t *testing.T) {
	run := simulate(t, twoToOne, "switch.pfc.enabled=false", "switch.buffer=200KB", "nic.cc=none")
	above(t, "drops", run.Totals.Drops, 0)
	equal(t, "pauses", run.Totals.PauseFrames, 0)
	equal(t, "finished", run.Totals.FlowsFinished, 2)
}

func TestSendersThatLoseTogetherDoNotRetryTogether(t *testing.T) {
	run := simulate(t, twoToOne, "switch.pfc.enabled=false", "switch.buffer=1MB", "nic.cc=none",
		"topology.star.hosts=17", "traffic.0.incast={to: h0, size: 5MB}")
	equal(t, "finished", run.Totals.FlowsFinished, 16)
	above(t, "a few timeouts for each flow", 16*4, run.Totals.Timeouts)
}

func TestSlowReceiverPausesTheSwitch(t *testing.T) {
	run := simulate(t, pair, "hosts.h1.nic.receive.drain=10Gbps", "nic.cc=none")
	within(t, "goodput", run.Flows[0].Goodput.V.Gigabits(), 10, 0.002)
	equal(t, "drops", run.Totals.Drops, 0)
	above(t, "the receiver's pauses", port(t, run, "h1", "s0").PauseTx.V, 0)
	equal(t, "root", run.PauseRoots[0].Node, "h1")
	equal(t, "its pauses", run.PauseRoots[0].PauseFrames, run.Totals.PauseFrames)
}
