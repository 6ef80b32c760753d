package nxcli_test

import (
	"io"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rocelab/rocelab/collect/nxcli"
	"github.com/rocelab/rocelab/collect/remote/sshtest"
)

// wideSwitch answers every query with about as much as a real switch of 64 ports does: 1.1 MB a round.
func wideSwitch(delay time.Duration) *fake {
	f := newFake("Nexus9000")
	f.replies[showPFC] = strings.Repeat(f.replies[showPFC], 64)
	for command, bytesPerPort := range map[string]int{
		"show queuing": 12_000, "show interface": 2500, "show interface counters errors": 500,
		"show queuing pfc-queue detail": 2000, "show hardware internal buffer info pkt-stats": 50,
	} {
		const row = `"eq-uc-stat-value": "123456", `
		f.replies[command+nxcli.AsJSON] = `{"ROW_queuing_interface eth_mtu eth_fcs_err wd-status max_cell_usage": {` + strings.Repeat(row, 64*bytesPerPort/len(row)) + "}}\r\n"
	}
	f.misbehave = func(io.Writer, string) { time.Sleep(delay) }
	return f
}

// Both ends of each connection run in this process. The first round includes the logins.
func BenchmarkRoundOf100Switches(b *testing.B) {
	var pollers []*nxcli.Poller
	replies := wideSwitch(0).replies
	for range 100 {
		f := wideSwitch(50 * time.Millisecond)
		f.replies = replies
		pollers = append(pollers, f.start(b))
	}
	for b.Loop() {
		var all sync.WaitGroup
		for _, p := range pollers {
			all.Go(func() {
				if _, err := p.Poll(b.Context(), false); err != nil {
					b.Error(err)
				}
			})
		}
		all.Wait()
	}
}

// Run it with -benchtime 1000x.
func BenchmarkHeapOverRounds(b *testing.B) {
	p := wideSwitch(0).start(b)
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	sshtest.Poll(b, p, false)
	before := heap()
	for b.Loop() {
		sshtest.Poll(b, p, false)
	}
	b.ReportMetric((heap()-before)/1000, "KB-grown")
}
