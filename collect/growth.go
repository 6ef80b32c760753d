package collect

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A reading is what one feed showed in one round.
type reading struct {
	round   int
	answers map[string]answer // this round's, by file name
	ports   []*seen.SwitchPort
	uptime  seen.Fact[time.Duration]
}

// A meter sums the growth of one feed's counters, interval by interval. All its sums cover the same
// intervals: one in which most ports started again is left out, and a count that misses any other is unknown.
type meter struct {
	ports  []*meteredPort
	byName map[string]*meteredPort

	round, size int // of the last reading that was used, and its number of counts
	at          time.Time
	wasCut      bool
	passedOver  int // the size of the last reading, if it was not used
	uptime      time.Duration

	first, intervals int    // the round that the sums start at, and the intervals in them
	restarts         int    // the intervals that were left out
	whyLeftOut       string // the first
}

type meteredPort struct {
	name          string
	series        []*series
	byKey         map[seriesKey]*series
	cleared       string
	discontinuity seen.Fact[time.Duration]
	whyLost       string
}

type seriesKey struct {
	seen.Subject
	command, label string
}

// A series is one counter.
type series struct {
	last seen.Count
	at   time.Time
	// round, intervals and restarts are the meter's at the last reading.
	round, intervals, restarts int

	sum     uint64
	length  time.Duration
	covered int // the intervals in sum
}

// A span is the growth of counters between two rounds, or their totals if it has no intervals.
type span struct {
	from, to, intervals int
	at                  time.Time
	length              time.Duration
	ports               []PortCounts
	unknown             string // why an interval is not in it
	lost                string // why a count is not
}

// A change is one counter's new reading.
type change struct {
	*series
	now     seen.Count
	nowAt   time.Time
	growth  uint64
	follows bool // an earlier reading, so that it has a growth
}

// add takes a reading and returns the growth since the last. One that was cut short is passed over,
// as the next will include its growth, unless the device stops at the same place each time.
func (m *meter) add(r reading, isCut, isSimulated bool) span {
	size, at := r.measure()
	if size == 0 {
		return span{}
	}
	if isCut && size < m.size && size != m.passedOver {
		m.passedOver = size
		return span{}
	}
	step := span{from: m.round, to: r.round, intervals: 1, at: at}
	changes, broken := m.compare(r)
	switch rebooted := m.rebooted(r, isSimulated); {
	case m.round == 0 || m.intervals == 0 && m.wasCut && size > m.size:
		m.first, m.restarts, step.unknown = r.round, m.restarts+1, "this is its first reading"
	case rebooted:
		step.unknown = m.leaveOut("it restarted")
	case isSimulated && at.Equal(m.at):
		step.unknown = m.leaveOut("its simulated clock stood still")
	case !at.After(m.at):
		step.unknown = m.leaveOut("the collector's clock went back")
	case 2*len(broken) > len(changes):
		step.unknown = m.leaveOut("its counters were cleared, or it restarted")
	default:
		m.intervals++
	}
	var lengths mean
	for _, port := range m.ports {
		if why := broken[port]; why != "" && step.unknown == "" {
			port.whyLost = cmp.Or(port.whyLost, why)
			for _, s := range port.series {
				s.restarts = -1
			}
		}
		var counts seen.Counts
		for _, c := range changes[port] {
			if c.follows && c.restarts == m.restarts {
				elapsed := c.nowAt.Sub(c.at)
				c.sum, c.length, c.covered = c.sum+c.growth, c.length+elapsed, c.covered+m.intervals-c.intervals
				if grown := c.now; c.round == m.round {
					grown.Value = c.growth
					counts = append(counts, grown)
					lengths.add(elapsed)
				}
			}
			c.last, c.at, c.round, c.intervals, c.restarts = c.now, c.nowAt, r.round, m.intervals, m.restarts
		}
		step.ports = append(step.ports, PortCounts{port.name, counts})
	}
	m.round, m.size, m.at, m.wasCut, m.passedOver = r.round, size, at, isCut, 0
	if step.length = lengths.value(); step.length <= 0 {
		step.intervals = 0
	}
	return step
}

