package twin

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/cpu"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
)

// processors are the cpu block of one host.
type processors struct {
	about string
	keys  []key
	// cycle is the time that a run needs to meet every quota and burst.
	cycle unit.Time

	*seen.Compute
	app *seen.Workload
}

// mostCPUs is the most that a scenario takes.
const mostCPUs = 4096

// application returns the workload that does RDMA. Failing that it guesses one that minds delay, or else
// one that is kept waiting, or else the first pod.
func application(all []*seen.Workload) (app *seen.Workload, isGuess bool) {
	if users := seen.Applications(all); len(users) > 0 {
		return users[0], len(users) > 1
	}
	waits := func(w *seen.Workload) bool { return w.Stall().Share >= seen.HeldUp && w.Stall().Quota == nil }
	for _, mayBe := range []func(*seen.Workload) bool{(*seen.Workload).MindsDelay, waits, func(w *seen.Workload) bool { return w.Pod != nil }} {
		if i := slices.IndexFunc(all, mayBe); i >= 0 {
			return all[i], true
		}
	}
	return nil, false
}

// findProcessors leaves a twin without any. Its runs are shorter than a quota period, so only the
// experiment on a stall gives it some.
func (d *Draft) findProcessors() {
	d.cpus = map[*node]*processors{}
	for _, n := range d.hosts {
		if n.host == nil || d.inMemory != nil {
			continue
		}
		all := d.lab.Workloads(n.host)
		app, isGuess := application(all)
		if app == nil {
			continue
		}
		p := &processors{Compute: cmp.Or(n.host.Compute, &seen.Compute{}), app: app, about: "of " + app.Name + " at " + app.At.Short()}
		p.about += when(isGuess, "; guessed: that this is the RDMA application")
		p.describe(all, d.lab.Cluster.Node(n.host.Name.V))
		d.cpus[n] = p
	}
}

func (p *processors) put(keys ...key) { p.keys = append(p.keys, keys...) }

func (p *processors) describe(all []*seen.Workload, node *seen.Node) {
	others := slices.DeleteFunc(p.app.Neighbours(all), func(w *seen.Workload) bool { return demandOf(w).V == 0 && w.Peak.V == 0 })
	threads := p.threads()
	if p.app.Pinned && len(others) == 0 {
		p.put(shownAt("isolated", true, "pinned to "+p.app.CPUs.V.Short()+" at ", p.app.CPUs.At))
	} else {
		p.cores(all, node, threads)
	}
	limit, stall := p.app.Limit, p.app.Stall()
	if stall.Quota != nil {
		limit = cmp.Or(stall.Quota.Limit, limit)
	}
	if p.put(shareKeys("", p.app, limit)...); limit.V > 0 && limit.V < cpu.One*cpu.Amount(threads) {
		p.cycle = p.period()
	}
	p.interrupts()
	p.neighbours(others)
	if g := cmp.Or(stall.Quota, p.app.Group); p.period() != cpu.UsualPeriod {
		p.put(shownAt("period", p.period(), "", g.Limit.At))
	}
}

// period is the application's, as a scenario has one for all of a host's groups.
func (p *processors) period() unit.Time {
	if g := cmp.Or(p.app.Stall().Quota, p.app.Group); g != nil && g.Period >= unit.Millisecond && g.Period <= unit.Second {
		return g.Period
	}
	return cpu.UsualPeriod
}

func (p *processors) threads() int {
	app, cpus, why := p.app, 1.0, "nothing shows more"
	switch stall := app.Stall(); {
	case stall.Quota != nil:
		cpus, why = stall.Threads, "by the time throttled at "+stall.At.Short()
	case app.Used().Known:
		cpus, why = demandOf(app).V.CPUs(), "by its use and its wait at "+app.Used().At.Short()
	case app.Pinned:
		cpus, why = float64(app.CPUs.V.Size()), "one for each pinned CPU"
	case app.Request.V > 0:
		cpus, why = app.Request.V.CPUs(), "one for each CPU requested"
	}
	threads := int(min(max(math.Round(cpus), 1), mostCPUs))
	p.put(guessed("threads", threads, "guessed: "+why))
	return threads
}

