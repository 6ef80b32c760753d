package traffic

import (
	"math"
	"sort"

	"github.com/rocelab/rocelab/fabric/unit"
)

// A CDF is a distribution of flow sizes, linear between its points. Neither coordinate may fall, and
// the last Percent is 100.
type CDF []Point

// A Point says that Percent of the flows have Size bytes or fewer.
type Point struct {
	Size    unit.Bytes
	Percent float64
}

// Distributions returns the built-in CDFs by name. The figures are those that come with HPCC (Li et al.,
// SIGCOMM 2019): WebSearch_distribution, FbHdp_distribution and AliStorage2019 in the traffic_gen folder
// of github.com/alibaba-edu/High-Precision-Congestion-Control.
func Distributions() map[string]CDF {
	const kb, mb = unit.KB, unit.MB
	return map[string]CDF{
		"websearch": {
			{0, 0}, {10 * kb, 15}, {20 * kb, 20}, {30 * kb, 30}, {50 * kb, 40}, {80 * kb, 53}, {200 * kb, 60},
			{mb, 70}, {2 * mb, 80}, {5 * mb, 90}, {10 * mb, 97}, {30 * mb, 100},
		},
		"hadoop": {
			{0, 0}, {100, 1}, {200, 2}, {300, 5}, {350, 15}, {400, 20}, {500, 30}, {600, 40}, {700, 50}, {kb, 60},
			{2 * kb, 67}, {7 * kb, 70}, {30 * kb, 72}, {50 * kb, 82}, {80 * kb, 87}, {120 * kb, 90}, {300 * kb, 95},
			{mb, 97.5}, {2 * mb, 99}, {10 * mb, 100},
		},
		"storage": {
			{0, 0}, {4 * kb, 22.93}, {8 * kb, 69.21}, {16 * kb, 80.61}, {32 * kb, 90.47}, {64 * kb, 93.53},
			{128 * kb, 96.77}, {256 * kb, 97.53}, {2 * mb, 100},
		},
	}
}

// Fixed returns the CDF of flows that all have one size.
func Fixed(size unit.Bytes) CDF { return CDF{{size, 100}} }

// Mean returns the mean size in bytes.
func (c CDF) Mean() float64 {
	sum, before := 0.0, Point{Size: c[0].Size}
	for _, point := range c {
		sum += float64(float64(before.Size+point.Size) / 2 * (point.Percent - before.Percent))
		before = point
	}
	return max(sum/100, 1)
}

// Quantile returns the size that a share of the flows, from 0 to 1, do not exceed. It is never zero,
// which would mean Endless.
func (c CDF) Quantile(share float64) unit.Bytes {
	percent := float64(100 * share)
	i := sort.Search(len(c)-1, func(i int) bool { return c[i].Percent >= percent })
	size := c[i].Size
	if i > 0 {
		along := (percent - c[i-1].Percent) / (c[i].Percent - c[i-1].Percent)
		size = c[i-1].Size + unit.Bytes(math.Round(along*float64(size-c[i-1].Size)))
	}
	return max(size, 1)
}
