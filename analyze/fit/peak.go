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

// A peak is a switch's high-water mark. Under PFC it grows with the senders and not with their bursts,
// so it tells the two apart. One that did not rise during the capture is only an upper bound.
type peak struct {
	node  topology.NodeID
	bytes unit.Bytes
	rose  bool
}

func peaksOf(ctx context.Context, s *scenarios.Scenario, o *compare.Observation, paths []string) (peaks []peak) {
	var first []string
	for _, path := range paths {
		first = append(first, filepath.Join(path, capture.FolderName(1)))
	}
	before := map[topology.NodeID]unit.Bytes{}
	first = slices.DeleteFunc(first, func(path string) bool { _, err := os.Stat(path); return err != nil })
	if lab, err := collect.Read(ctx, first); err == nil { // any fault in it has been reported
		if earlier, err := compare.Observe(s, lab); err == nil {
			before = earlier.Peaks
		}
	}
	for _, node := range slices.Sorted(maps.Keys(o.Peaks)) {
		old, isKnown := before[node]
		peaks = append(peaks, peak{node, o.Peaks[node], isKnown && o.Peaks[node] > old})
	}
	return peaks
}

// peakTerm is the peaks' part of the misfit.
func (y *yardstick) peakTerm(o outcome) float64 {
	const floor = 100 * unit.KB // below which a peak says more of chance than of the traffic
	var sum, weights float64
	for _, p := range y.peaks {
		ratio, weight := math.Log(float64(o.peaks[p.node]+floor)/float64(p.bytes+floor)), float64(max(p.bytes, o.peaks[p.node]))
		if !p.rose {
			ratio = max(ratio, 0)
		}
		sum, weights = sum+weight*ratio*ratio, weights+weight
	}
	// A peak also depends on which senders share a slice at once, so its tail is heavy: Student's t.
	const freedom = 4
	return (freedom + 1) * math.Log1p(sum/max(weights, 1)/(eventError*eventError)/freedom)
}