func (p *processors) cores(all []*seen.Workload, node *seen.Node, threads int) {
	shared := seen.Fact[int]{V: p.Online.V.Size(), At: p.Online.At, Known: p.Online.Known}
	if !shared.Known && node != nil {
		shared = seen.Fact[int]{V: int(node.Capacity.V / cpu.One), At: node.Capacity.At, Known: node.Capacity.Known}
	}
	for _, w := range all {
		if w.Pinned && w.IsContainer() {
			shared.V -= w.CPUs.V.Size()
		}
	}
	if own := p.app.CPUs; !own.V.IsEmpty() {
		shared = seen.Shown(own.V.Size(), own.At)
	}
	if shared.V > 0 {
		p.put(shownAt("cores", min(shared.V, mostCPUs), "", shared.At))
	} else {
		p.put(guessed("cores", max(threads, min(p.Shown().Size(), mostCPUs)), "guessed: no file shows all the CPUs"))
	}
}

// shareKeys gives a request that only a weight shows as the kubelet would have made it, so that the
// weights of such groups keep their ratio.
func shareKeys(prefix string, w *seen.Workload, limit seen.Fact[cpu.Amount]) (keys []key) {
	most := min(cmp.Or(limit.V, mostCPUs*cpu.One), mostCPUs*cpu.One)
	switch {
	case w.Request.Known:
		keys = append(keys, shownAt(prefix+"request", min(w.Request.V, most), "", w.Request.At))
	case w.Group != nil && w.Group.Weight.V > 0:
		keys = append(keys, guessed(prefix+"request", min(cpu.RequestOfWeight(int64(w.Group.Weight.V)), most), "guessed from the weight at "+w.Group.Weight.At.Short()))
	case w.Group != nil && w.Group.Shares.V > 0:
		keys = append(keys, shownAt(prefix+"request", min(cpu.RequestOf(int64(w.Group.Shares.V)), most), "by the shares at ", w.Group.Shares.At))
	}
	if limit.V > 0 {
		keys = append(keys, shownAt(prefix+"limit", most, "", limit.At))
	}
	return keys
}

// demandOf returns what a workload would use if it never waited, as far as two reads show. Without
// those it is its request.
func demandOf(w *seen.Workload) seen.Fact[cpu.Amount] {
	const least = 0.01 // of the time, that it is taken to have run
	demand := w.Used()
	switch {
	case w.IsIdle():
		demand.V = 0
	case demand.Known:
		demand.V = cpu.Amount(unit.Significant(float64(demand.V)/max(1-float64(w.Stall().Share), least), 2))
	default:
		demand.V = w.Request.V
	}
	demand.V = min(demand.V, mostCPUs*cpu.One)
	return demand
}

func (p *processors) neighbours(others []*seen.Workload) {
	const mostNamed, every, lasts = 16, cpu.UsualPeriod, cpu.UsualPeriod / 5
	slices.SortStableFunc(others, func(a, b *seen.Workload) int {
		return cmp.Compare(max(demandOf(b).V, b.Peak.V), max(demandOf(a).V, a.Peak.V))
	})
	taken := map[string]bool{"others": true}
	var rest cpu.Amount
	for i, w := range others {
		demand := demandOf(w)
		if i >= mostNamed {
			rest += demand.V
			continue
		}
		prefix := "neighbours." + unused(taken, tame(w.Name, notInName), "pod", new(0)) + "."
		p.put(shareKeys(prefix, w, w.Limit)...)
		p.cycle = max(p.cycle, p.period())
		if demand.Known {
			p.put(guessed(prefix+"demand", demand.V, "guessed: steady, by its use and its wait at "+demand.At.Short()))
			continue
		}
		p.put(guessed(prefix+"demand", demand.V, "guessed: its request"))
		if w.Peak.V > demand.V {
			p.put(guessed(prefix+"burst.demand", min(w.Peak.V, mostCPUs*cpu.One), "guessed: it reaches the peak at "+w.Peak.At.Short()),
				guessed(prefix+"burst.every", every, "guessed"), guessed(prefix+"burst.lasts", lasts, "guessed"))
			if p.cycle = max(p.cycle, every); w.Pod != nil && w.Pod.PeaksWith != "" {
				p.put(shownAt(prefix+"burst.correlated", true, "", w.Pod.At))
			}
		}
	}
	if rest = min(rest, mostCPUs*cpu.One); rest > 0 {
		why := "guessed: " + output.Plural(len(others)-mostNamed, "smaller workload") + " as one"
		p.put(guessed("neighbours.others.request", rest, why), guessed("neighbours.others.demand", rest, "guessed"))
	}
}

