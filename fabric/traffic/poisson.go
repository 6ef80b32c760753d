package traffic

import (
	"math"
	"math/rand/v2"
	"sort"

	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
)

// Poisson starts flows at random, each to a random NIC of another host. NICs must span two hosts or more.
type Poisson struct {
	Graph       *topology.Graph
	NICs        []topology.PortID
	Sizes       CDF
	Load        unit.Fraction // the payload that each NIC offers, as a share of its line rate
	From, Until unit.Time
}

// Expected returns the mean number of flows.
func (p Poisson) Expected() float64 {
	rates := p.summedRates()
	seconds := float64(p.Until-p.From) / float64(unit.Second)
	return rates[len(rates)-1] * float64(p.Load) * seconds / (8 * p.Sizes.Mean())
}

func (p Poisson) summedRates() []float64 {
	sums, sum := make([]float64, len(p.NICs)), 0.0
	for i, nic := range p.NICs {
		sum += float64(p.Graph.LinkAt(nic).Rate)
		sums[i] = sum
	}
	return sums
}

// Flows returns the arrivals in time order. The senders' processes add up to one, whose arrivals are
// dealt to them in proportion to their rates.
func (p Poisson) Flows(style *Style, random *rand.Rand) []Flow {
	expected, rates := p.Expected(), p.summedRates()
	span := float64(p.Until - p.From)
	flows := make([]Flow, 0, int(expected+6*math.Sqrt(expected))+1)
	// Converting a product forbids a fused multiply-add, so arm64 and amd64 round alike.
	gap := func() float64 { return float64(random.ExpFloat64() * (span / expected)) }
	for at := gap(); at < span; at += gap() {
		from := p.NICs[sort.SearchFloat64s(rates, random.Float64()*rates[len(rates)-1])]
		to := from
		for !apart(p.Graph, from, to) {
			to = p.NICs[random.IntN(len(p.NICs))]
		}
		size := p.Sizes.Quantile(random.Float64())
		flows = append(flows, Flow{From: from, To: to, Size: size, Start: p.From + unit.Time(at), Style: style})
	}
	return flows
}
