package isolation

import (
	"cmp"
	"slices"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/seen"
)

const readThreads = "grep -sHE '^[0-9]|^Name|^PPid|allowed_list|nonvoluntary' /proc/uptime /proc/[0-9]*/task/*/status"

func tasksOf(workloads []*seen.Workload) (tasks []*seen.Task) {
	for _, w := range workloads {
		tasks = append(tasks, w.Tasks...)
	}
	return tasks
}

// showsAllThreads reports whether the files list the host's threads, and not only some that a user chose.
func (s *site) showsAllThreads() bool {
	return slices.ContainsFunc(s.Tasks, func(t *seen.Task) bool { return t.Process == 1 && t.Allowed.Known })
}

func (s *site) foreignThreads() []finding.Finding {
	const rule, why = "foreign-threads", "The scheduler may run them there at any time, and the pinned thread then waits."
	workloads := s.quietWorkloads()
	if len(workloads) == 0 {
		return nil
	}
	pinned, isOwn := cpusOf(workloads), map[*seen.Task]bool{}
	for _, t := range tasksOf(workloads) {
		isOwn[t] = true
	}
	var foreign []*seen.Task
	hit, unbalanced := seen.CPUSet{}, s.Boot.V.Unbalanced()
	for _, t := range s.Tasks {
		reach := t.Allowed.V.And(pinned)
		if !t.Allowed.V.Within(unbalanced) {
			reach = reach.Without(unbalanced)
		}
		// Each CPU has kernel threads of its own, which cannot be moved.
		if !isOwn[t] && !reach.IsEmpty() && (!t.Kernel || t.Allowed.V.Size() > 1) {
			foreign, hit = append(foreign, t), hit.Or(reach)
		}
	}
	switch {
	case foreign != nil:
		d := s.citeQuiet(found(rule, finding.Warn, "%s of others may run on pinned %s.", output.Plural(len(foreign), "thread"), cpus(hit)).because(why), hit)
		for _, isKernel := range []bool{false, true} {
			for _, t := range foreign {
				if t.Kernel == isKernel {
					d.cite(t.Allowed.At, "%s (%d) may use %s", t.Name, t.ID, cpus(t.Allowed.V))
				}
			}
		}
		return d.next("Confine them to the reserved CPUs, with systemd.cpu_affinity or `taskset -apc LIST PID`.")
	case !s.showsAllThreads():
		return s.citeQuiet(found(rule, finding.Unknown, "No file shows which CPUs the host's other threads may use.").because(why), pinned).next("Add the output of `%s`.", readThreads)
	}
	return s.citeQuiet(found(rule, finding.Pass, "No other thread may run on the pinned CPUs.").because("%s were looked at. Each CPU's own kernel threads are exempt.", output.Plural(len(s.Tasks), "thread")), pinned).keep()
}

// watched returns the threads that should never be preempted: those of pinned workloads or, if a user gave a few, those.
func (s *site) watched() []*seen.Task {
	tasks := tasksOf(s.quietWorkloads())
	if tasks == nil && !s.showsAllThreads() {
		tasks = slices.Clone(s.Tasks)
	}
	return slices.DeleteFunc(tasks, func(t *seen.Task) bool { return !t.Preempted.Known })
}

func (s *site) preempted() []finding.Finding {
	const rule, why = "involuntary-switches", "Each time, another thread had the CPU while this one had work."
	tasks, isPinned := s.watched(), len(tasksOf(s.quietWorkloads())) > 0
	if len(tasks) == 0 && len(s.quietWorkloads()) == 0 {
		return nil
	}
	grown := slices.DeleteFunc(slices.Clone(tasks), func(t *seen.Task) bool { return t.Preempted.V.Growth.V == 0 })
	if len(grown) > 0 {
		slices.SortStableFunc(grown, func(a, b *seen.Task) int { return cmp.Compare(b.Preempted.V.Growth.V, a.Preempted.V.Growth.V) })
		worst := grown[0].Preempted.V
		d := found(rule, failIf(isPinned && isOften(worst.Growth.V, worst.Interval)), "%s lost the CPU to another between the two reads.", output.Plural(len(grown), "thread")).because(why)
		for _, t := range grown {
			d.cite(t.Preempted.At, "%s (%d): %d more involuntary switches %s", cmp.Or(t.Name, "thread"), t.ID, t.Preempted.V.Growth.V, over(t.Preempted.V.Interval))
		}
		return d.next("Find the intruder with `perf top --sort comm -C CPU`. It may be one of its own threads, bound to the same CPU.")
	}
	d := found(rule, finding.Pass, "No thread that was watched was preempted.").because("Their counts of involuntary switches stayed flat.")
	for _, t := range tasks {
		d.cite(t.Preempted.At, "%s (%d): %d involuntary switches in all", cmp.Or(t.Name, "thread"), t.ID, t.Preempted.V.Total)
	}
	switch {
	case len(tasks) > 0 && !s.showsAllThreads() && len(tasks) < max(tasks[0].Threads, 2):
		d.Summary, d.Detail = "Only some threads were watched, which proves nothing of the one that polls.", "A container's first process is often a shell or a sleep."
	case len(tasks) == 0 || slices.ContainsFunc(tasks, func(t *seen.Task) bool { return !t.Preempted.V.Growth.Known && t.Preempted.V.Total > 0 }):
		d.Summary, d.Detail = "The threads' switches were not read twice, so they may be preempted.", "Totals run from a thread's start, before it was pinned."
	default:
		return d.keep()
	}
	d.Verdict = finding.Unknown
	return d.next(addTwice, readThreads)
}
