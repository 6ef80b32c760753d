package gather

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rocelab/rocelab/collect/capture"
)

func hangsUntilPoll(n int) *fake {
	return &fake{fault: func(ctx context.Context, poll int) error {
		if poll < n {
			<-ctx.Done()
		}
		return ctx.Err()
	}}
}

func TestADeadDeviceSlowsOnlyTheFirstRound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dead, start := hangsUntilPoll(3), time.Now()
		var polledAt []int
		live := &fake{fault: func(context.Context, int) error {
			polledAt = append(polledAt, int(time.Since(start).Seconds()))
			return nil
		}}
		out := t.TempDir()
		_, err := collectFrom(t.Context(), Request{Out: out, Count: 7, Interval: 25 * time.Second, Timeout: time.Minute}, dead, live)
		// Its second poll spans the rounds at 60, 85 and 110 s, and its third succeeds.
		if !slices.Equal(polledAt, []int{0, 60, 85, 110, 135, 160, 185}) || must(capture.Open(out)).Manifest.Devices[0].Failures != 4 {
			t.Errorf("polled at %v, with %v", polledAt, err)
		}
	})
}

func TestAWaitBeforeACommandIsNotCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dead, live := hangsUntilPoll(9), &fake{}
		s := fleetOf(time.Minute, dead, live).pollFresh(t.Context())
		replies := s.Devices[1].Replies
		if len(replies) != 2 || time.Since(replies[0].At) != 0 || replies[1].Command != "show running-config" || dead.polls != 1 || s.Devices[0].Error == "" {
			t.Errorf("got %+v", s)
		}
	})
}
