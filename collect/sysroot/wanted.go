package sysroot

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A want is the files and links of some folders that a reader uses. Devices go by the paths that
// /sys/bus and /sys/class give them. No process's command line or environment may be here: they hold secrets.
type want struct{ folders, files, links string }

// wanted is all that is kept. To read something more, add it here; collect/linux then fetches it from most folders.
var wanted = []want{
	{folders: "/proc", files: "cmdline cpuinfo interrupts softirqs uptime"},
	{folders: "/proc/sys/kernel", files: "hostname numa_balancing"},
	{folders: "/proc/sys/kernel/random", files: "boot_id"},
	{folders: "/proc/pressure", files: "cpu"},
	{folders: "/proc/irq/[0-9]*", files: "smp_affinity_list effective_affinity_list"},
	{folders: "/proc/[0-9]*", files: "status sched cgroup cpuset"},
	{folders: "/proc/[0-9]*/task/[0-9]*", files: "status sched"},
	{folders: "/sys/devices/system/cpu", files: "online offline isolated nohz_full"},
	{folders: "/sys/devices/system/cpu/cpu[0-9]*", files: "online", links: "cpufreq"},
	{folders: "/sys/devices/system/cpu/cpu[0-9]*/topology", files: "thread_siblings_list"},
	{folders: "/sys/devices/system/cpu/cpu[0-9]*/cache/index3", files: "shared_cpu_list"},
	{folders: "/sys/devices/system/cpu/cpu[0-9]*/cpufreq", files: frequencyFiles},
	{folders: "/sys/devices/system/cpu/cpufreq/policy[0-9]*", files: frequencyFiles},
	{folders: "/sys/devices/system/node/node[0-9]*", files: "cpulist cpumap"},
	{folders: "/sys/devices/system/node/node[0-9]*/hugepages/*", files: "nr_hugepages"},
	{folders: "/sys/fs/cgroup/**", files: "cpu.stat cpu.pressure cpu.max cpu.weight cpu.shares cpu.cfs_quota_us cpu.cfs_period_us cpuacct.usage " +
		"cpuset.cpus cpuset.cpus.effective cpuset.effective_cpus cpuset.mems cpuset.mems.effective cpuset.effective_mems rdma.current"},
	{folders: "/sys/bus/pci/devices/*", links: "driver physfn", files: "vendor device class numa_node " +
		"current_link_speed current_link_width max_link_speed max_link_width"},
	{folders: "/sys/class/net/*", files: "mtu mode speed operstate", links: "device"},
	{folders: "/sys/class/infiniband/*", links: "device"},
	{folders: "/sys/class/infiniband/*/ports/*", files: "rate state link_layer"},
}

const frequencyFiles = "scaling_governor scaling_max_freq cpuinfo_max_freq related_cpus"

// These are paths in a sosreport or a must-gather. Each first group is the folder of one host's files.
var (
	savedOutput = regexp.MustCompile(`^(.*?)/?(?:sos_commands/(?:processor/lscpu_-ae|pci/lspci_-nnvv|infiniband/ibv_devinfo\w*|crio/(?:containers/)?crictl_inspect_\w+)` +
		`)$|^((?:.*/)?nodes/[^/]+)/lspci$`)
	manifest = regexp.MustCompile(`(?:^|/)(?:cluster-scoped-resources/(?:core/nodes|[^/]+/performanceprofiles|[^/]+/machineconfigpools)(?:/[^/]+)?|` +
		`namespaces/[^/]+/pods/[^/]+/[^/]+)\.yaml$`)
	packed = regexp.MustCompile(`\.(tar|tgz|txz|tar\.(gz|xz|bz2))$`)
)

// foldersOf has the patterns, in parts, of the folders in which each name is wanted.
var foldersOf = sync.OnceValue(func() map[string][][]string {
	index := map[string][][]string{}
	for _, w := range wanted {
		for name := range strings.FieldsSeq(w.files + " " + w.links) {
			index[name] = append(index[name], strings.Split(w.folders, "/"))
		}
	}
	return index
})

var deviceFolders = []string{"/sys/bus/pci/devices", "/sys/class/net", "/sys/class/infiniband"}

// isWanted reports whether a path on the host is that of a wanted file or link, or of a device's own link.
func isWanted(name string) bool {
	patterns := foldersOf()[path.Base(name)]
	if patterns == nil || strings.Contains(name, "/..") {
		return slices.Contains(deviceFolders, path.Dir(name))
	}
	if alias, _, rest := aliasOf(name); alias != "" {
		name = alias + rest
	}
	// A device's files may be named through the link of its port.
	if _, rest, found := strings.Cut(name, "/device/"); found && strings.HasPrefix(name, "/sys/class/") {
		name = "/sys/bus/pci/devices/any/" + rest
	}
	folder := strings.Split(path.Dir(name), "/")
	return slices.ContainsFunc(patterns, func(pattern []string) bool { return matches(pattern, folder) })
}

func matches(pattern, parts []string) bool {
	for i, p := range pattern {
		if p == "**" || i == len(parts) {
			return p == "**"
		}
		if ok, _ := path.Match(p, parts[i]); !ok {
			return false
		}
	}
	return len(pattern) == len(parts)
}

var pciAddress = regexp.MustCompile(`^[0-9a-f]{4,8}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]$`)

// aliasOf takes a path below /sys/devices apart into its device's folder and the rest, and gives the
// link to that folder, which a listing or a snapshot may lack.
func aliasOf(name string) (alias, home, rest string) {
	if !strings.HasPrefix(name, "/sys/devices/") || strings.HasPrefix(name, "/sys/devices/system/") {
		return "", "", ""
	}
	for home = path.Dir(name); home != "/sys/devices"; home = path.Dir(home) {
		switch own, class := path.Base(home), path.Base(path.Dir(home)); {
		case class == "net" || class == "infiniband":
			return "/sys/class/" + class + "/" + own, home, name[len(home):]
		case pciAddress.MatchString(own):
			return "/sys/bus/pci/devices/" + own, home, name[len(home):]
		}
	}
	return "", "", ""
}

// Names returns those of the files that are wanted in the folders whose paths start with one of the prefixes.
func Names(prefixes ...string) (names []string) {
	for _, w := range wanted {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(w.folders, prefix) }) {
			names = append(names, strings.Fields(w.files)...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
