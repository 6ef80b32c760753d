package sim_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim"
	"github.com/rocelab/rocelab/sim/result"
)

// These follow the ECN, PFC and watchdog tests that sonic-mgmt runs on real switches with a traffic
// generator. Here h0 sends, and h1 makes the pause storm: its receive buffer is stalled, and the
// first entry's two packets fill it. Frames are 1,000 bytes.
const testbed = `
topology: {star: {hosts: 3, rate: 100Gbps, delay: 100ns}}
nic: {cc: none, mtu: 938, frames.padded: false, transport.timeout: none}
switch: {cell: 1B, pfc.alpha: 1}
hosts: {h1: {nic.receive: {stall_at: 0s, xoff: 1KB, xon: 0B}}}
traffic:
  - flow: {from: h2, to: h1, size: 1876B, verb: send}
`

const (
	testbedPayload = 938
	testbedGoodput = 100.0 * testbedPayload / 1020
)

// marksInOrder queues packets behind a pause, releases them, and tells for each whether it was marked.
func marksInOrder(t *testing.T, packets int, set ...string) (marked []bool) {
	t.Helper()
	scenario := load(t, testbed, append(set, "hosts.h1.nic.receive.stall_for=500us",
		fmt.Sprintf("traffic.1={flow: {from: h0, to: h1, size: %dB, verb: send, start: 10us}}", packets*testbedPayload))...)
	s, err := sim.New(&scenario.Experiment, sim.Options{Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	for now := 500 * unit.Microsecond; !s.Advance(t.Context(), now); now += 80 * unit.Nanosecond { // under a frame's time
		if sent, isMarked := s.LastSent(scenario.Flows[1].To.Peer()); int(sent)-2 > len(marked) {
			marked = append(marked, isMarked)
		}
	}
	equal(t, "delivered", s.Result().Flows[1].Delivered, unit.Bytes(packets*testbedPayload))
	if len(marked) != packets {
		t.Fatalf("saw %d of %d packets leave", len(marked), packets)
	}
	return marked
}

func TestSONiCDequeueMarking(t *testing.T) {
	const step = "switch.ecn={kmin: 50KB, kmax: 50KB}"
	atDequeue, atEnqueue := marksInOrder(t, 100, step), marksInOrder(t, 100, step, "switch.marker.at=enqueue")
	for i := range 100 {
		equal(t, fmt.Sprint("mark at dequeue on packet ", i), atDequeue[i], 99-i > 50) // so many KB are behind it
		equal(t, fmt.Sprint("mark at enqueue on packet ", i), atEnqueue[i], i > 50)
	}
}

func TestSONiCMarkingAccuracy(t *testing.T) {
	// A frame does not count itself, so ten of Kmax+11 leave more than Kmax behind them.
	const packets, repeats, band = 2011, 200, 250
	var counts, expected [2000 / band]float64
	for seed := range repeats {
		for i, marked := range marksInOrder(t, packets, "switch.ecn={kmin: 500KB, kmax: 2000KB, pmax: 5%}", fmt.Sprint("seed=", seed)) {
			behind := packets - 1 - i
			if behind > 2000 || behind <= 500 {
				equal(t, fmt.Sprint("mark on packet ", i), marked, behind > 2000)
				continue
			}
			expected[(behind-1)/band] += 0.05 * float64(behind-500) / 1500
			if marked {
				counts[(behind-1)/band]++
			}
		}
	}
	for i := 500 / band; i < len(counts); i++ { // to four standard deviations
		within(t, fmt.Sprintf("marks above %d KB", i*band), counts[i], expected[i], 4/math.Sqrt(expected[i]))
	}
}

// halfAndHalf sends the test flow into the storm, and a lossy one beside it.
var halfAndHalf = []string{
	"duration=2ms", "switch.buffer=4MB",
	"traffic.1={flow: {from: h0, to: h1, rate: 50Gbps, start: 10us}}",
	"traffic.2={flow: {from: h0, to: h1, rate: 50Gbps, start: 10us, dscp: 0}}",
}

func sentAt(t *testing.T, run *result.Run, priority int) (frames int64) {
	t.Helper()
	for _, class := range port(t, run, "s0", "h1").Priorities {
		if int(class.Priority) == priority {
			frames += class.TxPackets.V
		}
	}
	return frames
}

// halfLoad is the frames that 50 Gb/s brings in the 1,990 us that those flows run.
const halfLoad = 50e3 * 1990 / 8 / 1020

func TestSONiCPauseLossless(t *testing.T) {
	for priority, dscp := range map[int]string{3: "26", 4: "34"} {
		run := simulate(t, testbed, append(halfAndHalf, "nic.dscp="+dscp)...)
		equal(t, "frames past the pause, beside the two that began it", sentAt(t, run, priority), 2)
		// The stalled NIC discards the background, so it is counted as it leaves the switch.
		within(t, "background frames", sentAt(t, run, 0), halfLoad, 0.002)
		ingress := port(t, run, "s0", "h0")
		equal(t, "drops in the switch", ingress.Drops.V+port(t, run, "s0", "h1").Drops.V, 0)
		above(t, "the buffer", 4*unit.MB, ingress.IngressMax.V)
		within(t, "bytes accepted at alpha 1", ingress.IngressMax.V, 2e6, 0.03)
	}
}

func TestSONiCLinkLevelPauseIsIgnored(t *testing.T) {
	run := simulate(t, testbed, append(halfAndHalf, "hosts.h1.nic.flow_control=link")...)
	within(t, "PAUSE frames, one in each half of 335.5 us", port(t, run, "h1", "s0").PauseTx.V, 12, 0)
	egress := port(t, run, "s0", "h1")
	equal(t, "time paused", egress.Paused.V, 0)
	equal(t, "PFC frames received", egress.PauseRx.V, 0)
	within(t, "lossless frames", sentAt(t, run, 3), halfLoad, 0.002)
	within(t, "background frames", sentAt(t, run, 0), halfLoad, 0.002)

	// PAUSE is counted under priority 0, and must not pass for PFC where that is lossless.
	run = simulate(t, testbed, append(halfAndHalf, "hosts.h1.nic.flow_control=link", "switch.classes.0.pfc.enabled=true")...)
	equal(t, "time paused with priority 0 lossless", port(t, run, "s0", "h1").Paused.V, 0)
}

func TestLinkPauseWorksOnlyWithItsOwnKind(t *testing.T) {
	const backToBack = `
topology: {links: [{ends: [h0, h1], rate: 40Gbps}]}
nic: {cc: none, flow_control: link}
hosts: {h1: {nic.receive.drain: 10Gbps}}
traffic: [{flow: {from: h0, to: h1, size: 1MB}}, {flow: {from: h0, to: h1, size: 1MB, dscp: 8}}]
`
	run := simulate(t, backToBack)
	equal(t, "drops", run.Totals.Drops, 0)
	within(t, "goodput", run.Totals.Goodput.Gigabits(), 10, 0.01)
	contains(t, simulate(t, backToBack, "hosts.h1.nic.receive.stall_at=0s").Flows[0].Unfinished, "h1 has stopped taking packets")
	for _, host := range []string{"h0", "h1"} {
		run = simulate(t, backToBack, "hosts."+host+".nic={flow_control: pfc, pfc_priorities: '0,1,3'}", "duration=1ms")
		equal(t, "time paused with PFC at "+host, run.Totals.Paused, 0)
		above(t, "drops", run.Totals.Drops, 0)
	}
}

func TestSONiCHeadroom(t *testing.T) {
	// Before the pause takes hold, two link delays and the switch's latency bring 8,750 bytes, and
	// each quantum that the sender is late 64 more. So 40 KB lasts for about 480 quanta.
	for quanta, overruns := range map[int]bool{0: false, 200: false, 450: false, 520: true, 2000: true} {
		run := simulate(t, testbed, append(halfAndHalf, "traffic.2.flow.start=1s", "traffic.1.flow.rate=100Gbps",
			"switch.pfc.headroom=40KB", fmt.Sprintf("hosts.h0.nic.pause.reaction=%dps", quanta*5120))...)
		equal(t, fmt.Sprint("ingress drops at ", quanta, " quanta"), port(t, run, "s0", "h0").DropsBy[counter.DropHeadroom] > 0, overruns)
	}
}

func TestSONiCWatchdog(t *testing.T) {
	storm := func(length string) *result.Run {
		return simulate(t, testbed, "switch.watchdog={enabled: true, detect: 2ms, restore: 1ms}", "hosts.h1.nic.receive.stall_for="+length,
			"traffic.1={flow: {from: h0, to: h1, size: 938KB, verb: send, start: 1ms}}",
			"traffic.2={flow: {from: h0, to: h1, size: 938KB, verb: send, start: 2500us}}",
			"traffic.3={flow: {from: h0, to: h1, size: 20MB, start: 4100us}}")
	}
	long, short := storm("3ms"), storm("1900us")
	equal(t, "shutdowns in a long storm", long.Totals.WatchdogShutdowns, 1)
	equal(t, "what was queued or came while it was shut", long.Flows[1].Delivered+long.Flows[2].Delivered, 0)
	equal(t, "its drops", port(t, long, "s0", "h1").DropsBy[counter.DropWatchdog], 2000)
	within(t, "goodput after the restore", long.Flows[3].Goodput.V.Gigabits(), testbedGoodput, 0.005)

	equal(t, "shutdowns in a short storm", short.Totals.WatchdogShutdowns, 0)
	equal(t, "its drops", short.Totals.Drops, 0)
	equal(t, "its end", short.EndReason, result.Finished)
}
