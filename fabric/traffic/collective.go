package traffic

import (
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A Collective is a job whose ranks move in step. Rank i has the gate FirstGate+i.
type Collective struct {
	Ranks      []topology.PortID
	Iterations int
	// QueuePairs is how many ways the caller will Split the flows; messages are sized to suit.
	QueuePairs int
	FirstGate  Gate
}

// Ring returns a ring all-reduce of like.Size bytes at each rank: an iteration is N-1 steps of
// reduce-scatter and N-1 of all-gather, and in each a rank passes 1/N of the data to the next, once the
// step before has reached it.
func (c Collective) Ring(like Flow) []Flow {
	n := len(c.Ranks)
	like = c.inSteps(like, like.Size.RoundUp(unit.Bytes(n))/unit.Bytes(n), 2*(n-1)*c.Iterations)
	flows := make([]Flow, n)
	for rank := range flows {
		flows[rank] = c.between(like, rank, (rank+1)%n)
	}
	return flows
}

// AllToAll has each rank send like.Size bytes to every rank on another host, all at once. A rank starts
// its next iteration when it has received the whole of this one.
func (c Collective) AllToAll(like Flow, g *topology.Graph) []Flow {
	n := len(c.Ranks)
	like = c.inSteps(like, like.Size, c.Iterations)
	flows := make([]Flow, 0, n*(n-1))
	for from := range n {
		// Each rank begins with its successor, so that the first packets do not all aim at one receiver.
		for ahead := 1; ahead < n; ahead++ {
			if to := (from + ahead) % n; apart(g, c.Ranks[from], c.Ranks[to]) {
				flows = append(flows, c.between(like, from, to))
			}
		}
	}
	return flows
}

// inSteps returns a flow that sends one message on each queue pair at each step.
func (c Collective) inSteps(like Flow, perStep unit.Bytes, steps int) Flow {
	perStep = perStep.RoundUp(unit.Bytes(c.QueuePairs))
	style := *like.Style
	style.Message, style.Lead = perStep/unit.Bytes(c.QueuePairs), 1
	like.Size, like.Style = perStep*unit.Bytes(steps), &style
	return like
}

func (c Collective) between(like Flow, from, to int) Flow {
	like.Waits, like.Signals = c.FirstGate+Gate(from), c.FirstGate+Gate(to)
	return like.Between(c.Ranks[from], c.Ranks[to])
}
