package goal

import (
	"math"

	"github.com/rocelab/rocelab/fabric"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim/result"
)

// A Sample is what is kept of one run.
type Sample struct {
	Totals result.Totals
	// Delay is the mean wait in the queue of the switch port where that is longest.
	Delay   unit.Time
	Stuck   bool // it stalled or deadlocked
	DropsBy counter.DropCount
	// Root caused the most pauses, if any did. AtNIC says that it is a receive buffer.
	Root  result.PauseRoot
	AtNIC bool
	// Stopped is true of a hopeless run that was cut short. Its completion times are then lower bounds.
	Stopped bool
	// Lacks says why the user's objective has no value.
	Lacks string

	objective float64   // NaN when unknown
	misses    []float64 // by claim, up to 1; below zero where it holds, by the room that it has
}

// Samples are those of one setting on one workload, seed by seed.
type Samples []*Sample

// A Record holds one setting's samples for each workload.
type Record []Samples

// Sample takes from a run what the goal needs.
func (g *Goal) Sample(f *fabric.Fabric, run *result.Run) *Sample {
	s := &Sample{
		Totals: run.Totals, DropsBy: counter.DropCount{}, objective: float64(run.Totals.PauseFrames),
		Stuck: run.EndReason.Stuck() || len(run.Deadlocks) > 0,
	}
	if len(run.PauseRoots) > 0 {
		s.Root = run.PauseRoots[0]
		s.Root.Senders = nil
	}
	ports := run.Ports // in node order
	for _, node := range f.Nodes {
		s.AtNIC = s.AtNIC || node.Name == s.Root.Node && !node.IsSwitch
		for i, p := range node.Ports {
			s.addPort(f.LinkAt(p), &ports[i], node.IsSwitch)
		}
		ports = ports[len(node.Ports):]
	}
	if g.objective != nil {
		var err error
		if s.objective, err = g.objective.Of(run); err != nil {
			s.objective, s.Lacks = math.NaN(), err.Error()
		}
	}
	s.misses = make([]float64, len(g.claims))
	for i, c := range g.claims {
		switch gap := c.gap(run); {
		case !c.Check(run).Passed:
			s.misses[i] = max(gap, slightest)
		case gap == 0: // as drops == 0 has, which could not hold any better
			s.misses[i] = -1
		default:
			s.misses[i] = -gap
		}
	}
	return s
}

// slightest is the least by which a limit can be missed, so that a miss is never zero.
const slightest = 1e-6

func (s *Sample) addPort(link *topology.Link, port *counter.Port, onSwitch bool) {
	if onSwitch {
		s.Delay = max(s.Delay, link.Rate.Transmit(port.QueueMean.V))
	}
	for cause, drops := range port.DropsBy {
		s.DropsBy[cause] += drops
	}
}
