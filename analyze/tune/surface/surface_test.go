package surface

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestAveragesNoiseAndLuckAway(t *testing.T) {
	const noise = 0.1
	truth := func(p []float64) float64 { return math.Sin(4*p[0]) + p[1] }
	random := rand.New(rand.NewPCG(1, 2))
	var seen []Observation
	for i := range 120 {
		p, seed := []float64{random.Float64(), random.Float64()}, i%10
		luck := 0.3 * float64(seed%2*2-1) // averages zero
		seen = append(seen, Observation{p, seed, truth(p) + luck + noise*random.NormFloat64()})
	}
	var m Model
	m.Fit(seen)
	m.Fit(seen)
	points := [][]float64{{0.2, 0.3}, {0.5, 0.5}, {0.8, 0.7}, {3, 3}}
	guesses := m.Predict(points)
	for i, p := range points[:3] {
		if miss := math.Abs(guesses[i].Mean - truth(p)); miss > 1.5*noise || miss > 3*guesses[i].Deviation {
			t.Errorf("at %v: %+v, want %.3f", p, guesses[i], truth(p))
		}
	}
	if guesses[3].Deviation < 3*guesses[1].Deviation {
		t.Errorf("as sure far from every run (%v) as among them (%v)", guesses[3], guesses[1])
	}
	if whole := math.Hypot(noise, 0.3); m.Noise() < whole/2 || m.Noise() > 2*whole {
		t.Errorf("noise %.3f, want about %.3f", m.Noise(), whole)
	}
}

func TestEqualValuesAreCertain(t *testing.T) {
	var m Model
	m.Fit([]Observation{{[]float64{0}, 0, 0.1}, {[]float64{1}, 1, 0.1}, {[]float64{0.5}, 2, 0.1}})
	if got := m.Predict([][]float64{{0.3}})[0]; got != (Guess{0.1, 0}) || m.Noise() != 0 {
		t.Errorf("got %+v", got)
	}
}

// Half the space never marks, so its runs are all alike, and many of them are the same run.
func TestIdenticalRunsDoNotHideTheNoise(t *testing.T) {
	const noise = 0.1
	random := rand.New(rand.NewPCG(1, 2))
	var seen []Observation
	for i := range 60 {
		x := random.Float64() / 2
		seen = append(seen, Observation{[]float64{1}, i % 3, 0}, Observation{[]float64{x}, i % 10, 1 - x + noise*random.NormFloat64()})
	}
	var m Model
	for range 10 {
		m.Fit(seen)
	}
	if got := m.Predict([][]float64{{0.25}})[0]; math.Abs(got.Mean-0.75) > noise/2 || got.Deviation > noise/2 || math.Abs(m.Noise()-noise) > noise/3 {
		t.Errorf("got %+v with noise %.3f", got, m.Noise())
	}
}
