package main

import (
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim/result"
)

// Between these shares of its time, people would disagree on whether a paused port is a fault.
const (
	fewPauses  unit.Fraction = 0.01
	manyPauses unit.Fraction = 0.05
)

// A symptom tells, from inside the runs with and without a fault, whether the fault shows.
type symptom func(faulty, sound outcome) bool

func (o outcome) isHealthy() bool {
	return o.Totals.Drops == 0 && o.EndReason != result.Stalled && len(o.Deadlocks) == 0 &&
		o.mostPaused() < fewPauses && !o.hasUnevenUplinks()
}

func (o outcome) mostPaused() (share unit.Fraction) {
	for _, port := range o.Ports {
		share = max(share, unit.Fraction(port.Paused.V)/unit.Fraction(o.Totals.End))
	}
	return share
}

func (o outcome) drops(causes ...counter.DropCause) (n int64) {
	for _, port := range o.Ports {
		for _, cause := range causes {
			n += port.DropsBy[cause]
		}
	}
	return n
}

// hasUnevenUplinks reports whether a link towards the spines, or across a dumbbell, is congested while
// another from the same switch carries under half as much.
func (o outcome) hasUnevenUplinks() bool {
	f := o.scenario.Fabric
	next := 0 // Ports are in node order
	for _, node := range f.Nodes {
		var (
			servesHosts, marks bool
			most, least        = unit.Bytes(0), unit.Bytes(1) << 62
		)
		for _, id := range node.Ports {
			port := &o.Ports[next]
			if next++; !isBetweenSwitches(f.Graph, id) {
				servesHosts = true
				continue
			}
			if least = min(least, port.TxBytes.V); port.TxBytes.V > most {
				most, marks = port.TxBytes.V, port.ECNMarked.V > 0
			}
		}
		if servesHosts && marks && 2*least < most {
			return true
		}
	}
	return false
}

func isBetweenSwitches(g *topology.Graph, port topology.PortID) bool {
	return g.NodeAt(port).IsSwitch && g.NodeAt(port.Peer()).IsSwitch
}

func pausesWithoutLoss(o outcome) bool { return o.mostPaused() >= manyPauses && o.Totals.Drops == 0 }

func pauses(faulty, _ outcome) bool { return pausesWithoutLoss(faulty) }

func pausesUnmarked(faulty, _ outcome) bool {
	first := faulty.Totals.FirstMark
	return pausesWithoutLoss(faulty) && (!first.Known || first.V > faulty.Totals.FirstPause.V)
}

func pausesAfterMarks(faulty, sound outcome) bool {
	return pausesWithoutLoss(faulty) && !pausesUnmarked(faulty, sound)
}

func pausesDespiteCuts(faulty, sound outcome) bool {
	return pausesAfterMarks(faulty, sound) && faulty.Totals.RateCuts > 0 && !faulty.hasUnevenUplinks()
}

func dropsBy(causes ...counter.DropCause) symptom {
	const clearly = 10
	return func(faulty, _ outcome) bool { return faulty.drops(causes...) >= clearly }
}

func deadlocks(faulty, _ outcome) bool { return len(faulty.Deadlocks) > 0 && faulty.Totals.Drops == 0 }

func losesThroughput(faulty, sound outcome) bool {
	return 4*faulty.Totals.Goodput < 3*sound.Totals.Goodput
}

func refusesSends(faulty, sound outcome) bool {
	return losesThroughput(faulty, sound) && faulty.Totals.RNRNAKs > 0 && faulty.Totals.Drops == 0
}

func crowdsOnePath(faulty, sound outcome) bool {
	return losesThroughput(faulty, sound) && faulty.hasUnevenUplinks() && faulty.Totals.Drops == 0
}
