package search

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"

	"github.com/rocelab/rocelab/analyze/tune/knob"
)

// population is fixed, and not the number of cores, so that every machine tries the same points.
const population = 7

// evolve runs CMA-ES (Hansen, 2016) until judge returns nil. optimize.Minimize would ask for one value
// at a time; here a generation is ranked as a whole, so this speaks optimize.Method's side itself.
func evolve(from knob.Point, step float64, source rand.Source, judge func([]knob.Point) []float64) {
	var spread mat.Cholesky // gonum samples from this alone, so it holds the step
	spread.Factorize(mat.NewDiagDense(len(from), slices.Repeat([]float64{step * step}, len(from))))
	method := &optimize.CmaEsChol{InitStepSize: 1, InitCholesky: &spread, Population: population, ForgetBest: true, Src: source}
	tasks := make([]optimize.Task, method.Init(len(from), population))
	for i := range tasks {
		tasks[i].Location = &optimize.Location{X: slices.Clone(from)}
	}
	asked, told := make(chan optimize.Task, population), make(chan optimize.Task, population+1)
	go method.Run(asked, told, tasks)

	var generation []optimize.Task
	var points []knob.Point
	for task := range asked {
		if task.Op == optimize.MethodDone {
			break
		} else if task.Op == optimize.MajorIteration {
			told <- task
			continue
		}
		if generation, points = append(generation, task), append(points, slices.Clone(task.X)); len(generation) < population {
			continue
		}
		values := judge(points)
		if values == nil {
			break
		}
		for i, task := range generation {
			task.F = values[i]
			told <- task
		}
		generation, points = nil, nil
	}
	told <- optimize.Task{Op: optimize.PostIteration}
	close(told)
	<-asked // the method closes it when it has ended
}
