package sim_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim/result"
)

const pfcOnly = twoToOne + `
nic: {cc: none}
switch: {pfc: {xoff: 100KB, xon: 80KB}}
`

func TestStaticXOFFPausesAtTheThreshold(t *testing.T) {
	for _, xoff := range []unit.Bytes{90 * unit.KB, 100 * unit.KB, 333 * unit.KB} {
		run := simulate(t, pfcOnly, fmt.Sprint("switch.pfc.xoff=", xoff))
		// Two ingresses fill the queue evenly, so each holds half of it.
		if off := run.PauseRoots[0].QueueAtFirstPause/2 - xoff; off < -2*cellBytes || off > 2*cellBytes {
			t.Errorf("xoff %v: paused %d bytes away", xoff, off)
		}
		// The same from the clock: an ingress gains half a packet in each packet time.
		gained := float64(run.Totals.FirstPause.V-1500*unit.Nanosecond) / float64(at40G(wireBytes)) / 2 * cellBytes
		within(t, "occupancy at the first pause", gained, float64(xoff), 2*cellBytes/float64(xoff))
		equal(t, "root", run.PauseRoots[0].Port, port(t, run, "s0", "h2").Port)
		within(t, "goodput", run.Totals.Goodput.Gigabits(), goodput40, 0.005)
	}
}

func TestHeadroomDecidesLosslessness(t *testing.T) {
	for _, delay := range []string{"10ns", "1us", "20us"} {
		link := "topology.star.delay=" + delay
		equal(t, delay+": drops with computed headroom", simulate(t, pfcOnly, link).Totals.Drops, 0)
		short := port(t, simulate(t, pfcOnly, link, "switch.pfc.headroom=2KB"), "s0", "h0")
		above(t, delay+": drops at the ingress with 2 KB", short.DropsBy[counter.DropHeadroom], 0)
	}
}

func TestHeadroomHoldsARoundTripOfTraffic(t *testing.T) {
	run := simulate(t, pfcOnly, "hosts.h2.nic.receive.stall_at=0s", "duration=200us", "traffic.0.incast.from=[h0]")
	// Two link delays, the switch's latency and the NIC's 118 quanta, with nothing draining.
	flight := float64(2500*unit.Nanosecond+at40G(118*64)) / float64(at40G(wireBytes))
	within(t, "headroom used", port(t, run, "s0", "h0").HeadroomMax.V, (flight+2)*cellBytes, 0.06)
}

func TestPausesAreRefreshedAndExpire(t *testing.T) {
	storm := []string{"hosts.h1.nic.receive.stall_at=0s", "duration=10ms", "nic.cc=none"}
	run := simulate(t, pair, storm...)
	within(t, "pauses", port(t, run, "h1", "s0").PauseTx.V, 10_000/(838.85/2), 0.05)
	within(t, "time paused", port(t, run, "s0", "h1").Paused.V, float64(10*unit.Millisecond), 0.005)
	equal(t, "drops", run.Totals.Drops, 0)

	// A refresh that is due only as the timer ends is sometimes late, and the NIC's buffer then overflows.
	run = simulate(t, pair, append(storm, "topology.faults=[{link: [h1, s0], loss: 30%}]")...)
	above(t, "time unpaused after lost refreshes", 9900*unit.Microsecond, port(t, run, "s0", "h1").Paused.V)
}

func TestBufferIsCountedInCells(t *testing.T) {
	fill := func(cell string) unit.Bytes {
		return simulate(t, twoToOne, "nic.cc=none", "traffic.0.incast={from: [h0, h1], to: h2, size: 100KiB, verb: send}",
			"switch.cell="+cell).Totals.QueueMax
	}
	equal(t, "100 frames in bytes", fill("1B"), 100*frameBytes)
	equal(t, "in cells of 208", fill("208B"), 100*6*208)
	equal(t, "in cells of 416", fill("416B"), 100*3*416)
}

func TestMeanQueueIsTheAreaOfTheTriangle(t *testing.T) {
	run := simulate(t, twoToOne, "nic.cc=none", "traffic.0.incast.size=1000KiB")
	within(t, "mean", port(t, run, "s0", "h2").QueueMean.V, 1000*cellBytes/2, 0.02)
}

const threeClasses = `
duration: 4ms
warmup: 1ms
topology: {star: {hosts: 4, rate: 40Gbps}}
nic: {cc: none, pfc_priorities: "1,2,3"}
switch:
  pfc: {xoff: 100KB}
  classes: {1: {pfc: {enabled: true, xoff: 100KB}}, 2: {pfc: {enabled: true, xoff: 100KB}}}
traffic:
  - flow: {from: h0, to: h3, dscp: 8}
  - flow: {from: h1, to: h3, dscp: 16}
  - flow: {from: h2, to: h3}
`

