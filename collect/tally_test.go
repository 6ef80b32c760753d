package collect

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
)

var dawn = time.Date(2026, 1, 1, 6, 0, 0, 0, time.UTC)

func reply(second int, command, text string) capture.Reply {
	return capture.Reply{Via: capture.SSH, Command: command, At: dawn.Add(time.Duration(second) * time.Second), Text: text}
}

// pauses is a PFC table in which each port has sent so many.
func pauses(second int, sent ...uint64) capture.Reply {
	table := "Port               Mode Oper(VL bmap)  RxPPP      TxPPP\n"
	for i, n := range sent {
		table += fmt.Sprintf("Ethernet1/%d        On   On  (8)       0          %d\n", i+1, n)
	}
	return reply(second, "show interface priority-flow-control", table)
}

func leaf(replies ...capture.Reply) capture.Snapshot {
	return capture.Snapshot{Devices: []capture.Device{{Name: "leaf1", Kind: capture.NXOS, Replies: replies}}}
}

func failed(s capture.Snapshot) capture.Snapshot {
	s.Devices[0].Error = "the connection was cut"
	return s
}

func uptime(second, up int) capture.Reply {
	return reply(second, "show version", fmt.Sprintf("  NXOS: version 10.3(1)\n  Device name: dc1-leaf\n"+
		"Kernel uptime is 0 day(s), %d hour(s), %d minute(s), %d second(s)\n", up/3600, up/60%60, up%60))
}

func clearing(second int, ago string) capture.Reply {
	return reply(second, "show interface", "Ethernet1/1 is up\n  Hardware: 100000 Ethernet, address: 0000.5e00.5301\n"+
		"  Last clearing of \"show interface\" counters "+ago+"\n    0 Tx pause\n")
}

func sentBy(s *Switch) string {
	var all []string
	for _, port := range s.Ports {
		if count, ok := port.Counts.Of(seen.PauseTx); ok {
			all = append(all, fmt.Sprint(count.Value))
		} else {
			all = append(all, "?")
		}
	}
	return strings.Join(all, " ")
}

func TestGrowthOverACapture(t *testing.T) {
	type snapshots = []capture.Snapshot
	for name, c := range map[string]struct {
		snapshots  snapshots
		sent, note string
		seconds    unit.Time
	}{
		"one snapshot gives totals": {snapshots{leaf(pauses(0, 7, 9))}, "7 9", "", 0},
		"steady":                    {snapshots{leaf(pauses(0, 7, 9)), leaf(pauses(5, 10, 9)), leaf(pauses(10, 30, 9))}, "23 0", "", 10},
		"a failed round is bridged": {snapshots{leaf(pauses(0, 7)), failed(leaf()), leaf(pauses(10, 30))}, "23", "failed in 1 of 3", 10},
		"a cut last round is passed over": {
			snapshots{leaf(pauses(0, 7), clearing(0, "never")), leaf(pauses(5, 9), clearing(5, "never")), failed(leaf(pauses(10, 30)))}, "2", "failed in 1 of 3", 5,
		},
		"a cut first round is passed over": {
			snapshots{failed(leaf(clearing(0, "never"))), leaf(pauses(5, 9), clearing(5, "never")), leaf(pauses(10, 30), clearing(10, "never"))}, "21", "failed in 1 of 3", 5,
		},
		"all cleared": {
			snapshots{leaf(pauses(0, 70, 90)), leaf(pauses(5, 80, 90)), leaf(pauses(10, 3, 0)), leaf(pauses(15, 4, 2))}, "11 2", "were cleared", 10,
		},
		"one port cleared": {
			snapshots{leaf(pauses(0, 70, 90, 0)), leaf(pauses(5, 3, 95, 0)), leaf(pauses(10, 100, 96, 0))}, "? 6 0", "Ethernet1/1 went back", 10,
		},
		"cleared, and past the old value since": {
			snapshots{leaf(pauses(0, 70, 1, 1), clearing(0, "3w2d")), leaf(pauses(60, 500, 2, 1), clearing(60, "00:00:20"))}, "? 1 0", "Ethernet1/1 were cleared", 60,
		},
		"cleared just before the capture": {
			snapshots{leaf(pauses(0, 0), clearing(0, "00:00:00")), leaf(pauses(5, 500), clearing(5, "00:00:04"))}, "500", "", 5,
		},
		"rebooted, and past the old value since": {
			snapshots{leaf(uptime(0, 100), pauses(0, 70)), leaf(uptime(900, 300), pauses(900, 500)), leaf(pauses(905, 501))}, "1", "it restarted", 5,
		},
		"rebooted between the only two": {
			snapshots{leaf(uptime(0, 9000), pauses(0, 70)), leaf(uptime(900, 300), pauses(900, 5))}, "5", "totals, not growth, as it restarted", 0,
		},
		"not rebooted": {snapshots{leaf(uptime(0, 100), pauses(0, 70)), leaf(uptime(900, 1000), pauses(900, 75))}, "5", "", 900},
		"the clock goes back": {
			snapshots{leaf(pauses(100, 1)), leaf(pauses(50, 3)), leaf(pauses(55, 7))}, "4", "clock went back", 5,
		},
	} {
		lab, err := ReadSnapshots(c.snapshots)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		s, notes := lab.Switches[0], fmt.Sprint(lab.Notes)
		if got := sentBy(s); got != c.sent || s.Interval.V != c.seconds*unit.Second || s.Interval.Known != (c.seconds > 0) {
			t.Errorf("%s: sent %s in %v, want %s in %d s", name, got, s.Interval.V, c.sent, c.seconds)
		}
		if !strings.Contains(notes, c.note) || c.note == "" && len(lab.Notes) > 0 || s.Name.V != "leaf1" {
			t.Errorf("%s: %s has the notes %s, want %q", name, s.Name.V, notes, c.note)
		}
	}
}
