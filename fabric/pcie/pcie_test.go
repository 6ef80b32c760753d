package pcie_test

import (
	"math"
	"testing"

	"github.com/rocelab/rocelab/fabric/pcie"
	"github.com/rocelab/rocelab/fabric/unit"
)

func near(t *testing.T, what any, got unit.Rate, gigabits float64) {
	t.Helper()
	if math.Abs(got.Gigabits()-gigabits) > 0.0051 { // the references have two decimals
		t.Errorf("%v: %s, want %.2f Gb/s", what, got, gigabits)
	}
}

func path(generation, lanes int, payload unit.Bytes) pcie.Path {
	return pcie.Path{Generation: generation, Lanes: lanes, MaxPayload: payload}
}

// The figures are the output of pcie-bench/pcie-model for 64 KiB and an MRRS of 512.
func TestPublishedModelIsReproduced(t *testing.T) {
	for p, want := range map[pcie.Path][6]float64{
		path(2, 8, 128):  {32.00, 27.58, 23.22, 23.85, 22.34, 26.95},
		path(2, 8, 256):  {32.00, 28.68, 26.22, 26.60, 25.14, 29.26},
		path(3, 4, 256):  {31.51, 29.07, 26.58, 26.96, 25.49, 28.81},
		path(3, 8, 256):  {63.02, 57.88, 52.92, 53.69, 50.75, 57.61},
		path(3, 16, 128): {126.03, 111.70, 94.06, 96.61, 90.49, 106.13},
		path(3, 16, 256): {126.03, 113.70, 103.95, 105.46, 99.68, 115.23},
		path(4, 8, 512):  {126.03, 114.62, 109.49, 110.31, 104.80, 120.39},
		path(4, 16, 256): {252.06, 227.40, 207.91, 210.92, 199.36, 230.46},
		path(4, 16, 512): {252.06, 229.25, 218.98, 220.63, 209.60, 240.78},
		path(5, 4, 512):  {126.03, 117.64, 112.37, 113.21, 107.55, 120.39},
		path(5, 16, 256): {504.12, 454.80, 415.82, 421.84, 398.73, 460.91},
		path(5, 16, 512): {504.12, 458.49, 437.96, 441.26, 419.19, 481.55},
	} {
		for i, got := range []unit.Rate{p.Raw(), p.Usable(), p.Write(pcie.Bulk), p.Read(pcie.Bulk), p.Both(pcie.Bulk), p.HardBound()} {
			near(t, p, got, want[i])
		}
	}
	for size, want := range map[unit.Bytes]float64{64: 42.10, 128: 48.75, 256: 52.92, 257: 48.78, 1500: 52.81} {
		near(t, size, path(3, 8, 256).Write(size), want)
	}
}

func TestQDRMeasurementLiesBetweenEstimateAndBound(t *testing.T) {
	p, measured := path(2, 8, 0), (3420 * unit.MB).Per(unit.Second)
	near(t, "expected", p.Expected(), 26.22)
	near(t, "at most", p.HardBound(), 29.26)
	if measured < p.Expected() || measured > p.HardBound() || measured < path(2, 8, 128).HardBound() {
		t.Errorf("%s should need a payload size of 256", measured)
	}
}

func TestWireLimit(t *testing.T) {
	near(t, 1024, pcie.WireLimit(100*unit.Gbps, 1024), 92.59)
	near(t, 4096, pcie.WireLimit(100*unit.Gbps, 4096), 98.04)
}

func TestEstimateIsBelowTheBoundOnEveryLink(t *testing.T) {
	for generation := 1; generation <= 6; generation++ {
		for _, lanes := range []int{1, 2, 4, 8, 12, 16, 32} {
			for payload := unit.Bytes(128); payload <= 4096; payload *= 2 {
				if p := path(generation, lanes, payload); p.Both(pcie.Bulk) <= 0 || p.Expected() >= p.HardBound() {
					t.Errorf("%v at %d: expected %s, at most %s", p, payload, p.Expected(), p.HardBound())
				}
			}
		}
	}
}

func TestLinkSpellings(t *testing.T) {
	for text, want := range map[string]string{
		"gen3 x4": "gen3 x4", "Gen4x16": "gen4 x16", "PCIe 5.0 x8": "gen5 x8", "2.5GT/s x1": "gen1 x1", "16.0 GT/s PCIe x16": "gen4 x16",
		"Speed 8GT/s (downgraded), Width x8 (ok)": "gen3 x8",
		"gen7 x4": "", "gen3 x3": "", "gen3": "", "x16": "", "9GT/s x4": "", "gen0 x4": "", "8GT/s x0": "", "": "",
	} {
		var link pcie.Link
		if err := link.UnmarshalText([]byte(text)); (err != nil) != (want == "") || err == nil && link.String() != want {
			t.Errorf("%q: %v, %v; want %q", text, link, err, want)
		}
	}
}