func TestScheduler(t *testing.T) {
	for _, c := range []struct {
		set    []string
		shares [3]float64
	}{
		{nil, [3]float64{1. / 3, 1. / 3, 1. / 3}},
		{[]string{"switch.classes.1.weight=10", "switch.classes.2.weight=30", "switch.classes.3.weight=60"}, [3]float64{.1, .3, .6}},
		{[]string{"switch.classes.2.strict=1"}, [3]float64{0, 1, 0}},
		{[]string{"switch.classes.1.weight=0"}, [3]float64{0, .5, .5}},
		{[]string{"switch.classes.1.strict=1", "traffic.0.flow.rate=10Gbps", "switch.classes.3.weight=2"}, [3]float64{.25, .25, .5}},
	} {
		for i, flow := range simulate(t, threeClasses, c.set...).Flows {
			within(t, fmt.Sprint(c.set, " flow ", i), flow.Goodput.V.Gigabits(), c.shares[i]*goodput40, 0.005)
		}
	}
}

func TestPauseNamesTheCoSNotTheGroup(t *testing.T) {
	regrouped := []string{"switch.dscp.26=5", "switch.pfc.enabled=true"}
	wrong := simulate(t, pfcOnly, regrouped...)
	above(t, "drops when the NIC obeys another priority", wrong.Totals.Drops, 0)
	equal(t, "time paused", port(t, wrong, "h0", "s0").Paused.V, 0)
	above(t, "pauses received", port(t, wrong, "h0", "s0").PauseRx.V, 0)

	right := simulate(t, pfcOnly, append(regrouped, "switch.classes.5.cos=3")...)
	equal(t, "drops", right.Totals.Drops, 0)
	class := port(t, right, "s0", "h2").Priorities[0]
	equal(t, "group", class.Group.V, 5)
	equal(t, "priority", class.Priority, 3)
}

// standing keeps about 190 KB in one queue with PFC, and no sender heeds the marks.
const standing = pfcOnly + "warmup: 100us\n"

func TestMarkingFollowsTheRamp(t *testing.T) {
	for _, at := range []string{"enqueue", "dequeue"} {
		run := simulate(t, standing, "switch.marker.at="+at, "traffic.0.incast.size=50MB",
			"switch.ecn={kmin: 100KB, kmax: 500KB, pmax: 40%}")
		queue := float64(port(t, run, "s0", "h2").QueueMean.V)
		within(t, "share marked at "+at, float64(run.Totals.ECNMarked)/float64(run.Totals.DataPackets), 0.4*(queue-100e3)/400e3, 0.04)
	}
	equal(t, "marks with kmin out of reach", simulate(t, standing, "switch.ecn={kmin: 300KB, kmax: 400KB}").Totals.ECNMarked, 0)
}

func TestAveragingIgnoresAShortBurst(t *testing.T) {
	burst := []string{"traffic.0.incast.size=60KB", "switch.ecn={kmin: 20KB, kmax: 20KB}"}
	above(t, "instantaneous marks", simulate(t, pfcOnly, burst...).Totals.ECNMarked, 50)
	equal(t, "averaged marks", simulate(t, pfcOnly, append(burst, "switch.ecn.weight=9")...).Totals.ECNMarked, 0)
}

func TestWREDDropsWhatItCannotMark(t *testing.T) {
	run := simulate(t, pfcOnly, "traffic.0.incast.ecn_capable=false", "traffic.0.incast.size=1MB")
	equal(t, "marks", run.Totals.ECNMarked, 0)
	above(t, "WRED drops", port(t, run, "s0", "h2").DropsBy[counter.DropWRED], 0)
	run = simulate(t, pfcOnly, "traffic.0.incast.ecn_capable=false", "switch.ecn.drop_non_ect=false")
	equal(t, "drops when it forwards them", run.Totals.Drops, 0)
}

func TestPacketMarkedTwiceCountsOnce(t *testing.T) {
	run := simulate(t, `
topology: {dumbbell: {hosts_per_side: 2, rate: 40Gbps}}
nic: {cc: none}
switch: {ecn: {kmin: 1KB, kmax: 1KB}}
traffic: [{incast: {from: [h0, h1, h3], to: h2, size: 500KB}}]
`)
	above(t, "marks by port", port(t, run, "s0", "s1").ECNMarked.V+port(t, run, "s1", "h2").ECNMarked.V, run.Totals.DataPackets)
	above(t, "packets", run.Totals.DataPackets, run.Totals.ECNMarked)
	above(t, "marked packets", run.Totals.ECNMarked, port(t, run, "s0", "s1").ECNMarked.V)
}

func TestLossyQueueTakesItsShareOfThePool(t *testing.T) {
	lossy := []string{"nic.cc=none", "switch.pfc.enabled=false", "switch.buffer=900KB", "duration=500us"}
	for alpha, share := range map[string]float64{"1": 1. / 2, "2": 2. / 3, "1/8": 1. / 9} {
		run := simulate(t, twoToOne, append(lossy, "switch.classes.3.queue_alpha="+alpha)...)
		within(t, "queue at alpha "+alpha, run.Totals.QueueMax, share*900e3, 0.015)
	}
	run := simulate(t, twoToOne, append(lossy, "switch.slices=3")...)
	within(t, "queue in one of three slices", run.Totals.QueueMax, 150e3, 0.015)
	run = simulate(t, twoToOne, append(lossy, "switch.classes.3.queue_limit=50KB")...)
	within(t, "queue at its limit", run.Totals.QueueMax, 50e3, 0.03)
	above(t, "drops at the egress", port(t, run, "s0", "h2").DropsBy[counter.DropEgress], 0)
}

