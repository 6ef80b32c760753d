package pcap

import (
	"net"

	"github.com/rocelab/rocelab/collect/pcap/roce"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/unit"
)

// pauses keeps the timers that each sender's peer would.
type pauses struct {
	rate      unit.Rate // zero when unknown
	byKey     map[senderKey]*sender
	senders   []*sender
	untracked int64
	unended   bool // a timer was running when the capture ended
}

type senderKey struct {
	point
	mac [6]byte
}

type sender struct {
	mac    [6]byte
	timers [wholeLink + 1]timer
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

func (p *pauses) add(now unit.Time, f *frame, control *roce.MACControl) {
	key := senderKey{f.point, f.sender}
	s := p.byKey[key]
	if s == nil {
		if len(p.senders) == MostPauseSenders {
			p.untracked++
			return
		}
		s = &sender{mac: f.sender}
		p.byKey[key], p.senders = s, append(p.senders, s)
	}
	if control.Opcode == roce.Pause {
		s.timers[wholeLink].set(now, control.Quanta[0], p.rate)
	}
	for priority, quanta := range control.Quanta {
		if control.Priorities.Has(device.Priority(priority)) {
			s.timers[priority].set(now, quanta, p.rate)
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
	list, copies := []Pause{}, map[[6]byte]int{}
	for _, s := range p.senders {
		for i, t := range s.timers {
			if t.pauses+t.resumes == 0 {
				continue
			}
			pause := Pause{Sender: net.HardwareAddr(s.mac[:]).String(), Copy: copies[s.mac], Pauses: t.pauses, Resumes: t.resumes, MaxQuanta: t.maxQuanta}
			if i != wholeLink {
				pause.Priority = counter.Of(device.Priority(i))
			}
			p.unended = p.unended || t.until > end
			if t.settle(end); p.rate > 0 && timed {
				pause.Paused, pause.Longest = counter.Of(t.total), counter.Of(t.longest)
			}
			list = append(list, pause)
		}
		copies[s.mac]++
	}
	return list
}
