package gather

import (
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/collect/remote"
)

func TestGate(t *testing.T) {
	cut := errors.New("cut")
	for name, c := range map[string]struct {
		verdicts []error // of the first logins; later ones succeed
		each     time.Duration
		tried    int
		takes    time.Duration
		refusal  string
	}{
		"one login, then the rest at once": {nil, time.Second, 20, 2 * time.Second, ""},
		"a rejection stops all":            {[]error{capture.ErrRejected}, 4 * time.Second, 1, 4 * time.Second, "rejected the same credentials"},
		"a failure passes the turn":        {[]error{cut}, time.Second, 20, 3 * time.Second, ""},
		"a short timeout is silence":       {[]error{remote.ErrUnjudged, remote.ErrUnjudged}, time.Second, 2, 2 * time.Second, "gave no verdict"},
		"silence is tried twice":           {[]error{cut, cut}, time.Minute, 2, 70 * time.Second, "gave no verdict"},
	} {
		synctest.Test(t, func(t *testing.T) {
			var (
				tried   atomic.Int32
				devices sync.WaitGroup
			)
			g, start := newGate(10*time.Second, true), time.Now()
			for range 20 {
				devices.Go(func() {
					leave, err := g.enter(t.Context(), "leaf", capture.NXOS)
					if err != nil {
						if c.refusal == "" || !strings.Contains(err.Error(), c.refusal) {
							t.Errorf("%s: %v", name, err)
						}
						return
					}
					if n := int(tried.Add(1)); n <= len(c.verdicts) {
						err = c.verdicts[n-1]
					}
					time.Sleep(c.each)
					leave(err)
				})
			}
			devices.Wait()
			if int(tried.Load()) != c.tried || time.Since(start) != c.takes {
				t.Errorf("%s: %d logins in %v, want %d in %v", name, tried.Load(), time.Since(start), c.tried, c.takes)
			}
		})
	}
}

func TestOnlyAPasswordIsGivenUpAfterItWorked(t *testing.T) {
	for _, isPassword := range []bool{true, false} {
		g := newGate(time.Minute, isPassword)
		g.record("a", capture.NXOS, nil)
		g.record("b", capture.NXOS, capture.ErrRejected)
		if err := g.refusal(capture.NXOS); (err != nil) != isPassword {
			t.Errorf("password %t: %v", isPassword, err)
		}
	}
}
