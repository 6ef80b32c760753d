package fit

import (
	"math"
	"slices"

	"github.com/rocelab/rocelab/analyze/compare"
	"github.com/rocelab/rocelab/fabric/seen"
)

// Peers are the pauses, or the CNPs, of each sender of the focus on one switch. A sender with a turn to
// itself gets far fewer than the rest, which their sum does not show.
type peers struct {
	counters []int
	variance float64 // of the logarithm of their evenness, over seeds
}

func (y *yardstick) findPeers(d *demand) {
	byFeature := make([]peers, len(y.features))
	for i, c := range y.counters {
		if slices.ContainsFunc(d.focus, func(p *pair) bool {
			return c.Measure == seen.PauseTx && c.Port == p.from.Peer() || c.Measure == seen.CNPsHandled && c.Port == p.from
		}) {
			byFeature[y.featureOf[i]].counters = append(byFeature[y.featureOf[i]].counters, i)
		}
	}
	y.peers = slices.DeleteFunc(byFeature, func(p peers) bool { return len(p.counters) < 2 })
}

// A portion is what the least of some peers counted, and their mean.
type portion struct{ least, mean float64 }

func (p peers) portion(count func(counter int) float64) portion {
	s := portion{least: math.Inf(1)}
	for _, i := range p.counters {
		s.least, s.mean = min(s.least, count(i)), s.mean+count(i)/float64(len(p.counters))
	}
	return s
}

func (s portion) evenness() float64 { return (s.least + fewEvents) / (s.mean + fewEvents) }

func (y *yardstick) portionsOf(sample compare.Sample) (portions []portion) {
	for _, p := range y.peers {
		portions = append(portions, p.portion(func(i int) float64 { return sample.Tallies[i].Count }))
	}
	return portions
}

// peerTerm is the part of the misfit for how evenly the senders were paused and slowed.
func (y *yardstick) peerTerm(o outcome) float64 {
	const portError = 0.25 // the model is less right of one port than of a sum
	var sum, weights float64
	for n, p := range y.peers {
		observed, simulated := p.portion(func(i int) float64 { return y.counters[i].Observed.V / o.scale }), o.portions[n]
		mean := min(observed.mean, simulated.mean)
		variance := portError*portError + o.sides()*max(p.variance, 1/(mean+fewEvents))
		ratio, weight := math.Log(simulated.evenness()/observed.evenness()), math.Sqrt(mean)
		sum, weights = sum+weight*ratio*ratio/variance, weights+weight
	}
	return sum / max(weights, 1)
}
