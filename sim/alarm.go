package sim

import (
	"slices"

	"github.com/rocelab/rocelab/fabric/unit"
)

// An alarmKind orders alarms that fall due together.
type alarmKind int64

const (
	alarmPauseArrives alarmKind = iota
	alarmPauseExpires
	alarmPauseRefresh // the last of those that repeat for ever in a stalled fabric
	alarmWatchdog
	alarmCrossbar
	alarmDrain
	alarmCNP
	alarmStart
	alarmPost
	alarmPoster
	alarmInbox
	alarmTimeout
)

// An alarm is a rare event of one node. Moving it later or cancelling it only changes due; the heap
// catches up when the stale entry surfaces.
type alarm struct {
	due, queued unit.Time
	rank        int64
	ring        func(now unit.Time)
}

const rankBits = 48

// newAlarm returns an alarm that is not set. No other of the node's alarms may have the same kind
// and subject.
func newAlarm(kind alarmKind, subject int, ring func(now unit.Time)) alarm {
	return alarm{due: never, queued: never, rank: int64(kind)<<rankBits | int64(subject), ring: ring}
}

func (a *alarm) isSet() bool { return a.due != never }
func (a *alarm) cancel()     { a.due = never }

// alarms are those of one node.
type alarms struct {
	next unit.Time // when the heap must next be looked at
	heap timeHeap[*alarm]
}

func (s *alarms) set(a *alarm, due unit.Time) {
	a.due = min(due, never)
	if a.due < a.queued {
		a.queued = a.due
		s.heap.push(timed[*alarm]{a.due, a.rank, a})
		s.next = s.heap.earliest()
	}
}

// step handles the heap's first entry, which is due.
func (s *alarms) step() {
	now, a := s.heap[0].at, s.heap[0].item
	s.heap.pop()
	s.next = s.heap.earliest()
	if a.queued != now {
		return
	}
	a.queued = never
	if a.due > now {
		s.set(a, a.due)
		return
	}
	a.cancel()
	a.ring(now)
}

// promising reports whether an alarm is set that does more than keep up a pause.
func (s *alarms) promising() bool {
	return slices.ContainsFunc(s.heap, func(e timed[*alarm]) bool {
		return e.item.isSet() && alarmKind(e.rank>>rankBits) > alarmPauseRefresh
	})
}
