package pcap

import (
	"net/netip"

	"github.com/gopacket/gopacket/layers"
)

// A BTH names only the queue pair that it goes to, so the two directions are joined by what answers
// what. Where more than one direction fits, none is chosen.
type matchmaker map[circle]map[*direction]bool

// A circle is the unpaired directions from one address to another: all, or those from one UDP port.
type circle struct {
	from, to netip.Addr
	copy     int
	port     int
}

const anyPort = -1

// circles returns the narrower first: many NICs use one source port both ways.
func circles(from, to netip.Addr, copyNumber int, port layers.UDPPort) [2]circle {
	return [2]circle{{from, to, copyNumber, int(port)}, {from, to, copyNumber, anyPort}}
}

// enter makes d, which has sent something that can be answered, a candidate.
func (m matchmaker) enter(d *direction, port layers.UDPPort) {
	d.entered, d.port = true, port
	for _, c := range circles(d.From, d.To, d.Copy, port) {
		if m[c] == nil {
			m[c] = map[*direction]bool{}
		}
		m[c][d] = true
	}
}

func (m matchmaker) leave(d *direction) {
	for _, c := range circles(d.From, d.To, d.Copy, d.port) {
		if delete(m[c], d); len(m[c]) == 0 {
			delete(m, c)
		}
	}
}

// seek pairs d, which has just answered from the given port, with the only direction that fits. Fits is
// told how many candidates there are.
func (m matchmaker) seek(d *direction, port layers.UDPPort, fits func(other *direction, among int) bool) {
	// These keep the time for each frame bounded when pairing never succeeds.
	const mostCompared, eagerTries, laterEvery = 1024, 16, 256
	if d.tries++; d.tries > eagerTries && d.tries%laterEvery != 0 {
		return
	}
	for _, c := range circles(d.To, d.From, d.Copy, port) {
		if len(m[c]) > mostCompared {
			return
		}
		var found *direction
		for other := range m[c] {
			if other == d || !fits(other, len(m[c])) {
				continue
			}
			if found != nil {
				return
			}
			found = other
		}
		if found != nil {
			d.peer, found.peer = found, d
			m.leave(d)
			m.leave(found)
			return
		}
	}
}
