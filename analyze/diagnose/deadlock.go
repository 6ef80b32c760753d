package diagnose

import (
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/twin"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/sim"
)

// deadlock looks for a cycle of paused ports that nothing outside it accounts for. Pauses alone do not
// prove one, as traffic in both directions also pauses ports all round a ring.
func (d *Diagnosis) deadlock() {
	if d.Run != nil {
		if len(d.Run.Deadlocks) > 0 {
			var names []string
			for _, q := range d.Run.Deadlocks[0].Queues {
				names = append(names, q.Name())
			}
			d.add(d.deadlockOf(names, counted))
		}
		return
	}
	const mostlyIdle = 0.5
	depth, shutdowns := d.measure(twin.Depth), d.measure(seen.WatchdogShutdowns)
	paused := d.where(func(p port) bool { return d.onSwitch(p) && d.onSwitch(p.Peer()) && d.Pauses(p.Peer()).V > 0 })
	cycle := orElse(d.cycleAmong(keep(paused, d.HasBacklog)), d.cycleAmong(paused))
	if cycle == nil || slices.ContainsFunc(d.Roots, func(r *Root) bool { return r.IsNIC && !r.Few }) {
		return
	}
	// A queue that is not paused and has a backlog is still draining, and holds the others up.
	draining := slices.ContainsFunc(cycle, func(in port) bool {
		return slices.ContainsFunc(d.beside(in), func(p port) bool { return d.use(p) >= full || d.HasBacklog(p) && d.Pauses(p.Peer()).V == 0 })
	})
	stuck := every(cycle, d.HasBacklog)
	idle := every(cycle, func(p port) bool { return d.use(p) < mostlyIdle && d.pausesSpan(p) })
	// Any Clos with traffic both ways has a cycle of ports that were paused at some time, and one
	// storm from a NIC can set their watchdogs off.
	fired := total(cycle, shutdowns).V > 0
	byItself := total(d.where(d.isNIC), d.Pauses).IsZero() && every(d.where(d.onSwitch), func(p port) bool { return d.wasRead(d.node(p)) })
	if draining || !stuck && !fired && (!idle || total(cycle, depth).Known) {
		return
	}
	var names []string
	for _, p := range cycle {
		names = append(names, d.name(p))
	}
	c := d.deadlockOf(names, countedIf(stuck && idle || fired && byItself))
	c.Evidence = slices.Concat(d.quote(cycle[0], d.Of(cycle[0], seen.PauseRx), depth(cycle[0])), d.quoteWorst(worstFirst(cycle, shutdowns), shutdowns),
		reasoned("No NIC pauses, and no other queue of these switches is full, so nothing outside the cycle holds it up."))
	d.add(c)
}

// pausesSpan reports whether a port received enough pauses to have been held for half its idle time.
func (f *facts) pausesSpan(p port) bool {
	return f.Pauses(p.Peer()).V*f.longestPause(p) >= (f.Interval.V.Microseconds()-f.busy(p))/2
}

// cycleAmong returns egress ports of which each leads to the switch of the next, and never straight back.
func (f *facts) cycleAmong(ports []port) []port {
	next := func(p port) int {
		return slices.IndexFunc(ports, func(q port) bool { return f.node(q) == f.node(p.Peer()) && f.node(q.Peer()) != f.node(p) })
	}
	for before := -1; before != len(ports); {
		before, ports = len(ports), keep(ports, func(p port) bool { return next(p) >= 0 })
	}
	var walk []port
	for i := 0; len(ports) > 0; i = next(ports[i]) {
		if start := slices.Index(walk, ports[i]); start >= 0 {
			return walk[start:]
		}
		walk = append(walk, ports[i])
	}
	return nil
}

func (d *Diagnosis) deadlockOf(queues []string, sure footing) *Cause {
	const watchdog = "priority-flow-control watch-dog-interval on"
	c := &Cause{ID: Deadlock, footing: sure, Summary: "These queues pause one another in a cycle: " + strings.Join(queues, ", ") + "."}
	if len(d.Fabric.Routes) > 0 {
		c.remedy = &Remedy{Purpose: "Remove the static routes, so that traffic takes shortest paths", edit: func(e *sim.Experiment) { e.Fabric.Routes = nil }}
		return c
	}
	node, name, _ := strings.Cut(queues[0], ":")
	c.remedy = &Remedy{Change: &finding.Change{
		Purpose:    "Find the route that closes the cycle. Until then, let the watchdog break it, which drops that queue's traffic",
		Lines:      []string{watchdog, "interface " + name, "  " + watchdog},
		Ports:      name + " on " + node,
		Interrupts: "only the traffic of a queue that it shuts",
		Verify:     "`show queuing pfc-queue` should show the queue shut and then restored",
		Rollback:   []string{"interface " + name, "  no " + watchdog},
	}}
	c.remedy.Purpose = c.remedy.Change.Purpose
	return c
}
