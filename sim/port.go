package sim

import (
	"math/bits"
	"math/rand/v2"

	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A port is the transmitter at one end of a link, on a switch or a NIC.
type port struct {
	out       wire
	busyUntil unit.Time
	flight    unit.Time // the link's delay and the peer's latency
	dataSent  int64
	fault     *fault // nil on a sound link with no tap
	clock     byteClock

	owner  *node
	reader address // of the peer
	index  int32   // among its owner's ports
	id     topology.PortID
	paused device.PrioritySet
	peer   *port
	pfc    *pfcPort // nil until it first sends or receives a pause
}

// transmit starts a frame on the idle port. Hop is where the frame's route goes on.
func (p *port) transmit(now unit.Time, next hop, body packet) {
	p.busyUntil = now + p.clock.span(body.size)
	p.dataSent += int64(body.flags & flagPayload)
	arrival := p.busyUntil + p.flight
	if p.fault != nil && p.fault.intercepts(now, arrival, next, body) {
		return
	}
	n := len(p.out.frames)
	if n == 0 || n == cap(p.out.frames) {
		p.openWire(arrival)
	}
	// The route is read a hop early, so that nothing waits for the load.
	p.out.frames = p.out.frames[:n+1]
	f := &p.out.frames[n]
	f.at, f.hop, f.target, f.packet = arrival, next+1, p.owner.routes[next], body
}

// openWire prepares a wire that is empty or full for one more frame.
func (p *port) openWire(arrival unit.Time) {
	worker, n := p.owner.worker, len(p.out.frames)
	if n == 0 {
		worker.notices = append(worker.notices, notice{arrival, p.reader})
	}
	if n == cap(p.out.frames) {
		worker.spares.resize(&p.out, max(2*n, 16))
	}
}

// A byteClock turns frame sizes into times by multiplication. Its sums are in fixed point.
type byteClock struct {
	perByte, perFrame uint64
	tick              unit.Time
}

const clockBits = 24

// newByteClock rounds times up to a picosecond, so that no link outruns its rate, or down to the
// wire's tick when it has one.
func newByteClock(rate unit.Rate, wire *device.Wire) byteClock {
	tick := max(wire.Tick.V, unit.Picosecond)
	hi, lo := bits.Mul64(8*uint64(unit.Second), 1<<clockBits)
	perByte, rest := bits.Div64(hi, lo, uint64(max(rate, unit.Mbps))*uint64(tick))
	var rounding uint64
	if wire.Tick.V == 0 {
		rounding = 1<<clockBits - 1
	} else if rest > 0 {
		perByte++
	}
	return byteClock{perByte, perByte*uint64(wire.Gap.V) + rounding, tick}
}

func (c *byteClock) span(size uint16) unit.Time {
	return unit.Time(max((uint64(size)*c.perByte+c.perFrame)>>clockBits, 1)) * c.tick
}

// A fault makes one direction of a link lose frames, or shows them to taps.
type fault struct {
	loss    unit.Fraction
	failsAt unit.Time
	dice    dice
	lost    tally
	logs    []*tapLog
}

// intercepts reports whether the packet is lost.
func (f *fault) intercepts(start, arrival unit.Time, next hop, body packet) bool {
	lost := f.loses(arrival)
	if f.logPacket(start, next, body, lost); lost {
		f.lost.add(body.size)
	}
	return lost
}

func (f *fault) loses(arrival unit.Time) bool {
	return arrival >= f.failsAt || f.loss > 0 && f.dice.roll(float64(f.loss))
}

// dice are one entity's random stream.
type dice struct{ source rand.PCG }

// uniform returns a number from 0 up to 1.
func (d *dice) uniform() float64 { return float64(d.source.Uint64()>>11) / (1 << 53) }

func (d *dice) roll(probability float64) bool { return d.uniform() < probability }

// A tally counts frames and their bytes.
type tally struct {
	frames int64
	bytes  unit.Bytes
}

func (t *tally) add(size uint16) {
	t.frames++
	t.bytes += unit.Bytes(size)
}

// losses count what one queue or ingress dropped.
type losses struct {
	tally
	byCause counter.DropCount
}

func (l *losses) add(cause counter.DropCause, size uint16) {
	if l.byCause == nil {
		l.byCause = counter.DropCount{}
	}
	l.byCause[cause]++
	l.tally.add(size)
}
