package compute

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/collect/sysroot"
	"github.com/rocelab/rocelab/fabric/seen"
)

func (r *reader) readTasks() {
	for _, folder := range r.root.Glob("/proc/[0-9]*") {
		process, ok := numberOf(folder)
		if !ok {
			continue
		}
		threads, group := r.root.Glob(folder+"/task/[0-9]*"), r.groupOf(folder)
		if own := folder + "/task/" + strconv.Itoa(process); !slices.Contains(threads, own) {
			threads = append([]string{own}, threads...)
		}
		for _, thread := range threads {
			status, sched := r.root.File(thread, "status"), r.root.File(thread, "sched")
			id, _ := numberOf(thread)
			if id == process {
				status, sched = cmp.Or(status, r.root.File(folder, "status")), cmp.Or(sched, r.root.File(folder, "sched"))
			}
			r.addTask(&seen.Task{ID: id, Process: process, Group: group}, status, sched)
		}
	}
}

// groupOf prefers the cpuset controller's line of version 1 to the only line of version 2.
func (r *reader) groupOf(process string) (group string) {
	for _, line := range r.root.File(process, "cgroup").Lines() {
		if parts := strings.SplitN(line, ":", 3); len(parts) == 3 && (parts[1] == "cpuset" || parts[1] == "" && group == "") {
			group = parts[2]
		}
	}
	if group = cmp.Or(group, r.root.File(process, "cpuset").Value()); !strings.HasPrefix(group, "/") {
		return ""
	}
	return group
}

var schedTitle = regexp.MustCompile(`^\s*(.*) \(\d+, #threads: (\d+)\)`)

func (r *reader) addTask(t *seen.Task, status, sched *sysroot.File) {
	const kthreadd = "2"
	threads := field(status, "Threads").V
	t.Name = field(status, "Name").V
	if title := schedTitle.FindStringSubmatch(sched.Value()); title != nil {
		t.Name, threads = title[1], title[2]
	}
	t.Threads, _ = strconv.Atoi(threads)
	// In a container, process 2 and its children are the user's, and have memory.
	t.Kernel = field(status, "Kthread").V == "1" || !field(status, "Kthread").Known && !field(status, "VmSize").Known &&
		(field(status, "PPid").V == kthreadd || t.Name == "kthreadd")
	if allowed := field(status, "Cpus_allowed_list"); allowed.Known {
		t.Allowed = r.list(allowed.V, allowed.At)
	}
	bySched, byStatus := tallyOf(sched, "nr_involuntary_switches"), tallyOf(status, "nonvoluntary_ctxt_switches")
	if t.Preempted = cmp.Or(bySched, byStatus); byStatus.V.Growth.Known {
		t.Preempted = byStatus
	}
	if t.At = cmp.Or(t.Allowed.At, t.Preempted.At); t.At.File != "" {
		r.Tasks = append(r.Tasks, t)
		r.found("threads", t.At)
	}
}
