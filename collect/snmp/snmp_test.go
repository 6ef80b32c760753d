package snmp

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/collect/secret"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

const community = "community-4-tests"

var notice = capture.SimulatedNotice(unit.Millisecond)

func known[T any](v T) seen.Fact[T] { return seen.Fact[T]{V: v, Known: true} }

// leaf is a made-up switch with all that SNMP can carry. No two of its counters are equal.
func leaf(ports int) *seen.Switch {
	sw := &seen.Switch{
		Name: known("leaf1"), Model: known("N9K-C9336C-FX2"), Platform: known("nexus-9300-fx2"), Release: known("10.3(4a)"),
		Uptime: known(50*time.Hour + 120*time.Millisecond), Simulated: true,
		Pools: []*seen.Pool{{Name: "entity 1 instance 1 pool 0", Used: known[uint64](1), Free: known[uint64](2), Peak: known[uint64](3), Size: known[uint64](4)}},
	}
	value := uint64(0)
	for i := range ports {
		port := &seen.SwitchPort{
			Name: fmt.Sprint("Ethernet1/", i+1), Description: known(`to "gpü" \ 1`), Up: known(i != 1), Rate: known(100 * unit.Gbps),
			MTU: known[unit.Bytes](9216), MAC: known(fmt.Sprintf("00:00:5e:00:53:%02x", i%256)), Discontinuity: known(time.Duration(i) * time.Second),
			Classes: []*seen.Class{
				{Group: 0, NoDrop: known(false), MTU: known[unit.Bytes](1500)},
				{Group: 3, NoDrop: known(true), XOFF: known[unit.Bytes](88320), XON: known[unit.Bytes](62720)},
			},
			Neighbours: []seen.Neighbour{{Protocol: known("lldp"), Chassis: "41:42:43:44:45:46", Port: "02:00:00:00:00:0a", MAC: "02:00:00:00:00:0a"}},
		}
		if i == 0 {
			port.Neighbours[0] = seen.Neighbour{Protocol: known("lldp"), System: "spine1", Chassis: "spine1", Port: "Ethernet1/7", PortDescription: "down", IsSwitch: known(true)}
		}
		count := func(like seen.Count, measures ...seen.Measure) {
			for _, like.Measure = range measures {
				if value++; like.Narrow {
					like.Value = value
				} else {
					like.Value = value + 1<<40
				}
				port.Counts = append(port.Counts, like)
			}
		}
		count(seen.Count{}, seen.RxBytes, seen.TxBytes, seen.RxPackets, seen.TxPackets, seen.LinkPauseRx, seen.LinkPauseTx,
			seen.PauseRx, seen.PauseTx, seen.WatchdogShutdowns, seen.WatchdogRestores, seen.WatchdogDrops)
		count(seen.Count{Narrow: true}, seen.IngressDrops, seen.EgressDrops)
		for n := range 8 {
			count(seen.Count{Priority: counter.Of(device.Priority(n))}, seen.PauseTx, seen.PauseRx)
			count(seen.Count{Group: counter.Of(device.Group(n))}, seen.TxPackets, seen.TxBytes, seen.EgressDrops)
		}
		sw.Ports = append(sw.Ports, port)
	}
	return sw
}

func expectSame(t *testing.T, want, got *seen.Switch) {
	t.Helper()
	flat := cmp.Transformer("lines", func(counts seen.Counts) (lines []string) {
		for _, c := range counts {
			lines = append(lines, fmt.Sprint(c.Measure, c.Priority, c.Group, c.Value, c.Narrow))
		}
		return slices.Sorted(slices.Values(lines))
	})
	if diff := cmp.Diff(want, got, flat, cmpopts.IgnoreTypes(source.Position{}, []seen.Section{})); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func readAll(t *testing.T, walks ...string) *seen.Switch {
	t.Helper()
	var files []text.File
	for i, walk := range walks {
		files = append(files, text.File{Name: fmt.Sprint("walk", i), Text: walk})
	}
	sw := &seen.Switch{}
	if err := Read(files, sw); err != nil {
		t.Fatal(err)
	}
	return sw
}

func readReplies(t *testing.T, replies []capture.Reply) *seen.Switch {
	t.Helper()
	var walks []string
	for _, reply := range replies {
		walks = append(walks, reply.Text)
	}
	return readAll(t, walks...)
}

func listen(tb testing.TB) (net.PacketConn, Options) {
	tb.Helper()
	conn, err := net.ListenPacket("udp4", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = conn.Close() })
	return conn, Options{Host: "127.0.0.1", Port: conn.LocalAddr().(*net.UDPAddr).Port, Community: secret.Of(community), Timeout: 5 * time.Second}
}

func agentOf(sw *seen.Switch) Agent {
	return Agent{Community: secret.Of(community), Switch: func() (*seen.Switch, string) { return sw, notice }}
}

func serve(tb testing.TB, agent Agent) Options {
	tb.Helper()
	conn, options := listen(tb)
	ended := make(chan error)
	go func() { ended <- agent.Serve(tb.Context(), conn) }()
	tb.Cleanup(func() {
		if err := <-ended; err != nil {
			tb.Error(err)
		}
	})
	return options
}

func TestColumnsAreInOrderAndAllAskedFor(t *testing.T) {
	asked := strings.Join(Requests(true), "\n")
	for c := range columnCount {
		if c > 0 && compareOIDs(columns[c-1].oid, columns[c].oid) >= 0 {
			t.Errorf("%s is out of order", columns[c].name)
		}
		if strings.Count(asked, "("+columns[c].name+")") != 1 {
			t.Errorf("%s is not asked for once", columns[c].name)
		}
	}
}

func TestAWrittenWalkReadsBack(t *testing.T) {
	expectSame(t, leaf(3), readAll(t, Write(leaf(3), notice)))
}

func TestAPollGivesWhatTheAgentServes(t *testing.T) {
	replies, err := NewPoller(serve(t, agentOf(leaf(20)))).Poll(t.Context(), true)
	if err != nil {
		t.Fatal(err)
	}
	expectSame(t, leaf(20), readReplies(t, replies))
	if pace := (capture.Device{Replies: replies}).Pace(); pace != capture.Pace(unit.Millisecond) {
		t.Errorf("the pace is %v", pace)
	}
}