// interrupts gives those of a pinned application's worst CPU, or the mean of those that it shares.
func (p *processors) interrupts() {
	const soonest = 40 * unit.Microsecond // a scenario refuses interrupts that take half the time
	cpus, counted := p.app.CPUs.V, p.Interrupts
	if cpus.IsEmpty() {
		cpus = counted.Counted.V
	}
	if counted.Interval == 0 || counted.Partial || cpus.IsEmpty() {
		p.uncountedInterrupts(cpus)
		return
	}
	put := func(path string, is func(*seen.IRQ) bool) {
		var worst, sum int64
		for _, id := range cpus.List() {
			var own int64
			for _, q := range counted.Rows {
				if is(q) {
					own += q.Growth[id]
				}
			}
			worst, sum = max(worst, own), sum+own
		}
		if !p.app.Pinned {
			worst = sum / int64(cpus.Size())
		}
		value := "never"
		if worst > 0 {
			value = min(max(unit.Time(unit.Significant(float64(counted.Interval)/float64(worst), 2)), soonest), 3600*unit.Second).String()
		}
		p.put(shownAt(path, value, fmt.Sprintf("%d on a CPU in %s, at ", worst, counted.Interval.Short()), counted.Counted.At))
	}
	if slices.ContainsFunc(counted.Rows, (*seen.IRQ).IsTick) {
		put("tick.every", (*seen.IRQ).IsTick)
	}
	put("irq.every", (*seen.IRQ).IsOfDevice)
}

// uncountedInterrupts goes by where the tick and the IRQs may fire.
func (p *processors) uncountedInterrupts(cpus seen.CPUSet) {
	if !p.app.Pinned {
		return
	}
	tickless := p.Tickless
	if !tickless.Known {
		_, tickless.V = p.Boot.V.List("nohz_full")
		tickless.At, tickless.Known = p.Boot.At, p.Boot.Known
	}
	switch {
	case !tickless.Known:
		p.put(guessed("tick.every", unit.Millisecond, "guessed: no file shows the kernel's arguments"))
	case !cpus.Within(tickless.V):
		p.put(guessed("tick.every", unit.Millisecond, "guessed: HZ=1000, as nohz_full lacks "+cpus.Without(tickless.V).Short()+" at "+tickless.At.Short()))
	}
	if i := slices.IndexFunc(p.Interrupts.Rows, func(q *seen.IRQ) bool { return !q.IsManaged() && !q.Target().V.And(cpus).IsEmpty() }); i >= 0 {
		p.put(guessed("irq.every", unit.Millisecond, "guessed: how often, as an IRQ is sent to its CPUs at "+p.Interrupts.Rows[i].Target().At.Short()))
	}
}

// duration is long enough for every host's quotas and bursts to act.
func (d *Draft) duration() unit.Time {
	longest := 10 * unit.Millisecond
	for _, p := range d.cpus {
		longest = max(longest, p.cycle)
	}
	return longest
}

// messages cuts traffic up where a host's CPUs are modelled, as they could otherwise delay only its start.
func (d *Draft) messages(nics []*jack, receivers ...*jack) (keys, why string) {
	switch {
	case !slices.ContainsFunc(slices.Concat(nics, receivers), func(j *jack) bool { return d.cpus[j.node] != nil }):
		return "", ""
	case slices.ContainsFunc(receivers, func(j *jack) bool { return j.nic != nil && count(j.nic.Counts, seen.NoReceiveBuffer) > 0 }):
		return ", verb: send, message: 4KiB", "guessed: the size; SENDs, as out_of_buffer counts"
	}
	return ", message: 64KiB", "guessed: the size, and WRITEs; verb: send needs the receiver's CPU too"
}
