package fit

import (
	"context"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/rocelab/rocelab/analyze/compare"
	"github.com/rocelab/rocelab/collect"
	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios"
)

// A peak is the high-water mark of a switch's pool. Under PFC it grows with the senders and not with their bursts,
// so it tells the two apart. One that did not rise during the capture is only an upper bound.
type peak struct {
	node     topology.NodeID
	rank     int // among its pools, from the fullest
	bytes    unit.Bytes
	rose     bool
	variance float64 // of the logarithm, over seeds
}

func peaksOf(ctx context.Context, s *scenarios.Scenario, o *compare.Observation, paths []string) (peaks []peak) {
	var first []string
	for _, path := range paths {
		first = append(first, filepath.Join(path, capture.FolderName(1)))
	}
	before := map[topology.NodeID][]unit.Bytes{}
	first = slices.DeleteFunc(first, func(path string) bool { _, err := os.Stat(path); return err != nil })
	if lab, err := collect.Read(ctx, first); err == nil { // any fault in it has been reported
		if earlier, err := compare.Observe(s, lab); err == nil {
			before = earlier.Peaks
		}
	}
	for _, node := range slices.Sorted(maps.Keys(o.Peaks)) {
		old, isKnown := before[node]
		for rank, bytes := range o.Peaks[node] {
			peaks = append(peaks, peak{node: node, rank: rank, bytes: bytes, rose: isKnown && bytes > old[min(rank, len(old)-1)] && !slices.Contains(old, bytes)})
		}
	}
	return peaks
}

// peakFloor is a few frames, by which any peak may be off.
const peakFloor = 30 * unit.KB

// calibrate learns a peak's noise from runs that differ only in their seed.
func (p *peak) calibrate(runs []outcome) {
	if p.rank < len(runs[0].peaks[p.node]) {
		p.variance = logVariance(runs, func(o outcome) float64 { return float64(o.peaks[p.node][p.rank] + peakFloor) })
	}
}

// peakTerm is the peaks' part of the misfit.
func (y *yardstick) peakTerm(o outcome) float64 {
	var sum, weights float64
	for _, p := range y.peaks {
		if p.rank >= len(o.peaks[p.node]) { // a pool that the model lacks
			continue
		}
		simulated := o.peaks[p.node][p.rank]
		ratio, weight := math.Log(float64(simulated+peakFloor)/float64(p.bytes+peakFloor)), float64(max(p.bytes, simulated))
		if !p.rose {
			ratio = max(ratio, 0)
		}
		sum, weights = sum+weight*ratio*ratio/(eventError*eventError+o.sides()*p.variance), weights+weight
	}
	// A peak is one instant, and the map of ports to pools is assumed, so its tail is heavy: Student's t.
	const freedom = 4
	return (freedom + 1) * math.Log1p(sum/max(weights, 1)/freedom)
}
