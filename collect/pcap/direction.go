package pcap

import (
	"github.com/gopacket/gopacket/layers"

	"github.com/rocelab/rocelab/collect/pcap/roce"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A direction is a QP while it is being read.
type direction struct {
	*QP
	seenAt   point
	nextCopy *direction

	peer    *direction
	entered bool // in the matchmaker
	port    layers.UDPPort
	tries   int

	requests  requests
	responses responses
	mtu       unit.Bytes // zero until a full packet is seen

	dscps, cnpDSCPs, priorities uint64 // a bit for each
	firstPayload                unit.Bytes
	firstAt, lastAt             unit.Time // of frames with payload

	awaitsCNP                    bool
	episodeAt, lastMark, lastCNP unit.Time
	delay                        Delay
	delaySum                     float64
}

// quietBetweenEpisodes is how long a queue pair must go unmarked before the next CNP can be put down
// to the next mark: twice the longest usual CNP spacing, 50 us (Zhu et al., SIGCOMM 2015, §3.1).
const quietBetweenEpisodes = 100 * unit.Microsecond

func (d *direction) add(now unit.Time, f *dissector, pairs matchmaker) {
	d.Frames++
	layout := f.bth.Opcode.Layout()
	if f.version == 2 && f.ecn() == congested {
		d.onMark(now)
	}
	if layout.Role == roce.Notice {
		d.onCNP(now, f, pairs)
		return
	}
	d.dscps |= 1 << f.dscp()
	if f.priority.Known {
		d.priorities |= 1 << f.priority.V
	}
	if f.bth.BECN {
		d.Sent.Echoes++
	}
	if layout.Role != roce.Reply && layout.Role != roce.Unknown {
		d.onPayload(now, f, layout)
	}
	if !d.entered && d.peer == nil && (layout.Role == roce.Request || layout.Role == roce.Response) {
		pairs.enter(d, f.sourcePort)
	}
	switch layout.Role {
	case roce.Request:
		d.requests.take(f.bth.PSN, f.readLength(), d.pathMTU())
	case roce.Response:
		d.responses.take(f.bth.PSN, layout)
		d.onAnswer(f, pairs)
	case roce.Reply:
		d.onReply(f)
		d.onAnswer(f, pairs)
	}
}

func (d *dissector) readLength() unit.Bytes {
	switch {
	case d.bth.Opcode.Operation() != roce.ReadRequest:
		return 0
	case d.extension(&d.reth):
		return unit.Bytes(d.reth.Length)
	default:
		return unknownLength
	}
}

func (d *direction) pathMTU() unit.Bytes {
	if d.mtu == 0 && d.peer != nil {
		return d.peer.mtu
	}
	return d.mtu
}

func (d *direction) onPayload(now unit.Time, f *dissector, layout *roce.Layout) {
	payload := f.payload()
	if payload == 0 {
		return
	}
	if d.Payload == 0 {
		d.firstPayload, d.firstAt, d.lastAt = payload, now, now
	}
	d.Payload, d.firstAt, d.lastAt = d.Payload+payload, min(d.firstAt, now), max(d.lastAt, now)
	if !layout.Ends {
		d.mtu = payload
	}
	if f.version == 2 && f.ecn() == notECT {
		d.NotECT++
	}
}

func (d *direction) onReply(f *dissector) {
	d.Feedback++
	sent := &d.Sent
	if !f.extension(&f.aeth) {
		sent.NAKs.Known, sent.SequenceNAKs.Known, sent.RNRNAKs.Known = false, false, false
		return
	}
	switch syndrome := f.aeth.Syndrome; {
	case syndrome.IsACK():
		d.responses.onACK(f.bth.PSN)
		return
	case syndrome.IsRNR():
		sent.RNRNAKs.V++
	case syndrome == roce.SequenceNAK:
		sent.SequenceNAKs.V++
	}
	sent.NAKs.V++
}

func (d *direction) onAnswer(f *dissector, pairs matchmaker) {
	if d.peer == nil {
		pairs.seek(d, f.sourcePort, func(other *direction, _ int) bool {
			return other.requests.covers(f.bth.PSN, max(d.mtu, other.mtu))
		})
	}
}

func (d *direction) onMark(now unit.Time) {
	if d.Marked == 0 || now-d.lastMark >= quietBetweenEpisodes {
		d.awaitsCNP, d.episodeAt = true, now
	}
	d.Marked, d.lastMark = d.Marked+1, now
}

func (d *direction) onCNP(now unit.Time, f *dissector, pairs matchmaker) {
	if d.peer == nil {
		// A CNP has no PSN, and may be for marks made beyond the point of capture.
		pairs.seek(d, f.sourcePort, func(other *direction, among int) bool { return among == 1 && other.Marked > 0 })
	}
	if p := d.peer; p != nil && p.awaitsCNP && now >= p.episodeAt {
		if d.Sent.CNPs == 0 || d.lastCNP < p.episodeAt { // or else it was answered before the two were paired
			p.addDelay(now - p.episodeAt)
		}
		p.awaitsCNP = false
	}
	d.Feedback, d.Sent.CNPs, d.lastCNP = d.Feedback+1, d.Sent.CNPs+1, now
	d.cnpDSCPs |= 1 << f.dscp()
}

func (d *direction) addDelay(delay unit.Time) {
	if d.delay.Episodes == 0 {
		d.delay.Min = delay
	}
	d.delaySum += float64(delay)
	d.delay.Episodes++
	d.delay.Min, d.delay.Max = min(d.delay.Min, delay), max(d.delay.Max, delay)
	d.delay.Mean = unit.Time(d.delaySum / float64(d.delay.Episodes))
}

func (d *direction) finish() {
	d.DSCPs, d.CNPDSCPs = members[device.DSCP](d.dscps), members[device.DSCP](d.cnpDSCPs)
	d.Priorities = members[device.Priority](d.priorities)
	if span := d.lastAt - d.firstAt; span > 0 {
		d.Rate = counter.Of((d.Payload - d.firstPayload).Per(span)) // n frames have n-1 spaces between them
	}
	if a, b := &d.requests, &d.responses; a.started || b.started {
		d.Gaps, d.Missing = counter.Of(a.gaps+b.gaps), counter.Of(a.missing+b.missing)
		d.Retransmitted, d.Restarts = counter.Of(a.repeats+b.repeats), a.restarts+b.restarts
	}
	if d.peer != nil {
		d.Source, d.Received = counter.Of(d.peer.Number), counter.Of(d.peer.Sent)
	}
	if d.delay.Episodes > 0 {
		d.MarkToCNP = counter.Of(d.delay)
	}
}

func members[T ~int8](set uint64) []T {
	list := []T{}
	for i := T(0); set != 0; i, set = i+1, set>>1 {
		if set&1 != 0 {
			list = append(list, i)
		}
	}
	return list
}
