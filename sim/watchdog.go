package sim

import (
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A watchdog shuts a lossless queue that stays paused, drops its traffic, and opens it again once the
// pauses have stopped. Real ones poll, and so may act up to a polling interval later.
type watchdog struct {
	detect, restore unit.Time
	alarm           alarm
	shutdowns       int64
}

// watch keeps the alarm running while an open queue is paused, or a shut one is not.
func (s *switchNode) watch(now unit.Time, q *queue) {
	switch dog := q.watchdog; {
	case q.paused() == q.shut:
		dog.alarm.cancel()
	case dog.alarm.isSet():
	case q.shut:
		s.alarms.set(&dog.alarm, now+dog.restore)
	default:
		s.alarms.set(&dog.alarm, now+dog.detect)
	}
}

func (s *switchNode) onWatchdog(now unit.Time, q *queue) {
	if q.shut = !q.shut; q.shut {
		q.watchdog.shutdowns++
		s.flush(now, q)
	}
	s.onPauseChange(now, &q.port.port)
}

func (s *switchNode) flush(now unit.Time, q *queue) {
	for !q.frames.empty() {
		q.dropped.add(counter.DropWatchdog, s.dequeue(now, q).size)
	}
	if bar := q.fabric; bar != nil {
		for !bar.turns.empty() {
			f, cells := s.leaveVOQ(now, bar)
			q.port.backlog.level -= cells
			q.dropped.add(counter.DropWatchdog, f.size)
		}
		bar.total.level = 0
	}
}
