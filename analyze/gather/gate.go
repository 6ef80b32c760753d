package gather

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/collect/remote"
)

// A gate guards one set of credentials, as a few wrong logins lock a TACACS account. Devices try them
// one at a time until one of their kind accepts them, as hosts and switches seldom share their accounts,
// and none does after a rejection.
type gate struct {
	// patience is how long the others wait for a verdict.
	patience time.Duration
	// isPassword is false for what cannot lock an account. Once that has been accepted somewhere, a
	// rejection is only that device's.
	isPassword bool

	turn   chan struct{}                  // full while a device tries
	opened map[capture.Kind]chan struct{} // closed once accepted

	mu         sync.Mutex
	accepted   map[capture.Kind]bool
	rejectedBy string
	unanswered int
}

func newGate(patience time.Duration, isPassword bool) *gate {
	return &gate{
		patience: patience, isPassword: isPassword, turn: make(chan struct{}, 1), accepted: map[capture.Kind]bool{},
		opened: map[capture.Kind]chan struct{}{capture.NXOS: make(chan struct{}), capture.Linux: make(chan struct{})},
	}
}

// enter waits until a device may send the credentials. It must then give the outcome to leave.
func (g *gate) enter(ctx context.Context, device string, kind capture.Kind) (leave func(error), err error) {
	pass := func() {}
	select {
	case <-ctx.Done():
		return nil, remote.GaveUp(ctx, "another device to accept the credentials")
	case <-g.opened[kind]:
	case g.turn <- struct{}{}:
		pass = sync.OnceFunc(func() { <-g.turn })
	}
	if err := g.refusal(kind); err != nil {
		pass()
		return nil, err
	}
	noVerdict := sync.OnceFunc(func() {
		g.mu.Lock()
		g.unanswered++
		g.mu.Unlock()
		pass()
	})
	silence := time.AfterFunc(g.patience, noVerdict)
	return func(outcome error) {
		if silence.Stop(); errors.Is(outcome, remote.ErrUnjudged) { // the device's timeout came first
			noVerdict()
		}
		g.record(device, kind, outcome)
		pass()
	}, nil
}

func (g *gate) refusal(kind capture.Kind) error {
	const mostUnanswered = 2 // a silent device may still have asked the TACACS server
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case g.rejectedBy != "":
		return fmt.Errorf("not tried, so as not to lock the account: %s rejected the same credentials", g.rejectedBy)
	case g.isPassword && !g.accepted[kind] && g.unanswered >= mostUnanswered:
		return fmt.Errorf("not tried, so as not to lock the account: %d devices gave no verdict on the same password", g.unanswered)
	}
	return nil
}

func (g *gate) record(device string, kind capture.Kind, outcome error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case outcome == nil && !g.accepted[kind]:
		g.accepted[kind] = true
		close(g.opened[kind])
	case errors.Is(outcome, capture.ErrRejected) && g.rejectedBy == "" && (g.isPassword || !g.accepted[kind]):
		g.rejectedBy = device
	}
}

// A gated poller passes its gate before its first login.
type gated struct {
	capture.Poller
	gate   *gate
	device string
	// isIn and isRejected spare it the gate later, so that it keeps its own verdict.
	isIn, isRejected bool
}

func (p *gated) Poll(ctx context.Context, withSettings bool) ([]capture.Reply, error) {
	if !p.isIn && !p.isRejected {
		leave, err := p.gate.enter(ctx, p.device, capture.NXOS)
		if err != nil {
			return nil, err
		}
		err = p.Login(ctx)
		leave(err)
		if p.isIn, p.isRejected = err == nil, errors.Is(err, capture.ErrRejected); err != nil {
			return nil, err
		}
	}
	return p.Poller.Poll(ctx, withSettings)
}
