package cpu

import (
	"fmt"
	"math"

	"github.com/rocelab/rocelab/fabric/unit"
)

// longestPeriod is the kernel's bound on a quota period.
const longestPeriod = unit.Second

// A scheduler divides a host's processors among its groups, from one change of demand or quota to the
// next. It follows the kernel's sched-bwc.rst: a group that has spent its quota stops until its period ends.
type scheduler struct {
	host       *Host
	groups     []group // the application, then each pod
	claims     []Claim
	given      []float64 // CPUs
	now, until unit.Time // for which given holds
}

type group struct {
	calm, peak Amount
	bursts     spells
	quota      unit.Time // zero for none
	left       unit.Time // of the quota
	periodEnds unit.Time
	spent      ledger
}

// A ledger is what a group has had so far. Processor time is a float, as 4,096 CPUs for an hour pass 63 bits.
type ledger struct {
	used, wanted       float64
	refused            float64 // what it wanted while throttled
	throttled          unit.Time
	periods, throttles int64
}

func (g *group) isThrottled() bool { return g.quota > 0 && g.left <= 0 }

// newScheduler starts a period before time zero, so that a run meets each quota part spent.
func newScheduler(h *Host, seed uint64, name string) *scheduler {
	s := &scheduler{host: h, claims: h.Peaks(), now: -h.Period.V}
	add := func(g group, d dice) {
		claim := &s.claims[len(s.groups)]
		if g.periodEnds = forever; claim.Limit > 0 {
			g.quota, g.periodEnds = Quota(claim.Limit, h.Period.V), s.now+1+d.below(h.Period.V, -2)
		}
		g.left, claim.Limit = g.quota, 0
		s.groups = append(s.groups, g)
	}
	add(group{calm: s.claims[0].Demand}, newDice(seed, name))
	for i := range h.Neighbours {
		n := &h.Neighbours[i]
		for pod := range n.Pods() {
			own := newDice(seed, fmt.Sprintf("%s/neighbour/%s/%d", name, n.Name, pod))
			timing, b := own, &n.Burst
			if b.Correlated.V {
				timing = newDice(seed, "/correlated")
			}
			add(group{calm: n.Demand.V, peak: b.Demand.V, bursts: newSpells(b.Every.V, b.Lasts.V, b.Every.V-b.Lasts.V, timing)}, own)
		}
	}
	s.given = make([]float64, len(s.groups))
	s.plan()
	return s
}

// demand returns what g would use at time t, quota apart, and until when.
func (g *group) demand(t unit.Time) (Amount, unit.Time) {
	bursting, until := g.bursts.at(t)
	if bursting {
		return g.peak, until
	}
	return g.calm, until
}

// plan divides the processors as of now.
func (s *scheduler) plan() {
	s.until = forever
	for i := range s.groups {
		g := &s.groups[i]
		demand, until := g.demand(s.now)
		if g.isThrottled() {
			demand = 0
		}
		s.claims[i].Demand, s.until = demand, min(s.until, until, g.periodEnds)
	}
	if s.host.Isolated.V {
		s.given[0] = s.claims[0].Demand.CPUs()
		divide(s.host.Capacity()-s.groups[0].calm, s.claims[1:], s.given[1:])
	} else {
		divide(s.host.Capacity(), s.claims, s.given)
	}
	for i := range s.groups {
		if g := &s.groups[i]; g.left > 0 && float64(g.left) < s.given[i]*float64(s.until-s.now) {
			s.until = min(s.until, s.now+unit.Time(math.Ceil(float64(g.left)/s.given[i])))
		}
	}
}

// ledgerAt returns group i's ledger at a time from now to until.
func (s *scheduler) ledgerAt(i int, t unit.Time) ledger {
	g, span := &s.groups[i], t-s.now
	l := g.spent
	demand, _ := g.demand(s.now)
	l.used += float64(s.given[i] * float64(span))
	l.wanted += float64(demand.CPUs() * float64(span))
	if g.isThrottled() && demand > 0 {
		l.throttled, l.refused = l.throttled+span, l.refused+float64(demand.CPUs()*float64(span))
	}
	return l
}

// step moves on to the next change.
func (s *scheduler) step() {
	for i := range s.groups {
		g := &s.groups[i]
		if g.spent = s.ledgerAt(i, s.until); g.quota == 0 {
			continue
		}
		hadSome := g.left > 0
		g.left -= unit.Time(math.Ceil(s.given[i] * float64(s.until-s.now)))
		switch {
		case s.until == g.periodEnds:
			g.left, g.periodEnds = g.quota, g.periodEnds+s.host.Period.V
			g.spent.periods++
		case hadSome && g.left <= 0:
			g.spent.throttles++
		}
	}
	s.now = s.until
	s.plan()
}

// Usage is what one group had of the processors over a span of time.
type Usage struct {
	Used, Wanted float64   // CPUs, on average
	Throttled    unit.Time // during which it had work and no quota
	// ThrottledCPUs is that time in picoseconds, summed over the CPUs that it wanted, as Linux counts it.
	ThrottledCPUs float64
	// Periods ended, and quotas ran out, so many times.
	Periods, Throttles int64
}

// Usage returns what the application, then each of Neighbours, had between two times, the second the
// later. The pods of one neighbour are summed. The seed and name are as for Timeline.
func (h *Host) Usage(seed uint64, name string, from, to unit.Time) []Usage {
	s := newScheduler(h, seed, name)
	ledgers := func(t unit.Time) (all []ledger) {
		for s.until <= t {
			s.step()
		}
		for i := range s.groups {
			all = append(all, s.ledgerAt(i, t))
		}
		return all
	}
	before, after := ledgers(from), ledgers(to)
	sum := func(pods int) (u Usage) {
		for i, end := range after[:pods] {
			u.Used += (end.used - before[i].used) / float64(to-from)
			u.Wanted += (end.wanted - before[i].wanted) / float64(to-from)
			u.Throttled += end.throttled - before[i].throttled
			u.ThrottledCPUs += end.refused - before[i].refused
			u.Periods += end.periods - before[i].periods
			u.Throttles += end.throttles - before[i].throttles
		}
		before, after = before[pods:], after[pods:]
		return u
	}
	usage := []Usage{sum(1)}
	for i := range h.Neighbours {
		usage = append(usage, sum(h.Neighbours[i].Pods()))
	}
	return usage
}
