package pcap

import (
	"net/netip"
	"time"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"

	"github.com/rocelab/rocelab/collect/pcap/roce"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A tally is a Summary while it is being read.
type tally struct {
	Summary
	dissector *dissector
	icrc      roce.ICRC

	origin      time.Time // the first frame's stamp
	first, last unit.Time
	previous    unit.Time
	backwards   int64 // frames stamped earlier than the one before

	foreign     int64
	foreignLink layers.LinkType
	opcodes     [256]int64
	byAddress   map[address]*direction
	directions  []*direction
	pairs       matchmaker
	pauses      pauses
}

type address struct {
	from, to netip.Addr
	qp       uint32
}

func newTally(rate unit.Rate) *tally {
	return &tally{
		LinkRate:  counter.Reading[unit.Rate]{V: rate, Known: rate > 0},
		dissector: newDissector(), byAddress: map[address]*direction{}, pairs: matchmaker{},
		pauses: pauses{rate: rate, byKey: map[senderKey]*sender{}},
	}
}

func (t *tally) add(data []byte, info *gopacket.CaptureInfo, link layers.LinkType) {
	now, f := t.clock(info.Timestamp), t.dissector
	t.Frames.All++
	switch kind := f.dissect(data, link, info.InterfaceIndex); {
	case kind == isRoCE:
		t.addRoCE(now, f)
	case kind == isControl && f.control.Opcode == roce.PFC:
		t.Frames.PFC++
		t.pauses.add(now, &f.frame, &f.control)
	case kind == isControl && f.control.Opcode == roce.Pause:
		t.Frames.LinkPause++
		t.pauses.add(now, &f.frame, &f.control)
	case kind == isUnreadable:
		t.Frames.Unreadable++
	case kind == isForeign:
		t.foreign, t.foreignLink = t.foreign+1, link
		fallthrough
	default:
		t.Frames.Other++
	}
	if f.mirror.IsValid() {
		t.Frames.Mirrored++
	}
}

// farthestStamp is how far from the first frame a stamp is believed, so that picoseconds cannot overflow.
const farthestStamp = 20 * 24 * time.Hour

func (t *tally) clock(stamp time.Time) unit.Time {
	if t.Frames.All == 0 {
		t.origin = stamp
	}
	now := unit.Time(min(max(stamp.Sub(t.origin), -farthestStamp), farthestStamp)) * unit.Nanosecond
	if now < t.previous {
		t.backwards++
	}
	t.first, t.last, t.previous = min(t.first, now), max(t.last, now), now
	return now
}

func (t *tally) addRoCE(now unit.Time, f *dissector) {
	t.opcodes[f.bth.Opcode]++
	if f.version == 1 {
		t.Frames.RoCEv1++
	} else if t.Frames.RoCEv2++; f.ecn() == congested {
		t.Totals.Marked++
	}
	if len(f.packet) < f.length {
		t.Frames.CutOff++
	} else if !t.icrc.Valid(f.packet, f.bthAt) {
		t.Frames.BadICRC++
	}
	if d := t.directionOf(f); d != nil {
		d.add(now, f, t.pairs)
	} else {
		t.Frames.Untracked++
	}
}

// directionOf keeps each point's copy of a direction apart, or the copies would pass for retransmissions.
func (t *tally) directionOf(f *dissector) *direction {
	const mostCopies = 64
	key, copies := address{f.from, f.to, f.bth.QP}, 0
	var last *direction
	for d := t.byAddress[key]; d != nil; d, last, copies = d.nextCopy, d, copies+1 {
		if d.seenAt == f.point {
			return d
		}
	}
	if len(t.directions) == MostQueuePairs || copies == mostCopies {
		return nil
	}
	none := counter.Of[int64](0)
	d := &direction{seenAt: f.point, QP: &QP{
		From: f.from, To: f.to, Number: f.bth.QP, Copy: copies, Version: f.version,
		Sent: Feedback{NAKs: none, SequenceNAKs: none, RNRNAKs: none},
	}}
	if t.directions = append(t.directions, d); last == nil {
		t.byAddress[key] = d
	} else {
		last.nextCopy = d
	}
	return d
}

func (t *tally) finish() *Summary {
	t.byAddress, t.pairs = nil, nil
	t.Duration, t.Totals.CNPs = t.last-t.first, t.opcodes[roce.Notification]
	t.Pauses = t.pauses.finish(t.last, t.Duration > 0)
	t.Opcodes, t.QueuePairs = []OpcodeCount{}, make([]*QP, len(t.directions))
	for i, frames := range t.opcodes {
		if opcode := roce.Opcode(i); frames > 0 {
			t.Opcodes = append(t.Opcodes, OpcodeCount{opcode, opcode.String(), frames})
		}
	}
	whole := counter.Count{Known: t.Frames.Untracked == 0}
	naks, gaps, retransmitted := whole, whole, whole
	var followed, answered bool
	for i, d := range t.directions {
		d.finish()
		t.QueuePairs[i], followed, answered = d.QP, followed || d.Gaps.Known, answered || d.Feedback > 0
		naks.V, naks.Known = naks.V+d.Sent.NAKs.V, naks.Known && d.Sent.NAKs.Known
		gaps.V, retransmitted.V = gaps.V+d.Gaps.V, retransmitted.V+d.Retransmitted.V
	}
	if followed {
		t.Totals.Gaps, t.Totals.Retransmitted = gaps, retransmitted
	}
	if answered { // or the capture may hold only one direction
		t.Totals.NAKs = naks
	}
	summary := t.Summary // a copy, so that the working state can be freed
	summary.Notes = t.notes()
	return &summary
}