func TestTailDropLocksNoSenderOut(t *testing.T) {
	run := simulate(t, twoToOne, "nic.cc=none", "switch.pfc.enabled=false", "switch.classes.3.queue_limit=100KB",
		"nic.transport.recovery=selective-repeat", "duration=1ms")
	within(t, "the second sender's arrivals", port(t, run, "s0", "h1").TxPackets.V, float64(port(t, run, "s0", "h0").TxPackets.V), 0.1)
}

const voqSwitch = twoToOne + `
nic: {cc: none}
switch:
  architecture: voq
  voq: {egress_queue: 50KB, limit: 300KB}
  pfc: {xoff: 100KB, xon: 80KB}
  ecn: {kmin: 70KB, kmax: 70KB}
`

func TestVOQFillsTheEgressQueueFirst(t *testing.T) {
	for pausePoint, ingress := range map[string]float64{"ingress": 100e3, "voq-limit": 300e3} {
		run := simulate(t, voqSwitch, "switch.voq.pause_at="+pausePoint)
		within(t, "egress queue", port(t, run, "s0", "h2").EgressMax.V, 50e3, 0.025)
		wholeFrames := math.Floor(50e3/cellBytes) + 2*math.Floor(ingress/cellBytes)
		within(t, "frames queued at the first pause", run.PauseRoots[0].QueueAtFirstPause/cellBytes, wholeFrames, 1/wholeFrames)
		equal(t, "drops", run.Totals.Drops, 0)
		within(t, "fair shares", run.Flows[0].FCT.V, float64(run.Flows[1].FCT.V), 0.001)
	}
	run := simulate(t, voqSwitch, "switch.pfc.enabled=false", "duration=500us")
	ingress := port(t, run, "s0", "h0")
	above(t, "input discards", ingress.DropsBy[counter.DropIngress], 0)
	within(t, "a lossy VOQ", ingress.IngressMax.V, 300e3, 0.005)
	equal(t, "output discards", port(t, run, "s0", "h2").Drops.V, 0)
}

func TestMarkerSeesOnlyTheQueueItWatches(t *testing.T) {
	equal(t, "marks on a 50 KB egress queue", simulate(t, voqSwitch).Totals.ECNMarked, 0)
	for _, at := range []string{"enqueue", "dequeue"} {
		run := simulate(t, voqSwitch, "switch.marker.watches=voq", "switch.marker.at="+at)
		within(t, "marks on the VOQs", run.Totals.ECNMarked, float64(run.Totals.DataPackets), 0.03)
	}
	paced := simulate(t, voqSwitch, "switch.voq.speedup=1")
	equal(t, "egress queue behind a line-rate crossbar", port(t, paced, "s0", "h2").EgressMax.V <= 2*cellBytes, true)
	within(t, "its goodput", paced.Totals.Goodput.Gigabits(), goodput40, 0.005)
}

func TestProxyQueueFillsByWhatExceedsItsDrain(t *testing.T) {
	proxy := func(set ...string) *result.Run {
		return simulate(t, pair, append(set, "nic.cc=none", "switch.marker.watches=proxy", "switch.ecn={kmin: 3KB, kmax: 3KB}")...)
	}
	// Frames alone come to 39.28 Gb/s.
	equal(t, "marks", proxy("switch.marker.proxy.drain=39.9Gbps").Totals.ECNMarked, 0)
	// 3 KB at 100 Mb/s takes 240 us.
	run := proxy("switch.marker.proxy.drain=39.9Gbps", "switch.marker.proxy.counts_gap=true")
	within(t, "first mark", run.Totals.FirstMark.V.Microseconds(), 240, 0.01)
	equal(t, "real queue", run.Totals.QueueMax <= 2*cellBytes, true)
}

func TestPausesAreTracedToTheirRoot(t *testing.T) {
	run := simulate(t, `
topology: {dumbbell: {hosts_per_side: 3, rate: 40Gbps}}
nic: {cc: none}
switch: {pfc: {xoff: 100KB}}
traffic:
  - incast: {from: [h0, h4, h5], to: h3, size: 5MB}
`)
	equal(t, "roots", len(run.PauseRoots), 1)
	root := run.PauseRoots[0]
	equal(t, "root", root.Name(), "s1:"+port(t, run, "s1", "h3").Port)
	equal(t, "senders", len(root.Senders), 4)
	above(t, "pauses two hops away", port(t, run, "s0", "h0").PauseTx.V, 0)
}