// measure returns the number of counts that were read in this round, and when the last was.
func (r reading) measure() (size int, at time.Time) {
	for _, port := range r.ports {
		for _, c := range port.Counts {
			if a, isNew := r.answers[c.At.File]; isNew {
				if size++; a.at.After(at) {
					at = a.at
				}
			}
		}
	}
	return size, at
}

func (m *meter) leaveOut(why string) string {
	m.restarts, m.whyLeftOut = m.restarts+1, cmp.Or(m.whyLeftOut, why)
	return why
}

// slack allows for clocks that count whole seconds, and for a reply's time on its way.
const slack = 2 * time.Second

// rebooted also notes the uptime. A simulated device's need not keep to the capture's clock.
func (m *meter) rebooted(r reading, isSimulated bool) bool {
	a, isNew := r.answers[r.uptime.At.File]
	if !r.uptime.Known || !isNew {
		return false
	}
	// The last uptime may be many rounds old, and a reboot before the last reading is no news.
	since, before := a.at.Sub(m.at), m.uptime
	m.uptime = r.uptime.V
	return m.uptime < before && m.uptime < since+slack || !isSimulated && m.uptime+slack < since
}

// compare pairs each count with its series, and finds the ports whose counters started again.
func (m *meter) compare(r reading) (changes map[*meteredPort][]change, broken map[*meteredPort]string) {
	changes, broken = map[*meteredPort][]change{}, map[*meteredPort]string{}
	for _, shown := range r.ports {
		if len(shown.Counts) == 0 {
			continue
		}
		port := m.port(shown.Name)
		if port.wasCleared(shown, r, m.at) {
			broken[port] = "were cleared"
		}
		own := slices.Grow(changes[port], len(shown.Counts))
		for _, count := range shown.Counts {
			a, isNew := r.answers[count.At.File]
			if !isNew || count.Passing {
				continue
			}
			c := change{series: port.seriesOf(seriesKey{count.Subject(), a.command, count.Label}), now: count, nowAt: a.at}
			if c.round > 0 && c.restarts == m.restarts {
				c.growth, c.follows = grown(c.last, count, shown.Rate.V, a.at.Sub(c.at))
				if !c.follows && count.Value < c.last.Value {
					broken[port] = cmp.Or(broken[port], "went back")
				}
			}
			own = append(own, c)
		}
		changes[port] = own
	}
	return changes, broken
}

func (m *meter) port(name string) *meteredPort {
	if m.byName == nil {
		m.byName = map[string]*meteredPort{}
	}
	if m.byName[name] == nil {
		m.byName[name] = &meteredPort{name: name, byKey: map[seriesKey]*series{}}
		m.ports = append(m.ports, m.byName[name])
	}
	return m.byName[name]
}

func (p *meteredPort) seriesOf(key seriesKey) *series {
	s := p.byKey[key]
	if s == nil {
		s, key.label = &series{}, strings.Clone(key.label) // which would keep its whole reply
		p.byKey[key], p.series = s, append(p.series, s)
	}
	return s
}

// wasCleared reports whether the port says that its counters started again since the last reading.
// They may have passed their old values since.
func (p *meteredPort) wasCleared(shown *seen.SwitchPort, r reading, since time.Time) (was bool) {
	if a, isNew := r.answers[shown.Cleared.At.File]; isNew && shown.Cleared.Known {
		never := func(text string) bool { return strings.EqualFold(text, "never") }
		clock, err := time.Parse(time.TimeOnly, shown.Cleared.V) // after a day it is written as 1d02h
		age := clock.Sub(time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC))
		was = p.cleared != "" && (never(p.cleared) != never(shown.Cleared.V) || err == nil && age+slack < a.at.Sub(since))
		p.cleared = strings.Clone(shown.Cleared.V)
	}
	if now := shown.Discontinuity; now.Known {
		was, p.discontinuity = was || p.discontinuity.Known && p.discontinuity.V != now.V, now
	}
	return was
}

