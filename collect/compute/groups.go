package compute

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/collect/sysroot"
	"github.com/rocelab/rocelab/fabric/cpu"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
)

// mount matches where the groups are, with the folder that version 1 has for each controller.
var mount = regexp.MustCompile(`^/sys/fs/cgroup(?:/(?:cpu|cpuacct|cpu,cpuacct|cpuacct,cpu|cpuset|unified)(?:/|$))?`)

// openHandle matches a line of rdma.current, such as `mlx5_0 hca_handle=1 hca_object=20`, for a device in use.
var openHandle = regexp.MustCompile(`\bhca_handle=[1-9]`)

func (r *reader) readGroups() {
	byPath := map[string]*seen.ControlGroup{}
	for _, folder := range r.root.Glob("/sys/fs/cgroup/**") {
		name := path.Join("/", folder[len(mount.FindString(folder)):])
		g := cmp.Or(byPath[name], &seen.ControlGroup{Path: name})
		r.readGroup(g, folder)
		if g.At = cmp.Or(g.Used.At, g.Throttled.At, g.CPUs.At, g.Limit.At, g.Pressure.At, g.Weight.At, g.Shares.At, g.Memory.At); g.At.File != "" {
			byPath[name] = g
			r.found("control groups", g.At)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byPath)) {
		g := byPath[name]
		for g.Parent == nil && name != "/" {
			name = path.Dir(name)
			g.Parent = byPath[name]
		}
		// A group without the cpuset controller has its parent's CPUs.
		if !g.CPUs.Known && g.Parent != nil {
			g.CPUs = g.Parent.CPUs
			if !g.Memory.Known {
				g.Memory = g.Parent.Memory
			}
		}
		r.Groups = append(r.Groups, g)
	}
}

func (r *reader) readGroup(g *seen.ControlGroup, folder string) {
	g.CPUs.Take(r.listIn(folder, "cpuset.cpus.effective", "cpuset.effective_cpus", "cpuset.cpus"))
	g.Memory.Take(r.listIn(folder, "cpuset.mems.effective", "cpuset.effective_mems", "cpuset.mems"))
	g.Weight.Take(r.root.File(folder, "cpu.weight").Int())
	g.Shares.Take(r.root.File(folder, "cpu.shares").Int())
	g.Pressure.Take(r.pressureIn(r.root.File(folder, "cpu.pressure")))
	if rdma := r.root.File(folder, "rdma.current"); rdma != nil {
		g.OpensRDMA = seen.Shown(openHandle.MatchString(rdma.Text), rdma.At)
	}
	stat := r.root.File(folder, "cpu.stat")
	g.Used.Take(cmp.Or(tallyOf(stat, "usage_usec"), inMicroseconds(tally(r.root.File(folder, "cpuacct.usage"), (*sysroot.File).Fact))))
	g.Periods.Take(tallyOf(stat, "nr_periods"))
	g.Throttled.Take(tallyOf(stat, "nr_throttled"))
	g.ThrottledTime.Take(cmp.Or(tallyOf(stat, "throttled_usec"), inMicroseconds(tallyOf(stat, "throttled_time"))))

	quota := cmp.Or(r.root.File(folder, "cpu.max"), r.root.File(folder, "cpu.cfs_quota_us"))
	words := strings.Fields(strings.Replace(quota.Value(), "max", "-1", 1) + " " + r.root.File(folder, "cpu.cfs_period_us").Value())
	if quota.Value() == "" || len(words) < 2 {
		return
	}
	granted, err := strconv.ParseInt(words[0], 10, 48)
	if period, periodErr := strconv.ParseInt(words[1], 10, 32); err == nil && periodErr == nil {
		g.Limit, g.Period = seen.Shown(cpu.LimitOf(granted, period), quota.At), unit.Time(period)*unit.Microsecond
	} else {
		r.fail(quota.At, "this is not a quota and a period, such as `max 100000`: copy the file again")
	}
}

// inMicroseconds converts the nanoseconds of version 1.
func inMicroseconds(t seen.Fact[seen.Tally]) seen.Fact[seen.Tally] {
	t.V.Total, t.V.Growth.V = t.V.Total/1000, t.V.Growth.V/1000
	return t
}

func (r *reader) pressureIn(f *sysroot.File) seen.Fact[seen.Pressure] {
	value := func(read *sysroot.File, key string) seen.Fact[string] {
		line := field(read, "some")
		_, rest, _ := strings.Cut(line.V, key+"=")
		line.V, _, _ = strings.Cut(rest, " ")
		return line
	}
	waited := tally(f, func(read *sysroot.File) seen.Fact[string] { return value(read, "total") })
	percent, err := strconv.ParseFloat(value(f, "avg10").V, 64)
	if err != nil || !waited.Known || !(percent >= 0 && percent <= 100) {
		return seen.Fact[seen.Pressure]{}
	}
	r.found("pressure", waited.At)
	return seen.Shown(seen.Pressure{Recent: unit.Fraction(percent / 100), Waited: waited.V}, waited.At)
}
