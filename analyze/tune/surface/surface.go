// Package surface fits a smooth surface to noisy runs, so that each run informs its neighbours. It is
// a Gaussian process (Rasmussen and Williams, 2006, chapters 2 and 5). Start at Model.
package surface

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"
)

// An Observation is the value of one run, at a point of the unit cube.
type Observation struct {
	Point []float64
	Seed  int // runs that share a seed share some of their luck
	Value float64
}

// A Guess is a normal distribution of the mean over all seeds that there could be.
type Guess struct{ Mean, Deviation float64 }

// A Model learns from ever more observations. The zero Model is ready to Fit.
type Model struct {
	// logs are those of a length for each coordinate, of the noise, and of the effect of a seed. The
	// last two are shares of the surface's own deviation.
	logs     []float64
	seen     []Observation
	mean     float64
	variance float64
	factor   mat.Cholesky
	weights  mat.VecDense
}

// The priors of Model.logs, which also keep a few runs from suggesting an absurd surface.
const (
	usualLength, usualNoise, usualLuck = 0.3, 0.2, 0.1
	lengthSpread, noiseSpread          = 0.7, 1.5
)

// Settings that never mark give the very same run. Without these floors, such runs make a fit take all
// noise for wrinkles in the surface, and then it says nothing of the points between runs.
const leastLength, leastNoise, leastNoiseOfLuck = 0.15, 0.02, 0.5

// Fit takes all observations so far. It improves the lengths and the noise from where the last call left them.
func (m *Model) Fit(seen []Observation) {
	const evaluations = 40
	seen = distinct(seen)
	m.seen, m.mean, m.variance = seen, 0, 0
	if len(seen) == 0 {
		return
	}
	for _, o := range seen {
		m.mean += (o.Value - seen[0].Value) / float64(len(seen))
	}
	if m.mean += seen[0].Value; !slices.ContainsFunc(seen, func(o Observation) bool { return o.Value != seen[0].Value }) {
		return
	}
	usual := append(slices.Repeat([]float64{math.Log(usualLength)}, len(seen[0].Point)), math.Log(usualNoise), math.Log(usualLuck))
	if m.logs == nil {
		m.logs = usual
	}
	misfit := func(logs []float64) float64 {
		lengths := len(logs) - 2
		far := math.Hypot(floats.Distance(logs[:lengths], usual[:lengths], 2)/lengthSpread, floats.Distance(logs[lengths:], usual[lengths:], 2)/noiseSpread)
		return m.condition(logs) + far*far/2
	}
	best, err := optimize.Minimize(optimize.Problem{Func: misfit}, m.logs, &optimize.Settings{FuncEvaluations: evaluations}, &optimize.NelderMead{SimplexSize: 0.4})
	if err == nil {
		m.logs = best.X
	}
	m.condition(m.logs)
}

// distinct leaves out runs that repeat one before, as they would pass for proof that there is no noise.
func distinct(all []Observation) (seen []Observation) {
	for _, o := range all {
		if !slices.ContainsFunc(seen, func(old Observation) bool { return old.Seed == o.Seed && slices.Equal(old.Point, o.Point) }) {
			seen = append(seen, o)
		}
	}
	return seen
}

// A kernel says how alike two runs are expected to be.
type kernel struct {
	perLength   []float64
	noise, luck float64 // as variances
}

func kernelOf(logs []float64) kernel {
	lengths := len(logs) - 2
	k := kernel{luck: math.Exp(2 * logs[lengths+1])}
	k.noise = math.Exp(2*logs[lengths]) + leastNoise*leastNoise + leastNoiseOfLuck*leastNoiseOfLuck*k.luck
	for _, log := range logs[:lengths] {
		k.perLength = append(k.perLength, 1/(leastLength+math.Exp(log)))
	}
	return k
}

// between is Matérn's 3/2 kernel, which allows for cliffs.
func (k kernel) between(a, b []float64) float64 {
	var squares float64
	for i, scale := range k.perLength {
		d := (a[i] - b[i]) * scale
		squares += d * d
	}
	r := math.Sqrt(3 * squares)
	return (1 + r) * math.Exp(-r)
}

// condition solves for the weights, and returns the negative log likelihood at the best variance.
func (m *Model) condition(logs []float64) float64 {
	k, n := kernelOf(logs), len(m.seen)
	covariance, values := mat.NewSymDense(n, nil), mat.NewVecDense(n, nil)
	for i, a := range m.seen {
		values.SetVec(i, a.Value-m.mean)
		covariance.SetSym(i, i, 1+k.luck+k.noise)
		for j, b := range m.seen[:i] {
			alike := k.between(a.Point, b.Point)
			if a.Seed == b.Seed { // part of a seed's luck holds everywhere, and part only nearby
				alike += k.luck * (1 + alike) / 2
			}
			covariance.SetSym(j, i, alike)
		}
	}
	m.weights.Reset()
	if !m.factor.Factorize(covariance) || m.factor.SolveVecTo(&m.weights, values) != nil {
		m.variance = 0
		return math.Inf(1)
	}
	m.variance = mat.Dot(values, &m.weights) / float64(n)
	return (float64(n)*math.Log(m.variance) + m.factor.LogDet()) / 2
}

// Noise returns the standard deviation of a single run about the surface.
func (m *Model) Noise() float64 {
	if m.variance == 0 {
		return 0
	}
	k := kernelOf(m.logs)
	return math.Sqrt(m.variance * (k.noise + k.luck))
}

// Predict returns a guess for each point.
func (m *Model) Predict(points [][]float64) []Guess {
	guesses := slices.Repeat([]Guess{{Mean: m.mean}}, len(points))
	if m.variance == 0 {
		return guesses
	}
	k := kernelOf(m.logs)
	alike := mat.NewDense(len(points), len(m.seen), nil)
	for i, p := range points {
		row := alike.RawRowView(i)
		for j, o := range m.seen {
			row[j] = k.between(p, o.Point)
		}
		guesses[i].Mean += floats.Dot(row, m.weights.RawVector().Data)
	}
	var upper mat.TriDense
	m.factor.UTo(&upper)
	blas64.Trsm(blas.Right, blas.NoTrans, 1, upper.RawTriangular(), alike.RawMatrix())
	for i := range points {
		explained := floats.Dot(alike.RawRowView(i), alike.RawRowView(i))
		guesses[i].Deviation = math.Sqrt(m.variance * max(1-explained, 0))
	}
	return guesses
}