// grown returns a counter's growth, if that can be told. One of 32 bits that went back has wrapped only
// if that makes less than half its range (RFC 1982), and no more than the link could have carried.
func grown(before, now seen.Count, rate unit.Rate, elapsed time.Duration) (growth uint64, ok bool) {
	const shortestFrame, fastest = 84, 800 * unit.Gbps // bytes, with the gap and the preamble
	if !now.Narrow || max(before.Value, now.Value) > math.MaxUint32 {
		return now.Value - before.Value, now.Value >= before.Value
	}
	most := float64(cmp.Or(rate, fastest)/unit.Bps) / 8 * (elapsed + slack).Seconds()
	if now.Measure != seen.TxBytes && now.Measure != seen.RxBytes {
		most /= shortestFrame
	} else if most > math.MaxUint32 {
		return 0, false // it may have wrapped any number of times
	}
	growth = uint64(uint32(now.Value) - uint32(before.Value))
	return growth, now.Value >= before.Value || float64(growth) <= min(most, math.MaxInt32)
}

// total returns the growth over all the intervals or, if there are none, the last reading.
func (m *meter) total() span {
	whole := span{from: m.first, to: m.round, intervals: m.intervals, at: m.at, unknown: m.whyLeftOut}
	var lengths mean
	for _, port := range m.ports {
		var counts seen.Counts
		for _, s := range port.series {
			switch count := s.last; {
			case m.intervals == 0 && s.round == m.round:
				counts = append(counts, count)
			case m.intervals == 0:
			case s.covered == m.intervals:
				count.Value = s.sum
				counts = append(counts, count)
				lengths.add(s.length)
			}
		}
		for _, s := range port.series {
			if m.intervals > 0 && whole.lost == "" && !counts.Has(s.last.Subject()) {
				whole.lost = "those of " + cmp.Or(port.name, "its NIC") + " " + cmp.Or(port.whyLost, "are not in every snapshot")
			}
		}
		whole.ports = append(whole.ports, PortCounts{port.name, counts})
	}
	if whole.length = lengths.value(); m.intervals > 0 && whole.length <= 0 {
		return span{lost: whole.lost}
	}
	return whole
}

// joined adds to the first span the counts that only the second has, if both cover the same time.
// Otherwise one is left out: the second, unless it covers more than twice as much.
func joined(spans []span) (whole span, leftOut bool) {
	whole, other := spans[0], spans[1]
	if len(whole.ports) == 0 && len(other.ports) > 0 || other.intervals > 2*whole.intervals {
		whole, other = other, whole
	}
	if whole.intervals != other.intervals || whole.intervals > 0 && (whole.from != other.from || whole.to != other.to) {
		leftOut, other.ports = len(other.ports) > 0, nil
	}
	for _, port := range other.ports {
		i := slices.IndexFunc(whole.ports, func(p PortCounts) bool { return p.Name == port.Name })
		if i < 0 {
			whole.ports = append(whole.ports, port)
			continue
		}
		own := whole.ports[i].Counts
		whole.ports[i].Counts = slices.Concat(own, slices.DeleteFunc(port.Counts, func(c seen.Count) bool { return own.Has(c.Subject()) }))
	}
	for _, port := range whole.ports {
		largestLast(port.Counts)
	}
	return whole, leftOut
}

// largestLast orders the counts that share a subject as seen.Counts.Of needs, and moves no others.
func largestLast(counts seen.Counts) {
	last := make(map[seen.Subject]int, len(counts))
	for i, c := range counts {
		if j, shared := last[c.Subject()]; shared && counts[j].Value > c.Value {
			counts[i], counts[j] = counts[j], c
		}
		last[c.Subject()] = i
	}
}

func (s span) countsOf(isIts func(name string) bool) (counts seen.Counts) {
	for _, port := range s.ports {
		if isIts(port.Name) {
			counts = append(counts, port.Counts...)
		}
	}
	return counts
}

// A mean is that of the times that counters cover, which differ a little as each command has its moment.
type mean struct{ sum, n float64 }

func (m *mean) add(d time.Duration) { m.sum, m.n = m.sum+float64(d), m.n+1 }

func (m *mean) value() time.Duration { return time.Duration(math.Round(m.sum / max(m.n, 1))) }
