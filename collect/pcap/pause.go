package pcap

import (
	"bytes"
	"maps"
	"net"
	"slices"

	"github.com/rocelab/rocelab/collect/pcap/roce"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/unit"
)

// pauses keeps the timers that each sender's peer would.
type pauses struct {
	rate      unit.Rate // zero when unknown
	senders   map[[6]byte]*[wholeLink + 1]timer
	untracked int64
}

// wholeLink is the timer of 802.3x PAUSE, after those of the priorities.
const wholeLink = device.Priorities

// A timer is replaced by each frame that names it (IEEE 802.1Q, §36.1.3.2).
type timer struct {
	pauses, resumes int64
	maxQuanta       uint16
	since, until    unit.Time // of the latest unbroken pause
	total, longest  unit.Time // of those before it
}

func (p *pauses) add(now unit.Time, sender [6]byte, control *roce.MACControl) {
	timers := p.senders[sender]
	if timers == nil {
		if len(p.senders) == MostPauseSenders {
			p.untracked++
			return
		}
		timers = new([wholeLink + 1]timer)
		p.senders[sender] = timers
	}
	if control.Opcode == roce.Pause {
		timers[wholeLink].set(now, control.Quanta[0], p.rate)
	}
	for priority, quanta := range control.Quanta {
		if control.Priorities.Has(device.Priority(priority)) {
			timers[priority].set(now, quanta, p.rate)
		}
	}
}

func (t *timer) set(now unit.Time, quanta uint16, rate unit.Rate) {
	if t.pauses+t.resumes == 0 {
		t.since, t.until = now, now
	}
	if t.maxQuanta = max(t.maxQuanta, quanta); quanta == 0 {
		t.resumes++
	} else {
		t.pauses++
	}
	if rate == 0 {
		return
	}
	if now = max(now, t.since); now > t.until || quanta == 0 {
		t.settle(now)
	}
	t.until = now + rate.Transmit(unit.Bytes(quanta)*device.PauseQuantum)
}

// settle ends the latest pause, at now if it has not run out before.
func (t *timer) settle(now unit.Time) {
	length := min(now, t.until) - t.since
	t.total, t.longest, t.since, t.until = t.total+length, max(t.longest, length), now, now
}

// finish counts no time after the capture's end, when a resume may have come unseen.
func (p *pauses) finish(end unit.Time, timed bool) []Pause {
	list := []Pause{}
	for _, sender := range slices.SortedFunc(maps.Keys(p.senders), func(a, b [6]byte) int { return bytes.Compare(a[:], b[:]) }) {
		for i, t := range p.senders[sender] {
			if t.pauses+t.resumes == 0 {
				continue
			}
			pause := Pause{Sender: net.HardwareAddr(sender[:]).String(), Pauses: t.pauses, Resumes: t.resumes, MaxQuanta: t.maxQuanta}
			if i != wholeLink {
				pause.Priority = counter.Of(device.Priority(i))
			}
			if t.settle(end); p.rate > 0 && timed {
				pause.Paused, pause.Longest = counter.Of(t.total), counter.Of(t.longest)
			}
			list = append(list, pause)
		}
	}
	return list
}
