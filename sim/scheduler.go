package sim

import (
	"math/bits"

	"github.com/rocelab/rocelab/fabric/device"
)

// A share is a queue's claim on its port.
type share struct {
	tier   int   // lower goes first: the strict levels, then weighted classes, then those with no weight
	stride int64 // virtual time per byte
	start  int64 // the virtual time of its next frame
}

const (
	weighted = device.Groups + 1
	tiers    = weighted + 2
)

func newShare(class *device.Class) share {
	const strideScale = 1 << 16
	switch {
	case class.Strict.V > 0:
		return share{tier: class.Strict.V, stride: strideScale}
	case class.Weight.V > 0:
		return share{tier: weighted, stride: strideScale / int64(class.Weight.V)}
	default:
		return share{tier: weighted + 1, stride: strideScale}
	}
}

// pick returns the ready queue that sends next.
func (p *switchPort) pick(ready groupSet) *queue {
	if ready == p.recent.group {
		return p.recent
	}
	return p.arbitrate(ready)
}

// arbitrate shares a tier's bytes by weight, with start-time fair queueing (Goyal et al., SIGCOMM 1996).
// Each queue is charged only while it has a rival.
func (p *switchPort) arbitrate(ready groupSet) *queue {
	var best *queue
	contested := false
	for ; ready != 0; ready &= ready - 1 {
		q := p.queues[bits.TrailingZeros8(uint8(ready))]
		q.share.start = max(q.share.start, p.rounds[q.share.tier])
		switch {
		case best == nil || q.share.tier < best.share.tier:
			best, contested = q, false
		case q.share.tier == best.share.tier:
			contested = true
			if q.share.start < best.share.start {
				best = q
			}
		}
	}
	if contested {
		p.rounds[best.share.tier] = best.share.start
		best.share.start += best.share.stride * int64(best.frames.front().size)
	}
	return best
}
