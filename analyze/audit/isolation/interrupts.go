package isolation

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
)

const readInterrupts = "grep -H . /proc/uptime /proc/interrupts /proc/softirqs"

func label(q *seen.IRQ) string {
	if q.IsOfDevice() {
		return strings.Join(strings.Fields(fmt.Sprintf("IRQ %s %.50s", q.ID, q.Name)), " ")
	}
	return q.ID
}

// strays words a finding about IRQs on quiet CPUs. A profile that balances IRQs keeps them off only those of annotated pods.
func (s *site) strays(d *draft) []finding.Finding {
	if _, kind := s.quiet(); kind == "isolated" && s.asked("isolated").V.Is(s.isolated.V) && !s.profile.Is("globallyDisableIrqLoadBalancing", true) {
		d.Verdict = finding.Unknown
		d.because("This profile allows that until a pod that disables IRQ balancing is pinned there, and no file shows one.")
		return d.next(addPinning)
	}
	return d.next("Give a pod irq-load-balancing.crio.io: disable. Elsewhere, put the CPUs in IRQBALANCE_BANNED_CPULIST and irqaffinity.")
}

func (s *site) irqAffinity() []finding.Finding {
	const rule, why = "irq-affinity", "Each interrupt stops the thread on that CPU."
	quiet, kind := s.quiet()
	if quiet.IsEmpty() {
		return nil
	}
	var movable, managed []*seen.IRQ
	hit, placed, idle := seen.CPUSet{}, 0, 0
	for _, q := range s.Interrupts.Rows {
		if !q.Target().Known {
			continue
		}
		own := q.Target().V.And(quiet)
		switch placed++; {
		case own.IsEmpty():
			continue
		case !q.IsManaged():
			movable = append(movable, q)
		case s.Interrupts.Twice && growthOn(q, quiet) == 0:
			idle++
			continue
		default:
			managed = append(managed, q)
		}
		hit = hit.Or(own)
	}
	if strays := len(movable) + len(managed); strays > 0 {
		d := found(rule, failIf(kind == "pinned" && len(movable) > 0), "%s sent to %s %s.", output.Plural(strays, "IRQ")+isOrAre(strays), kind, cpus(hit)).because(why)
		if s.citeQuiet(d, hit); !s.Interrupts.Partial {
			d.because("The host has %d.", placed)
		}
		for _, q := range slices.Concat(movable, managed) {
			d.cite(q.Target().At, "%s goes to %s", label(q), cpus(q.Target().V.And(quiet)))
		}
		if managed != nil {
			d.because("%s for storage queues, which /proc/irq cannot move. Those fire only for I/O from their own CPUs, so judge them by growth.",
				fmt.Sprint(len(managed), isOrAre(len(managed))))
		}
		if movable == nil {
			return d.next(addTwice, readInterrupts)
		}
		return s.strays(d)
	}
	if placed == 0 || s.Interrupts.Partial {
		return s.citeQuiet(found(rule, finding.Unknown, "No file shows where all the IRQs are sent.").because(why), quiet).
			next("Add the output of `grep -H . /proc/interrupts /proc/irq/*/effective_affinity_list`.")
	}
	d := found(rule, finding.Pass, "No IRQ that can be moved is sent to the %s CPUs.", kind).because("%s were looked at.", output.Plural(placed, "IRQ"))
	if idle > 0 {
		d.because("Storage queues have %d there, which did not fire.", idle)
	}
	return s.citeQuiet(d, quiet).keep()
}

func isOrAre(n int) string {
	if n == 1 {
		return " is"
	}
	return " are"
}

func growthOn(q *seen.IRQ, set seen.CPUSet) (sum int64) {
	for cpu, growth := range q.Growth {
		if set.Contains(cpu) {
			sum += growth
		}
	}
	return sum
}

func over(interval unit.Time) string {
	if interval == 0 {
		return "between the reads"
	}
	return "in " + interval.Short()
}

// often is the rate, each second on one CPU, from which the kernel's own interrupts and a thread's switches count as a fault.
const often = 10

func isOften(count int64, interval unit.Time) bool {
	rate, known := seen.Tally{Growth: counter.Of(count), Interval: interval}.PerSecond()
	return known && rate >= often
}

