package result

import (
	"slices"

	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/unit"
)

// SumUpFlows works out the totals and size classes that follow from r.Flows. Completion times leave
// out the finished flows that began during the warm-up.
func (r *Run) SumUpFlows(warmup unit.Time) {
	t := &r.Totals
	all := completions{times: make([]float64, 0, len(r.Flows)), slowdowns: make([]float64, 0, len(r.Flows))}
	var inClass [mostSizeClasses]int64
	var rated, sum, squares float64
	for i := range r.Flows {
		flow := &r.Flows[i]
		t.Flows++
		if flow.Goodput.Known && !flow.PingPong {
			rate := flow.Goodput.V.Gigabits()
			rated, sum, squares = rated+1, sum+rate, squares+float64(rate*rate)
		}
		if !flow.Bytes.Known {
			t.FlowsEndless++
			continue
		}
		if flow.FCT.Known {
			t.FlowsFinished++
		}
		if flow.counts(warmup) {
			all.add(flow)
			inClass[sizeClassOf(flow.Bytes.V)]++
		}
	}
	if squares > 0 {
		t.Fairness = counter.Of(sum * sum / (rated * squares)) // Jain, Chiu and Hawe, 1984
	}
	t.Completion, r.Sizes = all.sumUp(), []SizeClass{}
	upTo := smallestClass
	for class, flows := range inClass {
		switch flows {
		case 0:
		case all.flows:
			r.Sizes = append(r.Sizes, SizeClass{upTo, flows, t.Completion})
		default:
			some := completions{times: all.times[:0], slowdowns: all.slowdowns[:0]}
			for i := range r.Flows {
				if flow := &r.Flows[i]; flow.counts(warmup) && sizeClassOf(flow.Bytes.V) == class {
					some.add(flow)
				}
			}
			r.Sizes = append(r.Sizes, SizeClass{upTo, flows, some.sumUp()})
		}
		upTo *= 10
	}
}

// counts reports whether the flow bears on completion times.
func (f *Flow) counts(warmup unit.Time) bool {
	return f.Bytes.Known && !f.PingPong && (f.Start >= warmup || !f.FCT.Known)
}

// Size classes end at 1 KB, 10 KB and so on.
const (
	smallestClass   = unit.KB
	mostSizeClasses = 16
)

func sizeClassOf(size unit.Bytes) (class int) {
	for upTo := smallestClass; size > upTo && class < mostSizeClasses-1; upTo *= 10 {
		class++
	}
	return class
}

type completions struct {
	flows            int64
	times, slowdowns []float64
}

func (c *completions) add(flow *Flow) {
	c.flows++
	if flow.FCT.Known {
		c.times, c.slowdowns = append(c.times, float64(flow.FCT.V)), append(c.slowdowns, flow.Slowdown.V)
	}
}

// sumUp gives nearest-rank percentiles, so each is a time that some flow took.
func (c *completions) sumUp() Completion {
	if c.flows == 0 || int64(len(c.times)) < c.flows {
		return Completion{}
	}
	return Completion{
		FCTMean: timeOf(mean(c.times)), FCTMax: timeOf(slices.Max(c.times)),
		FCTP50: timeOf(percentile(c.times, 50)), FCTP99: timeOf(percentile(c.times, 99)),
		SlowdownMean: counter.Of(mean(c.slowdowns)),
		SlowdownP50:  counter.Of(percentile(c.slowdowns, 50)), SlowdownP99: counter.Of(percentile(c.slowdowns, 99)),
	}
}

func timeOf(picoseconds float64) counter.Reading[unit.Time] {
	return counter.Of(unit.Time(picoseconds))
}

func percentile(values []float64, percent int) float64 { return quantile(values, percent, 100) }

// quantile reorders values to find one rank (Hoare, 1961). gonum's quantiles need them sorted, which
// for a million short flows takes a tenth as long as simulating them.
func quantile(values []float64, part, whole int) float64 {
	rank := (len(values)*part+whole-1)/whole - 1
	for low, high := 0, len(values)-1; low < high; {
		pivot, i, j := values[(low+high)/2], low, high
		for i <= j {
			for values[i] < pivot {
				i++
			}
			for values[j] > pivot {
				j--
			}
			if i <= j {
				values[i], values[j] = values[j], values[i]
				i, j = i+1, j-1
			}
		}
		if j < rank {
			low = i
		}
		if rank < i {
			high = j
		}
	}
	return values[rank]
}

// mean adds in order. gonum's sum is vectorised, and rounds differently from one processor to another.
func mean(values []float64) (sum float64) {
	for _, v := range values {
		sum += v
	}
	return sum / float64(len(values))
}
