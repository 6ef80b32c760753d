package compute

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/collect/sysroot"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
)

const (
	cpuFolder  = "/sys/devices/system/cpu"
	nodeFolder = "/sys/devices/system/node"
)

func (r *reader) readTopology() {
	r.Offline = r.Offline.Or(r.listIn(cpuFolder, "offline").V)
	r.Online.Take(r.listIn(cpuFolder, "online"))
	var offline []int
	for _, folder := range r.root.Glob(cpuFolder + "/cpu[0-9]*") {
		if id, ok := numberOf(folder); ok && id < seen.MostCPUs && r.root.File(folder, "online").Value() == "0" {
			offline = append(offline, id)
		} else if ok && id < seen.MostCPUs {
			r.readCPU(id, folder)
		}
	}
	r.Offline = r.Offline.Or(seen.CPUsOf(offline...))
	for _, folder := range r.root.Glob(cpuFolder + "/cpufreq/policy*") {
		for word := range strings.FieldsSeq(r.root.File(folder, "related_cpus").Value()) {
			if id, err := strconv.Atoi(word); err == nil && id >= 0 && id < seen.MostCPUs && !r.Offline.Contains(id) {
				r.readFrequency(id, folder)
			}
		}
	}
	for _, folder := range r.root.Glob(nodeFolder + "/node[0-9]*") {
		if node, ok := numberOf(folder); ok && node < seen.MostCPUs {
			r.readNode(node, folder)
		}
	}
	if !r.Online.Known {
		r.Online = r.listedInCPUInfo()
	}
	// Some snapshots have neither of those. The table of interrupts has a column for each CPU that is online.
	if !r.Online.Known && !r.Interrupts.Partial {
		r.Online = r.Interrupts.Counted
	}
	if r.Online.Known {
		r.CPUs = slices.DeleteFunc(r.CPUs, func(c *seen.CPU) bool { return !r.Online.V.Contains(c.ID) })
	}
}

func (r *reader) readCPU(id int, folder string) {
	if core := r.listIn(folder, "topology/thread_siblings_list"); core.V.Contains(id) { // any other list is damaged
		r.EnsureCPU(id).Core = core
		r.found("CPU topology", core.At)
	}
	if cache := r.listIn(folder, "cache/index3/shared_cpu_list"); cache.Known {
		r.EnsureCPU(id).Cache = cache
	}
	r.readFrequency(id, folder+"/cpufreq")
}

func (r *reader) readFrequency(id int, folder string) {
	if governor := r.root.File(folder, "scaling_governor").Fact(); governor.V != "" {
		c := r.EnsureCPU(id)
		c.Governor, c.Allowed, c.Fastest = governor, r.root.File(folder, "scaling_max_freq").Int(), r.root.File(folder, "cpuinfo_max_freq").Int()
		r.found("governors", governor.At)
	}
}

func (r *reader) readNode(node int, folder string) {
	cpus := r.listIn(folder, "cpulist")
	if !cpus.Known {
		cpus = maskIn(r.root.File(folder, "cpumap"))
	}
	for _, id := range cpus.V.Without(r.Offline).List() {
		r.EnsureCPU(id).Node = seen.Shown(node, cpus.At)
		r.found("NUMA nodes", cpus.At)
	}
	for _, pages := range r.root.Glob(folder + "/hugepages/hugepages-*kB") {
		kib, err := strconv.ParseInt(strings.TrimSuffix(strings.TrimPrefix(path.Base(pages), "hugepages-"), "kB"), 10, 32)
		if count := r.root.File(pages, "nr_hugepages").Int(); err == nil && count.Known {
			r.HugePages = append(r.HugePages, seen.HugePages{Node: node, Size: unit.Bytes(kib) * unit.KiB, Count: count})
		}
	}
}

// maskIn reads a mask such as 00ff,ff00ff00, whose last digit has the first CPUs.
func maskIn(f *sysroot.File) seen.Fact[seen.CPUSet] {
	var ids []int
	digits := strings.ReplaceAll(f.Value(), ",", "")
	for i := range digits {
		digit, err := strconv.ParseUint(digits[i:i+1], 16, 4)
		if err != nil || len(digits)*4 > seen.MostCPUs {
			return seen.Fact[seen.CPUSet]{}
		}
		for bit := range 4 {
			if digit>>bit&1 == 1 {
				ids = append(ids, 4*(len(digits)-1-i)+bit)
			}
		}
	}
	return seen.Fact[seen.CPUSet]{V: seen.CPUsOf(ids...), At: f.Fact().At, Known: ids != nil}
}

// listedInCPUInfo trusts only a file that ends as the kernel's does, with a blank line, as people cut it short.
func (r *reader) listedInCPUInfo() seen.Fact[seen.CPUSet] {
	info := r.root.File("/proc/cpuinfo")
	if info == nil || info.At.Line > 1 || !strings.HasSuffix(info.Text, "\n\n") {
		return seen.Fact[seen.CPUSet]{}
	}
	var ids []int
	for _, line := range info.Lines() {
		key, value, _ := strings.Cut(line, ":")
		if strings.TrimSpace(key) != "processor" {
			continue
		}
		if id, err := strconv.Atoi(strings.TrimSpace(value)); err == nil && id >= 0 && id < seen.MostCPUs {
			ids = append(ids, id)
		}
	}
	return seen.Fact[seen.CPUSet]{V: seen.CPUsOf(ids...), At: info.At, Known: ids != nil}
}

func (r *reader) readKernel() {
	if f := r.root.File("/proc/cmdline"); f.Value() != "" {
		first, _, _ := strings.Cut(f.Value(), "\n")
		r.Boot = seen.Shown(seen.ParseCmdline(first), f.At)
		r.found("kernel arguments", f.At)
	}
	// A kernel that was booted without nohz_full prints (null), or nothing.
	if f := r.root.File(cpuFolder, "nohz_full"); f != nil {
		r.Tickless = r.list(strings.TrimSuffix(f.Value(), "(null)"), f.At)
		r.found("nohz_full", f.At)
	}
	if r.NUMABalancing = r.root.File("/proc/sys/kernel/numa_balancing").Int(); r.NUMABalancing.Known {
		r.found("numa_balancing", r.NUMABalancing.At)
	}
	info := r.root.File("/proc/cpuinfo")
	if vendor := field(info, "vendor_id"); vendor.V == "GenuineIntel" || vendor.V == "AuthenticAMD" {
		r.Architecture = seen.Shown("amd64", vendor.At)
	} else if !vendor.Known {
		if arm := field(info, "CPU implementer"); arm.Known {
			r.Architecture = seen.Shown("arm64", arm.At)
		}
	}
	r.Pressure = r.pressureIn(r.root.File("/proc/pressure/cpu"))
}
