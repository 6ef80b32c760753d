package sim

import (
	"github.com/rocelab/rocelab/fabric/traffic"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A gate holds back a rank's next messages until those it depends on have arrived. All that it
// touches is on one NIC.
type gate struct {
	nic      *nic
	signals  []*signal
	waiters  []target
	level    int64 // the fewest messages that any signal has delivered
	laggards int   // signals still at that level
}

// A signal is one incoming flow's part in a gate.
type signal struct {
	gate      *gate
	stream    stream
	delivered int64 // messages
	nextEnd   psn   // of the next one
}

func (g *gate) allows(flow *traffic.Flow) int64 { return g.level + int64(flow.Lead) }

func (g *gate) addSignal(s stream) *signal {
	added := &signal{gate: g, stream: s, nextEnd: s.afterMessages(1)}
	g.signals, g.laggards = append(g.signals, added), g.laggards+1
	return added
}

func (s *signal) onDelivery(now unit.Time, expected psn) {
	if expected < s.nextEnd {
		return
	}
	g, wasLagging := s.gate, s.delivered == s.gate.level
	s.delivered = s.stream.messagesBefore(expected)
	s.nextEnd = s.stream.afterMessages(s.delivered + 1)
	if wasLagging {
		if g.laggards--; g.laggards == 0 {
			g.rise(now)
		}
	}
}

func (g *gate) rise(now unit.Time) {
	g.level = allMessages
	for _, s := range g.signals {
		if s.delivered < g.level {
			g.level, g.laggards = s.delivered, 0
		}
		if s.delivered == g.level {
			g.laggards++
		}
	}
	for _, id := range g.waiters {
		if s := g.nic.connections[id].sender; s != nil {
			s.work.posted = g.allows(s.work.flow)
			s.onAllowance(now)
		}
	}
}
