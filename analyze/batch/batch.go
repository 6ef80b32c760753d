// Package batch runs many independent jobs on all cores, with the same outcome for any number of
// workers. Start at Map. estimate.go and judgement.go sum up replicates, and seed.go makes them.
package batch

import (
	"cmp"
	"context"
	"runtime"
	"sync"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim"
)

// A Pool says how to run jobs. The zero Pool uses every core and shows nothing.
type Pool struct {
	Workers int    // zero for one on each core
	Meter   *Meter // may be nil, and may span several calls
}

// A Job is one of the things that a Pool was asked to do.
type Job struct {
	Index   int
	threads int
	meter   *Meter
	done    unit.Fraction // guarded by meter.mu
	doing   string
}

// Map calls work for jobs 0 to n-1 and returns the results in that order. See Each for the error.
// When ctx ends, the results are those of the jobs that had started.
func Map[R any](ctx context.Context, pool Pool, n int, work func(*Job) (R, error)) ([]R, error) {
	results := make([]R, n)
	started, err := Each(ctx, pool, n, func(job *Job) (err error) {
		results[job.Index], err = work(job)
		return err
	})
	return results[:started], err
}

// Each calls work for jobs 0 to n-1, starting them in order, and returns how many it started. None
// starts after a job fails or ctx ends, except that job 0 always does. The error is that of the
// lowest job to fail, so it does not depend on timing; failing that, it is ctx.Err().
func Each(ctx context.Context, pool Pool, n int, work func(*Job) error) (started int, err error) {
	threads := 1 // whole runs side by side beat threads within one
	if n == 1 {
		threads = pool.Workers
	}
	q := &queue{jobs: n}
	var workers sync.WaitGroup
	for range min(n, cmp.Or(pool.Workers, runtime.GOMAXPROCS(0))) {
		workers.Go(func() {
			for i, ok := q.take(ctx); ok; i, ok = q.take(ctx) {
				job := &Job{Index: i, threads: threads, meter: pool.Meter}
				if err := work(job); err != nil {
					q.fail(i, err)
				} else if ctx.Err() == nil {
					job.Report(1, job.doing)
				}
			}
		})
	}
	workers.Wait()
	return q.next, cmp.Or(q.err, ctx.Err())
}

type queue struct {
	mu                 sync.Mutex
	jobs, next, failed int
	err                error
}

func (q *queue) take(ctx context.Context) (int, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.next == q.jobs || q.err != nil || q.next > 0 && ctx.Err() != nil {
		return 0, false
	}
	q.next++
	return q.next - 1, true
}

func (q *queue) fail(job int, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.err == nil || job < q.failed {
		q.failed, q.err = job, err
	}
}

// Options suit a job that is one simulation: they set its threads, and report its progress under name.
func (j *Job) Options(name string) sim.Options {
	j.doing = name
	options := sim.Options{Threads: j.threads}
	if j.meter != nil {
		options.Progress = func(now unit.Time, done unit.Fraction) { j.Report(done, name+" at "+now.Short()) }
	}
	return options
}

// Report says how much of this job is done. A job that returns counts as all done.
func (j *Job) Report(done unit.Fraction, doing string) {
	m := j.meter
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.done += (done - j.done) / unit.Fraction(m.jobs)
	j.done, j.doing = done, doing
	m.progress.Update(min(m.done, 1), doing)
}

// A Meter adds up the progress of jobs that go side by side.
type Meter struct {
	progress *output.Progress
	jobs     int
	mu       sync.Mutex
	done     unit.Fraction
}

// NewMeter shows the progress of so many jobs in all. With a nil progress it shows nothing.
func NewMeter(progress *output.Progress, jobs int) *Meter {
	if progress == nil {
		return nil
	}
	return &Meter{progress: progress, jobs: max(jobs, 1)}
}

// Count adds one whole job that no Pool reports on. A nil Meter ignores it.
func (m *Meter) Count(doing string) { (&Job{meter: m}).Report(1, doing) }
