package sim

import (
	"github.com/rocelab/rocelab/fabric/traffic"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A train is the frames of a flow, or of one burst, as far as its time on an idle path depends on them.
type train struct {
	packets                  psn
	first, penultimate, last uint16
	cars                     [3]struct { // all but the last, by size
		size  uint16
		count unit.Time
	}
}

func newTrain(from *nic, flow *traffic.Flow, stream *stream) (t train) {
	size := func(p psn) uint16 {
		payload := stream.bytesBefore(p+1) - stream.bytesBefore(p)
		if _, place := stream.locate(p); place == 0 {
			payload += from.firstHeaders(flow)
		}
		return uint16(from.settings.DataFrame(payload))
	}
	t.packets = stream.covering(flow.Size)
	t.first, t.penultimate, t.last = size(0), size(max(t.packets-2, 0)), size(t.packets-1)
	// Before the last packet come the heads and tails of messages, and full packets between them.
	others, per := t.packets-1, stream.perMessage
	heads, tails := (others+per-1)/per, others/per
	if per == 1 {
		tails = 0
	}
	t.cars[0].size, t.cars[0].count = t.first, unit.Time(heads)
	t.cars[1].size, t.cars[1].count = size(per-1), unit.Time(tails)
	t.cars[2].size, t.cars[2].count = uint16(from.settings.DataFrame(stream.mtu)), unit.Time(others-heads-tails)
	return t
}

// beforeLast returns how long all but the last frame take to send.
func (t *train) beforeLast(clock *byteClock) (sum unit.Time) {
	for _, car := range t.cars {
		sum += car.count * clock.span(car.size)
	}
	return sum
}

// idealTime returns how long a flow, or one burst of it, takes with the given routes to itself.
// Frames are stored and forwarded, and an ACK or a request goes the other way.
func (s *Simulation) idealTime(routes *reroute) unit.Time {
	id, flow := routes.id, &s.flows[routes.id]
	if flow.Size == traffic.Endless {
		return 0
	}
	from, to, stream := s.nics[flow.From], s.nics[flow.To], s.stream(id)
	t := newTrain(from, flow, &stream)
	// When three frames are ready for the next link, time in flight apart.
	var first, penultimate, last, flight unit.Time
	if flow.Rate > 0 && t.packets > 1 {
		pace := newByteClock(flow.Rate, &from.settings.Wire)
		last = t.beforeLast(&pace)
		penultimate = last - pace.span(t.penultimate)
	}
	for p := range s.walk(flow.From, routes.data) {
		if t.packets > 1 {
			penultimate = max(penultimate+p.clock.span(t.penultimate), first+t.beforeLast(&p.clock))
		}
		first, last, flight = first+p.clock.span(t.first), max(last, penultimate)+p.clock.span(t.last), flight+p.flight
	}
	back := to.ackSize
	if flow.Verb == traffic.Read {
		back = to.requestSize()
	}
	for p := range s.walk(flow.To, routes.ack) {
		flight += p.clock.span(back) + p.flight
	}
	return last + flight
}
