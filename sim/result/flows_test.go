package result

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
)

func TestPercentileAgreesWithSorting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		values, distinct := make([]float64, 1+random.IntN(300)), 1+random.IntN(500)
		for i := range values {
			values[i] = float64(random.IntN(distinct))
		}
		sorted := slices.Sorted(slices.Values(values))
		for _, percent := range []int{50, 99, 100} {
			if got, want := percentile(values, percent), stat.Quantile(float64(percent)/100, stat.Empirical, sorted, nil); got != want {
				t.Fatalf("p%d of %v is %v, want %v", percent, sorted, got, want)
			}
		}
	}
}