// disturbs leaves out the timer and the softirqs that it raises, which tick-runs judges.
func disturbs(q *seen.IRQ, quiet seen.CPUSet, interval unit.Time) bool {
	if q.IsOfDevice() || slices.Contains([]string{"NET_RX", "NET_TX", "BLOCK", "IRQ_POLL", "TASKLET"}, q.ID) {
		return growthOn(q, quiet) > 0
	}
	isCall := slices.Contains([]string{"RES", "CAL", "TLB", "IPI0", "IPI1"}, q.ID)
	return isCall && isOften(growthOn(q, quiet)/int64(quiet.Size()), interval)
}

func (s *site) irqGrowth() []finding.Finding {
	const rule = "irq-growth"
	quiet, kind := s.quiet()
	if quiet.IsEmpty() {
		return nil
	}
	var rows []*seen.IRQ
	for _, q := range slices.Concat(s.Interrupts.Rows, s.SoftIRQs.Rows) {
		if disturbs(q, quiet, s.Interrupts.Interval) {
			rows = append(rows, q)
		}
	}
	if rows == nil && (!s.Interrupts.Twice || s.Interrupts.Partial) {
		d := found(rule, finding.Unknown, "Interrupts were not read twice, so it is unknown whether any fire on the %s CPUs.", kind).because("Totals run from the boot, before anything was pinned.")
		return s.citeQuiet(d, quiet).next(addTwice, readInterrupts)
	} else if rows == nil {
		d := found(rule, finding.Pass, "No device interrupted the %s CPUs.", kind).because("That was so %s.", over(s.Interrupts.Interval))
		return s.citeQuiet(d.cite(s.Interrupts.Counted.At, "%d rows, read twice", len(s.Interrupts.Rows)), quiet).keep()
	}
	slices.SortStableFunc(rows, func(a, b *seen.IRQ) int { return cmp.Compare(growthOn(b, quiet), growthOn(a, quiet)) })
	firedOn := func(q *seen.IRQ) seen.CPUSet {
		return seen.CPUsOf(slices.DeleteFunc(quiet.List(), func(cpu int) bool { return q.Growth[cpu] == 0 })...)
	}
	hit, isGrave := seen.CPUSet{}, false
	for _, q := range rows {
		hit, isGrave = hit.Or(firedOn(q)), isGrave || q.IsOfDevice() && isOften(growthOn(q, quiet), s.Interrupts.Interval)
	}
	d := found(rule, failIf(isGrave && kind == "pinned"), "Interrupts fired on %s %s.", kind, cpus(hit)).because("Each stops the thread on that CPU. They came from %s.", output.Plural(len(rows), "source"))
	s.citeQuiet(d, hit)
	for _, q := range rows {
		d.cite(q.At, "%s grew by %d on %s %s", label(q), growthOn(q, quiet), cpus(firedOn(q)), over(s.Interrupts.Interval))
	}
	if !slices.ContainsFunc(rows, func(q *seen.IRQ) bool { return q.IsOfDevice() && !q.IsManaged() }) {
		return d.next("Move disk and socket I/O, and changes of memory maps, off the threads on those CPUs.")
	}
	return s.strays(d)
}

func (s *site) tickRuns() []finding.Finding {
	const rule, leastHZ = "tick-runs", 100
	tickless, _ := s.tickless()
	quiet, kind := s.quiet()
	i := slices.IndexFunc(s.Interrupts.Rows, (*seen.IRQ).IsTick)
	if quiet = quiet.And(tickless.V); quiet.IsEmpty() || i < 0 || s.Interrupts.Interval == 0 {
		return nil // irq-growth asks for the two reads
	}
	timer := s.Interrupts.Rows[i]
	rateOn := func(cpu int) float64 {
		rate, _ := seen.Tally{Growth: counter.Of(timer.Growth[cpu]), Interval: s.Interrupts.Interval}.PerSecond()
		return rate
	}
	ticking := slices.DeleteFunc(quiet.List(), func(cpu int) bool { return rateOn(cpu) < leastHZ/2 })
	if len(ticking) == 0 {
		return found(rule, finding.Pass, "The tick has stopped on the %s CPUs of nohz_full.", kind).because("Their timers fired under %d times a second.", leastHZ/2).
			cite(timer.At, "%s, read twice", timer.ID).keep()
	}
	d := found(rule, finding.Warn, "The tick still runs on %s %s.", kind, cpus(seen.CPUsOf(ticking...))).
		because("nohz_full stops it only while one thread is ready there, with no quota and no timers of its own.")
	for _, cpu := range ticking {
		d.cite(timer.At, "the timer of CPU %d fired %.0f times a second", cpu, rateOn(cpu))
	}
	return d.next("Run one thread on each of them, and turn its CPU quota off.")
}
