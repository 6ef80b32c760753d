package sim

import (
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A receiveBuffer holds packets until the host takes them. When it fills, the NIC pauses the switch:
// a slow receiver, or with a stall a pause storm (Guo et al., SIGCOMM 2016, §4.3 and §4.4).
// A packet is acknowledged when it leaves.
type receiveBuffer struct {
	frames             ring[frame]
	held               gauge
	xoff, xon, size    unit.Bytes
	stallFrom, stallTo unit.Time
	pausing            bool
	alarm              alarm
}

// newReceiveBuffer returns nil for a NIC that never holds a packet.
func (n *nic) newReceiveBuffer(headroom unit.Bytes) *receiveBuffer {
	settings := &n.settings.Receive
	if !n.settings.Buffers() {
		return nil
	}
	b := &receiveBuffer{
		xoff: settings.XOFF.V, xon: settings.XON.V, size: settings.XOFF.V + headroom,
		stallFrom: never, stallTo: never, alarm: newAlarm(alarmDrain, 0, n.onDrained),
	}
	if settings.StallAt.IsSet() {
		b.stallFrom = settings.StallAt.V
		if settings.StallFor.V > 0 {
			b.stallTo = b.stallFrom + settings.StallFor.V
		}
	}
	return b
}

func (n *nic) store(now unit.Time, f *frame) {
	b, size := n.buffer, unit.Bytes(f.size)
	priority := n.connections[f.target].ackPriority
	lossless := n.lossless.Has(priority)
	switch level := b.held.level + size; {
	case !lossless && level > b.xoff:
		n.dropped.add(counter.DropIngress, f.size)
		return
	case level > b.size:
		n.dropped.add(counter.DropHeadroom, f.size)
	default:
		n.received += size
		*b.frames.push() = *f
		if b.held.raise(size); b.frames.len() == 1 {
			n.scheduleDrain(now)
		}
		if level <= b.xoff {
			return
		}
	}
	if !b.pausing && !b.frames.empty() {
		n.setPausing(now, true)
	}
}

func (n *nic) setPausing(now unit.Time, pausing bool) {
	n.buffer.pausing = pausing
	for priority := range device.Priority(device.Priorities) {
		switch {
		case !n.lossless.Has(priority) || n.port.flowControl().named(priority) != priority:
		case pausing:
			n.port.pfc.hold(now, priority, queueID{n.port.id, priority}, n.buffer.held.level)
		default:
			n.port.pfc.release(now, priority)
		}
	}
}

func (n *nic) scheduleDrain(now unit.Time) {
	b := n.buffer
	if now >= b.stallFrom && now < b.stallTo {
		now = b.stallTo
	}
	if n.memory != nil {
		now = n.memory.write(now, b.frames.front().packet)
	}
	n.alarms.set(&b.alarm, now)
}

func (n *nic) onDrained(now unit.Time) {
	b := n.buffer
	f := b.frames.front()
	b.frames.pop()
	b.held.level -= unit.Bytes(f.size)
	n.onData(now, &n.connections[f.target], f)
	if b.pausing && b.held.level <= b.xon {
		n.setPausing(now, false)
	}
	if !b.frames.empty() {
		n.scheduleDrain(now)
	}
}
