package sim

import (
	"math"

	"github.com/rocelab/rocelab/fabric/traffic"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A workQueue is the side of a queue pair that posts messages, sees them complete and gives up when
// they do not: the sender's for WRITE and SEND, the receiver's for READ.
type workQueue struct {
	done       psn       // all before it is complete
	milestone  psn       // when done reaches it, a message of interest has completed
	progressAt unit.Time // when done last moved, or work began after a rest
	stream

	requester requester
	nic       *nic
	id        target
	flow      *traffic.Flow
	posted    int64 // messages
	depth     int64
	burstEnds []unit.Time // of the bursts that are not yet complete
	poster    *poster     // nil when a message is posted as soon as there is room for it

	post, timeout alarm
	gracedAt      unit.Time // the value of progressAt for which the spread has been waited
	retries       int
	retriedAt     psn // the value of done that they were spent on
}

// A requester moves a workQueue's payload.
type requester interface {
	// onAllowance is told that the allowance may have changed.
	onAllowance(now unit.Time)
	// asked returns the packet after the last that it has sent or requested.
	asked() psn
	goBack(now unit.Time)
	close()
}

const (
	allMessages = math.MaxInt64 / 2
	// mostNAKsInARow ends a queue pair that has no timeout and whose first packet can never arrive.
	mostNAKsInARow = 1000
)

// prepare binds w for good; subject must be unique among the NIC's work queues.
func (w *workQueue) prepare(n *nic, r requester, subject int) {
	w.nic, w.requester = n, r
	w.post = newAlarm(alarmPost, subject, w.onPost)
	w.timeout = newAlarm(alarmTimeout, subject, w.onTimeout)
}

func (w *workQueue) open(now unit.Time, id target, defaultDepth int64) {
	traffic := w.nic.traffic
	w.id, w.flow, w.stream = id, &traffic.flows[id], traffic.stream(id)
	w.done, w.retries, w.retriedAt, w.gracedAt = 0, 0, 0, never
	w.posted, w.depth, w.burstEnds = allMessages, defaultDepth, nil
	if w.poster = nil; w.nic.thread != nil || w.flow.Role != 0 {
		w.addPoster()
	}
	if w.flow.Depth > 0 {
		w.depth = int64(w.flow.Depth)
	}
	switch {
	case w.flow.Bursts > 0:
		w.posted, w.burstEnds = 0, traffic.burstEnds[id]
		w.nic.alarms.set(&w.post, now)
	case w.flow.Stop > 0 && w.size == endlessSize:
		w.nic.alarms.set(&w.post, max(w.flow.Stop, now))
	case w.flow.Waits != 0:
		w.posted = traffic.gates[w.flow.Waits].allows(w.flow)
	}
	w.setMilestone()
	w.requester.onAllowance(now)
}

// allowance returns the packet after the last that may be sent.
func (w *workQueue) allowance(now unit.Time) psn {
	room := w.total
	if w.posted != allMessages || w.depth != allMessages {
		room = w.afterMessages(min(w.posted, w.messagesBefore(w.done)+w.depth))
	}
	if w.poster != nil {
		return w.poster.allow(now, room)
	}
	return room
}

func (w *workQueue) setMilestone() {
	w.milestone = w.total
	if w.flow.Bursts > 0 || w.depth != allMessages {
		w.milestone = w.afterMessages(w.messagesBefore(w.done) + 1)
	}
}

// onPost posts the next burst, or stops an endless flow.
func (w *workQueue) onPost(now unit.Time) {
	if w.flow.Bursts == 0 {
		w.endAt(w.requester.asked(), w.done)
		w.setMilestone()
	} else if w.posted++; w.posted < int64(w.flow.Bursts) {
		w.nic.alarms.set(&w.post, now+w.flow.Every)
	}
	w.requester.onAllowance(now)
}

// complete records that every packet before p has arrived, and reports whether the queue is still open.
func (w *workQueue) complete(now unit.Time, p psn) bool {
	w.done, w.progressAt = p, now
	return p < w.milestone || w.passMilestone(now)
}

func (w *workQueue) passMilestone(now unit.Time) bool {
	for int64(len(w.burstEnds)) > max(int64(w.flow.Bursts)-w.messagesBefore(w.done), 0) {
		w.burstEnds[0], w.burstEnds = now, w.burstEnds[1:]
	}
	if w.done >= w.total {
		w.settle(now, finished)
		return false
	}
	w.setMilestone()
	w.requester.onAllowance(now)
	return true
}

func (w *workQueue) settle(now unit.Time, how outcome) {
	c, worker := &w.nic.connections[w.id], w.nic.worker
	if c.outcome, c.ended = how, now; how == gaveUp {
		w.nic.counts.RetriesExceeded++
	}
	worker.settled++
	worker.lastSettled = max(worker.lastSettled, now)
	w.post.cancel()
	w.timeout.cancel()
	if w.poster != nil {
		w.poster.alarm.cancel()
	}
	w.requester.close()
}

// startClock begins the wait for an answer, when nothing was outstanding before.
func (w *workQueue) startClock(now unit.Time) {
	w.progressAt = now
	if timeout := w.nic.settings.Transport.Timeout.V; timeout > 0 && !w.timeout.isSet() {
		w.nic.alarms.set(&w.timeout, now+timeout)
	}
}

// onTimeout is InfiniBand's local ACK timeout. Progress only moves progressAt, so the alarm may ring early.
func (w *workQueue) onTimeout(now unit.Time) {
	transport := &w.nic.settings.Transport
	if w.requester.asked() <= w.done {
		return
	}
	if due := w.progressAt + transport.Timeout.V; due > now {
		w.nic.alarms.set(&w.timeout, due)
		return
	}
	if w.gracedAt != w.progressAt {
		w.gracedAt = w.progressAt
		w.nic.alarms.set(&w.timeout, now+unit.Time(w.nic.dice.uniform()*float64(transport.TimeoutSpread.V)*float64(transport.Timeout.V)))
		return
	}
	w.nic.timeouts++
	if w.retriedAt != w.done {
		w.retries, w.retriedAt = 0, w.done
	}
	if w.retries++; w.retries > transport.Retries.V {
		w.settle(now, gaveUp)
		return
	}
	w.startClock(now)
	w.requester.goBack(now)
}
