package sim

import (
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
