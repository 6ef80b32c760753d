package gather

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/collect/capture"
)

// endless is the patience that leaves only each device's timeout.
const endless = time.Duration(math.MaxInt64)

// A way is one poller of a device.
type way struct {
	capture.Poller
	hasSettings bool  // false again after a failure, which may have been a restart
	failure     error // of the last poll that ended

	underWay chan outcome // of a poll that may outlast its round
	cancel   context.CancelFunc
}

type outcome struct {
	replies []capture.Reply
	err     error
}

// poll makes one round. A way that failed last time is waited for no longer than patience, so that a
// dead device does not slow the others. Its poll goes on, and counts for the round in which it has ended.
func (f *fleet) poll(ctx context.Context, patience time.Duration) capture.Snapshot {
	s := capture.Snapshot{Devices: make([]capture.Device, len(f.devices))}
	f.eachDevice(ctx, func(i int, d *device) { s.Devices[i] = f.pollWays(ctx, d, d.ways, patience) })
	return s
}

// pollFresh makes a first round whose counters are all recent. After slow logins, long settings or a dead
// device they are read again, as the wait would otherwise count as part of a benchmark and lower its rates.
func (f *fleet) pollFresh(ctx context.Context) capture.Snapshot {
	const stale = 2 * time.Second
	began := time.Now()
	s := f.poll(ctx, endless)
	if time.Since(began) < stale {
		return s
	}
	f.eachDevice(ctx, func(i int, d *device) {
		working := slices.DeleteFunc(slices.Clone(d.ways), func(w *way) bool { return w.failure != nil })
		again := f.pollWays(ctx, d, working, endless)
		if again.Error != "" {
			return // the first replies are whole
		}
		s.Devices[i].Replies = slices.Concat(again.Replies, slices.DeleteFunc(s.Devices[i].Replies, func(old capture.Reply) bool {
			return slices.ContainsFunc(again.Replies, func(r capture.Reply) bool { return r.Via == old.Via && r.Command == old.Command })
		}))
	})
	return s
}

func (f *fleet) eachDevice(ctx context.Context, do func(int, *device)) {
	var group errgroup.Group
	group.SetLimit(f.parallel)
	for i, d := range f.devices {
		group.Go(func() error {
			if ctx.Err() == nil {
				do(i, d)
			}
			return nil
		})
	}
	_ = group.Wait() // the errors are in the snapshot
}

func (f *fleet) pollWays(ctx context.Context, d *device, ways []*way, patience time.Duration) capture.Device {
	replies, faults := make([][]capture.Reply, len(ways)), make([]string, len(ways))
	var polls sync.WaitGroup
	for i, w := range ways {
		polls.Go(func() {
			if replies[i] = w.poll(ctx, d.timeout, patience); w.failure != nil {
				faults[i] = output.Clean(f.masker.Replace(w.failure.Error()))
			}
		})
	}
	polls.Wait()
	polled := capture.Device{Name: d.name, Kind: d.kind, Replies: slices.Concat(replies...), Error: output.JoinKnown("; and ", faults...)}
	for i := range polled.Replies {
		reply := &polled.Replies[i]
		reply.Text, reply.Unknown = f.masker.Replace(reply.Text), f.masker.Replace(reply.Unknown)
	}
	return polled
}

// poll leaves its error in w.failure. The timeout starts when the device's turn comes.
func (w *way) poll(ctx context.Context, timeout, patience time.Duration) []capture.Reply {
	if w.underWay == nil {
		ctx, w.cancel = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("the device's timeout is %v", timeout))
		w.underWay = make(chan outcome, 1)
		go func() {
			replies, err := w.Poll(ctx, !w.hasSettings)
			w.underWay <- outcome{replies, err}
		}()
	}
	if w.failure == nil {
		patience = endless
	}
	select {
	case <-time.After(patience):
		return nil
	case o := <-w.underWay:
		w.cancel()
		w.underWay, w.hasSettings, w.failure = nil, o.err == nil, o.err
		return o.replies
	}
}

func (w *way) close() {
	if w.underWay != nil {
		w.cancel()
		<-w.underWay
	}
	_ = w.Close() // all that it read is stored
}
