package sim

import (
	"github.com/rocelab/rocelab/fabric/traffic"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim/result"
)

// A stopwatch times the round trips of a ping-pong. Each counts from when its ping was due, so that with
// a fixed pace a stall shows in every ping that it holds up, and not in one alone.
type stopwatch struct {
	due, every unit.Time
	laps       []lap
}

type lap struct{ due, answered unit.Time }

func (w *stopwatch) lap(answered unit.Time) {
	w.laps = append(w.laps, lap{w.due, answered})
	if w.due += w.every; w.every == 0 {
		w.due = answered
	}
}

func (s *Simulation) sumPingPongs() (latencies []result.Latency) {
	for i := range s.flows {
		pong := &s.flows[i]
		if pong.Role != traffic.Pong {
			continue
		}
		laps := s.connections[i].receiver.inbox.watch.laps
		out := result.Latency{
			From: s.Fabric.PortName(pong.To), To: s.Fabric.PortName(pong.From), Bytes: pong.Message, Iterations: int64(len(laps)),
		}
		if out.Iterations == int64(pong.Size/pong.Message) {
			halves := make([]float64, 0, len(laps))
			for _, lap := range laps {
				if lap.due >= s.Warmup {
					halves = append(halves, float64(lap.answered-lap.due)/2)
				}
			}
			out.SumUp(halves)
		}
		latencies = append(latencies, out)
	}
	return latencies
}
