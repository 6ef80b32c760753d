package fit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/rocelab/rocelab/analyze/compare"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A feature is one quantity, summed over the ports of a switch that face hosts or face switches, or
// over the NICs on a switch. Which of several like senders is paused is chance, but their sum is not.
type feature struct {
	*compare.Quantity
	node           topology.NodeID
	atNIC, between bool
}

// A yardstick says how far a run is from the capture.
type yardstick struct {
	counters   []compare.Counter
	featureOf  []int // by counter
	features   []feature
	observed   []float64
	peaks      []peak
	peers      []peers
	variance   []float64 // of the logarithm, over seeds
	mayResumes bool      // the devices may count resumes as pauses
}

// An outcome is one run's features. Those of a candidate that cannot be built are nil.
type outcome struct {
	tallies  []compare.Tally
	peaks    [][]unit.Bytes
	portions []portion // by peers
	scale    float64   // the capture's interval over the run's
	reruns   int       // under other seeds, of which and the first this is the mean
}

// sides is how many times a ratio to the capture holds the variance of one run: once for the capture, and
// at most once for the outcome.
func (o outcome) sides() float64 { return 1 + 1/float64(1+o.reruns) }

// The model is taken to be right to within these shares.
const eventError, throughputError = 0.08, 0.05

// fewEvents is a difference in a count that says little.
const fewEvents = 3

func newYardstick(d *demand) *yardstick {
	y, f := &yardstick{mayResumes: !d.Simulated}, d.Fabric
	index := map[feature]int{}
	for _, c := range compare.Counters(f, &d.Counters) {
		if !c.Observed.Known {
			continue
		}
		key := feature{c.Quantity, f.End(c.Port).Node, false, f.NICs[c.Port.Peer()] == nil}
		if f.NICs[c.Port] != nil {
			key = feature{c.Quantity, f.End(c.Port.Peer()).Node, true, false}
		}
		if _, met := index[key]; !met {
			index[key], y.features, y.observed = len(y.features), append(y.features, key), append(y.observed, 0)
		}
		y.counters, y.featureOf = append(y.counters, c), append(y.featureOf, index[key])
		y.observed[index[key]] += c.Observed.V
	}
	y.variance = make([]float64, len(y.features))
	y.findPeers(d)
	return y
}

func (y *yardstick) outcomeOf(sample compare.Sample, scale float64) outcome {
	o := outcome{make([]compare.Tally, len(y.features)), sample.Peaks, y.portionsOf(sample), scale, 0}
	for i, t := range sample.Tallies {
		o.tallies[y.featureOf[i]].Count += t.Count
		o.tallies[y.featureOf[i]].Resumes += t.Resumes
	}
	return o
}

// floor is added to both sides before their logarithms are taken, so that a few events either way, or
// a port's ACKs, count for little.
func (y *yardstick) floor(i int, o outcome) float64 {
	switch y.features[i].Kind {
	case compare.Throughput:
		return slices.Max(y.observed) / o.scale / 20
	case compare.PausedTime:
		return 20 // microseconds
	default:
		return fewEvents
	}
}

// calibrate learns each feature's noise from runs that differ only in their seed.
func (y *yardstick) calibrate(runs []outcome) {
	for i := range y.features {
		y.variance[i] = logVariance(runs, func(o outcome) float64 { return o.tallies[i].Count + y.floor(i, o) })
	}
	for i := range y.peaks {
		y.peaks[i].calibrate(runs)
	}
	for i := range y.peers {
		y.peers[i].variance = logVariance(runs, func(o outcome) float64 { return o.portions[i].evenness() })
	}
}

func logVariance(runs []outcome, of func(outcome) float64) float64 {
	var logs, weights []float64
	for _, o := range runs {
		logs, weights = append(logs, math.Log(of(o))), append(weights, 1)
	}
	return stat.Variance(logs, weights) // with weights, gonum adds in order
}

// misfit is a chi-square with one term for each kind of counter, since those of one kind say much the
// same. Each term is the mean, over the features that counted something, of a squared log ratio.
func (y *yardstick) misfit(o outcome) float64 {
	if o.tallies == nil {
		return math.Inf(1)
	}
	counts := y.chiSquare(o, 0)
	if y.mayResumes {
		counts = min(counts, y.chiSquare(o, 1))
	}
	return counts + y.peakTerm(o) + y.peerTerm(o)
}

func (y *yardstick) chiSquare(o outcome, resumes float64) (total float64) {
	for _, kind := range []compare.Kind{compare.Throughput, compare.Pauses, compare.PausedTime, compare.Marks, compare.CNPs, compare.Drops} {
		var sum, weights float64
		for i, f := range y.features {
			observed, simulated := y.observed[i]/o.scale, o.tallies[i].Count+resumes*o.tallies[i].Resumes
			if f.Kind != kind || observed+simulated == 0 {
				continue
			}
			floor := y.floor(i, o)
			// Counts of events have at least Poisson's noise.
			variance := throughputError*throughputError + o.sides()*y.variance[i]
			if kind != compare.Throughput {
				variance = eventError*eventError + max(o.sides()*y.variance[i], floor/fewEvents/(max(observed, simulated)+floor))
			}
			ratio, weight := math.Log((simulated+floor)/(observed+floor)), math.Sqrt(max(observed, simulated))
			sum, weights = sum+weight*ratio*ratio/variance, weights+weight
		}
		if weights > 0 {
			total += sum / weights
		}
	}
	return total
}
