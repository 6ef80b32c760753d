package sim

import (
	"math"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/tap"
	"github.com/rocelab/rocelab/fabric/traffic"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A linkTap joins the two directions of a tapped port's link.
type linkTap struct {
	record  func(*tap.Frame)
	out, in tapLog
}

// A tapLog holds one direction's frames until no earlier one can come the other way. Only the
// sending node adds to it, so threads need no lock.
type tapLog struct {
	sender  *port
	inbound bool      // so that it misses what the link loses
	delay   unit.Time // from the sender to the tapped port
	frames  ring[sighting]
}

// A sighting is a packet with its hop, or else a pause frame.
type sighting struct {
	at  unit.Time
	hop hop
	packet
	priorities device.PrioritySet
	resumes    device.PrioritySet
}

// buildTaps hangs each tap on its link's faults, so that an untapped port has no more to check.
func (s *Simulation) buildTaps() {
	for _, t := range s.options.Taps {
		p := s.ports[t.Port]
		link := &linkTap{t.Record, tapLog{sender: p}, tapLog{sender: p.peer, inbound: true, delay: s.Fabric.LinkAt(p.id).Delay}}
		for _, log := range []*tapLog{&link.out, &link.in} {
			if log.sender.fault == nil {
				log.sender.fault = &fault{failsAt: never}
			}
			log.sender.fault.logs = append(log.sender.fault.logs, log)
		}
		s.linkTaps = append(s.linkTaps, link)
	}
}

func (f *fault) logPacket(start unit.Time, next hop, body packet, lost bool) {
	for _, log := range f.logs {
		if !lost || !log.inbound {
			*log.frames.push() = sighting{at: start + log.delay, hop: next, packet: body}
		}
	}
}

// logPause adds one priority to the pause frame that starts at the given time. A second word on the
// same priority gets a frame of its own, as the peer acts on both.
func (f *fault) logPause(start unit.Time, pause pauseFrame, lost bool) {
	for _, log := range f.logs {
		if lost && log.inbound {
			continue
		}
		var last *sighting
		if !log.frames.empty() {
			last = log.frames.at(log.frames.len() - 1)
		}
		if at := start + log.delay; last == nil || last.at != at || last.priorities.Has(pause.priority) {
			last = log.frames.push()
			*last = sighting{at: at}
		}
		if last.priorities |= pause.priority.Set(); pause.span == 0 {
			last.resumes |= pause.priority.Set()
		}
	}
}

func (l *tapLog) next() unit.Time {
	if l.frames.empty() {
		return never
	}
	return l.frames.front().at
}

// drainTaps hands over the frames from before the given time, by which every node must have got there.
func (s *Simulation) drainTaps(before unit.Time) {
	for _, link := range s.linkTaps {
		frame := new(tap.Frame)
		for min(link.out.next(), link.in.next()) < before {
			log := &link.out
			if link.in.next() < log.next() {
				log = &link.in
			}
			seen := log.frames.front()
			log.frames.pop()
			if *frame = (tap.Frame{At: seen.at, Sender: log.sender.id}); seen.priorities != 0 {
				s.describePause(frame, log.sender, seen)
			} else {
				s.describePacket(frame, log.sender, seen)
			}
			link.record(frame)
		}
	}
}

func (s *Simulation) describePause(f *tap.Frame, sender *port, seen *sighting) {
	if f.Kind, f.Priorities = tap.PFC, seen.priorities; sender.pfc.linkLevel {
		f.Kind = tap.LinkPause
	}
	quanta := uint16(s.Fabric.PauseAt(sender.id).Quanta.V)
	if quanta == 0 {
		quanta = math.MaxUint16 // the nearest that a frame can come to "until resumed"
	}
	for priority := range device.Priority(device.Priorities) {
		if (seen.priorities &^ seen.resumes).Has(priority) {
			f.Quanta[priority] = quanta
		}
	}
}

var tapKinds = [...]tap.Kind{
	kindData: tap.Data, kindACK: tap.ACK, kindNAK: tap.NAK, kindResend: tap.NAK, kindCNP: tap.CNP, kindReadRequest: tap.ReadRequest,
	kindNotReady: tap.NAK,
}

func (s *Simulation) describePacket(f *tap.Frame, sender *port, seen *sighting) {
	end := seen.hop - 1
	for range s.walk(sender.id, seen.hop) {
		end++
	}
	id := s.routes[end]
	flow, marked := &s.flows[id], seen.flags&flagCE != 0
	f.Flow, f.Kind, f.ECT = int(id), tapKinds[seen.kind], seen.flags&flagECT != 0
	switch to := s.nics[flow.To]; f.Kind {
	case tap.Data:
		f.Label, f.CE = s.nics[flow.From].label(flow), marked
		f.AckRequest = seen.flags&flagAckRequest != 0 && flow.Verb != traffic.Read
	case tap.CNP:
		f.Label = to.settings.CNPLabel()
		if !to.sendsCNPs() { // an echo that had no ACK to ride on
			f.Label = to.label(flow)
		}
	default:
		if f.Label, f.Echo = to.label(flow), marked; seen.kind == kindNotReady {
			f.NotReadyFor = to.settings.Transport.RNRTimer.V
		}
	}
	if sw, isSwitch := sender.owner.model.(*switchNode); isSwitch {
		f.Label.CoS = sw.lanes[s.routes[seen.hop-1]].queue.priority
	}
	if f.Kind != tap.CNP {
		s.placeInStream(f, id, seen)
	}
}

// placeInStream works out from a packet's number what its headers would say.
func (s *Simulation) placeInStream(f *tap.Frame, id target, seen *sighting) {
	stream, p := s.stream(id), widen(seen.psn, s.connections[id].expected)
	if seen.kind == kindACK || seen.kind == kindReadRequest {
		p-- // they hold the packet after the one meant
	}
	first, last := stream.messageAt(max(p, 0))
	switch seen.kind {
	case kindReadRequest:
		p, last = first, p
	case kindResend:
		last = p
	case kindData:
		f.Opens, f.Ends, f.Payload = p == first, p == last, stream.bytesBefore(p+1)-stream.bytesBefore(p)
	}
	if f.Kind == tap.NAK && s.flows[id].Verb == traffic.Read {
		f.Kind = tap.ReadRequest // a requester never NAKs: it asks again from there
	}
	f.PSN, f.Offset = int64(p), stream.bytesBefore(max(p, 0))
	f.Length = stream.bytesBefore(last+1) - f.Offset
	if f.Messages = stream.messagesBefore(p + 1); f.Kind == tap.NAK {
		f.Messages = stream.messagesBefore(p)
	}
}
