package batch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"testing"

	"github.com/rocelab/rocelab/analyze/output"
)

func TestResultsComeInOrderAndFillTheMeter(t *testing.T) {
	for _, workers := range []int{0, 1, 3, 50} {
		pool := Pool{Workers: workers, Meter: NewMeter(output.NewProgress(io.Discard), 10)}
		got, err := Map(t.Context(), pool, 5, func(job *Job) (int, error) {
			job.Report(0.3, "squaring")
			return job.Index * job.Index, nil
		})
		if err != nil || !slices.Equal(got, []int{0, 1, 4, 9, 16}) || math.Abs(float64(pool.Meter.done)-0.5) > 1e-9 {
			t.Errorf("%d workers: %v, %v, with %v done", workers, got, err, pool.Meter.done)
		}
	}
}

func TestTheLowestFailureWinsThoughItComesLast(t *testing.T) {
	later := make(chan struct{})
	started, err := Each(t.Context(), Pool{Workers: 2}, 100, func(job *Job) error {
		if job.Index == 0 {
			<-later
		} else {
			close(later)
		}
		return fmt.Errorf("job %d", job.Index)
	})
	if started != 2 || err.Error() != "job 0" {
		t.Errorf("%v after %d jobs", err, started)
	}
}

func TestNoJobStartsOnceCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	got, err := Map(ctx, Pool{Workers: 1}, 9, func(job *Job) (int, error) {
		if job.Index == 2 {
			cancel()
		}
		return job.Index, nil
	})
	if !errors.Is(err, context.Canceled) || !slices.Equal(got, []int{0, 1, 2}) {
		t.Errorf("got %v, %v", got, err)
	}
}
