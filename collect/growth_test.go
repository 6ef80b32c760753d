package collect

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
)

func TestCountersOf32Bits(t *testing.T) {
	const full = math.MaxUint32
	for _, c := range []struct {
		measure      seen.Measure
		before, now  uint64
		rate         unit.Rate
		elapsed      time.Duration
		growth, told any
	}{
		{seen.EgressDrops, full - 9, 5, 100 * unit.Gbps, 5 * time.Second, uint64(15), true},
		{seen.EgressDrops, 1000, 5, 100 * unit.Gbps, time.Hour, nil, false},            // cleared
		{seen.EgressDrops, full - 1e9, 5, 10 * unit.Gbps, 5 * time.Second, nil, false}, // 10G carries 15 million frames a second
		{seen.TxBytes, 10, 20, 100 * unit.Gbps, 5 * time.Second, nil, false},           // it wraps three times a second
		{seen.TxBytes, full, 20, 100 * unit.Mbps, 5 * time.Second, uint64(21), true},
	} {
		growth, told := grown(seen.Count{Value: c.before}, seen.Count{Measure: c.measure, Value: c.now, Narrow: true}, c.rate, c.elapsed)
		if told != c.told || told && growth != c.growth {
			t.Errorf("%+v: got %d, %t", c, growth, told)
		}
	}
}

func walk(second int, discontinuity, discards uint32) capture.Reply {
	r := reply(second, "walk", fmt.Sprintf(`.1.3.6.1.2.1.1.3.0 = Timeticks: (%d) 0:00:00.00
.1.3.6.1.2.1.2.2.1.2.7 = STRING: Ethernet1/1
.1.3.6.1.2.1.2.2.1.19.7 = Counter32: %d
.1.3.6.1.2.1.31.1.1.1.19.7 = Timeticks: (%d) 0:00:00.00
`, 100*(1000+second), discards, discontinuity))
	r.Via = capture.SNMP
	return r
}

// Whatever rounds fail, and however often the counter wraps, the sum is all that it grew by.
func TestGrowthAddsUpAcrossWrapsAndFailures(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value, want := rapid.Uint32().Draw(t, "start"), uint64(0)
		snapshots := []capture.Snapshot{leaf(walk(0, 0, value))}
		steps := rapid.SliceOfN(rapid.Uint32Max(1e9), 1, 12).Draw(t, "steps")
		for i, step := range steps {
			if rapid.Bool().Draw(t, "fails") {
				snapshots = append(snapshots, failed(leaf()))
			}
			value, want = value+step, want+uint64(step)
			snapshots = append(snapshots, leaf(walk(5*(i+1), 0, value)))
		}
		lab, err := ReadSnapshots(snapshots)
		if err != nil {
			t.Fatal(err)
		}
		s := lab.Switches[0]
		if got := s.Ports[0].Total(seen.EgressDrops); uint64(got.V) != want || s.Interval.V != unit.Time(5*len(steps))*unit.Second {
			t.Fatalf("grew by %v in %v, want %d", got, s.Interval.V, want)
		}
	})
}

func TestDiscontinuityIsNoWrap(t *testing.T) {
	var tally Tally
	tally.Add(leaf(walk(0, 0, math.MaxUint32-5)))
	if step := tally.Add(leaf(walk(5, 100300, 2)))[0]; step.Interval.Known || !strings.Contains(step.Unknown, "cleared") {
		t.Errorf("got %+v", step)
	}
}

func TestWalksFillInOnlyOverTheSameTime(t *testing.T) {
	first, second := leaf(pauses(0, 1), walk(0, 0, 10)), leaf(pauses(5, 3), walk(5, 0, 17))
	lab, _ := ReadSnapshots([]capture.Snapshot{first, second})
	if s := lab.Switches[0]; sentBy(s) != "2" || s.Ports[0].Total(seen.EgressDrops).V != 7 {
		t.Errorf("got %+v", s.Ports[0].Counts)
	}
	lab, _ = ReadSnapshots([]capture.Snapshot{first, second, failed(leaf(pauses(10, 9)))})
	if s := lab.Switches[0]; sentBy(s) != "8" || s.Ports[0].Total(seen.EgressDrops).Known || s.Interval.V != 10*unit.Second {
		t.Errorf("got %+v", s.Ports[0].Counts)
	}
}

func TestHostsAreFollowedUnderAnyOfTheirNICsNames(t *testing.T) {
	host := func(second, up, cnps int, replies ...capture.Reply) capture.Snapshot {
		replies = append(replies, reply(second, "cat /proc/uptime", fmt.Sprintf("%d.25 9.00\n", up)),
			reply(second, "grep -rsH . /sys/class/infiniband/*/ports/*/hw_counters", fmt.Sprintf("/sys/class/infiniband/mlx5_0/ports/1/hw_counters/np_cnp_sent:%d\n", cnps)),
			reply(second, "ethtool -S ens1f0", fmt.Sprintf("NIC statistics:\n     rx_prio3_pause: %d\n", 2*cnps)))
		return capture.Snapshot{Devices: []capture.Device{{Name: "node1", Kind: capture.Linux, Replies: replies}}}
	}
	names := reply(0, "ibdev2netdev", "mlx5_0 port 1 ==> ens1f0 (Up)\n")
	lab, err := ReadSnapshots([]capture.Snapshot{host(0, 900, 5, names), host(5, 905, 8), host(500, 60, 100), host(505, 65, 101)})
	if err != nil {
		t.Fatal(err)
	}
	h := lab.Hosts[0]
	cnps, _ := h.NICs[0].Counts.Of(seen.CNPsSent)
	paused, _ := h.NICs[0].Counts.OfPriority(seen.PauseRx, 3)
	if len(h.NICs) != 1 || cnps.Value != 4 || paused.Value != 8 || h.Interval.V != 10*unit.Second {
		t.Errorf("got %+v in %v", h.NICs[0].Counts, h.Interval.V)
	}
}

func TestSimulatedIntervalsAreInSimulatedTime(t *testing.T) {
	notice := reply(0, "show version", capture.SimulatedNotice(2*unit.Millisecond)+"\n  NXOS: version 10.3(1)\n")
	lab, _ := ReadSnapshots([]capture.Snapshot{leaf(notice, pauses(0, 1)), leaf(pauses(5, 3))})
	if s := lab.Switches[0]; !s.Simulated || s.Interval.V != 10*unit.Millisecond {
		t.Errorf("got %+v", s.Timing)
	}
}
