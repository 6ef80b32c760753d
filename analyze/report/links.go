package report

import (
	"slices"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/twin"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/sim"
	"github.com/rocelab/rocelab/sim/result"
)

// RunTopology is TwinTopology for a run of e, with the roots that the run recorded.
func RunTopology(e *sim.Experiment, run *result.Run) []Block {
	var roots []Root
	for _, root := range run.PauseRoots {
		if run.Matters(root) || roots == nil {
			roots = append(roots, Root{root.Node, counter.Of(root.Port), root.PauseFrames})
		}
	}
	return TwinTopology(&twin.Twin{Scenario: &scenarios.Scenario{Experiment: *e}, Counters: twin.CountersOf(e.Fabric, run), Run: run}, roots)
}

// TwinTopology maps the fabric by pauses, by marks and by load, as far as its counters show any.
// All but the first map are folded away.
func TwinTopology(t *twin.Twin, roots []Root) (blocks []Block) {
	var others []Block
	for _, m := range []Topology{pauseMap(t), markMap(t), loadMap(t)} {
		if m.highest() == 0 {
			continue
		}
		m.Graph, m.Roots, m.Basis = t.Fabric.Graph, roots, Observed
		if t.Simulated {
			m.Basis = Simulated
		}
		if t.Run == nil && roots != nil {
			m.Note += " Roots are inferred from the counters."
		}
		if blocks == nil {
			blocks = append(blocks, m)
		} else {
			others = append(others, Folded{m.Title, []Block{m}})
		}
	}
	return append(blocks, others...)
}

func byPort(t *twin.Twin, read func(topology.PortID) twin.Figure) (values []counter.Reading[float64]) {
	for p := range t.Fabric.PortIDs() {
		figure := read(p)
		values = append(values, counter.Reading[float64]{V: figure.V, Known: figure.Known})
	}
	return values
}

func spellCount(v float64) string { return output.Count(int64(v)) }

// pauseMap shows pause time, or pause frames where some paused port does not tell its time.
func pauseMap(t *twin.Twin) Topology {
	frames := func(p topology.PortID) twin.Figure { return t.Pauses(p.Peer()) }
	m := Topology{
		Name: "pauses", Title: "Links by pause time", Measure: "paused for", Values: byPort(t, t.Held),
		Spell: func(microseconds float64) string {
			return spellTime(unit.Time(min(microseconds, 1e12) * float64(unit.Microsecond)))
		},
		Note: "An arrow shows how long the port at its tail was kept from sending" + during(t),
	}
	if slices.ContainsFunc(slices.Collect(t.Fabric.PortIDs()), func(p topology.PortID) bool { return frames(p).V > 0 && t.Held(p).V == 0 }) {
		m.Title, m.Measure, m.Values, m.Spell = "Links by pause frames", "pause frames", byPort(t, frames), spellCount
		m.Note = "An arrow shows the pause frames that the port at its tail received" + during(t)
	}
	return m
}

func markMap(t *twin.Twin) Topology {
	return Topology{
		Name: "marks", Title: "Links by ECN marks", Measure: "packets marked", Spell: spellCount,
		Note: "An arrow shows the packets that the port at its tail marked" + during(t),
		Values: byPort(t, func(p topology.PortID) twin.Figure {
			if !t.Fabric.NodeAt(p).IsSwitch {
				return twin.Figure{Known: true}
			}
			return t.Of(p, seen.ECNMarked)
		}),
	}
}

// loadMap shows bytes where the counters cover no known time.
func loadMap(t *twin.Twin) Topology {
	m := Topology{
		Name: "load", Title: "Links by bytes sent", Measure: "sent", Spell: func(v float64) string { return unit.Bytes(v).Short() },
		Note:   "An arrow shows what the port at its tail sent, ACKs included" + during(t),
		Values: byPort(t, func(p topology.PortID) twin.Figure { return t.Sent(p, seen.TxBytes, seen.RxBytes) }),
	}
	if t.Interval.V > 0 {
		m.Title, m.Measure, m.Spell = "Links by load", "of line rate", func(v float64) string { return unit.Fraction(v).Short() }
		for p := range t.Fabric.PortIDs() {
			m.Values[p].V *= 8e6 / float64(t.Fabric.LinkAt(p).Rate) / t.Interval.V.Microseconds()
		}
	}
	return m
}

func during(t *twin.Twin) string {
	if t.Interval.V == 0 {
		return ", since its counters were cleared."
	}
	return ", in " + spellTime(t.Interval.V) + "."
}
