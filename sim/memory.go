package sim

import (
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/pcie"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A memoryPath is the way between a NIC and host memory. It sets how fast the receive buffer drains,
// and how fast the NIC can fetch what it sends. No processor has a part in either.
type memoryPath struct {
	link                      pcie.Path
	usable                    unit.Rate // zero when the link is not modelled
	writeCeiling, readCeiling unit.Rate // zero for none
	headers, reth             unit.Bytes
	upFreeAt                  unit.Time // the link towards memory, which writes share with the requests of reads
}

// newMemoryPath returns nil for a NIC that is not held back.
func newMemoryPath(settings *device.NIC) *memoryPath {
	write, read := settings.Ceilings()
	link := settings.PCIe.Path()
	if write == 0 && read == 0 && !link.IsValid() {
		return nil
	}
	m := &memoryPath{
		link: link, writeCeiling: write, readCeiling: read,
		headers: settings.Frames.Headers.V + settings.Tag(), reth: settings.Frames.RETH.V,
	}
	if link.IsValid() {
		m.usable = link.Usable()
	}
	return m
}

func (m *memoryPath) payload(body packet) unit.Bytes {
	payload := unit.Bytes(body.size) - m.headers
	if body.flags&flagRETH != 0 {
		payload -= m.reth
	}
	return max(payload, 1)
}

// timeAt returns how long n bytes take at a rate, of which zero means no time.
func timeAt(rate unit.Rate, n unit.Bytes) unit.Time {
	if rate == 0 {
		return 0
	}
	return rate.Transmit(n)
}

// write returns when a packet whose turn comes now is in memory.
func (m *memoryPath) write(now unit.Time, body packet) unit.Time {
	payload := m.payload(body)
	done := now + timeAt(m.writeCeiling, payload)
	if m.usable > 0 {
		m.upFreeAt = max(m.upFreeAt, now) + m.usable.Transmit(m.link.WriteBytes(payload))
		done = max(done, m.upFreeAt)
	}
	return done
}

// fetch charges for a packet that is being sent. The NIC reads one packet ahead, so an ACK that takes the
// wire for a moment costs it nothing.
func (n *nic) fetch(now unit.Time, payload unit.Bytes) {
	m := n.memory
	takes := timeAt(m.readCeiling, payload)
	if m.usable > 0 {
		requests := m.usable.Transmit(m.link.RequestBytes(payload))
		m.upFreeAt = max(m.upFreeAt, now) + requests
		takes = max(takes, requests, m.usable.Transmit(m.link.ReplyBytes(payload)))
	}
	n.fetchAt = max(n.fetchAt+takes, now)
}
